/* Offering an operation to the plugin's native routes. */
#ifndef GPUMAT_RUNTIME_ROUTE_H
#define GPUMAT_RUNTIME_ROUTE_H

#include "runtime/command.h"

/* The plugin's answer. Holds no reference to the runtime. */
typedef struct planned_route {
    bool is_taken; /* false if the plugin declined, or routes are switched off */
    gpumat_route route;
    device_resource *state;    /* NULL unless the route has a destructor */
    device_storage *workspace; /* NULL unless reserved; each run then takes its own */
    char reason[256];
} planned_route;

/* Asks the plugin, and logs the choice under that name. Declining is no failure. */
gpumat_status route_plan(gpumat_runtime *runtime, gpumat_op op, const char *name,
                         const void *descriptor, planned_route *planned);
/* Its two halves. */
gpumat_status route_ask(gpumat_runtime *runtime, gpumat_op op, const void *descriptor,
                        planned_route *planned);
void route_log_choice(const gpumat_runtime *runtime, const char *name,
                      const planned_route *planned);

gpumat_status route_reserve(gpumat_stream *stream, planned_route *planned);
gpumat_status route_submit(gpumat_stream *stream, const planned_route *planned,
                           const stream_command *given);
void route_release(planned_route *planned);

/* Runs the route now, with no command, on an immediate stream that neither records nor traces. It
 * has no fault record, and its memory is ready for the stream. Nothing is left to wait for, so the
 * stream counts no tick. */
gpumat_status route_run_directly(const gpumat_stream *stream, const planned_route *planned,
                                 const char *name, const gpumat_route_call *call);

/* Plans a native route and submits it once, allocating nothing unless the route has state or a
 * workspace. Of the command, give the name, the operands, the descriptor as its values, and any
 * variables. If the plugin declines, or routes are switched off, this succeeds with *out_taken
 * false. The choice is logged. */
gpumat_status route_try(gpumat_stream *stream, gpumat_op op, const stream_command *command,
                        bool *out_taken);

/* The command for route_try, from its name, its descriptor and its operands. */
#define ROUTE_COMMAND(operation, descriptor, ...)                                                  \
    (&(const stream_command){.name = (operation),                                                  \
                             .operands = (const command_operand[]){__VA_ARGS__},                   \
                             .operand_count = GPUMAT_COUNT_(__VA_ARGS__),                          \
                             .values = &(descriptor),                                              \
                             .value_bytes = sizeof(descriptor)})

#endif
