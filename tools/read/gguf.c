/* One tensor of a GGUF file. */
#include "read/input.h"

static outcome read_chosen(session *s, const input *in, const gpumat_gguf *file, contents *given)
{
    const size_t count = gpumat_gguf_count(file);
    void *buffer;
    TRY(new_buffer(s, count * sizeof(char *), &buffer));
    const char **names = buffer;
    for (size_t i = 0; i < count; i++) names[i] = gpumat_gguf_at(file, i)->name;
    size_t index;
    TRY(choose_name(in, names, count, &index));

    const gpumat_gguf_tensor *tensor = gpumat_gguf_at(file, index);
    const gpumat_gguf_read_options options = {.size_bytes = sizeof options,
                                              .dtype = numpy_dtype(tensor->dtype)};
    CALL(gpumat_gguf_read(s->stream, file, tensor->name, &options, &given->array));
    return keep_array(s, given->array);
}

outcome read_gguf(session *s, const input *in, contents *given)
{
    gpumat_gguf *file;
    CALL(gpumat_gguf_open(in->path, &file));
    const outcome result = read_chosen(s, in, file, given);
    gpumat_gguf_destroy(file);
    return result;
}
