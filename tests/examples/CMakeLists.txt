# Each example checks its own result against plain C, and exits 1 if they differ.
function(test_example name)
    if(NOT TARGET ${name})
        return()
    endif()
    gpumat_add_test(example/${name}/usage cpu
                    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/usage.sh $<TARGET_FILE:${name}>)
    foreach(backend IN LISTS backends)
        string(REPLACE "<png>" ${name}-${backend}.png arguments "${ARGN}")
        gpumat_add_test(example/${name} ${backend} COMMAND ${launcher} $<TARGET_FILE:${name}>
                        ${arguments} ENVIRONMENT ${environment_of_example})
    endforeach()
endfunction()

test_example(first_program)
test_example(matrix_add)
test_example(saxpy)
test_example(convolve --count 1031 --taps 67)
test_example(blur --width 67 --height 41 --threads 3)
test_example(pipeline --batches 5 --count 1031)
test_example(poisson --side 12)
test_example(grayscale --width 131 --height 67 --output <png>)
test_example(mandelbrot --width 131 --height 67 --output <png>)
test_example(nbody --timed 300 --particles 100 --steps 3 --size 64 --output <png>)

if(TARGET grayscale)
    gpumat_add_test(example/pictures cpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pictures.sh
                    $<TARGET_FILE:mandelbrot> $<TARGET_FILE:grayscale>)
endif()

if(TARGET resnet)
    find_package(PNG)
    add_executable(gpumat-test-resnet resnet.c)
    target_link_libraries(gpumat-test-resnet PRIVATE gpumat PNG::PNG m)
    gpumat_add_test(example/resnet/usage cpu
                    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/usage.sh $<TARGET_FILE:resnet>)
    foreach(backend IN LISTS backends)
        gpumat_add_test(example/resnet ${backend} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/resnet.sh
                        $<TARGET_FILE:resnet> $<TARGET_FILE:gpumat-test-resnet>)
    endforeach()
endif()

# Two ranks on this machine, even as root or on one core. Open MPI does not free all it allocates.
set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
set(environment_of_example OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_plm=isolated HWLOC_COMPONENTS=-opencl,-gl LSAN_OPTIONS=detect_leaks=0)
test_example(mpi_matmul --size 67)
