#include "array/axes.h"
#include "array/operands.h"
#include "builtin/builtin.h"
#include "elementwise/copy.h"
#include "ops/reduce/portable.h"

#include <gpumat/elementwise.h>
#include <gpumat/scan.h>

#include <stdio.h>

enum { GROUPS_PER_UNIT = 8 }; /* enough to hide a compute unit's latency */

static gpumat_status launch_chunks(const fold_job *job, const fold_pass *pass,
                                   const gpumat_array *chunk_totals)
{
    static const char *const instances[] = GPUMAT_FOLD_INSTANCES("ops/scan/scan.gk");
    const char *instance = instances[job->method.work_dtype];
    gpumat_array *nothing;
    GPUMAT_TRY(fold_create_nothing(job, &nothing));
    fold_geometry where = fold_begin_geometry(job);
    gpumat_array totals =
        chunk_totals ? fold_flatten(chunk_totals, false, &where, GPUMAT_FOLD_OTHER) : *nothing;
    totals.dtype = nothing->dtype;

    gpumat_array target = job->views[GPUMAT_FOLD_OUTPUT];
    gpumat_dtype written = nothing->dtype;
    short_text narrowing = {""};
    if (job->is_tailored && target.dtype != job->method.work_dtype &&
        !gpumat_dtype_is_complex(target.dtype)) {
        const spelled_format to = format_spell(format_of(&target));
        written = target.dtype = format_bits_dtype(format_of(&target));
        (void)snprintf(narrowing.text, sizeof narrowing.text, " TO=%s WRITTEN=%s", to.text,
                       kernel_type_name(written));
    }
    fold_operand output, input;
    const gpumat_args args = GPUMAT_ARGS(
        GPUMAT_VALUE(*pass), GPUMAT_VALUE(where),
        fold_operand_arg(&target, written, nothing, &where, GPUMAT_FOLD_OUTPUT, &output),
        fold_operand_arg(&job->views[GPUMAT_FOLD_INPUT], fold_stored_dtype(job), nothing, &where,
                         GPUMAT_FOLD_INPUT, &input),
        &totals);
    const gpumat_shape groups = fold_groups(job, pass);
    const gpumat_status status =
        job->is_tailored
            ? builtin_launch_tailored(job->stream, "scan", groups, args, "%s %s%s", instance,
                                      fold_tailoring(job, pass).text, narrowing.text)
            : builtin_launch(job->stream, instance, "scan", groups, args);
    gpumat_array_destroy(nothing);
    return status;
}

static gpumat_status scan_views(gpumat_stream *stream, gpumat_fold_method method, bool is_tailored,
                                const gpumat_array *input, int32_t axis,
                                const gpumat_array *output);

/* No group may wait for another, so the chunks' totals are found and scanned beforehand. */
static gpumat_status launch(fold_job *job)
{
    fold_pass pass = fold_plan_pass(job);
    const int32_t last = GPUMAT_MAX_RANK - 1;
    const gpumat_shape groups = fold_groups(job, &pass);
    const int64_t units = job->stream->runtime->info->compute_units;
    if (groups.extent[2] == 1 || groups.extent[0] * groups.extent[1] >= GROUPS_PER_UNIT * units) {
        pass.chunk = pass.length;
        return launch_chunks(job, &pass, NULL);
    }

    gpumat_shape shape = job->views[GPUMAT_FOLD_INPUT].shape;
    shape.extent[last] = groups.extent[2];
    workspace_arena arena = {.stream = job->stream, .operation = "scan"};
    gpumat_array totals;
    GPUMAT_TRY(arena_array(&arena, job->method.work_dtype, shape, &totals));
    gpumat_status status = reduce_chunks(job, &pass, &totals);
    if (status == GPUMAT_OK)
        status = scan_views(job->stream, job->method, job->is_tailored, &totals, last, &totals);
    if (status == GPUMAT_OK) status = launch_chunks(job, &pass, &totals);
    return arena_release(&arena, status);
}

