/* gpumat reduce and gpumat scan. */
#include "files.h"

#include <string.h>

static const char *const names[] = {
    [GPUMAT_SUM] = "sum",   [GPUMAT_PRODUCT] = "prod",  [GPUMAT_MIN] = "min",
    [GPUMAT_MAX] = "max",   [GPUMAT_ARGMIN] = "argmin", [GPUMAT_ARGMAX] = "argmax",
    [GPUMAT_MEAN] = "mean", [GPUMAT_VARIANCE] = "var",  [GPUMAT_NORM] = "norm",
    [GPUMAT_ANY] = "any",   [GPUMAT_ALL] = "all"};

static outcome parse_reduction(const char *name, gpumat_reduction last,
                               gpumat_reduction *out_reduction)
{
    char known[100] = "";
    for (int reduction = GPUMAT_SUM, length = 0; reduction <= (int)last; reduction++) {
        *out_reduction = (gpumat_reduction)reduction;
        if (strcmp(name, names[reduction]) == 0) return DONE;
        length += snprintf(known + length, sizeof known - (size_t)length, " %s", names[reduction]);
    }
    return misuse("'%s' is none of:%s", name, known);
}

static outcome run_reduce(session *s)
{
    gpumat_reduction reduction = GPUMAT_SUM;
    gpumat_reduced_axes axes;
    int64_t ddof = 0;
    TRY(parse_reduction(s->given.operands[0], GPUMAT_ALL, &reduction));
    TRY(option_axes(&s->given, &axes));
    TRY(option_integer(&s->given, "--ddof", 0, INT64_MAX, &ddof));
    if (option_value(&s->given, "--ddof") && reduction != GPUMAT_VARIANCE)
        return misuse("--ddof goes only with var");

    gpumat_array *input, *output;
    gpumat_dtype dtype;
    gpumat_shape shape;
    TRY(load_array(s, s->given.operands[1], &input));
    CALL(gpumat_reduction_dtype(reduction, gpumat_array_dtype(input), &dtype));
    CALL(gpumat_reduction_shape(gpumat_array_shape(input), axes,
                                option_value(&s->given, "--keepdims") != NULL, &shape));
    TRY(new_array(s, dtype, shape, GPUMAT_ROW_MAJOR, &output));
    CALL(reduction == GPUMAT_VARIANCE ? gpumat_variance(s->stream, input, axes, ddof, output)
                                      : gpumat_reduce(s->stream, reduction, input, axes, output));
    return emit_array(s, output);
}

const command reduce_command = {
    .name = "reduce",
    .operands = "sum|prod|mean|var|norm|min|max|argmin|argmax|any|all A",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Reduce an array over all its axes, or some.",
    .details = "The result's type is the one NumPy would give.\n",
    .options = (const option[]){{"--axis", "N", "an axis to reduce; may be repeated"},
                                {"--keepdims", NULL, "keep the reduced axes, with an extent of 1"},
                                {"--ddof", "N", "for var, divide by the count less N"},
                                {NULL, NULL, NULL}},
    .emits_array = true,
    .run = run_reduce,
};

static outcome flatten(session *s, gpumat_array **array)
{
    TRY(cast_array(s, gpumat_array_dtype(*array), GPUMAT_ROW_MAJOR, array));
    CALL(gpumat_array_reshape(*array, GPUMAT_SHAPE(gpumat_array_count(*array)), array));
    return keep_array(s, *array);
}

static outcome run_scan(session *s)
{
    const char *name = option_value(&s->given, "--op");
    gpumat_reduction reduction = GPUMAT_SUM;
    int64_t axis = 0;
    if (name) TRY(parse_reduction(name, GPUMAT_MAX, &reduction));
    TRY(option_integer(&s->given, "--axis", INT32_MIN, INT32_MAX, &axis));

    gpumat_array *input, *output;
    gpumat_dtype dtype;
    TRY(load_array(s, s->given.operands[0], &input));
    if (!option_value(&s->given, "--axis") || gpumat_array_shape(input).rank == 0)
        TRY(flatten(s, &input));
    CALL(gpumat_reduction_dtype(reduction, gpumat_array_dtype(input), &dtype));
    output = input;
    if (dtype != gpumat_array_dtype(input))
        TRY(new_array(s, dtype, gpumat_array_shape(input), array_order(input), &output));
    CALL((option_value(&s->given, "--exclusive") ? gpumat_scan_exclusive : gpumat_scan)(
        s->stream, reduction, input, (int32_t)axis, output));
    return emit_array(s, output);
}

const command scan_command = {
    .name = "scan",
    .operands = "A",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Running sums, products, minima or maxima.",
    .details = "As in NumPy's cumsum, the array is flattened unless an axis is given.\n",
    .options = (const option[]){{"--axis", "N", "the axis to run along"},
                                {"--op", "NAME", "sum (the default), prod, min or max"},
                                {"--exclusive", NULL, "leave each element out of its own result"},
                                {NULL, NULL, NULL}},
    .emits_array = true,
    .run = run_scan,
};
