#include "proof/trial.h"

#include "runtime/route.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

gpumat_status trial_conclude(proof_trial *trial, proof_outcome outcome, const char *format, ...)
{
    proof_verdict *verdict = trial->verdict;
    if (verdict->outcome != PROOF_RIGHT) return GPUMAT_OK;
    verdict->outcome = outcome;
    const int used = snprintf(verdict->reason, sizeof verdict->reason, "%.40s, in %.40s, ",
                              trial->route_name, trial->operation);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(verdict->reason + used, sizeof verdict->reason - (size_t)used, format, values);
    va_end(values);
    return GPUMAT_OK;
}

/* ---- Numbers ---- */

static void store_part(gpumat_dtype dtype, void *parts, int64_t at, double value)
{
    switch (dtype) {
    case GPUMAT_I32: ((int32_t *)parts)[at] = (int32_t)value; break;
    case GPUMAT_I64: ((int64_t *)parts)[at] = (int64_t)value; break;
    case GPUMAT_F16: ((uint16_t *)parts)[at] = gpumat_f16_from_double(value); break;
    case GPUMAT_BF16: ((uint16_t *)parts)[at] = gpumat_bf16_from_double(value); break;
    case GPUMAT_F32: ((float *)parts)[at] = (float)value; break;
    default: ((double *)parts)[at] = value; break;
    }
}

static double load_part(gpumat_dtype dtype, const void *parts, int64_t at)
{
    switch (dtype) {
    case GPUMAT_I32: return ((const int32_t *)parts)[at];
    case GPUMAT_I64: return (double)((const int64_t *)parts)[at];
    case GPUMAT_F16: return gpumat_f16_to_float(((const uint16_t *)parts)[at]);
    case GPUMAT_BF16: return gpumat_bf16_to_float(((const uint16_t *)parts)[at]);
    case GPUMAT_F32: return ((const float *)parts)[at];
    default: return ((const double *)parts)[at];
    }
}

static void encode(const trial_array *array, void *elements)
{
    const gpumat_dtype part = gpumat_dtype_part(array->dtype);
    const int64_t parts = gpumat_dtype_is_complex(array->dtype) ? 2 : 1;
    for (int64_t i = 0; i < array->count; i++) {
        store_part(part, elements, i * parts, creal(array->at[i]));
        if (parts == 2) store_part(part, elements, 2 * i + 1, cimag(array->at[i]));
    }
}

static void decode(const trial_array *array, const void *elements)
{
    const gpumat_dtype part = gpumat_dtype_part(array->dtype);
    for (int64_t i = 0; i < array->count; i++)
        array->at[i] =
            gpumat_dtype_is_complex(array->dtype)
                ? load_part(part, elements, 2 * i) + load_part(part, elements, 2 * i + 1) * I
                : load_part(part, elements, i);
}

/* With as many bits as the type's significand has, up to those of f32. */
static double draw_part(proof_trial *trial, gpumat_dtype dtype)
{
    const int bits = dtype == GPUMAT_BF16 ? 8 : dtype == GPUMAT_F16 ? 11 : 24;
    trial->draws = trial->draws * 1664525U + 1013904223U;
    return ldexp(trial->draws >> (32 - bits), 1 - bits) - 1;
}

trial_number trial_draw(proof_trial *trial, gpumat_dtype dtype)
{
    const double real = draw_part(trial, dtype);
    return gpumat_dtype_is_complex(dtype) ? real + draw_part(trial, dtype) * I : real;
}

double trial_tolerance(gpumat_dtype dtype)
{
    const int32_t bits = gpumat_dtype_bits(gpumat_dtype_part(dtype));
    return bits == 64 ? 1e-11 : bits == 32 ? 1e-4 : 3e-2;
}

/* Indices may come before the numbers. */
static gpumat_dtype dtype_of_answer(const proof_trial *trial)
{
    const trial_array *operand = trial->operands;
    while (gpumat_dtype_is_integral(operand->dtype)) operand++;
    return operand->dtype;
}

