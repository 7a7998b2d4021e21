#include "ops/select/row.h"

#include "arithmetic.h"
#include "copy/gather.h"
#include "pool.h"

#include <math.h>
#include <string.h>

enum {
    SHORTEST_SAMPLED = 1 << 13,
    MOST_SAMPLES = 4096,
    MOST_PIECES = 64,
    SHORTEST_BLOCK = 16,
    BLOCKS_PER_RESULT = 4, /* the fewest that make blocks worth it */
    CHUNK_KEYS = 16 * CPU_SELECT_BLOCK
};

int64_t cpu_row_scratch_bytes(const cpu_select_kernels *kernels, int64_t length)
{
    return cpu_round_up(length * kernels->code_bytes + CPU_SELECT_SLACK_BYTES, 64);
}

/* ---- One rank, by Floyd and Rivest's method: a sample says which few keys to look among ---- */

static uint64_t select_from_sample(const cpu_row *row, int64_t count, int64_t rank)
{
    row->kernels->sample(row->scratch, count, row->keys, row->of);
    return row->kernels->select(row->scratch, count, rank).code;
}

/* Holds that rank and the next, but about one time in a thousand. */
static cpu_bracket guess_bracket(const cpu_row *row, int64_t rank)
{
    const int64_t count = cpu_min(row->of->length / 64, MOST_SAMPLES);
    const double share = (double)rank / (double)row->of->length, middle = share * (double)count;
    const double margin = 3.3 * sqrt(middle * (1 - share)) + 4;
    const int64_t low = (int64_t)floor(middle - margin), high = (int64_t)(middle + margin);
    return (cpu_bracket){low < 0 ? 0 : select_from_sample(row, count, low),
                         high >= count ? row->of->coding.mask
                                       : select_from_sample(row, count, high)};
}

typedef struct sifting {
    const cpu_row *row;
    cpu_bracket bracket;
    int64_t piece_length;
    cpu_sifted pieces[MOST_PIECES];
} sifting;

static void sift_pieces(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    sifting *s = context;
    const cpu_row *row = s->row;
    for (int64_t piece = begin; piece < end; piece++) {
        const int64_t first = piece * s->piece_length;
        s->pieces[piece] = row->kernels->sift(
            row->scratch + first * row->kernels->code_bytes, row->keys + first * row->of->key_bytes,
            cpu_min(s->piece_length, row->of->length - first), row->of, s->bracket);
    }
}

/* Leaves what is kept at the start of the scratch. */
static cpu_sifted sift_row(const cpu_row *row, cpu_bracket bracket)
{
    const int64_t length = row->of->length, code_bytes = row->kernels->code_bytes;
    if (row->threads == 1)
        return row->kernels->sift(row->scratch, row->keys, length, row->of, bracket);

    sifting s = {row, bracket, cpu_round_up(cpu_divide_up(length, MOST_PIECES), CHUNK_KEYS), {{0}}};
    const int64_t pieces = cpu_divide_up(length, s.piece_length);
    cpu_parallel_for(row->threads, pieces, 1, sift_pieces, &s);
    cpu_sifted sum = {0};
    for (int64_t piece = 0; piece < pieces; piece++) {
        const cpu_sifted part = s.pieces[piece];
        if (bracket.low != bracket.high)
            memmove(row->scratch + sum.within * code_bytes,
                    row->scratch + piece * s.piece_length * code_bytes,
                    (size_t)(part.within * code_bytes));
        sum.below += part.below;
        sum.within += part.within;
        sum.greatest = part.greatest > sum.greatest ? part.greatest : sum.greatest;
    }
    return sum;
}

static cpu_ranked find_rank(const cpu_row *row, int64_t rank, uint64_t *out_greatest)
{
    const int64_t length = row->of->length, next_rank = cpu_min(rank + 1, length - 1);
    const cpu_bracket everything = {0, row->of->coding.mask};
    cpu_bracket bracket = length < SHORTEST_SAMPLED ? everything : guess_bracket(row, rank);
    cpu_sifted sifted = sift_row(row, bracket);
    if (rank < sifted.below || next_rank >= sifted.below + sifted.within) {
        bracket = everything;
        sifted = sift_row(row, bracket);
    }
    *out_greatest = sifted.greatest;
    if (bracket.low == bracket.high) return (cpu_ranked){bracket.low, bracket.low, sifted.below};

    cpu_ranked found = row->kernels->select(row->scratch, sifted.within, rank - sifted.below);
    found.less += sifted.below;
    return found;
}

gpumat_neighbours cpu_row_neighbours(const cpu_row *row, int64_t rank)
{
    uint64_t greatest;
    const cpu_ranked found = find_rank(row, rank, &greatest);
    return (gpumat_neighbours){found.code, found.next < greatest ? found.next : greatest, greatest};
}

/* ---- The first k. They lie in the k blocks whose least codes come first. ---- */

