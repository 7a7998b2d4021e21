/* Sparse products and triangular solves, for a file that defines REAL_BITS. A row's terms are added
 * in order by one thread, so a result does not depend on the count of threads. */
#include "ops/sparse/simd/numbers.h"
#include "range.h"
#include "simd/complex.h"
#include "simd/partial.h"

enum {
    AT_ONCE = 4,   /* sums kept in registers at once: numbers, or vectors of them */
    STRETCH = 256, /* entries of a long row between two settlings */
    AHEAD = 256,   /* entries by which values and indices are prefetched */
    BAND = 128,    /* rows that are judged together */
    SHORT_ROW = 8
};

typedef struct scales {
    number alpha, beta;
    bool reads_target;
} scales;

SPECIALISED scales scales_of(const cpu_sparse_work *work)
{
    return (scales){{(real)work->alpha[0], (real)work->alpha[1]},
                    {(real)work->beta[0], (real)work->beta[1]},
                    (real)work->beta[0] != 0 || (real)work->beta[1] != 0};
}

SPECIALISED void finish(form f, scales by, void *target, int64_t at, number sum)
{
    number result = scaled(f, by.alpha, sum);
    if (by.reads_target) {
        const number kept = scaled(f, by.beta, number_at(f, target, at));
        result = (number){result.re + kept.re, result.im + kept.im};
    }
    set_number(f, target, at, result);
}

/* Times i. */
SPECIALISED vector turned(vector z)
{
    return swap_parts(z) * by_part(-1, 1);
}

SPECIALISED vector scaled_vector(form f, number factor, vector x)
{
    if (!f.is_complex || factor.im == 0) return factor.re * x;
    return factor.re * x + factor.im * turned(x);
}

SPECIALISED void finish_vector(form f, scales by, char *to, vector sum, int64_t reals)
{
    vector result = scaled_vector(f, by.alpha, sum);
    if (by.reads_target) result += scaled_vector(f, by.beta, load_first(to, reals));
    store_first(to, result, reals);
}

/* Such a row's entries, but for the last few, are added in parts that are settled as they go. */
SPECIALISED bool is_long(int64_t begin, int64_t end)
{
    return __builtin_expect(end - begin > STRETCH, 0);
}

SPECIALISED void settle_numbers(number *totals, number *parts, int64_t count)
{
    UNROLLED
    for (int64_t i = 0; i < count; i++) {
        CPU_SETTLE(totals[i].re, parts[i].re);
        CPU_SETTLE(totals[i].im, parts[i].im);
    }
}

/* CPU_SETTLE in each lane. */
SPECIALISED void settle_vector(vector *total, vector *part)
{
    const vector sum = *total + *part, lost = *part - (sum - *total);
    const __typeof__(lost == 0) is_finite = lost * 0 == 0;
    *total = sum;
    *part = (vector)((__typeof__(is_finite))lost & is_finite);
}

/* ---- One column, of unit stride ---- */

/* The place may lie past the array's end. */
SPECIALISED void prefetch(const void *array, int64_t offset_bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)offset_bytes));
}

SPECIALISED void add_entries(form f, const cpu_sparse_work *work, number *sums, int64_t begin,
                             int64_t end)
{
    for (int64_t k = begin; k < end; k++) {
        const int64_t top = index_at(f, work->indices, k) * f.width;
        UNROLLED
        for (int64_t j = 0; j < f.width; j++) {
            const number x = number_at(f, work->source, top + j);
            UNROLLED
            for (int64_t i = 0; i < f.height; i++)
                sums[i] = add_product(f, sums[i], value_at(f, work, k, i, j), x);
        }
    }
}

SPECIALISED void multiply_rows(form f, const cpu_sparse_work *work, scales by, int64_t begin,
                               int64_t end)
{
    const int64_t index_bytes = f.is_wide ? 8 : 4;
    const int64_t block_bytes = f.height * f.width * (REAL_BYTES << f.is_complex);
    int64_t k = index_at(f, work->offsets, begin), at = begin * f.height * work->to.row_elems;
    for (int64_t line = begin; line < end; line++) {
        prefetch(work->indices, (k + AHEAD) * index_bytes);
        if (!f.has_positions) prefetch(work->values, (k + AHEAD) * block_bytes);
        const int64_t stop = index_at(f, work->offsets, line + 1);
        number sums[AT_ONCE] = {{0, 0}};
        if (is_long(k, stop)) {
            number parts[AT_ONCE] = {{0, 0}};
            for (; stop - k > STRETCH; k += STRETCH) {
                add_entries(f, work, parts, k, k + STRETCH);
                settle_numbers(sums, parts, f.height);
            }
        }
        add_entries(f, work, sums, k, stop);
        k = stop;
        UNROLLED
        for (int64_t i = 0; i < f.height; i++, at += work->to.row_elems)
            finish(f, by, work->target, at, sums[i]);
    }
}

