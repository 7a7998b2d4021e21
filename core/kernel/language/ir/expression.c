/* Lowering expressions. */
#include "kernel/language/ir/lower.h"

static ir_value *lower_address(ir_lowering *l, const gk_node *node);

static ir_value *read(ir_lowering *l, const gk_type *type, ir_value *pointer)
{
    return ir_is_leaf(type) ? ir_load(l, ir_type_of(type), pointer) : pointer;
}

/* ---- Views: a pointer, then an extent for each axis, then a stride for each ---- */

static ir_value *step_along(ir_lowering *l, const gk_type *type, ir_value *view, int32_t axis,
                            ir_value *pointer, ir_value *index)
{
    const bool is_unit = l->options.has_unit_views && axis == type->rank - 1;
    ir_value *stride =
        is_unit ? NULL
                : ir_load(l, GPUMAT_I64, ir_offset(l, view, INT64_C(8) * (1 + type->rank + axis)));
    if (ir_bytes(index->type) < 4) index = ir_cast(l, GPUMAT_I32, index);
    ir_value *moved = ir_emit(l, IR_INDEX, IR_POINTER, pointer, index, stride);
    moved->number = (int64_t)type->element->bytes;
    moved->view_axis = axis + 1;
    moved->is_short = l->options.has_unit_views;
    return moved;
}

/* The addresses of `count` elements, one after another along the last axis. */
static void lower_elements(ir_lowering *l, const gk_node *node, int count, ir_value **out_pointers)
{
    const gk_type *type = node->first->type;
    ir_value *view = ir_lower_value(l, node->first), *row = ir_load(l, IR_POINTER, view);
    int32_t axis = 0;
    out_pointers[0] = row;
    for (const gk_node *child = node->first->next; child; child = child->next, axis++) {
        ir_value *index = ir_lower_value(l, child);
        l->body->at = node->at;
        row = out_pointers[0];
        out_pointers[0] = step_along(l, type, view, axis, row, index);
        for (int k = 1; k < count && !child->next; k++) {
            ir_value *later =
                ir_operate(l, GK_ADD, ir_cast(l, GPUMAT_I64, index), ir_constant(l, GPUMAT_I64, k));
            out_pointers[k] = step_along(l, type, view, axis, row, later);
        }
    }
}

static ir_value *lower_extent(ir_lowering *l, const gk_node *node)
{
    ir_value *view = ir_lower_value(l, node->first);
    ir_value *axis = ir_cast(l, GPUMAT_I32, ir_lower_value(l, node->last));
    ir_value *from_end =
        ir_operate(l, GK_ADD, axis, ir_constant(l, GPUMAT_I32, node->first->type->rank));
    axis =
        ir_select(l, ir_operate(l, GK_LESS, axis, ir_constant(l, GPUMAT_I32, 0)), from_end, axis);
    ir_value *extent = ir_load(l, GPUMAT_I64, ir_index(l, ir_offset(l, view, 8), axis, 8));
    if (extent->kind == IR_INPUT) extent->is_natural = true;
    return extent;
}

static void lower_wide(ir_lowering *l, const gk_node *node)
{
    const gk_type *type = node->last->type, *own_type = node->first->type->element;
    if (!own_type ||
        !(gk_is_same_type(type, own_type) || (gk_is_number(type) && gk_is_number(own_type))))
        ir_refuse(l->body, node->at, "the four elements are not of the view's type");
    ir_value *items = ir_lower_value(l, node->first), *elements[GK_MOST_WIDE_ITEMS] = {0};
    lower_elements(l, node->last, (int)node->value, elements);
    l->body->has_quads = true;
    const bool loads = strcmp(node->name, "load") == 0;
    const gk_type *from = loads ? type : own_type, *to = loads ? own_type : type;
    for (int k = 0; k < node->value && elements[k]; k++) {
        ir_value *own = ir_offset(l, items, k * (int64_t)own_type->bytes);
        ir_value *value = read(l, from, loads ? elements[k] : own);
        ir_assign(l, to, loads ? own : elements[k],
                  gk_is_number(to) ? ir_cast(l, to->dtype, value) : value);
    }
}

/* ---- Objects ---- */

static ir_value *address_of_symbol(ir_lowering *l, const gk_node *node)
{
    const gk_symbol *symbol = node->symbol;
    if (l->addresses[symbol->number]) return l->addresses[symbol->number];
    if (symbol->is_global && symbol->is_shadowed && l->phase)
        ir_refuse(l->body, node->at, "a variable has the same name as this table");
    return ir_named(l, symbol);
}

