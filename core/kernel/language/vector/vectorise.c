/* Deciding which units get vector code, and in how many copies. */
#include "kernel/language/vector/vectorise.h"

#include "kernel/language/vector/access.h"

#include <stdlib.h>

enum {
    MAX_PRIVATE_BYTES = 32 << 10, /* for all of a vector's lanes, on a stack that may be small */
    /* A second copy doubles the compiler's work, so a larger body must gain more from it. */
    SMALL_BODY = 600,
    LARGE_BODY = 2400,
    TINY_BODY = 20
};

typedef struct job {
    const kernel_program *program;
    kernel_variant variant;
    int width;
    ir_options options;
} job;

/* What a body's accesses are like, where it spends its time. */
typedef struct census {
    uint32_t irregular; /* gathers and scatters */
    uint32_t loops;
    uint32_t looped_strided, looped_other; /* within loops; the other kind counts math too */
} census;

static void take_census(const vec_analysis *a, const ir_list *list, bool is_looped, census *c)
{
    for (const ir_value *v = list->first; v; v = v->next) {
        c->loops += v->kind == IR_LOOP;
        for (int arm = 0; arm < 2; arm++)
            take_census(a, &v->arms[arm], is_looped || v->kind == IR_LOOP, c);
        c->looped_other += is_looped && (v->kind == IR_MATH || v->kind == IR_STORE) &&
                           !ir_is_named(v, "fma") && !ir_is_named(v, "abs");
        if (v->kind != IR_LOAD && v->kind != IR_STORE) continue;
        const vec_access access = vec_access_of(a, v);
        c->irregular += access.pattern >= VEC_INDEXED;
        c->looped_other += is_looped && access.pattern > VEC_SAME && !vec_crosses_rows(a, &access);
        c->looped_strided += is_looped && vec_crosses_rows(a, &access);
    }
}

static census census_of(const vec_analysis *a)
{
    census c = {0};
    take_census(a, &a->body->code, false, &c);
    return c;
}

static void check_private_memory(const vec_analysis *a)
{
    uint64_t bytes = 0;
    for (const ir_object *object = a->body->objects_in_memory; object;
         object = object->next_in_memory)
        bytes += vec_object_bytes(a, object);
    if (bytes > MAX_PRIVATE_BYTES)
        ir_refuse(
            a->body, a->body->at,
            ir_format(a->body,
                      "its private arrays would take %llu bytes for %d lanes, and the limit is %d",
                      (unsigned long long)bytes, a->width, MAX_PRIVATE_BYTES));
}

static bool is_made_from(const ir_value *value, const ir_value *root, int reach)
{
    if (!value || reach == 0) return false;
    if (value->kind == IR_LOAD) return ir_root(value->operands[0]) == root;
    return is_made_from(value->operands[0], root, reach - 1) ||
           is_made_from(value->operands[1], root, reach - 1);
}

/* As in `gm_at0(sum) += x`. It is a race, but scalar code on one thread at least loses no update.
 */
static void check_plain_races(const vec_analysis *a, const ir_list *list)
{
    enum { REACH = 4 };
    for (const ir_value *v = list->first; v; v = v->next) {
        if (v->kind == IR_STORE && vec_access_of(a, v).pattern == VEC_SAME &&
            is_made_from(v->operands[1], ir_root(v->operands[0]), REACH))
            ir_refuse(a->body, v->at,
                      "every lane updates the same element, which is a race; use an atomic");
        if (v->kind == IR_IF && !vec_is(a, v->operands[0], VEC_UNIFORM)) continue;
        check_plain_races(a, &v->arms[0]);
        check_plain_races(a, &v->arms[1]);
    }
}

/* The kernels that can run a phase are its own, or for a helper's any with lanes. */
static bool can_run(const gk_function *kernel, const vec_unit *unit)
{
    return unit->function->declaration.lanes ? kernel == unit->function
                                             : kernel->declaration.lanes > 0;
}

static bool has_whole_vectors(const job *j, const vec_unit *unit)
{
    for (const gk_function *kernel = j->program->kernels; kernel; kernel = kernel->next_kernel)
        if (can_run(kernel, unit) && kernel->declaration.lanes % j->width != 0) return false;
    return true;
}

