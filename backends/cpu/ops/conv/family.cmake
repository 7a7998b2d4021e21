# The kernels are vectorised and unrolled by hand, so -O3 would only slow the build.
gpumat_optimise_simd(${CMAKE_CURRENT_LIST_DIR}/simd -O2)
