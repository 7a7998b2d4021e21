/* Copying, transposing and filling, which depend only on an element's size. */
#define REAL_BITS 32
#include "copy/kernels.h"
#include "simd/transpose.h"

enum {
    LINE_BYTES = 64,
    FEW = 8,               /* columns that are not worth a loop of their own */
    LONG_FILL_BYTES = 4096 /* libc knows how to write so many without reading them first */
};

/* Two matrices of one shape. */
typedef struct matrices {
    char *target;
    const char *source;
    cpu_strides to, from;
    int64_t rows, columns;
} matrices;

SPECIALISED matrices transposed(matrices m)
{
    return (matrices){m.target,
                      m.source,
                      {m.to.column_bytes, m.to.row_bytes},
                      {m.from.column_bytes, m.from.row_bytes},
                      m.columns,
                      m.rows};
}

/* ---- Transposing ---- */

/* The side of a narrow square. A wide one has rows of whole vectors. */
enum { SQUARE_BYTES = 16 };
typedef uint8_t u8x16 __attribute__((vector_size(SQUARE_BYTES)));

/* Byte i of the elements of `size` bytes taken in turn from one half of each of two vectors. */
#define ZIP_BYTE(size, half, i)                                                                    \
    ((i) / (size) % 2 * 16 + (half)*8 + (i) / (2 * (size)) * (size) + (i) % (size))
#define ZIP_4(size, half, i)                                                                       \
    ZIP_BYTE(size, half, i), ZIP_BYTE(size, half, (i) + 1), ZIP_BYTE(size, half, (i) + 2),         \
        ZIP_BYTE(size, half, (i) + 3)
#define ZIP_16(size, half)                                                                         \
    ZIP_4(size, half, 0), ZIP_4(size, half, 4), ZIP_4(size, half, 8), ZIP_4(size, half, 12)
#if defined(__clang__)
#define ZIP(a, b, size, half) __builtin_shufflevector(a, b, ZIP_16(size, half))
#else
#define ZIP(a, b, size, half) __builtin_shuffle(a, b, (u8x16){ZIP_16(size, half)})
#endif

SPECIALISED void zip(u8x16 out[2], u8x16 a, u8x16 b, int64_t size)
{
    switch (size) {
    case 1: out[0] = ZIP(a, b, 1, 0), out[1] = ZIP(a, b, 1, 1); break;
    case 2: out[0] = ZIP(a, b, 2, 0), out[1] = ZIP(a, b, 2, 1); break;
    case 4: out[0] = ZIP(a, b, 4, 0), out[1] = ZIP(a, b, 4, 1); break;
    default: out[0] = ZIP(a, b, 8, 0), out[1] = ZIP(a, b, 8, 1); break;
    }
}

/* A square of side n is transposed by log2(n) perfect shuffles of its rows. */
SPECIALISED void transpose_square(char *target, int64_t target_pitch, const char *source,
                                  int64_t source_pitch, int64_t size)
{
    const int64_t side = SQUARE_BYTES / size;
    u8x16 rows[SQUARE_BYTES], zipped[SQUARE_BYTES];
    UNROLLED
    for (int64_t i = 0; i < side; i++) memcpy(&rows[i], source + i * source_pitch, SQUARE_BYTES);
    UNROLLED
    for (int round = 0; round < __builtin_ctzll((uint64_t)side); round++) {
        UNROLLED
        for (int64_t i = 0; i < side / 2; i++)
            zip(&zipped[2 * i], rows[i], rows[i + side / 2], size);
        UNROLLED
        for (int64_t i = 0; i < side; i++) rows[i] = zipped[i];
    }
    UNROLLED
    for (int64_t i = 0; i < side; i++) memcpy(target + i * target_pitch, &rows[i], SQUARE_BYTES);
}

/* Rows that are a multiple of 4 KiB apart evict each other, so it pays to touch each only once. */
SPECIALISED void transpose_wide_square(char *target, int64_t target_pitch, const char *source,
                                       int64_t source_pitch, int64_t size)
{
    vector rows[LANES];
    UNROLLED
    for (int64_t i = 0; i < VECTOR_BYTES / size; i++) rows[i] = load(source + i * source_pitch);
    transpose_vectors(rows, (int)size / REAL_BYTES);
    UNROLLED
    for (int64_t i = 0; i < VECTOR_BYTES / size; i++) store(target + i * target_pitch, rows[i]);
}

/* Goes along the source's contiguous columns, so that each of its cache lines is fetched once. The
 * squares at a ragged edge overlap their neighbours. */
