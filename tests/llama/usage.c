/* The tokeniser in the file, and what the program refuses. */
#include "helpers/random_model.h"
#include "tool/helpers/run.h"

#include <stdio.h>
#include <string.h>

enum { NORMAL = 1, CONTROL = 3, BYTE = 6 };

static test_gguf plain_file(void)
{
    return random_model_create("llama", 16, false).file;
}

static void expect_tokens(const test_gguf *file, const char *prompt, const char *numbers)
{
    char line[256];
    test_gguf_write(file, "model.gguf");
    (void)snprintf(line, sizeof line,
                   "llama model.gguf --prompt '%s' --tokens 0 --ids ids.npy >text && "
                   "tail -c +129 ids.npy | od -An -td4 | xargs",
                   prompt);
    ck_assert_str_eq(RUN(line, 0, ""), numbers);
}

static test_gguf with_merges(const char *pattern)
{
    static const char *const tokens[] = {"<end>", "a", "b", "Ġ", "1", "ab", "Ġab", "11", "ba"};
    static const char *const merges[] = {"a b", "Ġ ab", "1 1"};
    static const int32_t types[] = {CONTROL, 1, 1, 1, 1, 1, 1, 1, 1};
    test_gguf file = plain_file();
    test_gguf_text(&file, "tokenizer.ggml.model", "gpt2");
    test_gguf_text(&file, "tokenizer.ggml.pre", pattern);
    test_gguf_texts(&file, "tokenizer.ggml.tokens", tokens, LENGTH(tokens));
    test_gguf_numbers(&file, "tokenizer.ggml.token_type", GPUMAT_I32, types, LENGTH(types));
    test_gguf_texts(&file, "tokenizer.ggml.merges", merges, LENGTH(merges));
    test_gguf_number(&file, "tokenizer.ggml.bos_token_id", GPUMAT_U32, 0);
    return file;
}

TEST(each_pattern_cuts_words_in_its_own_way)
{
    static const char *const cases[][2] = {{"gpt-2", "2 1 6 7 7 0 1\n"},
                                           {"smollm", "2 1 6 4 4 4 4 0 1\n"},
                                           {"llama-bpe", "0 8 6 7 4 4 0 1\n"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const test_gguf file = with_merges(cases[i][0]);
        expect_tokens(&file, "ba ab1111<end>a", cases[i][1]);
    }
    RUN("llama model.gguf --prompt c", 1, "no token for the byte 99");
    RUN("llama model.gguf --prompt 'ab a' --tokens 3", 0, "ab a");
}

TEST(sentencepiece_joins_by_score_and_falls_back_on_bytes)
{
    static const char *const tokens[] = {"<s>", "<0xC3>", "<0xA9>", "▁", "a", "b", "▁a", "ab"};
    static const int32_t types[] = {CONTROL, BYTE, BYTE, NORMAL, NORMAL, NORMAL, NORMAL, NORMAL};
    static const float scores[] = {0, 0, 0, -9, -9, -9, -2, -1};
    test_gguf file = plain_file();
    test_gguf_text(&file, "tokenizer.ggml.model", "llama");
    test_gguf_texts(&file, "tokenizer.ggml.tokens", tokens, LENGTH(tokens));
    test_gguf_numbers(&file, "tokenizer.ggml.token_type", GPUMAT_I32, types, LENGTH(types));
    test_gguf_numbers(&file, "tokenizer.ggml.scores", GPUMAT_F32, scores, LENGTH(scores));
    test_gguf_number(&file, "tokenizer.ggml.bos_token_id", GPUMAT_U32, 0);
    expect_tokens(&file, "ab aé", "0 3 7 6 1 2\n");
}

static void expect_refusal(test_gguf file, const char *message)
{
    test_gguf_write(&file, "model.gguf");
    ck_assert_str_eq(RUN("llama model.gguf --prompt a", 1, message), "");
}

TEST(what_it_does_not_compute_is_refused_by_name)
{
    expect_refusal(random_model_create("gemma3", 16, false).file, "architecture is 'gemma3'");
    expect_refusal(plain_file(), "no tokeniser");
    expect_refusal(with_merges("tekken"), "'tekken'");

    test_gguf file = plain_file();
    test_gguf_text(&file, "tokenizer.ggml.model", "t5");
    expect_refusal(file, "tokeniser is 't5'");
    test_gguf_random(&file, "blk.0.attn_q_norm.weight", TEST_GGUF_F32, GPUMAT_SHAPE(16), 1);
    expect_refusal(file, "'blk.0.attn_q_norm.weight'");
    test_gguf_text(&file, "llama.rope.scaling.type", "yarn");
    expect_refusal(file, "rotary scaling is 'yarn'");
    test_gguf_number(&file, "split.count", GPUMAT_U16, 2);
    expect_refusal(file, "split model");
    test_gguf_number(&file, "llama.expert_count", GPUMAT_U32, 8);
    expect_refusal(file, "mixture of experts");

    enum { Q2_K = 10, Q2_K_BYTES = 84 };
    file = plain_file();
    test_gguf_tensor(&file, "output.weight", Q2_K, GPUMAT_SHAPE(1, 256), test_alloc(Q2_K_BYTES, 1),
                     Q2_K_BYTES);
    expect_refusal(file, "Q2_K");
}

TEST(a_damaged_file_or_prompt_gets_a_plain_message)
{
    test_gguf file = with_merges("gpt-2");
    test_gguf_write(&file, "model.gguf");
    NPY("big.npy", "<i4", "2,", int32_t, 3, VOCABULARY);
    NPY("real.npy", "<f4", "1,", float, 3);
    RUN("llama model.gguf --ids-in big.npy", 1, "token 1 is 41");
    RUN("llama model.gguf --ids-in real.npy", 1, "i32 or i64");
    RUN("llama model.gguf --prompt aaaaaaaaaaaaaaaaa", 1, "17 tokens long", "holds only 16");
    RUN("llama model.gguf --prompt ''", 1, "no tokens");
    RUN("truncate -s -9 model.gguf && llama model.gguf --prompt a", 1, "truncated");
    RUN("llama none.gguf --prompt a", 1, "none.gguf", "No such file");
    test_gguf_number(&file, "llama.attention.key_length", GPUMAT_U32, 8);
    expect_refusal(file, "blk.0.attn_q.weight");
}

TEST(wrong_usage)
{
    RUN("llama --help", 0, "usage: llama MODEL.gguf", "--top-p");
    RUN("llama", 2, "MODEL.gguf is missing");
    RUN("llama m --prompt a --ids-in b", 2, "takes the place of --prompt");
    RUN("llama m --prompt a --top-p 0", 2, "--top-p needs a number");
    RUN("llama m --prompt a --dtype f16", 2, "--dtype is not an option");
}
