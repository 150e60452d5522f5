#include "base/log.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/system/rank.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local ferry_log_sink *current_sink;
static _Thread_local void *current_context;

ferry_log_hook ferry_log_redirect(ferry_log_sink *sink, void *context)
{
    ferry_log_hook before = {current_sink, current_context};
    current_sink = sink;
    current_context = context;
    return before;
}

static char *shared_folder;

void ferry_log_share(const char *folder)
{
    free(shared_folder);
    shared_folder = ferry_strdup(folder);
}

static void ignore(void *context, const char *message)
{
    (void)context, (void)message;
}

/* Leaves out numbers, but not those in names: flux<double, 2> and step_2 are kernels of their own.
 */
static void add_gist(const char *message, ferry_text *gist)
{
    int depth = 0;
    for (const char *at = message; *at;) {
        depth = *at == '\n' ? 0 : depth + (*at == '<') - (*at == '>' && depth);
        bool in_name = depth || (at > message && (isalnum((unsigned char)at[-1]) || at[-1] == '_'));
        if (!in_name && isdigit((unsigned char)(*at == '-' ? at[1] : *at))) {
            at += strspn(at, "0123456789abcdefx.,+-");
        } else {
            ferry_text_append(gist, at++, 1);
        }
    }
}

/* The first rank to link a name to its own number has it. So has each that cannot make the link. */
static bool claim(const char *folder, ferry_hash name, int place, int rank)
{
    char *path = ferry_format("%s/%s.%d", folder, name.hex, place);
    char own[16];
    char owner[16] = "";
    snprintf(own, sizeof own, "%d", rank);
    bool taken = symlink(own, path) != 0 && readlink(path, owner, sizeof owner - 1) > 0 &&
                 strcmp(owner, own) != 0;
    free(path);
    return !taken;
}

typedef enum {
    FIRST,
    SECOND,
    LATER
} turn;

/* How many other ranks have had this message. */
static turn take_turn(const char *message)
{
    ferry_rank self = ferry_rank_from_environment();
    if (!shared_folder || self.world <= FERRY_LOG_FEW_RANKS || !*self.job) {
        return FIRST;
    }
    ferry_text gist = {0};
    ferry_text_add(&gist, self.job);
    add_gist(message, &gist);
    ferry_hash name = ferry_hash_bytes(gist.data, gist.length);
    char *folder = ferry_format("%s/" FERRY_LOG_CLAIMS, shared_folder);
    ferry_log_redirect(ignore, NULL);
    ferry_folder_make(folder);
    ferry_log_redirect(NULL, NULL);
    turn own = claim(folder, name, FIRST, self.rank)    ? FIRST
               : claim(folder, name, SECOND, self.rank) ? SECOND
                                                        : LATER;
    free(folder);
    free(gist.data);
    return own;
}

static void add_prefix(ferry_text *line)
{
    ferry_rank self = ferry_rank_from_environment();
    if (self.rank >= 0) {
        ferry_text_printf(line, "ferry[rank %d, %s]: ", self.rank, self.host);
    } else {
        ferry_text_add(line, "ferry: ");
    }
}

void ferry_log(const char *format, ...)
{
    int saved_errno = errno;
    ferry_text line = {0};
    if (!current_sink) {
        add_prefix(&line);
    }
    size_t prefix = line.length;
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&line, format, arguments);
    va_end(arguments);

    if (current_sink) {
        current_sink(current_context, ferry_text_view(&line));
    } else {
        turn own = take_turn(line.data + prefix);
        ferry_text_add(&line, own == SECOND ? "\n  Further ranks will not repeat this.\n" : "\n");
        ferry_file_write_all(STDERR_FILENO, line.data, own == LATER ? 0 : line.length);
    }
    free(line.data);
    errno = saved_errno;
}
