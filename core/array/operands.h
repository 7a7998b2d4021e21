/* What operations check of their arrays. */
#ifndef GPUMAT_ARRAY_OPERANDS_H
#define GPUMAT_ARRAY_OPERANDS_H

#include "array/array.h"

/* Refuse two arrays that differ, giving each one's name and its shape or type. */
gpumat_status operands_check_shapes(const char *operation, const char *first_name,
                                    const gpumat_array *first, const char *second_name,
                                    const gpumat_array *second);
gpumat_status operands_check_types(const char *operation, const char *first_name,
                                   const gpumat_array *first, const char *second_name,
                                   const gpumat_array *second);

/* Refuses an array of any other shape. */
gpumat_status operands_check_shape(const char *operation, const char *name,
                                   const gpumat_array *array, gpumat_shape shape);

/* Refuses an array of positions or counts whose type is no integer that reaches `most`. */
gpumat_status operands_check_holds(const char *operation, const char *name,
                                   const gpumat_array *array, int64_t most);

/* Refuses two outputs that overlap. Either may be NULL. */
gpumat_status operands_check_apart(const char *operation, const char *first_name,
                                   const gpumat_array *first, const char *second_name,
                                   const gpumat_array *second);

/* What two shapes broadcast to, if they do. */
gpumat_shape result_shape_broadcast(gpumat_shape a, gpumat_shape b);

#endif
