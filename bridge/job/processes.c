#include "job/processes.h"

#include "base/path.h"
#include "job/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A killed process can be long in leaving a file system or a GPU driver. */
#define DYING_SECONDS 15

typedef struct {
    pid_t pid;
    pid_t parent;
    bool chosen;
    bool ended;
    char name[32];
} process;

typedef struct {
    process *items;
    size_t count;
} process_list;

static FILE *open_about(pid_t pid, const char *what)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, what);
    return fopen(path, "re");
}

/* The line is "PID (NAME) STATE PARENT ...", and NAME may hold any character. */
static bool describe(pid_t pid, process *found)
{
    char line[256] = "";
    FILE *file = open_about(pid, "stat");
    if (file) {
        line[fread(line, 1, sizeof line - 1, file)] = '\0';
        fclose(file);
    }
    const char *open = strchr(line, '(');
    const char *close = strrchr(line, ')');
    if (!open || !close || strlen(close) < 5) {
        return false;
    }
    *found = (process){.pid = pid, .parent = (pid_t)strtol(close + 4, NULL, 10)};
    found->ended = close[2] == 'Z' || close[2] == 'X';
    snprintf(found->name, sizeof found->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

static bool carries(pid_t pid, const char *mark)
{
    FILE *file = open_about(pid, "environ");
    if (!file) {
        return false;
    }
    char *entry = NULL;
    size_t size = 0;
    bool found = false;
    while (!found && getdelim(&entry, &size, '\0', file) > 0) {
        found = strcmp(entry, mark) == 0;
    }
    free(entry);
    fclose(file);
    return found;
}

static void choose_children(process_list *all, pid_t parent)
{
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].parent == parent && !all->items[i].chosen) {
            all->items[i].chosen = true;
            choose_children(all, all->items[i].pid);
        }
    }
}

static process_list find(const char *id)
{
    process_list all = {0};
    char *mark = ferry_format(FERRY_PROCESSES_MARK "=%s", id ? id : "");
    ferry_strings names = {0};
    ferry_folder_list("/proc", &names);
    for (size_t i = 0; i < names.count; i++) {
        pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        process found;
        if (pid > 0 && pid != getpid() && describe(pid, &found)) {
            found.chosen = id && carries(pid, mark);
            *FERRY_APPEND(all.items, all.count) = found;
        }
    }
    ferry_strings_free(&names);
    free(mark);
    if (!id) {
        choose_children(&all, getpid());
    }
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].chosen && !all.items[i].ended) {
            all.items[count++] = all.items[i];
        }
    }
    all.count = count;
    return all;
}

char *ferry_processes_name_one(const char *id)
{
    process_list job = find(id);
    char *name = job.count ? ferry_strdup(job.items[0].name) : NULL;
    free(job.items);
    return name;
}

/* Returns whether there were any. */
static bool send_to_all(const char *id, int number)
{
    process_list job = find(id);
    for (size_t i = 0; i < job.count; i++) {
        kill(job.items[i].pid, number);
    }
    free(job.items);
    return job.count > 0;
}

bool ferry_processes_stop(const char *id)
{
    /* SIGTERM goes once only: a second makes mpirun leave without clearing up. */
    double start = ferry_clock_seconds();
    for (bool left = send_to_all(id, SIGTERM); left;) {
        usleep(20 * 1000);
        double waited = ferry_clock_seconds() - start;
        if (waited > FERRY_PROCESSES_GRACE_SECONDS + DYING_SECONDS) {
            return false;
        }
        left = send_to_all(id, waited > FERRY_PROCESSES_GRACE_SECONDS ? SIGKILL : 0);
    }
    return true;
}

/* The mode of a descriptor's link says how its file is open. The file itself is not asked, since it
 * may be on a server that hangs. */
static void add_written(const char *pid, ferry_strings *paths)
{
    char *folder = ferry_format("/proc/%s/fd", pid);
    DIR *listing = opendir(folder);
    free(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat about;
        char path[PATH_MAX] = "";
        if (fstatat(dirfd(listing), entry->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0 &&
            (about.st_mode & S_IWUSR) &&
            readlinkat(dirfd(listing), entry->d_name, path, sizeof path - 1) > 0 && *path == '/') {
            ferry_strings_add(paths, path);
        }
    }
    if (listing) {
        closedir(listing);
    }
}

void ferry_processes_list_written(ferry_strings *paths)
{
    ferry_strings names = {0};
    ferry_folder_list("/proc", &names);
    for (size_t i = 0; i < names.count; i++) {
        if (strtol(names.items[i], NULL, 10) > 0) {
            add_written(names.items[i], paths);
        }
    }
    ferry_strings_free(&names);
    ferry_paths_sort(paths);
}

void ferry_processes_drop_descriptors(int keep, int also_keep)
{
    /* ferry has few files open, so its own are among the first. */
    for (int descriptor = STDERR_FILENO + 1; descriptor < 1024; descriptor++) {
        if (descriptor != keep && descriptor != also_keep &&
            fcntl(descriptor, F_GETFD) == FD_CLOEXEC) {
            close(descriptor);
        }
    }
}
