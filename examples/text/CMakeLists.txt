# What the language models share.
find_path(PCRE2_INCLUDE_DIR pcre2.h)
find_library(PCRE2_LIBRARY pcre2-8)
if(NOT PCRE2_INCLUDE_DIR OR NOT PCRE2_LIBRARY)
    gpumat_leave_out("the examples gpt2 and llama" "PCRE2 was not found")
    return()
endif()

add_library(text-parts STATIC options.c sampling.c story.c tokeniser.c)
target_include_directories(text-parts SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
target_link_libraries(text-parts PUBLIC gpumat::gpumat PRIVATE ${PCRE2_LIBRARY})
