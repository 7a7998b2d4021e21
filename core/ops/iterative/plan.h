#ifndef GPUMAT_OPS_ITERATIVE_PLAN_H
#define GPUMAT_OPS_ITERATIVE_PLAN_H

#include "ops/iterative/methods.h"

typedef struct iterative_plan {
    gpumat_plan base;
    krylov_system system;
} iterative_plan;

extern const plan_vtable iterative_plan_kind;

#endif
