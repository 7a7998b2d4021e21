/* Sort and argsort. An argsort sorts items that hold a code above its index, which makes it stable.
 * Where a code has to lose its low bits to fit, those settle the ties afterwards. */
#include "arithmetic.h"
#include "copy/kernels.h"
#include "ops/sort/counting.h"
#include "ops/sort/shared.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <string.h>

enum {
    BLOCK_ITEMS = 4096, /* of the short rows that are taken together */
    CHUNK_ITEMS = 1 << 14,
    MAX_PIECES = 256,
    MAX_INDEX_BITS = 31,
    MOST_OUTPACED_THREADS = 2 /* that share a row, by one that counts its keys */
};

typedef struct sort_job {
    gpumat_sort_descriptor work;
    const cpu_sort_kernels *key_kernels, *item_kernels;
    bool gives_indices;
    cpu_row_kernel *widen; /* if the items are narrower than indices, and so lie in the workspace */
    bool shares_rows;      /* all the threads sort each row; otherwise each takes blocks of rows */
    uint32_t threads;
    int64_t block_rows;
    int index_bits;
    int64_t counting_bytes; /* of each worker; 0 unless the sort is by counting */

    char *output, *workspace;
    const char *keys;
} sort_job;

/* Some rows, and how many threads sort them. Only a single row has more than one. */
typedef struct block {
    const sort_job *job;
    uint32_t threads;
    int64_t rows, pieces;
    const char *keys;
    char *items, *output;
    cpu_tagging tagging;
    uint32_t trends;
    cpu_code_range ranges[MAX_PIECES];
    int64_t bounds[MAX_PIECES + 1]; /* of pieces that part no tied items */
} block;

static void for_each_key(block *b, cpu_range_body *body)
{
    cpu_parallel_for(b->threads, b->rows * b->job->work.length, CHUNK_ITEMS, body, b);
}

static void sort_items(const block *b, gpumat_key_coding coding)
{
    const cpu_sort_kernels *kernels = b->job->item_kernels;
    const int64_t length = b->job->work.length;
    if (b->threads > 1)
        cpu_sort_shared(kernels, b->threads, cpu_span_of(b->items, length, kernels->item_bytes),
                        &coding);
    else
        kernels->sort_rows(b->items, b->rows, length, &coding);
}

static void encode_keys(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const block *b = context;
    const int64_t at = begin * b->job->work.key_bytes;
    b->job->key_kernels->encode(b->items + at, b->keys + at, end - begin, &b->job->work.coding);
}

static void tag_keys(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const block *b = context;
    const gpumat_sort_descriptor *work = &b->job->work;
    for (int64_t row = begin - begin % work->length; row < end; row += work->length)
        b->job->key_kernels->tag(b->items + row * b->tagging.item_bytes,
                                 b->keys + row * work->key_bytes, cpu_max(begin - row, 0),
                                 cpu_min(end - row, work->length), &work->coding, b->tagging);
}

static void widen_indices(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const block *b = context;
    b->job->widen((int64_t *)b->output + begin, (const uint32_t *)b->items + begin, NULL,
                  end - begin);
}

/* ---- A row that is in order, or in reverse ---- */

static bool has_trends(uint32_t trends, uint32_t wanted)
{
    return (trends & wanted) == wanted;
}

static void find_trends(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    block *b = context;
    const gpumat_sort_descriptor *work = &b->job->work;
    if (has_trends(__atomic_load_n(&b->trends, __ATOMIC_RELAXED), CPU_RISES | CPU_FALLS)) return;
    const uint32_t found = b->job->key_kernels->find_trends(
        b->keys + begin * work->key_bytes, cpu_min(end + 1, work->length) - begin, &work->coding);
    __atomic_fetch_or(&b->trends, found, __ATOMIC_RELAXED);
}

static void give_plain_order(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const block *b = context;
    const gpumat_sort_descriptor *work = &b->job->work;
    int64_t *indices = (int64_t *)b->output;
    if (!b->job->gives_indices) {
        memmove(b->output + begin * work->key_bytes, b->keys + begin * work->key_bytes,
                (size_t)((end - begin) * work->key_bytes));
    } else if (has_trends(b->trends, CPU_FALLS | CPU_TIES)) {
        b->job->key_kernels->order_falling(indices, b->keys, work->length, begin, end,
                                           &work->coding);
    } else {
        const int64_t flip = b->trends & CPU_FALLS ? -1 : 0, offset = work->length & flip;
        for (int64_t k = begin; k < end; k++) indices[k] = (k ^ flip) + offset;
    }
}

static bool has_plain_order(block *b)
{
    if (b->rows > 1) return false;
    b->trends = 0;
    for_each_key(b, find_trends);
    return !has_trends(b->trends, b->job->gives_indices ? CPU_RISES | CPU_FALLS : CPU_FALLS);
}

