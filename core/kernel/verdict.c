#include "kernel/verdict.h"

#include "kernel/cache.h"
#include "runtime/allocator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The runtime's attachment is a list of these, which grows under its lock. */
typedef struct record {
    struct record *next;
    const char *title, *subject;
    uint64_t form;
    proof_verdict verdict;
} record;

static void destroy_records(void *first)
{
    for (record *each = first, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

/* Gives the claim's record, which is the one offered, or NULL, if it had none. */
static const record *find_or_keep(gpumat_runtime *runtime, const proof_claim *claim,
                                  record *offered)
{
    runtime_attachment *list = &runtime->attachments[GPUMAT_ATTACHED_VERDICTS];
    pthread_mutex_lock(&runtime->lock);
    const record *found = list->state;
    while (found && (found->form != claim->form || found->title != claim->title ||
                     found->subject != claim->subject))
        found = found->next;
    if (!found && offered) {
        offered->next = list->state;
        *list = (runtime_attachment){offered, destroy_records};
    }
    pthread_mutex_unlock(&runtime->lock);
    return found ? found : offered;
}

/* The plugin's file counts too, since its use of a library is as much on trial as the library. */
static gpumat_digest key_of(const gpumat_runtime *runtime, const proof_claim *claim)
{
    struct stat plugin = {0};
    (void)stat(runtime->plugin->info.plugin_path, &plugin);
    const gpumat_device_info *device = runtime->info;
    const char *const texts[] = {
        "verdict",    gpumat_version(),     device->backend,
        device->name, device->architecture, runtime->opened.driver_identity,
        claim->title, claim->subject};
    gpumat_hasher hasher = gpumat_hasher_begin();
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) hasher_add_string(&hasher, texts[i]);
    hasher_add_number(&hasher, (uint64_t)device->index);
    hasher_add_number(&hasher, (uint64_t)plugin.st_size);
    hasher_add_number(&hasher, (uint64_t)plugin.st_mtime);
    hasher_add_number(&hasher, claim->form);
    return gpumat_hasher_end(&hasher);
}

/* An entry of the cache is the reason with its NUL, so a lone NUL for a right answer. */
static gpumat_status recall_or_examine(gpumat_runtime *runtime, const proof_claim *claim,
                                       proof_verdict *verdict)
{
    const runtime_settings *settings = &runtime->settings;
    const gpumat_digest key = key_of(runtime, claim);
    gpumat_binary entry;
    if (settings->cache_dir && cache_find(settings, &key, &entry)) {
        (void)snprintf(verdict->reason, sizeof verdict->reason, "%.*s", (int)entry.size_bytes,
                       (const char *)entry.data);
        verdict->outcome = verdict->reason[0] ? PROOF_WRONG : PROOF_RIGHT;
        free(entry.data);
        return GPUMAT_OK;
    }
    GPUMAT_TRY(claim->examine(claim->context, verdict));
    if (settings->cache_dir && (verdict->outcome == PROOF_RIGHT || verdict->outcome == PROOF_WRONG))
        cache_store(settings, &key, &(gpumat_binary){verdict->reason, strlen(verdict->reason) + 1});
    return GPUMAT_OK;
}

static void announce(const gpumat_runtime *runtime, const record *news)
{
    const proof_outcome outcome = news->verdict.outcome;
    if (outcome == PROOF_RIGHT) return;
    log_message(&runtime->settings.logger,
                outcome == PROOF_UNTRIED ? GPUMAT_LOG_WARNING : GPUMAT_LOG_ERROR, "proof",
                "%s; it is turned off on %s", news->verdict.reason, describe_runtime(runtime).text);
}

gpumat_status proof_judge(gpumat_runtime *runtime, const proof_claim *claim,
                          const proof_verdict **out_verdict)
{
    const record *kept = find_or_keep(runtime, claim, NULL);
    if (!kept) {
        record *fresh = malloc(sizeof *fresh);
        if (!fresh) return fail_with(GPUMAT_NO_MEMORY, "no host memory to try %s", claim->title);
        *fresh = (record){.title = claim->title, .subject = claim->subject, .form = claim->form};
        const gpumat_status status = recall_or_examine(runtime, claim, &fresh->verdict);
        kept = status == GPUMAT_OK ? find_or_keep(runtime, claim, fresh) : NULL;
        if (kept == fresh)
            announce(runtime, fresh);
        else
            free(fresh);
        if (!kept) return status;
    }
    *out_verdict = &kept->verdict;
    return GPUMAT_OK;
}

/* ---- Running a known problem ---- */

static gpumat_status round_trip(const gpumat_runtime *runtime, const gpumat_copy_request *up,
                                proof_work *work, void *context)
{
    const gpumat_backend *backend = &runtime->backend;
    void *device = runtime->opened.device, *stream = NULL;
    gpumat_error *error = error_slot(), later;
    gpumat_copy_request down = *up;
    down.direction = GPUMAT_DEVICE_TO_HOST, down.source = up->target, down.target = up->source;

    GPUMAT_TRY(backend->stream_create(device, false, NULL, &stream, error));
    gpumat_status queued = backend->copy(device, stream, up, error);
    if (queued == GPUMAT_OK) queued = work(context, stream, up->target.handle, error);
    if (queued == GPUMAT_OK) queued = backend->copy(device, stream, &down, error);
    const gpumat_status done = backend->sync(device, stream, queued == GPUMAT_OK ? error : &later);
    backend->stream_destroy(device, stream);
    return queued == GPUMAT_OK ? done : queued;
}

/* The block is the allocator's, since freeing device memory would wait for every stream. */
gpumat_status proof_run(gpumat_runtime *runtime, void *host, uint64_t bytes, uint64_t spare_bytes,
                        proof_work *work, void *context)
{
    device_storage *block = NULL;
    GPUMAT_TRY(block_acquire(runtime, runtime->first_allocator, bytes + spare_bytes, 0, &block));
    const gpumat_copy_request up = {
        sizeof up, GPUMAT_HOST_TO_DEVICE, {host, 0}, {block->handle, 0}, bytes, 1, bytes, bytes};
    const gpumat_status status = round_trip(runtime, &up, work, context);
    storage_release(block);
    return status;
}
