/* What one point of a kernel, or one lane of a phase, does: static single assignment on numbers and
 * pointers, with helpers inlined, structs split by member, and control flow kept as nested regions.
 *
 * Names that start with ir_ are private to this folder and to vector/. */
#ifndef GPUMAT_KERNEL_LANGUAGE_IR_IR_H
#define GPUMAT_KERNEL_LANGUAGE_IR_IR_H

#include "kernel/language/parser.h"

#include <setjmp.h>

/* A value's type is that of a number, or this; 0 if it has no result. */
#define IR_POINTER GPUMAT_OPAQUE

/* Each comment lists the operands. */
typedef enum ir_kind {
    /* These are in no list, and can be used anywhere. */
    IR_CONSTANT,   /* an integer, or zero of any type */
    IR_LITERAL,    /* a real number or a character, as its token spells it */
    IR_COORDINATE, /* `number` is the axis; 0 is the last of an index, or a phase's lane */
    IR_NAMED,      /* an address, `number` bytes into a variable that the surrounding C declares */
    IR_INPUT,      /* the same, but the value there, which cannot change */
    IR_PRIVATE,    /* an address, `number` bytes into the lane's own copy of an object */

    IR_OPERATOR, /* one or two of one type */
    IR_CAST,     /* a value */
    IR_SELECT,   /* a bool, and two values */
    IR_MATH,     /* arguments; has a name */
    IR_INDEX,    /* a pointer, an integer, perhaps a stride: pointer + integer * stride * number */
    IR_DISTANCE, /* two pointers: the bytes between them */
    IR_UNKNOWN,  /* none: a collective's result */
    IR_LOAD,     /* a pointer */
    IR_STORE,    /* a pointer, a value */
    IR_ATOMIC,   /* a pointer, and one or two values; has a name */

    IR_PHI,   /* its value on entry to its region, the `target`, if any way through keeps that */
    IR_MOVE,  /* a value for the phi that is its `target` */
    IR_JUMP,  /* leaves the block that is its `target` */
    IR_IF,    /* a bool; has two arms */
    IR_BLOCK, /* has one arm */
    IR_LOOP   /* repeats its arm until a jump leaves it; its phis are set for each turn */
} ir_kind;

typedef struct ir_list {
    struct ir_value *first, *last;
} ir_list;

/* A variable, or a temporary, that each lane has its own copy of. */
typedef struct ir_object {
    struct ir_object *next_in_memory;
    uint32_t id;
    uint64_t bytes;
    const gk_symbol *symbol; /* NULL for a temporary */
    const char *name;        /* of a GM_PER_LANE value, which the surrounding C declares */
    bool is_assigned;        /* other than by its initializer, as far as can be told */
} ir_object;

typedef struct ir_value {
    ir_kind kind;
    gk_operator op;
    gpumat_dtype type;
    uint32_t id; /* counts up as values are made */
    struct ir_value *operands[3], *next, *target;
    int64_t number;
    const char *name;
    const gk_token *at;

    const gk_symbol *symbol;    /* of a named address or an input */
    const gk_symbol *parameter; /* of a named address: a parameter that stands for it, uncopied */
    ir_object *object;          /* of a private address */

    ir_list arms[2];
    struct ir_value *phis;  /* of a region, linked by `next` */
    struct ir_value *moves; /* of a phi, linked by this same member */
    struct ir_value *same;  /* what a phi turned out to equal */
    struct ir_cell *cell;   /* what a phi stands for, while its region is open */
    uint32_t way_count;     /* of a region: the ways that reach its end */

    int32_t view_axis; /* of an index into a view, plus 1; else 0 */
    bool is_short;     /* an index whose offset, in its own items, is known to fit in 32 bits */
    bool is_within_element; /* an index that only picks a member of what its pointer leads to */
    bool is_per_lane;       /* a named address that is a GM_PER_LANE array */
    bool is_natural;        /* an input that is never negative */
    bool is_shared;         /* an atomic on shared memory */
    bool is_live;
    bool is_used_as_value; /* a pointer that is not just indexed and accessed */
} ir_value;

typedef struct ir_body {
    gk_pool pool;
    jmp_buf *escape;
    const gk_token *at; /* of what is being worked on */

    ir_list inputs, code;
    ir_object *objects_in_memory;
    uint32_t value_count, object_count;
    bool has_unit_views;
    bool has_quads; /* gm_load, gm_store or their forms for four */
    uint32_t size;  /* a rough count of instructions */

    /* Why there is no code, or it cannot be used. */
    const char *obstacle;
    const gk_token *obstacle_at;
    bool has_no_memory;
} ir_body;

typedef struct ir_options {
    bool has_unit_views;
    /* GM_PER_LANE structs and arrays are private objects, rather than arrays over the lanes. */
    bool splits_own_aggregates;
    const gk_declaration *group; /* the kernel that gives the lanes, if that is known */
} ir_options;

/* Each fills a zeroed body, or notes in it why not. A group kernel's phases become plain blocks. */
bool ir_lower_kernel(ir_body *body, const kernel_program *program, const gk_function *kernel,
                     ir_options options);
bool ir_lower_phase(ir_body *body, const kernel_program *program, const gk_phase *phase,
                    ir_options options);
void ir_body_free(ir_body *body);

/* ---- For whatever works on a body. Failures leave by its `escape`. ---- */

__attribute__((noreturn)) void ir_refuse(ir_body *body, const gk_token *at, const char *obstacle);
void *ir_allocate(ir_body *body, size_t bytes);
__attribute__((format(printf, 2, 3))) const char *ir_format(ir_body *body, const char *format, ...);

static inline bool ir_is_floating(const ir_value *value)
{
    return value->kind <= IR_PRIVATE;
}

static inline bool ir_is_region(const ir_value *value)
{
    return value->kind >= IR_IF;
}

static inline bool ir_is_named(const ir_value *value, const char *name)
{
    return value->kind == IR_MATH && strcmp(value->name, name) == 0;
}

static inline bool ir_is_real(gpumat_dtype type)
{
    return !gk_is_integer(type);
}

static inline int ir_bytes(gpumat_dtype type)
{
    return type == IR_POINTER ? 8 : (int)gk_scalar(type)->bytes;
}

/* Strips the constants that are added to an integer, and adds them up, modulo its type's range. */
static inline const ir_value *ir_without_offset(const ir_value *value, uint64_t *offset)
{
    for (; value->kind == IR_OPERATOR && value->op <= GK_SUBTRACT &&
           value->operands[1]->kind == IR_CONSTANT;
         value = value->operands[0])
        *offset += (uint64_t)value->operands[1]->number * (value->op == GK_ADD ? 1 : UINT64_MAX);
    return value;
}

/* The pointer that a chain of indices starts from. */
static inline const ir_value *ir_root(const ir_value *pointer)
{
    while (pointer->kind == IR_INDEX) pointer = pointer->operands[0];
    return pointer;
}

#endif
