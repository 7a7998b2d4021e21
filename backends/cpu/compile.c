#include "compile.h"

#include "common/library.h"
#include "common/room.h"
#include "device.h"
#include "process.h"
#include "scratch.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Raise this with any change to the flags, here or in architecture.c: it keys the kernel cache. */
enum { FLAGS_VERSION = 2 };

static const char common_flags[] =
    "-std=gnu11 -pipe -fPIC -fopenmp-simd -fno-math-errno -fno-stack-protector "
    "-fno-semantic-interposition -fdiagnostics-color=never -Werror=implicit-function-declaration "
    "-Werror=incompatible-pointer-types -Werror=int-conversion -Werror=return-type";

/* Not -ffast-math, which assumes that there are no NaNs. Without trapping math, gcc 12 takes
 * (float)(int)-0.5f to be -0. */
static const char fast_math_flags[] = "-freciprocal-math -fno-signed-zeros -fno-trapping-math";

/* Fast math also reorders sums, unless the source holds vector math that this would ruin. */
static const char reordering_flags[] = "-fassociative-math";
static const char mark_of_ordered_sums[] = "gm_vm_mad_";

/* With no start files, no compiler can link in code that changes the process's float mode. */
static const char link_flags[] = "-shared -nostartfiles -Wl,-z,defs,-Bsymbolic -x c - -lm -o";

typedef struct command {
    const char *arguments[96];
    size_t count;
    char words[1024];
    size_t used;
} command;

typedef struct compilation {
    char compiler[PATH_MAX];
    const cpu_architecture *architecture;
    cpu_scratch scratch;
    command command;
} compilation;

/* Only for this plugin's own constant flags, which fit. */
static void add_flags(command *line, const char *flags)
{
    char *copy = strcpy(line->words + line->used, flags), *rest; // NOLINT(*strcpy): they fit
    line->used += strlen(flags) + 1;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        line->arguments[line->count++] = word;
}

static void add_architecture(command *line, const cpu_architecture *architecture)
{
    if (architecture->base) add_architecture(line, architecture->base);
    add_flags(line, architecture->flags);
}

static void write_command(compilation *job, const gpumat_compile_request *request)
{
    const uint32_t flags = request->flags;
    command *line = &job->command;
    line->arguments[line->count++] = job->compiler;
    add_flags(line, common_flags);
    add_architecture(line, job->architecture);
    add_flags(line, flags & GPUMAT_COMPILE_DEBUG ? "-O0 -g" : "-O3");
    add_flags(line, flags & (GPUMAT_COMPILE_CONTRACT | GPUMAT_COMPILE_FAST_MATH)
                        ? "-ffp-contract=fast"
                        : "-ffp-contract=off");
    if (flags & GPUMAT_COMPILE_FAST_MATH) add_flags(line, fast_math_flags);
    if (flags & GPUMAT_COMPILE_FAST_MATH && !strstr(request->source, mark_of_ordered_sums))
        add_flags(line, reordering_flags);
    add_flags(line, link_flags);
    line->arguments[line->count++] = job->scratch.library;
}

static gpumat_status find_compiler(const gpumat_backend_settings *settings, char path[PATH_MAX],
                                   gpumat_error *error)
{
    const char *chosen = settings ? settings->c_compiler : NULL;
    if (chosen && *chosen) {
        if (cpu_process_find(chosen, path)) return GPUMAT_OK;
        return gpumat_error_set(error, GPUMAT_UNAVAILABLE,
                                "the C compiler '%s' was not found: set GPUMAT_CC to the name or "
                                "path of gcc or clang",
                                chosen);
    }
    if (cpu_process_find("cc", path) || cpu_process_find("gcc", path) ||
        cpu_process_find("clang", path))
        return GPUMAT_OK;
    return gpumat_error_set(error, GPUMAT_UNAVAILABLE,
                            "no C compiler was found: looked for cc, gcc and clang in PATH; "
                            "install one, or set GPUMAT_CC");
}

/* A chosen compiler is taken to be for this machine, unless it is named after the other. */
static gpumat_status find_cross_compiler(const gpumat_backend_settings *settings, compilation *job,
                                         gpumat_error *error)
{
    const char *name = job->architecture->cross_compiler;
    if (settings->c_compiler &&
        strncmp(basename(settings->c_compiler), name, strcspn(name, "-")) == 0)
        name = settings->c_compiler;
    if (cpu_process_find(name, job->compiler)) return GPUMAT_OK;
    return gpumat_error_set(error, GPUMAT_UNAVAILABLE,
                            "compiling for %s needs the C compiler '%s', which was not found",
                            job->architecture->name, name);
}

bool cpu_has_compiler(const gpumat_backend_settings *settings)
{
    char path[PATH_MAX];
    gpumat_error ignored;
    return find_compiler(settings, path, &ignored) == GPUMAT_OK;
}

