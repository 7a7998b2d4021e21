/* With no argument, writes model.safetensors and picture.png, and prints the class that plain C
 * finds for them. Given a file of logits, it compares those too. */
#include "../../examples/picture.h"
#include "random_resnet.h"

enum { SIDE = 36, MARGIN = 3, WIDTH = 8, CLASSES = 10, MOST_VALUES = WIDTH * SIDE * SIDE };

typedef struct planes {
    int64_t channels, side;
    double values[MOST_VALUES];
} planes;

static gpumat_scope *sc;
static gpumat_safetensors *file;

static float *tensor(const char *prefix, const char *module, const char *name)
{
    const gpumat_array *array = resnet_read(sc, file, resnet_name_of(prefix, module, name));
    const int64_t count = gpumat_array_count(array);
    float *values = allocate(count, sizeof *values);
    fetch(sc, array, values, (size_t)count * sizeof *values);
    return values;
}

static double pixel(const planes *of, int64_t channel, int64_t y, int64_t x)
{
    if (y < 0 || y >= of->side || x < 0 || x >= of->side) return 0;
    return of->values[(channel * of->side + y) * of->side + x];
}

static planes layer(const planes *in, const char *prefix, const char *conv, const char *norm,
                    int64_t channels, int64_t taps, int64_t stride)
{
    float *weights = tensor(prefix, conv, "weight"), *gain = tensor(prefix, norm, "weight");
    float *shift = tensor(prefix, norm, "bias"), *mean = tensor(prefix, norm, "running_mean");
    float *variance = tensor(prefix, norm, "running_var");
    planes out = {.channels = channels, .side = (in->side - 1) / stride + 1};
    const int64_t terms = in->channels * taps * taps, area = out.side * out.side;
    for (int64_t i = 0; i < channels * area; i++) {
        const int64_t c = i / area, top = i % area / out.side * stride - taps / 2;
        const int64_t left = i % out.side * stride - taps / 2;
        double sum = 0;
        for (int64_t k = 0; k < terms; k++)
            sum += weights[c * terms + k] *
                   pixel(in, k / taps / taps, top + k / taps % taps, left + k % taps);
        out.values[i] = (sum - mean[c]) / sqrt(variance[c] + 1e-5) * gain[c] + shift[c];
    }
    free(weights), free(gain), free(shift), free(mean), free(variance);
    return out;
}

static void add_and_rectify(planes *x, const planes *other)
{
    for (int i = 0; i < MOST_VALUES; i++)
        x->values[i] = fmax(x->values[i] + (other ? other->values[i] : 0), 0);
}

/* Of values that are not negative. */
static planes pool(const planes *in)
{
    planes out = {.channels = in->channels, .side = (in->side + 1) / 2};
    for (int64_t i = 0; i < out.channels * out.side * out.side; i++)
        for (int k = 0; k < 9; k++)
            out.values[i] = fmax(out.values[i], pixel(in, i / out.side / out.side,
                                                      i / out.side % out.side * 2 + k / 3 - 1,
                                                      i % out.side * 2 + k % 3 - 1));
    return out;
}

static void classify(planes x, double *logits)
{
    x = layer(&x, "", "conv1", "bn1", WIDTH, 7, 2);
    add_and_rectify(&x, NULL);
    x = pool(&x);
    for (int block = 0; block < 8; block++) {
        char prefix[32];
        (void)snprintf(prefix, sizeof prefix, "layer%d.%d.", 1 + block / 2, block % 2);
        const int64_t channels = WIDTH << block / 2, stride = channels / x.channels;
        planes y = layer(&x, prefix, "conv1", "bn1", channels, 3, stride);
        add_and_rectify(&y, NULL);
        y = layer(&y, prefix, "conv2", "bn2", channels, 3, 1);
        if (stride == 2) x = layer(&x, prefix, "downsample.0", "downsample.1", channels, 1, 2);
        add_and_rectify(&x, &y);
    }
    float *weights = tensor("", "fc", "weight"), *bias = tensor("", "fc", "bias");
    const int64_t area = x.side * x.side;
    for (int c = 0; c < CLASSES; c++) {
        logits[c] = bias[c];
        for (int64_t i = 0; i < x.channels * area; i++)
            logits[c] += weights[c * x.channels + i / area] * x.values[i] / (double)area;
    }
    free(weights), free(bias);
}

/* It has a margin on each side, which the example is to cut off. */
static planes write_random_picture(void)
{
    static const double means[] = {0.485, 0.456, 0.406}, deviations[] = {0.229, 0.224, 0.225};
    uint32_t pixels[SIDE][SIDE + 2 * MARGIN];
    planes image = {.channels = 3, .side = SIDE};
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE + 2 * MARGIN; x++)
            pixels[y][x] = (uint32_t)(random_fraction() * 0x1p24f) | 0xffu << 24;
    for (int i = 0; i < 3 * SIDE * SIDE; i++) {
        const int c = i / SIDE / SIDE;
        const uint32_t level = pixels[i / SIDE % SIDE][MARGIN + i % SIDE] >> 8 * c & 255;
        image.values[i] = (level / 255.0 - means[c]) / deviations[c];
    }
    write_picture("picture.png", PICTURE_COLOUR, SIDE + 2 * MARGIN, SIDE, pixels);
    return image;
}

int main(int argc, char **argv)
{
    sc = open_device();
    CHECK(random_resnet_write(gpumat_scope_stream(sc), WIDTH, CLASSES, "model.safetensors"));
    file = gpumat_new_safetensors_open(sc, "model.safetensors");
    double wanted[CLASSES];
    classify(write_random_picture(), wanted);
    int best = 0;
    for (int c = 0; c < CLASSES; c++) best = wanted[c] > wanted[best] ? c : best;
    printf("%d\n", best);
    if (argc > 1) {
        float got[CLASSES];
        fetch(sc, gpumat_new_npy_read(sc, argv[1]), got, sizeof got);
        for (int c = 0; c < CLASSES; c++)
            if (!(fabs(got[c] - wanted[c]) <= 1e-5 * (1 + fabs(wanted[best]))))
                die("logit %d is %.8g, not %.8g", c, got[c], wanted[c]);
    }
    CHECK(gpumat_scope_end(sc));
    return EXIT_SUCCESS;
}
