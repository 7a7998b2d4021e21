#include "ops/fft/axis.h"

#include "arithmetic.h"
#include "copy/kernels.h"
#include "pool.h"

#include <math.h>
#include <string.h>

enum {
    UNTANGLE_CHUNK = 4096,
    CHUNK_POINTS = 4096,  /* that a thread claims at least */
    SHARED_LENGTH = 16384 /* shorter lines do not repay passing between cores */
};

static cpu_fft_task task_from(cpu_fft_task task, int64_t line)
{
    task.to.data += line * task.to.line_bytes;
    task.from.data += line * task.from.line_bytes;
    return task;
}

/* ---- One group of lines ---- */

static void run_complex(const cpu_fft_axis *axis, cpu_fft_task task, int64_t count,
                        const cpu_fft_workers *workers)
{
    if (axis->method == CPU_FFT_MULTIROW)
        cpu_fft_multirow_run(&axis->multirow, &task, 0, count, workers->buffers);
    else if (axis->method == CPU_FFT_SPLIT)
        cpu_fft_split_run(&axis->split, &task, count, workers->buffers);
    else
        cpu_fft_four_step_run(&axis->four_step, &task, workers);
}

typedef struct tangled_line {
    const cpu_fft_axis *axis;
    cpu_fft_task task;
} tangled_line;

static void untangle_range(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const tangled_line *t = context;
    t->axis->kernels->untangle(t->task.to.data, t->task.from.data, t->axis->turns,
                               t->axis->kind == GPUMAT_FFT_TO_REAL, t->axis->length / 2, begin,
                               end);
}

static void run_even(const cpu_fft_axis *axis, cpu_fft_task task, int64_t count,
                     const cpu_fft_workers *workers)
{
    const bool to_real = axis->kind == GPUMAT_FFT_TO_REAL;
    const cpu_fft_task in_target = {task.to, task.to, NULL, task.scale};
    const bool untangles = axis->method == CPU_FFT_MULTIROW; /* by itself */
    if (!to_real) task.scale /= 2;
    if (!to_real || untangles) run_complex(axis, task, count, workers);
    if (untangles) return;
    for (int64_t line = 0; line < count; line++) {
        tangled_line t = {axis, task_from(to_real ? task : in_target, line)};
        cpu_parallel_for(workers->threads, axis->length / 4 + 1, UNTANGLE_CHUNK, untangle_range,
                         &t);
    }
    if (to_real) run_complex(axis, in_target, count, workers);
}

/* Copies the first part of each of so many points, which is all of a real one. */
static void move_lines(const cpu_fft_axis *axis, cpu_fft_lines to, cpu_fft_lines from,
                       int64_t count, int64_t points)
{
    const uint64_t bytes = (uint64_t)cpu_min(to.point_bytes, from.point_bytes);
    cpu_moves(axis->device->simd)
        ->move[__builtin_ctzll(bytes)](to.data, (cpu_strides){to.line_bytes, to.point_bytes},
                                       from.data, (cpu_strides){from.line_bytes, from.point_bytes},
                                       count, points);
}

/* Half a spectrum, with its first point halved and zeros after it, gives half the real line. */
static void halve_first_point(char *line, int64_t item_bytes)
{
    if (item_bytes == sizeof(double[2]))
        *(double *)line /= 2;
    else
        *(float *)line /= 2;
    memset(line + item_bytes / 2, 0, (size_t)item_bytes / 2);
}

static void run_odd(const cpu_fft_axis *axis, cpu_fft_task task, int64_t count,
                    const cpu_fft_workers *workers)
{
    const bool to_real = axis->kind == GPUMAT_FFT_TO_REAL;
    const int64_t n = axis->length, item_bytes = axis->kernels->item_bytes;
    const cpu_fft_lines wide = {workers->work + axis->work_bytes - axis->widened_bytes,
                                n * item_bytes, item_bytes, task.to.sign};
    (to_real ? &task.to : &task.from)->point_bytes /= 2;
    memset(wide.data, 0, (size_t)(count * wide.line_bytes));
    move_lines(axis, wide, task.from, count, to_real ? n / 2 + 1 : n);
    for (int64_t line = 0; to_real && line < count; line++)
        halve_first_point(wide.data + line * wide.line_bytes, item_bytes);
    run_complex(axis, (cpu_fft_task){wide, wide, NULL, (to_real ? 2 : 1) * task.scale}, count,
                workers);
    move_lines(axis, task.to, wide, count, to_real ? n : n / 2 + 1);
}

