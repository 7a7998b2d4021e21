/* gpumat solve: its methods, defaults and refusals. */
#include "helpers/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Files that are no libraries hide the machine's. */
#define WITHOUT_SUITESPARSE                                                                        \
    "mkdir -p none && for v in 3 4 5 6; do touch none/libumfpack.so.$v none/libcholmod.so.$v; "    \
    "done && LD_LIBRARY_PATH=$PWD/none "

/* Solves with those words, finds the note on standard error, and expects x to be 1, 2, 3 ... */
static void expect_solved(const char *setting, const char *words, const char *note, int64_t count)
{
    char line[512];
    (void)snprintf(line, sizeof line, "%s gpumat solve %s -o x.mtx 2>&1", setting, words);
    const char *said = RUN(line, 0, note, "relative residual ");
    ck_assert_double_lt(strtod(strrchr(said, ' '), NULL), 1e-8);

    gpumat_mtx *x;
    OK(gpumat_mtx_load(test_path("x.mtx"), NULL, &x));
    ck_assert_int_eq(x->count, count);
    for (int64_t i = 0; i < count; i++)
        ck_assert_double_eq_tol(((const double *)x->values)[i], (double)i + 1, 1e-7);
    gpumat_mtx_destroy(x);
}

static void write_definite_system(void)
{
    MTX("dense.mtx", "array integer symmetric\n3 3\n4\n1\n0\n5\n2\n6\n");
    MTX("sparse.mtx", "coordinate real symmetric\n3 3 5\n1 1 4\n2 1 1\n2 2 5\n3 2 2\n3 3 6\n");
    NPY("b.npy", "<i4", "3,", int32_t, 6, 17, 22);
    NPY("two.npy", "<f4", "3, 2", float, 6, 21, 17, 41, 22, 46);
}

TEST(methods_that_need_no_library)
{
    write_definite_system();
    expect_solved("", "dense.mtx b.npy", "solved by LU;", 3);
    expect_solved("", "dense.mtx two.npy --method cholesky", "solved by Cholesky;", 6);
    expect_solved("", "sparse.mtx two.npy --method lstsq", "solved by least squares;", 6);
    expect_solved("", "sparse.mtx two.npy --method cg", "conjugate gradients in 3 iterations", 6);
    expect_solved("", "dense.mtx b.npy --method bicgstab", "BiCGSTAB in ", 3);
    RUN("gpumat solve sparse.mtx b.npy --method cg --iterations 1", 1, "residual");
    RUN("gpumat solve sparse.mtx b.npy --method cg --tolerance 0.5 2>&1", 0, "in 1 iteration;");
}

TEST(gmres_and_preconditioners)
{
    write_definite_system();
    expect_solved("", "sparse.mtx two.npy --method gmres --preconditioner none", "GMRES in 3 ", 6);
    expect_solved("", "sparse.mtx b.npy --method cg --preconditioner ic0", "in 1 iteration;", 3);
    MTX("hollow.mtx", "coordinate real general\n3 3 4\n1 2 3\n2 1 2\n2 3 5\n3 1 22\n");
    expect_solved("", "hollow.mtx b.npy --preconditioner ilut --fill 3", "GMRES in 1 ", 3);
    RUN("gpumat solve hollow.mtx b.npy --preconditioner ilu0", 1, "row 0", "ilut");
    RUN("gpumat solve sparse.mtx b.npy --preconditioner amg", 2, "'amg'");
    RUN("gpumat solve sparse.mtx b.npy --method lu --preconditioner ilut", 2, "not lu");
    RUN("gpumat solve sparse.mtx b.npy --fill 0.5", 2, "--fill", "'0.5'");
}

TEST(minnorm_takes_any_rank)
{
    MTX("twice.mtx", "coordinate real general\n3 2 4\n1 1 1\n1 2 2\n3 1 2\n3 2 4\n");
    NPY("b.npy", "<f8", "3,", double, 5, 0, 10);
    if (strstr(RUN("gpumat solve twice.mtx b.npy --method minnorm 2>&1; true", 0, ""), "LAPACK"))
        test_skip("LAPACK is missing");
    expect_solved("", "twice.mtx b.npy --method minnorm", "with rank 1;", 2);
}

