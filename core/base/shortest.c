/* Giulietti's Schubfach method. The reals that round to the float are scaled by a power of ten, so
 * that they span from 1 to 10. They then hold at most one multiple of ten, which is the shortest,
 * and otherwise one of the two integers beside the float. */
#include "base/shortest.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

enum { LEAST_POWER = -292, MOST_POWER = 324, WORDS = 15 };

/* The first 128 bits of each power of ten, plus one. */
static __uint128_t powers[MOST_POWER - LEAST_POWER + 1];
static pthread_once_t powers_once = PTHREAD_ONCE_INIT;

/* Of a long number, whose lowest word comes first. It has at least three. */
static __uint128_t leading_bits(const uint64_t *words)
{
    int top = WORDS - 1;
    while (words[top] == 0) top--;
    const int spare = __builtin_clzll(words[top]);
    return ((__uint128_t)words[top] << 64 | words[top - 1]) << spare |
           words[top - 2] >> 1 >> (63 - spare);
}

static void make_powers(void)
{
    uint64_t rising[WORDS] = {[2] = 1}, falling[WORDS] = {[WORDS - 1] = 1};
    for (int power = 0; power <= MOST_POWER; power++) {
        powers[power - LEAST_POWER] = leading_bits(rising) + 1;
        if (-power >= LEAST_POWER) powers[-power - LEAST_POWER] = leading_bits(falling) + 1;
        __uint128_t carry = 0, rest = 0;
        for (int i = 0; i < WORDS; i++) {
            carry = (__uint128_t)rising[i] * 5 + (carry >> 64);
            rising[i] = (uint64_t)carry;
            rest = rest % 5 << 64 | falling[WORDS - 1 - i];
            falling[WORDS - 1 - i] = (uint64_t)(rest / 5);
        }
    }
}

/* The top third of the product, made odd if it is not exact. */
static uint64_t scaled(uint64_t number, __uint128_t power)
{
    const __uint128_t low = (__uint128_t)(uint64_t)power * number;
    const __uint128_t high = (power >> 64) * number + (low >> 64);
    return (uint64_t)(high >> 64) | ((uint64_t)high > 1);
}

static decimal trimmed(uint64_t digits, int exponent)
{
    for (; digits % 10 == 0; digits /= 10) exponent++;
    return (decimal){digits, exponent};
}

/* The number is the significand times 2 to the exponent. */
static uint64_t significand_of(double value, binary_format format, int *out_exponent)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int field = (int)(bits >> 52), own = field > 0 ? field - 1075 : -1074;
    const int wanted = own + 53 - format.precision;
    *out_exponent = wanted > format.least_exponent ? wanted : format.least_exponent;
    return (bits % (UINT64_C(1) << 52) | (uint64_t)(field > 0) << 52) >> (*out_exponent - own);
}

decimal shortest_decimal(double value, binary_format format)
{
    (void)pthread_once(&powers_once, make_powers);
    int exponent;
    const uint64_t significand = significand_of(value, format, &exponent);
    /* Below a power of two, floats are half as far apart. */
    const bool is_lopsided =
        significand == UINT64_C(1) << (format.precision - 1) && exponent > format.least_exponent;

    /* The constants are log10(2), log10(4 / 3) and log2(10). */
    const int power = (exponent * 1262611 - (is_lopsided ? 524031 : 0)) >> 22;
    const int shift = exponent + (-power * 1741647 >> 19) + 1;
    const __uint128_t scale = powers[-power - LEAST_POWER];

    /* These are in quarters. A tie rounds to the even float, so an odd one lacks its ends. */
    const uint64_t exact = scaled(4 * significand << shift, scale), is_odd = significand % 2;
    const uint64_t least = scaled((4 * significand - 2 + is_lopsided) << shift, scale) + is_odd;
    const uint64_t most = scaled((4 * significand + 2) << shift, scale) - is_odd;

    const uint64_t below = exact / 4, tens = below / 10;
    if (tens > 0 && least <= 40 * tens) return trimmed(tens, power + 1);
    if (tens > 0 && 40 * (tens + 1) <= most) return trimmed(tens + 1, power + 1);
    const bool is_nearer_above = exact % 4 + below % 2 > 2;
    const bool goes_up = 4 * below < least || (4 * (below + 1) <= most && is_nearer_above);
    return trimmed(below + goes_up, power);
}
