/* Group kernels: phases, shared memory, per-lane values and collectives. */
#include "support/language.h"

#include <math.h>
#include <stdio.h>

static const char *const *const lane_orders[] = {NULL, DEFINES("GM_REVERSE_LANES")};

TEST_EACH(phases_share_memory_and_keep_per_lane_values, LENGTH(lane_orders))
{
    enum { COUNT = 200 };
    int32_t values[COUNT], sums[4] = {0};
    for (int k = 0; k < COUNT; k++) sums[k / 64] += values[k] = (int32_t)(test_random() % 1000);
    const test_array x = language_array(GPUMAT_I32, GPUMAT_SHAPE(COUNT), values);
    gpumat_module *module = language_compile("groups.gk", lane_orders[_i]);
    language_run(module, "centre", GPUMAT_SHAPE(4), GPUMAT_ARGS(x.view));
    for (int k = 0; k < COUNT; k++) values[k] -= sums[k / 64];
    EXPECT_BYTES(x, values);
    gpumat_module_destroy(module);
    test_array_destroy(x);
}

TEST(a_group_knows_its_place)
{
    const test_array out = test_array_create(GPUMAT_I64, GPUMAT_SHAPE(30, 9), TEST_ROW_MAJOR);
    gpumat_module *module = language_compile("groups.gk", NULL);
    language_run(module, "describe", GPUMAT_SHAPE(2, 3, 5), GPUMAT_ARGS(out.view));
    const int64_t *got = test_array_read_bytes(out);
    for (int64_t id = 0; id < 30; id++) {
        const int64_t wanted[9] = {id, id / 15, id / 5 % 3, id % 5, 30, 2, 3, 5, 9};
        for (int k = 0; k < 9; k++) ck_assert_int_eq(got[9 * id + k], wanted[k]);
    }
    gpumat_module_destroy(module);
    test_array_destroy(out);
}

TEST(a_guarded_phase_runs_in_every_lane_that_passes_the_guard)
{
    static const int64_t bounds[] = {1, 3, 100, INT64_C(1) << 32};
    gpumat_module *module = language_compile("groups.gk", NULL);
    for (size_t i = 0; i < LENGTH(bounds); i++) {
        const int64_t n = bounds[i];
        int32_t wanted[8] = {0};
        const test_array marks = language_array(GPUMAT_I32, GPUMAT_SHAPE(8), wanted);
        language_run(module, "mark", GPUMAT_SHAPE(1), GPUMAT_ARGS(n, marks.view));
        for (int t = 0; t < 8; t++)
            wanted[t] = (t < n) + 2 * (t == 2 * n - 2) + 4 * (t <= n) + 8 * (t < n || t == 7) +
                        16 * (t >= n && t < 7) + 32;
        EXPECT_BYTES(marks, wanted);
        test_array_destroy(marks);
    }
    gpumat_module_destroy(module);
}

TEST(the_last_phase_runs_once_in_a_kernel_that_can_return_early)
{
    int32_t values[2][5] = {0};
    const test_array x = language_array(GPUMAT_I32, GPUMAT_SHAPE(2, 5), values);
    gpumat_module *module = language_compile("groups.gk", NULL);
    language_run(module, "add_opposite", GPUMAT_SHAPE(3), GPUMAT_ARGS(x.view));
    for (int k = 0; k < 10; k++) values[k / 5][k % 5] = 15 - k % 5;
    EXPECT_BYTES(x, values);
    gpumat_module_destroy(module);
    test_array_destroy(x);
}

TEST_EACH(reversing_the_lanes_exposes_a_race, LENGTH(lane_orders))
{
    if (!test_backend_is("cpu")) test_skip("lanes have an order only on cpu");
    const test_array digits = language_array(GPUMAT_I32, (gpumat_shape){0}, &(int32_t){0});
    gpumat_module *module = language_compile("groups.gk", lane_orders[_i]);
    language_run(module, "race", GPUMAT_SHAPE(1), GPUMAT_ARGS(digits.view));
    EXPECT_BYTES(digits, &(int32_t){lane_orders[_i] ? 4321 : 1234});
    gpumat_module_destroy(module);
    test_array_destroy(digits);
}

typedef struct collective_case {
    const char *type;
    gpumat_dtype dtype;
    int lanes, width, bits;
} collective_case;

static const collective_case cases[] = {
    {"float", GPUMAT_F32, 128, 64, 8},
    {"float", GPUMAT_F32, 44, 4, 3},
    {"int64_t", GPUMAT_I64, 96, 8, 32},
};

enum { GROUPS = 2, RESULT_ROWS = 9, MOST_LANES = 128 };

static gpumat_module *compile_case(const collective_case *c)
{
    char defines[4][32];
    (void)snprintf(defines[0], sizeof defines[0], "T=%s", c->type);
    (void)snprintf(defines[1], sizeof defines[1], "LANES=%d", c->lanes);
    (void)snprintf(defines[2], sizeof defines[2], "WIDTH=%d", c->width);
    (void)snprintf(defines[3], sizeof defines[3], "BITS=%d", c->bits);
    return language_compile("collectives.gk",
                            DEFINES(defines[0], defines[1], defines[2], defines[3]));
}

