/* a x = b, by a method that suits the matrix unless one is named. */
#include "files.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum method { LU, CHOLESKY, LSTSQ, MINNORM, CG, BICGSTAB, GMRES, UNNAMED } method;

static const struct {
    const char *option, *title;
    gpumat_iterative_method iteration;
} methods[] = {{"lu", .title = "LU"},
               {"cholesky", .title = "Cholesky"},
               {"lstsq", .title = "least squares"},
               {"minnorm", .title = "minimum-norm least squares"},
               {"cg", "conjugate gradients", GPUMAT_CG},
               {"bicgstab", "BiCGSTAB", GPUMAT_BICGSTAB},
               {"gmres", "GMRES", GPUMAT_GMRES}};

static const char *const preconditioners[] = {[GPUMAT_NO_PRECONDITIONER] = "none",
                                              [GPUMAT_JACOBI] = "jacobi",
                                              [GPUMAT_ILU0] = "ilu0",
                                              [GPUMAT_ILUT] = "ilut",
                                              [GPUMAT_IC0] = "ic0"};

typedef struct problem {
    method named, used;
    gpumat_iterative_options limits;
    gpumat_array *dense; /* a is this or the next */
    gpumat_sparse *sparse;
    gpumat_array *b, *x;
    int64_t iterations;
    int32_t rank;
} problem;

/* ---- Options and operands ---- */

static outcome option_method(const arguments *given, method *out_method)
{
    const char *name = option_value(given, "--method");
    *out_method = name ? LU : UNNAMED;
    while (*out_method < UNNAMED && strcmp(name, methods[*out_method].option) != 0) ++*out_method;
    if (!name || *out_method < UNNAMED) return DONE;
    return misuse("--method wants lu, cholesky, lstsq, minnorm, cg, bicgstab or gmres, not '%s'",
                  name);
}

static outcome option_preconditioner(const arguments *given, problem *p)
{
    const char *name = option_value(given, "--preconditioner");
    if (!name) return DONE;
    if (p->named == UNNAMED) p->named = GMRES;
    if (p->named < CG)
        return misuse("--preconditioner is for cg, bicgstab and gmres, not %s",
                      methods[p->named].option);
    for (size_t i = 0; i < sizeof preconditioners / sizeof *preconditioners; i++) {
        p->limits.preconditioner = (gpumat_preconditioner)i;
        if (strcmp(name, preconditioners[i]) == 0) return DONE;
    }
    return misuse("--preconditioner wants none, jacobi, ilu0, ilut or ic0, not '%s'", name);
}

/* A share lies between 0 and 1, and any other number is at least 1. */
static outcome option_bounded(const arguments *given, const char *name, bool is_share,
                              double *out_real)
{
    if (!option_value(given, name)) return DONE;
    TRY(option_real(given, name, out_real));
    if (is_share ? *out_real > 0 && *out_real < 1 : *out_real >= 1) return DONE;
    return misuse("%s wants a number %s, not '%s'", name,
                  is_share ? "between 0 and 1" : "of at least 1", option_value(given, name));
}

static outcome option_limits(const arguments *given, gpumat_iterative_options *limits)
{
    limits->size_bytes = sizeof *limits;
    TRY(option_integer(given, "--iterations", 1, INT64_MAX, &limits->max_iterations));
    TRY(option_integer(given, "--restart", 1, INT64_MAX, &limits->restart));
    TRY(option_bounded(given, "--tolerance", true, &limits->tolerance));
    TRY(option_bounded(given, "--drop", true, &limits->drop_tolerance));
    return option_bounded(given, "--fill", false, &limits->fill_factor);
}

static outcome check_shapes(const char *const *paths, gpumat_shape a, gpumat_shape b, method named)
{
    if (a.rank != 2)
        return fail("solve: '%s' is %s, not a matrix", paths[0], describe_shape(a).text);
    if (b.rank < 1 || b.rank > 2 || b.extent[0] != a.extent[0])
        return fail("solve: '%s' is %s, so '%s' must be a vector or a matrix of %" PRId64
                    " rows, but it is %s",
                    paths[0], describe_shape(a).text, paths[1], a.extent[0],
                    describe_shape(b).text);
    if (a.extent[0] == a.extent[1] || named == LSTSQ || named == MINNORM || named == UNNAMED)
        return DONE;
    return fail("solve: %s needs a square matrix, but '%s' is %s; lstsq and minnorm take any",
                methods[named].option, paths[0], describe_shape(a).text);
}

