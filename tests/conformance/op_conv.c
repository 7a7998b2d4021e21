/* A network's convolution and pooling. */
#include "support/arrays.h"
#include "support/close.h"

#define S GPUMAT_SHAPE

/* What is left zero is 1, f32 or row-major. The options' padding and strides serve a pooling too.
 */
typedef struct layer {
    gpumat_shape input, taps; /* [batch, channels, axes...], and the axes alone */
    int64_t outputs;
    gpumat_conv_options options;
    gpumat_dtype dtype;
    bool has_terms, is_packed, ceil_mode;
    int layout;
} layer;

static int64_t or_one(int64_t value)
{
    return value ? value : 1;
}

static int64_t count_from(gpumat_shape shape, int32_t first)
{
    int64_t count = 1;
    for (int32_t axis = first; axis < shape.rank; axis++) count *= shape.extent[axis];
    return count;
}

static test_array array_of(const layer *l, gpumat_shape shape, int layout)
{
    return test_array_create(l->dtype ? l->dtype : GPUMAT_F32, shape, test_layout_at(layout));
}

/* Where element i of [batch, channels, axes...] is, in the layer's order. */
static int64_t place_of(const layer *l, gpumat_shape shape, int64_t i)
{
    const int64_t pixels = count_from(shape, 2), channels = shape.extent[1];
    if (!l->options.channels_last) return i;
    return (i / pixels / channels * pixels + i % pixels) * channels + i / pixels % channels;
}

static test_array images_of(const layer *l, gpumat_shape shape, int layout)
{
    gpumat_shape ordered = shape;
    for (int32_t axis = 1; l->options.channels_last && axis < shape.rank; axis++)
        ordered.extent[axis] = shape.extent[axis + 1 < shape.rank ? axis + 1 : 1];
    return array_of(l, ordered, layout);
}

static gpumat_shape output_shape(const layer *l)
{
    const gpumat_conv_options *o = &l->options;
    gpumat_shape shape = l->input;
    if (l->outputs) shape.extent[1] = l->outputs;
    for (int32_t i = 0; i < l->taps.rank; i++) {
        const int64_t inputs = l->input.extent[2 + i], stride = or_one(o->stride[i]);
        const int64_t spare = inputs + 2 * o->padding[i] + o->end_padding[i] -
                              (l->taps.extent[i] - 1) * or_one(o->dilation[i]) - 1;
        const int64_t count = spare / stride + 1;
        shape.extent[2 + i] =
            count + (l->ceil_mode && spare % stride && count * stride < inputs + o->padding[i]);
    }
    return shape;
}

enum { IN_PADDING = -1, PAST_PADDING = -2 };

/* The input's pixel that a tap of an output's pixel meets. */
static int64_t pixel_of(const layer *l, gpumat_shape output, int64_t pixel, int64_t tap)
{
    const gpumat_conv_options *o = &l->options;
    int64_t found = 0, stride = 1;
    bool is_outside = false;
    for (int32_t i = l->taps.rank - 1; i >= 0; i--) {
        const int64_t extent = l->input.extent[2 + i];
        const int64_t at = pixel % output.extent[2 + i] * or_one(o->stride[i]) +
                           tap % l->taps.extent[i] * or_one(o->dilation[i]) - o->padding[i];
        if (at >= extent + o->padding[i]) return PAST_PADDING;
        is_outside |= at < 0 || at >= extent;
        found += at * stride, stride *= extent;
        pixel /= output.extent[2 + i], tap /= l->taps.extent[i];
    }
    return is_outside ? IN_PADDING : found;
}

static double activated(gpumat_activation activation, double x)
{
    switch (activation) {
    case GPUMAT_ACTIVATION_RELU: return fmax(x, 0);
    case GPUMAT_ACTIVATION_GELU: return x / 2 * erfc(-x / sqrt(2));
    case GPUMAT_ACTIVATION_SILU: return x / (1 + exp(-x));
    default: return x;
    }
}

/* The sum for element i of the output, and that of its terms' magnitudes. */
static double correlated(const layer *l, const test_value *x, const test_value *w, int64_t i,
                         double *out_size)
{
    const gpumat_shape shape = output_shape(l);
    const int64_t groups = or_one(l->options.groups), members = l->input.extent[1] / groups;
    const int64_t pixels = count_from(shape, 2), taps = count_from(l->taps, 0);
    const int64_t channel = i / pixels % l->outputs;
    const int64_t first = i / pixels / (l->outputs / groups) * members;
    const int64_t plane = count_from(l->input, 2);
    double sum = 0;
    for (int64_t tap = 0; tap < taps; tap++) {
        const int64_t pixel = pixel_of(l, shape, i % pixels, tap);
        for (int64_t c = 0; pixel >= 0 && c < members; c++) {
            const double term = (double)x[place_of(l, l->input, (first + c) * plane + pixel)].real *
                                (double)w[(channel * members + c) * taps + tap].real;
            sum += term, *out_size += fabs(term);
        }
    }
    return sum;
}

