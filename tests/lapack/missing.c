/* A machine with no LAPACK. */
#include "support/dense.h"

TEST_EACH(least_squares_needs_none, DENSE_DTYPE_COUNT)
{
    const gpumat_dtype dtype = dense_dtype_at(_i);
    dense_check_least_squares((dense_case){dtype, 1, 90, 40, 2});
    dense_check_least_squares((dense_case){dtype, 1, 90, 70, 9});
    dense_check_least_squares((dense_case){dtype, 1, 70, 90, 400});
}

TEST(spectra_name_the_library_and_change_nothing)
{
    const dense a = dense_positive_definite(GPUMAT_F64, 1, 3);
    gpumat_array *matrix = dense_upload(a), *values = dense_column(GPUMAT_F64, 1, 3);
    gpumat_plan *plan;
    FAILS(gpumat_eigh(test_stream(), matrix, values, matrix), GPUMAT_UNAVAILABLE, "eigh",
          "LAPACK is missing", "liblapack.so.3");
    FAILS(dense_plan(GPUMAT_LINALG_SVD, (gpumat_array *[6]){matrix, [4] = values}, &plan),
          GPUMAT_UNAVAILABLE, "svd", "libopenblas.so.0");
    EXPECT_SAME(dense_download(matrix), a);
    dense_finish();
}
