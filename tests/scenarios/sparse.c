#include "scenarios/scenario.h"

static gpumat_status sparsify(scenario_fixture *t)
{
    return gpumat_sparse_from_dense(t->stream, t->x, NULL, &t->sparse[0]);
}

OPERATION_SCENARIO(convert, "sparse conversions")
{
    const gpumat_sparse_options blocks = {sizeof blocks, .format = GPUMAT_BSR, .block_rows = 2};
    TRY(sparsify(t));
    TRY(gpumat_sparse_convert(t->stream, t->sparse[0], &blocks, &t->sparse[1]));
    return gpumat_sparse_to_dense(t->stream, t->sparse[1], t->y);
}

OPERATION_SCENARIO(add, "sparse sum, diagonal")
{
    TRY(sparsify(t));
    TRY(gpumat_sparse_add(t->stream, t->sparse[0], t->sparse[0], NULL, &t->sparse[1]));
    TRY(gpumat_array_select(t->y, 0, 0, &t->arrays[0]));
    return gpumat_sparse_diagonal(t->stream, t->sparse[1], 0, t->arrays[0]);
}

OPERATION_SCENARIO(assemble, "sparse assembly")
{
    TRY(sparsify(t));
    TRY(fixture_create_line(t, GPUMAT_I32, &t->arrays[0]));
    TRY(gpumat_clear(t->stream, t->arrays[0]));
    TRY(gpumat_array_select(t->x, 0, 0, &t->arrays[1]));
    TRY(gpumat_sparse_assemble(t->stream, t->arrays[0], t->arrays[0], t->arrays[1], NULL,
                               t->sparse[0]));
    return gpumat_sparse_to_dense(t->stream, t->sparse[0], t->y);
}

/* Its plan reads what a kernel found, so the support table, which runs nothing, cannot have it. */
SERVICE_SCENARIO(planned_assembly, "planned sparse assembly")
{
    TRY(assemble(t));
    TRY(gpumat_assembly_plan(t->stream, t->arrays[0], t->arrays[0], t->sparse[0], &t->plan));
    TRY(gpumat_assembly_run(t->stream, t->plan, t->arrays[1], NULL));
    return gpumat_sparse_to_dense(t->stream, t->sparse[0], t->y);
}

OPERATION_SCENARIO(spmm, "sparse product")
{
    TRY(sparsify(t));
    return gpumat_spmm(t->stream, t->sparse[0], t->x, NULL, t->y);
}

OPERATION_SCENARIO(spsm, "sparse triangular solve")
{
    const gpumat_spsm_options turned = {sizeof turned, .transpose = true};
    TRY(sparsify(t));
    return gpumat_spsm(t->stream, t->sparse[0], t->x, &turned, t->y);
}

OPERATION_SCENARIO(iterate, "iterative solve")
{
    const gpumat_iterative_options roughly = {sizeof roughly, .tolerance = 0.01,
                                              .max_iterations = 5};
    TRY(sparsify(t));
    TRY(gpumat_array_select(t->y, 0, 0, &t->arrays[0]));
    return gpumat_iterative_solve(t->stream, t->sparse[0], t->arrays[0], &roughly, t->arrays[0],
                                  NULL);
}

static gpumat_status multiply(void *matrix, gpumat_stream *stream, const gpumat_array *x,
                              gpumat_array *y)
{
    return gpumat_spmv(stream, matrix, x, y);
}

OPERATION_SCENARIO(precondition, "matrix-free GMRES with ILU")
{
    const gpumat_iterative_options options = {sizeof options, GPUMAT_GMRES, GPUMAT_ILUT,
                                              .tolerance = 0.01};
    TRY(sparsify(t));
    const gpumat_operator a = {sizeof a, t->dtype, t->side, multiply, t->sparse[0], t->sparse[0]};
    TRY(gpumat_array_select(t->y, 0, 0, &t->arrays[0]));
    return gpumat_matrix_free_solve(t->stream, &a, t->arrays[0], &options, t->arrays[0], NULL);
}

OPERATION_SCENARIO(direct, "sparse direct solve")
{
    TRY(sparsify(t));
    return gpumat_direct_solve(t->stream, t->sparse[0], t->x, NULL, t->y);
}
