/* Moving sparse matrices between the host and a device. */
#include "array/arena.h"
#include "base/options.h"
#include "ops/sparse/shares.h"

#include <gpumat/elementwise.h>
#include <gpumat/transfer.h>

#include <stdlib.h>
#include <string.h>

static void convert_indices(void *target, gpumat_dtype to, const void *source, gpumat_dtype from,
                            int64_t count)
{
    for (int64_t at = 0; at < count; at++) index_set(target, to, at, index_get(source, from, at));
}

/* ---- To the device ---- */

gpumat_status indices_upload(gpumat_stream *stream, const void *list, gpumat_dtype from,
                             int64_t count, gpumat_dtype to, gpumat_array **out_list)
{
    const size_t index_bytes = gpumat_dtype_bytes(to);
    void *converted = NULL;
    if (from != to) {
        GPUMAT_TRY(sparse_allocate("upload", count, index_bytes, &converted));
        convert_indices(converted, to, list, from, count);
    }
    const gpumat_status status =
        gpumat_array_from_host(stream, to, GPUMAT_SHAPE(count), converted ? converted : list,
                               (size_t)count * index_bytes, out_list);
    if (status == GPUMAT_OK) (*out_list)->read_only = true;
    free(converted);
    return status;
}

/* Ends in a wait, so that any stream can read the structure from now on. */
static gpumat_status upload_arrays(gpumat_stream *stream, const char *operation,
                                   const host_sparse *host, gpumat_sparse *matrix)
{
    const gpumat_sparse_layout *layout = &matrix->layout;
    const gpumat_dtype from = host->layout.index_dtype, to = layout->index_dtype;
    GPUMAT_TRY(indices_upload(stream, host->outer, from, sparse_outer_count(layout), to,
                              &matrix->stored.offsets));
    GPUMAT_TRY(
        indices_upload(stream, host->inner, from, layout->count, to, &matrix->stored.indices));
    const size_t bytes = (size_t)sparse_value_count(layout) * gpumat_dtype_bytes(layout->dtype);
    GPUMAT_TRY(gpumat_array_from_host(stream, layout->dtype, sparse_values_shape(layout),
                                      host->values, bytes, &matrix->values));
    if (layout->format != GPUMAT_COO && sparse_block_elems(layout) == 1)
        GPUMAT_TRY(shares_upload(stream, operation, host->outer, from, sparse_line_count(layout),
                                 &matrix->stored));
    return stream_drain(stream);
}

gpumat_status sparse_upload(gpumat_stream *stream, const char *operation,
                            const host_sparse *canonical, gpumat_dtype index_dtype,
                            gpumat_sparse **out_matrix)
{
    gpumat_sparse *matrix;
    GPUMAT_TRY(sparse_create(stream->runtime, operation, &canonical->layout, &matrix));
    matrix->layout.index_dtype = index_dtype;
    const gpumat_status status = upload_arrays(stream, operation, canonical, matrix);
    if (status == GPUMAT_OK)
        *out_matrix = matrix;
    else
        gpumat_sparse_destroy(matrix);
    return status;
}

static gpumat_status regroup(gpumat_stream *stream, const char *operation,
                             const host_sparse *source, const gpumat_sparse_layout *wanted,
                             gpumat_sparse **out_matrix)
{
    const gpumat_sparse_layout room = sparse_regrouped(source, wanted);
    sparse_draft draft;
    gpumat_status status = sparse_draft_open(stream, operation, &room, &draft);
    if (status == GPUMAT_OK) status = host_sparse_regroup(operation, source, &draft.host);
    if (status == GPUMAT_OK) status = sparse_draft_finish(stream, operation, &draft, out_matrix);
    sparse_draft_free(&draft);
    return status;
}

gpumat_status sparse_assemble(gpumat_stream *stream, const char *operation,
                              const host_sparse *source, const gpumat_sparse_layout *wanted,
                              gpumat_sparse **out_matrix)
{
    if (host_sparse_can_regroup(source, wanted))
        return regroup(stream, operation, source, wanted, out_matrix);
    host_sparse canonical = {.layout = *wanted};
    gpumat_status status = host_sparse_assemble(operation, source, &canonical);
    if (status == GPUMAT_OK)
        status =
            sparse_upload(stream, operation, &canonical, canonical.layout.index_dtype, out_matrix);
    host_sparse_free(&canonical);
    return status;
}

static gpumat_status admit(gpumat_stream *stream, const char *operation, const host_sparse *given,
                           gpumat_sparse **out_matrix)
{
    bool is_canonical = false;
    GPUMAT_TRY(sparse_check_structure(operation, given, &is_canonical));
    if (is_canonical)
        return sparse_upload(stream, operation, given, sparse_narrowest(&given->layout),
                             out_matrix);
    gpumat_sparse_layout wanted = given->layout;
    wanted.index_dtype = 0;
    return sparse_assemble(stream, operation, given, &wanted, out_matrix);
}

static gpumat_status read_layout(const gpumat_stream *stream, const char *operation,
                                 const gpumat_sparse_layout *layout, gpumat_sparse_layout *ours)
{
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_REQUIRE(operation, layout);
    GPUMAT_TRY(options_read(operation, layout, ours, sizeof *ours));
    return sparse_check_layout(stream->runtime, operation, ours);
}

