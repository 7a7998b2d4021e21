/* A caller posts its loop in a job slot and starts on it. Idle workers fill the vacancies of any
 * slot that has some. When the caller runs out of chunks it withdraws the vacancies that are left
 * and waits only for those who came, so a worker that is asleep, busy or missing delays nobody. */
#include "pool.h"

#include "arithmetic.h"
#include "range.h"
#include "thread.h"

#include <stdalign.h>
#include <string.h>

enum { SLOT_COUNT = 16, MAX_SHARES = 256 };

/* A slot's state counts the workers at work, and in its upper half the vacancies. Those go below
 * zero as latecomers are turned away, so that nobody has to try twice. */
enum { WORKING_MASK = 0x3fff, CALLER_ASLEEP = 0x4000, ONE_VACANCY = 1 << 16 };

/* Waking a thread takes microseconds, so each one that comes wakes only so many more. */
enum { WOKEN_AT_ONCE = 2 };

/* Each worker starts on a share of its own, so that a repeated loop finds its data in the same
 * core's cache, and then helps with the others. */
typedef struct share {
    alignas(CPU_LINE_BYTES) _Atomic int64_t next_chunk;
    int64_t end_chunk;
} share;

typedef struct loop {
    cpu_range_body *body;
    void *context;
    int64_t count, chunk;
    uint64_t float_mode;
    _Atomic uint32_t range_flags; /* that the workers raised */
    uint32_t share_count;
    share shares[MAX_SHARES];
} loop;

typedef struct job_slot {
    alignas(CPU_LINE_BYTES) _Atomic uint32_t state;
    atomic_bool is_taken;
    loop *loop;
} job_slot;

static struct {
    job_slot slots[SLOT_COUNT];
    alignas(CPU_LINE_BYTES) _Atomic uint32_t postings; /* what idle workers watch */
    _Atomic uint32_t sleepers, workers, numbered;
    atomic_bool is_parked; /* idle workers do not spin */
} pool;

static void work_on(loop *work, uint32_t worker, uint32_t own_share)
{
    for (uint32_t i = 0; i < work->share_count; i++) {
        share *part = &work->shares[(own_share + i) % work->share_count];
        while (atomic_load_explicit(&part->next_chunk, memory_order_relaxed) < part->end_chunk) {
            const int64_t index = atomic_fetch_add(&part->next_chunk, 1);
            if (index >= part->end_chunk) break;
            const int64_t begin = index * work->chunk;
            work->body(work->context, begin, begin + cpu_min(work->chunk, work->count - begin),
                       worker);
        }
    }
}

static int32_t vacancies_of(uint32_t state)
{
    return (int16_t)(state / ONE_VACANCY);
}

static void wake_for(uint32_t vacancies)
{
    if (vacancies > 0 && atomic_load(&pool.sleepers) > 0)
        cpu_wake(&pool.postings, (uint32_t)cpu_min(vacancies, WOKEN_AT_ONCE));
}

static void help_with(loop *work, uint32_t worker, uint32_t number)
{
    wake_for(worker - 1);
    /* The result must not depend on which thread took a chunk. */
    if (cpu_float_mode() != work->float_mode) cpu_set_float_mode(work->float_mode);
    cpu_swap_range_flags(0);
    /* Workers come in any order, so only its number leads one to the same share each time. */
    work_on(work, worker, work->share_count > atomic_load(&pool.workers) ? number : worker);
    const uint32_t raised = cpu_swap_range_flags(0);
    if (raised) atomic_fetch_or(&work->range_flags, raised);
}

static void help_at(job_slot *slot, uint32_t number)
{
    if (vacancies_of(atomic_load(&slot->state)) <= 0) return;
    const int32_t vacancies = vacancies_of(atomic_fetch_sub(&slot->state, ONE_VACANCY - 1));
    if (vacancies > 0) help_with(slot->loop, (uint32_t)vacancies, number);
    if (atomic_fetch_sub(&slot->state, 1) % ONE_VACANCY == CALLER_ASLEEP + 1)
        cpu_wake(&slot->state, 1);
}

