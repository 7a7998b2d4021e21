# The example llama, on a tiny random model.
if(NOT TARGET llama)
    return()
endif()
gpumat_add_suites(gpumat-llama-tests suites helpers/random_model.c helpers/reference.c
                  ../tool/helpers/run.c)
add_dependencies(gpumat-llama-tests llama)

# After a failure the program exits without freeing what it holds.
set(environment_of_usage LSAN_OPTIONS=detect_leaks=0)
foreach(suite IN LISTS suites)
    gpumat_add_test(example/llama/${suite} cpu COMMAND gpumat-llama-tests ${suite}
                    ENVIRONMENT ${environment_of_${suite}})
endforeach()

# The other tests would compile as many kernels again, and those have conformance suites of their own.
set(tests forward.greedy_to_the_end_of_the_context)
if(GPUMAT_FULL_TESTS)
    set(tests forward)
endif()
list(REMOVE_ITEM backends cpu)
foreach(backend IN LISTS backends)
    gpumat_add_test(example/llama/forward ${backend} COMMAND gpumat-llama-tests ${tests})
endforeach()
