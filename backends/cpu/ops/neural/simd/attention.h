/* Attention for a tile of queries, which meets the cache in blocks, with a running softmax.
 *
 * Each row keeps its largest score so far, and sums that are relative to that; when a block raises
 * it, the sums shrink to match. After each stretch of keys they go into a summary, so that the
 * error does not grow with the length. */
#ifndef GPUMAT_CPU_NEURAL_SIMD_ATTENTION_H
#define GPUMAT_CPU_NEURAL_SIMD_ATTENTION_H

#include "ops/neural/simd/products.h"
#include "ops/neural/simd/summaries.h"

enum {
    STRETCH = 64 * KEY_BLOCK,
    FEW_ROWS = LANES > 4 ? LANES * 3 / 4 : LANES, /* the most for narrow panels */
    MOST_PANELS = CPU_TILE_QUERIES / WIDE_ROWS + 2
};

/* What it knows of its rows lies as a line of its scores does: a narrow panel's repeats. */
typedef struct panel {
    _Alignas(VECTOR_BYTES) real largest[WIDE_ROWS];
    real totals[WIDE_ROWS], factors[WIDE_ROWS];
    real rates[2][WIDE_ROWS]; /* by which a difference of scores is multiplied in turn */
    real top_weights[WIDE_ROWS];
    const cpu_query *first;
    int64_t rows, pitch, line; /* the last is the pitch, or a whole vector */
    cpu_span by_any, by_all;
    real *queries, *sums;
} panel;

typedef struct pass {
    const cpu_query_tile *tile;
    const gpumat_attention_descriptor *d;
    int64_t key_pitch, value_pitch; /* the sizes, in whole vectors */
    bool is_wide, takes_care;
    real *by_rows; /* queries, then sums, on their way into and out of a wide panel */
    real *scores, *biases, *turned_biases, *keys, *values;
    char *summaries; /* one for each row, and a spare */
    int64_t panel_count;
    panel panels[MOST_PANELS];
} pass;

/* ---- Room ---- */

typedef struct room_plan {
    int64_t queries, sums, by_rows, scores, biases, turned_biases, keys, values, summaries;
} room_plan;

/* Each member is where that buffer starts, in reals. Staged lines are padded, so that a column of
 * them does not crowd into a few sets of the cache. */
static room_plan plan_room(const gpumat_attention_descriptor *d, int64_t rows)
{
    const int64_t places = cpu_round_up(rows, LANES), pitch = cpu_min(places, WIDE_ROWS);
    const int64_t size = cpu_round_up(d->size, LANES),
                  value_size = cpu_round_up(d->value_size, LANES);
    room_plan at = {.sums = places * size};
    at.by_rows = at.sums + places * (value_size + STRIP);
    at.scores = at.by_rows + places * cpu_max(size, value_size);
    at.biases = at.scores + pitch * (KEY_BLOCK + STRIP);
    at.turned_biases = at.biases + pitch * KEY_BLOCK;
    at.keys = at.turned_biases + pitch * KEY_BLOCK;
    at.values = at.keys + KEY_BLOCK * (size + LANES);
    at.summaries = cpu_round_up(at.values + KEY_BLOCK * (value_size + LANES), 16);
    return at;
}

static int64_t room_bytes(const gpumat_attention_descriptor *d, int64_t rows)
{
    return plan_room(d, rows).summaries * REAL_BYTES + summary_bytes(d, rows + 1);
}

static void transpose(real *to, int64_t to_pitch, const real *from, int64_t from_pitch,
                      int64_t rows, int64_t columns)
{
    SIMD(cpu_moves).move[BY_TYPE(2, 3)](
        (char *)to, (cpu_strides){to_pitch * REAL_BYTES, REAL_BYTES}, (const char *)from,
        (cpu_strides){REAL_BYTES, from_pitch * REAL_BYTES}, rows, columns);
}

/* ---- Beginning ---- */

/* Returns the unit. */
static real read_query(const pass *p, const cpu_query *query, real *to)
{
    const cpu_line line = {query->query, p->d->queries.dtype};
    vector largest = all((real)p->tile->scaling.least_unit);
    for (int64_t i = 0; i < p->d->size; i += LANES) {
        const vector x = load_some(line, i, p->d->size - i);
        largest = larger(MATH(gm_vfabs)(x), largest);
        put(to, i, x);
    }
    const vector unit = unit_for(largest_of_lanes(largest, 1)), inverse = all(1 / unit[0]);
    for (int64_t i = 0; i < p->d->size; i += LANES)
        put(to, i, at(to, i) * inverse * (real)p->tile->scaling.narrowing);
    return unit[0];
}