SPECIALISED int64_t length_of(form f, const cpu_sparse_work *work, int64_t line)
{
    return index_at(f, work->offsets, line + 1) - index_at(f, work->offsets, line);
}

/* Whether the ends of these rows would cost more in mispredicted branches than their entries. */
SPECIALISED bool are_ragged(form f, const cpu_sparse_work *work, int64_t begin, int64_t end)
{
    enum { SAMPLES = 16 };
    const int64_t entries = index_at(f, work->offsets, end) - index_at(f, work->offsets, begin);
    if (f.height > 1 || work->to.row_elems != 1 || end - begin < BAND || entries > BAND * SHORT_ROW)
        return false;
    int64_t changes = 0;
    for (int64_t line = begin; line < begin + SAMPLES; line++)
        changes += length_of(f, work, line) != length_of(f, work, line + 1);
    if (changes < SAMPLES / 2) return false;
    /* None may need settling. */
    for (int64_t line = begin; line < end; line += SAMPLES)
        if (is_long(index_at(f, work->offsets, line), index_at(f, work->offsets, line + SAMPLES)))
            return false;
    return true;
}

/* The same sums, in one loop over the entries. */
SPECIALISED void multiply_ragged(form f, const cpu_sparse_work *work, scales by, int64_t begin)
{
    const int64_t first = index_at(f, work->offsets, begin);
    const int64_t count = index_at(f, work->offsets, begin + BAND) - first;
    uint8_t starters[BAND * SHORT_ROW + 1]; /* the row that starts at each entry, or 0 */
    memset(starters, 0, (size_t)count);
#pragma GCC unroll 4
    for (int row = 0; row < BAND; row++)
        starters[index_at(f, work->offsets, begin + row) - first] = (uint8_t)row;

    real sums[2 * BAND];
    memset(sums, 0, (size_t)BAND * REAL_BYTES << f.is_complex);
    for (int64_t k = 0, row = 0; k < count; k++) {
        row = cpu_max(row, starters[k]);
        const number x = number_at(f, work->source, index_at(f, work->indices, first + k));
        set_number(f, sums, row,
                   add_product(f, number_at(f, sums, row), value_at(f, work, first + k, 0, 0), x));
    }
    char *target = (char *)work->target + (begin * REAL_BYTES << f.is_complex);
    for (int64_t at = 0; at < BAND * REAL_BYTES << f.is_complex; at += VECTOR_BYTES)
        finish_vector(f, by, target + at, load((const char *)sums + at), LANES);
}

SPECIALISED void multiply_vector(form f, const cpu_sparse_work *given, int64_t begin, int64_t end)
{
    const cpu_sparse_work copy = *given, *work = &copy; /* which no store can then change */
    const scales by = scales_of(work);
    for (int64_t stop; begin < end; begin = stop) {
        stop = cpu_min(begin + BAND, end);
        if (are_ragged(f, work, begin, stop))
            multiply_ragged(f, work, by, begin);
        else
            multiply_rows(f, work, by, begin, stop);
    }
}

/* ---- Several columns ---- */

SPECIALISED void add_numbers(form f, const cpu_sparse_work *work, number *sums, int64_t begin,
                             int64_t end, int64_t i, int64_t column, int count)
{
    for (int64_t k = begin; k < end; k++)
        for (int64_t j = 0; j < f.width; j++) {
            const number value = value_at(f, work, k, i, j);
            const int64_t row_at =
                (index_at(f, work->indices, k) * f.width + j) * work->from.row_elems;
            UNROLLED
            for (int c = 0; c < count; c++)
                sums[c] = add_product(
                    f, sums[c], value,
                    number_at(f, work->source, row_at + (column + c) * work->from.column_elems));
        }
}

/* Some columns of one row of the target, for a source in any layout. */
SPECIALISED void multiply_numbers(form f, const cpu_sparse_work *work, scales by, int64_t line,
                                  int64_t i, int64_t column, int count)
{
    number sums[AT_ONCE] = {{0, 0}};
    int64_t k = index_at(f, work->offsets, line);
    const int64_t stop = index_at(f, work->offsets, line + 1);
    if (is_long(k, stop)) {
        number parts[AT_ONCE] = {{0, 0}};
        for (; stop - k > STRETCH; k += STRETCH) {
            add_numbers(f, work, parts, k, k + STRETCH, i, column, count);
            settle_numbers(sums, parts, count);
        }
    }
    add_numbers(f, work, sums, k, stop, i, column, count);
    const int64_t row_at = (line * f.height + i) * work->to.row_elems;
    UNROLLED
    for (int c = 0; c < count; c++)
        finish(f, by, work->target, row_at + (column + c) * work->to.column_elems, sums[c]);
}

