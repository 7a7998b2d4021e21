/* What comes first in a declaration: its role, qualifiers and base type. */
#include "kernel/language/parser.h"

enum { MAX_LANES = 1 << 16 };

bool gk_starts_type(const gk_token *token)
{
    const gk_symbol *symbol = token->name->symbol;
    if (gk_word_of(token) == GK_WORD_SPECIFIER) return true;
    return symbol && symbol->kind == GK_TYPE_NAME && (token->is_library || !symbol->is_library);
}

static bool read_member_line(gk_parser *p, gk_member ***tail)
{
    gk_declaration specifiers;
    if (!gk_read_specifiers(p, &specifiers)) return false;
    if (specifiers.role)
        return gk_fail(specifiers.role, "a member cannot be %s", specifiers.role->name->text);
    do {
        gk_declaration declaration = specifiers;
        if (!gk_read_declarator(p, &declaration)) return false;
        if (!declaration.name) return gk_fail_expected(p->at, "a member's name");
        if (gk_is(p->at, ":")) return gk_fail(p->at, "OpenCL has no bit-fields");
        gk_member *member = gk_allocate(p->pool, sizeof *member);
        if (!member) return false;
        *member = (gk_member){.name = declaration.name->name->text, .type = declaration.type};
        **tail = member;
        *tail = &member->next;
    } while (gk_accept(&p->at, ","));
    return gk_expect(&p->at, ";");
}

/* A tag is declared as a type's name that has its keyword in it, and so has a scope too. */
static gk_type *find_struct(gk_parser *p, const gk_token *keyword, const gk_token *tag,
                            bool has_body)
{
    const gk_type incomplete = {.kind = gk_is(keyword, "union") ? GK_UNION : GK_STRUCT,
                                .dtype = GPUMAT_OPAQUE};
    if (!tag) return gk_new_type(p->pool, incomplete);
    const char *spelling = gk_format(p->pool, "%s %s", keyword->name->text, tag->name->text);
    gk_token both = *tag;
    both.name = spelling ? gk_intern(p->pool, spelling, strlen(spelling)) : NULL;
    if (!both.name) return NULL;

    gk_type *type = both.name->symbol ? (gk_type *)both.name->symbol->type : NULL;
    const bool is_hidden = type && has_body && (type->members || (type->spelling && p->function));
    if (type && !is_hidden) return type;
    type = gk_new_type(p->pool, incomplete);
    if (type && !p->function) type->spelling = spelling;
    return type && gk_declare(p, &both, GK_TYPE_NAME, type) ? type : NULL;
}

static bool read_struct(gk_parser *p, const gk_type **out_type)
{
    const gk_token *keyword = p->at++, *tag = p->at->kind == GK_IDENTIFIER ? p->at++ : NULL;
    const bool has_body = gk_accept(&p->at, "{");
    if (!tag && !has_body) return gk_fail_expected(p->at, "a tag or '{'");
    gk_type *type = find_struct(p, keyword, tag, has_body);
    *out_type = type;
    if (!type || !has_body) return type != NULL;

    /* The type has no members until it has them all, so that it can never hold itself. */
    gk_member *members = NULL;
    for (gk_member **tail = &members; !gk_accept(&p->at, "}");)
        if (!read_member_line(p, &tail)) return false;
    if (type->members) return gk_fail(keyword, "this type is defined again within itself");
    type->members = members;
    return gk_complete(keyword, type);
}

static bool read_enum(gk_parser *p, const gk_type **out_type)
{
    *out_type = gk_enum();
    p->at++;
    if (p->at->kind == GK_IDENTIFIER) p->at++;
    if (!gk_accept(&p->at, "{")) return true;
    for (int64_t value = 0; !gk_is(p->at, "}"); value++) {
        if (p->at->kind != GK_IDENTIFIER) return gk_fail_expected(p->at, "a name");
        gk_token *name = p->at++;
        if (gk_accept(&p->at, "=") && !gk_read_constant(p, &value)) return false;
        if (value < INT32_MIN || value > UINT32_MAX)
            return gk_fail(name, "%lld does not fit in an enum", (long long)value);
        const gk_type *type = gk_scalar(value > INT32_MAX ? GPUMAT_U32 : GPUMAT_I32);
        gk_symbol *symbol = gk_declare(p, name, GK_ENUMERATOR, type);
        if (!symbol) return false;
        symbol->value = value;
        if (!gk_accept(&p->at, ",")) break;
    }
    return gk_expect(&p->at, "}");
}

