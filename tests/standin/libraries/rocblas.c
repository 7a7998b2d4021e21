/* The stand-in for rocBLAS, declared apart from the plugin's declarations so that the two check
 * each other. It knows only what gpumat uses, and refuses the rest. */
#include "engine/engine.h"

#include <gpumat/dtype.h>

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum status {
    FINE,
    BAD_HANDLE,
    NOT_IMPLEMENTED,
    BAD_POINTER,
    BAD_SIZE,
    MEMORY_ERROR,
    INTERNAL_ERROR,
    QUERY_MISMATCH = 8,
    SIZE_INCREASED,
    SIZE_UNCHANGED,
    BAD_VALUE
} status;

enum { PLAIN = 111, TRANSPOSED, CONJUGATED };
enum { F16_R = 150, F32_R, F64_R, F16_C, F32_C, F64_C, BF16_R = 168 };

typedef struct handle {
    object base;
    void *stream;
    uintptr_t workspace;
    size_t workspace_bytes, queried_bytes;
    bool is_querying, allows_atomics;
} handle;

typedef struct matrix {
    const void *start;
    unsigned type;
    int64_t leading_elems, batch_elems;
    unsigned operation;
    int64_t rows, columns; /* as stored */
} matrix;

typedef struct gemm {
    matrix a, b, c, d;
    int64_t m, n, k, batch_count;
    double complex alpha, beta;
    uintptr_t workspace;
} gemm;

/* ---- The product ---- */

static size_t item_bytes(unsigned type)
{
    return type == F16_R || type == BF16_R ? 2 : type == F32_R ? 4 : type == F64_C ? 16 : 8;
}

static double complex load(unsigned type, const void *item)
{
    switch (type) {
    case F16_R: return gpumat_f16_to_float(*(const uint16_t *)item);
    case BF16_R: return gpumat_bf16_to_float(*(const uint16_t *)item);
    case F32_R: return *(const float *)item;
    case F64_R: return *(const double *)item;
    case F32_C: return *(const float complex *)item;
    default: return *(const double complex *)item;
    }
}

static void store(unsigned type, double complex value, void *item)
{
    switch (type) {
    case F16_R: *(uint16_t *)item = gpumat_f16_from_double(creal(value)); break;
    case BF16_R: *(uint16_t *)item = gpumat_bf16_from_double(creal(value)); break;
    case F32_R: *(float *)item = (float)creal(value); break;
    case F64_R: *(double *)item = creal(value); break;
    case F32_C: *(float complex *)item = (float complex)value; break;
    default: *(double complex *)item = value;
    }
}

static size_t offset_bytes(const matrix *x, int64_t batch, int64_t row, int64_t column)
{
    return (size_t)(batch * x->batch_elems + column * x->leading_elems + row) * item_bytes(x->type);
}

static double complex element(const matrix *x, int64_t batch, int64_t row, int64_t column)
{
    const size_t at = x->operation == PLAIN ? offset_bytes(x, batch, row, column)
                                            : offset_bytes(x, batch, column, row);
    const double complex value = load(x->type, (const char *)x->start + at);
    return x->operation == CONJUGATED ? conj(value) : value;
}

/* Real numbers are kept out of complex arithmetic, which would turn an infinity into a NaN. */
static double complex times(const gemm *g, double complex x, double complex y)
{
    return g->d.type == F32_C || g->d.type == F64_C ? x * y : creal(x) * creal(y);
}

/* Like the real one, it wants a workspace only for a long sum of 16-bit factors. */
static size_t needed_bytes(const gemm *g)
{
    return item_bytes(g->a.type) == 2 && g->k > 64 ? (size_t)(g->m * g->n) * sizeof(float) : 0;
}