/* An entry's two parts each scale the source's reals, and the two sums are joined at the end. */
SPECIALISED void add_vectors(form f, const cpu_sparse_work *work, vector *by_re, vector *by_im,
                             int64_t begin, int64_t end, int64_t i, int64_t column, int count,
                             int64_t reals)
{
    const int64_t item_bytes = REAL_BYTES << f.is_complex;
    for (int64_t k = begin; k < end; k++)
        for (int64_t j = 0; j < f.width; j++) {
            const number value = value_at(f, work, k, i, j);
            const int64_t row = index_at(f, work->indices, k) * f.width + j;
            const char *from =
                (const char *)work->source + (row * work->from.row_elems + column) * item_bytes;
            UNROLLED
            for (int v = 0; v < count; v++) {
                const vector x =
                    reals == LANES ? load(from + v * VECTOR_BYTES) : load_first(from, reals);
                by_re[v] = multiply_add(broadcast((const char *)&value.re), x, by_re[v]);
                if (f.is_complex)
                    by_im[v] = multiply_add(broadcast((const char *)&value.im), x, by_im[v]);
            }
        }
}

/* As multiply_numbers, for `count` vectors of columns, where the rows of both are contiguous. A
 * single vector may have fewer reals than lanes. */
SPECIALISED void multiply_vectors(form f, const cpu_sparse_work *work, scales by, int64_t line,
                                  int64_t i, int64_t column, int count, int64_t reals)
{
    vector by_re[AT_ONCE] = {{0}}, by_im[AT_ONCE] = {{0}};
    const int64_t item_bytes = REAL_BYTES << f.is_complex;
    int64_t k = index_at(f, work->offsets, line);
    const int64_t stop = index_at(f, work->offsets, line + 1);
    if (is_long(k, stop)) {
        vector re_parts[AT_ONCE] = {{0}}, im_parts[AT_ONCE] = {{0}};
        for (; stop - k > STRETCH; k += STRETCH) {
            add_vectors(f, work, re_parts, im_parts, k, k + STRETCH, i, column, count, reals);
            UNROLLED
            for (int v = 0; v < count; v++) {
                settle_vector(&by_re[v], &re_parts[v]);
                if (f.is_complex) settle_vector(&by_im[v], &im_parts[v]);
            }
        }
    }
    add_vectors(f, work, by_re, by_im, k, stop, i, column, count, reals);

    char *to =
        (char *)work->target + ((line * f.height + i) * work->to.row_elems + column) * item_bytes;
    UNROLLED
    for (int v = 0; v < count; v++, to += VECTOR_BYTES)
        finish_vector(f, by, to, f.is_complex ? by_re[v] + turned(by_im[v]) : by_re[v], reals);
}

SPECIALISED void multiply_columns(form f, const cpu_sparse_work *given, int64_t begin, int64_t end)
{
    const cpu_sparse_work copy = *given, *work = &copy;
    const scales by = scales_of(work);
    const int64_t n = work->n, step = LANES >> f.is_complex;
    const bool has_rows = work->from.column_elems == 1 && work->to.column_elems == 1;
    const int64_t whole = has_rows ? n / step * step : 0;
    for (int64_t line = begin; line < end && whole > 0; line++)
        for (int64_t i = 0; i < f.height; i++) {
            int64_t column = 0;
            for (; column + AT_ONCE * step <= n; column += AT_ONCE * step)
                multiply_vectors(f, work, by, line, i, column, AT_ONCE, LANES);
            for (; column < whole; column += step)
                multiply_vectors(f, work, by, line, i, column, 1, LANES);
        }

    if (has_rows && n - whole > 1) {
        const int64_t reals = ((n - whole) << f.is_complex) % LANES;
        for (int64_t line = begin; line < end; line++)
            for (int64_t i = 0; i < f.height; i++)
                multiply_vectors(f, work, by, line, i, whole, 1, reals);
        return;
    }

    for (int64_t column = whole; column < n;) {
        const bool has_four = column + AT_ONCE <= n;
        for (int64_t line = begin; line < end; line++)
            for (int64_t i = 0; i < f.height; i++) {
                if (has_four)
                    multiply_numbers(f, work, by, line, i, column, AT_ONCE);
                else
                    multiply_numbers(f, work, by, line, i, column, 1);
            }
        column += has_four ? AT_ONCE : 1;
    }
}

/* ---- Solving ---- */

