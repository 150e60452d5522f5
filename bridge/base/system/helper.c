#include "base/system/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* The program's preloads and profilers have no business in a helper. */
static void pass_environment(ferry_strings *environment)
{
    static const char *const kept[] = {"LD_LIBRARY_PATH=", "PATH=", "CUDA_",
                                       "CPATH=", "CPLUS_INCLUDE_PATH="};
    ferry_strings_add(environment, "LC_ALL=C");
    for (char **entry = environ; entry && *entry; entry++) {
        for (size_t i = 0; i < FERRY_COUNT_OF(kept); i++) {
            if (ferry_starts_with(*entry, kept[i])) {
                ferry_strings_add(environment, *entry);
            }
        }
    }
}

static pid_t start(const char *const *argv, bool quiet, int output)
{
    ferry_strings environment = {0};
    pass_environment(&environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (quiet) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    pid_t child;
    int error =
        posix_spawn(&child, argv[0], &actions, NULL, (char *const *)argv, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    ferry_strings_free(&environment);
    return error ? -1 : child;
}

bool ferry_helper_run(const char *const *argv, bool quiet, ferry_text *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    pid_t child = start(argv, quiet, ends[1]);
    close(ends[1]);
    char piece[4096];
    for (ssize_t length; (length = read(ends[0], piece, sizeof piece)) != 0;) {
        if (length < 0 && errno != EINTR) {
            break;
        }
        if (output && length > 0) {
            ferry_text_append(output, piece, (size_t)length);
        }
    }
    close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    return child > 0;
}
