/* Products of a panel with rows that are rounded to 8 bits. A lane holds a column, and takes four
 * codes at a time. The including file first defines how:
 *
 *     int offset_of(traits)       what is added to each code, to suit the instructions
 *     add_products(traits, sums, codes, a, first, count)
 *                                 adds quads [first, first + count), for each of VECTORS vectors */

/* ---- Rounding ---- */

SPECIALISED int32_t sum_of_codes(const int8_t *codes)
{
    int32_t sum = 0;
    for (int i = 0; i < GPUMAT_RUN_ELEMENTS / 2; i++) sum += codes[i];
    return sum;
}

/* By its bits, so that a NaN is the largest. */
SPECIALISED float largest_size(const float *values)
{
    int32_t bits[GPUMAT_RUN_ELEMENTS], most = 0;
    memcpy(bits, values, sizeof bits);
    _Pragma("GCC unroll 1") for (int i = 0; i < GPUMAT_RUN_ELEMENTS; i++) most =
        (bits[i] & INT32_MAX) > most ? bits[i] & INT32_MAX : most;
    float size;
    memcpy(&size, &most, sizeof size);
    return size;
}

static void round_row(gpumat_block_format format, const float *row, int64_t runs,
                      cpu_rounded_run *to, int64_t to_step)
{
    typedef int8_t narrow __attribute__((vector_size(LANES)));
    const gpumat_block_traits traits = *gpumat_block_traits_of(format);
    const int32_t zero = traits.zero + offset_of(traits);
    for (; runs > 0; runs--, row += GPUMAT_RUN_ELEMENTS, to += to_step) {
        const float size = largest_size(row), inverse = size > 0x1p-120F ? 127 / size : 0;
        for (int i = 0; i < GPUMAT_RUN_ELEMENTS; i += LANES) {
            /* The sum's low bits are the nearest integer. */
            const integers rounded =
                (integers)(load((const char *)(row + i)) * inverse + 0x1.8p23F);
            const narrow codes = __builtin_convertvector(rounded, narrow);
            memcpy(to->codes + i, &codes, sizeof codes);
        }
        const int32_t early = sum_of_codes(to->codes);
        const int32_t late = sum_of_codes(to->codes + GPUMAT_RUN_ELEMENTS / 2);
        to->scale = size / 127;
        to->total = to->scale * (float)(early + late);
        to->corrections[0] = -zero * (has_halves(traits) ? early : early + late);
        to->corrections[1] = -zero * late;
    }
}

/* ---- Multiplying ---- */

SPECIALISED void add_row(gpumat_block_traits traits, words codes[VECTORS][QUADS],
                         vector scales[VECTORS][2], const cpu_rounded_run *a, float *sums)
{
    const int parts = has_halves(traits) ? 2 : 1;
    vector scaled[VECTORS];
    UNROLLED
    for (int part = 0; part < parts; part++) {
        integers dots[VECTORS] = {0};
        UNROLLED
        for (int v = 0; v < VECTORS; v++)
            if (traits.zero + offset_of(traits) != 0) dots[v] += a->corrections[part];
        add_products(traits, dots, codes, a->codes, part * QUADS / 2, QUADS / parts);
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            const vector dot = __builtin_convertvector(dots[v], vector);
            scaled[v] = part ? multiply_add(dot, scales[v][1], scaled[v]) : dot * scales[v][0];
        }
    }
    UNROLLED
    for (int v = 0; v < VECTORS; v++, sums += LANES) {
        vector sum =
            multiply_add(scaled[v], broadcast((const char *)&a->scale), load((char *)sums));
        if (traits.has_minimum)
            sum = multiply_add(scales[v][1], broadcast((const char *)&a->total), sum);
        store((char *)sums, sum);
    }
}

/* The codes are unpacked into registers once, for all the rows. */
SPECIALISED void add_run(gpumat_block_traits traits, const cpu_panel_product *p, int64_t run,
                         int64_t column)
{
    const run_place at = place_of(traits, p->panel, run);
    words codes[VECTORS][QUADS];
    vector scales[VECTORS][2];
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        read_scales(traits, at, column + (int64_t)v * LANES, scales[v]);
        UNROLLED
        for (int quad = 0; quad < QUADS; quad++)
            codes[v][quad] = read_codes(traits, at, column + (int64_t)v * LANES, quad) ^
                             0x01010101U * (uint32_t)offset_of(traits);
    }
    const cpu_rounded_run *a = p->a + run * p->rows, *end = a + p->rows;
    for (float *sums = p->sums + column; a < end; a++, sums += GPUMAT_PANEL_COLUMNS)
        add_row(traits, codes, scales, a, sums);
}

SPECIALISED void multiply_as(gpumat_block_traits traits, cpu_panel_product p)
{
    memset(p.sums, 0, (size_t)p.rows * GPUMAT_PANEL_COLUMNS * sizeof *p.sums);
    for (int64_t run = 0; run < p.runs; run++) {
        prefetch_past(traits, place_of(traits, p.panel, run));
        for (int64_t column = 0; column < GPUMAT_PANEL_COLUMNS; column += (int64_t)VECTORS * LANES)
            add_run(traits, &p, run, column);
    }
}

static void multiply(gpumat_block_format format, const cpu_panel_product *product)
{
    FOR_FORMAT(format, multiply_as(traits, *product));
}