SPECIALISED void transpose(matrices m, int64_t size, bool is_wide)
{
    const int64_t side = (is_wide ? VECTOR_BYTES : SQUARE_BYTES) / size, last_row = m.rows - side;
    for (int64_t next = 0; next < m.columns; next += side) {
        const int64_t column = cpu_min(next, m.columns - side);
        char *target = m.target + column * size;
        const char *source = m.source + column * m.from.column_bytes;
        for (int64_t row = 0;; row = cpu_min(row + side, last_row)) {
            char *to = target + row * m.to.row_bytes;
            const char *from = source + row * size;
            if (is_wide)
                transpose_wide_square(to, m.to.row_bytes, from, m.from.column_bytes, size);
            else
                transpose_square(to, m.to.row_bytes, from, m.from.column_bytes, size);
            if (row == last_row) break;
        }
    }
}

/* Without too much overlap. */
SPECIALISED bool has_wide_squares(matrices m, int64_t size)
{
    const int64_t side = VECTOR_BYTES / size, shorter = cpu_min(m.rows, m.columns);
    return VECTOR_BYTES > SQUARE_BYTES && size >= REAL_BYTES &&
           (shorter == side || 2 * shorter >= 3 * side);
}

/* Makes dense rows of a few columns, each of which is contiguous in the source. */
SPECIALISED void interleave(char *restrict target, const char *restrict source, int64_t pitch_bytes,
                            int64_t rows, int columns, int64_t size)
{
    for (int64_t row = 0; row < rows; row++) {
        UNROLLED
        for (int column = 0; column < columns; column++)
            memcpy(target + (row * columns + column) * size,
                   source + column * pitch_bytes + row * size, (size_t)size);
    }
}

/* ---- Contiguous rows ---- */

/* Rows of one to two pieces, as two that overlap. */
SPECIALISED void move_ends(const matrices *m, int64_t row_bytes, int64_t piece_bytes)
{
    char *target = m->target;
    const char *source = m->source;
    const int64_t to = m->to.row_bytes, from = m->from.row_bytes, gap = row_bytes - piece_bytes;
    const int64_t part_bytes = cpu_min(piece_bytes, VECTOR_BYTES);
    for (int64_t row = 0, rows = m->rows; row < rows; row++) {
        UNROLLED
        for (int64_t at = 0; at < piece_bytes; at += part_bytes) {
            char first[VECTOR_BYTES], last[VECTOR_BYTES];
            memcpy(first, source + row * from + at, (size_t)part_bytes);
            memcpy(last, source + row * from + gap + at, (size_t)part_bytes);
            memcpy(target + row * to + at, first, (size_t)part_bytes);
            memcpy(target + row * to + gap + at, last, (size_t)part_bytes);
        }
    }
}

static void move_rows(const matrices *m, int64_t row_bytes)
{
    switch (63 - __builtin_clzll((uint64_t)row_bytes)) {
    case 0: move_ends(m, row_bytes, 1); break;
    case 1: move_ends(m, row_bytes, 2); break;
    case 2: move_ends(m, row_bytes, 4); break;
    case 3: move_ends(m, row_bytes, 8); break;
    case 4: move_ends(m, row_bytes, 16); break;
    case 5: move_ends(m, row_bytes, 32); break;
    case 6: move_ends(m, row_bytes, 64); break;
    case 7: move_ends(m, row_bytes, 128); break;
    default:
        for (int64_t row = 0; row < m->rows; row++)
            memmove(m->target + row * m->to.row_bytes, m->source + row * m->from.row_bytes,
                    (size_t)row_bytes);
    }
}

/* Fills at least one piece. The last overlaps the one before it. */
SPECIALISED void fill_pieces(char *out, const char *value, int64_t bytes, int64_t piece_bytes,
                             int64_t size)
{
    typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES)));
    uint64_t item[2] = {0};
    memcpy(item, value, (size_t)size);
    words pattern =
        (words){0} + (size < 8 ? UINT64_MAX / ((UINT64_C(1) << 8 * size % 64) - 1) : 1) * *item;
    for (int i = 1; size == 16 && i < VECTOR_BYTES / 8; i += 2) pattern[i] = item[1];
    for (int64_t at = 0; at < bytes - piece_bytes; at += piece_bytes)
        memcpy(out + at, &pattern, (size_t)piece_bytes);
    memcpy(out + bytes - piece_bytes, &pattern, (size_t)piece_bytes);
}

SPECIALISED void fill(char *out, const char *value, int64_t count, int64_t size)
{
    if (size == 1 && count >= LONG_FILL_BYTES)
        memset(out, *value, (size_t)count);
    else if (count * size >= VECTOR_BYTES)
        fill_pieces(out, value, count * size, VECTOR_BYTES, size);
    else if (count * size >= SQUARE_BYTES)
        fill_pieces(out, value, count * size, SQUARE_BYTES, size);
    else if (count > 0)
        fill_pieces(out, value, count * size, size, size);
}

/* ---- Any rows ---- */

/* The compiler turns a small, constant step into shuffles. */
SPECIALISED void pick(char *restrict target, const char *restrict source, int64_t count,
                      int64_t step, int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(target + i * size, source + i * step * size, (size_t)size);
}

