/* The shortest decimal that reads back as a binary float. */
#ifndef GPUMAT_BASE_SHORTEST_H
#define GPUMAT_BASE_SHORTEST_H

#include <stdint.h>

/* Its numbers have so many bits, and are multiples of 2 to the least exponent. */
typedef struct binary_format {
    int precision, least_exponent;
} binary_format;

/* The digits, which do not end in 0, times ten to the exponent. */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* Of a positive, finite number of a format no wider than double. Among the shortest, the nearest.
 */
decimal shortest_decimal(double value, binary_format format);

#endif
