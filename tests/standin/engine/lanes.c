/* Runs a grid, one group at a time.
 *
 * A fiber runs lane after lane until one of them has to wait, and then the next fiber takes over.
 * So a kernel with no barrier is a plain loop. Odd groups run their lanes in reverse, so that a
 * missing barrier shows whichever way the data flows.
 *
 * This file is built without sanitizers, which cannot follow a change of stack. */
#include "engine/engine.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 768 << 10, MIN_WARP_LANES = 32, MAX_WARP_LANES = 64 };

/* Other fibers run during a switch, so its caller must assume nothing about what it changes. */
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

/* For __builtin_setjmp, which unlike swapcontext makes no system call. */
typedef void *jump_buffer[5];

/* A barrier, for a group or a warp. Lanes that have finished are not waited for. */
typedef struct gate {
    unsigned expected, arrived, openings;
} gate;

/* Exchanges take turns with two sets of values, as a lane may be one exchange ahead of another. */
typedef struct warp {
    gate gate;
    unsigned long long values[2][MAX_WARP_LANES], present[2];
} warp;

typedef struct fiber {
    jump_buffer resume;
    bool exists;
    unsigned lane;
    const gate *waits_at; /* NULL when idle */
    unsigned openings_seen;
} fiber;

/* The engine's lock admits one launch at a time. */
static const standin_kernel *kernel;
static void *const *arguments;
static struct lane_place {
    standin_point point;
    int place_in_warp;
    warp *warp;
} places[MAX_LANES];
static unsigned lane_count, started_count;
static bool is_reversed;
static gate group_gate;
static warp warps[MAX_LANES / MIN_WARP_LANES];
static fiber fibers[MAX_LANES], *running;
static jump_buffer scheduler, on_fault;

OPAQUE __attribute__((noreturn)) static void jump(jump_buffer to)
{
    __builtin_longjmp(to, 1);
}

OPAQUE static void switch_over(jump_buffer from, jump_buffer to)
{
    if (__builtin_setjmp(from) == 0) jump(to);
}

static void become(unsigned lane)
{
    kernel->current->lane = places[lane].point;
    kernel->current->place_in_warp = places[lane].place_in_warp;
}

static void open_gate(gate *self)
{
    self->arrived = 0;
    self->openings++;
}

static void wait_at(gate *self)
{
    fiber *own = running;
    own->waits_at = self;
    own->openings_seen = self->openings;
    if (++self->arrived == self->expected) open_gate(self);
    switch_over(own->resume, scheduler);
    own->waits_at = NULL;
    become(own->lane);
}

static void leave(gate *self)
{
    if (--self->expected == self->arrived && self->arrived > 0) open_gate(self);
}

static int64_t barrier_count;

int64_t lanes_barrier_count(void)
{
    return barrier_count;
}

static void barrier(void)
{
    barrier_count++;
    wait_at(&group_gate);
}

static const unsigned long long *exchange(unsigned long long value, unsigned long long *out_present)
{
    const struct lane_place *own = &places[running->lane];
    warp *team = own->warp;
    const unsigned turn = team->gate.openings % 2;
    if (team->gate.arrived == 0) team->present[turn] = 0;
    team->values[turn][own->place_in_warp] = value;
    team->present[turn] |= 1ULL << own->place_in_warp;
    wait_at(&team->gate);
    *out_present = team->present[turn];
    return team->values[turn];
}

static void run_fiber(void)
{
    fiber *own = running;
    for (;;) {
        while (started_count < lane_count) {
            const unsigned lane = is_reversed ? lane_count - 1 - started_count : started_count;
            started_count++;
            own->lane = lane;
            become(lane);
            kernel->run_lane(arguments);
            leave(&group_gate);
            leave(&places[lane].warp->gate);
        }
        switch_over(own->resume, scheduler);
    }
}