/* ---- All of them ---- */

typedef struct axis_job {
    const cpu_fft_axis *axis;
    cpu_fft_task task;
    char *workspace;
} axis_job;

static void run_groups(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const axis_job *job = context;
    const cpu_fft_axis *axis = job->axis;
    const cpu_fft_workers workers = {.threads = axis->shares_lines ? axis->threads : 1,
                                     .buffers = job->workspace + worker * axis->buffer_bytes,
                                     .buffer_bytes = axis->buffer_bytes,
                                     .work = job->workspace + axis->threads * axis->buffer_bytes +
                                             worker * axis->work_bytes};
    const int64_t groups = cpu_divide_up(axis->count, axis->group);
    int64_t set = begin / groups, first = begin % groups * axis->group;
    for (int64_t i = begin; i < end; i++, first += axis->group) {
        if (first >= axis->count) set++, first = 0;
        const int64_t count = cpu_min(axis->group, axis->count - first);
        cpu_fft_task task = task_from(job->task, first);
        task.to.data += set * axis->set_bytes;
        task.from.data += set * axis->set_bytes;
        if (axis->kind < GPUMAT_FFT_FROM_REAL)
            run_complex(axis, task, count, &workers);
        else
            (axis->turns ? run_even : run_odd)(axis, task, count, &workers);
    }
}

void cpu_fft_axis_run(const cpu_fft_axis *axis, char *target, char *source, double scale,
                      char *workspace)
{
    const double sign =
        axis->kind == GPUMAT_FFT_INVERSE || axis->kind == GPUMAT_FFT_TO_REAL ? -1 : 1;
    axis_job job = {.axis = axis,
                    .task = {.to = {target, axis->to_line_bytes, axis->point_bytes, sign},
                             .from = {source, axis->from_line_bytes, axis->point_bytes, sign},
                             .scale = scale},
                    .workspace = workspace};
    cpu_parallel_for(axis->shares_lines ? 1 : axis->threads,
                     axis->sets * cpu_divide_up(axis->count, axis->group),
                     cpu_divide_up(CHUNK_POINTS, axis->group * axis->length), run_groups, &job);
}

/* ---- Planning ---- */

/* A bundle takes lines along the inner axis, unless that is too short and the outer is longer. */
static void lay_out(gpumat_fft_axis shape, cpu_fft_axis *axis)
{
    const int64_t item_bytes = axis->kernels->item_bytes;
    const int64_t outer_bytes = shape.length * shape.inner * item_bytes;
    const bool is_inner =
        shape.inner >= cpu_max(axis->kernels->lanes, 2) || shape.inner > shape.outer;
    axis->count = is_inner ? shape.inner : shape.outer;
    axis->sets = is_inner ? shape.outer : shape.inner;
    axis->set_bytes = is_inner ? outer_bytes : item_bytes;
    axis->point_bytes = shape.inner * item_bytes;
    axis->from_line_bytes = axis->to_line_bytes = is_inner ? item_bytes : outer_bytes;
    if (shape.kind < GPUMAT_FFT_FROM_REAL) return;
    const int64_t real_bytes = outer_bytes / 2, half_bytes = (shape.length / 2 + 1) * item_bytes;
    axis->from_line_bytes = shape.kind == GPUMAT_FFT_FROM_REAL ? real_bytes : half_bytes;
    axis->to_line_bytes = shape.kind == GPUMAT_FFT_FROM_REAL ? half_bytes : real_bytes;
}

static bool plan_turns(cpu_fft_tables *tables, cpu_fft_axis *axis)
{
    const int64_t n = axis->length;
    char *turns = cpu_fft_allocate(tables, (n / 4 + 1) * axis->kernels->item_bytes);
    for (int64_t k = 0; turns && k <= n / 4; k++)
        cpu_fft_set_root(tables, turns, k,
                         axis->kind == GPUMAT_FFT_TO_REAL ? 3 * n - 4 * k : n + 4 * k, 4 * n);
    axis->turns = turns;
    return turns != NULL;
}

