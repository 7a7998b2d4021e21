#include "ops/fft/route.h"

#include "arithmetic.h"
#include "ops/fft/passes.h"
#include "range.h"
#include "registry.h"

#include <stdlib.h>
#include <strings.h>

enum { FEW_POINTS = 4096, FEW_LINES = 4 };

static int64_t bytes_of(const gpumat_fft_descriptor *fft, int64_t real_bytes, bool is_real)
{
    return fft->outer * gpumat_fft_points(fft, is_real) * fft->inner * (is_real ? 1 : 2) *
           real_bytes;
}

/* In place there is no second try, so a source is looked at first if the scale could rescue it. */
void cpu_fft_run_in_range(const gpumat_fft_descriptor *fft, cpu_fft_work *work, const void *job,
                          char *target, char *source)
{
    const int64_t real_bytes = fft->dtype == GPUMAT_COMPLEX128 ? sizeof(double) : sizeof(float);
    const int64_t source_bytes = bytes_of(fft, real_bytes, fft->kind == GPUMAT_FFT_FROM_REAL);
    const int headroom = 66 - __builtin_clzll((uint64_t)gpumat_fft_points(fft, true));
    char *scaled = source;
    if (fft->is_in_place || fft->source_is_scratch) {
        if (fft->scale == 1 ||
            !cpu_reals_near_overflow(source, source_bytes, real_bytes, headroom)) {
            work(job, target, source);
            return;
        }
    } else {
        const uint32_t callers_flags = cpu_swap_range_flags(0);
        work(job, target, source);
        if (!(cpu_swap_range_flags(callers_flags) & CPU_OVERFLOWED)) return;
        scaled = aligned_alloc(GPUMAT_FFT_ALIGNMENT_BYTES,
                               (size_t)cpu_round_up(source_bytes, GPUMAT_FFT_ALIGNMENT_BYTES));
        if (!scaled) return; /* the infinities stand */
    }
    cpu_scale_reals(scaled, source, source_bytes, real_bytes, -headroom);
    work(job, target, scaled);
    cpu_scale_reals(target, target, bytes_of(fft, real_bytes, fft->kind == GPUMAT_FFT_TO_REAL),
                    real_bytes, headroom);
    if (scaled != source) free(scaled);
}

/* Our kernels fill their vectors with lines, so FFTW wins where those are few and short, unless
 * they need Bluestein's algorithm. */
static bool suits_fftw(const gpumat_fft_descriptor *fft)
{
    return fft->rank == 1 && fft->outer * fft->inner < FEW_LINES && fft->lengths[0] <= FEW_POINTS &&
           cpu_fft_is_smooth(fft->lengths[0]);
}

static gpumat_status plan_fft(const cpu_device *device, gpumat_op op, const void *descriptor,
                              gpumat_route *route, gpumat_error *error)
{
    (void)op;
    const gpumat_fft_descriptor *fft = descriptor;
    if (!gpumat_descriptor_is_known(descriptor, sizeof *fft))
        return gpumat_error_set(error, GPUMAT_UNSUPPORTED,
                                "the transform has an option that is newer than this plugin");
    const char *forced = getenv("GPUMAT_CPU_FFT");
    if (forced && *forced) {
        if (strcasecmp(forced, "fftw") == 0) return cpu_plan_fftw(device, fft, route, error);
        if (strcasecmp(forced, "simd") == 0) return cpu_plan_simd_fft(device, fft, route, error);
        return gpumat_error_set(error, GPUMAT_INVALID,
                                "GPUMAT_CPU_FFT is '%s', but must be simd or fftw", forced);
    }
    const gpumat_status status =
        suits_fftw(fft) ? cpu_plan_fftw(device, fft, route, error) : GPUMAT_UNSUPPORTED;
    return status == GPUMAT_UNSUPPORTED ? cpu_plan_simd_fft(device, fft, route, error) : status;
}

CPU_REGISTER(plan_fft, GPUMAT_OP_FFT)
