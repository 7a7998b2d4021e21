/* New handles that are not arrays. */
#include "scope/scope.h"

static void destroy_sparse(void *handle)
{
    gpumat_sparse_destroy(handle);
}

static void destroy_safetensors(void *handle)
{
    gpumat_safetensors_destroy(handle);
}

static void destroy_gguf(void *handle)
{
    gpumat_gguf_destroy(handle);
}

static void destroy_packed(void *handle)
{
    gpumat_packed_destroy(handle);
}

static void destroy_plan(void *handle)
{
    gpumat_plan_destroy(handle);
}

static void destroy_module(void *handle)
{
    gpumat_module_destroy(handle);
}

static void destroy_graph(void *handle)
{
    gpumat_graph_destroy(handle);
}

gpumat_sparse *gpumat_new_mtx_read_sparse(gpumat_scope *scope, const char *path,
                                          const gpumat_sparse_options *options)
{
    gpumat_sparse *sparse = NULL;
    SCOPE_RUN(scope, gpumat_mtx_read_sparse(scope->stream, path, options, &sparse));
    return scope_own(scope, sparse, destroy_sparse);
}

gpumat_gguf *gpumat_new_gguf_open(gpumat_scope *scope, const char *path)
{
    gpumat_gguf *file = NULL;
    SCOPE_RUN(scope, gpumat_gguf_open(path, &file));
    return scope_own(scope, file, destroy_gguf);
}

gpumat_safetensors *gpumat_new_safetensors_open(gpumat_scope *scope, const char *path)
{
    gpumat_safetensors *file = NULL;
    SCOPE_RUN(scope, gpumat_safetensors_open(path, &file));
    return scope_own(scope, file, destroy_safetensors);
}

gpumat_packed *gpumat_new_packed(gpumat_scope *scope, const gpumat_array *matrix,
                                 const gpumat_packed_options *options)
{
    gpumat_packed *packed = NULL;
    SCOPE_RUN(scope, gpumat_packed_create(scope->stream, matrix, options, &packed));
    return scope_own(scope, packed, destroy_packed);
}

gpumat_packed *gpumat_new_gguf_read_packed(gpumat_scope *scope, const gpumat_gguf *file,
                                           const char *name, const gpumat_shape *shape)
{
    gpumat_packed *packed = NULL;
    SCOPE_RUN(scope, gpumat_gguf_read_packed(scope->stream, file, name, shape, &packed));
    return scope_own(scope, packed, destroy_packed);
}

gpumat_packed *gpumat_new_packed_from_blocks(gpumat_scope *scope, gpumat_block_format format,
                                             gpumat_shape shape, const void *blocks,
                                             size_t blocks_bytes)
{
    gpumat_packed *packed = NULL;
    SCOPE_RUN(scope, gpumat_packed_from_blocks(scope->stream, format, shape, blocks, blocks_bytes,
                                               &packed));
    return scope_own(scope, packed, destroy_packed);
}

gpumat_sparse *gpumat_new_sparse_from_host(gpumat_scope *scope, const gpumat_sparse_layout *layout,
                                           const void *outer, const void *inner, const void *values)
{
    gpumat_sparse *sparse = NULL;
    SCOPE_RUN(scope, gpumat_sparse_from_host(scope->stream, layout, outer, inner, values, &sparse));
    return scope_own(scope, sparse, destroy_sparse);
}

gpumat_sparse *gpumat_new_sparse_from_arrays(gpumat_scope *scope,
                                             const gpumat_sparse_layout *layout,
                                             const gpumat_array *outer, const gpumat_array *inner,
                                             const gpumat_array *values)
{
    gpumat_sparse *sparse = NULL;
    SCOPE_RUN(scope,
              gpumat_sparse_from_arrays(scope->stream, layout, outer, inner, values, &sparse));
    return scope_own(scope, sparse, destroy_sparse);
}

gpumat_sparse *gpumat_new_sparse_from_dense(gpumat_scope *scope, const gpumat_array *dense,
                                            const gpumat_sparse_options *options)
{
    gpumat_sparse *sparse = NULL;
    SCOPE_RUN(scope, gpumat_sparse_from_dense(scope->stream, dense, options, &sparse));
    return scope_own(scope, sparse, destroy_sparse);
}

