/* The calls of cuDSS, their objects, and the rules on their arguments and their order. */
#include "libraries/cudss.h"

#include <cudss.h>
#include <stdlib.h>

typedef enum dss_kind { HANDLE = 0xd55, CONFIG, DATA, MATRIX } dss_kind;

/* Each kind uses its own members. */
typedef struct dss_object {
    object base;
    dss_kind kind;
    void *stream; /* of a handle */
    bool is_deterministic;
    double least_pivot;
    const struct dss_object *handle; /* of the data */
    cudssPhase_t last_phase;
    dss_factors factors;
    dss_matrix matrix; /* for the data, the one that was analysed */
} dss_object;

/* NULL unless it is of that kind, and was made in the current context. */
static dss_object *find(const void *handle, dss_kind kind)
{
    dss_object *found = object_find(handle, STANDIN_LIBRARY_OBJECT);
    return found && found->kind == kind && found->base.owner == context_current() ? found : NULL;
}

static dss_object *find_data(const void *handle, const void *data)
{
    dss_object *found = find(data, DATA);
    return found && found->handle == find(handle, HANDLE) ? found : NULL;
}

static cudssStatus_t create(dss_object model, void *out_handle)
{
    if (!object_find(context_current(), STANDIN_CONTEXT)) return CUDSS_STATUS_NOT_INITIALIZED;
    dss_object *fresh =
        memory_has_room() ? object_create(STANDIN_LIBRARY_OBJECT, sizeof model) : NULL;
    if (!fresh) return CUDSS_STATUS_ALLOC_FAILED;
    model.base = fresh->base;
    *fresh = model;
    give_handle(out_handle, fresh);
    return CUDSS_STATUS_SUCCESS;
}

static cudssStatus_t destroy(const dss_object *found)
{
    if (!found) return CUDSS_STATUS_INVALID_VALUE;
    free(found->factors.rows);
    free(found->factors.lu);
    object_destroy(found, STANDIN_LIBRARY_OBJECT);
    return CUDSS_STATUS_SUCCESS;
}

/* The data's memory is freed on the handle's stream, which must still exist. */
static cudssStatus_t destroy_data(const dss_object *data)
{
    context *owner;
    if (data && stream_owner(data->handle->stream, &owner) != SUCCESS)
        return CUDSS_STATUS_EXECUTION_FAILED;
    return destroy(data);
}

static cudssStatus_t set_stream(dss_object *handle, void *stream)
{
    if (handle) handle->stream = stream;
    return handle ? CUDSS_STATUS_SUCCESS : CUDSS_STATUS_INVALID_VALUE;
}

static cudssStatus_t configure(dss_object *config, cudssConfigParam_t setting, const void *value,
                               size_t bytes)
{
    if (config && setting == CUDSS_CONFIG_DETERMINISTIC_MODE && bytes == sizeof(int))
        config->is_deterministic = *(const int *)value;
    else if (config && setting == CUDSS_CONFIG_PIVOT_EPSILON && bytes == sizeof(double))
        config->least_pivot = *(const double *)value;
    else
        return CUDSS_STATUS_INVALID_VALUE;
    return CUDSS_STATUS_SUCCESS;
}

/* It does not wait, so a reader that has not done so gets an earlier phase's number. */
static cudssStatus_t read_data(const dss_object *data, cudssDataParam_t which, void *value,
                               size_t bytes, size_t *out_written)
{
    if (!data || bytes != sizeof(int) || (which != CUDSS_DATA_INFO && which != CUDSS_DATA_NPIVOTS))
        return CUDSS_STATUS_INVALID_VALUE;
    if (data->last_phase < CUDSS_PHASE_FACTORIZATION) return CUDSS_STATUS_NOT_INITIALIZED;
    *(int *)value = which == CUDSS_DATA_INFO ? data->factors.info : data->factors.replaced_count;
    *out_written = bytes;
    return CUDSS_STATUS_SUCCESS;
}

static cudssStatus_t write_data(dss_object *data, cudssDataParam_t which, const void *value,
                                size_t bytes)
{
    if (!data || bytes != sizeof(int) || which != CUDSS_DATA_INFO)
        return CUDSS_STATUS_INVALID_VALUE;
    if (!data->last_phase) return CUDSS_STATUS_NOT_INITIALIZED;
    data->factors.info = *(const int *)value;
    return CUDSS_STATUS_SUCCESS;
}

