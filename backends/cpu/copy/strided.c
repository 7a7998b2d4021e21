#include "copy/strided.h"

#include "arithmetic.h"
#include "pool.h"
#include "stream.h"

#include <stdalign.h>
#include <string.h>

enum {
    BLOCK_ITEMS = 256, /* passed from stage to stage */
    SMALL_ITEMS = 4096
};

typedef struct tiled_job {
    const cpu_strided_loop *job;
    cpu_tiles tiles;
} tiled_job;

static void run_stages(const cpu_strided_loop *job, char *const *runs, int64_t count)
{
    const uint32_t operand_count = job->loop.operand_count;
    if (job->stage_count == 1) {
        job->stages[0](runs[0], operand_count > 1 ? runs[1] : (const void *)job->constant,
                       operand_count > 2 ? runs[2] : NULL, count);
        return;
    }
    alignas(CPU_LINE_BYTES) uint64_t between[CPU_MAX_STAGES - 1][BLOCK_ITEMS];
    for (int64_t at = 0; at < count; at += BLOCK_ITEMS) {
        const void *values = runs[1] + at * job->operands[1].item_bytes;
        for (int i = 0; i < job->stage_count; i++) {
            void *made = i < job->stage_count - 1 ? (void *)between[i]
                                                  : runs[0] + at * job->operands[0].item_bytes;
            job->stages[i](made, values, NULL, cpu_min(BLOCK_ITEMS, count - at));
            values = made;
        }
    }
}

static void run_tiles(void *context, int64_t begin, int64_t end, uint32_t worker)
{
    (void)worker;
    const tiled_job *tiled = context;
    cpu_tile_cursor cursor;
    cpu_tiles_begin(&cursor, &tiled->tiles, begin, end);
    if (tiled->job->stage_count == 0)
        cpu_tiles_copy(&cursor);
    else
        for (int64_t count; (count = cpu_tiles_next(&cursor)) > 0;)
            run_stages(tiled->job, cursor.runs, count);
}

static bool is_one_small_run(const cpu_strided_loop *job)
{
    if (job->loop.rank != 1 || job->loop.extent[0] > SMALL_ITEMS) return false;
    for (uint32_t i = 0; i < job->loop.operand_count; i++)
        if (job->operands[i].stride_bytes[0] != job->operands[i].item_bytes) return false;
    return true;
}

static void run_job(void *given)
{
    cpu_strided_loop *job = given;
    const cpu_operand *operands = job->loop.operands = job->operands;
    if (!is_one_small_run(job)) {
        tiled_job tiled;
        tiled.job = job;
        cpu_tiles_cut(&tiled.tiles, &job->loop);
        const uint32_t threads =
            cpu_threads_for(job->loop.device->threads, (double)tiled.tiles.loop_bytes / 48);
        cpu_parallel_for(threads, tiled.tiles.count,
                         cpu_divide_up(tiled.tiles.count, 32 * (int64_t)threads), run_tiles,
                         &tiled);
    } else if (job->stage_count == 0) {
        memmove(operands[0].data, operands[1].data,
                (size_t)(job->loop.extent[0] * operands[0].item_bytes));
    } else {
        run_stages(job, (char *[]){operands[0].data, operands[1].data, operands[2].data},
                   job->loop.extent[0]);
    }
}

gpumat_status cpu_strided_submit(void *stream, cpu_strided_loop *job, gpumat_error *error)
{
    job->loop.output_count = 1;
    return cpu_stream_submit(stream, run_job, job, sizeof *job, error);
}
