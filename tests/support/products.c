#include "support/products.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

test_product test_product_create(const test_term terms[PRODUCT_ARRAYS])
{
    test_product p = {.spec.size_bytes = sizeof p.spec, .operands.size_bytes = sizeof p.operands};
    gpumat_layout *layouts[] = {&p.spec.a, &p.spec.b,    &p.spec.d,
                                &p.spec.c, &p.spec.bias, &p.spec.residual};
    for (int i = 0; i < PRODUCT_ARRAYS; i++) {
        if (!terms[i].dtype) continue;
        p.arrays[i] = test_array_create(terms[i].dtype, terms[i].shape, terms[i].layout);
        p.values[i] = test_array_randomise(p.arrays[i]);
        *layouts[i] = gpumat_array_layout(p.arrays[i].view);
    }
    p.operands.a = p.arrays[OF_A].view;
    p.operands.b = p.arrays[OF_B].view;
    p.operands.d = p.arrays[OF_D].view;
    p.operands.c = p.arrays[OF_C].view;
    p.operands.bias = p.arrays[OF_BIAS].view;
    p.operands.residual = p.arrays[OF_RESIDUAL].view;
    return p;
}

void test_product_destroy(const test_product *product)
{
    for (int i = 0; i < PRODUCT_ARRAYS; i++)
        if (product->arrays[i].view) test_array_destroy(product->arrays[i]);
}

test_product test_product_of(gpumat_dtype dtype, int64_t m, int64_t n, int64_t k, bool is_plain)
{
    const test_term extra = {.dtype = is_plain ? 0 : dtype, .shape = GPUMAT_SHAPE(m, n)};
    const test_term terms[] = {{.dtype = dtype, .shape = GPUMAT_SHAPE(m, k)},
                               {.dtype = dtype, .shape = GPUMAT_SHAPE(k, n)},
                               {.dtype = dtype, .shape = extra.shape},
                               extra,
                               {.dtype = extra.dtype, .shape = GPUMAT_SHAPE(n)},
                               extra};
    return test_product_create(terms);
}

static double complex as_complex(test_value value, bool is_conjugated)
{
    return (double)value.real +
           (double)(is_conjugated ? -value.imaginary : value.imaginary) * (double complex)I;
}

static double size_of(double complex value)
{
    return fabs(creal(value)) + fabs(cimag(value));
}

static double complex scalar_of(gpumat_arg arg)
{
    if (!arg.kind) return 1;
    if (arg.dtype < GPUMAT_F16) return (double)arg.as.integer;
    return as_complex((test_value){arg.as.real[0], arg.as.real[1]}, false);
}

/* The element of an array that is broadcast to a position in a shape. Of the array's axes the last
 * `skipped` take no part, and count as one. */
static size_t position_in(test_array array, int32_t skipped, gpumat_shape whole, size_t position)
{
    const gpumat_shape shape = gpumat_array_shape(array.view);
    size_t own = 0, step = 1;
    for (int32_t axis = shape.rank - 1 - skipped; axis >= 0; axis--) {
        const size_t extent = (size_t)whole.extent[--whole.rank];
        own += position % extent % (size_t)shape.extent[axis] * step;
        position /= extent;
        step *= (size_t)shape.extent[axis];
    }
    return own;
}

static double complex term_at(const test_product *p, int which, size_t position)
{
    if (!p->values[which]) return 0;
    const size_t own = position_in(p->arrays[which], 0, p->spec.d.shape, position);
    return as_complex(p->values[which][own], false);
}

