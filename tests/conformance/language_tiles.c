/* Tensor-core tiles, and the copy that feeds them. */
#include "support/language.h"
#include "support/tiles.h"

#include <stdlib.h>
#include <string.h>

TEST(tiles_of_f16)
{
    tiles_check(GPUMAT_F16, TEST_ROW_MAJOR);
}

TEST(tiles_of_bf16_from_ragged_views)
{
    tiles_check(GPUMAT_BF16, TEST_REVERSED);
}

enum { LANES = 24, ROWS = LANES - 3, PIECE_BYTES = 16 };

static void check_copy(gpumat_module *module, gpumat_dtype dtype, test_layout layout, int32_t first)
{
    const int64_t size = (int64_t)gpumat_dtype_bytes(dtype), room = PIECE_BYTES / size;
    const test_array x = test_array_create(dtype, GPUMAT_SHAPE(ROWS, 2 * room), layout);
    const test_array out = test_array_create(dtype, GPUMAT_SHAPE(LANES, room), TEST_ROW_MAJOR);
    const char *bytes = test_array_randomise_bytes(x);
    language_run(module, "copy", GPUMAT_SHAPE(1), GPUMAT_ARGS(x.view, first, out.view));

    char wanted[LANES][PIECE_BYTES] = {{0}};
    for (int64_t row = 0; row < ROWS; row++)
        memcpy(wanted[ROWS - 1 - row], bytes + (row * 2 * room + first) * size,
               (size_t)((row < room ? row + 1 : room) * size));
    EXPECT_BYTES(out, wanted);
    test_array_destroy(x);
    test_array_destroy(out);
}

static void check_copies(const char *define, gpumat_dtype dtype)
{
    gpumat_module *module = language_compile("copies.gk", DEFINES(define));
    for (test_layout layout = 0; layout < TEST_LAYOUT_COUNT; layout++) {
        check_copy(module, dtype, layout, 1);
        check_copy(module, dtype, layout, PIECE_BYTES / (int32_t)gpumat_dtype_bytes(dtype));
    }
    gpumat_module_destroy(module);
}

TEST(a_copy_takes_what_is_asked_for_and_adds_zeros)
{
    check_copies("T=float", GPUMAT_F32);
    if (!test_backend_is("cpu") && !getenv("GPUMAT_TEST_LARGE")) return;
    check_copies("T=uint8_t", GPUMAT_U8);
    check_copies("T=gm_complex64", GPUMAT_COMPLEX64);
}
