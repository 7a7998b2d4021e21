#include "ops/matmul/route.h"

#include "registry.h"
#include "stream.h"

#include <stdlib.h>

static void run_job(void *job)
{
    cpu_gemm_run(job);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)device;
    cpu_gemm_call job;
    job.gemm = state;
    cpu_matmul_bind(call, &job);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static void destroy(void *device, void *state)
{
    (void)device;
    free(state);
}

static const char *name_of(const cpu_gemm *gemm, cpu_gemm_variant variant)
{
    static const char *const methods[] = {[CPU_GEMM_PACKED] = "simd, packed",
                                          [CPU_GEMM_PREPACKED] = "simd, packed beforehand",
                                          [CPU_GEMM_DIRECT] = "simd, unpacked",
                                          [CPU_GEMM_DOTS] = "simd, dot products"};
    static const char *const variants[] = {[CPU_GEMM_ONE_THREAD] = "simd, one thread",
                                           [CPU_GEMM_ALWAYS_PACKED] = "simd, packed",
                                           [CPU_GEMM_SHALLOW_BLOCKS] = "simd, shallow blocks",
                                           [CPU_GEMM_WIDE_BLOCKS] = "simd, wide blocks"};
    if (variant == CPU_GEMM_USUAL && gemm->by_lanes) return "simd, across the batch";
    return variant == CPU_GEMM_USUAL ? methods[gemm->method] : variants[variant];
}

static gpumat_status plan_matmul(const cpu_device *device, gpumat_op op, const void *descriptor,
                                 gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_matmul_descriptor *known = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *known))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the product has an option that is newer than this plugin");
    if (known->candidate == CPU_MATMUL_OPENBLAS_CANDIDATE)
        return cpu_plan_openblas_matmul(device, known, route, error);

    const cpu_gemm_variant variant = (cpu_gemm_variant)known->candidate;
    cpu_gemm gemm;
    if (known->candidate >= CPU_GEMM_VARIANT_COUNT || !cpu_gemm_plan(device, known, variant, &gemm))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "cpu has no candidate %u for this product", known->candidate);
    cpu_gemm *kept = malloc(sizeof *kept);
    if (!kept) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for a product's plan");
    *kept = gemm;
    route->name = name_of(&gemm, variant);
    route->workspace_bytes = (uint64_t)cpu_gemm_workspace_bytes(&gemm);
    route->state = kept;
    route->run = run;
    route->destroy = destroy;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_matmul, GPUMAT_OP_MATMUL)
