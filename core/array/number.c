#include "array/number.h"

#include "base/protect.h"
#include "base/shortest.h"

#include <gpumat/dtype_traits.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each of these writes some text with no NUL, and returns its end. */

static char *put_text(char *out, const char *text)
{
    while (*text) *out++ = *text++;
    return out;
}

static int digits_in(uint64_t number)
{
    static const uint64_t tens[] = {1U,
                                    10U,
                                    100U,
                                    1000U,
                                    10000U,
                                    100000U,
                                    1000000U,
                                    10000000U,
                                    100000000U,
                                    1000000000U,
                                    10000000000U,
                                    100000000000U,
                                    1000000000000U,
                                    10000000000000U,
                                    100000000000000U,
                                    1000000000000000U,
                                    10000000000000000U,
                                    100000000000000000U,
                                    1000000000000000000U,
                                    10000000000000000000U};
    const int at_least = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* times log10(2) */
    return at_least + ((number | 1) >= tens[at_least]);
}

/* With leading zeros, if the count is more than it has. */
static char *put_digits(char *out, uint64_t number, int count)
{
    char *at = out + count;
    for (; at - out >= 2; number /= 100) {
        const unsigned pair = (unsigned)(number % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    if (at > out) *out = (char)('0' + number);
    return out + count;
}

static char *put_unsigned(char *out, uint64_t number)
{
    return put_digits(out, number, digits_in(number));
}

static char *put_signed(char *out, int64_t number)
{
    const uint64_t sign = -(uint64_t)(number < 0);
    *out = '-';
    return put_unsigned(out + (number < 0), ((uint64_t)number ^ sign) - sign);
}

/* With a point after so many of them, unless that is all. */
static char *put_pointed(char *out, uint64_t digits, int count, int whole)
{
    if (whole == count) return put_digits(out, digits, count);
    put_digits(out + 1, digits, count);
    memmove(out, out + 1, (size_t)whole);
    out[whole] = '.';
    return out + count + 1;
}

static binary_format format_of(gpumat_dtype dtype)
{
    switch (dtype) {
    case GPUMAT_F16: return (binary_format){11, -24};
    case GPUMAT_BF16: return (binary_format){8, -133};
    case GPUMAT_F32: return (binary_format){24, -149};
    default: return (binary_format){53, -1074};
    }
}

static char *put_real(char *out, double value, gpumat_dtype dtype)
{
    if (isnan(value)) return put_text(out, "nan");
    *out = '-';
    out += signbit(value) != 0;
    if (isinf(value) || value == 0) return put_text(out, value == 0 ? "0" : "inf");

    const decimal number = shortest_decimal(fabs(value), format_of(dtype));
    const int count = digits_in(number.digits), whole = count + number.exponent;
    if (whole < -3 || whole > 16) {
        const unsigned power = (unsigned)abs(whole - 1);
        out = put_text(put_pointed(out, number.digits, count, 1), whole > 0 ? "e+" : "e-");
        return put_digits(out, power, power < 100 ? 2 : 3);
    }
    if (whole <= 0) return put_digits(put_text(out, "0."), number.digits, count - whole);
    if (whole >= count) return put_unsigned(out, (uint64_t)fabs(value));
    return put_pointed(out, number.digits, count, whole);
}

static char *put_complex(char *out, double real, double imaginary, gpumat_dtype part)
{
    out = put_real(out, real, part);
    if (isnan(imaginary) || !signbit(imaginary)) *out++ = '+';
    return put_text(put_real(out, imaginary, part), "j");
}

short_text describe_real(double value, gpumat_dtype dtype)
{
    GPUMAT_HOLD_TRAPS();
    short_text phrase;
    *put_real(phrase.text, value, dtype) = '\0';
    return phrase;
}

typedef union any_element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32[2];
    double f64[2];
} any_element;

static any_element read_element(const void *element, gpumat_dtype dtype)
{
    any_element as = {.f64 = {0, 0}};
    switch (gpumat_dtype_bits(dtype)) {
    case 32: memcpy(&as, element, 4); break;
    case 64: memcpy(&as, element, 8); break;
    default: memcpy(&as, element, gpumat_dtype_bytes(dtype));
    }
    return as;
}

double element_to_double(const void *element, gpumat_dtype dtype)
{
    GPUMAT_HOLD_TRAPS();
    const any_element as = read_element(element, dtype);
    switch (dtype) {
    case GPUMAT_BOOL: return as.u8 != 0;
    case GPUMAT_I8: return as.i8;
    case GPUMAT_I16: return as.i16;
    case GPUMAT_I32: return as.i32;
    case GPUMAT_I64: return (double)as.i64;
    case GPUMAT_U8: return as.u8;
    case GPUMAT_U16: return as.u16;
    case GPUMAT_U32: return as.u32;
    case GPUMAT_U64: return (double)as.u64;
    case GPUMAT_F16: return gpumat_f16_to_float(as.u16);
    case GPUMAT_BF16: return gpumat_bf16_to_float(as.u16);
    case GPUMAT_F32: return as.f32[0];
    case GPUMAT_F64: return as.f64[0];
    default: return NAN;
    }
}

char *element_put_text(char *out, const void *element, gpumat_dtype dtype)
{
    const any_element as = read_element(element, dtype);
    switch (dtype) {
    case GPUMAT_BOOL: return put_text(out, as.u8 ? "true" : "false");
    case GPUMAT_I8: return put_signed(out, as.i8);
    case GPUMAT_I16: return put_signed(out, as.i16);
    case GPUMAT_I32: return put_signed(out, as.i32);
    case GPUMAT_I64: return put_signed(out, as.i64);
    case GPUMAT_U8: return put_unsigned(out, as.u8);
    case GPUMAT_U16: return put_unsigned(out, as.u16);
    case GPUMAT_U32: return put_unsigned(out, as.u32);
    case GPUMAT_U64: return put_unsigned(out, as.u64);
    case GPUMAT_F16: return put_real(out, gpumat_f16_to_float(as.u16), dtype);
    case GPUMAT_BF16: return put_real(out, gpumat_bf16_to_float(as.u16), dtype);
    case GPUMAT_F32: return put_real(out, as.f32[0], dtype);
    case GPUMAT_F64: return put_real(out, as.f64[0], dtype);
    case GPUMAT_COMPLEX64: return put_complex(out, as.f32[0], as.f32[1], GPUMAT_F32);
    case GPUMAT_COMPLEX128: return put_complex(out, as.f64[0], as.f64[1], GPUMAT_F64);
    default: return put_text(out, "?");
    }
}

short_text describe_one_element(const void *element, gpumat_dtype dtype)
{
    GPUMAT_HOLD_TRAPS();
    short_text phrase;
    _Static_assert(sizeof phrase.text > MAX_ELEMENT_TEXT_BYTES, "with its NUL");
    *element_put_text(phrase.text, element, dtype) = '\0';
    return phrase;
}
