#include "core/log.h"

#include "core/file.h"
#include "core/rank.h"
#include "core/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local ferry_log_sink *current_sink;
static _Thread_local void *current_context;

void ferry_log_redirect(ferry_log_sink *sink, void *context)
{
    current_sink = sink;
    current_context = context;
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
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&line, format, arguments);
    va_end(arguments);

    if (current_sink) {
        current_sink(current_context, ferry_text_view(&line));
    } else {
        ferry_text_add(&line, "\n");
        ferry_write_all(STDERR_FILENO, line.data, line.length);
    }
    free(line.data);
    errno = saved_errno;
}
