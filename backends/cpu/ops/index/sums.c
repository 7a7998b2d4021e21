#include "ops/index/sums.h"

#include "arithmetic.h"
#include "common/item.h"
#include "copy/kernels.h"
#include "ops/elementwise/kernels.h"
#include "range.h"

#include <string.h>

enum { SHORT_SLOT_BYTES = 8 };

/* What each mark has beside it: a short slot itself, or the number of a longer one. */
static int64_t entry_bytes(int64_t slot_bytes)
{
    return slot_bytes <= SHORT_SLOT_BYTES ? slot_bytes : (int64_t)sizeof(uint32_t);
}

void cpu_scatter_sums_plan(const cpu_device *device, const gpumat_index_descriptor *work,
                           cpu_scatter_sums *out_sums)
{
    const gpumat_dtype dtype = gpumat_dtype_part(work->dtype);
    const bool is_narrow = dtype == GPUMAT_F16 || dtype == GPUMAT_BF16;
    *out_sums = (cpu_scatter_sums){.device = device,
                                   .real_dtype = dtype,
                                   .plain_adds = is_narrow ? GPUMAT_SCATTER_PLAIN_ADDS_16_BIT
                                                           : GPUMAT_SCATTER_PLAIN_ADDS};
    if (!gpumat_dtype_is_inexact(dtype) || work->length <= out_sums->plain_adds) return;
    const int64_t lines = work->outer * work->inner;
    const int64_t slots = lines * cpu_min(work->table_length, work->length / out_sums->plain_adds);
    out_sums->reals = work->item_bytes / dtype_bytes(dtype);
    out_sums->mark_count = cpu_round_up(lines * work->table_length, sizeof(double));
    out_sums->slot_bytes = (is_narrow ? 4 : 1) * work->item_bytes;
    out_sums->workspace_bytes = out_sums->mark_count * (1 + entry_bytes(out_sums->slot_bytes));
    if (out_sums->slot_bytes > SHORT_SLOT_BYTES)
        out_sums->workspace_bytes += slots * out_sums->slot_bytes;

    /* Buckets are at most a quarter full, on average. */
    const int64_t buckets = 4 * lines * work->length / out_sums->plain_adds;
    if (out_sums->mark_count > cpu_max(4 * buckets, device->level2_bytes / 2))
        out_sums->bucket_bits = 64 - __builtin_clzll((uint64_t)buckets);
}

/* Counts additions in buckets, by their items. If no bucket fills, no sum is long. */
typedef struct survey {
    uint8_t *buckets, plain_adds;
    uint64_t multiplier;
    int shift;
    bool is_full;
} survey;

CPU_INLINED void count_point(void *context, char *item, char *value, int64_t number)
{
    (void)item, (void)value;
    survey *s = context;
    s->is_full |= s->buckets[(uint64_t)number * s->multiplier >> s->shift]++ == s->plain_adds;
}

/* Marks are seldom needed. Finding that out is worth while if they would miss the cache, or if one
 * outer position has the indices of all. */
static bool may_have_long_sum(const cpu_scatter_sums *sums, cpu_points points)
{
    const gpumat_index_descriptor *work = &points.indexing->work;
    survey s = {sums->marks, sums->plain_adds, 1, 0, false};
    int64_t buckets = work->table_length * work->inner;
    const bool repeats = work->outer > 1 && work->indices.outer_bytes == 0;
    if (repeats) points.end /= work->outer;
    if (sums->bucket_bits > 0) {
        buckets = INT64_C(1) << sums->bucket_bits;
        s.multiplier = 0x9e3779b97f4a7c15U;
        s.shift = 64 - sums->bucket_bits;
    } else if (!repeats) {
        return true;
    }
    memset(s.buckets, 0, (size_t)buckets);
    cpu_points_visit(points, count_point, &s);
    return s.is_full;
}

bool cpu_scatter_sums_begin(cpu_scatter_sums *sums, char *workspace, cpu_points all)
{
    sums->marks = (uint8_t *)workspace;
    if (sums->mark_count == 0 || !may_have_long_sum(sums, all)) return false;
    memset(sums->marks, 0, (size_t)sums->mark_count);
    return true;
}

static void convert(const cpu_scatter_sums *sums, void *to, gpumat_dtype to_dtype, const void *from,
                    gpumat_dtype from_dtype, int64_t count)
{
    cpu_row_kernel *stages[CPU_MAX_STAGES];
    cpu_casts(sums->device->simd)->find(from_dtype, to_dtype, stages);
    stages[0](to, from, NULL, count);
}

static inline char *slot_of(char *entries, int64_t mark_count, int64_t slot_bytes, int64_t number)
{
    if (slot_bytes <= SHORT_SLOT_BYTES) return entries + number * slot_bytes;
    const uint32_t *slot_numbers = (const uint32_t *)entries;
    return (char *)(slot_numbers + mark_count) + slot_numbers[number] * slot_bytes;
}

