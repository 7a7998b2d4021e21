/* What the language refuses before any vendor's compiler sees it, and what it must not. */
#include "support/test.h"

#include <stdio.h>
#include <string.h>

static const char helpers[] = "typedef struct { float x[8]; int n; } scratch;\n"
                              "GM_CONST float table[2] = {1, 2};\n"
                              "GM_FUNC void bump(int *n) { ++*n; }\n"
                              "GM_FUNC int look(const int *n) { return *n; }\n"
                              "GM_FUNC void clear(GM_OUT(float, 1) v) { gm_at1(v, 0) = 0; }\n"
                              "GM_FUNC float first(GM_IN(float, 1) v) { return gm_at1(v, 0); }\n"
                              "GM_FUNC int count(GM_SHARED(scratch) s) { return s->n; }\n"
                              "GM_FUNC void settle(gm_group g) { gm_each_lane(g, t) {} }\n"
                              "#define SET(place) place = 1\n";

static gpumat_status compile(const char *before, const char *line, const char *after)
{
    char source[4096];
    (void)snprintf(source, sizeof source, "%s%s\n#line 40\n%s\n%s", helpers, before, line, after);
    const gpumat_module_options options = {.size_bytes = sizeof options, .file_name = "rules.gk"};
    gpumat_module *module;
    const gpumat_status status = gpumat_module_compile(test_runtime(), source, &options, &module);
    gpumat_module_destroy(module);
    return status;
}

static gpumat_status compile_statements(const char *statements)
{
    return compile("GM_KERNEL GM_LANES(8) void k(gm_group g, GM_SHARED(scratch) s, int given,\n"
                   "                             GM_IN(float, 1) x, GM_OUT(float, 1) out) {\n"
                   "int n = 0, list[2] = {0, 0}; GM_PER_LANE(float, v);",
                   statements, "}");
}

typedef struct refusal {
    const char *source, *message;
} refusal;

static void expect_refusals(gpumat_status (*attempt)(const char *), const refusal *refusals,
                            size_t count)
{
    for (const refusal *r = refusals; r < refusals + count; r++) {
        EXPECT(attempt(r->source) == GPUMAT_COMPILE_FAILED, "accepted: %s", r->source);
        const char *message = gpumat_last_error()->message;
        EXPECT(strstr(message, "rules.gk:40: ") && strstr(message, r->message), "%s\ngave: %s",
               r->source, message);
    }
}

#define PHASE(body) "gm_each_lane(g, t) { " body " }"

TEST(a_phase_assigns_only_what_is_its_own)
{
    static const refusal refusals[] = {
        {PHASE("n = t;"), "a phase assigns 'n'"},
        {PHASE("given += t;"), "a phase assigns 'given'"},
        {PHASE("++(n);"), "a phase assigns 'n'"},
        {PHASE("list[t]--;"), "a phase assigns 'list'"},
        {PHASE("SET(n);"), "a phase assigns 'n'"},
        {PHASE("int *p = &n; *p = 1;"), "a phase assigns 'p'"},
        {PHASE("*(list + 1) = 1;"), "a phase assigns 'list'"},
        {PHASE("bump(&n);"), "lets a helper assign 'n'"},
        {PHASE("{ int n; } n = 1;"), "a phase assigns 'n'"},
        {"float four[4]; " PHASE("gm_load4(four, x, 0);"), "a phase assigns 'four'"},
        {PHASE("t++;"), "'t' cannot be assigned"},
        {PHASE("gm_lane(v, t + 1) = 0;"), "only its own 'v'"},
        {PHASE("v = 0;"), "reach it with gm_lane"},
    };
    expect_refusals(compile_statements, refusals, LENGTH(refusals));
}

TEST(a_phase_is_entered_and_left_by_every_lane)
{
    static const refusal refusals[] = {
        {PHASE("if (t) return;"), "left by 'return'"},
        {"for (;;) " PHASE("if (t) break;"), "left by 'break'"},
        {PHASE("goto end;") "end:;", "left by 'goto'"},
        {"goto in; " PHASE("in:;"), "cannot use 'goto'"},
        {"switch (n) { " PHASE("case 1:;") "}", "leads into a phase"},
        {PHASE(PHASE("")), "belongs between phases"},
        {PHASE("settle(g);"), "'settle' involves the whole group"},
        {PHASE("gm_reduce_add(g, v);"), "belongs between phases"},
        {PHASE("GM_PER_LANE(int, w);"), "between phases"},
    };
    expect_refusals(compile_statements, refusals, LENGTH(refusals));
}

