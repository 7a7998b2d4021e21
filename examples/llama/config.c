#include "config.h"

#include "metadata.h"

#include <math.h>

enum { REQUIRED = -1, LARGEST_SIZE = 1 << 24 };

static int64_t read_size(const gpumat_gguf *file, const char *key, int64_t size)
{
    if (size != REQUIRED && !gpumat_gguf_metadata(file, key)) return size;
    CHECK(gpumat_gguf_get_integer(file, key, &size));
    if (size < 1 || size > LARGEST_SIZE)
        die("%s is %" PRId64 ", but must be from 1 to %d", key, size, LARGEST_SIZE);
    return size;
}

static double read_positive(const gpumat_gguf *file, const char *key, double usual)
{
    const double value = real_or(file, key, usual);
    if (!(value > 0 && isfinite(value))) die("%s is %g, but must be positive", key, value);
    return value;
}

static void check_architecture(const gpumat_gguf *file)
{
    const char *name = NULL;
    CHECK(gpumat_gguf_get_text(file, "general.architecture", &name));
    if (strcmp(name, "llama") != 0) die("the architecture is '%s', not llama", name);
    if (integer_or(file, "llama.expert_count", 0) > 0)
        die("the model is a mixture of experts, which this program does not compute");
    if (integer_or(file, "split.count", 1) > 1)
        die("the file is one part of a split model: merge the parts first");
}

/* What multiplies each position. Files write a factor of 0 for none. */
static double read_rope_scale(const gpumat_gguf *file)
{
    const char *type = text_or(file, "llama.rope.scaling.type", "linear");
    if (strcmp(type, "none") == 0) return 1;
    if (strcmp(type, "linear") != 0) die("the rotary scaling is '%s', not linear or none", type);
    if (real_or(file, "llama.rope.scaling.attn_factor", 1) != 1)
        die("the rotary scaling has an attn_factor, which this program does not compute");
    const char *key = gpumat_gguf_metadata(file, "llama.rope.scaling.factor")
                          ? "llama.rope.scaling.factor"
                          : "llama.rope.scale_linear";
    return real_or(file, key, 0) == 0 ? 1 : 1 / read_positive(file, key, 1);
}

static bool is_among(const char *text, size_t length, const char *words)
{
    char word[40];
    return snprintf(word, sizeof word, " %.*s ", (int)length, text) < (int)sizeof word &&
           strstr(words, word);
}

/* Whether model.c reads a tensor of that name. */
static bool is_used(const char *name, int64_t layers)
{
    static const char *const linears =
        " attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down ";
    const char *kind = strrchr(name, '.');
    if (!kind) return false;
    const bool is_weight = strcmp(kind, ".weight") == 0;
    if (strncmp(name, "blk.", strlen("blk.")) != 0)
        return is_weight &&
               is_among(name, (size_t)(kind - name), " token_embd output output_norm rope_freqs ");
    char *part;
    const long long layer = strtoll(name + strlen("blk."), &part, 10);
    if (layer < 0 || layer >= layers || *part++ != '.' || part > kind) return false;
    if (is_among(part, (size_t)(kind - part), linears))
        return is_weight || strcmp(kind, ".bias") == 0;
    return is_weight && is_among(part, (size_t)(kind - part), " attn_norm ffn_norm ");
}

/* A tensor that went unused would be a part of the model left out. */
static void check_tensors(const gpumat_gguf *file, int64_t layers)
{
    if ((size_t)layers > gpumat_gguf_count(file))
        die("the file has too few tensors for %" PRId64 " layers", layers);
    for (size_t i = 0; i < gpumat_gguf_count(file); i++) {
        const gpumat_gguf_tensor *tensor = gpumat_gguf_at(file, i);
        if (!is_used(tensor->name, layers))
            die("the model has a tensor '%s', which this program does not compute", tensor->name);
        CHECK(gpumat_gguf_get_tensor(file, tensor->name, NULL, &tensor));
    }
}

static int64_t read_vocabulary(const gpumat_gguf *file)
{
    const gpumat_gguf_tensor *embedding = NULL;
    CHECK(gpumat_gguf_get_tensor(file, "token_embd.weight", NULL, &embedding));
    const int64_t rows = embedding->shape.rank == 2 ? embedding->shape.extent[0] : 0;
    if (rows < 1 || rows > LARGEST_SIZE) die("token_embd.weight must have a row for each token");
    return rows;
}

llama_config llama_config_read(const gpumat_gguf *file)
{
    check_architecture(file);
    llama_config c = {.layers = read_size(file, "llama.block_count", REQUIRED),
                      .width = read_size(file, "llama.embedding_length", REQUIRED),
                      .inner_width = read_size(file, "llama.feed_forward_length", REQUIRED),
                      .context = read_size(file, "llama.context_length", REQUIRED),
                      .heads = read_size(file, "llama.attention.head_count", REQUIRED),
                      .window = integer_or(file, "llama.attention.sliding_window", 0),
                      .rope_base = read_positive(file, "llama.rope.freq_base", 10000),
                      .rope_scale = read_rope_scale(file)};
    CHECK(gpumat_gguf_get_real(file, "llama.attention.layer_norm_rms_epsilon", &c.epsilon));
    c.kv_heads = read_size(file, "llama.attention.head_count_kv", c.heads);
    c.key_size = read_size(file, "llama.attention.key_length", c.width / c.heads);
    c.value_size = read_size(file, "llama.attention.value_length", c.width / c.heads);
    c.rotated_size = read_size(file, "llama.rope.dimension_count", c.key_size);
    if (c.heads % c.kv_heads != 0)
        die("%" PRId64 " heads cannot share %" PRId64 " heads of the cache", c.heads, c.kv_heads);
    check_tensors(file, c.layers);
    c.vocabulary = read_vocabulary(file);
    return c;
}
