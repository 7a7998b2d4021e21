/* Writing a program out for a target. */
#ifndef GPUMAT_KERNEL_LANGUAGE_EMIT_H
#define GPUMAT_KERNEL_LANGUAGE_EMIT_H

#include "kernel/language/vector/vectorise.h"

typedef struct gk_emitter {
    const kernel_program *program;
    const gpumat_target *target; /* NULL when flattening */
    kernel_variant variant;
    const vec_program *vectors; /* NULL when flattening */
    text_buffer *text;
    const char *file; /* where the reader of the text believes that it is */
    int32_t line;
} gk_emitter;

/* What goes before the name of a function or constant. A vendor's headers declare thousands of
 * names, but plain C has none of them, and there a debugger should see the user's own. */
static inline const char *gk_global_prefix(const gk_emitter *e)
{
    return e->target && e->target->execution == GPUMAT_EXECUTION_GRID ? "gm_user_" : "";
}

/* Starts a line that is reported as that one of the file. */
void gk_emit_line(gk_emitter *e, const char *file, int32_t line);

/* The vector code for an index kernel's name or a phase's first token; NULL if there is none. */
const vec_unit *gk_vector_unit(const gk_emitter *e, const gk_token *at);

void gk_emit_tokens(gk_emitter *e);

/* The settings as macros, then the parts of the preludes that the program needs. */
void gk_emit_preludes(gk_emitter *e);

/* The shapes of views, and the macros that index them, for each rank in use. */
void gk_emit_ranks(gk_emitter *e);
void gk_emit_view_struct(gk_emitter *e, const gk_view_struct *view);

/* For a program that uses tiles: the settings that say which form they take, and gm_copy16. */
void gk_emit_tile_settings(gk_emitter *e);
void gk_emit_copies(gk_emitter *e);

void gk_emit_entry(gk_emitter *e, const gk_function *kernel, const kernel_signature *signature);

#endif
