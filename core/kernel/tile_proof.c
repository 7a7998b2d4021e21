/* The problem has 1,024 small whole numbers, so that every step is exact. They are copied to shared
 * memory, the last five as zeros, and read there as X (64 x 16) and as Y (16 x 64). With X' and Y'
 * the first 16 rows of X and columns of Y, the answer is (X Y' + Y^T X'^T) X'^T, with the maximum
 * and sum of each row. Only a lane knows which sums it holds, so it compares them with the host's.
 */
#include "kernel/tile_proof.h"

#include "base/protect.h"
#include "kernel/digest.h"
#include "kernel/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 64, SIDE = 16, COUNT = ROWS * SIDE, COPIED = COUNT - 5 };

static const char title[] = "the code for tensor-core tiles";

/* As gm_tile_problem in language/prelude/tiles.gk. */
typedef struct tile_problem {
    uint16_t f16[COUNT], bf16[COUNT];
    float sums[ROWS][SIDE], most[ROWS], total[ROWS];
    int32_t mistakes[ROWS]; /* by lane */
} tile_problem;

typedef struct tile_trial {
    gpumat_runtime *runtime;
    void *function;
    tile_problem *problem;
} tile_trial;

static void answer_row(const int8_t *x, int i, tile_problem *problem)
{
    int32_t first[SIDE] = {0};
    for (int j = 0; j < SIDE; j++)
        for (int k = 0; k < SIDE; k++)
            first[j] += x[i * SIDE + k] * x[k * ROWS + j] + x[k * ROWS + i] * x[j * SIDE + k];
    problem->most[i] = -INFINITY;
    for (int j = 0; j < SIDE; j++) {
        int32_t sum = 0;
        for (int k = 0; k < SIDE; k++) sum += first[k] * x[j * SIDE + k];
        problem->sums[i][j] = (float)sum;
        problem->most[i] = fmaxf(problem->most[i], (float)sum);
        problem->total[i] += (float)sum;
    }
}

static void set_problem(tile_problem *problem)
{
    int8_t x[COUNT] = {0};
    uint32_t draws = 0;
    for (int i = 0; i < COUNT; i++) {
        draws = draws * 1664525U + 1013904223U;
        const int32_t number = i < COPIED ? (int32_t)(draws >> 16) % 5 - 2 : 1;
        if (i < COPIED) x[i] = (int8_t)number;
        problem->f16[i] = gpumat_f16_from_double(number);
        problem->bf16[i] = gpumat_bf16_from_double(number);
    }
    for (int i = 0; i < ROWS; i++) answer_row(x, i, problem);
}

static gpumat_status launch(void *context, void *stream, void *memory, gpumat_error *error)
{
    const tile_trial *trial = context;
    const gpumat_launch_argument argument = {.memory = {memory, 0}};
    const gpumat_launch_request request = {.size_bytes = sizeof request,
                                           .argument_count = 1,
                                           .arguments = &argument,
                                           .function = trial->function,
                                           .groups = {1, 1, 1},
                                           .lanes = {ROWS, 1, 1}};
    return trial->runtime->backend.launch(trial->runtime->opened.device, stream, &request, error);
}

static gpumat_status run(void *context)
{
    tile_trial *trial = context;
    set_problem(trial->problem);
    return proof_run(trial->runtime, trial->problem, sizeof *trial->problem, 0, launch, trial);
}

static gpumat_status examine(void *context, proof_verdict *verdict)
{
    tile_trial *trial = context;
    trial->problem = calloc(1, sizeof *trial->problem);
    if (!trial->problem) return fail_with(GPUMAT_NO_MEMORY, "no host memory to try %s", title);
    const gpumat_status status = protected_call(run, trial);
    int32_t mistakes = 0;
    for (int lane = 0; lane < ROWS; lane++) mistakes += trial->problem->mistakes[lane] != 0;
    free(trial->problem);

    if (status == GPUMAT_NO_MEMORY) return status;
    if (status != GPUMAT_OK) {
        verdict->outcome = PROOF_FAILED;
        (void)snprintf(verdict->reason, sizeof verdict->reason,
                       "%s failed on a known problem: %.180s", title, gpumat_last_error()->message);
    } else if (mistakes > 0) {
        verdict->outcome = PROOF_WRONG;
        (void)snprintf(verdict->reason, sizeof verdict->reason,
                       "%s gave a wrong answer to a known problem, in %d lanes of %d", title,
                       mistakes, ROWS);
    }
    return GPUMAT_OK;
}

/* A pack may be from another compiler, and for an older architecture, so it is tried for itself. */
static uint64_t form_of(uint32_t dtypes, const gpumat_binary *packed)
{
    uint64_t form = dtypes;
    if (!packed) return form;
    gpumat_hasher hasher = gpumat_hasher_begin();
    gpumat_hasher_add(&hasher, packed->data, packed->size_bytes);
    const gpumat_digest digest = gpumat_hasher_end(&hasher);
    memcpy(&form, digest.bytes, sizeof form);
    return form;
}

gpumat_status tiles_prove(gpumat_runtime *runtime, void *code, uint32_t dtypes,
                          const gpumat_binary *packed, bool *out_is_right)
{
    tile_trial trial = {.runtime = runtime};
    uint32_t max_lanes;
    const gpumat_status found = runtime->backend.find_function(
        runtime->opened.device, code, "gm_prove_tiles", &trial.function, &max_lanes, error_slot());
    /* Code for an architecture without the instructions has plain loops, and no problem. */
    *out_is_right = found == GPUMAT_INVALID && packed;
    if (found != GPUMAT_OK) return *out_is_right ? GPUMAT_OK : runtime_note(runtime, found);
    if (max_lanes < ROWS) return GPUMAT_OK;

    const proof_claim claim = {title, "tiles", form_of(dtypes, packed), examine, &trial};
    const proof_verdict *verdict = NULL;
    GPUMAT_TRY(proof_judge(runtime, &claim, &verdict));
    *out_is_right = verdict->outcome == PROOF_RIGHT;
    return GPUMAT_OK;
}
