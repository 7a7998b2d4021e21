/* Classifies a PNG file with the network of resnet.h. */
#include "resnet.h"
#include "picture.h"

enum { SHOWN = 5 };

static double cubic(double distance)
{
    const double x = fabs(distance);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/* The matrix that scales an axis to `scaled` points and keeps the middle `side` of them. It is
 * bicubic, with a window that widens as the picture shrinks, as in Pillow and torchvision. */
static gpumat_array *resampler(gpumat_scope *sc, int64_t extent, int64_t scaled, int64_t side)
{
    const double step = (double)extent / (double)scaled, width = fmax(step, 1);
    const int64_t first = (scaled - side) / 2;
    float *weights = allocate(side * extent, sizeof *weights);
    for (int64_t row = 0; row < side; row++) {
        const double centre = ((double)(first + row) + 0.5) * step - 0.5;
        double total = 0;
        for (int64_t i = 0; i < extent; i++) total += cubic(((double)i - centre) / width);
        for (int64_t i = 0; i < extent; i++)
            weights[row * extent + i] = (float)(cubic(((double)i - centre) / width) / total);
    }
    gpumat_array *matrix = gpumat_new_from_host(sc, GPUMAT_F32, GPUMAT_SHAPE(side, extent), weights,
                                                (size_t)(side * extent) * sizeof *weights);
    free(weights);
    return matrix;
}

/* The picture's middle square, as a batch of one, with the levels that ImageNet's models expect. */
static gpumat_array *load_image(gpumat_scope *sc, const char *path, int64_t side)
{
    static const float means[] = {0.485f, 0.456f, 0.406f}, deviations[] = {0.229f, 0.224f, 0.225f};
    int64_t width, height;
    uint32_t *pixels = read_picture(path, &width, &height);
    gpumat_array *image = gpumat_new_from_host(sc, GPUMAT_U32, GPUMAT_SHAPE(height, width, 1),
                                               pixels, (size_t)(width * height) * sizeof *pixels);
    free(pixels);
    const gpumat_shape rgb = GPUMAT_SHAPE(3);
    gpumat_array *shifts = gpumat_new_from_host(sc, GPUMAT_U32, rgb, (const uint32_t[]){0, 8, 16},
                                                sizeof(uint32_t[3]));
    gpumat_array *mean = gpumat_new_from_host(sc, GPUMAT_F32, rgb, means, sizeof means);
    gpumat_array *deviation =
        gpumat_new_from_host(sc, GPUMAT_F32, rgb, deviations, sizeof deviations);
    image = gpumat_new_map(sc, "p, s, m, d -> (f32(p >> s & 255) / 255 - m) / d",
                           GPUMAT_ARGS(image, shifts, mean, deviation));

    const int64_t shorter = width < height ? width : height;
    gpumat_array *down = resampler(sc, height, height * side / shorter, side);
    gpumat_array *across = resampler(sc, width, width * side / shorter, side);
    image = gpumat_new_matmul(sc, down, gpumat_new_reshape(sc, image, GPUMAT_SHAPE(height, -1)));
    return gpumat_new_matmul(sc, across,
                             gpumat_new_reshape(sc, image, GPUMAT_SHAPE(1, side, width, 3)));
}

/* A class's line of the file, if there is one, or else its number. */
static void print_label(const char *path, int64_t number)
{
    if (!path) {
        printf("class %" PRId64 "\n", number);
        return;
    }
    FILE *file = fopen(path, "r");
    if (!file) die("cannot read '%s'", path);
    int64_t line = 0;
    for (int c; line <= number && (c = getc(file)) != EOF; line += c == '\n')
        if (line == number && c != '\n') putchar(c);
    putchar('\n');
    fclose(file);
}

static void print_likeliest(gpumat_scope *sc, const gpumat_array *logits, const char *labels)
{
    const int64_t classes = gpumat_array_count(logits);
    float *chances = allocate(classes, sizeof *chances);
    fetch(sc, gpumat_new_softmax(sc, logits, NULL), chances, (size_t)classes * sizeof *chances);
    for (int64_t shown = 0; shown < SHOWN && shown < classes; shown++) {
        int64_t best = 0;
        for (int64_t i = 1; i < classes; i++)
            if (chances[i] > chances[best]) best = i;
        printf("%5.1f%%  ", 100.0 * chances[best]);
        print_label(labels, best);
        chances[best] = -1;
    }
    free(chances);
}

int main(int argc, char **argv)
{
    const char *model = "model.safetensors", *input = NULL, *labels = NULL, *saved = NULL;
    int64_t side = 224;
    parse_options(argc, argv, "Classifies a picture with ResNet-18 or ResNet-34.",
                  (const option[]){{"--input", "a PNG file (required)", .text = &input},
                                   {"--model", "the weights", .text = &model},
                                   {"--labels", "a line for each class", .text = &labels},
                                   {"--logits", "saves them, as .npy", .text = &saved},
                                   {"--side", "pixels that the network sees", .number = &side},
                                   {0}});
    gpumat_scope *sc = open_device();
    if (!input) die("--input must name a PNG file; try --help");
    const gpumat_safetensors *file = gpumat_new_safetensors_open(sc, model);
    if (file && gpumat_safetensors_find(file, "layer1.0.conv3.weight"))
        die("'%s' has bottleneck blocks, so it is not ResNet-18 or ResNet-34", model);
    const resnet net = resnet_load(sc, file);
    const gpumat_array *logits = resnet_run(sc, &net, load_image(sc, input, side));
    CHECK(gpumat_scope_check(sc, GPUMAT_OK));

    print_likeliest(sc, logits, labels);
    if (saved) CHECK(gpumat_npy_write(gpumat_scope_stream(sc), logits, saved));
    CHECK(gpumat_scope_end(sc));
    return EXIT_SUCCESS;
}