OPAQUE static bool create_fiber(size_t index)
{
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    static ucontext_t start;
    if (stack == MAP_FAILED || getcontext(&start) != 0) return false;
    /* Staggered, or the tops of all the stacks would compete for the same cache lines. */
    start.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - index % 16 * 256};
    makecontext(&start, run_fiber, 0);
    running->exists = true;
    if (__builtin_setjmp(scheduler) == 0) setcontext(&start);
    return true;
}

static bool resume(size_t index)
{
    running = &fibers[index];
    if (!running->exists) return create_fiber(index);
    switch_over(scheduler, running->resume);
    return true;
}

/* When nothing else can move, the lanes at a warp's gate are all that are coming. */
static void release_partial_warps(void)
{
    for (warp *team = warps; team <= places[lane_count - 1].warp; team++)
        if (team->gate.arrived > 0) open_gate(&team->gate);
}

static bool run_group(void)
{
    const unsigned width = (unsigned)machine.warp_lanes;
    static unsigned long long group_count;
    kernel->current->group_serial = ++group_count;
    group_gate = (gate){.expected = lane_count};
    for (unsigned first = 0; first < lane_count; first += width)
        places[first].warp->gate =
            (gate){.expected = lane_count - first < width ? lane_count - first : width};

    size_t used = 0;
    for (started_count = 0; started_count < lane_count; used++)
        if (!resume(used)) return false;
    while (group_gate.expected > 0) {
        bool has_moved = false;
        for (size_t i = 0; i < used; i++)
            if (fibers[i].waits_at && fibers[i].waits_at->openings != fibers[i].openings_seen)
                has_moved = resume(i);
        if (!has_moved) release_partial_warps();
    }
    return true;
}

OPAQUE static outcome run_grid(standin_point groups)
{
    standin_point *group = &kernel->current->group;
    for (group->z = 0; group->z < groups.z; group->z++)
        for (group->y = 0; group->y < groups.y; group->y++)
            for (group->x = 0; group->x < groups.x; group->x++) {
                is_reversed = (group->x + group->y + group->z) % 2;
                if (!run_group()) return OUT_OF_MEMORY;
            }
    return SUCCESS;
}

static void place_lanes(standin_point lanes)
{
    lane_count = 0;
    const unsigned width = (unsigned)machine.warp_lanes;
    for (unsigned z = 0; z < lanes.z; z++)
        for (unsigned y = 0; y < lanes.y; y++)
            for (unsigned x = 0; x < lanes.x; x++, lane_count++)
                places[lane_count] = (struct lane_place){
                    {x, y, z}, (int)(lane_count % width), &warps[lane_count / width]};
}

/* ---- A kernel that crashes becomes the driver's error ---- */

static const int signals[] = {SIGSEGV, SIGILL, SIGTRAP, SIGFPE};
enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };
static struct sigaction hosts_actions[SIGNAL_COUNT];
static _Thread_local bool is_in_kernel;
static volatile sig_atomic_t fault;

static void restore_signals(void)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++) sigaction(signals[i], &hosts_actions[i], NULL);
}

/* Another thread's crash is the host's own: it happens again, under the host's handler. */
static void catch_signal(int number)
{
    if (!is_in_kernel) {
        restore_signals();
        return;
    }
    fault = number == SIGSEGV ? ILLEGAL_ADDRESS : LAUNCH_FAILED;
    jump(on_fault);
}

outcome lanes_run(const standin_kernel *to_run, standin_point groups, standin_point lanes,
                  void *const *values)
{
    kernel = to_run, arguments = values;
    *kernel->current = (standin_lane){.lane_count = lanes,
                                      .group_count = groups,
                                      .warp_lanes = machine.warp_lanes,
                                      .barrier = barrier,
                                      .exchange = exchange};
    place_lanes(lanes);

    const struct sigaction action = {.sa_handler = catch_signal, .sa_flags = SA_NODEFER};
    for (size_t i = 0; i < SIGNAL_COUNT; i++) sigaction(signals[i], &action, &hosts_actions[i]);
    is_in_kernel = true;
    if (__builtin_setjmp(on_fault) == 0) fault = (sig_atomic_t)run_grid(groups);
    is_in_kernel = false;
    restore_signals();
    return (outcome)fault;
}
