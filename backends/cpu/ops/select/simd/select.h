/* The selection kernels for codes of CODE_BITS bits. */
#include "copy/gather.h"
#include "ops/select/simd/codes.h"

#if CODE_BITS == 32
#define SELECT_KERNELS SIMD(cpu_select_32)
#else
#define SELECT_KERNELS SIMD(cpu_select_64)
#endif

enum { PIVOT_SAMPLES = 16, PIVOT_MARGIN = 2 };

/* Somewhere in the kth of `parts` equal parts, so that no pattern in the data can mislead. */
SPECIALISED int64_t draw(int64_t length, int64_t parts, int64_t k)
{
    const uint64_t part = (uint64_t)(length / parts);
    const uint64_t fraction =
        (uint64_t)(length + k) * (uint64_t)(k + 1) * 0x9e3779b97f4a7c15U >> 48;
    return k * (int64_t)part + (int64_t)(fraction * part >> 16);
}

static void encode_keys(void *codes, const void *keys, int64_t count, const gpumat_ranked_rows *of)
{
    encode(codes, keys, count, of);
}

static void sample(void *codes, int64_t count, const void *row, const gpumat_ranked_rows *of)
{
    gpumat_ranked_rows widened = *of;
    widened.key_bytes = sizeof(code);
    code keys[CPU_SELECT_BLOCK];
    for (int64_t first = 0; first < count; first += CPU_SELECT_BLOCK) {
        const int64_t length = cpu_min(CPU_SELECT_BLOCK, count - first);
        for (int64_t k = 0; k < length; k++)
            keys[k] = key_at(row, draw(of->length, count, first + k), of->key_bytes);
        encode((code *)codes + first, keys, length, &widened);
    }
}

static cpu_sifted sift(void *kept, const void *keys, int64_t count, const gpumat_ranked_rows *of,
                       cpu_bracket bracket)
{
    const code low = (code)bracket.low, high = (code)bracket.high;
    const bool keeps_all = low == 0 && high == of->coding.mask;
    cpu_sifted sum = {0};
    code block[CPU_SELECT_BLOCK];
    for (int64_t first = 0; first < count; first += CPU_SELECT_BLOCK) {
        const int64_t length = cpu_min(CPU_SELECT_BLOCK, count - first);
        code *next = (code *)kept + sum.within, *codes = keeps_all ? next : block;
        encode(codes, (const char *)keys + first * of->key_bytes, length, of);
        add_tally(&sum, codes, length, low, high);
        if (!keeps_all && low != high) keep(next, codes, length, low, high);
    }
    return sum;
}

/* Lists where in a block the codes are at most the bound, and counts them. It may work in place. */
SPECIALISED int64_t find_places(code *places, const code *codes, int64_t count, code bound)
{
    for (code i = 0; i < (code)count; i++) places[i] = codes[i] <= bound ? i : LAST_CODE;
    return keep(places, places, count, 0, CPU_SELECT_BLOCK);
}

static void sort_short(code *sorted, const code *codes, int64_t count)
{
    code ranks[CPU_SELECT_SHORT];
    find_ranks(ranks, codes, count);
    for (int64_t k = 0; k < count; k++) sorted[ranks[k]] = codes[k];
}

/* Two of the codes, which probably lie on either side of that rank. */
static cpu_bracket choose_pivots(const code *codes, int64_t count, int64_t rank, int64_t margin)
{
    code drawn[PIVOT_SAMPLES], sorted[PIVOT_SAMPLES];
    for (int64_t k = 0; k < PIVOT_SAMPLES; k++) drawn[k] = codes[draw(count, PIVOT_SAMPLES, k)];
    sort_short(sorted, drawn, PIVOT_SAMPLES);
    const int64_t middle = rank * PIVOT_SAMPLES / count;
    return (cpu_bracket){sorted[cpu_max(middle - margin, 0)],
                         sorted[cpu_min(middle + margin, PIVOT_SAMPLES - 1)]};
}

/* Quickselect that counts first, and then keeps only the part that holds the rank. */
static cpu_ranked select_rank(void *given, int64_t count, int64_t rank)
{
    code *codes = given, ceiling = LAST_CODE; /* the least that was dropped from the top */
    int64_t dropped = 0;                      /* from the bottom */
    for (int64_t margin = PIVOT_MARGIN; count > CPU_SELECT_SHORT;) {
        const cpu_bracket pivots = choose_pivots(codes, count, rank, margin);
        const code low = (code)pivots.low, high = (code)pivots.high;
        cpu_sifted found = {0};
        add_tally(&found, codes, count, low, high);
        const int64_t through = found.below + found.within;
        /* Equal codes can keep two pivots from making headway, but never one. */
        margin = found.within > count / 2 ? 0 : PIVOT_MARGIN;
        if (rank < found.below) {
            count = keep(codes, codes, count, 0, low - 1);
            ceiling = low;
            continue;
        }
        if (rank >= through) {
            count = keep(codes, codes, count, high + 1, LAST_CODE);
            dropped += through;
            rank -= through;
            continue;
        }
        if (rank + 1 == through) ceiling = lesser(ceiling, least_above(codes, count, high));
        dropped += found.below;
        if (low == high) return (cpu_ranked){low, rank + 1 == through ? ceiling : low, dropped};
        count = keep(codes, codes, count, low, high);
        rank -= found.below;
    }

    code sorted[CPU_SELECT_SHORT];
    sort_short(sorted, codes, count);
    int64_t less = rank;
    while (less > 0 && sorted[less - 1] == sorted[rank]) less--;
    return (cpu_ranked){sorted[rank], rank + 1 < count ? sorted[rank + 1] : ceiling,
                        dropped + less};
}

