#include "helpers/run.h"

TEST(edges_and_sizes)
{
    NPY("a.npy", "<f4", "1, 3", float, 1, 2, 3);
    NPY("k.npy", "<f4", "1, 5", float, 1, 0, 0, 0, 10);
    RUN("gpumat convolve a.npy k.npy", 0, "[[ 3,  0, 10]]\n");
    RUN("gpumat convolve a.npy k.npy --edge nearest", 0, "[[13, 13, 13]]\n");
    RUN("gpumat convolve a.npy k.npy --edge reflect", 0, "[[23, 13, 12]]\n");
    RUN("gpumat convolve a.npy k.npy --edge mirror", 0, "[[33, 22, 11]]\n");
    RUN("gpumat convolve a.npy k.npy --edge wrap", 0, "[[23, 31, 12]]\n");
    RUN("gpumat convolve a.npy a.npy --size full", 0, "[[ 1,  4, 10, 12,  9]]\n");
    RUN("gpumat convolve a.npy k.npy --size valid", 1, "too large");
    RUN("gpumat convolve a.npy k.npy --edge clamp", 2, "'clamp'", "nearest");
}

TEST(integers_lose_their_fractions_as_in_scipy)
{
    NPY("a.npy", "|u1", "3,", uint8_t, 1, 2, 9);
    NPY("k.npy", "<f8", "1,", double, 0.75);
    RUN("gpumat convolve a.npy k.npy --dtype f32", 0, "[0.75,  1.5, 6.75]\n");
    if (gpumat_runtime_device(test_runtime())->has_f64)
        RUN("gpumat convolve a.npy k.npy", 0, "[0, 1, 6]\n");
}
