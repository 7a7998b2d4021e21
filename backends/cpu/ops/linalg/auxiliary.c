/* The light work round a solver's steps: triangles, scaling, determinants, pivots and failures. */
#include "arithmetic.h"
#include "common/item.h"
#include "copy/kernels.h"
#include "fault.h"
#include "ops/linalg/kernels.h"
#include "pool.h"
#include "registry.h"
#include "stream.h"

#include <gpumat/routes/linalg_auxiliary.h>

#include <math.h>
#include <string.h>

enum { TINY_SIDE = 8, TINY_AT_ONCE = 64 };

typedef struct auxiliary_job {
    gpumat_auxiliary_descriptor work;
    const cpu_linalg_kernels *kernels;
    cpu_move_kernel *const *move;
    uint32_t threads;
    bool is_complex;
    int64_t item_bytes, real_bytes;
    char *operands[GPUMAT_AUXILIARY_MAX_OPERANDS];
} auxiliary_job;

/* ---- Elements ---- */

typedef struct number {
    double re, im;
} number;

static char *element_at(const auxiliary_job *job, int operand, int64_t item_bytes, int64_t index,
                        int64_t row, int64_t column)
{
    const int64_t *strides = job->work.stride_elems[operand];
    return job->operands[operand] +
           (index * strides[0] + row * strides[1] + column * strides[2]) * item_bytes;
}

static int32_t *integer_at(const auxiliary_job *job, int operand, int64_t index, int64_t row)
{
    return (int32_t *)element_at(job, operand, sizeof(int32_t), index, row, 0);
}

static double read_real(const auxiliary_job *job, const char *from)
{
    return job->real_bytes == 4 ? *(const float *)from : *(const double *)from;
}

static void write_real(const auxiliary_job *job, char *to, double value)
{
    if (job->real_bytes == 4)
        *(float *)to = (float)value;
    else
        *(double *)to = value;
}

static number read_pivot(const auxiliary_job *job, int operand, int64_t index, int64_t j)
{
    const char *from = element_at(job, operand, job->item_bytes, index, j, j);
    return (number){read_real(job, from),
                    job->is_complex ? read_real(job, from + job->real_bytes) : 0};
}

static void write_number(const auxiliary_job *job, char *to, number value)
{
    write_real(job, to, value.re);
    if (job->is_complex) write_real(job, to + job->real_bytes, value.im);
}

/* Bytes from one matrix of an operand to the next. */
static int64_t apart_in(const auxiliary_job *job, int operand, int64_t item_bytes)
{
    return job->work.stride_elems[operand][0] * item_bytes;
}

/* Copies one element of each of so many matrices. */
static void move_across(const auxiliary_job *job, int64_t item_bytes, char *to, int64_t to_bytes,
                        const char *from, int64_t from_bytes, int64_t count)
{
    job->move[__builtin_ctzll((uint64_t)item_bytes)](to, (cpu_strides){0, to_bytes}, from,
                                                     (cpu_strides){0, from_bytes}, 1, count);
}

/* ---- Parts of a matrix ---- */

static void extract_range(const auxiliary_job *job, char *to, const char *from, int64_t begin,
                          int64_t end, gpumat_extracted part)
{
    if (begin == end) return;
    const int64_t at = begin * job->item_bytes, bytes = (end - begin) * job->item_bytes;
    if (part == GPUMAT_EXTRACTED_ONE)
        write_number(job, to + at, (number){1, 0});
    else if (part == GPUMAT_EXTRACTED_ZERO)
        memset(to + at, 0, (size_t)bytes);
    else if (to != from)
        memcpy(to + at, from + at, (size_t)bytes);
    if (!job->work.is_conjugated || !job->is_complex) return;
    for (int64_t i = at + job->real_bytes; i < at + bytes; i += job->item_bytes)
        write_real(job, to + i, -read_real(job, to + i));
}

