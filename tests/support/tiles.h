/* Every call on tiles, in conformance/language/tiles.gk, against the host's answer. */
#ifndef GPUMAT_TESTS_TILES_H
#define GPUMAT_TESTS_TILES_H

#include "support/arrays.h"

/* On the test's runtime, for f16 or bf16. The factors are ragged, and so filled out with zeros,
 * unless the layout is row-major. */
void tiles_check(gpumat_dtype dtype, test_layout layout);

#endif
