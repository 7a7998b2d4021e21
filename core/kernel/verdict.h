/* Code that no test has run on this kind of device earns its place there by answering a known
 * problem. The verdict is kept in the runtime, and in the cache for that device and driver. */
#ifndef GPUMAT_KERNEL_VERDICT_H
#define GPUMAT_KERNEL_VERDICT_H

#include "runtime/runtime.h"

typedef enum proof_outcome {
    PROOF_RIGHT,
    PROOF_WRONG,  /* an error in the log of every runtime that meets it */
    PROOF_FAILED, /* it did not run: an error too, but the next runtime tries again */
    PROOF_UNTRIED /* no problem suits it: a warning */
} proof_outcome;

typedef struct proof_verdict {
    proof_outcome outcome;
    char reason[256]; /* unless it is right */
} proof_verdict;

/* The texts last as long as the runtime. */
typedef struct proof_claim {
    const char *title;   /* "cuBLASLt" */
    const char *subject; /* changes whenever the code under trial does */
    uint64_t form;       /* tells apart its types and options, each of which is tried for itself */
    /* Called with no lock of its own, so by several threads if they race. */
    gpumat_status (*examine)(void *context, proof_verdict *out_verdict);
    void *context;
} proof_claim;

/* Finds the verdict, or reaches it now. The runtime lends it. A failure, such as a want of memory,
 * leaves none. */
gpumat_status proof_judge(gpumat_runtime *runtime, const proof_claim *claim,
                          const proof_verdict **out_verdict);

/* Queues a known problem's work on a native stream, given the handle of its memory. */
typedef gpumat_status proof_work(void *context, void *stream, void *memory, gpumat_error *error);

/* Copies the bytes to device memory that has `spare_bytes` more, does the work, and copies them
 * back. It goes straight to the plugin's slots, on a native stream of its own. So it takes no lock
 * but the allocator's, and no graph, trace or stream of the caller's sees it. */
gpumat_status proof_run(gpumat_runtime *runtime, void *host, uint64_t bytes, uint64_t spare_bytes,
                        proof_work *work, void *context);

#endif
