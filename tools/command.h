/* What a subcommand is, and the parser that all share. To add one, define a `command` in a file of
 * its own, like add.c, and give it a row in SUBCOMMANDS. */
#ifndef GPUMAT_TOOLS_COMMAND_H
#define GPUMAT_TOOLS_COMMAND_H

#include "outcome.h"

#define SUBCOMMANDS(X)                                                                             \
    X(devices)                                                                                     \
    X(convert)                                                                                     \
    X(add)                                                                                         \
    X(matmul)                                                                                      \
    X(solve)                                                                                       \
    X(random)                                                                                      \
    X(blur)                                                                                        \
    X(convolve)                                                                                    \
    X(reduce)                                                                                      \
    X(scan)                                                                                        \
    X(sort)                                                                                        \
    X(topk)                                                                                        \
    X(quantile)                                                                                    \
    X(histogram)                                                                                   \
    X(nonzero)                                                                                     \
    X(fft)                                                                                         \
    X(einsum)                                                                                      \
    X(map)                                                                                         \
    X(compile)                                                                                     \
    X(bench)

/* "--name" takes its value as "--name V" or "--name=V", and "-N" as "-N V" or "-NV". */
typedef struct option {
    const char *name;
    const char *value_name; /* NULL for an option that takes no value */
    const char *help;
} option;

struct session;

typedef struct command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    size_t min_operands, max_operands;
    const char *summary;
    const char *details;   /* more lines for --help, or NULL */
    const option *options; /* its own, ending with a NULL name; or NULL */
    bool emits_array;      /* it ends in emit_array, so it takes -o and --full */
    outcome (*run)(struct session *session);
} command;

#define DECLARE_SUBCOMMAND(name) extern const command name##_command;
SUBCOMMANDS(DECLARE_SUBCOMMAND)

/* A parsed command line. Its strings are borrowed from argv. */
typedef struct arguments {
    const char **operands;
    size_t operand_count;
    struct given_option {
        const char *name, *value;
    } * options;
    size_t option_count;
} arguments;

/* Parses what follows the subcommand's name. Call arguments_free whatever the outcome. */
outcome arguments_parse(const command *subcommand, int count, char **words, arguments *out_given);
void arguments_free(arguments *given);

/* The option's last value; "" for one that takes none, and NULL if it was not given. */
const char *option_value(const arguments *given, const char *name);

/* For an option that may be repeated: its values in order, and NULL past the last. */
const char *option_value_at(const arguments *given, const char *name, size_t position);

/* Leaves *value alone if the option was not given. */
outcome option_integer(const arguments *given, const char *name, int64_t least, int64_t most,
                       int64_t *value);
outcome option_real(const arguments *given, const char *name, double *value);

/* The same for --dtype, which may name any type of number. */
outcome option_dtype(const arguments *given, gpumat_dtype *dtype);

/* Every --axis, or with none every axis. */
outcome option_axes(const arguments *given, gpumat_reduced_axes *out_axes);

/* In any case. The extension has its dot, and may have several. */
bool has_extension(const char *path, const char *extension);

void print_usage(const command *subcommand, FILE *file);
void print_help(const command *subcommand);

#endif
