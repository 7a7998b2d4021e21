#include "ops/fft/passes.h"

#include "base/checked.h"
#include "builtin/builtin.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    LARGEST_PRIME = 61,
    SECTOR_BYTES = 32, /* the least of memory that is worth reading at once */
    LANE_BITS = 8,     /* as in pass.gk */
    LEAST_TEAM_BITS = 2
};

/* The radix of the next stage; 0 if there is no factor small enough. */
static int32_t stage_radix(int64_t rest)
{
    if (rest == 1) return 1;
    if (rest % 8 == 0) return 8;
    if (rest % 4 == 0) return 4;
    for (int32_t radix = 2; radix <= LARGEST_PRIME; radix++)
        if (rest % radix == 0) return radix;
    return 0;
}

static int64_t padded_length(int64_t n)
{
    int64_t rest = n, power = 8;
    for (int32_t radix = stage_radix(rest); radix > 1; radix = stage_radix(rest)) rest /= radix;
    if (rest == 1) return n;
    while (power < 2 * n) power *= 2;
    return power / 8 * (power / 8 * 5 >= 2 * n ? 5 : power / 8 * 6 >= 2 * n ? 6 : 8);
}

/* A factor that leaves the fewest passes, and those of about one size. */
static int32_t pass_radix(int64_t rest, int32_t largest)
{
    if (rest <= largest) return (int32_t)rest;
    int passes = 1;
    for (int64_t reach = largest; reach < rest; reach *= largest) passes++;
    const int32_t even_share = (int32_t)pow((double)rest, 1.0 / passes);
    int32_t radix = even_share;
    while (radix <= largest && rest % radix != 0) radix++;
    if (radix <= largest) return radix;
    for (radix = even_share; rest % radix != 0;) radix--;
    return radix;
}

fft_passes fft_passes_choose(const gpumat_runtime *runtime, gpumat_dtype dtype,
                             const gpumat_fft_axis *axis)
{
    fft_passes passes = {.length = padded_length(axis->length),
                         .tile_bytes = FFT_TILE_BYTES,
                         .is_tailored =
                             builtin_can_tailor(runtime, axis->outer * axis->length * axis->inner)};
    const int64_t line_bytes = passes.length * (int64_t)gpumat_dtype_bytes(dtype);
    const int32_t doubled = 2 * FFT_TILE_BYTES;
    if (axis->inner == 1 && line_bytes > FFT_TILE_BYTES && line_bytes <= doubled &&
        runtime->target.max_shared_bytes >= (uint64_t)doubled && passes.is_tailored)
        passes.tile_bytes = doubled;

    /* A column that is no dense line shares its tile with neighbours, which fill its sectors. */
    const bool is_one_tile = axis->inner == 1 && line_bytes <= passes.tile_bytes;
    const int32_t largest = is_one_tile ? (int32_t)passes.length : FFT_TILE_BYTES / SECTOR_BYTES;
    int64_t rest = passes.length;
    do {
        passes.radices[passes.count] = pass_radix(rest, largest);
        rest /= passes.radices[passes.count++];
    } while (rest > 1);
    return passes;
}

/* As many columns as fit, while there are groups for all the compute units. */
static int32_t choose_width_bits(const gpumat_runtime *runtime, const fft_pass *pass,
                                 int64_t tile_points)
{
    const bool has_dense_columns = pass->inner == 1 && pass->done == 1;
    const int32_t most = LANE_BITS - (has_dense_columns ? LEAST_TEAM_BITS : 0);
    const int64_t fewest = SECTOR_BYTES / (int64_t)gpumat_dtype_bytes(GPUMAT_COMPLEX64);
    const int64_t wanted = max_i64(min_i64(fewest, pass->columns),
                                   pass->columns / max_i64(1, runtime->info->compute_units));
    const int64_t width = min_i64(wanted, tile_points / pass->radix);
    int32_t bits = 0;
    while (bits < most && 2 << bits <= width) bits++;
    return bits;
}

fft_pass fft_pass_at(const gpumat_runtime *runtime, gpumat_dtype dtype, const gpumat_fft_axis *axis,
                     const fft_passes *passes, int32_t index)
{
    const int64_t n = passes->length;
    const int32_t radix = passes->radices[index];
    fft_pass pass = {.length = n,
                     .inner = axis->inner,
                     .done = 1,
                     .columns = axis->outer * axis->inner * (n / radix),
                     .from_length = n,
                     .to_length = n,
                     .radix = radix,
                     .sign = 1};
    for (int32_t before = 0; before < index; before++) pass.done *= passes->radices[before];
    for (int32_t rest = radix; rest > 1; rest /= stage_radix(rest))
        pass.radices |= (uint64_t)stage_radix(rest) << 8 * pass.stage_count++;
    pass.width_bits =
        choose_width_bits(runtime, &pass, passes->tile_bytes / (int64_t)gpumat_dtype_bytes(dtype));
    return pass;
}

short_text fft_pass_spell(const fft_pass *pass)
{
    short_text spelled;
    (void)snprintf(
        spelled.text, sizeof spelled.text,
        "{%" PRId64 ",%d,%" PRId64 ",0,%" PRId64 ",%" PRId64 ",%#" PRIx64 ",%d,%d,%d,0,%d,0}",
        pass->length, pass->inner == 1, pass->done, pass->from_length, pass->to_length,
        pass->radices, pass->radix, pass->stage_count, pass->width_bits, pass->is_hermitian);
    return spelled;
}

void fft_pass_take_scale(fft_pass *pass, double *scale)
{
    for (uint64_t radices = pass->radices; radices != 0; radices >>= 8)
        for (uint64_t taken = 1; taken < (radices & 255) && *scale < 1; taken *= 2) {
            pass->halvings++;
            *scale *= 2;
        }
}
