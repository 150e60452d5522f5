#include "verify/lock.h"

#include "core/document.h"
#include "core/log.h"
#include "verify/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT "ferry-lock"
#define VERSION 1
#define MOST_ENTRIES 512 /* the oldest are dropped */

/* An empty file is one that a verify has just made, in order to lock it. */
static ferry_status read_lock(const char *path, json_t **root)
{
    struct stat about;
    if (stat(path, &about) == 0 && about.st_size == 0) {
        *root = json_pack("{ss si s[]}", "format", FORMAT, "version", VERSION, "verified");
        return FERRY_OK;
    }
    ferry_status status = ferry_document_read(path, FORMAT, VERSION, root);
    if (status == FERRY_OK && !json_is_array(json_object_get(*root, "verified"))) {
        json_decref(*root);
        return ferry_fail(FERRY_INVALID, "%s is damaged: it has no list \"verified\"", path);
    }
    return status;
}

/* A pass on the CPU device does not vouch for a GPU's bits. */
static void list_pairings(const json_t *entries, const char *hash, const char *device,
                          ferry_text *lines)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *kernels = json_object_get(entry, "kernels");
        if (ferry_document_says(entry, "kernel_hash", hash) &&
            (ferry_document_says(entry, "device", device) ||
             ferry_document_says(entry, "device", "gpu"))) {
            ferry_text_printf(lines, "%s,", ferry_document_get(entry, "pairing", ""));
            for (size_t j = 0; j < json_array_size(kernels); j++) {
                const char *name = json_string_value(json_array_get(kernels, j));
                ferry_text_printf(lines, "%s,", name ? name : "");
            }
            ferry_text_add(lines, "\n");
        }
    }
}

ferry_status ferry_lock_consult(const ferry_settings *settings, const ferry_kernel_file *file,
                                char **verified)
{
    const char *path = ferry_setting_text(settings, FERRY_SETTING_LOCK);
    const char *device = ferry_setting_text(settings, FERRY_SETTING_DEVICE);
    bool required = ferry_setting_on(settings, FERRY_SETTING_REQUIRE_VERIFIED);
    if (!file->path) {
        return ferry_setting_refuse_idle(settings, FERRY_SETTING_REQUIRE_VERIFIED, "--kernels");
    }
    /* In a shadow the program has only the original's results. */
    if (ferry_setting_on(settings, FERRY_SETTING_SHADOW) ||
        (!required && !ferry_path_taken(path))) {
        return FERRY_OK;
    }
    if (!ferry_path_taken(path)) {
        return ferry_fail(FERRY_NOT_FOUND,
                          "nothing is verified: there is no %s\n"
                          "  Run ferry verify here first, or name its lock file with --lock.",
                          path);
    }
    json_t *root;
    ferry_text lines = {0};
    if (read_lock(path, &root) == FERRY_OK) {
        list_pairings(json_object_get(root, "verified"), file->hash.hex, device, &lines);
        json_decref(root);
    }
    if (!lines.length) {
        ferry_log("%s%s is not verified: %s has no pass of this build of it on the %s\n"
                  "  Run ferry verify with it.",
                  required ? "" : "warning: ", file->path, path,
                  strcmp(device, "gpu") == 0 ? "GPU" : "CPU device");
    }
    *verified = lines.data;
    return required && !lines.length ? FERRY_MISMATCH : FERRY_OK;
}

/* Whoever holds the lock replaces the file, so it has to be the present one that is locked. */
static int hold(const char *path, bool create)
{
    for (;;) {
        struct stat held;
        struct stat named;
        int file = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0666);
        if (file < 0 || flock(file, LOCK_EX) != 0 || fstat(file, &held) != 0 ||
            (stat(path, &named) == 0 && named.st_ino == held.st_ino)) {
            return file;
        }
        close(file);
    }
}

static bool is_culprit(const ferry_verdict *verdict, const ferry_verdict_kernel *kernel)
{
    if (ferry_verdict_exit_status(verdict) != FERRY_EXIT_DIFFERS) {
        return false;
    }
    bool named = !verdict->culprit_count;
    for (size_t i = 0; i < verdict->culprit_count; i++) {
        named |= ferry_strings_contain(&verdict->culprits[i], kernel->name);
    }
    return verdict->shadowing ? kernel->shadow.total.differed > 0 : named;
}