static void find_least(void *least, const void *keys, int64_t count, const gpumat_ranked_rows *of,
                       int64_t block_length)
{
    code codes[CPU_SELECT_BLOCK], *next = least;
    for (int64_t first = 0; first < count; first += CPU_SELECT_BLOCK) {
        const int64_t length = cpu_min(CPU_SELECT_BLOCK, count - first);
        encode(codes, (const char *)keys + first * of->key_bytes, length, of);
        for (int64_t at = 0; at < length; at += block_length)
            *next++ = least_of(codes + at, cpu_min(block_length, length - at));
    }
}

/* For a block in which only some of the ties are wanted. */
static void collect_singly(cpu_collector *c, const code *codes, int64_t count, int64_t first)
{
    for (int64_t k = 0; k < count && c->next < c->end; k++) {
        const bool ties = codes[k] == c->bound;
        *c->next = first + k;
        c->next += (codes[k] < c->bound) | (ties & (c->ties_left > 0));
        c->ties_left -= ties;
    }
}

static void collect(cpu_collector *collector, const void *keys, int64_t count,
                    const gpumat_ranked_rows *of, int64_t first)
{
    cpu_collector c = *collector;
    const code bound = (code)c.bound;
    code codes[CPU_SELECT_BLOCK];
    for (int64_t done = 0; done < count && c.next < c.end; done += CPU_SELECT_BLOCK) {
        const int64_t length = cpu_min(CPU_SELECT_BLOCK, count - done);
        encode(codes, (const char *)keys + done * of->key_bytes, length, of);
        const int64_t ties = c.ties_left > 0 ? tally_few(codes, length, bound, bound).within : 0;
        if (ties > c.ties_left && ties > 0) {
            collect_singly(&c, codes, length, first + done);
            continue;
        }
        if (ties == 0 && bound == 0) continue;
        const int64_t kept = find_places(codes, codes, length, bound - (ties == 0));
        for (int64_t k = 0; k < kept; k++) c.next[k] = first + done + (int64_t)codes[k];
        c.next += kept;
        c.ties_left -= ties;
    }
    *collector = c;
}

static void order(uint8_t *positions, const void *keys, int64_t count, const gpumat_ranked_rows *of)
{
    code codes[GPUMAT_TOPK_MOST_SORTED], ranks[GPUMAT_TOPK_MOST_SORTED];
    *(vector *)(codes + (count - 1) / LANES * LANES) = (vector){0};
    encode(codes, keys, count, of);
    find_ranks(ranks, codes, count);
    for (int64_t k = 0; k < count; k++) positions[ranks[k]] = (uint8_t)k;
}

/* The keys are dealt into stripes. The kth of the stripes' least has few keys before it. */
static bool order_few(int64_t *positions, int64_t k, const void *keys, int64_t count,
                      const gpumat_ranked_rows *of)
{
    enum { FEWEST_STRIPES = 16, MOST = 2 * CPU_SELECT_SHORT };
    const int64_t stripes = cpu_round_up(2 * k, FEWEST_STRIPES);
    if (2 * stripes > count || stripes > CPU_SELECT_SHORT) return false;
    code codes[CPU_SELECT_BLOCK], places[CPU_SELECT_BLOCK], few[MOST + LANES], ranks[MOST];
    encode(codes, keys, count, of);
    int64_t first = 0;
    do {
        vector least = *(const vector *)(codes + first);
        for (int64_t at = first + stripes; at + LANES <= count; at += stripes) {
            const vector more = *(const vector *)(codes + at), is_less = (vector)(more < least);
            least = (more & is_less) | (least & ~is_less);
        }
        *(vector *)(few + first) = least;
    } while ((first += LANES) < stripes);
    find_ranks(ranks, few, stripes);
    code bound = 0;
    for (int64_t i = 0; i < stripes; i++) bound |= ranks[i] == (code)(k - 1) ? few[i] : 0;

    const int64_t kept = find_places(places, codes, count, bound);
    if (kept > 2 * stripes) return false;
    *(vector *)(few + kept) = (vector){0};
    for (int64_t i = 0; i < kept; i++) few[i] = codes[places[i]];
    find_ranks(ranks, few, kept);
    for (int64_t i = 0; i < kept; i++) few[ranks[i]] = places[i];
    for (int64_t i = 0; i < k; i++) positions[i] = (int64_t)few[i];
    return true;
}

/* The searches take each step together, so that their loads wait for memory at the same time. */
static void search(int64_t *restrict indices, const void *sorted, const void *values, int64_t count,
                   const gpumat_ranked_rows *of, bool passes_equal)
{
    code wanted[CPU_SEARCHES_AT_ONCE], keys[CPU_SEARCHES_AT_ONCE], met[CPU_SEARCHES_AT_ONCE];
    encode(wanted, values, count, of);
    memset(indices, 0, (size_t)count * sizeof *indices);
    for (int64_t left = of->length, step; left > 0; left -= step) {
        step = left - left / 2;
        cpu_gather_items((char *)keys, (const char *)sorted + (step - 1) * of->key_bytes, indices,
                         count, of->key_bytes);
        encode(met, keys, count, of);
        for (int64_t k = 0; k < count; k++)
            indices[k] += (met[k] < wanted[k]) | (passes_equal & (met[k] == wanted[k])) ? step : 0;
    }
}

const cpu_select_kernels SELECT_KERNELS = {
    .code_bytes = sizeof(code),
    .encode = encode_keys,
    .sample = sample,
    .sift = sift,
    .select = select_rank,
    .find_least = find_least,
    .collect = collect,
    .order = order,
    .order_few = order_few,
    .search = search,
};
