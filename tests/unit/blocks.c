/* Widening blocks on the host. */
#include "support/test.h"

#include <math.h>
#include <string.h>

/* What the gguf package makes of the same bytes: element 21, and a digest of all but the NaNs. */
static const struct {
    gpumat_block_format format;
    float sample;
    uint64_t digest;
} known[] = {
    {GPUMAT_Q8_0, -0x1.278000p+17F, 0x9512868731b99340},
    {GPUMAT_Q4_0, 0x0.0p+0F, 0x53cf583daf711c00},
    {GPUMAT_Q4_1, 0x1.ba4e20p+18F, 0x1112d0e73d466afe},
    {GPUMAT_Q5_0, 0x1.150800p+19F, 0x3a193e2b18150600},
    {GPUMAT_Q4_K, 0x1.c58400p+13F, 0xb14335c441185563},
    {GPUMAT_Q5_K, 0x1.7edef0p+24F, 0xb57af0713fbce231},
    {GPUMAT_Q6_K, 0x1.683500p+14F, 0x3b77f8673ae7e694},
};

TEST_EACH(widening_gives_the_bits_that_ggml_does, LENGTH(known))
{
    const gpumat_block_traits *traits = gpumat_block_traits_of(known[_i].format);
    float values[512];
    uint8_t bytes[1024];
    for (uint32_t i = 1; i <= sizeof bytes; i++)
        bytes[i - 1] = (uint8_t)(i * i * 2654435761U >> 24);
    const size_t used = LENGTH(values) / (size_t)traits->elements * (size_t)traits->bytes;
    OK(gpumat_blocks_widen(known[_i].format, bytes, used, values, LENGTH(values)));

    uint64_t digest = 0;
    for (size_t i = 0; i < LENGTH(values); i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        digest = digest * 31 + (isnan(values[i]) ? 0 : bits);
    }
    ck_assert_float_eq(values[21], known[_i].sample);
    ck_assert_uint_eq(digest, known[_i].digest);
}

TEST(sizes_must_agree)
{
    const uint8_t bytes[36] = {0};
    float values[64];
    FAILS(gpumat_blocks_widen(GPUMAT_Q4_0, bytes, 36, values, 32), GPUMAT_INVALID, "Q4_0", "36");
    FAILS(gpumat_blocks_widen(GPUMAT_Q4_0, bytes, 19, values, 32), GPUMAT_INVALID, "19 bytes");
    FAILS(gpumat_blocks_widen(GPUMAT_Q4_0, NULL, 18, values, 32), GPUMAT_INVALID, "blocks");
    FAILS(gpumat_blocks_widen(GPUMAT_NO_BLOCKS, bytes, 18, values, 32), GPUMAT_INVALID, "format");
    OK(gpumat_blocks_widen(GPUMAT_Q6_K, NULL, 0, NULL, 0));
}
