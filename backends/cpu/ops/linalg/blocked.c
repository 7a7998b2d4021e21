#include "ops/linalg/blocked.h"

#include "ops/linalg/steps.h"

static cpu_block block_of(const gpumat_linalg_descriptor *step, char *const *operands,
                          gpumat_linalg_operand which, int64_t rows, int64_t columns)
{
    return (cpu_block){operands[which], 0,    cpu_linalg_strides(step, which), rows, columns,
                       false,           false};
}

static int32_t run_step(const cpu_solver *s, const gpumat_linalg_descriptor *step,
                        char *const *operands)
{
    const cpu_block a = block_of(step, operands, GPUMAT_LINALG_A, step->m, step->n);
    const cpu_block b = block_of(step, operands, GPUMAT_LINALG_B, step->m, step->r);
    const cpu_block taus = {operands[GPUMAT_LINALG_VALUES], .strides = {s->item_bytes, 0},
                            .rows = cpu_min(step->m, step->n), .columns = 1};
    const cpu_block_triangle triangle = {step->is_conjugated ? conjugate_of(a) : a, step->is_upper,
                                         step->has_unit_diagonal};
    switch (step->op) {
    case GPUMAT_OP_LU: return cpu_blocked_lu(s, a, (int32_t *)operands[GPUMAT_LINALG_PIVOTS]);
    case GPUMAT_OP_CHOLESKY: return cpu_blocked_cholesky(s, a);
    case GPUMAT_OP_QR: cpu_blocked_qr(s, a, taus); break;
    case GPUMAT_OP_QR_APPLY: cpu_blocked_qr_apply(s, a, taus, step->is_adjoint, b); break;
    case GPUMAT_OP_QR_FORM: cpu_blocked_qr_form(s, b, taus); break;
    default: cpu_blocked_substitute(s, triangle, b); break;
    }
    return 0;
}

static cpu_solver solver_for(const cpu_device *device, gpumat_dtype dtype, cpu_solver_room *room)
{
    return (cpu_solver){.device = *device,
                        .kernels = cpu_linalg_kernels_for(device->simd, dtype),
                        .dtype = dtype,
                        .item_bytes = dtype_bytes(dtype),
                        .room = room};
}

cpu_solver_room cpu_blocked_room(const cpu_device *device, const gpumat_linalg_descriptor *step)
{
    cpu_solver_room room = {0};
    cpu_solver s = solver_for(device, step->dtype, &room);
    s.is_dry = true;
    (void)run_step(&s, step, (char *[GPUMAT_LINALG_OPERAND_COUNT]){0});
    return room;
}

int32_t cpu_blocked_run(const cpu_device *device, cpu_solver_room room, const cpu_linalg_job *job,
                        int64_t index, char *workspace)
{
    char *operands[GPUMAT_LINALG_OPERAND_COUNT];
    for (gpumat_linalg_operand i = GPUMAT_LINALG_A; i < GPUMAT_LINALG_OPERAND_COUNT; i++)
        operands[i] = cpu_linalg_operand(job, i, index);
    cpu_solver s = solver_for(device, job->step.dtype, &room);
    s.memory = workspace;
    return run_step(&s, &job->step, operands);
}
