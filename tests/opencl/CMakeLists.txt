# What is particular to the opencl plugin, and the conformance suites under Oclgrind.
if(NOT TARGET gpumat-opencl)
    return()
endif()

set(plugin ${PROJECT_SOURCE_DIR}/backends)
gpumat_add_suites(gpumat-opencl-tests suites support/raw.c ${plugin}/opencl/symbols.c
                  ${plugin}/common/library.c ${plugin}/common/search.c)
target_include_directories(gpumat-opencl-tests PRIVATE ${plugin})
target_link_libraries(gpumat-opencl-tests PRIVATE gpumat-opencl-headers)

list(REMOVE_ITEM suites no_loader race clblast_missing)
if(NOT (GPUMAT_VKFFT AND GPUMAT_VKFFT_INCLUDE_DIR))
    list(REMOVE_ITEM suites vkfft)
endif()
if(NOT GPUMAT_HAS_CLBLAST)
    list(REMOVE_ITEM suites clblast)
endif()
foreach(suite IN LISTS suites)
    gpumat_add_test(plugin/${suite} opencl COMMAND gpumat-opencl-tests ${suite})
endforeach()

# A file that is no library hides the machine's loader.
set(hiding_place ${CMAKE_CURRENT_BINARY_DIR}/no-loader)
file(WRITE ${hiding_place}/libOpenCL.so.1 "")
gpumat_add_test(plugin/no_loader opencl COMMAND gpumat-opencl-tests no_loader
                ENVIRONMENT LD_LIBRARY_PATH=${hiding_place})

if(GPUMAT_HAS_CLBLAST)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no-clblast/libclblast.so.1 "")
    gpumat_add_test(plugin/clblast_missing opencl COMMAND gpumat-opencl-tests clblast_missing
                    ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/no-clblast)
endif()

add_library(gpumat-old-loader SHARED support/old_loader.c)
target_link_libraries(gpumat-old-loader PRIVATE gpumat-opencl-headers)
set_target_properties(gpumat-old-loader PROPERTIES OUTPUT_NAME OpenCL SOVERSION 1
                      C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old-loader)
add_dependencies(gpumat-opencl-tests gpumat-old-loader)

# Small devices, as PoCL plays them under a layer. The self-test has a little of every family.
function(test_within limits name)
    set(environment OPENCL_LAYERS=$<TARGET_FILE:gpumat-limits-layer> "GPUMAT_TEST_LIMITS=${limits}")
    gpumat_add_test(limits/${name}/check opencl COMMAND gpumat-tool devices --backend opencl --check
                    --check-timeout 600 ENVIRONMENT ${environment})
    foreach(suite IN LISTS ARGN)
        gpumat_add_test(limits/${name}/${suite} opencl COMMAND gpumat-conformance ${suite}
                        ENVIRONMENT ${environment})
    endforeach()
endfunction()

if(NOT EXISTS ${GPUMAT_OPENCL_INCLUDE_DIR}/CL/cl_layer.h)
    gpumat_leave_out("the tests of small OpenCL devices" "CL/cl_layer.h was not found")
elseif(NOT GPUMAT_SANITIZE)
    add_library(gpumat-limits-layer MODULE support/limits_layer.c)
    target_include_directories(gpumat-limits-layer SYSTEM PRIVATE ${GPUMAT_OPENCL_INCLUDE_DIR})
    set_target_properties(gpumat-limits-layer PROPERTIES C_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    if(GPUMAT_FULL_TESTS)
        file(GLOB operations RELATIVE ${PROJECT_SOURCE_DIR}/tests/conformance ../conformance/op_*.c)
        list(TRANSFORM operations REPLACE "\\.c$" "")
        test_within("gpu no-f64 shared=32768 kernel-lanes=128" mobile ${operations})
    endif()
    test_within("no-f64 no-atomics shared=32768 lanes=64" 64 language_atomics language_complex
                language_math ${operations})
    test_within("kernel-lanes=32" 32 ${operations})
endif()

# Oclgrind checks the kernels, which sanitizers do not change.
if(GPUMAT_SANITIZE)
    return()
endif()
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(NOT OCLGRIND_DRIVER)
    gpumat_leave_out("Oclgrind's checks" "liboclgrind-rt-icd.so was not found")
    return()
endif()

set(under_oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/under-oclgrind.sh ${OCLGRIND_DRIVER})
gpumat_add_test(oclgrind/sees_a_race opencl
                COMMAND ${under_oclgrind} $<TARGET_FILE:gpumat-opencl-tests> race)
set_tests_properties(opencl/oclgrind/sees_a_race PROPERTIES
                     PASS_REGULAR_EXPRESSION "Oclgrind reported:.*data race")

# Oclgrind is not thread-safe, its messages ignore #line, and it lacks llvm.abs, which language_math's
# module uses.
set(beyond_it "compiled_once|thread|vendor_message|^language_math")
# Only a full run has those that it takes minutes over, and those that sweep over types and options, or
# reach through another operation, the kernels that others run.
set(too_slow "large|4096|long_thin|every_point|every_pair|every_f16")
set(repeats "every_(mix|type|real_type|element_and|reduction|scan|set_of)|of_every_type|along_any_axis")
string(APPEND repeats "|^op_(einsum|fill|iterative|long_sums|matmul_plan|widths)")
string(APPEND repeats "|^op_conv\\.(strides|long_sums|epilogues|every_layout)|^op_filter\\.(every_|by_fft|a_plan)")
string(APPEND repeats "|^op_matmul_blocks\\.(every_count|any_views|a_matrix)|^op_reduce\\.(long_lines|a_sample)")
string(APPEND repeats "|^op_attention\\.(one_query|every_option|any_layout)|^op_fft\\.(a_sample|any_axes|every_)")

file(GLOB kernel_suites CONFIGURE_DEPENDS ../conformance/op_*.c ../conformance/language_*.c
     ../conformance/launch.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_suites})
foreach(source IN LISTS kernel_suites)
    get_filename_component(suite ${source} NAME_WE)
    file(STRINGS ${source} tests REGEX "^TEST(_EACH)?\\(")
    list(TRANSFORM tests REPLACE "^[A-Z_]+\\(([A-Za-z0-9_]+).*$" "${suite}.\\1")
    list(FILTER tests EXCLUDE REGEX "${beyond_it}")
    if(NOT GPUMAT_FULL_TESTS)
        list(FILTER tests EXCLUDE REGEX "${too_slow}|${repeats}")
    endif()
    if(tests)
        gpumat_add_test(oclgrind/${suite} opencl
                        COMMAND ${under_oclgrind} $<TARGET_FILE:gpumat-conformance> ${tests})
    endif()
endforeach()