TEST(between_phases_memory_is_read_only_through_gm_uniform)
{
    static const refusal refusals[] = {
        {"s->n = 0;", "'s' is written between phases"},
        {"gm_at1(out, 0) = 0;", "'out' is written between phases"},
        {"gm_atomic_add(&s->n, 1);", "written between phases"},
        {"clear(out);", "'clear' writes to memory"},
        {"n = s->n;", "gm_uniform"},
        {"if (s->x[0] > 0) n++;", "gm_uniform"},
        {"while (gm_at1(out, 0)) {}", "gm_uniform"},
        {"n = count(s);", "'count' reads"},
        {"first(out);", "gm_uniform"},
        {"gm_lane(v, 0) = 1;", "inside a phase"},
        {PHASE("float a[4], *p = a; gm_load(p, x, 0);"), "takes an array of float"},
        {PHASE("int a[4]; gm_load(a, x, 0);"), "takes an array of float"},
        {PHASE("float a[65]; gm_load(a, x, 0);"), "at most 64 elements"},
        {"gm_last_group(g, &gm_at1(x, 0), 2);", "an int32_t in a writable view"},
        {"gm_team_add(g, 3, v);", "power of two"},
        {"gm_rank(g, v, 4, v);", "uint32_t"},
    };
    expect_refusals(compile_statements, refusals, LENGTH(refusals));
}

static gpumat_status compile_tiles(const char *statements)
{
    return compile("typedef struct { gm_f16 x[1024]; gm_bf16 y[1024]; float z[4]; } halves;\n"
                   "GM_KERNEL GM_LANES(64) void k(gm_group g, GM_SHARED(halves) s,\n"
                   "                              GM_IN(gm_f16, 1) x) {\n"
                   "float outer[16]; gm_each_lane(g, t) { float sums[16], few[3]; gm_f16 own[8];\n"
                   "GM_LEFT(gm_f16) a; GM_RIGHT(gm_f16) b; GM_RIGHT(gm_bf16) other;",
                   statements, "} }");
}

TEST(tiles_take_only_what_fits_them)
{
    static const refusal refusals[] = {
        {"GM_LEFT(float) c;", "gm_f16 or gm_bf16"},
        {"gm_tile_mma(sums, &b, &a);", "address of a GM_LEFT"},
        {"gm_tile_mma(sums, &a, &other);", "cannot mix"},
        {"gm_tile_mma(few, &a, &b);", "16 floats"},
        {"gm_tile_mma(outer, &a, &b);", "a phase assigns 'outer'"},
        {"gm_tile_mma(sums, &a);", "takes 3 arguments"},
        {"gm_tile_row_sum(s->z);", "private array of 4 floats"},
        {"gm_tile_load_left(&a, t, s->y, 16);", "pointer to gm_f16 in shared memory"},
        {"gm_tile_load_left(&a, t, own, 16);", "in shared memory"},
        {"gm_tile_load_right(&b, t, s->x, 20);", "multiple of 8"},
        {"gm_tile_row(t, 0.5f);", "an integer"},
        {"a.row[0] = 1;", "row"},
        {"gm_copy16(s->y, 8, x, 0);", "pointer to gm_f16 in shared memory"},
        {"gm_copy16(s->x, 8, x, 0, 0);", "takes 4 arguments"},
        {"} gm_tile_row_max(outer); {", "belongs inside gm_each_lane"},
    };
    expect_refusals(compile_tiles, refusals, LENGTH(refusals));
    FAILS(compile_statements(PHASE("float four[4]; gm_tile_row_max(four);")), GPUMAT_COMPILE_FAILED,
          "multiple of 64 lanes");
}

