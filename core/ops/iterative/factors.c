#include "ops/iterative/factors.h"

#include "ops/incomplete/incomplete.h"
#include "ops/sparse/spsm.h"

#include <gpumat/transfer.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

gpumat_status factors_create(gpumat_plan *plan, const krylov_vectors *vectors,
                             krylov_factors *factors)
{
    const gpumat_array *x = &vectors->x;
    plan->info.runs_on_host = true;
    factors->tally_bytes = &plan->info.workspace_bytes;
    GPUMAT_TRY(arena_array(&plan->arena, GPUMAT_I32, x->shape, &factors->before.order));
    GPUMAT_TRY(arena_array(&plan->arena, GPUMAT_I32, x->shape, &factors->after.order));
    GPUMAT_TRY(arena_array(&plan->arena, x->dtype, x->shape, &factors->before.scales));
    GPUMAT_TRY(arena_array(&plan->arena, x->dtype, x->shape, &factors->after.scales));
    return arena_array(&plan->arena, x->dtype, x->shape, &factors->between);
}

void factors_destroy(krylov_factors *factors)
{
    gpumat_plan_destroy(factors->lower);
    gpumat_plan_destroy(factors->upper);
    free(factors->values);
    factors->lower = factors->upper = factors->values = NULL;
    if (factors->tally_bytes) *factors->tally_bytes -= factors->triangle_bytes;
    factors->triangle_bytes = 0;
}

static gpumat_status upload_vector(gpumat_stream *stream, const void *data, gpumat_array *vector)
{
    return gpumat_upload(stream, data, (size_t)vector->shape.extent[0] * vector->item_bytes, NULL,
                         vector);
}

static gpumat_status upload_triangle(gpumat_stream *stream, const host_sparse *triangle,
                                     krylov_factors *factors, gpumat_sparse **out_matrix)
{
    const gpumat_sparse_layout *layout = &triangle->layout;
    GPUMAT_TRY(gpumat_sparse_from_host(stream, layout, triangle->outer, triangle->inner,
                                       triangle->values, out_matrix));
    const uint64_t bytes = sparse_bytes(*out_matrix);
    factors->triangle_bytes += bytes;
    *factors->tally_bytes += bytes;
    return GPUMAT_OK;
}

static gpumat_status plan_solves(gpumat_stream *stream, const gpumat_sparse *lower,
                                 const gpumat_sparse *upper, krylov_factors *factors)
{
    const gpumat_layout layout = gpumat_array_layout(&factors->between);
    gpumat_spsm_spec spec = {sizeof spec, lower, layout, layout,
                             .triangle = GPUMAT_TRIANGULAR_UNIT_LOWER};
    GPUMAT_TRY(gpumat_spsm_plan(stream->runtime, &spec, &factors->lower));
    if (upper)
        spec.a = upper, spec.triangle = GPUMAT_TRIANGULAR_UNIT_UPPER;
    else
        spec.transpose = spec.conjugate = true;
    return gpumat_spsm_plan(stream->runtime, &spec, &factors->upper);
}

static gpumat_status upload(gpumat_stream *stream, const incomplete_factors *host,
                            krylov_factors *factors)
{
    GPUMAT_TRY(upload_vector(stream, host->before.order, &factors->before.order));
    GPUMAT_TRY(upload_vector(stream, host->before.scales, &factors->before.scales));
    GPUMAT_TRY(upload_vector(stream, host->after.order, &factors->after.order));
    GPUMAT_TRY(upload_vector(stream, host->after.scales, &factors->after.scales));
    gpumat_sparse *lower = NULL, *upper = NULL;
    gpumat_status status = upload_triangle(stream, &host->lower, factors, &lower);
    if (status == GPUMAT_OK && host->upper.outer)
        status = upload_triangle(stream, &host->upper, factors, &upper);
    if (status == GPUMAT_OK) status = plan_solves(stream, lower, upper, factors);
    gpumat_sparse_destroy(lower);
    gpumat_sparse_destroy(upper);
    return status;
}

static gpumat_status factor(krylov_factors *factors, const krylov_vectors *vectors,
                            const gpumat_sparse *matrix, void *values,
                            const gpumat_iterative_options *options)
{
    host_sparse a;
    incomplete_factors host = {0};
    gpumat_status status = sparse_fetch_structure(vectors->stream, "iterative", matrix, &a);
    host_sparse whole = a;
    whole.values = values;
    if (status == GPUMAT_OK)
        status = incomplete_factor(&whole, options, ilogb(vectors->unit), &host);
    host_sparse_free(&a);
    if (status == GPUMAT_OK) status = upload(vectors->stream, &host, factors);
    incomplete_factors_free(&host);
    return status;
}

gpumat_status factors_update(krylov_factors *factors, const krylov_vectors *vectors,
                             const gpumat_sparse *matrix, const gpumat_iterative_options *options)
{
    if (factors->values && options->keeps_factors) return GPUMAT_OK;
    const gpumat_array *present = matrix->values;
    const size_t bytes = (size_t)gpumat_array_count(present) * present->item_bytes;
    void *values = NULL;
    gpumat_status status =
        sparse_fetch(vectors->stream, "iterative", present, present->dtype, &values);
    if (status == GPUMAT_OK && (!factors->values || memcmp(values, factors->values, bytes) != 0)) {
        factors_destroy(factors);
        status = factor(factors, vectors, matrix, values, options);
    }
    if (status == GPUMAT_OK && !factors->values)
        factors->values = values;
    else
        free(values);
    return status;
}

gpumat_status factors_apply(const krylov_factors *factors, const krylov_vectors *vectors,
                            const gpumat_array *x, const gpumat_array *y)
{
    const gpumat_array *between = &factors->between;
    GPUMAT_TRY(
        vectors_map(vectors, "permute",
                    GPUMAT_ARGS(&factors->before.order, &factors->before.scales, x, between)));
    GPUMAT_TRY(spsm_run_unchecked(vectors->stream, factors->lower, between));
    GPUMAT_TRY(spsm_run_unchecked(vectors->stream, factors->upper, between));
    return vectors_map(vectors, "permute",
                       GPUMAT_ARGS(&factors->after.order, &factors->after.scales, between, y));
}