static ir_value *lower_member(ir_lowering *l, const gk_node *node)
{
    if (node->first->type->kind == GK_UNION) ir_refuse(l->body, node->at, "it uses a union");
    return ir_offset(l, ir_lower_value(l, node->first), node->value);
}

static ir_value *lower_address(ir_lowering *l, const gk_node *node)
{
    ir_value *pointer;
    switch (node->kind) {
    case GK_NODE_VARIABLE: return address_of_symbol(l, node);
    case GK_NODE_MEMBER: return lower_member(l, node);
    case GK_NODE_DEREFERENCE: return ir_lower_value(l, node->first);
    case GK_NODE_ELEMENT: return lower_elements(l, node, 1, &pointer), pointer;
    case GK_NODE_OWN:
        return ir_own_address(l, address_of_symbol(l, node)->symbol,
                              ir_lower_value(l, node->first));
    default: break;
    }
    if (ir_is_leaf(node->type) || node->type->kind == GK_VOID)
        ir_refuse(l->body, node->at, "this has no address");
    return ir_lower_value(l, node);
}

/* A temporary has no name by which a loop could tell that it is assigned. */
static ir_value *take_address(ir_lowering *l, const gk_node *node)
{
    ir_value *pointer = lower_address(l, node);
    if (pointer->kind == IR_PRIVATE && !pointer->object->symbol) ir_let_escape(l, pointer);
    return pointer;
}

static ir_value *lower_object(ir_lowering *l, const gk_node *node)
{
    const gk_declaration *group = l->options.group;
    if (group && node->kind == GK_NODE_MEMBER && node->first->type->kind == GK_GROUP &&
        gk_is_one_of(node->at, "lanes lanes_x lanes_y lanes_z")) {
        const char axis = node->at->name->text[node->at->name->length - 1];
        return ir_constant(l, GPUMAT_I32,
                           axis < 'x' ? group->lanes : group->lane_shape.counts[axis - 'x']);
    }
    ir_value *pointer = lower_address(l, node);
    l->body->at = node->at;
    return read(l, node->type, pointer);
}

static ir_value *lower_assignment(ir_lowering *l, const gk_node *node)
{
    ir_value *pointer = lower_address(l, node->first), *outer_old = l->old;
    ir_value *old = l->old = node->kind == GK_NODE_UPDATE ? pointer : NULL;
    if (node->is_postfix) old = read(l, node->type, pointer);
    ir_value *value = ir_lower_value(l, node->last);
    l->old = outer_old;
    l->body->at = node->at;
    ir_assign(l, node->type, pointer, value);
    return node->is_postfix ? old : value;
}

void ir_lower_into(ir_lowering *l, const gk_node *node, ir_value *pointer)
{
    if (node->kind != GK_NODE_INITIALIZER) {
        ir_value *value = ir_lower_value(l, node);
        l->is_initializing = true;
        ir_assign(l, node->type, pointer, value);
        l->is_initializing = false;
        return;
    }
    uint64_t given_bytes = 0;
    for (const gk_node *part = node->first; part; part = part->next)
        given_bytes += part->type->bytes;
    l->is_initializing = true;
    if (given_bytes < node->type->bytes) ir_assign(l, node->type, pointer, NULL);
    l->is_initializing = false;
    for (const gk_node *part = node->first; part; part = part->next)
        ir_lower_into(l, part->first, ir_offset(l, pointer, part->value));
}

/* ---- Operators ---- */

static const gk_type *innermost(const gk_type *type)
{
    while (type->kind == GK_ARRAY) type = type->element;
    return type;
}

static ir_value *lower_cast(ir_lowering *l, const gk_node *node)
{
    const gk_type *to = node->type, *from = node->first->type;
    ir_value *value = ir_lower_value(l, node->first);
    if (to->kind == GK_VOID) return NULL;
    if (gk_is_number(from) && gk_is_number(to)) return ir_cast(l, to->dtype, value);
    if (from->kind == GK_POINTER && to->dtype == GPUMAT_BOOL) return ir_cast(l, GPUMAT_BOOL, value);
    if (to->kind == GK_POINTER && gk_is_number(from) && value->kind == IR_CONSTANT &&
        !value->number)
        return ir_constant(l, IR_POINTER, 0);
    if (to->kind != GK_POINTER || from->kind != GK_POINTER)
        ir_refuse(l->body, node->at, "it converts between a pointer, a number and a struct");

    /* Private memory is split by member, so its bytes do not lie as C's would. */
    const ir_kind root = ir_root(value)->kind;
    if (root != IR_INPUT && root != IR_NAMED &&
        !gk_is_same_type(innermost(to->element), innermost(from->element)))
        ir_refuse(l->body, node->at, "it casts a pointer that may be private to another type");
    return value;
}

