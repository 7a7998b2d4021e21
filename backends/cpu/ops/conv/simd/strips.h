/* The sums of a strip of pixels; see conv.h. */
#include "ops/conv/kernels.h"
#include "ops/matmul/simd/epilogue.h"

SPECIALISED void add_segment(vector sums[][PANEL_VECTORS], const cpu_conv_segment *segment,
                             uintptr_t *ahead, int64_t ahead_step_bytes, int rows, int vectors)
{
    const char *weights = segment->weights;
    for (int64_t byte = 0; byte < segment->length * REAL_BYTES; byte += REAL_BYTES) {
        __builtin_prefetch((const void *)*ahead, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
        *ahead += (uintptr_t)ahead_step_bytes;
        vector across[PANEL_VECTORS];
        UNROLLED
        for (int i = 0; i < vectors; i++, weights += VECTOR_BYTES) across[i] = load(weights);
        UNROLLED
        for (int row = 0; row < rows; row++) {
            const vector down = broadcast(segment->pixels[row] + byte);
            UNROLLED
            for (int i = 0; i < vectors; i++)
                sums[row][i] = multiply_add(down, across[i], sums[row][i]);
        }
    }
}

SPECIALISED void sum_tile(const cpu_conv_strip *strip, char *to, int rows, int vectors)
{
    vector sums[CPU_STRIP_ROWS][PANEL_VECTORS];
    UNROLLED
    for (int row = 0; row < rows; row++) {
        UNROLLED
        for (int i = 0; i < PANEL_VECTORS; i++) sums[row][i] = (vector){0};
    }
    uintptr_t ahead = strip->ahead;
    for (int64_t i = 0; i < strip->segment_count; i++)
        add_segment(sums, &strip->segments[i], &ahead, strip->ahead_step_bytes, rows, vectors);

    const char *earlier = strip->accumulates ? strip->partial : NULL;
    UNROLLED
    for (int64_t row = 0; row < rows; row++) {
        UNROLLED
        for (int64_t i = 0; i < PANEL_VECTORS; i++) {
            const int64_t at = row * PANEL_ROW_BYTES + i * VECTOR_BYTES;
            store(to + at, earlier ? load(earlier + at) + sums[row][i] : sums[row][i]);
        }
    }
}

/* Fewer than three rows cannot fill the pipeline, so a third costs nothing. */
SPECIALISED void sum_columns(const cpu_conv_strip *strip, char *to, int vectors)
{
    _Static_assert(CPU_STRIP_ROWS == 6, "there is a case for each count");
    switch (strip->rows) {
    case 6: sum_tile(strip, to, 6, vectors); break;
    case 5: sum_tile(strip, to, 5, vectors); break;
    case 4: sum_tile(strip, to, 4, vectors); break;
    default: sum_tile(strip, to, 3, vectors);
    }
}

static void sum_strip(const cpu_conv_strip *strip)
{
    tile whole;
    char *to = strip->epilogue ? (char *)whole.reals : strip->partial;
    switch (cpu_divide_up(strip->columns, LANES)) {
#if PANEL_VECTORS == 4
    case 4: sum_columns(strip, to, 4); break;
    case 3: sum_columns(strip, to, 3); break;
#endif
    case 2: sum_columns(strip, to, 2); break;
    default: sum_columns(strip, to, 1);
    }
    if (!strip->epilogue) return;
    whole.row = strip->first_row, whole.rows = strip->rows;
    whole.column = 0, whole.columns = strip->columns;
    finish_tile(&(cpu_product){.epilogue = strip->epilogue}, &whole);
}
