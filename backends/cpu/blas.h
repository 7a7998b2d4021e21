/* Calling OpenBLAS, or a library that may stand on it, such as LAPACK or SuiteSparse.
 *
 * Left to itself, OpenBLAS starts a thread for each core as it loads, and they spin after every
 * call. Each thread at work needs a 128 MiB buffer, and if that cannot be mapped it tries for ever.
 * So here its buffers are mapped beforehand, and its threads last only as long as a large call. */
#ifndef GPUMAT_CPU_BLAS_H
#define GPUMAT_CPU_BLAS_H

#include "common/library.h"
#include "device.h"
#include "stream.h"

/* Best first. On Fedora the second is a build with no threads. */
#define CPU_OPENBLAS_SONAMES "libopenblasp.so.0", "libopenblas.so.0"

/* Loads such a library, so that one call at a time can always run. Gives GPUMAT_UNSUPPORTED, and
 * the library's reason, if it is missing; and GPUMAT_NO_MEMORY if the address space is too full. */
gpumat_status cpu_blas_load(vendor_library *library, const gpumat_backend_settings *settings,
                            gpumat_error *error);

/* In place of library_describe. */
gpumat_library_info cpu_blas_describe(vendor_library *library,
                                      const gpumat_backend_settings *settings, const char *name);

/* How many threads may gain by making such calls side by side. It never changes after loading. */
uint32_t cpu_blas_callers(const cpu_device *device, double flops);

/* Calls work(job), in which the costliest call to a loaded library takes about so many flops. */
void cpu_blas_run(const cpu_device *device, double flops, cpu_work *work, void *job);

#endif
