/* Describing a product to cuBLASLt, and choosing among its algorithms. */
#include "common/item.h"
#include "routes/cublaslt_matmul.h"

#include <stdlib.h>

enum {
    RANKS = 12,                    /* of the heuristic's answers, for autotune */
    MAX_WORKSPACE_BYTES = 32 << 20 /* the most that NVIDIA recommends for any GPU */
};

static cudaDataType data_type(gpumat_dtype dtype)
{
    switch (dtype) {
    case GPUMAT_F16: return CUDA_R_16F;
    case GPUMAT_BF16: return CUDA_R_16BF;
    case GPUMAT_F32: return CUDA_R_32F;
    case GPUMAT_F64: return CUDA_R_64F;
    case GPUMAT_COMPLEX64: return CUDA_C_32F;
    default: return CUDA_C_64F;
    }
}

static bool uses_tf32(const gpumat_matmul_descriptor *descriptor)
{
    return descriptor->allow_tf32 && descriptor->a.dtype == GPUMAT_F32;
}

static const char *find_obstacle(const gpumat_matmul_descriptor *descriptor, blas_product *product)
{
    const char *obstacle =
        blas_restate(descriptor, !gpumat_dtype_is_complex(descriptor->d.dtype), product);
    if (obstacle) return obstacle;
    if (descriptor->candidate >= RANKS) return "there is no such candidate";
    if (descriptor->activation == GPUMAT_ACTIVATION_GELU) return "its GELU is the tanh form";
    if (descriptor->activation > GPUMAT_ACTIVATION_GELU_TANH) return "it lacks that activation";
    return blas_find_gpu_obstacle(descriptor, product);
}

/* ---- Descriptors ---- */

static cublasLtMatrixLayout_t create_layout(cublaslt_calls *calls, const blas_matrix *matrix,
                                            int64_t batch)
{
    cublasLtMatrixLayout_t layout = NULL;
    if (!matrix->dtype ||
        !CUBLASLT_CALL(calls, cublasLtMatrixLayoutCreate, &layout, data_type(matrix->dtype),
                       (uint64_t)matrix->rows, (uint64_t)matrix->columns, matrix->leading_elems))
        return NULL;
    if (batch == 1) return layout;
    CUBLASLT_SET(calls, MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t,
                 (int32_t)batch);
    CUBLASLT_SET(calls, MatrixLayout, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
                 matrix->batch_elems[BLAS_INNER]);
    return layout;
}

