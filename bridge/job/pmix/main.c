/* ferry-pmix LIBRARY VARIABLE=VALUE...: prints the number of ranks in a launch, as its PMIx server
 * has it. libferry.so runs it where the environment does not tell, as under prterun.
 *
 * It connects as the rank, and is gone before that rank's program starts. As a tool it would make
 * prterun 3.0 hang. It needs no PMIx to be built: the declarations here are of the standard's ABI.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PATIENCE_SECONDS 20
#define RANK_WILDCARD (UINT32_MAX - 1)
#define TYPE_UINT32 14

typedef struct {
    char namespace[256];
    uint32_t rank;
} pmix_process;

typedef struct {
    uint16_t type;
    union {
        uint32_t uint32;
        void *pointer;
    } data;
} pmix_value;

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        putenv(argv[i]);
    }
    void *pmix = argc > 1 ? dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL) : NULL;
    if (!pmix) {
        return EXIT_FAILURE;
    }
    int (*init)(pmix_process *, void *, size_t) = dlsym(pmix, "PMIx_Init");
    int (*get)(const pmix_process *, const char *, const void *, size_t, pmix_value **) =
        dlsym(pmix, "PMIx_Get");
    int (*finalize)(const void *, size_t) = dlsym(pmix, "PMIx_Finalize");

    alarm(PATIENCE_SECONDS);
    pmix_process launch;
    if (!init || !get || !finalize || init(&launch, NULL, 0) != 0) {
        return EXIT_FAILURE;
    }
    launch.rank = RANK_WILDCARD;
    pmix_value *size = NULL;
    if (get(&launch, "pmix.job.size", NULL, 0, &size) == 0 && size->type == TYPE_UINT32) {
        printf("%u", size->data.uint32);
        fflush(stdout);
    }
    return finalize(NULL, 0) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
