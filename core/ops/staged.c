#include "ops/staged.h"

#include "array/axes.h"
#include "elementwise/copy.h"

#include <gpumat/elementwise.h>

static bool is_ready(const gpumat_array *view, gpumat_dtype dtype)
{
    return view->dtype == dtype && gpumat_array_is_dense(view, GPUMAT_ROW_MAJOR);
}

static gpumat_status create_like(workspace_arena *arena, const gpumat_array *model,
                                 gpumat_dtype dtype, gpumat_array *out_view)
{
    return model->dtype == dtype ? arena_array_like(arena, model, GPUMAT_ROW_MAJOR, out_view)
                                 : arena_array(arena, dtype, model->shape, out_view);
}

static gpumat_status convert(const workspace_arena *arena, const gpumat_array *source,
                             gpumat_array *target)
{
    return source->dtype == target->dtype
               ? copy_view(arena->stream, arena->operation, source, target)
               : gpumat_cast(arena->stream, source, target);
}

gpumat_status stage_input(workspace_arena *arena, gpumat_dtype dtype, gpumat_array *view)
{
    if (is_ready(view, dtype)) return GPUMAT_OK;
    const gpumat_array given = *view;
    GPUMAT_TRY(create_like(arena, &given, dtype, view));
    return convert(arena, &given, view);
}

gpumat_status stage_output(workspace_arena *arena, const gpumat_array *output, gpumat_dtype dtype,
                           const gpumat_array *const *inputs, staged_output *out_staged)
{
    bool is_direct = is_ready(output, dtype);
    for (; is_direct && *inputs; inputs++)
        is_direct = gpumat_array_overlap(*inputs, output) == GPUMAT_APART;
    *out_staged = (staged_output){*output, *output, !is_direct};
    return is_direct ? GPUMAT_OK : create_like(arena, output, dtype, &out_staged->dense);
}

gpumat_status stage_preserve(const workspace_arena *arena, staged_output *staged)
{
    return staged->is_copied ? convert(arena, &staged->given, &staged->dense) : GPUMAT_OK;
}

gpumat_status stage_finish(const workspace_arena *arena, staged_output *staged)
{
    return staged->is_copied ? convert(arena, &staged->dense, &staged->given) : GPUMAT_OK;
}

gpumat_array dense_reshaped(const gpumat_array *dense, gpumat_shape shape)
{
    gpumat_array view = *dense;
    view.shape = shape;
    axes_make_dense(&view);
    view.offset_bytes = dense->offset_bytes;
    return view;
}

gpumat_array dense_as_words(const gpumat_array *dense, size_t word_bytes)
{
    static const gpumat_dtype types[] = {
        [1] = GPUMAT_U8, [2] = GPUMAT_U16, [4] = GPUMAT_U32, [8] = GPUMAT_U64};
    const int64_t bytes = gpumat_array_count(dense) * (int64_t)dense->item_bytes;
    gpumat_array words = dense_reshaped(dense, GPUMAT_SHAPE(bytes / (int64_t)word_bytes));
    words.dtype = types[word_bytes];
    words.item_bytes = word_bytes;
    return words;
}
