/* Statements, and declarations of objects. */
#include "kernel/language/parser.h"

static gk_node *new_statement(const gk_parser *p, gk_node_kind kind)
{
    return gk_new_node(p->pool, kind, gk_void(), p->at);
}

static bool declare_type(gk_parser *p, const gk_declaration *d)
{
    /* A struct with no tag goes by the first name that file scope gives it. */
    const bool is_struct = d->type->kind == GK_STRUCT || d->type->kind == GK_UNION;
    if (is_struct && !d->type->spelling && !p->function)
        ((gk_type *)d->type)->spelling = d->name->name->text;
    return gk_declare(p, d->name, GK_TYPE_NAME, d->type) != NULL;
}

static bool check_role(const gk_parser *p, const gk_declaration *d)
{
    const char *name = d->name->name->text;
    if (!p->function)
        return (gk_has_role(d, "GM_CONST") && d->space == GK_TABLE) ||
               gk_fail(d->name, "'%s' is at file scope, so it must be a GM_CONST value", name);
    if (d->space == GK_TABLE) return gk_fail(d->name, "the table '%s' belongs at file scope", name);
    if (gk_has_role(d, "GM_PER_LANE"))
        return (p->runs_phases && !p->lane && gk_is(p->at, ";")) ||
               gk_fail(d->name,
                       "the per-lane value '%s' must be declared by itself, between "
                       "phases, and given its value in one",
                       name);
    return !d->role || gk_is_one_of(d->role, "GM_CONST GM_SHARED") ||
           gk_fail(d->role, "a variable cannot be %s", d->role->name->text);
}

static bool read_first_value(gk_parser *p, const gk_declaration *d, gk_symbol *symbol,
                             gk_node *declare)
{
    gk_value value;
    gk_token *first = p->at;
    if (!gk_read_initializer(p, &value) || !gk_check_conversion(d->name, &value, d->type))
        return false;
    if (d->type->kind == GK_POINTER && value.target != GK_NOWHERE) symbol->target = value.target;
    gk_node *first_value = value.node->kind == GK_NODE_LIST
                               ? gk_initialize(p->pool, value.node, d->type)
                               : gk_coerce(p, gk_operand_since(p, first, value.node), d->type);
    if (!gk_adopt(declare, first_value)) return false;
    if (d->type->is_unsized) symbol->type = declare->first->type;
    if (symbol->is_global) symbol->values = declare->first;
    return true;
}

static bool declare_object(gk_parser *p, const gk_declaration *d, gk_node *sequence)
{
    gk_symbol *symbol = check_role(p, d) ? gk_declare_variable(p, d) : NULL;
    gk_node *declare = symbol ? gk_symbol_node(p, GK_NODE_DECLARE, d->name, symbol) : NULL;
    if (!symbol || !gk_adopt(sequence, declare)) return false;
    const bool has_value = gk_accept(&p->at, "=");
    if (has_value && !read_first_value(p, d, symbol, declare)) return false;
    gk_occupy(p, symbol->type, symbol->kind == GK_PER_LANE);
    return has_value || (p->function && !gk_has_role(d, "GM_SHARED")) ||
           gk_fail(d->name,
                   p->function ? "shared memory such as '%s' is a kernel's parameter"
                               : "the table '%s' has no values",
                   d->name->name->text);
}

gk_node *gk_read_objects(gk_parser *p, const gk_declaration *specifiers, gk_declaration first)
{
    gk_node *sequence = new_statement(p, GK_NODE_SEQUENCE);
    for (gk_declaration d = first; sequence;) {
        if (!d.name) return gk_report_expected(p->at, "a name"), NULL;
        if (!(gk_has_role(&d, "typedef") ? declare_type(p, &d) : declare_object(p, &d, sequence)))
            return NULL;
        if (!gk_accept(&p->at, ",")) return gk_expect(&p->at, ";") ? sequence : NULL;
        d = *specifiers;
        if (!gk_read_declarator(p, &d)) return NULL;
    }
    return NULL;
}

/* An expression, or none, and then a mark. */
static gk_node *read_until(gk_parser *p, const char *mark)
{
    gk_value value;
    if (gk_accept(&p->at, mark)) return new_statement(p, GK_NODE_SEQUENCE);
    return gk_read_expression(p, &value) && gk_expect(&p->at, mark) ? value.node : NULL;
}

