/* NumPy's .npz, through libzip. */
#include "read/npz.h"

#include "read/piped.h"

#include <ctype.h>
#include <string.h>
#include <zip.h>

static const char extension[] = ".npy";

static bool find_member(const npz *file, const char *name, uint64_t *out_member)
{
    /* Of two with one name, NumPy takes the later. */
    for (size_t i = file->count; i-- > 0;) {
        *out_member = file->members[i];
        if (strcmp(file->names[i], name) == 0) return true;
    }
    return false;
}

bool npz_has(const npz *file, const char *name)
{
    uint64_t member;
    return find_member(file, name, &member);
}

static outcome open_member(const npz *file, const char *name, zip_file_t **out_member)
{
    uint64_t member;
    if (!find_member(file, name, &member)) return refuse(file->in, "it lacks '%s'", name);
    *out_member = zip_fopen_index(file->archive, member, 0);
    return *out_member ? DONE : refuse(file->in, "'%s': %s", name, zip_strerror(file->archive));
}

static const char *decompress(void *member, void *bytes, size_t capacity, size_t *out_count)
{
    const zip_int64_t count = zip_fread(member, bytes, capacity);
    *out_count = count > 0 ? (size_t)count : 0;
    if (count >= 0) return NULL;
    switch (zip_error_code_zip(zip_file_get_error(member))) {
    case ZIP_ER_CRC: return "it is damaged: its checksum is wrong";
    case ZIP_ER_ZLIB: return "its compressed data is damaged";
    case ZIP_ER_EOF:
    case ZIP_ER_SEEK:
    case ZIP_ER_INCONS: return "it is damaged: its size or place is not what the archive says";
    default: return zip_file_strerror(member);
    }
}

outcome npz_read_array(const npz *file, const char *name, gpumat_array **out_array)
{
    void *label;
    const size_t label_bytes = strlen(file->in->label) + strlen(name) + sizeof ":";
    TRY(new_buffer(file->session, label_bytes, &label));
    snprintf(label, label_bytes, "%s:%s", file->in->label, name);

    zip_file_t *member;
    contents given = {.path = label};
    TRY(open_member(file, name, &member));
    const outcome result = read_piped(file->session, label, decompress, member, &given);
    zip_fclose(member);
    return result == DONE ? contents_to_array(file->session, &given, out_array) : result;
}

/* The letters follow the header's one line, as bytes or as UTF-32. */
outcome npz_read_word(const npz *file, const char *name, phrase *out_word)
{
    zip_file_t *member;
    char bytes[sizeof out_word->text - 1];
    size_t count, length = 0;
    TRY(open_member(file, name, &member));
    const char *failure = decompress(member, bytes, sizeof bytes, &count);
    if (failure) complain("cannot read '%s:%s': %s", file->in->label, name, failure);
    zip_fclose(member);
    if (failure) return FAILED;

    *out_word = (phrase){""};
    for (const char *c = memrchr(bytes, '\n', count); c && c < bytes + count; c++)
        if (isalnum((unsigned char)*c)) out_word->text[length++] = *c;
    return DONE;
}

static outcome list_arrays(npz *file)
{
    const size_t count = (size_t)zip_get_num_entries(file->archive, 0);
    void *names, *members;
    TRY(new_buffer(file->session, count * sizeof *file->names, &names));
    TRY(new_buffer(file->session, count * sizeof *file->members, &members));
    file->names = names;
    file->members = members;

    const char *seeming = "a zip archive with no .npy files";
    for (size_t i = 0; i < count; i++) {
        const char *member = zip_get_name(file->archive, i, 0);
        if (!member) continue;
        if (has_extension(member, ".pkl")) seeming = "a PyTorch checkpoint";
        if (strncmp(member, "xl/", 3) == 0) seeming = "an Excel workbook";
        if (!has_extension(member, extension) || strncmp(member, "__MACOSX/", 9) == 0) continue;
        char *name;
        TRY(copy_text(file->session, member, strlen(member) - strlen(extension), &name));
        file->names[file->count] = name;
        file->members[file->count++] = i;
    }
    if (file->count > 0 || count == 0) return DONE;
    return refuse(file->in,
                  "it seems to be %s, not a .npz file; gpumat reads .npy, .npz, .mtx, "
                  ".safetensors and .gguf files",
                  seeming);
}

static outcome read_chosen(npz *file, contents *given)
{
    TRY(list_arrays(file));
    input chosen = *file->in;
    if (!chosen.name && npz_is_sparse(file)) return npz_read_sparse(file, &given->list);

    /* numpy.load takes a name with its extension too. */
    if (chosen.name && !npz_has(file, chosen.name) && has_extension(chosen.name, extension)) {
        char *name;
        TRY(copy_text(file->session, chosen.name, strlen(chosen.name) - strlen(extension), &name));
        chosen.name = name;
    }
    size_t index;
    TRY(choose_name(&chosen, file->names, file->count, &index));
    return npz_read_array(file, file->names[index], &given->array);
}

static outcome refuse_archive(const input *in, int code)
{
    if (code == ZIP_ER_NOZIP || code == ZIP_ER_INCONS)
        return refuse(in, "%s", "it is a truncated or damaged zip archive: it lacks its directory");
    if (code == ZIP_ER_OPNOTSUPP)
        return refuse(in, "%s", "it is a zip archive, which cannot be read from a pipe");
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const outcome result = refuse(in, "%s", zip_error_strerror(&error));
    zip_error_fini(&error);
    return result;
}

outcome read_npz(session *s, const input *in, contents *given)
{
    int code = 0;
    npz file = {.session = s, .in = in, .archive = zip_open(in->path, ZIP_RDONLY, &code)};
    if (!file.archive) return refuse_archive(in, code);
    const outcome result = read_chosen(&file, given);
    zip_discard(file.archive);
    return result;
}
