/* Reading a vector's worth of a panel's columns. */
#ifndef GPUMAT_CPU_BLOCKS_SIMD_UNPACK_H
#define GPUMAT_CPU_BLOCKS_SIMD_UNPACK_H

#define REAL_BITS 32
#include "ops/blocks/kernels.h"
#include "simd/real.h"

typedef int32_t integers __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));

enum { QUADS = GPUMAT_RUN_ELEMENTS / 4 };

/* Runs a statement with `traits` as a constant. */
#define FOR_FORMAT(format, statement)                                                              \
    switch (format) {                                                                              \
        FORMAT_CASE(GPUMAT_Q8_0, statement)                                                        \
        FORMAT_CASE(GPUMAT_Q4_0, statement)                                                        \
        FORMAT_CASE(GPUMAT_Q4_1, statement)                                                        \
        FORMAT_CASE(GPUMAT_Q5_0, statement)                                                        \
        FORMAT_CASE(GPUMAT_Q4_K, statement)                                                        \
        FORMAT_CASE(GPUMAT_Q5_K, statement)                                                        \
        FORMAT_CASE(GPUMAT_Q6_K, statement)                                                        \
    case GPUMAT_NO_BLOCKS: break;                                                                  \
    }
#define FORMAT_CASE(format, statement)                                                             \
    case format: {                                                                                 \
        const gpumat_block_traits traits = *gpumat_block_traits_of(format);                        \
        statement;                                                                                 \
        break;                                                                                     \
    }

/* Whether each half of a run has a scale of its own. */
SPECIALISED bool has_halves(gpumat_block_traits traits)
{
    return traits.elements > GPUMAT_RUN_ELEMENTS && !traits.has_minimum;
}

SPECIALISED vector read_f16(const char *from)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from));
#elif defined(__F16C__) && VECTOR_BYTES == 32
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
#elif defined(__aarch64__)
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16((const uint16_t *)from)));
#else
    uint16_t __attribute__((vector_size(VECTOR_BYTES / 2))) narrow;
    memcpy(&narrow, from, sizeof narrow);
    const words bits = __builtin_convertvector(narrow, words), size = (bits & 0x7fff) << 13;
    const words special = (words)(size >= 31U << 23) & 255U << 23;
    return (vector)((words)((vector)size * 0x1p112F) | special | (bits & 0x8000) << 16);
#endif
}

SPECIALISED vector read_i8(const char *from)
{
#if defined(__AVX512F__) && VECTOR_BYTES == 64
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)from)));
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)from)));
#else
    int8_t __attribute__((vector_size(LANES))) narrow;
    memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, vector);
#endif
}

/* Four of a row's rounded elements, in every lane. */
SPECIALISED words read_quad(const int8_t *codes, int quad)
{
    uint32_t four;
    memcpy(&four, codes + 4 * (int64_t)quad, sizeof four);
    return four + (words){0};
}

/* Where a run lies. */
typedef struct run_place {
    const char *block, *run;
} run_place;

SPECIALISED run_place place_of(gpumat_block_traits traits, const char *panel, int64_t run)
{
    const gpumat_panel_layout layout = gpumat_panel_layout_of(&traits);
    const uint64_t runs = (uint64_t)layout.block_runs;
    const char *block = panel + (int64_t)((uint64_t)run / runs) * layout.block_bytes;
    return (run_place){block, block + layout.scales_bytes +
                                  (int64_t)((uint64_t)run % runs) * layout.run_bytes};
}

/* Asks for a run's worth of what lies ahead, which may be past the weights' end. */
SPECIALISED void prefetch_past(gpumat_block_traits traits, run_place at)
{
    enum { AHEAD_BYTES = 2048, LINE_BYTES = 64 };
    const gpumat_panel_layout layout = gpumat_panel_layout_of(&traits);
    UNROLLED
    for (int32_t offset = 0; offset < layout.block_bytes / layout.block_runs; offset += LINE_BYTES)
        /* NOLINTNEXTLINE(*int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)at.run + AHEAD_BYTES + (uintptr_t)offset));
}

/* The run's scale; and then its minimum, or the scale of its second half. */
SPECIALISED void read_scales(gpumat_block_traits traits, run_place at, int64_t column,
                             vector scales[2])
{
    scales[0] = scales[1] = read_f16(at.block + 2 * column);
    if (traits.has_minimum) scales[1] = read_f16(at.block + GPUMAT_PANEL_PAIR_BYTES + 2 * column);
    if (traits.elements == GPUMAT_RUN_ELEMENTS) return;
    scales[0] *= read_i8(at.run + column);
    scales[1] *= read_i8(at.run + GPUMAT_PANEL_COLUMNS + column);
}

SPECIALISED words read_line(gpumat_block_traits traits, run_place at, int64_t column, int line)
{
    return (words)load(at.run + gpumat_panel_layout_of(&traits).factors_bytes +
                       (int64_t)line * GPUMAT_PANEL_LINE_BYTES + 4 * column);
}

/* The codes of elements 4 quad to 4 quad + 3, a byte each. */
SPECIALISED words read_codes(gpumat_block_traits traits, run_place at, int64_t column, int quad)
{
    if (traits.bits == 8) return read_line(traits, at, column, quad);
    const words low = read_line(traits, at, column, quad % 4) >> (quad / 4 * 4) & 0x0f0f0f0f;
    if (traits.bits == 4) return low;
    const bool has_pairs = traits.bits == 6;
    const words high = read_line(traits, at, column, has_pairs ? 4 + quad / 4 : 4);
    const int from = has_pairs ? quad % 4 * 2 : quad;
    const words moved = from > 4 ? high >> (from - 4) : high << (4 - from);
    return low | (moved & (has_pairs ? 0x30303030U : 0x10101010U));
}

#endif
