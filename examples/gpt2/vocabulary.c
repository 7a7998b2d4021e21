#include "vocabulary.h"

#include "../example.h"
#include "folder.h"

static const char END_OF_TEXT[] = "<|endoftext|>";

static text_spelling whole(const char *text)
{
    return (text_spelling){text, strlen(text)};
}

static int32_t add_tokens(text_tokeniser *t, const cJSON *json, int64_t vocabulary)
{
    int32_t end_of_text = -1;
    for (const cJSON *item = json->child; item; item = item->next) {
        const int32_t token = item->valueint;
        if (!cJSON_IsNumber(item) || item->valuedouble != token || token < 0 || token >= vocabulary)
            die("vocab.json: '%s' needs a number below the model's %" PRId64, item->string,
                vocabulary);
        if (tokeniser_spell(t, token).bytes)
            die("vocab.json: two tokens have the number %d", token);
        const bool ends = strcmp(item->string, END_OF_TEXT) == 0;
        if (ends) end_of_text = token;
        if (!tokeniser_add(t, token, whole(item->string), ends ? TOKEN_SPECIAL : TOKEN_ORDINARY, 0))
            die("vocab.json: '%s' is not in GPT-2's alphabet of bytes", item->string);
    }
    tokeniser_index(t);
    for (int byte = 0; byte < 256; byte++)
        if (tokeniser_find(t, &(char){(char)byte}, 1) < 0)
            die("vocab.json: no token stands for the byte %d", byte);
    if (end_of_text < 0) die("vocab.json: it lacks %s", END_OF_TEXT);
    return end_of_text;
}

static void add_merges(text_tokeniser *t, char *lines)
{
    bool has_any = false;
    for (int64_t number = 1; lines; number++) {
        char *rest = NULL;
        const char *left = strtok_r(strsep(&lines, "\n"), " \t\r", &rest);
        if (!left || (!has_any && strncmp(left, "#version", strlen("#version")) == 0)) continue;
        const char *right = strtok_r(NULL, " \t\r", &rest);
        if (!right || strtok_r(NULL, " \t\r", &rest))
            die("merges.txt: line %" PRId64 " is not two tokens", number);
        if (!tokeniser_add_merge(t, whole(left), whole(right)))
            die("merges.txt: line %" PRId64 " needs a token that vocab.json lacks", number);
        has_any = true;
    }
    if (!has_any) die("merges.txt: it has no merges");
    tokeniser_index_merges(t);
}

text_tokeniser *gpt2_vocabulary_load(const char *folder, int64_t vocabulary,
                                     int32_t *out_end_of_text)
{
    cJSON *json = folder_read_json(folder, "vocab.json");
    char *merges = folder_read_text(folder, "merges.txt");
    int64_t text_bytes = 0, line_count = 1;
    for (const cJSON *item = json->child; item; item = item->next)
        text_bytes += (int64_t)strlen(item->string);
    for (const char *at = merges; *at; at++) line_count += *at == '\n';

    text_tokeniser *t = tokeniser_create(TOKENISER_GPT2, vocabulary, text_bytes, line_count);
    *out_end_of_text = add_tokens(t, json, vocabulary);
    add_merges(t, merges);
    cJSON_Delete(json);
    free(merges);
    return t;
}
