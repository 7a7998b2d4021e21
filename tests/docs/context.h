/* The names that the manual's fragments use without declaring them. */
#include <gpumat/gpumat.h>
#include <gpumat/try.h>

#include <stdio.h>

extern gpumat_runtime *runtime, *rt;
extern gpumat_stream *stream, *s, *producer, *consumer;
extern gpumat_scope *sc;
extern gpumat_event *ready;
extern gpumat_graph *graph;
extern gpumat_module *module;
extern gpumat_kernel *kernel;
extern gpumat_plan *plan;
extern gpumat_device_group *group;
extern gpumat_sparse *sparse;
extern gpumat_packed *packed;
extern gpumat_gguf *file;
extern gpumat_shape shape;

extern gpumat_array *a, *b, *c, *u, *v, *x, *y, *z, *array, *matrix, *result, *output;
extern gpumat_array *ages, *bias, *blocks_each_launch, *blurred, *column_sums, *counts, *dice;
extern gpumat_array *embeddings, *gradients, *half_spectrum, *heat, *image, *images, *joined, *keys;
extern gpumat_array *length, *logits, *lu, *new_keys, *new_values, *noise, *offsets, *order;
extern gpumat_array *other_heat, *people, *phase, *pivots, *position, *product, *queries, *row_dots;
extern gpumat_array *running_counts, *scores, *signal, *size, *spectrum, *table, *tokens, *totals;
extern gpumat_array *used, *values, *variances, *vectors, *weights, *worst;

extern const char *source;
extern const unsigned char kernels[];
extern float *pixels;
extern size_t kernels_bytes, pixels_bytes;
extern int64_t n, count, steps;
extern void *user;

gpumat_status work(void *user, size_t member, gpumat_stream *stream);
void update(gpumat_stream *stream, gpumat_array *values);
