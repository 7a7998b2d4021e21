/* Multiplying bytes in pairs, whose sums stay in 16 bits for as long as they cannot overflow. */
#include "ops/blocks/simd/unpack.h"

typedef int16_t shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t unsigned_shorts __attribute__((vector_size(VECTOR_BYTES)));

enum { VECTORS = 1 };

SPECIALISED int offset_of(gpumat_block_traits traits)
{
    return (void)traits, 0;
}

/* x86 takes one factor as unsigned, so a signed code gives its sign to the other. */
SPECIALISED shorts multiply_pairs(words codes, words a, bool is_signed)
{
#if defined(__AVX512BW__) && VECTOR_BYTES == 64
    const __m512i w = (__m512i)codes, x = (__m512i)a;
    if (!is_signed) return (shorts)_mm512_maddubs_epi16(w, x);
    return (shorts)_mm512_maddubs_epi16(
        _mm512_abs_epi8(w), _mm512_mask_sub_epi8(x, _mm512_movepi8_mask(w), (__m512i){0}, x));
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    const __m256i w = (__m256i)codes, x = (__m256i)a;
    if (!is_signed) return (shorts)_mm256_maddubs_epi16(w, x);
    return (shorts)_mm256_maddubs_epi16(_mm256_abs_epi8(w), _mm256_sign_epi8(x, w));
#else
    (void)is_signed;
    const shorts even_codes = (shorts)((unsigned_shorts)codes << 8) >> 8;
    const shorts even_a = (shorts)((unsigned_shorts)a << 8) >> 8;
    return even_codes * even_a + ((shorts)codes >> 8) * ((shorts)a >> 8);
#endif
}

SPECIALISED integers add_neighbours(shorts pairs)
{
#if defined(__AVX512BW__) && VECTOR_BYTES == 64
    return (integers)_mm512_madd_epi16((__m512i)pairs, _mm512_set1_epi16(1));
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return (integers)_mm256_madd_epi16((__m256i)pairs, _mm256_set1_epi16(1));
#else
    return ((integers)((words)pairs << 16) >> 16) + ((integers)pairs >> 16);
#endif
}

SPECIALISED void add_products(gpumat_block_traits traits, integers sums[VECTORS],
                              words codes[VECTORS][QUADS], const int8_t *a, int first, int count)
{
    const int at_once = traits.bits == 8 ? 1 : 128 >> traits.bits;
    shorts pairs = {0};
    UNROLLED
    for (int quad = first; quad < first + count; quad++) {
        pairs += multiply_pairs(codes[0][quad], read_quad(a, quad), traits.bits == 8);
        if ((quad + 1) % at_once != 0) continue;
        sums[0] += add_neighbours(pairs);
        pairs = (shorts){0};
    }
}

#include "ops/blocks/simd/bytes.h"

const cpu_byte_kernels SIMD(cpu_bytes_by_pairs) = {"simd, 8 bits", round_row, multiply};
