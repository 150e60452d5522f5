#include "replay/stage/port.h"

#include "base/file.h"
#include "base/log.h"
#include "kernel/type_check.h"
#include "protocol/plan.h"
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

static bool fits(const ferry_kernel *port, const ferry_capture *capture)
{
    bool same = port && port->parameter_count == capture->parameter_count;
    for (size_t i = 0; same && i < port->parameter_count; i++) {
        same = ferry_parameter_size(&port->parameters[i]) == capture->parameters[i].size;
    }
    return same;
}

const ferry_kernel *ferry_replay_port(const ferry_capture *capture)
{
    ferry_signature signature;
    ferry_signature_parse(capture->symbol, &signature);
    const ferry_kernel *found = NULL;
    for (size_t i = 0; i < file.port_count; i++) {
        const ferry_port *port = &file.ports[i];
        char *listed = ferry_format(",%s,", port->entry);
        if (strstr(plan.ports, listed) && ferry_signature_matches(&signature, port->target) &&
            fits(port->kernel, capture)) {
            found = port->kernel;
        }
        free(listed);
    }
    ferry_signature_free(&signature);
    return found;
}

/* The scalar at `offset` in a value of `type`; NULL in padding. */
static const ferry_type *descend(const ferry_type *type, uint64_t offset, ferry_text *name)
{
    if (type->kind == FERRY_TYPE_ARRAY && type->element->size) {
        ferry_text_printf(name, "[%" PRIu64 "]", offset / type->element->size);
        return descend(type->element, offset % type->element->size, name);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *field = &type->fields[i];
        if (offset - field->offset < field->type->size) {
            ferry_text_printf(name, ".%s", field->name);
            return descend(field->type, offset - field->offset, name);
        }
    }
    return type->kind == FERRY_TYPE_STRUCT ? NULL : type;
}

ferry_replay_word ferry_replay_word_at(const ferry_capture *capture, const ferry_kernel *port,
                                       uint64_t offset, ferry_text *name)
{
    ferry_replay_word word = {.may_point = true};
    while (word.parameter + 1 < capture->parameter_count &&
           capture->parameters[word.parameter + 1].offset <= offset) {
        word.parameter++;
    }
    bool inside = word.parameter < capture->parameter_count;
    offset -= inside ? capture->parameters[word.parameter].offset : 0;
    if (!port || !inside) {
        ferry_text_printf(name, "parameter%zu", word.parameter + 1);
        if (offset) {
            ferry_text_printf(name, "+%" PRIu64, offset);
        }
        return word;
    }
    const ferry_parameter *parameter = &port->parameters[word.parameter];
    ferry_text_add(name, parameter->name);
    if (parameter->passing != FERRY_PASS_VALUE) {
        word.may_point = !offset;
        word.pointee = parameter->type;
        return word;
    }
    const ferry_type *scalar = descend(parameter->type, offset, name);
    word.may_point = scalar && scalar->size >= sizeof(uint64_t) && scalar->kind != FERRY_TYPE_FLOAT;
    word.pointee = scalar && scalar->kind == FERRY_TYPE_POINTER ? scalar->element : NULL;
    return word;
}
