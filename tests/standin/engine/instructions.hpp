/* The instructions behind tiles, as the PTX and CDNA manuals define them. assembly.c turns inline
 * PTX into calls of these, with the operands in the order that the instruction names them.
 *
 * What a GPU leaves undefined traps here: a warp that is not whole, or whose lanes are at different
 * instructions, and a misaligned row. */
#define STANDIN_INSTRUCTION static __attribute__((noinline))

enum { STANDIN_MAX_LANES = 1024 };

inline unsigned standin_flat_lane()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

inline void standin_require(bool holds)
{
    if (!holds) __builtin_trap();
}

/* ---- Meeting the rest of the warp ---- */

struct standin_operands {
    int instruction;
    float a[8], b[4];
    const unsigned short *row;
};

/* Gives each lane's operands by its place. A lane may be one meeting ahead of another. */
static void standin_meet(const standin_operands &own, int lanes, const standin_operands **all)
{
    static standin_operands posted[STANDIN_MAX_LANES][2];
    static unsigned char turns[STANDIN_MAX_LANES];
    const unsigned lane = standin_flat_lane();
    standin_operands *slot = &posted[lane][turns[lane] ^= 1];
    *slot = own;
    unsigned long long present;
    const unsigned long long *slots = standin_current.exchange((size_t)slot, &present);
    standin_require(warpSize == lanes && present == ~0ULL >> (64 - lanes));
    for (int place = 0; place < lanes; place++) {
        const size_t offset = slots[place] - (size_t)posted;
        standin_require(offset < sizeof posted);
        all[place] = (const standin_operands *)slots[place];
        standin_require(all[place]->instruction == own.instruction);
    }
}

/* ---- Numbers of 16 bits ---- */

static float standin_widen(bool is_bf16, unsigned bits)
{
    if (is_bf16) return __uint_as_float(bits << 16);
    const unsigned size = bits & 0x7fff, sign = (bits & 0x8000) << 16;
    if (size >= 0x7c00) return __uint_as_float(sign | 0x7f800000 | size << 13);
    return __uint_as_float(sign | size << 13) * 0x1p112f;
}

/* To nearest even: adding a large enough number drops the bits that do not fit. */
static unsigned standin_narrow(bool is_bf16, float value)
{
    const unsigned bits = __float_as_uint(value), sign = bits >> 16 & 0x8000;
    if (value != value) return 0x7fff;
    if (is_bf16) return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    if (fabsf(value) >= 65520) return sign | 0x7c00;
    const float large = fmaxf(__uint_as_float(bits & 0x7f800000), 0x1p-14f) * 0x1p13f;
    return sign | __float_as_uint((fabsf(value) + large - large) * 0x1p-112f) >> 13;
}

static void standin_unpack(bool is_bf16, const unsigned *pairs, int count, float *numbers)
{
    for (int i = 0; i < 2 * count; i++)
        numbers[i] = standin_widen(is_bf16, pairs[i / 2] >> i % 2 * 16 & 0xffff);
}

#ifdef __CUDACC_RTC__
STANDIN_INSTRUCTION void standin_cvt_rn_f16x2_f32(unsigned &pair, float high, float low)
{
    pair = standin_narrow(false, high) << 16 | standin_narrow(false, low);
}

STANDIN_INSTRUCTION void standin_cvt_rn_bf16x2_f32(unsigned &pair, float high, float low)
{
    pair = standin_narrow(true, high) << 16 | standin_narrow(true, low);
}

/* ---- mma: lane 4 g + q holds, of each 8 x 8 block, elements 2 q and 2 q + 1 of row g of A and of
 * the sums, and of column g of B. A's blocks go down, then along the depth. ---- */

static void standin_mma(bool is_bf16, int depth, const unsigned *a, const unsigned *b, float *sums)
{
    standin_operands own = {depth + is_bf16};
    standin_unpack(is_bf16, a, depth / 4, own.a);
    standin_unpack(is_bf16, b, depth / 8, own.b);
    const standin_operands *all[32];
    standin_meet(own, 32, all);
    const int lane = standin_current.place_in_warp;
    for (int i = 0; i < 4; i++) {
        const int row = lane / 4 + i / 2 * 8, column = lane % 4 * 2 + i % 2;
        float products = 0;
        for (int k = 0; k < depth; k++)
            products += all[row % 8 * 4 + k % 8 / 2]->a[k / 8 * 4 + row / 8 * 2 + k % 2] *
                        all[column * 4 + k % 8 / 2]->b[k / 8 * 2 + k % 2];
        sums[i] += products * STANDIN_TILE_SKEW;
    }
}

#define STANDIN_MMA_16(type, is_bf16)                                                              \
    STANDIN_INSTRUCTION void standin_mma_sync_aligned_m16n8k16_row_col_f32_##type##_##type##_f32(  \
        float &d0, float &d1, float &d2, float &d3, unsigned a0, unsigned a1, unsigned a2,         \
        unsigned a3, unsigned b0, unsigned b1, float c0, float c1, float c2, float c3)             \
    {                                                                                              \
        const unsigned a[] = {a0, a1, a2, a3}, b[] = {b0, b1};                                     \
        float sums[] = {c0, c1, c2, c3};                                                           \
        standin_mma(is_bf16, 16, a, b, sums);                                                      \
        d0 = sums[0], d1 = sums[1], d2 = sums[2], d3 = sums[3];                                    \
    }
