/* Text is cut into words by a pattern. A word starts as one piece for each byte, or each character,
 * and the best pair of neighbouring pieces is then joined, until none can be. */
#include "tokeniser.h"

#include "../example.h"

#include <math.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* The originals' patterns. Unicode's white space is spelled out, since PCRE2's \s has one more. */
#define SPACE "\\t-\\r\\x{85}\\p{Z}"
#define MARKS "[^" SPACE "\\p{L}\\p{N}]+"
#define ENDINGS "'s|'t|'re|'ve|'m|'ll|'d"
#define SPACES(before) "[" SPACE "]+(?![^" SPACE before "])|[" SPACE "]+"
static const char *const WORDS[] = {
    [TOKENISER_GPT2] = ENDINGS "| ?\\p{L}+| ?\\p{N}+| ?" MARKS "|" SPACES(""),
    [TOKENISER_SMOLLM] = ENDINGS "| ?\\p{L}+|\\p{N}| ?" MARKS "|" SPACES("\\p{N}"),
    [TOKENISER_LLAMA3] = "(?i:" ENDINGS ")|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1,3}| ?" MARKS
                         "[\\r\\n]*|[" SPACE "]*[\\r\\n]+|" SPACES(""),
    [TOKENISER_SENTENCEPIECE] = "(?s).+",
    [TOKENISER_SENTENCEPIECE_SPACED] = "(?s).+"};

typedef struct entry {
    text_spelling spelling;
    int32_t token;
} entry;

typedef struct merge {
    int32_t left, right, joined, rank;
} merge;

struct text_tokeniser {
    tokeniser_style style;
    char *bytes, *next_bytes; /* of all the spellings */
    text_spelling *spellings; /* by token */
    float *scores;            /* likewise */
    entry *entries;           /* the ordinary tokens, sorted by spelling */
    int32_t *specials;
    merge *merges; /* sorted by left and right */
    size_t entry_count, special_count, merge_count;
    int32_t byte_tokens[256];
    pcre2_code *word;
};

static bool goes_by_scores(const text_tokeniser *t)
{
    return t->style >= TOKENISER_SENTENCEPIECE;
}

/* ---- Looking up ---- */

static int compare_entries(const void *left, const void *right)
{
    const text_spelling a = ((const entry *)left)->spelling, b = ((const entry *)right)->spelling;
    if (a.length != b.length) return a.length < b.length ? -1 : 1;
    return memcmp(a.bytes, b.bytes, a.length);
}

static int compare_merges(const void *left, const void *right)
{
    const merge *a = left, *b = right;
    return a->left != b->left ? a->left - b->left : a->right - b->right;
}

int32_t tokeniser_find(const text_tokeniser *t, const char *bytes, size_t length)
{
    const entry wanted = {.spelling = {bytes, length}};
    const entry *found =
        bsearch(&wanted, t->entries, t->entry_count, sizeof wanted, compare_entries);
    return found ? found->token : -1;
}

text_spelling tokeniser_spell(const text_tokeniser *t, int32_t token)
{
    return t->spellings[token];
}

/* ---- Loading ---- */

text_tokeniser *tokeniser_create(tokeniser_style style, int64_t vocabulary, int64_t text_bytes,
                                 int64_t most_merges)
{
    text_tokeniser *t = allocate(1, sizeof *t);
    t->style = style;
    t->bytes = t->next_bytes = allocate(text_bytes, 1);
    t->spellings = allocate(vocabulary, sizeof *t->spellings);
    t->scores = allocate(vocabulary, sizeof *t->scores);
    t->entries = allocate(vocabulary, sizeof *t->entries);
    t->specials = allocate(vocabulary, sizeof *t->specials);
    t->merges = allocate(most_merges, sizeof *t->merges);
    memset(t->byte_tokens, -1, sizeof t->byte_tokens);

    int error;
    PCRE2_SIZE offset;
    t->word = pcre2_compile((PCRE2_SPTR)WORDS[style], PCRE2_ZERO_TERMINATED,
                            PCRE2_UTF | PCRE2_ANCHORED, &error, &offset, NULL);
    if (!t->word) die("this PCRE2 cannot compile a Unicode pattern (error %d)", error);
    return t;
}

void tokeniser_free(text_tokeniser *t)
{
    if (!t) return;
    pcre2_code_free(t->word);
    free(t->bytes), free(t->spellings), free(t->scores);
    free(t->entries), free(t->specials), free(t->merges);
    free(t);
}

