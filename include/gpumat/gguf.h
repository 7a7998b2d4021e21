/* Metadata and named tensors in GGUF files, llama.cpp's format. A failure's message names the file
 * and the cause. */
#ifndef GPUMAT_GGUF_H
#define GPUMAT_GGUF_H

#include "array.h"
#include "matmul.h"

/* An open file. It needs no device and never changes, so threads may share it. It owns all that is
 * looked up in it. */
typedef struct gpumat_gguf gpumat_gguf;

/* Maps a little-endian file of version 2 or 3, and checks its header against its size. One that is
 * truncated or damaged is GPUMAT_BAD_FORMAT. Tensors in formats that gpumat lacks are listed, but
 * cannot be read. The file must not be cut short while a tensor is being read. */
GPUMAT_API gpumat_status gpumat_gguf_open(const char *path, gpumat_gguf **out_file);

/* Arrays that were read from the file do not depend on it. */
GPUMAT_API void gpumat_gguf_destroy(gpumat_gguf *file);

/* ---- Metadata ---- */

typedef struct gpumat_gguf_string {
    const char *text; /* followed by a NUL; a token may also hold some */
    size_t length;
} gpumat_gguf_string;

/* One item, or an array of them. Exactly one of `numbers`, `strings` and `arrays` is not NULL, and
 * has `count` items. Later versions add members at the end. */
typedef struct gpumat_gguf_value {
    const char *key;
    bool is_array;
    size_t count;       /* 1 unless it is an array */
    gpumat_dtype dtype; /* of the numbers: bool, an integer, f32 or f64; otherwise 0 */
    const void *numbers;
    const gpumat_gguf_string *strings;
    const struct gpumat_gguf_value *const *arrays;
} gpumat_gguf_value;

/* The values, in order of their keys. Both look-ups give NULL if there is no such value. */
GPUMAT_API size_t gpumat_gguf_metadata_count(const gpumat_gguf *file);
GPUMAT_API const gpumat_gguf_value *gpumat_gguf_metadata_at(const gpumat_gguf *file, size_t index);
GPUMAT_API const gpumat_gguf_value *gpumat_gguf_metadata(const gpumat_gguf *file, const char *key);

/* For a value that must be there: one that is missing or of another kind is GPUMAT_BAD_FORMAT, and
 * leaves the output as it was. An integer may have any width or be a bool, and a real may be any
 * number. */
GPUMAT_API gpumat_status gpumat_gguf_get_integer(const gpumat_gguf *file, const char *key,
                                                 int64_t *out_integer);
GPUMAT_API gpumat_status gpumat_gguf_get_real(const gpumat_gguf *file, const char *key,
                                              double *out_real);
GPUMAT_API gpumat_status gpumat_gguf_get_text(const gpumat_gguf *file, const char *key,
                                              const char **out_text);
GPUMAT_API gpumat_status gpumat_gguf_get_strings(const gpumat_gguf *file, const char *key,
                                                 const gpumat_gguf_string **out_strings,
                                                 size_t *out_count);

/* ---- Tensors ---- */

/* It has a dtype or a format, or neither if gpumat lacks its type. Later versions add members at
 * the end. */
typedef struct gpumat_gguf_tensor {
    const char *name;
    const char *type_name; /* ggml's: "F32", "Q4_K", "IQ2_XS" ...; or like "type 99" */
    gpumat_dtype dtype;
    gpumat_block_format format; /* with blocks along the last axis */
    gpumat_shape shape;         /* in C's order, which is the reverse of ggml's */
    const void *data;           /* mapped, and read-only */
    uint64_t data_offset_bytes; /* from the start of the file */
    uint64_t data_bytes;        /* 0 if even the size of its type is unknown */
} gpumat_gguf_tensor;

/* The tensors, in order of their names. Both look-ups give NULL if there is no such tensor. */
GPUMAT_API size_t gpumat_gguf_count(const gpumat_gguf *file);
GPUMAT_API const gpumat_gguf_tensor *gpumat_gguf_at(const gpumat_gguf *file, size_t index);
GPUMAT_API const gpumat_gguf_tensor *gpumat_gguf_find(const gpumat_gguf *file, const char *name);

/* For a tensor whose data is about to be used. One that is missing, or has another shape than
 * `shape` if that is not NULL, is GPUMAT_BAD_FORMAT; one in a format that gpumat lacks is
 * GPUMAT_UNSUPPORTED. */
GPUMAT_API gpumat_status gpumat_gguf_get_tensor(const gpumat_gguf *file, const char *name,
                                                const gpumat_shape *shape,
                                                const gpumat_gguf_tensor **out_tensor);

/* Stops counting the pages round some of a tensor's data as this process's memory. The data stays
 * readable. Bytes that are not the file's are left alone. */
GPUMAT_API void gpumat_gguf_release_pages(const gpumat_gguf *file, const void *data, size_t bytes);

typedef struct gpumat_gguf_read_options {
    uint32_t size_bytes;
    gpumat_dtype dtype; /* to convert to, as by gpumat_cast; 0 for its own, or f32 from blocks */
    const gpumat_shape *shape; /* as for gpumat_gguf_get_tensor */
} gpumat_gguf_read_options;

/* A new row-major array holding a tensor, with any blocks widened. May wait for the stream. The
 * data goes up in pieces, and each one's pages are then released, so this takes a few megabytes
 * beyond the array. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_gguf_read(gpumat_stream *stream, const gpumat_gguf *file,
                                          const char *name, const gpumat_gguf_read_options *options,
                                          gpumat_array **out_array);

/* A matrix as a packed factor whose summed axis is 1, in its own format or type. `shape` is as for
 * gpumat_gguf_get_tensor. May wait for the stream. Blocks take a megabyte or so beyond the result;
 * other matrices pass through an array. */
GPUMAT_API gpumat_status gpumat_gguf_read_packed(gpumat_stream *stream, const gpumat_gguf *file,
                                                 const char *name, const gpumat_shape *shape,
                                                 gpumat_packed **out_packed);

#endif
