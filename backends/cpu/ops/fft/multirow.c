#include "ops/fft/multirow.h"

#include "arithmetic.h"

#include <math.h>
#include <string.h>

enum {
    SHORT_BYTES = 2 << 10, /* bundles this small are taken several at once */
    ROW_BYTES = 256        /* adjacent lines are moved so much at a time, where there is buffer */
};

static int64_t point_bytes(const cpu_fft_kernels *kernels)
{
    return kernels->lanes * kernels->item_bytes;
}

/* ---- Running ---- */

static void run_passes(const cpu_fft_multirow *multirow, char *bundles, int64_t points,
                       cpu_fft_ahead *ahead)
{
    cpu_fft_passes_run(&multirow->passes, multirow->passes.count, bundles, points, ahead);
}

/* Bluestein's way. The second transform is made an inverse by conjugating on both its sides, and
 * the filter is conjugated to match. */
static void run_bluestein(const cpu_fft_multirow *multirow, char *bundle, char *spare,
                          cpu_fft_ahead *ahead)
{
    const cpu_fft_kernels *kernels = multirow->kernels;
    const int64_t n = multirow->length, padded = multirow->padded, size = point_bytes(kernels);
    kernels->modulate(bundle, bundle, NULL, multirow->chirp, n);
    memset(bundle + n * size, 0, (size_t)((padded - n) * size));
    run_passes(multirow, bundle, padded, ahead);
    kernels->modulate(spare, bundle, multirow->passes.order, multirow->filter, padded);
    run_passes(multirow, spare, padded, &(cpu_fft_ahead){0});
    kernels->modulate(bundle, spare, multirow->passes.order, multirow->chirp, n);
}

static void transform(const cpu_fft_multirow *multirow, char *buffer, int64_t bundles,
                      cpu_fft_ahead *ahead)
{
    const int64_t pitch_bytes = multirow->pitch_bytes;
    char *spare = buffer + multirow->buffer_bytes - multirow->spectra_bytes - pitch_bytes;
    if (multirow->filter)
        for (int64_t b = 0; b < bundles; b++)
            run_bluestein(multirow, buffer + b * pitch_bytes, spare, ahead);
    else if (pitch_bytes <= SHORT_BYTES) /* with no gaps, they are the blocks of one */
        run_passes(multirow, buffer, bundles * multirow->length, ahead);
    else
        for (int64_t b = 0; b < bundles; b++)
            run_passes(multirow, buffer + b * pitch_bytes, multirow->length, ahead);
}

static void untangle(const cpu_fft_multirow *multirow, const cpu_fft_bundles *to,
                     const cpu_fft_bundles *from, int64_t bundles, bool is_back)
{
    for (int64_t b = 0; b < bundles; b++)
        multirow->kernels->untangle_bundle(to->data + b * to->pitch_bytes,
                                           from->data + b * from->pitch_bytes,
                                           is_back ? multirow->in_order : multirow->final_order,
                                           multirow->turns, is_back, multirow->length);
}

static bool is_dense(const cpu_fft_multirow *multirow, cpu_fft_lines lines)
{
    return lines.point_bytes == multirow->kernels->item_bytes &&
           lines.line_bytes == multirow->length * lines.point_bytes;
}

static void run_group(const cpu_fft_multirow *multirow, cpu_fft_task task, int64_t count,
                      char *buffer)
{
    const cpu_fft_kernels *kernels = multirow->kernels;
    const int64_t n = multirow->length, bundles = cpu_divide_up(count, kernels->lanes);
    const cpu_fft_bundles lines = {buffer, multirow->pitch_bytes, count, n};
    const cpu_fft_bundles spectra = {buffer + multirow->buffer_bytes - multirow->spectra_bytes,
                                     (n + 1) * point_bytes(kernels), count, n + 1};
    const bool to_real = multirow->turns && task.from.sign < 0;
    const bool is_short = multirow->passes.count == 1 && n <= CPU_FFT_UNROLLED_RADIX &&
                          count == bundles * kernels->lanes && !task.factors && !multirow->turns &&
                          is_dense(multirow, task.from) && is_dense(multirow, task.to);
    const int64_t vectors = is_short ? n : 2 * n + multirow->passes.count * multirow->padded;
    cpu_fft_ahead ahead = {0};
    if (multirow->prefetches) ahead = cpu_fft_ahead_of(&task, count, bundles * vectors);
    if (is_short) {
        kernels->transform_short(&task.to, &task.from, count, multirow->passes.each, task.scale,
                                 &ahead);
        return;
    }

    if (to_real) task.from.sign = 1;
    kernels->gather(to_real ? &spectra : &lines, &task.from, &ahead);
    if (to_real) untangle(multirow, &lines, &spectra, bundles, true);
    transform(multirow, buffer, bundles, &ahead);
    const bool from_real = multirow->turns && !to_real;
    if (from_real) untangle(multirow, &spectra, &lines, bundles, false);
    const cpu_fft_finish finish = {from_real ? multirow->in_order : multirow->final_order,
                                   task.factors, task.scale};
    kernels->scatter(&task.to, from_real ? &spectra : &lines, &finish, &ahead);
}