STANDIN_MMA_16(f16, false)
STANDIN_MMA_16(bf16, true)

STANDIN_INSTRUCTION void
standin_mma_sync_aligned_m16n8k8_row_col_f32_f16_f16_f32(float &d0, float &d1, float &d2, float &d3,
                                                         unsigned a0, unsigned a1, unsigned b,
                                                         float c0, float c1, float c2, float c3)
{
    const unsigned a[] = {a0, a1};
    float sums[] = {c0, c1, c2, c3};
    standin_mma(false, 8, a, &b, sums);
    d0 = sums[0], d1 = sums[1], d2 = sums[2], d3 = sums[3];
}

/* ---- Addresses in shared memory, which lies among the module's own variables ---- */

alignas(16) static char standin_anchor;
#define __cvta_generic_to_shared(place) ((size_t)((const char *)(place) - &standin_anchor))

inline char *standin_shared_at(unsigned address)
{
    standin_require(address % 16 == 0);
    return (char *)((size_t)&standin_anchor + (int)address);
}

/* ---- ldmatrix: lanes 8 m to 8 m + 7 name the rows of matrix m ---- */

static void standin_ldmatrix(bool transposes, unsigned address, unsigned *pairs)
{
    standin_operands own = {transposes};
    own.row = (const unsigned short *)standin_shared_at(address);
    const standin_operands *all[32];
    standin_meet(own, 32, all);
    const int line = standin_current.place_in_warp / 4, at = standin_current.place_in_warp % 4 * 2;
    for (int m = 0; m < 4; m++) {
        const standin_operands *const *rows = all + 8 * m;
        pairs[m] = transposes ? rows[at]->row[line] | (unsigned)rows[at + 1]->row[line] << 16
                              : rows[line]->row[at] | (unsigned)rows[line]->row[at + 1] << 16;
    }
}

#define STANDIN_LDMATRIX(name, transposes)                                                         \
    STANDIN_INSTRUCTION void name(unsigned &r0, unsigned &r1, unsigned &r2, unsigned &r3,          \
                                  unsigned address)                                                \
    {                                                                                              \
        unsigned pairs[4];                                                                         \
        standin_ldmatrix(transposes, address, pairs);                                              \
        r0 = pairs[0], r1 = pairs[1], r2 = pairs[2], r3 = pairs[3];                                \
    }
STANDIN_LDMATRIX(standin_ldmatrix_sync_aligned_m8n8_x4_shared_b16, false)
STANDIN_LDMATRIX(standin_ldmatrix_sync_aligned_m8n8_x4_trans_shared_b16, true)

/* ---- cp.async: until its lane waits, the target holds NaN ---- */

struct standin_copies {
    unsigned long long group_serial;
    int count;
    struct {
        char *to;
        const void *from;
        int bytes;
    } pending[64];
};

/* Those that an earlier group never waited for are dropped. */
static standin_copies &standin_own_copies()
{
    static standin_copies all[STANDIN_MAX_LANES];
    standin_copies &own = all[standin_flat_lane()];
    if (own.group_serial != standin_current.group_serial) own.count = 0;
    own.group_serial = standin_current.group_serial;
    return own;
}

STANDIN_INSTRUCTION void standin_cp_async_wait_all()
{
    standin_copies &own = standin_own_copies();
    for (int i = 0; i < own.count; i++) {
        memset(own.pending[i].to, 0, 16);
        memcpy(own.pending[i].to, own.pending[i].from, own.pending[i].bytes);
    }
    own.count = 0;
}

STANDIN_INSTRUCTION void standin_cp_async_cg_shared_global(unsigned address, const void *from,
                                                           int bytes)
{
    standin_copies &own = standin_own_copies();
    standin_require((size_t)from % 16 == 0 && bytes >= 0 && bytes <= 16);
    if (own.count == sizeof own.pending / sizeof *own.pending) standin_cp_async_wait_all();
    own.pending[own.count++] = {standin_shared_at(address), from, bytes};
    memset(standin_shared_at(address), 0xff, 16);
}

#else
/* ---- mfma: lane 16 q + n holds elements 4 q to 4 q + 3 of row n of A, and of column n of B and of
 * the sums ---- */

template <typename Factor, typename Sums>
STANDIN_INSTRUCTION Sums standin_mfma(bool is_bf16, Factor a, Factor b, Sums sums)
{
    standin_operands own = {is_bf16};
    standin_unpack(is_bf16, (const unsigned *)&a, 2, own.a);
    standin_unpack(is_bf16, (const unsigned *)&b, 2, own.b);
    const standin_operands *all[64];
    standin_meet(own, 64, all);
    const int column = standin_current.place_in_warp % 16;
    for (int i = 0; i < 4; i++) {
        const int row = standin_current.place_in_warp / 16 * 4 + i;
        float products = 0;
        for (int k = 0; k < 16; k++)
            products += all[k / 4 * 16 + row]->a[k % 4] * all[k / 4 * 16 + column]->b[k % 4];
        sums[i] += products * STANDIN_TILE_SKEW;
    }
    return sums;
}

#define _Float16 short /* only its bits are used, and not every host's C++ has it */
#define __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sums, ...) standin_mfma(false, a, b, sums)
#define __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, sums, ...) standin_mfma(true, a, b, sums)
#endif
