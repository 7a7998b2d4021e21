/* gpumat topk, quantile, histogram and nonzero. */
#include "helpers/run.h"

TEST(topk)
{
    NPY("a.npy", "<f4", "2, 3", float, 1, 7, 7, 9, 5, 6);
    RUN("gpumat topk a.npy --k 2", 0, "[[7, 7],\n [9, 6]]\n");
    RUN("gpumat topk a.npy --k 2 --indices", 0, "[[1, 2],\n [0, 2]]\n");
    RUN("gpumat topk a.npy --k 1 --axis 0 --smallest", 0, "[[1, 5, 6]]\n");
    RUN("gpumat topk a.npy --k 4", 1, "k is 4", "0 to 3");
    RUN("gpumat topk a.npy --k 0 --axis -3", 1, "axis -3");
    RUN("gpumat topk a.npy", 2, "--k is needed");
}

TEST(quantile)
{
    NPY("a.npy", "<f4", "2, 3", float, 1, 7, 7, 9, 5, 6);
    RUN("gpumat quantile a.npy --q 0.5", 0, "6.5\n");
    RUN("gpumat quantile a.npy --q 0.25 --axis 0", 0, "3", "5.5", "6.25");
    RUN("gpumat quantile a.npy --q 25", 2, "from 0 to 1");
    RUN("gpumat quantile a.npy --q half", 2, "'half'");
}

TEST(histogram)
{
    NPY("a.npy", "<f4", "2, 3", float, -1, 7, 7, 9, 5, 6);
    RUN("gpumat histogram a.npy --bins 4 --range -1,7", 0, "[1, 0, 0, 4]\n");
    RUN("gpumat histogram a.npy --bins 4 --range 7,1", 1, "from 7 to 1");
    RUN("gpumat histogram a.npy --bins 4 --range 7,", 2, "two numbers");
    RUN("gpumat histogram a.npy --bins 0 --range 0,1", 2, "--bins");
}

TEST(nonzero)
{
    test_write_npy("a.npy", "|i1", 'F', "2, 2", (int8_t[]){0, 3, -2, 0}, 4);
    RUN("gpumat nonzero a.npy", 0, "[[0, 1],\n [1, 0]]\n");
}
