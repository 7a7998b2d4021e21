#include "kernel/language/words.h"

#include "base/checked.h"
#include "kernel/language/constant.h"

/* The letters for a collective's arguments after the group: v a per-lane number, k a per-lane
 * uint32_t, r a per-lane int32_t, w a team's width, b a count of bits. */
static const gk_word words[] = {
    {GK_WORD_RESERVED, 0, "has another size in OpenCL; write int64_t or uint64_t",
     "long size_t ptrdiff_t intptr_t uintptr_t"},
    {GK_WORD_RESERVED, 0, "is signed on some devices only; write int8_t or uint8_t", "char"},
    {GK_WORD_RESERVED, 0, "is reserved in OpenCL C",
     "half quad local global constant generic kernel pipe read_only write_only read_write uchar "
     "ushort uint ulong vec_step event_t sampler_t image1d_t image1d_array_t image1d_buffer_t "
     "image2d_t image2d_array_t image2d_depth_t image3d_t cl_mem_fence_flags MAXFLOAT"},
    {GK_WORD_RESERVED, 0, "is reserved in C++, which CUDA and HIP are",
     "alignas alignof and and_eq asm auto bitand bitor catch char16_t char32_t char8_t class "
     "co_await co_return co_yield compl concept const_cast consteval constexpr constinit decltype "
     "delete dynamic_cast explicit export friend mutable namespace new noexcept not not_eq nullptr "
     "operator or or_eq private protected public register reinterpret_cast requires static_assert "
     "static_cast template this thread_local throw try typeid typename using virtual wchar_t xor "
     "xor_eq"},
    {GK_WORD_RESERVED, 0, "is built into CUDA and HIP",
     "threadIdx blockIdx blockDim gridDim warpSize dim3"},
    {GK_WORD_RESERVED, 0, "is not in every dialect", "extern typeof linux unix NULL"},

    {GK_WORD_LIBM, 0, NULL,
     "abs labs llabs fabs min max fmin fmax clamp sqrt rsqrt cbrt floor ceil trunc round rint exp "
     "exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh "
     "erf erfc tgamma lgamma pow atan2 hypot fmod remainder copysign nextafter fma ldexp isnan "
     "isinf isfinite signbit fabsf fminf fmaxf sqrtf rsqrtf cbrtf floorf ceilf truncf roundf rintf "
     "expf exp2f expm1f logf log2f log10f log1pf sinf cosf tanf asinf acosf atanf sinhf coshf "
     "tanhf asinhf acoshf atanhf erff erfcf tgammaf lgammaf powf atan2f hypotf fmodf remainderf "
     "copysignf nextafterf fmaf ldexpf"},

    {GK_WORD_SPECIFIER, 0, NULL,
     "typedef static inline const volatile signed unsigned short int struct union enum GM_KERNEL "
     "GM_LANES GM_FUNC GM_CONST GM_GLOBAL GM_LOCAL GM_IN GM_OUT GM_INOUT GM_SHARED GM_PER_LANE "
     "GM_LEFT GM_RIGHT GM_REGISTERS"},
    {GK_WORD_KEYWORD, 0, NULL,
     "if else for while do switch case default break continue return goto sizeof restrict true "
     "false gm_each_lane GM_UNROLL"},

    {GK_WORD_FUNCTION, 1, NULL,
     "gm_float_bits gm_float_from_bits gm_double_bits gm_double_from_bits gm_f16_to_float "
     "gm_f16_from_float gm_bf16_to_float gm_bf16_from_float gm_popcount"},
    {GK_WORD_FUNCTION, 2, NULL, "gm_mul_hi"},
    {GK_WORD_FUNCTION, 3, NULL, "gm_dot4"},
    {GK_WORD_GENERIC, 1, "libm",
     "gm_sqrt gm_cbrt gm_floor gm_ceil gm_trunc gm_round gm_rint gm_exp gm_exp2 gm_expm1 gm_log "
     "gm_log2 gm_log10 gm_log1p gm_sin gm_cos gm_tan gm_asin gm_acos gm_atan gm_sinh gm_cosh "
     "gm_tanh gm_asinh gm_acosh gm_atanh gm_erf gm_erfc gm_tgamma gm_lgamma"},
    {GK_WORD_GENERIC, 2, "libm",
     "gm_pow gm_atan2 gm_hypot gm_fmod gm_remainder gm_copysign gm_nextafter"},
    {GK_WORD_GENERIC, 1, NULL, "gm_abs gm_rsqrt gm_isnan gm_isinf gm_isfinite gm_signbit"},
    {GK_WORD_GENERIC, 2, NULL, "gm_min gm_max gm_ldexp"},
    {GK_WORD_GENERIC, 3, NULL, "gm_fma gm_clamp"},
    {GK_WORD_COMPLEX, 1, NULL, "gm_real gm_imag gm_conj gm_norm gm_arg"},
    {GK_WORD_COMPLEX, 2, NULL, "gm_complex gm_polar"},
    {GK_WORD_ROUTINE, 3, NULL, "gm_sincos"},
    {GK_WORD_ROUTINE, 4, NULL,
     "gm_random_bits_u32 gm_random_bits_u64 gm_random_uniform_f32 gm_random_uniform_f64 "
     "gm_random_normal_f32 gm_random_normal_f64"},
    {GK_WORD_ROUTINE, 5, NULL, "gm_random_bits4 gm_random_uniform4 gm_random_normal4"},
    {GK_WORD_REPORT, 0, NULL, "gm_assert gm_print"},
    {GK_WORD_ATOMIC, 2, NULL,
     "gm_atomic_add gm_atomic_min gm_atomic_max gm_atomic_and gm_atomic_or gm_atomic_xor "
     "gm_atomic_exchange"},
    {GK_WORD_ATOMIC, 3, NULL, "gm_atomic_compare_exchange"},
    {GK_WORD_COLLECTIVE, 2, "v",
     "gm_reduce_add gm_reduce_min gm_reduce_max gm_scan_inclusive gm_scan_exclusive"},
    {GK_WORD_COLLECTIVE, 3, "wa",
     "gm_team_add gm_team_min gm_team_max gm_team_scan_inclusive gm_team_scan_exclusive"},
    {GK_WORD_COLLECTIVE, 3, "cn", "gm_last_group"},
    {GK_WORD_COLLECTIVE, 4, "kbr", "gm_rank"},
    /* A tile's arguments: l and r the address of a left or right factor, s of 16 sums, f of 4
     * floats, and in capitals if they are written; m an address in shared memory, p a pitch, i an
     * integer. */
    {GK_WORD_TILE, 4, "Limp", "gm_tile_load_left gm_tile_load_left_transposed"},
    {GK_WORD_TILE, 4, "Rimp", "gm_tile_load_right gm_tile_load_right_transposed"},
    {GK_WORD_TILE, 3, "Slr", "gm_tile_mma"},
    {GK_WORD_TILE, 2, "Ls", "gm_tile_to_left"},
    {GK_WORD_TILE, 2, "ii", "gm_tile_row gm_tile_col"},
    {GK_WORD_TILE, 1, "F", "gm_tile_row_max gm_tile_row_sum"},
    {GK_WORD_TILE, 0, NULL, "gm_copy16"},
    {GK_WORD_SPECIAL, 0, NULL,
     "gm_at0 gm_at1 gm_at2 gm_at3 gm_at4 gm_at5 gm_at6 gm_at7 gm_at8 gm_dim gm_lane gm_uniform "
     "gm_load gm_store gm_load4 gm_store4"},
};

