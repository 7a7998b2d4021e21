/* Launching a map as the kernel of map.gk. */
#include "array/axes.h"
#include "base/checked.h"
#include "ops/map/job.h"

enum { USUAL_RANK = 3 };

/* How many arrays of that rank the device's limit on a kernel's parameters leaves room for. */
static int64_t room_for_arrays(const map_job *job, int64_t rank)
{
    const int64_t word = sizeof(int64_t);
    const int64_t array_bytes = (int64_t)sizeof(block_view) + (2 * rank + 1) * word;
    int64_t bytes = job->stream->runtime->target.max_argument_bytes;
    bytes -= (int64_t)sizeof(block_header) + word; /* and the fault record */
    bytes -= job->program->index_count * (rank + 1) * word;
    for (uint32_t i = 0; i < job->program->scalar_count; i++)
        bytes -= max_i64(word, (int64_t)gpumat_dtype_bytes(job->program->scalars[i].dtype));
    return max_i64(0, bytes / array_bytes);
}

gpumat_status map_launch_kernel(const map_job *job, map_form form, gpumat_shape extent,
                                gpumat_args leading, uint32_t first_view)
{
    const map_program *program = job->program;
    const int32_t rank = map_form_rank(form);
    gpumat_map_walk walks[MAP_MAX_INDICES];
    gpumat_arg items[MAP_MAX_LEADING_ARGS + MAP_MAX_VIEWS + MAP_MAX_SCALARS];
    size_t count = 0;
    for (; count < leading.count; count++) items[count] = leading.items[count];
    for (uint32_t v = first_view; v < program->array_count; v++)
        items[count++] = gpumat_arg_array(&job->views[v]);
    for (uint32_t i = 0; i < program->index_count; i++) {
        walks[i] = map_walk_of(job, program->array_count + i);
        items[count++] = gpumat_arg_value(&walks[i], (size_t)(1 + rank) * sizeof(int64_t));
    }
    for (uint32_t i = 0; i < program->scalar_count; i++)
        items[count++] = job->args.items[program->scalars[i].parameter];

    gpumat_module *module = NULL;
    GPUMAT_TRY(map_cached_module(job->cached, form, &module));
    return gpumat_launch(job->stream, module->kernels, extent, (gpumat_args){items, count});
}

static gpumat_status launch_form(const map_job *job, map_form form)
{
    const gpumat_array *output = &job->views[0];
    const int32_t rank = output->shape.rank;
    const gpumat_shape extent =
        GPUMAT_SHAPE(axes_count(output, 0, rank - 2), output->shape.extent[rank - 2],
                     divide_up(output->shape.extent[rank - 1], map_source_run(job->program)));
    return map_launch_kernel(job, form, extent, GPUMAT_NO_ARGS, 0);
}

/* For so many arrays that their axes would not all fit among the parameters. */
static gpumat_status launch_slices(const map_job *job)
{
    const int32_t leading = job->views[0].shape.rank - USUAL_RANK;
    map_job slice = *job;
    for (int64_t position = 0; position < axes_count(&job->views[0], 0, leading); position++) {
        for (uint32_t v = 0; v < job->view_count; v++)
            slice.views[v] = axes_select(&job->views[v], leading, position);
        GPUMAT_TRY(launch_form(&slice, MAP_FORM_RANK_3));
    }
    return GPUMAT_OK;
}

gpumat_status map_launch(map_job *job)
{
    const int64_t array_count = job->program->array_count, limit = room_for_arrays(job, USUAL_RANK);
    if (array_count > limit)
        return fail_with(
            GPUMAT_UNSUPPORTED,
            "map: there are %d arrays, counting the outputs, but the limit is %d for this "
            "expression on %s, whose kernels take %u bytes of parameters",
            (int)array_count, (int)limit, describe_runtime(job->stream->runtime).text,
            job->stream->runtime->target.max_argument_bytes);

    const bool is_usual = job->views[0].shape.rank <= USUAL_RANK;
    if (!is_usual && array_count > room_for_arrays(job, GPUMAT_MAX_RANK)) return launch_slices(job);
    for (uint32_t v = 0; v < job->view_count; v++)
        while (job->views[v].shape.rank < (is_usual ? USUAL_RANK : GPUMAT_MAX_RANK))
            axes_insert(&job->views[v], is_usual ? 0 : 1, 1, 0);
    return launch_form(job, is_usual ? MAP_FORM_RANK_3 : MAP_FORM_RANK_8);
}