gpumat_sparse *gpumat_new_sparse_convert(gpumat_scope *scope, const gpumat_sparse *source,
                                         const gpumat_sparse_options *options)
{
    gpumat_sparse *sparse = NULL;
    SCOPE_RUN(scope, gpumat_sparse_convert(scope->stream, source, options, &sparse));
    return scope_own(scope, sparse, destroy_sparse);
}

gpumat_sparse *gpumat_new_sparse_add(gpumat_scope *scope, const gpumat_sparse *a,
                                     const gpumat_sparse *b,
                                     const gpumat_sparse_add_options *options)
{
    gpumat_sparse *sparse = NULL;
    SCOPE_RUN(scope, gpumat_sparse_add(scope->stream, a, b, options, &sparse));
    return scope_own(scope, sparse, destroy_sparse);
}

gpumat_plan *gpumat_new_matmul_plan(gpumat_scope *scope, const gpumat_matmul_spec *spec)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_matmul_plan(scope->runtime, spec, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_einsum_plan(gpumat_scope *scope, const gpumat_einsum_spec *spec)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_einsum_plan(scope->runtime, spec, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_fft_plan(gpumat_scope *scope, const gpumat_fft_spec *spec)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_fft_plan(scope->runtime, spec, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_convolve_plan(gpumat_scope *scope, const gpumat_convolve_spec *spec)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_convolve_plan(scope->runtime, spec, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_linalg_plan(gpumat_scope *scope, const gpumat_linalg_spec *spec)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_linalg_plan(scope->runtime, spec, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_spmm_plan(gpumat_scope *scope, const gpumat_spmm_spec *spec)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_spmm_plan(scope->runtime, spec, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_spsm_plan(gpumat_scope *scope, const gpumat_spsm_spec *spec)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_spsm_plan(scope->runtime, spec, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_iterative_plan(gpumat_scope *scope, const gpumat_sparse *a,
                                       const gpumat_iterative_options *options)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_iterative_plan(scope->runtime, a, options, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_matrix_free_plan(gpumat_scope *scope, const gpumat_operator *a,
                                         const gpumat_iterative_options *options)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_matrix_free_plan(scope->runtime, a, options, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_assembly_plan(gpumat_scope *scope, const gpumat_array *rows,
                                      const gpumat_array *columns, gpumat_sparse *matrix)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_assembly_plan(scope->stream, rows, columns, matrix, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_plan *gpumat_new_direct_plan(gpumat_scope *scope, const gpumat_sparse *a,
                                    const gpumat_direct_options *options)
{
    gpumat_plan *plan = NULL;
    SCOPE_RUN(scope, gpumat_direct_plan(scope->runtime, a, options, &plan));
    return scope_own(scope, plan, destroy_plan);
}

gpumat_module *gpumat_new_module_compile(gpumat_scope *scope, const char *source,
                                         const gpumat_module_options *options)
{
    gpumat_module *module = NULL;
    SCOPE_RUN(scope, gpumat_module_compile(scope->runtime, source, options, &module));
    return scope_own(scope, module, destroy_module);
}

gpumat_module *gpumat_new_module_compile_file(gpumat_scope *scope, const char *path,
                                              const gpumat_module_options *options)
{
    gpumat_module *module = NULL;
    SCOPE_RUN(scope, gpumat_module_compile_file(scope->runtime, path, options, &module));
    return scope_own(scope, module, destroy_module);
}

gpumat_module *gpumat_new_module_load(gpumat_scope *scope, const void *pack, size_t pack_bytes,
                                      const char *name)
{
    gpumat_module *module = NULL;
    SCOPE_RUN(scope, gpumat_module_load(scope->runtime, pack, pack_bytes, name, &module));
    return scope_own(scope, module, destroy_module);
}

gpumat_kernel *gpumat_new_module_kernel(gpumat_scope *scope, gpumat_module *module,
                                        const char *name)
{
    gpumat_kernel *kernel = NULL;
    SCOPE_RUN(scope, gpumat_module_kernel(module, name, &kernel));
    return kernel;
}

gpumat_graph *gpumat_new_graph_end(gpumat_scope *scope)
{
    if (!scope) return NULL;
    gpumat_graph *graph = NULL;
    if (gpumat_scope_check(scope, gpumat_graph_end(scope->stream, &graph)) == GPUMAT_OK)
        return scope_own(scope, graph, destroy_graph);
    gpumat_graph_destroy(graph);
    return NULL;
}
