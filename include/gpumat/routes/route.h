/* Native routes: a plugin's own way to do one operation. Each has its descriptor in this folder. */
#ifndef GPUMAT_ROUTES_ROUTE_H
#define GPUMAT_ROUTES_ROUTE_H

#include "../dtype_traits.h"
#include "../shape.h"

/* A place in memory that `alloc` gave. Handles are not always pointers, so the offset is apart. */
typedef struct gpumat_address {
    void *handle;
    uint64_t offset_bytes;
} gpumat_address;

/* A plugin declines an id that it does not know. */
typedef enum gpumat_op {
    GPUMAT_OP_COPY = 1,
    GPUMAT_OP_CAST = 2,
    GPUMAT_OP_FILL = 3,
    GPUMAT_OP_ADD = 4,
    GPUMAT_OP_MATMUL = 5,
    GPUMAT_OP_MATMUL_PACK = 6,
    GPUMAT_OP_MATMUL_GATHER = 7,
    GPUMAT_OP_RANDOM = 8,
    GPUMAT_OP_BLUR = 9,
    GPUMAT_OP_SORT = 10,
    GPUMAT_OP_ARGSORT = 11,
    GPUMAT_OP_GATHER = 12,
    GPUMAT_OP_SCATTER = 13,
    GPUMAT_OP_SCATTER_ADD = 14,
    GPUMAT_OP_REDUCE = 15,
    GPUMAT_OP_SCAN = 16,
    GPUMAT_OP_MAP = 17,
    GPUMAT_OP_MAP_REDUCE = 18,
    GPUMAT_OP_FFT = 20,
    GPUMAT_OP_LU = 24,
    GPUMAT_OP_LU_SOLVE = 25,
    GPUMAT_OP_SWAP_ROWS = 26,
    GPUMAT_OP_SMALL_SOLVE = 27,
    GPUMAT_OP_CHOLESKY = 28,
    GPUMAT_OP_TRIANGULAR_SOLVE = 29,
    GPUMAT_OP_QR = 30,
    GPUMAT_OP_QR_APPLY = 31,
    GPUMAT_OP_QR_FORM = 32,
    GPUMAT_OP_EIGH = 33,
    GPUMAT_OP_SVD = 34,
    GPUMAT_OP_LINALG_AUXILIARY = 35,
    GPUMAT_OP_SPMM = 40,
    GPUMAT_OP_SPSM = 41,
    GPUMAT_OP_DIRECT = 50,
    GPUMAT_OP_DEVICE_DIRECT = 51,
    GPUMAT_OP_SOFTMAX = 55,
    GPUMAT_OP_LOG_SOFTMAX = 56,
    GPUMAT_OP_LAYER_NORM = 57,
    GPUMAT_OP_RMS_NORM = 58,
    GPUMAT_OP_ATTENTION = 59,
    GPUMAT_OP_FILTER = 60,
    GPUMAT_OP_CONV = 61,
    GPUMAT_OP_CONV_PACK = 62,
    GPUMAT_OP_TOPK = 63,
    GPUMAT_OP_NEIGHBOURS = 64,
    GPUMAT_OP_NONZERO = 65,
    GPUMAT_OP_MASKED_SELECT = 66,
    GPUMAT_OP_HISTOGRAM = 67,
    GPUMAT_OP_BINCOUNT = 68,
    GPUMAT_OP_BLOCK_MATMUL = 69,
    GPUMAT_OP_ROPE = 70,
    GPUMAT_OP_ATTENTION_APPEND = 71,
    GPUMAT_OP_SEARCH = 72
} gpumat_op;

/* One run of a route. Nothing that this points to lasts beyond the call. */
typedef struct gpumat_route_call {
    uint32_t size_bytes;
    uint32_t operand_count;
    const gpumat_address
        *operands; /* of each one's element [0, 0 ...], in the descriptor's order */
    gpumat_address workspace;
    /* The one that was planned, but for the members it marks as free to change. It begins with its
     * size and holds no pointers, so it can be copied; a route may thus need no state. */
    const void *descriptor;
} gpumat_route_call;

typedef struct gpumat_route {
    uint32_t size_bytes;
    const char *name; /* constant */
    uint64_t workspace_bytes;
    void *state;
    /* Queues the operation. */
    gpumat_status (*run)(void *device, void *stream, void *state, const gpumat_route_call *call,
                         gpumat_error *error);
    /* Optional. Called once no queued run is left. */
    void (*destroy)(void *device, void *state);
    uint64_t result_bytes; /* only where the descriptor leaves its result's layout to the route */

    /* Set these only if size_bytes reaches them. */

    /* For products, dense steps and sparse operations: it needs a complex number aligned as a
     * whole, and not only as its parts are. The core then copies an array that is not. */
    bool needs_aligned_complex;
    /* Not NULL: the core uses the route only once it has answered a known problem on this device.
     * The text lasts until `close`, and changes whenever the route's library does. There are such
     * problems for products, transforms, whole dense steps and sparse operations. */
    const char *proof_subject;
} gpumat_route;

/* A later core's descriptor may be longer than the plugin knows. It asks for nothing new if the
 * rest is zero; otherwise the plugin must decline. */
static inline bool gpumat_descriptor_is_known(const void *descriptor, size_t known_bytes)
{
    const uint32_t size_bytes = *(const uint32_t *)descriptor;
    for (size_t at = known_bytes; at < size_bytes; at++)
        if (((const unsigned char *)descriptor)[at] != 0) return false;
    return size_bytes >= known_bytes;
}

#endif