/* With terms, the output is also the shortcut. */
static void check(layer l)
{
    const gpumat_shape shape = output_shape(&l);
    gpumat_shape weighing = {2, {l.outputs, l.input.extent[1] / or_one(l.options.groups)}};
    for (int32_t i = 0; i < l.taps.rank; i++) weighing.extent[weighing.rank++] = l.taps.extent[i];
    const test_array input = images_of(&l, l.input, l.layout);
    const test_array weights = array_of(&l, weighing, l.layout);
    const test_array output = images_of(&l, shape, l.layout + l.layout / TEST_LAYOUT_COUNT);
    const test_array residual = images_of(&l, shape, l.layout);
    const test_array bias = array_of(&l, S(l.outputs), l.layout);
    const test_value *x = test_array_randomise(input), *w = test_array_randomise(weights);
    const test_value *b = test_array_randomise(bias), *r = test_array_randomise(residual);
    const test_value *shortcut = test_array_randomise(output);

    gpumat_conv_options options = l.options;
    options.size_bytes = sizeof options;
    if (l.has_terms)
        options.bias = bias.view, options.shortcut = output.view, options.residual = residual.view;
    gpumat_packed_conv *packed = NULL;
    if (l.is_packed) OK(gpumat_packed_conv_create(test_stream(), weights.view, &options, &packed));
    options.packed = packed;
    OK(gpumat_conv(test_stream(), input.view, packed ? NULL : weights.view, &options, output.view));
    gpumat_packed_conv_destroy(packed);

    const test_value *got = test_array_read(output);
    for (int64_t i = 0; i < (int64_t)output.count; i++) {
        const int64_t at = place_of(&l, shape, i), channel = i / count_from(shape, 2) % l.outputs;
        double size = 3, sum = correlated(&l, x, w, i, &size);
        if (l.has_terms) sum += (double)(b[channel].real + shortcut[at].real);
        sum = activated(options.activation, sum) + (l.has_terms ? (double)r[at].real : 0);
        EXPECT(test_is_close(output.dtype, (double)got[at].real, sum, 3 * size),
               "%s, %ld to %ld channels, layout %d: element %ld is %.9Lg, not %.9g",
               gpumat_dtype_name(output.dtype), l.input.extent[1], l.outputs, l.layout, i,
               got[at].real, sum);
    }
    test_array_destroy(input), test_array_destroy(weights), test_array_destroy(output);
    test_array_destroy(residual), test_array_destroy(bias);
}

static void check_both_orders(layer l)
{
    check(l);
    l.options.channels_last = l.is_packed = true;
    check(l);
}

TEST(strides_padding_and_dilation)
{
    const layer layers[] = {
        {S(2, 3, 13, 11), S(7, 7), 9, .options = {.stride = {2, 2}, .padding = {3, 3}}},
        {S(1, 33, 5, 7), S(3, 3), 17, .options = {.padding = {1, 1}}},
        {S(3, 5, 9, 8), S(2, 3), 35, .options = {.stride = {1, 3}, .dilation = {3, 2}}},
        {S(2, 4, 2), S(5), 8, .options = {.padding = {6}, .end_padding = {1}}},
        {S(1, 2, 4, 5, 4), S(2, 3, 2), 8, .options = {.stride = {2}, .padding = {1, 0, 1}}},
        {S(7, 6, 1, 1), S(1, 1), 70, .has_terms = true}};
    for (size_t i = 0; i < LENGTH(layers); i++) check_both_orders(layers[i]);
}

TEST(groups)
{
    static const int64_t channels[][3] = {
        {19, 19, 19}, {3, 6, 3}, {6, 4, 2}, {6, 18, 2}, {18, 2, 2}};
    for (size_t i = 0; i < LENGTH(channels); i++)
        check_both_orders((layer){
            S(2, channels[i][0], 6, 7), S(3, 3), channels[i][1], .has_terms = true,
            .options = {
                .stride = {1, 1 + (int64_t)i % 2}, .padding = {1, 1}, .groups = channels[i][2]}});
}

