/* Compiling with the driver's compiler, and loading the result.
 *
 * Code for an open device is the driver's own binary. OpenCL 1.2 has no binary that every device
 * takes, so code for no device in particular is its source, checked, behind a tag. So is code for a
 * driver whose binaries cost more than they save. */
#include "common/address_space.h"
#include "opencl.h"

#include "common/room.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char source_tag[] = "/* gpumat: OpenCL C */\n";

/* Source is OpenCL C 1.2, unless it holds a part of the prelude that gains by a later one. */
static const char *choose_version(const opencl_properties *properties, const char *source,
                                  size_t bytes)
{
    static const char fence[] = "//@ GM_DEVICE_FENCE", shuffle[] = "//@ GM_SHUFFLE";
    const bool gains =
        memmem(source, bytes, fence, strlen(fence)) ||
        (properties->has_shuffles && memmem(source, bytes, shuffle, strlen(shuffle)));
    if (!gains || !properties->later_c) return "1.2";
    return properties->later_c == 2 ? "2.0" : "3.0";
}

static cl_int build(const opencl_properties *properties, cl_program program, const char *version,
                    uint32_t flags)
{
    /* Fast math stops short of -cl-fast-relaxed-math, which also assumes that nothing is NaN. */
    const char *math = flags & GPUMAT_COMPILE_FAST_MATH ? "-cl-unsafe-math-optimizations"
                       : properties->rounds_division    ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                                        : "";
    char options[256];
    (void)snprintf(options, sizeof options, "-cl-std=CL%s -cl-kernel-arg-info -w %s %s", version,
                   math, flags & GPUMAT_COMPILE_DEBUG ? "-cl-opt-disable" : "");
    return cl.clBuildProgram(program, 1, &properties->id, options, NULL, NULL);
}

/* The prelude marks what a device lacks as unavailable. Of the pages that follow, this keeps the
 * place and the reason. */
static void report_lack(const char *log, const char *reason, gpumat_error *error)
{
    const char *place = reason;
    while (place > log && place[-1] != '\n') place--;
    if (strncmp(place, "error: ", strlen("error: ")) == 0) place += strlen("error: ");
    const char *end = strstr(place, ": ");
    gpumat_error_format(error, GPUMAT_UNSUPPORTED, "%.*s: %.*s",
                        (int)(end && end < reason ? end - place : 0), place,
                        (int)strcspn(reason, "\n"), reason);
}

