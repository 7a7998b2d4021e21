#include "caller/support/workloads.h"

#include "scenarios/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void run_list(scenario_list list, gpumat_stream *stream, gpumat_dtype dtype, int64_t side)
{
    const char *path = test_path("file");
    for (const scenario *item = scenario_first(list); item; item = item->next) {
        scenario_fixture t = {.stream = stream, .dtype = dtype, .side = side, .path = path};
        OK(fixture_set_up(&t));
        gpumat_status status = item->run(&t);
        if (status == GPUMAT_OK) status = gpumat_stream_sync(stream);
        const bool is_refused = status == GPUMAT_UNSUPPORTED || status == GPUMAT_INVALID;
        const bool may_lack_type =
            dtype == GPUMAT_COMPLEX64 || (dtype == GPUMAT_F64 && strstr(item->name, "quantised"));
        EXPECT(status == GPUMAT_OK || status == GPUMAT_UNAVAILABLE || (is_refused && may_lack_type),
               "%s in %s: %s", item->name, gpumat_dtype_name(dtype), gpumat_last_error()->message);
        fixture_tear_down(&t);
    }
}

void run_operations(gpumat_stream *stream, gpumat_dtype dtype, int64_t side)
{
    run_list(OPERATIONS, stream, dtype, side);
}

void run_services(gpumat_stream *stream)
{
    run_list(SERVICES, stream, GPUMAT_F32, 6);
}

gpumat_status run_statements(gpumat_runtime *runtime, const char *statements, float *out_result)
{
    char *source = NULL;
    if (asprintf(&source,
                 "GM_KERNEL void run(gm_index1 i, GM_INOUT(float, 1) y)\n"
                 "{ float v = gm_at1(y, i); %s gm_at1(y, i) = v; }\n",
                 statements) < 0)
        return GPUMAT_NO_MEMORY;
    gpumat_stream *stream = gpumat_default_stream(runtime);
    gpumat_module *module = NULL;
    gpumat_kernel *kernel = NULL;
    gpumat_array *y = NULL;
    *out_result = 1;

    gpumat_status status = gpumat_module_compile(runtime, source, NULL, &module);
    if (status == GPUMAT_OK) status = gpumat_module_kernel(module, "run", &kernel);
    if (status == GPUMAT_OK)
        status = gpumat_array_from_host(stream, GPUMAT_F32, GPUMAT_SHAPE(1), out_result,
                                        sizeof *out_result, &y);
    if (status == GPUMAT_OK)
        status = gpumat_launch(stream, kernel, GPUMAT_SHAPE(1), GPUMAT_ARGS(y));
    if (status == GPUMAT_OK)
        status = gpumat_array_to_host(stream, y, out_result, sizeof *out_result);
    gpumat_array_destroy(y);
    gpumat_module_destroy(module);
    free(source);
    return status;
}

gpumat_status run_new_kernel(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char statements[128];
    (void)snprintf(statements, sizeof statements, "if ((int64_t)v != %lld%09ld) v *= 2;",
                   (long long)now.tv_sec, now.tv_nsec);

    const gpumat_runtime_options options = {sizeof options, .cache_dir = "off"};
    gpumat_runtime *runtime = NULL;
    TRY(gpumat_runtime_create(&options, &runtime));
    float result = 0;
    const gpumat_status status = run_statements(runtime, statements, &result);
    gpumat_runtime_destroy(runtime);
    return status == GPUMAT_OK && result != 2 ? GPUMAT_MISMATCH : status;
}
