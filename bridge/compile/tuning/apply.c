/* Writes the chosen forms into a kernel file. It needs only the file's PTX, so ferry build and
 * ferry tune give the same bytes. */
#include "compile/tuning/tuning.h"

#include "base/log.h"
#include "base/path.h"
#include "compile/ahead.h"
#include "kernel/trailer.h"
#include "program/port_code.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_tuning *tuning;
    const ferry_kernel_file *file;
    ferry_text code;
    ferry_ptx_module module;
    ferry_text forms;
} applier;

static ferry_status add_form(applier *self, const ferry_kernel_form_writer *writer,
                             const ferry_tuning_choice *choice, size_t number)
{
    ferry_kernel_form written;
    const char *why =
        number == FERRY_PORT_FORM_LIMIT
            ? "it has too many forms"
            : ferry_kernel_form_write(writer, &choice->form, choice->architecture, number,
                                      &self->module.arena, &self->forms, &written);
    return why ? ferry_fail(FERRY_INVALID,
                            "%s: %s cannot have its form for sm_%u, since %s\n"
                            "  Remove that line, and tune it again.",
                            ferry_path_shown(self->tuning->path), choice->port,
                            choice->architecture, why)
               : FERRY_OK;
}

static ferry_status add_forms(applier *self, const ferry_kernel_port *port)
{
    ferry_kernel_form_writer writer = {0};
    ferry_hash code = {""};
    ferry_status status = FERRY_OK;
    size_t count = 0;
    unsigned stale = 0; /* the last architecture that has been warned of */
    for (size_t i = 0; i < self->tuning->count && status == FERRY_OK; i++) {
        const ferry_tuning_choice *choice = &self->tuning->choices[i];
        if (strcmp(choice->port, port->name) != 0) {
            continue;
        }
        if (!writer.port) {
            writer = ferry_kernel_form_writer_open(port, self->code.data, &self->module);
            code = ferry_program_plain_port_code(self->file, port);
        }
        if (strcmp(choice->code.hex, code.hex) == 0) {
            status = add_form(self, &writer, choice, count++);
        } else if (choice->architecture != stale) {
            stale = choice->architecture;
            ferry_warn("%s has changed since it was tuned for sm_%u, so it runs untuned\n"
                       "  Tune it again, or remove its line from %s.",
                       port->name, choice->architecture, ferry_path_shown(self->tuning->path));
        }
    }
    ferry_kernel_form_writer_free(&writer);
    return status;
}

static void warn_of_strays(const ferry_tuning *tuning, const ferry_kernel_file *file)
{
    for (size_t i = 0; i < tuning->count; i++) {
        const char *name = tuning->choices[i].port;
        bool known = i && strcmp(name, tuning->choices[i - 1].port) == 0;
        for (size_t k = 0; k < file->port_count; k++) {
            known |= strcmp(name, file->ports[k].name) == 0;
        }
        if (!known) {
            ferry_warn("%s has a form for %s, which is no port of this build\n"
                       "  If it has a new name, tune it again and remove its old lines.",
                       ferry_path_shown(tuning->path), name);
        }
    }
}

ferry_status ferry_tuning_apply(const ferry_tuning *tuning, const ferry_kernel_file *file,
                                const ferry_strings *architectures, ferry_text *tuned)
{
    applier self = {.tuning = tuning, .file = file};
    ferry_text records = {0};
    ferry_text rest = {0};
    ferry_text fatbin = {0};
    warn_of_strays(tuning, file);
    ferry_kernel_forms_strip(file, &records, &rest);
    ferry_kernel_forms_plain_code(file, &self.code);
    ferry_status status = ferry_ptx_module_parse(self.code.data, self.code.length, &self.module);
    for (size_t i = 0; i < file->port_count && status == FERRY_OK; i++) {
        status = add_forms(&self, &file->ports[i]);
    }
    ferry_text_add(&rest, ferry_text_view(&self.forms));
    if (status == FERRY_OK && architectures->count) {
        ferry_text_add(&self.code, ferry_text_view(&self.forms));
        status = ferry_ahead_compile(self.code.data, architectures, &fatbin);
        ferry_trailer_add_code(architectures, &fatbin, &rest);
    }
    if (status == FERRY_OK) {
        ferry_manifest_seal(records.data, rest.data, tuned);
    }
    free(fatbin.data);
    free(rest.data);
    free(records.data);
    free(self.forms.data);
    free(self.code.data);
    ferry_ptx_module_free(&self.module);
    return status;
}