static int32_t transform_of(const blas_matrix *factor)
{
    return factor->is_conjugated ? CUBLAS_OP_C : factor->is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

static uint32_t epilogue_of(gpumat_activation activation, bool has_bias)
{
    if (activation == GPUMAT_ACTIVATION_RELU)
        return has_bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
    if (activation == GPUMAT_ACTIVATION_GELU_TANH)
        return has_bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
    return has_bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

static cublasLtMatmulDesc_t create_operation(cublaslt_calls *calls,
                                             const gpumat_matmul_descriptor *descriptor,
                                             const blas_product *product)
{
    const gpumat_dtype dtype = product->d.dtype;
    cublasComputeType_t compute_type = CUBLAS_COMPUTE_32F;
    if (dtype == GPUMAT_F64 || dtype == GPUMAT_COMPLEX128) compute_type = CUBLAS_COMPUTE_64F;
    if (uses_tf32(descriptor)) compute_type = CUBLAS_COMPUTE_32F_FAST_TF32;
    const cudaDataType scale_type = dtype_bytes(dtype) == 2 ? CUDA_R_32F : data_type(dtype);

    cublasLtMatmulDesc_t operation = NULL;
    if (!CUBLASLT_CALL(calls, cublasLtMatmulDescCreate, &operation, compute_type, scale_type))
        return NULL;
    CUBLASLT_SET(calls, MatmulDesc, operation, CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
                 transform_of(&product->a));
    CUBLASLT_SET(calls, MatmulDesc, operation, CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
                 transform_of(&product->b));
    CUBLASLT_SET(calls, MatmulDesc, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t,
                 epilogue_of(descriptor->activation, product->bias.dtype));
    /* The heuristic takes only the alignment from this address. */
    if (product->bias.dtype)
        CUBLASLT_SET(calls, MatmulDesc, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, void *,
                     (void *)CUBLASLT_WIDE_BYTES);
    return operation;
}

/* ---- Algorithms ---- */

/* Left to itself, cuBLASLt may add the parts of a split sum in d's type, and may multiply complex
 * numbers with three products, which loses the smaller component. */
static void demand_precision(cublaslt_calls *calls, cublasLtMatmulPreference_t preference,
                             const gpumat_matmul_descriptor *descriptor)
{
    uint64_t refused =
        CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN | CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_16F;
    if (!uses_tf32(descriptor)) refused |= CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32;
    CUBLASLT_SET(calls, MatmulPreference, preference, CUBLASLT_MATMUL_PREF_IMPL_MASK, uint64_t,
                 ~refused);
    CUBLASLT_SET(calls, MatmulPreference, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                 uint32_t, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
}

static void promise_alignment(cublaslt_calls *calls, cublasLtMatmulPreference_t preference,
                              const blas_product *product, bool is_wide)
{
    const int64_t factors = is_wide ? CUBLASLT_WIDE_BYTES : dtype_bytes(product->a.dtype);
    const int64_t result = is_wide ? CUBLASLT_WIDE_BYTES : dtype_bytes(product->d.dtype);
    const struct {
        cublasLtMatmulPreferenceAttributes_t attribute;
        int64_t bytes;
    } promises[] = {{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, factors},
                    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, factors},
                    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, result},
                    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, result}};
    for (size_t i = 0; i < sizeof promises / sizeof *promises; i++)
        CUBLASLT_SET(calls, MatmulPreference, preference, promises[i].attribute, uint32_t,
                     (uint32_t)promises[i].bytes);
}

/* The heuristic is not told whether c is d, and some algorithms need it to be. */
static bool is_usable(cublaslt_calls *calls, const cublaslt_matmul *matmul,
                      const cublasLtMatmulHeuristicResult_t *answer)
{
    if (answer->state != CUBLAS_STATUS_SUCCESS) return false;
    int32_t reads_any_c = 0;
    size_t written_bytes = 0;
    return !matmul->c || (CUBLASLT_CALL(calls, cublasLtMatmulAlgoCapGetAttribute, &answer->algo,
                                        CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT, &reads_any_c,
                                        sizeof reads_any_c, &written_bytes) &&
                          reads_any_c);
}

/* The heuristic turns down a product with any of these. */
static bool is_refusal(cublasStatus_t result)
{
    return result == CUBLAS_STATUS_NOT_SUPPORTED || result == CUBLAS_STATUS_ARCH_MISMATCH ||
           result == CUBLAS_STATUS_INVALID_VALUE;
}

/* Rank 0 is the one that cuBLASLt expects to be fastest. */
static bool find_algorithm(cublaslt_calls *calls, const cublaslt_matmul *matmul,
                           cublasLtMatmulPreference_t preference, uint32_t rank,
                           cublasLtMatmulHeuristicResult_t *out_answer)
{
    cublasLtMatmulHeuristicResult_t answers[RANKS] = {0};
    int count = 0;
    if (!cublaslt_is_fine(calls)) return false;
    if (!CUBLASLT_CALL(calls, cublasLtMatmulAlgoGetHeuristic, calls->handle, matmul->operation,
                       matmul->a, matmul->b, matmul->c ? matmul->c : matmul->d, matmul->d,
                       preference, RANKS, answers, &count)) {
        if (is_refusal(calls->result)) calls->result = CUBLAS_STATUS_SUCCESS;
        return false;
    }
    for (int i = 0; i < count; i++) {
        if (!is_usable(calls, matmul, &answers[i]) || rank-- > 0) continue;
        *out_answer = answers[i];
        return true;
    }
    return false;
}