static void extract(const auxiliary_job *job, int64_t index, int64_t row)
{
    const gpumat_auxiliary_descriptor *work = &job->work;
    const char *from = element_at(job, 0, job->item_bytes, index, row, 0);
    char *to = element_at(job, 1, job->item_bytes, index, row, 0);
    const int64_t diagonal = cpu_min(row, work->columns), past = cpu_min(row + 1, work->columns);
    extract_range(job, to, from, 0, diagonal, work->below);
    extract_range(job, to, from, diagonal, past, work->diagonal);
    extract_range(job, to, from, past, work->columns, work->above);
}

static bool extract_tiny(const auxiliary_job *job, int64_t first, int64_t count)
{
    const gpumat_auxiliary_descriptor *work = &job->work;
    const int64_t item_bytes = job->item_bytes;
    if (work->is_conjugated && job->is_complex) return false;
    double constants[2][2] = {{0}};
    write_real(job, (char *)constants[1], 1);
    for (int64_t i = 0; i < work->rows; i++)
        for (int64_t j = 0; j < work->columns; j++) {
            const gpumat_extracted part = j < i   ? work->below
                                          : j > i ? work->above
                                                  : work->diagonal;
            const bool is_kept = part == GPUMAT_EXTRACTED_KEPT;
            char *to = element_at(job, 1, item_bytes, first, i, j);
            const char *from = is_kept ? element_at(job, 0, item_bytes, first, i, j)
                                       : (const char *)constants[part == GPUMAT_EXTRACTED_ONE];
            if (to != from)
                move_across(job, item_bytes, to, apart_in(job, 1, item_bytes), from,
                            is_kept ? apart_in(job, 0, item_bytes) : 0, count);
        }
    return true;
}

/* ---- Scaling ---- */

static cpu_matrix matrix_at(const auxiliary_job *job, int operand, int64_t index)
{
    const int64_t *strides = job->work.stride_elems[operand];
    return (cpu_matrix){element_at(job, operand, job->item_bytes, index, 0, 0),
                        {strides[1] * job->item_bytes, strides[2] * job->item_bytes}};
}

static bool has_row(const auxiliary_job *job, int operand, int64_t row)
{
    return row < job->work.extent[operand][1];
}

/* NULL if the operand is absent. */
static char *factor_at(const auxiliary_job *job, int operand, int64_t index, int64_t row)
{
    return has_row(job, operand, row) ? element_at(job, operand, job->real_bytes, index, row, 0)
                                      : NULL;
}

static void equilibrate(const auxiliary_job *job, int64_t index)
{
    enum { A, B, FACTORS, VERDICTS };
    const gpumat_auxiliary_descriptor *work = &job->work;
    if (has_row(job, VERDICTS, 0)) *integer_at(job, VERDICTS, index, 0) = 0;
    if (!job->kernels->equilibrate(matrix_at(job, A, index), work->rows, work->columns, work->low,
                                   work->high, factor_at(job, FACTORS, index, 0)))
        return;
    for (int64_t other = index; other < work->extent[B][0]; other += work->batch)
        for (int64_t row = 0; has_row(job, B, row); row++)
            job->kernels->scale_row(
                matrix_at(job, B, other), row, work->extent[B][2],
                read_real(job, element_at(job, FACTORS, job->real_bytes, index, row, 0)));
}

/* Whether an operand's matrices lie end to end, with no gaps. */
static bool is_dense(const auxiliary_job *job, int operand)
{
    const int64_t *strides = job->work.stride_elems[operand], *extent = job->work.extent[operand];
    const int64_t count = extent[1] * extent[2];
    return count > 0 && strides[0] == count && (strides[1] == 1 || strides[2] == 1 || count == 1) &&
           strides[1] >= 0 && strides[2] >= 0 &&
           (extent[1] - 1) * strides[1] + (extent[2] - 1) * strides[2] == count - 1;
}

