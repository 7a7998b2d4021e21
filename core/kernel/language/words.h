/* The identifiers that mean something before a program declares anything. */
#ifndef GPUMAT_KERNEL_LANGUAGE_WORDS_H
#define GPUMAT_KERNEL_LANGUAGE_WORDS_H

#include "kernel/language/token.h"

typedef enum gk_word_kind {
    GK_WORD_NONE,
    GK_WORD_RESERVED,  /* by some dialect, so never allowed */
    GK_WORD_LIBM,      /* may name a variable, but no function */
    GK_WORD_SPECIFIER, /* begins a declaration */
    GK_WORD_KEYWORD,
    GK_WORD_FUNCTION,
    GK_WORD_GENERIC, /* a function whose type follows its arguments' */
    GK_WORD_COMPLEX, /* the same, that makes a complex number or takes one apart */
    GK_WORD_ROUTINE, /* gm_sincos and the random functions */
    GK_WORD_REPORT,  /* gm_assert and gm_print */
    GK_WORD_ATOMIC,
    GK_WORD_COLLECTIVE,
    GK_WORD_TILE,
    GK_WORD_SPECIAL /* an operator of the language, with a syntax of its own */
} gk_word_kind;

typedef struct gk_word {
    gk_word_kind kind;
    int argument_count;
    /* Why it is reserved; a letter for each argument of a collective or a tile's call; or "libm"
     * for a generic function that is the C library's of that name. */
    const char *detail;
    const char *names;
} gk_word;

bool gk_add_words(gk_pool *pool);

static inline gk_word_kind gk_word_of(const gk_token *token)
{
    return token->name->word ? token->name->word->kind : GK_WORD_NONE;
}

/* Refuses a token that no program may hold, and gives the others a spelling that every dialect
 * reads alike. */
bool gk_check_token(gk_pool *pool, gk_token *token);

#endif
