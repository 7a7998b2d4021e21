/* An element's slot is found from an edge that is next to it, on one side or the other. What lies
 * above the bins is given the last edge, and NaN and what lies below them the first. */
#include "ops/histogram/kernels.h"
#include "simd/real.h"

static void estimate_edges(int32_t *restrict nearby, const real *elements, int64_t count,
                           const real *edges, const gpumat_histogram_descriptor *work)
{
    const real low = (real)work->low, scale = (real)work->scale;
    const real top = edges[work->bins], bins = (real)work->bins, last_bin = bins - 1;
    for (int64_t k = 0; k < count; k++) {
        real place = (elements[k] - low) * scale + (real)0.5;
        place = place > 0 ? place : 0;
        place = place < last_bin ? place : last_bin;
        nearby[k] = (int32_t)(elements[k] > top ? bins : place);
    }
}

/* All the searches take each step together, so that none waits for its last load. */
static void search_edges(int64_t *restrict nearby, const real *elements, int64_t count,
                         const real *edges, int64_t bins)
{
    memset(nearby, 0, (size_t)count * sizeof *nearby);
    for (int64_t left = bins; left > 1; left -= left / 2)
        for (int64_t k = 0; k < count; k++)
            nearby[k] += -(int64_t)(edges[nearby[k] + left / 2] <= elements[k]) & left / 2;
    for (int64_t k = 0; k < count; k++) nearby[k] = elements[k] > edges[bins] ? bins : nearby[k];
}

SPECIALISED void count_one(int64_t *slots, const real *edges, int64_t edge, real element)
{
    slots[edge + (element >= edges[edge])]++;
}

static void count_block(cpu_tables tables, const void *given, int64_t count, const void *edges,
                        const gpumat_histogram_descriptor *work)
{
    const real *elements = given;
    if (work->scale == 0) {
        int64_t nearby[CPU_HISTOGRAM_BLOCK];
        search_edges(nearby, elements, count, edges, work->bins);
        for (int64_t k = 0; k < count; k++)
            count_one(tables.slots[k % CPU_HISTOGRAM_TURNS], edges, nearby[k], elements[k]);
        return;
    }
    int32_t nearby[CPU_HISTOGRAM_BLOCK];
    estimate_edges(nearby, elements, count, edges, work);
    int64_t k = 0;
    for (; k + CPU_HISTOGRAM_TURNS <= count; k += CPU_HISTOGRAM_TURNS) {
        UNROLLED
        for (int turn = 0; turn < CPU_HISTOGRAM_TURNS; turn++)
            count_one(tables.slots[turn], edges, nearby[k + turn], elements[k + turn]);
    }
    for (; k < count; k++) count_one(tables.slots[0], edges, nearby[k], elements[k]);
}

const cpu_histogram_kernels BY_TYPE(SIMD(cpu_histogram_f32),
                                    SIMD(cpu_histogram_f64)) = {count_block};
