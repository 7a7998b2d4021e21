/* Calls that make their own results, which a scope then owns.
 *
 *     name       gpumat_X becomes gpumat_new_X, less any `array_` or `create`: gpumat_array_slice
 *                is gpumat_new_slice. Plain gpumat_array_create is gpumat_new_array.
 *     arguments  the scope takes the place of the stream or runtime. The rest are gpumat_X's, less
 *                the output, and with its type or shape only where no input implies it.
 *     result     is returned. Where there are several they are stored through `out_` parameters,
 *                any of which may be NULL. An operation's is row-major, with the shape and the type
 *                that NumPy would give, and inputs are converted to suit.
 *     failure    gives NULL, and is kept by the scope, whose later calls do nothing and give NULL
 *
 * In all else, such as waiting and recording, each is as gpumat_X. To write into an array that
 * exists, make the ordinary call and give its status to gpumat_scope_check. */
#ifndef GPUMAT_NEW_H
#define GPUMAT_NEW_H

#include "attention.h"
#include "conv.h"
#include "direct.h"
#include "einsum.h"
#include "fft.h"
#include "filter.h"
#include "gguf.h"
#include "graph.h"
#include "iterative.h"
#include "kernel.h"
#include "linalg.h"
#include "map.h"
#include "matmul.h"
#include "random.h"
#include "rope.h"
#include "safetensors.h"
#include "scope.h"
#include "search.h"
#include "selection.h"
#include "softmax.h"
#include "sparse_assembly.h"
#include "sparse_blas.h"

/* ---- Arrays and views ---- */

GPUMAT_API gpumat_array *gpumat_new_array(gpumat_scope *scope, gpumat_dtype dtype,
                                          gpumat_shape shape);
GPUMAT_API gpumat_array *gpumat_new_like(gpumat_scope *scope, const gpumat_array *model);
GPUMAT_API gpumat_array *gpumat_new_from_host(gpumat_scope *scope, gpumat_dtype dtype,
                                              gpumat_shape shape, const void *data,
                                              size_t data_bytes);
GPUMAT_API gpumat_array *gpumat_new_slice(gpumat_scope *scope, const gpumat_array *array,
                                          int32_t axis, int64_t start, int64_t stop, int64_t step);
GPUMAT_API gpumat_array *gpumat_new_slice_axes(gpumat_scope *scope, const gpumat_array *array,
                                               const gpumat_axis_slice *slices, size_t slice_count);
GPUMAT_API gpumat_array *gpumat_new_select(gpumat_scope *scope, const gpumat_array *array,
                                           int32_t axis, int64_t index);
GPUMAT_API gpumat_array *gpumat_new_transpose(gpumat_scope *scope, const gpumat_array *array);
GPUMAT_API gpumat_array *gpumat_new_swap_axes(gpumat_scope *scope, const gpumat_array *array,
                                              int32_t first, int32_t second);
GPUMAT_API gpumat_array *gpumat_new_permute(gpumat_scope *scope, const gpumat_array *array,
                                            const int32_t *axes, size_t axis_count);
GPUMAT_API gpumat_array *gpumat_new_reshape(gpumat_scope *scope, const gpumat_array *array,
                                            gpumat_shape shape);
GPUMAT_API gpumat_array *gpumat_new_broadcast(gpumat_scope *scope, const gpumat_array *array,
                                              gpumat_shape shape);
GPUMAT_API gpumat_array *gpumat_new_sliding_window(gpumat_scope *scope, const gpumat_array *array,
                                                   int32_t axis, int64_t length, int64_t step);

/* ---- Files ---- */

GPUMAT_API gpumat_array *gpumat_new_npy_read(gpumat_scope *scope, const char *path);
GPUMAT_API gpumat_array *gpumat_new_mtx_read(gpumat_scope *scope, const char *path);
GPUMAT_API gpumat_sparse *gpumat_new_mtx_read_sparse(gpumat_scope *scope, const char *path,
                                                     const gpumat_sparse_options *options);
GPUMAT_API gpumat_packed *gpumat_new_gguf_read_packed(gpumat_scope *scope, const gpumat_gguf *file,
                                                      const char *name, const gpumat_shape *shape);
