/* The kernel language as the rest of the core sees it: read a source once, then write it out for
 * any target, with an entry point for each kernel.
 *
 * An entry point's arguments are a block of values, then the memory of each view in the order of
 * the slots, then, when checked, the stream's fault record. */
#ifndef GPUMAT_KERNEL_LANGUAGE_PROGRAM_H
#define GPUMAT_KERNEL_LANGUAGE_PROGRAM_H

#include "base/text.h"

#include <gpumat/backend.h>
#include <gpumat/kernel.h>

enum { GPUMAT_MAX_SOURCE_BYTES = 16 << 20 };

/* What every block begins with. Axis 0 is x: the last, contiguous axis of the launch's extent.
 * Axes that the launch lacks have extent 1.
 *
 * On a grid, a lane's point is (first_group + its group) * lanes + its lane along each axis, and a
 * group kernel's lanes all lie along x. A launch too large for the grid is split by first_group.
 *
 * On a range, a unit is one point or one group, counted with x fastest; first_group is unused. */
typedef struct block_header {
    int64_t extent[3];
    int64_t first_group[3];
} block_header;

/* How a view lies in the block. */
typedef struct block_view {
    int64_t offset_bytes;
    int64_t fault_subject; /* when checked */
    int64_t axes[];        /* rank extents, then rank strides in elements */
} block_view;

typedef enum slot_kind {
    GPUMAT_SLOT_SCALAR,
    GPUMAT_SLOT_VIEW,
    /* The slots of its members follow it. One that holds no view is also a value of its own, laid
     * out as C does, and its members' slots lie within it. */
    GPUMAT_SLOT_STRUCT,
    GPUMAT_SLOT_BYTES /* a struct's member that is an array */
} slot_kind;

/* A parameter after the index or group, or a member of one. GM_SHARED parameters have no slot. */
typedef struct kernel_slot {
    slot_kind kind;
    const char *name;      /* with its path: "bodies.x" */
    const char *type_name; /* of a struct, or of a view's element */
    uint32_t at, bytes;    /* within the block */

    gpumat_dtype dtype;                   /* of a scalar, or of a view's element */
    uint32_t item_bytes, alignment_bytes; /* of a view's element */
    int32_t rank;
    bool is_writable;

    uint32_t member_count; /* of a struct: its own, not those of structs within it */
    bool holds_views;
} kernel_slot;

/* The most that the variables of a function, and of those that it calls, take at one time. */
typedef struct kernel_footprint {
    uint64_t private_bytes;
    uint64_t per_lane_bytes; /* one lane's share of the GM_PER_LANE values */
    uint64_t unshared_bytes; /* of all that are too large for registers, if none shared its place */
} kernel_footprint;

typedef struct kernel_signature {
    const char *name;
    const char *entry_name; /* the symbol to look for in the compiled code */
    bool is_group;
    int32_t index_rank;    /* of an index kernel */
    uint32_t lanes;        /* of a group kernel */
    uint64_t shared_bytes; /* counting what its collectives take */
    kernel_footprint footprint;
    bool needs_f64;

    const kernel_slot *slots;
    uint32_t slot_count, parameter_count, view_count;
    uint32_t block_bytes; /* a multiple of 8 */

    /* NULL unless it uses gm_assert or gm_print; see runtime/report.h. Its last two slots are then
     * not among its parameters: a view of the stream's record, and the kernel's subject. */
    const char *sites;
} kernel_signature;

/* What counts towards a target's max_private_bytes, for a group of so many lanes. A range runs its
 * lanes one after another, and a CPU's OpenCL driver gives each a place for every variable. */
static inline uint64_t kernel_private_bytes(const kernel_signature *kernel,
                                            const gpumat_target *target, uint32_t lanes)
{
    const kernel_footprint one = kernel->footprint;
    if (target->execution == GPUMAT_EXECUTION_RANGE)
        return one.private_bytes + lanes * one.per_lane_bytes;
    return target->is_cpu ? lanes * one.unshared_bytes : one.private_bytes + one.per_lane_bytes;
}

/* The shared memory that a launch asks for: all of it, if that is more than code can declare. */
static inline uint64_t kernel_launch_shared_bytes(const kernel_signature *kernel,
                                                  const gpumat_target *target)
{
    const uint64_t limit = target->max_declared_shared_bytes;
    return limit > 0 && kernel->shared_bytes > limit ? kernel->shared_bytes : 0;
}

/* By default, what a thread's stack of 16 MiB holds beside shared memory and the frames below. */
static inline uint64_t private_limit(const gpumat_target *target)
{
    return target->max_private_bytes ? target->max_private_bytes : 15 << 20;
}

