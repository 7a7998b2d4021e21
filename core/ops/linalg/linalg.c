/* The one-shot functions. */
#include "base/options.h"
#include "elementwise/copy.h"
#include "ops/linalg/problem.h"
#include "ops/plan.h"

/* The first call with some layouts makes the choices as it goes, and later ones follow them. */
typedef struct cached_task {
    cached_plan base;
    linalg_choices choices;
} cached_task;

static void destroy(cached_plan *plan)
{
    linalg_choices_release(&((cached_task *)plan)->choices);
}

static const cached_plan_kind kind = {
    .operation = "linalg", .size_bytes = sizeof(cached_task), .destroy = destroy};

static gpumat_status acquire(gpumat_runtime *runtime, const linalg_call *call,
                             cached_plan **out_plan)
{
    uint64_t words[1 + GPUMAT_LINALG_PLACES * LAYOUT_KEY_WORDS];
    plan_key key = {.words = words};
    plan_key_add(&key, call->task << 8 | call->triangle);
    for (int place = 0; place < GPUMAT_LINALG_PLACES; place++)
        if (call->arrays[place])
            plan_key_add_layout(&key, call->arrays[place]);
        else
            plan_key_add(&key, 0);
    return plan_cache_acquire(runtime, &kind, &key, NULL, out_plan);
}

static gpumat_status queue(workspace_arena *arena, const linalg_call *call,
                           const linalg_problem *problem)
{
    cached_plan *plan;
    GPUMAT_TRY(acquire(arena->stream->runtime, call, &plan));
    linalg_choices *choices = &((cached_task *)plan)->choices;
    const size_t capacity = choices->capacity;
    workspace_arena route_arena = {.stream = arena->stream, .operation = arena->operation};
    linalg_job job = {.stream = arena->stream,
                      .operation = arena->operation,
                      .arena = arena,
                      .route_arena = &route_arena,
                      .choices = choices};
    const gpumat_status status = arena_release(&route_arena, linalg_queue(&job, call, problem));
    if (status != GPUMAT_OK) {
        plan_cache_discard(plan); /* its last choice may be half made */
        return status;
    }
    if (choices->capacity > capacity)
        plan_cache_charge(plan, (choices->capacity - capacity) * sizeof *choices->methods);
    plan_cache_release(plan);
    return GPUMAT_OK;
}

/* Inputs that an output would spoil are copied first. */
static gpumat_status queue_apart(workspace_arena *arena, linalg_call call)
{
    linalg_problem problem;
    GPUMAT_TRY(linalg_problem_build(arena->stream, &call, &problem));
    gpumat_array copies[GPUMAT_LINALG_OUTPUTS];
    for (int input = 0; input < GPUMAT_LINALG_OUTPUTS; input++) {
        if (!call.arrays[input] || !linalg_clobbering_output(&call, input)) continue;
        copies[input] = *call.arrays[input];
        GPUMAT_TRY(copy_to_arena(arena, &copies[input]));
        call.arrays[input] = &copies[input];
        GPUMAT_TRY(linalg_problem_build(arena->stream, &call, &problem));
    }
    return queue(arena, &call, &problem);
}

static gpumat_status run_call(gpumat_stream *stream, linalg_call call)
{
    workspace_arena arena = {.stream = stream, .operation = linalg_signatures[call.task].name};
    GPUMAT_TRY(stream_check(stream, arena.operation));
    return arena_release(&arena, queue_apart(&arena, call));
}

/* Takes three inputs, then the outputs. */
#define RUN(stream, which, ...)                                                                    \
    run_call(stream, (linalg_call){.task = (which), .arrays = {__VA_ARGS__}})

gpumat_status gpumat_solve(gpumat_stream *stream, const gpumat_array *a, const gpumat_array *b,
                           gpumat_array *x)
{
    return RUN(stream, GPUMAT_LINALG_SOLVE, a, b, NULL, x);
}

gpumat_status gpumat_least_squares(gpumat_stream *stream, const gpumat_array *a,
                                   const gpumat_array *b, gpumat_array *x)
{
    return RUN(stream, GPUMAT_LINALG_LEAST_SQUARES, a, b, NULL, x);
}

