/* Counters and injected failures; see control.h. */
#include "engine/engine.h"

#include <stdio.h>
#include <string.h>

enum { COUNTER_SLOTS = 256, NAME_BYTES = 64 };

/* By the address of the call's __func__, so counting compares no text. */
static struct counter {
    const char *call;
    int64_t count;
} counters[COUNTER_SLOTS];

static struct {
    char call[NAME_BYTES], failed_call[NAME_BYTES];
    int64_t calls_left;
    int code;
} injection;

static int64_t live_counts[STANDIN_KIND_COUNT];
static uint64_t copied[2];

static bool is_named(const char *call, const char *name)
{
    const size_t length = strcspn(call, "_");
    return strcmp(call, name) == 0 || (strncmp(call, name, length) == 0 && name[length] == '\0');
}

outcome control_note_call(const char *call)
{
    size_t slot = (uintptr_t)call / 8 % COUNTER_SLOTS;
    while (counters[slot].call && counters[slot].call != call) slot = (slot + 1) % COUNTER_SLOTS;
    counters[slot].call = call;
    counters[slot].count++;

    if (injection.calls_left == 0 || (injection.call[0] && !is_named(call, injection.call)) ||
        --injection.calls_left > 0)
        return SUCCESS;
    (void)snprintf(injection.failed_call, NAME_BYTES, "%.*s", (int)strcspn(call, "_"), call);
    return (outcome)injection.code;
}

void control_note_copy(bool is_pinned, uint64_t bytes)
{
    copied[is_pinned] += bytes;
}

void control_note_live(standin_kind kind, int change)
{
    live_counts[kind] += change;
}

static void fail_call(const char *call, int64_t nth, int code)
{
    engine_lock();
    (void)snprintf(injection.call, NAME_BYTES, "%s", call ? call : "");
    injection.failed_call[0] = '\0';
    injection.calls_left = nth;
    injection.code = code;
    engine_unlock();
}

static const char *failed_call(void)
{
    return injection.failed_call[0] ? injection.failed_call : NULL;
}

static int64_t call_count(const char *call)
{
    int64_t count = 0;
    engine_lock();
    for (size_t i = 0; i < COUNTER_SLOTS; i++)
        if (counters[i].call && is_named(counters[i].call, call)) count += counters[i].count;
    engine_unlock();
    return count;
}

static int64_t live_count(standin_kind kind)
{
    engine_lock();
    const int64_t count = live_counts[kind];
    engine_unlock();
    return count;
}

static uint64_t copied_bytes(bool pinned)
{
    engine_lock();
    const uint64_t bytes = copied[pinned];
    engine_unlock();
    return bytes;
}

static void forget_calls(void)
{
    engine_lock();
    memset(counters, 0, sizeof counters);
    engine_unlock();
}

const standin_control standin_controls = {fail_call,          failed_call,  call_count,
                                          live_count,         copied_bytes, forget_calls,
                                          lanes_barrier_count};