TEST(inputs_are_read_only_and_pointers_keep_their_space)
{
    static const refusal refusals[] = {
        {PHASE("gm_at1(x, t) = 0;"), "'x' is read-only"},
        {PHASE("clear(x);"), "a writable view is wanted"},
        {PHASE("gm_atomic_add(&gm_at1(x, t), 1);"), "'x' is read-only"},
        {PHASE("float four[4]; gm_store4(four, x, 0);"), "'x' is read-only"},
        {PHASE("GM_GLOBAL float *p = &gm_at1(x, t);"), "must be const"},
        {PHASE("float *p = &gm_at1(out, t);"), "is GM_GLOBAL, and here it becomes private"},
        {PHASE("bump(&s->n);"), "is GM_LOCAL"},
        {PHASE("int m = 0; gm_atomic_add(&m, 1);"), "writable view or in shared memory"},
        {PHASE("gm_atomic_or(&s->x[0], 1);"), "integers of 32 or 64 bits"},
        {"table[0] = 1;", "cannot be assigned"},
        {"gm_at2(x, 0, 0);", "write gm_at1"},
        {"x[0];", "indexed with gm_at1"},
        {"gm_dim(x, 1);", "no axis 1"},
    };
    expect_refusals(compile_statements, refusals, LENGTH(refusals));
}

TEST(what_differs_between_dialects_is_refused)
{
    static const refusal refusals[] = {
        {"n = abs(n);", "write gm_abs"},
        {"expf(1);", "write gm_exp"},
        {"fmaxf(1, 2);", "write gm_max"},
        {"erf(1);", "write gm_erf"},
        {"long m;", "int64_t"},
        {"char c;", "int8_t"},
        {"int half;", "OpenCL"},
        {"int local;", "OpenCL"},
        {"int new;", "C++"},
        {"float4 q;", "vector type"},
        {"n = threadIdx.x;", "CUDA"},
        {"__syncthreads();", "reserved"},
        {"n = get_global_id(0);", "not part of the language"},
        {"n = M_PI;", "'M_PI' is not declared"},
        {"static int calls;", "no static variables"},
        {"float sized[n];", "'n' is not a constant"},
        {"scratch z = {.n = 1};", "designated"},
        {"1.0L;", "neither a float nor a double"},
        {"\"text\";", "string"},
        {"gm_sqrt(1, 2);", "takes 1 argument"},
        {"n = 1 }", "expected ';'"},
    };
    expect_refusals(compile_statements, refusals, LENGTH(refusals));
}

TEST(numbers_of_the_wrong_kind_are_explained)
{
    static const refusal refusals[] = {
        {"gm_f16 h = {0}; n = h + 1;", "only for storage; write gm_f16_to_float"},
        {"gm_bf16 h = {0}; gm_abs(h);", "write gm_bf16_to_float"},
        {"gm_f16 h = {0}; gm_complex(0, 1) * h;", "write gm_f16_to_float"},
        {"gm_complex(0, 1) < 1;", "use its parts"},
        {"gm_floor(gm_complex(0, 1));", "use its parts"},
        {"gm_complex(gm_complex(0, 1), 1);", "use its parts"},
        {"n = gm_complex(0, 1);", "write gm_real or gm_abs"},
        {"gm_sincos(1, n, n);", "takes an address"},
        {"gm_sincos(1, &n, &n);", "floats or doubles"},
        {PHASE("float c; gm_sincos(1, &gm_at1(x, t), &c);"), "'x' is read-only"},
        {"float two[2]; gm_random_normal4(two, 1, 0, 0, 0);", "private array of four floats"},
        {"gm_random_bits_u32(1, 0, 0, 0); gm_philox(1, 0, 0);", "not part of the language"},
        {"gm_print(1, \"text\");", "only be the label"},
        {"gm_print(x);", "cannot take a view"},
        {"gm_print(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17);", "at most 16"},
        {"gm_assert(1, 2);", "takes 1 argument"},
        {"gm_assert(gm_subject);", "not declared"},
        {"gm_each_lane(g, y, t) {}", "names 2 axes, but GM_LANES gives 1"},
    };
    expect_refusals(compile_statements, refusals, LENGTH(refusals));
}

static gpumat_status compile_definition(const char *definition)
{
    return compile("", definition, "");
}

