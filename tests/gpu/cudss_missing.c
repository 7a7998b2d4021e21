/* A machine with the driver and NVRTC, and no cuDSS. */
#include "support/sparse_systems.h"

#include <string.h>

TEST(a_plan_says_what_is_missing_and_the_host_solves)
{
    const test_sparse a = test_two_by_two(2, 1, 1, 3);
    gpumat_plan *plan;
    const gpumat_status status = gpumat_direct_plan(test_runtime(), a.matrix, NULL, &plan);
    gpumat_sparse_destroy(a.matrix);
    if (status == GPUMAT_UNAVAILABLE) test_skip(gpumat_last_error()->message);
    OK(status);
    const gpumat_plan_info *info = gpumat_plan_describe(plan);
    EXPECT(info->runs_on_host && strstr(info->reason, "cuDSS is missing: could not load"), "%s",
           info->reason);
    gpumat_plan_destroy(plan);
}
