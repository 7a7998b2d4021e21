gpumat_add_test(precompiled/command cpu
                COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile_command.sh $<TARGET_FILE:gpumat-tool>)

# The vendors' real compilers take every built-in instance. They are reached through the stand-in's
# wrapper, which remembers what was accepted, so that a later run need not ask again.
function(test_builtins_compile backend architecture)
    if(NOT backend IN_LIST backends)
        return()
    endif()
    set(name precompiled/builtins/${architecture})
    gpumat_add_test(${name} ${backend} COMMAND gpumat-tool compile --target ${backend}:${architecture}
                    -I. ${ARGN})
    set_tests_properties(${backend}/${name} PROPERTIES LABELS "${backend};compiler"
                                                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/core)
endfunction()
set(every ${GPUMAT_BUILTIN_LISTS})
set(sample ${every})
if(NOT GPUMAT_FULL_TESTS) # the suites add the variants that they run
    list(FILTER sample INCLUDE REGEX "/(elementwise|conv|reduce)/")
    list(PREPEND every --general-only)
    list(PREPEND sample --general-only)
endif()
test_builtins_compile(cuda sm_90 ${every})
test_builtins_compile(cuda sm_75 ${sample})
test_builtins_compile(hip gfx90a ${every})
test_builtins_compile(hip gfx1030 ${sample})

# Debian's ROCm and its PoCL each bring a clang, and the two cannot share a process.
if(TARGET gpumat-standin-hip AND TARGET gpumat-opencl)
    get_target_property(hiprtc_folder gpumat-standin-hip REAL_COMPILER_FOLDER)
    foreach(order "opencl;hip:gfx90a" "hip:gfx90a;opencl")
        list(GET order 0 first)
        list(GET order 1 second)
        string(REGEX REPLACE ":.*" "" name ${first})
        gpumat_add_test(precompiled/two_compilers/${name}_first hip
                        COMMAND gpumat-tool compile --general-only --target ${first} --target ${second}
                                -o ${name}-first.pack ${CMAKE_CURRENT_SOURCE_DIR}/pair.gk
                        ENVIRONMENT LD_LIBRARY_PATH=${hiprtc_folder})
    endforeach()
endif()

if(NOT TARGET gpumat-cpu-pack)
    return()
endif()
add_executable(gpumat-no-compiler no_compiler.c)
target_link_libraries(gpumat-no-compiler PRIVATE gpumat-test-support)
gpumat_add_kernels(gpumat-no-compiler sums_pack SOURCES sums.gk scale.map TARGETS cpu
                   DEFINES LANES=64)
gpumat_add_test(precompiled/no_compiler cpu COMMAND gpumat-no-compiler
                ENVIRONMENT PATH=/nonexistent GPUMAT_CC= GPUMAT_ROUTE=portable)

if(TARGET gpumat-standin-cuda)
    set(standin ${PROJECT_BINARY_DIR}/standin)
    set(pack ${CMAKE_CURRENT_BINARY_DIR}/sums-cuda.pack)
    gpumat_add_test(precompiled/sums_pack cuda COMMAND gpumat-tool compile --target cuda:sm_75
                    --target cuda:compute_75 -DLANES=64 -o ${pack} ${CMAKE_CURRENT_SOURCE_DIR}/sums.gk
                    ${CMAKE_CURRENT_SOURCE_DIR}/scale.map)
    gpumat_add_test(precompiled/no_compiler cuda COMMAND gpumat-no-compiler
                    ENVIRONMENT LD_LIBRARY_PATH=${standin}/no-compilers:${standin}/cuda
                                GPUMAT_PLUGIN_PATH=${standin}/plugins SUMS_PACK=${pack})
    set_tests_properties(cuda/precompiled/sums_pack PROPERTIES FIXTURES_SETUP sums_pack)
    set_tests_properties(cuda/precompiled/no_compiler PROPERTIES
                         FIXTURES_REQUIRED "sums_pack;standin_pack_cuda")
endif()

if(NOT GPUMAT_SANITIZE)
    gpumat_add_test(precompiled/installed cpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh
                    ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}/tests/install/work/moved
                    ENVIRONMENT CC=${CMAKE_C_COMPILER})
    set_tests_properties(cpu/precompiled/installed PROPERTIES FIXTURES_REQUIRED cpu-move)
endif()

# Only so that the project's warnings and clang-tidy see it.
add_library(gpumat-shipped-source OBJECT consumer/shipped.c)
target_link_libraries(gpumat-shipped-source PRIVATE gpumat)
gpumat_add_kernels(gpumat-shipped-source kernels SOURCES sums.gk TARGETS cpu DEFINES LANES=2)
