/* Every candidate of the matmul route, OpenBLAS too. Autotune would pick just one, and by the
 * clock, so these tests ask the plugin itself. Elements are small integers: sums are exact. */
#include "support/arrays.h"

#include <gpumat/backend.h>
#include <gpumat/routes/matmul.h>

#include <complex.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct plugin {
    const gpumat_backend *backend;
    void *device, *stream;
    int openblas_runs;
} plugin;

static gpumat_error error;
#define PLUGIN_OK(call) EXPECT((call) == GPUMAT_OK, "%s: %s", #call, error.message)

static void ignore_log(void *user, gpumat_log_level level, const char *category, const char *text)
{
    (void)user, (void)level, (void)category, (void)text;
}

static plugin open_plugin(void)
{
    static const gpumat_backend_settings settings = {
        .size_bytes = sizeof settings, .threads = 3, .log = ignore_log};
    void *library = dlopen(TEST_BUILD_DIR "/lib/gpumat/libgpumat-cpu.so", RTLD_NOW);
    EXPECT(library, "%s", dlerror());
    void *symbol = dlsym(library, "gpumat_backend_entry");
    __typeof__(gpumat_backend_entry) *entry;
    memcpy(&entry, &symbol, sizeof entry);

    plugin cpu = {.backend = entry()};
    gpumat_target target = {.size_bytes = sizeof target};
    gpumat_opened_device opened = {.size_bytes = sizeof opened, .target = &target};
    PLUGIN_OK(cpu.backend->open(&settings, 0, &opened, &error));
    cpu.device = opened.device;
    PLUGIN_OK(cpu.backend->stream_create(cpu.device, true, NULL, &cpu.stream, &error));
    return cpu;
}

static void close_plugin(const plugin *cpu)
{
    cpu->backend->stream_destroy(cpu->device, cpu->stream);
    cpu->backend->close(cpu->device);
}

static void run_route(const plugin *cpu, const gpumat_route *route, const void *descriptor,
                      const gpumat_address *operands, uint32_t count)
{
    gpumat_route_call call = {.size_bytes = sizeof call,
                              .operand_count = count,
                              .operands = operands,
                              .descriptor = descriptor};
    const uint64_t bytes = route->workspace_bytes;
    if (bytes) PLUGIN_OK(cpu->backend->alloc(cpu->device, bytes, &call.workspace.handle, &error));
    if (bytes) memset(call.workspace.handle, 0xff, bytes);
    PLUGIN_OK(route->run(cpu->device, cpu->stream, route->state, &call, &error));
    if (bytes) cpu->backend->free(cpu->device, call.workspace.handle, bytes);
    if (route->destroy) route->destroy(cpu->device, route->state);
}

/* ---- Operands ---- */

static int64_t below(int64_t limit)
{
    return (int64_t)(test_random() % (uint64_t)limit);
}

static double complex complex_of(double re, double im)
{
    return re + im * (double complex)I;
}

static bool is_complex(gpumat_dtype dtype)
{
    return dtype == GPUMAT_COMPLEX64 || dtype == GPUMAT_COMPLEX128;
}

/* Its memory ends with its last element, and NaNs lie between the others. */
typedef struct operand {
    gpumat_matmul_matrix layout;
    char *memory;
    double complex *values; /* by position in memory */
    int64_t count;
} operand;

typedef enum form { BY_ROWS, BY_COLUMNS, STEPPED, ONE_ROW } form;

static operand make_operand(gpumat_dtype dtype, form how, int64_t rows, int64_t columns,
                            int64_t batch)
{
    const int64_t gap = below(2), step = how == STEPPED ? 2 : 1;
    operand made = {.layout = {.dtype = dtype}};
    gpumat_matmul_matrix *layout = &made.layout;
    if (rows > 1 && how != ONE_ROW)
        layout->row_elems = how == BY_COLUMNS ? 1 : step * columns + gap;
    if (columns > 1) layout->column_elems = how == BY_COLUMNS ? rows + gap : step;
    const int64_t span = (rows - 1) * layout->row_elems + (columns - 1) * layout->column_elems + 1;
    layout->batch_elems[1] = batch > 1 ? span : 0;
    made.count = span * batch;

    const size_t size = gpumat_dtype_bytes(dtype);
    char encoded[25][16];
    double complex choices[25];
    for (int i = 0; i < 25; i++) {
        const int re = i % 5 - 2, im = is_complex(dtype) ? i / 5 - 2 : 0;
        choices[i] = complex_of(re, im);
        test_encode(dtype, (test_value){re, im}, encoded[i]);
    }
    made.memory = malloc((size_t)made.count * size);
    made.values = calloc((size_t)made.count, sizeof *made.values);
    EXPECT(made.memory && made.values, "no memory");
    memset(made.memory, 0xff, (size_t)made.count * size);
    for (int64_t i = 0; i < batch * rows; i++)
        for (int64_t column = 0; column < columns; column++) {
            const int64_t at = i / rows * span + i % rows * layout->row_elems +
                               column * layout->column_elems,
                          choice = below(25);
            made.values[at] = choices[choice];
            memcpy(made.memory + (size_t)at * size, encoded[choice], size);
        }
    return made;
}

