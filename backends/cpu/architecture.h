/* The architectures that kernels are compiled for, and which of them this processor runs. */
#ifndef GPUMAT_CPU_ARCHITECTURE_H
#define GPUMAT_CPU_ARCHITECTURE_H

#include "simd/sets.h"

#include <gpumat/backend.h>

typedef struct cpu_architecture {
    const char *name;
    const char *isa;            /* its name in GPUMAT_CPU_ISA */
    const char *flags;          /* what it adds to its base's compiler flags */
    const char *cross_compiler; /* the program to use from another kind of machine */
    uint16_t elf_machine;
    cpu_simd simd;
    const struct cpu_architecture *base; /* the next best that a processor with this one runs */
} cpu_architecture;

/* By name; the empty name is the most portable one for this kind of machine. */
gpumat_status cpu_architecture_find(const char *name, const cpu_architecture **out_architecture,
                                    gpumat_error *error);

/* The best that this processor runs and GPUMAT_CPU_ISA allows. */
gpumat_status cpu_architecture_choose(const cpu_architecture **out_architecture,
                                      gpumat_error *error);

bool cpu_architecture_is_foreign(const cpu_architecture *architecture);

/* Whether stores that go round the cache are faster than plain ones, for a large output. */
bool cpu_gains_by_streaming(void);

#endif
