/* Byte-pair encoding. Add every token, call tokeniser_index, and then add the merges in order. */
#ifndef TEXT_TOKENISER_H
#define TEXT_TOKENISER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct text_tokeniser text_tokeniser;

/* A token's bytes, which may be only part of a character. */
typedef struct text_spelling {
    const char *bytes;
    size_t length;
} text_spelling;

/* How text is cut into words, and how the pieces of a word are joined. */
typedef enum tokeniser_style {
    TOKENISER_GPT2,
    TOKENISER_SMOLLM, /* the same, after setting each digit apart */
    TOKENISER_LLAMA3,
    TOKENISER_SENTENCEPIECE,       /* by the tokens' scores, with no list of merges */
    TOKENISER_SENTENCEPIECE_SPACED /* the same, with a space before the text */
} tokeniser_style;

typedef enum token_kind {
    TOKEN_ORDINARY,
    TOKEN_SPECIAL, /* stands for exactly its text, wherever that is found */
    TOKEN_BYTE     /* SentencePiece's <0x0A>, for a character that has no token */
} token_kind;

/* `text_bytes` is at least the length of all the tokens as they are written. */
text_tokeniser *tokeniser_create(tokeniser_style style, int64_t vocabulary, int64_t text_bytes,
                                 int64_t most_merges);
void tokeniser_free(text_tokeniser *tokeniser);

/* Takes the token as files write it. False if that is not in the style's alphabet. */
bool tokeniser_add(text_tokeniser *tokeniser, int32_t token, text_spelling written, token_kind kind,
                   float score);
void tokeniser_index(text_tokeniser *tokeniser);

/* False if either token, or what they make, is missing. */
bool tokeniser_add_merge(text_tokeniser *tokeniser, text_spelling left, text_spelling right);
void tokeniser_index_merges(text_tokeniser *tokeniser);

/* The ordinary token with these bytes; -1 if there is none. */
int32_t tokeniser_find(const text_tokeniser *tokeniser, const char *bytes, size_t length);

/* Encodes UTF-8, and returns the count of tokens: at most two for each byte. */
int64_t tokeniser_encode(const text_tokeniser *tokeniser, const char *text, int32_t *tokens);

/* Borrowed from the tokeniser. A number that was never added has no bytes. */
text_spelling tokeniser_spell(const text_tokeniser *tokeniser, int32_t token);

#endif
