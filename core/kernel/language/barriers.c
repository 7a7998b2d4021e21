/* Finds the phases that need no barrier after them.
 *
 * A phase starts out open. It is closed when something that can run before the next barrier
 * conflicts with what has run since the last. Shared memory and views are judged apart. Any two
 * views may be the same array, and code between phases may read an input, so a phase that writes
 * to a view always has a barrier before it. */
#include "kernel/language/parser.h"

/* The phases since the last barrier. */
typedef struct stretch {
    gk_token *last; /* the word that starts the latest, if it is open */
    uint32_t facts;
} stretch;

enum {
    TOUCHES_SHARED = GK_READS_SHARED | GK_WRITES_SHARED,
    TOUCHES_VIEWS = GK_READS_INPUT | GK_READS_OUTPUT | GK_WRITES_OUTPUT,
    UNKNOWN = GK_LEAVES_BLOCK /* what comes next cannot be seen from here */
};

static bool conflict(uint32_t earlier, uint32_t later)
{
    return (earlier | later) & GK_HAS_LOOSE_POINTERS || later & (UNKNOWN | GK_WRITES_OUTPUT) ||
           (earlier & GK_WRITES_OUTPUT && later & TOUCHES_VIEWS) ||
           (earlier & GK_WRITES_SHARED && later & TOUCHES_SHARED) ||
           (earlier & GK_READS_SHARED && later & GK_WRITES_SHARED);
}

static void meet(stretch *s, uint32_t facts)
{
    if (!s->last || !conflict(s->facts, facts)) return;
    s->last->rewrite = "GM_PHASE";
    *s = (stretch){0};
}

static void walk(const gk_node *statement, stretch *s, uint32_t after);

/* A branch or a loop's body, which is followed by code with the facts `after`. */
static void walk_apart(const gk_node *statement, uint32_t after)
{
    stretch own = {0};
    walk(statement, &own, after);
    meet(&own, after);
}

static void walk(const gk_node *statement, stretch *s, uint32_t after)
{
    if (statement->kind == GK_NODE_PHASE) {
        meet(s, statement->facts);
        s->last = (gk_token *)statement->at;
        s->last->rewrite = "GM_OPEN_PHASE";
        s->facts |= statement->facts;
    } else if (statement->kind == GK_NODE_BLOCK || statement->kind == GK_NODE_SEQUENCE) {
        /* A `for` is a block of its start and its loop, which have no facts of their own. */
        const bool is_loop = statement->last && statement->last->kind == GK_NODE_LOOP;
        if (is_loop) {
            meet(s, statement->facts);
            walk_apart(statement->last->first->next, statement->facts | after);
        }
        for (const gk_node *part = statement->first; part && !is_loop; part = part->next)
            walk(part, s, part->next ? UNKNOWN : after);
    } else {
        meet(s, statement->facts);
        for (; statement->kind == GK_NODE_IF; statement = statement->last) {
            walk_apart(statement->first->next, after);
            if (statement->last->kind != GK_NODE_IF) walk_apart(statement->last, after);
        }
    }
}

void gk_open_phases(const gk_function *function)
{
    walk_apart(function->body, gk_has_role(&function->declaration, "GM_KERNEL") ? 0 : UNKNOWN);
}