static bool equilibrate_tiny(const auxiliary_job *job, int64_t first, int64_t count)
{
    enum { A, FACTORS = 2, VERDICTS };
    const gpumat_auxiliary_descriptor *work = &job->work;
    const cpu_batch a = {matrix_at(job, A, first),
                         apart_in(job, A, job->item_bytes),
                         work->rows,
                         work->columns,
                         work->dtype,
                         false};
    if (!is_dense(job, A) || !is_dense(job, FACTORS) ||
        !job->kernels->are_in_range(&a, count, work->low, work->high))
        return false;
    double one;
    write_real(job, (char *)&one, 1);
    move_across(job, job->real_bytes, factor_at(job, FACTORS, first, 0), job->real_bytes,
                (const char *)&one, 0, count * work->rows);
    if (has_row(job, VERDICTS, 0))
        move_across(job, sizeof(int32_t), (char *)integer_at(job, VERDICTS, first, 0),
                    apart_in(job, VERDICTS, sizeof(int32_t)), (const char *)&(int32_t){0}, 0,
                    count);
    return true;
}

static void unscale(const auxiliary_job *job, int64_t index, int64_t row)
{
    enum { X, OF_ROWS, OF_COLUMNS, LU, VERDICTS };
    const bool is_transposed = job->work.is_transposed;
    const char *whole = factor_at(job, is_transposed ? OF_COLUMNS : OF_ROWS, index, row);
    const char *own = factor_at(job, is_transposed ? OF_ROWS : OF_COLUMNS, index, 0);
    bool is_finite =
        job->kernels->unscale_row(matrix_at(job, X, index), row, job->work.columns,
                                  whole ? read_real(job, whole) : 1, own, !is_transposed);
    for (int64_t j = 0; row == 0 && has_row(job, LU, j); j++) {
        const number pivot = read_pivot(job, LU, index, j);
        is_finite &= isfinite(pivot.re) && isfinite(pivot.im);
    }
    if (!is_finite) __atomic_store_n(integer_at(job, VERDICTS, index, 0), -1, __ATOMIC_RELAXED);
}

static bool holds_nan(const auxiliary_job *job, int operand, int64_t index)
{
    for (int64_t row = 0; has_row(job, operand, row); row++)
        for (int64_t column = 0; column < job->work.extent[operand][2]; column++) {
            const char *from = element_at(job, operand, job->item_bytes, index, row, column);
            for (int64_t at = 0; at < job->item_bytes; at += job->real_bytes)
                if (isnan(read_real(job, from + at))) return true;
        }
    return false;
}

static void excuse_nans(const auxiliary_job *job, int64_t index)
{
    enum { VERDICTS = 3 };
    int32_t *verdict = integer_at(job, VERDICTS, index, 0);
    for (int operand = 0; operand < VERDICTS && *verdict < 0; operand++)
        if (holds_nan(job, operand, index)) *verdict = 0;
}

/* ---- Diagonals ---- */

static void find_zero_pivot(const auxiliary_job *job, int64_t index)
{
    int32_t info = 0;
    for (int64_t j = 0; j < job->work.columns && info == 0; j++) {
        const number pivot = read_pivot(job, 0, index, j);
        if (pivot.re == 0 && pivot.im == 0) info = (int32_t)j + 1;
    }
    *integer_at(job, 1, index, 0) = info;
}

/* fraction * 2^exponent, which no product overflows. */
typedef struct scaled {
    number fraction;
    int64_t exponent;
} scaled;

static inline number shifted(number x, int64_t exponent)
{
    const int bits = (int)cpu_max(-10000, cpu_min(exponent, 10000));
    return bits == 0 ? x : (number){ldexp(x.re, bits), ldexp(x.im, bits)};
}

/* Only where it is needed to keep a product of two in range. */
static inline scaled normalised(number x, int64_t exponent)
{
    const double size = fabs(x.re) > fabs(x.im) ? fabs(x.re) : fabs(x.im);
    const bool is_moderate = size > 0x1p-200 && size < 0x1p200;
    const int shift = !is_moderate && size > 0 && isfinite(size) ? ilogb(size) : 0;
    return (scaled){shifted(x, -shift), exponent + shift};
}

static int exponent_at(const auxiliary_job *job, int operand, int64_t index, int64_t row)
{
    const double factor = read_real(job, element_at(job, operand, job->real_bytes, index, row, 0));
    return factor == 1 ? 0 : ilogb(factor);
}