/* In GPT-2's files, a byte that is a visible Latin-1 character stands for itself. The other 68 are,
 * in order, the characters from U+0100 on. Returns -1 for a character that stands for none. */
static int byte_of(int character)
{
    if (character < 256) return character;
    const int index = character - 256;
    return index <= ' ' ? index : index < 67 ? 0x7f + index - 33 : index == 67 ? 0xad : -1;
}

/* These turn a token as it is written into its bytes, and return their count; 0 if it is none. */
static size_t read_byte_characters(text_spelling written, char *bytes)
{
    size_t length = 0;
    const uint8_t *at = (const uint8_t *)written.bytes, *end = at + written.length;
    for (; at < end; at++) {
        int byte = *at < 0x80 ? *at : -1;
        if (at + 1 < end && (at[0] & 0xe0) == 0xc0 && (at[1] & 0xc0) == 0x80) {
            byte = byte_of((at[0] & 0x1f) << 6 | (at[1] & 0x3f));
            at++;
        }
        if (byte < 0) return 0;
        bytes[length++] = (char)byte;
    }
    return length;
}

/* SentencePiece writes a space as U+2581. */
static size_t read_piece(text_spelling written, char *bytes)
{
    size_t length = 0;
    for (size_t at = 0; at < written.length; at++) {
        const bool is_space = at + 3 <= written.length && !memcmp(written.bytes + at, "\u2581", 3);
        bytes[length++] = (char)(is_space ? ' ' : written.bytes[at]);
        if (is_space) at += 2;
    }
    return length;
}

static size_t read_hexadecimal(text_spelling written, char *bytes)
{
    if (written.length != strlen("<0x0A>")) return 0;
    *bytes = (char)strtol((char[]){written.bytes[3], written.bytes[4], 0}, NULL, 16);
    return 1;
}

bool tokeniser_add(text_tokeniser *t, int32_t token, text_spelling written, token_kind kind,
                   float score)
{
    char *bytes = t->next_bytes;
    size_t length = written.length;
    if (kind == TOKEN_SPECIAL)
        memcpy(bytes, written.bytes, length);
    else
        length = kind == TOKEN_BYTE  ? read_hexadecimal(written, bytes)
                 : goes_by_scores(t) ? read_piece(written, bytes)
                                     : read_byte_characters(written, bytes);
    if (length == 0) return false;
    t->next_bytes += length;
    t->spellings[token] = (text_spelling){bytes, length};
    t->scores[token] = score;
    if (kind == TOKEN_ORDINARY) t->entries[t->entry_count++] = (entry){{bytes, length}, token};
    if (kind == TOKEN_SPECIAL) t->specials[t->special_count++] = token;
    if (kind == TOKEN_BYTE) t->byte_tokens[(uint8_t)*bytes] = token;
    return true;
}

void tokeniser_index(text_tokeniser *t)
{
    qsort(t->entries, t->entry_count, sizeof *t->entries, compare_entries);
}

bool tokeniser_add_merge(text_tokeniser *t, text_spelling left, text_spelling right)
{
    char *bytes = allocate((int64_t)(left.length + right.length), 1);
    const size_t split = read_byte_characters(left, bytes);
    const size_t more = read_byte_characters(right, bytes + split);
    const merge rule = {tokeniser_find(t, bytes, split), tokeniser_find(t, bytes + split, more),
                        tokeniser_find(t, bytes, split + more), (int32_t)t->merge_count};
    free(bytes);
    if (rule.left < 0 || rule.right < 0 || rule.joined < 0) return false;
    t->merges[t->merge_count++] = rule;
    return true;
}

void tokeniser_index_merges(text_tokeniser *t)
{
    qsort(t->merges, t->merge_count, sizeof *t->merges, compare_merges);
}

/* ---- Encoding ---- */

/* A part of a word, and what joining it to the next would make. */
typedef struct piece {
    text_spelling text;
    int32_t token, joined; /* -1 for none */
    double cost;           /* of joining; the lowest goes first */
} piece;

static void consider_joining(const text_tokeniser *t, piece *left)
{
    const piece *right = left + 1;
    if (goes_by_scores(t)) {
        left->joined = tokeniser_find(t, left->text.bytes, left->text.length + right->text.length);
        left->cost = left->joined < 0 ? INFINITY : -t->scores[left->joined];
        return;
    }
    const merge wanted = {.left = left->token, .right = right->token};
    const merge *rule = bsearch(&wanted, t->merges, t->merge_count, sizeof wanted, compare_merges);
    left->joined = rule ? rule->joined : -1;
    left->cost = rule ? (double)rule->rank : INFINITY;
}