/* The same as a bool, which is true if there is none. */
static gk_node *read_test_until(gk_parser *p, const char *mark)
{
    if (gk_is(p->at, mark)) return gk_integer_node(p->pool, p->at++, GPUMAT_BOOL, true);
    return gk_condition(p->pool, read_until(p, mark));
}

static gk_node *read_test(gk_parser *p)
{
    return gk_expect(&p->at, "(") ? read_test_until(p, ")") : NULL;
}

static gk_node *read_simple(gk_parser *p)
{
    if (!gk_starts_type(p->at)) return read_until(p, ";");
    gk_declaration specifiers;
    if (!gk_read_specifiers(p, &specifiers)) return NULL;
    if (gk_is(p->at, ";")) return read_until(p, ";");
    gk_declaration first = specifiers;
    return gk_read_declarator(p, &first) ? gk_read_objects(p, &specifiers, first) : NULL;
}

static bool read_labels(gk_parser *p, gk_node *parent)
{
    for (;;) {
        if (!gk_is_one_of(p->at, "case default")) {
            if (p->at->kind != GK_IDENTIFIER || !gk_is(p->at + 1, ":")) return true;
            p->at += 2;
            continue;
        }
        if (p->breakable_depth == 0)
            return gk_fail(p->at, "this label lies outside its switch, or leads into a phase");
        gk_node *label = new_statement(p, GK_NODE_CASE);
        if (!gk_adopt(parent, label)) return false;
        label->is_default = gk_is(p->at++, "default");
        if (!(label->is_default || gk_read_constant(p, &label->value)) || !gk_expect(&p->at, ":"))
            return false;
    }
}

static gk_node *read_unlabelled(gk_parser *p);

/* Adds a statement to a block or sequence, after its labels. */
static bool read_into(gk_parser *p, gk_node *parent)
{
    const uint32_t earlier_facts = p->facts;
    p->facts = 0;
    if (!gk_enter(p) || !read_labels(p, parent) || !gk_adopt(parent, read_unlabelled(p)))
        return false;
    parent->last->facts = p->facts;
    p->facts |= earlier_facts;
    p->depth--;
    return true;
}

gk_node *gk_read_statement(gk_parser *p)
{
    gk_node *sequence = new_statement(p, GK_NODE_SEQUENCE);
    if (!sequence || !read_into(p, sequence)) return NULL;
    return sequence->first == sequence->last ? sequence->first : sequence;
}

static gk_node *read_block(gk_parser *p)
{
    gk_node *block = new_statement(p, GK_NODE_BLOCK);
    const gk_token *brace = p->at++;
    const gk_symbol *mark = p->symbols;
    while (block && !gk_accept(&p->at, "}")) {
        if (p->at->kind == GK_END) return gk_report(brace, "this '{' is never closed"), NULL;
        if (!read_into(p, block)) return NULL;
    }
    gk_leave_scope(p, mark);
    return block;
}

/* A chain of `else if` is read in a loop, so its length does not count as depth. */
static gk_node *read_if(gk_parser *p)
{
    gk_node *first = NULL, *latest = NULL;
    for (const gk_token *start = p->at; gk_is(p->at, "if"); start = NULL) {
        gk_node *node = new_statement(p, GK_NODE_IF);
        p->at++;
        if (!node || !gk_adopt(node, read_test(p)) || !gk_adopt(node, gk_read_statement(p)))
            return NULL;
        if (!gk_adopt(latest, node)) first = node;
        latest = node;
        p->lone_if = gk_is(p->at, "else") ? NULL : start;
        p->lone_if_end = p->at;
        if (!gk_accept(&p->at, "else"))
            return gk_adopt(latest, new_statement(p, GK_NODE_SEQUENCE)) ? first : NULL;
    }
    return gk_adopt(latest, gk_read_statement(p)) ? first : NULL;
}

