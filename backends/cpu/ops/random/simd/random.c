/* Philox4x32-10 and the distributions, as docs/random.md defines them. */
#define REAL_BITS 32
#include "ops/random/kernels.h"
#include "simd/integers.h"
#include "simd/math.h"
#include "simd/real.h"

#include <math.h>

/* A lane holds a word in its low half, where the widening multiply looks; the rest is ignored. */
typedef gm_vu64 pairs;

enum { PAIRS = VECTOR_BYTES / 8, CHAINS = 2 }; /* chains hide each other's latency */

_Static_assert(CPU_RANDOM_BLOCK_STEP % (PAIRS * CHAINS) == 0, "a step is whole vectors");

SPECIALISED pairs join_words(pairs low, pairs high)
{
    return (low & UINT32_MAX) | high << 32;
}

SPECIALISED void philox_round(pairs words[4], uint64_t key0, uint64_t key1)
{
    const pairs product0 = multiply_words(words[0], (pairs){0} + 0xD2511F53);
    const pairs product2 = multiply_words(words[2], (pairs){0} + 0xCD9E8D57);
    words[0] = product2 >> 32 ^ (words[1] ^ key0);
    words[1] = product2;
    words[2] = product0 >> 32 ^ (words[3] ^ key1);
    words[3] = product0;
}

static void generate(cpu_random_batch *batch, const gpumat_random_descriptor *d, uint64_t position,
                     int64_t blocks)
{
    const uint64_t seed = d->seed;
    const pairs sequence = d->sequence + (pairs){0};
    pairs counter = {0};
    for (int lane = 0; lane < PAIRS; lane++) counter[lane] = position + (uint64_t)lane;

    for (int64_t block = 0; block < blocks; block += CHAINS * PAIRS) {
        pairs words[CHAINS][4];
        UNROLLED
        for (int chain = 0; chain < CHAINS; chain++, counter += PAIRS) {
            words[chain][0] = counter, words[chain][1] = counter >> 32;
            words[chain][2] = sequence, words[chain][3] = sequence >> 32;
        }
        UNROLLED
        for (uint64_t round = 0; round < 10; round++) {
            UNROLLED
            for (int chain = 0; chain < CHAINS; chain++)
                philox_round(words[chain], seed + round * 0x9E3779B9,
                             (seed >> 32) + round * 0xBB67AE85);
        }
        UNROLLED
        for (int chain = 0; chain < CHAINS; chain++) {
            const pairs front = join_words(words[chain][0], words[chain][1]);
            const pairs back = join_words(words[chain][2], words[chain][3]);
            uint64_t *out = batch->u64 + 2 * (block + chain * PAIRS);
            UNROLLED
            for (int lane = 0; lane < PAIRS; lane++)
                out[2 * lane] = front[lane], out[2 * lane + 1] = back[lane];
        }
    }
}

static void integers_32(cpu_random_batch *batch, const gpumat_random_descriptor *d, int64_t blocks)
{
    const uint64_t first = d->first, range = d->range; /* at most 2^32 */
    for (int64_t i = 0; i < 2 * blocks; i++) {
        const uint64_t x = batch->u64[i];
        batch->u32[i] =
            (uint32_t)(first + (((x >> 32) * range + ((uint32_t)x * range >> 32)) >> 32));
    }
}

static void integers_64(cpu_random_batch *batch, const gpumat_random_descriptor *d, int64_t blocks)
{
    const uint64_t first = d->first;
    const __uint128_t range = d->range;
    for (int64_t i = 0; i < blocks; i++) {
        const __uint128_t carry = batch->u64[2 * i] * range >> 64;
        batch->u64[i] = first + (uint64_t)((batch->u64[2 * i + 1] * range + carry) >> 64);
    }
}

static void uniform_32(cpu_random_batch *batch, const gpumat_random_descriptor *d, int64_t blocks)
{
    const float shift = (float)d->shift, scale = (float)d->scale, most = (float)d->most;
    for (int64_t i = 0; i < 4 * blocks; i++) {
        const float x = shift + scale * ((float)(int32_t)(batch->u32[i] >> 8) * 0x1p-24F);
        batch->f32[i] = x > most ? most : x;
    }
}

static void uniform_64(cpu_random_batch *batch, const gpumat_random_descriptor *d, int64_t blocks)
{
    const double shift = d->shift, scale = d->scale, most = d->most;
    for (int64_t i = 0; i < 2 * blocks; i++) {
        const double x = shift + scale * ((double)(int64_t)(batch->u64[i] >> 11) * 0x1p-53);
        batch->f64[i] = x > most ? most : x;
    }
}