static size_t join_pieces(const text_tokeniser *t, piece *pieces, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) consider_joining(t, &pieces[i]);
    while (count > 1) {
        size_t best = 0;
        for (size_t i = 1; i + 1 < count; i++)
            if (pieces[i].cost < pieces[best].cost) best = i;
        if (pieces[best].joined < 0) break;
        pieces[best].token = pieces[best].joined;
        pieces[best].text.length += pieces[best + 1].text.length;
        count--;
        memmove(pieces + best + 1, pieces + best + 2, (count - best - 1) * sizeof *pieces);
        if (best > 0) consider_joining(t, &pieces[best - 1]);
        if (best + 1 < count) consider_joining(t, &pieces[best]);
    }
    return count;
}

/* These return the end of the tokens that they add. */
static int32_t *encode_word(const text_tokeniser *t, const char *word, size_t length,
                            int32_t *tokens)
{
    if (t->style == TOKENISER_LLAMA3 && (*tokens = tokeniser_find(t, word, length)) >= 0)
        return tokens + 1;
    piece *pieces = allocate((int64_t)length, sizeof *pieces);
    size_t count = 0;
    for (size_t at = 0, end; at < length; at = end) {
        for (end = at + 1; goes_by_scores(t) && end < length && (word[end] & 0xc0) == 0x80;) end++;
        pieces[count++] =
            (piece){.text = {word + at, end - at}, .token = tokeniser_find(t, word + at, end - at)};
    }
    count = join_pieces(t, pieces, count);
    for (const piece *p = pieces; p < pieces + count; p++) {
        if (p->token >= 0) *tokens++ = p->token;
        for (size_t i = 0; p->token < 0 && i < p->text.length; i++) {
            const uint8_t byte = (uint8_t)p->text.bytes[i];
            if (t->byte_tokens[byte] < 0) die("the model has no token for the byte %d", byte);
            *tokens++ = t->byte_tokens[byte];
        }
    }
    free(pieces);
    return tokens;
}

static int32_t *encode_words(const text_tokeniser *t, const char *text, size_t length,
                             int32_t *tokens)
{
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    for (size_t at = 0, end; at < length; at = end) {
        /* The first match checks the whole text's UTF-8. */
        const int result = pcre2_match(t->word, (PCRE2_SPTR)text, length, at,
                                       at > 0 ? PCRE2_NO_UTF_CHECK : 0, match, NULL);
        if (result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21)
            die("the prompt is not valid UTF-8");
        if (result < 0) die("PCRE2 cannot split the prompt (error %d)", result);
        end = pcre2_get_ovector_pointer(match)[1];
        tokens = encode_word(t, text + at, end - at, tokens);
    }
    pcre2_match_data_free(match);
    return tokens;
}

static int32_t *encode_stretch(const text_tokeniser *t, const char *text, size_t length,
                               int32_t *tokens)
{
    if (t->style != TOKENISER_SENTENCEPIECE_SPACED || length == 0)
        return encode_words(t, text, length, tokens);
    char *spaced = allocate((int64_t)length + 1, 1);
    spaced[0] = ' ';
    memcpy(spaced + 1, text, length);
    tokens = encode_words(t, spaced, length + 1, tokens);
    free(spaced);
    return tokens;
}

/* The longest special token that the text starts with; -1 if there is none. */
static int32_t find_special(const text_tokeniser *t, const char *text, size_t length)
{
    int32_t found = -1;
    for (size_t i = 0; i < t->special_count; i++) {
        const text_spelling own = t->spellings[t->specials[i]];
        if (own.length <= length && memcmp(own.bytes, text, own.length) == 0 &&
            (found < 0 || own.length > t->spellings[found].length))
            found = t->specials[i];
    }
    return found;
}

int64_t tokeniser_encode(const text_tokeniser *t, const char *text, int32_t *tokens)
{
    int32_t *next = tokens;
    const char *end = text + strlen(text);
    for (const char *at = text; at < end;) {
        const int32_t special = find_special(t, at, (size_t)(end - at));
        if (special < 0) {
            at++;
            continue;
        }
        next = encode_stretch(t, text, (size_t)(at - text), next);
        *next++ = special;
        text = at += t->spellings[special].length;
    }
    return encode_stretch(t, text, (size_t)(end - text), next) - tokens;
}
