/* Long products of floats that keep their exponent apart; see reduce.h. */

/* Gives numbers from 1 to 2 in size, and adds up their exponents. */
SPECIALISED vector split(vector x, mask *exponents, mask *are_abnormal)
{
    const bits all = ((bits)1 << (8 * ITEM_BYTES - 1 - FRACTION_BITS)) - 1, bias = all / 2;
    const mask field = (mask)x >> FRACTION_BITS & all;
    *exponents += field - bias;
    *are_abnormal |= (mask)(field == 0) | (mask)(field == all);
    return (vector)(((mask)x & ~(all << FRACTION_BITS)) | bias << FRACTION_BITS);
}

static int64_t multiply_split(const char *x, int64_t count, double *out_fraction,
                              int64_t *out_exponent)
{
    enum { FACTORS = 64 }; /* whose product is still in range */
    vector product = (vector){0} + 1;
    mask exponents = {0}, are_abnormal = {0};
    for (int64_t i = 0; i < count / LANES; i++) {
        product *= split(load(x + i * VECTOR_BYTES), &exponents, &are_abnormal);
        if (i % FACTORS == FACTORS - 1) product = split(product, &exponents, &are_abnormal);
    }
    product = split(product, &exponents, &are_abnormal);
    *out_fraction = 1, *out_exponent = 0;
    for (int lane = 0; lane < LANES; lane++)
        if (are_abnormal[lane]) return 0;
    for (int lane = 0; lane < LANES; lane++)
        *out_fraction *= product[lane], *out_exponent += exponents[lane];
    return count / LANES * LANES;
}