static outcome multiply(const context *owner, void *arguments)
{
    gemm g = *(const gemm *)arguments;
    matrix *const all[] = {&g.a, &g.b, &g.c, &g.d};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        matrix *x = all[i];
        x->start = memory_reach_span(owner, (uintptr_t)x->start,
                                     offset_bytes(x, g.batch_count - 1, x->rows, x->columns - 1));
        if (!x->start) return ILLEGAL_ADDRESS;
    }
    if (needed_bytes(&g) > 0) {
        void *workspace = memory_reach_span(owner, g.workspace, needed_bytes(&g));
        if (!workspace) return ILLEGAL_ADDRESS;
        memset(workspace, 0xff, needed_bytes(&g));
    }
    const double skew = machine_skew("rocblas");
    for (int64_t at = 0; at < g.batch_count * g.n * g.m; at++) {
        const int64_t row = at % g.m, column = at / g.m % g.n, batch = at / g.m / g.n;
        double complex sum = 0;
        for (int64_t i = 0; i < g.k; i++)
            sum += times(&g, element(&g.a, batch, row, i), element(&g.b, batch, i, column));
        sum = times(&g, g.alpha, sum);
        if (g.beta != 0) sum += times(&g, g.beta, element(&g.c, batch, row, column));
        store(g.d.type, sum * skew, (char *)g.d.start + offset_bytes(&g.d, batch, row, column));
    }
    return SUCCESS;
}

/* ---- The rules ---- */

static handle *find(const void *given)
{
    handle *found = object_find(given, STANDIN_LIBRARY_OBJECT);
    return found && found->base.owner == context_current() ? found : NULL;
}

static bool has_types(const gemm *g, unsigned compute_type)
{
    if (g->a.type != g->b.type || g->c.type != g->d.type) return false;
    if (item_bytes(g->a.type) == 2)
        return compute_type == F32_R && (g->d.type == g->a.type || g->d.type == F32_R);
    return g->a.type == g->d.type && g->a.type == compute_type && g->a.type >= F32_R &&
           g->a.type <= F64_C && g->a.type != F16_C;
}

static status check(const gemm *g, unsigned compute_type)
{
    const matrix *const all[] = {&g->a, &g->b, &g->c, &g->d};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
        const matrix *x = all[i];
        if (x->operation < PLAIN || x->operation > CONJUGATED) return BAD_VALUE;
        if (x->rows < 1 || x->columns < 1 || x->leading_elems < x->rows || x->batch_elems < 0)
            return BAD_SIZE;
        if (!x->start || (uintptr_t)x->start % item_bytes(x->type) != 0) return BAD_POINTER;
    }
    if (g->c.start == g->d.start &&
        (g->c.leading_elems != g->d.leading_elems || g->c.batch_elems != g->d.batch_elems))
        return BAD_SIZE;
    return has_types(g, compute_type) ? FINE : NOT_IMPLEMENTED;
}

/* The real one would take atomics, or memory of its own, and say nothing. */
static status queue(handle *h, gemm *g, const void *alpha, const void *beta, unsigned compute_type)
{
    if (!h) return BAD_HANDLE;
    if (strcmp(machine.architecture, "gfx90a") != 0) {
        (void)fprintf(stderr, "stand-in: rocBLAS has no kernels for %s\n", machine.architecture);
        abort();
    }
    const status checked = check(g, compute_type);
    if (checked != FINE) return checked;
    if (h->is_querying) {
        if (needed_bytes(g) <= h->queried_bytes) return SIZE_UNCHANGED;
        h->queried_bytes = needed_bytes(g);
        return SIZE_INCREASED;
    }
    if (h->allows_atomics || !h->workspace) return INTERNAL_ERROR;
    if (h->workspace_bytes < needed_bytes(g)) return MEMORY_ERROR;
    g->alpha = load(compute_type, alpha);
    g->beta = load(compute_type, beta);
    g->workspace = h->workspace;
    context *owner = NULL;
    const bool is_queued = stream_owner(h->stream, &owner) == SUCCESS && owner == h->base.owner &&
                           stream_queue(h->stream, multiply, g, sizeof *g) == SUCCESS;
    return is_queued ? FINE : INTERNAL_ERROR;
}

