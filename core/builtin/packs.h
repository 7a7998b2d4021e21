/* The packs of built-in kernels that are installed beside a plugin. For libgpumat-NAME.so:
 *
 *     libgpumat-NAME-preferred.pack    code as good as the compiler's, for some instances
 *     libgpumat-NAME.pack              every instance, for a machine with no compiler */
#ifndef GPUMAT_BUILTIN_PACKS_H
#define GPUMAT_BUILTIN_PACKS_H

#include "kernel/module.h"
#include "kernel/pack/format.h"

typedef struct builtin_pack {
    text_buffer bytes; /* empty until it is first wanted */
    pack_reader start;
} builtin_pack;

/* Starts zeroed. */
typedef struct builtin_packs {
    builtin_pack preferred, fallback;
} builtin_packs;

/* Gives a module, whose title is its instance, the packed code that it is to run. False if there is
 * none. With no compiler either, its first launch then fails, and gives both reasons. */
bool builtin_packs_supply(builtin_packs *packs, gpumat_module *module);

void builtin_packs_free(builtin_packs *packs);

#endif
