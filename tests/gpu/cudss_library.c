/* Living with cuDSS: what stays on the device, its weak pivoting, and its failures. The stand-in
 * keeps the order of rows that suited the values of the analysis. */
#include "gpu/support/driver.h"
#include "support/floats.h"
#include "support/sparse_systems.h"

#include <string.h>

enum { ALLOC_FAILED = 2, NOT_SUPPORTED = 4, EXECUTION_FAILED = 5 };

typedef struct solver {
    gpumat_sparse *a;
    gpumat_plan *plan;
    const gpumat_plan_info *info;
} solver;

static solver solver_for(test_sparse a, gpumat_direct_method method)
{
    solver s = {.a = a.matrix};
    OK(gpumat_direct_plan(test_runtime(), s.a,
                          GPUMAT_OPTIONS(gpumat_direct_options, .method = method), &s.plan));
    s.info = gpumat_plan_describe(s.plan);
    return s;
}

static void solver_destroy(solver s)
{
    gpumat_plan_destroy(s.plan), gpumat_sparse_destroy(s.a);
}

static gpumat_status factor_with(solver s, float a, float b, float c, float d)
{
    OK(gpumat_upload(test_stream(), (float[]){a, b, c, d}, 16, NULL, gpumat_sparse_values(s.a)));
    return gpumat_direct_factor(test_stream(), s.plan, NULL);
}

/* For an x of 1, 2 ... */
static void expect_solves(solver s, const char *route)
{
    gpumat_stream *stream = test_stream();
    gpumat_array *x = test_floats(stream, gpumat_sparse_describe(s.a)->rows, 1, 1);
    OK(gpumat_spmv(stream, s.a, x, x));
    OK(gpumat_direct_run(stream, s.plan, x, x));
    EXPECT_FLOATS(stream, x, 1, 1);
    EXPECT(strcmp(s.info->route, route) == 0, "%s, since %s", s.info->route, s.info->reason);
    gpumat_array_destroy(x);
}

static uint64_t copied_bytes(void)
{
    return standin()->copied_bytes(false) + standin()->copied_bytes(true);
}

TEST_EACH(the_values_stay_on_the_device, 2)
{
    enum { ORDER = 60 };
    test_sparse a = test_sparse_random(GPUMAT_F32, ORDER, ORDER, 0);
    for (int64_t i = 0; i < ORDER * ORDER; i++) a.elements[i].real = i % (ORDER + 1) ? -1 : 64;
    test_sparse_store(&a, GPUMAT_CSC);
    const solver s = solver_for(a, (gpumat_direct_method)_i);
    const uint64_t before = copied_bytes();
    OK(gpumat_direct_factor(test_stream(), s.plan, NULL));
    ck_assert_uint_lt(copied_bytes() - before, sizeof(float) * ORDER * ORDER / 2);
    expect_solves(s, "cuDSS");
    ck_assert(s.info->is_native && !s.info->runs_on_host);
    solver_destroy(s);
}

TEST(an_analysis_is_kept_until_its_pivots_fail)
{
    const solver s = solver_for(test_two_by_two(4, 1, 1, 3), GPUMAT_DIRECT_LU);
    OK(factor_with(s, 4, 1, 1, 3));
    standin()->forget_calls();
    OK(factor_with(s, 4e-20F, 0, 2e-20F, 4e-20F));
    expect_solves(s, "cuDSS");
    ck_assert_int_eq(standin()->call_count("cudssDataCreate"), 0);
    OK(factor_with(s, 0, 2, 5, 1));
    expect_solves(s, "cuDSS");
    ck_assert_int_eq(standin()->call_count("cudssDataCreate"), 1);
    solver_destroy(s);
}

/* With the first pivot, all else rounds away from the last two rows, and the last pivot is noise.
 */
TEST(a_solution_that_refinement_cannot_mend_gets_a_new_analysis)
{
    const double first[] = {9, 1, 1, 1, 9, 1, 1, 1, 9};
    const float second[] = {0x7p-80F, 1, 5, 1, 2, 1, 7, 1, 5};
    const solver s = solver_for(test_sparse_of(3, first), GPUMAT_DIRECT_LU);
    OK(gpumat_direct_factor(test_stream(), s.plan, NULL));
    OK(gpumat_upload(test_stream(), second, sizeof second, NULL, gpumat_sparse_values(s.a)));
    standin()->forget_calls();
    OK(gpumat_direct_factor(test_stream(), s.plan, NULL));
    ck_assert_int_eq(standin()->call_count("cudssDataCreate"), 0);
    expect_solves(s, "cuDSS");
    ck_assert_int_eq(standin()->call_count("cudssDataCreate"), 1);
    solver_destroy(s);
}

TEST(the_host_takes_over_what_it_does_not_support_and_hands_back)
{
    const solver s = solver_for(test_two_by_two(4, 1, 1, 3), GPUMAT_DIRECT_LU);
    standin()->fail_call("cudssExecute", 1, NOT_SUPPORTED);
    if (factor_with(s, 4, 1, 1, 3) == GPUMAT_UNSUPPORTED) test_skip("SuiteSparse is missing");
    expect_solves(s, "UMFPACK, on the host");
    ck_assert(s.info->runs_on_host && strstr(s.info->reason, "not supported"));
    OK(factor_with(s, 1, 2, 3, 4));
    expect_solves(s, "cuDSS");
    solver_destroy(s);
}

TEST(other_failures_reach_the_caller_and_leave_a_plan_that_works)
{
    const solver s = solver_for(test_two_by_two(4, 1, 1, 3), GPUMAT_DIRECT_LU);
    standin()->fail_call("cudssExecute", 2, EXECUTION_FAILED);
    FAILS(factor_with(s, 4, 1, 1, 3), GPUMAT_DEVICE_FAILED, "cudssExecute");
    ck_assert_int_eq(gpumat_last_error()->native_code, EXECUTION_FAILED);
    leave_nothing_to_trim();
    standin()->fail_call("cudssDataCreate", 1, ALLOC_FAILED);
    FAILS(factor_with(s, 4, 1, 1, 3), GPUMAT_NO_MEMORY, "cudssDataCreate");
    OK(factor_with(s, 4, 1, 1, 3));
    expect_solves(s, "cuDSS");
    solver_destroy(s);
}

TEST(a_wrong_library_is_passed_over)
{
    standin_set("WRONG", "cudss");
    const test_sparse a = test_two_by_two(4, 1, 1, 3);
    gpumat_plan *plan;
    const gpumat_status status = gpumat_direct_plan(test_runtime(), a.matrix, NULL, &plan);
    gpumat_sparse_destroy(a.matrix);
    if (status == GPUMAT_UNAVAILABLE) test_skip(gpumat_last_error()->message);
    const gpumat_plan_info *info = gpumat_plan_describe(plan);
    ck_assert(info->runs_on_host && strstr(info->reason, "wrong answer to a known problem in f64"));
    gpumat_plan_destroy(plan);
}
