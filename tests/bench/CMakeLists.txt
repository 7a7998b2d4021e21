# Each folder of C files is one program of contestants. Only the peers are built for this very CPU.
add_library(gpumat-bench-harness OBJECT harness/bench.c harness/sparse.c)
target_include_directories(gpumat-bench-harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gpumat-bench-harness PUBLIC BENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

function(add_contestants folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_executable(gpumat-bench-${folder} ${sources})
    target_link_libraries(gpumat-bench-${folder} PRIVATE gpumat-bench-harness m ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

add_contestants(ours gpumat)

if(TARGET gpt2-parts)
    add_contestants(gpt2 gpt2-parts)
    target_sources(gpumat-bench-gpt2 PRIVATE ours/ours.c ../gpt2/helpers/random_model.c)
endif()

if(TARGET llama-parts)
    add_contestants(llama llama-parts)
    target_sources(gpumat-bench-llama PRIVATE ours/ours.c)
endif()

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
    add_contestants(openmp OpenMP::OpenMP_C)
    target_compile_options(gpumat-bench-openmp PRIVATE -O3 -march=native -ffp-contract=fast)
    set_source_files_properties(openmp/nbody.c PROPERTIES COMPILE_OPTIONS -ffast-math)

    # Fast math stays off the link line, where it would flush subnormals for every contestant.
    file(GLOB peer_sources CONFIGURE_DEPENDS suite/c/*.c)
    add_library(gpumat-bench-suite-c OBJECT ${peer_sources} openmp/examples.c)
    target_compile_options(gpumat-bench-suite-c PRIVATE -O3 -march=native -ffast-math -ffp-contract=fast)
    target_link_libraries(gpumat-bench-suite-c PUBLIC gpumat-bench-harness OpenMP::OpenMP_C)
    add_contestants(suite gpumat gpumat-bench-suite-c)
    target_sources(gpumat-bench-suite PRIVATE ours/ours.c)
endif()

find_program(GPUMAT_ISPC ispc DOC "The ISPC compiler, for the benchmarks' peers")
if(TARGET gpumat-bench-suite AND GPUMAT_ISPC)
    file(GLOB peer_sources CONFIGURE_DEPENDS suite/ispc/*.ispc)
    foreach(source IN LISTS peer_sources)
        get_filename_component(name ${source} NAME)
        add_custom_command(OUTPUT ${name}.o DEPENDS ${source} COMMAND ${GPUMAT_ISPC} -O3 --pic
                           --target=host --wno-perf ${source} -o ${name}.o)
        target_sources(gpumat-bench-suite PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    endforeach()
endif()

find_library(OPENCL_LIBRARY NAMES OpenCL libOpenCL.so.1)
if(TARGET gpumat-opencl-headers AND OPENCL_LIBRARY)
    add_contestants(opencl gpumat-opencl-headers ${OPENCL_LIBRARY})
endif()

# The toolkit's stub serves for linking; the driver's own library is found at run time.
set(cuda_hints HINTS ${GPUMAT_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib lib64/stubs lib/stubs)
find_library(CUDA_DRIVER_LIBRARY NAMES cuda libcuda.so.1 ${cuda_hints})
find_library(NVRTC_LIBRARY NAMES nvrtc libnvrtc.so.13 libnvrtc.so.12 ${cuda_hints})
if(TARGET gpumat-cuda-headers AND CUDA_DRIVER_LIBRARY AND NVRTC_LIBRARY)
    add_contestants(cuda gpumat-cuda-headers ${CUDA_DRIVER_LIBRARY} ${NVRTC_LIBRARY})
    set_target_properties(gpumat-bench-cuda PROPERTIES SKIP_BUILD_RPATH ON)

    # Only on request, since it is slow to compile, and for the GPU that is here.
    set(cub ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libgpumat-bench-cub.so)
    target_compile_definitions(gpumat-bench-cuda PRIVATE BENCH_CUB_LIBRARY="${cub}")
    find_program(GPUMAT_NVCC nvcc HINTS ${GPUMAT_CUDA_INCLUDE_DIR}/../bin)
    add_custom_command(OUTPUT ${cub} DEPENDS cub/cub.cu cub/cub.h
                       COMMAND ${GPUMAT_NVCC} -O3 -arch=native -shared -Xcompiler -fPIC
                               ${CMAKE_CURRENT_SOURCE_DIR}/cub/cub.cu -o ${cub})
    add_custom_target(gpumat-bench-cub DEPENDS ${cub})
endif()
