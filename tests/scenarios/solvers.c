#include "scenarios/scenario.h"

OPERATION_SCENARIO(lu, "LU")
{
    return gpumat_solve(t->stream, t->x, t->x, t->y);
}

OPERATION_SCENARIO(cholesky, "Cholesky")
{
    return gpumat_cholesky(t->stream, t->x, t->y);
}

OPERATION_SCENARIO(least_squares, "QR, least squares")
{
    return gpumat_least_squares(t->stream, t->x, t->x, t->y);
}

OPERATION_SCENARIO(eigh, "eigenvalues")
{
    TRY(fixture_create_line(t, gpumat_dtype_part(t->dtype), &t->arrays[0]));
    return gpumat_eigh(t->stream, t->x, t->arrays[0], t->y);
}

OPERATION_SCENARIO(svd, "SVD")
{
    TRY(fixture_create_line(t, gpumat_dtype_part(t->dtype), &t->arrays[0]));
    return gpumat_svd(t->stream, t->x, NULL, t->arrays[0], NULL);
}

OPERATION_SCENARIO(minimum_norm, "minimum-norm least squares")
{
    return gpumat_minimum_norm_solve(t->stream, t->x, t->x, NULL, t->y, NULL);
}
