/* Matrix products: d = activation(alpha a b + beta c + bias) + residual.
 *
 * Shapes are those of NumPy's matmul. a is [..., m, k], b is [..., k, n] and d is [..., m, n]; the
 * leading axes of a and b are broadcast to those of d. A 1-D a is one row, a 1-D b is one column,
 * and d then lacks that axis. c, bias and residual are broadcast to the shape of d, so a bias of
 * [n] is added to every row. Transposes, padding and column-major order are views.
 *
 * a, b and d are all f64, all complex64 or all complex128; or else each is f32 or a 16-bit float,
 * the same one throughout. Those are summed in f32, and rounded once, into d. c, bias and residual
 * have the type of d. */
#ifndef GPUMAT_MATMUL_H
#define GPUMAT_MATMUL_H

#include "activation.h"
#include "args.h"
#include "blocks.h"
#include "plan.h"
#include "rounding.h"

/* Queues product = a b and returns. Takes any views, and the product may overlap the factors. */
GPUMAT_API gpumat_status gpumat_matmul(gpumat_stream *stream, const gpumat_array *a,
                                       const gpumat_array *b, gpumat_array *product);

/* A constant factor, such as a layer's weights, held in the layout that the device multiplies
 * fastest. Any number of plans may share one, on any threads, and each keeps it alive. */
typedef struct gpumat_packed gpumat_packed;

typedef struct gpumat_packed_options {
    uint32_t size_bytes;
    /* The axis of the matrix that products sum over. With 0 it is the b of x W, or the a of W' x;
     * with 1 it is the b of x W', or the a of W x. */
    int32_t summed_axis;
    gpumat_dtype dtype; /* to keep the elements in; 0 for the matrix's own */
    /* GPUMAT_Q8_0 or GPUMAT_Q4_0 to quantise the matrix as ggml does, in blocks along the summed
     * axis, whose extent is then a multiple of 32. The type of a quantised factor is f32. */
    gpumat_block_format format;
} gpumat_packed_options;

/* Queues the packing of any 2-D view, which is not needed afterwards. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_packed_create(gpumat_stream *stream, const gpumat_array *matrix,
                                              const gpumat_packed_options *options,
                                              gpumat_packed **out_packed);

/* The same for a matrix that is already quantised, as in a GGUF file: each row is whole blocks, and
 * the summed axis is 1. The blocks are host memory, and have been read when this returns. They are
 * rearranged but never widened. */
GPUMAT_API gpumat_status gpumat_packed_from_blocks(gpumat_stream *stream,
                                                   gpumat_block_format format, gpumat_shape shape,
                                                   const void *blocks, size_t blocks_bytes,
                                                   gpumat_packed **out_packed);

/* Queues new contents, of the same shape. Plans and graphs that use the handle see them. A format
 * that cannot be made from floats is GPUMAT_UNSUPPORTED. */
GPUMAT_API gpumat_status gpumat_packed_update(gpumat_stream *stream, const gpumat_array *matrix,
                                              gpumat_packed *packed);

/* Queues rows[i, :] = matrix[indices[i], :], of the matrix as it was given. `indices` is 1-D, i32
 * or i64. `rows` has the packed type, or is f32 if that is a 16-bit float. A negative index
 * counts from the end. One out of range spoils its row, and is GPUMAT_OUT_OF_RANGE at the next
 * sync. */
GPUMAT_API gpumat_status gpumat_packed_gather(gpumat_stream *stream, const gpumat_packed *packed,
                                              const gpumat_array *indices, gpumat_array *rows);

/* The shape of the matrix as it was given, how it is kept, and the memory that takes. */
GPUMAT_API gpumat_shape gpumat_packed_shape(const gpumat_packed *packed);
GPUMAT_API gpumat_dtype gpumat_packed_dtype(const gpumat_packed *packed);
GPUMAT_API gpumat_block_format gpumat_packed_format(const gpumat_packed *packed);
GPUMAT_API uint64_t gpumat_packed_bytes(const gpumat_packed *packed);

GPUMAT_API void gpumat_packed_destroy(gpumat_packed *packed);

/* The terms of gpumat_matmul_with. Each may be left zero. */
typedef struct gpumat_matmul_options {
    uint32_t size_bytes;
    gpumat_activation activation;
    const gpumat_array *bias, *residual;
    const gpumat_packed *packed_b; /* in place of b, which is then NULL */
    gpumat_rounding allow_rounding;
} gpumat_matmul_options;

/* Queues product = activation(a b + bias) + residual and returns. Takes any views, and the product
 * may overlap them. Options may be NULL. */
GPUMAT_API gpumat_status gpumat_matmul_with(gpumat_stream *stream, const gpumat_array *a,
                                            const gpumat_array *b,
                                            const gpumat_matmul_options *options,
                                            gpumat_array *product);

/* What a plan is made from. A layout that is left zero stands for a term that is absent. */
typedef struct gpumat_matmul_spec {
    uint32_t size_bytes;
    gpumat_layout a, b, d;
    gpumat_layout c, bias, residual;
    gpumat_packed *packed_a, *packed_b; /* at most one, in place of that factor's layout */
    bool conjugate_a, conjugate_b;      /* no effect on real types */
    bool allow_tf32; /* f32 factors may be rounded to 10 bits of fraction, where that is faster */
    gpumat_activation activation;
    gpumat_rounding allow_rounding;
} gpumat_matmul_spec;

GPUMAT_API gpumat_status gpumat_matmul_plan(gpumat_runtime *runtime, const gpumat_matmul_spec *spec,
                                            gpumat_plan **out_plan);

/* What one run takes: an array for each layout of the spec, and NULL for the others. c and residual
 * may be d itself; nothing else may overlap d. */
typedef struct gpumat_matmul_operands {
    uint32_t size_bytes;
    const gpumat_array *a, *b;
    gpumat_array *d;
    const gpumat_array *c, *bias, *residual;
    /* GPUMAT_ARG(2.0), gpumat_arg_complex(0, 1), or GPUMAT_NAMED for a graph to change. One that is
     * left zero stands for 1. When beta is 0, c is not read. */
    gpumat_arg alpha, beta;
    /* NULL for the spec's packed factor; or another of the same shape, type, format and summed
     * axis, so that the layers of a model can share one plan and its workspace. */
    const gpumat_packed *packed;
} gpumat_matmul_operands;

/* Queues the product and returns. Neither allocates nor compiles.
 *
 * Unless a is packed, a run may take fewer rows: the first of a, of d, and of each term that has
 * them all. The best method for that count is then found and cached as gpumat_matmul's is, so its
 * first run may compile. It uses the plan's workspace if that is large enough. */
GPUMAT_API gpumat_status gpumat_matmul_run(gpumat_stream *stream, gpumat_plan *plan,
                                           const gpumat_matmul_operands *operands);

/* Times the ways of doing the plan's product, on scratch arrays, and switches it to the fastest
 * whose answer is right. Waits for the stream. Starts no new trial once the budget is spent; 0
 * stands for a second. The choice is logged at info level and kept in the cache folder, so that the
 * next call for that product and device, in any process, only looks it up. */
GPUMAT_API gpumat_status gpumat_matmul_autotune(gpumat_stream *stream, gpumat_plan *plan,
                                                double budget_seconds);

#endif