static gpumat_status report_log(const opencl_properties *properties, cl_program program,
                                gpumat_error *error)
{
    size_t bytes = 0;
    cl.clGetProgramBuildInfo(program, properties->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        cl.clGetProgramBuildInfo(program, properties->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const char *lack = log ? strstr(log, "unavailable: this needs") : NULL;
    if (lack)
        report_lack(log, lack + strlen("unavailable: "), error);
    else
        gpumat_error_format(error, GPUMAT_COMPILE_FAILED, "%s",
                            log && log[0] ? log : "the OpenCL compiler failed, and gave no reason");
    free(log);
    return error->status;
}

static gpumat_status require_compiler(const opencl_properties *properties, gpumat_error *error)
{
    if (properties->info.has_compiler) return GPUMAT_OK;
    return gpumat_error_set(error, GPUMAT_UNAVAILABLE, "the OpenCL driver of %s has no compiler",
                            properties->info.name);
}

/* PoCL compiles in its cache. */
static gpumat_status check_cache_room(gpumat_error *error)
{
    static const char setting[] = "POCL_CACHE_DIR";
    const char *folder = secure_getenv(setting), *home = secure_getenv("HOME");
    char usual[PATH_MAX];
    (void)snprintf(usual, sizeof usual, "%s/.cache", home ? home : "");
    if (!folder) folder = secure_getenv("XDG_CACHE_HOME");
    return check_room(folder ? folder : usual, setting, error);
}

/* The caller releases the program, after a failure too. */
static gpumat_status build_source(const opencl_properties *properties, cl_context context,
                                  const char *source, size_t source_bytes, uint32_t flags,
                                  cl_program *out_program, gpumat_error *error)
{
    gpumat_status status = require_compiler(properties, error);
    if (status == GPUMAT_OK && properties->compiles_at_launch) status = check_cache_room(error);
    if (status == GPUMAT_OK)
        status = check_address_space(COMPILER_BYTES, "the OpenCL compiler", error);
    if (status != GPUMAT_OK) return status;

    /* Contraction is on unless the source says otherwise: no build option turns it off. */
    const bool contracts = flags & (GPUMAT_COMPILE_CONTRACT | GPUMAT_COMPILE_FAST_MATH);
    const char *texts[] = {contracts ? "#line 1\n" : "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n",
                           source_bytes ? source : "\n"};
    const size_t lengths[] = {0, source_bytes}; /* 0: up to the terminator */
    cl_int code;
    *out_program = cl.clCreateProgramWithSource(context, 2, texts, lengths, &code);
    if (code != CL_SUCCESS) return opencl_check(code, "clCreateProgramWithSource", error);

    code = build(properties, *out_program, choose_version(properties, source, source_bytes), flags);
    if (code == CL_BUILD_PROGRAM_FAILURE) return report_log(properties, *out_program, error);
    return opencl_check(code, "clBuildProgram", error);
}

static gpumat_status build_binary(const opencl_device *device, const gpumat_binary *binary,
                                  uint32_t flags, cl_program *out_program, gpumat_error *error)
{
    const size_t table_bytes = opencl_parameter_table_bytes(binary);
    const size_t bytes = binary->size_bytes - table_bytes;
    const unsigned char *data = (const unsigned char *)binary->data + table_bytes;
    cl_int code;
    *out_program = cl.clCreateProgramWithBinary(device->context, 1, &device->properties->id, &bytes,
                                                &data, NULL, &code);
    if (code != CL_SUCCESS) return opencl_check(code, "clCreateProgramWithBinary", error);
    return opencl_check(build(device->properties, *out_program, "1.2", flags), "clBuildProgram",
                        error);
}

/* A user's context may hold several devices, and the program has a place for each one's binary. */
static gpumat_status read_binary(const opencl_device *device, cl_program program,
                                 gpumat_binary *out_binary, gpumat_error *error)
{
    cl_device_id ids[OPENCL_MAX_DEVICES];
    size_t sizes[OPENCL_MAX_DEVICES] = {0}, ids_bytes = 0;
    gpumat_status status = OPENCL_CALL(error, clGetProgramInfo, program, CL_PROGRAM_DEVICES,
                                       sizeof ids, ids, &ids_bytes);
    const size_t count = ids_bytes / sizeof ids[0];
    if (status == GPUMAT_OK)
        status = OPENCL_CALL(error, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES,
                             count * sizeof sizes[0], sizes, NULL);
    if (status != GPUMAT_OK) return status;

    size_t own = 0;
    while (own + 1 < count && ids[own] != device->properties->id) own++;
    if (sizes[own] == 0) return GPUMAT_OK;

    unsigned char *places[OPENCL_MAX_DEVICES] = {0};
    places[own] = malloc(sizes[own]);
    if (!places[own])
        return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for %zu bytes of compiled code",
                                sizes[own]);
    status = OPENCL_CALL(error, clGetProgramInfo, program, CL_PROGRAM_BINARIES,
                         count * sizeof places[0], places, NULL);
    gpumat_binary binary = {places[own], sizes[own]};
    if (status == GPUMAT_OK && !opencl_prefix_parameters(program, &binary))
        status = gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for compiled code");
    if (status == GPUMAT_OK)
        *out_binary = binary;
    else
        free(binary.data);
    return status;
}

static gpumat_status tag_source(const char *source, gpumat_binary *out_binary, gpumat_error *error)
{
    char *text;
    const int length = asprintf(&text, "%s%s", source_tag, source);
    if (length < 0) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory to copy a source");
    *out_binary = (gpumat_binary){text, (size_t)length};
    return GPUMAT_OK;
}

/* Takes the program, so that loading its binary need not build again. */
static void keep_fresh(opencl_device *device, cl_program program, const gpumat_binary *binary)
{
    void *copy = malloc(binary->size_bytes);
    if (copy) memcpy(copy, binary->data, binary->size_bytes);

    pthread_mutex_lock(&device->fresh_lock);
    cl_program stale = device->fresh_program;
    free(device->fresh_binary.data);
    device->fresh_program = program;
    device->fresh_binary = (gpumat_binary){copy, binary->size_bytes};
    pthread_mutex_unlock(&device->fresh_lock);
    if (stale) cl.clReleaseProgram(stale);
}

static cl_program take_fresh(opencl_device *device, const gpumat_binary *binary)
{
    cl_program program = NULL;
    pthread_mutex_lock(&device->fresh_lock);
    gpumat_binary *fresh = &device->fresh_binary;
    if (fresh->data && fresh->size_bytes == binary->size_bytes &&
        memcmp(fresh->data, binary->data, binary->size_bytes) == 0) {
        program = device->fresh_program;
        device->fresh_program = NULL;
        free(fresh->data);
        fresh->data = NULL;
    }
    pthread_mutex_unlock(&device->fresh_lock);
    return program;
}

static gpumat_status compile_for_device(opencl_device *device,
                                        const gpumat_compile_request *request,
                                        gpumat_binary *out_binary, gpumat_error *error)
{
    cl_program program = NULL;
    gpumat_status status = build_source(device->properties, device->context, request->source,
                                        strlen(request->source), request->flags, &program, error);
    if (status == GPUMAT_OK && !device->properties->compiles_at_launch)
        status = read_binary(device, program, out_binary, error);
    /* A driver need not give binaries. */
    if (status == GPUMAT_OK && !out_binary->data)
        status = tag_source(request->source, out_binary, error);

    if (status == GPUMAT_OK)
        keep_fresh(device, program, out_binary);
    else if (program)
        cl.clReleaseProgram(program);
    return status;
}

/* The first device with a compiler and f64, which the common target promises; else the first. */
static gpumat_status choose_checker(const gpumat_backend_settings *settings,
                                    const opencl_properties **out_properties, gpumat_error *error)
{
    const opencl_properties *other;
    for (int32_t i = 0; opencl_find_device(settings, i, &other, error) == GPUMAT_OK; i++) {
        if (!other->info.has_compiler || !other->info.has_f64) continue;
        *out_properties = other;
        return GPUMAT_OK;
    }
    return opencl_find_device(settings, 0, out_properties, error);
}

static gpumat_status compile_for_any(const gpumat_backend_settings *settings,
                                     const gpumat_compile_request *request,
                                     gpumat_binary *out_binary, gpumat_error *error)
{
    const opencl_properties *checker;
    cl_context context;
    gpumat_status status = choose_checker(settings, &checker, error);
    if (status != GPUMAT_OK && opencl_is_shut_out()) {
        gpumat_backend_log(settings, GPUMAT_LOG_WARNING, "kernel",
                           "no OpenCL compiler checks this source: %.900s", error->message);
        return tag_source(request->source, out_binary, error);
    }
    if (status == GPUMAT_OK) status = opencl_create_context(checker, &context, error);
    if (status != GPUMAT_OK) return status;

    cl_program program = NULL;
    status = build_source(checker, context, request->source, strlen(request->source),
                          request->flags, &program, error);
    if (program) cl.clReleaseProgram(program);
    cl.clReleaseContext(context);
    return status == GPUMAT_OK ? tag_source(request->source, out_binary, error) : status;
}

gpumat_status opencl_compile(void *device, const gpumat_backend_settings *settings,
                             const gpumat_compile_request *request, gpumat_binary *out_binary,
                             gpumat_error *error)
{
    *out_binary = (gpumat_binary){0};
    return device ? compile_for_device(device, request, out_binary, error)
                  : compile_for_any(settings, request, out_binary, error);
}

gpumat_status opencl_identify_compiler(void *device, char *text, size_t capacity,
                                       gpumat_error *error)
{
    const opencl_properties *properties = ((opencl_device *)device)->properties;
    (void)snprintf(text, capacity, "%s; %s", properties->info.name, properties->driver);
    return require_compiler(properties, error);
}

static gpumat_status rebuild(const opencl_device *device, const gpumat_binary *binary,
                             uint32_t flags, cl_program *out_program, gpumat_error *error)
{
    const size_t tag_bytes = sizeof source_tag - 1;
    if (binary->size_bytes < tag_bytes || memcmp(binary->data, source_tag, tag_bytes) != 0)
        return build_binary(device, binary, flags, out_program, error);
    return build_source(device->properties, device->context, (const char *)binary->data + tag_bytes,
                        binary->size_bytes - tag_bytes, flags, out_program, error);
}

gpumat_status opencl_load(void *device, const gpumat_binary *binary, uint32_t flags,
                          void **out_code, gpumat_error *error)
{
    opencl_code *code = calloc(1, sizeof *code);
    if (!code) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory to load a module");

    if (opencl_parameter_table_bytes(binary) > 0) {
        code->parameter_table = strdup(binary->data);
        if (!code->parameter_table)
            return free(code),
                   gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory to load a module");
    }
    code->program = take_fresh(device, binary);
    const gpumat_status status =
        code->program ? GPUMAT_OK : rebuild(device, binary, flags, &code->program, error);
    if (status != GPUMAT_OK) {
        opencl_unload(device, code);
        return status;
    }
    opencl_drain_at_exit();
    *out_code = code;
    return GPUMAT_OK;
}

void opencl_unload(void *device, void *code)
{
    (void)device;
    opencl_code *self = code;
    opencl_destroy_functions(self->functions);
    if (self->program) cl.clReleaseProgram(self->program);
    free(self->parameter_table);
    free(self);
}
