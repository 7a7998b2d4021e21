#include "kernel/binding.h"

#include "array/array.h"
#include "base/checked.h"
#include "runtime/fault.h"

#include <inttypes.h>
#include <string.h>

static const char *label_of(const launch_binding *binding, const kernel_slot *slot)
{
    return binding->kernel->labels[slot - binding->kernel->signature->slots].text;
}

/* Fails with the kernel and the parameter named first. */
#define REFUSE(binding, slot, format, ...)                                                         \
    fail_with(GPUMAT_INVALID, "%s: " format, label_of(binding, slot), __VA_ARGS__)

static gpumat_status refuse_kind(const launch_binding *binding, const kernel_slot *slot,
                                 const gpumat_arg *arg, const char *wanted)
{
    static const char *const kinds[] = {[GPUMAT_ARG_ARRAY] = "an array",
                                        [GPUMAT_ARG_SCALAR] = "a scalar",
                                        [GPUMAT_ARG_VALUE] = "a GPUMAT_VALUE",
                                        [GPUMAT_ARG_STRUCT] = "a GPUMAT_STRUCT"};
    const bool is_known = arg->kind >= GPUMAT_ARG_ARRAY && arg->kind <= GPUMAT_ARG_STRUCT;
    return REFUSE(binding, slot, "it takes %s, but was given %s", wanted,
                  is_known ? kinds[arg->kind] : "an argument of no known kind");
}

/* ---- Views ---- */

/* Known by its address. Its place in the block stays zero, which is a view of rank 0. */
static const gpumat_array the_fault_record;

gpumat_arg fault_record_arg(void)
{
    return gpumat_arg_array(&the_fault_record);
}

/* As much of an address as decides its alignment: a handle that is no pointer is well aligned. */
static uint64_t address_bits(const gpumat_array *array)
{
    const bool is_pointer = array->runtime->opened.handles_are_pointers;
    return (is_pointer ? (uintptr_t)array->storage->handle : 0) + array->offset_bytes;
}

static view_specialisation allowed_by(const gpumat_array *array)
{
    const int32_t last = array->shape.rank - 1;
    uint64_t span = 0, row_bits = address_bits(array);
    bool is_unit = true;
    for (int32_t axis = 0; axis <= last; axis++) {
        const int64_t extent = array->shape.extent[axis];
        const uint64_t step = (uint64_t)abs_i64(array->stride[axis]);
        if (extent == 0) return GPUMAT_ALIGNED_VIEWS; /* no element can break a promise */
        if (extent == 1) continue;
        span += step * (uint64_t)(extent - 1);
        if (axis == last)
            is_unit = array->stride[axis] == 1;
        else
            row_bits |= step * array->item_bytes;
    }
    if (!is_unit || span >= INT32_MAX) return GPUMAT_ANY_VIEWS;
    return row_bits % GPUMAT_ALIGNED_BYTES == 0 ? GPUMAT_ALIGNED_VIEWS : GPUMAT_UNIT_VIEWS;
}

static gpumat_status check_view(const launch_binding *binding, const kernel_slot *slot,
                                const gpumat_array *array)
{
    const char *label = label_of(binding, slot);
    GPUMAT_TRY(slot->is_writable ? array_check_output(binding->stream, array, label, "the array")
                                 : array_check_input(binding->stream, array, label, "the array"));
    if (array->dtype != slot->dtype)
        return REFUSE(binding, slot, "it takes elements of %s (%s), but the array holds %s",
                      slot->type_name, gpumat_dtype_name(slot->dtype),
                      gpumat_dtype_name(array->dtype));
    if (array->item_bytes != slot->item_bytes)
        return REFUSE(binding, slot,
                      "%s is %u bytes in the kernel, but the array's elements are %zu; the two "
                      "layouts differ",
                      slot->type_name, slot->item_bytes, array->item_bytes);
    if (array->shape.rank != slot->rank)
        return REFUSE(binding, slot, "it takes rank %d, but the array has rank %d, with shape %s",
                      slot->rank, array->shape.rank, describe_shape(array->shape).text);
    const uint64_t excess_bytes = address_bits(array) & (slot->alignment_bytes - 1);
    if (excess_bytes != 0)
        return REFUSE(binding, slot,
                      "%s must be aligned to %u bytes, but the array starts %" PRIu64 " past that",
                      slot->type_name, slot->alignment_bytes, excess_bytes);
    return GPUMAT_OK;
}

/* For a message about the view of an earlier operand. */
static const char *name_of_operand(const launch_binding *binding, const command_operand *operand)
{
    const kernel_slot *slot = binding->kernel->signature->slots;
    while (slot->kind != GPUMAT_SLOT_VIEW || slot->at != operand->offset_at) slot++;
    return slot->name;
}