/* An inclusive scan, of views that are apart or the same. */
static gpumat_status scan_views(gpumat_stream *stream, gpumat_fold_method method, bool is_tailored,
                                const gpumat_array *input, int32_t axis, const gpumat_array *output)
{
    if (gpumat_array_count(input) == 0) return GPUMAT_OK;
    if (input->shape.extent[axis] == 1) {
        gpumat_array target = *output;
        return gpumat_cast(stream, input, &target);
    }
    fold_job job;
    fold_init(&job, stream, "scan", method, output, input, NULL);
    job.is_tailored = is_tailored;
    fold_arrange(&job, 1U << axis, true);
    bool taken;
    GPUMAT_TRY(fold_offer(&job, GPUMAT_OP_SCAN, &taken));
    return taken ? GPUMAT_OK : launch(&job);
}

static gpumat_status scan_any_views(gpumat_stream *stream, gpumat_fold_method method,
                                    const gpumat_array *input, int32_t axis,
                                    const gpumat_array *output)
{
    const bool is_tailored = builtin_can_tailor(stream->runtime, gpumat_array_count(input));
    const array_overlap_kind overlap = gpumat_array_overlap(output, input);
    if (overlap == GPUMAT_APART ||
        (overlap == GPUMAT_SAME_ELEMENTS && input->dtype == output->dtype))
        return scan_views(stream, method, is_tailored, input, axis, output);
    workspace_arena arena = {.stream = stream, .operation = "scan"};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(&arena, output, GPUMAT_ROW_MAJOR, &scratch));
    return copy_and_release(&arena, scan_views(stream, method, is_tailored, input, axis, &scratch),
                            &scratch, output);
}

static gpumat_status check(gpumat_stream *stream, gpumat_reduction reduction,
                           const gpumat_array *input, int32_t *axis, const gpumat_array *output,
                           gpumat_fold_method *out_method)
{
    static const gpumat_join joins[] = {[GPUMAT_SUM] = GPUMAT_JOIN_ADD,
                                        [GPUMAT_PRODUCT] = GPUMAT_JOIN_MULTIPLY,
                                        [GPUMAT_MIN] = GPUMAT_JOIN_MIN,
                                        [GPUMAT_MAX] = GPUMAT_JOIN_MAX};
    GPUMAT_TRY(stream_check(stream, "scan"));
    if (reduction < GPUMAT_SUM || reduction > GPUMAT_MAX)
        return fail_with(GPUMAT_INVALID, "scan: reduction %d is not sum, product, min or max",
                         (int)reduction);
    GPUMAT_TRY(array_check_input(stream, input, "scan", "input"));
    GPUMAT_TRY(array_check_output(stream, output, "scan", "output"));
    GPUMAT_TRY(operands_check_shapes("scan", "input", input, "output", output));
    GPUMAT_TRY(axis_resolve("scan", input->shape.rank, *axis, axis));
    GPUMAT_TRY(fold_check_dtype(stream, input->dtype, "scan", "input"));
    GPUMAT_TRY(fold_check_dtype(stream, output->dtype, "scan", "output"));
    out_method->join = joins[reduction];
    out_method->work_dtype = fold_work_dtype(input->dtype, output->dtype, GPUMAT_KIND_NONE);
    return GPUMAT_OK;
}

gpumat_status gpumat_scan(gpumat_stream *stream, gpumat_reduction reduction,
                          const gpumat_array *input, int32_t axis, gpumat_array *output)
{
    gpumat_fold_method method = {0};
    GPUMAT_TRY(check(stream, reduction, input, &axis, output, &method));
    return scan_any_views(stream, method, input, axis, output);
}

gpumat_status gpumat_scan_exclusive(gpumat_stream *stream, gpumat_reduction reduction,
                                    const gpumat_array *input, int32_t axis, gpumat_array *output)
{
    gpumat_fold_method method = {0};
    GPUMAT_TRY(check(stream, reduction, input, &axis, output, &method));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;

    const int64_t length = input->shape.extent[axis] - 1;
    gpumat_array leading = *input, first = *output, later = *output;
    axes_narrow(&leading, axis, 0, length);
    axes_narrow(&first, axis, 0, 1);
    axes_narrow(&later, axis, 1, length);
    if (length > 0) GPUMAT_TRY(scan_any_views(stream, method, &leading, axis, &later));
    return fold_fill_identity(stream, method.join, &first);
}