/* ---- Keys that do not fit beside their indices ---- */

static uint64_t index_mask(const sort_job *job)
{
    return (UINT64_C(1) << job->index_bits) - 1;
}

static void find_ranges(void *context, int64_t first, int64_t last, uint32_t worker)
{
    (void)worker;
    block *b = context;
    const int64_t count = b->rows * b->job->work.length;
    for (int64_t piece = first; piece < last; piece++) {
        const int64_t begin = piece * count / b->pieces, end = (piece + 1) * count / b->pieces;
        b->ranges[piece] = b->job->key_kernels->find_range((const uint64_t *)b->keys + begin,
                                                           end - begin, &b->job->work.coding);
    }
}

/* Long keys are worth a look at their range, since that often lets the whole code fit. */
static cpu_tagging choose_tagging(block *b)
{
    const sort_job *job = b->job;
    cpu_tagging tagging = {0, 0, job->index_bits, job->item_kernels->item_bytes};
    if (job->work.key_bytes == 4) return tagging;
    cpu_parallel_for(b->threads, b->pieces, 1, find_ranges, b);
    cpu_code_range all = b->ranges[0];
    for (const cpu_code_range *range = b->ranges + 1; range < b->ranges + b->pieces; range++) {
        if (range->least < all.least) all.least = range->least;
        if (range->most > all.most) all.most = range->most;
    }
    tagging.base = all.least;
    tagging.shift = (int)cpu_max(0, job->index_bits - __builtin_clzll((all.most - all.least) | 1));
    return tagging;
}

static int64_t end_of_tie(const sort_job *job, const uint64_t *items, int64_t at, int64_t limit)
{
    int64_t end = at + 1;
    while (end < limit && (items[end] ^ items[at]) <= index_mask(job)) end++;
    return end;
}

/* Tied codes lie within 2^index_bits of each other, so their distances from the first one fit. */
static void sort_tie(const sort_job *job, const uint64_t *keys, uint64_t *items, int64_t count)
{
    enum { STRETCH = 256 };
    const uint64_t mask = index_mask(job);
    uint64_t codes[STRETCH], base = 0;
    for (int64_t first = 0; first < count; first += STRETCH) {
        uint64_t *part = items + first;
        const int64_t length = cpu_min(STRETCH, count - first);
        for (int64_t k = 0; k < length; k++) codes[k] = keys[part[k] & mask];
        job->key_kernels->encode(codes, codes, length, &job->work.coding);
        if (first == 0) base = codes[0] - mask;
        for (int64_t k = 0; k < length; k++)
            part[k] = (codes[k] - base) << job->index_bits | (part[k] & mask);
    }
    job->item_kernels->sort_rows((char *)items, 1, count, &(gpumat_key_coding){.mask = mask});
}

static void settle_part(const block *b, int64_t row, int64_t begin, int64_t end)
{
    const sort_job *job = b->job;
    uint64_t *items = (uint64_t *)b->items + row * job->work.length;
    const uint64_t *keys = (const uint64_t *)b->keys + row * job->work.length;
    for (int64_t at = begin, next; at < end; at = next) {
        next = end_of_tie(job, items, at, end);
        if (next - at == 1)
            items[at] &= index_mask(job);
        else
            sort_tie(job, keys, items + at, next - at);
    }
}

static void settle_pieces(void *context, int64_t first, int64_t last, uint32_t worker)
{
    (void)worker;
    const block *b = context;
    for (int64_t row = 0; row < b->rows; row++)
        settle_part(b, row, b->bounds[first], b->bounds[last]);
}

static void settle_ties(block *b)
{
    const int64_t length = b->job->work.length;
    b->bounds[0] = 0;
    for (int64_t piece = 1; piece <= b->pieces; piece++) {
        const int64_t least = cpu_max(piece * length / b->pieces, b->bounds[piece - 1]);
        b->bounds[piece] = end_of_tie(b->job, (const uint64_t *)b->items, least - 1, length);
    }
    cpu_parallel_for(b->threads, b->pieces, 1, settle_pieces, b);
}

/* ---- The route ---- */

static void sort_block(block *b)
{
    if (has_plain_order(b)) {
        for_each_key(b, give_plain_order);
        return;
    }
    if (!b->job->gives_indices) {
        for_each_key(b, encode_keys);
        sort_items(b, b->job->work.coding);
        return;
    }
    b->tagging = choose_tagging(b);
    const bool may_tie = b->tagging.shift > 0;
    for_each_key(b, tag_keys);
    sort_items(b, (gpumat_key_coding){.mask = may_tie ? UINT64_MAX : index_mask(b->job)});
    if (may_tie) settle_ties(b);
    if (b->job->widen) for_each_key(b, widen_indices);
}

static int64_t block_bytes(const sort_job *job)
{
    return job->block_rows * job->work.length * job->item_kernels->item_bytes;
}