static void begin_panel(const pass *p, panel *own)
{
    real *const units = own->rates[1], *const queries = p->is_wide ? p->by_rows : own->queries;
    own->by_any = own->by_all = own->first->keys;
    for (int64_t i = 0; i < own->line; i += LANES) put(units, i, all(1));
    for (int64_t row = 0; row < own->rows; row++) {
        const cpu_span keys = own->first[row].keys;
        own->by_any =
            (cpu_span){cpu_min(own->by_any.begin, keys.begin), cpu_max(own->by_any.end, keys.end)};
        own->by_all =
            (cpu_span){cpu_max(own->by_all.begin, keys.begin), cpu_min(own->by_all.end, keys.end)};
        const real unit = read_query(p, &own->first[row], queries + row * p->key_pitch);
        for (int64_t i = row; i < own->line; i += own->pitch) units[i] = unit;
    }
    for (int64_t i = 0; i < own->line; i += LANES) {
        put(own->rates[0], i,
            MATH(gm_vm_at_most)(at(units, i), all(1)) * (real)p->tile->scaling.widening);
        put(own->rates[1], i, larger(at(units, i), all(1)));
    }
    if (!p->is_wide) return;
    for (int64_t k = 1; own->rows < own->pitch && k <= p->d->size; k++)
        put(own->queries, k * own->pitch - LANES, all(0));
    transpose(own->queries, own->pitch, queries, p->key_pitch, p->d->size, own->rows);
}

static void begin_pass(pass *p, const cpu_query_tile *tile)
{
    const gpumat_attention_descriptor *d = tile->descriptor;
    const room_plan at = plan_room(d, tile->rows);
    real *const room = (real *)tile->room;
    p->tile = tile, p->d = d;
    p->key_pitch = cpu_round_up(d->size, LANES),
    p->value_pitch = cpu_round_up(d->value_size, LANES);
    p->is_wide = tile->rows > FEW_ROWS || (d->size < LANES && d->value_size < LANES);
    p->by_rows = room + at.by_rows, p->scores = room + at.scores;
    p->biases = room + at.biases, p->turned_biases = room + at.turned_biases;
    p->keys = room + at.keys, p->values = room + at.values;
    p->summaries = (char *)(room + at.summaries);

    const int64_t most_rows = p->is_wide ? WIDE_ROWS : NARROW_ROWS;
    p->panel_count = 0;
    for (int64_t first = 0; first < tile->rows; first += most_rows) {
        panel *own = &p->panels[p->panel_count++];
        own->first = &tile->queries[first];
        own->rows = cpu_min(most_rows, tile->rows - first);
        own->pitch = p->is_wide ? cpu_round_up(own->rows, LANES) : narrow_pitch(own->rows);
        own->line = cpu_max(own->pitch, LANES);
        own->queries = room + first * p->key_pitch;
        own->sums = room + at.sums + first * (p->value_pitch + (p->is_wide ? STRIP : 0));
        begin_panel(p, own);
    }
}

/* ---- A block ---- */

/* Narrow panels read the cache where it lies, if its lines are whole vectors. */
static cached_block find_block(const pass *p, char *head, const gpumat_heads_layout *layout,
                               int64_t size, cpu_span keys, real *spare)
{
    const int64_t step = layout->position_stride_elems, count = keys.end - keys.begin;
    const int64_t vectors = cpu_divide_up(size, LANES), pitch = (vectors | 1) * LANES;
    if (size == 0) return (cached_block){(char *)spare, AS_REAL, 0, count, 0};
    const cpu_line first = line_from((cpu_line){head, layout->dtype}, keys.begin * step);
    const storage kind = storage_of(layout->dtype);
    if (!p->is_wide && size % LANES == 0)
        return (cached_block){first.data, kind, step * bytes_of(kind), count, vectors};
    for (int64_t key = 0; key < count; key++)
        read_line(spare + key * pitch, line_from(first, key * step), size);
    return (cached_block){(char *)spare, AS_REAL, pitch * REAL_BYTES, count, vectors};
}

static void add_biases(const pass *p, const panel *own, int64_t first_key, int64_t count)
{
    const gpumat_dtype dtype = p->d->mask.dtype;
    memset(p->biases, 0, (size_t)(own->pitch * KEY_BLOCK * REAL_BYTES));
    for (int64_t row = 0; row < own->rows; row++) {
        char *const mask = own->first[row].mask;
        real *const biases = p->biases + row * KEY_BLOCK;
        if (dtype == GPUMAT_BOOL)
            for (int64_t key = 0; key < count; key++)
                biases[key] = mask[first_key + key] ? 0 : -INFINITY;
        else
            read_line(biases, line_from((cpu_line){mask, dtype}, first_key), count);
    }
    transpose(p->turned_biases, own->pitch, p->biases, KEY_BLOCK, cpu_round_up(count, LANES),
              own->pitch);
    for (int64_t place = 0; place < own->line; place += LANES) {
        const vector first = 1 / at(own->rates[1], place), second = 1 / at(own->rates[0], place);
        for (int64_t i = place; i < count * own->pitch; i += own->line) {
            const vector bias = at(p->turned_biases, i);
            put(p->scores, i,
                choose(bias == -INFINITY, bias,
                       multiply_add(bias * first, second, at(p->scores, i))));
        }
    }
}