GPUMAT_API gpumat_safetensors *gpumat_new_safetensors_open(gpumat_scope *scope, const char *path);
GPUMAT_API gpumat_array *
gpumat_new_safetensors_read(gpumat_scope *scope, const gpumat_safetensors *file, const char *name,
                            const gpumat_safetensors_read_options *options);
GPUMAT_API gpumat_gguf *gpumat_new_gguf_open(gpumat_scope *scope, const char *path);
GPUMAT_API gpumat_array *gpumat_new_gguf_read(gpumat_scope *scope, const gpumat_gguf *file,
                                              const char *name,
                                              const gpumat_gguf_read_options *options);

/* ---- Element by element ---- */

GPUMAT_API gpumat_array *gpumat_new_copy(gpumat_scope *scope, const gpumat_array *source);
GPUMAT_API gpumat_array *gpumat_new_cast(gpumat_scope *scope, const gpumat_array *source,
                                         gpumat_dtype dtype);
GPUMAT_API gpumat_array *gpumat_new_fill(gpumat_scope *scope, gpumat_arg value, gpumat_dtype dtype,
                                         gpumat_shape shape);
GPUMAT_API gpumat_array *gpumat_new_add(gpumat_scope *scope, const gpumat_array *a,
                                        const gpumat_array *b);
GPUMAT_API gpumat_array *gpumat_new_map(gpumat_scope *scope, const char *expression,
                                        gpumat_args args);

/* The expression must have `output_count` results. */
GPUMAT_API void gpumat_new_map_many(gpumat_scope *scope, const char *expression, gpumat_args args,
                                    size_t output_count, gpumat_array **out_outputs);

/* ---- Random numbers ---- */

GPUMAT_API gpumat_array *gpumat_new_random_bits(gpumat_scope *scope, gpumat_random_source source,
                                                gpumat_dtype dtype, gpumat_shape shape);
GPUMAT_API gpumat_array *gpumat_new_random_integers(gpumat_scope *scope,
                                                    gpumat_random_source source, int64_t low,
                                                    int64_t high, gpumat_dtype dtype,
                                                    gpumat_shape shape);
GPUMAT_API gpumat_array *gpumat_new_random_uniform(gpumat_scope *scope, gpumat_random_source source,
                                                   double low, double high, gpumat_dtype dtype,
                                                   gpumat_shape shape);
GPUMAT_API gpumat_array *gpumat_new_random_normal(gpumat_scope *scope, gpumat_random_source source,
                                                  double mean, double deviation, gpumat_dtype dtype,
                                                  gpumat_shape shape);

/* ---- Reductions, whose results lack the reduced axes, and scans ---- */

GPUMAT_API gpumat_array *gpumat_new_reduce(gpumat_scope *scope, gpumat_reduction reduction,
                                           const gpumat_array *input, gpumat_reduced_axes axes);
GPUMAT_API gpumat_array *gpumat_new_variance(gpumat_scope *scope, const gpumat_array *input,
                                             gpumat_reduced_axes axes, int64_t ddof);
GPUMAT_API gpumat_array *gpumat_new_dot(gpumat_scope *scope, const gpumat_array *a,
                                        const gpumat_array *b, gpumat_reduced_axes axes);
GPUMAT_API gpumat_array *gpumat_new_map_reduce(gpumat_scope *scope, gpumat_reduction reduction,
                                               const char *expression, gpumat_args args,
                                               gpumat_reduced_axes axes);
GPUMAT_API gpumat_array *gpumat_new_scan(gpumat_scope *scope, gpumat_reduction reduction,
                                         const gpumat_array *input, int32_t axis);
GPUMAT_API gpumat_array *gpumat_new_scan_exclusive(gpumat_scope *scope, gpumat_reduction reduction,
                                                   const gpumat_array *input, int32_t axis);

/* ---- Sorting and indexing ---- */

GPUMAT_API gpumat_array *gpumat_new_sort(gpumat_scope *scope, const gpumat_array *keys,
                                         int32_t axis);
GPUMAT_API gpumat_array *gpumat_new_argsort(gpumat_scope *scope, const gpumat_array *keys,
                                            int32_t axis);
GPUMAT_API void gpumat_new_sort_by_key(gpumat_scope *scope, const gpumat_array *keys,
                                       const gpumat_array *values, int32_t axis,
                                       gpumat_array **out_keys, gpumat_array **out_values);