SPECIALISED vector floats_of(gm_vu32 integers)
{
    return __builtin_convertvector((gm_vi32)integers, vector);
}

SPECIALISED gm_vm_angle_f32 angle_of_turns(vector turns)
{
    const gm_vm_whole_f32 right_angles = gm_vm_nearest_f32(turns, 4);
    return gm_vm_turn_f32((4 * turns - right_angles.value) * (float)M_PI_2, right_angles.bits);
}

/* Two vectors of pairs become one of first words and one of second words, and back again. Each step
 * has a loop of its own, short enough for the processor to overlap several turns. */
static void normal_32(cpu_random_batch *batch, const gpumat_random_descriptor *d, int64_t blocks)
{
    const float shift = (float)d->shift, scale = (float)d->scale;
    char *const begin = (char *)batch, *const end = begin + 16 * blocks;
    for (char *at = begin; at < end; at += 2 * VECTOR_BYTES) {
        const pairs a = (pairs)load(at), b = (pairs)load(at + VECTOR_BYTES);
        store(at, floats_of((gm_vu32)join_words(a, b) >> 1 | 1) * 0x1p-31F);
        store(at + VECTOR_BYTES,
              floats_of((gm_vu32)join_words(a >> 32, b >> 32) >> 8) * 0x1p-24F - 0.5F);
    }
    for (char *at = begin; at < end; at += 2 * VECTOR_BYTES)
        store(at, -2 * gm_vm_join_log_f32(gm_vm_split_normal_f32(load(at))));
    for (char *at = begin; at < end; at += 2 * VECTOR_BYTES) {
        const vector radius = gm_vsqrt_f32(load(at));
        const gm_vm_angle_f32 angle = angle_of_turns(load(at + VECTOR_BYTES));
        store(at, radius * angle.cos);
        store(at + VECTOR_BYTES, radius * angle.sin);
    }
    for (char *at = begin; at < end; at += 2 * VECTOR_BYTES) {
        const pairs x = (pairs)(shift + scale * load(at));
        const pairs y = (pairs)(shift + scale * load(at + VECTOR_BYTES));
        store(at, (vector)join_words(x, y));
        store(at + VECTOR_BYTES, (vector)join_words(x >> 32, y >> 32));
    }
}

static void normal_64(cpu_random_batch *batch, const gpumat_random_descriptor *d, int64_t blocks)
{
    const double shift = d->shift, scale = d->scale;
    _Alignas(VECTOR_BYTES) double x[CPU_RANDOM_BATCH_BLOCKS], y[CPU_RANDOM_BATCH_BLOCKS];
    for (int64_t i = 0; i < blocks; i++) {
        x[i] = (double)(int64_t)(batch->u64[2 * i] >> 11 | 1) * 0x1p-53;
        y[i] = (double)(int64_t)(batch->u64[2 * i + 1] >> 11) * 0x1p-53 - 0.5;
    }
    for (int64_t i = 0; i < blocks; i += PAIRS) {
        const gm_vf64 p = (gm_vf64)load((char *)&x[i]), turns = (gm_vf64)load((char *)&y[i]);
        const gm_vf64 radius = gm_vsqrt_f64(-2 * gm_vm_join_log_f64(gm_vm_split_normal_f64(p)));
        const gm_vm_whole_f64 right_angles = gm_vm_nearest_f64(turns, 4);
        const gm_vm_angle_f64 angle =
            gm_vm_turn_f64((4 * turns - right_angles.value) * M_PI_2, right_angles.bits);
        store((char *)&x[i], (vector)(shift + scale * (radius * angle.cos)));
        store((char *)&y[i], (vector)(shift + scale * (radius * angle.sin)));
    }
    for (int64_t i = 0; i < blocks; i++) batch->f64[2 * i] = x[i], batch->f64[2 * i + 1] = y[i];
}

static void draw(cpu_random_batch *batch, const gpumat_random_descriptor *d, uint64_t position,
                 int64_t blocks)
{
    const bool is_wide = d->value_bytes == 8;
    generate(batch, d, position, blocks);
    switch (d->distribution) {
    case GPUMAT_RANDOM_BITS: break;
    case GPUMAT_RANDOM_INTEGERS: (is_wide ? integers_64 : integers_32)(batch, d, blocks); break;
    case GPUMAT_RANDOM_UNIFORM: (is_wide ? uniform_64 : uniform_32)(batch, d, blocks); break;
    case GPUMAT_RANDOM_NORMAL: (is_wide ? normal_64 : normal_32)(batch, d, blocks); break;
    }
}

const cpu_random_kernels SIMD(cpu_random) = {draw};
