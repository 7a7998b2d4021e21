/* Lines of any floating type as vectors of reals, and the arithmetic that the family shares. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_LINES_H
#define GPUMAT_CPU_NEURAL_SIMD_LINES_H

#include "copy/simd/storage.h"
#include "ops/neural/kernels.h"
#include "simd/math.h"
#include "simd/shuffle.h"

#include <float.h>
#include <math.h>

#define MATH(name) BY_TYPE(name##_f32, name##_f64)
#define REAL_MIN BY_TYPE(FLT_MIN, DBL_MIN)
#define REAL_MAX BY_TYPE(FLT_MAX, DBL_MAX)

typedef BY_TYPE(gm_vi32, gm_vi64) lane_mask;

SPECIALISED vector all(real value)
{
    return value - (vector){0};
}

SPECIALISED vector at(const real *reals, int64_t i)
{
    return load((const char *)(reals + i));
}

SPECIALISED void put(real *reals, int64_t i, vector value)
{
    store((char *)(reals + i), value);
}

SPECIALISED vector choose(lane_mask where, vector then, vector otherwise)
{
    return MATH(gm_vm_select)(where, then, otherwise);
}

#define OWN_NUMBER(j, unused) j
SPECIALISED vector lane_indices(void)
{
    return (vector){ALL_LANES(OWN_NUMBER, 0, 0)};
}

/* ---- Lines ---- */

SPECIALISED cpu_line line_from(cpu_line line, int64_t first)
{
    return (cpu_line){line.data + first * bytes_of(storage_of(line.dtype)), line.dtype};
}

/* As many as there are, or as a vector holds. Any other lanes are zero. */
SPECIALISED vector load_some(cpu_line line, int64_t first, int64_t count)
{
    const storage kind = storage_of(line.dtype);
    const char *from = line_from(line, first).data;
    return count >= LANES ? load_as(kind, from) : load_first_as(kind, from, count);
}

static void narrow_line(cpu_line line, const real *reals, int64_t count)
{
    (line.dtype == GPUMAT_F16 ? SIMD(cpu_f32_to_f16) : SIMD(cpu_f32_to_bf16))(line.data, reals,
                                                                              NULL, count);
}

SPECIALISED void store_some(cpu_line line, int64_t first, int64_t count, vector value)
{
    const cpu_line to = line_from(line, first);
    if (storage_of(line.dtype) != AS_REAL) {
        real reals[LANES];
        put(reals, 0, value);
        narrow_line(to, reals, cpu_min(count, LANES));
    } else if (count >= LANES) {
        store(to.data, value);
    } else {
        store_first(to.data, value, count);
    }
}

/* Pads the reals with zeros, to whole vectors. */
static inline void read_line(real *reals, cpu_line line, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES) put(reals, i, load_some(line, i, count - i));
}

static inline void write_line(cpu_line line, const real *reals, int64_t count)
{
    if (storage_of(line.dtype) != AS_REAL)
        narrow_line(line, reals, count);
    else
        for (int64_t i = 0; i < count; i += LANES) store_some(line, i, count - i, at(reals, i));
}

/* ---- Arithmetic ---- */

/* Passes over a NaN in x, which then shows in a sum. */
SPECIALISED vector larger(vector x, vector so_far)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return BY_TYPE(_mm512_max_ps, _mm512_max_pd)(x, so_far);
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return BY_TYPE(_mm256_max_ps, _mm256_max_pd)(x, so_far);
#else
    return choose(x > so_far, x, so_far);
#endif
}

/* Gives each lane the largest of those that are a multiple of `apart`, a power of two, from it. */
#define FLIPPED(j, bit) (((j) ^ (bit)) % LANES)
SPECIALISED vector largest_of_lanes(vector x, int64_t apart)
{
    if (LANES > 8 && apart <= 8) x = larger(SHUFFLE(x, x, FLIPPED, 8), x);
    if (LANES > 4 && apart <= 4) x = larger(SHUFFLE(x, x, FLIPPED, 4), x);
    if (LANES > 2 && apart <= 2) x = larger(SHUFFLE(x, x, FLIPPED, 2), x);
    return apart == 1 ? larger(SHUFFLE(x, x, FLIPPED, 1), x) : x;
}

/* A power of two just below x, which is normal, such that its inverse is normal too. */
SPECIALISED vector unit_for(vector x)
{
    return (vector)((lane_mask)MATH(gm_vm_at_most)(x, all(REAL_MAX / 2)) &
                    (lane_mask)all(INFINITY));
}

/* What a softmax subtracts before it exponentiates. In a row of -inf, that must not be -inf. */
SPECIALISED vector shift_for(vector largest)
{
    return MATH(gm_vm_only)(largest != -INFINITY, largest);
}

/* For x up to 0, without the branch that a peaked row would make unpredictable. Subnormal results
 * are slow to compute with on some processors, so they may be flushed to 0. */
SPECIALISED vector exp_of_negative(vector x, bool flushes)
{
    const lane_mask is_kept = ~(x < (flushes ? BY_TYPE(-87.0F, -708.0) : BY_TYPE(-104.0F, -746.0)));
    const MATH(gm_vm_power) power = MATH(gm_vm_split_exp)(MATH(gm_vm_only)(is_kept, x));
    const vector scale =
        MATH(gm_vm_only)(is_kept, MATH(gm_vm_two_to)(power.n.bits + (flushes ? 0U : 64U)));
    return flushes ? multiply_add(power.m, scale, scale)
                   : multiply_add(power.m, scale, scale) * 0x1p-64F;
}

/* A softmax's exponent is (x * before - shift) * after. With its scale in those two factors, no
 * step overflows unless the result does. */
typedef struct exponents {
    real before, after;
    vector shift;
} exponents;

SPECIALISED exponents exponents_for(double scale)
{
    const double before = copysign(fabs(scale) < 1 ? 0.5 : 1, scale);
    return (exponents){.before = (real)before, .after = (real)(scale / before)};
}

SPECIALISED vector exponent_of(vector x, exponents e)
{
    return (x * e.before - e.shift) * e.after;
}

/* How many of a row's columns a softmax keeps; not positive if none. */
SPECIALISED int64_t kept_in(const gpumat_rowwise_descriptor *d, int64_t row)
{
    return d->is_causal ? row + 1 + d->columns - d->rows : d->columns;
}

#endif
