#include "array/array.h"
#include "array/matrix.h"
#include "array/number.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/options.h"
#include "base/protect.h"

#include <gpumat/print.h>
#include <gpumat/transfer.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WHOLE_COUNT = 1000, EDGE = 3, LINE_WIDTH = 100, TEXT_BYTES = 4096 };

/* The elements to print, in host memory. */
typedef struct page {
    FILE *file;
    gpumat_dtype dtype;
    int64_t item_bytes;
    gpumat_shape shape; /* of the whole array */
    gpumat_shape shown; /* 2 * EDGE on an abridged axis */
    /* In bytes: from one element to the next, and to the first after the "..." from the first. */
    int64_t step[GPUMAT_MAX_RANK], far_edge[GPUMAT_MAX_RANK];
    int64_t width, per_line; /* of the widest element; how many of those fit */
    bool has_failed;
    char *end, text[TEXT_BYTES]; /* what is still to be written */
} page;

static bool is_abridged(const page *p, int32_t axis)
{
    return p->shown.extent[axis] < p->shape.extent[axis];
}

static const uint8_t *item_at(const page *p, const uint8_t *first, int32_t axis, int64_t i)
{
    if (is_abridged(p, axis) && i >= EDGE)
        return first + p->far_edge[axis] + (i - EDGE) * p->step[axis];
    return first + i * p->step[axis];
}

/* For elements that lie row-major in memory of that shape: the whole array's, or the shown one. */
static void set_steps(page *p, gpumat_shape stored)
{
    int64_t step = p->item_bytes;
    for (int32_t axis = stored.rank - 1; axis >= 0; step *= stored.extent[axis--]) {
        p->step[axis] = step;
        p->far_edge[axis] = (stored.extent[axis] - EDGE) * step;
    }
}

static gpumat_status plan_page(page *p, int64_t count, const gpumat_print_options *given)
{
    gpumat_print_options options;
    GPUMAT_TRY(options_read("print", given, &options, sizeof options));
    p->item_bytes = (int64_t)gpumat_dtype_bytes(p->dtype);
    p->shown = p->shape;
    if (options.full || count <= MAX_WHOLE_COUNT) return GPUMAT_OK;
    for (int32_t axis = 0; axis < p->shape.rank; axis++)
        p->shown.extent[axis] = min_i64(p->shape.extent[axis], 2 * EDGE);
    return GPUMAT_OK;
}

static int64_t widest(const page *p, const uint8_t *first, int32_t axis)
{
    char text[MAX_ELEMENT_TEXT_BYTES];
    if (axis == p->shape.rank) return element_put_text(text, first, p->dtype) - text;
    int64_t width = 0;
    for (int64_t i = 0; i < p->shown.extent[axis]; i++)
        width = max_i64(width, widest(p, item_at(p, first, axis, i), axis + 1));
    return width;
}

static void flush(page *p)
{
    const size_t bytes = (size_t)(p->end - p->text);
    p->has_failed |= fwrite(p->text, 1, bytes, p->file) < bytes;
    p->end = p->text;
}

static void put(page *p, const char *text, int64_t spaces)
{
    char *end = p->end;
    while (*text) *end++ = *text++;
    memset(end, ' ', MAX_ELEMENT_TEXT_BYTES);
    p->end = end + spaces;
    if (p->text + TEXT_BYTES - p->end < 4 * MAX_ELEMENT_TEXT_BYTES) flush(p);
}

/* What comes before a later item of an axis. Blocks of rows get a blank line. */
static void separate(page *p, int32_t axis, bool wraps)
{
    const int32_t axes_within = p->shape.rank - 1 - axis;
    if (axes_within == 0 && !wraps)
        put(p, ",", 1);
    else
        put(p, axes_within > 1 ? ",\n\n" : ",\n", axis + 1);
}

static void print_block(page *p, const uint8_t *first, int32_t axis)
{
    if (axis == p->shape.rank) {
        char text[MAX_ELEMENT_TEXT_BYTES];
        const int64_t length = element_put_text(text, first, p->dtype) - text;
        put(p, "", p->width - length);
        memcpy(p->end, text, (size_t)length);
        p->end += length;
        return;
    }
    put(p, "[", 0);
    for (int64_t i = 0; i < p->shown.extent[axis] && !p->has_failed; i++) {
        if (i == EDGE && is_abridged(p, axis)) {
            separate(p, axis, p->per_line == 1);
            put(p, "...", 0);
        }
        if (i > 0) separate(p, axis, i % p->per_line == 0);
        print_block(p, item_at(p, first, axis, i), axis + 1);
    }
    put(p, "]", 0);
}

