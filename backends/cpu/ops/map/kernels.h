/* The inner kernels of a map: one for each operation and type. */
#ifndef GPUMAT_CPU_MAP_KERNELS_H
#define GPUMAT_CPU_MAP_KERNELS_H

#include "simd/sets.h"

#include <gpumat/routes/map.h>

enum { CPU_MAP_MULTIPLE_BYTES = 64 };

/* The operations that the plugin has besides those of gpumat_map_op. */
typedef enum cpu_map_op {
    /* The second input of these is the same for every element. */
    CPU_MAP_FLOOR_DIVIDE_BY = GPUMAT_MAP_OP_COUNT,
    CPU_MAP_MODULO_BY,
    CPU_MAP_SHIFT_LEFT_BY,
    CPU_MAP_SHIFT_RIGHT_BY,
    CPU_MAP_POW_BY,
    /* Each of these stands for several steps, and gives the same bits. */
    CPU_MAP_NOT,
    CPU_MAP_MULTIPLY_ADD,
    CPU_MAP_CLAMP,
    CPU_MAP_BY_SIGN, /* a > 0 ? b : a < 0 ? c : abs(a) */
    CPU_MAP_OP_COUNT
} cpu_map_op;

/* The count is whole multiples of the narrowest type involved. Inputs that the operation lacks are
 * not looked at. A comparison gives bools, and a selection takes them. */
typedef void cpu_map_kernel(void *out, const void *a, const void *b, const void *c, int64_t count);

/* By the type of the last input. An operation may lack the narrow integers. */
typedef struct cpu_map_kernels {
    cpu_map_kernel *by_op[CPU_MAP_OP_COUNT][GPUMAT_DTYPE_LIMIT];
} cpu_map_kernels;

CPU_DECLARE_KERNELS(cpu_map_kernels, cpu_map_integers)
CPU_DECLARE_KERNELS(cpu_map_kernels, cpu_map_floats)

/* For one precision. The complex numbers lie as in an array. */
typedef struct cpu_map_complex_kernels {
    cpu_map_kernel *part[2], *join, *conjugate;
    cpu_map_kernel *add, *subtract, *multiply;
} cpu_map_complex_kernels;

CPU_DECLARE_KERNELS(cpu_map_complex_kernels, cpu_map_complex64)
CPU_DECLARE_KERNELS(cpu_map_complex_kernels, cpu_map_complex128)

#endif
