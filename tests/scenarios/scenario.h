/* A scenario for each family of calls, which the tests of faults and the support table both run.
 * Nothing here asserts: every failure comes back as a status. */
#ifndef GPUMAT_TESTS_SCENARIO_H
#define GPUMAT_TESTS_SCENARIO_H

#include <gpumat/gpumat.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const gpumat_status tried = (call);                                                        \
        if (tried != GPUMAT_OK) return tried;                                                      \
    } while (0)

typedef struct scenario_fixture {
    /* Give these, and zero the rest. The path is of a file that may be written. */
    gpumat_stream *stream;
    gpumat_dtype dtype;
    int64_t side;
    const char *path;

    /* [side, side]. x is symmetric and definite. The result goes to y, which starts as x. */
    gpumat_array *x, *y;

    /* What a scenario makes, for fixture_tear_down to destroy. */
    gpumat_array *arrays[3];
    gpumat_sparse *sparse[2];
    gpumat_plan *plan;
    gpumat_packed *packed;
    gpumat_packed_conv *packed_conv;
    gpumat_module *module;
    gpumat_pack *pack;
    gpumat_graph *graph;
    gpumat_stream *other_stream;
    gpumat_event *event;
    gpumat_pinned *pinned;
    gpumat_safetensors *tensors;
    gpumat_gguf *model;
    gpumat_runtime *other_runtime;
} scenario_fixture;

gpumat_status fixture_set_up(scenario_fixture *t);
void fixture_tear_down(scenario_fixture *t);

/* An array of `side` elements. */
gpumat_status fixture_create_line(const scenario_fixture *t, gpumat_dtype dtype,
                                  gpumat_array **out_line);

/* Those that compute, and those that do the rest, for f32 alone. */
typedef enum scenario_list { OPERATIONS, SERVICES, SCENARIO_LIST_COUNT } scenario_list;

typedef struct scenario {
    const char *name;
    gpumat_status (*run)(scenario_fixture *t);
    const char *file;
    int line;
    struct scenario *next;
} scenario;

/* A list is in the order of its files' names, and then of their lines. */
const scenario *scenario_first(scenario_list list);
void scenario_register(scenario_list list, scenario *item);

#define SCENARIO(list, function, name)                                                             \
    static gpumat_status function(scenario_fixture *t);                                            \
    __attribute__((constructor)) static void register_##function(void)                             \
    {                                                                                              \
        static scenario item = {name, function, __FILE__, __LINE__, NULL};                         \
        scenario_register(list, &item);                                                            \
    }                                                                                              \
    static gpumat_status function(scenario_fixture *t)

/* OPERATION_SCENARIO(function, name) { ... } runs with the fixture `t`, and has a row of that name
 * in the support table. */
#define OPERATION_SCENARIO(function, name) SCENARIO(OPERATIONS, function, name)
#define SERVICE_SCENARIO(function, name) SCENARIO(SERVICES, function, name)

#endif