/* Also pads the scores to a whole line. */
static void hide_unseen(const pass *p, const panel *own, int64_t first_key, int64_t count)
{
    for (int64_t i = count * own->pitch; i % LANES != 0; i++) p->scores[i] = -INFINITY;
    if (first_key >= own->by_all.begin && first_key + count <= own->by_all.end) return;
    for (int64_t row = 0; row < own->rows; row++) {
        const cpu_span keys = own->first[row].keys;
        for (int64_t key = 0; key < cpu_min(keys.begin - first_key, count); key++)
            p->scores[key * own->pitch + row] = -INFINITY;
        for (int64_t key = cpu_max(keys.end - first_key, 0); key < count; key++)
            p->scores[key * own->pitch + row] = -INFINITY;
    }
}

/* Replaces scores by weights. With care, that of a hidden key is negative. */
SPECIALISED void weigh(real *scores, panel *own, int64_t count, bool takes_care)
{
    const int64_t line = own->line, end = count * own->pitch;
    for (int64_t place = 0; place < line; place += LANES) {
        const vector before = at(own->largest, place);
        vector even = before, odd = before;
        for (int64_t i = place; i < end; i += line) {
            const vector raised = larger(at(scores, i), even);
            even = odd, odd = raised;
        }
        const vector largest = largest_of_lanes(larger(odd, even), own->pitch),
                     shift = shift_for(largest);
        const vector first = at(own->rates[0], place), second = at(own->rates[1], place);
        const vector factor = exp_of_negative((before - shift) * first * second, true);
        vector sum = {0};
        for (int64_t i = place; i < end; i += line) {
            const vector score = at(scores, i),
                         weight = exp_of_negative((score - shift) * first * second, true);
            sum += weight;
            put(scores, i,
                takes_care
                    ? choose(score == -INFINITY, all(-1), weight * at(own->top_weights, place))
                    : weight);
        }
        put(own->largest, place, largest);
        put(own->factors, place, factor);
        put(own->totals, place, multiply_add(at(own->totals, place), factor, sum));
    }
}

static void meet_block(const pass *p, panel *own, int64_t first_key, cached_block keys,
                       cached_block values)
{
    const int64_t count = cpu_min(keys.count, own->by_any.end - first_key);
    if (count <= 0 || first_key + count <= own->by_any.begin) return;
    keys.count = values.count = count;
    if (p->is_wide)
        multiply_wide(&(wide_product){.c = p->scores,
                                      .a = (const real *)keys.data,
                                      .b = own->queries,
                                      .a_line_step = keys.step_bytes / REAL_BYTES,
                                      .a_depth_step = 1,
                                      .lines = count,
                                      .depth = p->d->size,
                                      .pitch = own->pitch});
    else
        score_narrow(p->scores, own->queries, keys, own->rows);

    if (p->d->mask.dtype) add_biases(p, own, first_key, count);
    hide_unseen(p, own, first_key, count);
    if (p->takes_care)
        weigh(p->scores, own, count, true);
    else
        weigh(p->scores, own, count, false);

    if (p->is_wide)
        (p->takes_care ? multiply_wide_with_care : multiply_wide)(
            &(wide_product){.c = own->sums,
                            .a = (const real *)values.data,
                            .b = p->scores,
                            .factors = own->factors,
                            .a_line_step = 1,
                            .a_depth_step = values.step_bytes / REAL_BYTES,
                            .lines = p->d->value_size,
                            .depth = count,
                            .pitch = own->pitch});
    else
        (p->takes_care ? add_narrow_with_care : add_narrow)(
            (narrow_sums){own->sums, p->scores, own->factors}, values, own->rows);
}

/* ---- A stretch ---- */

