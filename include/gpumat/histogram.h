/* Counting elements into bins.
 *
 * All queue their work and return, can be recorded in a graph, take any views, and allow the output
 * to overlap the inputs. Every element of the input counts, whatever its rank. counts has one axis,
 * whose extent is the number of bins, and is overwritten. It is of any integer type that could
 * count every element, or of a float type; i64 is fastest. */
#ifndef GPUMAT_HISTOGRAM_H
#define GPUMAT_HISTOGRAM_H

#include "array.h"

/* numpy.histogram of real numbers, with bins of one width from low to high. A bin holds its lower
 * edge, and the last also its upper. NaN, and what lies outside, is not counted. If low equals
 * high, each moves out by a half. */
GPUMAT_API gpumat_status gpumat_histogram(gpumat_stream *stream, const gpumat_array *input,
                                          double low, double high, gpumat_array *counts);

/* The same between given edges, which ascend, are of any real type, and are one more than the bins.
 */
GPUMAT_API gpumat_status gpumat_histogram_between(gpumat_stream *stream, const gpumat_array *input,
                                                  const gpumat_array *edges, gpumat_array *counts);

/* numpy.bincount: how often each of 0, 1, 2... occurs among integers or bools. One that has no bin
 * is not counted, and the stream's next sync fails with GPUMAT_OUT_OF_RANGE. */
GPUMAT_API gpumat_status gpumat_bincount(gpumat_stream *stream, const gpumat_array *input,
                                         gpumat_array *counts);

#endif
