/* The inside of a scope, and what its calls share.
 *
 * A call works out its result's shape only as far as it can, and leaves the operation to refuse
 * operands that do not fit, in its own words. */
#ifndef GPUMAT_SCOPE_SCOPE_H
#define GPUMAT_SCOPE_SCOPE_H

#include "array/operands.h"

#include <gpumat/gpumat.h>

struct gpumat_scope {
    gpumat_stream *stream;
    gpumat_runtime *runtime;
    gpumat_scope *outer;
    struct owned_handle *newest;
    gpumat_error failure; /* the first; all but its status is unset until then */
};

static inline bool scope_is_ok(const gpumat_scope *scope)
{
    return scope && scope->failure.status == GPUMAT_OK;
}

/* Keeps a first failure, and tells whether the call succeeded. */
bool scope_note(gpumat_scope *scope, gpumat_status status);

/* Makes an ordinary call unless the scope has failed, and tells whether all is still well. */
#define SCOPE_RUN(scope, call) scope_note(scope, scope_is_ok(scope) ? (call) : GPUMAT_OK)

/* Whether the scope can go on to read an argument. A NULL one fails it. */
#define SCOPE_HAS(scope, operation, pointer)                                                       \
    (scope_is_ok(scope) && ((pointer) || (scope_refuse_null(scope, operation, #pointer), false)))
void scope_refuse_null(gpumat_scope *scope, const char *operation, const char *what);

/* Returns the handle, which may be NULL; or with no memory destroys it and returns NULL. */
void *scope_own(gpumat_scope *scope, void *handle, void (*destroy)(void *handle));

/* Hands over one of several results, or NULL after a failure. The place may be NULL. */
static inline void scope_store(const gpumat_scope *scope, gpumat_array *result,
                               gpumat_array **out_result)
{
    if (out_result) *out_result = scope_is_ok(scope) ? result : NULL;
}

/* ---- Types and shapes of results ---- */

/* The type that NumPy gives to a + b; where there is none, a. */
gpumat_dtype result_dtype(gpumat_dtype a, gpumat_dtype b);

/* f64 for integers, f32 for the 16-bit floats, and otherwise the type itself. */
gpumat_dtype result_dtype_of_solver(gpumat_dtype dtype);

/* An array's axes but for the last few. */
gpumat_shape result_shape_batch(const gpumat_array *array, int32_t dropped);

/* A shape with one more axis. One of the highest rank is left as it is. */
gpumat_shape result_shape_append(gpumat_shape shape, int64_t extent);

/* gpumat_array_extent, but 1 for an axis that is lacking. */
int64_t result_extent(const gpumat_array *array, int32_t axis);

/* A new array with the model's elements, even if they are opaque. */
gpumat_array *scope_array_of(gpumat_scope *scope, const gpumat_array *model, gpumat_shape shape);

/* The array itself if it is NULL or has that type, and otherwise a converted copy. */
const gpumat_array *scope_convert(gpumat_scope *scope, const gpumat_array *array,
                                  gpumat_dtype dtype);

/* A new array for the reduction of one of that type and shape. */
gpumat_array *scope_reduced(gpumat_scope *scope, gpumat_reduction reduction, gpumat_dtype dtype,
                            gpumat_shape shape, gpumat_reduced_axes axes);

#endif
