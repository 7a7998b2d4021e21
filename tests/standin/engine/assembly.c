/* Inline PTX, restated as calls of the functions in instructions.hpp:
 *
 *     asm volatile("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(x), "f"(y));
 *     standin_cvt_rn_f16x2_f32((pair), (y), (x));
 *
 * So what is tested is the text that a GPU would get. An instruction that is not emulated fails to
 * compile. */
#include "engine/engine.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERANDS = 30 };

static const char opening[] = "asm volatile(";

typedef struct span {
    const char *start, *end;
} span;

typedef struct statement {
    span instruction; /* with its quotes */
    span operands[MAX_OPERANDS];
    int operand_count;
} statement;

/* Gives what follows the closing bracket. */
static const char *read_statement(const char *text, statement *self)
{
    *self = (statement){.instruction = {text, NULL}};
    bool is_quoted = false;
    for (int depth = 1; *text && depth > 0; text++) {
        is_quoted ^= *text == '"';
        if (is_quoted) continue;
        if (!self->instruction.end && (*text == ':' || *text == ')')) self->instruction.end = text;
        span *operand = &self->operands[self->operand_count % MAX_OPERANDS];
        if (*text == '(' && depth++ == 1) operand->start = text;
        if (*text == ')' && --depth == 1) operand->end = text + 1, self->operand_count++;
    }
    return text;
}

static void write_call(const statement *self, FILE *file)
{
    const char *text = self->instruction.start + strcspn(self->instruction.start, "\"");
    (void)fputs("standin_", file);
    for (text += *text == '"'; isalnum((unsigned char)*text) || *text == '.' || *text == '_';
         text++)
        (void)fputc(*text == '.' ? '_' : *text, file);
    (void)fputc('(', file);
    for (const char *separator = ""; text < self->instruction.end; text++) {
        if (*text != '%' || !isdigit((unsigned char)text[1])) continue;
        const span operand = self->operands[strtol(text + 1, NULL, 10) % MAX_OPERANDS];
        (void)fprintf(file, "%s%.*s", separator, (int)(operand.end - operand.start), operand.start);
        separator = ", ";
    }
    (void)fputc(')', file);
}

char *assembly_restate(const char *source)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = open_memstream(&text, &bytes);
    if (!file) return NULL;
    for (const char *found; (found = strstr(source, opening));) {
        (void)fwrite(source, 1, (size_t)(found - source), file);
        statement each;
        source = read_statement(found + strlen(opening), &each);
        write_call(&each, file);
    }
    (void)fputs(source, file);
    return fclose(file) == 0 ? text : NULL;
}