static bool has_panicked(const ferry_record *record, const ferry_verdict_kernel *kernel)
{
    char *start = ferry_format("%s panicked", kernel->name);
    bool panicked = record->trouble && ferry_starts_with(record->trouble, start);
    free(start);
    return panicked;
}

/* Takes the entry of a pairing out of the list, or makes one. */
static json_t *take_entry(json_t *entries, const ferry_record *record,
                          const ferry_record_kernel *seen, const ferry_verdict *verdict)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (ferry_document_says(entry, "pairing", seen->pairing) &&
            ferry_document_says(entry, "kernel_hash", verdict->kernel_hash) &&
            ferry_document_says(entry, "device", verdict->device) &&
            json_is_array(json_object_get(entry, "kernels"))) {
            json_incref(entry);
            json_array_remove(entries, i);
            return entry;
        }
    }
    return json_pack("{so so so ss so ss ss s[]}", "program",
                     ferry_document_text(ferry_path_shown(record->program)), "build",
                     ferry_document_text(record->build), "object",
                     ferry_document_text(ferry_path_shown(seen->object)), "pairing", seen->pairing,
                     "kernel_file", ferry_document_text(verdict->kernel_file), "kernel_hash",
                     verdict->kernel_hash, "device", verdict->device, "kernels");
}

static void amend(json_t *entries, json_t *entry, const char *port, bool passed)
{
    json_t *kernels = json_object_get(entry, "kernels");
    size_t at = 0;
    const char *name;
    while ((name = json_string_value(json_array_get(kernels, at))) && strcmp(name, port) < 0) {
        at++;
    }
    for (size_t i = json_array_size(kernels); i-- > 0;) {
        name = json_string_value(json_array_get(kernels, i));
        if (name && strcmp(name, port) == 0) {
            json_array_remove(kernels, i);
        }
    }
    if (passed) {
        json_array_insert_new(kernels, at, ferry_document_text(port));
    }
    if (json_array_size(kernels)) {
        json_array_append(entries, entry);
    }
    json_decref(entry);
}

static void amend_all(json_t *entries, const ferry_trial *trial, const ferry_verdict *verdict,
                      bool passed)
{
    for (size_t i = 0; i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        for (const ferry_record_kernel *seen = record->kernels;
             seen < record->kernels + record->kernel_count; seen++) {
            const ferry_verdict_kernel *kernel = ferry_verdict_find_kernel(verdict, seen->port);
            /* Ranks that sampling left out may run another program, and vouch for nothing. */
            bool ran = seen->swaps || (seen->shadow && seen->shadow->compared);
            if (kernel && seen->pairing && seen->object &&
                (passed ? ran && kernel->state == FERRY_KERNEL_TESTED
                        : has_panicked(record, kernel) || (ran && is_culprit(verdict, kernel)))) {
                amend(entries, take_entry(entries, record, seen, verdict), kernel->name, passed);
            }
        }
    }
    while (json_array_size(entries) > MOST_ENTRIES) {
        json_array_remove(entries, 0);
    }
}

void ferry_lock_update(const ferry_settings *settings, const ferry_trial *trial,
                       ferry_verdict *verdict)
{
    bool passed = ferry_verdict_exit_status(verdict) == FERRY_EXIT_MATCH;
    if (!verdict->kernel_hash || !trial->records.count ||
        verdict->baseline == FERRY_BASELINE_VARIES) {
        return;
    }
    char *path = ferry_path_resolve(ferry_setting_text(settings, FERRY_SETTING_LOCK), NULL);
    int file = hold(path, passed);
    const char *cause = file < 0 && (passed || errno != ENOENT) ? strerror(errno) : NULL;
    json_t *root;
    if (file >= 0 && read_lock(path, &root) != FERRY_OK) {
        cause = "ferry cannot read what it holds";
    } else if (file >= 0) {
        amend_all(json_object_get(root, "verified"), trial, verdict, passed);
        cause = ferry_document_write(root, path) == FERRY_OK ? NULL : "it cannot be written";
    }
    if (cause) {
        ferry_verdict_note(verdict, "lock-not-written", "%s does not have this verdict: %s",
                           ferry_path_shown(path), cause);
    }
    if (file >= 0) {
        close(file);
    }
    free(path);
}
