# What must hold on every backend. Where a backend has native routes for a suite, it also runs with
# those switched off. A full run, or one on real GPUs, does so for every operation on every backend.
set(routed_on_cpu "^op_")
set(routed_on_cuda "^op_(fft|linalg$|matmul|einsum)")
gpumat_add_suites(gpumat-conformance suites)

# On cuda a suite runs in one process, as on a real GPU, unless it changes its process or forks.
function(choose_processes suite backend out_setting)
    file(STRINGS ${suite}.c needs REGEX "fork\\(|test_in_child|setenv|setrlimit|feenableexcept|trace_path")
    if(needs)
        set(${out_setting} CK_FORK=yes PARENT_SCOPE)
    elseif(backend STREQUAL "cuda")
        set(${out_setting} CK_FORK=no PARENT_SCOPE)
    else()
        set(${out_setting} "" PARENT_SCOPE)
    endif()
endfunction()

foreach(backend IN LISTS backends)
    if(GPUMAT_FULL_TESTS OR NOT GPUMAT_STANDINS)
        set(routed_on_${backend} "^op_")
    endif()
    foreach(suite IN LISTS suites)
        choose_processes(${suite} ${backend} processes)
        gpumat_add_test(${suite} ${backend} COMMAND gpumat-conformance ${suite}
                        ENVIRONMENT ${processes})
        if(routed_on_${backend} AND suite MATCHES "${routed_on_${backend}}")
            gpumat_add_test(${suite}/portable ${backend} COMMAND gpumat-conformance ${suite}
                            ENVIRONMENT GPUMAT_ROUTE=portable ${processes})
        endif()
    endforeach()
endforeach()

# Only large work on a GPU has tailored kernels, unless they are asked for. Each takes a compilation,
# so a short run has a sample, and on most backends a small one.
set(tailored op_cast.a_sample_of_pairs op_scan.a_sample_of_types_and_methods)
set(tailored_on_cuda op_add.rows_under_many_axes op_fft.a_sample_of_lengths_and_kinds
                     op_reduce.a_sample_of_types_and_methods)
if(GPUMAT_FULL_TESTS)
    set(tailored op_add op_cast op_copy op_fft op_fill op_range op_reduce op_reduce_edges op_scan op_widths)
endif()
foreach(backend IN LISTS backends)
    if(NOT backend STREQUAL "cpu")
        gpumat_add_test(tailored ${backend} COMMAND gpumat-conformance ${tailored} ${tailored_on_${backend}}
                        ENVIRONMENT GPUMAT_ROUTE=portable GPUMAT_TAILOR=1)
    endif()
endforeach()

# Under another name, a plugin of ours is an outsider's with native routes, which must pass as well.
if(NOT GPUMAT_FULL_TESTS)
    list(FILTER suites INCLUDE REGEX "^(op_routes|graphs|interop|language_checked)$")
endif()
list(FILTER backends INCLUDE REGEX "^(cpu|cuda)$")
foreach(backend IN LISTS backends)
    file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpumat/libgpumat-${backend}.so
         ${CMAKE_CURRENT_BINARY_DIR}/libgpumat-outside-${backend}.so SYMBOLIC)
    gpumat_add_test(outside ${backend} COMMAND gpumat-conformance ${suites}
                    ENVIRONMENT GPUMAT_PLUGIN_PATH=${CMAKE_CURRENT_BINARY_DIR} GPUMAT_BACKEND=outside-${backend})
endforeach()

# Installed, for the authors of plugins.
gpumat_install_program(gpumat-conformance COMPONENT conformance)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${conformance_data}/
        DESTINATION ${CMAKE_INSTALL_BINDIR}/../${conformance_data} COMPONENT conformance)
