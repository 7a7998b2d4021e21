#include "ops/fft/passes.h"

#include "arithmetic.h"

#include <math.h>

enum { NEAR_BYTES = 16 << 10 }; /* a block this small stays in the first cache for all its passes */

/* ---- Choosing ---- */

/* That of the next pass; 0 if there is no factor, or none small enough. Sixteens come late, since
 * points that are far apart share a set of the cache, which has room for only eight. */
static int64_t radix_for(int64_t rest)
{
    static const int64_t powers_of_ten[] = {0, 10, 100, 1000};
    const int twos = __builtin_ctzll((uint64_t)rest);
    if (twos > 3) return twos == 4 || twos == 8 ? 16 : 8;
    if (twos > 0 && rest % powers_of_ten[twos] == 0) return 10;
    if (twos == 3) return 8;
    if (twos == 2) return rest % 3 == 0 && rest % 9 != 0 ? 12 : 4;
    if (twos == 1) return rest % 7 == 0 ? 14 : rest % 3 == 0 ? 6 : 2;
    if (rest % 15 == 0) return 15;
    if (rest % 9 == 0) return 9;
    for (int64_t radix = 3; radix <= CPU_FFT_LARGEST_RADIX && radix <= rest; radix += 2)
        if (rest % radix == 0) return radix;
    return 0;
}

double cpu_fft_radix_cost(int64_t radix)
{
    if (radix % 2 == 0 || radix == 15) return 2.3 + 1.5 * log2((double)radix);
    return (radix > CPU_FFT_UNROLLED_RADIX ? 7 : 3.5) + 0.55 * (double)radix;
}

double cpu_fft_passes_cost(int64_t length)
{
    double per_point = 0;
    for (int64_t rest = length, radix; rest > 1; rest /= radix) {
        radix = radix_for(rest);
        if (radix == 0) return INFINITY;
        per_point += cpu_fft_radix_cost(radix);
    }
    return per_point * (double)length;
}

bool cpu_fft_is_smooth(int64_t length)
{
    return isfinite(cpu_fft_passes_cost(length));
}

int64_t cpu_fft_last_radix(int64_t length)
{
    int64_t radix;
    while ((radix = radix_for(length)) > 0 && radix < length) length /= radix;
    return length;
}

/* ---- Planning ---- */

static char *make_roots(cpu_fft_tables *tables, int64_t radix)
{
    const int64_t half = radix / 2, at_once = CPU_FFT_ROOTS_AT_ONCE;
    const bool is_unrolled = radix <= CPU_FFT_UNROLLED_RADIX;
    const int64_t count = is_unrolled ? radix : cpu_round_up(half, at_once) * half;
    char *roots = cpu_fft_allocate(tables, count * tables->kernels->item_bytes);
    for (int64_t i = 0; roots && i < count; i++) {
        const int64_t j = 1 + i / (half * at_once) * at_once + i % at_once;
        cpu_fft_set_root(tables, roots, i, is_unrolled ? i : j * (1 + i / at_once % half), radix);
    }
    return roots;
}

static bool plan_pass(cpu_fft_tables *tables, int64_t points, int64_t radix, cpu_fft_pass *out_pass)
{
    const int64_t span = points / radix;
    const char *roots = make_roots(tables, radix);
    char *twiddles = cpu_fft_allocate(tables, span * (radix - 1) * tables->kernels->item_bytes);
    if (!roots || !twiddles) return false;
    for (int64_t j = 0; j < span; j++)
        for (int64_t k = 1; k < radix; k++)
            cpu_fft_set_root(tables, twiddles, j * (radix - 1) + k - 1, j * k, points);
    *out_pass = (cpu_fft_pass){radix, span, twiddles, roots};
    return true;
}

bool cpu_fft_passes_plan(cpu_fft_tables *tables, int64_t length, cpu_fft_passes *out_passes)
{
    cpu_fft_pass *each = out_passes->each;
    out_passes->kernels = tables->kernels;
    out_passes->count = 0;
    for (int64_t points = length, radix; (radix = radix_for(points)) > 0; points /= radix)
        if (!plan_pass(tables, points, radix, &each[out_passes->count++])) return false;

    /* The passes leave each result at its index with the digits reversed. */
    int32_t *order = cpu_fft_allocate(tables, length * (int64_t)sizeof *order);
    for (int64_t k = 0; order && k < length; k++)
        for (int64_t i = 0, rest = k; rest > 0; rest /= each[i++].radix)
            order[k] += (int32_t)(rest % each[i].radix * each[i].span);
    out_passes->order = order;
    return order != NULL;
}

/* ---- Running ---- */

/* Depth first, so that each block is finished while it is in some cache. */
static void run_from(const cpu_fft_passes *passes, int first, int end, char *block, int64_t points,
                     cpu_fft_ahead *ahead)
{
    const int64_t size = passes->kernels->lanes * passes->kernels->item_bytes;
    for (int i = first; i < end; i++) {
        const cpu_fft_pass *pass = &passes->each[i];
        passes->kernels->pass(block, points, pass, ahead);
        if (points * size <= NEAR_BYTES || i + 1 == end) continue;
        const int64_t part = cpu_max(NEAR_BYTES / size / pass->span, 1) * pass->span;
        for (int64_t at = 0; at < points; at += part)
            run_from(passes, i + 1, end, block + at * size, cpu_min(part, points - at), ahead);
        return;
    }
}

void cpu_fft_passes_run(const cpu_fft_passes *passes, int count, char *bundles, int64_t points,
                        cpu_fft_ahead *ahead)
{
    run_from(passes, 0, count, bundles, points, ahead);
}

cpu_fft_ahead cpu_fft_ahead_of(const cpu_fft_task *task, int64_t count, int64_t vectors)
{
    const int64_t from_bytes = count * task->from.line_bytes,
                  to_bytes = count * task->to.line_bytes;
    return (cpu_fft_ahead){.source = task->from.data + from_bytes,
                           .target = task->to.data + to_bytes,
                           .step_bytes = cpu_divide_up(cpu_max(from_bytes, to_bytes), vectors)};
}