typedef struct blocks {
    const cpu_row *row;
    int64_t length;
    char *least;
} blocks;

/* The scratch then has room for all that collect_by_blocks puts there. */
static bool suits_blocks(const cpu_row *row, int64_t k, int64_t block_length)
{
    return row->of->length / k >= BLOCKS_PER_RESULT * block_length;
}

static void find_least(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const blocks *b = context;
    const cpu_row *row = b->row;
    row->kernels->find_least(b->least + begin / b->length * row->kernels->code_bytes,
                             row->keys + begin * row->of->key_bytes, end - begin, row->of,
                             b->length);
}

static cpu_collector begin_collecting(cpu_ranked last, int64_t k, int64_t *positions)
{
    return (cpu_collector){last.code, k - last.less, positions, positions + k};
}

/* Lists the first k blocks, and returns the last one's least code. */
static uint64_t choose_blocks(const blocks *b, int64_t k, char *spare, int64_t *numbers)
{
    const cpu_select_kernels *kernels = b->row->kernels;
    const int64_t count = cpu_divide_up(b->row->of->length, b->length);
    memcpy(spare, b->least, (size_t)(count * kernels->code_bytes));
    cpu_collector collector = begin_collecting(kernels->select(spare, count, k - 1), k, numbers);
    const gpumat_ranked_rows already_coded = {.key_bytes = kernels->code_bytes};
    kernels->collect(&collector, b->least, count, &already_coded, 0);
    return collector.bound;
}

static void collect_by_blocks(const cpu_row *row, int64_t k, int64_t *positions)
{
    const cpu_select_kernels *kernels = row->kernels;
    const int64_t length = row->of->length, key_bytes = row->of->key_bytes;
    int64_t *numbers = (int64_t *)row->scratch;
    blocks b = {row, SHORTEST_BLOCK, (char *)(numbers + k)};
    while (b.length < CPU_SELECT_BLOCK && length / k >= 4 * b.length * b.length) b.length *= 2;
    char *spare = b.least + cpu_divide_up(length, b.length) * kernels->code_bytes;
    cpu_parallel_for(row->threads, length, CHUNK_KEYS, find_least, &b);
    const cpu_bracket bracket = {0, choose_blocks(&b, k, spare, numbers)};

    cpu_ranked last = {0};
    int64_t kept = 0;
    for (int64_t i = 0; i < k; i++) {
        const int64_t first = numbers[i] * b.length;
        kept += kernels
                    ->sift(spare + kept * kernels->code_bytes, row->keys + first * key_bytes,
                           cpu_min(b.length, length - first), row->of, bracket)
                    .within;
    }
    if (bracket.high > 0) last = kernels->select(spare, kept, k - 1);

    cpu_collector collector = begin_collecting(last, k, positions);
    for (int64_t i = 0; i < k; i++) {
        const int64_t first = numbers[i] * b.length;
        kernels->collect(&collector, row->keys + first * key_bytes,
                         cpu_min(b.length, length - first), row->of, first);
    }
}

static void collect_from_all(const cpu_row *row, int64_t k, int64_t *positions)
{
    uint64_t greatest;
    cpu_collector collector = begin_collecting(find_rank(row, k - 1, &greatest), k, positions);
    row->kernels->collect(&collector, row->keys, row->of->length, row->of, 0);
}

static void sort_top(const cpu_row *row, int64_t k, char *values, int64_t *positions)
{
    uint8_t order[GPUMAT_TOPK_MOST_SORTED];
    int64_t unsorted[GPUMAT_TOPK_MOST_SORTED];
    cpu_gather_items(values, row->keys, positions, k, row->of->key_bytes);
    row->kernels->order(order, values, k, row->of);
    memcpy(unsorted, positions, (size_t)k * sizeof *positions);
    for (int64_t i = 0; i < k; i++) positions[i] = unsorted[order[i]];
}

static void find_top(const cpu_row *row, int64_t k, char *values, int64_t *positions)
{
    const int64_t length = row->of->length;
    if (length <= CPU_SELECT_BLOCK &&
        row->kernels->order_few(positions, k, row->keys, length, row->of))
        return;
    if (length <= CPU_SELECT_SHORT) {
        uint8_t order[CPU_SELECT_SHORT];
        row->kernels->order(order, row->keys, length, row->of);
        for (int64_t i = 0; i < k; i++) positions[i] = order[i];
        return;
    }
    (suits_blocks(row, k, SHORTEST_BLOCK) ? collect_by_blocks : collect_from_all)(row, k,
                                                                                  positions);
    if (k <= GPUMAT_TOPK_MOST_SORTED) sort_top(row, k, values, positions);
}

void cpu_row_top(const cpu_row *row, int64_t k, char *values, int64_t *positions)
{
    find_top(row, k, values, positions);
    cpu_gather_items(values, row->keys, positions, k, row->of->key_bytes);
}
