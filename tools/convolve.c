#include "files.h"

#include <string.h>

static const char *const edges[] = {"zero", "nearest", "reflect", "mirror", "wrap", NULL};
static const char *const sizes[] = {"same", "valid", "full", NULL};
static const char *const methods[] = {"auto", "direct", "fft", NULL};

/* Sets the position of the option's value among the names, if it was given. */
static outcome parse_choice(const arguments *given, const char *flag, const char *const *names,
                            int *choice)
{
    const char *value = option_value(given, flag);
    if (!value) return DONE;
    char known[100] = "";
    for (int i = 0, length = 0; names[i]; i++) {
        *choice = i;
        if (strcmp(value, names[i]) == 0) return DONE;
        length += snprintf(known + length, sizeof known - (size_t)length, " %s", names[i]);
    }
    return misuse("%s is '%s', which is none of:%s", flag, value, known);
}

/* As scipy.ndimage has it. */
static gpumat_dtype type_of_result(gpumat_dtype input, gpumat_dtype filter)
{
    if (gpumat_dtype_is_complex(input) || !gpumat_dtype_is_complex(filter)) return input;
    return input == GPUMAT_F32 || gpumat_dtype_bytes(input) < 4 ? GPUMAT_COMPLEX64
                                                                : GPUMAT_COMPLEX128;
}

static outcome run(session *s)
{
    int edge = GPUMAT_EDGE_CONSTANT, size = GPUMAT_FILTER_SAME, method = GPUMAT_FILTER_DIRECT;
    gpumat_dtype dtype = 0;
    TRY(parse_choice(&s->given, "--edge", edges, &edge));
    TRY(parse_choice(&s->given, "--size", sizes, &size));
    TRY(parse_choice(&s->given, "--method", methods, &method));
    TRY(option_dtype(&s->given, &dtype));

    gpumat_array *input, *filter;
    TRY(load_array(s, s->given.operands[0], &input));
    TRY(load_array(s, s->given.operands[1], &filter));
    const gpumat_dtype filter_dtype = gpumat_array_dtype(filter);
    if (!dtype) dtype = type_of_result(gpumat_array_dtype(input), filter_dtype);
    const gpumat_filter_options options = {.size_bytes = sizeof options,
                                           .edge = (gpumat_edge)edge,
                                           .size = (gpumat_filter_size)size,
                                           .method = (gpumat_filter_method)method};
    gpumat_shape shape;
    CALL(gpumat_filter_shape(gpumat_array_shape(input), gpumat_array_shape(filter), &options,
                             &shape));

    /* The library rounds a sum to an integer, but SciPy drops its fraction. */
    const bool truncates =
        gpumat_dtype_is_integral(dtype) && !gpumat_dtype_is_integral(filter_dtype);
    gpumat_array *output;
    TRY(new_array(s, truncates ? GPUMAT_F64 : dtype, shape, array_order(input), &output));
    CALL(gpumat_convolve(s->stream, input, filter, &options, output));
    TRY(cast_array(s, dtype, array_order(output), &output));
    return emit_array(s, output);
}

const command convolve_command = {
    .name = "convolve",
    .operands = "A K",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Convolve an array with a filter, as scipy.ndimage does.",
    .details = "K has one to three axes, and runs along as many of A's last.\n",
    .options =
        (const option[]){
            {"--edge", "NAME", "zero (the default), nearest, reflect, mirror or wrap"},
            {"--size", "NAME", "same (the default), valid or full"},
            {"--method", "NAME", "direct (the default), fft or auto"},
            {"--dtype", "TYPE", "of the result (A's own, but complex if K is)"},
            {NULL, NULL, NULL},
        },
    .emits_array = true,
    .run = run,
};