/* NULL if they differ in their lanes. */
static const gk_declaration *sole_group(const job *j, const vec_unit *unit)
{
    const gk_declaration *sole = NULL;
    for (const gk_function *kernel = j->program->kernels; kernel; kernel = kernel->next_kernel) {
        if (!can_run(kernel, unit)) continue;
        if (sole && memcmp(&sole->lane_shape, &kernel->declaration.lane_shape,
                           sizeof sole->lane_shape) != 0)
            return NULL;
        sole = &kernel->declaration;
    }
    return sole;
}

static void check_gain(const job *j, const vec_analysis *a)
{
    ir_body *body = a->body;
    const census c = census_of(a);
    if (j->variant.flags & GPUMAT_COMPILE_FAST_MATH && body->has_unit_views && c.looped_strided &&
        !c.looped_other)
        ir_refuse(
            body, body->at,
            "each lane sums along a row, which under fast math the C compiler vectorises instead");
    if (body->size > TINY_BODY && vec_relative_cost(a) > 0.95)
        ir_refuse(body, body->at,
                  "scalar code is likely faster, as most of its work is to fetch and store for one "
                  "lane at a time");
}

static bool needs_fast_copy(const vec_unit *unit, const vec_plan *plan)
{
    const census fast = census_of(&plan->fast);
    const uint32_t size = unit->body.size;
    if (size > LARGE_BODY) return false;
    if (plan->is_paired || fast.irregular < census_of(&plan->general).irregular) return true;
    if (!unit->body.has_unit_views || size > SMALL_BODY) return false;
    if (!unit->phase) return true;
    return plan->is_whole ? fast.loops > 0 && plan->fast.guard_count > 0
                          : fast.loops > 0 || size <= 2 * TINY_BODY;
}

static vec_plan make_plan(const job *j, vec_unit *unit)
{
    ir_body *body = &unit->body;
    vec_plan plan = {.fast = vec_analyse(body, j->width, true),
                     .general = vec_analyse(body, j->width, false),
                     .is_whole = unit->phase && has_whole_vectors(j, unit)};
    check_private_memory(&plan.general);
    check_plain_races(&plan.general, &body->code);
    plan.is_paired = body->size <= SMALL_BODY / 2 && vec_should_pair(&plan.fast);
    plan.has_fast = needs_fast_copy(unit, &plan);
    if (!j->program->forces_vectors) check_gain(j, plan.has_fast ? &plan.fast : &plan.general);
    return plan;
}

static bool plan_and_write(const job *j, vec_unit *unit, size_t number)
{
    jmp_buf escape;
    ir_body *body = &unit->body;
    body->escape = &escape;
    body->at = unit->phase ? unit->phase->node->at : unit->function->declaration.name;
    if (setjmp(escape) != 0) return body->escape = NULL, false;
    const vec_plan plan = make_plan(j, unit);
    if (!unit->phase && unit->function->parameters->type->rank > 1 && body->size <= SMALL_BODY / 2)
        unit->narrowest = j->width < 16 ? 4 : 6;
    vec_write_unit(unit, &plan, number);
    vec_explain(unit, &plan);
    body->escape = NULL;
    return true;
}

/* Whether a phase is only `if (t == ...)`. */
static bool has_one_lane(const gk_node *phase)
{
    const gk_node *body = phase->last;
    while (body->kind == GK_NODE_BLOCK && body->first && body->first == body->last)
        body = body->first;
    if (body->kind != GK_NODE_IF || body->last->kind != GK_NODE_SEQUENCE || body->last->first)
        return false;
    const gk_node *test = body->first;
    return test->kind == GK_NODE_OPERATOR && test->op == GK_EQUAL &&
           test->first->symbol == phase->symbol && test->last->kind == GK_NODE_INTEGER;
}

static const gk_token *find_volatile(const kernel_program *program)
{
    const gk_name *name = gk_find(&program->pool, "volatile", strlen("volatile"));
    for (const gk_token *token = program->tokens.items;
         name && name->is_used && token->kind != GK_END; token++)
        if (token->name == name) return token;
    return NULL;
}

