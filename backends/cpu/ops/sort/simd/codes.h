/* Between keys and items; see sort.h. */
#include "ops/sort/kernels.h"
#include "simd/real.h"

typedef BY_TYPE(uint32_t, uint64_t) code;
typedef BY_TYPE(int32_t, int64_t) item;
typedef code codes __attribute__((vector_size(VECTOR_BYTES)));
typedef item items __attribute__((vector_size(VECTOR_BYTES)));

#define TOP_BIT ((code)1 << (REAL_BITS - 1))
#define LAST_ITEM ((item)(TOP_BIT - 1))

SPECIALISED items load_items(const item *from)
{
    return (items)load((const char *)from);
}

SPECIALISED void store_items(item *to, items value)
{
    store((char *)to, (vector)value);
}

SPECIALISED code code_of(gpumat_key_coding coding, code key)
{
    const code sign = (code)coding.sign, magnitude = key & ~sign;
    const bool has_ties = coding.infinity != 0;
    if (has_ties && magnitude == 0) key = 0;
    const code flip = key & sign ? (code)coding.negative_flip : sign;
    const code plain = ((key ^ flip) - (code)coding.negative_nans) & (code)coding.mask;
    return has_ties && magnitude > (code)coding.infinity ? (code)coding.mask : plain;
}

SPECIALISED items keys_of(const gpumat_key_coding *coding, items sorted)
{
    const code sign = (code)coding->sign;
    const codes flipped =
        ((codes)sorted + ((code)coding->negative_nans ^ TOP_BIT)) & (code)coding->mask;
    const codes is_negative = (codes)((flipped & sign) == 0);
    return (items)(flipped ^ sign ^ (is_negative & ((code)coding->negative_flip ^ sign)));
}

static void encode(void *out, const void *keys, int64_t count, const gpumat_key_coding *given)
{
    const gpumat_key_coding coding = *given;
    for (int64_t k = 0; k < count; k++)
        ((code *)out)[k] = code_of(coding, ((const code *)keys)[k]) ^ TOP_BIT;
}

static void tag(void *restrict out, const void *keys, int64_t begin, int64_t end,
                const gpumat_key_coding *given, cpu_tagging tagging)
{
    const gpumat_key_coding coding = *given;
    const code *in = keys;
    if (REAL_BITS == 32 && tagging.item_bytes == 8) {
        for (int64_t k = begin; k < end; k++)
            ((uint64_t *)out)[k] = (uint64_t)code_of(coding, in[k]) << tagging.index_bits ^
                                   ((uint64_t)k | UINT64_C(1) << 63);
        return;
    }
    for (int64_t k = begin; k < end; k++) {
        const code kept = (code_of(coding, in[k]) - (code)tagging.base) >> tagging.shift;
        ((code *)out)[k] = kept << tagging.index_bits ^ ((code)k | TOP_BIT);
    }
}

static cpu_code_range find_range(const void *keys, int64_t count, const gpumat_key_coding *given)
{
    const gpumat_key_coding coding = *given;
    code least = ~(code)0, most = 0;
    for (int64_t k = 0; k < count; k++) {
        const code value = code_of(coding, ((const code *)keys)[k]);
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    return (cpu_code_range){least, most};
}

static uint32_t find_trends(const void *keys, int64_t count, const gpumat_key_coding *coding)
{
    enum { LONGEST_STRETCH = 1024, BOTH = CPU_RISES | CPU_FALLS };
    item made[LONGEST_STRETCH];
    code trends = 0;
    for (int64_t first = 0; first < count - 1 && (trends & BOTH) != BOTH;) {
        const int64_t length = cpu_min(count - first, cpu_min(first + 8, LONGEST_STRETCH));
        const code *stretch = (const code *)keys + first;
        first += length - 1;
        if (memcmp(stretch, stretch + 1, (size_t)(length - 1) * sizeof *stretch) == 0) {
            trends |= CPU_TIES;
            continue;
        }
        encode(made, stretch, length, coding);
        for (int64_t k = 1; k < length; k++)
            trends |= made[k] > made[k - 1]   ? CPU_RISES
                      : made[k] < made[k - 1] ? CPU_FALLS
                                              : CPU_TIES;
    }
    return (uint32_t)trends;
}

static void order_falling(int64_t *indices, const void *keys, int64_t length, int64_t begin,
                          int64_t end, const gpumat_key_coding *given)
{
    const gpumat_key_coding coding = *given;
    const code *in = keys;
    while (0 < begin && begin < end && code_of(coding, in[begin]) == code_of(coding, in[begin - 1]))
        begin++;
    for (int64_t next = begin + 1; begin < end; next++) {
        if (next < length && code_of(coding, in[next]) == code_of(coding, in[begin])) continue;
        int64_t *place = indices + length - next;
        do *place++ = begin;
        while (++begin < next);
    }
}
