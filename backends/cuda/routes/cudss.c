/* The sparse direct solver through cuDSS. Each plan has a handle of its own, since a handle keeps
 * its stream and the type that it last met. */
#include "routes/plan.h"

#include <cudss.h>
#include <stdlib.h>

/* ---- The library. Its builds for CUDA 12 and 13 have one soname. ---- */

/* clang-format off */
#define CUDSS_CALLS(X)                                                                             \
    X(cudssCreate) X(cudssDestroy) X(cudssSetStream) X(cudssExecute)                               \
    X(cudssConfigCreate) X(cudssConfigSet) X(cudssConfigDestroy)                                   \
    X(cudssDataCreate) X(cudssDataGet) X(cudssDataSet) X(cudssDataDestroy)                         \
    X(cudssMatrixCreateCsr) X(cudssMatrixCreateDn) X(cudssMatrixSetValues) X(cudssMatrixDestroy)

static struct { CUDSS_CALLS(LIBRARY_FIELD) } cudss;
/* clang-format on */

#define AS_SYMBOL(name) LIBRARY_REQUIRED(cudss, name)
static const library_symbol symbols[] = {CUDSS_CALLS(AS_SYMBOL) LIBRARY_END};
static const char *const sonames[] = {"libcudss.so.1", NULL};
static vendor_library file = LIBRARY_INITIALIZER(sonames, symbols);

const cuda_library cuda_cudss = {"cuDSS", "cudssGetProperty", &file, &file};

/* As with gpu_calls, the first failure is kept and the calls after it are skipped. */
typedef struct cudss_calls {
    gpu_calls driver;
    cudssStatus_t result;
    const char *function; /* that gave the result */
} cudss_calls;

static bool note(cudss_calls *calls, const char *function, cudssStatus_t result)
{
    if (calls->result == CUDSS_STATUS_SUCCESS) calls->result = result, calls->function = function;
    return result == CUDSS_STATUS_SUCCESS;
}

