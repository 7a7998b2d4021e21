/* A machine with LAPACK. */
#include "support/dense.h"

#include <stdlib.h>

static void expect_route(gpumat_linalg_task task, int64_t side, const char *route)
{
    gpumat_array *a = dense_output(GPUMAT_F64, 1, side, side);
    gpumat_array *arrays[6] = {a, [3] = a};
    if (task == GPUMAT_LINALG_QR) arrays[4] = dense_output(GPUMAT_F64, 1, side, side);
    if (task == GPUMAT_LINALG_EIGH) arrays[3] = dense_column(GPUMAT_F64, 1, side);
    gpumat_plan *plan;
    OK(dense_plan(task, arrays, &plan));
    ck_assert_str_eq(gpumat_plan_describe(plan)->route, route);
    gpumat_plan_destroy(plan);
    dense_finish();
}

TEST(factorisations_are_ours_and_spectra_are_lapacks)
{
    dense_fix_layout(TEST_ROW_MAJOR);
    expect_route(GPUMAT_LINALG_INVERSE, 32, "simd, small matrices");
    expect_route(GPUMAT_LINALG_CHOLESKY, 32, "simd, small matrices");
    expect_route(GPUMAT_LINALG_INVERSE, 33, "simd, blocked");
    expect_route(GPUMAT_LINALG_CHOLESKY, 600, "simd, blocked");
    expect_route(GPUMAT_LINALG_QR, 600, "simd, blocked");
    expect_route(GPUMAT_LINALG_EIGH, 600, "LAPACK");
}

TEST_EACH(threads_share_a_batch_of_spectra, DENSE_DTYPE_COUNT)
{
    setenv("GPUMAT_THREADS", "3", 1);
    dense_check_eigh((dense_case){dense_dtype_at(_i), 150, 9, 9, 0});
    dense_check_svd((dense_case){dense_dtype_at(_i), 150, 11, 7, 0}, false);
}
