/* What the tracker knows of the process that it is in. */
#include "guard/tracker/tracker.h"

#include "base/hash.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ferry_tracker_process self;
static _Atomic bool known;

void *ferry_tracker_next(void *_Atomic *cache, const char *name)
{
    if (!*cache) {
        *cache = dlsym(RTLD_NEXT, name);
    }
    return *cache;
}

static int has_name(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    const char *slash = strrchr(object->dlpi_name, '/');
    return strstr(slash ? slash : object->dlpi_name, name) != NULL;
}

static bool is_loaded(const char *name)
{
    return dl_iterate_phdr(has_name, (void *)name);
}

static void keep(char kept[PATH_MAX], const char *value)
{
    snprintf(kept, PATH_MAX, "%s", value ? value : "");
}

/* Another library's constructor may write a file before the tracker's has run. */
const ferry_tracker_process *ferry_tracker_self(void)
{
    if (!known) {
        Dl_info found = {0};
        dladdr(&self, &found);
        keep(self.library, found.dli_fname);
        keep(self.log, getenv(FERRY_TRACKER_VARIABLE));
        keep(self.cuda_cache, getenv("CUDA_CACHE_PATH"));
        self.bare = !getenv("FERRY_INTERNAL_RECORDS") || !is_loaded("libferry.so");
        known = true;
    }
    return &self;
}

static void report_lost(const char *deed)
{
    char text[256];
    snprintf(text, sizeof text, "%.100s %s", program_invocation_short_name, deed);
    int saved_errno = errno;
    ferry_tracker_mark(FERRY_TRACKER_LOST, ferry_hash_bytes(text, strlen(text)).hex, text);
    errno = saved_errno;
}

/* At the start and the end, and whenever a file is opened for writing, as the driver opens its
 * devices: the process need not end in good order. */
__attribute__((constructor, destructor)) void ferry_tracker_look_for_cuda(void)
{
    static _Atomic bool told;
    if (ferry_tracker_self()->bare && *self.log && !told && is_loaded("libcuda.so")) {
        told = true;
        report_lost("loaded the CUDA driver");
    }
}

/* Slurm's daemons start the tasks of srun, so the tracker cannot follow them there on its own. */
__attribute__((constructor)) static void check_srun(int argc, char **argv)
{
    if (strcmp(program_invocation_short_name, "srun") != 0 || !*ferry_tracker_self()->log) {
        return;
    }
    const char *exported = getenv("SRUN_EXPORT_ENV");
    exported = exported ? exported : getenv("SLURM_EXPORT_ENV");
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "--export=", strlen("--export=")) == 0) {
            exported = strchr(argv[i], '=') + 1;
        } else if (strcmp(argv[i], "--export") == 0) {
            exported = argv[i + 1];
        }
    }
    if (exported && strncasecmp(exported, "ALL", 3) != 0 && !strcasestr(exported, ",ALL")) {
        report_lost("was told by --export to start a step");
    }
}