/* As in NumPy, integers count as f64. */
static gpumat_dtype solving_dtype(gpumat_dtype dtype)
{
    if (gpumat_dtype_is_integral(dtype)) return GPUMAT_F64;
    return gpumat_dtype_bits(dtype) == 16 ? GPUMAT_F32 : dtype;
}

static outcome load_problem(session *s, problem *p)
{
    contents a;
    TRY(load_contents(s, s->given.operands[0], &a));
    TRY(load_array(s, s->given.operands[1], &p->b));
    gpumat_shape shape = gpumat_array_shape(p->b);
    TRY(check_shapes(s->given.operands, a.shape, shape, p->named));
    p->used = p->named != UNNAMED ? p->named : a.shape.extent[0] == a.shape.extent[1] ? LU : LSTSQ;

    gpumat_dtype dtype;
    CALL(gpumat_dtype_promote(solving_dtype(a.dtype), solving_dtype(gpumat_array_dtype(p->b)),
                              &dtype));
    shape.extent[0] = a.shape.extent[1];
    TRY(cast_array(s, dtype, array_order(p->b), &p->b));
    TRY(new_array(s, dtype, shape, GPUMAT_ROW_MAJOR, &p->x));
    if (p->used >= CG || (a.list && p->used < LSTSQ))
        return contents_to_sparse(s, &a, dtype, &p->sparse);
    TRY(contents_to_array(s, &a, &p->dense));
    return cast_array(s, dtype, array_order(p->dense), &p->dense);
}

/* ---- Solving ---- */

static outcome iterate(session *s, problem *p)
{
    gpumat_iterative_report report;
    p->limits.method = methods[p->used].iteration;
    CALL(gpumat_iterative_solve(s->stream, p->sparse, p->b, &p->limits, p->x, &report));
    p->iterations = report.iterations;
    return DONE;
}

static outcome solve_sparse(session *s, problem *p)
{
    if (p->used >= CG) return iterate(s, p);
    const gpumat_direct_options options = {.size_bytes = sizeof options,
                                           .method = p->used == LU ? GPUMAT_DIRECT_LU
                                                                   : GPUMAT_DIRECT_CHOLESKY};
    const gpumat_status status = gpumat_direct_solve(s->stream, p->sparse, p->b, &options, p->x);
    if (status != GPUMAT_UNAVAILABLE || p->named != UNNAMED) return reported(status);

    complain("using BiCGSTAB in place of LU: %s", gpumat_last_error()->message);
    p->used = BICGSTAB;
    return iterate(s, p);
}

static outcome find_shortest(session *s, problem *p)
{
    gpumat_array *rank;
    TRY(new_array(s, GPUMAT_I32, GPUMAT_SCALAR_SHAPE, GPUMAT_ROW_MAJOR, &rank));
    CALL(gpumat_minimum_norm_solve(s->stream, p->dense, p->b, NULL, p->x, rank));
    return reported(gpumat_array_to_host(s->stream, rank, &p->rank, sizeof p->rank));
}

static outcome solve_dense(session *s, problem *p)
{
    if (p->used == MINNORM) return find_shortest(s, p);
    if (p->used == LU) return reported(gpumat_solve(s->stream, p->dense, p->b, p->x));
    if (p->used == LSTSQ) return reported(gpumat_least_squares(s->stream, p->dense, p->b, p->x));

    gpumat_array *lower;
    TRY(new_array(s, gpumat_array_dtype(p->dense), gpumat_array_shape(p->dense),
                  GPUMAT_COLUMN_MAJOR, &lower));
    CALL(gpumat_cholesky(s->stream, p->dense, lower));
    CALL(gpumat_stream_sync(s->stream));
    return reported(gpumat_cholesky_solve(s->stream, lower, p->b, p->x));
}

/* ---- Checking ---- */

static bool is_single(const gpumat_array *array)
{
    const gpumat_dtype dtype = gpumat_array_dtype(array);
    return dtype == GPUMAT_F32 || dtype == GPUMAT_COMPLEX64;
}

/* An array's real numbers, on the host. Zeroed, it stands for zeros. */
typedef struct reals {
    void *data;
    size_t count;
    bool are_floats;
} reals;

static outcome fetch_reals(session *s, const gpumat_array *array, reals *out_reals)
{
    const size_t bytes = (size_t)gpumat_array_count(array) * gpumat_array_item_bytes(array);
    out_reals->are_floats = is_single(array);
    out_reals->count = bytes / (out_reals->are_floats ? sizeof(float) : sizeof(double));
    TRY(new_buffer(s, bytes, &out_reals->data));
    return reported(gpumat_array_to_host(s->stream, array, out_reals->data, bytes));
}