GPUMAT_API gpumat_array *gpumat_new_gather(gpumat_scope *scope, const gpumat_array *table,
                                           int32_t axis, const gpumat_array *indices);
GPUMAT_API gpumat_array *gpumat_new_gather_elements(gpumat_scope *scope, const gpumat_array *table,
                                                    int32_t axis, const gpumat_array *indices);
GPUMAT_API gpumat_array *gpumat_new_concatenate(gpumat_scope *scope,
                                                const gpumat_array *const *parts, size_t part_count,
                                                int32_t axis);

/* ---- Selection, histograms and searching. Positions and counts are i64. ---- */

GPUMAT_API void gpumat_new_topk(gpumat_scope *scope, const gpumat_array *input, int64_t k,
                                int32_t axis, const gpumat_topk_options *options,
                                gpumat_array **out_values, gpumat_array **out_indices);
GPUMAT_API gpumat_array *gpumat_new_quantile(gpumat_scope *scope, const gpumat_array *input,
                                             double q, gpumat_reduced_axes axes);
GPUMAT_API gpumat_array *gpumat_new_median(gpumat_scope *scope, const gpumat_array *input,
                                           gpumat_reduced_axes axes);
GPUMAT_API gpumat_array *gpumat_new_histogram(gpumat_scope *scope, const gpumat_array *input,
                                              double low, double high, int64_t bins);
GPUMAT_API gpumat_array *gpumat_new_histogram_between(gpumat_scope *scope,
                                                      const gpumat_array *input,
                                                      const gpumat_array *edges);
GPUMAT_API gpumat_array *gpumat_new_searchsorted(gpumat_scope *scope, const gpumat_array *sorted,
                                                 const gpumat_array *values,
                                                 gpumat_search_side side);

/* These wait for the stream to learn their results' extents, and so cannot be recorded. */
GPUMAT_API gpumat_array *gpumat_new_nonzero(gpumat_scope *scope, const gpumat_array *input);
GPUMAT_API gpumat_array *gpumat_new_masked_select(gpumat_scope *scope, const gpumat_array *input,
                                                  const gpumat_array *mask);
GPUMAT_API gpumat_array *gpumat_new_bincount(gpumat_scope *scope, const gpumat_array *input,
                                             int64_t fewest_bins);
GPUMAT_API void gpumat_new_unique(gpumat_scope *scope, const gpumat_array *input,
                                  gpumat_array **out_values, gpumat_array **out_indices,
                                  gpumat_array **out_inverse, gpumat_array **out_counts);

/* ---- Products. These refuse operands that are all integers. ---- */

GPUMAT_API gpumat_array *gpumat_new_matmul(gpumat_scope *scope, const gpumat_array *a,
                                           const gpumat_array *b);
GPUMAT_API gpumat_array *gpumat_new_matmul_with(gpumat_scope *scope, const gpumat_array *a,
                                                const gpumat_array *b,
                                                const gpumat_matmul_options *options);
GPUMAT_API gpumat_array *gpumat_new_einsum(gpumat_scope *scope, const char *notation,
                                           gpumat_args operands);
GPUMAT_API gpumat_packed *gpumat_new_packed(gpumat_scope *scope, const gpumat_array *matrix,
                                            const gpumat_packed_options *options);
GPUMAT_API gpumat_packed *gpumat_new_packed_from_blocks(gpumat_scope *scope,
                                                        gpumat_block_format format,
                                                        gpumat_shape shape, const void *blocks,
                                                        size_t blocks_bytes);
GPUMAT_API gpumat_array *gpumat_new_packed_gather(gpumat_scope *scope, const gpumat_packed *packed,
                                                  const gpumat_array *indices);

/* ---- Signals ---- */

/* NumPy's fftn or ifftn: the result is complex, of the input's shape. */
GPUMAT_API gpumat_array *gpumat_new_fft(gpumat_scope *scope, const gpumat_array *input,
                                        const gpumat_fft_options *options);

/* NumPy's rfftn, or with `inverse` its irfftn. `length` is the real array's extent along the last
 * axis listed. 0 stands for the input's own, or for an inverse the even one that fits. */
GPUMAT_API gpumat_array *gpumat_new_rfft(gpumat_scope *scope, const gpumat_array *input,
                                         int64_t length, const gpumat_fft_options *options);

GPUMAT_API gpumat_array *gpumat_new_blur(gpumat_scope *scope, const gpumat_array *source,
                                         int64_t radius);

