# Only headers are needed: the HIP runtime and hiprtc are opened at run time.
find_path(GPUMAT_HIP_INCLUDE_DIR hip/hiprtc.h HINTS ENV HIP_PATH ENV ROCM_PATH PATHS /opt/rocm
          PATH_SUFFIXES include)

option(GPUMAT_HIP "Build the hip plugin, where its headers are found" ON)
if(NOT GPUMAT_HIP)
    gpumat_leave_out(hip "GPUMAT_HIP is off")
elseif(NOT EXISTS ${GPUMAT_HIP_INCLUDE_DIR}/hip/hip_runtime_api.h)
    gpumat_leave_out(hip "hip/hip_runtime_api.h and hip/hiprtc.h were not found")
else()
    add_library(gpumat-hip-headers INTERFACE)
    target_include_directories(gpumat-hip-headers SYSTEM INTERFACE ${GPUMAT_HIP_INCLUDE_DIR})
    target_compile_definitions(gpumat-hip-headers INTERFACE __HIP_PLATFORM_AMD__)

    file(GLOB shared_sources CONFIGURE_DEPENDS ../cuda_hip/*.c ../common/*.c)
    gpumat_add_plugin(hip ${shared_sources} ../adapters/blas.c)
    target_link_libraries(gpumat-hip PRIVATE gpumat-hip-headers)
    gpumat_add_sparse_routes(hip hipsparse hipsparse/hipsparse.h -D__HIP_PLATFORM_AMD__)
    gpumat_add_vkfft_route(hip)
endif()
