#include "ops/linalg/tasks.h"

/* clang-format off */
#define ARRAY(label, letters) {.name = (label), .axes = (letters)}
#define REUSED(label, letters) {.name = (label), .axes = (letters), .may_be_output = true}
#define OPTIONAL(label, letters) {.name = (label), .axes = (letters), .is_optional = true}
#define REALS(label, letters) {.name = (label), .axes = (letters), .holds = GPUMAT_HOLDS_REALS}
#define PIVOTS {.name = "pivots", .axes = "k", .holds = GPUMAT_HOLDS_INDICES}
#define RANK {.name = "rank", .axes = "", .holds = GPUMAT_HOLDS_INDICES, .is_optional = true}
#define B REUSED("b", "mr")
#define X ARRAY("x", "nr")

const linalg_signature linalg_signatures[GPUMAT_LINALG_TASK_COUNT] = {
    [GPUMAT_LINALG_SOLVE] = {"solve", task_solve,
        {ARRAY("a", "nn"), B}, {X}},
    [GPUMAT_LINALG_LEAST_SQUARES] = {"least_squares", task_least_squares,
        {ARRAY("a", "mn"), B}, {X}},
    [GPUMAT_LINALG_TRIANGULAR_SOLVE] = {"triangular_solve", task_triangular_solve,
        {ARRAY("a", "nn"), B}, {X}},
    [GPUMAT_LINALG_INVERSE] = {"inverse", task_inverse,
        {REUSED("a", "nn")}, {ARRAY("inverse", "nn")}},
    [GPUMAT_LINALG_DETERMINANT] = {"determinant", task_determinant,
        {ARRAY("a", "nn")}, {ARRAY("determinant", "")}},
    [GPUMAT_LINALG_LOG_DETERMINANT] = {"log_determinant", task_determinant,
        {ARRAY("a", "nn")}, {ARRAY("sign", ""), REALS("logarithm", "")}},
    [GPUMAT_LINALG_LU] = {"lu", task_lu,
        {REUSED("a", "mn")}, {ARRAY("lu", "mn"), PIVOTS}},
    [GPUMAT_LINALG_LU_SOLVE] = {"lu_solve", task_lu_solve,
        {ARRAY("lu", "nn"), PIVOTS, B}, {X}},
    [GPUMAT_LINALG_CHOLESKY] = {"cholesky", task_cholesky,
        {REUSED("a", "nn")}, {ARRAY("lower", "nn")}},
    [GPUMAT_LINALG_CHOLESKY_SOLVE] = {"cholesky_solve", task_cholesky_solve,
        {ARRAY("lower", "nn"), B}, {X}},
    [GPUMAT_LINALG_QR] = {"qr", task_qr,
        {ARRAY("a", "mn")}, {OPTIONAL("q", "mp"), ARRAY("r", "pn")}},
    [GPUMAT_LINALG_QR_SOLVE] = {"qr_solve", task_qr_solve,
        {ARRAY("q", "mn"), ARRAY("r", "nn"), B}, {X}},
    [GPUMAT_LINALG_EIGH] = {"eigh", task_eigh,
        {ARRAY("a", "nn")}, {REALS("values", "n"), OPTIONAL("vectors", "nn")}},
    [GPUMAT_LINALG_SVD] = {"svd", task_svd,
        {ARRAY("a", "mn")}, {OPTIONAL("u", "mp"), REALS("values", "k"), OPTIONAL("vh", "qn")}},
    [GPUMAT_LINALG_MINIMUM_NORM_SOLVE] = {"minimum_norm_solve", task_minimum_norm_solve,
        {ARRAY("a", "mn"), B}, {X, RANK}}};
/* clang-format on */
