/* Padding and rolling. All queue their work and return, take any views and element types, and allow
 * the target to overlap the source. The two have one type. A negative axis counts from the last. */
#ifndef GPUMAT_PAD_H
#define GPUMAT_PAD_H

#include "args.h"
#include "array.h"

/* How a b c goes on past its ends, by the names of scipy.ndimage. */
typedef enum gpumat_edge {
    GPUMAT_EDGE_CONSTANT = 0, /* 0 0 | a b c | 0 0, or another value */
    GPUMAT_EDGE_NEAREST = 1,  /* a a | a b c | c c   numpy.pad's "edge" */
    GPUMAT_EDGE_REFLECT = 2,  /* b a | a b c | c b   its "symmetric" */
    GPUMAT_EDGE_MIRROR = 3,   /* c b | a b c | b a   its "reflect" */
    GPUMAT_EDGE_WRAP = 4      /* b c | a b c | a b */
} gpumat_edge;

typedef struct gpumat_pad_options {
    uint32_t size_bytes;
    gpumat_edge edge;
    int64_t before[GPUMAT_MAX_RANK], after[GPUMAT_MAX_RANK]; /* by axis; 0 or more */
    gpumat_arg constant; /* as gpumat_fill takes it; one that is left zero stands for 0 */
} gpumat_pad_options;

/* As numpy.pad. Each of the target's extents is the source's, with what goes before and after. */
GPUMAT_API gpumat_status gpumat_pad(gpumat_stream *stream, const gpumat_array *source,
                                    const gpumat_pad_options *options, gpumat_array *target);

/* Elements move so far towards the end of an axis, and come round to its start. */
typedef struct gpumat_axis_shift {
    int32_t axis;
    int64_t shift;
} gpumat_axis_shift;

/* As numpy.roll. The shapes are equal, and shifts of one axis add up. */
GPUMAT_API gpumat_status gpumat_roll(gpumat_stream *stream, const gpumat_array *source,
                                     const gpumat_axis_shift *shifts, size_t shift_count,
                                     gpumat_array *target);

/* As NumPy's: roll the zero frequency to the middle of each axis listed, and back. A count of 0
 * stands for every axis. */
GPUMAT_API gpumat_status gpumat_fftshift(gpumat_stream *stream, const gpumat_array *source,
                                         const int32_t *axes, size_t axis_count,
                                         gpumat_array *target);
GPUMAT_API gpumat_status gpumat_ifftshift(gpumat_stream *stream, const gpumat_array *source,
                                          const int32_t *axes, size_t axis_count,
                                          gpumat_array *target);

#endif
