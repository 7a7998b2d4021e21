#include "ops/map/definitions.h"

enum {
    BOOLS = MAP_BOOLS,
    UNSIGNED = MAP_UNSIGNED,
    SIGNED = MAP_SIGNED,
    INTEGERS = MAP_INTEGERS,
    FLOATS = MAP_FLOATS,
    COMPLEX = MAP_COMPLEX,
    EXACT = BOOLS | INTEGERS,
    REALS = EXACT | FLOATS
};

#define STEP(NAME) NULL, GPUMAT_MAP_##NAME
#define IS(formula) formula, GPUMAT_MAP_OP_COUNT
#define UNARY_MATH(NAME, name) {#name, 1, FLOATS, STEP(NAME)},
#define BINARY_MATH(NAME, name) {#name, 2, FLOATS, STEP(NAME)},

/* A choice between two plain literals is an f64, so one is written as an f32, which yields. */
#define BOOST "1152921504606846976.0" /* 2^60, which makes any subnormal number normal */
#define OVER_ROOT_OF_BOOST "9.31322574615478515625e-10"
#define HYPERBOLIC "s = sinh(_gentle(x)); c = cosh(_gentle(x)); again = abs(x) > 80 ? c + c : 1;"
#define TURNED(re, im) "complex(" re " * cos(y) * again, y == 0 ? y : " im " * sin(y) * again)"

