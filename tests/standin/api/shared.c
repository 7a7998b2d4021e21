/* The calls that CUDA and HIP have alike, compiled into each stand-in against the real header. */
#include "api/api.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the vendors' names differ */

gpuResult gpuDeviceCanAccessPeer(int *out_can, int device, int peer)
{
    ANSWER(NEEDS_START, context_can_reach(device, peer, out_can));
}

gpuResult gpuMalloc(gpuPointer *out_memory, size_t bytes)
{
    ANSWER(NEEDS_CONTEXT, memory_alloc(STANDIN_DEVICE_MEMORY, bytes, out_memory));
}

gpuResult gpuFree(gpuPointer memory)
{
    ANSWER(NEEDS_CONTEXT, memory_free(STANDIN_DEVICE_MEMORY, (uintptr_t)memory));
}

gpuResult gpuHostAlloc(void **out_memory, size_t bytes, unsigned flags)
{
    ANSWER(NEEDS_CONTEXT, flags > gpuHostAllocPortable
                              ? NOT_SUPPORTED
                              : memory_alloc(STANDIN_PINNED_MEMORY, bytes, out_memory));
}

gpuResult gpuHostFree(void *memory)
{
    ANSWER(NEEDS_CONTEXT, memory_free(STANDIN_PINNED_MEMORY, (uintptr_t)memory));
}

gpuResult gpuMemcpyDtoHAsync(void *to, gpuPointer from, size_t bytes, gpuStream stream)
{
    ANSWER(NEEDS_CONTEXT, memory_copy(stream, on_host(to), on_device(from), bytes, 1));
}

gpuResult gpuMemcpyDtoDAsync(gpuPointer to, gpuPointer from, size_t bytes, gpuStream stream)
{
    ANSWER(NEEDS_CONTEXT, memory_copy(stream, on_device(to), on_device(from), bytes, 1));
}

gpuResult gpuModuleLoadData(gpuModule *out_module, const void *image)
{
    ANSWER(NEEDS_CONTEXT, module_load(image, out_module));
}

gpuResult gpuModuleUnload(gpuModule module)
{
    ANSWER(NEEDS_CONTEXT, object_destroy(module, STANDIN_MODULE));
}

gpuResult gpuModuleGetFunction(gpuFunction *out_function, gpuModule module, const char *name)
{
    ANSWER(NEEDS_CONTEXT, module_function(module, name, out_function));
}

gpuResult gpuFuncGetAttribute(int *out_value, gpuFuncAttribute attribute, gpuFunction function)
{
    ANSWER(NEEDS_CONTEXT, attribute == gpuFuncMaxThreadsPerBlock
                              ? function_max_lanes(function, out_value)
                              : NOT_SUPPORTED);
}

gpuResult gpuLaunchKernel(gpuFunction function, unsigned groups_x, unsigned groups_y,
                          unsigned groups_z, unsigned lanes_x, unsigned lanes_y, unsigned lanes_z,
                          unsigned shared_bytes, gpuStream stream, void **arguments, void **extra)
{
    const standin_point groups = {groups_x, groups_y, groups_z},
                        lanes = {lanes_x, lanes_y, lanes_z};
    ANSWER(NEEDS_CONTEXT,
           extra ? NOT_SUPPORTED
                 : function_launch(function, groups, lanes, shared_bytes, stream, arguments));
}

gpuResult gpuStreamCreate(gpuStream *out_stream, unsigned flags)
{
    ANSWER(NEEDS_CONTEXT, flags > gpuStreamNonBlocking ? INVALID_VALUE : stream_create(out_stream));
}

gpuResult gpuStreamDestroy(gpuStream stream)
{
    ANSWER(NEEDS_CONTEXT, stream_destroy(stream));
}

gpuResult gpuStreamSynchronize(gpuStream stream)
{
    ANSWER(NEEDS_CONTEXT, stream_finish(stream, true));
}

gpuResult gpuStreamWaitEvent(gpuStream stream, gpuEvent event, unsigned flags)
{
    ANSWER(NEEDS_CONTEXT, flags ? INVALID_VALUE : stream_wait_event(stream, event));
}

gpuResult gpuStreamAddCallback(gpuStream stream, gpuStreamCallback callback, void *user,
                               unsigned flags)
{
    ANSWER(NEEDS_CONTEXT,
           flags ? INVALID_VALUE : stream_add_callback(stream, (stream_callback *)callback, user));
}

gpuResult gpuStreamBeginCapture(gpuStream stream, gpuCaptureMode mode)
{
    ANSWER(NEEDS_CONTEXT, mode > gpuCaptureRelaxed ? INVALID_VALUE : stream_begin_capture(stream));
}

gpuResult gpuStreamEndCapture(gpuStream stream, gpuGraph *out_graph)
{
    ANSWER(NEEDS_CONTEXT, graph_from_capture(stream, out_graph));
}

gpuResult gpuEventCreate(gpuEvent *out_event, unsigned flags)
{
    ANSWER(NEEDS_CONTEXT, flags != gpuEventDefault ? NOT_SUPPORTED : event_create(out_event));
}

gpuResult gpuEventDestroy(gpuEvent event)
{
    ANSWER(NEEDS_CONTEXT, object_destroy(event, STANDIN_EVENT));
}

gpuResult gpuEventRecord(gpuEvent event, gpuStream stream)
{
    ANSWER(NEEDS_CONTEXT, event_record(event, stream));
}

gpuResult gpuEventQuery(gpuEvent event)
{
    ANSWER(NEEDS_CONTEXT, event_finish(event, false));
}

gpuResult gpuEventSynchronize(gpuEvent event)
{
    ANSWER(NEEDS_CONTEXT, event_finish(event, true));
}

gpuResult gpuEventElapsedTime(float *out_milliseconds, gpuEvent start, gpuEvent end)
{
    ANSWER(NEEDS_CONTEXT, event_elapsed(start, end, out_milliseconds));
}

gpuResult gpuGraphInstantiate(gpuGraphExec *out_instance, gpuGraph graph, unsigned long long flags)
{
    ANSWER(NEEDS_CONTEXT, flags ? NOT_SUPPORTED : graph_instantiate(graph, out_instance));
}

gpuResult gpuGraphLaunch(gpuGraphExec instance, gpuStream stream)
{
    ANSWER(NEEDS_CONTEXT, graph_launch(instance, stream));
}

gpuResult gpuGraphDestroy(gpuGraph graph)
{
    ANSWER(NEEDS_CONTEXT, graph_destroy(graph, STANDIN_GRAPH));
}

gpuResult gpuGraphExecDestroy(gpuGraphExec instance)
{
    ANSWER(NEEDS_CONTEXT, graph_destroy(instance, STANDIN_GRAPH_INSTANCE));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
