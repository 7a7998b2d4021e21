/* Compiles an image's source for the host, unless the cache has it. */
#include "cache.h"
#include "engine/engine.h"

#include <dlfcn.h>
#include <errno.h>
#include <gpumat/kernel.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern const gpumat_source_file standin_dialect[];

/* A GPU faults on a misaligned access, so here one traps. */
#define OPTIONS                                                                                    \
    "-std=c++17", "-O1", "-w", "-Wno-narrowing", "-pipe", "-fPIC", "-shared", "-nostdlib",         \
        "-fvisibility=hidden", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",          \
        "-fno-strict-aliasing", "-fno-asynchronous-unwind-tables", "-fno-stack-protector",         \
        "-fsigned-char", "-fno-math-errno", "-ffp-contract=off", "-fsanitize=alignment",           \
        "-fsanitize-undefined-trap-on-error"

/* VkFFT 1.3 uses HIP's operators on pairs, and wraps each buffer's pointer in a struct, where the
 * stand-in would not know it for one. The aliases have the same bytes. */
static const char for_vkfft[] =
    "template <class T> T operator+(T a, T b) { a.x += b.x, a.y += b.y; return a; }\n"
    "template <class T> T operator-(T a, T b) { a.x -= b.x, a.y -= b.y; return a; }\n"
    "template <class T> T operator-(T a) { a.x = -a.x, a.y = -a.y; return a; }\n"
    "template <class T> T operator*(T a, decltype(a.x) b) { a.x *= b, a.y *= b; return a; }\n"
    "template <class T> using standin_input = const T *;\n"
    "template <class T> using standin_output = T *;\n"
    "#define Inputs standin_input\n"
    "#define Outputs standin_output\n";

static void write_rest(const char *source, FILE *file)
{
    const char *entry = strstr(source, "Outputs<") ? strstr(source, "extern \"C\"") : NULL;
    if (entry && strstr(entry, "VkFFT_main"))
        (void)fprintf(file, "%.*s%s%s\n", (int)(entry - source), source, for_vkfft, entry);
    else
        (void)fprintf(file, "%s\n", source);
}

/* Shared memory that a launch sizes is given the largest size. VkFFT and the prelude each declare
 * it once. */
static void write_with_sized_shared(const char *source, FILE *file)
{
    static const char opening[] = "extern __shared__ ";
    const char *found = strstr(source, opening), *end = found ? strstr(found, "[]") : NULL;
    if (end) {
        const char *rest = found + strlen(opening);
        (void)fprintf(file, "%.*s __align__(16) __shared__ %.*s[%d]", (int)(found - source), source,
                      (int)(end - rest), rest, LAUNCH_SHARED_BYTES);
    }
    write_rest(end ? end + strlen("[]") : source, file);
}

/* Few sources need the instructions, which take time to compile. */
static void write_dialect(const char *source, FILE *file)
{
    const bool has_instructions = strstr(source, "#define GM_TILES 1") != NULL;
    if (has_instructions)
        (void)fprintf(file, "#define STANDIN_TILE_SKEW %.2ff\n", machine_skew("tiles"));
    for (const gpumat_source_file *part = standin_dialect; part->name; part++)
        if (has_instructions || !strstr(part->name, "instructions")) (void)fputs(part->text, file);
}

static char *write_source(const char *names, const char *source)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = open_memstream(&text, &bytes);
    if (!file) return NULL;
    write_dialect(source, file);
    (void)fputs("#line 1 \"source\"\n", file);
    write_with_sized_shared(source, file);
    for (int length; (length = (int)strcspn(names, " \n")) > 0; names += length + 1)
        (void)fprintf(file, "STANDIN_EXPORT(%.*s)\n", length, names);
    return fclose(file) == 0 ? text : NULL;
}

/* The compiler's messages go to standard error. It gets an environment of its own, since a test may
 * have emptied PATH to hide a compiler from gpumat. */
static void compile(const char *text, const cache_path *library)
{
    const cache_path source = cache_scratch("cpp"), output = cache_scratch("so");
    if (!cache_write(&source, text)) return;
    const char *const command[] = {STANDIN_CXX, vendor.compiler_macro,
                                   OPTIONS,     source.text,
                                   "-o",        output.text,
                                   "-lm",       "-lc",
                                   "-lgcc",     NULL};
    const char *const environment[] = {"PATH=" STANDIN_PATH, NULL};
    pid_t child;
    if (posix_spawn(&child, command[0], NULL, NULL, (char *const *)command,
                    (char *const *)environment) == 0) {
        int status = 0;
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
        if (status == 0) (void)rename(output.text, library->text);
    }
    unlink(source.text);
}

void *build_for_host(const char *names, const char *source)
{
    char *restated = assembly_restate(source);
    char *text = restated ? write_source(names, restated) : NULL;
    free(restated);
    if (!text) return NULL;
    /* The macro also keeps the two drivers, each with its own lock, from sharing a library. */
    const char *const key_parts[] = {vendor.compiler_macro, STANDIN_CXX, OPTIONS, text};
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key_parts / sizeof *key_parts; i++)
        key = cache_hash(key, key_parts[i]);

    const cache_path library = cache_entry(key, "so");
    if (access(library.text, R_OK) != 0) compile(text, &library);
    free(text);
    return dlopen(library.text, RTLD_NOW | RTLD_LOCAL);
}
