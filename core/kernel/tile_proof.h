/* Code with a device's own tile instructions carries a known problem for them, and answers it
 * before any of its kernels runs. */
#ifndef GPUMAT_KERNEL_TILE_PROOF_H
#define GPUMAT_KERNEL_TILE_PROOF_H

#include "runtime/runtime.h"

/* Whether loaded code, with tiles of those types, may be used. `packed` is what it was loaded from,
 * or NULL if that was not a pack. */
gpumat_status tiles_prove(gpumat_runtime *runtime, void *code, uint32_t dtypes,
                          const gpumat_binary *packed, bool *out_is_right);

#endif