/* Inputs and outputs share a struct, so that a writable view can be passed as an input. */
static const char *view_struct_name(gk_parser *p, const gk_type *element, int32_t rank)
{
    gk_view_struct **link = &p->program->views;
    for (; *link; link = &(*link)->next)
        if ((*link)->element == element && (*link)->rank == rank) return (*link)->name;

    const char *space = strchr(element->spelling, ' ');
    const char *name = gk_format(p->pool, "gm_view%d_%s%s", rank, space ? "tag_" : "",
                                 space ? space + 1 : element->spelling);
    gk_view_struct *view = name ? gk_allocate(p->pool, sizeof *view) : NULL;
    if (!view) return NULL;
    *view = (gk_view_struct){NULL, name, element, rank, p->definition};
    *link = view;
    p->program->ranks_seen |= 1U << rank;
    if (element->bytes % (2 * (uint64_t)element->alignment_bytes) == 0)
        p->program->has_wide_elements = true;
    return name;
}

static bool read_view(gk_parser *p, const gk_type **out_type)
{
    gk_token *word = p->at++;
    const gk_type *element;
    int64_t rank;
    if (!gk_expect(&p->at, "(") || !gk_read_type_name(p, &element) || !gk_expect(&p->at, ",") ||
        !gk_read_constant(p, &rank) || !gk_expect(&p->at, ")"))
        return false;
    if (rank < 0 || rank > GPUMAT_MAX_RANK)
        return gk_fail(word, "a view's rank lies from 0 to 8, and this is %lld", (long long)rank);
    if (!element->spelling || !element->bytes ||
        element->holds & (GK_HOLDS_VIEW | GK_HOLDS_ADDRESS))
        return gk_fail(word, "a view's element is a number, or a named struct at file scope that "
                             "holds no view or pointer");
    if (element->kind == GK_SCALAR) element = gk_scalar(element->dtype);

    gk_hide(p, word);
    word->rewrite = view_struct_name(p, element, (int32_t)rank);
    if (!word->rewrite) return false;
    *out_type =
        gk_new_type(p->pool, (gk_type){.kind = GK_VIEW,
                                       .spelling = word->rewrite,
                                       .bytes = 8 + 16 * (uint64_t)(rank > 0 ? rank : 1),
                                       .alignment_bytes = 8,
                                       .holds = GK_HOLDS_VIEW | (element->holds & GK_HOLDS_F64),
                                       .element = element,
                                       .rank = (int32_t)rank,
                                       .target = gk_is(word, "GM_IN") ? GK_INPUT : GK_OUTPUT});
    return *out_type != NULL;
}

static const gk_type *read_integer_words(gk_parser *p)
{
    bool is_unsigned = false, is_short = false;
    for (; gk_is_one_of(p->at, "signed unsigned short int"); p->at++) {
        is_unsigned |= gk_is(p->at, "unsigned");
        is_short |= gk_is(p->at, "short");
    }
    if (is_short) return gk_scalar(is_unsigned ? GPUMAT_U16 : GPUMAT_I16);
    return gk_scalar(is_unsigned ? GPUMAT_U32 : GPUMAT_I32);
}

static bool read_base_type(gk_parser *p, const gk_type **out_type)
{
    if (gk_is_one_of(p->at, "struct union")) return read_struct(p, out_type);
    if (gk_is(p->at, "enum")) return read_enum(p, out_type);
    if (gk_is_one_of(p->at, "GM_IN GM_OUT GM_INOUT")) return read_view(p, out_type);
    if (gk_is_one_of(p->at, "GM_LEFT GM_RIGHT")) return gk_read_factor_type(p, out_type);
    *out_type = p->at->name->symbol ? (p->at++)->name->symbol->type : read_integer_words(p);
    return true;
}

static bool read_lanes(gk_parser *p, gk_declaration *d)
{
    gk_token *word = p->at++;
    if (!gk_expect(&p->at, "(")) return false;
    gk_lane_shape *shape = &d->lane_shape;
    *shape = (gk_lane_shape){0, {1, 1, 1}};
    d->lanes = 1;
    do {
        int64_t count;
        if (shape->rank == GK_MAX_LANE_AXES) return gk_fail(word, "lanes have at most three axes");
        if (!gk_read_constant(p, &count)) return false;
        d->lanes = count < 1 || count > MAX_LANES ? count : d->lanes * count;
        if (d->lanes < 1 || d->lanes > MAX_LANES)
            return gk_fail(word, "a group cannot have %lld lanes", (long long)d->lanes);
        *shape =
            (gk_lane_shape){shape->rank + 1, {(int32_t)count, shape->counts[0], shape->counts[1]}};
    } while (gk_accept(&p->at, ","));
    if (!gk_expect(&p->at, ")")) return false;
    gk_hide(p, word);
    return true;
}

