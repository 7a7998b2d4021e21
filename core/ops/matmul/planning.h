/* The inside of a matmul plan. */
#ifndef GPUMAT_OPS_MATMUL_PLANNING_H
#define GPUMAT_OPS_MATMUL_PLANNING_H

#include "ops/matmul/method.h"
#include "ops/plan.h"

#include <gpumat/matmul.h>

typedef struct matmul_planned {
    gpumat_plan base;
    matmul_traits traits;
    matmul_method method;
    gpumat_array views[GPUMAT_MATMUL_OPERAND_COUNT];
    matmul_arrays models;                 /* those of the views that are in use */
    gpumat_packed *packed;                /* may be NULL */
    gpumat_matmul_operand packed_operand; /* whose model is then the real thing */
} matmul_planned;

extern const plan_vtable matmul_plan_kind;

/* Compiles or reserves what a method needs, and makes it the plan's. Takes the method; on failure
 * the plan keeps its old one. */
gpumat_status matmul_adopt(matmul_planned *plan, matmul_method *method);

#endif
