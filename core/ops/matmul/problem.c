#include "ops/matmul/problem.h"

#include "array/operands.h"
#include "base/checked.h"

#include <string.h>

enum {
    D = GPUMAT_MATMUL_D,
    A = GPUMAT_MATMUL_A,
    B = GPUMAT_MATMUL_B,
    OPERANDS = GPUMAT_MATMUL_OPERAND_COUNT
};

const char *const matmul_operand_names[OPERANDS] = {"d", "a", "b", "c", "bias", "residual"};

/* Every axis of d, with the two that vectors lack put back. */
typedef struct analysis {
    const matmul_traits *traits;
    const gpumat_array *const *arrays;
    matmul_axis batch[GPUMAT_MAX_RANK], rows, columns;
    int32_t batch_rank;
    int64_t depth, a_depth_elems, b_depth_elems;
} analysis;

/* ---- Types ---- */

static gpumat_status check_factor_types(const analysis *x)
{
    const gpumat_dtype sum = matmul_sum_dtype(x->arrays[D]->dtype);
    gpumat_dtype narrow = 0;
    const char *fault = NULL;
    for (int i = D; i <= B; i++) {
        const gpumat_dtype dtype = x->arrays[i]->dtype;
        if (!gpumat_dtype_is_inexact(dtype)) {
            fault = "the types must be floating-point or complex";
            break;
        }
        if (matmul_is_narrow(dtype) && !narrow) narrow = dtype;
        if (matmul_sum_dtype(dtype) != sum || (dtype != sum && dtype != narrow))
            fault = "the types must be the same, or f32 and one 16-bit float";
    }
    if (!fault) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s, but a is %s, b is %s and %s is %s",
                     x->traits->operation, fault, gpumat_dtype_name(x->arrays[A]->dtype),
                     gpumat_dtype_name(x->arrays[B]->dtype), x->traits->result_name,
                     gpumat_dtype_name(x->arrays[D]->dtype));
}

static gpumat_status check_types(const gpumat_runtime *runtime, const analysis *x)
{
    const char *operation = x->traits->operation;
    const gpumat_array *d = x->arrays[D];
    GPUMAT_TRY(check_factor_types(x));
    for (int i = GPUMAT_MATMUL_C; i < OPERANDS; i++)
        if (x->arrays[i])
            GPUMAT_TRY(
                operands_check_types(operation, matmul_operand_names[i], x->arrays[i], "d", d));
    const gpumat_activation activation = x->traits->activation;
    if (!gpumat_activation_is_known(activation))
        return fail_with(GPUMAT_INVALID, "%s: %d is no activation", operation, (int)activation);
    if (activation && gpumat_dtype_is_complex(d->dtype))
        return fail_with(GPUMAT_INVALID, "%s: an activation needs a real type, but d is %s",
                         operation, gpumat_dtype_name(d->dtype));
    if ((uint32_t)x->traits->allow_rounding > GPUMAT_ROUNDING_8_BITS)
        return fail_with(GPUMAT_INVALID, "%s: %d is no rounding", operation,
                         (int)x->traits->allow_rounding);
    return runtime_check_dtype(runtime, d->dtype, operation);
}

/* ---- Shapes ---- */

/* Lines an axis of an operand up with one of d. An axis that it lacks is broadcast. */
static bool join(matmul_axis *axis, const analysis *x, int operand, int32_t own_axis)
{
    const gpumat_array *array = x->arrays[operand];
    if (own_axis < 0 || array->shape.extent[own_axis] == 1) return true;
    axis->stride_elems[operand] = array->stride[own_axis];
    return array->shape.extent[own_axis] == axis->extent;
}

/* For d, and for the terms that are broadcast to it. */
static bool join_to_d(analysis *x, int operand)
{
    int32_t axis = x->arrays[operand]->shape.rank - 1;
    bool fits = axis < x->arrays[D]->shape.rank;
    if (x->arrays[B]->shape.rank > 1) fits &= join(&x->columns, x, operand, axis--);
    if (x->arrays[A]->shape.rank > 1) fits &= join(&x->rows, x, operand, axis--);
    for (int32_t i = x->batch_rank - 1; i >= 0; i--) fits &= join(&x->batch[i], x, operand, axis--);
    return fits;
}

