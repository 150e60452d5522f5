/* Preloaded, it puts a process on another node of a file system whose flock is local to each: the
 * process has another host name, meets no lock, and sees no other process. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#pragma GCC visibility push(default)

int gethostname(char *name, size_t size)
{
    snprintf(name, size, "other-node");
    return 0;
}

int flock(int descriptor, int operation)
{
    (void)descriptor, (void)operation;
    return 0;
}

DIR *opendir(const char *path)
{
    int folder = strcmp(path, "/proc") ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return folder < 0 ? NULL : fdopendir(folder);
}
