#include "vocabulary.h"

#include "metadata.h"

#define KEY(name) "tokenizer.ggml." name

/* The numbers in token_type. */
enum { NORMAL = 1, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE };

static tokeniser_style read_style(const gpumat_gguf *file)
{
    static const struct {
        const char *name;
        tokeniser_style style;
    } patterns[] = {{"gpt-2", TOKENISER_GPT2},
                    {"smollm", TOKENISER_SMOLLM},
                    {"llama-bpe", TOKENISER_LLAMA3},
                    {"llama3", TOKENISER_LLAMA3},
                    {"llama-v3", TOKENISER_LLAMA3}};
    const char *model = text_or(file, KEY("model"), "none");
    if (strcmp(model, "none") == 0 || strcmp(model, "no_vocab") == 0)
        die("the file has no tokeniser: give the prompt with --ids-in");
    if (strcmp(model, "llama") == 0)
        return integer_or(file, KEY("add_space_prefix"), true) ? TOKENISER_SENTENCEPIECE_SPACED
                                                               : TOKENISER_SENTENCEPIECE;
    if (strcmp(model, "gpt2") != 0) die("the tokeniser is '%s', not gpt2 or llama", model);

    const char *pattern = text_or(file, KEY("pre"), "default");
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(pattern, patterns[i].name) == 0) return patterns[i].style;
    die("the tokeniser splits words as '%s', not as gpt-2, smollm or llama-bpe", pattern);
}

/* NULL if the file leaves them out. */
static const void *read_numbers(const gpumat_gguf *file, const char *key, gpumat_dtype dtype,
                                size_t count)
{
    const gpumat_gguf_value *value = gpumat_gguf_metadata(file, key);
    if (value && (value->dtype != dtype || value->count != count))
        die("%s must be an %s for each of %zu tokens", key, gpumat_dtype_name(dtype), count);
    return value ? value->numbers : NULL;
}

static int32_t read_token(const gpumat_gguf *file, const char *key, int64_t vocabulary)
{
    const int64_t token = integer_or(file, key, -1);
    if (token < -1 || token >= vocabulary)
        die("%s is %" PRId64 ", but there are %" PRId64 " tokens", key, token, vocabulary);
    return (int32_t)token;
}

static text_spelling spelling_of(gpumat_gguf_string string)
{
    return (text_spelling){string.text, string.length};
}

static void add_tokens(text_tokeniser *tokeniser, const gpumat_gguf *file,
                       const gpumat_gguf_string *tokens, size_t count)
{
    const int32_t *types = read_numbers(file, KEY("token_type"), GPUMAT_I32, count);
    const float *scores = read_numbers(file, KEY("scores"), GPUMAT_F32, count);
    for (size_t i = 0; i < count; i++) {
        const int32_t type = types ? types[i] : NORMAL;
        if (type == UNUSED || tokens[i].length == 0) continue;
        const token_kind kind = type == NORMAL ? TOKEN_ORDINARY
                                : type == BYTE ? TOKEN_BYTE
                                               : TOKEN_SPECIAL;
        if (!tokeniser_add(tokeniser, (int32_t)i, spelling_of(tokens[i]), kind,
                           scores ? scores[i] : 0))
            die("token %zu, '%s', is not in the tokeniser's alphabet", i, tokens[i].text);
    }
    tokeniser_index(tokeniser);
}

static void add_merges(text_tokeniser *tokeniser, const gpumat_gguf_string *merges, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = merges[i].text, *space = strchr(text, ' ');
        if (!space || !tokeniser_add_merge(tokeniser, (text_spelling){text, (size_t)(space - text)},
                                           (text_spelling){space + 1, strlen(space + 1)}))
            die("merge %zu, '%s', is not two tokens that make a third", i, text);
    }
    tokeniser_index_merges(tokeniser);
}

int32_t llama_vocabulary_load(const gpumat_gguf *file, int64_t vocabulary, text_story *story)
{
    const tokeniser_style style = read_style(file);
    const gpumat_gguf_string *tokens = NULL, *merges = NULL;
    size_t count = 0, merge_count = 0, text_bytes = 0;
    CHECK(gpumat_gguf_get_strings(file, KEY("tokens"), &tokens, &count));
    if (count > (size_t)vocabulary)
        die("the tokeniser has %zu tokens, but the model only %" PRId64, count, vocabulary);
    if (style < TOKENISER_SENTENCEPIECE)
        CHECK(gpumat_gguf_get_strings(file, KEY("merges"), &merges, &merge_count));
    for (size_t i = 0; i < count; i++) text_bytes += tokens[i].length;

    story->tokeniser =
        tokeniser_create(style, vocabulary, (int64_t)text_bytes, (int64_t)merge_count);
    add_tokens(story->tokeniser, file, tokens, count);
    add_merges(story->tokeniser, merges, merge_count);
    story->ends[0] = read_token(file, KEY("eos_token_id"), vocabulary);
    story->ends[1] = read_token(file, KEY("eot_token_id"), vocabulary);
    const bool has_first = integer_or(file, KEY("add_bos_token"), style >= TOKENISER_LLAMA3);
    return has_first ? read_token(file, KEY("bos_token_id"), vocabulary) : -1;
}
