#include "ops/reduce/scalar.h"

#include "common/item.h"
#include "simd/build.h"
#include "thread.h"

#include <math.h>

/* The functions here take the type as an argument, and where it is a constant compile to the code
 * for that type. A number is in the members that its type needs. */
typedef struct number {
    uint64_t bits;
    float re32, im32;
    double re64, im64;
} number;

SPECIALISED number load(const char *from, gpumat_dtype dtype)
{
    number x = {0};
    if (!gpumat_dtype_is_inexact(dtype)) x.bits = *(const uint64_t *)from;
    if (dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64) x.re32 = *(const float *)from;
    if (dtype == GPUMAT_F64 || dtype == GPUMAT_COMPLEX128) x.re64 = *(const double *)from;
    if (dtype == GPUMAT_COMPLEX64) x.im32 = ((const float *)from)[1];
    if (dtype == GPUMAT_COMPLEX128) x.im64 = ((const double *)from)[1];
    return x;
}

SPECIALISED void store(char *to, number x, gpumat_dtype dtype)
{
    if (!gpumat_dtype_is_inexact(dtype)) *(uint64_t *)to = x.bits;
    if (dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64) *(float *)to = x.re32;
    if (dtype == GPUMAT_F64 || dtype == GPUMAT_COMPLEX128) *(double *)to = x.re64;
    if (dtype == GPUMAT_COMPLEX64) ((float *)to)[1] = x.im32;
    if (dtype == GPUMAT_COMPLEX128) ((double *)to)[1] = x.im64;
}

SPECIALISED number multiply(number a, number b, gpumat_dtype dtype)
{
    if (!gpumat_dtype_is_complex(dtype))
        return (number){a.bits * b.bits, a.re32 * b.re32, 0, a.re64 * b.re64, 0};
    return (number){0, a.re32 * b.re32 - a.im32 * b.im32, a.re32 * b.im32 + a.im32 * b.re32,
                    a.re64 * b.re64 - a.im64 * b.im64, a.re64 * b.im64 + a.im64 * b.re64};
}

SPECIALISED bool is_nan(number x)
{
    return isnan(x.re32) || isnan(x.im32) || isnan(x.re64) || isnan(x.im64);
}

SPECIALISED bool is_less(number a, number b, gpumat_dtype dtype)
{
    switch (dtype) {
    case GPUMAT_I64: return (int64_t)a.bits < (int64_t)b.bits;
    case GPUMAT_U64: return a.bits < b.bits;
    case GPUMAT_F32: return a.re32 < b.re32;
    case GPUMAT_F64: return a.re64 < b.re64;
    case GPUMAT_COMPLEX64: return a.re32 < b.re32 || (a.re32 == b.re32 && a.im32 < b.im32);
    default: return a.re64 < b.re64 || (a.re64 == b.re64 && a.im64 < b.im64);
    }
}

SPECIALISED bool beats(number a, number b, gpumat_join join, gpumat_dtype dtype)
{
    if (is_nan(b)) return false;
    return (join == GPUMAT_JOIN_MIN ? is_less(a, b, dtype) : is_less(b, a, dtype)) || is_nan(a);
}

SPECIALISED number joined(number a, number b, gpumat_join join, gpumat_dtype dtype)
{
    if (join == GPUMAT_JOIN_ADD)
        return (number){a.bits + b.bits, a.re32 + b.re32, a.im32 + b.im32, a.re64 + b.re64,
                        a.im64 + b.im64};
    if (join == GPUMAT_JOIN_MULTIPLY) return multiply(a, b, dtype);
    return beats(b, a, join, dtype) ? b : a;
}

/* These end in a call whose last argument is the type, as a constant. */
#define FOR_COMPLEX_TYPE(dtype, function, ...)                                                     \
    ((dtype) == GPUMAT_COMPLEX64 ? function(__VA_ARGS__, GPUMAT_COMPLEX64)                         \
                                 : function(__VA_ARGS__, GPUMAT_COMPLEX128))
#define FOR_TYPE(dtype, function, ...)                                                             \
    ((dtype) == GPUMAT_F32   ? function(__VA_ARGS__, GPUMAT_F32)                                   \
     : (dtype) == GPUMAT_F64 ? function(__VA_ARGS__, GPUMAT_F64)                                   \
     : (dtype) == GPUMAT_I64 ? function(__VA_ARGS__, GPUMAT_I64)                                   \
     : (dtype) == GPUMAT_U64 ? function(__VA_ARGS__, GPUMAT_U64)                                   \
                             : FOR_COMPLEX_TYPE(dtype, function, __VA_ARGS__))

/* ---- The order of complex numbers ---- */

SPECIALISED number term_at(const char *from, gpumat_term term, gpumat_dtype dtype)
{
    const number x = load(from, dtype);
    const bool truth = x.re32 != 0 || x.im32 != 0 || x.re64 != 0 || x.im64 != 0;
    return term == GPUMAT_TERM_NONZERO ? (number){0, truth, 0, truth, 0} : x;
}

