/* Peers that are opened at run time, so that building needs none of them. */
#ifndef GPUMAT_BENCH_LIBRARY_H
#define GPUMAT_BENCH_LIBRARY_H

typedef void bench_function(void);

/* From the library that BENCH_LIBRARY names. */
bench_function *bench_find(const char *name);

#endif