/* What keeps a unit scalar, whatever its code. */
static const char *find_obstacle(const job *j, const vec_unit *unit, const gk_token **out_at)
{
    if (j->width == 0) return "this target has no vectors to write code for";
    if (j->variant.flags & GPUMAT_COMPILE_DEBUG) return "this is a debug build";
    if (j->variant.is_scalar) return "the C compiler failed on the vector code";
    if (j->variant.checked) return "its accesses are checked";
    if (j->program->reverses_lanes) return "GM_REVERSE_LANES is defined";
    if (j->program->stays_scalar) return "GM_SCALAR is defined";
    const gk_token *word = find_volatile(j->program);
    if (word) return *out_at = word, "the program uses 'volatile'";
    if (!unit->phase) return NULL;
    const gk_declaration *group = sole_group(j, unit);
    if (group && group->lanes <= 2) return "the group has too few lanes";
    return has_one_lane(unit->phase->node) ? "only one lane has work" : NULL;
}

static void vectorise_unit(const job *j, vec_unit *unit, size_t number)
{
    ir_body *body = &unit->body;
    ir_options options = j->options;
    options.group = unit->phase ? sole_group(j, unit) : NULL;
    body->obstacle = find_obstacle(j, unit, &body->obstacle_at);
    const bool is_lowered =
        !body->obstacle &&
        (unit->phase ? ir_lower_phase(body, j->program, unit->phase, options)
                     : ir_lower_kernel(body, j->program, unit->function, options));
    if (is_lowered && plan_and_write(j, unit, number)) return;
    text_free(&unit->code);
    vec_explain(unit, NULL);
}

static void clear_unit(vec_unit *unit)
{
    ir_body_free(&unit->body);
    text_free(&unit->code);
    text_free(&unit->explanation);
}

/* Scalar code knows only C's layout for a per-lane struct or array, so one scalar phase that uses
 * any keeps all of them that way. */
static bool can_split_own_aggregates(const vec_program *vectors)
{
    for (size_t i = 0; i < vectors->count; i++)
        if (vectors->units[i].phase && vectors->units[i].phase->has_own_aggregates &&
            !vectors->units[i].code.data)
            return false;
    return true;
}

static bool vectorise_all(const job *j, vec_program *vectors)
{
    for (size_t i = 0; i < vectors->count; i++) {
        vec_unit *unit = &vectors->units[i];
        clear_unit(unit);
        vectorise_unit(j, unit, i);
        if (unit->body.has_no_memory || unit->code.failed || unit->explanation.failed)
            return gk_no_memory();
        ir_body_free(&unit->body);
    }
    return true;
}

bool vec_vectorise(const kernel_program *program, const gpumat_target *target,
                   kernel_variant variant, vec_program *out_vectors)
{
    size_t most = program->kernel_count;
    for (const gk_phase *phase = program->phases; phase; phase = phase->next) most++;
    vec_unit *units = out_vectors->units = calloc(most + 1, sizeof *units);
    if (!units) return gk_no_memory();
    for (const gk_function *kernel = program->kernels; kernel; kernel = kernel->next_kernel)
        if (!kernel->declaration.lanes) units[out_vectors->count++].function = kernel;
    for (const gk_phase *phase = program->phases; phase; phase = phase->next)
        units[out_vectors->count++] = (vec_unit){.function = phase->function, .phase = phase};

    const uint32_t lanes = target->vector_lanes;
    const bool has_vectors =
        target->execution == GPUMAT_EXECUTION_RANGE && (lanes == 4 || lanes == 8 || lanes == 16);
    job j = {program,
             variant,
             has_vectors ? (int)lanes : 0,
             {.has_unit_views = variant.views >= GPUMAT_UNIT_VIEWS, .splits_own_aggregates = true}};
    if (!vectorise_all(&j, out_vectors)) return false;
    if (can_split_own_aggregates(out_vectors)) return out_vectors->split_lanes = lanes, true;
    j.options.splits_own_aggregates = false;
    return vectorise_all(&j, out_vectors);
}

void vec_program_free(vec_program *vectors)
{
    for (size_t i = 0; i < vectors->count; i++) clear_unit(&vectors->units[i]);
    free(vectors->units);
}
