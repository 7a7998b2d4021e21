#include "files.h"

/* A list stays a list, so that a sparse matrix never has to fit in memory as an array. */
static outcome rewrite_list(session *s, gpumat_mtx list, gpumat_dtype dtype)
{
    if (!dtype || dtype == list.dtype) return emit_list(s, &list);

    gpumat_array *values;
    void *cast;
    const size_t count = (size_t)list.count, cast_bytes = count * gpumat_dtype_bytes(dtype);
    CALL(gpumat_array_from_host(s->stream, list.dtype, GPUMAT_SHAPE(count), list.values,
                                count * gpumat_dtype_bytes(list.dtype), &values));
    TRY(keep_array(s, values));
    TRY(cast_array(s, dtype, GPUMAT_ROW_MAJOR, &values));
    TRY(new_buffer(s, cast_bytes, &cast));
    CALL(gpumat_array_to_host(s->stream, values, cast, cast_bytes));
    list.dtype = dtype;
    list.values = cast;
    list.is_pattern = false;
    if (list.symmetry == GPUMAT_MTX_SKEW_SYMMETRIC) /* -x may saturate or wrap where x does not */
        list.symmetry = GPUMAT_MTX_GENERAL;
    return emit_list(s, &list);
}

static outcome run(session *s)
{
    gpumat_dtype dtype = 0;
    TRY(option_dtype(&s->given, &dtype));

    contents given;
    TRY(load_contents(s, s->given.operands[0], &given));
    if (given.list && emits_mtx(s)) return rewrite_list(s, *given.list, dtype);

    gpumat_array *array;
    TRY(contents_to_array(s, &given, &array));
    if (dtype) TRY(cast_array(s, dtype, array_order(array), &array));
    return emit_array(s, array);
}

const command convert_command = {
    .name = "convert",
    .operands = "A",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print an array, or write it again, with another element type if asked.",
    .details =
        "An array is a .npy or .mtx file, either perhaps with .gz; or FILE.npz:NAME,\n"
        "FILE.safetensors:NAME or FILE.gguf:NAME. A sparse matrix written as .mtx keeps the\n"
        "coordinate form.\n",
    .options =
        (const option[]){
            {"--dtype", "TYPE", "bool, i8 to i64, u8 to u64, f16, f32, f64, complex64, complex128"},
            {NULL, NULL, NULL},
        },
    .emits_array = true,
    .run = run,
};
