/* GMRES, preconditioned on the right. A pass is one cycle. Arnoldi's process is classical
 * Gram-Schmidt done twice, which is as orthogonal as Householder's and needs one wait a step. The
 * small least-squares problem is on the host, and Givens rotations keep it triangular. */
#include "array/axes.h"
#include "base/checked.h"
#include "elementwise/copy.h"
#include "ops/iterative/methods.h"

#include <gpumat/transfer.h>

#include <math.h>
#include <stdlib.h>

/* The rows of the coefficients: each round's projections, and the square of what is left. */
enum { ROUNDS = 2, COEFFICIENT_ROWS = ROUNDS + 1 };

static gpumat_status create_rows(gpumat_plan *plan, const gpumat_array *model, int64_t count,
                                 gpumat_array *out_rows)
{
    const int64_t length = model->shape.extent[0], aligned = 16 * divide_up(length, 16);
    GPUMAT_TRY(arena_array(&plan->arena, model->dtype, GPUMAT_SHAPE(count, aligned), out_rows));
    axes_narrow(out_rows, 1, 0, length);
    return GPUMAT_OK;
}

static gpumat_status create(gpumat_plan *plan, krylov_system *system)
{
    krylov_vectors *v = &system->vectors;
    const int64_t restart = system->options.restart;
    GPUMAT_TRY(vectors_create(plan, system->a.dtype, system->a.order, restart, v));
    GPUMAT_TRY(create_rows(plan, &v->x, restart + 1, &v->basis));
    if (!system_is_diagonal(system)) GPUMAT_TRY(create_rows(plan, &v->x, restart, &v->directions));
    const gpumat_shape shape = GPUMAT_SHAPE(COEFFICIENT_ROWS * 4 * divide_up(restart, 4));
    return arena_array(&plan->arena, v->x.dtype, shape, &v->coefficients);
}

static gpumat_array part_of(const gpumat_array *array, int64_t start, int64_t count)
{
    gpumat_array part = *array;
    axes_narrow(&part, 0, start, count);
    return part;
}

/* ---- The least-squares problem ---- */

/* Takes (x, y) to (conj(cosine) x + sine y, cosine y - sine x). */
typedef struct rotation {
    double complex cosine;
    double sine;
} rotation;

typedef struct cycle {
    krylov_iteration *iteration;
    int64_t length;           /* the steps so far */
    double complex *triangle; /* column after column */
    double complex *sides;    /* the last is the residual */
    rotation *rotations;
    void *coefficients; /* as on the device */
} cycle;

static double complex *column_at(const cycle *c, int64_t j)
{
    return c->triangle + j * (j + 1) / 2;
}

static void rotate(rotation by, double complex *pair)
{
    const double complex x = pair[0], y = pair[1];
    pair[0] = conj(by.cosine) * x + by.sine * y;
    pair[1] = by.cosine * y - by.sine * x;
}

/* Takes in the next column of the Hessenberg matrix, whose last element is apart. False if it is
 * not finite, or within rounding of those before it. */
static bool admit_column(cycle *c, double below)
{
    const int64_t j = c->length;
    double complex *column = column_at(c, j);
    double norm = below;
    for (int64_t i = 0; i <= j; i++) norm = hypot(norm, cabs(column[i]));
    for (int64_t i = 0; i < j; i++) rotate(c->rotations[i], &column[i]);
    const double pivot = hypot(cabs(column[j]), below);
    if (!(pivot > vectors_epsilon(&c->iteration->system->vectors) * norm)) return false;

    c->rotations[j] = (rotation){column[j] / pivot, below / pivot};
    column[j] = pivot;
    rotate(c->rotations[j], &c->sides[j]);
    c->length++;
    return true;
}

/* Leaves the solution, negated, in the coefficients. False if their type cannot hold it. */
static bool back_substitute(const cycle *c)
{
    const krylov_vectors *v = &c->iteration->system->vectors;
    const gpumat_dtype dtype = v->x.dtype;
    const int64_t parts = sparse_parts(dtype);
    for (int64_t j = c->length - 1; j >= 0; j--) {
        const double complex *column = column_at(c, j), y = c->sides[j] / creal(column[j]);
        if (!vectors_can_hold(v, y)) return false;
        for (int64_t i = 0; i < j; i++) c->sides[i] -= column[i] * y;
        part_set(c->coefficients, dtype, j * parts, -creal(y));
        if (parts == 2) part_set(c->coefficients, dtype, j * parts + 1, -cimag(y));
    }
    return true;
}

/* ---- The basis ---- */

static gpumat_status project(const krylov_vectors *v, const gpumat_array *rows,
                             const gpumat_array *w, const gpumat_array *products)
{
    GPUMAT_TRY(vectors_queue_dots(v, rows, v->unit, w, v->unit));
    return vectors_launch(v, "add_products", products->shape, GPUMAT_ARGS(&v->partials, products));
}

static double complex coefficient_at(const cycle *c, gpumat_dtype dtype, int64_t at)
{
    if (sparse_parts(dtype) == 1) return part_get(c->coefficients, dtype, at);
    return part_get(c->coefficients, dtype, 2 * at) +
           part_get(c->coefficients, dtype, 2 * at + 1) * I;
}

