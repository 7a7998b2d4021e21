#include "story.h"

#include "../example.h"

#include <errno.h>

static void check_length(const text_story *story)
{
    if (story->count == 0) die("the prompt has no tokens");
    if (story->count > story->context)
        die("the prompt is %" PRId64 " tokens long, but the model's context holds only %" PRId64,
            story->count, story->context);
}

void story_begin(text_story *story, const char *prompt, int32_t first)
{
    story->tokens = allocate(2 * (int64_t)strlen(prompt) + story->context + 1, sizeof(int32_t));
    if (first >= 0) story->tokens[story->count++] = first;
    story->count += tokeniser_encode(story->tokeniser, prompt, story->tokens + story->count);
    check_length(story);
}

void story_begin_from_file(text_story *story, gpumat_stream *stream, const char *path,
                           int64_t vocabulary)
{
    gpumat_scope *sc = gpumat_scope_begin(stream);
    const gpumat_array *given = gpumat_new_npy_read(sc, path);
    CHECK(gpumat_scope_check(sc, GPUMAT_OK));
    const gpumat_dtype dtype = gpumat_array_dtype(given);
    story->count = gpumat_array_count(given);
    if ((dtype != GPUMAT_I32 && dtype != GPUMAT_I64) ||
        (story->count > 1 && gpumat_array_extent(given, -1) != story->count))
        die("'%s' must hold one row of i32 or i64 token numbers", path);
    check_length(story);

    int64_t *numbers = allocate(story->count, sizeof *numbers);
    fetch(sc, gpumat_new_cast(sc, given, GPUMAT_I64), numbers,
          (size_t)story->count * sizeof *numbers);
    story->tokens = allocate(story->context + 1, sizeof *story->tokens);
    for (int64_t i = 0; i < story->count; i++) {
        if (numbers[i] < 0 || numbers[i] >= vocabulary)
            die("'%s': token %" PRId64 " is %" PRId64 ", but the model's are 0 to %" PRId64, path,
                i, numbers[i], vocabulary - 1);
        story->tokens[i] = (int32_t)numbers[i];
    }
    free(numbers);
    CHECK(gpumat_scope_end(sc));
}

gpumat_array *story_upload(gpumat_scope *sc, const text_story *story)
{
    return gpumat_new_from_host(sc, GPUMAT_I32, GPUMAT_SHAPE(story->count), story->tokens,
                                (size_t)story->count * sizeof *story->tokens);
}

int32_t story_fetch(gpumat_stream *stream, const gpumat_array *token)
{
    int32_t number = 0;
    CHECK(gpumat_array_to_host(stream, token, &number, sizeof number));
    return number;
}

void story_report(const char *phase, int64_t count, double elapsed_ms)
{
    if (count == 0) return;
    fprintf(stderr, "%s: %" PRId64 " token%s in %.1f ms, %.1f tokens per second\n", phase, count,
            count == 1 ? "" : "s", elapsed_ms, 1e3 * (double)count / elapsed_ms);
}

static void show(const char *bytes, size_t length)
{
    if ((length > 0 && fwrite(bytes, length, 1, stdout) != 1) || fflush(stdout) != 0)
        die("cannot write the text: %s", strerror(errno));
}

static void show_token(const text_story *story, int32_t token)
{
    char number[16];
    const text_spelling text =
        story->tokeniser
            ? tokeniser_spell(story->tokeniser, token)
            : (text_spelling){number, (size_t)snprintf(number, sizeof number, "%d ", token)};
    show(text.bytes, text.length);
}

static void save_tokens(const text_story *story, gpumat_stream *stream, const char *path)
{
    gpumat_scope *sc = gpumat_scope_begin(stream);
    gpumat_scope_check(sc, gpumat_npy_write(stream, story_upload(sc, story), path));
    CHECK(gpumat_scope_end(sc));
}

/* Only the token that a step chose comes back from the device. */
void story_continue(text_story *story, const text_options *options, gpumat_stream *stream,
                    gpumat_graph *step, const gpumat_array *token)
{
    if (options->prompt) show(options->prompt, strlen(options->prompt));
    const double began = milliseconds();
    int64_t steps = 0;
    uint64_t left = options->token_count;
    while (left > 0) {
        const int32_t next = story->tokens[story->count++] = story_fetch(stream, token);
        if (next == story->ends[0] || next == story->ends[1]) break;
        show_token(story, next);
        if (--left == 0 || story->count > story->context) break;
        CHECK(gpumat_graph_launch(stream, step));
        steps++;
    }
    show("\n", 1);
    if (left > 0 && story->count > story->context)
        fprintf(stderr, "Stopped: the context of %" PRId64 " tokens is full\n", story->context);
    story_report("Decoding", steps, milliseconds() - began);
    if (options->ids_path) save_tokens(story, stream, options->ids_path);
}

void story_free(const text_story *story)
{
    tokeniser_free(story->tokeniser);
    free(story->tokens);
}
