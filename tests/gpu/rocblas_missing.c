/* A machine with the HIP runtime and its compiler, and no rocBLAS. */
#include "support/products.h"

TEST(a_plan_says_what_is_missing_and_takes_the_portable_kernels)
{
    const test_product product = test_product_of(GPUMAT_F32, 12, 8, 24, true);
    gpumat_plan *plan = test_product_plan(&product, false, "rocBLAS is missing");
    test_product_check(&product, plan);
    gpumat_plan_destroy(plan);
    test_product_destroy(&product);
}
