#include "files.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct kind {
    const char *name;
    gpumat_distribution distribution;
    gpumat_dtype dtype;        /* by default */
    const char *parameters[2]; /* the options that it takes, or NULL */
} kind;

static const kind kinds[] = {
    {"uniform", GPUMAT_RANDOM_UNIFORM, GPUMAT_F32, {"--low", "--high"}},
    {"normal", GPUMAT_RANDOM_NORMAL, GPUMAT_F32, {"--mean", "--deviation"}},
    {"integers", GPUMAT_RANDOM_INTEGERS, GPUMAT_I64, {"--low", "--high"}},
    {"bits", GPUMAT_RANDOM_BITS, GPUMAT_U32, {NULL, NULL}},
};

static outcome find_kind(const arguments *given, const kind **out_kind)
{
    const kind *found = NULL;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (strcmp(kinds[i].name, given->operands[0]) == 0) found = &kinds[i];
    if (!found)
        return misuse("there is no distribution '%s'; try uniform, normal, integers or bits",
                      given->operands[0]);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        for (size_t k = 0; k < 2; k++) {
            const char *name = kinds[i].parameters[k], *own = found->parameters[k];
            if (name && option_value(given, name) && (!own || strcmp(own, name) != 0))
                return misuse("random %s takes no %s", found->name, name);
        }
    *out_kind = found;
    return DONE;
}

/* Reads decimal digits from *text, and moves past them. */
static bool take_natural(const char **text, uint64_t *out_value)
{
    if (!isdigit((unsigned char)**text)) return false;
    char *end;
    errno = 0;
    *out_value = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static outcome option_natural(const arguments *given, const char *name, uint64_t *value)
{
    const char *text = option_value(given, name), *rest = text;
    if (!text || (take_natural(&rest, value) && !*rest)) return DONE;
    return misuse("%s wants a whole number from 0 to 2^64 - 1, not '%s'", name, text);
}

static outcome option_shape(const arguments *given, gpumat_shape *out_shape)
{
    const char *text = option_value(given, "--shape"), *rest = text;
    if (!text) return misuse("random needs a shape, as in --shape 2,3");
    *out_shape = GPUMAT_SCALAR_SHAPE;
    uint64_t extent;
    while (out_shape->rank < GPUMAT_MAX_RANK && take_natural(&rest, &extent) &&
           extent <= INT64_MAX) {
        out_shape->extent[out_shape->rank++] = (int64_t)extent;
        if (!*rest) return DONE;
        if (*rest++ != ',') break;
    }
    return misuse("--shape wants up to %d extents with commas between, not '%s'", GPUMAT_MAX_RANK,
                  text);
}

typedef struct request {
    const kind *of;
    gpumat_random_source source;
    int64_t low, high;
    double reals[2];
} request;

static outcome read_request(const arguments *given, request *r)
{
    *r = (request){.reals = {0, 1}};
    TRY(find_kind(given, &r->of));
    TRY(option_natural(given, "--seed", &r->source.seed));
    TRY(option_natural(given, "--sequence", &r->source.sequence));
    TRY(option_natural(given, "--offset", &r->source.offset));
    if (r->of->distribution == GPUMAT_RANDOM_BITS) return DONE;
    if (r->of->distribution != GPUMAT_RANDOM_INTEGERS) {
        TRY(option_real(given, r->of->parameters[0], &r->reals[0]));
        return option_real(given, r->of->parameters[1], &r->reals[1]);
    }
    if (!option_value(given, "--high")) return misuse("random integers needs --high N");
    TRY(option_integer(given, "--low", INT64_MIN, INT64_MAX, &r->low));
    return option_integer(given, "--high", INT64_MIN, INT64_MAX, &r->high);
}

static gpumat_status draw(gpumat_stream *stream, const request *r, gpumat_array *target)
{
    switch (r->of->distribution) {
    case GPUMAT_RANDOM_BITS: return gpumat_random_bits(stream, r->source, target);
    case GPUMAT_RANDOM_INTEGERS:
        return gpumat_random_integers(stream, r->source, r->low, r->high, target);
    case GPUMAT_RANDOM_UNIFORM:
        return gpumat_random_uniform(stream, r->source, r->reals[0], r->reals[1], target);
    default: return gpumat_random_normal(stream, r->source, r->reals[0], r->reals[1], target);
    }
}

static outcome run(session *s)
{
    request r;
    gpumat_shape shape;
    TRY(read_request(&s->given, &r));
    TRY(option_shape(&s->given, &shape));
    gpumat_dtype dtype = r.of->dtype;
    TRY(option_dtype(&s->given, &dtype));

    gpumat_array *target;
    TRY(open_device(s));
    TRY(new_array(s, dtype, shape, GPUMAT_ROW_MAJOR, &target));
    CALL(draw(s->stream, &r, target));
    return emit_array(s, target);
}

const command random_command = {
    .name = "random",
    .operands = "uniform|normal|integers|bits",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Make an array of random numbers.",
    .details = "A seed gives the same numbers on every backend; normals agree to rounding.\n",
    .options =
        (const option[]){
            {"--shape", "2,3", "the extents (required)"},
            {"--dtype", "TYPE", "f32 by default, or i64 for integers and u32 for bits"},
            {"--seed", "N", "the generator's key (0)"},
            {"--sequence", "N", "which of the seed's independent sequences (0)"},
            {"--offset", "N", "blocks of 128 bits to skip (0)"},
            {"--low", "X", "uniform and integers: the least value (0)"},
            {"--high", "X", "the value that is just out of reach (1 for uniform)"},
            {"--mean", "X", "normal: the mean (0)"},
            {"--deviation", "X", "normal: the standard deviation (1)"},
            {NULL, NULL, NULL},
        },
    .emits_array = true,
    .run = run,
};
