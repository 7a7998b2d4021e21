/* gpumat_matmul. Its cached methods have no workspace: each run takes one from the allocator. */
#include "base/options.h"
#include "elementwise/copy.h"
#include "ops/matmul/cached.h"
#include "ops/matmul/packed.h"
#include "ops/plan.h"

#include <gpumat/matmul.h>

typedef struct cached_product {
    cached_plan base;
    matmul_method method;
} cached_product;

static gpumat_status build(cached_plan *plan, const void *given)
{
    const matmul_request *r = given;
    matmul_problem problem;
    GPUMAT_TRY(matmul_problem_build(plan->runtime, &r->traits, &r->arrays, &problem));
    return matmul_method_find(plan->runtime, &problem, 0, &((cached_product *)plan)->method);
}

static void destroy(cached_plan *plan)
{
    matmul_method_release(&((cached_product *)plan)->method);
}

static const cached_plan_kind kind = {.operation = "matmul",
                                      .size_bytes = sizeof(cached_product),
                                      .build = build,
                                      .destroy = destroy};

static gpumat_status queue(gpumat_stream *stream, const matmul_method *method,
                           const matmul_request *r)
{
    const uint64_t bytes = method->route.route.workspace_bytes;
    if (!r->lender || bytes == 0 || bytes > r->lender->route.route.workspace_bytes)
        return matmul_method_queue(stream, method, &r->arrays, r->alpha, r->beta);
    matmul_method borrower = *method;
    borrower.route.workspace = r->lender->route.workspace;
    return matmul_method_queue(stream, &borrower, &r->arrays, r->alpha, r->beta);
}

gpumat_status matmul_queue_cached(gpumat_stream *stream, const matmul_request *r)
{
    uint64_t words[GPUMAT_MATMUL_OPERAND_COUNT * LAYOUT_KEY_WORDS + 2];
    plan_key key = {.words = words};
    uint64_t present = 0;
    for (int i = 0; i < GPUMAT_MATMUL_OPERAND_COUNT; i++) {
        if (!r->arrays.of[i]) continue;
        plan_key_add_layout(&key, r->arrays.of[i]);
        present |= 1U << i;
    }
    const matmul_traits *t = &r->traits;
    const int flags =
        t->conjugate_a | t->conjugate_b << 1 | t->allow_tf32 << 2 | t->b_is_packed << 3;
    plan_key_add(&key, (uint64_t)t->activation << 32 | present << 4 | (uint64_t)flags);
    plan_key_add(&key, (uint64_t)t->format << 32 | (uint32_t)t->allow_rounding);

    cached_plan *plan;
    GPUMAT_TRY(plan_cache_acquire(stream->runtime, &kind, &key, r, &plan));
    const gpumat_status status = queue(stream, &((cached_product *)plan)->method, r);
    plan_cache_release(plan);
    return status;
}

static gpumat_status multiply_through_scratch(gpumat_stream *stream, matmul_request r,
                                              gpumat_array *product)
{
    const bool is_column_major = product->shape.rank == 2 && product->stride[0] == 1;
    workspace_arena arena = {.stream = stream, .operation = "matmul"};
    gpumat_array scratch;
    GPUMAT_TRY(arena_array_like(
        &arena, product, is_column_major ? GPUMAT_COLUMN_MAJOR : GPUMAT_ROW_MAJOR, &scratch));
    r.arrays.of[GPUMAT_MATMUL_D] = &scratch;
    return copy_and_release(&arena, matmul_queue_cached(stream, &r), &scratch, product);
}

gpumat_status gpumat_matmul_with(gpumat_stream *stream, const gpumat_array *a,
                                 const gpumat_array *b, const gpumat_matmul_options *options,
                                 gpumat_array *product)
{
    GPUMAT_TRY(stream_check(stream, "matmul"));
    gpumat_matmul_options terms = {0};
    if (options) GPUMAT_TRY(options_read("matmul", options, &terms, sizeof terms));
    const gpumat_packed *packed = terms.packed_b;
    if (packed && b) return fail_with(GPUMAT_INVALID, "matmul: b is packed, so it must be NULL");
    const matmul_request r = {
        .traits = {.operation = "matmul",
                   .result_name = "product",
                   .b_is_packed = packed && packed_is_opaque(packed),
                   .format = packed ? packed_blocks(packed) : GPUMAT_NO_BLOCKS,
                   .activation = terms.activation,
                   .allow_rounding = terms.allow_rounding},
        .arrays = {{product, a, packed ? &packed->b : b, NULL, terms.bias, terms.residual}}};

    for (int i = GPUMAT_MATMUL_A; i < GPUMAT_MATMUL_OPERAND_COUNT; i++)
        if (r.arrays.of[i] || i <= GPUMAT_MATMUL_B)
            GPUMAT_TRY(
                array_check_input(stream, r.arrays.of[i], "matmul", matmul_operand_names[i]));
    GPUMAT_TRY(array_check_output(stream, product, "matmul", "product"));

    for (int i = GPUMAT_MATMUL_A; i < GPUMAT_MATMUL_OPERAND_COUNT; i++) {
        if (!r.arrays.of[i]) continue;
        const array_overlap_kind overlap = gpumat_array_overlap(product, r.arrays.of[i]);
        const bool is_in_place = i == GPUMAT_MATMUL_RESIDUAL && overlap == GPUMAT_SAME_ELEMENTS;
        if (overlap != GPUMAT_APART && !is_in_place)
            return multiply_through_scratch(stream, r, product);
    }
    return matmul_queue_cached(stream, &r);
}

gpumat_status gpumat_matmul(gpumat_stream *stream, const gpumat_array *a, const gpumat_array *b,
                            gpumat_array *product)
{
    return gpumat_matmul_with(stream, a, b, NULL, product);
}
