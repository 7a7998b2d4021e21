/* A product through rocBLAS. A run neither allocates nor waits, so a graph can capture it. */
#include "adapters/blas.h"
#include "routes/plan.h"
#include "routes/rocblas.h"

enum {
    FEW_ROWS = 4,         /* for which the portable matrix-vector kernels are the guess */
    LEAST_WORKSPACE = 256 /* bytes; given none, rocBLAS takes its own */
};

static rocblas_datatype type_of(gpumat_dtype dtype)
{
    switch (dtype) {
    case GPUMAT_F16: return ROCBLAS_F16;
    case GPUMAT_BF16: return ROCBLAS_BF16;
    case GPUMAT_F32: return ROCBLAS_F32;
    case GPUMAT_F64: return ROCBLAS_F64;
    case GPUMAT_COMPLEX64: return ROCBLAS_COMPLEX64;
    default: return ROCBLAS_COMPLEX128;
    }
}

static rocblas_operation operation_on(const blas_matrix *factor)
{
    if (factor->is_conjugated) return ROCBLAS_CONJUGATE_TRANSPOSE;
    return factor->is_transposed ? ROCBLAS_TRANSPOSE : ROCBLAS_AS_IT_IS;
}

static const char *find_obstacle(const gpumat_matmul_descriptor *descriptor, blas_product *product)
{
    const char *obstacle = blas_restate(descriptor, false, product);
    if (obstacle) return obstacle;
    if (descriptor->candidate > 1) return "there is no such candidate";
    if (descriptor->bias.dtype || descriptor->activation) return "it has no bias or activation";
    if (product->c.dtype && product->c.leading_elems == 0) return "it does not broadcast a term";
    if (!descriptor->candidate && (product->m <= FEW_ROWS || product->n <= FEW_ROWS))
        return "its products are not made for so few rows or columns";
    return blas_find_gpu_obstacle(descriptor, product);
}

/* One inner batch. With no c, rocBLAS is given d and a beta of 0. */
static bool multiply(rocblas_calls *calls, const blas_product *p, const gpumat_route_call *call,
                     int64_t outer)
{
    const gpumat_matmul_descriptor *descriptor = call->descriptor;
    const blas_matrix *a = &p->a, *b = &p->b, *d = &p->d, *c = p->c.dtype ? &p->c : d;
    const blas_scalar alpha = blas_scalar_for(d->dtype, descriptor->alpha);
    const blas_scalar beta = blas_scalar_for(d->dtype, blas_beta(p, call));
    const bool is_narrow = gpumat_dtype_bits(d->dtype) == 16;
#define MATRIX(x)                                                                                  \
    gpu_host_pointer(blas_address(x, call, outer, 0)), type_of((x)->dtype),                        \
        (int32_t)(x)->leading_elems, (x)->batch_elems[BLAS_INNER]
    return ROCBLAS_CALL(
        calls, rocblas_gemm_strided_batched_ex, calls->device->rocblas, operation_on(a),
        operation_on(b), (int32_t)p->m, (int32_t)p->n, (int32_t)p->k, &alpha, MATRIX(a), MATRIX(b),
        &beta, MATRIX(c), MATRIX(d), (int32_t)descriptor->batch[BLAS_INNER],
        is_narrow ? ROCBLAS_F32 : type_of(d->dtype), ROCBLAS_STANDARD_ALGORITHM, 0, 0);
#undef MATRIX
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    const gpumat_matmul_descriptor *descriptor = call->descriptor;
    blas_product product;
    (void)blas_restate(descriptor, false, &product);
    rocblas_calls calls = rocblas_enter(device);
    rocblas_handle handle = calls.device->rocblas;
    (void)ROCBLAS_CALL(&calls, rocblas_set_stream, handle, gpu_native_stream(stream));
    (void)ROCBLAS_CALL(&calls, rocblas_set_workspace, handle, gpu_host_pointer(call->workspace),
                       (size_t)state);
    for (int64_t outer = 0; outer < descriptor->batch[BLAS_OUTER]; outer++)
        if (!multiply(&calls, &product, call, outer)) break;
    return rocblas_leave(&calls, error);
}

/* Between these two calls rocBLAS only notes what a product would need. It follows no address, but
 * some releases refuse a null one. */
static size_t ask_for_workspace(rocblas_calls *calls, const gpumat_matmul_descriptor *descriptor,
                                const blas_product *product)
{
    gpumat_address operands[GPUMAT_MATMUL_OPERAND_COUNT];
    for (size_t i = 0; i < GPUMAT_MATMUL_OPERAND_COUNT; i++)
        operands[i] = (gpumat_address){.handle = (void *)((i + 1) << 12)};
    const gpumat_route_call call = {.operands = operands, .descriptor = descriptor};
    rocblas_handle handle = calls->device->rocblas;
    if (!ROCBLAS_CALL(calls, rocblas_start_device_memory_size_query, handle)) return 0;
    multiply(calls, product, &call, 0);
    if (calls->result == ROCBLAS_SIZE_INCREASED || calls->result == ROCBLAS_SIZE_UNCHANGED)
        calls->result = ROCBLAS_SUCCESS;

    size_t bytes = 0;
    const rocblas_status stopped =
        rocblas_library.rocblas_stop_device_memory_size_query(handle, &bytes);
    if (rocblas_is_fine(calls))
        rocblas_note(calls, "rocblas_stop_device_memory_size_query", stopped);
    return bytes > LEAST_WORKSPACE ? bytes : LEAST_WORKSPACE;
}

gpumat_status rocblas_plan_matmul(hip_device *device, const gpumat_matmul_descriptor *descriptor,
                                  gpumat_route *route, gpumat_error *error)
{
    blas_product product;
    const char *obstacle = find_obstacle(descriptor, &product);
    if (obstacle)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "rocBLAS declines: %s", obstacle);
    gpumat_status status = rocblas_open(device, error);
    if (status != GPUMAT_OK) return status;

    rocblas_calls calls = rocblas_enter(device);
    const size_t workspace_bytes = ask_for_workspace(&calls, descriptor, &product);
    status = rocblas_leave(&calls, error);
    if (calls.result == ROCBLAS_NOT_IMPLEMENTED)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "rocBLAS declines: it has no kernel for this product on %s",
                                device->architecture);
    if (status != GPUMAT_OK) return status;
    route->name = "rocBLAS";
    route->workspace_bytes = workspace_bytes;
    route->state = (void *)workspace_bytes; /* all that a run needs beside the descriptor */
    route->run = run;
    gpu_mark_library_route(route, rocblas_identity());
    return GPUMAT_OK;
}
