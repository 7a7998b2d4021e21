/* A program as source in the kernel language. None of the expression's own text reaches it. */
#ifndef GPUMAT_OPS_MAP_SOURCE_H
#define GPUMAT_OPS_MAP_SOURCE_H

#include "base/text.h"
#include "ops/map/program.h"

/* The kernels that can be made of a program. */
typedef enum map_form {
    MAP_FORM_RANK_3, /* map.gk, for what nearly every map's axes merge to */
    MAP_FORM_RANK_8,
    MAP_FORM_REDUCTION, /* reduction.gk, for a program whose one output has a fold's working type */
    MAP_FORM_COUNT
} map_form;

static inline int32_t map_form_rank(map_form form)
{
    return form == MAP_FORM_RANK_3 ? 3 : GPUMAT_MAX_RANK;
}

/* How many neighbours a lane of map.gk does. */
int32_t map_source_run(const map_program *program);

gpumat_status map_source_write(const map_program *program, map_form form, text_buffer *source);

/* What to compile that with. */
gpumat_module_options map_source_options(void);

#endif