static long double join(const collective_case *c, int how, long double x, long double y)
{
    if (how == 0) return c->dtype == GPUMAT_F32 ? (float)x + (float)y : x + y;
    if (isnan(x) || isnan(y)) return NAN;
    return how == 1 ? fminl(x, y) : fmaxl(x, y);
}

/* In the order that the manual promises, so that floats match to the bit. */
static long double reduce(const collective_case *c, int how, const test_value *x, int count)
{
    if (count == 1) return x->real;
    int half = 1;
    while (2 * half < count) half *= 2;
    return join(c, how, reduce(c, how, x, half), reduce(c, how, x + half, count - half));
}

static long double scan_run(const collective_case *c, const test_value *run, int k, int reach)
{
    if (reach == 0) return run[k].real;
    const long double near = scan_run(c, run, k, reach / 2);
    return k < reach ? near : join(c, 0, near, scan_run(c, run, k - reach, reach / 2));
}

/* The sum of the first `count` lanes. */
static long double scan(const collective_case *c, const test_value *x, int count)
{
    if (count == 0) return 0;
    const int first = (count - 1) / 32 * 32;
    return join(c, 0, scan(c, x, first), scan_run(c, x + first, count - 1 - first, 16));
}

static long double result(const collective_case *c, const test_value *x, int row, int t)
{
    if (row < 3) return reduce(c, row, x, c->lanes);
    if (row < 6) return reduce(c, row - 3, x + (t - t % c->width), c->width);
    return scan(c, x, row == 6 ? t + 1 : row == 7 ? t : c->lanes);
}

static long double team_result(const collective_case *c, const test_value *x, int row, int t)
{
    const int place = t % c->width;
    if (row < 2) return reduce(c, 2 * row, x + t - place, c->width);
    return scan(c, x + t - place, row == 2 ? place + 1 : place);
}

typedef long double lane_result(const collective_case *c, const test_value *x, int row, int t);

static void check_collectives(const collective_case *c, const char *kernel, int64_t groups,
                              int rows, lane_result *expected)
{
    test_value values[GROUPS * MOST_LANES] = {0}, wanted[GROUPS * RESULT_ROWS * MOST_LANES] = {0};
    for (int k = 0; k < GROUPS * c->lanes; k++)
        values[k].real =
            c->dtype == GPUMAT_F32 ? (float)test_uniform(-1, 1) : floorl(test_uniform(-1e15, 1e15));
    if (c->dtype == GPUMAT_F32) values[c->lanes + 37].real = NAN;
    for (int k = 0; k < GROUPS * rows * c->lanes; k++) {
        const int first = k / (rows * c->lanes) * c->lanes;
        wanted[k].real = expected(c, values + first, k / c->lanes % rows, k % c->lanes);
    }

    const test_array x =
        test_array_create(c->dtype, GPUMAT_SHAPE(GROUPS, c->lanes), TEST_ROW_MAJOR);
    const test_array out =
        test_array_create(c->dtype, GPUMAT_SHAPE(GROUPS, rows, c->lanes), TEST_ROW_MAJOR);
    test_array_write(x, values);
    gpumat_module *module = compile_case(c);
    language_run(module, kernel, GPUMAT_SHAPE(groups), GPUMAT_ARGS(x.view, out.view));
    EXPECT_VALUES(out, wanted);
    gpumat_module_destroy(module);
    test_array_destroy(x), test_array_destroy(out);
}

TEST_EACH(reductions_and_scans_combine_in_a_fixed_order, LENGTH(cases))
{
    check_collectives(&cases[_i], "collect", GROUPS, RESULT_ROWS, result);
}

TEST_EACH(teams_join_and_scan_each_number_of_an_array, LENGTH(cases))
{
    check_collectives(&cases[_i], "collect_arrays", 1, 4, team_result);
}

TEST(the_last_group_sees_what_the_others_wrote)
{
    enum { SETS = 3, PARTS = 5, LANES = 32, COUNT = SETS * PARTS * LANES };
    int32_t values[COUNT], wanted[SETS] = {0}, zeros[SETS] = {0};
    for (int k = 0; k < COUNT; k++)
        wanted[k / (PARTS * LANES)] += values[k] = (int32_t)(test_random() % 1000);
    gpumat_module *module = language_compile("last_group.gk", NULL);
    const test_array x = language_array(GPUMAT_I32, GPUMAT_SHAPE(SETS, PARTS, LANES), values);
    const test_array parts =
        test_array_create(GPUMAT_I32, GPUMAT_SHAPE(SETS, PARTS), TEST_ROW_MAJOR);
    const test_array counters = language_array(GPUMAT_I32, GPUMAT_SHAPE(SETS), zeros);
    const test_array sums = language_array(GPUMAT_I32, GPUMAT_SHAPE(SETS), zeros);
    for (int run = 0; run < 2; run++)
        language_run(module, "add_sums", GPUMAT_SHAPE(SETS, PARTS),
                     GPUMAT_ARGS(x.view, parts.view, counters.view, sums.view));
    for (int set = 0; set < SETS; set++) wanted[set] *= 2;
    EXPECT_BYTES(sums, wanted);
    EXPECT_BYTES(counters, zeros);
    gpumat_module_destroy(module);
    test_array_destroy(x), test_array_destroy(parts);
    test_array_destroy(counters), test_array_destroy(sums);
}

