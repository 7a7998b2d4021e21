# The tests and the benchmarks link these too.
add_library(llama-parts STATIC config.c model.c pass.c vocabulary.c)
target_include_directories(llama-parts INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(llama-parts PUBLIC text-parts m)

add_executable(llama main.c)
target_link_libraries(llama PRIVATE llama-parts)
