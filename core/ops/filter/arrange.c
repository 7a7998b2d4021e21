#include "ops/filter/arrange.h"

#include "base/checked.h"

#include <string.h>

enum { MOST_CHANNELS = 16 }; /* a longer last axis with no taps is better taken as the columns */

typedef struct pass_axis {
    int64_t inputs, outputs, taps, before;
    int64_t input_elems, output_elems, tap_elems;
    const gpumat_array *line;
} pass_axis;

typedef struct axis_list {
    pass_axis axes[GPUMAT_MAX_RANK];
    int32_t count;
} axis_list;

static const pass_axis unused = {.inputs = 1, .outputs = 1, .taps = 1};

/* The axes that have more than one position, by falling stride. */
static axis_list list_axes(const filter_pass *pass)
{
    axis_list list = {.count = 0};
    for (int32_t i = 0; i < pass->input.shape.rank; i++) {
        const pass_axis axis = {.inputs = pass->input.shape.extent[i],
                                .outputs = pass->output.shape.extent[i],
                                .taps = pass->filter.shape.extent[i],
                                .before = pass->before[i],
                                .input_elems = pass->input.stride[i],
                                .output_elems = pass->output.stride[i],
                                .tap_elems = pass->filter.stride[i],
                                .line = pass->lines ? pass->lines[i] : NULL};
        if (axis.taps == 1 && axis.inputs == 1) continue;
        int32_t at = list.count++;
        for (; at > 0 && abs_i64(list.axes[at - 1].input_elems) < abs_i64(axis.input_elems); at--)
            list.axes[at] = list.axes[at - 1];
        list.axes[at] = axis;
    }
    return list;
}

static pass_axis take(axis_list *list, int32_t at)
{
    const pass_axis taken = list->axes[at];
    list->count--;
    memmove(&list->axes[at], &list->axes[at + 1], (size_t)(list->count - at) * sizeof taken);
    return taken;
}

static void merge_batches(axis_list *list)
{
    for (int32_t at = list->count - 1; at > 0; at--) {
        const pass_axis *outer = &list->axes[at - 1];
        pass_axis *inner = &list->axes[at];
        if (outer->taps > 1 || inner->taps > 1 ||
            outer->input_elems != inner->inputs * inner->input_elems ||
            outer->output_elems != inner->outputs * inner->output_elems)
            continue;
        inner->inputs = inner->outputs = inner->inputs * outer->inputs;
        (void)take(list, at - 1);
    }
}

/* The innermost axis with taps, or else the innermost. */
static pass_axis take_next(axis_list *list)
{
    for (int32_t at = list->count - 1; at >= 0; at--)
        if (list->axes[at].taps > 1) return take(list, at);
    return list->count > 0 ? take(list, list->count - 1) : unused;
}

bool filter_arrange(const filter_pass *pass, arranged_pass *out_arranged)
{
    axis_list list = list_axes(pass);
    merge_batches(&list);
    pass_axis axes[FILTER_RANK] = {unused, unused, unused, unused, unused};
    int32_t tapped = 0;
    for (int32_t at = 0; at < list.count; at++) tapped += list.axes[at].taps > 1;
    int32_t next = FILTER_COLUMNS;
    if (tapped > 0 && list.axes[list.count - 1].taps == 1) {
        if (list.axes[list.count - 1].inputs <= MOST_CHANNELS)
            axes[FILTER_CHANNELS] = take(&list, list.count - 1);
        else if (tapped < 3 && !pass->lines)
            axes[next--] = take(&list, list.count - 1);
    }
    while (next >= FILTER_BATCH) axes[next--] = take_next(&list);

    arranged_pass *a = out_arranged;
    *a = (arranged_pass){.input = pass->input, .output = pass->output, .filter = pass->filter};
    a->input.shape.rank = a->output.shape.rank = a->filter.shape.rank = FILTER_RANK;
    for (int32_t i = 0; i < FILTER_RANK; i++) {
        a->input.shape.extent[i] = axes[i].inputs, a->input.stride[i] = axes[i].input_elems;
        a->output.shape.extent[i] = axes[i].outputs, a->output.stride[i] = axes[i].output_elems;
        a->filter.shape.extent[i] = axes[i].taps, a->filter.stride[i] = axes[i].tap_elems;
        a->before[i] = axes[i].before;
        a->lines[i] = axes[i].line;
    }
    return list.count == 0;
}