/* clang-format off */
const map_definition map_definitions[] = {
    /* ---- Arithmetic ---- */
    {"+", 2, BOOLS, STEP(OR)},
    {"+", 2, REALS, STEP(ADD)},
    {"+", 2, COMPLEX, IS("a, b, c, d -> complex(a + c, b + d)")},
    {"-", 2, INTEGERS | FLOATS, STEP(SUBTRACT)},
    {"-", 2, COMPLEX, IS("a, b, c, d -> complex(a - c, b - d)")},
    {"-", 1, INTEGERS, IS("x -> 0 - x")},
    {"-", 1, FLOATS, STEP(NEGATE)},
    {"-", 1, COMPLEX, IS("x, y -> complex(-x, -y)")},
    {"*", 2, BOOLS, STEP(AND)},
    {"*", 2, REALS, STEP(MULTIPLY)},
    {"*", 2, COMPLEX, IS("a, b, c, d -> complex(a * c - b * d, a * d + b * c)")},
    {"/", 2, FLOATS, STEP(DIVIDE)},
    /* Smith's method: dividing through by the larger part keeps squares from overflowing. A common
     * factor of 2^60 or 1/4 first takes both numbers away from the ends of the range. */
    {"/", 2, COMPLEX, IS("a, b, c, d -> wide = abs(c) >= abs(d);"
                         "f = abs(a) + abs(b) + abs(c) + abs(d) < 1e18 ? " BOOST " : 0.25f;"
                         "large = (wide ? c : d) * f; small = (wide ? d : c) * f;"
                         "p = (wide ? a : b) * f; q = (wide ? b : a) * f;"
                         "r = large == 0 ? large : small / large; s = large + small * r;"
                         "complex((p + q * r) / s, (wide ? q - p * r : p * r - q) / s)")},
    {"fma", 3, FLOATS, STEP(FMA)},

    /* ---- Division that rounds down, and its remainder ---- */
    {"_quotient", 2, INTEGERS, STEP(DIVIDE)},
    {"fmod", 2, INTEGERS, IS("x, y -> y == 0 ? y : x - _quotient(x, y) * y")},
    {"_overshot", 2, REALS, IS("r, y -> r != 0 && (r < 0) != (y < 0)")},
    {"//", 2, UNSIGNED, STEP(DIVIDE)},
    {"//", 2, SIGNED, IS("x, y -> _quotient(x, y) - _overshot(fmod(x, y), y)")},
    {"//", 2, FLOATS, IS("x, y -> r = fmod(x, y); q = (x - r) / y - _overshot(r, y); f = floor(q);"
                         "y == 0 ? x / y : q == 0 ? copysign(0, x / y) : q - f > 0.5 ? f + 1 : f")},
    {"%", 2, UNSIGNED, IS("x, y -> fmod(x, y)")},
    {"%", 2, SIGNED, IS("x, y -> r = fmod(x, y); _overshot(r, y) ? r + y : r")},
    {"%", 2, FLOATS, IS("x, y -> r = fmod(x, y);"
                        "r == 0 ? copysign(0, y) : _overshot(r, y) ? r + y : r")},

    /* ---- Comparisons ---- */
    {"==", 2, REALS, STEP(EQUAL)},
    {"==", 2, COMPLEX, IS("a, b, c, d -> a == c && b == d")},
    {"!=", 2, REALS, STEP(UNEQUAL)},
    {"!=", 2, COMPLEX, IS("a, b, c, d -> a != c || b != d")},
    {"<", 2, REALS, STEP(LESS)},
    {"<=", 2, REALS, STEP(AT_MOST)},
    {">", 2, REALS, IS("x, y -> y < x")},
    {">=", 2, REALS, IS("x, y -> y <= x")},
    {"min", 2, REALS, STEP(MIN)},
    {"max", 2, REALS, STEP(MAX)},
    {"clamp", 3, REALS, IS("x, low, high -> min(max(x, low), high)")},

    /* ---- Bits and truth ---- */
    {"&", 2, EXACT, STEP(AND)},
    {"|", 2, EXACT, STEP(OR)},
    {"^", 2, EXACT, STEP(XOR)},
    {"~", 1, BOOLS, IS("x -> x ^ true")},
    {"~", 1, INTEGERS, IS("x -> -x - 1")},
    {"<<", 2, INTEGERS, STEP(SHIFT_LEFT)},
    {">>", 2, INTEGERS, STEP(SHIFT_RIGHT)},

    /* ---- Signs, classes and rounding ---- */
    {"abs", 1, BOOLS | UNSIGNED, IS("x -> x")},
    {"abs", 1, SIGNED, IS("x -> max(x, -x)")},
    {"abs", 1, FLOATS, STEP(ABS)},
    {"abs", 1, COMPLEX, IS("x, y -> hypot(x, y)")},
    {"sign", 1, UNSIGNED, IS("x -> min(x, 1)")},
    {"sign", 1, SIGNED, IS("x -> clamp(x, -1, 1)")},
    {"sign", 1, FLOATS, IS("x -> x > 0 ? 1 : x < 0 ? -1 : abs(x)")},
    {"signbit", 1, FLOATS, IS("x -> copysign(1, x) < 0")},
    {"isnan", 1, REALS, IS("x -> x != x")},
    {"isnan", 1, COMPLEX, IS("x, y -> isnan(x) || isnan(y)")},
    {"isinf", 1, EXACT, IS("x -> x != x")},
    {"isinf", 1, FLOATS, IS("x -> abs(x) == inf")},
    {"isinf", 1, COMPLEX, IS("x, y -> isinf(x) || isinf(y)")},
    {"isfinite", 1, EXACT, IS("x -> x == x")},
    {"isfinite", 1, FLOATS, IS("x -> abs(x) < inf")},
    {"isfinite", 1, COMPLEX, IS("x, y -> isfinite(x) && isfinite(y)")},
    {"floor", 1, EXACT, IS("x -> x")},
    {"ceil", 1, EXACT, IS("x -> x")},
    {"trunc", 1, EXACT, IS("x -> x")},
    {"round", 1, INTEGERS, IS("x -> x")},
    {"round", 1, FLOATS, STEP(RINT)},

    /* ---- Powers, and the functions of real numbers ---- */
    {"_power", 2, INTEGERS, STEP(INTEGER_POWER)},
    {"pow", 2, INTEGERS, IS("x, n -> n < 0 && abs(x) != 1 ? 0 : _power(x, n)")},
    {"_square", 1, INTEGERS | FLOATS, IS("x -> x * x")},
    {"_cube", 1, INTEGERS | FLOATS, IS("x -> x * x * x")},
    {"rsqrt", 1, FLOATS, IS("x -> 1 / sqrt(x)")},
    {"sigmoid", 1, FLOATS, IS("x -> e = exp(-abs(x)); (x < 0 ? e : 1) / (1 + e)")},
    {"relu", 1, INTEGERS | FLOATS, IS("x -> max(x, 0)")},
    {"gelu", 1, FLOATS, IS("x -> 0.5 * x * erfc(x * -0.70710678118654752)")},
    {"silu", 1, FLOATS, IS("x -> x * sigmoid(x)")},
    GPUMAT_MAP_UNARY_MATH(UNARY_MATH)
    GPUMAT_MAP_BINARY_MATH(BINARY_MATH)

    /* ---- Complex numbers ---- */
    {"real", 1, REALS, IS("x -> x")},
    {"real", 1, COMPLEX, IS("x, y -> x")},
    {"imag", 1, REALS, IS("x -> false ? x : false")},
    {"imag", 1, COMPLEX, IS("x, y -> y")},
    {"conj", 1, REALS, IS("x -> x")},
    {"conj", 1, COMPLEX, IS("x, y -> complex(x, -y)")},
    {"angle", 1, FLOATS, IS("x -> atan2(0, x)")},
    {"angle", 1, COMPLEX, IS("x, y -> atan2(y, x)")},
    {"sqrt", 1, COMPLEX, IS("x, y -> is_small = abs(x) + abs(y) < 1; f = is_small ? " BOOST " : 0.25f;"
                            "root = sqrt(0.5 * (abs(x * f) + hypot(x * f, y * f)));"
                            "t = isinf(y) ? inf : root * (is_small ? " OVER_ROOT_OF_BOOST " : 2.0f);"
                            "u = t == 0 || isinf(y) ? t : abs(y) / (t + t);"
                            "complex(x < 0 ? u : t, copysign(x < 0 ? t : u, y))")},
    /* An exponential that could overflow is applied in two halves. */
    {"_gentle", 1, FLOATS, IS("x -> abs(x) > 80 ? 0.5 * x : x")},
    {"exp", 1, COMPLEX, IS("x, y -> e = exp(_gentle(x)); again = abs(x) > 80 ? e : 1;" TURNED("e", "e"))},
    {"sinh", 1, COMPLEX, IS("x, y ->" HYPERBOLIC TURNED("s", "c"))},
    {"cosh", 1, COMPLEX, IS("x, y ->" HYPERBOLIC TURNED("c", "s"))},
    /* A magnitude as a real part that is in range, times 2 to the imaginary part. */
    {"_size", 2, FLOATS, IS("x, y -> m = abs(x) + abs(y);"
                            "f = m < 1e-30 ? " BOOST " : m > 1e30 ? 0.25 : copysign(1, m);"
                            "complex(hypot(x * f, y * f),"
                            "        m < 1e-30 ? -60 : m > 1e30 ? 2 : copysign(0, m))")},
    {"log", 1, COMPLEX, IS("x, y -> s = _size(x, y);"
                           "complex(log(real(s)) + imag(s) * 0.6931471805599453, atan2(y, x))")},
    {"log2", 1, COMPLEX, IS("x, y -> s = _size(x, y);"
                            "complex(log2(real(s)) + imag(s), atan2(y, x) * 1.4426950408889634)")},
    {"log10", 1, COMPLEX, IS("x, y -> s = _size(x, y);"
                             "complex(log10(real(s)) + imag(s) * 0.3010299956639812,"
                             "        atan2(y, x) * 0.4342944819032518)")},
    {"pow", 2, COMPLEX, IS("a, b, c, d -> z = complex(a, b); w = complex(c, d);"
                           "w == 0 ? 1 : z == 0 && c > 0 ? 0 : exp(w * log(z))")},
    /* Kahan's form. Past 20 the real part is 1 to every digit of an f64. */
    {"tanh", 1, COMPLEX, IS("x, y -> t = tan(y); b = 1 + t * t; s = sinh(clamp(x, -20, 20));"
                            "d = 1 + b * s * s; fading = exp(min(40 - 2 * abs(x), 0));"
                            "complex(b * sqrt(1 + s * s) * s / d, t / d * fading)")},
    {"sin", 1, COMPLEX, IS("x, y -> w = sinh(complex(-y, x)); complex(imag(w), -real(w))")},
    {"cos", 1, COMPLEX, IS("x, y -> cosh(complex(-y, x))")},
    {"tan", 1, COMPLEX, IS("x, y -> w = tanh(complex(-y, x)); complex(imag(w), -real(w))")},
    {NULL, 0, 0, IS(NULL)}};
/* clang-format on */