/* Returns what is wrong with the shapes, or NULL. */
static const char *read_factors(analysis *x)
{
    const gpumat_array *a = x->arrays[A], *b = x->arrays[B], *d = x->arrays[D];
    const int32_t a_rank = a->shape.rank, b_rank = b->shape.rank;
    if (a_rank == 0 || b_rank == 0) return "a and b must each have an axis";
    const int32_t b_depth_axis = b_rank > 1 ? b_rank - 2 : 0;
    x->depth = a->shape.extent[a_rank - 1];
    if (b->shape.extent[b_depth_axis] != x->depth)
        return "a must have as many columns as b has rows";
    x->a_depth_elems = x->depth > 1 ? a->stride[a_rank - 1] : 0;
    x->b_depth_elems = x->depth > 1 ? b->stride[b_depth_axis] : 0;

    x->rows.extent = a_rank > 1 ? a->shape.extent[a_rank - 2] : 1;
    x->columns.extent = b_rank > 1 ? b->shape.extent[b_rank - 1] : 1;
    join(&x->rows, x, A, a_rank - 2);
    join(&x->columns, x, B, b_rank > 1 ? b_rank - 1 : -1);
    x->batch_rank = d->shape.rank - (a_rank > 1) - (b_rank > 1);
    if (x->batch_rank < 0 || (a_rank > 1 && d->shape.extent[x->batch_rank] != x->rows.extent) ||
        (b_rank > 1 && d->shape.extent[d->shape.rank - 1] != x->columns.extent))
        return "the result must have the rows of a and the columns of b";
    if (x->batch_rank > GPUMAT_MAX_RANK - 2) return "there can be at most six batch axes";

    bool fits = x->batch_rank == max_i64(max_i64(a_rank, b_rank) - 2, 0);
    for (int32_t i = 0; i < x->batch_rank; i++) {
        x->batch[i].extent = d->shape.extent[i];
        fits &= join(&x->batch[i], x, A, a_rank - 2 - x->batch_rank + i);
        fits &= join(&x->batch[i], x, B, b_rank - 2 - x->batch_rank + i);
    }
    return fits ? NULL : "the batch axes of a and b must broadcast to those of the result";
}

static gpumat_status read_shapes(analysis *x)
{
    const gpumat_shape d_shape = x->arrays[D]->shape;
    const char *fault = read_factors(x);
    if (fault)
        return fail_with(GPUMAT_INVALID, "%s: %s, but a is %s, b is %s and %s is %s",
                         x->traits->operation, fault, describe_shape(x->arrays[A]->shape).text,
                         describe_shape(x->arrays[B]->shape).text, x->traits->result_name,
                         describe_shape(d_shape).text);
    join_to_d(x, D);
    for (int i = GPUMAT_MATMUL_C; i < OPERANDS; i++)
        if (x->arrays[i] && !join_to_d(x, i))
            return fail_with(GPUMAT_INVALID, "%s: %s is %s, which does not broadcast to d's %s",
                             x->traits->operation, matmul_operand_names[i],
                             describe_shape(x->arrays[i]->shape).text,
                             describe_shape(d_shape).text);
    return GPUMAT_OK;
}

/* ---- Batches ---- */

/* Lengthens the inner axis by the outer one, if every operand runs on from the one to the other. */
static bool absorb(matmul_axis *inner, const matmul_axis *outer)
{
    for (int i = 0; i < OPERANDS; i++) {
        int64_t whole;
        if (!checked_multiply(inner->stride_elems[i], inner->extent, &whole) ||
            outer->stride_elems[i] != whole)
            return false;
    }
    inner->extent *= outer->extent;
    return true;
}

/* An axis along which one factor stays the same may be just more rows, or columns, of the other. */
static bool merge_into_side(matmul_axis *side, const matmul_axis *axis, int still_factor)
{
    if (axis->stride_elems[still_factor] != 0) return false;
    if (side->extent > 1) return absorb(side, axis);
    *side = *axis;
    return true;
}

/* Finds another home for a batch axis. The extents of a packed factor must stay as they are. */
static bool dissolve(analysis *x, int32_t which)
{
    const matmul_axis *axis = &x->batch[which];
    if (axis->extent == 1) return true;
    for (int32_t i = 0; i < x->batch_rank; i++)
        if (i != which && x->batch[i].extent > 1 && absorb(&x->batch[i], axis)) return true;
    return (!x->traits->a_is_packed && merge_into_side(&x->rows, axis, B)) ||
           (!x->traits->b_is_packed && merge_into_side(&x->columns, axis, A));
}

/* Leaves as few batch axes as can be, the longest first. */
static void simplify_batch(analysis *x)
{
    for (int32_t i = x->batch_rank - 1; i >= 0; i--)
        if (dissolve(x, i)) {
            x->batch[i] = x->batch[--x->batch_rank];
            i = x->batch_rank;
        }
    for (int32_t sorted = 1; sorted < x->batch_rank; sorted++)
        for (int32_t i = sorted; i > 0 && x->batch[i].extent > x->batch[i - 1].extent; i--) {
            const matmul_axis longer = x->batch[i];
            x->batch[i] = x->batch[i - 1];
            x->batch[i - 1] = longer;
        }
    while (x->batch_rank < GPUMAT_MATMUL_BATCH_RANK)
        x->batch[x->batch_rank++] = (matmul_axis){.extent = 1};
}

