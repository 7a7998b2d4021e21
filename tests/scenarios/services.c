#include "scenarios/scenario.h"

#include <fcntl.h>
#include <unistd.h>

static const char source[] =
    "#define FACTOR(x) (2 * (x))\n"
    "typedef struct { GM_INOUT(float, 2) y; } job;\n"
    "GM_KERNEL void twice(gm_index2 i, job j) { gm_at2(j.y, i.row, i.col) *= FACTOR(1); }";

static gpumat_status launch(scenario_fixture *t)
{
    gpumat_kernel *twice;
    TRY(gpumat_module_kernel(t->module, "twice", &twice));
    return gpumat_launch(t->stream, twice, gpumat_array_shape(t->y),
                         GPUMAT_ARGS(GPUMAT_STRUCT(t->y)));
}

SERVICE_SCENARIO(kernel, "kernel")
{
    TRY(gpumat_module_compile(gpumat_stream_runtime(t->stream), source, NULL, &t->module));
    return launch(t);
}

SERVICE_SCENARIO(pack, "pack")
{
    TRY(gpumat_pack_create(NULL, &t->pack));
    TRY(gpumat_pack_add(t->pack, "twice", source, NULL));
    TRY(gpumat_pack_save(t->pack, t->path));
    TRY(gpumat_module_load_file(gpumat_stream_runtime(t->stream), t->path, NULL, &t->module));
    return launch(t);
}

/* A new runtime has met no expression, and loaded no built-in kernel. */
SERVICE_SCENARIO(another_runtime, "another runtime")
{
    TRY(gpumat_runtime_create(NULL, &t->other_runtime));
    gpumat_stream *other = gpumat_default_stream(t->other_runtime);
    TRY(gpumat_array_create(other, t->dtype, gpumat_array_shape(t->x), &t->arrays[0]));
    TRY(gpumat_copy_between(t->stream, t->x, other, t->arrays[0]));
    TRY(gpumat_map(other, "x -> -x", GPUMAT_ARGS(t->arrays[0]), t->arrays[0]));
    return gpumat_copy_between(other, t->arrays[0], t->stream, t->y);
}

SERVICE_SCENARIO(streams, "streams")
{
    gpumat_runtime *runtime = gpumat_stream_runtime(t->stream);
    TRY(gpumat_stream_create(runtime, NULL, &t->other_stream));
    TRY(gpumat_event_create(runtime, &t->event));
    TRY(gpumat_pinned_create(runtime, (size_t)gpumat_array_count(t->x) * sizeof(float),
                             &t->pinned));
    TRY(gpumat_add(t->other_stream, t->x, t->x, t->x));
    TRY(gpumat_download_async(t->other_stream, t->x, t->pinned, NULL));
    TRY(gpumat_event_record(t->other_stream, t->event));
    TRY(gpumat_stream_wait(t->stream, t->event));
    return gpumat_upload_async(t->stream, t->pinned, NULL, t->y);
}

SERVICE_SCENARIO(graph, "graph")
{
    TRY(gpumat_graph_begin(t->stream));
    const gpumat_status recorded = gpumat_map(
        t->stream, "x, y, k -> k * x + y", GPUMAT_ARGS(t->x, t->y, GPUMAT_NAMED("k", 1.0F)), t->y);
    TRY(gpumat_graph_end(t->stream, &t->graph));
    TRY(recorded);
    TRY(gpumat_graph_launch(t->stream, t->graph));
    TRY(gpumat_graph_set(t->graph, "k", GPUMAT_ARG(3.0F)));
    return gpumat_graph_launch(t->stream, t->graph);
}

SERVICE_SCENARIO(npy, ".npy")
{
    TRY(gpumat_npy_write(t->stream, t->x, t->path));
    TRY(gpumat_npy_read(t->stream, t->path, &t->arrays[0]));
    return gpumat_add(t->stream, t->x, t->arrays[0], t->y);
}

SERVICE_SCENARIO(mtx, ".mtx")
{
    const gpumat_sparse_options narrow = {sizeof narrow, .dtype = t->dtype};
    TRY(gpumat_mtx_write(t->stream, t->x, NULL, t->path));
    TRY(gpumat_mtx_read_sparse(t->stream, t->path, &narrow, &t->sparse[0]));
    TRY(gpumat_mtx_write_sparse(t->stream, t->sparse[0], NULL, t->path));
    TRY(gpumat_mtx_read(t->stream, t->path, &t->arrays[0]));
    return gpumat_cast(t->stream, t->arrays[0], t->y);
}

SERVICE_SCENARIO(gguf, ".gguf")
{
    /* One block of Q8_0, named "w", which is all zeros. */
    static const char model[64 + 34] = "GGUF\3\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
                                       "\1\0\0\0\0\0\0\0w\1\0\0\0\40\0\0\0\0\0\0\0\10";
    const int descriptor = open(t->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const bool is_written = descriptor >= 0 && write(descriptor, model, sizeof model) > 0;
    if (descriptor >= 0) close(descriptor);
    if (!is_written) return GPUMAT_IO_FAILED;

    const gpumat_gguf_read_options narrow = {sizeof narrow, .dtype = GPUMAT_F16};
    TRY(gpumat_gguf_open(t->path, &t->model));
    TRY(gpumat_gguf_read(t->stream, t->model, "w", &narrow, &t->arrays[0]));
    return gpumat_add(t->stream, t->x, t->x, t->y);
}

SERVICE_SCENARIO(safetensors, ".safetensors")
{
    const gpumat_safetensors_entry entries[] = {{"x", .array = t->x}, {"note", .text = "a note"}};
    TRY(gpumat_safetensors_write(t->stream, entries, 2, t->path));
    TRY(gpumat_safetensors_open(t->path, &t->tensors));
    TRY(gpumat_safetensors_read(t->stream, t->tensors, "x", NULL, &t->arrays[0]));
    return gpumat_add(t->stream, t->x, t->arrays[0], t->y);
}