/* ---- Padding and rolling ---- */

GPUMAT_API gpumat_array *gpumat_new_pad(gpumat_scope *scope, const gpumat_array *source,
                                        const gpumat_pad_options *options);
GPUMAT_API gpumat_array *gpumat_new_roll(gpumat_scope *scope, const gpumat_array *source,
                                         const gpumat_axis_shift *shifts, size_t shift_count);
GPUMAT_API gpumat_array *gpumat_new_fftshift(gpumat_scope *scope, const gpumat_array *source,
                                             const int32_t *axes, size_t axis_count);
GPUMAT_API gpumat_array *gpumat_new_ifftshift(gpumat_scope *scope, const gpumat_array *source,
                                              const int32_t *axes, size_t axis_count);

/* ---- Filters. A result has the type of input times filter; a Gaussian's has the input's. ---- */

GPUMAT_API gpumat_array *gpumat_new_convolve(gpumat_scope *scope, const gpumat_array *input,
                                             const gpumat_array *filter,
                                             const gpumat_filter_options *options);
GPUMAT_API gpumat_array *gpumat_new_correlate(gpumat_scope *scope, const gpumat_array *input,
                                              const gpumat_array *filter,
                                              const gpumat_filter_options *options);
GPUMAT_API gpumat_array *gpumat_new_convolve_separable(gpumat_scope *scope,
                                                       const gpumat_array *input,
                                                       const gpumat_array *const *filters,
                                                       size_t axis_count,
                                                       const gpumat_filter_options *options);
GPUMAT_API gpumat_array *gpumat_new_correlate_separable(gpumat_scope *scope,
                                                        const gpumat_array *input,
                                                        const gpumat_array *const *filters,
                                                        size_t axis_count,
                                                        const gpumat_filter_options *options);
GPUMAT_API gpumat_array *gpumat_new_gaussian(gpumat_scope *scope, const gpumat_array *input,
                                             const double *sigmas, size_t axis_count,
                                             gpumat_edge edge,
                                             const gpumat_gaussian_options *options);
GPUMAT_API gpumat_plan *gpumat_new_convolve_plan(gpumat_scope *scope,
                                                 const gpumat_convolve_spec *spec);

/* ---- A network's convolution and pooling. Integers are pooled in f64. ---- */

GPUMAT_API gpumat_array *gpumat_new_conv(gpumat_scope *scope, const gpumat_array *input,
                                         const gpumat_array *weights,
                                         const gpumat_conv_options *options);
GPUMAT_API gpumat_packed_conv *gpumat_new_packed_conv(gpumat_scope *scope,
                                                      const gpumat_array *weights,
                                                      const gpumat_conv_options *options);
GPUMAT_API gpumat_array *gpumat_new_max_pool(gpumat_scope *scope, const gpumat_array *input,
                                             gpumat_shape window,
                                             const gpumat_pool_options *options);
GPUMAT_API gpumat_array *gpumat_new_average_pool(gpumat_scope *scope, const gpumat_array *input,
                                                 gpumat_shape window,
                                                 const gpumat_pool_options *options);

/* ---- Softmax, norms and attention, whose results have the type of the first input ---- */

GPUMAT_API gpumat_array *gpumat_new_softmax(gpumat_scope *scope, const gpumat_array *input,
                                            const gpumat_softmax_options *options);
GPUMAT_API gpumat_array *gpumat_new_log_softmax(gpumat_scope *scope, const gpumat_array *input,
                                                const gpumat_softmax_options *options);
GPUMAT_API gpumat_array *gpumat_new_layer_norm(gpumat_scope *scope, const gpumat_array *input,
                                               const gpumat_array *weight, const gpumat_array *bias,
                                               double epsilon);
GPUMAT_API gpumat_array *gpumat_new_rms_norm(gpumat_scope *scope, const gpumat_array *input,
                                             const gpumat_array *weight, double epsilon);
GPUMAT_API gpumat_array *gpumat_new_attention(gpumat_scope *scope, const gpumat_array *queries,
                                              const gpumat_array *keys, const gpumat_array *values,
                                              const gpumat_array *length,
                                              const gpumat_attention_options *options);
GPUMAT_API gpumat_array *gpumat_new_rope(gpumat_scope *scope, const gpumat_array *input,
                                         const gpumat_array *positions,
                                         const gpumat_rope_options *options);

