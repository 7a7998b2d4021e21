#include "ops/linalg/problem.h"

#include "ops/triangle.h"

#include <string.h>

enum { OUTPUTS = GPUMAT_LINALG_OUTPUTS, PLACES = GPUMAT_LINALG_PLACES };

typedef struct analysis {
    const linalg_call *call;
    const char *operation;
    const gpumat_array *a; /* the first input, from which the others' types and shapes follow */
    const char *a_name;
    bool has_vectors; /* b and x lack their last axis */
    int64_t extents['z' - 'a' + 1];
    gpumat_shape batch;
} analysis;

static const linalg_parameter *parameter_at(const analysis *x, int place)
{
    return linalg_parameter_at(x->call->task, place);
}

/* ---- Arrays and types ---- */

static gpumat_status check_array(const gpumat_stream *stream, const analysis *x, int place)
{
    const linalg_parameter *parameter = parameter_at(x, place);
    const gpumat_array *array = x->call->arrays[place];
    if (!parameter->name || (parameter->is_optional && !array)) return GPUMAT_OK;
    if (place < OUTPUTS) return array_check_input(stream, array, x->operation, parameter->name);

    GPUMAT_TRY(array_check_output(stream, array, x->operation, parameter->name));
    for (int earlier = OUTPUTS; earlier < place; earlier++) {
        const gpumat_array *other = x->call->arrays[earlier];
        if (other && gpumat_array_overlap(array, other) != GPUMAT_APART)
            return fail_with(GPUMAT_INVALID, "%s: the outputs %s and %s overlap", x->operation,
                             parameter_at(x, earlier)->name, parameter->name);
    }
    return GPUMAT_OK;
}

static gpumat_status check_type(const analysis *x, int place)
{
    const linalg_parameter *parameter = parameter_at(x, place);
    const gpumat_dtype dtype = x->a->dtype, given = x->call->arrays[place]->dtype;
    const gpumat_dtype wanted[] = {[GPUMAT_HOLDS_ELEMENTS] = dtype,
                                   [GPUMAT_HOLDS_REALS] = real_dtype_of(dtype),
                                   [GPUMAT_HOLDS_INDICES] = GPUMAT_I32};
    if (given == wanted[parameter->holds]) return GPUMAT_OK;
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, so %s must be %s, but it is %s", x->operation,
                     x->a_name, gpumat_dtype_name(dtype), parameter->name,
                     gpumat_dtype_name(wanted[parameter->holds]), gpumat_dtype_name(given));
}

static gpumat_status check_matrix(const analysis *x)
{
    const gpumat_array *a = x->a;
    if (a->dtype != real_dtype_of(a->dtype) && !is_complex(a))
        return fail_with(GPUMAT_INVALID,
                         "%s: %s is %s, but must be f32, f64, complex64 or complex128",
                         x->operation, x->a_name, gpumat_dtype_name(a->dtype));
    const char *fault = NULL;
    if (a->shape.rank < 2)
        fault = "a matrix has two axes";
    else if (strcmp(parameter_at(x, 0)->axes, "nn") == 0 && rows_of(a) != columns_of(a))
        fault = "must be square";
    else if (x->call->task == GPUMAT_LINALG_QR_SOLVE && rows_of(a) < columns_of(a))
        fault = "must have at least as many rows as columns";
    if (fault)
        return fail_with(GPUMAT_INVALID, "%s: %s is %s, but %s", x->operation, x->a_name,
                         describe_shape(a->shape).text, fault);
    return runtime_check_dtype(a->runtime, a->dtype, x->operation);
}

/* ---- Shapes ---- */

static int64_t *extent_named(analysis *x, char letter)
{
    return &x->extents[letter - 'a'];
}

/* How many axes an array has after its batch. */
static int32_t own_rank(const analysis *x, int place)
{
    const char *axes = parameter_at(x, place)->axes;
    return (int32_t)strlen(axes) - (x->has_vectors && strchr(axes, 'r'));
}

/* The extent that the first array to have such an axis gives it; 0 if none does. */
static int64_t extent_given(const analysis *x, char letter)
{
    for (int place = 0; place < PLACES; place++) {
        const gpumat_array *array = x->call->arrays[place];
        const char *axes = parameter_at(x, place)->axes;
        const char *found = array ? strchr(axes, letter) : NULL;
        if (found && array->shape.rank >= 2)
            return found == axes ? rows_of(array) : columns_of(array);
    }
    return 0;
}

/* The batch is that of the first output. */
static void read_extents(analysis *x)
{
    int first = OUTPUTS;
    while (!x->call->arrays[first]) first++;
    x->batch = x->call->arrays[first]->shape;
    x->has_vectors = x->batch.rank < x->a->shape.rank;
    x->batch.rank = (int32_t)max_i64(x->batch.rank - own_rank(x, first), 0);

    const int64_t m = rows_of(x->a), n = columns_of(x->a), k = min_i64(m, n);
    const bool is_full = extent_given(x, 'p') > k || extent_given(x, 'q') > k;
    *extent_named(x, 'm') = m;
    *extent_named(x, 'n') = n;
    *extent_named(x, 'k') = k;
    *extent_named(x, 'p') = is_full ? m : k;
    *extent_named(x, 'q') = is_full ? n : k;
    *extent_named(x, 'r') = x->has_vectors ? 1 : extent_given(x, 'r');
}

