# Compiles the builtins.list files under core/ into packs beside the plugins, which
# core/builtin/packs.h describes. The library works without them, so making one never fails the build.

# The build runs this file as a script, with the COMMAND that writes PACK.
if(CMAKE_SCRIPT_MODE_FILE)
    file(REMOVE ${PACK})
    execute_process(COMMAND ${COMMAND} RESULT_VARIABLE failed ERROR_VARIABLE log)
    if(failed)
        message(WARNING "gpumat: left out ${PACK}: ${failed}\n${log}")
    endif()
    return()
endif()

set(core ${PROJECT_SOURCE_DIR}/core)
file(GLOB_RECURSE GPUMAT_BUILTIN_LISTS CONFIGURE_DEPENDS ${core}/builtins.list)

# gpumat_add_builtin_pack(NAME BACKEND LISTS file ... FLAGS flag ... [ENVIRONMENT NAME=value ...])
function(gpumat_add_builtin_pack name backend)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LISTS;FLAGS;ENVIRONMENT")
    if(CMAKE_CROSSCOMPILING)
        gpumat_leave_out("built-in pack for ${name}" "a cross build cannot run the gpumat command")
        return()
    endif()

    # What decides the code, rather than the binaries, which change with every edit of the core.
    file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${core}/*.gk ${core}/kernel/language/*.[ch]
         ${core}/kernel/pack/format.[ch] ${core}/kernel/pack/build.c)
    file(GLOB_RECURSE plugin_inputs CONFIGURE_DEPENDS backends/${backend}/*.gk
         backends/${backend}/compile.c backends/${backend}/vector/* backends/cuda_hip/*.gk
         backends/cuda_hip/compile.c)

    set(pack ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpumat/libgpumat-${name}.pack)
    set(command ${CMAKE_COMMAND} -E env --unset=GPUMAT_PLUGIN_PATH ASAN_OPTIONS=detect_leaks=0
        ${arg_ENVIRONMENT} $<TARGET_FILE:gpumat-tool> compile ${arg_FLAGS} -I. -o ${pack}
        ${arg_LISTS})
    add_custom_command(
        OUTPUT ${pack}
        COMMAND ${CMAKE_COMMAND} -DPACK=${pack} "-DCOMMAND=${command}"
                -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        WORKING_DIRECTORY ${core}
        DEPENDS ${arg_LISTS} ${inputs} ${plugin_inputs}
        COMMENT "Compiling the built-in kernels for ${name}"
        VERBATIM)
    add_custom_target(gpumat-${name}-pack ALL DEPENDS ${pack})
    add_dependencies(gpumat-${name}-pack gpumat-tool gpumat-${backend})
    install(FILES ${pack} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpumat COMPONENT ${backend} OPTIONAL)
endfunction()

# cpu's preferred pack, of the instances that start as some line of backends/cpu/preferred.txt does.
function(gpumat_add_preferred_pack targets)
    set(prefix_file ${PROJECT_SOURCE_DIR}/backends/cpu/preferred.txt)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prefix_file} ${GPUMAT_BUILTIN_LISTS})
    file(STRINGS ${prefix_file} prefixes REGEX "^[a-z]+/")
    list(JOIN prefixes "|" pattern)
    set(selected "")
    foreach(list IN LISTS GPUMAT_BUILTIN_LISTS)
        file(STRINGS ${list} instances REGEX "^(${pattern})")
        list(APPEND selected ${instances})
    endforeach()
    list(JOIN selected "\n" text)
    file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/cpu-preferred.list CONTENT "${text}\n")

    list(TRANSFORM targets PREPEND "--target;")
    gpumat_add_builtin_pack(cpu-preferred cpu LISTS ${PROJECT_BINARY_DIR}/cpu-preferred.list
                            FLAGS ${targets} ENVIRONMENT GPUMAT_CC=${CMAKE_C_COMPILER})
endfunction()

if(TARGET gpumat-cpu AND "cpu" IN_LIST GPUMAT_BUILTIN_PACKS)
    # Vector code and -O3 would take three times as long to compile, for kernels that seldom run.
    gpumat_add_builtin_pack(cpu cpu LISTS ${GPUMAT_BUILTIN_LISTS}
                            FLAGS --target cpu --general-only -DGM_SCALAR
                            ENVIRONMENT CC=${CMAKE_C_COMPILER} GPUMAT_CC=${CMAKE_CURRENT_LIST_DIR}/cc-O2.sh)

    set(usual_target cpu)
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
        set(usual_target cpu:x86-64-v3)
    endif()
    set(GPUMAT_CPU_PACK_TARGETS ${usual_target} CACHE STRING
        "Targets on which no built-in operation of cpu is to start a compiler")
    gpumat_add_preferred_pack("${GPUMAT_CPU_PACK_TARGETS}")
else() # or an earlier configuration's would be used, and never brought up to date
    file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpumat/libgpumat-cpu-preferred.pack)
endif()

if(TARGET gpumat-cuda AND "cuda" IN_LIST GPUMAT_BUILTIN_PACKS)
    find_library(GPUMAT_NVRTC_LIBRARY NAMES nvrtc libnvrtc.so.13 libnvrtc.so.12
                 HINTS ${GPUMAT_CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
    if(GPUMAT_NVRTC_LIBRARY)
        get_filename_component(nvrtc_folder ${GPUMAT_NVRTC_LIBRARY} DIRECTORY)
        gpumat_add_builtin_pack(cuda cuda LISTS ${GPUMAT_BUILTIN_LISTS} FLAGS --target cuda
                                ENVIRONMENT LD_LIBRARY_PATH=${nvrtc_folder})
    else()
        gpumat_leave_out("built-in pack for cuda" "NVRTC was not found")
    endif()
endif()

# No code runs on every AMD GPU, and each architecture takes minutes, so there is only one variant.
if(TARGET gpumat-hip AND "hip" IN_LIST GPUMAT_BUILTIN_PACKS)
    set(GPUMAT_HIP_PACK_TARGETS hip:gfx90a CACHE STRING "Targets of hip's built-in pack")
    find_library(GPUMAT_HIPRTC_LIBRARY
                 NAMES libhiprtc.so.7 libhiprtc.so.6 libhiprtc.so.5 libamdhip64.so.5
                 HINTS ${GPUMAT_HIP_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib)
    if(GPUMAT_HIPRTC_LIBRARY)
        get_filename_component(hiprtc_folder ${GPUMAT_HIPRTC_LIBRARY} DIRECTORY)
        list(TRANSFORM GPUMAT_HIP_PACK_TARGETS PREPEND "--target;" OUTPUT_VARIABLE hip_targets)
        gpumat_add_builtin_pack(hip hip LISTS ${GPUMAT_BUILTIN_LISTS}
                                FLAGS ${hip_targets} --general-only
                                ENVIRONMENT LD_LIBRARY_PATH=${hiprtc_folder})
    else()
        gpumat_leave_out("built-in pack for hip" "hiprtc was not found")
    endif()
endif()