static long double real_at(const reals *all, size_t i)
{
    if (!all->data) return 0;
    return all->are_floats ? ((const float *)all->data)[i] : ((const double *)all->data)[i];
}

/* |first - second|, or with NULL |first|, summed in a type whose squares cannot overflow. */
static outcome find_norm(session *s, const gpumat_array *first, const gpumat_array *second,
                         long double *out_norm)
{
    reals a, b = {0};
    TRY(fetch_reals(s, first, &a));
    if (second) TRY(fetch_reals(s, second, &b));
    long double sum = 0;
    for (size_t i = 0; i < a.count; i++) {
        const long double difference = real_at(&a, i) - real_at(&b, i);
        sum += difference * difference;
    }
    *out_norm = sqrtl(sum);
    return DONE;
}

/* |b - a x|. */
static outcome find_residual(session *s, const problem *p, long double *out_residual)
{
    gpumat_array *product;
    TRY(new_array(s, gpumat_array_dtype(p->b), gpumat_array_shape(p->b), array_order(p->b),
                  &product));
    CALL(p->sparse ? gpumat_spmm(s->stream, p->sparse, p->x, NULL, product)
                   : gpumat_matmul(s->stream, p->dense, p->x, product));
    return find_norm(s, p->b, product, out_residual);
}

/* Cholesky reads one triangle. However ill-conditioned the matrix, its residual is within rounding
 * of |a| |x|, unless the other triangle differs. */
static outcome check_symmetry(session *s, const problem *p, long double residual)
{
    long double a, x;
    TRY(find_norm(s, p->sparse ? gpumat_sparse_values(p->sparse) : p->dense, NULL, &a));
    TRY(find_norm(s, p->x, NULL, &x));
    if (!(residual > (is_single(p->x) ? 1e-4 : 1e-10) * a * x)) return DONE;
    return fail("solve: cholesky needs a symmetric or Hermitian matrix, and '%s' is not one",
                s->given.operands[0]);
}

static outcome report_residual(session *s, const problem *p)
{
    long double residual, b;
    TRY(find_residual(s, p, &residual));
    TRY(find_norm(s, p->b, NULL, &b));
    if (p->used == CHOLESKY) TRY(check_symmetry(s, p, residual));

    char effort[48] = "";
    if (p->used >= CG)
        snprintf(effort, sizeof effort, " in %" PRId64 " iteration%s", p->iterations,
                 p->iterations == 1 ? "" : "s");
    if (p->used == MINNORM) snprintf(effort, sizeof effort, ", with rank %" PRId32, p->rank);
    complain("solved by %s%s%s; relative residual %.3Lg",
             p->sparse && p->used < CG ? "sparse " : "", methods[p->used].title, effort,
             b > 0 ? residual / b : residual);
    return DONE;
}

static outcome run(session *s)
{
    problem p = {0};
    TRY(option_method(&s->given, &p.named));
    TRY(option_preconditioner(&s->given, &p));
    TRY(option_limits(&s->given, &p.limits));
    TRY(load_problem(s, &p));
    TRY(p.sparse ? solve_sparse(s, &p) : solve_dense(s, &p));
    CALL(gpumat_stream_sync(s->stream));
    TRY(report_residual(s, &p));
    return emit_array(s, p.x);
}

const command solve_command = {
    .name = "solve",
    .operands = "A B",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Solve A X = B, for a dense or sparse matrix.",
    .details =
        "The method is LU for a square matrix, and otherwise least squares. A .mtx file in\n"
        "coordinate form is sparse, and so is SciPy's .npz; without SuiteSparse, BiCGSTAB takes\n"
        "the place of their LU. With only a preconditioner named, the method is GMRES.\n"
        "minnorm takes a matrix of any rank, and gives the shortest of the closest solutions.\n"
        "The residual |B - A X| / |B| goes to standard error.\n",
    .options =
        (const option[]){
            {"--method", "NAME", "lu, cholesky, lstsq, minnorm, cg, bicgstab or gmres"},
            {"--preconditioner", "NAME", "none, jacobi (the default), ilu0, ilut or ic0"},
            {"--tolerance", "T", "where the iterations stop: 1e-8, or 1e-4 in single precision"},
            {"--iterations", "N", "the most that there may be: ten for each row"},
            {"--restart", "N", "gmres's iterations between two restarts: 30"},
            {"--drop", "T", "ilut drops entries under this share of their row's largest: 1e-4"},
            {"--fill", "F", "ilut's factors have at most this many times A's entries: 10"},
            {NULL, NULL, NULL},
        },
    .emits_array = true,
    .run = run,
};
