/* Reads a program's tokens, to find its kernels and to hold it to the language's rules.
 *
 * It builds a typed tree, and leaves some mistakes of C, such as assigning a constant, for the
 * vendor's compiler to judge. What the emitter must spell differently is noted on the tokens. */
#ifndef GPUMAT_KERNEL_LANGUAGE_PARSER_H
#define GPUMAT_KERNEL_LANGUAGE_PARSER_H

#include "kernel/language/program.h"
#include "kernel/language/tree.h"
#include "kernel/language/words.h"

/* What a function or a phase does, itself or through the helpers that it calls. */
enum {
    GK_READS_INPUT = 1,
    GK_READS_SHARED = 2,
    GK_WRITES_SHARED = 4,
    GK_HAS_PHASES = 8,
    GK_HAS_COLLECTIVES = 16,
    GK_NEEDS_F64 = 32,
    /* Atomics or private arrays, with which a compiler must not be told that turns of the loop
     * round them are independent. */
    GK_IS_SERIAL = 64,
    GK_HAS_OWN_AGGREGATES = 128,
    GK_READS_OUTPUT = 1 << 16, /* a writable view */
    GK_WRITES_OUTPUT = 1 << 17,
    GK_HAS_LOOSE_POINTERS = 1 << 18, /* from a struct or an array, so they may lead anywhere */
    GK_LEAVES_BLOCK = 1 << 19,       /* a jump between phases, other than out of the kernel */
    GK_HAS_TILES = 1 << 20,
    GK_COPIES_TO_SHARED = 1 << 21,

    GK_READS_CHANGING = GK_READS_SHARED | GK_READS_OUTPUT,
    GK_WRITES_MEMORY = GK_WRITES_SHARED | GK_WRITES_OUTPUT
};

enum { GK_MAX_LANE_AXES = 3 };

/* What GM_LANES lists, from the last axis back: x, y, z. Axes that it lacks have 1 lane. */
typedef struct gk_lane_shape {
    int rank;
    int32_t counts[GK_MAX_LANE_AXES];
} gk_lane_shape;

/* One declared name, with all that was said of it. */
typedef struct gk_declaration {
    struct gk_declaration *next; /* among a function's parameters */
    gk_token *start, *name;      /* the name may be NULL */
    const gk_type *type;
    gk_token *role; /* typedef, GM_KERNEL, GM_FUNC, GM_CONST, GM_SHARED, GM_PER_LANE or NULL */
    gk_place space;
    bool is_const;
    int64_t lanes; /* in all; 0 without GM_LANES */
    gk_lane_shape lane_shape;
    int64_t registers;              /* 0 without GM_REGISTERS */
    const struct gk_symbol *symbol; /* of a parameter, once the function has a body */
} gk_declaration;

typedef struct gk_function {
    struct gk_function *next_kernel;
    gk_declaration declaration; /* its type is that of the result */
    gk_declaration *parameters;
    const gk_declaration *reporter; /* the first of the parameters that report.c adds, if any */
    const gk_node *body;
    uint32_t facts;
    kernel_footprint footprint;
    const gk_type **slot_types; /* of a kernel, beside its signature's slots */
} gk_function;

typedef enum gk_symbol_kind {
    GK_TYPE_NAME,
    GK_ENUMERATOR,
    GK_FUNCTION,
    GK_VARIABLE,
    GK_PER_LANE
} gk_symbol_kind;

typedef struct gk_symbol {
    struct gk_symbol *previous, *shadowed;
    gk_name *name;
    gk_symbol_kind kind;
    const gk_type *type;
    gk_place place, target;
    int64_t value;
    gk_function *function;
    const gk_node *values;            /* of a table */
    uint32_t number;                  /* within the program */
    kernel_footprint outer_footprint; /* of the variables that were in scope before it */
    bool is_global, is_fixed;
    bool is_library;   /* so the program cannot name it */
    bool is_addressed; /* with & */
    bool is_shadowed;  /* somewhere, by a local name */
} gk_symbol;

/* What is known of an expression. */
typedef struct gk_value {
    gk_node *node;
    gk_place place;       /* where it lies */
    gk_place target;      /* where it leads, if a pointer */
    const gk_token *root; /* the variable or view that it was reached from */
    gk_symbol *symbol;    /* if it is just a name */
} gk_value;

/* An expression, with its first and last tokens. Those are NULL if it is not in the source. */
typedef struct gk_operand {
    gk_node *node;
    gk_token *first, *last;
} gk_operand;

/* One definition from library/, up to a GK_END. */
typedef struct gk_excerpt {
    struct gk_excerpt *next;
    const gk_token *tokens;
} gk_excerpt;

/* The struct for views of one element type and rank, and where it must be defined by. */
typedef struct gk_view_struct {
    struct gk_view_struct *next;
    const char *name;
    const gk_type *element;
    int32_t rank;
    const gk_token *before;
} gk_view_struct;

/* A function of the C library, for one type, that the program calls. */
typedef struct gk_libm_use {
    struct gk_libm_use *next;
    const char *name;
    const gk_type *type;
    int argument_count;
} gk_libm_use;