/* Gives a block, of whatever a `for` starts with and then the loop. */
static gk_node *read_loop(gk_parser *p, bool is_unrolled)
{
    gk_node *block = new_statement(p, GK_NODE_BLOCK), *loop = new_statement(p, GK_NODE_LOOP);
    gk_node *test = NULL, *body = NULL, *step = new_statement(p, GK_NODE_SEQUENCE);
    if (!block || !loop || !step) return NULL;
    loop->value = p->program->loop_count++;
    loop->is_unrolled = is_unrolled;
    loop->tests_last = gk_is(p->at, "do");
    if (gk_accept(&p->at, "do")) {
        body = gk_read_statement(p);
        if (body && gk_expect(&p->at, "while")) test = read_test(p);
        if (test && !gk_expect(&p->at, ";")) return NULL;
    } else if (gk_accept(&p->at, "while")) {
        test = read_test(p);
        if (test) body = gk_read_statement(p);
    } else {
        p->at++;
        if (gk_expect(&p->at, "(") && gk_adopt(block, read_simple(p)))
            test = read_test_until(p, ";");
        if (test) step = read_until(p, ")");
        if (test && step) body = gk_read_statement(p);
    }
    return gk_adopt(block, gk_adopt(gk_adopt(gk_adopt(loop, test), body), step));
}

static gk_node *read_switch(gk_parser *p)
{
    gk_node *node = new_statement(p, GK_NODE_SWITCH);
    p->at++;
    gk_node *value = node && gk_expect(&p->at, "(") ? read_until(p, ")") : NULL;
    if (!value || !gk_check_number(node->at, value)) return NULL;
    node = gk_adopt(node, gk_convert(p->pool, value, gk_common_type(value->type, value->type)));
    return node ? gk_adopt(node, gk_read_statement(p)) : NULL;
}

/* A loop or a switch. */
static gk_node *read_breakable(gk_parser *p, bool is_unrolled)
{
    const gk_symbol *mark = p->symbols;
    p->breakable_depth++;
    gk_node *node = gk_is(p->at, "switch") ? read_switch(p) : read_loop(p, is_unrolled);
    p->breakable_depth--;
    gk_leave_scope(p, mark);
    return node;
}

static bool read_result(gk_parser *p, gk_node *jump)
{
    gk_token *first = p->at;
    gk_value result;
    if (!gk_read_expression(p, &result)) return false;
    const gk_operand operand = gk_operand_since(p, first, result.node);
    return gk_adopt(jump, gk_coerce(p, operand, p->function->declaration.type)) &&
           gk_expect(&p->at, ";");
}

static bool read_jump_target(gk_parser *p, gk_node *jump)
{
    if (jump->kind == GK_NODE_RETURN && !gk_is(p->at, ";")) return read_result(p, jump);
    if (jump->kind != GK_NODE_GOTO) return gk_expect(&p->at, ";");
    if (p->runs_phases) return gk_fail(jump->at, "a function that runs phases cannot use 'goto'");
    if (p->at->kind != GK_IDENTIFIER) return gk_fail_expected(p->at, "a label");
    p->at++;
    return gk_expect(&p->at, ";");
}

static gk_node *read_jump(gk_parser *p)
{
    const gk_node_kind kind = gk_is(p->at, "break")      ? GK_NODE_BREAK
                              : gk_is(p->at, "continue") ? GK_NODE_CONTINUE
                              : gk_is(p->at, "return")   ? GK_NODE_RETURN
                                                         : GK_NODE_GOTO;
    const bool leaves = kind == GK_NODE_BREAK ? p->breakable_depth == 0 : kind != GK_NODE_CONTINUE;
    if (p->lane && leaves) {
        gk_report(p->at, "a phase cannot be left by '%s'; 'continue' ends one lane's part in it",
                  p->at->name->text);
        return NULL;
    }
    const bool ends_kernel =
        kind == GK_NODE_RETURN && gk_has_role(&p->function->declaration, "GM_KERNEL");
    if (!p->lane && !ends_kernel) p->facts |= GK_LEAVES_BLOCK;
    gk_node *jump = new_statement(p, kind);
    p->at++;
    return jump && read_jump_target(p, jump) ? jump : NULL;
}

static gk_node *read_unlabelled(gk_parser *p)
{
    const bool is_unrolled = gk_accept(&p->at, "GM_UNROLL");
    if (is_unrolled && !gk_is_one_of(p->at, "for while do"))
        return gk_report_expected(p->at, "a loop after GM_UNROLL"), NULL;
    if (gk_is(p->at, "{")) return read_block(p);
    if (gk_is(p->at, "if")) return read_if(p);
    if (gk_is_one_of(p->at, "for while do switch")) return read_breakable(p, is_unrolled);
    if (gk_is_one_of(p->at, "return break continue goto")) return read_jump(p);
    if (gk_is(p->at, "gm_each_lane")) return gk_read_phase(p);
    return read_simple(p);
}
