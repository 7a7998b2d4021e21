#include "io/gguf_header.h"

#include "array/array.h"
#include "base/checked.h"
#include "base/error.h"
#include "io/gguf_types.h"
#include "io/identify.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the format's numbers are used as they are");

enum { DEFAULT_ALIGNMENT = 32, MAX_DEPTH = 8, MAX_STORAGE_BYTES = 1 << 28 };
enum { LEAST_STRING_BYTES = 8, LEAST_ARRAY_BYTES = 12, LEAST_ENTRY_BYTES = 13 };

/* The types of metadata. */
enum { STRING = 8, ARRAY = 9 };
static const gpumat_dtype number_dtypes[] = {
    GPUMAT_U8,  GPUMAT_I8,   GPUMAT_U16,        GPUMAT_I16, GPUMAT_U32, GPUMAT_I32,
    GPUMAT_F32, GPUMAT_BOOL, [10] = GPUMAT_U64, GPUMAT_I64, GPUMAT_F64};

/* The header is parsed twice. The first time there is no storage: nothing is kept, and strings stay
 * in the file, with no NUL. */
typedef struct parser {
    const mapped_file *file;
    uint64_t at;
    char *storage;
    uint64_t used_bytes, capacity_bytes;
    uint32_t alignment;
    gpumat_gguf_string subject; /* the key or the name that was read last */
    gpumat_gguf_string last;    /* the tensor that ends last */
    uint64_t data_bytes;        /* where it does */
} parser;

/* The arguments of a "%.*s". */
#define SHOWN(string) (int)min_i64((int64_t)(string).length, 200), (string).text

#define refuse(p, status, what, format, ...)                                                       \
    fail_with(status, what " '%.*s' " format, SHOWN((p)->subject), __VA_ARGS__)

/* ---- Pieces ---- */

static gpumat_status check_left(const parser *p, uint64_t count, uint64_t item_bytes)
{
    if (count <= (p->file->bytes - p->at) / item_bytes) return GPUMAT_OK;
    return fail_with(GPUMAT_BAD_FORMAT,
                     "it is truncated: it ends inside its header, after %" PRIu64 " bytes",
                     p->file->bytes);
}

/* With no target, skips them. */
static gpumat_status read_bytes(parser *p, void *target, uint64_t bytes)
{
    GPUMAT_TRY(check_left(p, bytes, 1));
    if (target) memcpy(target, p->file->data + p->at, bytes);
    p->at += bytes;
    return GPUMAT_OK;
}

/* Gives zeroed room for items that the file is long enough to hold; the first time, NULL. */
static gpumat_status reserve(parser *p, uint64_t bytes, uint64_t alignment, void **out_room)
{
    const uint64_t start = p->used_bytes + -p->used_bytes % alignment;
    p->used_bytes = start + bytes;
    if (p->used_bytes > p->capacity_bytes)
        return p->storage ? fail_with(GPUMAT_IO_FAILED, "it changed while it was being read")
                          : fail_with(GPUMAT_UNSUPPORTED, "its header needs more than %s of memory",
                                      describe_bytes(p->capacity_bytes).text);
    *out_room = p->storage ? p->storage + start : NULL;
    return GPUMAT_OK;
}

static gpumat_status reserve_list(parser *p, uint64_t count, uint64_t least_bytes,
                                  uint64_t item_bytes, void **out_list)
{
    GPUMAT_TRY(check_left(p, count, least_bytes));
    return reserve(p, count * item_bytes, sizeof(uint64_t), out_list);
}

static gpumat_status read_string(parser *p, gpumat_gguf_string *out_string)
{
    uint64_t length;
    void *copy;
    GPUMAT_TRY(read_bytes(p, &length, sizeof length));
    GPUMAT_TRY(check_left(p, length, 1));
    GPUMAT_TRY(reserve(p, length + 1, 1, &copy));
    *out_string = (gpumat_gguf_string){copy ? copy : p->file->data + p->at, length};
    return read_bytes(p, copy, length);
}

static gpumat_status read_subject(parser *p)
{
    GPUMAT_TRY(read_string(p, &p->subject));
    if (!memchr(p->subject.text, 0, p->subject.length)) return GPUMAT_OK;
    return refuse(p, GPUMAT_BAD_FORMAT, "the name", "holds a NUL, before byte %" PRIu64, p->at);
}

/* ---- Metadata ---- */

