#include "library.h"

#include "harness/bench.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* SciPy's build of OpenBLAS puts a prefix on its names. */
bench_function *bench_find(const char *name)
{
    const char *path = getenv("BENCH_LIBRARY");
    if (!path) bench_fail("BENCH_LIBRARY must name a library");
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    if (!library) bench_fail("%s", dlerror());
    char prefixed[64];
    (void)snprintf(prefixed, sizeof prefixed, "scipy_%s", name);
    void *found = dlsym(library, prefixed);
    if (!found) found = dlsym(library, name);
    if (!found) bench_fail("%s has no %s", path, name);
    bench_function *function;
    memcpy(&function, &found, sizeof function);
    return function;
}