static bool is_constant_step(const ir_value *pointer, int64_t item_bytes)
{
    return pointer->kind == IR_INDEX && !pointer->view_axis && !pointer->is_within_element &&
           pointer->number == item_bytes && pointer->operands[1]->kind == IR_CONSTANT;
}

static ir_value *move_pointer(ir_lowering *l, const gk_node *node, ir_value *pointer,
                              ir_value *count, int64_t item_bytes)
{
    const gk_node *array = node->kind == GK_NODE_ADDRESS ? node->first : NULL;
    if (array && array->type->kind == GK_ARRAY) {
        ir_value *moved = ir_index(l, pointer, count, item_bytes);
        if (moved != pointer) moved->is_short = moved->is_within_element = true;
        return moved;
    }
    if (count->kind != IR_CONSTANT || !is_constant_step(pointer, item_bytes))
        return ir_index(l, pointer, count, item_bytes);

    /* A run of p++ makes one step. */
    const uint64_t sum = (uint64_t)pointer->operands[1]->number + (uint64_t)count->number;
    return ir_index(l, pointer->operands[0], ir_constant(l, GPUMAT_I64, (int64_t)sum), item_bytes);
}

static ir_value *apply(ir_lowering *l, const gk_node *node, ir_value *a, ir_value *b)
{
    l->body->at = node->at;
    if (a->type != IR_POINTER || !b) return ir_operate(l, node->op, a, b);

    const int64_t item_bytes = (int64_t)node->first->type->element->bytes;
    if (item_bytes == 0) ir_refuse(l->body, node->at, "it computes with a pointer to void");
    if (b->type != IR_POINTER)
        return move_pointer(l, node->first, a, b, node->op == GK_ADD ? item_bytes : -item_bytes);
    ir_let_escape(l, a), ir_let_escape(l, b);
    if (node->op != GK_SUBTRACT) return ir_operate(l, node->op, a, b);
    return ir_operate(l, GK_DIVIDE, ir_emit(l, IR_DISTANCE, GPUMAT_I64, a, b, NULL),
                      ir_constant(l, GPUMAT_I64, item_bytes));
}

/* A long sum leans to the left, and is followed in a loop. */
static ir_value *lower_operators(ir_lowering *l, const gk_node *node)
{
    /* In x += f(&x), x is read after the call. */
    if ((node->first->kind == GK_NODE_CAST ? node->first->first : node->first)->kind ==
            GK_NODE_OLD &&
        node->first->next) {
        ir_value *right = ir_lower_value(l, node->last);
        return apply(l, node, ir_lower_value(l, node->first), right);
    }
    size_t count = 0;
    for (const gk_node *n = node; n->kind == GK_NODE_OPERATOR; n = n->first) count++;
    const gk_node **chain = ir_allocate(l->body, count * sizeof *chain);
    for (size_t i = 0; i < count; i++, node = node->first) chain[i] = node;
    ir_value *value = ir_lower_value(l, node);
    while (count-- > 0) {
        node = chain[count];
        value = apply(l, node, value, node->first->next ? ir_lower_value(l, node->last) : NULL);
    }
    return value;
}

static void lower_arm(ir_lowering *l, const gk_node *node, ir_value *result)
{
    if (result)
        ir_lower_into(l, node, result);
    else
        ir_lower_value(l, node);
}

static ir_value *new_result(ir_lowering *l, const gk_node *node)
{
    if (node->type->kind == GK_VOID) return NULL;
    ir_value *result = ir_new_variable(l, node->type, NULL, node);
    result->object->is_assigned = true;
    return result;
}

static ir_value *lower_choice(ir_lowering *l, const gk_node *node)
{
    ir_value *test = ir_lower_value(l, node->first);
    if (test->kind == IR_CONSTANT)
        return ir_lower_value(l, test->number ? node->first->next : node->last);
    ir_value *result = new_result(l, node);
    ir_frame frame;
    ir_open(l, &frame, IR_IF, test);
    lower_arm(l, node->first->next, result);
    ir_start_else(l);
    lower_arm(l, node->last, result);
    ir_close(l);
    return result ? read(l, node->type, result) : NULL;
}

/* ---- Calls ---- */

