/* Choosing and launching attention's portable kernels. */
#include "array/axes.h"
#include "base/checked.h"
#include "builtin/builtin.h"
#include "ops/neural/attention.h"
#include "ops/neural/elements.h"

#include <float.h>
#include <math.h>

enum { DECODE_LANES = 128, WEIGHING_MEMBERS = 3 }; /* as in decode.gk */
enum { FLASH_SHARED_BYTES = 48 << 10 };

typedef struct launcher {
    attention_job *job;
    const gpumat_attention_descriptor *d;
    int64_t cache_heads, rows; /* the first over the whole batch; the second for each */
    int64_t reach;             /* the most keys that a few neighbouring rows see */
    int64_t compute_units;
    gpumat_arg problem;
} launcher;

static bool has_aligned_cache(const attention_job *job)
{
    return neural_has_aligned_rows(&job->keys) && neural_has_aligned_rows(&job->values);
}

/* ---- Decoding ---- */

typedef struct decoder {
    const char *instance;
    int64_t rows, run; /* as ROWS and RUN in the kernel */
} decoder;

static decoder decoder_for(const attention_job *job)
{
    const gpumat_dtype dtype = job->keys.dtype;
    if (dtype == GPUMAT_F64) return (decoder){"ops/neural/decode.gk BITS=64", 4, 1};
    if (!has_aligned_cache(job)) return (decoder){"ops/neural/decode.gk BITS=32", 8, 1};
    if (dtype == GPUMAT_F32) return (decoder){"ops/neural/decode.gk BITS=32 CACHE=FULL", 8, 4};
    if (dtype == GPUMAT_F16) return (decoder){"ops/neural/decode.gk BITS=32 CACHE=F16", 8, 8};
    return (decoder){"ops/neural/decode.gk BITS=32 CACHE=BF16", 8, 8};
}

/* The keys are split to fill the device, and so that a lane adds up few terms, as far as a bounded
 * workspace allows. */
static int64_t count_parts(const launcher *l, int64_t groups, int32_t band_bits)
{
    enum { GROUPS_A_UNIT = 3, MOST_TO_FILL = 64, LANE_TERMS = 512, WORKSPACE_ELEMS = 1 << 24 };
    const int64_t to_fill = min_i64(GROUPS_A_UNIT * l->compute_units / groups, MOST_TO_FILL);
    const int64_t for_accuracy = divide_up(l->reach, LANE_TERMS * (DECODE_LANES >> band_bits));
    const int64_t most = min_i64(divide_up(l->reach, DECODE_LANES),
                                 WORKSPACE_ELEMS / gpumat_array_count(&l->job->output));
    const int64_t parts = max_i64(min_i64(max_i64(to_fill, for_accuracy), most), 1);
    const int64_t blocks = max_i64(divide_up(l->reach, DECODE_LANES), 1);
    return divide_up(blocks, divide_up(blocks, parts)); /* none is then empty in a full cache */
}

/* As `scaling` in the kernel. A query's elements are under twice its unit, and two of its scores
 * must have a finite difference. */
typedef struct scaling {
    double narrowing, widening, least_unit;
} scaling;

static scaling scaling_for(const gpumat_attention_descriptor *d)
{
    const bool is_f64 = d->output.dtype == GPUMAT_F64;
    const double least = is_f64 ? DBL_MIN : FLT_MIN, most = is_f64 ? DBL_MAX : FLT_MAX;
    const double narrowing = copysign(ldexp(1, -ilogb((double)max_i64(d->size, 1)) - 3), d->scale);
    const double widening = fmax(fmin(d->scale / narrowing, most), least);
    return (scaling){narrowing, widening,
                     fmax(ldexp(1, (int)min_i64(2 - ilogb(widening), -ilogb(least))), least)};
}