static int64_t position(const operand *x, int64_t problem, int64_t row, int64_t column)
{
    return problem * x->layout.batch_elems[1] + row * x->layout.row_elems +
           column * x->layout.column_elems;
}

static double complex value_at(const operand *x, int64_t problem, int64_t row, int64_t column)
{
    if (!x->values) return 0;
    const double complex value = x->values[position(x, problem, row, column)];
    return x->layout.is_conjugated ? conj(value) : value;
}

/* ---- Products ---- */

typedef struct product {
    gpumat_matmul_descriptor descriptor;
    operand d, a, b, c, bias, residual;
    bool c_is_d, residual_is_d;
    void *packed;
    uint64_t packed_bytes;
} product;

static double activated(gpumat_activation activation, double x)
{
    if (activation == GPUMAT_ACTIVATION_RELU) return fmax(x, 0);
    if (activation == GPUMAT_ACTIVATION_GELU) return x / 2 * (1 + erf(x * M_SQRT1_2));
    if (activation == GPUMAT_ACTIVATION_SILU) return x / (1 + exp(-x));
    return x / 2 * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
}

static double complex expected_at(const product *p, int64_t problem, int64_t row, int64_t column)
{
    const gpumat_matmul_descriptor *is = &p->descriptor;
    double complex x = 0;
    for (int64_t k = 0; k < is->k; k++)
        x += value_at(&p->a, problem, row, k) * value_at(&p->b, problem, k, column);
    x = complex_of(is->alpha[0], is->alpha[1]) * x + value_at(&p->bias, problem, row, column) +
        complex_of(is->beta[0], is->beta[1]) *
            value_at(p->c_is_d ? &p->d : &p->c, problem, row, column);
    if (is->activation) x = activated(is->activation, creal(x));
    return x + value_at(p->residual_is_d ? &p->d : &p->residual, problem, row, column);
}

/* What d's memory should hold, but for rounding. NaN stands for a gap. */
static double complex *expected_memory(const product *p)
{
    const gpumat_matmul_descriptor *is = &p->descriptor;
    double complex *wanted = test_alloc((size_t)p->d.count, sizeof *wanted);
    for (int64_t at = 0; at < p->d.count; at++) wanted[at] = NAN;
    for (int64_t i = 0; i < is->batch[1] * is->m; i++)
        for (int64_t column = 0; column < is->n; column++)
            wanted[position(&p->d, i / is->m, i % is->m, column)] =
                expected_at(p, i / is->m, i % is->m, column);
    return wanted;
}

static void expect_result(const product *p, const char *d, const double complex *wanted,
                          const char *route)
{
    const gpumat_matmul_descriptor *is = &p->descriptor;
    const gpumat_dtype dtype = is->d.dtype;
    const size_t size = gpumat_dtype_bytes(dtype);
    const double rounding = dtype == GPUMAT_BF16 ? 0x1p-8 : dtype == GPUMAT_F16 ? 0x1p-11 : 0;
    const double gelu = is->activation < GPUMAT_ACTIVATION_GELU ? 0 : size == 8 ? 1e-14 : 1e-6;
    for (size_t at = 0; at < (size_t)p->d.count; at++) {
        const test_value got = test_decode(dtype, d + at * size);
        const double complex want = wanted[at];
        const double off =
            fabs((double)got.real - creal(want)) + fabs((double)got.imaginary - cimag(want));
        EXPECT(isnan(creal(want)) ? memcmp(d + at * size, p->d.memory + at * size, size) == 0
                                  : off <= (rounding + gelu) * fabs(creal(want)) + gelu,
               "%s, %lldx%lldx%lld: element %zu is %Lg, not %g", route, (long long)is->m,
               (long long)is->k, (long long)is->n, at, got.real, creal(want));
    }
}

