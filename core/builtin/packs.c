#include "builtin/packs.h"

#include "base/file.h"
#include "kernel/pack/load.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct pack_path {
    char text[sizeof((gpumat_backend_info *)0)->plugin_path + sizeof "-preferred.pack"];
} pack_path;

static pack_path beside_plugin(const gpumat_runtime *runtime, const char *ending)
{
    const char *plugin_path = runtime->plugin->info.plugin_path;
    pack_path path;
    (void)snprintf(path.text, sizeof path.text, "%.*s%s",
                   (int)(strlen(plugin_path) - strlen(".so")), plugin_path, ending);
    return path;
}

static gpumat_status open_pack(const char *path, builtin_pack *pack)
{
    if (pack->bytes.data) return GPUMAT_OK;
    gpumat_status status = file_read(path, GPUMAT_MAX_PACK_BYTES, &pack->bytes);
    if (status == GPUMAT_OK) status = pack_open(pack->bytes.data, pack->bytes.length, &pack->start);
    if (status != GPUMAT_OK) text_free(&pack->bytes);
    return status;
}

/* A pack may have been made with GM_SCALAR, which changes no result. */
static bool is_same_source(const char *packed, const char *own)
{
    static const char scalar[] = "#define GM_SCALAR";
    if (strcmp(packed, own) == 0) return true;
    return strncmp(packed, scalar, strlen(scalar)) == 0 &&
           strcmp(packed + strlen(scalar), own) == 0;
}

static gpumat_status supply(const char *path, builtin_pack *pack, gpumat_module *module)
{
    GPUMAT_TRY(open_pack(path, pack));
    pack_reader reader = pack->start;
    module_record record;
    const bool is_found = pack_find(&reader, module->title, &record) == GPUMAT_OK;

    text_buffer source = {0};
    gpumat_status status = program_flatten(module->program, &source);
    if (status == GPUMAT_OK && !(is_found && is_same_source(record.source, source.data)))
        status = fail_with(GPUMAT_BAD_FORMAT, "it belongs to another build of gpumat");
    text_free(&source);
    return status == GPUMAT_OK ? pack_supply(reader, &record, module) : status;
}

static bool has_packed_code(const gpumat_module *module)
{
    return module->packed[GPUMAT_ANY_VIEWS].data != NULL;
}

/* Such a pack may well be missing, or lack the instance. */
static bool supply_preferred(builtin_pack *pack, gpumat_module *module)
{
    const pack_path path = beside_plugin(module->resource.runtime, "-preferred.pack");
    return access(path.text, F_OK) == 0 && supply(path.text, pack, module) == GPUMAT_OK &&
           has_packed_code(module);
}

bool builtin_packs_supply(builtin_packs *packs, gpumat_module *module)
{
    const gpumat_runtime *runtime = module->resource.runtime;
    if (supply_preferred(&packs->preferred, module)) return true;
    if (runtime->info->has_compiler) return false;

    const pack_path fallback = beside_plugin(runtime, ".pack");
    if (supply(fallback.text, &packs->fallback, module) != GPUMAT_OK) {
        error_prefix("the built-in pack '%s' cannot be used instead: ", fallback.text);
        free(module->advice);
        module->advice = strdup(gpumat_last_error()->message);
    }
    return has_packed_code(module);
}

void builtin_packs_free(builtin_packs *packs)
{
    text_free(&packs->preferred.bytes);
    text_free(&packs->fallback.bytes);
}