/* Each row is walked from its outer end, so the element that was solved last is needed last. */
SPECIALISED void solve_columns(form f, const cpu_sparse_work *given, int64_t column, int count)
{
    const cpu_sparse_work copy = *given, *work = &copy;
    const int64_t rows = work->a.rows, step = work->is_upper ? -1 : 1;
    const gpumat_sparse_dense to = work->to, from = work->from;
    for (int64_t left = rows, row = work->is_upper ? rows - 1 : 0; left > 0; left--, row += step) {
        number rest[AT_ONCE];
        UNROLLED
        for (int c = 0; c < count; c++)
            rest[c] =
                number_at(f, work->source, row * from.row_elems + (column + c) * from.column_elems);

        int64_t k = index_at(f, work->offsets, row + work->is_upper) - work->is_upper;
        const int64_t stop = index_at(f, work->offsets, row + !work->is_upper) - work->is_upper;
        for (int64_t known; k != stop && (row - (known = index_at(f, work->indices, k))) * step > 0;
             k += step) {
            const number value = value_at(f, work, k, 0, 0), negated = {-value.re, -value.im};
            UNROLLED
            for (int c = 0; c < count; c++)
                rest[c] =
                    add_product(f, rest[c], negated,
                                number_at(f, work->target,
                                          known * to.row_elems + (column + c) * to.column_elems));
        }
        UNROLLED
        for (int c = 0; c < count; c++)
            set_number(f, work->target, row * to.row_elems + (column + c) * to.column_elems,
                       work->has_unit_diagonal ? rest[c]
                                               : quotient(f, rest[c], value_at(f, work, k, 0, 0)));
    }
}

SPECIALISED void solve_range(form f, const cpu_sparse_work *work, int64_t begin, int64_t end)
{
    for (; begin + AT_ONCE <= end; begin += AT_ONCE) solve_columns(f, work, begin, AT_ONCE);
    for (; begin < end; begin++) solve_columns(f, work, begin, 1);
}

/* ---- Choosing a copy ----
 *
 * A short row has little work to hide overheads behind, so each form gets a function, and the
 * registers, to itself. */

#define WIDE (work->a.index_dtype == GPUMAT_I64)
#define POSITIONS work->a.has_positions
#define BLOCKS work->a.block_rows, work->a.block_columns
#define COPY(name, kernel, ...)                                                                    \
    __attribute__((noinline)) static void name(const cpu_sparse_work *work, int64_t begin,         \
                                               int64_t end)                                        \
    {                                                                                              \
        kernel((form){__VA_ARGS__}, work, begin, end);                                             \
    }

COPY(real_vector, multiply_vector, false, false, false, 1, 1)
COPY(real_vector_by_2, multiply_vector, false, false, false, 2, 2)
COPY(real_vector_by_3, multiply_vector, false, false, false, 3, 3)
COPY(real_vector_by_4, multiply_vector, false, false, false, 4, 4)
COPY(gathered_real_vector, multiply_vector, false, false, true, 1, 1)
COPY(wide_real_vector, multiply_vector, false, true, POSITIONS, 1, 1)
COPY(complex_vector, multiply_vector, true, false, false, 1, 1)
COPY(any_complex_vector, multiply_vector, true, WIDE, POSITIONS, 1, 1)
COPY(real_columns, multiply_columns, false, false, false, 1, 1)
COPY(any_real_columns, multiply_columns, false, WIDE, POSITIONS, BLOCKS)
COPY(complex_columns, multiply_columns, true, false, false, 1, 1)
COPY(any_complex_columns, multiply_columns, true, WIDE, POSITIONS, BLOCKS)
COPY(real_solve, solve_range, false, WIDE, POSITIONS, 1, 1)
COPY(complex_solve, solve_range, true, WIDE, POSITIONS, 1, 1)

static cpu_sparse_kernel *choose_product(const cpu_sparse_work *work)
{
    static cpu_sparse_kernel *const by_side[AT_ONCE + 1] = {NULL, real_vector, real_vector_by_2,
                                                            real_vector_by_3, real_vector_by_4};
    const int64_t side = work->a.block_rows == work->a.block_columns ? work->a.block_rows : 0;
    const bool is_plain = !WIDE && !POSITIONS,
               is_vector = work->n == 1 && work->from.row_elems == 1;
    if (gpumat_dtype_is_complex(work->a.dtype)) {
        if (side != 1) return any_complex_columns;
        if (!is_vector) return is_plain ? complex_columns : any_complex_columns;
        return is_plain ? complex_vector : any_complex_vector;
    }
    if (is_vector && is_plain && side >= 1 && side <= AT_ONCE) return by_side[side];
    if (is_vector && side == 1) return WIDE ? wide_real_vector : gathered_real_vector;
    return is_plain && side == 1 ? real_columns : any_real_columns;
}

static void multiply(const cpu_sparse_work *work, int64_t begin, int64_t end)
{
    choose_product(work)(work, begin, end);
}

static void solve(const cpu_sparse_work *work, int64_t begin, int64_t end)
{
    (gpumat_dtype_is_complex(work->a.dtype) ? complex_solve : real_solve)(work, begin, end);
}

const cpu_sparse_kernels BY_TYPE(SIMD(cpu_sparse_f32), SIMD(cpu_sparse_f64)) = {multiply, solve};