static gpumat_status decode(const launcher *l, bool repairs)
{
    attention_job *job = l->job;
    const gpumat_attention_descriptor *d = l->d;
    const decoder kernel = decoder_for(job);
    int32_t band_bits = 0;
    while (1 << band_bits < DECODE_LANES && kernel.run << band_bits < d->value_size) band_bits++;
    const int64_t bands = divide_up(d->value_size, kernel.run << band_bits);
    const int64_t tiles = divide_up(l->rows, repairs ? DECODE_LANES : kernel.rows);
    const int64_t parts = repairs ? 1 : count_parts(l, l->cache_heads * tiles * bands, band_bits);
    const int64_t all_parts = parts > 1 ? l->cache_heads * l->rows * parts : 0;

    gpumat_array output = job->output, queries = job->queries, keys = job->keys;
    gpumat_array values = job->values, means = job->output, weighings;
    GPUMAT_TRY(neural_structs(&job->arena, &output, all_parts, WEIGHING_MEMBERS, &weighings));
    if (parts > 1)
        GPUMAT_TRY(arena_array(&job->arena, output.dtype == GPUMAT_F64 ? GPUMAT_F64 : GPUMAT_F32,
                               GPUMAT_SHAPE(d->batch, d->heads, d->count * parts, d->value_size),
                               &means));
    gpumat_array written = means;
    int32_t (*const as_runs)(gpumat_array *) = kernel.run > 1 ? neural_as_words : neural_as_bytes;
    const scaling factors = scaling_for(d);
    const gpumat_arg by = GPUMAT_STRUCT(factors.narrowing, factors.widening, factors.least_unit);
    GPUMAT_TRY(builtin_launch(
        job->arena.stream, kernel.instance, "attend",
        GPUMAT_SHAPE(l->cache_heads, tiles, bands * parts),
        GPUMAT_ARGS(GPUMAT_STRUCT(&written, neural_as_bytes(&written)), &weighings,
                    GPUMAT_STRUCT(&queries, neural_as_bytes(&queries)),
                    GPUMAT_STRUCT(&keys, as_runs(&keys)), GPUMAT_STRUCT(&values, as_runs(&values)),
                    l->problem, by, band_bits, parts, repairs)));
    if (parts == 1) return GPUMAT_OK;

    means.shape = GPUMAT_SHAPE(all_parts, d->value_size);
    axes_make_dense(&means);
    return builtin_launch(job->arena.stream, kernel.instance, "merge",
                          GPUMAT_SHAPE(d->batch * d->heads, d->count, d->value_size),
                          GPUMAT_ARGS(GPUMAT_STRUCT(&output, neural_as_bytes(&output)), &weighings,
                                      &means, by, parts));
}

/* ---- Prompts ---- */

static bool suits_flash(const launcher *l)
{
    enum { FEW_ROWS = 16, LONG_CACHE = 2048, MOST_ELEMS = INT32_MAX / 2 };
    const attention_job *job = l->job;
    const gpumat_attention_descriptor *d = l->d;
    const bool idles =
        8 * l->cache_heads * divide_up(l->rows, 64) < l->compute_units && l->reach >= LONG_CACHE;
    /* On a CPU it is under twice as fast, and PoCL takes five seconds to compile it. */
    const double terms = (double)(l->cache_heads * l->rows) * (double)l->reach * (double)d->size;
    const bool repays = !job->output.runtime->target.is_cpu || terms >= 0x1p29;
    return d->output.dtype != GPUMAT_F64 && l->rows > FEW_ROWS && !idles && repays &&
           job->output.runtime->target.max_shared_bytes >= FLASH_SHARED_BYTES &&
           max_i64(max_i64(l->rows, d->capacity), max_i64(d->size, d->heads)) < MOST_ELEMS &&
           d->value_size < MOST_ELEMS && fabs(d->scale) > 0x1p-60 && fabs(d->scale) < 0x1p60 &&
           has_aligned_cache(job) && neural_has_aligned_rows(&job->queries) &&
           neural_has_aligned_rows(&job->output);
}

