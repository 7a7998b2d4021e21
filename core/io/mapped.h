/* A file that is mapped whole, and read a part at a time. */
#ifndef GPUMAT_IO_MAPPED_H
#define GPUMAT_IO_MAPPED_H

#include <gpumat/error.h>

/* Starts zeroed. */
typedef struct mapped_file {
    char *path;
    int descriptor;
    char *data;
    uint64_t bytes;
} mapped_file;

/* Close the file whatever happens. */
gpumat_status mapped_open(mapped_file *file, const char *path);
void mapped_close(mapped_file *file);

/* Puts the file's name before a failure's message, and returns the status. */
gpumat_status mapped_blame(const mapped_file *file, gpumat_status status);

/* Fails if the file has shrunk. Touching a page that it no longer has would kill the process. */
gpumat_status mapped_check_whole(const mapped_file *file);

/* The pages stay in the system's cache, but no longer count as this process's memory. */
void mapped_release(const mapped_file *file, uint64_t offset_bytes, uint64_t bytes);

#endif