TEST(definitions_and_signatures_are_checked)
{
    static const refusal refusals[] = {
        {"float plain(float x) { return x; }", "must be marked GM_KERNEL or GM_FUNC"},
        {"static const int limit = 1;", "GM_CONST"},
        {"GM_FUNC int again(int n) { return again(n); }", "recursion"},
        {"GM_FUNC float sqrt(float x) { return x; }", "another name"},
        {"GM_FUNC void bump(int n) {}", "already defined"},
        {"GM_FUNC void call(int (*f)(int)) {}", "pointers to functions"},
        {"typedef struct { int a : 3; } bits;", "bit-fields"},
        {"typedef struct { } none;", "empty struct"},
        {"struct a { struct a { int n; } b; };", "within itself"},
        {"struct a { struct a b; int c[1 + sizeof((struct a){1})]; };", "incomplete"},
        {"typedef struct { int a[2 - 2]; } none;", "0 elements"},
        {"GM_KERNEL int k(gm_index1 i) { return 0; }", "must return void"},
        {"GM_KERNEL void k(int i) {}", "first parameter"},
        {"GM_KERNEL void k(gm_group g) {}", "needs GM_LANES"},
        {"GM_KERNEL GM_LANES(4) void k(gm_index1 i) {}", "cannot have GM_LANES"},
        {"GM_KERNEL GM_REGISTERS(64) void k(gm_index1 i) {}", "after a group kernel's GM_LANES"},
        {"GM_KERNEL GM_LANES(4) GM_REGISTERS(8) void k(gm_group g) {}", "from 32 to 256, not 8"},
        {"GM_KERNEL GM_LANES(0) void k(gm_group g) {}", "0 lanes"},
        {"GM_KERNEL GM_LANES(4, -4) void k(gm_group g) {}", "-4 lanes"},
        {"GM_KERNEL GM_LANES(1, 1, 1, 1) void k(gm_group g) {}", "at most three axes"},
        {"GM_KERNEL GM_LANES(2, 2) void k(gm_group g) { GM_PER_LANE(int, v); "
         "gm_each_lane(g, y, x) gm_lane(v, x) = 0; }",
         "only its own 'v'"},
        {"GM_CONST gm_complex64 i = gm_complex(0, 1);", "{re, im}"},
        {"GM_KERNEL void k(gm_index1 i, GM_SHARED(scratch) s) {}", "only a group kernel"},
        {"GM_KERNEL void k(gm_index1 i, float *host) {}", "'host' cannot come from the host"},
        {"typedef struct { int *p; } a; GM_KERNEL void k(gm_index1 i, a b) {}", "from the host"},
        {"GM_KERNEL void k(gm_index1 i, GM_IN(float, 9) x) {}", "rank"},
        {"GM_KERNEL void k(gm_index1 i, GM_IN(T, 1) x) {}", "'T' is not a type"},
        {"GM_KERNEL void k(gm_index1 i, GM_IN(int, 1) x) { first(x); }", "view of int32_t"},
        {"GM_KERNEL void k(gm_index1 i) {", "never closed"},
    };
    expect_refusals(compile_definition, refusals, LENGTH(refusals));
}

TEST(ordinary_c_is_accepted)
{
    OK(compile_statements(
        "n = (int)first(x) + gm_uniform(g, count(s)) + (int)sizeof s->x; bump(&n);\n"
        "GM_LOCAL float *row = s->x + 1, (*rows)[4] = (GM_LOCAL float(*)[4])&s->x[0];\n"
        "const float exp = table[n & 1], min = gm_at1(x, 0);\n"
        "if (n < 0) return; else if (n > 9) settle(g); else do n++; while (n < 3);\n"
        "gm_each_lane(g, t) {\n"
        "    int n = look(&given) + look(list), *restrict p = &n;\n"
        "    union { float real; unsigned short int parts[2]; } both = {exp + min};\n"
        "    for (int k = 0, m = 2; k < m; k++, m--) if (k == t) break;\n"
        "    switch (t) { case 'a': case 1 + 1: bump(p); break; default: n = t ? 1 : 2; }\n"
        "    if (t > 6) continue;\n"
        "    row[t] = rows[0][0] * both.parts[0] * (scratch){{1}, 2}.n * 0x1p-3f;\n"
        "}"));
    OK(compile_definition(
        "GM_FUNC int later(int n);\n"
        "typedef enum { RED, GREEN = RED + 4, BLUE, } colour;\n"
        "static GM_CONST const int grid[BLUE][2] = {{1, 2}};\n"
        "static inline GM_FUNC int later(int n) { if (n) goto end; end: return n; }\n"
        "GM_KERNEL void k(gm_index1 i, colour c) { later(grid[c][0]); }"));
}
