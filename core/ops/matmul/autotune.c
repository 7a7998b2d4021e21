/* Choosing a plan's method by trial, and remembering the choice. */
#include "base/checked.h"
#include "base/clock.h"
#include "base/protect.h"
#include "kernel/cache.h"
#include "ops/matmul/planning.h"
#include "ops/matmul/trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double default_budget_seconds = 1;
static const double longest_timing_seconds = 0.05;
static const double margin = 0.97; /* a later method must win by more than noise */

/* The outcome, which is kept on disk as it is. */
typedef struct tuning_result {
    uint32_t number, tried_count;
    char name[64];
    double seconds;        /* of one run */
    double enough_seconds; /* the largest budget that would try no more; infinite if all were */
} tuning_result;

static short_text describe_product(const gpumat_matmul_descriptor *p)
{
    short_text phrase;
    (void)snprintf(phrase.text, sizeof phrase.text,
                   "matmul of %" PRId64 " x %s [%" PRId64 ", %" PRId64 "] by %s [%" PRId64
                   ", %" PRId64 "]",
                   p->batch[0] * p->batch[1], gpumat_dtype_name(p->a.dtype), p->m, p->k,
                   gpumat_dtype_name(p->b.dtype), p->k, p->n);
    return phrase;
}

/* ---- On disk ---- */

static gpumat_digest key_of(const gpumat_runtime *runtime, const gpumat_matmul_descriptor *p)
{
    const gpumat_device_info *device = runtime->info;
    gpumat_hasher hasher = gpumat_hasher_begin();
    const char *const names[] = {"matmul verdict", gpumat_version(), device->backend, device->name,
                                 device->architecture};
    for (size_t i = 0; i < GPUMAT_LENGTH(names); i++) hasher_add_string(&hasher, names[i]);
    const int64_t numbers[] = {device->compute_units,
                               runtime->settings.portable_only,
                               runtime->settings.check,
                               p->m,
                               p->n,
                               p->k,
                               p->batch[0],
                               p->batch[1],
                               p->activation,
                               p->allow_tf32,
                               p->allow_rounding,
                               p->b_is_packed};
    gpumat_hasher_add(&hasher, numbers, sizeof numbers);
    for (int i = 0; i < GPUMAT_MATMUL_OPERAND_COUNT; i++) {
        const gpumat_matmul_matrix *x = matmul_matrix_at(p, (gpumat_matmul_operand)i);
        const int64_t layout[] = {x->dtype,        x->is_conjugated,  x->row_elems,
                                  x->column_elems, x->batch_elems[0], x->batch_elems[1]};
        gpumat_hasher_add(&hasher, layout, sizeof layout);
    }
    return gpumat_hasher_end(&hasher);
}

static bool load_result(const gpumat_runtime *runtime, const gpumat_digest *key,
                        tuning_result *out_result)
{
    gpumat_binary kept;
    if (!cache_find(&runtime->settings, key, &kept)) return false;
    const bool fits = kept.size_bytes == sizeof *out_result;
    if (fits) memcpy(out_result, kept.data, sizeof *out_result);
    free(kept.data);
    return fits && memchr(out_result->name, '\0', sizeof out_result->name);
}

/* Switches the plan to a result's method, if its number still gives the same name. */
static gpumat_status apply(matmul_planned *plan, const tuning_result *v, const char *how,
                           bool *out_applied)
{
    gpumat_runtime *runtime = plan->base.runtime;
    matmul_method method;
    GPUMAT_TRY(matmul_method_find(runtime, &plan->method.problem, v->number, &method));
    const char *name = matmul_method_name(&method);
    *out_applied = name && strncmp(name, v->name, sizeof v->name - 1) == 0;
    if (!*out_applied) {
        matmul_method_release(&method);
        return GPUMAT_OK;
    }
    (void)snprintf(method.route.reason, sizeof method.route.reason,
                   "%s as the fastest of %" PRIu32 ", at %.0f us", how, v->tried_count,
                   ceil(v->seconds * 1e6));
    GPUMAT_TRY(matmul_adopt(plan, &method));
    log_message(&runtime->settings.logger, GPUMAT_LOG_INFO, "autotune", "%s: '%s', %s",
                describe_product(&plan->method.problem.descriptor).text, v->name,
                plan->base.info.reason);
    return GPUMAT_OK;
}

/* ---- Timing the candidates ---- */

typedef struct tuning {
    gpumat_stream *stream;
    matmul_problem problem;
    matmul_trial *trial;
    double timing_seconds; /* for each method */
    const matmul_kernel *guessed_kernel;
    tuning_result best;
} tuning;

static gpumat_status measure(const tuning *c, matmul_method *method, double *out_seconds)
{
    GPUMAT_TRY(matmul_method_reserve(c->stream, method));
    GPUMAT_TRY(matmul_trial_check(c->trial, method));
    return matmul_trial_time(c->trial, method, c->timing_seconds, out_seconds);
}