gpumat_status gpumat_sparse_from_host(gpumat_stream *stream, const gpumat_sparse_layout *layout,
                                      const void *outer, const void *inner, const void *values,
                                      gpumat_sparse **out_matrix)
{
    const char *operation = "sparse_from_host";
    GPUMAT_REQUIRE_OUT(operation, out_matrix);
    host_sparse given = {.outer = (void *)outer, .inner = (void *)inner, .values = (void *)values};
    GPUMAT_TRY(read_layout(stream, operation, layout, &given.layout));
    if (sparse_outer_count(&given.layout) > 0) GPUMAT_REQUIRE(operation, outer);
    if (given.layout.count > 0) {
        GPUMAT_REQUIRE(operation, inner);
        GPUMAT_REQUIRE(operation, values);
    }
    return admit(stream, operation, &given, out_matrix);
}

static gpumat_status fetch_part(gpumat_stream *stream, const char *operation, const char *what,
                                const gpumat_array *array, gpumat_dtype dtype, gpumat_shape shape,
                                void **out_data)
{
    GPUMAT_TRY(array_check_input(stream, array, operation, what));
    if (array->dtype != dtype || !gpumat_shape_equal(array->shape, shape))
        return fail_with(GPUMAT_INVALID, "%s: the layout needs %s to be %s %s, but it is %s %s",
                         operation, what, gpumat_dtype_name(dtype), describe_shape(shape).text,
                         gpumat_dtype_name(array->dtype), describe_shape(array->shape).text);
    return sparse_fetch(stream, operation, array, dtype, out_data);
}

gpumat_status gpumat_sparse_from_arrays(gpumat_stream *stream, const gpumat_sparse_layout *layout,
                                        const gpumat_array *outer, const gpumat_array *inner,
                                        const gpumat_array *values, gpumat_sparse **out_matrix)
{
    const char *operation = "sparse_from_arrays";
    GPUMAT_REQUIRE_OUT(operation, out_matrix);
    host_sparse given = {0};
    GPUMAT_TRY(read_layout(stream, operation, layout, &given.layout));

    const gpumat_sparse_layout *ours = &given.layout;
    gpumat_status status = fetch_part(stream, operation, "outer", outer, ours->index_dtype,
                                      GPUMAT_SHAPE(sparse_outer_count(ours)), &given.outer);
    if (status == GPUMAT_OK)
        status = fetch_part(stream, operation, "inner", inner, ours->index_dtype,
                            GPUMAT_SHAPE(ours->count), &given.inner);
    if (status == GPUMAT_OK)
        status = fetch_part(stream, operation, "values", values, ours->dtype,
                            sparse_values_shape(ours), &given.values);
    if (status == GPUMAT_OK) status = admit(stream, operation, &given, out_matrix);
    host_sparse_free(&given);
    return status;
}

/* ---- To the host ---- */

static gpumat_status download(gpumat_stream *stream, const gpumat_array *array, void *data)
{
    return gpumat_array_to_host(stream, array, data,
                                (size_t)gpumat_array_count(array) * array->item_bytes);
}

gpumat_status sparse_fetch(gpumat_stream *stream, const char *operation, const gpumat_array *array,
                           gpumat_dtype dtype, void *out_pointer)
{
    GPUMAT_TRY(sparse_allocate(operation, gpumat_array_count(array), gpumat_dtype_bytes(dtype),
                               out_pointer));
    void *data;
    memcpy(&data, out_pointer, sizeof data);
    if (array->dtype == dtype) return download(stream, array, data);

    workspace_arena arena = {.stream = stream, .operation = operation};
    gpumat_array cast;
    GPUMAT_TRY(arena_array(&arena, dtype, array->shape, &cast));
    gpumat_status status = gpumat_cast(stream, array, &cast);
    if (status == GPUMAT_OK) status = download(stream, &cast, data);
    return arena_release(&arena, status);
}

gpumat_status sparse_fetch_structure(gpumat_stream *stream, const char *operation,
                                     const gpumat_sparse *matrix, host_sparse *out_host)
{
    const gpumat_dtype dtype = matrix->layout.index_dtype;
    *out_host = (host_sparse){.layout = matrix->layout, .is_canonical = true};
    GPUMAT_TRY(sparse_fetch(stream, operation, matrix->stored.offsets, dtype, &out_host->outer));
    return sparse_fetch(stream, operation, matrix->stored.indices, dtype, &out_host->inner);
}

static gpumat_status download_indices(gpumat_stream *stream, const char *operation,
                                      const gpumat_array *list, gpumat_dtype dtype, void *data)
{
    if (list->dtype == dtype) return download(stream, list, data);
    void *stored = NULL;
    const gpumat_status status = sparse_fetch(stream, operation, list, list->dtype, &stored);
    if (status == GPUMAT_OK)
        convert_indices(data, dtype, stored, list->dtype, gpumat_array_count(list));
    free(stored);
    return status;
}

gpumat_status gpumat_sparse_to_host(gpumat_stream *stream, const gpumat_sparse *matrix,
                                    gpumat_dtype index_dtype, void *outer, void *inner,
                                    void *values)
{
    const char *operation = "sparse_to_host";
    GPUMAT_TRY(stream_check_live(stream, operation));
    GPUMAT_TRY(sparse_check(stream->runtime, matrix, operation, "matrix"));
    GPUMAT_TRY(sparse_check_index_dtype(operation, index_dtype));
    GPUMAT_TRY(sparse_check_fit(operation, &matrix->layout, index_dtype));

    const sparse_table *stored = &matrix->stored;
    if (outer) GPUMAT_TRY(download_indices(stream, operation, stored->offsets, index_dtype, outer));
    if (inner) GPUMAT_TRY(download_indices(stream, operation, stored->indices, index_dtype, inner));
    return values ? download(stream, matrix->values, values) : gpumat_stream_sync(stream);
}