static cudssStatus_t create_matrix(bool is_known, cudaDataType_t type, dss_matrix matrix,
                                   void *out_matrix)
{
    if (!is_known || (type != CUDA_R_64F && type != CUDA_C_64F)) return CUDSS_STATUS_NOT_SUPPORTED;
    if (matrix.order <= 0 || matrix.count <= 0) return CUDSS_STATUS_INVALID_VALUE;
    matrix.is_complex = type == CUDA_C_64F;
    return create((dss_object){.kind = MATRIX, .matrix = matrix}, out_matrix);
}

static cudssStatus_t set_values(dss_object *matrix, const void *values)
{
    if (matrix) matrix->matrix.values = values;
    return matrix ? CUDSS_STATUS_SUCCESS : CUDSS_STATUS_INVALID_VALUE;
}

/* ---- The phases ---- */

static bool is_side_of(const dss_object *side, const dss_matrix *a)
{
    return side && !side->matrix.offsets && side->matrix.order == a->order &&
           side->matrix.is_complex == a->is_complex;
}

static cudssStatus_t check_order(dss_object *data, cudssPhase_t phase, const dss_matrix *a)
{
    if (phase != CUDSS_PHASE_ANALYSIS) {
        const cudssPhase_t needed =
            phase == CUDSS_PHASE_SOLVE ? CUDSS_PHASE_FACTORIZATION : CUDSS_PHASE_ANALYSIS;
        const bool fits = data->last_phase >= needed && data->matrix.offsets == a->offsets;
        return fits ? CUDSS_STATUS_SUCCESS : CUDSS_STATUS_INVALID_VALUE;
    }
    if (data->factors.rows) return CUDSS_STATUS_NOT_SUPPORTED;
    data->matrix = *a;
    data->factors.rows = calloc((size_t)a->order, sizeof *data->factors.rows);
    data->factors.lu = calloc((size_t)(a->order * a->order), sizeof *data->factors.lu);
    return data->factors.rows && data->factors.lu ? CUDSS_STATUS_SUCCESS
                                                  : CUDSS_STATUS_ALLOC_FAILED;
}

/* Only the analysis waits. gpumat promises the same bits in every run, so must ask for them. */
static cudssStatus_t execute(cudssPhase_t phase, const dss_object *config, dss_object *data,
                             const dss_object *a, const dss_object *x, const dss_object *b)
{
    work_function *compute = phase == CUDSS_PHASE_ANALYSIS        ? dss_analyse
                             : phase == CUDSS_PHASE_FACTORIZATION ? dss_factor
                             : phase == CUDSS_PHASE_SOLVE         ? dss_solve
                                                                  : NULL;
    if (!compute || !config || !config->is_deterministic || !data || !a || !a->matrix.offsets ||
        !is_side_of(x, &a->matrix) || !is_side_of(b, &a->matrix))
        return CUDSS_STATUS_INVALID_VALUE;
    const cudssStatus_t status = check_order(data, phase, &a->matrix);
    if (status != CUDSS_STATUS_SUCCESS) return status;

    void *stream = data->handle->stream;
    const dss_call call = {&data->factors, a->matrix, x->matrix, b->matrix, config->least_pivot};
    outcome result = stream_is_capturing(stream) ? CAPTURE_UNSUPPORTED : machine.fault;
    if (result == SUCCESS) result = stream_queue(stream, compute, &call, sizeof call);
    if (result == SUCCESS && phase == CUDSS_PHASE_ANALYSIS) result = stream_finish(stream, true);
    if (result != SUCCESS) return CUDSS_STATUS_EXECUTION_FAILED;
    data->last_phase = phase;
    return CUDSS_STATUS_SUCCESS;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-misplaced-const): the
 * vendor's names differ */

cudssStatus_t cudssCreate(cudssHandle_t *out_handle)
{
    ANSWER(NEEDS_NOTHING, create((dss_object){.kind = HANDLE}, out_handle));
}

cudssStatus_t cudssDestroy(cudssHandle_t handle)
{
    ANSWER(NEEDS_NOTHING, destroy(find(handle, HANDLE)));
}

cudssStatus_t cudssSetStream(cudssHandle_t handle, cudaStream_t stream)
{
    ANSWER(NEEDS_NOTHING, set_stream(find(handle, HANDLE), stream));
}