/* ---- Dense linear algebra ----
 *
 * Integers are solved in f64, and 16-bit floats in f32. b is a vector only if it has one axis. QR
 * and SVD give the reduced factors. */

GPUMAT_API gpumat_array *gpumat_new_solve(gpumat_scope *scope, const gpumat_array *a,
                                          const gpumat_array *b);
GPUMAT_API gpumat_array *gpumat_new_least_squares(gpumat_scope *scope, const gpumat_array *a,
                                                  const gpumat_array *b);
GPUMAT_API void gpumat_new_minimum_norm_solve(gpumat_scope *scope, const gpumat_array *a,
                                              const gpumat_array *b,
                                              const gpumat_minimum_norm_options *options,
                                              gpumat_array **out_x, gpumat_array **out_rank);
GPUMAT_API gpumat_array *gpumat_new_triangular_solve(gpumat_scope *scope, const gpumat_array *a,
                                                     const gpumat_array *b,
                                                     gpumat_triangular triangle);
GPUMAT_API gpumat_array *gpumat_new_inverse(gpumat_scope *scope, const gpumat_array *a);
GPUMAT_API gpumat_array *gpumat_new_determinant(gpumat_scope *scope, const gpumat_array *a);
GPUMAT_API void gpumat_new_log_determinant(gpumat_scope *scope, const gpumat_array *a,
                                           gpumat_array **out_sign, gpumat_array **out_logarithm);
GPUMAT_API void gpumat_new_lu(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_lu,
                              gpumat_array **out_pivots);
GPUMAT_API gpumat_array *gpumat_new_lu_solve(gpumat_scope *scope, const gpumat_array *lu,
                                             const gpumat_array *pivots, const gpumat_array *b);
GPUMAT_API gpumat_array *gpumat_new_cholesky(gpumat_scope *scope, const gpumat_array *a);
GPUMAT_API gpumat_array *gpumat_new_cholesky_solve(gpumat_scope *scope, const gpumat_array *lower,
                                                   const gpumat_array *b);
GPUMAT_API void gpumat_new_qr(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_q,
                              gpumat_array **out_r);
GPUMAT_API gpumat_array *gpumat_new_qr_solve(gpumat_scope *scope, const gpumat_array *q,
                                             const gpumat_array *r, const gpumat_array *b);
GPUMAT_API void gpumat_new_eigh(gpumat_scope *scope, const gpumat_array *a,
                                gpumat_array **out_values, gpumat_array **out_vectors);
GPUMAT_API void gpumat_new_svd(gpumat_scope *scope, const gpumat_array *a, gpumat_array **out_u,
                               gpumat_array **out_values, gpumat_array **out_vh);

/* ---- Sparse matrices. A dense operand is promoted to the matrix's type, never the reverse. ----
 */

GPUMAT_API gpumat_sparse *gpumat_new_sparse_from_host(gpumat_scope *scope,
                                                      const gpumat_sparse_layout *layout,
                                                      const void *outer, const void *inner,
                                                      const void *values);
GPUMAT_API gpumat_sparse *gpumat_new_sparse_from_arrays(gpumat_scope *scope,
                                                        const gpumat_sparse_layout *layout,
                                                        const gpumat_array *outer,
                                                        const gpumat_array *inner,
                                                        const gpumat_array *values);
GPUMAT_API gpumat_sparse *gpumat_new_sparse_from_dense(gpumat_scope *scope,
                                                       const gpumat_array *dense,
                                                       const gpumat_sparse_options *options);
GPUMAT_API gpumat_sparse *gpumat_new_sparse_convert(gpumat_scope *scope,
                                                    const gpumat_sparse *source,
                                                    const gpumat_sparse_options *options);
GPUMAT_API gpumat_array *gpumat_new_sparse_to_dense(gpumat_scope *scope,
                                                    const gpumat_sparse *matrix);
GPUMAT_API gpumat_array *gpumat_new_sparse_diagonal(gpumat_scope *scope,
                                                    const gpumat_sparse *matrix, int64_t offset);
GPUMAT_API gpumat_sparse *gpumat_new_sparse_add(gpumat_scope *scope, const gpumat_sparse *a,
                                                const gpumat_sparse *b,
                                                const gpumat_sparse_add_options *options);

