#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHARED_HELP                                                                                \
    "  --tokens N         how many to add, unless the document or the context ends first (%llu)\n" \
    "  --temperature T    0 always takes the likeliest token (%g)\n"                               \
    "  --top-k N          chooses among the N likeliest; 0 for all (%llu)\n"                       \
    "  --top-p P          and among the fewest whose probabilities reach P (%g)\n"                 \
    "  --seed S           for the random choices (0)\n"                                            \
    "  --logits FILE.npy  saves the scores after each of the prompt's tokens\n"                    \
    "  --ids FILE.npy     saves the tokens' numbers: the prompt's, then those added\n"             \
    "GPUMAT_BACKEND chooses the device.\n"

/* Those in capitals are not every program's. */
static const struct option FLAGS[] = {{"prompt", required_argument, NULL, 'p'},
                                      {"tokens", required_argument, NULL, 'n'},
                                      {"temperature", required_argument, NULL, 't'},
                                      {"top-k", required_argument, NULL, 'k'},
                                      {"top-p", required_argument, NULL, 'q'},
                                      {"seed", required_argument, NULL, 's'},
                                      {"logits", required_argument, NULL, 'l'},
                                      {"ids", required_argument, NULL, 'i'},
                                      {"help", no_argument, NULL, 'h'},
                                      {"dtype", required_argument, NULL, 'D'},
                                      {"ids-in", required_argument, NULL, 'I'},
                                      {"exact", no_argument, NULL, 'X'},
                                      {0}};

__attribute__((noreturn)) static void refuse(const char *subject, const char *complaint)
{
    fprintf(stderr, "%s %s; try --help\n", subject, complaint);
    exit(2);
}

static uint64_t parse_count(const char *flag, const char *text)
{
    char *end;
    errno = 0;
    const uint64_t count = strtoull(text, &end, 10);
    if (errno || end == text || *end || strchr(text, '-'))
        refuse(flag, "needs a whole number from 0 up");
    return count;
}

static double parse_real(const char *flag, const char *text, double least, double most,
                         const char *complaint)
{
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end || !(value >= least && value <= most)) refuse(flag, complaint);
    return value;
}

static gpumat_dtype parse_dtype(const char *text)
{
    gpumat_dtype dtype;
    if (gpumat_dtype_parse(text, &dtype) != GPUMAT_OK ||
        (dtype != GPUMAT_F32 && dtype != GPUMAT_F16 && dtype != GPUMAT_BF16))
        refuse("--dtype", "needs f32, f16 or bf16");
    return dtype;
}

__attribute__((noreturn)) static void help(const text_program *program)
{
    const text_sampling sampling = program->defaults.sampling;
    printf("%s" SHARED_HELP, program->help, (unsigned long long)program->defaults.token_count,
           sampling.temperature, (unsigned long long)sampling.top_k, sampling.top_p);
    exit(EXIT_SUCCESS);
}

static bool set_option(text_options *options, int flag)
{
    text_sampling *sampling = &options->sampling;
    switch (flag) {
    case 'p': options->prompt = optarg; break;
    case 'n': options->token_count = parse_count("--tokens", optarg); break;
    case 't':
        sampling->temperature =
            parse_real("--temperature", optarg, 0, FLT_MAX, "needs a number from 0 up");
        break;
    case 'k': sampling->top_k = parse_count("--top-k", optarg); break;
    case 'q':
        sampling->top_p =
            parse_real("--top-p", optarg, FLT_MIN, 1, "needs a number above 0, up to 1");
        break;
    case 's': sampling->seed = parse_count("--seed", optarg); break;
    case 'l': options->logits_path = optarg; break;
    case 'i': options->ids_path = optarg; break;
    case 'D': options->dtype = parse_dtype(optarg); break;
    case 'I': options->ids_in_path = optarg; break;
    case 'X': options->is_exact = true; break;
    default: return false;
    }
    return true;
}

static void set_model(const text_program *program, text_options *options)
{
    char complaint[80];
    snprintf(complaint, sizeof complaint, "would be a second %s (quote the prompt)",
             program->model_name);
    if (options->model) refuse(optarg, complaint);
    options->model = optarg;
}

text_options text_options_parse(const text_program *program, int argc, char **argv)
{
    text_options options = program->defaults;
    for (int flag, which = 0, at = optind;
         (flag = getopt_long(argc, argv, "-:", FLAGS, &which)) != -1; at = optind) {
        const bool is_anothers = isupper(flag) && !strstr(program->help, FLAGS[which].name);
        if (flag == 'h') help(program);
        if (flag == 1) /* not a flag */
            set_model(program, &options);
        else if (is_anothers || !set_option(&options, flag))
            refuse(argv[at], flag == ':' ? "needs a value" : "is not an option");
    }
    if (!options.model) refuse(program->model_name, "is missing");
    if (!options.prompt && !options.ids_in_path) refuse("--prompt", "is missing");
    if (options.prompt && options.ids_in_path) refuse("--ids-in", "takes the place of --prompt");
    return options;
}
