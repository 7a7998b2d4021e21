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
    char text[80];
} spelled_format;

/* As an initializer, for a tailored instance. */
spelled_format format_spell(kernel_format format);

/* The unsigned type that holds a part's bits. */
gpumat_dtype format_bits_dtype(kernel_format format);

/* As the kernel language spells it. */
const char *kernel_type_name(gpumat_dtype dtype);

#endif
