/* Rotary embedding. A position's angles are found once, in doubles, for all the heads. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_ROPE_H
#define GPUMAT_CPU_NEURAL_SIMD_ROPE_H

#include "ops/neural/simd/lines.h"

enum { PAIRS = 64, DOUBLES = VECTOR_BYTES / sizeof(double) };

/* Some of a head's pairs. Adjacent ones have a factor for each of their two elements. */
typedef struct turns {
    int64_t first, count;
    gm_vf64 frequencies[PAIRS / DOUBLES];
    real cosines[2 * PAIRS], sines[2 * PAIRS];
} turns;

static void find_frequencies(turns *t, const cpu_rope_rows *rows)
{
    const gpumat_rope_descriptor *d = rows->descriptor;
    real listed[PAIRS];
    if (d->frequencies_dtype)
        read_line(listed, line_from((cpu_line){rows->frequencies, d->frequencies_dtype}, t->first),
                  t->count);
    for (int64_t i = 0; i < t->count; i += DOUBLES) {
        gm_vf64 given = {0};
        for (int lane = 0; lane < DOUBLES; lane++)
            given[lane] = d->frequencies_dtype ? listed[i + lane] : (double)(t->first + i + lane);
        if (!d->frequencies_dtype)
            given = gm_vpow_f64(GM_VM_OF_f64(d->base), -2 * given / (double)d->rotated_size);
        t->frequencies[i / DOUBLES] = given * d->scale;
    }
}

static void find_turns(turns *t, int64_t place, bool pairs_halves)
{
    for (int64_t i = 0; i < t->count; i += DOUBLES) {
        const gm_vf64 angles = t->frequencies[i / DOUBLES] * (double)place;
        double cosines[DOUBLES], sines[DOUBLES];
        memcpy(cosines, &(gm_vf64[]){gm_vcos_f64(angles)}, sizeof cosines);
        memcpy(sines, &(gm_vf64[]){gm_vsin_f64(angles)}, sizeof sines);
        for (int64_t lane = 0; lane < DOUBLES; lane++) {
            const int64_t pair = i + lane;
            if (pairs_halves) {
                t->cosines[pair] = (real)cosines[lane], t->sines[pair] = (real)sines[lane];
            } else {
                t->cosines[2 * pair] = t->cosines[2 * pair + 1] = (real)cosines[lane];
                t->sines[2 * pair] = -(real)sines[lane], t->sines[2 * pair + 1] = (real)sines[lane];
            }
        }
    }
}

static void turn_halves(const turns *t, cpu_line output, cpu_line input, int64_t pairs)
{
    for (int64_t i = 0; i < t->count; i += LANES) {
        const int64_t first = t->first + i, left = t->count - i;
        const vector x = load_some(input, first, left), y = load_some(input, first + pairs, left);
        store_some(output, first, left, x * at(t->cosines, i) - y * at(t->sines, i));
        store_some(output, first + pairs, left, x * at(t->sines, i) + y * at(t->cosines, i));
    }
}

static void turn_adjacent(const turns *t, cpu_line output, cpu_line input)
{
    for (int64_t i = 0; i < 2 * t->count; i += LANES) {
        const int64_t first = 2 * t->first + i, left = 2 * t->count - i;
        const vector x = load_some(input, first, left);
        store_some(output, first, left,
                   x * at(t->cosines, i) + SHUFFLE(x, x, FLIPPED, 1) * at(t->sines, i));
    }
}

SPECIALISED cpu_line head_row(char *data, const gpumat_heads_layout *layout, int64_t head,
                              int64_t row)
{
    return line_from((cpu_line){data, layout->dtype},
                     head * layout->head_stride_elems + row * layout->position_stride_elems);
}

static void rope(const cpu_rope_rows *rows)
{
    const gpumat_rope_descriptor *d = rows->descriptor;
    const int64_t pairs = d->rotated_size / 2;
    turns t = {0};
    for (; t.first < pairs; t.first += PAIRS) {
        t.count = cpu_min(PAIRS, pairs - t.first);
        find_frequencies(&t, rows);
        for (int64_t row = 0; row < rows->count; row++) {
            find_turns(&t, rows->places[row], d->pairs_halves);
            for (int64_t head = 0; head < d->heads; head++) {
                const cpu_line output = head_row(rows->output, &d->output, head, row);
                const cpu_line input = head_row(rows->input, &d->input, head, row);
                if (d->pairs_halves)
                    turn_halves(&t, output, input, pairs);
                else
                    turn_adjacent(&t, output, input);
                for (int64_t i = d->rotated_size; t.first == 0 && i < d->size; i += LANES)
                    store_some(output, i, d->size - i, load_some(input, i, d->size - i));
            }
        }
    }
}

#endif
