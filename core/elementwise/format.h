/* The host's side of format.gk. */
#ifndef GPUMAT_ELEMENTWISE_FORMAT_H
#define GPUMAT_ELEMENTWISE_FORMAT_H

#include "array/array.h"

typedef struct kernel_format {
    int32_t part_bytes;
    int32_t is_bool, is_signed, is_float, is_bf16, is_complex;
} kernel_format;

kernel_format format_of(const gpumat_array *view);

/* Describes a view's elements, and leaves it a view of each one's first byte. */
kernel_format format_erase(gpumat_array *view);

typedef struct spelled_format {
    char text[64];
} spelled_format;

/* The same as an initializer, for a tailored instance. Leaves a real view one of unsigned bits. */
spelled_format format_spell(gpumat_array *view);

/* As the kernel language spells it. */
const char *kernel_type_name(gpumat_dtype dtype);

#endif
