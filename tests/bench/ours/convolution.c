#include "../../examples/random_resnet.h"
#include "ours.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* rows, columns, radius */
BENCH(gaussian)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(0), bench_number(1));
    gpumat_array *image = bench_array(GPUMAT_F32, shape), *smooth = bench_array(GPUMAT_F32, shape);
    const double sigma = (double)bench_number(2) / 4, sigmas[] = {sigma, sigma};
    while (bench_next())
        OK(gpumat_gaussian(stream, image, sigmas, 2, GPUMAT_EDGE_MIRROR, NULL, smooth));
}

/* rows, columns, taps along each */
BENCH(correlate)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(0), bench_number(1));
    gpumat_array *image = bench_array(GPUMAT_F32, shape), *sums = bench_array(GPUMAT_F32, shape);
    gpumat_array *filter = bench_array(GPUMAT_F32, GPUMAT_SHAPE(bench_number(2), bench_number(2)));
    const gpumat_filter_options mirror = {sizeof mirror, .edge = GPUMAT_EDGE_MIRROR};
    while (bench_next()) OK(gpumat_correlate(stream, image, filter, &mirror, sums));
}

/* bits, images, side, channels, groups; the taps are 3x3 */
BENCH(conv)
{
    gpumat_stream *stream = bench_stream();
    const gpumat_dtype dtype = bench_number(0) == 16 ? GPUMAT_F16 : GPUMAT_F32;
    const int64_t side = bench_number(2), channels = bench_number(3), groups = bench_number(4);
    const gpumat_shape shape = GPUMAT_SHAPE(bench_number(1), side, side, channels);
    gpumat_array *x = bench_array(dtype, shape), *y = bench_array(dtype, shape);
    gpumat_conv_options layer = {sizeof layer, .channels_last = true, .padding = {1, 1},
                                 .groups = groups};
    gpumat_packed_conv *packed = NULL;
    OK(gpumat_packed_conv_create(
        stream, bench_array(dtype, GPUMAT_SHAPE(channels, channels / groups, 3, 3)), &layer,
        &packed));
    layer.packed = packed;
    while (bench_next()) OK(gpumat_conv(stream, x, NULL, &layer, y));
}

/* images, side, channels */
BENCH(max_pool)
{
    gpumat_stream *stream = bench_stream();
    const int64_t images = bench_number(0), side = bench_number(1), channels = bench_number(2);
    gpumat_array *x = bench_array(GPUMAT_F32, GPUMAT_SHAPE(images, side, side, channels));
    gpumat_array *y = bench_array(GPUMAT_F32, GPUMAT_SHAPE(images, side / 2, side / 2, channels));
    const gpumat_pool_options halving = {sizeof halving, .channels_last = true, .stride = {2, 2},
                                         .padding = {1, 1}};
    while (bench_next()) OK(gpumat_max_pool(stream, x, GPUMAT_SHAPE(3, 3), &halving, y));
}

/* images; the example's own network, with random weights */
BENCH(resnet)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/gpumat-resnet-%d.safetensors",
                   getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir, (int)getpid());
    OK(random_resnet_write(bench_stream(), 64, 1000, path));
    gpumat_scope *sc = gpumat_scope_begin(bench_stream());
    const resnet net = resnet_load(sc, gpumat_new_safetensors_open(sc, path));
    (void)unlink(path);
    const gpumat_array *images =
        bench_array(GPUMAT_F32, GPUMAT_SHAPE(bench_number(0), 224, 224, 3));
    while (bench_next()) {
        gpumat_scope *pass = gpumat_scope_nest(sc);
        (void)resnet_run(pass, &net, images);
        OK(gpumat_scope_end(pass));
    }
}