/* Makes w orthogonal to the basis so far, and gives the next column, and w's norm. */
static gpumat_status orthogonalise(const cycle *c, const gpumat_array *w, double *out_norm)
{
    const krylov_vectors *v = &c->iteration->system->vectors;
    const int64_t count = c->length + 1, pitch = 4 * divide_up(count, 4);
    const gpumat_array basis = part_of(&v->basis, 0, count);
    for (int round = 0; round < ROUNDS; round++) {
        const gpumat_array products = part_of(&v->coefficients, round * pitch, count);
        GPUMAT_TRY(project(v, &basis, w, &products));
        GPUMAT_TRY(vectors_map(v, "subtract_rows", GPUMAT_ARGS(&basis, &products, w)));
    }
    const gpumat_array square = part_of(&v->coefficients, ROUNDS * pitch, 1);
    const gpumat_array all = part_of(&v->coefficients, 0, ROUNDS * pitch + 1);
    GPUMAT_TRY(project(v, w, w, &square));
    GPUMAT_TRY(gpumat_array_to_host(v->stream, &all, c->coefficients,
                                    (size_t)all.shape.extent[0] * all.item_bytes));
    for (int64_t i = 0; i < count; i++)
        column_at(c, c->length)[i] =
            coefficient_at(c, all.dtype, i) + coefficient_at(c, all.dtype, pitch + i);
    *out_norm = sqrt(creal(coefficient_at(c, all.dtype, ROUNDS * pitch)));
    return GPUMAT_OK;
}

static gpumat_status extend_basis(cycle *c, double norm)
{
    krylov_system *system = c->iteration->system;
    const krylov_vectors *v = &system->vectors;
    for (bool goes_on = true; goes_on && c->length < system->options.restart;) {
        const gpumat_array last = axes_select(&v->basis, 1, c->length);
        const gpumat_array next = axes_select(&v->basis, 1, c->length + 1);
        const gpumat_array z =
            system_is_diagonal(system) ? v->z : axes_select(&v->directions, 1, c->length);
        GPUMAT_TRY(vectors_map(v, "combine", GPUMAT_ARGS(1 / norm, &last, 0, &last)));
        GPUMAT_TRY(system_precondition(system, &last, &z));
        GPUMAT_TRY(system_multiply(system, &z, &next));
        GPUMAT_TRY(orthogonalise(c, &next, &norm));
        if (!admit_column(c, norm)) break;
        const double residual = cabs(c->sides[c->length]);
        goes_on = krylov_goes_on(c->iteration, 1, residual * residual);
    }
    return GPUMAT_OK;
}

static gpumat_status update_x(const cycle *c)
{
    krylov_system *system = c->iteration->system;
    krylov_vectors *v = &system->vectors;
    if (c->length == 0 || !back_substitute(c)) return GPUMAT_OK;
    gpumat_array y = part_of(&v->coefficients, 0, c->length);
    GPUMAT_TRY(
        gpumat_upload(v->stream, c->coefficients, (size_t)c->length * y.item_bytes, NULL, &y));
    if (!system_is_diagonal(system)) {
        const gpumat_array directions = part_of(&v->directions, 0, c->length);
        return vectors_map(v, "subtract_rows", GPUMAT_ARGS(&directions, &y, &v->x));
    }
    const gpumat_array basis = part_of(&v->basis, 0, c->length);
    GPUMAT_TRY(clear_view(v->stream, "iterative", &v->v));
    GPUMAT_TRY(vectors_map(v, "subtract_rows", GPUMAT_ARGS(&basis, &y, &v->v)));
    GPUMAT_TRY(system_precondition(system, &v->v, &v->z));
    return vectors_map(v, "combine", GPUMAT_ARGS(1, &v->z, 1, &v->x));
}

/* What was gained before a callback failed is kept. */
static gpumat_status run_cycle(cycle *c, double norm)
{
    const krylov_system *system = c->iteration->system;
    const krylov_vectors *v = &system->vectors;
    const int64_t restart = system->options.restart;
    GPUMAT_TRY(
        sparse_allocate("gmres", restart * (restart + 1) / 2, sizeof *c->triangle, &c->triangle));
    GPUMAT_TRY(sparse_allocate("gmres", restart + 1, sizeof *c->sides, &c->sides));
    GPUMAT_TRY(sparse_allocate("gmres", restart, sizeof *c->rotations, &c->rotations));
    GPUMAT_TRY(sparse_allocate("gmres", v->coefficients.shape.extent[0], v->x.item_bytes,
                               &c->coefficients));
    c->sides[0] = norm;
    const gpumat_array first = axes_select(&v->basis, 1, 0);
    GPUMAT_TRY(copy_view(v->stream, "iterative", &v->r, &first));
    GPUMAT_TRY(copy_view(v->stream, "iterative", &v->x, &v->p));
    const gpumat_status status = extend_basis(c, norm);
    if (status == GPUMAT_OK || system->callback_has_failed) GPUMAT_TRY(update_x(c));
    return status;
}

static gpumat_status pass(krylov_iteration *iteration, krylov_sums residual)
{
    cycle c = {.iteration = iteration};
    const gpumat_status status = run_cycle(&c, sqrt(residual.square));
    free(c.triangle);
    free(c.sides);
    free(c.rotations);
    free(c.coefficients);
    return status;
}

const krylov_method gmres_method = {"gmres", create, pass};
