/* Which of the cpu plugin's routes a transform takes. The conformance suite runs on each. */
#include "support/transforms.h"

#include <dlfcn.h>
#include <stdlib.h>

static test_fft_case lines_of(int64_t count, int64_t length)
{
    return (test_fft_case){FFT, .shape = GPUMAT_SHAPE(count, length)};
}

/* Each of the test's two registrations says what the machine has. */
static bool has_fftw(void)
{
    return getenv("TEST_HAS_FFTW") != NULL;
}

TEST(a_batch_takes_our_own_kernels_and_never_opens_fftw)
{
    test_fft_check_route(lines_of(64, 64), true, "simd");
    ck_assert_ptr_null(dlopen("libfftw3f.so.3", RTLD_NOW | RTLD_NOLOAD));
}

TEST(one_short_line_takes_fftw_if_it_is_there)
{
    test_fft_check_route(lines_of(1, 64), true, has_fftw() ? "FFTW" : "simd");
}

TEST(the_environment_can_choose)
{
    setenv("GPUMAT_CPU_FFT", "simd", 1);
    test_fft_check_route(lines_of(1, 64), true, "simd");
    setenv("GPUMAT_CPU_FFT", "FFTW", 1);
    test_fft_check_route(lines_of(64, 64), has_fftw(), "FFTW");

    setenv("GPUMAT_CPU_FFT", "mkl", 1);
    const test_fft fft = test_fft_create(lines_of(1, 8));
    FAILS(gpumat_fft(test_stream(), fft.input.view, NULL, fft.output.view), GPUMAT_INVALID,
          "GPUMAT_CPU_FFT is 'mkl'");
    test_fft_destroy(&fft);
}

/* Each radix has kernels of its own: for a whole short line, and for a first, middle and last pass.
 * The counts fill whole bundles, leave a part of one, and are too few for any. */
TEST_EACH(every_short_length_is_right, 2)
{
    static const int64_t counts[] = {16, 19, 1};
    static const int64_t longer[] = {143, 144, 168, 176, 208, 210,  224,  225,  240,
                                     256, 272, 323, 360, 512, 1000, 1024, 2048, 4096};
    const bool is_whole = getenv("GPUMAT_TEST_LARGE") != NULL;
    setenv("GPUMAT_CPU_FFT", "simd", 1);
    for (int64_t i = 0; i < 130 + (int64_t)LENGTH(longer); i++) {
        const int64_t length = i < 130 ? i + 2 : longer[i - 130];
        for (int64_t turn = 0; turn < 12; turn++) {
            if (!is_whole && length > 34 && turn != (i + (_i ? 5 : 0)) % 12) continue;
            const test_fft_kind kind = (test_fft_kind)(turn % TEST_FFT_KINDS);
            test_fft_check((test_fft_case){kind, _i, GPUMAT_SHAPE(counts[turn % 3], length),
                                           .scaling = (gpumat_fft_scaling)(i % 3),
                                           .in_place = kind == IFFT && i % 2});
        }
    }
}
