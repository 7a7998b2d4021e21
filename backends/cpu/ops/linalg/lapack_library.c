#include "ops/linalg/lapack_library.h"

#include "blas.h"
#include "registry.h"

lapack_routines lapack[LAPACK_TYPE_COUNT];

#define ROUTINE(type, field, name) {name "_", &lapack[type].field, false},
#define ROUTINES(type, letter, symmetric)                                                          \
    ROUTINE(type, syevd, letter symmetric "evd")                                                   \
    ROUTINE(type, gesdd, letter "gesdd")

/* On Fedora libopenblas.so.0 has one thread, and the system's choice is behind FlexiBLAS. */
static const char *const sonames[] = {"libopenblasp.so.0", "libflexiblas.so.3", "libopenblas.so.0",
                                      "liblapack.so.3", NULL};
/* clang-format off */
static const library_symbol symbols[] = {
    ROUTINES(0, "s", "sy")
    ROUTINES(1, "d", "sy")
    ROUTINES(2, "c", "he")
    ROUTINES(3, "z", "he")
    LIBRARY_END};
/* clang-format on */
static vendor_library library = LIBRARY_INITIALIZER(sonames, symbols);

gpumat_status lapack_load(const cpu_device *device, gpumat_error *error)
{
    const gpumat_status status = cpu_blas_load(&library, device->settings, error);
    if (status == GPUMAT_NO_MEMORY) return status;
    if (status != GPUMAT_OK)
        return gpumat_error_set(
            error, GPUMAT_UNSUPPORTED,
            "LAPACK is missing; install libopenblas.so.0 or liblapack.so.3 (%s)", library.reason);
    return GPUMAT_OK;
}

static gpumat_library_info describe_lapack(const gpumat_backend_settings *settings)
{
    gpumat_library_info info = cpu_blas_describe(&library, settings, "LAPACK");
    void (*ilaver)(int *major, int *minor, int *patch) = library_symbol_of(&library, "ilaver_");
    const char *(*openblas)(void) = library_symbol_of(&library, "openblas_get_config");
    if (!ilaver) return info;
    int parts[3] = {0};
    ilaver(&parts[0], &parts[1], &parts[2]);
    LIBRARY_WRITE(info.version, "%d.%d.%d%s%s", parts[0], parts[1], parts[2],
                  openblas ? ", in " : "", openblas ? openblas() : "");
    return info;
}

CPU_REGISTER_LIBRARY(describe_lapack)
