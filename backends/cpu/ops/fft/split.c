#include "ops/fft/split.h"

#include "arithmetic.h"

#include <math.h>

enum { GROUP_BYTES = 4 << 10 }; /* of short lines, taken at once */

static double cost_by(const cpu_fft_tables *tables, int64_t length, int64_t radix)
{
    const int64_t lanes = tables->kernels->lanes, span = length / radix;
    if (length % radix != 0 || radix < lanes || span < cpu_max(lanes, 2) ||
        cpu_fft_last_radix(span) > CPU_FFT_UNROLLED_RADIX ||
        length * tables->kernels->item_bytes > tables->device->level2_bytes / 4)
        return INFINITY;
    const double first = (cpu_fft_radix_cost(radix) + 4) * (double)cpu_round_up(span, lanes);
    return (first + cpu_fft_passes_cost(span)) * (double)radix / (double)lanes;
}

static int64_t best_radix(const cpu_fft_tables *tables, int64_t length)
{
    int64_t best = 4;
    for (int64_t radix = 8; radix <= 16; radix *= 2)
        if (cost_by(tables, length, radix) < cost_by(tables, length, best)) best = radix;
    return best;
}

double cpu_fft_split_cost(const cpu_fft_tables *tables, int64_t length)
{
    return cost_by(tables, length, best_radix(tables, length));
}

static const char *make_twiddles(cpu_fft_tables *tables, int64_t radix, int64_t span)
{
    const int64_t lanes = tables->kernels->lanes;
    char *twiddles = cpu_fft_allocate(tables, cpu_round_up(span, lanes) * (radix - 1) *
                                                  tables->kernels->item_bytes);
    for (int64_t run = 0, index = 0; twiddles && run < span; run += lanes)
        for (int64_t k = 1; k < radix; k++)
            for (int64_t lane = 0; lane < lanes; lane++)
                cpu_fft_set_root(tables, twiddles, index++, (cpu_min(run, span - lanes) + lane) * k,
                                 radix * span);
    return twiddles;
}

bool cpu_fft_split_plan(cpu_fft_tables *tables, int64_t length, cpu_fft_split *out_split)
{
    const int64_t radix = best_radix(tables, length), span = length / radix;
    const int64_t line_bytes = length * tables->kernels->item_bytes;
    const int64_t lines = cpu_max(GROUP_BYTES / line_bytes, 1);
    const int64_t bundles = radix / tables->kernels->lanes;
    const int64_t butterflies = bundles * span / cpu_fft_last_radix(span);
    int32_t *order = cpu_fft_allocate(tables, butterflies * (int64_t)sizeof *order);
    *out_split = (cpu_fft_split){.length = length,
                                 .lines_at_once = lines,
                                 .buffer_bytes = cpu_round_up(lines * line_bytes, 64),
                                 .first = {radix, span, make_twiddles(tables, radix, span), NULL},
                                 .order = order};
    if (!order || !out_split->first.twiddles ||
        !cpu_fft_passes_plan(tables, span, &out_split->rest))
        return false;
    for (int64_t v = 0; v < butterflies; v++)
        order[v] = (int32_t)(v % bundles * span) + out_split->rest.order[v / bundles];
    return true;
}

void cpu_fft_split_run(const cpu_fft_split *split, const cpu_fft_task *task, int64_t count,
                       char *buffer)
{
    const cpu_fft_passes *rest = &split->rest;
    const cpu_fft_kernels *kernels = rest->kernels;
    const cpu_fft_bundles lines = {buffer, split->length * kernels->item_bytes, count,
                                   split->length};
    const int64_t points = count * split->length / kernels->lanes;
    cpu_fft_ahead ahead = {0};
    if (split->prefetches) ahead = cpu_fft_ahead_of(task, count, points * (rest->count + 1));
    kernels->split(&lines, &task->from, &split->first, &ahead);
    cpu_fft_passes_run(rest, rest->count - 1, buffer, points, &ahead);
    kernels->merge(&task->to, &lines, &rest->each[rest->count - 1],
                   &(cpu_fft_finish){split->order, NULL, task->scale}, &ahead);
}
