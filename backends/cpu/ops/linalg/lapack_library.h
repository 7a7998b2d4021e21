/* LAPACK, by its Fortran names and with 32-bit integers, so that building needs no
 * header. Each letter among the arguments is followed, at the end, by its length. */
#ifndef GPUMAT_CPU_LINALG_LAPACK_LIBRARY_H
#define GPUMAT_CPU_LINALG_LAPACK_LIBRARY_H

#include "adapters/lapack.h"
#include "device.h"

typedef const int *lapack_int;

/* The routines of one type. A complex type takes an rwork where shown. */
typedef struct lapack_routines {
    union {
        void (*syevd)(const char *job, const char *half, lapack_int n, void *a, lapack_int lda,
                      void *values, void *work, lapack_int lwork, int *iwork, lapack_int liwork,
                      int *info, size_t, size_t);
        void (*heevd)(const char *job, const char *half, lapack_int n, void *a, lapack_int lda,
                      void *values, void *work, lapack_int lwork, void *rwork, lapack_int lrwork,
                      int *iwork, lapack_int liwork, int *info, size_t, size_t);
    };
    union {
        void (*gesdd)(const char *job, lapack_int m, lapack_int n, void *a, lapack_int lda,
                      void *values, void *u, lapack_int ldu, void *vh, lapack_int ldvh, void *work,
                      lapack_int lwork, int *iwork, int *info, size_t);
        void (*complex_gesdd)(const char *job, lapack_int m, lapack_int n, void *a, lapack_int lda,
                              void *values, void *u, lapack_int ldu, void *vh, lapack_int ldvh,
                              void *work, lapack_int lwork, void *rwork, int *iwork, int *info,
                              size_t);
    };
} lapack_routines;

/* Good once lapack_load has succeeded. */
extern lapack_routines lapack[LAPACK_TYPE_COUNT];

/* Declines if there is no LAPACK. May give GPUMAT_NO_MEMORY. */
gpumat_status lapack_load(const cpu_device *device, gpumat_error *error);

#endif
