#include "ops/map/interpreter.h"

#include "arithmetic.h"

#include <string.h>

enum {
    LEAST_ITEMS = CPU_MAP_MULTIPLE_BYTES,
    BLOCK_BYTES = 4096,
    FETCHED_BLOCK_BYTES = 1024, /* more would leave memory idle while a block is worked on */
    PREFETCH_BYTES = 2048,
    PLACES_BYTES = 16 << 10
};

/* Its memory holds a pad for each operand, then the places, and then the registers. */
typedef struct interpreter {
    const cpu_program *program;
    int64_t multiple, block_items;
    uint64_t prefetched; /* a bit for each operand */
    char *pads, **registers;
} interpreter;

int64_t cpu_interpreter_bytes(const gpumat_map_descriptor *descriptor)
{
    const int64_t places = cpu_program_most_places(descriptor), operands = descriptor->walk_count;
    const int64_t bytes = operands * LEAST_ITEMS * 16 +
                          cpu_max(places * LEAST_ITEMS * 8, PLACES_BYTES) +
                          (operands + places) * (int64_t)sizeof(char *);
    return bytes > CPU_INTERPRETER_BYTES ? cpu_round_up(bytes, CPU_LINE_BYTES) : 0;
}

static void execute(const cpu_instruction *first, const cpu_instruction *end,
                    char *const *registers, int64_t count)
{
    for (const cpu_instruction *own = first; own < end; own++) {
        char *out = registers[own->result];
        if (own->kernel)
            own->kernel(out, registers[own->inputs[0]], registers[own->inputs[1]],
                        registers[own->inputs[2]], count);
        else
            own->cast(out, registers[own->inputs[0]], NULL, count);
    }
}

/* Lays out the memory, and runs the instructions that are the same for every element. */
static interpreter start(const cpu_program *program, const cpu_tiles *tiles, char *memory)
{
    const cpu_device *device = tiles->loop->device;
    /* A kernel on complex numbers counts in vectors of their parts. */
    const int64_t multiple = CPU_MAP_MULTIPLE_BYTES / cpu_min(program->narrowest_bytes, 4);
    const bool prefetches = program->place_count > 0 && tiles->loop_bytes > device->cached_bytes;
    int64_t items = (prefetches ? FETCHED_BLOCK_BYTES : BLOCK_BYTES) / program->widest_bytes;
    while (items > LEAST_ITEMS &&
           program->place_count * items * program->widest_bytes > PLACES_BYTES)
        items /= 2;
    items = cpu_min(items, (tiles->items + multiple - 1) & -multiple);

    const int64_t place_bytes =
        (items * program->widest_bytes + CPU_LINE_BYTES - 1) & -CPU_LINE_BYTES;
    char *places = memory + program->operand_count * LEAST_ITEMS * 16;
    char **registers = (char **)(places + program->place_count * place_bytes);
    registers[0] = NULL; /* which stands for the inputs that an instruction lacks */
    for (uint32_t i = 0; i < program->place_count; i++)
        registers[program->operand_count + i] = places + i * place_bytes;

    for (const cpu_instruction *own = program->instructions;
         own < program->instructions + program->uniform_count; own++) {
        if (own->input_count > 0)
            execute(own, own + 1, registers, items);
        else
            cpu_moves(device->simd)
                ->fill[__builtin_ctz(own->item_bytes)](registers[own->result], &own->bits, NULL,
                                                       items);
    }
    return (interpreter){.program = program,
                         .multiple = multiple,
                         .block_items = program->place_count > 0 ? items : tiles->items,
                         .prefetched = prefetches ? ~tiles->buffered : 0,
                         .pads = memory,
                         .registers = registers};
}

static void prefetch(const interpreter *in, int64_t at, int64_t count)
{
    for (uint32_t i = 0; i < in->program->operand_count; i++) {
        const int64_t bytes = in->program->item_bytes[i];
        if (in->prefetched >> i & 1)
            cpu_prefetch((uintptr_t)in->registers[i] + (uintptr_t)(PREFETCH_BYTES + at * bytes),
                         count * bytes);
    }
}

/* Memory works best if it is asked for a little at a time, while the processor is busy too. */
static void execute_prefetching(const interpreter *in, const cpu_instruction *own, int64_t count)
{
    char *const *registers = in->registers;
    for (int64_t at = 0; at < count; at += LEAST_ITEMS) {
        const int64_t items = cpu_min(LEAST_ITEMS, count - at), bytes = at * own->item_bytes;
        prefetch(in, at, items);
        own->kernel(registers[own->result] + bytes, registers[own->inputs[0]] + bytes,
                    registers[own->inputs[1]] + bytes, NULL, items);
    }
}

static void run_block(const interpreter *in, int64_t count)
{
    const cpu_program *program = in->program;
    const cpu_instruction *next = program->instructions + program->uniform_count;
    if (in->prefetched && program->slow_one) {
        execute(next, program->slow_one, in->registers, count);
        execute_prefetching(in, program->slow_one, count);
        next = program->slow_one + 1;
    } else if (in->prefetched) {
        prefetch(in, 0, count);
    }
    execute(next, program->instructions + program->count, in->registers, count);
}

static char *pad_of(const interpreter *in, uint32_t operand)
{
    return in->pads + operand * LEAST_ITEMS * 16;
}

/* Fewer elements than a kernel takes go by way of the pads. */
static void run_tail(const interpreter *in, char *const *runs, int64_t at, int64_t count)
{
    const cpu_program *program = in->program;
    for (uint32_t i = 0; i < program->operand_count; i++) {
        const int64_t bytes = program->item_bytes[i];
        char *pad = in->registers[i] = pad_of(in, i);
        if (i < program->output_count) continue;
        memset(pad, 0, (size_t)(in->multiple * bytes));
        memcpy(pad, runs[i] + at * bytes, (size_t)(count * bytes));
    }
    run_block(in, in->multiple);
    for (uint32_t i = 0; i < program->output_count; i++) {
        const int64_t bytes = program->item_bytes[i];
        memcpy(runs[i] + at * bytes, pad_of(in, i), (size_t)(count * bytes));
    }
}

static void run_tile(const interpreter *in, const cpu_tile_cursor *cursor, int64_t count)
{
    const cpu_program *program = in->program;
    const int64_t whole = count & -in->multiple;
    for (int64_t at = 0; at < whole; at += in->block_items) {
        for (uint32_t i = 0; i < program->operand_count; i++)
            in->registers[i] = cursor->runs[i] + at * program->item_bytes[i];
        run_block(in, cpu_min(in->block_items, whole - at));
    }
    if (whole < count) run_tail(in, cursor->runs, whole, count - whole);
}

void cpu_interpret(const cpu_program *program, const cpu_tiles *tiles, int64_t begin, int64_t end,
                   char *memory)
{
    const interpreter in = start(program, tiles, memory);
    cpu_tile_cursor cursor;
    cpu_tiles_begin(&cursor, tiles, begin, end);
    for (int64_t count; (count = cpu_tiles_next(&cursor)) > 0;) run_tile(&in, &cursor, count);
}
