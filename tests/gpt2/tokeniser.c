/* The tokeniser, on small vocabularies made for each case. */
#include "helpers/random_model.h"
#include "support/files.h"
#include "vocabulary.h"

#include <string.h>

static int32_t end_of_text;

static text_tokeniser *load(const byte_merge *merges, size_t count)
{
    write_vocabulary(test_path("."), merges, count);
    return gpt2_vocabulary_load(test_path("."), 257 + (int64_t)count, &end_of_text);
}

/* The tokens' spellings, with / between them. */
static const char *encode(const text_tokeniser *tokeniser, const char *text)
{
    int32_t *tokens = test_alloc(strlen(text) + 1, sizeof *tokens);
    const int64_t count = tokeniser_encode(tokeniser, text, tokens);
    char *spelled = test_alloc(2 * strlen(text) + 1, 1);
    for (int64_t i = 0; i < count; i++) {
        const text_spelling spelling = tokeniser_spell(tokeniser, tokens[i]);
        if (i > 0) strncat(spelled, "/", 2);
        strncat(spelled, spelling.bytes, spelling.length);
    }
    return spelled;
}

/* With a vocabulary whose only merge is this pair, it is joined within words, and nowhere else. */
static void check_pair(const char *words, const char *text, const char *pair)
{
    char *expected = test_alloc(2 * strlen(words) + 1, 1);
    for (const char *at = words; *at; at++) {
        if (*at == '/') continue;
        const bool joins = strncmp(at, pair, 2) == 0;
        if (*expected) strncat(expected, "/", 2);
        strncat(expected, at, joins ? 2 : 1);
        at += joins;
    }
    text_tokeniser *tokeniser = load(&(byte_merge){(char[]){pair[0], 0}, (char[]){pair[1], 0}}, 1);
    ck_assert_str_eq(encode(tokeniser, text), expected);
    tokeniser_free(tokeniser);
}

/* As Hugging Face's tokeniser splits them. */
static const char *const splits[] = {
    "Hello/,/ world/!!",
    "I/'ve/ he/'s/ DON/'/T/ we/'ll/ o/'/clock/ '/d",
    "x/12/ 3/./5/e/-/7",
    "a/  / b/\n/\n/c/\t/ d/  ",
    " naïve/ Привет/ 日本語/。/٣²/ 👍🏽",
    "e/\u0301/ it/’/s",
    "a/\u00a0/b/\u3000/\u2028/!/\xc2\x85/?",
    "!\u180e\u200b\x1c/a",
};

TEST_EACH(words_end_where_the_pattern_says, LENGTH(splits))
{
    char *text = test_alloc(strlen(splits[_i]) + 1, 1);
    for (const char *at = splits[_i]; *at; at++)
        if (*at != '/') strncat(text, at, 1);
    for (const char *pair = text; pair[1]; pair++) check_pair(splits[_i], text, pair);
}

TEST(earlier_merges_win_and_repeats_join_from_the_left)
{
    const byte_merge merges[] = {{"b", "c"}, {"a", "b"}, {"a", "a"},       {"aa", "aa"},
                                 {" ", "a"}, {"#", "#"}, {"\xc3", "\xa9"}, {"bc", "\xc3\xa9"}};
    text_tokeniser *tokeniser = load(merges, LENGTH(merges));
    ck_assert_str_eq(encode(tokeniser, "abc"), "a/bc");
    ck_assert_str_eq(encode(tokeniser, "aaaaaaa"), "aaaa/aa/a");
    ck_assert_str_eq(encode(tokeniser, " ab a###"), " /ab/ a/##/#");
    ck_assert_str_eq(encode(tokeniser, "bcéè"), "bcé/\xc3/\xa8");
    ck_assert_str_eq(encode(tokeniser, "ab<|endoftext|><|endoftext|> a"),
                     "ab/<|endoftext|>/<|endoftext|>/ a");
    ck_assert_str_eq(encode(tokeniser, ""), "");
    tokeniser_free(tokeniser);
}

TEST(every_byte_has_its_token)
{
    text_tokeniser *tokeniser = load(&(byte_merge){"a", "b"}, 1);
    for (int32_t byte = 0; byte < 256; byte++) {
        const text_spelling spelling = tokeniser_spell(tokeniser, byte);
        ck_assert(spelling.length == 1 && (uint8_t)spelling.bytes[0] == byte);
    }
    ck_assert_int_eq(end_of_text, 257);
    tokeniser_free(tokeniser);

    /* The two that everyone knows from GPT-2's own file. */
    const char *json = test_read_file(test_path("vocab.json")).data;
    ck_assert(strstr(json, "\"Ġ\": 32,") && strstr(json, "\"Ċ\": 10,"));
}

TEST(merges_may_come_from_windows)
{
    write_vocabulary(test_path("."), (byte_merge[]){{"a", "b"}, {"ab", "c"}}, 2);
    static const char lines[] = "\xef\xbb\xbf#version: 0.2\r\na b \r\n\r\nab c";
    test_write_file("merges.txt", lines, sizeof lines - 1);
    text_tokeniser *tokeniser = gpt2_vocabulary_load(test_path("."), 259, &end_of_text);
    ck_assert_str_eq(encode(tokeniser, "abcab"), "abc/ab");
    tokeniser_free(tokeniser);
}