TEST(sparse_factorisations)
{
    write_definite_system();
    if (strstr(RUN("gpumat solve sparse.mtx b.npy 2>&1", 0, ""), "SuiteSparse"))
        test_skip("SuiteSparse is missing");
    expect_solved("", "sparse.mtx two.npy", "solved by sparse LU;", 6);
    expect_solved("", "sparse.mtx b.npy --method cholesky", "solved by sparse Cholesky;", 3);

    MTX("singular.mtx", "coordinate pattern general\n3 3 2\n1 1\n3 3\n");
    MTX("upper.mtx", "coordinate real general\n3 3 4\n1 1 1\n2 2 1\n3 3 1\n1 3 1\n");
    RUN("gpumat solve singular.mtx b.npy", 1, "singular", "column 1");
    RUN("gpumat solve upper.mtx b.npy --method cholesky", 1, "symmetric", "'upper.mtx'");
}

TEST(without_suitesparse)
{
    write_definite_system();
    expect_solved(WITHOUT_SUITESPARSE, "sparse.mtx b.npy", "using BiCGSTAB in place of LU", 3);
    RUN(WITHOUT_SUITESPARSE "gpumat solve sparse.mtx b.npy --method lu", 1, "SuiteSparse",
        "missing");
    RUN(WITHOUT_SUITESPARSE "gpumat solve sparse.mtx b.npy --method cholesky", 1, "SuiteSparse");
}

TEST(least_squares_is_the_default_for_other_shapes)
{
    MTX("tall.mtx", "coordinate pattern general\n3 2 4\n1 1\n2 2\n3 1\n3 2\n");
    NPY("b.npy", "<f8", "3,", double, 1, 2, 3);
    expect_solved("", "tall.mtx b.npy", "least squares", 2);
    NPY("wide.npy", "<f8", "1, 2", double, 1, 2);
    NPY("five.npy", "<f8", "1,", double, 5);
    expect_solved("", "wide.npy five.npy", "least squares", 2);

    /* x = 2 misses [1, 3] by sqrt(2) in sqrt(10). */
    NPY("ones.npy", "<f4", "2, 1", float, 1, 1);
    NPY("apart.npy", "<f4", "2,", float, 1, 3);
    RUN("gpumat solve ones.npy apart.npy 2>&1", 0, "relative residual 0.447\n");
}

TEST(only_the_solution_is_on_standard_output)
{
    NPY("a.npy", "<c8", "2, 2", float, 0, 0, 0, 2, 4, 0, 0, 0);
    NPY("b.npy", "<f4", "2,", float, 6, 8);
    ck_assert_str_eq(RUN("gpumat solve a.npy b.npy", 0, ""), "[2+0j, 0-3j]\n");
    RUN("gpumat solve a.npy b.npy -o x.npy && head -c 40 x.npy | tail -c 30", 0, "<c8");
}

TEST(refusals)
{
    NPY("singular.npy", "<f8", "2, 2", double, 1, 2, 2, 4);
    NPY("indefinite.npy", "<f8", "2, 2", double, 1, 2, 2, 1);
    NPY("upper.npy", "<f8", "2, 2", double, 1, 2, 0, 1);
    NPY("column.npy", "<f8", "2, 1", double, 1, 2);
    NPY("b.npy", "<f8", "2,", double, 1, 2);
    NPY("three.npy", "<f8", "3,", double, 1, 2, 3);
    RUN("gpumat solve singular.npy b.npy -o x.npy", 1, "singular", "pivot 1");
    RUN("test ! -e x.npy", 0, "");
    RUN("gpumat solve indefinite.npy b.npy --method cholesky", 1, "not positive definite");
    RUN("gpumat solve upper.npy b.npy --method cholesky", 1, "symmetric");
    RUN("gpumat solve column.npy b.npy --method lu", 1, "lu needs a square matrix", "[2, 1]");
    RUN("gpumat solve upper.npy three.npy", 1, "of 2 rows", "[3]");
    RUN("gpumat solve b.npy b.npy", 1, "not a matrix");
    RUN("gpumat solve upper.npy b.npy --method guess", 2, "'guess'");
    RUN("gpumat solve upper.npy b.npy --tolerance 0,1", 2, "'0,1'");
}
