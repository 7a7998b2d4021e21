/* Choosing and launching the portable kernels of softmax and normalisation. */
#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "ops/neural/elements.h"
#include "ops/neural/heads.h"
#include "ops/neural/rowwise.h"

#include <math.h>

typedef struct instance {
    const char *softmax, *normalise;
    int32_t lane_bits, held; /* as LANES and HELD in the kernels */
    bool is_wide;
} instance;

#define INSTANCE(defines) "ops/neural/softmax.gk " defines, "ops/neural/normalise.gk " defines

static instance instance_for(const rowwise_job *job)
{
    enum { HELD = 32 };
    const int64_t columns = job->input.shape.extent[2];
    if (job->output.dtype == GPUMAT_F64)
        return (instance){INSTANCE("BITS=64 WIDE=0 LANES=256"), 8, HELD / 2, false};
    if (!neural_has_aligned_rows(&job->output) || !neural_has_aligned_rows(&job->input) ||
        !neural_has_aligned_rows(&job->weight) || !neural_has_aligned_rows(&job->bias))
        return (instance){INSTANCE("BITS=32 WIDE=0 LANES=512"), 9, HELD / 2, false};
    if (columns > 256 * HELD && columns <= 512 * HELD)
        return (instance){INSTANCE("BITS=32 WIDE=1 LANES=512"), 9, HELD, true};
    return (instance){INSTANCE("BITS=32 WIDE=1 LANES=256"), 8, HELD, true};
}

/* The smallest team that holds a row, since it has least to merge. It grows, while each lane keeps
 * a whole piece, until its loads are of whole sectors and the device has enough groups. */
static int32_t team_bits_for(const rowwise_job *job, const instance *kernels)
{
    enum { PIECE = 8 };
    const int64_t columns = job->input.shape.extent[2], rows = axes_count(&job->input, 0, 2);
    const int64_t wanted_lanes = (int64_t)job->input.runtime->info->compute_units
                                 << kernels->lane_bits;
    const int32_t least_bits = kernels->is_wide ? 1 : 3;
    int32_t bits = 0;
    while (bits < kernels->lane_bits &&
           (kernels->held << bits < columns ||
            (2 * PIECE << bits <= columns && (bits < least_bits || rows < wanted_lanes >> bits))))
        bits++;
    return bits;
}

static gpumat_status launch(rowwise_job *job, const instance *kernels, const char *name,
                            gpumat_arg settings, int64_t summary_members)
{
    gpumat_stream *stream = job->arena.stream;
    const int64_t *extent = job->input.shape.extent, columns = extent[2];
    const int64_t lanes = 1 << kernels->lane_bits;
    const int32_t team_bits = team_bits_for(job, kernels);
    const int64_t segments = divide_up(columns, lanes * kernels->held);
    const int64_t part_count = segments > 1 ? min_i64(segments, lanes) : 0;

    gpumat_array output = as_heads(&job->output), input = as_heads(&job->input), parts;
    GPUMAT_TRY(neural_structs(&job->arena, &output, extent[0] * extent[1] * part_count,
                              summary_members, &parts));
    int32_t (*const as_rows)(gpumat_array *) = kernels->is_wide ? neural_as_words : neural_as_bytes;
    const gpumat_arg x = GPUMAT_STRUCT(&input, as_rows(&input));
    if (part_count > 0)
        GPUMAT_TRY(builtin_launch(stream, name, "measure",
                                  GPUMAT_SHAPE(extent[0], extent[1], part_count),
                                  GPUMAT_ARGS(&parts, x, settings, columns, team_bits)));
    return builtin_launch(
        stream, name, "apply",
        GPUMAT_SHAPE(extent[0], divide_up(extent[1], lanes >> team_bits), segments),
        GPUMAT_ARGS(&parts, x, settings, columns, team_bits,
                    GPUMAT_STRUCT(&output, as_rows(&output))));
}

static gpumat_status launch_softmax(rowwise_job *job, const instance *kernels)
{
    enum { SUMMARY_MEMBERS = 2 };
    const rowwise_request *r = job->request;
    const int64_t rows = job->input.shape.extent[1], columns = job->input.shape.extent[2];
    const int64_t reach = r->is_causal ? columns - rows + 1 : columns;
    const double before = copysign(fabs(r->scale) < 1 ? 0.5 : 1, r->scale);
    const bool is_logarithm = r->op == GPUMAT_OP_LOG_SOFTMAX;
    return launch(job, kernels, kernels->softmax,
                  GPUMAT_STRUCT(reach, before, r->scale / before, is_logarithm), SUMMARY_MEMBERS);
}

static gpumat_status launch_normalise(rowwise_job *job, const instance *kernels)
{
    enum { SUMMARY_MEMBERS = 5 };
    gpumat_array weight = as_heads(&job->weight), bias = as_heads(&job->bias);
    int32_t (*const as_rows)(gpumat_array *) = kernels->is_wide ? neural_as_words : neural_as_bytes;
    const bool centres = job->request->op == GPUMAT_OP_LAYER_NORM;
    return launch(job, kernels, kernels->normalise,
                  GPUMAT_STRUCT(GPUMAT_STRUCT(&weight, as_rows(&weight)),
                                GPUMAT_STRUCT(&bias, as_rows(&bias)), sqrt(job->request->epsilon),
                                centres),
                  SUMMARY_MEMBERS);
}

gpumat_status rowwise_launch(rowwise_job *job)
{
    const instance kernels = instance_for(job);
    const gpumat_op op = job->request->op;
    if (op == GPUMAT_OP_SOFTMAX || op == GPUMAT_OP_LOG_SOFTMAX)
        return launch_softmax(job, &kernels);
    return launch_normalise(job, &kernels);
}