/* What the code may assume of every view. Each level promises all that the ones before do. */
typedef enum view_specialisation {
    GPUMAT_ANY_VIEWS,
    /* The last stride is 1 (or the last extent at most 1), and the view spans under 2^31 elements.
     */
    GPUMAT_UNIT_VIEWS,
    /* Every row starts on a multiple of GPUMAT_ALIGNED_BYTES. */
    GPUMAT_ALIGNED_VIEWS,
    GPUMAT_SPECIALISATION_COUNT
} view_specialisation;

enum { GPUMAT_ALIGNED_BYTES = 16 };

typedef struct kernel_variant {
    view_specialisation views;
    bool checked;
    uint32_t flags;                      /* gpumat_compile_flag */
    bool is_scalar;                      /* even on a target with vectors */
    bool has_plain_tiles;                /* even on a target with instructions for them */
    const kernel_signature *sole_kernel; /* the only one to have an entry point; NULL for all */
    /* On a grid, a power of two: a group has at most so many threads, which take its lanes in
     * turns. 0 gives each lane its own. */
    uint32_t threads;
} kernel_variant;

static inline uint32_t group_threads(const kernel_signature *kernel, uint32_t most_threads)
{
    return most_threads && most_threads < kernel->lanes ? most_threads : kernel->lanes;
}

/* What an index may depend on. An axis is that of the launch's extent. */
typedef enum bound_variable {
    GPUMAT_NO_VARIABLE,
    GPUMAT_AXIS_X,
    GPUMAT_AXIS_Y,
    GPUMAT_AXIS_Z,
    GPUMAT_GROUP_ID,
    GPUMAT_LANE,
    GPUMAT_BOUND_VARIABLE_COUNT
} bound_variable;

/* A factor, times the variable if any, times the block's integer at `at` if there is a dtype. */
typedef struct bound_term {
    int64_t factor;
    bound_variable variable;
    gpumat_dtype dtype;
    uint32_t at;
} bound_term;

enum { GPUMAT_MAX_TERMS = 5 };

/* An index along one axis of a view that every point, or every lane, uses: a sum of terms. */
typedef struct kernel_bound {
    uint32_t slot;
    int32_t axis, line;
    bool may_wrap; /* it was computed in 32 bits */
    uint32_t term_count;
    bound_term terms[GPUMAT_MAX_TERMS];
} kernel_bound;

typedef struct kernel_program kernel_program;

/* Resolves includes, conditionals and macros, reads the signatures and checks the language's rules.
 * Of the options, which have been through options_read, the flags are not looked at. A
 * mistake is GPUMAT_COMPILE_FAILED, with a message that starts "file:line:". */
gpumat_status program_read(const char *source, const gpumat_module_options *options,
                           kernel_program **out_program);
void program_destroy(kernel_program *program);

/* Borrowed from the program, which never changes once read. */
const kernel_signature *program_kernels(const kernel_program *program, size_t *out_count);

/* The caller frees them. */
gpumat_status program_bounds(const kernel_program *program, size_t kernel_index,
                             kernel_bound **out_bounds, size_t *out_count);

/* Lines that start "file:line: warning:", each ending in a NUL. */
const text_buffer *program_warnings(const kernel_program *program);

/* Appends the source with nothing left to resolve. Reading that, with no options, gives the same
 * program with the same file names and lines. */
gpumat_status program_flatten(const kernel_program *program, text_buffer *source);

/* Appends the path of each file that was included from disk, with its NUL. */
gpumat_status program_included_files(const kernel_program *program, text_buffer *paths);

/* The most specialised level, up to the one that the views allow, whose code differs from that of
 * the level below: there is no use in compiling the others. */
view_specialisation program_useful_level(const kernel_program *program, const gpumat_target *target,
                                         view_specialisation allowed);

/* The types, a bit for each, whose tiles the variant computes with the device's own instructions.
 * Unless there are none, its code has one more entry point: see kernel/tile_proof.h. */
uint32_t program_native_tiles(const kernel_program *program, const gpumat_target *target,
                              kernel_variant variant);

/* Refuses, with both numbers, a kernel past the target's limits on lanes, memory or arguments, and
 * f64 where there is none. */
gpumat_status program_check(const kernel_program *program, const gpumat_target *target,
                            kernel_variant variant);

/* Makes that check, and appends what the target's compiler is to be given. Unless it is NULL, the
 * explanation gains lines on what was vectorised, each ending in a NUL. */
gpumat_status program_emit(const kernel_program *program, const gpumat_target *target,
                           kernel_variant variant, text_buffer *source, text_buffer *explanation);

#endif
