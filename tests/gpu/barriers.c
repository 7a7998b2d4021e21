/* Which phases end in a barrier. That enough do is checked by every kernel's results. */
#include "gpu/support/driver.h"

#include <stdio.h>

static const char heading[] = "#define OWN gm_each_lane(g, t) gm_lane(v, t) = t;\n"
                              "#define LOAD gm_each_lane(g, t) gm_lane(v, t) = gm_at1(x, t);\n"
                              "#define STORE gm_each_lane(g, t) gm_at1(x, t) = gm_lane(v, t);\n"
                              "#define PUT gm_each_lane(g, t) *s = gm_lane(v, t);\n"
                              "#define GET gm_each_lane(g, t) gm_lane(v, t) += *s;\n"
                              "GM_FUNC void help(gm_group g, GM_PER_LANE(float, v)) { OWN }\n";

static const struct {
    const char *body;
    int barriers;
} cases[] = {
    {"OWN LOAD OWN", 0},
    {"LOAD PUT GET GET", 1},
    {"LOAD STORE", 1},
    {"OWN PUT OWN GET OWN PUT", 2},
    {"OWN for (int k = 0; k < 3; k++) { PUT GET }", 6},
    {"OWN for (int k = 0; k < 3; k++) { OWN GET }", 0},
    {"OWN for (int k = 0; k < 3; k++) { PUT if (k < 2) continue; OWN } GET", 5},
    {"OWN if (g.id == 0) { PUT } else { GET } GET", 1},
    {"OWN PUT if (g.id == 0) return; GET", 1},
    {"OWN PUT if (g.id == 0) GET", 1},
    {"help(g, v);", 1},
};

TEST(a_phase_has_a_barrier_only_before_what_may_conflict_with_it)
{
    char source[4096], name[16];
    size_t used = (size_t)snprintf(source, sizeof source, "%s", heading);
    for (size_t i = 0; i < LENGTH(cases); i++)
        used += (size_t)snprintf(source + used, sizeof source - used,
                                 "GM_KERNEL GM_LANES(1) void k%zu(gm_group g, GM_SHARED(float) s, "
                                 "GM_INOUT(float, 1) x) { GM_PER_LANE(float, v); %s }\n",
                                 i, cases[i].body);
    gpumat_module *module;
    OK(gpumat_module_compile(test_runtime(), source, NULL, &module));
    gpumat_array *x = counting_array(test_stream(), 1);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        gpumat_kernel *kernel;
        (void)snprintf(name, sizeof name, "k%zu", i);
        OK(gpumat_module_kernel(module, name, &kernel));
        const int64_t before = standin()->barrier_count();
        OK(gpumat_launch(test_stream(), kernel, GPUMAT_SHAPE(1), GPUMAT_ARGS(x)));
        OK(gpumat_stream_sync(test_stream()));
        const int64_t count = standin()->barrier_count() - before;
        EXPECT(count == cases[i].barriers, "%s: %lld barriers", cases[i].body, (long long)count);
    }
    gpumat_array_destroy(x);
    gpumat_module_destroy(module);
}