cudssStatus_t cudssConfigCreate(cudssConfig_t *out_config)
{
    ANSWER(NEEDS_NOTHING, create((dss_object){.kind = CONFIG, .least_pivot = 1e-13}, out_config));
}

cudssStatus_t cudssConfigSet(cudssConfig_t config, cudssConfigParam_t setting, const void *value,
                             size_t bytes)
{
    ANSWER(NEEDS_NOTHING, configure(find(config, CONFIG), setting, value, bytes));
}

cudssStatus_t cudssConfigDestroy(cudssConfig_t config)
{
    ANSWER(NEEDS_NOTHING, destroy(find(config, CONFIG)));
}

cudssStatus_t cudssDataCreate(cudssHandle_t handle, cudssData_t *out_data)
{
    ANSWER(NEEDS_NOTHING,
           find(handle, HANDLE)
               ? create((dss_object){.kind = DATA, .handle = find(handle, HANDLE)}, out_data)
               : CUDSS_STATUS_INVALID_VALUE);
}

cudssStatus_t cudssDataGet(cudssHandle_t handle, cudssData_t data, cudssDataParam_t which,
                           void *value, size_t bytes, size_t *out_written)
{
    ANSWER(NEEDS_NOTHING, read_data(find_data(handle, data), which, value, bytes, out_written));
}

cudssStatus_t cudssDataSet(cudssHandle_t handle, cudssData_t data, cudssDataParam_t which,
                           const void *value, size_t bytes)
{
    ANSWER(NEEDS_NOTHING, write_data(find_data(handle, data), which, value, bytes));
}

cudssStatus_t cudssDataDestroy(cudssHandle_t handle, cudssData_t data)
{
    ANSWER(NEEDS_NOTHING, destroy_data(find_data(handle, data)));
}

cudssStatus_t cudssMatrixCreateCsr(cudssMatrix_t *out_matrix, int64_t rows, int64_t columns,
                                   int64_t count, const void *starts, const void *ends,
                                   const void *indices, const void *values,
                                   cudaDataType_t offset_type, cudaDataType_t index_type,
                                   cudaDataType_t type, cudssMatrixType_t kind,
                                   cudssMatrixViewType_t view, cudssIndexBase_t base)
{
    const bool is_definite = kind == (type == CUDA_C_64F ? CUDSS_MTYPE_HPD : CUDSS_MTYPE_SPD);
    const bool is_known = rows == columns && starts && !ends && offset_type == CUDA_R_32I &&
                          index_type == CUDA_R_32I && base == CUDSS_BASE_ZERO &&
                          (is_definite || kind == CUDSS_MTYPE_GENERAL) &&
                          view == (is_definite ? CUDSS_MVIEW_LOWER : CUDSS_MVIEW_FULL);
    const dss_matrix matrix = {rows, count, starts, indices, values, .is_definite = is_definite};
    ANSWER(NEEDS_NOTHING, create_matrix(is_known, type, matrix, out_matrix));
}

/* Several columns at once cannot be had in the deterministic mode. */
cudssStatus_t cudssMatrixCreateDn(cudssMatrix_t *out_matrix, int64_t rows, int64_t columns,
                                  int64_t leading, const void *values, cudaDataType_t type,
                                  cudssLayout_t layout)
{
    const bool is_known = columns == 1 && leading >= rows && layout == CUDSS_LAYOUT_COL_MAJOR;
    const dss_matrix matrix = {rows, rows, .values = values};
    ANSWER(NEEDS_NOTHING, create_matrix(is_known, type, matrix, out_matrix));
}

cudssStatus_t cudssMatrixSetValues(cudssMatrix_t matrix, const void *values)
{
    ANSWER(NEEDS_NOTHING, set_values(find(matrix, MATRIX), values));
}

cudssStatus_t cudssMatrixDestroy(cudssMatrix_t matrix)
{
    ANSWER(NEEDS_NOTHING, destroy(find(matrix, MATRIX)));
}

cudssStatus_t cudssExecute(cudssHandle_t handle, int phase, cudssConfig_t config, cudssData_t data,
                           cudssMatrix_t a, cudssMatrix_t x, cudssMatrix_t b)
{
    ANSWER(NEEDS_NOTHING,
           execute((cudssPhase_t)phase, find(config, CONFIG), find_data(handle, data),
                   find(a, MATRIX), find(x, MATRIX), find(b, MATRIX)));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-misplaced-const) */
