/* Finding where the least or the greatest is; see reduce.h. */

enum { GROUP_BYTES = 8 * VECTOR_BYTES };

/* A number differs from itself only if it is NaN, and then it has won. */
/* NOLINTBEGIN(misc-redundant-expression) */
static int compare(const char *a, const char *b, const gpumat_fold_method *method)
{
    const part x = *(const part *)a, y = *(const part *)b, same_x = x, same_y = y;
    const int order = (x > y) - (x < y);
    return (method->join == GPUMAT_JOIN_MIN ? -order : order) + (x != same_x) - (y != same_y);
}

SPECIALISED mask are_winners(vector x, vector winners)
{
    const vector same = x;
    return (mask)(x == winners) | (mask)(x != same);
}
/* NOLINTEND(misc-redundant-expression) */

/* The offset of the first winner, which must be there. */
SPECIALISED int64_t locate(const char *row, int64_t bytes, const char *winner)
{
    const vector winners = *(const part *)winner - (vector){0};
    for (int64_t at = 0;; at += VECTOR_BYTES) {
        const int64_t found =
            first_set_byte((gm_vu64)are_winners(load_some(row + at, bytes - at), winners));
        if (found < VECTOR_BYTES) return at + found;
    }
}

/* Each group of eight vectors is condensed to one, so that only one group is read twice. The last
 * group may overlap the one before it. */
SPECIALISED int64_t search_long_row(char *winner, const char *row, int64_t bytes, recipe r)
{
    vector groups[CPU_LONGEST_SEARCH_BYTES / GROUP_BYTES];
    const int64_t count = cpu_divide_up(bytes, GROUP_BYTES);
    vector best = load(row);
    for (int64_t i = 0; i < count; i++) {
        const char *first = row + cpu_min(i * GROUP_BYTES, bytes - GROUP_BYTES);
        groups[i] =
            join_eight((source){first, first, VECTOR_BYTES, VECTOR_BYTES, VECTOR_BYTES}, 0, r);
        best = joined(best, groups[i], r.join);
    }
    store_joined_lanes(winner, best, r.join);
    const int64_t group = locate((const char *)groups, count * VECTOR_BYTES, winner) / VECTOR_BYTES;
    const int64_t at = cpu_min(group * GROUP_BYTES, bytes - GROUP_BYTES);
    return at + locate(row + at, GROUP_BYTES, winner);
}

static cpu_reduce_kernel reduce_rows;

static void search_rows(char *winners, int64_t *places, const cpu_block *x,
                        const gpumat_fold_method *method)
{
    const recipe least = {GPUMAT_JOIN_MIN, GPUMAT_TERM_PLAIN};
    const recipe greatest = {GPUMAT_JOIN_MAX, GPUMAT_TERM_PLAIN};
    const int64_t bytes = x->columns * ITEM_BYTES;
    if (bytes <= GROUP_BYTES) reduce_rows(winners, x, x, method);
    for (int64_t i = 0; i < x->rows; i++) {
        const char *row = x->data + i * x->pitch_bytes;
        char *winner = winners + i * ITEM_BYTES;
        const int64_t at = bytes <= GROUP_BYTES ? locate(row, bytes, winner)
                           : method->join == GPUMAT_JOIN_MIN
                               ? search_long_row(winner, row, bytes, least)
                               : search_long_row(winner, row, bytes, greatest);
        places[i] = at / ITEM_BYTES;
    }
}

static void locate_in_columns(int64_t *out, const cpu_block *x, const char *winners,
                              const gpumat_fold_method *method)
{
    (void)method;
    const int64_t bytes = x->columns * ITEM_BYTES;
    for (int64_t at = 0; at < bytes; at += VECTOR_BYTES, out += LANES) {
        const vector wanted = load_some(winners + at, bytes - at);
        mask places = {0}, are_found = {0};
        for (int64_t row = 0; row < x->rows - 1; row++) {
            are_found |=
                are_winners(load_some(x->data + row * x->pitch_bytes + at, bytes - at), wanted);
            places += 1 + are_found;
        }
        bits lanes[LANES];
        memcpy(lanes, &places, sizeof lanes);
        for (int64_t lane = 0; lane < cpu_min(LANES, (bytes - at) / ITEM_BYTES); lane++)
            out[lane] = (uint8_t)lanes[lane];
    }
}
