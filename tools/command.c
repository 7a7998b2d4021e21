#include "command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const option output_options[] = {
    {"-o", "FILE", "write the result to a .npy or .mtx file, or - for standard output"},
    {"--full", NULL, "print every element of a large result"},
    {NULL, NULL, NULL},
};

static const option common_options[] = {
    {"--backend", "NAME", "auto, cuda, hip, opencl, cpu, or a comma list to try in order"},
    {"--device", "N", "that device of the backend; under auto, that row of 'gpumat devices'"},
    {"--help", NULL, "show this help"},
    {NULL, NULL, NULL},
};

/* A subcommand's own options, then the shared ones; NULL past the last. */
static const option *option_at(const command *subcommand, size_t position)
{
    const option *lists[] = {subcommand->options, subcommand->emits_array ? output_options : NULL,
                             common_options};
    for (size_t list = 0; list < LENGTH(lists); list++)
        for (const option *known = lists[list]; known && known->name; known++)
            if (position-- == 0) return known;
    return NULL;
}

/* Finds the option that a word names, and the value attached to it, if any. */
static const option *find_option(const command *subcommand, const char *word,
                                 const char **out_value)
{
    const option *known;
    for (size_t position = 0; (known = option_at(subcommand, position)); position++) {
        const size_t length = strlen(known->name);
        if (strncmp(word, known->name, length) != 0) continue;
        const char *rest = word + length;
        const bool is_long = known->name[1] == '-';
        if (is_long && *rest && *rest != '=') continue;
        *out_value = *rest ? rest + is_long : NULL;
        return known;
    }
    return NULL;
}

/* Takes words[*at], and the word after it if that is its value. */
static outcome take_option(const command *subcommand, int count, char **words, int *at,
                           arguments *given)
{
    const char *word = strcmp(words[*at], "-h") == 0 ? "--help" : words[*at];
    const char *value = NULL;
    const option *known = find_option(subcommand, word, &value);
    if (!known) return misuse("%s has no option '%s'", subcommand->name, word);
    if (!known->value_name && value) return misuse("%s takes no value", known->name);
    if (known->value_name && !value && *at + 1 < count) value = words[++*at];
    if (known->value_name && (!value || !*value))
        return misuse("%s needs a value: %s %s", known->name, known->name, known->value_name);

    given->options[given->option_count++] = (struct given_option){known->name, value ? value : ""};
    return DONE;
}

static outcome check_operand_count(const command *subcommand, const arguments *given)
{
    if (given->operand_count > subcommand->max_operands)
        return misuse("%s has no use for the operand '%s'", subcommand->name,
                      given->operands[subcommand->max_operands]);
    if (given->operand_count < subcommand->min_operands)
        return misuse("%s needs %zu operand%s, but got %zu", subcommand->name,
                      subcommand->min_operands, subcommand->min_operands == 1 ? "" : "s",
                      given->operand_count);
    return DONE;
}

outcome arguments_parse(const command *subcommand, int count, char **words, arguments *out_given)
{
    *out_given = (arguments){.operands = calloc((size_t)count + 1, sizeof *out_given->operands),
                             .options = calloc((size_t)count + 1, sizeof *out_given->options)};
    if (!out_given->operands || !out_given->options) return fail("no memory for the arguments");

    bool options_ended = false;
    for (int at = 0; at < count; at++) {
        const char *word = words[at];
        if (options_ended || word[0] != '-' || word[1] == '\0')
            out_given->operands[out_given->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            TRY(take_option(subcommand, count, words, &at, out_given));
    }
    return option_value(out_given, "--help") ? DONE : check_operand_count(subcommand, out_given);
}

void arguments_free(arguments *given)
{
    free(given->operands);
    free(given->options);
}

const char *option_value(const arguments *given, const char *name)
{
    for (size_t i = given->option_count; i-- > 0;)
        if (strcmp(given->options[i].name, name) == 0) return given->options[i].value;
    return NULL;
}

const char *option_value_at(const arguments *given, const char *name, size_t position)
{
    for (size_t i = 0; i < given->option_count; i++)
        if (strcmp(given->options[i].name, name) == 0 && position-- == 0)
            return given->options[i].value;
    return NULL;
}

outcome option_integer(const arguments *given, const char *name, int64_t least, int64_t most,
                       int64_t *value)
{
    const char *text = option_value(given, name);
    if (!text) return DONE;

    char *end;
    errno = 0;
    const long long parsed = strtoll(text, &end, 10);
    if (errno || *end || parsed < least || parsed > most)
        return misuse("%s wants a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name,
                      least, most, text);
    *value = parsed;
    return DONE;
}

outcome option_real(const arguments *given, const char *name, double *value)
{
    const char *text = option_value(given, name);
    if (!text) return DONE;
    char *end;
    *value = strtod(text, &end);
    return *end || end == text ? misuse("%s wants a number, not '%s'", name, text) : DONE;
}

outcome option_axes(const arguments *given, gpumat_reduced_axes *out_axes)
{
    *out_axes = GPUMAT_OVER_ALL;
    for (size_t i = 0; option_value_at(given, "--axis", i); i++) {
        if (i == GPUMAT_MAX_RANK) return misuse("--axis is given over %d times", GPUMAT_MAX_RANK);
        struct given_option one = {"--axis", option_value_at(given, "--axis", i)};
        int64_t axis = 0;
        TRY(option_integer(&(arguments){.options = &one, .option_count = 1}, "--axis", INT32_MIN,
                           INT32_MAX, &axis));
        out_axes->axis[i] = (int32_t)axis;
        out_axes->count = (int32_t)i + 1;
    }
    return DONE;
}

outcome option_dtype(const arguments *given, gpumat_dtype *dtype)
{
    const char *name = option_value(given, "--dtype");
    if (!name) return DONE;
    if (gpumat_dtype_parse(name, dtype) != GPUMAT_OK)
        return misuse("%s", gpumat_last_error()->message);
    return *dtype == GPUMAT_OPAQUE ? misuse("nothing converts to opaque") : DONE;
}

bool has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path), wanted = strlen(extension);
    return length >= wanted && strcasecmp(path + length - wanted, extension) == 0;
}

void print_usage(const command *subcommand, FILE *file)
{
    fprintf(file, "usage: gpumat %s %s%s[options]\n", subcommand->name,
            subcommand->operands ? subcommand->operands : "", subcommand->operands ? " " : "");
}

void print_help(const command *subcommand)
{
    print_usage(subcommand, stdout);
    printf("\n%s\n%s\n", subcommand->summary, subcommand->details ? subcommand->details : "");
    const option *known;
    for (size_t position = 0; (known = option_at(subcommand, position)); position++)
        printf("  %s %-*s %s\n", known->name, 16 - (int)strlen(known->name),
               known->value_name ? known->value_name : "", known->help);
}