/* A new matrix with the entries of `pattern`, and only the triplets' values. */
GPUMAT_API gpumat_sparse *gpumat_new_sparse_assemble(gpumat_scope *scope,
                                                     const gpumat_sparse *pattern,
                                                     const gpumat_array *rows,
                                                     const gpumat_array *columns,
                                                     const gpumat_array *values);
GPUMAT_API gpumat_array *gpumat_new_spmv(gpumat_scope *scope, const gpumat_sparse *a,
                                         const gpumat_array *x);
GPUMAT_API gpumat_array *gpumat_new_spmm(gpumat_scope *scope, const gpumat_sparse *a,
                                         const gpumat_array *b, const gpumat_spmm_options *options);
GPUMAT_API gpumat_array *gpumat_new_spsm(gpumat_scope *scope, const gpumat_sparse *a,
                                         const gpumat_array *b, const gpumat_spsm_options *options);
GPUMAT_API gpumat_array *gpumat_new_direct_solve(gpumat_scope *scope, const gpumat_sparse *a,
                                                 const gpumat_array *b,
                                                 const gpumat_direct_options *options);

/* These start from zero. Stopping short fails the scope, and leaves only the report. */
GPUMAT_API gpumat_array *gpumat_new_iterative_solve(gpumat_scope *scope, const gpumat_sparse *a,
                                                    const gpumat_array *b,
                                                    const gpumat_iterative_options *options,
                                                    gpumat_iterative_report *out_report);
GPUMAT_API gpumat_array *gpumat_new_matrix_free_solve(gpumat_scope *scope, const gpumat_operator *a,
                                                      const gpumat_array *b,
                                                      const gpumat_iterative_options *options,
                                                      gpumat_iterative_report *out_report);

/* ---- Plans, kernels and graphs ---- */

GPUMAT_API gpumat_plan *gpumat_new_matmul_plan(gpumat_scope *scope, const gpumat_matmul_spec *spec);
GPUMAT_API gpumat_plan *gpumat_new_einsum_plan(gpumat_scope *scope, const gpumat_einsum_spec *spec);
GPUMAT_API gpumat_plan *gpumat_new_fft_plan(gpumat_scope *scope, const gpumat_fft_spec *spec);
GPUMAT_API gpumat_plan *gpumat_new_linalg_plan(gpumat_scope *scope, const gpumat_linalg_spec *spec);
GPUMAT_API gpumat_plan *gpumat_new_spmm_plan(gpumat_scope *scope, const gpumat_spmm_spec *spec);
GPUMAT_API gpumat_plan *gpumat_new_spsm_plan(gpumat_scope *scope, const gpumat_spsm_spec *spec);
GPUMAT_API gpumat_plan *gpumat_new_iterative_plan(gpumat_scope *scope, const gpumat_sparse *a,
                                                  const gpumat_iterative_options *options);
GPUMAT_API gpumat_plan *gpumat_new_matrix_free_plan(gpumat_scope *scope, const gpumat_operator *a,
                                                    const gpumat_iterative_options *options);
GPUMAT_API gpumat_plan *gpumat_new_assembly_plan(gpumat_scope *scope, const gpumat_array *rows,
                                                 const gpumat_array *columns,
                                                 gpumat_sparse *matrix);
GPUMAT_API gpumat_plan *gpumat_new_direct_plan(gpumat_scope *scope, const gpumat_sparse *a,
                                               const gpumat_direct_options *options);
GPUMAT_API gpumat_module *gpumat_new_module_compile(gpumat_scope *scope, const char *source,
                                                    const gpumat_module_options *options);
GPUMAT_API gpumat_module *gpumat_new_module_compile_file(gpumat_scope *scope, const char *path,
                                                         const gpumat_module_options *options);
GPUMAT_API gpumat_module *gpumat_new_module_load(gpumat_scope *scope, const void *pack,
                                                 size_t pack_bytes, const char *name);

/* The kernel is borrowed from its module, so it is the module that can be kept. */
GPUMAT_API gpumat_kernel *gpumat_new_module_kernel(gpumat_scope *scope, gpumat_module *module,
                                                   const char *name);

/* Ends the recording even if the scope has failed, unless the scope is NULL. */
GPUMAT_API gpumat_graph *gpumat_new_graph_end(gpumat_scope *scope);

#endif