gpumat_library_info cpu_describe_compiler(const gpumat_backend_settings *settings)
{
    gpumat_library_info info = library_row("C compiler", GPUMAT_LIBRARY_COMPILER);
    char path[PATH_MAX];
    gpumat_error error;
    if (find_compiler(settings, path, &error) != GPUMAT_OK) {
        LIBRARY_WRITE(info.reason, "%s", error.message);
        return info;
    }
    LIBRARY_WRITE(info.path, "%s", path);

    cpu_scratch files;
    if (cpu_scratch_create(&files, &error) != GPUMAT_OK) return info;
    const char *const arguments[] = {path, "--version", NULL};
    int wait_status;
    gpumat_binary words;
    if (cpu_process_run(arguments, "/dev/null", files.log, &wait_status) == 0 && wait_status == 0 &&
        cpu_read_file(files.log, &words)) {
        LIBRARY_WRITE(info.version, "%.*s", (int)strcspn(words.data, "\n"), (char *)words.data);
        free(words.data);
    }
    cpu_scratch_destroy(&files);
    return info;
}

gpumat_status cpu_identify_compiler(void *device, char *text, size_t capacity, gpumat_error *error)
{
    char path[PATH_MAX];
    const gpumat_status status =
        find_compiler(device ? ((cpu_device *)device)->settings : NULL, path, error);
    if (status != GPUMAT_OK) return status;
    struct stat facts;
    if (stat(path, &facts) != 0)
        return gpumat_error_set(error, GPUMAT_UNAVAILABLE, "cannot examine the C compiler %s: %s",
                                path, strerror(errno));
    (void)snprintf(text, capacity, "flags %d, %lld bytes, modified %lld.%09ld, %s", FLAGS_VERSION,
                   (long long)facts.st_size, (long long)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                   path);
    return GPUMAT_OK;
}

static gpumat_status report_failure(const compilation *job, int wait_status, gpumat_error *error)
{
    gpumat_binary log;
    if (cpu_read_file(job->scratch.log, &log) && log.size_bytes > 0)
        gpumat_error_format(error, GPUMAT_COMPILE_FAILED, "%s", (const char *)log.data);
    else if (WIFSIGNALED(wait_status))
        gpumat_error_format(error, GPUMAT_COMPILE_FAILED, "%s was ended by signal %d",
                            job->compiler, WTERMSIG(wait_status));
    else
        gpumat_error_format(error, GPUMAT_COMPILE_FAILED,
                            "%s made no library for %s, and exited with status %d", job->compiler,
                            job->architecture->name, WEXITSTATUS(wait_status));
    free(log.data);
    return GPUMAT_COMPILE_FAILED;
}

/* Linkers put the section headers last, so a library that holds them was written to its end. */
static bool is_whole_library(const gpumat_binary *binary, const cpu_architecture *architecture)
{
    const Elf64_Ehdr *header = binary->data;
    return binary->size_bytes >= sizeof *header && memcmp(header, ELFMAG, SELFMAG) == 0 &&
           header->e_machine == architecture->elf_machine &&
           header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) <= binary->size_bytes;
}

static gpumat_status run_compiler(compilation *job, const gpumat_compile_request *request,
                                  gpumat_binary *out_binary, gpumat_error *error)
{
    const cpu_scratch *files = &job->scratch;
    if (!cpu_write_file(files->source, request->source, strlen(request->source)))
        return gpumat_error_set(error, GPUMAT_IO_FAILED, "cannot write %s: %s", files->source,
                                strerror(errno));

    int wait_status;
    write_command(job, request);
    const int failure =
        cpu_process_run(job->command.arguments, files->source, files->log, &wait_status);
    if (failure)
        return gpumat_error_set(error, GPUMAT_UNAVAILABLE, "cannot run the C compiler %s: %s",
                                job->compiler, strerror(failure));
    if (wait_status != 0) return report_failure(job, wait_status, error);

    gpumat_binary library;
    if (!cpu_read_file(files->library, &library) && errno == ENOMEM)
        return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory for the compiled kernels");
    if (!is_whole_library(&library, job->architecture)) {
        free(library.data);
        return report_failure(job, wait_status, error);
    }
    *out_binary = library;
    return GPUMAT_OK;
}

gpumat_status cpu_compile(void *device, const gpumat_backend_settings *settings,
                          const gpumat_compile_request *request, gpumat_binary *out_binary,
                          gpumat_error *error)
{
    (void)device;
    compilation *job = calloc(1, sizeof *job);
    if (!job) return gpumat_error_set(error, GPUMAT_NO_MEMORY, "no memory to run the C compiler");

    gpumat_status status = cpu_architecture_find(request->architecture, &job->architecture, error);
    if (status == GPUMAT_OK)
        status = cpu_architecture_is_foreign(job->architecture)
                     ? find_cross_compiler(settings, job, error)
                     : find_compiler(settings, job->compiler, error);
    if (status == GPUMAT_OK) status = cpu_scratch_create(&job->scratch, error);
    if (status == GPUMAT_OK) {
        status = run_compiler(job, request, out_binary, error);
        cpu_scratch_destroy(&job->scratch);
        if (status != GPUMAT_OK && check_temporary_room(error) != GPUMAT_OK) status = error->status;
    }
    free(job);
    return status;
}