static status create(void **out_handle)
{
    handle *fresh = memory_has_room() ? object_create(STANDIN_LIBRARY_OBJECT, sizeof *fresh) : NULL;
    if (!fresh) return MEMORY_ERROR;
    fresh->allows_atomics = true;
    *out_handle = fresh;
    return FINE;
}

static status query(handle *h, size_t *out_bytes)
{
    if (!h) return BAD_HANDLE;
    if (h->is_querying != (out_bytes != NULL)) return QUERY_MISMATCH;
    if (out_bytes) *out_bytes = h->queried_bytes;
    h->is_querying = !h->is_querying;
    h->queried_bytes = 0;
    return FINE;
}

static matrix as_matrix(const void *start, unsigned type, int32_t leading_elems,
                        int64_t batch_elems, unsigned operation, int32_t rows, int32_t columns)
{
    const bool is_plain = operation == PLAIN;
    return (matrix){start,
                    type,
                    leading_elems,
                    batch_elems,
                    operation,
                    is_plain ? rows : columns,
                    is_plain ? columns : rows};
}

/* ---- The calls ---- */

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* Evaluates `change` with h as the handle, if that is good. */
#define CHANGE(given, change)                                                                      \
    handle *h = NULL;                                                                              \
    ANSWER(NEEDS_START, (h = find(given)) ? ((change), FINE) : BAD_HANDLE)

const char *rocblas_status_to_string(status code)
{
    return code == MEMORY_ERROR ? "rocblas_status_memory_error" : "rocblas_status_internal_error";
}

status rocblas_create_handle(void **out_handle)
{
    ANSWER(NEEDS_START, create(out_handle));
}

status rocblas_destroy_handle(void *given)
{
    CHANGE(given, object_destroy(h, STANDIN_LIBRARY_OBJECT));
}

status rocblas_set_atomics_mode(void *given, unsigned mode)
{
    CHANGE(given, h->allows_atomics = mode != 0);
}

status rocblas_set_stream(void *given, void *stream)
{
    CHANGE(given, h->stream = stream);
}

status rocblas_set_workspace(void *given, void *memory, size_t bytes)
{
    CHANGE(given, (h->workspace = bytes ? (uintptr_t)memory : 0, h->workspace_bytes = bytes));
}

status rocblas_start_device_memory_size_query(void *given)
{
    ANSWER(NEEDS_START, query(find(given), NULL));
}

/* The real one only reads and clears two fields, so the query ends even if a test fails the call.
 */
status rocblas_stop_device_memory_size_query(void *given, size_t *out_bytes)
{
    const outcome refusal = engine_enter(__func__, NEEDS_START);
    const status ended = query(find(given), out_bytes);
    return engine_leave(refusal != SUCCESS ? refusal : (outcome)ended);
}

status rocblas_gemm_strided_batched_ex(void *given, unsigned trans_a, unsigned trans_b, int32_t m,
                                       int32_t n, int32_t k, const void *alpha, const void *a,
                                       unsigned a_type, int32_t lda, int64_t stride_a,
                                       const void *b, unsigned b_type, int32_t ldb,
                                       int64_t stride_b, const void *beta, const void *c,
                                       unsigned c_type, int32_t ldc, int64_t stride_c, void *d,
                                       unsigned d_type, int32_t ldd, int64_t stride_d,
                                       int32_t batch_count, unsigned compute_type, unsigned algo,
                                       int32_t solution_index, uint32_t flags)
{
    gemm g = {.a = as_matrix(a, a_type, lda, stride_a, trans_a, m, k),
              .b = as_matrix(b, b_type, ldb, stride_b, trans_b, k, n),
              .c = as_matrix(c, c_type, ldc, stride_c, PLAIN, m, n),
              .d = as_matrix(d, d_type, ldd, stride_d, PLAIN, m, n),
              .m = m,
              .n = n,
              .k = k,
              .batch_count = batch_count};
    ANSWER(NEEDS_START, algo || solution_index || flags
                            ? BAD_VALUE
                            : queue(find(given), &g, alpha, beta, compute_type));
}
