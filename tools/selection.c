/* gpumat topk, quantile, histogram and nonzero. */
#include "files.h"

#include <stdlib.h>

static outcome require(const session *s, const char *name, const char *example)
{
    return option_value(&s->given, name) ? DONE
                                         : misuse("%s is needed, as in %s %s", name, name, example);
}

static outcome run_topk(session *s)
{
    int64_t k = 0, axis = -1;
    TRY(require(s, "--k", "5"));
    TRY(option_integer(&s->given, "--k", 0, INT64_MAX, &k));
    TRY(option_integer(&s->given, "--axis", INT32_MIN, INT32_MAX, &axis));
    const bool gives_indices = option_value(&s->given, "--indices");
    const gpumat_topk_options options = {.size_bytes = sizeof options,
                                         .smallest = option_value(&s->given, "--smallest")};

    gpumat_array *input, *output;
    TRY(load_array(s, s->given.operands[0], &input));
    /* An axis or a k that the array lacks is left for the library to refuse. */
    gpumat_shape shape = gpumat_array_shape(input);
    if (k <= gpumat_array_extent(input, (int32_t)axis))
        shape.extent[axis < 0 ? axis + shape.rank : axis] = k;
    TRY(new_array(s, gives_indices ? GPUMAT_I64 : gpumat_array_dtype(input), shape,
                  GPUMAT_ROW_MAJOR, &output));
    CALL(gpumat_topk(s->stream, input, k, (int32_t)axis, &options, gives_indices ? NULL : output,
                     gives_indices ? output : NULL));
    return emit_array(s, output);
}

const command topk_command = {
    .name = "topk",
    .operands = "A",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "The largest elements along an axis.",
    .details = "The largest comes first, and equal ones by position. NaN is larger than any.\n",
    .options = (const option[]){{"--k", "N", "how many"},
                                {"--axis", "N", "the axis to take them from; the last by default"},
                                {"--indices", NULL, "give their positions, as i64"},
                                {"--smallest", NULL, "take the smallest, and put it first"},
                                {NULL, NULL, NULL}},
    .emits_array = true,
    .run = run_topk,
};

static outcome run_quantile(session *s)
{
    double q = 0;
    gpumat_reduced_axes axes;
    TRY(require(s, "--q", "0.25"));
    TRY(option_real(&s->given, "--q", &q));
    if (!(q >= 0 && q <= 1)) return misuse("--q wants a number from 0 to 1, not %g", q);
    TRY(option_axes(&s->given, &axes));

    gpumat_array *input, *output;
    gpumat_dtype dtype;
    gpumat_shape shape;
    TRY(load_array(s, s->given.operands[0], &input));
    CALL(gpumat_reduction_dtype(GPUMAT_MEAN, gpumat_array_dtype(input), &dtype));
    CALL(gpumat_reduction_shape(gpumat_array_shape(input), axes, false, &shape));
    TRY(new_array(s, dtype, shape, GPUMAT_ROW_MAJOR, &output));
    CALL(gpumat_quantile(s->stream, input, q, axes, output));
    return emit_array(s, output);
}

const command quantile_command = {
    .name = "quantile",
    .operands = "A",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "A quantile over all an array's axes, or some.",
    .details = "It interpolates linearly, as NumPy does by default. Integers give f64.\n",
    .options = (const option[]){{"--q", "X", "which, from 0 to 1; 0.5 is the median"},
                                {"--axis", "N", "an axis to reduce; may be repeated"},
                                {NULL, NULL, NULL}},
    .emits_array = true,
    .run = run_quantile,
};

static outcome parse_range(const char *text, double *out_low, double *out_high)
{
    char *comma, *end = NULL;
    *out_low = strtod(text, &comma);
    if (comma > text && *comma == ',') *out_high = strtod(comma + 1, &end);
    if (end && end > comma + 1 && !*end) return DONE;
    return misuse("--range wants two numbers, as in 0,1, not '%s'", text);
}

static outcome run_histogram(session *s)
{
    int64_t bins = 0;
    double low = 0, high = 0;
    TRY(require(s, "--bins", "256"));
    TRY(require(s, "--range", "0,1"));
    TRY(option_integer(&s->given, "--bins", 1, INT64_MAX, &bins));
    TRY(parse_range(option_value(&s->given, "--range"), &low, &high));

    gpumat_array *input, *counts;
    TRY(load_array(s, s->given.operands[0], &input));
    TRY(new_array(s, GPUMAT_I64, GPUMAT_SHAPE(bins), GPUMAT_ROW_MAJOR, &counts));
    CALL(gpumat_histogram(s->stream, input, low, high, counts));
    return emit_array(s, counts);
}

const command histogram_command = {
    .name = "histogram",
    .operands = "A",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Count an array's elements into bins of one width.",
    .details = "As in NumPy, a bin holds its lower edge, and the last also its upper.\n",
    .options = (const option[]){{"--bins", "N", "how many bins"},
                                {"--range", "LOW,HIGH", "the first edge and the last"},
                                {NULL, NULL, NULL}},
    .emits_array = true,
    .run = run_histogram,
};

static outcome run_nonzero(session *s)
{
    gpumat_array *input, *count, *indices;
    TRY(load_array(s, s->given.operands[0], &input));
    gpumat_shape shape = GPUMAT_SHAPE(0, gpumat_array_rank(input));
    TRY(new_array(s, GPUMAT_I64, GPUMAT_SCALAR_SHAPE, GPUMAT_ROW_MAJOR, &count));
    TRY(new_array(s, GPUMAT_I64, shape, GPUMAT_ROW_MAJOR, &indices));
    CALL(gpumat_nonzero(s->stream, input, indices, count));
    CALL(gpumat_array_to_host(s->stream, count, &shape.extent[0], sizeof shape.extent[0]));
    TRY(new_array(s, GPUMAT_I64, shape, GPUMAT_ROW_MAJOR, &indices));
    CALL(gpumat_nonzero(s->stream, input, indices, NULL));
    return emit_array(s, indices);
}

const command nonzero_command = {
    .name = "nonzero",
    .operands = "A",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "The coordinates of the elements that are not zero.",
    .details = "As in NumPy's argwhere, there is a row of i64 for each, in row-major order.\n",
    .emits_array = true,
    .run = run_nonzero,
};
