/* Changes files in ways that a shell cannot ask for:
 *
 *   writer calls      changes each file old-* through another function of libc, and makes more
 *   writer together   has eight processes write to the file old-1 at once
 *   writer bare       empties its environment, and writes old-* through each way to start a shell
 *   writer copy A B   copies A to B by system calls, as a statically linked program does
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(holds) ((holds) ? (void)0 : (perror(#holds), exit(EXIT_FAILURE)))
#define PUT(descriptor) MUST(write(descriptor, "x", 1) == 1)

static void use_each_call(void)
{
    int here = open(".", O_PATH);
    PUT(open("old-1", O_RDWR));
    PUT(openat64(here, "old-2", O_WRONLY | O_APPEND));
    PUT(creat("old-3", 0666));
    PUT(fileno(fopen("old-4", "r+")));
    PUT(fileno(freopen64("old-5", "w", fopen("/dev/null", "r"))));
    MUST(truncate("old-6", 1) == 0 && remove("old-7") == 0);
    MUST(renameat2(here, "old-8", here, "old-9", RENAME_EXCHANGE) == 0);
    MUST(link("old-10", "alias") == 0);
    PUT(open("alias", O_WRONLY));
    PUT(mkstemp((char[]){"new-XXXXXX"}));
    MUST(mkdtemp((char[]){"new-XXXXXX"}) != NULL);

    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "old-11", O_WRONLY | O_TRUNC, 0);
    MUST(posix_spawnp(&child, "echo", &actions, NULL, (char *[]){"echo", NULL}, environ) == 0);
}

static void write_together(void)
{
    for (int i = 0; i < 8; i++) {
        if (fork() == 0) {
            PUT(open("old-1", O_WRONLY | O_APPEND));
            _exit(0);
        }
    }
}

static void start_bare(void)
{
    clearenv();
    MUST(system("echo >old-1") == 0);
    MUST(pclose(popen("echo >old-2", "r")) == 0);
    pid_t child;
    char *words[] = {"sh", "-c", "echo >old-3", NULL};
    MUST(posix_spawn(&child, "/bin/sh", NULL, NULL, words, (char *[]){NULL}) == 0);
    if (fork() == 0) {
        execle("/bin/sh", "sh", "-c", "echo >$NAME", NULL, (char *[]){"NAME=old-4", NULL});
    }
    if (fork() == 0) {
        execlp("sh", "sh", "-c", "echo >old-5", NULL);
    }
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        long out = syscall(SYS_openat, AT_FDCWD, argv[3], O_WRONLY | O_CREAT | O_TRUNC, 0666);
        MUST(sendfile((int)out, open(argv[2], O_RDONLY), NULL, 1 << 20) > 0);
    } else if (argc == 2) {
        (!strcmp(argv[1], "calls")  ? use_each_call
         : !strcmp(argv[1], "bare") ? start_bare
                                    : write_together)();
    }
    for (int state; wait(&state) > 0;) {
        MUST(state == 0);
    }
    return EXIT_SUCCESS;
}