__attribute__((noinline)) static void open_slot(cpu_scatter_sums *sums, int64_t number,
                                                const char *item)
{
    char *entries = (char *)sums->marks + sums->mark_count;
    sums->marks[number]++;
    if (sums->slot_bytes > SHORT_SLOT_BYTES)
        ((uint32_t *)entries)[number] = atomic_fetch_add(&sums->used_slots, 1);
    char *slot = slot_of(entries, sums->mark_count, sums->slot_bytes, number);
    memset(slot, 0, (size_t)sums->slot_bytes);
    if (dtype_bytes(sums->real_dtype) == 2)
        convert(sums, slot + sums->slot_bytes / 2, GPUMAT_F32, item, sums->real_dtype, sums->reals);
}

#define DEFINE_ADD(name, real)                                                                     \
    static inline void name(void *totals, void *parts, const void *terms, int64_t count)           \
    {                                                                                              \
        for (int64_t i = 0; i < count; i++) {                                                      \
            real total = ((real *)totals)[i],                                                      \
                 part = ((real *)parts)[i] + ((const real *)terms)[i];                             \
            CPU_SETTLE(total, part);                                                               \
            ((real *)totals)[i] = total, ((real *)parts)[i] = part;                                \
        }                                                                                          \
    }
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
DEFINE_ADD(add_floats, float)
DEFINE_ADD(add_doubles, double)
/* NOLINTEND(bugprone-macro-parentheses) */

static void add_narrow(const cpu_scatter_sums *sums, char *item, float *parts, const char *values)
{
    enum { AT_ONCE = 256 };
    float *totals = parts + sums->reals, terms[AT_ONCE];
    for (int64_t first = 0; first < sums->reals; first += AT_ONCE) {
        const int64_t count = cpu_min(AT_ONCE, sums->reals - first);
        convert(sums, terms, GPUMAT_F32, values + 2 * first, sums->real_dtype, count);
        add_floats(totals + first, parts + first, terms, count);
    }
    convert(sums, item, sums->real_dtype, totals, GPUMAT_F32, sums->reals);
}

/* Copies of what the loop needs, which no store can then change. */
typedef struct adding {
    cpu_scatter_sums *sums;
    gpumat_dtype dtype;
    int64_t reals, slot_bytes;
    uint8_t *marks, plain_adds;
    int64_t mark_count;
    cpu_row_kernel *add;
} adding;

CPU_INLINED void add_point(void *context, char *item, char *value, int64_t number)
{
    const adding *how = context;
    const uint8_t mark = how->marks[number];
    if (mark < how->plain_adds) {
        how->marks[number] = mark + 1;
        if (how->reals < 8 && how->dtype == GPUMAT_F32)
            for (int64_t i = 0; i < how->reals; i++) ((float *)item)[i] += ((float *)value)[i];
        else if (how->reals < 8 && how->dtype == GPUMAT_F64)
            for (int64_t i = 0; i < how->reals; i++) ((double *)item)[i] += ((double *)value)[i];
        else
            how->add(item, item, value, how->reals);
        return;
    }
    if (__builtin_expect(mark == how->plain_adds, 0)) open_slot(how->sums, number, item);
    char *slot =
        slot_of((char *)how->marks + how->mark_count, how->mark_count, how->slot_bytes, number);
    if (how->dtype == GPUMAT_F32)
        add_floats(item, slot, value, how->reals);
    else if (how->dtype == GPUMAT_F64)
        add_doubles(item, slot, value, how->reals);
    else
        add_narrow(how->sums, item, (float *)slot, value);
}

CPU_INLINED void add_points(cpu_scatter_sums *sums, cpu_points points, gpumat_dtype dtype,
                            int64_t reals)
{
    const bool is_wide = dtype == GPUMAT_F32 || dtype == GPUMAT_F64;
    adding how = {.sums = sums,
                  .dtype = dtype,
                  .reals = reals,
                  .slot_bytes = is_wide ? reals * dtype_bytes(dtype) : sums->slot_bytes,
                  .marks = sums->marks,
                  .plain_adds = is_wide ? GPUMAT_SCATTER_PLAIN_ADDS : sums->plain_adds,
                  .mark_count = sums->mark_count,
                  .add = cpu_adds(sums->device->simd)->by_dtype[dtype]};
    cpu_points_visit(points, add_point, &how);
}

void cpu_scatter_sums_add(cpu_scatter_sums *sums, cpu_points points)
{
    const gpumat_dtype dtype = sums->real_dtype;
    if (dtype == GPUMAT_F32 && sums->reals == 1)
        add_points(sums, points, GPUMAT_F32, 1);
    else if (dtype == GPUMAT_F32 && sums->reals == 2)
        add_points(sums, points, GPUMAT_F32, 2);
    else if (dtype == GPUMAT_F32)
        add_points(sums, points, GPUMAT_F32, sums->reals);
    else if (dtype == GPUMAT_F64 && sums->reals == 1)
        add_points(sums, points, GPUMAT_F64, 1);
    else
        add_points(sums, points, dtype, sums->reals);
}
