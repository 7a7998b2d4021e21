/* In each round, every span that is too long for one thread is partitioned: its pieces are, each
 * on its own, and they then exchange the items that are left on the wrong side. */
#include "ops/sort/shared.h"

#include "arithmetic.h"
#include "pool.h"

#include <string.h>

enum {
    SPANS_PER_THREAD = 4,
    MAX_SHARES = 256, /* so at most as many spans are long, and they have at most as many pieces */
    MAX_SPANS = 4 * MAX_SHARES,
    SHORTEST_PIECE = 16 * CPU_SHORTEST_PARTITION
};

typedef struct split {
    cpu_span *span;
    int64_t pivot, low_count;
    const struct piece *pieces;
} split;

/* Positions in a span. Once it is partitioned, its high items start at the middle. */
typedef struct piece {
    const split *whole;
    int64_t begin, middle, end;
} piece;

typedef struct shared_sort {
    const cpu_sort_kernels *kernels;
    const gpumat_key_coding *coding;
    uint32_t threads;
    int64_t share; /* the longest span that is left to one thread */
    int64_t span_count, split_count, piece_count;
    cpu_span spans[MAX_SPANS];
    split splits[MAX_SHARES];
    piece pieces[MAX_SHARES];
} shared_sort;

static void partition_pieces(void *context, int64_t first, int64_t end, uint32_t worker)
{
    (void)worker;
    shared_sort *sort = context;
    for (piece *own = sort->pieces + first; own < sort->pieces + end; own++) {
        char *items = own->whole->span->items + own->begin * sort->kernels->item_bytes;
        own->middle =
            own->begin + sort->kernels->partition(items, own->end - own->begin, own->whole->pivot);
    }
}

static void swap(char *restrict a, char *restrict b, int64_t bytes)
{
    char held[2048];
    for (int64_t at = 0; at < bytes; at += (int64_t)sizeof held) {
        const size_t part = (size_t)cpu_min(bytes - at, sizeof held);
        memcpy(held, a + at, part);
        memcpy(a + at, b + at, part);
        memcpy(b + at, held, part);
    }
}

/* Its high items that lie where low ones belong. */
static int64_t strays_in(const piece *own)
{
    return cpu_max(cpu_min(own->end, own->whole->low_count) - own->middle, 0);
}

/* The nth stray high item of a span changes places with its nth stray low one. */
static void exchange_strays(const piece *own, int64_t item_bytes)
{
    const split *whole = own->whole;
    int64_t taken = 0, left = strays_in(own), at = own->middle;
    for (const piece *other = whole->pieces; other < own; other++) taken += strays_in(other);
    for (const piece *other = own; left > 0; other++) {
        const int64_t first = cpu_max(other->begin, whole->low_count);
        const int64_t offered = cpu_max(other->middle - first, 0);
        const int64_t skipped = cpu_min(taken, offered), count = cpu_min(offered - skipped, left);
        swap(whole->span->items + at * item_bytes,
             whole->span->items + (first + skipped) * item_bytes, count * item_bytes);
        taken -= skipped, left -= count, at += count;
    }
}

static void exchange_pieces(void *context, int64_t first, int64_t end, uint32_t worker)
{
    (void)worker;
    const shared_sort *sort = context;
    for (int64_t i = first; i < end; i++)
        exchange_strays(&sort->pieces[i], sort->kernels->item_bytes);
}

static void add_split(shared_sort *sort, cpu_span *span)
{
    split *made = &sort->splits[sort->split_count++];
    *made = (split){span, sort->kernels->choose_pivot(span), 0, sort->pieces + sort->piece_count};
    const int64_t count = span->count / sort->share;
    for (int64_t i = 0; i < count; i++)
        sort->pieces[sort->piece_count++] =
            (piece){made, i * span->count / count, 0, (i + 1) * span->count / count};
}

/* Returns whether any span was long. One whose items are all the same is simply cut. */
static bool plan_round(shared_sort *sort)
{
    sort->split_count = sort->piece_count = 0;
    for (int64_t i = 0; i < sort->span_count; i++) {
        cpu_span *span = &sort->spans[i];
        if (span->count <= sort->share || sort->span_count + sort->split_count == MAX_SPANS)
            continue;
        if (span->least < span->most) {
            add_split(sort, span);
            continue;
        }
        cpu_span *rest = &sort->spans[sort->span_count++];
        *rest = *span;
        span->count = sort->share;
        rest->items += sort->share * sort->kernels->item_bytes;
        rest->count -= sort->share;
    }
    return sort->split_count > 0;
}

static void run_round(shared_sort *sort)
{
    cpu_parallel_for(sort->threads, sort->piece_count, 1, partition_pieces, sort);
    for (const piece *own = sort->pieces; own < sort->pieces + sort->piece_count; own++)
        sort->splits[own->whole - sort->splits].low_count += own->middle - own->begin;
    cpu_parallel_for(sort->threads, sort->piece_count, 1, exchange_pieces, sort);
    for (const split *own = sort->splits; own < sort->splits + sort->split_count; own++)
        sort->spans[sort->span_count++] =
            cpu_span_split(own->span, own->pivot, own->low_count, sort->kernels->item_bytes);
}

static void sort_spans(void *context, int64_t first, int64_t end, uint32_t worker)
{
    (void)worker;
    const shared_sort *sort = context;
    for (int64_t i = first; i < end; i++) sort->kernels->sort(sort->spans[i], sort->coding);
}

void cpu_sort_shared(const cpu_sort_kernels *kernels, uint32_t threads, cpu_span span,
                     const gpumat_key_coding *coding)
{
    shared_sort sort; /* its tables are not worth zeroing */
    sort.kernels = kernels;
    sort.coding = coding;
    sort.threads = threads;
    const int64_t shares = cpu_min(SPANS_PER_THREAD * (int64_t)threads, MAX_SHARES);
    sort.share = cpu_max(cpu_divide_up(span.count, shares), SHORTEST_PIECE);
    sort.spans[0] = span;
    sort.span_count = 1;
    while (plan_round(&sort)) run_round(&sort);
    cpu_parallel_for(threads, sort.span_count, 1, sort_spans, &sort);
}
