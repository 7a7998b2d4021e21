/* Arrays as keys, for whatever orders their elements. */
#ifndef GPUMAT_OPS_SORT_ROWS_KEYS_H
#define GPUMAT_OPS_SORT_ROWS_KEYS_H

#include "array/array.h"

#include <gpumat/routes/sort.h>

/* With `ties_floats`, -0 has the code of 0, and every NaN has the last. */
gpumat_key_coding keys_coding(gpumat_dtype dtype, bool ties_floats);

/* The same elements as unsigned integers, with the axis last. */
gpumat_array keys_as_rows_of_bits(const gpumat_array *array, int32_t axis);

/* Refuses a type that has no order. */
gpumat_status keys_check_type(const char *operation, const char *name, const gpumat_array *keys);

#endif