/* Tiles round the weights to 16 bits, so they serve only where every array has that type. */
static bool suits_tiles(const launcher *l)
{
    const gpumat_attention_descriptor *d = l->d;
    const gpumat_dtype dtype = d->keys.dtype;
    return dtype != GPUMAT_F32 && d->queries.dtype == dtype && d->output.dtype == dtype &&
           d->size > 16 && d->size <= 256 &&
           gpumat_target_has_tiles(&l->job->output.runtime->target, dtype);
}

static gpumat_status flash_on_tiles(const launcher *l)
{
    static const struct {
        int64_t rows, band;
        const char *f16, *bf16;
    } shapes[] = {{128, 64, "ops/neural/flash_tiles.gk HALF=gm_f16 KIND=F16 SIZE=64",
                   "ops/neural/flash_tiles.gk HALF=gm_bf16 KIND=BF16 SIZE=64"},
                  {64, 128, "ops/neural/flash_tiles.gk HALF=gm_f16 KIND=F16 SIZE=128",
                   "ops/neural/flash_tiles.gk HALF=gm_bf16 KIND=BF16 SIZE=128"},
                  {64, 128, "ops/neural/flash_tiles.gk HALF=gm_f16 KIND=F16 SIZE=256",
                   "ops/neural/flash_tiles.gk HALF=gm_bf16 KIND=BF16 SIZE=256"}};
    attention_job *job = l->job;
    const int i = (l->d->size > 64) + (l->d->size > 128);
    return builtin_launch(job->arena.stream,
                          job->keys.dtype == GPUMAT_F16 ? shapes[i].f16 : shapes[i].bf16, "flash",
                          GPUMAT_SHAPE(l->cache_heads, divide_up(l->rows, shapes[i].rows),
                                       divide_up(l->d->value_size, shapes[i].band)),
                          GPUMAT_ARGS(&job->output, &job->queries, &job->keys, &job->values,
                                      l->problem, l->d->scale));
}

static gpumat_status flash_in_f32(const launcher *l)
{
    enum { ROWS = 64 };
    const int64_t band = l->d->value_size > 64 ? 128 : 64;
    attention_job job = *l->job;
    return builtin_launch(
        job.arena.stream,
        band == 64 ? "ops/neural/flash_f32.gk BAND=64" : "ops/neural/flash_f32.gk BAND=128",
        "flash",
        GPUMAT_SHAPE(l->cache_heads, divide_up(l->rows, ROWS), divide_up(l->d->value_size, band)),
        GPUMAT_ARGS(GPUMAT_STRUCT(&job.output, neural_as_words(&job.output)),
                    GPUMAT_STRUCT(&job.queries, neural_as_words(&job.queries)),
                    GPUMAT_STRUCT(&job.keys, neural_as_words(&job.keys)),
                    GPUMAT_STRUCT(&job.values, neural_as_words(&job.values)), l->problem,
                    l->d->scale));
}

gpumat_status attention_launch(attention_job *job, const gpumat_attention_descriptor *descriptor)
{
    const gpumat_attention_descriptor *d = descriptor;
    const int64_t sharers = d->heads / d->kv_heads;
    const int64_t behind = d->window ? d->window - 1 : max_i64(d->capacity, d->count);
    const int64_t ahead = d->is_causal ? 0 : behind;
    gpumat_array mask = job->mask;
    sequences_argument room;
    const launcher l = {.job = job,
                        .d = d,
                        .cache_heads = d->batch * d->kv_heads,
                        .rows = sharers * d->count,
                        .reach = min_i64(d->capacity, behind + ahead + min_i64(d->count, 8)),
                        .compute_units = job->output.runtime->info->compute_units,
                        .problem =
                            GPUMAT_STRUCT(sequences_bind(&job->sequences, &room),
                                          GPUMAT_STRUCT(&mask, neural_as_bytes(&mask)), d->kv_heads,
                                          sharers, d->size, d->value_size, behind, ahead)};
    if (!suits_flash(&l)) return decode(&l, false);
    GPUMAT_TRY(suits_tiles(&l) ? flash_on_tiles(&l) : flash_in_f32(&l));
    return decode(&l, true);
}
