#include "proof/route.h"

#include "base/protect.h"
#include "proof/trial.h"

static const known_problem *problem_for(gpumat_op op)
{
    switch (op) {
    case GPUMAT_OP_MATMUL: return &known_product;
    case GPUMAT_OP_FFT: return &known_transform;
    case GPUMAT_OP_SPMM: return &known_sparse_product;
    case GPUMAT_OP_SPSM: return &known_sparse_solve;
    case GPUMAT_OP_DEVICE_DIRECT: return &known_direct_solve;
    case GPUMAT_OP_LU:
    case GPUMAT_OP_LU_SOLVE:
    case GPUMAT_OP_CHOLESKY:
    case GPUMAT_OP_TRIANGULAR_SOLVE:
    case GPUMAT_OP_QR:
    case GPUMAT_OP_QR_APPLY:
    case GPUMAT_OP_QR_FORM:
    case GPUMAT_OP_EIGH:
    case GPUMAT_OP_SVD: return &known_dense_step;
    default: return NULL;
    }
}

static gpumat_status solve(void *context)
{
    proof_trial *trial = context;
    const known_problem *problem = problem_for(trial->op);
    if (problem) return problem->solve(trial, trial->wanted);
    return trial_conclude(trial, PROOF_UNTRIED, "has no known problem to answer");
}

static gpumat_status examine(void *context, proof_verdict *out_verdict)
{
    proof_trial *trial = context;
    trial->verdict = out_verdict;
    const gpumat_status status = protected_call(solve, trial);
    trial_release(trial);
    return status;
}

static gpumat_status vet(gpumat_runtime *runtime, gpumat_op op, const char *name,
                         const void *descriptor, planned_route *planned)
{
    const known_problem *problem = problem_for(op);
    proof_trial trial = {.runtime = runtime,
                         .op = op,
                         .operation = name,
                         .route_name = planned->route.name,
                         .wanted = descriptor};
    const proof_claim claim = {planned->route.name, planned->route.proof_subject,
                               (problem ? problem->form_of(descriptor) : 0) << 8 | op, examine,
                               &trial};
    const proof_verdict *verdict = NULL;
    const gpumat_status status = proof_judge(runtime, &claim, &verdict);
    if (status == GPUMAT_OK && verdict->outcome == PROOF_RIGHT) return GPUMAT_OK;

    route_release(planned);
    planned->route = (gpumat_route){.size_bytes = sizeof planned->route};
    if (status == GPUMAT_OK) copy_string(planned->reason, sizeof planned->reason, verdict->reason);
    return status;
}

gpumat_status proven_route_plan(gpumat_runtime *runtime, gpumat_op op, const char *name,
                                const void *descriptor, planned_route *planned)
{
    GPUMAT_TRY(route_ask(runtime, op, descriptor, planned));
    if (planned->is_taken && planned->route.proof_subject)
        GPUMAT_TRY(vet(runtime, op, name, descriptor, planned));
    route_log_choice(runtime, name, planned);
    return GPUMAT_OK;
}