/* One element of a b, and the sum of its terms' sizes times their count. */
static double complex sum_at(const test_product *p, size_t position, double *out_bound)
{
    const gpumat_shape a_shape = gpumat_array_shape(p->arrays[OF_A].view),
                       b_shape = gpumat_array_shape(p->arrays[OF_B].view);
    const size_t k = (size_t)a_shape.extent[a_shape.rank - 1];
    const size_t m = a_shape.rank > 1 ? (size_t)a_shape.extent[a_shape.rank - 2] : 1;
    const size_t n = b_shape.rank > 1 ? (size_t)b_shape.extent[b_shape.rank - 1] : 1;
    gpumat_shape batch = p->spec.d.shape;
    batch.rank -= (a_shape.rank > 1) + (b_shape.rank > 1);
    const size_t in_a = position_in(p->arrays[OF_A], 2, batch, position / n / m) * m * k;
    const size_t in_b = position_in(p->arrays[OF_B], 2, batch, position / n / m) * k * n;
    double complex sum = 0;
    *out_bound = 0;
    for (size_t deep = 0; deep < k; deep++) {
        const double complex left = as_complex(p->values[OF_A][in_a + position / n % m * k + deep],
                                               p->spec.conjugate_a),
                             right = as_complex(p->values[OF_B][in_b + deep * n + position % n],
                                                p->spec.conjugate_b);
        sum += left * right;
        *out_bound += (double)(k + 4) * size_of(left) * size_of(right);
    }
    return sum;
}

static double complex activated(gpumat_activation activation, double complex value)
{
    const double x = creal(value);
    switch (activation) {
    case GPUMAT_ACTIVATION_RELU: return x > 0 ? x : 0;
    case GPUMAT_ACTIVATION_GELU: return 0.5 * x * (1 + erf(x / sqrt(2)));
    case GPUMAT_ACTIVATION_SILU: return x / (1 + exp(-x));
    case GPUMAT_ACTIVATION_GELU_TANH:
        return 0.5 * x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3))));
    default: return value;
    }
}

void test_product_expect(const test_product *product)
{
    const test_array d = product->arrays[OF_D];
    const bool is_double = d.dtype == GPUMAT_F64 || d.dtype == GPUMAT_COMPLEX128;
    const double epsilon = is_double ? DBL_EPSILON : FLT_EPSILON;
    const double rounding = d.dtype == GPUMAT_F16 ? 0x1p-11 : d.dtype == GPUMAT_BF16 ? 0x1p-8 : 0;
    const double complex alpha = scalar_of(product->operands.alpha),
                         beta = scalar_of(product->operands.beta);
    const test_value *got = test_array_read(d);
    for (size_t i = 0; i < d.count; i++) {
        double bound;
        const double complex sum = alpha * sum_at(product, i, &bound);
        const double complex scaled = beta == 0 ? 0 : beta * term_at(product, OF_C, i);
        const double complex wanted =
            activated(product->spec.activation, sum + scaled + term_at(product, OF_BIAS, i)) +
            term_at(product, OF_RESIDUAL, i);
        /* The epilogue's terms, each about 1, add a few roundings. */
        const double tolerance = epsilon * (size_of(alpha) * bound + 8 * (2 + size_of(scaled))) +
                                 rounding * size_of(wanted);
        EXPECT(size_of(as_complex(got[i], false) - wanted) <= tolerance,
               "element %zu of %zu %s is %Lg%+Lgj, not %g%+gj", i, d.count,
               gpumat_dtype_name(d.dtype), got[i].real, got[i].imaginary, creal(wanted),
               cimag(wanted));
    }
}

void test_product_check(const test_product *product, gpumat_plan *plan)
{
    gpumat_plan *own = NULL;
    if (!plan) OK(gpumat_matmul_plan(test_runtime(), &product->spec, &own));
    OK(gpumat_matmul_run(test_stream(), plan ? plan : own, &product->operands));
    gpumat_plan_destroy(own);
    test_product_expect(product);
}

gpumat_plan *test_product_plan(const test_product *product, bool is_native, const char *text)
{
    gpumat_plan *plan;
    OK(gpumat_matmul_plan(test_runtime(), &product->spec, &plan));
    const gpumat_plan_info *info = gpumat_plan_describe(plan);
    EXPECT(info->is_native == is_native && strstr(is_native ? info->route : info->reason, text),
           "the route is %s, since %s", info->route, info->reason);
    return plan;
}
