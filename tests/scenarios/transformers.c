#include "scenarios/scenario.h"

OPERATION_SCENARIO(softmax_and_norm, "softmax, norms")
{
    TRY(gpumat_softmax(t->stream, t->x, NULL, t->y));
    return gpumat_layer_norm(t->stream, t->y, NULL, NULL, 1e-5, t->y);
}

OPERATION_SCENARIO(attention, "attention")
{
    return gpumat_attention(t->stream, t->y, t->x, t->x, NULL, NULL, t->y);
}

OPERATION_SCENARIO(rope, "rotary embedding")
{
    const gpumat_rope_options options = {.size_bytes = sizeof options, .rotated_size = 2};
    return gpumat_rope(t->stream, t->x, NULL, &options, t->y);
}