static gpumat_status read_numbers(parser *p, uint32_t type, gpumat_gguf_value *value)
{
    if (type >= GPUMAT_LENGTH(number_dtypes))
        return refuse(p, GPUMAT_BAD_FORMAT, "key", "has the unknown type %" PRIu32, type);
    value->dtype = number_dtypes[type];
    const size_t item_bytes = gpumat_dtype_bytes(value->dtype);
    void *room;
    GPUMAT_TRY(reserve_list(p, value->count, item_bytes, item_bytes, &room));
    GPUMAT_TRY(read_bytes(p, room, value->count * item_bytes));
    uint8_t *bools = value->dtype == GPUMAT_BOOL ? room : NULL;
    for (size_t i = 0; bools && i < value->count; i++) bools[i] = bools[i] != 0;
    value->numbers = room;
    return GPUMAT_OK;
}

static gpumat_status read_strings(parser *p, gpumat_gguf_value *value)
{
    void *room;
    GPUMAT_TRY(reserve_list(p, value->count, LEAST_STRING_BYTES, sizeof *value->strings, &room));
    gpumat_gguf_string *strings = room, unkept;
    value->strings = strings;
    for (size_t i = 0; i < value->count; i++)
        GPUMAT_TRY(read_string(p, strings ? &strings[i] : &unkept));
    return GPUMAT_OK;
}

static gpumat_status read_value(parser *p, uint32_t type, int depth, gpumat_gguf_value *value);

static gpumat_status read_arrays(parser *p, int depth, gpumat_gguf_value *value)
{
    if (depth == MAX_DEPTH)
        return refuse(p, GPUMAT_UNSUPPORTED, "key", "has arrays more than %d deep", MAX_DEPTH);
    void *room, *pointer_room;
    GPUMAT_TRY(reserve_list(p, value->count, LEAST_ARRAY_BYTES, sizeof *value, &room));
    GPUMAT_TRY(reserve_list(p, value->count, LEAST_ARRAY_BYTES, sizeof(void *), &pointer_room));
    gpumat_gguf_value *items = room, unkept;
    const gpumat_gguf_value **pointers = pointer_room;
    value->arrays = pointers;
    for (size_t i = 0; i < value->count; i++) {
        gpumat_gguf_value *item = items ? &items[i] : &unkept;
        GPUMAT_TRY(read_value(p, ARRAY, depth + 1, item));
        if (pointers) pointers[i] = item;
    }
    return GPUMAT_OK;
}

static gpumat_status read_value(parser *p, uint32_t type, int depth, gpumat_gguf_value *value)
{
    *value = (gpumat_gguf_value){.key = p->subject.text, .is_array = type == ARRAY, .count = 1};
    if (value->is_array) {
        uint64_t count;
        GPUMAT_TRY(read_bytes(p, &type, sizeof type));
        GPUMAT_TRY(read_bytes(p, &count, sizeof count));
        value->count = count;
    }
    return type == ARRAY    ? read_arrays(p, depth, value)
           : type == STRING ? read_strings(p, value)
                            : read_numbers(p, type, value);
}

static gpumat_status read_entry(parser *p, gpumat_gguf_value *value)
{
    static const char key[] = "general.alignment";
    uint32_t type;
    GPUMAT_TRY(read_subject(p));
    GPUMAT_TRY(read_bytes(p, &type, sizeof type));
    GPUMAT_TRY(read_value(p, type, 1, value));
    if (p->subject.length != strlen(key) || memcmp(p->subject.text, key, strlen(key)) != 0)
        return GPUMAT_OK;

    if (value->dtype != GPUMAT_U32 || value->is_array)
        return fail_with(GPUMAT_BAD_FORMAT, "key '%s' should be one u32", key);
    memcpy(&p->alignment, p->file->data + p->at - sizeof p->alignment, sizeof p->alignment);
    if (__builtin_popcount(p->alignment) == 1) return GPUMAT_OK;
    return fail_with(GPUMAT_BAD_FORMAT, "key '%s' is %" PRIu32 ", which is no power of 2", key,
                     p->alignment);
}

/* ---- Tensors ---- */

