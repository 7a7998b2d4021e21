/* Which route an operation takes, as the debug log tells it. */
#include "support/test.h"

#include <stdio.h>
#include <string.h>

enum { LINE_BYTES = 256 };

static void keep_plan(void *line, gpumat_log_level level, const char *category, const char *message)
{
    if (level == GPUMAT_LOG_DEBUG && strcmp(category, "plan") == 0)
        (void)snprintf(line, LINE_BYTES, "%s", message);
}

/* With no route given, either will do. */
static void expect_route(const char *line, const char *operation, const char *route)
{
    char wanted[LINE_BYTES];
    (void)snprintf(wanted, sizeof wanted, "%s: %s", operation, route ? route : "");
    EXPECT(strstr(line, wanted), "'%s' is missing from: %s", wanted, line);
}

/* Which routes another's plugin has is its own affair. */
static const char *default_route(void)
{
    if (!test_backend_is_ours()) return NULL;
    return test_backend_is("cpu") ? "native route" : "portable kernel";
}

TEST_EACH(native_routes_serve_unless_they_are_switched_off, 2)
{
    char line[LINE_BYTES] = "";
    const gpumat_runtime_options options = {.size_bytes = sizeof options,
                                            .portable_only = _i ? GPUMAT_ON : GPUMAT_OFF,
                                            .log_level = GPUMAT_LOG_DEBUG,
                                            .log_handler = keep_plan,
                                            .log_user = line};
    gpumat_runtime *runtime;
    OK(gpumat_runtime_create(&options, &runtime));
    const char *route = _i ? "portable kernel" : default_route();
    gpumat_stream *s = gpumat_default_stream(runtime);
    gpumat_array *a, *b, *whole;
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(4, 4), &a));
    OK(gpumat_array_create(s, GPUMAT_F32, GPUMAT_SHAPE(4, 4), &b));
    OK(gpumat_array_create(s, GPUMAT_I32, GPUMAT_SHAPE(4, 4), &whole));

    OK(gpumat_fill(s, GPUMAT_ARG(1.5), a));
    expect_route(line, "fill", route);
    OK(gpumat_copy(s, a, b));
    expect_route(line, "copy", route);
    OK(gpumat_add(s, a, b, b));
    expect_route(line, "add", route);
    OK(gpumat_matmul(s, b, b, a));
    const bool may_use_library = !_i && gpumat_runtime_device(runtime)->kind != GPUMAT_DEVICE_CPU;
    expect_route(line, "matmul", may_use_library ? NULL : route);
    OK(gpumat_cast(s, a, whole));
    expect_route(line, "cast", route);

    int32_t result[16];
    OK(gpumat_array_to_host(s, whole, result, sizeof result));
    for (size_t i = 0; i < LENGTH(result); i++) ck_assert_int_eq(result[i], 36);
    gpumat_array_destroy(a), gpumat_array_destroy(b), gpumat_array_destroy(whole);
    gpumat_runtime_destroy(runtime);
}
