/* gpumat: matrices and compute kernels on whatever device the machine has.
 *
 * Each function's comment, or its header's, gives its shapes. These hold unless one says otherwise:
 *
 *     order      the stream or runtime, the inputs, the options, then the outputs; `out_` marks
 *                what is returned
 *     ownership  a handle that a call stores through an `out_` parameter is yours to destroy, and a
 *                pointer that it returns is borrowed. No argument is needed after the call: queued
 *                work, plans and graphs keep alive what they use.
 *     blocking   a call that takes a stream queues its work and returns, except that the first use
 *                of a kernel may wait for a compiler, and that cpu's default stream does the
 *                work at once. A call that takes no stream waits for no queued work.
 *     threads    any thread may make any call, and threads may share handles; but a plan, a
 *                graph or a device group is for one thread at a time
 *     plans      gpumat_X does at once what gpumat_X_plan prepares and gpumat_X_run repeats, and
 *                gpumat_plan_destroy ends any plan
 *     scopes     gpumat_new_X is gpumat_X with its result made, and owned, by a scope */
#ifndef GPUMAT_H
#define GPUMAT_H

#include "args.h"
#include "array.h"
#include "attention.h"
#include "blocks.h"
#include "blur.h"
#include "conv.h"
#include "device.h"
#include "device_group.h"
#include "direct.h"
#include "dtype.h"
#include "dtype_traits.h"
#include "einsum.h"
#include "elementwise.h"
#include "error.h"
#include "fft.h"
#include "filter.h"
#include "gguf.h"
#include "graph.h"
#include "histogram.h"
#include "index.h"
#include "interop.h"
#include "iterative.h"
#include "kernel.h"
#include "linalg.h"
#include "map.h"
#include "matmul.h"
#include "matrix.h"
#include "memory.h"
#include "mtx.h"
#include "new.h"
#include "normalise.h"
#include "npy.h"
#include "options.h"
#include "pack.h"
#include "pad.h"
#include "plan.h"
#include "print.h"
#include "random.h"
#include "reduce.h"
#include "rope.h"
#include "runtime.h"
#include "safetensors.h"
#include "scan.h"
#include "scope.h"
#include "search.h"
#include "selection.h"
#include "shape.h"
#include "softmax.h"
#include "sort.h"
#include "sparse.h"
#include "sparse_assembly.h"
#include "sparse_blas.h"
#include "stream.h"
#include "transfer.h"
#include "triangular.h"

#endif
