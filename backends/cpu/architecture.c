#include "architecture.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { X86_64, X86_64_V2, X86_64_V3, X86_64_V4, AARCH64, ARCHITECTURE_COUNT };

/* Features are spelled out, since compilers before 2021 lack -march=x86-64-v2 and its like. */
static const cpu_architecture architectures[ARCHITECTURE_COUNT] = {
    {"x86-64", "baseline", "-march=x86-64 -mtune=generic", "x86_64-linux-gnu-gcc", EM_X86_64,
     CPU_SIMD_BASELINE, NULL},
    {"x86-64-v2", "sse4", "-msse4.2 -mpopcnt -mcx16", "x86_64-linux-gnu-gcc", EM_X86_64,
     CPU_SIMD_BASELINE, &architectures[X86_64]},
    {"x86-64-v3", "avx2", "-mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -mmovbe",
     "x86_64-linux-gnu-gcc", EM_X86_64, CPU_SIMD_AVX2, &architectures[X86_64_V2]},
    {"x86-64-v4", "avx512", "-mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl",
     "x86_64-linux-gnu-gcc", EM_X86_64, CPU_SIMD_AVX512, &architectures[X86_64_V3]},
    {"aarch64", "neon", "-march=armv8-a", "aarch64-linux-gnu-gcc", EM_AARCH64, CPU_SIMD_BASELINE,
     NULL},
};

#if defined(__x86_64__)
#include <cpuid.h>

enum { PORTABLE = X86_64 };
static const char isa_names[] = "baseline, sse4, avx2 or avx512";

static bool has_features(unsigned leaf, unsigned ecx_bits)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & ecx_bits) == ecx_bits;
}

/* __builtin_cpu_supports also checks that the system saves the wider registers. */
static int detect(void)
{
    if (!has_features(1, bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B)) return X86_64;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2") || !has_features(1, bit_FMA | bit_F16C | bit_MOVBE) ||
        !has_features(0x80000001, bit_LZCNT))
        return X86_64_V2;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512cd") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return X86_64_V3;
    return X86_64_V4;
}

/* Skylake, Cascade Lake and Cooper Lake servers hold a streamed line until memory has it, so a core
 * writes no faster than through the cache. They are all family 6, model 0x55. */
bool cpu_gains_by_streaming(void)
{
    enum { FAMILY_AND_MODEL = 0xfff0ff0, SKYLAKE_SERVER = 0x50650 };
    unsigned signature, ebx, ecx, edx;
    return __get_cpuid(1, &signature, &ebx, &ecx, &edx) &&
           (signature & FAMILY_AND_MODEL) != SKYLAKE_SERVER;
}
#else
enum { PORTABLE = AARCH64 };
static const char isa_names[] = "baseline or neon";

static int detect(void)
{
    return AARCH64;
}

/* Arm cores notice runs of whole lines by themselves. */
bool cpu_gains_by_streaming(void)
{
    return false;
}
#endif

bool cpu_architecture_is_foreign(const cpu_architecture *architecture)
{
    return architecture->elf_machine != architectures[PORTABLE].elf_machine;
}

gpumat_status cpu_architecture_find(const char *name, const cpu_architecture **out_architecture,
                                    gpumat_error *error)
{
    if (!name || !*name) name = architectures[PORTABLE].name;
    for (size_t i = 0; i < ARCHITECTURE_COUNT; i++) {
        *out_architecture = &architectures[i];
        if (strcmp(name, architectures[i].name) == 0) return GPUMAT_OK;
    }
    return gpumat_error_set(error, GPUMAT_INVALID,
                            "unknown cpu architecture '%s': use x86-64, x86-64-v2, x86-64-v3, "
                            "x86-64-v4 or aarch64",
                            name);
}

gpumat_status cpu_architecture_choose(const cpu_architecture **out_architecture,
                                      gpumat_error *error)
{
    const int best = detect();
    const char *cap = getenv("GPUMAT_CPU_ISA");
    if (!cap || !*cap) cap = architectures[best].isa;
    if (strcasecmp(cap, "baseline") == 0) cap = architectures[PORTABLE].isa;
    for (int i = 0; i < ARCHITECTURE_COUNT; i++) {
        if (cpu_architecture_is_foreign(&architectures[i])) continue;
        *out_architecture = &architectures[i < best ? i : best];
        if (strcasecmp(cap, architectures[i].isa) == 0) return GPUMAT_OK;
    }
    return gpumat_error_set(error, GPUMAT_INVALID, "GPUMAT_CPU_ISA is '%s', but must be %s", cap,
                            isa_names);
}
