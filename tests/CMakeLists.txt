find_path(CHECK_INCLUDE_DIR check.h)
find_library(CHECK_LIBRARY NAMES check_pic check)
find_library(SUBUNIT_LIBRARY subunit) # Debian's Check calls it
if(NOT CHECK_INCLUDE_DIR OR NOT (CHECK_LIBRARY OR CMAKE_CROSSCOMPILING_EMULATOR))
    gpumat_leave_out(tests "Check was not found")
    return()
endif()

option(GPUMAT_EXTRA_TESTS "Add the slow tests of other instruction sets, and of shipping" OFF)
option(GPUMAT_FULL_TESTS "Leave nothing out of the tests to save time" OFF)
set(GPUMAT_TEST_CACHE ${PROJECT_BINARY_DIR}/test-cache CACHE PATH
    "Where the tests keep compiled kernels, keyed by content, so that builds may share it")
add_compile_options(-O1) # the tests spend longer being compiled than in their own code

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(gpumat-test-support OBJECT)
target_include_directories(gpumat-test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gpumat-test-support PUBLIC TEST_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                                      TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(gpumat-test-support PUBLIC gpumat m rt ${CMAKE_DL_LIBS} Threads::Threads)
if(CMAKE_CROSSCOMPILING_EMULATOR) # Check's header suits any machine, but its library does not
    list(TRANSFORM support_sources REPLACE "/support/main\\.c$" /cross/runner.c)
    target_compile_options(gpumat-test-support PUBLIC -idirafter${CHECK_INCLUDE_DIR})
else()
    target_include_directories(gpumat-test-support SYSTEM PUBLIC ${CHECK_INCLUDE_DIR})
    target_link_libraries(gpumat-test-support PUBLIC ${CHECK_LIBRARY}
                          $<$<BOOL:${SUBUNIT_LIBRARY}>:${SUBUNIT_LIBRARY}>)
endif()
target_sources(gpumat-test-support PRIVATE ${support_sources})

# A portable kernel is one source for five ways of running it. cuda's stand-in runs every suite. These
# are the costliest repeats on the others, which scripts/test leaves to --full and --only.
set(built_on_others "einsum|iterative|linalg_edges|long_sums|matrix_free|minimum_norm|preconditioners")
string(APPEND built_on_others "|property|range|range_complex|range_neural|rank|solver_range|widths")
set(repeated_tests "^(hip|opencl|opencl/oclgrind)/op_(${built_on_others})$"
    "^cpu/op_(${built_on_others}|attention|matmul_blocks)/portable$"
    "^hip/op_(compact|filter|linalg|map_math|pad|search|sparse_assembly)$"
    "^opencl/oclgrind/op_(linalg|map_math|matmul_packed|sparse_assembly)$")
if(GPUMAT_SANITIZE)
    list(APPEND repeated_tests "^cuda/op_(${built_on_others}|.*/portable)$"
         "^cpu/(faults|caller)/.*/portable$" "^(hip|opencl)/(language_|example/)")
endif()
list(JOIN repeated_tests "|" repeated_tests)

# Registers a test that runs a command on a backend, which is also the test's label. A backend's
# GPUMAT_TEST_ENVIRONMENT_<name> property says what else it needs, such as a stand-in driver.
#
#     gpumat_add_test(NAME BACKEND COMMAND ... [ENVIRONMENT NAME=value ...])
function(gpumat_add_test name backend)
    cmake_parse_arguments(PARSE_ARGV 2 test "" "" "COMMAND;ENVIRONMENT")
    get_property(backend_environment GLOBAL PROPERTY GPUMAT_TEST_ENVIRONMENT_${backend})
    set(environment GPUMAT_BACKEND=${backend} GPUMAT_CACHE_DIR=${GPUMAT_TEST_CACHE}/kernels/${backend}
        POCL_CACHE_DIR=${GPUMAT_TEST_CACHE}/pocl
        POCL_WORK_GROUP_SPECIALIZATION=0 # or it compiles each kernel again for each group's shape
        LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/leaks.supp:print_suppressions=0
        # gcc 12's sanitizers guess the size of a plugin's thread-local block from its address, and
        # now and then crash on a wrong guess.
        # The LLVM inside PoCL replaces a thread's signal stack, which ASan would try to unmap.
        ASAN_OPTIONS=intercept_tls_get_addr=0:use_sigaltstack=0 TSAN_OPTIONS=intercept_tls_get_addr=0
        ${backend_environment} ${test_ENVIRONMENT})
    if(GPUMAT_FULL_TESTS)
        list(APPEND environment GPUMAT_TEST_LARGE=1 CK_TIMEOUT_MULTIPLIER=20)
    endif()
    add_test(NAME ${backend}/${name} COMMAND ${test_COMMAND})
    set_tests_properties(${backend}/${name} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77
                                                       ENVIRONMENT "${environment}")
    if("${backend}/${name}" MATCHES "${repeated_tests}")
        set_property(TEST ${backend}/${name} APPEND PROPERTY LABELS repeated)
    endif()
    # The longest start first, or one of them would end the run alone. After a run, ctest also knows
    # the times of the rest.
    if(name MATCHES "^(operations/|install/(plugin|fetch)|precompiled/builtins)")
        set_tests_properties(${backend}/${name} PROPERTIES COST 2000)
    elseif(name MATCHES "(^|/)op_|^(vector|faults|example/gpt2)/|^plugin/(math|clblast|vkfft)")
        set_tests_properties(${backend}/${name} PROPERTIES COST 1000)
    endif()
endfunction()

# Makes a program of the current folder's suites and any other sources given, and lists the suites.
function(gpumat_add_suites program out_suites)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    add_executable(${program} ${sources} ${ARGN})
    target_link_libraries(${program} PRIVATE gpumat-test-support)
    list(TRANSFORM sources REPLACE ".*/(.*)\\.c$" "\\1")
    set(${out_suites} ${sources} PARENT_SCOPE)
endfunction()

include(conformance/Data.cmake)
get_property(backends GLOBAL PROPERTY GPUMAT_BACKENDS)
if(CMAKE_CROSSCOMPILING_EMULATOR)
    add_subdirectory(cross)
    return()
endif()

# The stand-ins go first, since they set their backends' environments.
file(GLOB test_lists CONFIGURE_DEPENDS standin/CMakeLists.txt)
file(GLOB other_lists CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER other_lists EXCLUDE REGEX "/(standin|bench|cross)/CMakeLists.txt$")
foreach(list IN LISTS test_lists other_lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
