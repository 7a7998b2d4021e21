/* From an operand to its reader. A signature gives a file's format, or else its extension does. */
#include "read/input.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LISTED_NAMES = 40 };

typedef enum file_format { NPY, MTX, GZIP, NPZ, SAFETENSORS, SHARD_INDEX, GGUF } file_format;

/* A file's first bytes, followed by NULs. */
typedef struct head {
    char bytes[4096];
} head;

/* Leaves the bytes in the pipe. */
static bool peek_pipe(int descriptor, head *first)
{
    int copy[2];
    if (pipe(copy) != 0) return false;
    const ssize_t count = tee(descriptor, copy[1], sizeof first->bytes - 1, 0);
    const bool is_seen = count > 0 && read(copy[0], first->bytes, (size_t)count) > 0;
    close(copy[0]);
    close(copy[1]);
    return is_seen;
}

/* The shell's pipes, under /dev, can be opened twice. A named one might lose its data. */
static bool peek(const char *path, head *first)
{
    struct stat facts;
    if (stat(path, &facts) != 0) return false;
    const bool is_pipe = S_ISFIFO(facts.st_mode) && strncmp(path, "/dev/", 5) == 0;
    const int descriptor = is_pipe || S_ISREG(facts.st_mode) ? open(path, O_RDONLY) : -1;
    if (descriptor < 0) return false;
    const bool is_seen = is_pipe ? peek_pipe(descriptor, first)
                                 : pread(descriptor, first->bytes, sizeof first->bytes - 1, 0) > 0;
    close(descriptor);
    return is_seen;
}

/* What nothing else claims goes to the .npy reader, which says what it seems to be. */
static file_format find_format(const input *in)
{
    static const struct {
        const char *extension;
        file_format format;
    } named[] = {{".npy", NPY},
                 {".mtx", MTX},
                 {".safetensors", SAFETENSORS},
                 {".index.json", SHARD_INDEX},
                 {".gguf", GGUF}};
    head first = {{0}};
    const char *bytes = first.bytes;
    const bool is_seen = peek(in->path, &first);
    if (memcmp(bytes + 4, "\0\0\0\0{", 5) == 0) return SAFETENSORS;
    if (memcmp(bytes, "\x93NUMPY", 6) == 0) return NPY;
    if (memcmp(bytes, "GGUF", 4) == 0) return GGUF;
    if (memcmp(bytes, "\x1f\x8b", 2) == 0) return GZIP;
    if (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "PK\5\6", 4) == 0) return NPZ;
    if (strncmp(bytes, "%%MatrixMarket", 14) == 0) return MTX;
    if (bytes[0] == '{' && strstr(bytes, "\"weight_map\"")) return SHARD_INDEX;

    for (size_t i = 0; i < LENGTH(named); i++)
        if (has_extension(in->label, named[i].extension)) return named[i].format;
    if (!is_seen && has_extension(in->label, ".gz")) return GZIP;
    /* A comment, a blank or a byte-order mark. */
    return bytes[0] && strchr("% \t\r\n\xef\xfe\xff", bytes[0]) ? MTX : NPY;
}

gpumat_status read_plain(gpumat_stream *stream, const input *in, contents *given)
{
    if (find_format(in) != MTX) return gpumat_npy_read(stream, in->path, &given->array);

    /* Opening the device has already refused a setting that is no number. */
    const char *threads = getenv("GPUMAT_THREADS");
    const gpumat_mtx_read_options options = {
        .size_bytes = sizeof options,
        .threads = threads ? (uint32_t)strtoul(threads, NULL, 10) : 0};
    return gpumat_mtx_load(in->path, &options, &given->list);
}

outcome keep_contents(session *s, const contents *given)
{
    return given->list ? keep_mtx(s, given->list) : keep_array(s, given->array);
}

outcome reported_for_input(const input *in, gpumat_status status)
{
    if (status == GPUMAT_OK) return DONE;
    const char *message = gpumat_last_error()->message, *path = strchr(message, '\'');
    const size_t length = strlen(in->path);
    if (!path || strncmp(++path, in->path, length) != 0) return fail("%s", message);
    return fail("%.*s%s%s", (int)(path - message), message, in->label, path + length);
}

outcome choose_name(const input *in, const char *const *names, size_t count, size_t *out_index)
{
    *out_index = 0;
    if (count == 0) return refuse(in, "%s", "it holds no arrays");
    if (!in->name && count == 1) return DONE;
    for (; in->name && *out_index < count; ++*out_index)
        if (strcmp(names[*out_index], in->name) == 0) return DONE;

    if (in->name)
        complain("cannot read '%s': it has no array named '%s'; it holds:", in->label, in->name);
    else
        complain("'%s' holds %zu arrays; name one, as in '%s:%s':", in->label, count, in->label,
                 names[0]);
    for (size_t i = 0; i < count && i < MAX_LISTED_NAMES; i++) fprintf(stderr, "  %s\n", names[i]);
    if (count > MAX_LISTED_NAMES) fprintf(stderr, "  and %zu more\n", count - MAX_LISTED_NAMES);
    return FAILED;
}

static bool exists(const char *path)
{
    return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

/* A path and a name may both hold colons, so the file is the longest beginning that exists. */
static outcome split_operand(session *s, const char *operand, input *out_input)
{
    char *path;
    TRY(copy_text(s, operand, strlen(operand), &path));
    for (char *colon; !exists(path) && (colon = strrchr(path, ':'));) *colon = '\0';
    const size_t length = strlen(path);
    const bool has_name = operand[length] && exists(path);
    const char *label = has_name ? path : operand;
    if (strcmp(label, "-") == 0) label = "/dev/stdin";
    *out_input = (input){label, label, has_name ? operand + length + 1 : NULL};
    return DONE;
}

static outcome lacks(const input *in, const char *format, const char *library)
{
    return refuse(in, "it is %s, and this gpumat was built without %s", format, library);
}

outcome read_operand(session *s, const char *operand, contents *given)
{
    input in;
    TRY(split_operand(s, operand, &in));
    const file_format format = find_format(&in);
    if (format == SAFETENSORS) return read_safetensors(s, &in, given);
    if (format == GGUF) return read_gguf(s, &in, given);
    if (format == SHARD_INDEX)
        return HAVE_CJSON ? read_shard_index(s, &in, given) : lacks(&in, "a shard index", "cJSON");
    if (format == NPZ)
        return HAVE_LIBZIP ? read_npz(s, &in, given) : lacks(&in, "a zip archive", "libzip");

    if (format == GZIP) {
        TRY(HAVE_ZLIB ? read_gzip(s, &in, given) : lacks(&in, "compressed with gzip", "zlib"));
    } else {
        CALL(read_plain(s->stream, &in, given));
        TRY(keep_contents(s, given));
    }
    return in.name ? refuse(&in, "its one array has no name, so leave out ':%s'", in.name) : DONE;
}
