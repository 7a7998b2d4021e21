/* What blocked algorithms share: temporary memory, products, and tasks for the threads. */
#ifndef GPUMAT_CPU_LINALG_SOLVER_H
#define GPUMAT_CPU_LINALG_SOLVER_H

#include "device.h"
#include "ops/linalg/block.h"
#include "ops/linalg/kernels.h"

/* A workspace is a shared part, and then a part for each thread. */
typedef struct cpu_solver_room {
    int64_t shared_bytes, worker_bytes;
} cpu_solver_room;

/* A dry run has no memory. It takes the same course, to find the room that a real one needs. */
typedef struct cpu_solver {
    cpu_device device; /* with the threads that this solver may use */
    const cpu_linalg_kernels *kernels;
    gpumat_dtype dtype;
    int64_t item_bytes;
    bool is_dry, is_worker;
    cpu_solver_room *room;
    char *memory; /* its part of the workspace */
    int64_t taken_bytes;
} cpu_solver;

/* A column-major temporary. Take it from a copy of the solver: it lasts as long as that is used. */
cpu_block cpu_solver_take(cpu_solver *s, int64_t rows, int64_t columns);

/* ---- Products ---- */

/* d = c + sign a b, where c may be d, or NULL for zeros. */
void cpu_solver_multiply(const cpu_solver *s, cpu_block d, const cpu_block *c, double sign,
                         cpu_block a, cpu_block b);

static inline void cpu_solver_subtract(const cpu_solver *s, cpu_block d, cpu_block a, cpu_block b)
{
    cpu_solver_multiply(s, d, &d, -1, a, b);
}

/* A whole number of a product's panels. Panels and tasks are multiples of it. */
int64_t cpu_solver_granule(const cpu_solver *s);

/* Room for cpu_solver_pack, for a b of at most that shape. */
cpu_block cpu_solver_take_packed(cpu_solver *s, int64_t rows, int64_t columns);

/* A copy that many products can read with no packing of their own: as their b, or transposed as
 * their a. It may be cut only between its columns, at granules. A complex b comes back as it is. */
cpu_block cpu_solver_pack(const cpu_solver *s, cpu_block room, cpu_block b);

/* ---- Tasks ---- */

/* Works on some columns. */
typedef void cpu_solver_task(const cpu_solver *s, void *job, int64_t begin, int64_t end);

/* Cuts the columns from `middle` up to `end` into tasks, each with a solver of one thread. Beside
 * them, those from `begin` up to `middle` are one task that has the solver itself: it starts first,
 * and threads that run out of tasks join its loops. It must start no tasks of its own. */
void cpu_solver_share(const cpu_solver *s, int64_t begin, int64_t middle, int64_t end,
                      cpu_solver_task *task, void *job);

/* A right-looking factorisation. What `factor` leaves for `update` goes in one of two slots. */
typedef struct cpu_panel {
    int64_t begin, end;
    int slot;
} cpu_panel;

typedef struct cpu_factoring {
    int64_t width, diagonal, columns; /* of a panel; that are factored; that are updated */
    bool (*factor)(const cpu_solver *s, void *job, cpu_panel panel); /* false ends it all */
    void (*update)(const cpu_solver *s, void *job, cpu_panel by, int64_t begin, int64_t end);
    void *job;
} cpu_factoring;

/* Wide panels make efficient products, and narrow ones keep many threads from waiting. The cost is
 * that of factoring a panel, as a multiple of LU's. */
int64_t cpu_solver_panel_width(const cpu_solver *s, int64_t diagonal, int64_t cost);

/* With lookahead: the next panel is updated and factored while the rest is updated. */
void cpu_solver_factor(const cpu_solver *s, const cpu_factoring *factoring);

#endif