static scaled determinant_of(const auxiliary_job *job, int64_t index)
{
    scaled product = {{1, 0}, 0};
    for (int64_t j = 0; j < job->work.rows; j++) {
        const int scaled_by = exponent_at(job, 2, index, j) + exponent_at(job, 3, index, j);
        const scaled factor = normalised(read_pivot(job, 0, index, j), -scaled_by);
        const number x = product.fraction, y = factor.fraction;
        number z = job->is_complex ? (number){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re}
                                   : (number){x.re * y.re, 0};
        if (*integer_at(job, 1, index, j) != j + 1) z = (number){0 - z.re, 0 - z.im};
        product = normalised(z, product.exponent + factor.exponent);
    }
    if (product.fraction.re == 0 && product.fraction.im == 0)
        product.fraction = (number){0, 0}; /* never -0 */
    return product;
}

static void determinant(const auxiliary_job *job, int64_t index)
{
    const scaled whole = determinant_of(job, index);
    char *value = element_at(job, 4, job->item_bytes, index, 0, 0);
    const number x = whole.fraction;
    if (job->work.routine == GPUMAT_AUXILIARY_DETERMINANT) {
        write_number(job, value, shifted(x, whole.exponent));
        return;
    }
    const double size = hypot(x.re, x.im);
    write_number(job, value, size == 0 ? x : (number){x.re / size, x.im / size});
    write_real(job, element_at(job, 5, job->real_bytes, index, 0, 0),
               log(size) + (double)whole.exponent * M_LN2);
}

/* ---- Between LAPACK's pivots and info, and what users see ---- */

static cpu_fault_sink sink_at(const auxiliary_job *job, int operand)
{
    return (cpu_fault_sink){(gpumat_fault_record *)job->operands[operand], job->work.fault_subject};
}

static void report(const auxiliary_job *job, int64_t index)
{
    const gpumat_auxiliary_descriptor *work = &job->work;
    const int32_t info = *integer_at(job, 0, index, 0);
    if (info > 0)
        cpu_report_breakdown(sink_at(job, 2), work->status, work->cause, info - 1,
                             work->extent[0][0] > 1 ? index : -1);
    else if (info < 0 || *integer_at(job, 1, index, 0) != 0)
        cpu_report_breakdown(sink_at(job, 2), GPUMAT_NOT_CONVERGED, GPUMAT_CAUSE_NOT_FINITE, 0,
                             work->batch > 1 ? index : -1);
}

static void export_pivots(const auxiliary_job *job, int64_t index)
{
    for (int64_t j = 0; j < job->work.rows; j++) *integer_at(job, 0, index, j) -= 1;
}

static void import_pivots(const auxiliary_job *job, int64_t index)
{
    for (int64_t j = 0; j < job->work.rows; j++) {
        const int32_t row = *integer_at(job, 0, index, j);
        const bool is_inside = row >= 0 && row < job->work.rows;
        if (!is_inside) cpu_report_index(sink_at(job, 2), row, job->work.rows);
        *integer_at(job, 1, index, j) = (is_inside ? row : (int32_t)j) + 1;
    }
}

/* ---- The route ---- */

static const struct routine {
    void (*on_matrix)(const auxiliary_job *job, int64_t index);
    void (*on_row)(const auxiliary_job *job, int64_t index, int64_t row);
    /* A quicker way with some tiny matrices. If it gives false, it has changed nothing. */
    bool (*on_tiny)(const auxiliary_job *job, int64_t first, int64_t count);
    bool reports; /* so it keeps to one thread, and every run reports the same fault */
} routines[] = {
    [GPUMAT_AUXILIARY_EXTRACT] = {.on_row = extract, .on_tiny = extract_tiny},
    [GPUMAT_AUXILIARY_FIND_ZERO_PIVOT] = {.on_matrix = find_zero_pivot},
    [GPUMAT_AUXILIARY_DETERMINANT] = {.on_matrix = determinant},
    [GPUMAT_AUXILIARY_LOG_DETERMINANT] = {.on_matrix = determinant},
    [GPUMAT_AUXILIARY_REPORT] = {.on_matrix = report, .reports = true},
    [GPUMAT_AUXILIARY_EXPORT_PIVOTS] = {.on_matrix = export_pivots},
    [GPUMAT_AUXILIARY_IMPORT_PIVOTS] = {.on_matrix = import_pivots, .reports = true},
    [GPUMAT_AUXILIARY_EQUILIBRATE] = {.on_matrix = equilibrate, .on_tiny = equilibrate_tiny},
    [GPUMAT_AUXILIARY_UNSCALE] = {.on_row = unscale},
    [GPUMAT_AUXILIARY_EXCUSE_NANS] = {.on_matrix = excuse_nans}};

