#include "array/blocks.h"

#include "base/error.h"
#include "base/protect.h"

#include <math.h>
#include <string.h>

enum { HALF_RUN = BLOCK_RUN / 2 };

static uint16_t read_16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

/* The scale; any minimum; any fifth bits, in order; then the codes. Of 4-bit ones, the first half
 * are the low nibbles. */
static void decode_run(const gpumat_block_traits *traits, const uint8_t *restrict bytes,
                       decoded_block *restrict block)
{
    block->scale = read_16(bytes);
    block->minimum = traits->has_minimum ? read_16(bytes + 2) : 0;
    block->factors[0][0] = block->factors[0][1] = 1;
    uint8_t *codes = block->codes[0];
    if (traits->bits == 8) {
        memcpy(codes, bytes + 2, BLOCK_RUN);
        return;
    }
    const uint8_t *nibbles = bytes + traits->bytes - HALF_RUN, *fifths = nibbles - 4;
    for (int i = 0; i < HALF_RUN; i++) {
        codes[i] = nibbles[i] & 15;
        codes[i + HALF_RUN] = nibbles[i] >> 4;
    }
    for (int i = 0; traits->bits == 5 && i < BLOCK_RUN; i++)
        codes[i] |= (uint8_t)((fifths[i / 8] >> i % 8 & 1) << 4);
}

/* Q4_K and Q5_K: the scale; the negated minimum; 16 factors of 6 bits; any fifth bits, with bit r
 * of each byte for run r; then the nibbles, with each pair of runs sharing its bytes. */
static void decode_with_minimums(const gpumat_block_traits *traits, const uint8_t *restrict bytes,
                                 decoded_block *restrict block)
{
    block->scale = read_16(bytes);
    block->minimum = read_16(bytes + 2) ^ 0x8000;
    const uint8_t *factors = bytes + 4, *fifths = bytes + 16;
    const uint8_t *nibbles = traits->bits == 5 ? fifths + BLOCK_RUN : fifths;
    for (int run = 0; run < 4; run++)
        for (int which = 0; which < 2; which++) {
            const uint8_t early = factors[4 * which + run];
            block->factors[run][which] = (int8_t)(early & 63);
            block->factors[run + 4][which] =
                (int8_t)((factors[8 + run] >> 4 * which & 15) | early >> 6 << 4);
        }
    const uint8_t has_fifths = traits->bits == 5;
    for (int run = 0; run < BLOCK_MOST_RUNS; run++)
        for (int i = 0; i < BLOCK_RUN; i++)
            block->codes[run][i] =
                (uint8_t)((nibbles[run / 2 * BLOCK_RUN + i] >> run % 2 * 4 & 15) |
                          (fifths[i] >> run & has_fifths) << 4);
}

/* Q6_K: the nibbles, the high pairs of bits, the factors, then the scale. Four runs share 64 bytes
 * of the first and 32 of the second. */
static void decode_by_halves(const uint8_t *restrict bytes, decoded_block *restrict block)
{
    block->scale = read_16(bytes + 208);
    block->minimum = 0;
    memcpy(block->factors, bytes + 192, sizeof block->factors);
    for (ptrdiff_t run = 0; run < BLOCK_MOST_RUNS; run++) {
        const uint8_t *nibbles = bytes + run / 4 * 64 + run % 2 * 32;
        const uint8_t *pairs = bytes + 128 + run / 4 * 32;
        for (int i = 0; i < BLOCK_RUN; i++)
            block->codes[run][i] = (uint8_t)((nibbles[i] >> run % 4 / 2 * 4 & 15) |
                                             (pairs[i] >> run % 4 * 2 & 3) << 4);
    }
}

void block_decode(const gpumat_block_traits *traits, const uint8_t *bytes, decoded_block *block)
{
    if (traits->elements == BLOCK_RUN)
        decode_run(traits, bytes, block);
    else if (traits->has_minimum)
        decode_with_minimums(traits, bytes, block);
    else
        decode_by_halves(bytes, block);
}

gpumat_status block_format_check(const char *operation, gpumat_block_format format,
                                 const gpumat_block_traits **out_traits)
{
    *out_traits = gpumat_block_traits_of(format);
    if (*out_traits) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %d is no block format", operation, (int)format);
}

static float widen_f16(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexpf((float)fraction, -24)
                                       : ldexpf((float)(1024 + fraction), exponent - 25);
    return bits >> 15 ? -size : size;
}

static void widen(const gpumat_block_traits *traits, const decoded_block *block, float *values)
{
    const float block_scale = widen_f16(block->scale), block_minimum = widen_f16(block->minimum);
    for (int half = 0; half < traits->elements / HALF_RUN; half++, values += HALF_RUN) {
        const int8_t *factors = block->factors[half / 2];
        const float scale = block_scale * (float)factors[traits->has_minimum ? 0 : half % 2];
        /* Adding -0 changes nothing, not even a zero's sign. */
        const float minimum = traits->has_minimum ? block_minimum * (float)factors[1] : -0.0F;
        const int8_t *codes = (const int8_t *)&block->codes[half / 2][half % 2 ? HALF_RUN : 0];
        for (int i = 0; i < HALF_RUN; i++)
            values[i] = scale * (float)(codes[i] - traits->zero) + minimum;
    }
}

gpumat_status gpumat_blocks_widen(gpumat_block_format format, const void *blocks,
                                  size_t blocks_bytes, float *values, size_t count)
{
    const gpumat_block_traits *traits;
    GPUMAT_TRY(block_format_check("widen", format, &traits));
    const size_t bytes = (size_t)traits->bytes, elements = (size_t)traits->elements;
    if (blocks_bytes % bytes != 0 || count % elements != 0 ||
        blocks_bytes / bytes != count / elements)
        return fail_with(GPUMAT_INVALID,
                         "widen: a block of %s holds %zu elements in %zu bytes, so %zu bytes are "
                         "not %zu elements",
                         traits->name, elements, bytes, blocks_bytes, count);
    if (count == 0) return GPUMAT_OK;
    GPUMAT_REQUIRE("widen", blocks);
    GPUMAT_REQUIRE("widen", values);
    GPUMAT_HOLD_TRAPS();
    for (size_t i = 0; i < count / elements; i++) {
        decoded_block block;
        block_decode(traits, (const uint8_t *)blocks + i * bytes, &block);
        widen(traits, &block, values + i * elements);
    }
    return GPUMAT_OK;
}