SPECIALISED void move_row(char *target, int64_t to, const char *source, int64_t from, int64_t count,
                          int64_t size)
{
    const bool suits_vectors = size < 16 && to == size && count * size >= 2 * VECTOR_BYTES;
    if (suits_vectors && from == -size) {
        pick(target, source, count, -1, size);
    } else if (suits_vectors && from == 2 * size) {
        pick(target, source, count, 2, size);
    } else if (suits_vectors && from == 3 * size && size > 1) {
        pick(target, source, count, 3, size);
    } else if (suits_vectors && from == 4 * size && size < 8) {
        pick(target, source, count, 4, size);
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; i++)
            memmove(target + i * to, source + i * from, (size_t)size);
    }
}

SPECIALISED void move(matrices m, int64_t size)
{
    if (m.rows == 0 || m.columns == 0) return;
    if (m.columns == 1 || (m.rows > 1 && m.to.row_bytes == size)) m = transposed(m);
    const int64_t side = SQUARE_BYTES / size;
    const bool is_dense = m.to.column_bytes == size, crosses = is_dense && m.from.row_bytes == size;
    const bool weaves = crosses && size < 16 && m.to.row_bytes == m.columns * size && m.rows > FEW;
    if (is_dense && m.from.column_bytes == size) {
        move_rows(&m, m.columns * size);
    } else if (is_dense && m.from.column_bytes == 0 && m.columns >= cpu_max(side, 4)) {
        for (int64_t row = 0; row < m.rows; row++)
            fill(m.target + row * m.to.row_bytes, m.source + row * m.from.row_bytes, m.columns,
                 size);
    } else if (weaves && m.columns == 2) {
        interleave(m.target, m.source, m.from.column_bytes, m.rows, 2, size);
    } else if (weaves && m.columns == 3 && size > 1) {
        interleave(m.target, m.source, m.from.column_bytes, m.rows, 3, size);
    } else if (weaves && m.columns == 4 && size < 4) {
        interleave(m.target, m.source, m.from.column_bytes, m.rows, 4, size);
    } else if (crosses && has_wide_squares(m, size)) {
        transpose(m, size, true);
    } else if (crosses && cpu_min(m.rows, m.columns) >= cpu_max(side, 4)) {
        transpose(m, size, false);
    } else {
        if (m.columns < 2 * FEW && m.rows > m.columns) m = transposed(m);
        for (int64_t row = 0; row < m.rows; row++)
            move_row(m.target + row * m.to.row_bytes, m.to.column_bytes,
                     m.source + row * m.from.row_bytes, m.from.column_bytes, m.columns, size);
    }
}

#define DEFINE_FOR_SIZE(size)                                                                      \
    static void move_##size(char *target, cpu_strides to, const char *source, cpu_strides from,    \
                            int64_t rows, int64_t columns)                                         \
    {                                                                                              \
        move((matrices){target, source, to, from, rows, columns}, size);                           \
    }                                                                                              \
    static void fill_##size(void *out, const void *a, const void *b, int64_t count)                \
    {                                                                                              \
        (void)b;                                                                                   \
        fill(out, a, count, size);                                                                 \
    }

DEFINE_FOR_SIZE(1)
DEFINE_FOR_SIZE(2)
DEFINE_FOR_SIZE(4)
DEFINE_FOR_SIZE(8)
DEFINE_FOR_SIZE(16)

/* ---- Going round the cache ---- */

static void stream_line(char *target, const char *source)
{
#if defined(__AVX512F__)
    _mm512_stream_si512((void *)target, _mm512_loadu_si512(source));
#elif defined(__AVX2__)
    for (int i = 0; i < 2; i++)
        _mm256_stream_si256((__m256i *)target + i, _mm256_loadu_si256((const __m256i *)source + i));
#elif defined(__x86_64__)
    for (int i = 0; i < 4; i++)
        _mm_stream_si128((__m128i *)target + i, _mm_loadu_si128((const __m128i *)source + i));
#else
    memcpy(target, source, LINE_BYTES);
#endif
}

static void stream(char *target, const char *source, int64_t bytes)
{
    int64_t at = cpu_min(bytes, (int64_t)(-(uintptr_t)target % LINE_BYTES));
    if (at > 0) memcpy(target, source, (size_t)at);
    for (; at + LINE_BYTES <= bytes; at += LINE_BYTES) stream_line(target + at, source + at);
    if (at < bytes) memcpy(target + at, source + at, (size_t)(bytes - at));
}

static void fence(void)
{
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

const cpu_move_kernels SIMD(cpu_moves) = {
    .move = {move_1, move_2, move_4, move_8, move_16},
    .fill = {fill_1, fill_2, fill_4, fill_8, fill_16},
    .stream = stream,
    .fence = fence,
};
