/* Elements in host memory: their values, and their text, the same in every locale. */
#ifndef GPUMAT_ARRAY_NUMBER_H
#define GPUMAT_ARRAY_NUMBER_H

#include "base/text.h"

#include <gpumat/dtype.h>

/* The fewest digits that read back as the same value of a float type: "0.1", "300", "1e+20",
 * "nan", "-inf". */
short_text describe_real(double value, gpumat_dtype dtype);

/* One element in host memory: "true", "-7", "1.5-2j". Not for GPUMAT_OPAQUE. */
short_text describe_one_element(const void *element, gpumat_dtype dtype);

/* Writes the same with no NUL, and returns its end. The caller holds floating-point traps. */
enum { MAX_ELEMENT_TEXT_BYTES = 64 };
char *element_put_text(char *out, const void *element, gpumat_dtype dtype);

/* The value of one, of a real type or bool. */
double element_to_double(const void *element, gpumat_dtype dtype);

#endif
