# Stand-ins for the CUDA and HIP drivers, under which the real plugins run with no GPU. The real
# NVRTC or hiprtc must accept each source; the host's C++ compiler then builds it. They prove a
# plugin's logic, and say nothing about a GPU's behaviour or speed. They are never installed.
#
# Folders under BUILD/standin, for LD_LIBRARY_PATH:
#   cuda, hip      the driver, math libraries and compiler's wrapper; tests get these by default
#   no-compilers   put it first to hide NVRTC and hiprtc, real or wrapped
#   no-drivers     likewise for the drivers
#   no-libraries   likewise for the math libraries
#   no-suitesparse likewise for the host's direct solver
#   nvrtc-12       the wrapper again, claiming to be NVRTC 12, for a driver of that generation
#
# A stand-in runs only code that came through a wrapper. So to make a pack for one, run
# `gpumat compile` with that LD_LIBRARY_PATH. It refuses other code, such as the built-in pack
# beside a plugin. For a test that requires the fixture standin_pack_BACKEND, BUILD/standin/plugins
# holds that plugin with a built-in pack that runs: name the folder in GPUMAT_PLUGIN_PATH.
#
# Read as a driver starts:
#   GPUMAT_STANDIN_DEVICES        each device's memory in MiB (8192,4096); empty for no device
#   GPUMAT_STANDIN_ARCHITECTURE   sm_90 or gfx90a; warps are 64 wide on gfx9, and otherwise 32
#   GPUMAT_STANDIN_VERSION        what the driver says its version is
#   GPUMAT_STANDIN_LANES          the most lanes that any function can have (1024)
#   GPUMAT_STANDIN_PEERS          0 if devices cannot reach each other
#   GPUMAT_STANDIN_START_CODE     the error with which the driver refuses to start
#   GPUMAT_STANDIN_TOOLKIT        the CUDA version that cuSPARSE came with; by default the driver's
#   GPUMAT_STANDIN_WRONG          libraries that give wrong answers, of cublaslt, epilogue (its bias
#                                 is lost), cudss, cufft, cusolver, rocblas, sparse, vkfft and tiles. The
#                                 device's name then says so, which keeps its verdicts apart in the cache.
#   GPUMAT_STANDIN_FORGETS        if set, the real compiler is asked even what it has accepted before
# control.h has the counters and injected failures.
option(GPUMAT_STANDINS "Test cuda and hip on stand-in drivers; turn off to test on a real GPU" ON)
if(NOT GPUMAT_STANDINS)
    return()
endif()

find_program(GPUMAT_STANDIN_CXX NAMES g++ c++ clang++)
find_library(GPUMAT_REAL_NVRTC NAMES libnvrtc.so.13 libnvrtc.so.12
             HINTS ${GPUMAT_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
find_library(GPUMAT_REAL_HIPRTC NAMES libhiprtc.so.7 libhiprtc.so.6 libhiprtc.so.5 libamdhip64.so.5
             HINTS ${GPUMAT_HIP_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)

file(MAKE_DIRECTORY ${GPUMAT_TEST_CACHE})
set(root ${PROJECT_BINARY_DIR}/standin)
set(cuda_drivers libcuda.so.1)
set(cuda_compilers libnvrtc.so.13 libnvrtc.so.12)
set(hip_drivers libamdhip64.so.7 libamdhip64.so.6 libamdhip64.so.5)
set(hip_compilers libhiprtc.so.7 libhiprtc.so.6 libhiprtc.so.5)

# The loader stops at the first file of a name, even one that it cannot load.
function(hide_libraries folder)
    foreach(name IN LISTS ARGN)
        file(WRITE ${root}/${folder}/${name} "")
    endforeach()
endfunction()
hide_libraries(no-compilers ${cuda_compilers} ${hip_compilers})
hide_libraries(no-drivers ${cuda_drivers} ${hip_drivers})
foreach(major RANGE 3 6)
    hide_libraries(no-suitesparse libumfpack.so.${major} libcholmod.so.${major})
endforeach()

function(add_standin_library target backend soname)
    add_library(${target} MODULE cache.c ${ARGN})
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${soname} SUFFIX ""
                          LIBRARY_OUTPUT_DIRECTORY ${root}/${backend} C_VISIBILITY_PRESET default)
    target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/include
                               ${PROJECT_SOURCE_DIR}/backends
                               ${PROJECT_SOURCE_DIR}/backends/${backend})
    target_compile_definitions(${target} PRIVATE STANDIN_CACHE_DIR="${GPUMAT_TEST_CACHE}/standin")
    target_link_libraries(${target} PRIVATE gpumat-${backend}-headers ${CMAKE_DL_LIBS}
                          Threads::Threads)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic LINKER:-soname,${soname})
    add_dependencies(gpumat-standins ${target})