bool gk_add_words(gk_pool *pool)
{
    for (size_t i = 0; i < GPUMAT_LENGTH(words); i++) {
        for (const char *next = words[i].names; *next;) {
            const size_t length = strcspn(next, " ");
            gk_name *name = gk_intern(pool, next, length);
            if (!name) return false;
            name->word = &words[i];
            next += length + (next[length] == ' ');
        }
    }
    return true;
}

/* float4, uint2 ... */
static bool is_vector_type(const char *text)
{
    static const char *const elements[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                           "long", "ulong", "half",  "float",  "double"};
    static const char *const widths[] = {"1", "2", "3", "4", "8", "16"};
    const size_t length = strcspn(text, "0123456789");
    bool has_width = false;
    for (size_t i = 0; i < GPUMAT_LENGTH(widths); i++)
        has_width |= strcmp(text + length, widths[i]) == 0;
    for (size_t i = 0; has_width && i < GPUMAT_LENGTH(elements); i++)
        if (strlen(elements[i]) == length && memcmp(elements[i], text, length) == 0) return true;
    return false;
}

static bool check_identifier(gk_token *token)
{
    const char *text = token->name->text;
    if (gk_word_of(token) == GK_WORD_RESERVED)
        return gk_fail(token, "'%s' %s", text, token->name->word->detail);
    if (text[0] == '_' && (text[1] == '_' || (text[1] >= 'A' && text[1] <= 'Z')))
        return gk_fail(token, "'%.80s' is reserved for a vendor's compiler", text);
    if (is_vector_type(text))
        return gk_fail(token, "'%s' is reserved for a vector type that only some dialects have",
                       text);
    if (gk_is(token, "restrict")) token->rewrite = "__restrict__";
    return true;
}

static bool check_literal(gk_pool *pool, gk_token *token)
{
    const char *text = token->name->text;
    if (gk_is_real(token))
        return strchr("0123456789.fF", text[token->name->length - 1]) ||
               gk_fail(token, "%.80s is neither a float nor a double", text);
    int64_t value;
    if (!gk_read_integer(token, &value)) return false;

    /* A long long has 128 bits in OpenCL, and a long has 64 in every dialect. */
    const size_t digits = strcspn(text, "uUlL");
    if (!strpbrk(text, "lL")) return true;
    token->rewrite = gk_format(pool, "%.*s%sL", (int)digits, text, strpbrk(text, "uU") ? "U" : "");
    return token->rewrite != NULL;
}

bool gk_check_token(gk_pool *pool, gk_token *token)
{
    switch (token->kind) {
    case GK_IDENTIFIER: return check_identifier(token);
    case GK_NUMBER: return check_literal(pool, token);
    case GK_STRING: return gk_fail(token, "a string can only be the label of a gm_print");
    case GK_STRAY: return gk_fail(token, "stray '%.80s'", token->name->text);
    default: return true;
    }
}