static gpumat_status check_overlap(const launch_binding *binding, const kernel_slot *slot,
                                   const gpumat_array *array)
{
    for (uint32_t i = 0; i < binding->operand_count; i++) {
        const command_operand *earlier = &binding->operands[i];
        if ((slot->is_writable || earlier->is_written) && !earlier->is_fault_record &&
            gpumat_array_overlap(earlier->view, array) == GPUMAT_PARTLY)
            return REFUSE(binding, slot,
                          "it partly overlaps '%s', and one of them is written; copy one first",
                          name_of_operand(binding, earlier));
    }
    return GPUMAT_OK;
}

static gpumat_status bind_view(launch_binding *binding, const kernel_slot *slot,
                               const gpumat_arg *arg)
{
    if (arg->kind != GPUMAT_ARG_ARRAY) return refuse_kind(binding, slot, arg, "an array");
    const gpumat_array *array = arg->as.array;
    if (array == &the_fault_record) {
        binding->operands[binding->operand_count++] = fault_operand();
        return GPUMAT_OK;
    }
    GPUMAT_TRY(check_view(binding, slot, array));
    GPUMAT_TRY(check_overlap(binding, slot, array));

    block_view *view = (block_view *)(binding->block.bytes + slot->at);
    view->offset_bytes = (int64_t)array->offset_bytes;
    view->fault_subject =
        binding->kernel->labels[slot - binding->kernel->signature->slots].fault_subject;
    for (int32_t axis = 0; axis < slot->rank; axis++) {
        view->axes[axis] = array->shape.extent[axis];
        view->axes[slot->rank + axis] = array->stride[axis];
    }

    /* Member by member: gcc copies a whole struct through the stack, which stalls for 20 ns. */
    command_operand *operand = &binding->operands[binding->operand_count++];
    *operand = (command_operand){0};
    operand->storage = array->storage;
    operand->offset_bytes = array->offset_bytes;
    operand->is_written = slot->is_writable;
    operand->view = array;
    operand->alignment_bytes = slot->alignment_bytes;
    operand->offset_at = slot->at; /* the offset comes first */

    const view_specialisation allowed = allowed_by(array);
    if (allowed < binding->allowed) binding->allowed = allowed;
    return GPUMAT_OK;
}

/* ---- Scalars and structs ---- */

static gpumat_status note_variable(launch_binding *binding, const char *name, gpumat_dtype dtype,
                                   uint32_t at)
{
    if (!name) return GPUMAT_OK;
    if (binding->variable_count == GPUMAT_MAX_ARGUMENTS)
        return fail_with(GPUMAT_UNSUPPORTED, "a launch can name only %d scalars",
                         GPUMAT_MAX_ARGUMENTS);
    binding->variables[binding->variable_count++] = (command_variable){name, dtype, at};
    return GPUMAT_OK;
}

gpumat_status binding_store(launch_binding *binding, const gpumat_arg *scalar, gpumat_dtype dtype,
                            uint32_t at)
{
    GPUMAT_TRY(scalar_store(scalar, dtype, binding->block.bytes + at));
    return note_variable(binding, scalar->name, dtype, at);
}

static gpumat_status bind_scalar(launch_binding *binding, const kernel_slot *slot,
                                 const gpumat_arg *arg)
{
    if (arg->kind != GPUMAT_ARG_SCALAR) return refuse_kind(binding, slot, arg, "a scalar");
    const gpumat_status status = binding_store(binding, arg, slot->dtype, slot->at);
    if (status != GPUMAT_OK) error_prefix("%s: ", label_of(binding, slot));
    return status;
}

static gpumat_status bind_value(launch_binding *binding, const kernel_slot *slot,
                                const gpumat_arg *arg)
{
    if (arg->kind != GPUMAT_ARG_VALUE) return refuse_kind(binding, slot, arg, "a GPUMAT_VALUE");
    if (!arg->as.value.data) return REFUSE(binding, slot, "the value's data is %s", "NULL");
    if (arg->as.value.size_bytes != slot->bytes)
        return REFUSE(binding, slot,
                      "it is %u bytes in the kernel, but the value is %zu; the two layouts differ",
                      slot->bytes, arg->as.value.size_bytes);
    memcpy(binding->block.bytes + slot->at, arg->as.value.data, slot->bytes);
    /* Built-ins pass a scalar as its bits, where one kernel serves every type of that size. */
    if (gpumat_dtype_bytes(arg->dtype) == slot->bytes)
        GPUMAT_TRY(note_variable(binding, arg->name, arg->dtype, slot->at));

    const kernel_slot *slots = binding->kernel->signature->slots;
    for (uint32_t members = slot->member_count; members > 0; members--)
        members += slots[binding->next_slot++].member_count;
    return GPUMAT_OK;
}

static gpumat_status bind_each(launch_binding *binding, gpumat_args args);

