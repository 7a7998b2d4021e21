#include "io/mapped.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Touching one page of a file may map all its neighbours within a huge page. */
enum { HUGE_PAGE_BYTES = 2 << 20 };

gpumat_status mapped_open(mapped_file *file, const char *path)
{
    file->path = strdup(path);
    if (!file->path)
        return fail_with(GPUMAT_NO_MEMORY, "cannot read '%s': no host memory for its name", path);

    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return file_fail("read", path);
    if (!S_ISREG(facts.st_mode))
        return fail_with(GPUMAT_IO_FAILED, "cannot read '%s': it is %s", path,
                         S_ISDIR(facts.st_mode) ? "a folder"
                                                : "a pipe or a device, which cannot be mapped");
    if (facts.st_size == 0)
        return fail_with(GPUMAT_BAD_FORMAT, "cannot read '%s': it is empty", path);

    file->bytes = (uint64_t)facts.st_size;
    char *data = mmap(NULL, file->bytes, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (data == MAP_FAILED) return file_fail("map", path);
    file->data = data;
    return GPUMAT_OK;
}

void mapped_close(mapped_file *file)
{
    if (file->data) (void)munmap(file->data, file->bytes);
    if (file->path && file->descriptor >= 0) close(file->descriptor);
    free(file->path);
}

gpumat_status mapped_blame(const mapped_file *file, gpumat_status status)
{
    if (status != GPUMAT_OK) error_prefix("cannot read '%s': ", file->path);
    return status;
}

gpumat_status mapped_check_whole(const mapped_file *file)
{
    struct stat facts;
    if (fstat(file->descriptor, &facts) == 0 && (uint64_t)facts.st_size < file->bytes)
        return fail_with(GPUMAT_IO_FAILED, "it has been cut short since it was opened");
    return GPUMAT_OK;
}

void mapped_release(const mapped_file *file, uint64_t offset_bytes, uint64_t bytes)
{
    const uint64_t first = offset_bytes / HUGE_PAGE_BYTES;
    const uint64_t begin = (first > 0 ? first - 1 : 0) * HUGE_PAGE_BYTES;
    const int64_t end =
        min_i64((int64_t)(offset_bytes + bytes + HUGE_PAGE_BYTES), (int64_t)file->bytes);
    (void)madvise(file->data + begin, (uint64_t)end - begin, MADV_DONTNEED);
}