TEST(a_group_can_have_all_the_shared_memory_that_the_device_reports)
{
    enum { LANES = 32, CELL_BYTES = 16 * LANES };
    const uint64_t limit = gpumat_runtime_device(test_runtime())->max_shared_bytes;
    const int64_t count = (int64_t)((limit < 256 << 10 ? limit : 256 << 10) - CELL_BYTES - 16) / 4;
    char define[32];
    (void)snprintf(define, sizeof define, "COUNT=%lld", (long long)count);
    gpumat_module *module = language_compile("large_shared.gk", DEFINES(define));
    const test_array sum = language_array(GPUMAT_I64, (gpumat_shape){0}, &(int64_t){0});
    language_run(module, "add_up", GPUMAT_SHAPE(1), GPUMAT_ARGS(sum.view));
    EXPECT_BYTES(sum, &(int64_t){count * (count - 1) / 2 + 7});
    gpumat_module_destroy(module);
    test_array_destroy(sum);
}

TEST_EACH(rank_is_the_place_in_a_stable_sort, LENGTH(cases))
{
    const collective_case *c = &cases[_i];
    const uint32_t mask = UINT32_MAX >> (32 - c->bits);
    uint32_t values[MOST_LANES];
    int32_t wanted[MOST_LANES] = {0};
    for (int t = 0; t < c->lanes; t++)
        values[t] = t % 5 == 4 ? values[t / 2] : (uint32_t)test_random();
    for (int t = 0; t < c->lanes; t++)
        for (int u = 0; u < c->lanes; u++)
            wanted[t] += u < t ? (values[u] & mask) <= (values[t] & mask)
                               : (values[u] & mask) < (values[t] & mask);

    const test_array keys = language_array(GPUMAT_U32, GPUMAT_SHAPE(c->lanes), values);
    const test_array out = test_array_create(GPUMAT_I32, GPUMAT_SHAPE(c->lanes), TEST_ROW_MAJOR);
    gpumat_module *module = compile_case(c);
    language_run(module, "rank", GPUMAT_SHAPE(1), GPUMAT_ARGS(keys.view, out.view));
    EXPECT_BYTES(out, wanted);
    gpumat_module_destroy(module);
    test_array_destroy(keys), test_array_destroy(out);
}

static void expect_refusal(const char *source, const char *needed, uint64_t limit)
{
    char limit_text[32];
    (void)snprintf(limit_text, sizeof limit_text, "limit is %llu", (unsigned long long)limit);
    gpumat_module *module;
    FAILS(gpumat_module_compile(test_runtime(), source, NULL, &module), GPUMAT_UNSUPPORTED, "'big'",
          needed, limit_text);
}

TEST(going_past_a_limit_is_refused_with_both_numbers)
{
    const gpumat_device_info *device = gpumat_runtime_device(test_runtime());
    expect_refusal("GM_KERNEL GM_LANES(65536) void big(gm_group g) {}", "65536 lanes",
                   device->max_lanes);
    expect_refusal("typedef struct { float x[1 << 26]; } huge;\n"
                   "GM_KERNEL GM_LANES(1) void big(gm_group g, GM_SHARED(huge) s) {}",
                   "268435456 bytes of shared memory", device->max_shared_bytes);

    gpumat_module *module;
    FAILS(gpumat_module_compile(test_runtime(),
                                "typedef struct { float x[1 << 17]; } huge;\n"
                                "GM_KERNEL void big(gm_index1 i, huge h) {}",
                                NULL, &module),
          GPUMAT_UNSUPPORTED, "524336 bytes", "limit is");
}

TEST(lanes_have_two_and_three_axes)
{
    int32_t flat[24], box[30];
    const test_array plane = language_array(GPUMAT_I32, GPUMAT_SHAPE(8, 3), (int32_t[24]){0});
    const test_array space = language_array(GPUMAT_I32, GPUMAT_SHAPE(2, 3, 5), (int32_t[30]){0});
    for (int t = 0; t < 24; t++)
        flat[t] = 100 * (t % 3) + t / 3 + (t < 3 ? 50 : 0) + 1000 * (100 * (t / 8) + t % 8);
    for (int t = 0; t < 30; t++) box[t] = 53230000 + 100 * (t / 15) + 10 * (t / 5 % 3) + t % 5;

    gpumat_module *module = language_compile("axes.gk", NULL);
    language_run(module, "transpose", GPUMAT_SHAPE(1), GPUMAT_ARGS(plane.view));
    language_run(module, "box", GPUMAT_SHAPE(1), GPUMAT_ARGS(space.view));
    EXPECT_BYTES(plane, flat);
    EXPECT_BYTES(space, box);
    gpumat_module_destroy(module);
    test_array_destroy(plane), test_array_destroy(space);
}
