# Builds files into a plugin, joined into one text, as gpumat_preludes[0].
function(gpumat_embed_prelude target)
    set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
    set(pieces "")
    foreach(piece IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH piece)
        list(APPEND pieces ${piece})
    endforeach()
    add_custom_command(
        OUTPUT gpumat_preludes.c
        COMMAND ${CMAKE_COMMAND} -E cat ${pieces} > joined.gk
        COMMAND ${CMAKE_COMMAND} -DSYMBOL=gpumat_preludes -DOUTPUT=gpumat_preludes.c
                -DFILES=joined.gk -P ${script}
        DEPENDS ${script} ${pieces}
        COMMENT "Embedding the prelude of ${target}"
        VERBATIM)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/gpumat_preludes.c)
endfunction()

# Makes the target gpumat-NAME from the current folder's C files and any others given. Its prelude is
# the files after PRELUDE, or the folder's prelude.gk, or else the one in cuda_hip/ and its tiles.gk.
function(gpumat_add_plugin name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PRELUDE")
    set(target gpumat-${name})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_library(${target} MODULE ${sources} ${arg_UNPARSED_ARGUMENTS})
    if(arg_PRELUDE)
        gpumat_embed_prelude(${target} ${arg_PRELUDE})
    elseif(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/prelude.gk)
        gpumat_embed_prelude(${target} prelude.gk)
    else()
        gpumat_embed_prelude(${target} ../cuda_hip/prelude.gk tiles.gk)
    endif()
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include
                               ${PROJECT_SOURCE_DIR}/backends ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${target} PRIVATE m ${CMAKE_DL_LIBS} Threads::Threads)
    set_target_properties(${target} PROPERTIES
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpumat)
    install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpumat COMPONENT ${name})
    set_property(GLOBAL APPEND PROPERTY GPUMAT_BACKENDS ${name})
endfunction()

# Builds a plugin's routes/LIBRARY*.c, with GPUMAT_HAS_<LIBRARY> defined, if the library's header
# compiles. The library itself is opened at run time.
include(CheckIncludeFile)
function(gpumat_add_vendor_routes name library header)
    string(TOUPPER GPUMAT_HAS_${library} is_found)
    get_target_property(CMAKE_REQUIRED_INCLUDES gpumat-${name}-headers
                        INTERFACE_INCLUDE_DIRECTORIES)
    set(CMAKE_REQUIRED_QUIET ON)
    if(NOT ${is_found})
        unset(${is_found} CACHE) # it may have been installed since
    endif()
    check_include_file(${header} ${is_found})
    if(${is_found})
        target_compile_definitions(gpumat-${name} PRIVATE ${is_found})
    else()
        file(GLOB sources routes/${library}*.c)
        set_source_files_properties(${sources} PROPERTIES HEADER_FILE_ONLY ON)
        gpumat_leave_out("${name}'s ${library} routes" "${header} was not found")
    endif()
endfunction()

# VkFFT is all in its header. What it does on the host is write text, which is not worth the minutes
# that optimising it takes.
option(GPUMAT_VKFFT "Build VkFFT into the opencl and hip plugins, where its header is found" ON)
find_path(GPUMAT_VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES VkFFT vkFFT)
function(gpumat_add_vkfft_route name)
    if(GPUMAT_VKFFT AND GPUMAT_VKFFT_INCLUDE_DIR)
        target_compile_definitions(gpumat-${name} PRIVATE GPUMAT_HAS_VKFFT)
        target_include_directories(gpumat-${name} SYSTEM PRIVATE ${GPUMAT_VKFFT_INCLUDE_DIR})
        set_source_files_properties(routes/vkfft.c PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
    else()
        set_source_files_properties(routes/vkfft.c PROPERTIES HEADER_FILE_ONLY ON)
        gpumat_leave_out("${name}'s VkFFT route" "GPUMAT_VKFFT is off, or vkFFT.h was not found")
    endif()
endfunction()

# The same for adapters/sparse/, which serves both cuSPARSE and hipSPARSE. Further arguments are what
# the header needs defined.
function(gpumat_add_sparse_routes name library header)
    set(CMAKE_REQUIRED_DEFINITIONS ${ARGN})
    gpumat_add_vendor_routes(${name} ${library} ${header})
    string(TOUPPER GPUMAT_HAS_${library} is_found)
    if(${is_found})
        file(GLOB sources CONFIGURE_DEPENDS ../adapters/sparse/*.c)
        target_sources(gpumat-${name} PRIVATE ${sources})
        target_compile_definitions(gpumat-${name} PRIVATE GPUMAT_HAS_SPARSE_LIBRARY)
    endif()
endfunction()

file(GLOB plugin_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS plugin_lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
