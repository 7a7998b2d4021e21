#include "support/files.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

test_bytes test_read_file(const char *path)
{
    struct stat facts;
    FILE *file = fopen(path, "rb");
    EXPECT(file && fstat(fileno(file), &facts) == 0, "cannot open %s", path);
    const test_bytes bytes = {test_alloc((size_t)facts.st_size + 1, 1), (size_t)facts.st_size};
    EXPECT(fread(bytes.data, 1, bytes.count, file) == bytes.count, "cannot read %s", path);
    (void)fclose(file);
    return bytes;
}

const char *test_write_file(const char *name, const void *data, size_t count)
{
    const char *path = test_path(name);
    FILE *file = fopen(path, "wb");
    EXPECT(file && fwrite(data, 1, count, file) == count && fclose(file) == 0, "cannot write %s",
           path);
    return path;
}

test_bytes test_npy_bytes(int version, const char *header, const void *data, size_t data_bytes)
{
    const size_t length = strlen(header), prefix = version == 1 ? 10 : 12;
    test_bytes bytes = {.count = prefix + length + data_bytes};
    bytes.data = test_alloc(bytes.count + 1, 1);
    (void)sprintf(bytes.data, "\x93NUMPY%c", version);
    for (size_t i = 8; i < prefix; i++) bytes.data[i] = (char)(length >> 8 * (i - 8));
    memcpy(bytes.data + prefix, header, length + 1);
    if (data_bytes > 0) memcpy(bytes.data + prefix + length, data, data_bytes);
    return bytes;
}

const char *test_write_npy(const char *name, const char *descr, char order, const char *shape,
                           const void *data, size_t data_bytes)
{
    char header[256];
    (void)snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n",
                   descr, order == 'F' ? "True" : "False", shape);
    const test_bytes bytes = test_npy_bytes(1, header, data, data_bytes);
    return test_write_file(name, bytes.data, bytes.count);
}

const char *test_write_safetensors(const char *name, const char *header, const void *data,
                                   size_t data_bytes)
{
    const uint64_t length = strlen(header);
    char *bytes = test_alloc(sizeof length + length + data_bytes + 1, 1);
    memcpy(bytes, &length, sizeof length);
    memcpy(stpcpy(bytes + sizeof length, header), data, data_bytes);
    return test_write_file(name, bytes, sizeof length + length + data_bytes);
}

long test_resident_kib(const char *name)
{
    FILE *mappings = fopen("/proc/self/smaps", "r");
    ck_assert(mappings);
    char line[4096];
    long kib = -1;
    while (fgets(line, sizeof line, mappings) && !strstr(line, name)) continue;
    while (fgets(line, sizeof line, mappings) && sscanf(line, "Rss: %ld", &kib) != 1) continue;
    (void)fclose(mappings);
    return kib;
}