void trial_expect(proof_trial *trial, const trial_number *got, const trial_number *wanted,
                  int64_t count, double tolerance)
{
    for (int64_t i = 0; i < count && trial->verdict->outcome == PROOF_RIGHT; i++) {
        const double error = cabs(got[i] - wanted[i]);
        if (error <= tolerance * (1 + cabs(wanted[i]))) continue;
        trial_conclude(trial, PROOF_WRONG,
                       "gave a wrong answer to a known problem in %s: number %" PRId64
                       " should have size %.6g, and is off by %.3g",
                       gpumat_dtype_name(dtype_of_answer(trial)), i, cabs(wanted[i]), error);
    }
}

gpumat_status trial_allocate(proof_trial *trial, int64_t spare_count, trial_number **out_spare)
{
    int64_t count = spare_count;
    for (int i = 0; i < TRIAL_MAX_OPERANDS; i++) count += trial->operands[i].count;
    trial_number *next = trial->numbers = calloc((size_t)count, sizeof *next);
    if (!next) return fail_with(GPUMAT_NO_MEMORY, "no host memory to try %s", trial->route_name);
    for (int i = 0; i < TRIAL_MAX_OPERANDS; next += trial->operands[i++].count)
        trial->operands[i].at = next;
    *out_spare = next;
    return GPUMAT_OK;
}

void trial_release(proof_trial *trial)
{
    free(trial->numbers);
}

/* ---- Running. The operands and then the workspace lie in one block. ---- */

typedef struct staged_run {
    planned_route planned;
    const void *descriptor;
    uint64_t offsets[TRIAL_MAX_OPERANDS + 1];
    uint32_t operand_count;
    char *host;
    void *device;
} staged_run;

static gpumat_status queue_route(void *context, void *stream, void *memory, gpumat_error *error)
{
    const staged_run *run = context;
    gpumat_address operands[TRIAL_MAX_OPERANDS];
    for (int i = 0; i < TRIAL_MAX_OPERANDS; i++)
        operands[i] =
            (gpumat_address){memory, run->offsets[i] < run->offsets[i + 1] ? run->offsets[i] : 0};

    const gpumat_route *route = &run->planned.route;
    gpumat_route_call call = {sizeof call, run->operand_count, operands,
                              .descriptor = run->descriptor};
    if (route->workspace_bytes > 0)
        call.workspace = (gpumat_address){memory, run->offsets[TRIAL_MAX_OPERANDS]};
    return route->run(run->device, stream, route->state, &call, error);
}

static gpumat_status stage_and_run(const proof_trial *trial, staged_run *run)
{
    uint64_t bytes = 0;
    for (int i = 0; i < TRIAL_MAX_OPERANDS; i++) {
        bytes += (uint64_t)trial->operands[i].count * gpumat_dtype_bytes(trial->operands[i].dtype);
        run->offsets[i + 1] = bytes += -bytes % ALIGNMENT;
    }
    run->host = calloc(bytes, 1);
    if (!run->host)
        return fail_with(GPUMAT_NO_MEMORY, "no host memory to try %s", trial->route_name);

    for (int i = 0; i < TRIAL_MAX_OPERANDS; i++)
        encode(&trial->operands[i], run->host + run->offsets[i]);
    GPUMAT_TRY(proof_run(trial->runtime, run->host, bytes, run->planned.route.workspace_bytes,
                         queue_route, run));
    for (int i = 0; i < TRIAL_MAX_OPERANDS; i++)
        decode(&trial->operands[i], run->host + run->offsets[i]);
    return GPUMAT_OK;
}

gpumat_status trial_run(proof_trial *trial, const void *descriptor, uint32_t operand_count)
{
    staged_run run = {.descriptor = descriptor,
                      .operand_count = operand_count,
                      .device = trial->runtime->opened.device};
    gpumat_status status = route_ask(trial->runtime, trial->op, descriptor, &run.planned);
    const bool is_same_route =
        run.planned.is_taken && strcmp(run.planned.route.name, trial->route_name) == 0;
    if (is_same_route)
        status = stage_and_run(trial, &run);
    else if (status == GPUMAT_OK)
        trial_conclude(trial, PROOF_UNTRIED, "would not take a known problem: %s",
                       run.planned.is_taken ? "another route did" : run.planned.reason);
    if (status != GPUMAT_OK && status != GPUMAT_NO_MEMORY)
        status = trial_conclude(trial, PROOF_FAILED, "failed on a known problem: %s",
                                gpumat_last_error()->message);
    route_release(&run.planned);
    free(run.host);
    return status;
}
