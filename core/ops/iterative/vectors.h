/* An iterative solver's vectors on the device, and the steps that it takes with them. A step that
 * gives the host what it has measured waits for the stream.
 *
 * A matrix far from 1 in size would take sums of squares out of the type's range. The methods then
 * work as if on unit^2 a, where the unit is a power of two, without changing the matrix. What a
 * maps to (b, r, v, t, the shadow and the basis) is kept at a size near 1 / unit, and what it maps
 * from (x and z) near the unit. Each is brought to near 1 as it is measured or preconditioned. */
#ifndef GPUMAT_OPS_ITERATIVE_VECTORS_H
#define GPUMAT_OPS_ITERATIVE_VECTORS_H

#include "ops/plan.h"

#include <complex.h>

/* The views are a plan's scratch. */
typedef struct krylov_vectors {
    gpumat_stream *stream; /* of the present solve */
    gpumat_array b, x, r;  /* r = b - a x */
    gpumat_array inverse;  /* a diagonal preconditioner; any other overwrites what this gives */
    gpumat_array z, p, v;  /* a vector preconditioned, the search direction, and its image */
    gpumat_array scalars;  /* CG's, as in scalars.gk */

    gpumat_array shadow, t; /* only for BiCGSTAB */
    bool has_shadow;

    /* Only for GMRES, with a vector in each row. The directions are the basis preconditioned, and
     * are kept only if that cannot be done again cheaply. */
    gpumat_array basis, directions, coefficients;

    double unit;
    gpumat_array partials; /* [vectors measured at once, groups, sums] */
    int64_t run;           /* of elements, to a group */
} krylov_vectors;

/* What a step has measured. */
typedef struct krylov_sums {
    double square;
    double complex product;
} krylov_sums;

/* Allocates what every method has, with room to measure so many vectors at once. */
gpumat_status vectors_create(gpumat_plan *plan, gpumat_dtype dtype, int64_t length,
                             int64_t most_measured, krylov_vectors *vectors);

/* Queues a kernel of vectors.gk: with a point for each element, or with so many groups. */
gpumat_status vectors_map(const krylov_vectors *vectors, const char *kernel, gpumat_args args);
gpumat_status vectors_launch(const krylov_vectors *vectors, const char *kernel, gpumat_shape extent,
                             gpumat_args args);

/* A scalar as an argument, and whether it is finite in the vectors' type. */
gpumat_arg vectors_scalar(const krylov_vectors *vectors, double complex value);
bool vectors_can_hold(const krylov_vectors *vectors, double complex value);

/* Queues x *= 2^exponent, for any exponent. */
gpumat_status vectors_scale(const krylov_vectors *vectors, int exponent, const gpumat_array *x);

/* The exponent of the type's smallest normal number, less its sign; and the type's precision. */
int vectors_exponent_limit(const krylov_vectors *vectors);
double vectors_epsilon(const krylov_vectors *vectors);

/* ---- Steps that measure ---- */

/* These queue the kernels `dots` and `advance`, which leave their sums in the partials. x is a
 * vector, or has one in each row. */
gpumat_status vectors_queue_dots(const krylov_vectors *vectors, const gpumat_array *x,
                                 double x_factor, const gpumat_array *y, double y_factor);
gpumat_status vectors_queue_advance(const krylov_vectors *vectors, double complex step,
                                    bool takes_cg_step, const gpumat_array *direction,
                                    const gpumat_array *image);

/* Adds up the partials of one vector, on the host. */
gpumat_status vectors_read_sums(const krylov_vectors *vectors, krylov_sums *out_sums);

/* Those two, with their sums read. The first is for two vectors that a maps to. */
gpumat_status vectors_dots(const krylov_vectors *vectors, const gpumat_array *x,
                           const gpumat_array *y, krylov_sums *out_sums);
gpumat_status vectors_advance(const krylov_vectors *vectors, double complex step,
                              const gpumat_array *direction, const gpumat_array *image,
                              krylov_sums *out_sums);

/* The base 2 logarithm of the norm of a dense vector of any length and size. */
gpumat_status vectors_log_norm(const krylov_vectors *vectors, const gpumat_array *x,
                               double *out_log);

#endif
