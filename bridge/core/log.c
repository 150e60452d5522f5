#include "core/log.h"

#include "core/file.h"
#include "core/hash.h"
#include "core/rank.h"
#include "core/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local ferry_log_sink *current_sink;
static _Thread_local void *current_context;

void ferry_log_redirect(ferry_log_sink *sink, void *context)
{
    current_sink = sink;
    current_context = context;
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

/* The first rank to have a message links a name for it to its own number. */
static bool is_anothers(const char *message)
{
    ferry_rank self = ferry_rank_from_environment();
    if (!shared_folder || self.world <= FERRY_LOG_FEW_RANKS || !*self.job) {
        return false;
    }
    ferry_text gist = {0};
    ferry_text_add(&gist, self.job);
    for (const char *at = message; *at;) {
        bool is_number =
            isdigit((unsigned char)*at) && (at == message || !isalpha((unsigned char)at[-1]));
        ferry_text_append(&gist, at, !is_number);
        at += is_number ? strspn(at, "0123456789abcdefx.,+-") : 1;
    }
    char *folder = ferry_format("%s/" FERRY_LOG_CLAIMS, shared_folder);
    char *claim = ferry_format("%s/%s", folder, ferry_hash_bytes(gist.data, gist.length).hex);
    char own[16];
    char owner[16] = "";
    snprintf(own, sizeof own, "%d", self.rank);
    ferry_log_redirect(ignore, NULL);
    bool taken = ferry_folder_make(folder) == FERRY_OK && symlink(own, claim) != 0 &&
                 readlink(claim, owner, sizeof owner - 1) > 0 && strcmp(owner, own) != 0;
    ferry_log_redirect(NULL, NULL);
    free(claim);
    free(folder);
    free(gist.data);
    return taken;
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
    } else if (!is_anothers(line.data + prefix)) {
        ferry_text_add(&line, "\n");
        ferry_write_all(STDERR_FILENO, line.data, line.length);
    }
    free(line.data);
    errno = saved_errno;
}