/* A method that is wrong, or that this machine cannot run, only drops out. */
static gpumat_status try_candidate(tuning *c, uint32_t number, matmul_method *method)
{
    const log_sink *logger = &c->stream->runtime->settings.logger;
    const char *name = matmul_method_name(method);
    double seconds = INFINITY;
    const gpumat_status status = measure(c, method, &seconds);
    if (status == GPUMAT_MISMATCH || status == GPUMAT_UNSUPPORTED || status == GPUMAT_UNAVAILABLE ||
        status == GPUMAT_NO_MEMORY) {
        log_message(logger, GPUMAT_LOG_WARNING, "autotune", "%s: '%s' is rejected: %s",
                    describe_product(&c->problem.descriptor).text, name,
                    gpumat_last_error()->message);
        return GPUMAT_OK;
    }
    GPUMAT_TRY(status);
    log_message(logger, GPUMAT_LOG_DEBUG, "autotune", "'%s' takes %.0f ns", name, seconds * 1e9);
    if (c->best.tried_count++ > 0 && seconds >= margin * c->best.seconds) return GPUMAT_OK;
    c->best.number = number;
    c->best.seconds = seconds;
    copy_string(c->best.name, sizeof c->best.name, name);
    return GPUMAT_OK;
}

/* The guess's own kind goes first. A library that the plugin passed over may take longer than the
 * whole budget to compile, as CLBlast does on a CPU. */
static uint32_t number_at(const tuning *c, uint32_t turn)
{
    if (turn == 0 || !c->guessed_kernel) return turn;
    return (turn - 1 + GPUMAT_MATMUL_MAX_CANDIDATES) % (GPUMAT_MATMUL_METHOD_LIMIT - 1) + 1;
}

/* The budget holds only once some method has proved right. */
static gpumat_status try_methods(tuning *c, double start, double budget_seconds)
{
    gpumat_status status = GPUMAT_OK;
    c->best.enough_seconds = INFINITY;
    for (uint32_t turn = 0; turn < GPUMAT_MATMUL_METHOD_LIMIT && status == GPUMAT_OK; turn++) {
        if (c->best.tried_count > 0 && now_seconds() - start > budget_seconds) {
            c->best.enough_seconds = budget_seconds;
            break;
        }
        const uint32_t number = number_at(c, turn);
        matmul_method method;
        GPUMAT_TRY(matmul_method_find(c->stream->runtime, &c->problem, number, &method));
        const bool is_new = method.route.is_taken || method.choice.kernel != c->guessed_kernel;
        if (number == 0) c->guessed_kernel = method.choice.kernel;
        if (is_new && matmul_method_name(&method)) status = try_candidate(c, number, &method);
        matmul_method_release(&method);
    }
    return status;
}

static gpumat_status tune(gpumat_stream *stream, const matmul_problem *problem,
                          double budget_seconds, tuning_result *out_result)
{
    const double start = now_seconds();
    tuning c = {.stream = stream,
                .problem = {.operation = "autotune", .descriptor = problem->descriptor},
                .timing_seconds = fmin(budget_seconds / 16, longest_timing_seconds)};
    GPUMAT_TRY(matmul_trial_create(stream, &problem->descriptor, &c.trial));
    const gpumat_status status = try_methods(&c, start, budget_seconds);
    matmul_trial_destroy(c.trial);
    *out_result = c.best;
    if (status != GPUMAT_OK || c.best.tried_count > 0) return status;
    return fail_with(GPUMAT_MISMATCH, "autotune: every method of the %s was rejected",
                     describe_product(&problem->descriptor).text);
}

gpumat_status gpumat_matmul_autotune(gpumat_stream *stream, gpumat_plan *plan,
                                     double budget_seconds)
{
    GPUMAT_HOLD_TRAPS();
    GPUMAT_TRY(stream_check_live(stream, "autotune"));
    GPUMAT_TRY(plan_begin(stream, plan, &matmul_plan_kind));
    if (!(budget_seconds >= 0))
        return fail_with(GPUMAT_INVALID, "autotune: the budget is %g seconds", budget_seconds);
    if (budget_seconds == 0) budget_seconds = default_budget_seconds;
    matmul_planned *planned = (matmul_planned *)plan;
    const matmul_problem *problem = &planned->method.problem;
    const bool has_one_way = problem->descriptor.k == 0 || problem->descriptor.b_format;
    if (problem->is_empty || has_one_way) return GPUMAT_OK;

    const gpumat_digest key = key_of(plan->runtime, &problem->descriptor);
    tuning_result v;
    bool is_applied = false;
    if (load_result(plan->runtime, &key, &v) && budget_seconds <= v.enough_seconds)
        GPUMAT_TRY(apply(planned, &v, "remembered", &is_applied));
    if (is_applied) return GPUMAT_OK;

    GPUMAT_TRY(tune(stream, problem, budget_seconds, &v));
    cache_store(&plan->runtime->settings, &key, &(gpumat_binary){&v, sizeof v});
    return apply(planned, &v, "measured", &is_applied);
}