static void check_candidates(plugin *cpu, const product *p)
{
    const double complex *wanted = expected_memory(p);
    const size_t d_bytes = (size_t)p->d.count * gpumat_dtype_bytes(p->d.layout.dtype);
    char *d = test_alloc(d_bytes, 1);
    const gpumat_address operands[] = {{d, 0},
                                       {p->a.memory, 0},
                                       {p->packed ? p->packed : p->b.memory, 0},
                                       {p->c.memory ? p->c.memory : d, 0},
                                       {p->bias.memory ? p->bias.memory : d, 0},
                                       {p->residual.memory ? p->residual.memory : d, 0}};
    gpumat_matmul_descriptor asked = p->descriptor;
    for (; asked.candidate <= GPUMAT_MATMUL_MAX_CANDIDATES; asked.candidate++) {
        gpumat_route route = {.size_bytes = sizeof route};
        const gpumat_status status =
            cpu->backend->plan(cpu->device, GPUMAT_OP_MATMUL, &asked, &route, &error);
        if (status == GPUMAT_UNSUPPORTED && asked.candidate > 0) continue;
        PLUGIN_OK(status);
        memcpy(d, p->d.memory, d_bytes);
        run_route(cpu, &route, &asked, operands, LENGTH(operands));
        expect_result(p, d, wanted, route.name);
        if (strcmp(route.name, "OpenBLAS") != 0) continue;
        EXPECT(asked.candidate > 0, "OpenBLAS is the default");
        cpu->openblas_runs++;
    }
}

static void pack_b(const plugin *cpu, product *p)
{
    gpumat_matmul_descriptor *is = &p->descriptor;
    const gpumat_matmul_pack_descriptor pack = {sizeof pack, is->b.dtype,     is->k,
                                                is->n,       is->b.row_elems, is->b.column_elems};
    gpumat_route route = {.size_bytes = sizeof route};
    PLUGIN_OK(cpu->backend->plan(cpu->device, GPUMAT_OP_MATMUL_PACK, &pack, &route, &error));
    p->packed_bytes = route.result_bytes;
    PLUGIN_OK(cpu->backend->alloc(cpu->device, p->packed_bytes, &p->packed, &error));
    run_route(cpu, &route, &pack, (gpumat_address[]){{p->packed, 0}, {p->b.memory, 0}}, 2);
    is->b = (gpumat_matmul_matrix){.dtype = pack.dtype};
    is->b_is_packed = true;
}

typedef struct shape {
    int64_t m, k, n, batch;
} shape;

/* With `fuses`, some of bias, activation and residual. */
static void add_terms(product *p, shape size, bool fuses)
{
    gpumat_matmul_descriptor *is = &p->descriptor;
    const gpumat_dtype dtype = is->d.dtype;
    if (!fuses && below(2)) { /* what the tiles' registers can do: d = a b, d += a b or d -= a b */
        p->c_is_d = below(2);
        if (p->c_is_d) is->c = is->d, is->beta[0] = 1, is->alpha[0] = below(2) ? 1 : -1;
        return;
    }
    if (below(2)) is->alpha[0] = 0.25, is->alpha[1] = is_complex(dtype) ? -2 : 0;
    if (below(2)) {
        is->beta[0] = -2, is->beta[1] = is_complex(dtype) ? (double)below(2) : 0;
        p->c_is_d = below(2);
        if (!p->c_is_d) p->c = make_operand(dtype, (form)below(4), size.m, size.n, size.batch);
    }
    if (fuses && below(2)) p->bias = make_operand(dtype, ONE_ROW, size.m, size.n, 1);
    if (fuses && below(2)) {
        p->residual_is_d = below(2);
        if (!p->residual_is_d) p->residual = make_operand(dtype, (form)below(3), size.m, size.n, 1);
    }
    if (fuses && !is_complex(dtype)) is->activation = (gpumat_activation)below(5);
    if (is->activation == 4) is->activation = GPUMAT_ACTIVATION_SILU;
    is->c = p->c_is_d ? is->d : p->c.layout;
    is->bias = p->bias.layout;
    is->residual = p->residual_is_d ? is->d : p->residual.layout;
}

