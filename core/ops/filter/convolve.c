/* gpumat_convolve and gpumat_correlate, and their plans. */
#include "base/options.h"
#include "ops/filter/pass.h"
#include "ops/plan.h"

#include <stdio.h>
#include <string.h>

static gpumat_status filter_once(filter_request request, gpumat_stream *stream,
                                 const gpumat_array *input, const gpumat_array *filter,
                                 const gpumat_filter_options *options, const gpumat_array *output)
{
    GPUMAT_TRY(stream_check(stream, request.operation));
    GPUMAT_TRY(options_read(request.operation, options, &request.options, sizeof request.options));
    GPUMAT_TRY(filter_read_taps(&request, stream, filter));
    GPUMAT_TRY(filter_read_images(&request, stream, input, output));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    const filter_pass pass = filter_pass_of(&request, input, filter, output);
    bool is_native;
    return filter_run(stream, &pass, &is_native);
}

gpumat_status gpumat_convolve(gpumat_stream *stream, const gpumat_array *input,
                              const gpumat_array *filter, const gpumat_filter_options *options,
                              gpumat_array *output)
{
    const filter_request request = {.operation = "convolve"};
    return filter_once(request, stream, input, filter, options, output);
}

gpumat_status gpumat_correlate(gpumat_stream *stream, const gpumat_array *input,
                               const gpumat_array *filter, const gpumat_filter_options *options,
                               gpumat_array *output)
{
    const filter_request request = {.operation = "correlate", .correlates = true};
    return filter_once(request, stream, input, filter, options, output);
}

/* ---- Plans ---- */

typedef struct convolve_plan {
    gpumat_plan base;
    filter_request request;
    gpumat_array input, filter, output; /* models */
    workspace_arena run_arena;
} convolve_plan;

static void destroy(gpumat_plan *base)
{
    (void)arena_release(&((convolve_plan *)base)->run_arena, GPUMAT_OK);
}

static const plan_vtable kind = {"convolve", sizeof(convolve_plan), destroy};

static gpumat_status queue(gpumat_stream *stream, convolve_plan *plan, const gpumat_array *input,
                           const gpumat_array *filter, const gpumat_array *output)
{
    const filter_pass pass = filter_pass_of(&plan->request, input, filter, output);
    arena_relay relay;
    return filter_run(arena_relay_begin(&relay, &plan->run_arena, stream), &pass,
                      &plan->base.info.is_native);
}

static gpumat_status queue_models(gpumat_stream *stream, gpumat_plan *base)
{
    convolve_plan *plan = (convolve_plan *)base;
    return queue(stream, plan, &plan->input, &plan->filter, &plan->output);
}

static void explain(convolve_plan *plan)
{
    gpumat_plan_info *info = &plan->base.info;
    const filter_pass pass =
        filter_pass_of(&plan->request, &plan->input, &plan->filter, &plan->output);
    copy_string(info->route, sizeof info->route, filter_takes_fft(&pass) ? "fft" : "direct");
    if (plan->request.options.method != GPUMAT_FILTER_AUTO)
        copy_string(info->reason, sizeof info->reason, "the spec chose the method");
    else
        (void)snprintf(info->reason, sizeof info->reason,
                       "by FFT it is estimated to take %.2g times as long as directly",
                       filter_fft_cost(&pass) / filter_direct_cost(&pass));
}

static gpumat_status build(convolve_plan *plan, const gpumat_convolve_spec *spec)
{
    filter_request *request = &plan->request;
    *request = (filter_request){.operation = kind.operation,
                                .correlates = spec->correlates,
                                .options = {.edge = spec->edge,
                                            .size = spec->size,
                                            .method = spec->method,
                                            .constant = spec->constant}};
    memcpy(request->options.origin, spec->origin, sizeof spec->origin);
    plan->run_arena = plan_arena(&plan->base);
    GPUMAT_TRY(plan_model(&plan->base, &spec->input, "input", &plan->input));
    GPUMAT_TRY(plan_model(&plan->base, &spec->filter, "filter", &plan->filter));
    GPUMAT_TRY(plan_model(&plan->base, &spec->output, "output", &plan->output));
    const gpumat_stream *stream = plan->base.runtime->default_stream;
    GPUMAT_TRY(filter_read_taps(request, stream, &plan->filter));
    GPUMAT_TRY(filter_read_images(request, stream, &plan->input, &plan->output));
    copy_string(plan->base.info.route, sizeof plan->base.info.route, "direct");
    if (gpumat_array_count(&plan->output) == 0) return GPUMAT_OK;
    explain(plan);
    return plan_dry_run(&plan->base, queue_models);
}

gpumat_status gpumat_convolve_plan(gpumat_runtime *runtime, const gpumat_convolve_spec *spec,
                                   gpumat_plan **out_plan)
{
    GPUMAT_REQUIRE_OUT("convolve", out_plan);
    GPUMAT_REQUIRE("convolve", spec);
    gpumat_convolve_spec known;
    GPUMAT_TRY(options_read("convolve", spec, &known, sizeof known));
    gpumat_plan *plan;
    GPUMAT_TRY(plan_create(runtime, &kind, &plan));
    const gpumat_status status = build((convolve_plan *)plan, &known);
    if (status == GPUMAT_OK)
        *out_plan = plan;
    else
        gpumat_plan_destroy(plan);
    return status;
}

gpumat_status gpumat_convolve_run(gpumat_stream *stream, gpumat_plan *plan,
                                  const gpumat_array *input, const gpumat_array *filter,
                                  gpumat_array *output)
{
    GPUMAT_TRY(plan_begin(stream, plan, &kind));
    convolve_plan *planned = (convolve_plan *)plan;
    GPUMAT_TRY(plan_check_array(stream, plan, &planned->input, input, "input", false));
    GPUMAT_TRY(plan_check_array(stream, plan, &planned->filter, filter, "filter", false));
    GPUMAT_TRY(plan_check_array(stream, plan, &planned->output, output, "output", true));
    if (gpumat_array_count(output) == 0) return GPUMAT_OK;
    const bool spoils_input = gpumat_array_overlap(input, output) != GPUMAT_APART;
    if (spoils_input || gpumat_array_overlap(filter, output) != GPUMAT_APART)
        return fail_with(GPUMAT_INVALID,
                         "convolve: output overlaps %s, which a plan does not allow",
                         spoils_input ? "input" : "filter");
    return plan_end(stream, plan, queue(stream, planned, input, filter, output));
}