/* A gm_each_lane, and the function that it stands in. */
typedef struct gk_phase {
    struct gk_phase *next;
    const gk_node *node;
    const gk_function *function;
    const char *busy_lanes;  /* an expression: how many lanes can have work; NULL for all */
    bool has_own_aggregates; /* it reaches a per-lane struct or array */
} gk_phase;

struct kernel_program {
    gk_pool pool;
    gk_tokens tokens;
    gk_excerpt *library;   /* what the program needs of it, each after what that needs */
    gk_view_struct *views; /* in order of first use */
    gk_libm_use *libm_uses;
    gk_function *kernels;
    gk_phase *phases, *last_phase; /* in the source's order */
    text_buffer warnings;          /* lines, each ending in a NUL */
    text_buffer sites;             /* of gm_assert and gm_print: lines, each after a line end */
    int32_t site_count;
    uint32_t symbol_count, loop_count;
    kernel_signature *signatures;
    size_t kernel_count;
    const gk_token *first_f64;
    uint32_t ranks_seen, wide_ranks_seen; /* a bit for each */
    uint32_t most_lanes;
    bool has_wide_elements; /* structs in a view, which a GPU could reach at once if aligned */
    const gk_type *factor_types[2][2];  /* left and right, each of f16 and of bf16, once named */
    uint32_t tile_dtypes, copied_ranks; /* a bit for each; the ranks are gm_copy16's */
    bool uses_tiles;                    /* or gm_copy16 */
    bool reverses_lanes, stays_scalar, forces_vectors;
};

typedef struct gk_parser {
    kernel_program *program;
    gk_pool *pool;
    gk_token *at;
    const gk_token *definition; /* where the present one at file scope starts */
    gk_symbol *symbols;         /* the latest, of those in scope */
    gk_function *function;      /* NULL at file scope */
    uint32_t facts;             /* of the function or phase so far */
    kernel_footprint footprint; /* of the variables in scope */
    int depth;
    const gk_token *library_file; /* all of it, while one of its definitions is read */

    bool runs_phases;                              /* the function does */
    const gk_symbol *lane;                         /* the lane's index, within a phase */
    const gk_symbol *lane_names[GK_MAX_LANE_AXES]; /* as the phase lists them */
    int lane_name_count;
    int breakable_depth; /* loops and switches, within the phase */
    int uniform_depth, unevaluated_depth;
    const gk_token *lone_if, *lone_if_end; /* the latest `if` to end, if it had no `else` */
} gk_parser;

/* ---- definition.c ---- */

bool gk_parse(kernel_program *program);
bool gk_read_definition(gk_parser *p);

/* ---- scope.c ---- */

gk_symbol *gk_declare(gk_parser *p, gk_token *name, gk_symbol_kind kind, const gk_type *type);
gk_symbol *gk_declare_variable(gk_parser *p, const gk_declaration *declaration);

/* A node that names the symbol, and has its type. */
gk_node *gk_symbol_node(const gk_parser *p, gk_node_kind kind, const gk_token *at,
                        const gk_symbol *symbol);

/* Counts the variable that was declared last, until it leaves scope. */
void gk_occupy(gk_parser *p, const gk_type *type, bool is_per_lane);

/* Notes that the function needs this much beside the variables in scope. */
void gk_note_footprint(const gk_parser *p, kernel_footprint more);

/* Forgets what was declared since p->symbols was `mark`. */
void gk_leave_scope(gk_parser *p, const gk_symbol *mark);

/* Bounds recursion; undo it with p->depth--. */
bool gk_enter(gk_parser *p);

/* Keeps the tokens from `first` up to the cursor from the vendor's compiler. */
void gk_hide(const gk_parser *p, gk_token *first);

/* Puts text round the tokens, outside what is there already. */
bool gk_surround(const gk_parser *p, gk_token *first, gk_token *last, const char *before,
                 const char *after);

/* The expression that has just been read. */
static inline gk_operand gk_operand_since(const gk_parser *p, gk_token *first, gk_node *node)
{
    return (gk_operand){node, first, p->at - 1};
}

void gk_note_f64(gk_parser *p, const gk_token *at);

/* For code that compiles, but may not do what its author meant. */
void gk_warn(const gk_parser *p, const gk_token *at, const char *message);

/* ---- specifier.c, declarator.c ---- */

bool gk_starts_type(const gk_token *token);
bool gk_read_specifiers(gk_parser *p, gk_declaration *out_declaration);

/* Turns specifiers into a whole declaration. Stops before a function's parameters. */
bool gk_read_declarator(gk_parser *p, gk_declaration *declaration);
bool gk_read_parameter(gk_parser *p, gk_declaration *out_declaration);
bool gk_read_type_name(gk_parser *p, const gk_type **out_type);
bool gk_read_constant(gk_parser *p, int64_t *out_value);

static inline bool gk_has_role(const gk_declaration *declaration, const char *role)
{
    return declaration->role && gk_is(declaration->role, role);
}

/* ---- statement.c, phase.c, barriers.c ---- */

