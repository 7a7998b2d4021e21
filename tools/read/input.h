/* An operand that names an array, and the readers of each format. */
#ifndef GPUMAT_TOOLS_READ_INPUT_H
#define GPUMAT_TOOLS_READ_INPUT_H

#include "files.h"

typedef struct input {
    const char *path;  /* to open */
    const char *label; /* what messages call it, and whose extension counts */
    const char *name;  /* of an array within it, or NULL */
} input;

/* return refuse(in, "it holds no arrays"); */
#define refuse(in, format, ...) fail("cannot read '%s': " format, (in)->label, __VA_ARGS__)

/* Reads FILE or FILE:NAME, of any format. */
outcome read_operand(session *s, const char *operand, contents *given);

/* Reads a .npy or .mtx file, and prints nothing. The caller hands the result to the session. */
gpumat_status read_plain(gpumat_stream *stream, const input *in, contents *given);
outcome keep_contents(session *s, const contents *given);

/* As `reported`, with the input's label in place of its path. */
outcome reported_for_input(const input *in, gpumat_status status);

/* Finds the input's name among the names of a file's arrays. A lone array needs none. */
outcome choose_name(const input *in, const char *const *names, size_t count, size_t *out_index);

/* The command's types are NumPy's, and f32 holds every bf16. */
static inline gpumat_dtype numpy_dtype(gpumat_dtype stored)
{
    return stored == GPUMAT_BF16 ? GPUMAT_F32 : stored;
}

/* Those that take a library are built only where it is found. */
outcome read_gguf(session *s, const input *in, contents *given);
outcome read_gzip(session *s, const input *in, contents *given);
outcome read_npz(session *s, const input *in, contents *given);
outcome read_safetensors(session *s, const input *in, contents *given);
outcome read_shard_index(session *s, const input *in, contents *given);

#endif