static ir_value *lower_call(ir_lowering *l, const gk_node *node)
{
    const gk_function *helper = node->symbol->function;
    size_t count = 0;
    for (const gk_node *argument = node->first; argument; argument = argument->next) count++;
    ir_value **arguments = ir_allocate(l->body, count * sizeof *arguments), **next = arguments;
    for (const gk_node *argument = node->first; argument; argument = argument->next) {
        const bool is_per_lane =
            argument->kind == GK_NODE_VARIABLE && argument->symbol->kind == GK_PER_LANE;
        *next++ = is_per_lane ? address_of_symbol(l, argument) : ir_lower_value(l, argument);
    }

    ir_value *result = new_result(l, node);
    ir_variable *mark = l->variables;
    for (const gk_declaration *d = helper->parameters; d; d = d->next)
        ir_bind(l, d->symbol, *arguments++);
    ir_lower_function(l, helper, result);
    l->variables = mark;
    return result ? read(l, node->type, result) : NULL;
}

/* A 16-bit float goes in and out as its bits. */
static ir_value *lower_builtin(ir_lowering *l, const gk_node *node)
{
    ir_value *arguments[3] = {0}, **next = arguments;
    for (const gk_node *argument = node->first; argument; argument = argument->next, next++) {
        *next = ir_lower_value(l, argument);
        if (!ir_is_leaf(argument->type)) *next = ir_load(l, GPUMAT_U16, *next);
    }
    l->body->at = node->at;
    if (node->kind == GK_NODE_ATOMIC) {
        ir_value *atomic =
            ir_emit(l, IR_ATOMIC, node->type->dtype, arguments[0], arguments[1], arguments[2]);
        atomic->name = node->name;
        atomic->is_shared = node->value == GK_SHARED;
        return atomic;
    }
    if (ir_is_leaf(node->type)) return ir_math(l, node->name, node->type->dtype, arguments);
    ir_value *result = new_result(l, node);
    ir_store(l, result, ir_math(l, node->name, GPUMAT_U16, arguments));
    return result;
}

static ir_value *lower_any(ir_lowering *l, const gk_node *node)
{
    ir_value *value;
    switch (node->kind) {
    case GK_NODE_VARIABLE:
    case GK_NODE_MEMBER:
    case GK_NODE_DEREFERENCE:
    case GK_NODE_ELEMENT:
    case GK_NODE_OWN: return lower_object(l, node);
    case GK_NODE_INTEGER: return ir_constant(l, node->type->dtype, node->value);
    case GK_NODE_LITERAL: return ir_new(l, IR_LITERAL, node->type->dtype);
    case GK_NODE_ADDRESS: return take_address(l, node->first);
    case GK_NODE_EXTENT: return lower_extent(l, node);
    case GK_NODE_CAST: return lower_cast(l, node);
    case GK_NODE_OPERATOR: return lower_operators(l, node);
    case GK_NODE_CHOICE: return lower_choice(l, node);
    case GK_NODE_COMMA: return ir_lower_value(l, node->first), ir_lower_value(l, node->last);
    case GK_NODE_ASSIGN:
    case GK_NODE_UPDATE: return lower_assignment(l, node);
    case GK_NODE_OLD: return read(l, node->type, l->old);
    case GK_NODE_CALL: return lower_call(l, node);
    case GK_NODE_MATH:
    case GK_NODE_ATOMIC: return lower_builtin(l, node);
    case GK_NODE_WIDE: return lower_wide(l, node), NULL;
    case GK_NODE_TILE: ir_refuse(l->body, node->at, "it has a call on tiles, or gm_copy16");
    case GK_NODE_COLLECTIVE:
        for (const gk_node *child = node->first; child; child = child->next)
            ir_lower_value(l, child);
        return node->type->kind == GK_VOID
                   ? NULL
                   : ir_emit(l, IR_UNKNOWN, node->type->dtype, NULL, NULL, NULL);
    case GK_NODE_INITIALIZER:
        value = ir_new_variable(l, node->type, NULL, node);
        ir_lower_into(l, node, value);
        return read(l, node->type, value);
    case GK_NODE_UNKNOWN:
        ir_refuse(l->body, node->at,
                  node->at->kind == GK_PUNCTUATOR
                      ? "it computes with an enum, whose sign C leaves open; cast it to int"
                      : "it takes a size that differs between dialects");
    default: ir_refuse(l->body, node->at, ir_format(l->body, "it uses '%s'", node->at->name->text));
    }
}

ir_value *ir_lower_value(ir_lowering *l, const gk_node *node)
{
    ir_enter(l, node);
    ir_value *value = lower_any(l, node);
    l->depth--;
    return value;
}