static void sort_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const sort_job *job = context;
    const int64_t output_bytes = job->gives_indices ? 8 : job->work.key_bytes;
    block b;
    b.job = job;
    b.threads = job->shares_rows ? job->threads : 1;
    b.pieces = job->shares_rows ? MAX_PIECES : 1;
    for (int64_t row = begin; row < end; row += b.rows) {
        b.rows = cpu_min(job->block_rows, end - row);
        b.keys = job->keys + row * job->work.length * job->work.key_bytes;
        b.output = job->output + row * job->work.length * output_bytes;
        b.items = job->widen ? job->workspace + worker * block_bytes(job) : b.output;
        sort_block(&b);
    }
}

static void count_rows(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const sort_job *job = context;
    uint32_t *counts = (uint32_t *)(job->workspace + worker * job->counting_bytes);
    for (int64_t at = begin * job->work.length; at < end * job->work.length;
         at += job->work.length) {
        const uint32_t *keys = (const uint32_t *)job->keys + at;
        if (job->gives_indices)
            cpu_counting_argsort(&job->work, (int64_t *)job->output + at, keys, counts);
        else
            cpu_counting_sort(&job->work, (uint32_t *)job->output + at, keys, counts);
    }
}

static void run_job(void *context)
{
    const sort_job *job = context;
    cpu_parallel_for(job->shares_rows ? 1 : job->threads, job->work.rows, job->block_rows,
                     job->counting_bytes > 0 ? count_rows : sort_rows, context);
}

static sort_job plan_job(const cpu_device *device, const gpumat_sort_descriptor *work,
                         bool gives_indices)
{
    const cpu_simd simd = device->simd;
    sort_job job = {.work = *work, .gives_indices = gives_indices};
    job.item_kernels = job.key_kernels =
        work->key_bytes == 4 ? cpu_sort_32(simd) : cpu_sort_64(simd);
    job.index_bits = 64 - __builtin_clzll((uint64_t)work->length - 1);
    if (gives_indices && __builtin_clzll(work->coding.mask) - job.index_bits >= 32) {
        cpu_row_kernel *stages[CPU_MAX_STAGES];
        cpu_casts(simd)->find(GPUMAT_U32, GPUMAT_I64, stages);
        job.widen = stages[0];
    } else if (gives_indices) {
        job.item_kernels = cpu_sort_64(simd);
    }

    job.threads = cpu_threads_for(device->threads, (double)(work->rows * work->length));
    job.shares_rows = job.threads > 1 && work->rows < 4 * (int64_t)job.threads &&
                      work->length >= CPU_SHORTEST_SHARED_SORT;
    if (job.threads <= MOST_OUTPACED_THREADS * work->rows || !job.shares_rows)
        job.counting_bytes = cpu_counting_bytes(work, gives_indices);
    job.shares_rows &= job.counting_bytes == 0;
    if (!job.shares_rows) job.threads = (uint32_t)cpu_min(job.threads, work->rows);
    job.block_rows = cpu_min(cpu_divide_up(BLOCK_ITEMS, work->length), work->rows);
    return job;
}

static gpumat_status submit(const cpu_device *device, void *stream, const gpumat_route_call *call,
                            bool gives_indices, gpumat_error *error)
{
    sort_job job = plan_job(device, call->descriptor, gives_indices);
    job.output = cpu_pointer(call->operands[0]);
    job.keys = cpu_pointer(call->operands[1]);
    job.workspace = cpu_pointer(call->workspace);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status run_sort(void *device, void *stream, void *state,
                              const gpumat_route_call *call, gpumat_error *error)
{
    (void)state;
    return submit(device, stream, call, false, error);
}

static gpumat_status run_argsort(void *device, void *stream, void *state,
                                 const gpumat_route_call *call, gpumat_error *error)
{
    (void)state;
    return submit(device, stream, call, true, error);
}

static gpumat_status plan_sort(const cpu_device *device, gpumat_op op, const void *descriptor,
                               gpumat_route *route, gpumat_error *error)
{
    if (!gpumat_descriptor_is_known(descriptor, sizeof(gpumat_sort_descriptor)))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the sort has an option that is newer than this plugin");
    const sort_job job = plan_job(device, descriptor, op == GPUMAT_OP_ARGSORT);
    if (job.gives_indices && job.index_bits > MAX_INDEX_BITS)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "a row has more than 2^%d keys",
                                MAX_INDEX_BITS);
    route->name = "simd";
    if (job.counting_bytes > 0)
        route->workspace_bytes = (uint64_t)(job.threads * job.counting_bytes);
    else if (job.widen)
        route->workspace_bytes =
            (uint64_t)((job.shares_rows ? 1 : job.threads) * block_bytes(&job));
    route->run = job.gives_indices ? run_argsort : run_sort;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_sort, GPUMAT_OP_SORT, GPUMAT_OP_ARGSORT)
