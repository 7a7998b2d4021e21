/* The stand-in for libcuda.so.1: the calls that are CUDA's own. */
#include "api/api.h"

#include <stdlib.h>
#include <string.h>

static int capability_of(const char *architecture)
{
    return (int)strtol(architecture + strcspn(architecture, "0123456789"), NULL, 10);
}

static bool can_load(const char *architecture)
{
    const int own = capability_of(machine.architecture), theirs = capability_of(architecture);
    if (strncmp(architecture, "compute_", 8) == 0) return theirs <= own;
    return strncmp(architecture, "sm_", 3) == 0 && theirs <= own && theirs / 10 == own / 10;
}

const vendor_traits vendor = {.device_name = "CUDA stand-in (not a GPU)",
                              .compiler_macro = "-D__CUDACC_RTC__",
                              .default_architecture = "sm_90",
                              .default_version = CUDA_VERSION,
                              .max_grid_lanes = UINT64_MAX,
                              .can_load = can_load};

static outcome get_name(char *name, int capacity, CUdevice device)
{
    (void)snprintf(name, (size_t)capacity, "%s", machine.name);
    return device_exists(device) ? SUCCESS : INVALID_DEVICE;
}

static outcome get_memory(size_t *out_bytes, CUdevice device)
{
    if (!device_exists(device)) return INVALID_DEVICE;
    *out_bytes = machine.memory_bytes[device];
    return SUCCESS;
}

static outcome get_attribute(int *out_value, CUdevice_attribute attribute, CUdevice device)
{
    if (!device_exists(device)) return INVALID_DEVICE;
    const int capability = capability_of(machine.architecture);
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return give_number(out_value, capability / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return give_number(out_value, capability % 10);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return give_number(out_value, COMPUTE_UNITS);
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: return give_number(out_value, MAX_PITCH);
    case CU_DEVICE_ATTRIBUTE_INTEGRATED: return give_number(out_value, 0);
    default: return NOT_SUPPORTED;
    }
}

static outcome get_context(CUcontext *out_context)
{
    *out_context = (CUcontext)context_current();
    return SUCCESS;
}

static copy_side side_of(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch)
{
    copy_side side = type == CU_MEMORYTYPE_HOST ? on_host(host) : on_device(device);
    side.pitch_bytes = pitch;
    return side;
}

static outcome copy_slice(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    if (copy->Depth != 1 || copy->srcXInBytes || copy->srcY || copy->srcZ || copy->dstXInBytes ||
        copy->dstY || copy->dstZ)
        return NOT_SUPPORTED;
    if (copy->srcLOD || copy->dstLOD || copy->reserved0 || copy->reserved1 ||
        (copy->srcHeight && copy->srcHeight < copy->Height) ||
        (copy->dstHeight && copy->dstHeight < copy->Height))
        return INVALID_VALUE;
    return memory_copy(stream,
                       side_of(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstPitch),
                       side_of(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcPitch),
                       copy->WidthInBytes, copy->Height);
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = engine_describe((int)error);
    return CUDA_SUCCESS;
}

/* The real NVRTC looks this up, and crashes if it is absent. */
CUresult cuGetExportTable(const void **ppExportTable, const CUuuid *pExportTableId)
{
    (void)ppExportTable, (void)pExportTableId;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuInit(unsigned Flags)
{
    ANSWER(NEEDS_NOTHING, Flags ? INVALID_VALUE : engine_start());
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    ANSWER(NEEDS_START, give_number(driverVersion, machine.version));
}

CUresult cuDeviceGetCount(int *count)
{
    ANSWER(NEEDS_START, give_number(count, machine.device_count));
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ANSWER(NEEDS_START, device_exists(ordinal) ? give_number(device, ordinal) : INVALID_DEVICE);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    ANSWER(NEEDS_START, get_name(name, len, dev));
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    ANSWER(NEEDS_START, get_memory(bytes, dev));
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    ANSWER(NEEDS_START, get_attribute(pi, attrib, dev));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    ANSWER(NEEDS_START, context_retain_primary(dev, (context **)pctx));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    ANSWER(NEEDS_START, context_release_primary(dev));
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    ANSWER(NEEDS_START, get_context(pctx));
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    ANSWER(NEEDS_START, context_set_current(ctx));
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    ANSWER(NEEDS_START, context_push(ctx));
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    ANSWER(NEEDS_START, context_pop((context **)pctx));
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ANSWER(NEEDS_CONTEXT, give_number(device, context_current()->device));
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags)
{
    ANSWER(NEEDS_CONTEXT, Flags ? INVALID_VALUE : context_enable_peer(peerContext));
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    ANSWER(NEEDS_CONTEXT, stream_owner(hStream, (context **)pctx));
}

CUresult cuStreamQuery(CUstream hStream)
{
    ANSWER(NEEDS_CONTEXT, stream_finish(hStream, false));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    ANSWER(NEEDS_CONTEXT,
           memory_copy(hStream, on_device(dstDevice), on_host(srcHost), ByteCount, 1));
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *pCopy, CUstream hStream)
{
    ANSWER(NEEDS_CONTEXT, copy_slice(pCopy, hStream));
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream)
{
    ANSWER(NEEDS_CONTEXT,
           memory_copy_peer(hStream, dstDevice, dstContext, srcDevice, srcContext, ByteCount));
}

CUresult cuGraphExecUpdate(CUgraphExec hGraphExec, CUgraph hGraph,
                           CUgraphExecUpdateResultInfo *resultInfo)
{
    ANSWER(NEEDS_CONTEXT, resultInfo ? graph_update(hGraphExec, hGraph) : INVALID_VALUE);
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    ANSWER(NEEDS_CONTEXT, attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                              ? function_allow_shared(hfunc, value)
                              : NOT_SUPPORTED);
}