gpumat_status gpumat_triangular_solve(gpumat_stream *stream, const gpumat_array *a,
                                      const gpumat_array *b, gpumat_triangular triangle,
                                      gpumat_array *x)
{
    return run_call(
        stream, (linalg_call){GPUMAT_LINALG_TRIANGULAR_SOLVE, triangle, .arrays = {a, b, NULL, x}});
}

gpumat_status gpumat_inverse(gpumat_stream *stream, const gpumat_array *a, gpumat_array *inverse)
{
    return RUN(stream, GPUMAT_LINALG_INVERSE, a, NULL, NULL, inverse);
}

gpumat_status gpumat_determinant(gpumat_stream *stream, const gpumat_array *a,
                                 gpumat_array *determinant)
{
    return RUN(stream, GPUMAT_LINALG_DETERMINANT, a, NULL, NULL, determinant);
}

gpumat_status gpumat_log_determinant(gpumat_stream *stream, const gpumat_array *a,
                                     gpumat_array *sign, gpumat_array *logarithm)
{
    return RUN(stream, GPUMAT_LINALG_LOG_DETERMINANT, a, NULL, NULL, sign, logarithm);
}

gpumat_status gpumat_lu(gpumat_stream *stream, const gpumat_array *a, gpumat_array *lu,
                        gpumat_array *pivots)
{
    return RUN(stream, GPUMAT_LINALG_LU, a, NULL, NULL, lu, pivots);
}

gpumat_status gpumat_lu_solve(gpumat_stream *stream, const gpumat_array *lu,
                              const gpumat_array *pivots, const gpumat_array *b, gpumat_array *x)
{
    return RUN(stream, GPUMAT_LINALG_LU_SOLVE, lu, pivots, b, x);
}

gpumat_status gpumat_cholesky(gpumat_stream *stream, const gpumat_array *a, gpumat_array *lower)
{
    return RUN(stream, GPUMAT_LINALG_CHOLESKY, a, NULL, NULL, lower);
}

gpumat_status gpumat_cholesky_solve(gpumat_stream *stream, const gpumat_array *lower,
                                    const gpumat_array *b, gpumat_array *x)
{
    return RUN(stream, GPUMAT_LINALG_CHOLESKY_SOLVE, lower, b, NULL, x);
}

gpumat_status gpumat_qr(gpumat_stream *stream, const gpumat_array *a, gpumat_array *q,
                        gpumat_array *r)
{
    return RUN(stream, GPUMAT_LINALG_QR, a, NULL, NULL, q, r);
}

gpumat_status gpumat_qr_solve(gpumat_stream *stream, const gpumat_array *q, const gpumat_array *r,
                              const gpumat_array *b, gpumat_array *x)
{
    return RUN(stream, GPUMAT_LINALG_QR_SOLVE, q, r, b, x);
}

gpumat_status gpumat_eigh(gpumat_stream *stream, const gpumat_array *a, gpumat_array *values,
                          gpumat_array *vectors)
{
    return RUN(stream, GPUMAT_LINALG_EIGH, a, NULL, NULL, values, vectors);
}

gpumat_status gpumat_svd(gpumat_stream *stream, const gpumat_array *a, gpumat_array *u,
                         gpumat_array *values, gpumat_array *vh)
{
    return RUN(stream, GPUMAT_LINALG_SVD, a, NULL, NULL, u, values, vh);
}

gpumat_status gpumat_minimum_norm_solve(gpumat_stream *stream, const gpumat_array *a,
                                        const gpumat_array *b,
                                        const gpumat_minimum_norm_options *options, gpumat_array *x,
                                        gpumat_array *rank)
{
    gpumat_minimum_norm_options known;
    GPUMAT_TRY(options_read("minimum_norm_solve", options, &known, sizeof known));
    return run_call(stream, (linalg_call){.task = GPUMAT_LINALG_MINIMUM_NORM_SOLVE,
                                          .arrays = {a, b, NULL, x, rank},
                                          .cutoff = known.cutoff});
}