/* `elements` is NULL for an empty array. */
static gpumat_status print_page(page *p, const void *elements)
{
    if (elements) {
        GPUMAT_HOLD_TRAPS();
        p->width = widest(p, elements, 0);
        p->per_line = (LINE_WIDTH - 2 * p->shape.rank) / (p->width + 2);
        p->end = p->text;
        print_block(p, elements, 0);
        flush(p);
    } else {
        fputs("[]", p->file);
    }
    if (!elements || !gpumat_shape_equal(p->shown, p->shape))
        fprintf(p->file, "\n(%s %s)", gpumat_dtype_name(p->dtype), describe_shape(p->shape).text);
    fputc('\n', p->file);

    char buffer[128];
    if (!ferror(p->file)) return GPUMAT_OK;
    return fail_with(GPUMAT_IO_FAILED, "cannot print: %s",
                     strerror_r(errno, buffer, sizeof buffer));
}

/* Downloads both edges of each abridged axis, from `axis` on, to their place in the shown shape. */
static gpumat_status download_edges(gpumat_stream *stream, const page *p, gpumat_array view,
                                    int32_t axis, uint8_t *first, const uint8_t *end)
{
    if (axis == p->shape.rank) {
        int64_t strides[GPUMAT_MAX_RANK] = {0};
        for (int32_t i = 0; i < p->shape.rank; i++) strides[i] = p->step[i] / p->item_bytes;
        const gpumat_host_layout layout = {.size_bytes = sizeof layout, .strides_elems = strides};
        return gpumat_download(stream, &view, first, (size_t)(end - first), &layout);
    }
    if (is_abridged(p, axis)) {
        view.shape.extent[axis] = EDGE;
        GPUMAT_TRY(download_edges(stream, p, view, axis + 1, first, end));
        const int64_t skipped = p->shape.extent[axis] - EDGE;
        view.offset_bytes += (uint64_t)(skipped * view.stride[axis] * p->item_bytes);
        first += p->far_edge[axis];
    }
    return download_edges(stream, p, view, axis + 1, first, end);
}

gpumat_status gpumat_array_print(gpumat_stream *stream, const gpumat_array *array,
                                 const gpumat_print_options *options, FILE *file)
{
    GPUMAT_REQUIRE("print", stream);
    GPUMAT_REQUIRE("print", file);
    GPUMAT_TRY(array_check_input(stream, array, "print", "the array"));
    if (array->dtype == GPUMAT_OPAQUE)
        return fail_with(GPUMAT_UNSUPPORTED, "print: opaque elements have no text");

    page p = {.file = file, .dtype = array->dtype, .shape = array->shape};
    GPUMAT_TRY(plan_page(&p, gpumat_array_count(array), options));
    int64_t bytes;
    GPUMAT_TRY(shape_check("print", p.shown, array->item_bytes, &bytes));
    if (bytes == 0) return print_page(&p, NULL);

    uint8_t *elements = malloc((size_t)bytes);
    if (!elements)
        return fail_with(GPUMAT_NO_MEMORY, "print: no host memory for %s",
                         describe_bytes((uint64_t)bytes).text);
    set_steps(&p, p.shown);
    gpumat_status status = download_edges(stream, &p, *array, 0, elements, elements + bytes);
    if (status == GPUMAT_OK) status = print_page(&p, elements);
    free(elements);
    return status;
}

gpumat_status gpumat_matrix_print(const gpumat_matrix *matrix, const gpumat_print_options *options,
                                  FILE *file)
{
    GPUMAT_REQUIRE("print", matrix);
    GPUMAT_REQUIRE("print", file);
    page p = {.file = file, .dtype = GPUMAT_F32, .shape = matrix_shape(matrix)};
    GPUMAT_TRY(plan_page(&p, matrix->rows * matrix->columns, options));
    set_steps(&p, p.shape);
    return print_page(&p, matrix->values);
}
