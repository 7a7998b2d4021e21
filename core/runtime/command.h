/* One step of queued work. Everything that a stream runs, and a graph records, is a command. */
#ifndef GPUMAT_RUNTIME_COMMAND_H
#define GPUMAT_RUNTIME_COMMAND_H

#include "runtime/storage.h"

#include <gpumat/backend.h>

enum { GPUMAT_MAX_ARGUMENTS = 128 }; /* bounds a command's operands, arguments and variables */

/* Memory that a command touches. */
typedef struct command_operand {
    device_storage *storage; /* NULL for pageable host memory, and for the fault record */
    uint64_t offset_bytes;
    bool is_written;
    bool is_fault_record; /* stands for that of the stream the command runs on; see fault.h */

    /* The rest lets a graph put another array in this one's place. */
    const gpumat_array *view; /* what the memory belongs to; NULL if that is no array */
    uint32_t alignment_bytes; /* that the code was specialised for; 0 for none */
    /* Not 0: the offset travels in the values, as an int64_t at this byte, and the plugin is given
     * the bare handle. Whoever builds the command stores it there. */
    uint32_t offset_at;
} command_operand;

/* A named scalar among the values, which a graph can change. */
typedef struct command_variable {
    const char *name;
    gpumat_dtype dtype;
    uint32_t at;
} command_variable;

/* One argument of a launch: a part of the values, or with no bytes the next operand. */
typedef struct command_argument {
    uint32_t at, bytes;
} command_argument;

typedef enum command_kind {
    GPUMAT_COMMAND_LAUNCH,
    GPUMAT_COMMAND_COPY,
    GPUMAT_COMMAND_ROUTE
} command_kind;

/* Borrows all that it points to, until it has been submitted. */
typedef struct stream_command {
    command_kind kind;
    const char *name;      /* for errors and traces */
    device_resource *code; /* the module or route state to keep alive; may be NULL */

    const command_operand *operands;
    const void *values; /* a kernel's argument bytes, or a route's descriptor; aligned to 8 */
    const command_variable *variables;
    const command_argument *arguments;
    uint32_t operand_count, value_bytes, variable_count, argument_count;

    union {
        struct {
            void *function;
            uint64_t groups[3];
            uint32_t lanes[3];
            uint32_t shared_bytes; /* beyond what its code declares */
            uint32_t stack_bytes;  /* that its variables take, if it runs on this thread */
            bool may_trap;         /* it runs with the caller's floating-point traps */
        } launch;
        /* The operands are the source and the target. For one with no storage, the request's own
         * address is used; the others' are filled in. */
        gpumat_copy_request copy;
        /* If it has a workspace, that is the last operand. */
        gpumat_route route;
    };
} stream_command;

/* Queues a command, or records it. */
gpumat_status command_submit(gpumat_stream *stream, const stream_command *command);

/* Submits a copy of one run of device memory, from the first operand to the second. */
gpumat_status command_copy_bytes(gpumat_stream *stream, const char *name,
                                 const command_operand ends[2], uint64_t bytes);

/* The parts of queueing, for graphs. `claim` notes that the stream may from now on use the
 * command's resources. `issue` hands the command to the plugin, on any native stream; `run` does
 * that on the stream's own, and traces it. */
gpumat_status command_claim(gpumat_stream *stream, const stream_command *command);
gpumat_status command_issue(const gpumat_stream *stream, void *native_stream,
                            const stream_command *command);
gpumat_status command_run(gpumat_stream *stream, const stream_command *command);
bool command_may_fault(const stream_command *command);

#endif
