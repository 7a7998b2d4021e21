/* Queuing a planned product. This neither allocates nor waits, so a graph can capture it. */
#include "common/item.h"
#include "routes/cublaslt_matmul.h"

static uint64_t align_workspace(uint64_t bytes)
{
    return bytes + -bytes % CUBLASLT_WORKSPACE_ALIGNMENT;
}

static uint64_t bias_bytes(const blas_product *product)
{
    return (uint64_t)(product->bias.rows * dtype_bytes(product->d.dtype));
}

/* With an epilogue, cuBLASLt can need up to one unit of alignment more than its heuristic says. */
static uint64_t room_for(const cublasLtMatmulHeuristicResult_t *choice)
{
    return choice->workspaceSize > 0 ? choice->workspaceSize + CUBLASLT_WORKSPACE_ALIGNMENT : 0;
}

uint64_t cublaslt_workspace_bytes(const cublaslt_matmul *matmul)
{
    const uint64_t wide = room_for(&matmul->when_wide), other = room_for(&matmul->otherwise);
    const uint64_t bytes =
        align_workspace(bias_bytes(&matmul->product)) + (wide > other ? wide : other);
    return bytes > 0 ? bytes + CUBLASLT_WORKSPACE_ALIGNMENT : 0; /* the core promises only 64 */
}

static CUdeviceptr start_of(const blas_matrix *matrix, const gpumat_route_call *call, int64_t outer)
{
    return gpu_pointer(blas_address(matrix, call, outer, 0));
}

/* Some kernels read the bias 16 bytes at a time whatever the heuristic was told, so one that is not
 * aligned for that is copied. */
static void bind_bias(cublaslt_calls *calls, const cublaslt_matmul *matmul, CUdeviceptr bias,
                      CUdeviceptr spare, CUstream stream)
{
    if (bias % CUBLASLT_WIDE_BYTES != 0) {
        GPU_CALL(&calls->driver, gpuMemcpyDtoDAsync, spare, bias, bias_bytes(&matmul->product),
                 stream);
        bias = spare;
    }
    CUBLASLT_SET(calls, MatmulDesc, matmul->operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *,
                 (void *)bias);
}

static bool queue_batch(cublaslt_calls *calls, const cublaslt_matmul *matmul,
                        const gpumat_route_call *call, int64_t outer, CUstream stream)
{
    const blas_product *product = &matmul->product;
    const gpumat_matmul_descriptor *descriptor = call->descriptor;
    const blas_scalar alpha = blas_scalar_for(product->d.dtype, descriptor->alpha);
    const blas_scalar beta = blas_scalar_for(product->d.dtype, blas_beta(product, call));

    const CUdeviceptr a = start_of(&product->a, call, outer),
                      b = start_of(&product->b, call, outer);
    const CUdeviceptr d = start_of(&product->d, call, outer);
    const CUdeviceptr c = matmul->c ? start_of(&product->c, call, outer) : d;
    const cublasLtMatmulHeuristicResult_t *choice =
        (a | b | c | d) % CUBLASLT_WIDE_BYTES == 0 ? &matmul->when_wide : &matmul->otherwise;

    const CUdeviceptr spare = align_workspace(gpu_pointer(call->workspace));
    const CUdeviceptr workspace = spare + align_workspace(bias_bytes(product));
    if (product->bias.dtype)
        bind_bias(calls, matmul, start_of(&product->bias, call, outer), spare, stream);
    return CUBLASLT_CALL(calls, cublasLtMatmul, calls->handle, matmul->operation, &alpha, (void *)a,
                         matmul->a, (void *)b, matmul->b, &beta, (void *)c,
                         c == d ? matmul->d : matmul->c, (void *)d, matmul->d, &choice->algo,
                         choice->workspaceSize > 0 ? (void *)workspace : NULL, room_for(choice),
                         stream);
}

gpumat_status cublaslt_run_matmul(void *device, void *stream, void *state,
                                  const gpumat_route_call *call, gpumat_error *error)
{
    cublaslt_matmul *matmul = state;
    const gpumat_matmul_descriptor *descriptor = call->descriptor;
    cublaslt_calls calls = cublaslt_enter(device);
    pthread_mutex_lock(&matmul->lock);
    for (int64_t outer = 0; outer < descriptor->batch[BLAS_OUTER]; outer++)
        if (!queue_batch(&calls, matmul, call, outer, gpu_native_stream(stream))) break;
    pthread_mutex_unlock(&matmul->lock);
    return cublaslt_leave(&calls, error);
}
