/* Saad's ILUTP, for a file that defines `number`: row by row, with small entries dropped, and with
 * columns swapped for a larger pivot. The limit on fill holds for the rows so far together, so the
 * long rows that come late in a minimum degree order have what the short ones saved. */
#include "base/checked.h"
#include "ops/incomplete/largest.h"
#include "ops/incomplete/place_set.h"
#include "ops/incomplete/rows.h"

#include <float.h>
#include <stdlib.h>

/* An entry of the row, which is kept if it is among the largest. */
typedef struct candidate {
    number value;
    int32_t column;
} candidate;

typedef struct ilut_state {
    elimination *e;
    const ilut_settings *settings;
    int32_t *columns_by_place;
    place_set pending; /* the places at which the row may not be zero */
    int64_t swaps;

    /* Of the present row. Those left of the diagonal come first, and are multipliers. */
    candidate *candidates;
    double *sizes; /* twice as many, for selecting */
    int32_t count, lower_count;
    int64_t room;
    double norm;
} ilut_state;

static void load_row(ilut_state *s, int32_t i)
{
    const elimination *e = s->e;
    const number *values = e->a.values;
    s->norm = 0;
    for (int32_t k = e->a.offsets[i]; k < e->a.offsets[i + 1]; k++) {
        ((number *)e->row)[e->a.columns[k]] = values[k];
        place_set_add(&s->pending, e->places[e->a.columns[k]]);
        if (size_of(values[k]) > s->norm) s->norm = size_of(values[k]);
    }
    place_set_add(&s->pending, i);
    const double allowed = fmin(s->settings->fill_factor * e->a.offsets[i + 1], 0x1p40);
    s->room = (int64_t)allowed - e->lower.offsets[i] - e->upper.offsets[i] - (i + 1);
}

static inline void subtract_row(const ilut_state *s, int32_t place, number multiplier)
{
    const elimination *e = s->e;
    const int32_t *columns = e->upper.columns, end = e->upper.offsets[place + 1];
    const number *values = e->upper.values;
    number *row = e->row;
    for (int32_t k = e->upper.offsets[place]; k < end; k++) {
        const number before = row[columns[k]];
        row[columns[k]] = before - multiplier * values[k];
        if (before == 0) place_set_add(&s->pending, e->places[columns[k]]);
    }
}

/* Empties the row into the candidates. The threshold rises whenever the multipliers have filled the
 * room again, which bounds the work on entries that could not be kept. */
static void eliminate_row(ilut_state *s, int32_t i)
{
    const number *inverses = s->e->inverses;
    number *row = s->e->row;
    const int64_t between_rises = 2 * s->room + 16;
    double threshold = s->settings->drop_tolerance * s->norm;
    int32_t count = 0;
    for (int64_t next_rise = between_rises; !place_set_is_empty(&s->pending);) {
        const int32_t place = place_set_take(&s->pending), column = s->columns_by_place[place];
        const number value = row[column];
        row[column] = 0;
        if (place == i) s->lower_count = count;
        if (place < i && !(size_of(value) > threshold)) continue;
        s->sizes[count] = size_of(value);
        s->candidates[count] = (candidate){place < i ? value * inverses[place] : value, column};
        if (place < i) subtract_row(s, place, s->candidates[count].value);
        if (++count < next_rise) continue;
        threshold = fmax(16 * threshold, FLT_EPSILON * s->norm);
        next_rise += between_rises;
    }
    s->count = count;
}

/* Takes the pivot out of the candidates, and gives the largest size right of the multipliers. */
static double choose_pivot(ilut_state *s, int32_t i)
{
    const int32_t diagonal = s->lower_count;
    int32_t pivot = diagonal, *places = s->e->places;
    for (int32_t at = diagonal + 1; at < s->count; at++)
        if (s->sizes[at] > s->sizes[pivot]) pivot = at;
    const double largest = s->sizes[pivot];
    if (s->sizes[diagonal] >= s->settings->pivot_threshold * largest) pivot = diagonal;

    const int32_t column = s->candidates[pivot].column, displaced = s->columns_by_place[i];
    s->columns_by_place[places[displaced] = places[column]] = displaced;
    s->columns_by_place[places[column] = i] = column;
    s->swaps += pivot != diagonal;

    /* Dropping can leave a row with nothing. Any pivot will then do, if it is not tiny. */
    const bool is_lost = !(s->sizes[pivot] > DBL_EPSILON * DBL_EPSILON * s->norm);
    ((number *)s->e->inverses)[i] = 1 / (is_lost ? s->norm : s->candidates[pivot].value);
    s->sizes[pivot] = 0;
    return largest;
}

static gpumat_status keep_largest(ilut_state *s, int32_t i, double upper_threshold)
{
    elimination *e = s->e;
    int32_t wanted = s->lower_count;
    for (int32_t at = s->lower_count; at < s->count; at++) {
        if (!(s->sizes[at] > upper_threshold)) s->sizes[at] = 0;
        wanted += s->sizes[at] > 0;
    }
    if (wanted > s->room) clear_all_but_largest(s->sizes, s->count, (int32_t)s->room);

    GPUMAT_TRY(open_row(e, i, min_i64(wanted, s->room)));
    for (int32_t at = 0; at < s->count; at++) {
        const candidate *kept = &s->candidates[at];
        if (s->sizes[at] == 0) continue;
        if (at < s->lower_count)
            append(&e->lower, i, e->places[kept->column], kept->value);
        else
            append(&e->upper, i, kept->column, kept->value);
    }
    return GPUMAT_OK;
}

static gpumat_status ilut_rows(ilut_state *s, int32_t *out_row)
{
    elimination *e = s->e;
    GPUMAT_TRY(place_set_create(e->operation, e->order, &s->pending));
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, sizeof(int32_t), &s->columns_by_place));
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, sizeof *s->candidates, &s->candidates));
    GPUMAT_TRY(sparse_allocate(e->operation, e->order, 2 * sizeof *s->sizes, &s->sizes));
    for (int32_t j = 0; j < e->order; j++) s->columns_by_place[j] = e->places[j] = j;

    int32_t i = 0;
    for (; i < e->order; i++) {
        load_row(s, i);
        eliminate_row(s, i);
        const double largest = choose_pivot(s, i);
        if (s->swaps > s->settings->most_swaps) break;
        GPUMAT_TRY(keep_largest(s, i, s->settings->drop_tolerance * fmin(s->norm, largest)));
    }
    if (i == e->order) finish_upper(e);
    *out_row = i;
    return GPUMAT_OK;
}

/* No row of a is all zeros. */
static gpumat_status ilut(elimination *e, const ilut_settings *settings, int32_t *out_row)
{
    ilut_state s = {.e = e, .settings = settings};
    const gpumat_status status = ilut_rows(&s, out_row);
    free(s.pending.levels[0]);
    free(s.columns_by_place);
    free(s.candidates);
    free(s.sizes);
    return status;
}
