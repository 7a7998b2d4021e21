/* The command line. */
#ifndef TEXT_OPTIONS_H
#define TEXT_OPTIONS_H

#include "sampling.h"

typedef struct text_options {
    const char *model;
    const char *prompt, *ids_in_path;   /* one of the two is NULL */
    const char *logits_path, *ids_path; /* NULL if not wanted */
    uint64_t token_count;
    text_sampling sampling;
    gpumat_dtype dtype;
    bool is_exact;
} text_options;

typedef struct text_program {
    /* It takes the flags that this names. Those that every program has are added. */
    const char *help;
    const char *model_name; /* as the help calls it */
    text_options defaults;
} text_program;

/* Exits after --help, and with status 2 after a mistake. */
text_options text_options_parse(const text_program *program, int argc, char **argv);

#endif