#define CUDSS_CALL(calls, name, ...)                                                               \
    ((calls)->driver.result == CUDA_SUCCESS && (calls)->result == CUDSS_STATUS_SUCCESS &&          \
     note(calls, #name, cudss.name(__VA_ARGS__)))

static gpumat_status leave(const cudss_calls *calls, gpumat_error *error)
{
    const gpumat_status status = gpu_leave(&calls->driver, error);
    if (status != GPUMAT_OK || calls->result == CUDSS_STATUS_SUCCESS) return status;
    const bool lacks_memory = calls->result == CUDSS_STATUS_ALLOC_FAILED;
    const bool declines = calls->result == CUDSS_STATUS_NOT_SUPPORTED;
    return gpumat_error_set_native(error,
                                   lacks_memory ? GPUMAT_NO_MEMORY
                                   : declines   ? GPUMAT_UNSUPPORTED
                                                : GPUMAT_DEVICE_FAILED,
                                   file.soname, calls->function, calls->result,
                                   lacks_memory ? "out of memory"
                                   : declines   ? "not supported"
                                                : "see cudssStatus_t");
}

/* ---- A run ---- */

typedef struct cudss_route {
    cudssHandle_t handle;
    cudssConfig_t config;
    cudssData_t data;      /* the analysis and the factors */
    cudssMatrix_t a, b, x; /* made by the first run; b and x are one column */
} cudss_route;

static void *operand(const gpumat_route_call *call, gpumat_direct_operand which)
{
    return (void *)gpu_pointer(call->operands[which]);
}

static void describe_operands(cudss_calls *calls, cudss_route *route, const gpumat_route_call *call)
{
    const gpumat_device_direct_descriptor *d = call->descriptor;
    const bool is_real = d->dtype == GPUMAT_F64;
    const cudaDataType_t type = is_real ? CUDA_R_64F : CUDA_C_64F;
    const cudssMatrixType_t definite = is_real ? CUDSS_MTYPE_SPD : CUDSS_MTYPE_HPD;
    cudssMatrix_t made = NULL;
    if (!route->a &&
        CUDSS_CALL(calls, cudssMatrixCreateCsr, &made, d->order, d->order, d->count,
                   operand(call, GPUMAT_DIRECT_OFFSETS), NULL, operand(call, GPUMAT_DIRECT_ROWS),
                   operand(call, GPUMAT_DIRECT_VALUES), CUDA_R_32I, CUDA_R_32I, type,
                   d->is_cholesky ? definite : CUDSS_MTYPE_GENERAL,
                   d->is_cholesky ? CUDSS_MVIEW_LOWER : CUDSS_MVIEW_FULL, CUDSS_BASE_ZERO))
        route->a = made;
    cudssMatrix_t *columns[] = {&route->b, &route->x};
    for (size_t i = 0; i < 2; i++)
        if (!*columns[i] &&
            CUDSS_CALL(calls, cudssMatrixCreateDn, &made, d->order, 1, d->order,
                       operand(call, GPUMAT_DIRECT_TARGET), type, CUDSS_LAYOUT_COL_MAJOR))
            *columns[i] = made;
}

static void point_at_column(cudss_calls *calls, const cudss_route *route,
                            const gpumat_route_call *call, int64_t column)
{
    const gpumat_device_direct_descriptor *d = call->descriptor;
    const int64_t offset_bytes = column * d->order * (d->dtype == GPUMAT_F64 ? 8 : 16);
    char *b = operand(call, GPUMAT_DIRECT_SOURCE), *x = operand(call, GPUMAT_DIRECT_TARGET);
    (void)CUDSS_CALL(calls, cudssMatrixSetValues, route->b, b + offset_bytes);
    (void)CUDSS_CALL(calls, cudssMatrixSetValues, route->x, x + offset_bytes);
}

static void execute(cudss_calls *calls, const cudss_route *route, cudssPhase_t phase)
{
    (void)CUDSS_CALL(calls, cudssExecute, route->handle, (int)phase, route->config, route->data,
                     route->a, route->x, route->b);
}

static void analyse(cudss_calls *calls, cudss_route *route)
{
    cudssData_t fresh = NULL;
    if (route->data && CUDSS_CALL(calls, cudssDataDestroy, route->handle, route->data))
        route->data = NULL;
    if (CUDSS_CALL(calls, cudssDataCreate, route->handle, &fresh)) route->data = fresh;
    execute(calls, route, CUDSS_PHASE_ANALYSIS);
}

/* Tells whether a pivot was bad. cuDSS then still succeeds: Cholesky's sets the info, which stays
 * until it is cleared, and LU's is replaced and counted. */
static bool factor(cudss_calls *calls, const cudss_route *route, CUstream stream)
{
    int info = 0, replaced = 0;
    size_t written;
    (void)CUDSS_CALL(calls, cudssDataSet, route->handle, route->data, CUDSS_DATA_INFO, &info,
                     sizeof info);
    execute(calls, route, CUDSS_PHASE_FACTORIZATION);
    GPU_CALL(&calls->driver, gpuStreamSynchronize, stream);
    (void)CUDSS_CALL(calls, cudssDataGet, route->handle, route->data, CUDSS_DATA_INFO, &info,
                     sizeof info, &written);
    (void)CUDSS_CALL(calls, cudssDataGet, route->handle, route->data, CUDSS_DATA_NPIVOTS, &replaced,
                     sizeof replaced, &written);
    return info != 0 || replaced != 0;
}

/* In its deterministic mode cuDSS solves only one column at a time. */
static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    const gpumat_device_direct_descriptor *d = call->descriptor;
    cudss_route *route = state;
    CUstream native = gpu_native_stream(stream);
    cudss_calls calls = {.driver = gpu_enter_library(device)};
    (void)CUDSS_CALL(&calls, cudssSetStream, route->handle, native);
    describe_operands(&calls, route, call);
    point_at_column(&calls, route, call, 0);
    if (d->analyses) analyse(&calls, route);
    const bool has_bad_pivot = d->factors && factor(&calls, route, native);
    for (int64_t column = 0; column < d->n && !has_bad_pivot; column++) {
        if (column > 0) point_at_column(&calls, route, call, column);
        execute(&calls, route, CUDSS_PHASE_SOLVE);
    }
    GPU_CALL(&calls.driver, gpuStreamSynchronize, native);

    const gpumat_status status = leave(&calls, error);
    if (status != GPUMAT_OK || !has_bad_pivot) return status;
    if (d->is_cholesky)
        gpumat_error_format(error, GPUMAT_INDEFINITE,
                            "the matrix is not positive definite: cuDSS met a pivot that is not "
                            "positive");
    else
        gpumat_error_format(error, GPUMAT_SINGULAR,
                            "the matrix is singular, or needs pivots that cuDSS does not search "
                            "for: it met one that is zero");
    error->pivot = -1;
    return error->status;
}

/* ---- The route ---- */

/* The stream of the last run may be gone. A failure stops none of the later calls. */
static void release(cudss_calls *calls, const cudss_route *route)
{
    const cudssMatrix_t matrices[] = {route->a, route->b, route->x};
    if (route->handle) note(calls, "cudssSetStream", cudss.cudssSetStream(route->handle, NULL));
    for (size_t i = 0; i < 3; i++)
        if (matrices[i]) note(calls, "cudssMatrixDestroy", cudss.cudssMatrixDestroy(matrices[i]));
    if (route->data)
        note(calls, "cudssDataDestroy", cudss.cudssDataDestroy(route->handle, route->data));
    if (route->config) note(calls, "cudssConfigDestroy", cudss.cudssConfigDestroy(route->config));
    if (route->handle) note(calls, "cudssDestroy", cudss.cudssDestroy(route->handle));
}

static void destroy(void *device, void *state)
{
    gpumat_error error;
    cudss_calls calls = {.driver = gpu_enter_library(device)};
    if (calls.driver.result == CUDA_SUCCESS) release(&calls, state);
    if (leave(&calls, &error) != GPUMAT_OK && calls.driver.result != CUDA_ERROR_DEINITIALIZED)
        gpumat_backend_log(((gpu_device *)device)->settings, GPUMAT_LOG_ERROR, "native", "%s",
                           error.message);
    free(state);
}

/* By default cuDSS replaces any pivot under 1e-13, whatever the matrix's scale. */
static gpumat_status create(const cuda_device *device, cudss_route *route, gpumat_error *error)
{
    const int is_deterministic = 1;
    const double least_pivot = 1e-300;
    cudssHandle_t handle = NULL;
    cudssConfig_t config = NULL;
    cudss_calls calls = {.driver = gpu_enter_library(&device->shared)};
    if (CUDSS_CALL(&calls, cudssCreate, &handle)) route->handle = handle;
    static atomic_flag is_watched = ATOMIC_FLAG_INIT;
    gpu_watch_library_exit(&is_watched);
    if (CUDSS_CALL(&calls, cudssConfigCreate, &config)) route->config = config;
    (void)CUDSS_CALL(&calls, cudssConfigSet, config, CUDSS_CONFIG_DETERMINISTIC_MODE,
                     &is_deterministic, sizeof is_deterministic);
    (void)CUDSS_CALL(&calls, cudssConfigSet, config, CUDSS_CONFIG_PIVOT_EPSILON, &least_pivot,
                     sizeof least_pivot);
    return leave(&calls, error);
}

gpumat_status cudss_plan_direct(cuda_device *device, const gpumat_device_direct_descriptor *direct,
                                gpumat_route *route, gpumat_error *error)
{
    if (!gpumat_descriptor_is_known(direct, sizeof *direct))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "cuDSS declines: an option is newer than this plugin");
    if (!cuda_choose_library(&cuda_cudss, device->shared.settings, device->capability, error))
        return GPUMAT_UNSUPPORTED;

    cudss_route *kept = calloc(1, sizeof *kept);
    if (!kept) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for cuDSS's handles");
    const gpumat_status status = create(device, kept, error);
    if (status != GPUMAT_OK) {
        destroy(device, kept);
        return status;
    }
    route->name = "cuDSS";
    route->state = kept;
    route->run = run;
    route->destroy = destroy;
    gpu_mark_library_route(route, file.identity);
    return GPUMAT_OK;
}
