/* Checks of what neural networks are made of. */
#include "selftest/checks.h"

#include <math.h>

enum { POSITIONS = 37, WIDTH = 64 };
#define ROWS GPUMAT_SHAPE(POSITIONS, WIDTH)

static double complex softened(const fixture *f, int64_t i, int64_t j)
{
    double complex sum = 0;
    for (int64_t k = 0; k < WIDTH; k++) sum += cexp(noise(f, i, k));
    return cexp(noise(f, i, j)) / sum;
}

static void softmax(fixture *f)
{
    gpumat_array *x = fixture_given(f, f->dtype, ROWS, noise);
    fixture_note(f, gpumat_softmax(f->stream, x, NULL, x));
    fixture_expect(f, x, softened);
}

static double complex normalised(const fixture *f, int64_t i, int64_t j)
{
    double complex mean = 0, square = 0;
    for (int64_t k = 0; k < WIDTH; k++) {
        mean += noise(f, i, k) / WIDTH;
        square += noise(f, i, k) * noise(f, i, k) / WIDTH;
    }
    return (noise(f, i, j) - mean) / csqrt(square - mean * mean);
}

static void layer_norm(fixture *f)
{
    gpumat_array *x = fixture_given(f, f->dtype, ROWS, noise);
    fixture_note(f, gpumat_layer_norm(f->stream, x, NULL, NULL, 0, x));
    fixture_expect(f, x, normalised);
}

FORMULA(key, noise(f, i + POSITIONS, j))

/* The queries serve as the values too. */
static double complex attended(const fixture *f, int64_t i, int64_t j)
{
    double complex weights = 0, sum = 0;
    for (int64_t seen = 0; seen <= i; seen++) {
        double complex score = 0;
        for (int64_t k = 0; k < WIDTH; k++) score += noise(f, i, k) * key(f, seen, k);
        const double complex weight = cexp(score / sqrt(WIDTH));
        weights += weight;
        sum += weight * noise(f, seen, j);
    }
    return sum / weights;
}

static void attention(fixture *f)
{
    const gpumat_attention_options options = {.size_bytes = sizeof options, .causal = true};
    const gpumat_array *x = fixture_given(f, f->dtype, ROWS, noise);
    const gpumat_array *keys = fixture_given(f, f->dtype, ROWS, key);
    gpumat_array *y = fixture_blank(f, f->dtype, ROWS);
    fixture_note(f, gpumat_attention(f->stream, x, keys, x, NULL, &options, y));
    fixture_expect(f, y, attended);
}

enum { OUTPUTS = 16, TAPS = 3 };

static double complex convolved(const fixture *f, int64_t i, int64_t j)
{
    double complex sum = 0;
    for (int64_t k = 0; k < WIDTH; k++)
        for (int64_t tap = 0; tap < TAPS; tap++)
            sum += noise(f, i + tap, k) * noise(f, j * WIDTH + k, tap);
    return sum;
}

static void convolution(fixture *f)
{
    const gpumat_conv_options options = {.size_bytes = sizeof options, .channels_last = true};
    const gpumat_array *x = fixture_given(f, f->dtype, ROWS, noise);
    const gpumat_array *w = fixture_given(f, f->dtype, GPUMAT_SHAPE(OUTPUTS, WIDTH, TAPS), noise);
    gpumat_array *y = fixture_blank(f, f->dtype, GPUMAT_SHAPE(POSITIONS - TAPS + 1, OUTPUTS));
    fixture_note(f, gpumat_conv(f->stream, x, w, &options, y));
    fixture_expect(f, y, convolved);
}

static double complex by_keys(const fixture *f, int64_t i, int64_t j)
{
    double complex sum = 0;
    for (int64_t k = 0; k < WIDTH; k++) sum += noise(f, i, k) * key(f, j, k);
    return sum;
}

static void quantised_product(fixture *f)
{
    enum { RUN = 32, QUARTER_IN_F16 = 0x3400 };
    struct {
        uint16_t scale;
        int8_t codes[RUN];
    } blocks[OUTPUTS][WIDTH / RUN];
    for (int64_t j = 0; j < OUTPUTS; j++)
        for (int64_t k = 0; k < WIDTH; k++) {
            blocks[j][k / RUN].scale = QUARTER_IN_F16;
            blocks[j][k / RUN].codes[k % RUN] = (int8_t)(4 * creal(key(f, j, k)));
        }
    gpumat_packed *weights = NULL;
    fixture_note(f, gpumat_packed_from_blocks(f->stream, GPUMAT_Q8_0, GPUMAT_SHAPE(OUTPUTS, WIDTH),
                                              blocks, sizeof blocks, &weights));
    const gpumat_matmul_options options = {.size_bytes = sizeof options, .packed_b = weights};
    const gpumat_array *x = fixture_given(f, f->dtype, ROWS, noise);
    gpumat_array *y = fixture_blank(f, f->dtype, GPUMAT_SHAPE(POSITIONS, OUTPUTS));
    fixture_note(f, gpumat_matmul_with(f->stream, x, NULL, &options, y));
    fixture_expect(f, y, by_keys);
    gpumat_packed_destroy(weights);
}

enum { SCORES = 1000, BEST = 10 };
FORMULA(shuffled, (double)((i + 7 * j) % SCORES))
FORMULA(falling, (double)(SCORES - 1 - j))

static void top_k(fixture *f)
{
    const gpumat_array *x = fixture_given(f, f->dtype, GPUMAT_SHAPE(3, SCORES), shuffled);
    gpumat_array *best = fixture_blank(f, f->dtype, GPUMAT_SHAPE(3, BEST));
    gpumat_array *places = fixture_blank(f, GPUMAT_I32, GPUMAT_SHAPE(3, BEST));
    fixture_note(f, gpumat_topk(f->stream, x, BEST, 1, NULL, best, places));
    fixture_expect(f, best, falling);
}

const check neural_checks[] = {
    {"softmax", GPUMAT_F32, softmax},
    {"layer norm", GPUMAT_F32, layer_norm},
    {"attention", GPUMAT_F32, attention},
    {"attention", GPUMAT_F16, attention},
    {"convolution", GPUMAT_F16, convolution},
    {"quantised product", GPUMAT_F32, quantised_product},
    {"top-k", GPUMAT_I32, top_k},
    {0},
};
