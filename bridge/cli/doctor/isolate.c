/* Running a check where it can do no harm. */
#include "base/file.h"
#include "cli/doctor/doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FIRST_STATE = 40, /* as an exit status, so that a library's own exit is not taken for one */
    OPEN_FOLDERS = 8
};

static char *scratch;

char *ferry_doctor_scratch(const char *name)
{
    return ferry_format("%s/%s", scratch, name);
}

/* Each message ends in a null, and is sent at once: the process may not outlive it. */
static void send_message(void *channel, const char *message)
{
    ferry_file_write_all(*(int *)channel, message, strlen(message) + 1);
}

static void end_group(int number)
{
    (void)number;
    kill(0, SIGKILL);
}

/* The alarm, or the end of the parent, also ends the programs that the check has started. */
static _Noreturn void run(ferry_doctor_check *check, unsigned seconds, int channel)
{
    if (setpgid(0, 0) == 0) {
        signal(SIGALRM, end_group);
    }
    prctl(PR_SET_PDEATHSIG, SIGALRM);
    alarm(seconds);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    ferry_log_redirect(send_message, &channel);
    _exit(FIRST_STATE + (int)check());
}

static void read_last_message(int channel, ferry_text *message)
{
    bool ended = false;
    for (char next; read(channel, &next, 1) == 1; ended = !next) {
        if (ended) {
            free(ferry_text_take(message));
        }
        ferry_text_append(message, &next, next != '\0');
    }
}

static ferry_doctor_state judge(int end, unsigned seconds, ferry_text *finding)
{
    int state = WIFEXITED(end) ? WEXITSTATUS(end) - FIRST_STATE : -1;
    if (state >= FERRY_DOCTOR_OK && state <= FERRY_DOCTOR_BROKEN) {
        return (ferry_doctor_state)state;
    }
    ferry_text_add(finding, finding->length ? "\n" : "");
    if (WIFEXITED(end)) {
        ferry_text_printf(finding, "the check ended early, with status %d", WEXITSTATUS(end));
    } else if (WTERMSIG(end) == SIGKILL) {
        ferry_text_printf(finding, "the check was killed, or took more than %u s", seconds);
    } else {
        ferry_text_printf(finding, "the check crashed: %s", strsignal(WTERMSIG(end)));
    }
    ferry_text_add(finding, "\n  Install that part again, or tell the machine's administrator.");
    return FERRY_DOCTOR_BROKEN;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about;
    (void)kind;
    (void)place;
    return remove(path);
}

static ferry_doctor_state watch(ferry_doctor_check *check, unsigned seconds, ferry_text *finding)
{
    int channel[2] = {-1, -1};
    fflush(NULL);
    pid_t child = pipe2(channel, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        run(check, seconds, channel[1]);
    }
    if (child < 0) {
        ferry_text_printf(finding, "cannot start the check: %s", strerror(errno));
    }
    close(channel[1]);
    read_last_message(channel[0], finding);
    close(channel[0]);
    int end;
    return child > 0 && waitpid(child, &end, 0) == child ? judge(end, seconds, finding)
                                                         : FERRY_DOCTOR_BROKEN;
}

ferry_doctor_state ferry_doctor_isolate(ferry_doctor_check *check, unsigned seconds,
                                        ferry_text *finding)
{
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    scratch = ferry_format("%s/ferry-doctor-XXXXXX", temporary);
    ferry_doctor_state state = FERRY_DOCTOR_BROKEN;
    if (mkdtemp(scratch)) {
        state = watch(check, seconds, finding);
        nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    } else {
        ferry_text_printf(finding, "cannot make a folder in %s: %s\n  Set TMPDIR.", temporary,
                          strerror(errno));
    }
    free(scratch);
    return state;
}