static gpumat_status read_shape(parser *p, gpumat_shape *shape, int64_t *out_count)
{
    uint32_t rank;
    GPUMAT_TRY(read_bytes(p, &rank, sizeof rank));
    if (rank > GPUMAT_MAX_RANK)
        return refuse(p, GPUMAT_UNSUPPORTED, "tensor", "has %" PRIu32 " axes, and the limit is %d",
                      rank, GPUMAT_MAX_RANK);
    shape->rank = (int32_t)rank;
    while (rank-- > 0) GPUMAT_TRY(read_bytes(p, &shape->extent[rank], sizeof *shape->extent));

    /* No type has more bytes to an element. */
    int64_t bytes;
    if (shape_check("", *shape, sizeof(double), &bytes) != GPUMAT_OK)
        return refuse(p, GPUMAT_BAD_FORMAT, "tensor", "has the impossible shape %s",
                      describe_shape(*shape).text);
    *out_count = bytes / (int64_t)sizeof(double);
    return GPUMAT_OK;
}

static gpumat_status name_unknown_type(parser *p, uint32_t number, gpumat_gguf_tensor *tensor)
{
    const size_t bytes = sizeof "type 4294967295";
    void *name;
    GPUMAT_TRY(reserve(p, bytes, 1, &name));
    if (name) (void)snprintf(name, bytes, "type %" PRIu32, number);
    tensor->type_name = name;
    return GPUMAT_OK;
}

static gpumat_status read_type(parser *p, int64_t count, gpumat_gguf_tensor *tensor)
{
    uint32_t number;
    GPUMAT_TRY(read_bytes(p, &number, sizeof number));
    const gguf_type type = gguf_type_numbered(number);
    if (!type.name) return name_unknown_type(p, number, tensor);
    tensor->type_name = type.name;
    tensor->dtype = type.dtype;
    tensor->format = type.format;
    if (type.elements == 0) return GPUMAT_OK;

    const int64_t row = tensor->shape.rank > 0 ? tensor->shape.extent[tensor->shape.rank - 1] : 1;
    if (row % type.elements != 0)
        return refuse(p, GPUMAT_BAD_FORMAT, "tensor",
                      "has rows of %" PRId64 ", but a block of %s holds %d", row, type.name,
                      type.elements);
    tensor->data_bytes = (uint64_t)(count / type.elements * type.bytes);
    return GPUMAT_OK;
}

/* Its offset is left as the file has it. */
static gpumat_status read_tensor(parser *p, gpumat_gguf_tensor *tensor)
{
    int64_t count;
    uint64_t offset;
    GPUMAT_TRY(read_subject(p));
    *tensor = (gpumat_gguf_tensor){.name = p->subject.text};
    GPUMAT_TRY(read_shape(p, &tensor->shape, &count));
    GPUMAT_TRY(read_type(p, count, tensor));
    GPUMAT_TRY(read_bytes(p, &offset, sizeof offset));
    if (offset > INT64_MAX - tensor->data_bytes || offset % p->alignment != 0)
        return refuse(p, GPUMAT_BAD_FORMAT, "tensor",
                      "cannot be at offset %" PRIu64 ", with an alignment of %" PRIu32, offset,
                      p->alignment);
    tensor->data_offset_bytes = offset;
    if (offset + tensor->data_bytes >= p->data_bytes) {
        p->data_bytes = offset + tensor->data_bytes;
        p->last = p->subject;
    }
    return GPUMAT_OK;
}

static gpumat_status place_tensors(const parser *p, gguf_header *header)
{
    const uint64_t start = p->at + -p->at % p->alignment;
    if (header->tensor_count > 0 && start + p->data_bytes > p->file->bytes)
        return fail_with(GPUMAT_BAD_FORMAT,
                         "it is truncated: tensor '%.*s' ends at byte %" PRIu64
                         ", but the file has only %" PRIu64,
                         SHOWN(p->last), start + p->data_bytes, p->file->bytes);
    for (size_t i = 0; header->tensors && i < header->tensor_count; i++) {
        header->tensors[i].data_offset_bytes += start;
        header->tensors[i].data = p->file->data + header->tensors[i].data_offset_bytes;
    }
    return GPUMAT_OK;
}

/* ---- The whole header ---- */