SPECIALISED void reduce_line(char *out, const char *from, int64_t step_bytes, int64_t count,
                             gpumat_fold_method method, gpumat_dtype dtype)
{
    number best = term_at(from, method.term, dtype);
    for (int64_t i = 1; i < count; i++) {
        const number x = term_at(from + i * step_bytes, method.term, dtype);
        if (beats(x, best, method.join, dtype)) best = x;
    }
    store(out, best, dtype);
}

static void reduce_rows(void *out, const cpu_block *x, const cpu_block *y,
                        const gpumat_fold_method *method)
{
    (void)y;
    const int64_t bytes = dtype_bytes(method->work_dtype);
    for (int64_t row = 0; row < x->rows; row++)
        FOR_COMPLEX_TYPE(method->work_dtype, reduce_line, (char *)out + row * bytes,
                         x->data + row * x->pitch_bytes, bytes, x->columns, *method);
}

static void reduce_columns(void *out, const cpu_block *x, const cpu_block *y,
                           const gpumat_fold_method *method)
{
    (void)y;
    const int64_t bytes = dtype_bytes(method->work_dtype);
    for (int64_t at = 0; at < x->columns * bytes; at += bytes)
        FOR_COMPLEX_TYPE(method->work_dtype, reduce_line, (char *)out + at, x->data + at,
                         x->pitch_bytes, x->rows, *method);
}

SPECIALISED int compare_as(const char *a, const char *b, gpumat_join join, gpumat_dtype dtype)
{
    const number x = load(a, dtype), y = load(b, dtype);
    return beats(x, y, join, dtype) - beats(y, x, join, dtype);
}

static int compare(const char *a, const char *b, const gpumat_fold_method *method)
{
    return FOR_COMPLEX_TYPE(method->work_dtype, compare_as, a, b, method->join);
}

static int64_t locate(const char *elements, int64_t step_bytes, const char *winner,
                      const gpumat_fold_method *method)
{
    int64_t position = 0;
    while (compare(winner, elements + position * step_bytes, method) > 0) position++;
    return position;
}

static void search_rows(char *winners, int64_t *places, const cpu_block *x,
                        const gpumat_fold_method *method)
{
    const int64_t bytes = dtype_bytes(method->work_dtype);
    reduce_rows(winners, x, x, method);
    for (int64_t i = 0; i < x->rows; i++)
        places[i] = locate(x->data + i * x->pitch_bytes, bytes, winners + i * bytes, method);
}

static void locate_in_columns(int64_t *out, const cpu_block *x, const char *winners,
                              const gpumat_fold_method *method)
{
    const int64_t bytes = dtype_bytes(method->work_dtype);
    for (int64_t i = 0; i < x->columns; i++)
        out[i] = locate(x->data + i * bytes, x->pitch_bytes, winners + i * bytes, method);
}

const cpu_reduce_kernels cpu_reduce_complex_order = {reduce_rows, reduce_columns,    compare,
                                                     search_rows, locate_in_columns, NULL};

/* ---- Finishing ---- */

static double finished(double part, const gpumat_fold_method *method)
{
    if (method->divides) part /= (double)method->divisor;
    return method->takes_root ? sqrt(part) : part;
}

void cpu_reduce_finish(char *results, int64_t count, const gpumat_fold_method *method)
{
    if (!method->divides && !method->takes_root) return;
    const gpumat_dtype dtype = method->work_dtype;
    const int64_t parts = gpumat_dtype_is_complex(dtype) ? 2 * count : count;
    for (int64_t i = 0; i < parts; i++)
        if (dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64)
            ((float *)results)[i] = (float)finished(((float *)results)[i], method);
        else
            ((double *)results)[i] = finished(((double *)results)[i], method);
}

/* ---- Scanning ---- */

enum { SCAN_AHEAD_BYTES = 2048 };

SPECIALISED void scan_as(char *out, const char *in, int64_t count, const char *carry,
                         gpumat_join join, gpumat_dtype dtype)
{
    const int64_t bytes = dtype_bytes(dtype);
    number running = load(in, dtype);
    if (carry) running = joined(load(carry, dtype), running, join, dtype);
    store(out, running, dtype);
    int64_t at = bytes;
    /* A line takes so many instructions that the processor would have few misses in flight. */
    for (; at + CPU_LINE_BYTES <= count * bytes; at += CPU_LINE_BYTES) {
        cpu_prefetch((uintptr_t)in + (uintptr_t)(at + SCAN_AHEAD_BYTES), 1);
        cpu_prefetch((uintptr_t)out + (uintptr_t)(at + SCAN_AHEAD_BYTES), 1);
        for (int64_t byte = at; byte < at + CPU_LINE_BYTES; byte += bytes) {
            running = joined(running, load(in + byte, dtype), join, dtype);
            store(out + byte, running, dtype);
        }
    }
    for (; at < count * bytes; at += bytes) {
        running = joined(running, load(in + at, dtype), join, dtype);
        store(out + at, running, dtype);
    }
}

void cpu_scan_line(char *out, const char *in, int64_t count, const char *carry,
                   const gpumat_fold_method *method)
{
    FOR_TYPE(method->work_dtype, scan_as, out, in, count, carry, method->join);
}
