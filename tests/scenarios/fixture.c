#include "scenarios/scenario.h"

#include <stdlib.h>

/* For any type, a whole number that is not zero; for the 32- and 64-bit floats, that one. */
static void store(void *element, gpumat_dtype dtype, size_t value)
{
    if (dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64)
        *(float *)element = (float)value;
    else if (dtype == GPUMAT_F64 || dtype == GPUMAT_COMPLEX128)
        *(double *)element = (double)value;
    else
        *(uint8_t *)element = 1;
}

gpumat_status fixture_set_up(scenario_fixture *t)
{
    const size_t side = (size_t)t->side, item = gpumat_dtype_bytes(t->dtype);
    char *values = calloc(side * side, item);
    if (!values) abort();
    for (size_t i = 0; i < side; i++) {
        char *diagonal = values + i * (side + 1) * item;
        store(diagonal, t->dtype, 4 + i % 3);
        if (i > 0) store(diagonal - item, t->dtype, 1), store(diagonal - side * item, t->dtype, 1);
    }
    gpumat_status status = GPUMAT_OK;
    for (int i = 0; i < 2 && status == GPUMAT_OK; i++)
        status = gpumat_array_from_host(t->stream, t->dtype, GPUMAT_SHAPE(side, side), values,
                                        side * side * item, i ? &t->y : &t->x);
    free(values);
    return status;
}

gpumat_status fixture_create_line(const scenario_fixture *t, gpumat_dtype dtype,
                                  gpumat_array **out_line)
{
    return gpumat_array_create(t->stream, dtype, GPUMAT_SHAPE(t->side), out_line);
}

void fixture_tear_down(scenario_fixture *t)
{
    gpumat_array_destroy(t->x), gpumat_array_destroy(t->y);
    for (int i = 0; i < 3; i++) gpumat_array_destroy(t->arrays[i]);
    for (int i = 0; i < 2; i++) gpumat_sparse_destroy(t->sparse[i]);
    gpumat_plan_destroy(t->plan);
    gpumat_packed_destroy(t->packed);
    gpumat_packed_conv_destroy(t->packed_conv);
    gpumat_module_destroy(t->module);
    gpumat_pack_destroy(t->pack);
    gpumat_graph_destroy(t->graph);
    gpumat_stream_destroy(t->other_stream);
    gpumat_event_destroy(t->event);
    gpumat_pinned_destroy(t->pinned);
    gpumat_safetensors_destroy(t->tensors);
    gpumat_gguf_destroy(t->model);
    gpumat_runtime_destroy(t->other_runtime);
}