static bool choose_algorithms(cublaslt_calls *calls, const gpumat_matmul_descriptor *descriptor,
                              cublaslt_matmul *matmul)
{
    cublasLtMatmulPreference_t preference = NULL;
    if (!CUBLASLT_CALL(calls, cublasLtMatmulPreferenceCreate, &preference)) return false;
    CUBLASLT_SET(calls, MatmulPreference, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                 uint64_t, MAX_WORKSPACE_BYTES);
    demand_precision(calls, preference, descriptor);

    promise_alignment(calls, preference, &matmul->product, true);
    bool is_found =
        find_algorithm(calls, matmul, preference, descriptor->candidate, &matmul->when_wide);
    promise_alignment(calls, preference, &matmul->product, false);
    is_found = is_found && find_algorithm(calls, matmul, preference, 0, &matmul->otherwise);
    calls->library->cublasLtMatmulPreferenceDestroy(preference);
    return is_found;
}

/* ---- The route ---- */

/* Descriptors are host memory, and need no context. */
static void destroy(void *device, void *state)
{
    const cublaslt_library *library = ((const cuda_device *)device)->cublaslt;
    cublaslt_matmul *matmul = state;
    const cublasLtMatrixLayout_t layouts[] = {matmul->a, matmul->b, matmul->c, matmul->d};
    if (!gpu_libraries_have_exited()) {
        for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
            if (layouts[i]) library->cublasLtMatrixLayoutDestroy(layouts[i]);
        if (matmul->operation) library->cublasLtMatmulDescDestroy(matmul->operation);
    }
    pthread_mutex_destroy(&matmul->lock);
    free(matmul);
}

static gpumat_status prepare(const cuda_device *device, const gpumat_matmul_descriptor *descriptor,
                             cublaslt_matmul *matmul, gpumat_error *error)
{
    const blas_product *product = &matmul->product;
    const int64_t batch = descriptor->batch[BLAS_INNER];
    cublaslt_calls calls = cublaslt_enter(device);
    matmul->a = create_layout(&calls, &product->a, batch);
    matmul->b = create_layout(&calls, &product->b, batch);
    matmul->c = create_layout(&calls, &product->c, batch);
    matmul->d = create_layout(&calls, &product->d, batch);
    matmul->operation = create_operation(&calls, descriptor, product);
    const bool is_found = choose_algorithms(&calls, descriptor, matmul);

    const gpumat_status status = cublaslt_leave(&calls, error);
    if (status != GPUMAT_OK || is_found) return status;
    return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                            "cuBLASLt declines: it has no algorithm for this product on sm_%d",
                            device->capability);
}

gpumat_status cublaslt_plan_matmul(cuda_device *device, const gpumat_matmul_descriptor *descriptor,
                                   gpumat_route *route, gpumat_error *error)
{
    blas_product product;
    const char *obstacle = find_obstacle(descriptor, &product);
    if (obstacle)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "cuBLASLt declines: %s", obstacle);
    gpumat_status status = cublaslt_open(device, error);
    if (status != GPUMAT_OK) return status;

    cublaslt_matmul *matmul = malloc(sizeof *matmul);
    if (!matmul) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for a cuBLASLt plan");
    *matmul = (cublaslt_matmul){.product = product, .lock = PTHREAD_MUTEX_INITIALIZER};
    status = prepare(device, descriptor, matmul, error);
    if (status != GPUMAT_OK) {
        destroy(device, matmul);
        return status;
    }
    route->name = "cuBLASLt";
    route->workspace_bytes = cublaslt_workspace_bytes(matmul);
    route->state = matmul;
    route->run = cublaslt_run_matmul;
    route->destroy = destroy;
    gpu_mark_library_route(route, device->cublaslt->file.identity);
    return GPUMAT_OK;
}
