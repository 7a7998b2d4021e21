/* The kernels of the library's own operations.
 *
 * Each folder with kernels has a builtins.list, with one line for each instance of a .gk file that
 * the operations can ask for: its path from core/, then its defines.
 *
 *     elementwise/add.gk T=float RANK=2
 *
 * The lists say what goes into the packs that are installed beside a plugin, and what the tests put
 * through each vendor's compiler. A line that begins with '#' is a comment. */
#ifndef GPUMAT_BUILTIN_BUILTIN_H
#define GPUMAT_BUILTIN_BUILTIN_H

#include <gpumat/kernel.h>

/* Launches a kernel of an instance, spelled exactly as in its list. The instance is loaded at first
 * use, from an installed pack, the cache or the compiler, and kept while the runtime lives. */
gpumat_status builtin_launch(gpumat_stream *stream, const char *instance, const char *kernel_name,
                             gpumat_shape extent, gpumat_args args);

/* A tailored instance is in no list: its defines fix what listed ones take as arguments, such as
 * the types. It needs the compiler, which only a GPU's work on many elements repays. */
bool builtin_can_tailor(const gpumat_runtime *runtime, int64_t element_count);

/* The format spells the instance. */
__attribute__((format(printf, 5, 6))) gpumat_status
builtin_launch_tailored(gpumat_stream *stream, const char *kernel_name, gpumat_shape extent,
                        gpumat_args args, const char *format, ...);

#endif
