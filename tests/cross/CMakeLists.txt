# The tests of a cross build, which run under its emulator, with the cross compiler for their kernels.
set(tests ${PROJECT_SOURCE_DIR}/tests)
set(GPUMAT_TEST_CACHE ${GPUMAT_TEST_CACHE}/${CMAKE_SYSTEM_PROCESSOR})
if(GPUMAT_FULL_TESTS)
    # qemu 7.2 aborts any threaded program that forks and then starts a thread, and it ignores a
    # limit on the address space.
    set(left_out fork,no_thread_can_start)
else()
    set(left_out large,squaring_in_place)
endif()
set_property(GLOBAL PROPERTY GPUMAT_TEST_ENVIRONMENT_cpu GPUMAT_CC=${CMAKE_C_COMPILER}
             EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR} GPUMAT_TEST_LEAVE_OUT=${left_out})

add_executable(add_and_multiply ${tests}/install/consumer/add_and_multiply.c)
target_link_libraries(add_and_multiply PRIVATE gpumat)
gpumat_add_test(add_and_multiply cpu COMMAND add_and_multiply)
gpumat_add_test(add_and_multiply/portable cpu COMMAND add_and_multiply ENVIRONMENT GPUMAT_ROUTE=portable)
add_subdirectory(${tests}/vector vector)

if(NOT GPUMAT_FULL_TESTS) # only the suites that use NEON most
    add_executable(gpumat-conformance)
    target_link_libraries(gpumat-conformance PRIVATE gpumat-test-support)
    foreach(family attention cast copy fft matmul random reduce rope rowwise sort spmm widths)
        target_sources(gpumat-conformance PRIVATE ${tests}/conformance/op_${family}.c)
        gpumat_add_test(op_${family} cpu COMMAND gpumat-conformance op_${family})
    endforeach()
    return()
endif()

foreach(folder conformance unit cpu tool)
    add_subdirectory(${tests}/${folder} ${folder})
endforeach()

# The command's tests run it from a shell, which needs the emulator in front.
set_target_properties(gpumat-tool PROPERTIES OUTPUT_NAME gpumat-emulated)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpumat
     CONTENT "#!/bin/sh\nexec ${CMAKE_CROSSCOMPILING_EMULATOR} '$<TARGET_FILE:gpumat-tool>' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