endfunction()

function(add_standin backend driver compiler real_compiler)
    if(NOT TARGET gpumat-${backend})
        return()
    elseif(NOT real_compiler OR NOT GPUMAT_STANDIN_CXX)
        gpumat_leave_out("${backend} stand-in" "it needs lib${compiler} and a C++ compiler")
        return()
    endif()
    string(REGEX MATCH "[0-9]+$" major ${real_compiler})
    set(wrapper lib${compiler}.so.${major})
    set(others ${${backend}_drivers} ${${backend}_compilers})
    list(REMOVE_ITEM others ${driver} ${wrapper})
    hide_libraries(${backend} ${others})

    file(GLOB engine CONFIGURE_DEPENDS engine/*.c)
    add_standin_library(gpumat-standin-${backend} ${backend} ${driver} api/${backend}.c
                        api/shared.c ${engine})
    target_link_libraries(gpumat-standin-${backend} PRIVATE gpumat-standin-dialect)
    get_filename_component(tools ${GPUMAT_STANDIN_CXX} DIRECTORY)
    target_compile_definitions(gpumat-standin-${backend} PRIVATE
                               STANDIN_CXX="${GPUMAT_STANDIN_CXX}"
                               STANDIN_PATH="${tools}:/usr/bin:/bin")

    add_standin_library(gpumat-standin-${compiler} ${backend} ${wrapper} compiler/${compiler}.c
                        compiler/wrapper.c compiler/entries.c)
    target_compile_definitions(gpumat-standin-${compiler} PRIVATE
                               STANDIN_REAL_COMPILER="${real_compiler}")

    if(backend STREQUAL "cuda")
        add_standin_library(gpumat-standin-nvrtc-12 cuda libnvrtc.so.12 compiler/nvrtc.c
                            compiler/wrapper.c compiler/entries.c)
        set_target_properties(gpumat-standin-nvrtc-12 PROPERTIES
                              LIBRARY_OUTPUT_DIRECTORY ${root}/nvrtc-12)
        target_compile_definitions(gpumat-standin-nvrtc-12 PRIVATE STANDIN_CLAIMS_12
                                   STANDIN_REAL_COMPILER="${real_compiler}")
    endif()

    # The real compiler's folder comes second, for the libraries that it opens.
    get_filename_component(real_folder ${real_compiler} DIRECTORY)
    set_target_properties(gpumat-standin-${backend} PROPERTIES REAL_COMPILER_FOLDER ${real_folder})
    set_property(GLOBAL APPEND PROPERTY GPUMAT_TEST_ENVIRONMENT_${backend}
                 LD_LIBRARY_PATH=${root}/${backend}:${real_folder})
endfunction()

# A math library's stand-in is libraries/NAME*.c, built into the driver's so that the two share one
# machine, with its counters and injected failures. Its sonames are links to the driver, and so hide
# the real library, which must never meet a stand-in.
function(add_math_standin backend name)
    hide_libraries(no-libraries ${ARGN})
    string(TOUPPER GPUMAT_HAS_${name} is_found)
    if(NOT TARGET gpumat-standin-${backend} OR NOT ${is_found})
        return()
    endif()
    file(GLOB sources CONFIGURE_DEPENDS libraries/${name}*.c)
    target_sources(gpumat-standin-${backend} PRIVATE ${sources}
                   ${PROJECT_SOURCE_DIR}/core/array/half.c)
    target_link_libraries(gpumat-standin-${backend} PRIVATE m)
    get_target_property(driver gpumat-standin-${backend} OUTPUT_NAME)
    foreach(soname IN LISTS ARGN)
        file(CREATE_LINK ${driver} ${root}/${backend}/${soname} SYMBOLIC)
    endforeach()
endfunction()

add_custom_target(gpumat-standins)
add_library(gpumat-standin-dialect OBJECT)
gpumat_embed(gpumat-standin-dialect standin_dialect engine/kernel.h engine/dialect.hpp
             engine/instructions.hpp)
target_include_directories(gpumat-standin-dialect PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_source_files_properties(engine/lanes.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_standin(cuda libcuda.so.1 nvrtc ${GPUMAT_REAL_NVRTC})
add_standin(hip libamdhip64.so.5 hiprtc ${GPUMAT_REAL_HIPRTC})
add_math_standin(cuda cufft libcufft.so.12 libcufft.so.11)
find_file(GPUMAT_LAPACKE_HEADER lapacke.h) # cuSOLVER's stand-in computes with LAPACKE
if(GPUMAT_LAPACKE_HEADER)
    add_math_standin(cuda cusolver libcusolver.so.12 libcusolver.so.11)
elseif(TARGET gpumat-standin-cuda)
    hide_libraries(cuda libcusolver.so.12 libcusolver.so.11)
    gpumat_leave_out("cuSOLVER's stand-in" "lapacke.h was not found")
endif()
add_math_standin(cuda cublaslt libcublasLt.so.13 libcublasLt.so.12)
add_math_standin(cuda cudss libcudss.so.1)
add_math_standin(cuda cusparse libcusparse.so.12)
add_math_standin(hip hipsparse libhipsparse.so.4 libhipsparse.so.1 libhipsparse.so.0)
set(GPUMAT_HAS_ROCBLAS ON) # it needs no header
add_math_standin(hip rocblas librocblas.so.3 librocblas.so.0)
file(WRITE ${root}/hip/rocblas/library/TensileLibrary_lazy_gfx90a.dat "")
set(cuda_has_sparse ${GPUMAT_HAS_CUSPARSE})
set(hip_has_sparse ${GPUMAT_HAS_HIPSPARSE})
foreach(backend cuda hip) # one stand-in serves for both
    if(TARGET gpumat-standin-${backend} AND ${backend}_has_sparse)
        target_sources(gpumat-standin-${backend} PRIVATE libraries/sparse_calls.c
                       libraries/sparse_work.c)
    endif()
endforeach()

# A plugin with a built-in pack of only the families that its tests use.
function(add_standin_pack backend target)
    if(NOT TARGET gpumat-standin-${backend})
        return()
    endif()
    set(plugin ${root}/plugins/libgpumat-${backend})
    add_custom_command(OUTPUT ${plugin}.so DEPENDS gpumat-${backend}
                       COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:gpumat-${backend}> ${plugin}.so)
    add_custom_target(gpumat-standin-plugin-${backend} ALL DEPENDS ${plugin}.so)
    gpumat_add_test(standin/pack ${backend} COMMAND gpumat-tool compile --target ${target}
                    --general-only -I. -o ${plugin}.pack ${ARGN})
    set_tests_properties(${backend}/standin/pack PROPERTIES FIXTURES_SETUP standin_pack_${backend}
                         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/core)
endfunction()
add_standin_pack(cuda cuda elementwise/builtins.list ops/matmul/builtins.list
                 ops/reduce/builtins.list)
add_standin_pack(hip hip:gfx90a elementwise/builtins.list)
