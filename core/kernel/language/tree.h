/* A program as a typed tree, in no particular dialect. Every conversion that C makes silently is a
 * node of its own, so the operands of an operator have one type, and a[i] is *(a + i). */
#ifndef GPUMAT_KERNEL_LANGUAGE_TREE_H
#define GPUMAT_KERNEL_LANGUAGE_TREE_H

#include "kernel/language/type.h"

typedef enum gk_operator {
    GK_ADD,
    GK_SUBTRACT,
    GK_MULTIPLY,
    GK_DIVIDE,
    GK_REMAINDER,
    GK_SHIFT_LEFT,
    GK_SHIFT_RIGHT,
    GK_BIT_AND,
    GK_BIT_OR,
    GK_BIT_XOR,
    GK_LESS,
    GK_AT_MOST,
    GK_GREATER,
    GK_AT_LEAST,
    GK_EQUAL,
    GK_UNEQUAL,
    GK_NEGATE,
    GK_COMPLEMENT, /* of a bool, its opposite */
    GK_OPERATOR_COUNT
} gk_operator;

/* Each comment lists the children. */
typedef enum gk_node_kind {
    /* Objects, which can be assigned. */
    GK_NODE_VARIABLE,    /* none; has a symbol */
    GK_NODE_MEMBER,      /* a struct; has the member's offset */
    GK_NODE_DEREFERENCE, /* a pointer */
    GK_NODE_ELEMENT,     /* a view, and an integer for each axis */
    GK_NODE_OWN,         /* gm_lane: the lane; has a per-lane symbol */

    /* Values. */
    GK_NODE_INTEGER,     /* none; has a value */
    GK_NODE_LITERAL,     /* none; its token is a real number or a character */
    GK_NODE_UNKNOWN,     /* none: something whose value differs between dialects */
    GK_NODE_ADDRESS,     /* an object; also an array as a pointer to its first element */
    GK_NODE_EXTENT,      /* gm_dim: a view, an axis */
    GK_NODE_CAST,        /* a value */
    GK_NODE_OPERATOR,    /* one or two operands; a pointer comes first */
    GK_NODE_CHOICE,      /* a bool, and two values; also && and || */
    GK_NODE_COMMA,       /* two expressions */
    GK_NODE_ASSIGN,      /* an object, and its new value */
    GK_NODE_UPDATE,      /* an object, and its new value in terms of GK_NODE_OLD */
    GK_NODE_OLD,         /* none */
    GK_NODE_LIST,        /* items in braces, before they have a type */
    GK_NODE_INITIALIZER, /* parts; whatever they leave out is zero */
    GK_NODE_PART,        /* a value; has its offset */
    GK_NODE_CALL,        /* arguments; has a helper's symbol */
    GK_NODE_MATH,        /* arguments; has a name, such as "exp" */
    GK_NODE_ATOMIC, /* a pointer, and operands; has a name, such as "add", and a gk_place, which is
                       GK_SHARED only where that is certain */
    GK_NODE_WIDE,   /* a pointer, and an element; has the name "load" or "store", and a count */
    GK_NODE_COLLECTIVE, /* the arguments that are expressions */
    GK_NODE_TILE,       /* the indices of a gm_copy16; none for the calls on tiles */

    /* Statements. An expression is one too. */
    GK_NODE_BLOCK,    /* statements, in a scope of their own */
    GK_NODE_SEQUENCE, /* statements; with none, it stands for a part that was left out */
    GK_NODE_DECLARE,  /* its first value, if any; has a symbol */
    GK_NODE_IF,       /* a bool, and two statements */
    GK_NODE_LOOP,     /* a bool, a body, a step */
    GK_NODE_SWITCH,   /* an integer, a body */
    GK_NODE_CASE,     /* none; has a value, unless it is the default */
    GK_NODE_BREAK,
    GK_NODE_CONTINUE,
    GK_NODE_RETURN, /* the result, if any */
    GK_NODE_GOTO,
    GK_NODE_PHASE /* the group, a body; has the lane's symbol */
} gk_node_kind;

enum { GK_MOST_WIDE_ITEMS = 64 };

typedef struct gk_node {
    gk_node_kind kind;
    gk_operator op;
    const gk_type *type; /* void for a statement */
    const gk_token *at;
    struct gk_node *first, *last, *next; /* its children, and its next sibling */
    const struct gk_symbol *symbol;
    const char *name;
    int64_t value;   /* or an offset in bytes; of a loop, its number within the program */
    uint32_t facts;  /* of a statement, as in parser.h */
    bool is_postfix; /* an update that yields the old value */
    bool tests_last; /* a `do` loop */
    bool is_unrolled, is_default;
} gk_node;

static inline bool gk_is_comparison(gk_operator op)
{
    return op >= GK_LESS && op <= GK_UNEQUAL;
}

/* As C spells it. */
const char *gk_operator_sign(gk_operator op);

/* ---- Building. Each function passes on a NULL operand, which stands for a failure. ---- */

gk_node *gk_new_node(gk_pool *pool, gk_node_kind kind, const gk_type *type, const gk_token *at);

/* Adds a last child, and returns the parent. */
gk_node *gk_adopt(gk_node *parent, gk_node *child);

gk_node *gk_integer_node(gk_pool *pool, const gk_token *at, gpumat_dtype dtype, int64_t value);
gk_node *gk_literal_node(gk_pool *pool, const gk_token *at);

/* An array as a pointer; anything else as it is. */
gk_node *gk_decay(gk_pool *pool, gk_node *value);

/* As by assignment. What C would refuse is left for the vendor's compiler to report. */
gk_node *gk_convert(gk_pool *pool, gk_node *value, const gk_type *type);
gk_node *gk_condition(gk_pool *pool, gk_node *value);

/* Fails, with the remedy, unless the value is an integer, a float or a double. */
bool gk_check_number(const gk_token *at, const gk_node *value);

/* The sign is the operator's token. That of += or ++ stands for +, and so on. */
gk_node *gk_unary_node(gk_pool *pool, const gk_token *sign, gk_node *operand);
gk_node *gk_binary_node(gk_pool *pool, const gk_token *sign, gk_node *left, gk_node *right);
gk_node *gk_update_node(gk_pool *pool, const gk_token *sign, gk_node *object, gk_node *right);
gk_node *gk_choice_node(gk_pool *pool, const gk_token *sign, gk_node *condition, gk_node *then,
                        gk_node *otherwise);
gk_node *gk_dereference_node(gk_pool *pool, const gk_token *sign, gk_node *pointer);
gk_node *gk_member_node(gk_pool *pool, const gk_token *name, gk_node *object);

/* Gives a list in braces, or a lone value, the type. The list decides the length of an array that
 * has none. */
gk_node *gk_initialize(gk_pool *pool, gk_node *value, const gk_type *type);

#endif
