/* Sums of narrow integers, which are exact in any order; see reduce.h. */
#if PART_BITS < 32
typedef int32_t total;
#else
typedef int64_t total;
#endif

static void sum_rows(int64_t *out, const cpu_block *x)
{
    for (int64_t row = 0; row < x->rows; row++) {
        const part *items = (const part *)(x->data + row * x->pitch_bytes);
        total sum = 0;
        for (int64_t i = 0; i < x->columns; i++) sum += items[i];
        out[row] = sum;
    }
}

static void sum_columns(int64_t *out, const cpu_block *x)
{
    enum { STRIP = 1024 };
    const int64_t pitch = x->pitch_bytes / ITEM_BYTES;
    for (int64_t first = 0; first < x->columns; first += STRIP) {
        const int64_t columns = cpu_min(STRIP, x->columns - first);
        total sums[STRIP];
        memset(sums, 0, (size_t)columns * sizeof *sums);
        for (int64_t row = 0; row < x->rows; row++) {
            const part *items = (const part *)x->data + row * pitch + first;
            for (int64_t i = 0; i < columns; i++) sums[i] += items[i];
        }
        for (int64_t i = 0; i < columns; i++) out[first + i] = sums[i];
    }
}