static gpumat_status check_limits(analysis *x)
{
    if (x->batch.rank > GPUMAT_MAX_RANK - 2)
        return fail_with(GPUMAT_INVALID, "%s: there can be at most six batch axes", x->operation);
    for (const char *letter = "mnr"; *letter; letter++)
        if (*extent_named(x, *letter) > INT32_MAX)
            return fail_with(GPUMAT_UNSUPPORTED,
                             "%s: a matrix has %lld rows or columns, but at most %d are possible",
                             x->operation, (long long)*extent_named(x, *letter), INT32_MAX);
    return GPUMAT_OK;
}

/* Only an input is broadcast, and only along the batch. */
static gpumat_status read_operand(analysis *x, int place, gpumat_array *operand)
{
    const linalg_parameter *parameter = parameter_at(x, place);
    const gpumat_array *array = x->call->arrays[place];
    const int32_t rank = own_rank(x, place), batch_rank = array->shape.rank - rank;
    gpumat_shape wanted = x->batch;
    bool fits = batch_rank >= 0;
    for (int32_t axis = 0; axis < rank; axis++) {
        const int64_t extent = *extent_named(x, parameter->axes[axis]);
        wanted.extent[wanted.rank++] = extent;
        fits = fits && array->shape.extent[batch_rank + axis] == extent;
    }
    if (place >= OUTPUTS) fits = gpumat_shape_equal(array->shape, wanted);
    if (fits && array_stretch(array, &wanted, operand)) {
        for (int32_t axis = rank; axis < 2; axis++) axes_insert(operand, operand->shape.rank, 1, 1);
        return GPUMAT_OK;
    }
    if (place == 0)
        return fail_with(GPUMAT_INVALID,
                         "%s: %s is %s, which does not broadcast to the outputs' batch, %s",
                         x->operation, x->a_name, describe_shape(array->shape).text,
                         describe_shape(x->batch).text);
    return fail_with(GPUMAT_INVALID, "%s: %s is %s, so %s must be %s, but it is %s", x->operation,
                     x->a_name, describe_shape(x->a->shape).text, parameter->name,
                     describe_shape(wanted).text, describe_shape(array->shape).text);
}

static gpumat_status check_options(const analysis *x)
{
    const linalg_call *call = x->call;
    GPUMAT_TRY(triangle_check(x->operation, call->triangle));
    if (!(call->cutoff >= 0 && call->cutoff < 1))
        return fail_with(GPUMAT_INVALID, "%s: the cutoff is %g, but must be from 0 up to 1",
                         x->operation, call->cutoff);
    if (call->task == GPUMAT_LINALG_SVD && !call->arrays[OUTPUTS] != !call->arrays[OUTPUTS + 2])
        return fail_with(GPUMAT_INVALID, "svd: give both u and vh, or neither");
    return GPUMAT_OK;
}

gpumat_status linalg_problem_build(const gpumat_stream *stream, const linalg_call *call,
                                   linalg_problem *problem)
{
    const linalg_signature *signature = &linalg_signatures[call->task];
    analysis x = {.call = call,
                  .operation = signature->name,
                  .a = call->arrays[0],
                  .a_name = signature->inputs[0].name};
    for (int place = 0; place < PLACES; place++) GPUMAT_TRY(check_array(stream, &x, place));
    GPUMAT_TRY(check_options(&x));
    GPUMAT_TRY(check_matrix(&x));
    read_extents(&x);
    GPUMAT_TRY(check_limits(&x));

    *problem = (linalg_problem){.triangle = call->triangle, .cutoff = call->cutoff};
    for (int place = 0; place < PLACES; place++) {
        if (!call->arrays[place]) continue;
        GPUMAT_TRY(check_type(&x, place));
        GPUMAT_TRY(read_operand(&x, place,
                                place < OUTPUTS ? &problem->inputs[place]
                                                : &problem->outputs[place - OUTPUTS]));
    }
    return GPUMAT_OK;
}

/* ---- Running ---- */

int linalg_clobbering_output(const linalg_call *call, int input)
{
    const bool may_be_output = linalg_parameter_at(call->task, input)->may_be_output;
    for (int place = OUTPUTS; call->arrays[input] && place < PLACES; place++) {
        if (!call->arrays[place]) continue;
        const array_overlap_kind overlap =
            gpumat_array_overlap(call->arrays[place], call->arrays[input]);
        const bool is_in_place = overlap == GPUMAT_SAME_ELEMENTS && place == OUTPUTS;
        if (overlap != GPUMAT_APART && !(is_in_place && may_be_output)) return place;
    }
    return 0;
}

gpumat_status linalg_queue(linalg_job *job, const linalg_call *call, const linalg_problem *problem)
{
    bool has_work = false;
    for (int place = OUTPUTS; place < PLACES; place++)
        has_work |= call->arrays[place] && !is_empty(call->arrays[place]);
    job->problem = problem;
    return has_work ? linalg_signatures[call->task].body(job, problem) : GPUMAT_OK;
}
