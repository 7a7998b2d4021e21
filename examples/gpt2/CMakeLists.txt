find_path(CJSON_INCLUDE_DIR cjson/cJSON.h)
find_library(CJSON_LIBRARY cjson)
if(NOT CJSON_INCLUDE_DIR OR NOT CJSON_LIBRARY)
    gpumat_leave_out("the example gpt2" "cJSON was not found")
    return()
endif()

# The tests and the benchmarks link these too.
add_library(gpt2-parts STATIC config.c folder.c model.c pass.c vocabulary.c)
target_include_directories(gpt2-parts INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(gpt2-parts SYSTEM PRIVATE ${CJSON_INCLUDE_DIR})
target_link_libraries(gpt2-parts PUBLIC text-parts PRIVATE ${CJSON_LIBRARY})

add_executable(gpt2 main.c)
target_link_libraries(gpt2 PRIVATE gpt2-parts)
