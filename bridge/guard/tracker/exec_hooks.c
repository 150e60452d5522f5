/* The stand-ins for the functions that start programs. A step of the job that is given an
 * environment without ferry's, as by env -i, still gets the tracker. Its files are then safe, and
 * it can tell that libferry.so is missing. */
#include "guard/tracker/tracker.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"
#define SEARCH_PATH "LD_LIBRARY_PATH"

static bool sets(const char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

/* "" if it is not set. As for the dynamic loader, the last entry counts. */
static const char *value_of(char *const *environment, const char *name)
{
    const char *value = "";
    for (; environment && *environment; environment++) {
        value = sets(*environment, name) ? *environment + strlen(name) + 1 : value;
    }
    return value;
}

static bool has_tracker(char *const *environment)
{
    return !*ferry_tracker_self()->log ||
           (*value_of(environment, FERRY_TRACKER_VARIABLE) &&
            strstr(value_of(environment, PRELOAD), FERRY_TRACKER_NAME));
}

/* The number of pointers that `mend` needs for an environment and its new entries. */
static size_t room_for(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count]) {
        count++;
    }
    size_t text = strlen(value_of(environment, PRELOAD)) +
                  strlen(value_of(environment, SEARCH_PATH)) + strlen(ferry_tracker_self()->log) +
                  2 * strlen(ferry_tracker_self()->library) + 128;
    return count + 4 + text / sizeof(char *);
}

/* Writes "NAME=LIST:ITEM" at `*text`, and moves that past it. */
static char *extend(char **text, const char *name, const char *list, const char *item,
                    size_t length)
{
    char *entry = *text;
    char *end = stpcpy(stpcpy(stpcpy(stpcpy(entry, name), "="), list), *list ? ":" : "");
    end = mempcpy(end, item, length);
    *end = '\0';
    *text = end + 1;
    return entry;
}

static char **mend(char *const *environment, char **room)
{
    const ferry_tracker_process *self = ferry_tracker_self();
    /* LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not. */
    const char *slash = strchr(self->library, ' ') ? strrchr(self->library, '/') : NULL;
    const char *library = slash ? slash + 1 : self->library;
    size_t count = 0;
    for (char *const *entry = environment; entry && *entry; entry++) {
        if (!sets(*entry, PRELOAD) && !sets(*entry, FERRY_TRACKER_VARIABLE) &&
            !(slash && sets(*entry, SEARCH_PATH))) {
            room[count++] = *entry;
        }
    }
    char *text = (char *)&room[count + 4];
    room[count++] = extend(&text, FERRY_TRACKER_VARIABLE, "", self->log, strlen(self->log));
    room[count++] =
        extend(&text, PRELOAD, value_of(environment, PRELOAD), library, strlen(library));
    if (slash) {
        room[count++] = extend(&text, SEARCH_PATH, value_of(environment, SEARCH_PATH),
                               self->library, (size_t)(slash - self->library));
    }
    room[count] = NULL;
    return room;
}

#define STARTS(name, parameters, arguments)                                                        \
    FERRY_TRACKER_HOOK(int, name, parameters)                                                      \
    {                                                                                              \
        bool whole = has_tracker(environment);                                                     \
        char *room[whole ? 1 : room_for(environment)];                                             \
        environment = whole ? environment : mend(environment, room);                               \
        ferry_tracker_look_for_cuda();                                                             \
        return FERRY_TRACKER_CALL(name, arguments);                                                \
    }

#define SPAWNS(name)                                                                               \
    STARTS(name,                                                                                   \
           (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions,              \
            const posix_spawnattr_t *attributes, char *const *argv, char *const *environment),     \
           (pid, path, actions, attributes, argv, environment))

STARTS(execve, (const char *path, char *const *argv, char *const *environment),
       (path, argv, environment))
STARTS(execvpe, (const char *path, char *const *argv, char *const *environment),
       (path, argv, environment))
STARTS(fexecve, (int file, char *const *argv, char *const *environment), (file, argv, environment))
SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)

FERRY_TRACKER_HOOK(int, execv, (const char *path, char *const *argv))
{
    return hook_execve(path, argv, environ);
}

FERRY_TRACKER_HOOK(int, execvp, (const char *path, char *const *argv))
{
    return hook_execvpe(path, argv, environ);
}

static int start_listed(__typeof__(hook_execve) *start, const char *path, const char *first,
                        va_list rest, bool with_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *)) {
        count++;
    }
    va_end(counted);
    char *argv[count];
    for (size_t i = 0; i < count; i++) {
        argv[i] = i ? va_arg(rest, char *) : (char *)first;
    }
    return start(path, argv, with_environment ? va_arg(rest, char **) : environ);
}

#define LISTS(name, start, with_environment)                                                       \
    FERRY_TRACKER_HOOK(int, name, (const char *path, const char *first, ...))                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = start_listed(start, path, first, rest, with_environment);                     \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LISTS(execl, hook_execve, false)
LISTS(execle, hook_execve, true)
LISTS(execlp, hook_execvpe, false)

/* These take no environment but the process's own. */
#define SHELLS(type, name, parameters, arguments)                                                  \
    FERRY_TRACKER_HOOK(type, name, parameters)                                                     \
    {                                                                                              \
        if (has_tracker(environ)) {                                                                \
            return FERRY_TRACKER_CALL(name, arguments);                                            \
        }                                                                                          \
        char **own = environ;                                                                      \
        char *room[room_for(own)];                                                                 \
        environ = mend(own, room);                                                                 \
        type result = FERRY_TRACKER_CALL(name, arguments);                                         \
        environ = own;                                                                             \
        return result;                                                                             \
    }

SHELLS(int, system, (const char *command), (command))
SHELLS(FILE *, popen, (const char *command, const char *mode), (command, mode))
