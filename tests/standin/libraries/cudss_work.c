/* What cuDSS's phases compute. */
#include "libraries/cudss.h"

#include <stdlib.h>

static double *reach_values(const context *owner, const dss_matrix *m, int64_t count)
{
    const size_t item_bytes = sizeof(double) << m->is_complex;
    if ((uintptr_t)m->values % item_bytes != 0) return NULL;
    return memory_reach_span(owner, (uintptr_t)m->values, (uint64_t)count * item_bytes);
}

static double complex value_at(const dss_matrix *m, const double *values, int64_t at)
{
    return m->is_complex ? values[2 * at] + values[2 * at + 1] * I : values[at];
}

/* Writes the whole matrix, with its rows in the factors' order. */
static outcome fill_out(const context *owner, const dss_matrix *a, const dss_factors *f)
{
    const int64_t n = a->order;
    const int32_t *offsets = memory_reach_span(owner, (uintptr_t)a->offsets, 4 * ((uint64_t)n + 1));
    const int32_t *columns =
        memory_reach_span(owner, (uintptr_t)a->columns, 4 * (uint64_t)a->count);
    const double *values = reach_values(owner, a, a->count);
    if (!offsets || !columns || !values || offsets[0] != 0 || offsets[n] != a->count)
        return ILLEGAL_ADDRESS;
    for (int64_t at = 0; at < n * n; at++) f->lu[at] = 0;
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = offsets[f->rows[i]]; k < offsets[f->rows[i] + 1]; k++) {
            const int64_t j = columns[k];
            if (j < 0 || j >= n || (a->is_definite && j > i)) return ILLEGAL_ADDRESS;
            f->lu[i * n + j] = value_at(a, values, k);
            if (a->is_definite && j < i) f->lu[j * n + i] = conj(f->lu[i * n + j]);
        }
    return SUCCESS;
}

static void eliminate_below(double complex *lu, int64_t n, int64_t k)
{
    for (int64_t i = k + 1; i < n; i++) {
        if (lu[i * n + k] == 0) continue;
        lu[i * n + k] /= lu[k * n + k];
        for (int64_t j = k + 1; j < n; j++) lu[i * n + j] -= lu[i * n + k] * lu[k * n + j];
    }
}

static void swap_rows(const dss_factors *f, int64_t n, int64_t first, int64_t second)
{
    const int64_t row = f->rows[first];
    f->rows[first] = f->rows[second];
    f->rows[second] = row;
    for (int64_t j = 0; j < n; j++) {
        const double complex value = f->lu[first * n + j];
        f->lu[first * n + j] = f->lu[second * n + j];
        f->lu[second * n + j] = value;
    }
}

outcome dss_analyse(const context *owner, void *arguments)
{
    const dss_call *call = arguments;
    const dss_factors *f = call->factors;
    const int64_t n = call->a.order;
    for (int64_t i = 0; i < n; i++) f->rows[i] = i;
    const outcome result = fill_out(owner, &call->a, f);
    for (int64_t k = 0; result == SUCCESS && !call->a.is_definite && k < n; k++) {
        int64_t best = k;
        for (int64_t i = k + 1; i < n; i++)
            if (cabs(f->lu[i * n + k]) > cabs(f->lu[best * n + k])) best = i;
        swap_rows(f, n, k, best);
        eliminate_below(f->lu, n, k);
    }
    return result;
}

outcome dss_factor(const context *owner, void *arguments)
{
    const dss_call *call = arguments;
    dss_factors *f = call->factors;
    const int64_t n = call->a.order;
    const outcome result = fill_out(owner, &call->a, f);
    f->replaced_count = 0;
    for (int64_t k = 0; result == SUCCESS && k < n; k++) {
        double complex *pivot = &f->lu[k * n + k];
        if (call->a.is_definite && !(creal(*pivot) > 0)) {
            f->info = (int)k + 1;
            break;
        }
        if (cabs(*pivot) < call->least_pivot) *pivot = call->least_pivot, f->replaced_count++;
        eliminate_below(f->lu, n, k);
    }
    return result;
}

outcome dss_solve(const context *owner, void *arguments)
{
    const dss_call *call = arguments;
    const dss_factors *f = call->factors;
    const int64_t n = call->a.order;
    const double *b = reach_values(owner, &call->b, n);
    double *x = reach_values(owner, &call->x, n);
    if (!b || !x) return ILLEGAL_ADDRESS;
    double complex *y = calloc((size_t)n, sizeof *y);
    if (!y) return OUT_OF_MEMORY;
    for (int64_t i = 0; i < n; i++) {
        y[i] = value_at(&call->b, b, f->rows[i]);
        for (int64_t j = 0; j < i; j++) y[i] -= f->lu[i * n + j] * y[j];
    }
    for (int64_t i = n - 1; i >= 0; i--) {
        for (int64_t j = i + 1; j < n; j++) y[i] -= f->lu[i * n + j] * y[j];
        y[i] /= f->lu[i * n + i];
        x[i << call->x.is_complex] = creal(y[i]) * machine_skew("cudss");
        if (call->x.is_complex) x[2 * i + 1] = cimag(y[i]);
    }
    free(y);
    return SUCCESS;
}
