/* Starting threads, waiting for them and timing them. */
#ifndef GPUMAT_CPU_THREAD_H
#define GPUMAT_CPU_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { CPU_LINE_BYTES = 64 };

/* Asks for some memory, which need not exist, to be brought into the cache. */
static inline void cpu_prefetch(uintptr_t address, int64_t bytes)
{
#pragma GCC unroll 4
    for (int64_t at = 0; at < bytes; at += CPU_LINE_BYTES)
        __builtin_prefetch((const void *)(address + (uintptr_t)at));
}

/* Starts a thread with a stack that any kernel fits, the process's affinity, no signal handling
 * and no floating-point traps. Returns 0 or an errno value. */
int cpu_thread_start(pthread_t *out_thread, const char *name, void *(*body)(void *), void *context);

/* Spins while *word is `value`, for a fraction of a millisecond at most. Tells if it changed. */
bool cpu_spin_while(const _Atomic uint32_t *word, uint32_t value);

/* Sleeps if *word is `value`, until woken. May also return for no reason. */
void cpu_sleep_while(_Atomic uint32_t *word, uint32_t value);
void cpu_wake(_Atomic uint32_t *word, uint32_t thread_count);

/* The rounding, denormal and trap settings of the calling thread. */
uint64_t cpu_float_mode(void);
void cpu_set_float_mode(uint64_t mode);

/* Nanoseconds, to within a factor of two, from a counter that takes no system call to read. */
int64_t cpu_rough_clock_ns(void);

#endif
