/* gpumat_blur: brings any views of any real types to the passes, which take few. */
#include "array/arena.h"
#include "array/axes.h"
#include "array/operands.h"
#include "base/checked.h"
#include "ops/blur/pass.h"

#include <gpumat/blur.h>
#include <gpumat/elementwise.h>

#include <inttypes.h>

typedef struct blur_job {
    gpumat_stream *stream;
    gpumat_dtype dtype; /* of the sums */
    blur_box box;
    gpumat_array source, target;
    workspace_arena arena;
    gpumat_array scratch[2]; /* given memory at first use */
} blur_job;

static gpumat_array transposed(gpumat_array images)
{
    axes_move(&images, images.shape.rank - 1, images.shape.rank - 2);
    return images;
}

static bool suits_a_pass(const blur_job *job, const gpumat_array *images)
{
    gpumat_array planes;
    return images->dtype == job->dtype && axes_as_planes(images, &planes);
}

/* One of the scratch arrays, seen as dense images of that shape. */
static gpumat_status scratch_images(blur_job *job, int which, gpumat_shape shape,
                                    gpumat_array *out_images)
{
    gpumat_array *scratch = &job->scratch[which];
    if (!scratch->storage) GPUMAT_TRY(arena_array(&job->arena, job->dtype, shape, scratch));
    *out_images = *scratch;
    out_images->shape = shape;
    axes_make_dense(out_images);
    return GPUMAT_OK;
}

/* Replaces the images by a copy in the first scratch array. */
static gpumat_status stage(blur_job *job, gpumat_array *images)
{
    const gpumat_array original = *images;
    GPUMAT_TRY(scratch_images(job, 0, original.shape, images));
    return gpumat_cast(job->stream, &original, images);
}

static gpumat_status run_pass(const blur_job *job, const gpumat_array *from, blur_box box,
                              const gpumat_array *to)
{
    gpumat_array source, target;
    axes_as_planes(from, &source);
    axes_as_planes(to, &target);
    return blur_pass(job->stream, &source, box, &target);
}

/* Blurs along the rows, as columns of the transposed images, and leaves the box the rest to do. */
static gpumat_status blur_across(blur_job *job, gpumat_array *images)
{
    gpumat_array turned = transposed(*images), blurred;
    if (!suits_a_pass(job, &turned)) GPUMAT_TRY(stage(job, &turned));
    GPUMAT_TRY(scratch_images(job, 1, turned.shape, &blurred));
    const blur_box box = {.row_radius = job->box.column_radius};
    GPUMAT_TRY(run_pass(job, &turned, box, &blurred));
    job->box.column_radius = 0;
    *images = transposed(blurred);
    return stage(job, images);
}

static gpumat_status run(blur_job *job)
{
    gpumat_array images = job->source, blurred;
    const bool is_small =
        max_i64(job->box.row_radius, job->box.column_radius) <= GPUMAT_BLUR_SMALL_RADIUS;
    if (!is_small && job->box.column_radius > 0)
        GPUMAT_TRY(blur_across(job, &images));
    else if (!suits_a_pass(job, &images) ||
             gpumat_array_overlap(&images, &job->target) != GPUMAT_APART)
        GPUMAT_TRY(stage(job, &images));

    if (suits_a_pass(job, &job->target)) return run_pass(job, &images, job->box, &job->target);
    GPUMAT_TRY(scratch_images(job, 1, images.shape, &blurred));
    GPUMAT_TRY(run_pass(job, &images, job->box, &blurred));
    return gpumat_cast(job->stream, &blurred, &job->target);
}

static gpumat_status check_real(const gpumat_array *array, const char *what)
{
    const gpumat_kind kind = gpumat_dtype_kind(array->dtype);
    if (kind != GPUMAT_KIND_NONE && kind != GPUMAT_KIND_COMPLEX) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "blur: %s is %s, but must be of a real type", what,
                     gpumat_dtype_name(array->dtype));
}

static gpumat_status check(gpumat_stream *stream, const gpumat_array *source, int64_t radius,
                           const gpumat_array *target)
{
    GPUMAT_TRY(stream_check(stream, "blur"));
    GPUMAT_TRY(array_check_input(stream, source, "blur", "source"));
    GPUMAT_TRY(array_check_output(stream, target, "blur", "target"));
    GPUMAT_TRY(operands_check_shapes("blur", "source", source, "target", target));
    GPUMAT_TRY(check_real(source, "source"));
    GPUMAT_TRY(check_real(target, "target"));
    if (source->shape.rank < 2)
        return fail_with(GPUMAT_INVALID, "blur: source is %s, but an image has two axes",
                         describe_shape(source->shape).text);
    if (radius < 0)
        return fail_with(GPUMAT_INVALID, "blur: the radius is %" PRId64 ", which is negative",
                         radius);
    return GPUMAT_OK;
}

static bool fits_f32(const gpumat_array *array)
{
    return array->item_bytes < 4 || array->dtype == GPUMAT_F32;
}

/* The box is square, so either axis can be the rows. Those had better be contiguous, unless they
 * are so short that a transposing copy costs less than working along them. */
static bool is_better_transposed(const gpumat_array *images)
{
    enum { SHORT_ROW = 8, LONG_ROW = 64 };
    const int64_t *extent = images->shape.extent + images->shape.rank - 2;
    const int64_t *stride = images->stride + images->shape.rank - 2;
    if (min_i64(extent[0], extent[1]) < SHORT_ROW && max_i64(extent[0], extent[1]) >= LONG_ROW)
        return extent[0] > extent[1];
    return stride[0] == 1 && stride[1] != 1;
}

gpumat_status gpumat_blur(gpumat_stream *stream, const gpumat_array *source, int64_t radius,
                          gpumat_array *target)
{
    GPUMAT_TRY(check(stream, source, radius, target));
    blur_job job = {.stream = stream,
                    .dtype = fits_f32(source) && fits_f32(target) ? GPUMAT_F32 : GPUMAT_F64,
                    .source = *source,
                    .target = *target,
                    .arena = {.stream = stream, .operation = "blur"}};
    GPUMAT_TRY(runtime_check_dtype(target->runtime, job.dtype, "blur"));
    if (gpumat_array_count(target) == 0) return GPUMAT_OK;

    if (is_better_transposed(target)) {
        job.source = transposed(*source);
        job.target = transposed(*target);
    }
    const int64_t *extent = job.target.shape.extent + target->shape.rank - 2;
    job.box = (blur_box){.row_radius = min_i64(radius, extent[0] - 1),
                         .column_radius = min_i64(radius, extent[1] - 1),
                         .rounds = !gpumat_dtype_is_inexact(target->dtype)};
    return arena_release(&job.arena, run(&job));
}
