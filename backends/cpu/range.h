/* Keeping sums within the range and precision of floats.
 *
 * A route does its work at full speed, and asks the processor afterwards whether anything
 * overflowed or underflowed. Only then does it take a slower way. An infinity or a NaN among the
 * data raises neither flag. */
#ifndef GPUMAT_CPU_RANGE_H
#define GPUMAT_CPU_RANGE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
enum { CPU_OVERFLOWED = 8, CPU_UNDERFLOWED = 16 };
#else
enum { CPU_OVERFLOWED = 4, CPU_UNDERFLOWED = 8 };
#endif

/* Sets the calling thread's two flags, and returns what they were. So a route swaps in 0, works,
 * and swaps back what it took. cpu_parallel_for brings its workers' flags to the caller. */
uint32_t cpu_swap_range_flags(uint32_t flags);

/* Moves a part of a long sum into its total, and leaves in the part what rounding kept out, as in
 * Kahan's summation. The error then grows only with the count of terms between two settlings. */
#define CPU_SETTLE(total, part)                                                                    \
    do {                                                                                           \
        const __typeof__(total) sum_ = (total) + (part), lost_ = (part) - (sum_ - (total));        \
        (total) = sum_;                                                                            \
        (part) = __builtin_expect_with_probability(isfinite(lost_), 1, 1.0) ? lost_ : 0;           \
    } while (0)

/* Multiplies floats of 4 or 8 bytes by 2 to a power. The two rows may be one. */
void cpu_scale_reals(char *to, const char *from, int64_t bytes, int64_t real_bytes, int power);

/* Whether any is within a factor of 2 to that power of overflowing, or is not finite. */
bool cpu_reals_near_overflow(const char *reals, int64_t bytes, int64_t real_bytes, int power);

#endif