/* ---- The descriptor ---- */

static gpumat_matmul_matrix matrix_of(const analysis *x, int operand, bool is_conjugated)
{
    const gpumat_dtype dtype = x->arrays[operand] ? x->arrays[operand]->dtype : 0;
    return (gpumat_matmul_matrix){
        .dtype = dtype,
        .is_conjugated = is_conjugated && gpumat_dtype_is_complex(dtype),
        .row_elems = operand == B ? x->b_depth_elems : x->rows.stride_elems[operand],
        .column_elems = operand == A ? x->a_depth_elems : x->columns.stride_elems[operand],
        .batch_elems = {x->batch[1].stride_elems[operand], x->batch[0].stride_elems[operand]}};
}

static gpumat_matmul_descriptor describe(const analysis *x)
{
    const matmul_traits *traits = x->traits;
    return (gpumat_matmul_descriptor){.size_bytes = sizeof(gpumat_matmul_descriptor),
                                      .m = x->rows.extent,
                                      .n = x->columns.extent,
                                      .k = x->depth,
                                      .batch = {x->batch[1].extent, x->batch[0].extent},
                                      .d = matrix_of(x, D, false),
                                      .a = matrix_of(x, A, traits->conjugate_a),
                                      .b = matrix_of(x, B, traits->conjugate_b),
                                      .c = matrix_of(x, GPUMAT_MATMUL_C, false),
                                      .bias = matrix_of(x, GPUMAT_MATMUL_BIAS, false),
                                      .residual = matrix_of(x, GPUMAT_MATMUL_RESIDUAL, false),
                                      .activation = traits->activation,
                                      .allow_tf32 = traits->allow_tf32,
                                      .b_is_packed = traits->a_is_packed || traits->b_is_packed,
                                      .alpha = {1, 0},
                                      .beta = {1, 0},
                                      .allow_rounding = traits->allow_rounding,
                                      .b_format = traits->format,
                                      .has_later_activation =
                                          traits->activation >= GPUMAT_ACTIVATION_SILU};
}

const gpumat_matmul_matrix *matmul_matrix_at(const gpumat_matmul_descriptor *p,
                                             gpumat_matmul_operand operand)
{
    const gpumat_matmul_matrix *const matrices[] = {&p->d, &p->a,    &p->b,
                                                    &p->c, &p->bias, &p->residual};
    return matrices[operand];
}

static gpumat_matmul_matrix transposed(gpumat_matmul_matrix matrix)
{
    const int64_t row_elems = matrix.row_elems;
    matrix.row_elems = matrix.column_elems;
    matrix.column_elems = row_elems;
    return matrix;
}

void matmul_transpose(gpumat_matmul_descriptor *descriptor)
{
    const gpumat_matmul_descriptor old = *descriptor;
    descriptor->m = old.n;
    descriptor->n = old.m;
    descriptor->d = transposed(old.d);
    descriptor->a = transposed(old.b);
    descriptor->b = transposed(old.a);
    descriptor->c = transposed(old.c);
    descriptor->bias = transposed(old.bias);
    descriptor->residual = transposed(old.residual);
}

void matmul_swap_factors(matmul_arrays *arrays)
{
    const gpumat_array *a = arrays->of[A];
    arrays->of[A] = arrays->of[B];
    arrays->of[B] = a;
}

gpumat_status matmul_problem_build(const gpumat_runtime *runtime, const matmul_traits *traits,
                                   const matmul_arrays *arrays, matmul_problem *problem)
{
    analysis x = {.traits = traits, .arrays = arrays->of};
    GPUMAT_TRY(read_shapes(&x));
    GPUMAT_TRY(check_types(runtime, &x));
    *problem = (matmul_problem){.operation = traits->operation,
                                .is_empty = gpumat_array_count(arrays->of[D]) == 0,
                                .is_transposed = traits->a_is_packed};
    if (problem->is_empty) return GPUMAT_OK;

    simplify_batch(&x);
    problem->descriptor = describe(&x);
    if (problem->is_transposed) matmul_transpose(&problem->descriptor);
    problem->loop_count = x.batch_rank - GPUMAT_MATMUL_BATCH_RANK;
    memcpy(problem->loops, x.batch + GPUMAT_MATMUL_BATCH_RANK,
           (size_t)problem->loop_count * sizeof *problem->loops);
    return GPUMAT_OK;
}