static void run_units(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const auxiliary_job *job = context;
    const struct routine *routine = &routines[job->work.routine];
    for (int64_t index = begin; routine->on_matrix && index < end; index++)
        routine->on_matrix(job, index);
    if (!routine->on_row || begin == end) return;
    for (int64_t unit = begin, index = begin / job->work.rows, row = begin % job->work.rows;
         unit < end; unit++) {
        routine->on_row(job, index, row);
        if (++row == job->work.rows) index++, row = 0;
    }
}

static void run_tiny(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    const auxiliary_job *job = context;
    const struct routine *routine = &routines[job->work.routine];
    const int64_t units_each = routine->on_row ? job->work.rows : 1;
    for (int64_t first = begin; first < end; first += TINY_AT_ONCE) {
        const int64_t count = cpu_min(TINY_AT_ONCE, end - first);
        if (!routine->on_tiny(job, first, count))
            run_units(context, first * units_each, (first + count) * units_each, worker);
    }
}

static void run_job(void *context)
{
    const auxiliary_job *job = context;
    const gpumat_auxiliary_descriptor *work = &job->work;
    const struct routine *routine = &routines[work->routine];
    const double row_ns =
        4 + (routine->on_row ? (double)(work->columns * job->item_bytes) / 16 : 0);
    const double work_ns = (double)work->batch * (double)work->rows * row_ns;
    const uint32_t threads = routine->reports ? 1 : cpu_threads_for(job->threads, work_ns);
    if (routine->on_tiny && work->batch >= TINY_SIDE &&
        cpu_max(work->rows, work->columns) <= TINY_SIDE) {
        cpu_parallel_for(threads, work->batch, TINY_AT_ONCE, run_tiny, context);
        return;
    }
    const int64_t units = work->batch * (routine->on_row ? work->rows : 1);
    cpu_parallel_for(threads, units, cpu_divide_up(units, 8 * (int64_t)threads), run_units,
                     context);
}

static gpumat_status run(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error)
{
    (void)state;
    auxiliary_job job = {.work = *(const gpumat_auxiliary_descriptor *)call->descriptor,
                         .threads = ((const cpu_device *)device)->threads};
    job.is_complex = gpumat_dtype_is_complex(job.work.dtype);
    job.kernels = cpu_linalg_kernels_for(((const cpu_device *)device)->simd, job.work.dtype);
    job.move = cpu_moves(((const cpu_device *)device)->simd)->move;
    job.item_bytes = dtype_bytes(job.work.dtype);
    job.real_bytes = dtype_bytes(gpumat_dtype_part(job.work.dtype));
    for (uint32_t i = 0; i < call->operand_count; i++)
        job.operands[i] = cpu_pointer(call->operands[i]);
    return cpu_stream_submit(stream, run_job, &job, sizeof job, error);
}

static gpumat_status plan_auxiliary(const cpu_device *device, gpumat_op op, const void *descriptor,
                                    gpumat_route *route, gpumat_error *error)
{
    (void)device, (void)op;
    const gpumat_auxiliary_descriptor *known = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *known) ||
        (size_t)known->routine >= sizeof routines / sizeof *routines)
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED, "the routine is newer than this plugin");
    route->name = "simd, auxiliary routines";
    route->run = run;
    return GPUMAT_OK;
}

CPU_REGISTER(plan_auxiliary, GPUMAT_OP_LINALG_AUXILIARY)