gk_node *gk_read_statement(gk_parser *p);
gk_node *gk_read_phase(gk_parser *p);

/* Takes the barrier from each of the function's phases that needs none. */
void gk_open_phases(const gk_function *function);

/* Steps over the present phase's names for its lane and a closing bracket, if they come next, each
 * name after a comma. */
bool gk_accept_own_lane(gk_parser *p);

/* The rest of a declaration of types or objects, whose first declarator has been read. */
gk_node *gk_read_objects(gk_parser *p, const gk_declaration *specifiers, gk_declaration first);

/* ---- expression.c, call.c, math.c, routine.c, atomic.c, collective.c ---- */

/* These read the value of what they parse; gk_read_unary leaves that to its caller. */
bool gk_read_expression(gk_parser *p, gk_value *out_value);
bool gk_read_assignment(gk_parser *p, gk_value *out_value);
bool gk_read_unary(gk_parser *p, gk_value *out_value);
bool gk_read_initializer(gk_parser *p, gk_value *out_value);
bool gk_read_sizeof(gk_parser *p, gk_value *out_value);

/* The cursor is at the name of a helper or of one of the language's functions. */
bool gk_read_call(gk_parser *p, gk_value *out_value);

/* The name of a gm_group, and a comma. */
gk_node *gk_read_group(gk_parser *p);

/* The name of a GM_PER_LANE value. */
const gk_symbol *gk_read_per_lane(gk_parser *p);

/* After the opening bracket. */
gk_node *gk_read_math(gk_parser *p, gk_token *name);
gk_node *gk_read_routine(gk_parser *p, gk_token *name);
gk_node *gk_read_atomic(gk_parser *p, gk_token *name);
gk_node *gk_read_collective(gk_parser *p, const gk_token *name);

/* Adds the rest of the arguments to a call, converted to a type, or with none as indices. */
bool gk_read_other_arguments(gk_parser *p, gk_node *call, const gk_type *type, int given,
                             int wanted);

/* Steps over what follows an argument, when `given` of `wanted` have been read. */
bool gk_end_argument(gk_parser *p, const gk_token *name, int given, int wanted);

/* ---- complex.c ---- */

/* As gk_convert, gk_unary_node, gk_binary_node and gk_update_node, but for complex numbers too. An
 * operation's tokens run from its sign or from `first` up to the cursor. */
gk_node *gk_coerce(gk_parser *p, gk_operand value, const gk_type *type);
gk_node *gk_operate_unary(gk_parser *p, gk_token *sign, gk_node *operand);
gk_node *gk_operate(gk_parser *p, gk_token *first, gk_token *sign, gk_node *left, gk_node *right);
gk_node *gk_operate_in_place(gk_parser *p, gk_token *first, gk_token *sign, const gk_value *object,
                             gk_node *right);

/* If either side of a ?: is complex, gives both one type. */
bool gk_balance_choices(gk_parser *p, const gk_token *sign, gk_operand choices[2]);

bool gk_is_complex_call(const gk_token *name, const gk_operand *arguments, int count);
gk_node *gk_call_complex(gk_parser *p, gk_token *name, const gk_operand *arguments, int count);

/* ---- tile.c ---- */

/* The cursor is at GM_LEFT or GM_RIGHT. */
bool gk_read_factor_type(gk_parser *p, const gk_type **out_type);

/* After the opening bracket. */
gk_node *gk_read_tile_call(gk_parser *p, gk_token *name);

/* ---- report.c ---- */

/* With the cursor at its body, gives a function the hidden parameters, if it needs them. */
bool gk_add_reporter(gk_parser *p, gk_function *function);

/* After a helper's arguments, adds the hidden ones, if it takes them. */
bool gk_pass_reporter(gk_parser *p, gk_node *call);

/* After the opening bracket. */
gk_node *gk_read_report(gk_parser *p, gk_token *name);

/* ---- rules.c ---- */

/* Turns an object into its value: an array into a pointer, and anything else by reading it. */
bool gk_check_read(gk_parser *p, gk_value *value);
bool gk_check_write(gk_parser *p, const gk_token *at, const gk_value *object);

/* Giving a value to a variable or parameter of a type. */
bool gk_check_conversion(const gk_token *at, const gk_value *value, const gk_type *type);
bool gk_check_argument(gk_parser *p, const gk_token *at, const gk_function *helper,
                       const gk_type *type, const gk_value *argument);
bool gk_check_call(gk_parser *p, const gk_token *name, uint32_t facts);

/* ---- signature.c ---- */

bool gk_make_signatures(kernel_program *program);

/* Of a GM_SHARED parameter, so that a GPU can reach 16 bytes of it at once. */
static inline uint32_t gk_shared_alignment(const gk_type *type)
{
    return type->bytes >= GPUMAT_ALIGNED_BYTES ? GPUMAT_ALIGNED_BYTES : type->alignment_bytes;
}

/* The 8-byte cells of shared memory that collectives take: two for each lane. */
static inline uint64_t gk_cell_count(int64_t lanes)
{
    return 2 * gk_align((uint64_t)lanes, 32);
}

#endif