static gpumat_status read_version(parser *p)
{
    static const char magic[4] = {'G', 'G', 'U', 'F'};
    const mapped_file *file = p->file;
    if (memcmp(file->data, magic, file->bytes < sizeof magic ? file->bytes : sizeof magic) != 0)
        return refuse_other_format("a GGUF file", file->path, file->data, file->bytes);
    uint32_t version;
    GPUMAT_TRY(read_bytes(p, NULL, sizeof magic));
    GPUMAT_TRY(read_bytes(p, &version, sizeof version));
    if (version == 2 || version == 3) return GPUMAT_OK;
    if (version != 0 && version << 8 == 0)
        return fail_with(GPUMAT_UNSUPPORTED,
                         "it is big-endian, and gpumat reads little-endian GGUF");
    return fail_with(GPUMAT_UNSUPPORTED,
                     "it is version %" PRIu32 " of GGUF, and gpumat reads 2 and 3", version);
}

static gpumat_status parse(parser *p, gguf_header *header)
{
    uint64_t counts[2];
    void *values, *tensors;
    p->alignment = DEFAULT_ALIGNMENT;
    GPUMAT_TRY(read_version(p));
    GPUMAT_TRY(read_bytes(p, counts, sizeof counts));
    GPUMAT_TRY(reserve_list(p, counts[0], LEAST_ENTRY_BYTES, sizeof *header->tensors, &tensors));
    GPUMAT_TRY(reserve_list(p, counts[1], LEAST_ENTRY_BYTES, sizeof *header->values, &values));
    *header = (gguf_header){p->storage, values, tensors, counts[1], counts[0]};

    gpumat_gguf_value unkept_value;
    gpumat_gguf_tensor unkept_tensor;
    for (size_t i = 0; i < header->value_count; i++)
        GPUMAT_TRY(read_entry(p, values ? &header->values[i] : &unkept_value));
    for (size_t i = 0; i < header->tensor_count; i++)
        GPUMAT_TRY(read_tensor(p, tensors ? &header->tensors[i] : &unkept_tensor));
    return place_tensors(p, header);
}

/* An empty tensor goes before the one that starts where it does. */
static int compare_places(const void *left, const void *right)
{
    const gpumat_gguf_tensor *a = left, *b = right;
    if (a->data_offset_bytes != b->data_offset_bytes)
        return a->data_offset_bytes < b->data_offset_bytes ? -1 : 1;
    return (a->data_bytes > b->data_bytes) - (a->data_bytes < b->data_bytes);
}

static gpumat_status check_places(gpumat_gguf_tensor *tensors, size_t count)
{
    qsort(tensors, count, sizeof *tensors, compare_places);
    for (const gpumat_gguf_tensor *a = tensors, *b = a + 1; b < tensors + count; a = b++)
        if (a->data_offset_bytes + a->data_bytes > b->data_offset_bytes)
            return fail_with(GPUMAT_BAD_FORMAT, "tensors '%s' and '%s' overlap", a->name, b->name);
    return GPUMAT_OK;
}

/* Values and tensors both start with their names. */
static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static gpumat_status sort_names(const char *what, void *items, size_t count, size_t item_bytes)
{
    qsort(items, count, item_bytes, compare_names);
    for (size_t i = 1; i < count; i++) {
        const void *item = (const char *)items + i * item_bytes;
        if (compare_names((const char *)item - item_bytes, item) == 0)
            return fail_with(GPUMAT_BAD_FORMAT, "two %s are named '%s'", what,
                             *(const char *const *)item);
    }
    return GPUMAT_OK;
}

gpumat_status gguf_header_parse(const mapped_file *file, gguf_header *header)
{
    parser dry = {.file = file, .capacity_bytes = MAX_STORAGE_BYTES};
    GPUMAT_TRY(parse(&dry, header));
    header->storage = calloc(dry.used_bytes + 1, 1);
    if (!header->storage) return fail_with(GPUMAT_NO_MEMORY, "no host memory for its header");
    parser keeping = {.file = file, .storage = header->storage, .capacity_bytes = dry.used_bytes};
    GPUMAT_TRY(parse(&keeping, header));

    if (header->tensor_count > 1) GPUMAT_TRY(check_places(header->tensors, header->tensor_count));
    GPUMAT_TRY(sort_names("keys", header->values, header->value_count, sizeof *header->values));
    return sort_names("tensors", header->tensors, header->tensor_count, sizeof *header->tensors);
}

const gpumat_gguf_value *gguf_header_value(const gguf_header *header, const char *key)
{
    return bsearch(&key, header->values, header->value_count, sizeof *header->values,
                   compare_names);
}

const gpumat_gguf_tensor *gguf_header_tensor(const gguf_header *header, const char *name)
{
    return bsearch(&name, header->tensors, header->tensor_count, sizeof *header->tensors,
                   compare_names);
}