static void *worker_main(void *unused)
{
    const uint32_t number = atomic_fetch_add(&pool.numbered, 1) + 1;
    for (;;) {
        const uint32_t seen = atomic_load(&pool.postings);
        for (size_t i = 0; i < SLOT_COUNT; i++) help_at(&pool.slots[i], number);
        if (!atomic_load(&pool.is_parked) && cpu_spin_while(&pool.postings, seen)) continue;
        atomic_fetch_add(&pool.sleepers, 1);
        cpu_sleep_while(&pool.postings, seen);
        atomic_fetch_sub(&pool.sleepers, 1);
    }
    return unused;
}

/* A forked child has none of the workers or other callers, and starts its own. */
static void forget_workers(void)
{
    memset(&pool, 0, sizeof pool);
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    (void)pthread_atfork(NULL, NULL, forget_workers);
}

/* If a thread cannot be started, loops run on fewer, and the next one tries again. */
static void start_workers(uint32_t wanted)
{
    uint32_t count = atomic_load(&pool.workers);
    while (count < wanted) {
        if (!atomic_compare_exchange_weak(&pool.workers, &count, count + 1)) continue;
        pthread_t thread;
        if (cpu_thread_start(&thread, "gpumat-worker", worker_main, NULL) != 0) {
            atomic_fetch_sub(&pool.workers, 1);
            return;
        }
        (void)pthread_detach(thread);
        count++;
    }
}

/* NULL if so many callers are at work that no worker could be free. */
static job_slot *post(loop *work, uint32_t vacancies)
{
    start_workers(vacancies);
    if (atomic_load(&pool.is_parked)) atomic_store(&pool.is_parked, false);
    for (job_slot *slot = pool.slots; slot < pool.slots + SLOT_COUNT; slot++) {
        if (atomic_exchange(&slot->is_taken, true)) continue;
        slot->loop = work;
        uint32_t state = atomic_load(&slot->state); /* a latecomer may be just leaving */
        while (!atomic_compare_exchange_weak(&slot->state, &state,
                                             vacancies * ONE_VACANCY + (state & WORKING_MASK))) {
        }
        atomic_fetch_add(&pool.postings, 1);
        wake_for(vacancies);
        return slot;
    }
    return NULL;
}

static void withdraw(job_slot *slot)
{
    const uint32_t all = (uint32_t)CPU_MAX_THREADS * ONE_VACANCY;
    uint32_t state = atomic_fetch_sub(&slot->state, all) - all;
    while ((state & WORKING_MASK) && cpu_spin_while(&slot->state, state))
        state = atomic_load(&slot->state);
    if (state & WORKING_MASK) {
        atomic_fetch_or(&slot->state, CALLER_ASLEEP);
        while ((state = atomic_load(&slot->state)) & WORKING_MASK)
            cpu_sleep_while(&slot->state, state);
    }
    atomic_store_explicit(&slot->is_taken, false, memory_order_release);
}

static void share_out(loop *work, uint32_t threads)
{
    const int64_t chunk_count = cpu_divide_up(work->count, work->chunk);
    threads = (uint32_t)cpu_min(threads, chunk_count);
    work->share_count = (uint32_t)cpu_min(threads, MAX_SHARES);
    for (uint32_t i = 0; i < work->share_count; i++) {
        atomic_init(&work->shares[i].next_chunk, chunk_count * i / work->share_count);
        work->shares[i].end_chunk = chunk_count * (i + 1) / work->share_count;
    }

    atomic_init(&work->range_flags, 0);
    job_slot *slot = post(work, threads - 1);
    work_on(work, 0, 0);
    if (slot) withdraw(slot);
    const uint32_t raised = atomic_load(&work->range_flags);
    if (raised) cpu_swap_range_flags(cpu_swap_range_flags(0) | raised);
}

void cpu_parallel_for(uint32_t threads, int64_t count, int64_t chunk, cpu_range_body *body,
                      void *context)
{
    if (threads <= 1 || count <= chunk) {
        body(context, 0, count, 0);
        return;
    }
    loop work; /* not zeroed, since few of its shares may be used */
    work.body = body;
    work.context = context;
    work.count = count;
    work.chunk = chunk;
    work.float_mode = cpu_float_mode();
    share_out(&work, threads);
}

void cpu_pool_park(void)
{
    /* A posting ends the spinning, and those who then look find no vacancy. */
    if (!atomic_exchange(&pool.is_parked, true)) atomic_fetch_add(&pool.postings, 1);
}