/* Lines with whole strips of pixels between their edges, and more channels than one panel. */
TEST_EACH(large_layers_with_short_sums, 2)
{
    const layer layers[] = {
        {S(2, 3, 5, 37), S(3, 3), 70, .options = {.padding = {1, 1}}},
        {S(1, 2, 2, 3, 61), S(2, 2, 3), 24, .options = {.stride = {1, 1, 2}, .padding = {1, 2, 4}}},
        {S(1, 5, 40), S(3), 40, .options = {.dilation = {7}, .padding = {17}}}};
    for (size_t i = 0; i < LENGTH(layers); i++) {
        layer l = layers[i];
        l.has_terms = i != 1;
        if (_i) l.input.extent[1] = l.options.groups = l.outputs;
        check_both_orders(l);
    }
}

/* More terms than one stage or part has, and more pixels and channels than one block. */
TEST(long_sums_and_many_outputs)
{
    check((layer){S(1, 601, 4), S(2), 9, .options.padding = {1}, .has_terms = true});
    check((layer){S(1, 1, 300), S(290), 1, .options.padding = {1}});
    check((layer){S(1, 8, 580), S(577), 8, .options.groups = 8});
    check((layer){S(1, 2, 300), S(290), 8, .options.padding = {1}});
    check_both_orders((layer){S(2, 2, 9, 15), S(1, 2), 67, .has_terms = true});
}

TEST(epilogues)
{
    static const gpumat_activation activations[] = {GPUMAT_ACTIVATION_RELU, GPUMAT_ACTIVATION_GELU,
                                                    GPUMAT_ACTIVATION_SILU};
    for (size_t i = 0; i < 2 * LENGTH(activations); i++)
        check((layer){S(2, 4, 5), S(2), i % 2 ? 10 : 2, .has_terms = true,
                      .options = {.channels_last = i % 4 < 2, .activation = activations[i / 2]}});
}

TEST(every_layout)
{
    for (int layout = 0; layout < 2 * TEST_LAYOUT_COUNT; layout++)
        check((layer){S(2, 3, 4, 5), S(2, 2), layout % 3 ? 9 : 2, .has_terms = true,
                      .layout = layout,
                      .options = {.channels_last = layout % 2, .padding = {0, 1}}});
}

TEST(every_type)
{
    static const gpumat_dtype dtypes[] = {GPUMAT_F16, GPUMAT_BF16, GPUMAT_F64};
    for (size_t i = 0; i < LENGTH(dtypes); i++) {
        if (!test_can_compute(dtypes[i])) continue;
        layer l = {S(2, 11, 9, 8),
                   S(3, 2),
                   37,
                   .dtype = dtypes[i],
                   .has_terms = true,
                   .options = {.channels_last = true, .padding = {1, 0}}};
        check(l);
        l.outputs = l.options.groups = 11;
        check(l);
    }
}

TEST(empty_arrays)
{
    check((layer){S(0, 3, 5), S(2), 8, .has_terms = true});
    check((layer){S(2, 0, 5), S(2), 8, .has_terms = true});
    check((layer){S(2, 3, 0), S(2), 8, .options.padding = {2}, .has_terms = true});
}

/* ---- Pooling ---- */

typedef enum pooling { LARGEST, MEAN, MEAN_OF_INPUTS } pooling;

static double pooled(const layer *l, pooling kind, const test_value *x, int64_t i)
{
    const gpumat_shape shape = output_shape(l);
    const int64_t pixels = count_from(shape, 2), first = i / pixels * count_from(l->input, 2);
    double largest = -INFINITY, sum = 0, count = 0;
    for (int64_t tap = 0; tap < count_from(l->taps, 0); tap++) {
        const int64_t pixel = pixel_of(l, shape, i % pixels, tap);
        count += pixel >= 0 || (pixel == IN_PADDING && kind == MEAN);
        if (pixel < 0) continue;
        const double value = (double)x[place_of(l, l->input, first + pixel)].real;
        sum += value;
        if (value > largest || isnan(value)) largest = value;
    }
    return kind == LARGEST ? largest : sum / count;
}

static void check_pool(layer l, pooling kind)
{
    const gpumat_shape shape = output_shape(&l);
    const test_array input = images_of(&l, l.input, l.layout);
    const test_array output = images_of(&l, shape, l.layout);
    test_value *x = test_array_randomise(input);
    x[input.count / 3].real = NAN;
    test_array_write(input, x);
    gpumat_pool_options options = {sizeof options, l.options.channels_last, l.ceil_mode,
                                   .excludes_padding = kind == MEAN_OF_INPUTS};
    for (int32_t i = 0; i < l.taps.rank; i++) {
        options.stride[i] = or_one(l.options.stride[i]);
        options.dilation[i] = l.options.dilation[i];
        options.padding[i] = l.options.padding[i];
    }
    OK((kind == LARGEST ? gpumat_max_pool : gpumat_average_pool)(test_stream(), input.view, l.taps,
                                                                 &options, output.view));
    const test_value *got = test_array_read(output);
    for (int64_t i = 0; i < (int64_t)output.count; i++) {
        const double value = (double)got[place_of(&l, shape, i)].real,
                     wanted = pooled(&l, kind, x, i);
        EXPECT(test_is_close(output.dtype, value, wanted, kind == LARGEST ? 0 : 4),
               "pooling %d of %ld channels: element %ld is %.9g, not %.9g", kind, l.input.extent[1],
               i, value, wanted);
    }
    test_array_destroy(input), test_array_destroy(output);
}

