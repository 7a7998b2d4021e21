#include "runtime/command.h"

#include "base/protect.h"
#include "runtime/fault.h"
#include "runtime/stream.h"
#include "runtime/trace.h"

static gpumat_address address_of(const gpumat_stream *stream, const command_operand *operand)
{
    if (operand->is_fault_record) return (gpumat_address){.handle = stream->fault_record};
    return (gpumat_address){operand->storage ? operand->storage->handle : NULL,
                            operand->offset_at ? 0 : operand->offset_bytes};
}

static gpumat_status issue_launch(const gpumat_stream *stream, void *native_stream,
                                  const stream_command *command)
{
    gpumat_launch_argument arguments[GPUMAT_MAX_ARGUMENTS];
    const command_operand *operand = command->operands;
    for (uint32_t i = 0; i < command->argument_count; i++) {
        const command_argument part = command->arguments[i];
        if (part.bytes > 0)
            arguments[i] = (gpumat_launch_argument){
                .value = (const char *)command->values + part.at, .value_bytes = part.bytes};
        else
            arguments[i] = (gpumat_launch_argument){.memory = address_of(stream, operand++)};
    }

    const uint64_t *groups = command->launch.groups;
    const uint32_t *lanes = command->launch.lanes;
    const gpumat_launch_request request = {.size_bytes = sizeof request,
                                           .argument_count = command->argument_count,
                                           .arguments = arguments,
                                           .function = command->launch.function,
                                           .groups = {groups[0], groups[1], groups[2]},
                                           .lanes = {lanes[0], lanes[1], lanes[2]},
                                           .shared_bytes = command->launch.shared_bytes};
    return GPUMAT_CALL(stream->runtime, launch, native_stream, &request);
}

static gpumat_status issue_copy(const gpumat_stream *stream, void *native_stream,
                                const stream_command *command)
{
    const gpumat_runtime *runtime = stream->runtime;
    gpumat_copy_request copy = command->copy;
    copy.size_bytes = sizeof copy;
    if (command->operands[0].storage) copy.source = address_of(stream, &command->operands[0]);
    if (command->operands[1].storage) copy.target = address_of(stream, &command->operands[1]);
    if (copy.row_count > 1 && runtime->backend.copy_rows)
        return GPUMAT_CALL(runtime, copy_rows, native_stream, &copy);

    copy.row_count = 1;
    for (uint64_t row = 0; row < command->copy.row_count; row++) {
        GPUMAT_TRY(GPUMAT_CALL(runtime, copy, native_stream, &copy));
        copy.source.offset_bytes += copy.source_pitch_bytes;
        copy.target.offset_bytes += copy.target_pitch_bytes;
    }
    return GPUMAT_OK;
}

static gpumat_status issue_route(const gpumat_stream *stream, void *native_stream,
                                 const stream_command *command)
{
    gpumat_address addresses[GPUMAT_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < command->operand_count; i++)
        addresses[i] = address_of(stream, &command->operands[i]);

    gpumat_route_call call = {.size_bytes = sizeof call,
                              .operand_count = command->operand_count,
                              .operands = addresses,
                              .descriptor = command->values};
    if (command->route.workspace_bytes > 0 && call.operand_count > 0)
        call.workspace = addresses[--call.operand_count];
    const gpumat_runtime *runtime = stream->runtime;
    return runtime_note(runtime, command->route.run(runtime->opened.device, native_stream,
                                                    command->route.state, &call, error_slot()));
}

typedef struct issue_call {
    const gpumat_stream *stream;
    void *native_stream;
    const stream_command *command;
} issue_call;

static gpumat_status issue(void *context)
{
    const issue_call *call = context;
    const stream_command *command = call->command;
    switch (command->kind) {
    case GPUMAT_COMMAND_LAUNCH: return issue_launch(call->stream, call->native_stream, command);
    case GPUMAT_COMMAND_COPY: return issue_copy(call->stream, call->native_stream, command);
    default: return issue_route(call->stream, call->native_stream, command);
    }
}

gpumat_status command_issue(const gpumat_stream *stream, void *native_stream,
                            const stream_command *command)
{
    issue_call call = {stream, native_stream, command};
    if (command->kind != GPUMAT_COMMAND_LAUNCH) return protected_call(issue, &call);
    if (command->launch.may_trap) return stack_call(command->launch.stack_bytes, issue, &call);
    GPUMAT_HOLD_TRAPS();
    return stack_call(command->launch.stack_bytes, issue, &call);
}

static gpumat_status prepare(gpumat_stream *stream, const stream_command *command)
{
    for (uint32_t i = 0; i < command->operand_count; i++) {
        const command_operand *operand = &command->operands[i];
        if (operand->storage) GPUMAT_TRY(stream_prepare_storage(stream, operand->storage));
        if (operand->is_fault_record) GPUMAT_TRY(fault_prepare(stream));
    }
    return GPUMAT_OK;
}

gpumat_status command_claim(gpumat_stream *stream, const stream_command *command)
{
    for (uint32_t i = 0; i < command->operand_count; i++)
        if (command->operands[i].storage)
            stream_claim(stream, &command->operands[i].storage->resource);
    if (command->code) stream_claim(stream, command->code);
    return prepare(stream, command);
}

bool command_may_fault(const stream_command *command)
{
    for (uint32_t i = 0; i < command->operand_count; i++)
        if (command->operands[i].is_fault_record) return true;
    return false;
}

gpumat_status command_run(gpumat_stream *stream, const stream_command *command)
{
    if (!stream->runtime->trace) return command_issue(stream, stream->native, command);
    trace_span *span = trace_begin(stream, command->kind == GPUMAT_COMMAND_COPY ? "copy" : "kernel",
                                   command->name);
    const gpumat_status status = command_issue(stream, stream->native, command);
    trace_end(stream, span);
    return status;
}

gpumat_status command_submit(gpumat_stream *stream, const stream_command *command)
{
    if (stream->relay) stream = stream->relay->target;
    if (stream->recorder) {
        pthread_mutex_lock(&stream->runtime->lock);
        command_recorder *recorder = stream->recorder;
        const gpumat_status status = recorder ? recorder->record(recorder, command) : GPUMAT_OK;
        pthread_mutex_unlock(&stream->runtime->lock);
        if (recorder) return status;
    }
    GPUMAT_TRY(prepare(stream, command));
    return stream_advance_command(stream, command, command_run(stream, command));
}

gpumat_status command_copy_bytes(gpumat_stream *stream, const char *name,
                                 const command_operand ends[2], uint64_t bytes)
{
    const stream_command command = {.kind = GPUMAT_COMMAND_COPY,
                                    .name = name,
                                    .operands = ends,
                                    .operand_count = 2,
                                    .copy = {.size_bytes = sizeof command.copy,
                                             .direction = GPUMAT_DEVICE_TO_DEVICE,
                                             .row_bytes = bytes,
                                             .row_count = 1,
                                             .source_pitch_bytes = bytes,
                                             .target_pitch_bytes = bytes}};
    return command_submit(stream, &command);
}
