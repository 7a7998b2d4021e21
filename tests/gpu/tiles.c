/* Tiles on each generation's instructions, and what the stand-in and the proof catch. */
#include "support/tiles.h"
#include "gpu/support/driver.h"
#include "support/language.h"

#include <stdlib.h>
#include <string.h>

static int64_t launch_count(void)
{
    return standin()->call_count(either("cuLaunchKernel", "hipModuleLaunchKernel"));
}

TEST_EACH(an_older_generation_has_instructions_for_f16_alone, 2)
{
    setenv("GPUMAT_CACHE_DIR", "off", 1);
    standin_set("ARCHITECTURE", either("sm_75", "gfx908"));
    tiles_check(_i ? GPUMAT_BF16 : GPUMAT_F16, TEST_ROW_MAJOR);
    ck_assert_int_eq(launch_count(), _i ? 1 : 2);
}

TEST(plain_loops_serve_after_a_wrong_answer)
{
    standin_set("WRONG", "tiles");
    tiles_check(GPUMAT_F16, TEST_ROW_MAJOR);
}

TEST_EACH(a_verdict_is_reached_once_and_a_bad_one_is_logged_by_every_runtime, 2)
{
    if (_i) standin_set("WRONG", "tiles");
    const gpumat_module_options options = {.size_bytes = sizeof options,
                                           .defines = DEFINES("T=gm_f16")};
    for (int life = 0; life < 2; life++) {
        heard_log log;
        gpumat_runtime *runtime = open_logged(test_path("cache"), &log);
        for (int round = 0; round < 2; round++) {
            gpumat_module *module;
            OK(gpumat_module_compile_file(runtime, test_data_path("tiles.gk"), &options, &module));
            gpumat_module_destroy(module);
        }
        ck_assert_int_eq(launch_count(), 1);
        ck_assert_int_eq(log.error_count, _i);
        ck_assert(!_i || (strstr(log.error, "tiles") && strstr(log.error, "wrong answer")));
        gpumat_runtime_destroy(runtime);
        expect_nothing_live();
    }
}

/* ---- Mistakes that a GPU might get away with ---- */

static const char careless[] =
    "typedef struct { gm_f16 x[1040]; } scratch;\n"
    "GM_KERNEL GM_LANES(64) void k(gm_group g, GM_SHARED(scratch) s, int lanes, int offset,\n"
    "                              GM_IN(gm_f16, 1) x, GM_OUT(float, 1) seen) {\n"
    "    gm_each_lane(g, t) {\n"
    "        gm_copy16(s->x + 8 * t, 8, x, 0);\n"
    "        if (t == 0) gm_at1(seen, 0) = gm_f16_to_float(s->x[0]);\n"
    "    }\n"
    "    gm_each_lane(g, t) {\n"
    "        float sums[16] = {0}; GM_LEFT(gm_f16) a; GM_RIGHT(gm_f16) b;\n"
    "        gm_tile_load_left(&a, t, s->x + offset, 16);\n"
    "        gm_tile_load_right(&b, t, s->x, 16);\n"
    "        if (t < lanes) gm_tile_mma(sums, &a, &b);\n"
    "        if (t == 0) gm_at1(seen, 1) = sums[0];\n"
    "    }\n"
    "}\n";

TEST_EACH(a_partial_warp_and_a_misaligned_row_trap_and_an_early_read_sees_nan, 3)
{
    const uint16_t ones[8] = {0x3c00, 0x3c00, 0x3c00, 0x3c00, 0x3c00, 0x3c00, 0x3c00, 0x3c00};
    const test_array x = language_array(GPUMAT_F16, GPUMAT_SHAPE(8), ones);
    const test_array seen = test_array_create(GPUMAT_F32, GPUMAT_SHAPE(2), TEST_ROW_MAJOR);
    gpumat_module *module;
    OK(gpumat_module_compile(test_runtime(), careless, NULL, &module));
    language_run(module, "k", GPUMAT_SHAPE(1),
                 GPUMAT_ARGS(_i == 1 ? 63 : 64, _i == 2 ? 1 : 0, x.view, seen.view));
    ck_assert_int_eq(gpumat_stream_sync(test_stream()), _i ? GPUMAT_DEVICE_FAILED : GPUMAT_OK);
    if (_i == 0) {
        const float *got = test_array_read_bytes(seen);
        ck_assert(is_cuda() ? got[0] != got[0] : got[0] == 1);
        ck_assert(got[1] == 16);
    }
    gpumat_module_destroy(module);
    test_array_destroy(x);
    test_array_destroy(seen);
}