static real *sums_of(const pass *p, const panel *own, int64_t row)
{
    if (!p->is_wide) return own->sums + row * p->value_pitch;
    return p->by_rows + (own->first - p->tile->queries + row) * p->value_pitch;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared */
#define EACH_PANEL(own, p)                                                                         \
    for (panel *own = (p)->panels; own < (p)->panels + (p)->panel_count; own++)
/* NOLINTEND(bugprone-macro-parentheses) */

static void sum_values(pass *p, cpu_span stretch)
{
    const gpumat_attention_descriptor *d = p->d;
    EACH_PANEL (own, p) {
        const int64_t sums =
            p->is_wide ? own->pitch * (d->value_size + STRIP) : own->rows * p->value_pitch;
        memset(own->sums, 0, (size_t)(sums * REAL_BYTES));
        for (int64_t i = 0; i < own->line; i += LANES)
            put(own->largest, i, all(-INFINITY)), put(own->totals, i, all(0));
    }
    for (int64_t first = stretch.begin; first < stretch.end; first += KEY_BLOCK) {
        const cpu_span block = {first, cpu_min(first + KEY_BLOCK, stretch.end)};
        const cached_block keys = find_block(p, p->tile->keys, &d->keys, d->size, block, p->keys);
        const cached_block values =
            find_block(p, p->tile->values, &d->values, d->value_size, block, p->values);
        EACH_PANEL (own, p) meet_block(p, own, first, keys, values);
    }
    EACH_PANEL (own, p) {
        for (int64_t half = LANES / 2; half >= own->pitch; half /= 2)
            for (int64_t i = 0; i < half; i++) own->totals[i] += own->totals[i + half];
        if (p->is_wide)
            transpose(sums_of(p, own, 0), p->value_pitch, own->sums, own->pitch, own->rows,
                      d->value_size);
    }
}

/* Tells whether all are, where they count. If asked, lowers the top weight of any other row. */
static bool are_sums_finite(pass *p, bool lowers)
{
    const int64_t size = p->d->value_size;
    bool are_all = true;
    EACH_PANEL (own, p)
        for (int64_t row = 0; row < own->rows; row++) {
            const cpu_line sums = {(char *)sums_of(p, own, row), BY_TYPE(GPUMAT_F32, GPUMAT_F64)};
            vector zeros = {0};
            for (int64_t i = 0; i < size; i += LANES) zeros += load_some(sums, i, size - i) * 0;
            if (MATH(gm_vm_all)(zeros == 0) || isnan(own->totals[row])) continue;
            are_all = false;
            for (int64_t i = row; lowers && i < own->line; i += own->pitch)
                own->top_weights[i] = (real)0.5 / STRETCH;
        }
    return are_all;
}

/* A hidden value that is not finite makes NaN of its weight of 0, so a second try passes over
 * those. A third has smaller weights, for sums that overflow. Neither changes a row that was
 * finite. */
static void meet_stretch(pass *p, cpu_span stretch)
{
    EACH_PANEL (own, p)
        for (int64_t i = 0; i < own->line; i += LANES) put(own->top_weights, i, all(1));
    for (int tries = 1;; tries++) {
        p->takes_care = tries > 1;
        sum_values(p, stretch);
        if (tries == 3 || are_sums_finite(p, tries == 2)) return;
    }
}

static void summarise(const pass *p, const panel *own, int64_t row, summary *to)
{
    const real *sums = sums_of(p, own, row);
    const wider growth = 1 / own->top_weights[row];
    to->level = (wider)own->largest[row] * own->rates[0][row] * own->rates[1][row];
    to->total = own->totals[row];
    for (int64_t i = 0; i < p->d->value_size; i++) to->sums[i] = sums[i] * growth;
}

static void write_row(const pass *p, const panel *own, int64_t row)
{
    const int64_t size = p->d->value_size;
    const cpu_line output = {own->first[row].output, p->d->output.dtype};
    real *const sums = sums_of(p, own, row);
    if (own->top_weights[row] != 1) {
        summarise(p, own, row, summary_at(p->summaries, p->d, 0));
        write_means(output, summary_at(p->summaries, p->d, 0), size, sums);
        return;
    }
    const real total = own->totals[row] == 0 ? 1 : own->totals[row];
    for (int64_t i = 0; i < size; i += LANES) store_some(output, i, size - i, at(sums, i) / total);
}

static void attend(const cpu_query_tile *tile, cpu_span part, char *summaries)
{
    const gpumat_attention_descriptor *d = tile->descriptor;
    pass p;
    begin_pass(&p, tile);
    meet_stretch(&p, (cpu_span){part.begin, cpu_min(part.begin + STRETCH, part.end)});
    const bool is_done = !summaries && part.end - part.begin <= STRETCH;
    char *const so_far = summaries ? summaries : p.summaries;
    EACH_PANEL (own, &p)
        for (int64_t row = 0; row < own->rows; row++) {
            if (is_done)
                write_row(&p, own, row);
            else
                summarise(&p, own, row, summary_at(so_far, d, own->first - tile->queries + row));
        }
    if (is_done) return;

    summary *const spare = summary_at(p.summaries, d, tile->rows);
    for (int64_t first = part.begin + STRETCH; first < part.end; first += STRETCH) {
        meet_stretch(&p, (cpu_span){first, cpu_min(first + STRETCH, part.end)});
        EACH_PANEL (own, &p)
            for (int64_t row = 0; row < own->rows; row++) {
                summarise(&p, own, row, spare);
                merge(summary_at(so_far, d, own->first - tile->queries + row), spare,
                      d->value_size);
            }
    }
    if (!summaries) join(tile, so_far, 0, 1);
}

#endif