TEST(pooling)
{
    layer layers[] = {
        {S(2, 19, 9, 11), S(3, 3), .options = {.stride = {2, 2}, .padding = {1, 1}}},
        {S(1, 2, 6, 41), S(3, 2), .options = {.stride = {2, 2}, .padding = {1, 1}},
         .ceil_mode = true},
        {S(2, 3, 12), S(3), .options = {.stride = {3}, .dilation = {2}, .padding = {2}}},
        {S(1, 4, 4, 5, 6), S(2, 3, 2), .options = {.stride = {1, 2, 3}}, .layout = TEST_STEPPED},
        {S(2, 5, 3, 4), S(3, 4), .layout = TEST_ROW_MAJOR}};
    for (size_t i = 0; i < 6 * LENGTH(layers); i++) {
        layers[i / 6].options.channels_last = i % 2;
        check_pool(layers[i / 6], (pooling)(i % 3));
    }
    static const gpumat_dtype dtypes[] = {GPUMAT_F16, GPUMAT_BF16, GPUMAT_F64};
    for (size_t i = 0; i < LENGTH(dtypes); i++) {
        layers[0].dtype = dtypes[i];
        if (test_can_compute(dtypes[i])) check_pool(layers[0], (pooling)i);
    }
}

TEST(refusals)
{
    gpumat_stream *s = test_stream();
    const test_array x = test_array_create(GPUMAT_F32, S(1, 2, 4), TEST_ROW_MAJOR);
    const test_array w = test_array_create(GPUMAT_F32, S(2, 2, 3), TEST_ROW_MAJOR);
    const test_array whole = test_array_create(GPUMAT_I32, S(2, 2, 3), TEST_ROW_MAJOR);
    const void *before = test_array_randomise_bytes(x);
    gpumat_packed_conv *packed;
    OK(gpumat_packed_conv_create(s, w.view, NULL, &packed));
#define CONV(weights, ...)                                                                         \
    gpumat_conv(s, x.view, weights, GPUMAT_OPTIONS(gpumat_conv_options, __VA_ARGS__), x.view)
    FAILS(CONV(w.view, .groups = 1), GPUMAT_INVALID, "[1, 2, 2]", "[1, 2, 4]");
    FAILS(CONV(w.view, .groups = 2), GPUMAT_INVALID, "2 channels", "2 groups");
    FAILS(CONV(w.view, .groups = 3), GPUMAT_INVALID, "3 groups do not divide");
    FAILS(CONV(w.view, .stride = {-1}), GPUMAT_INVALID, "stride[0] is -1");
    FAILS(CONV(w.view, .padding = {1, 1}), GPUMAT_INVALID, "padding[1]");
    FAILS(CONV(w.view, .dilation = {2}), GPUMAT_INVALID, "do not fit 4 points");
    FAILS(CONV(w.view, .padding = {1}, .bias = w.view), GPUMAT_INVALID, "bias", "[2, 2, 3]");
    FAILS(CONV(w.view, .padding = {1}, .residual = w.view), GPUMAT_INVALID, "residual");
    FAILS(CONV(w.view, .activation = (gpumat_activation)9), GPUMAT_INVALID, "9 is no activation");
    FAILS(CONV(whole.view, .padding = {1}), GPUMAT_INVALID, "f32", "i32");
    FAILS(CONV(w.view, .packed = packed), GPUMAT_INVALID, "must be NULL");
    FAILS(CONV(NULL, .packed = packed, .stride = {2}), GPUMAT_INVALID, "packed", "stride");
    FAILS(gpumat_max_pool(s, whole.view, S(1), NULL, whole.view), GPUMAT_INVALID, "max pool",
          "i32");
    FAILS(gpumat_average_pool(s, x.view, S(3), GPUMAT_OPTIONS(gpumat_pool_options, .padding = {2}),
                              x.view),
          GPUMAT_INVALID, "padding of 2");
    EXPECT_BYTES(x, before);
    gpumat_packed_conv_destroy(packed);
    test_array_destroy(x), test_array_destroy(w), test_array_destroy(whole);
}