static void choose_method(const cpu_fft_tables *tables, int64_t length, cpu_fft_axis *axis)
{
    const double lines = (double)(axis->sets * axis->count);
    const bool is_contiguous = axis->point_bytes == axis->kernels->item_bytes;
    const bool is_one_pass =
        length <= CPU_FFT_UNROLLED_RADIX && axis->count >= axis->kernels->lanes;
    const double costs[] = {[CPU_FFT_MULTIROW] = (double)axis->sets *
                                                 cpu_fft_multirow_cost(tables, length, axis->count),
                            [CPU_FFT_SPLIT] = is_contiguous && !is_one_pass
                                                  ? lines * cpu_fft_split_cost(tables, length)
                                                  : INFINITY,
                            [CPU_FFT_FOUR_STEP] = lines * (is_contiguous ? 1 : 2) *
                                                  cpu_fft_four_step_cost(tables, length)};
    axis->method = CPU_FFT_MULTIROW;
    for (cpu_fft_method other = CPU_FFT_SPLIT; other <= CPU_FFT_FOUR_STEP; other++)
        if (costs[other] < costs[axis->method]) axis->method = other;
    axis->threads = cpu_threads_for(axis->device->threads, costs[axis->method] / 5);
}

/* Whether the lines come from beyond the level-2 cache, and it has room for the next group. */
static bool gains_by_prefetching(const cpu_fft_axis *axis)
{
    const int64_t line_bytes = axis->from_line_bytes + axis->to_line_bytes;
    return axis->point_bytes == axis->kernels->item_bytes &&
           axis->count * line_bytes > axis->device->level2_bytes * axis->threads &&
           axis->group * line_bytes <= axis->device->level2_bytes / 3;
}

static bool plan_method(cpu_fft_tables *tables, int64_t length, cpu_fft_axis *axis)
{
    switch (axis->method) {
    case CPU_FFT_MULTIROW:
        if (!cpu_fft_multirow_plan(tables, length, axis->count,
                                   axis->to_line_bytes == axis->kernels->item_bytes,
                                   &axis->multirow) ||
            (axis->turns && !cpu_fft_multirow_make_real(tables, axis->turns, &axis->multirow)))
            return false;
        axis->group = axis->multirow.lines_at_once;
        axis->buffer_bytes = axis->multirow.buffer_bytes;
        axis->multirow.prefetches = gains_by_prefetching(axis);
        return true;
    case CPU_FFT_SPLIT:
        if (!cpu_fft_split_plan(tables, length, &axis->split)) return false;
        axis->group = axis->split.lines_at_once;
        axis->buffer_bytes = axis->split.buffer_bytes;
        axis->split.prefetches = gains_by_prefetching(axis);
        return true;
    default:
        if (!cpu_fft_four_step_plan(tables, length, &axis->four_step)) return false;
        axis->group = 1;
        axis->buffer_bytes = axis->four_step.buffer_bytes;
        axis->work_bytes = axis->four_step.work_bytes;
        axis->shares_lines = axis->four_step.padded >= SHARED_LENGTH &&
                             axis->sets * axis->count < 2 * (int64_t)axis->threads;
        return true;
    }
}

static bool plan_complex(cpu_fft_tables *tables, int64_t length, cpu_fft_axis *axis)
{
    choose_method(tables, length, axis);
    if (!plan_method(tables, length, axis)) return false;
    const int64_t groups = axis->sets * cpu_divide_up(axis->count, axis->group);
    if (!axis->shares_lines) axis->threads = (uint32_t)cpu_min(axis->threads, groups);
    return true;
}

bool cpu_fft_axis_plan(cpu_fft_tables *tables, gpumat_fft_axis shape, cpu_fft_axis *out_axis)
{
    *out_axis = (cpu_fft_axis){.device = tables->device,
                               .kernels = tables->kernels,
                               .kind = shape.kind,
                               .length = shape.length};
    lay_out(shape, out_axis);
    if (shape.kind < GPUMAT_FFT_FROM_REAL) return plan_complex(tables, shape.length, out_axis);
    if (shape.length % 2 == 0)
        return plan_turns(tables, out_axis) && plan_complex(tables, shape.length / 2, out_axis);
    if (!plan_complex(tables, shape.length, out_axis)) return false;
    out_axis->widened_bytes =
        cpu_round_up(out_axis->group * shape.length * tables->kernels->item_bytes, 64);
    out_axis->work_bytes += out_axis->widened_bytes;
    return true;
}

int64_t cpu_fft_axis_workspace_bytes(const cpu_fft_axis *axis)
{
    return axis->threads * axis->buffer_bytes +
           (axis->shares_lines ? 1 : axis->threads) * axis->work_bytes;
}
