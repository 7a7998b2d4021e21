/* Finding where the least or the greatest is; see reduce.h. */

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

static int64_t locate_in_row(const char *row, int64_t count, const char *winner,
                             const gpumat_fold_method *method)
{
    const vector winners = *(const part *)winner - (vector){0};
    const int64_t bytes = count * ITEM_BYTES;
    int64_t at = 0;
    for (; at + 4 * VECTOR_BYTES <= bytes; at += 4 * VECTOR_BYTES) {
        const source from = {row + at, row + at, VECTOR_BYTES, VECTOR_BYTES, VECTOR_BYTES};
        const vector best = method->join == GPUMAT_JOIN_MIN
                                ? join_four(from, 0, (recipe){GPUMAT_JOIN_MIN, GPUMAT_TERM_PLAIN})
                                : join_four(from, 0, (recipe){GPUMAT_JOIN_MAX, GPUMAT_TERM_PLAIN});
        if (first_set_byte((gm_vu64)are_winners(best, winners)) < VECTOR_BYTES) break;
    }
    for (;; at += VECTOR_BYTES) {
        const int64_t found =
            first_set_byte((gm_vu64)are_winners(load_some(row + at, bytes - at), winners));
        if (found < VECTOR_BYTES) return (at + found) / ITEM_BYTES;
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
