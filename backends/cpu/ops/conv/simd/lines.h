/* The sums along a line of the output; see conv.h. */
#include "ops/conv/kernels.h"
#include "ops/matmul/simd/epilogue.h"
#include "thread.h"

typedef struct line_form {
    int vectors;
    bool is_depthwise;
} line_form;

/* Adds terms that lie evenly in the input, and one after another in the weights. */
SPECIALISED void add_terms(vector sums[][PANEL_VECTORS], const cpu_conv_line *line,
                           const char *from, int64_t step_bytes, const char *weights, int64_t count,
                           int pixels, line_form form)
{
    const int64_t apart_bytes = line->stride * line->pixel_bytes;
    const int64_t last = line->columns - (int64_t)(form.vectors - 1) * LANES;
    for (; count > 0; count--, from += step_bytes) {
        vector across[PANEL_VECTORS];
        UNROLLED
        for (int i = 0; i < form.vectors; i++, weights += VECTOR_BYTES) across[i] = load(weights);
        UNROLLED
        for (int64_t pixel = 0; pixel < pixels; pixel++) {
            const char *at = from + pixel * apart_bytes;
            UNROLLED
            for (int64_t i = 0; i < form.vectors; i++) {
                const vector x = !form.is_depthwise      ? broadcast(at)
                                 : i == form.vectors - 1 ? load_first(at + i * VECTOR_BYTES, last)
                                                         : load(at + i * VECTOR_BYTES);
                sums[pixel][i] = multiply_add(x, across[i], sums[pixel][i]);
            }
        }
    }
}

/* Gives the tile more rows. The first pixel's taps [begin, end) are inside, as are the others'. */
SPECIALISED void sum_pixels(const cpu_conv_line *line, int64_t position, int64_t begin, int64_t end,
                            tile *out, int pixels, line_form form)
{
    vector sums[CPU_STRIP_ROWS][PANEL_VECTORS];
    UNROLLED
    for (int pixel = 0; pixel < pixels; pixel++) {
        UNROLLED
        for (int i = 0; i < PANEL_VECTORS; i++) sums[pixel][i] = (vector){0};
    }
    const int64_t tap_bytes = line->dilation * line->pixel_bytes;
    const int64_t weight_bytes = line->tap_terms * form.vectors * VECTOR_BYTES;
    for (int64_t row = 0; begin < end && row < line->row_count; row++) {
        const char *from =
            line->rows[row].pixels + (position * line->pixel_bytes + begin * tap_bytes);
        const char *weights = line->rows[row].weights + begin * weight_bytes;
        if (form.is_depthwise) {
            add_terms(sums, line, from, tap_bytes, weights, end - begin, pixels, form);
            continue;
        }
        const int64_t joined = tap_bytes == line->tap_terms * REAL_BYTES ? end - begin : 1;
        for (int64_t tap = 0; tap < end - begin; tap += joined)
            add_terms(sums, line, from + tap * tap_bytes, REAL_BYTES, weights + tap * weight_bytes,
                      joined * line->tap_terms, pixels, form);
    }
    vector *to = out->vectors + out->rows * PANEL_VECTORS;
    UNROLLED
    for (int pixel = 0; pixel < pixels; pixel++) {
        UNROLLED
        for (int i = 0; i < PANEL_VECTORS; i++) to[pixel * PANEL_VECTORS + i] = sums[pixel][i];
    }
    out->rows += pixels;
}

static inline bool has_all_taps(const cpu_conv_line *line, int64_t position, int64_t pixels)
{
    return position >= 0 &&
           position + (pixels - 1) * line->stride + (line->taps - 1) * line->dilation <
               line->inputs;
}

/* With so few terms, a strip would otherwise spend its time waiting for its stores. */
SPECIALISED void prefetch_rows(const cpu_conv_line *line, int64_t first, line_form form)
{
    const cpu_matrix output = line->epilogue->d;
    UNROLLED
    for (int64_t row = 0; row < CPU_STRIP_ROWS; row++)
        cpu_prefetch((uintptr_t)output.data + (uintptr_t)((first + row) * output.strides.row_bytes),
                     form.vectors * VECTOR_BYTES);
}

SPECIALISED void sum_line_as(const cpu_conv_line *given, line_form form)
{
    enum { FULL = CPU_STRIP_ROWS, HALF = FULL / 2 };
    const cpu_conv_line copy = *given, *line = &copy; /* which no store can then change */
    const cpu_product product = {.epilogue = line->epilogue};
    tile sums;
    sums.row = line->first_row, sums.rows = 0;
    sums.column = 0, sums.columns = line->columns;
    for (int64_t left = line->pixels; left > 0;) {
        const int64_t position = line->first_input + (line->pixels - left) * line->stride;
        prefetch_rows(line, sums.row + sums.rows + CPU_FEW_ROWS, form);
        if (left >= FULL && has_all_taps(line, position, FULL)) {
            sum_pixels(line, position, 0, line->taps, &sums, FULL, form);
            left -= FULL;
        } else if (left >= HALF && has_all_taps(line, position, HALF)) {
            sum_pixels(line, position, 0, line->taps, &sums, HALF, form);
            left -= HALF;
        } else {
            int64_t begin = 0, end = line->taps;
            while (begin < end && position + begin * line->dilation < 0) begin++;
            while (begin < end && position + (end - 1) * line->dilation >= line->inputs) end--;
            sum_pixels(line, position, begin, end, &sums, 1, form);
            left--;
        }
        if (left > 0 && sums.rows + FULL <= CPU_FEW_ROWS) continue;
        finish_tile(&product, &sums);
        sums.row += sums.rows, sums.rows = 0;
    }
}

#define DEFINE_LINES(vectors)                                                                      \
    static void sum_dense_##vectors(const cpu_conv_line *line)                                     \
    {                                                                                              \
        sum_line_as(line, (line_form){vectors, false});                                            \
    }                                                                                              \
    static void sum_depthwise_##vectors(const cpu_conv_line *line)                                 \
    {                                                                                              \
        sum_line_as(line, (line_form){vectors, true});                                             \
    }

DEFINE_LINES(1)
DEFINE_LINES(2)
#if PANEL_VECTORS == 4
DEFINE_LINES(3)
DEFINE_LINES(4)
#endif

static void sum_line(const cpu_conv_line *line)
{
    static void (*const by_vectors[][2])(const cpu_conv_line *) = {
        {sum_dense_1, sum_depthwise_1},
        {sum_dense_2, sum_depthwise_2},
#if PANEL_VECTORS == 4
        {sum_dense_3, sum_depthwise_3},
        {sum_dense_4, sum_depthwise_4}
#endif
    };
    by_vectors[(line->columns - 1) / LANES][line->is_depthwise](line);
}