/* The types are those of d, a and b. */
static void check_product(plugin *cpu, const gpumat_dtype types[3], shape size, form b_form,
                          bool packs, bool fuses)
{
    const int forms = fuses ? 3 : 2;
    product p = {
        .d = make_operand(types[0], (form)below(forms), size.m, size.n, size.batch),
        .a = make_operand(types[1], (form)below(forms), size.m, size.k, below(4) ? size.batch : 1),
        .b = make_operand(types[2], b_form, size.k, size.n, packs ? 1 : size.batch)};
    if (is_complex(types[0]))
        p.a.layout.is_conjugated = below(2), p.b.layout.is_conjugated = below(2);
    p.descriptor = (gpumat_matmul_descriptor){.size_bytes = sizeof p.descriptor,
                                              .m = size.m,
                                              .n = size.n,
                                              .k = size.k,
                                              .batch = {1, size.batch},
                                              .d = p.d.layout,
                                              .a = p.a.layout,
                                              .b = p.b.layout,
                                              .alpha = {1, 0}};
    add_terms(&p, size, fuses);
    if (packs) pack_b(cpu, &p);
    check_candidates(cpu, &p);

    if (packs) cpu->backend->free(cpu->device, p.packed, p.packed_bytes);
    const operand all[] = {p.d, p.a, p.b, p.c, p.bias, p.residual};
    for (size_t i = 0; i < LENGTH(all); i++) free(all[i].memory), free(all[i].values);
}

static const gpumat_dtype types[][3] = {{GPUMAT_F32, GPUMAT_F32, GPUMAT_F32},
                                        {GPUMAT_F64, GPUMAT_F64, GPUMAT_F64},
                                        {GPUMAT_COMPLEX64, GPUMAT_COMPLEX64, GPUMAT_COMPLEX64},
                                        {GPUMAT_COMPLEX128, GPUMAT_COMPLEX128, GPUMAT_COMPLEX128},
                                        {GPUMAT_F32, GPUMAT_F32, GPUMAT_F16},
                                        {GPUMAT_F16, GPUMAT_F16, GPUMAT_F16},
                                        {GPUMAT_BF16, GPUMAT_F32, GPUMAT_BF16}};
enum { BLAS_TYPES = 4 };

/* Between them: every height of strip, several steps and tasks, ragged edges, and threads within
 * a product, across a batch and along the sums. */
static const shape shapes[] = {
    {1, 1, 1, 1},     {1, 70, 301, 1},  {2, 67, 270, 1},   {3, 4200, 5, 1}, {5, 37, 290, 1},
    {11, 131, 83, 1}, {290, 41, 1, 1},  {19, 1100, 37, 1}, {43, 90, 99, 1}, {7, 5, 16, 150},
    {14, 300, 9, 3},  {1, 40001, 1, 1}, {4, 9001, 4, 2},   {70, 45, 140, 1}};

TEST_EACH(every_candidate_is_right, 2 * LENGTH(types))
{
    if (_i % 2) setenv("GPUMAT_CPU_ISA", "baseline", 1);
    const gpumat_dtype *of = types[_i / 2];
    plugin cpu = open_plugin();
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        for (form b = BY_ROWS; b <= BY_COLUMNS; b++)
            check_product(&cpu, of, shapes[i], b, false, below(2));
        check_product(&cpu, of, shapes[i], (form)below(3), !is_complex(of[0]), true);
    }
    close_plugin(&cpu);
}

/* Every width of a ragged tile, and batches so tiny that they go across the vector. */
TEST_EACH(drawn_shapes_are_right, 3 * LENGTH(types))
{
#if defined(__x86_64__)
    static const char *const sets[] = {"", "baseline", "avx2"};
#else
    static const char *const sets[] = {"", "baseline", "neon"};
#endif
    const int draws = getenv("GPUMAT_TEST_LARGE") ? 600 : 40;
    if (_i % 3 > 0) setenv("GPUMAT_CPU_ISA", sets[_i % 3], 1);
    const gpumat_dtype *of = types[_i / 3];
    plugin cpu = open_plugin();
    for (int i = 0; i < draws; i++) {
        const shape tiny = {1 + below(4), 1 + below(8), 1 + below(4), 1 + below(300)};
        const shape small = {1 + below(i % 4 == 1 ? 5 : 30), 1 + below(150), 1 + below(70), 1};
        const bool packs = !is_complex(of[0]) && below(5) == 0;
        check_product(&cpu, of, i % 2 ? small : tiny, (form)below(3), packs, below(4) == 0);
    }
    close_plugin(&cpu);
}

TEST_EACH(openblas_runs_and_is_right, BLAS_TYPES)
{
    if (!dlopen("libopenblas.so.0", RTLD_NOW)) test_skip("OpenBLAS is not installed");
    enum { ROUNDS = 24 };
    plugin cpu = open_plugin();
    for (int i = 0; i < ROUNDS; i++) {
        const shape size = {i % 3 ? 13 : 1, i % 5 ? 29 : 1, i % 7 ? 18 : 1, 1 + below(2)};
        check_product(&cpu, types[_i], size, (form)(i % 2), false, false);
    }
    EXPECT(cpu.openblas_runs == ROUNDS, "OpenBLAS did %d of %d", cpu.openblas_runs, ROUNDS);
    close_plugin(&cpu);
}