static bool read_registers(gk_parser *p, gk_declaration *d)
{
    gk_token *word = p->at++;
    if (!d->lanes) return gk_fail(word, "GM_REGISTERS comes after a group kernel's GM_LANES");
    if (!gk_expect(&p->at, "(") || !gk_read_constant(p, &d->registers) || !gk_expect(&p->at, ")"))
        return false;
    if (d->registers < 32 || d->registers > 256)
        return gk_fail(word, "GM_REGISTERS takes from 32 to 256, not %lld",
                       (long long)d->registers);
    gk_hide(p, word);
    return true;
}

static bool read_role(gk_parser *p, gk_declaration *d)
{
    gk_token *role = p->at++;
    if (d->role)
        return gk_fail(role, "%s cannot go with %s", role->name->text, d->role->name->text);
    d->role = role;
    if (gk_is(role, "GM_CONST")) d->space = GK_TABLE;
    if (!gk_is_one_of(role, "GM_SHARED GM_PER_LANE")) return true;

    /* GM_SHARED(T) becomes `GM_LOCAL T *`, and GM_PER_LANE(T, v) becomes `T v[slots]`. */
    const gk_type *type;
    if (!gk_expect(&p->at, "(")) return false;
    gk_hide(p, role);
    if (!gk_read_type_name(p, &type)) return false;
    if (gk_is(role, "GM_PER_LANE")) {
        d->type = type;
        p->at->rewrite = "";
        return gk_expect(&p->at, ",");
    }
    if (type->kind == GK_ARRAY || !type->spelling || !type->bytes ||
        type->holds & (GK_HOLDS_VIEW | GK_HOLDS_ADDRESS))
        return gk_fail(role,
                       "shared memory is a number, or a named struct at file scope that holds "
                       "no view or pointer");
    role->rewrite = "GM_LOCAL";
    p->at->rewrite = "*";
    d->type = gk_pointer_to(p->pool, type, GK_SHARED, d->is_const);
    return d->type && gk_expect(&p->at, ")");
}

static bool read_qualifier(gk_parser *p, gk_declaration *d)
{
    gk_token *word = p->at++;
    if (gk_is(word, "const")) d->is_const = true;
    if (gk_is(word, "GM_GLOBAL")) d->space = GK_OUTPUT;
    if (gk_is(word, "GM_LOCAL")) d->space = GK_SHARED;
    if (!gk_is_one_of(word, "static inline")) return true;
    word->rewrite = ""; /* GM_FUNC and GM_CONST say it already */
    return !p->function ||
           gk_fail(word, "a function has no static variables; put a GM_CONST table at file scope");
}

static bool read_specifier(gk_parser *p, gk_declaration *d)
{
    if (gk_is_one_of(p->at, "const volatile static inline GM_GLOBAL GM_LOCAL"))
        return read_qualifier(p, d);
    if (gk_is_one_of(p->at, "typedef GM_KERNEL GM_FUNC GM_CONST GM_SHARED GM_PER_LANE"))
        return read_role(p, d);
    if (gk_is(p->at, "GM_LANES")) return read_lanes(p, d);
    if (gk_is(p->at, "GM_REGISTERS")) return read_registers(p, d);
    if (d->type) return gk_fail_expected(p->at, "a name");
    return read_base_type(p, &d->type);
}

bool gk_read_specifiers(gk_parser *p, gk_declaration *out_declaration)
{
    gk_declaration *d = out_declaration;
    *d = (gk_declaration){.start = p->at};
    if (!gk_enter(p)) return false;
    /* After the type, a type's name is the name being declared. */
    while (d->type ? gk_word_of(p->at) == GK_WORD_SPECIFIER : gk_starts_type(p->at))
        if (!read_specifier(p, d)) return false;
    p->depth--;

    if (!d->type && p->at->kind == GK_IDENTIFIER)
        return gk_fail(p->at, "'%.80s' is not a type", p->at->name->text);
    if (!d->type) return gk_fail_expected(p->at, "a type");
    if (d->type->holds & GK_HOLDS_F64) gk_note_f64(p, d->start);
    if (d->space != GK_TABLE) return true;
    for (gk_token *token = d->start; token < p->at && !gk_is(token, "{"); token++)
        if (gk_is(token, "const")) token->rewrite = ""; /* C++ refuses a second one */
    return true;
}
