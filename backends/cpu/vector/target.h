//@ GM_VM_ gm_vm_real
/* What the vector math knows of the two real types and of the instruction set. CMakeLists.txt in
 * this folder says how its files are put together. */
typedef float gm_vm_real32;
typedef double gm_vm_real64;

/* The first for f32, the second for f64. */
#define GM_VM_PICK_f32(single, wide) single
#define GM_VM_PICK_f64(single, wide) wide

/* A number in every lane. Unlike adding zero, subtracting it changes no value. */
#define GM_VM_OF_f32(value) ((float)(value) - (gm_vf32){0})
#define GM_VM_OF_f64(value) ((double)(value) - (gm_vf64){0})

#define GM_VM_DIGITS_f32 23 /* after the point */
#define GM_VM_DIGITS_f64 52
#define GM_VM_BIAS_f32 127
#define GM_VM_BIAS_f64 1023
#define GM_VM_SIGN_f32 0x80000000U
#define GM_VM_SIGN_f64 0x8000000000000000UL
#define GM_VM_INFINITY __builtin_inff()
#define GM_VM_BUILTIN_f32(name) __builtin_##name##f
#define GM_VM_BUILTIN_f64(name) __builtin_##name

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `lane` is declared */
#define GM_VM_EACH_LANE(lane, x) for (unsigned lane = 0; lane < sizeof(x) / sizeof(x)[0]; lane++)
#define GM_VM_LIKELY(condition) __builtin_expect(condition, 1)

#define GM_VM_SHORT static inline __attribute__((const, unused))
#ifndef GM_VM_LONG
#define GM_VM_LONG static __attribute__((const, unused, noinline))
#endif
#define GM_VM_RARE static __attribute__((const, unused, noinline, cold))

/* With none of these three, a vector is not one register, and the plain C forms are used. */
#if defined(__AVX__) && (GM_VECTOR_BYTES <= 32 || defined(__AVX512DQ__))
#define GM_VM_AVX
#elif defined(__x86_64__) && GM_VECTOR_BYTES == 16
#define GM_VM_SSE
#elif defined(__aarch64__) && GM_VECTOR_BYTES == 16
#define GM_VM_NEON
#endif

/* For the second choice of a select. Where one choice merges bits of the other, as copysign does,
 * clang (14 to 22 at least) can make both into one masked vpternlog with the wrong truth table. */
#if defined(__clang__) && defined(GM_VM_AVX) && defined(__AVX512F__)
#define GM_VM_KEEP_APART(x) __asm__("" : "+v"(x))
#else
#define GM_VM_KEEP_APART(x) (void)0
#endif

#if defined(__FMA__) || defined(__aarch64__)
#define GM_VM_FUSED
#endif

/* Single instructions are in assembly, since the builtins for them vary with the compiler and its
 * version. These are the types' suffixes there. */
#ifdef __aarch64__
#define GM_VM_AS_f32 ".4s"
#define GM_VM_AS_f64 ".2d"
#else
#define GM_VM_AS_f32 "ps"
#define GM_VM_AS_f64 "pd"
#endif
