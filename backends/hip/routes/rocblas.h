/* rocBLAS, as opened at run time, and a device's handle to it. The plugin is built without its
 * header. What is declared here has kept its symbols, types and numbers from ROCm 5 to 7. */
#ifndef GPUMAT_HIP_ROUTES_ROCBLAS_H
#define GPUMAT_HIP_ROUTES_ROCBLAS_H

#include "hip/device.h"

typedef struct rocblas_context *rocblas_handle;

typedef enum rocblas_status {
    ROCBLAS_SUCCESS = 0,
    ROCBLAS_NOT_IMPLEMENTED = 2,
    ROCBLAS_MEMORY_ERROR = 5,
    ROCBLAS_SIZE_INCREASED = 9, /* these two answer a call that only asks for its workspace */
    ROCBLAS_SIZE_UNCHANGED = 10
} rocblas_status;

typedef enum rocblas_operation {
    ROCBLAS_AS_IT_IS = 111,
    ROCBLAS_TRANSPOSE = 112,
    ROCBLAS_CONJUGATE_TRANSPOSE = 113
} rocblas_operation;

typedef enum rocblas_datatype {
    ROCBLAS_F16 = 150,
    ROCBLAS_F32 = 151,
    ROCBLAS_F64 = 152,
    ROCBLAS_COMPLEX64 = 154,
    ROCBLAS_COMPLEX128 = 155,
    ROCBLAS_BF16 = 168
} rocblas_datatype;

enum { ROCBLAS_ATOMICS_NOT_ALLOWED = 0, ROCBLAS_STANDARD_ALGORITHM = 0 };

typedef struct rocblas_functions {
    const char *(*rocblas_status_to_string)(rocblas_status status);
    rocblas_status (*rocblas_create_handle)(rocblas_handle *out_handle);
    rocblas_status (*rocblas_destroy_handle)(rocblas_handle handle);
    rocblas_status (*rocblas_set_atomics_mode)(rocblas_handle handle, uint32_t mode);
    rocblas_status (*rocblas_set_stream)(rocblas_handle handle, hipStream_t stream);
    rocblas_status (*rocblas_set_workspace)(rocblas_handle handle, void *memory, size_t bytes);
    rocblas_status (*rocblas_start_device_memory_size_query)(rocblas_handle handle);
    rocblas_status (*rocblas_stop_device_memory_size_query)(rocblas_handle handle,
                                                            size_t *out_bytes);
    rocblas_status (*rocblas_gemm_strided_batched_ex)(
        rocblas_handle handle, rocblas_operation on_a, rocblas_operation on_b, int32_t m, int32_t n,
        int32_t k, const void *alpha, const void *a, rocblas_datatype a_type, int32_t a_leading,
        int64_t a_batch, const void *b, rocblas_datatype b_type, int32_t b_leading, int64_t b_batch,
        const void *beta, const void *c, rocblas_datatype c_type, int32_t c_leading,
        int64_t c_batch, void *d, rocblas_datatype d_type, int32_t d_leading, int64_t d_batch,
        int32_t batch_count, rocblas_datatype compute_type, uint32_t algorithm,
        int32_t solution_index, uint32_t flags);
} rocblas_functions;

extern rocblas_functions rocblas_library;

/* A run of calls on a device, with its handle to itself. As with gpu_calls, the first failure is
 * kept and the calls after it are skipped. */
typedef struct rocblas_calls {
    gpu_calls driver;
    hip_device *device;
    rocblas_status result;
    const char *function; /* that gave the result */
} rocblas_calls;

static inline bool rocblas_is_fine(const rocblas_calls *calls)
{
    return calls->driver.result == gpuSuccess && calls->result == ROCBLAS_SUCCESS;
}

static inline bool rocblas_note(rocblas_calls *calls, const char *function, rocblas_status result)
{
    calls->result = result;
    calls->function = function;
    return rocblas_is_fine(calls);
}

/* Yields whether every call so far has succeeded. */
#define ROCBLAS_CALL(calls, name, ...)                                                             \
    (rocblas_is_fine(calls) && rocblas_note(calls, #name, rocblas_library.name(__VA_ARGS__)))

/* Loads the library and makes the device's handle, if that is still to do. Declines, with the
 * reason, where it is missing or has no code for the GPU. */
gpumat_status rocblas_open(hip_device *device, gpumat_error *error);

/* For a device that has been opened. */
const char *rocblas_identity(void);
rocblas_calls rocblas_enter(hip_device *device);
gpumat_status rocblas_leave(const rocblas_calls *calls, gpumat_error *error);

#endif
