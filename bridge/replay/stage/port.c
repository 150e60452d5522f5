#include "replay/stage/port.h"

#include "base/file.h"
#include "base/log.h"
#include "protocol/replay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static ferry_plan plan;
static ferry_kernel_file file;

static void leave_cause(void *unused, const char *message)
{
    (void)unused;
    ferry_log_redirect(NULL, NULL);
    char *path = ferry_format("%s/" FERRY_REPLAY_CAUSE, plan.records);
    if (ferry_file_write(path, message, strlen(message)) != FERRY_OK) {
        ferry_log("%s", message);
    }
    free(path);
}

bool ferry_replay_begin(void)
{
    if (!ferry_plan_import(&plan) || !plan.kernel_file) {
        return false;
    }
    ferry_kernel_file_read(plan.kernel_file, &file); /* libferry.so stops us if this fails */
    ferry_log_redirect(leave_cause, NULL);
    return true;
}

const ferry_plan *ferry_replay_plan(void)
{
    return &plan;
}

const ferry_kernel_file *ferry_replay_kernel_file(void)
{
    return &file;
}

static bool fits(const ferry_kernel_port *candidate, const ferry_capture *capture)
{
    const ferry_kernel *port = candidate->kernel;
    if (!port) {
        return candidate->parameter_count == capture->parameter_count;
    }
    bool same = port->parameter_count == capture->parameter_count;
    for (size_t i = 0; same && i < port->parameter_count; i++) {
        same = ferry_parameter_size(&port->parameters[i]) == capture->parameters[i].size;
    }
    return same;
}

const ferry_kernel_port *ferry_replay_find_port(const ferry_capture *capture)
{
    ferry_signature signature;
    ferry_signature_parse(capture->symbol, &signature);
    const ferry_kernel_port *found = NULL;
    for (size_t i = 0; i < file.port_count; i++) {
        const ferry_kernel_port *port = &file.ports[i];
        char *listed = ferry_format(",%s,", port->entry);
        if (strstr(plan.ports, listed) && ferry_signature_matches(&signature, port->target) &&
            fits(port, capture)) {
            found = port;
        }
        free(listed);
    }
    ferry_signature_free(&signature);
    return found;
}

const char *ferry_replay_entry(const ferry_capture *capture)
{
    const ferry_kernel_port *port = ferry_replay_find_port(capture);
    return port ? port->entry : NULL;
}

const ferry_kernel *ferry_replay_port(const ferry_capture *capture)
{
    const ferry_kernel_port *port = ferry_replay_find_port(capture);
    return port ? port->kernel : NULL;
}

ferry_interface_word ferry_replay_word_at(const ferry_capture *capture, const ferry_kernel *port,
                                          uint64_t offset, ferry_text *name)
{
    size_t i = 0;
    while (i + 1 < capture->parameter_count && capture->parameters[i + 1].offset <= offset) {
        i++;
    }
    bool inside = i < capture->parameter_count;
    offset -= inside ? capture->parameters[i].offset : 0;
    if (!port || !inside) {
        ferry_text_printf(name, offset ? "parameter%zu+%" PRIu64 : "parameter%zu", i + 1, offset);
    }
    ferry_signature signature;
    ferry_signature_parse(capture->symbol, &signature);
    ferry_interface_word word =
        ferry_interface_at(&signature, inside ? port : NULL, i, offset, name);
    ferry_signature_free(&signature);
    return word;
}
