/* A machine with the driver, and no NVRTC or hiprtc. */
#include "gpu/support/driver.h"

TEST(compiling_says_what_is_missing)
{
    ck_assert(!gpumat_runtime_device(test_runtime())->has_compiler);
    gpumat_module *module;
    FAILS(gpumat_module_compile_native(test_runtime(), "", NULL, &module), GPUMAT_UNAVAILABLE,
          either("libnvrtc.so.13", "libhiprtc.so.7"), either("libnvrtc.so.12", "libhiprtc.so.6"),
          "Install");
}

TEST(memory_and_copies_need_no_compiler)
{
    gpumat_array *array = counting_array(test_stream(), 100);
    expect_multiples(test_stream(), array, 1);
    gpumat_array_destroy(array);
}

TEST(built_in_kernels_run_from_the_pack)
{
    ck_assert(!gpumat_runtime_device(test_runtime())->lacks_builtins);
    expect_working(test_runtime());
}

TEST(a_gpu_that_the_pack_has_no_code_for_lacks_built_in_kernels)
{
    if (is_cuda()) test_skip("the stand-in's pack has no PTX to say; old_driver writes some");
    standin_set("ARCHITECTURE", "gfx1030");
    ck_assert(gpumat_runtime_device(test_runtime())->lacks_builtins);
}
