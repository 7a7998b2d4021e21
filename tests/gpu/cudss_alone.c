/* A machine with cuDSS, and no SuiteSparse to take over. */
#include "support/floats.h"
#include "support/sparse_systems.h"

#include <math.h>

static gpumat_status solve(test_sparse a, gpumat_direct_method method, gpumat_array *x)
{
    const gpumat_direct_options options = {sizeof options, method};
    const gpumat_status status = gpumat_direct_solve(test_stream(), a.matrix, x, &options, x);
    gpumat_sparse_destroy(a.matrix);
    return status;
}

TEST(it_solves_and_says_what_it_can_of_a_failure)
{
    gpumat_array *x = test_floats(test_stream(), 2, 4, 1);
    FAILS(solve(test_two_by_two(1, 2, 2, 4), GPUMAT_DIRECT_LU, x), GPUMAT_SINGULAR, "singular",
          "cuDSS", "SuiteSparse");
    ck_assert_int_eq(gpumat_last_error()->pivot, -1);
    FAILS(solve(test_two_by_two(1, 2, 2, 1), GPUMAT_DIRECT_CHOLESKY, x), GPUMAT_INDEFINITE,
          "not positive definite");
    FAILS(solve(test_two_by_two(1, NAN, 2, 1), GPUMAT_DIRECT_LU, x), GPUMAT_INVALID, "not finite");
    OK(solve(test_two_by_two(0, 2, 5, 0), GPUMAT_DIRECT_LU, x));
    EXPECT_FLOATS(test_stream(), x, 1, 1);
    FAILS(solve(test_two_by_two(1, 0, 0, 0x1p-140), GPUMAT_DIRECT_LU, x), GPUMAT_NOT_CONVERGED,
          "not finite");
    float written[2];
    OK(gpumat_array_to_host(test_stream(), x, written, sizeof written));
    ck_assert(written[0] == 1 && isinf(written[1]));
    gpumat_array_destroy(x);
}
