/* File scope: types, tables, helpers and kernels. */
#include "kernel/language/parser.h"

static bool read_parameters(gk_parser *p, gk_function *function)
{
    if (gk_is(p->at, "void") && gk_is(p->at + 1, ")")) p->at++;
    if (gk_accept(&p->at, ")")) return true;
    gk_declaration **tail = &function->parameters;
    do {
        *tail = gk_allocate(p->pool, sizeof **tail);
        if (!*tail || !gk_read_parameter(p, *tail)) return false;
        tail = &(*tail)->next;
    } while (gk_accept(&p->at, ","));
    return gk_expect(&p->at, ")");
}

/* Looks ahead, since the phase rules hold from a body's first statement. */
static bool body_runs_phases(const gk_token *token)
{
    for (int depth = 0; token->kind != GK_END; token++) {
        const gk_symbol *symbol = token->name->symbol;
        if (gk_is_one_of(token, "gm_each_lane gm_uniform") ||
            gk_word_of(token) == GK_WORD_COLLECTIVE ||
            (symbol && symbol->function && symbol->function->facts & GK_HAS_PHASES &&
             gk_is(token + 1, "(")))
            return true;
        depth += gk_is(token, "{") - gk_is(token, "}");
        if (depth == 0) break;
    }
    return false;
}

static bool read_body(gk_parser *p, gk_function *function)
{
    const gk_symbol *mark = p->symbols;
    p->runs_phases = function->declaration.lanes > 0 || body_runs_phases(p->at);
    for (gk_declaration *d = function->parameters; d; d = d->next) {
        if (!d->name) return gk_fail(d->start, "this parameter has no name");
        const uint32_t facts = p->facts;
        gk_symbol *symbol = gk_declare_variable(p, d);
        if (!symbol) return false;
        d->symbol = symbol;
        if (symbol->kind == GK_VARIABLE && symbol->type->holds & GK_HOLDS_ARRAY)
            gk_occupy(p, symbol->type, false);
        if (symbol->type->kind == GK_POINTER && symbol->target == GK_NOWHERE)
            symbol->target = symbol->place;
        /* Every point has the same copy of a kernel's argument, arrays and all. */
        if (gk_has_role(&function->declaration, "GM_KERNEL")) p->facts = facts;
    }
    function->body = gk_read_statement(p);
    if (!function->body) return false;
    gk_leave_scope(p, mark);
    function->facts = p->facts & ~(uint32_t)GK_LEAVES_BLOCK;
    if (p->runs_phases) gk_open_phases(function);
    p->runs_phases = false;
    return true;
}

static void add_kernel(kernel_program *program, gk_function *kernel)
{
    kernel->next_kernel = program->kernels;
    program->kernels = kernel;
    program->kernel_count++;
}

static bool read_function(gk_parser *p, const gk_declaration *declaration)
{
    const bool is_kernel = gk_has_role(declaration, "GM_KERNEL");
    if (!is_kernel && !gk_has_role(declaration, "GM_FUNC"))
        return gk_fail(declaration->name, "'%s' must be marked GM_KERNEL or GM_FUNC",
                       declaration->name->name->text);
    if (!is_kernel && declaration->lanes)
        return gk_fail(declaration->name, "only a kernel has GM_LANES");
    gk_function *function = gk_allocate(p->pool, sizeof *function);
    if (!function) return false;
    function->declaration = *declaration;

    p->function = function;
    if (!read_parameters(p, function)) return false;
    const bool is_prototype = gk_accept(&p->at, ";");
    if (!is_prototype && !gk_is(p->at, "{")) return gk_fail_expected(p->at, "'{'");
    if (!is_prototype && (!gk_add_reporter(p, function) || !read_body(p, function))) return false;
    p->function = NULL;
    if (is_prototype) return gk_hide(p, declaration->start), true;

    /* Declared only now, so that it cannot call itself. */
    gk_symbol *symbol = gk_declare(p, declaration->name, GK_FUNCTION, declaration->type);
    if (!symbol) return false;
    symbol->function = function;
    if (is_kernel) add_kernel(p->program, function);
    return true;
}

bool gk_read_definition(gk_parser *p)
{
    p->definition = p->at;
    p->facts = 0;
    if (gk_accept(&p->at, ";")) return true;
    gk_declaration specifiers;
    if (!gk_read_specifiers(p, &specifiers)) return false;
    if (gk_accept(&p->at, ";")) return true;

    gk_declaration first = specifiers;
    if (!gk_read_declarator(p, &first)) return false;
    if (first.name && gk_accept(&p->at, "(")) return read_function(p, &first);
    return gk_read_objects(p, &specifiers, first) != NULL;
}

static bool predeclare(gk_pool *pool)
{
    const gk_type *type;
    for (size_t i = 0; (type = gk_predeclared(i)); i++) {
        gk_name *name = gk_intern(pool, type->spelling, strlen(type->spelling));
        gk_symbol *symbol = name ? gk_allocate(pool, sizeof *symbol) : NULL;
        if (!symbol) return false;
        *symbol = (gk_symbol){.name = name, .kind = GK_TYPE_NAME, .type = type};
        name->symbol = symbol;
    }
    return gk_add_words(pool);
}

static bool is_label(const gk_token *first, const gk_token *token)
{
    return token->kind == GK_STRING && token - first >= 2 && gk_is(token - 2, "gm_print") &&
           gk_is(token - 1, "(");
}

bool gk_parse(kernel_program *program)
{
    gk_parser p = {.program = program, .pool = &program->pool, .at = program->tokens.items};
    if (!predeclare(p.pool)) return false;
    for (gk_token *token = p.at; token->kind != GK_END; token++)
        if (!is_label(p.at, token) && !gk_check_token(p.pool, token)) return false;
    while (p.at->kind != GK_END)
        if (!gk_read_definition(&p)) return false;

    gk_function *last_first = program->kernels;
    program->kernels = NULL;
    for (program->kernel_count = 0; last_first;) {
        gk_function *kernel = last_first;
        last_first = kernel->next_kernel;
        add_kernel(program, kernel);
    }
    return true;
}