static gpumat_status bind_struct(launch_binding *binding, const kernel_slot *slot,
                                 const gpumat_arg *arg)
{
    if (arg->kind == GPUMAT_ARG_VALUE && !slot->holds_views) return bind_value(binding, slot, arg);
    if (arg->kind != GPUMAT_ARG_STRUCT)
        return refuse_kind(binding, slot, arg,
                           slot->holds_views ? "a GPUMAT_STRUCT, since it holds views"
                                             : "a GPUMAT_VALUE or a GPUMAT_STRUCT");
    GPUMAT_REQUIRE(label_of(binding, slot), arg->as.members.items);
    const size_t given = arg->as.members.count;
    if (given != slot->member_count)
        return REFUSE(binding, slot, "%s has %u members, but was given %zu", slot->type_name,
                      slot->member_count, given);
    return bind_each(binding, arg->as.members);
}

static gpumat_status bind_each(launch_binding *binding, gpumat_args args)
{
    for (size_t i = 0; i < args.count; i++) {
        const kernel_slot *slot = &binding->kernel->signature->slots[binding->next_slot++];
        switch (slot->kind) {
        case GPUMAT_SLOT_VIEW: GPUMAT_TRY(bind_view(binding, slot, &args.items[i])); break;
        case GPUMAT_SLOT_SCALAR: GPUMAT_TRY(bind_scalar(binding, slot, &args.items[i])); break;
        case GPUMAT_SLOT_STRUCT: GPUMAT_TRY(bind_struct(binding, slot, &args.items[i])); break;
        case GPUMAT_SLOT_BYTES: GPUMAT_TRY(bind_value(binding, slot, &args.items[i])); break;
        }
    }
    return GPUMAT_OK;
}

/* ---- The whole list ---- */

static gpumat_status refuse_count(const kernel_signature *signature, size_t given)
{
    gpumat_error_format(error_slot(), GPUMAT_INVALID, "kernel '%s' takes %u argument%s (",
                        signature->name, signature->parameter_count,
                        signature->parameter_count == 1 ? "" : "s");
    for (uint32_t i = 0; i < signature->slot_count - (signature->sites ? 2 : 0); i++)
        if (!strchr(signature->slots[i].name, '.'))
            error_append("%s%s", i > 0 ? ", " : "", signature->slots[i].name);
    error_append("), but was given %zu", given);
    return GPUMAT_INVALID;
}

gpumat_status binding_begin(launch_binding *binding, const gpumat_stream *stream,
                            const gpumat_kernel *kernel, gpumat_args args)
{
    GPUMAT_TRY(stream_check(stream, "launch"));
    GPUMAT_REQUIRE("launch", kernel);
    if (args.count > 0) GPUMAT_REQUIRE("launch", args.items);
    const gpumat_runtime *owner = kernel->module->resource.runtime;
    if (owner != stream->runtime)
        GPUMAT_TRY(runtime_check_same(stream->runtime, owner, "launch", "the kernel"));

    binding->stream = stream;
    binding->kernel = kernel;
    binding->allowed = GPUMAT_ALIGNED_VIEWS;
    binding->next_slot = binding->operand_count = binding->variable_count = 0;
    return GPUMAT_OK;
}

gpumat_status binding_fill(launch_binding *binding, gpumat_args args)
{
    const kernel_signature *signature = binding->kernel->signature;
    if (args.count != signature->parameter_count) return refuse_count(signature, args.count);
    memset(binding->block.bytes, 0, signature->block_bytes);
    GPUMAT_TRY(bind_each(binding, args));
    if (!signature->sites) return GPUMAT_OK;
    return bind_each(binding, GPUMAT_ARGS(fault_record_arg(), binding->kernel->report_subject));
}

stream_command binding_command(const launch_binding *binding, uint32_t value_bytes,
                               uint32_t argument_count)
{
    gpumat_module *module = binding->kernel->module;
    stream_command command; /* zeroing its union would be a tenth of a small launch */
    command.kind = GPUMAT_COMMAND_LAUNCH;
    command.name = binding->kernel->name;
    command.code = &module->resource;
    command.operands = binding->operands;
    command.operand_count = binding->operand_count;
    command.values = binding->block.bytes;
    command.value_bytes = value_bytes;
    command.variables = binding->variables;
    command.variable_count = binding->variable_count;
    command.arguments = binding->arguments;
    command.argument_count = argument_count;
    command.launch.shared_bytes = 0;
    command.launch.stack_bytes = 0;
    /* Only a debug build has no idle vector lanes to raise false exceptions. */
    command.launch.may_trap = module->flags & GPUMAT_COMPILE_DEBUG &&
                              module->resource.runtime->target.execution == GPUMAT_EXECUTION_RANGE;
    return command;
}