void cpu_fft_multirow_run(const cpu_fft_multirow *multirow, const cpu_fft_task *task, int64_t begin,
                          int64_t end, char *buffer)
{
    for (int64_t line = begin; line < end; line += multirow->lines_at_once) {
        cpu_fft_task group = *task;
        group.from.data += line * group.from.line_bytes;
        group.to.data += line * group.to.line_bytes;
        if (group.factors) group.factors += line * multirow->length * multirow->kernels->item_bytes;
        run_group(multirow, group, cpu_min(multirow->lines_at_once, end - line), buffer);
    }
}

/* ---- Choosing ---- */

static int64_t padded_length(int64_t length)
{
    if (cpu_fft_is_smooth(length)) return length;
    int64_t best = 0;
    for (int64_t odd = 1; odd < 16; odd += 2) {
        int64_t padded = odd;
        while (padded < 2 * length - 2) padded *= 2;
        if (best == 0 || cpu_fft_passes_cost(padded) < cpu_fft_passes_cost(best)) best = padded;
    }
    return best;
}

double cpu_fft_multirow_cost(const cpu_fft_tables *tables, int64_t length, int64_t count)
{
    const int64_t padded = padded_length(length), lanes = tables->kernels->lanes;
    const double n = (double)length;
    double each = padded == length ? cpu_fft_passes_cost(length)
                                   : 2 * cpu_fft_passes_cost(padded) + 4 * (double)padded + 4 * n;
    each += 8 * n + 40;
    const int64_t bytes = (padded == length ? 1 : 2) * padded * point_bytes(tables->kernels);
    if (bytes > tables->device->level2_bytes / 2)
        each *= 1 + 0.2 * log2(2 * (double)bytes / (double)tables->device->level2_bytes);
    return each * (double)cpu_divide_up(count, lanes);
}

/* ---- Planning ---- */

static const int32_t *count_to(cpu_fft_tables *tables, int64_t count)
{
    int32_t *numbers = cpu_fft_allocate(tables, count * (int64_t)sizeof *numbers);
    for (int32_t k = 0; numbers && k < count; k++) numbers[k] = k;
    return numbers;
}

static bool plan_bluestein(cpu_fft_tables *tables, cpu_fft_multirow *multirow)
{
    const int64_t n = multirow->length, item_bytes = tables->kernels->item_bytes;
    const char *chirp = cpu_fft_chirp(tables, n);
    char *filter = cpu_fft_wrap_chirp(tables, chirp, n, multirow->padded);
    const int32_t *in_order = count_to(tables, n);
    cpu_fft_tables temporary = {0};
    char *buffer = filter && in_order ? cpu_fft_allocate(&temporary, multirow->pitch_bytes) : NULL;
    if (!buffer) return false;

    cpu_fft_multirow plain = *multirow;
    plain.length = plain.padded;
    const cpu_fft_lines line = {filter, 0, item_bytes, 1};
    const cpu_fft_task task = {line, line, NULL, 1 / (double)plain.length};
    cpu_fft_multirow_run(&plain, &task, 0, 1, buffer);
    cpu_fft_tables_free(&temporary);

    multirow->chirp = chirp;
    multirow->filter = filter;
    multirow->final_order = in_order;
    multirow->buffer_bytes += multirow->pitch_bytes;
    return true;
}

bool cpu_fft_multirow_plan(cpu_fft_tables *tables, int64_t length, int64_t count, bool are_adjacent,
                           cpu_fft_multirow *out_multirow)
{
    const cpu_fft_kernels *kernels = tables->kernels;
    const int64_t padded = padded_length(length);
    const int64_t bytes = padded * point_bytes(kernels);
    /* A gap keeps the same point of long bundles out of the same set of the cache. */
    const int64_t pitch_bytes = bytes <= SHORT_BYTES ? bytes : cpu_round_up(bytes, 64) + 64;
    const int64_t wanted =
        cpu_max(are_adjacent ? ROW_BYTES / point_bytes(kernels) : 1, 2 * SHORT_BYTES / bytes);
    const int64_t fitting = cpu_min(tables->device->level2_bytes / bytes,
                                    count / kernels->lanes / tables->device->threads);
    const int64_t bundles = cpu_max(cpu_min(wanted, fitting), 1);
    *out_multirow = (cpu_fft_multirow){.kernels = kernels,
                                       .length = length,
                                       .padded = padded,
                                       .lines_at_once = bundles * kernels->lanes,
                                       .pitch_bytes = pitch_bytes,
                                       .buffer_bytes = cpu_round_up(bundles * pitch_bytes, 64)};
    if (!cpu_fft_passes_plan(tables, padded, &out_multirow->passes)) return false;
    out_multirow->final_order = out_multirow->passes.order;
    return padded == length || plan_bluestein(tables, out_multirow);
}

bool cpu_fft_multirow_make_real(cpu_fft_tables *tables, const char *turns,
                                cpu_fft_multirow *multirow)
{
    const int64_t points = multirow->length + 1;
    multirow->turns = turns;
    multirow->in_order = count_to(tables, points);
    multirow->spectra_bytes =
        cpu_round_up(multirow->lines_at_once * points * tables->kernels->item_bytes, 64);
    multirow->buffer_bytes += multirow->spectra_bytes;
    return multirow->in_order != NULL;
}
