#include "base/file.h"
#include "base/log.h"
#include "base/wording.h"
#include "cli/inspect/inspect.h"
#include "compile/resources.h"
#include "kernel/embedded.h"
#include "port/crate/state.h"
#include "protocol/document.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT "ferry-scan"

/* The ports that the program is linked with. */
typedef struct {
    ferry_embedded_table table;
    ferry_kernel_file file;
} linked_ports;

/* Gives the kernel's row, and its port's name; or NULL. */
static const ferry_embedded_row *find_linked(const linked_ports *linked, const char *symbol,
                                             const char **port)
{
    for (size_t i = 0; i < linked->table.count * linked->file.port_count; i++) {
        const ferry_embedded_row *row = &linked->table.rows[i / linked->file.port_count];
        const ferry_kernel_port *own = &linked->file.ports[i % linked->file.port_count];
        if (strcmp(row->entry, own->entry) == 0 &&
            strcmp(ferry_signature_inner_symbol(row->symbol),
                   ferry_signature_inner_symbol(symbol)) == 0) {
            *port = own->name;
            return row;
        }
    }
    return NULL;
}

/* A lambda's type is in its kernel's name already. */
static char *spell(const ferry_program_kernel *kernel)
{
    const ferry_signature *signature = &kernel->signature;
    if (!kernel->compilation_count) {
        return ferry_signature_spell(signature);
    }
    ferry_text text = {0};
    ferry_text_printf(&text, "%s(", signature->name);
    for (size_t i = 0; i < kernel->layout.count; i++) {
        const char *type = signature->parameters.count == kernel->layout.count
                               ? signature->parameters.items[i]
                               : NULL;
        char *spelt = type && !strstr(type, "{lambda")
                          ? ferry_signature_spell_type(type)
                          : ferry_format("%zu bytes", kernel->layout.slots[i].size);
        ferry_text_printf(&text, "%s%s", i ? ", " : "", spelt);
        free(spelt);
    }
    ferry_text_add(&text, ")");
    return text.data;
}

static void add_kernel(const ferry_program_kernel *kernel, const linked_ports *linked,
                       ferry_text *text)
{
    static const char *const bodies[] = {[FERRY_BODY_NONE] = "there is no C++ body",
                                         [FERRY_BODY_EMPTY] = "the C++ body is empty",
                                         [FERRY_BODY_KEPT] = "the C++ body is kept"};
    char *signature = spell(kernel);
    ferry_text line = {0};
    for (size_t i = 0; i < kernel->compilation_count; i++) {
        const ferry_compilation *one = &kernel->compilations[i];
        ferry_text_printf(&line, one->is_ptx ? "%sPTX for sm_%u" : "%ssm_%u", i ? ", " : "",
                          one->architecture);
        if (one->registers) {
            ferry_text_printf(&line, " with %u registers", one->registers);
        }
    }
    const char *port;
    const ferry_embedded_row *row = find_linked(linked, kernel->signature.symbol, &port);
    if (row) {
        ferry_text_printf(&line, "%sreplaced by the linked Rust port %s; %s",
                          line.length ? "\n      " : "", port, bodies[row->body]);
    }
    ferry_wording_line(text, "  ", "%s\n      %s%s", signature, ferry_text_view(&line),
                       kernel->nested ? "; device code can launch it" : "");
    free(line.data);
    free(signature);
}

static void add_object(const ferry_program *program, const ferry_object *object,
                       const linked_ports *linked, ferry_text *text)
{
    ferry_text lines = {0};
    size_t count = 0;
    for (size_t i = 0; i < program->kernel_count; i++) {
        if (program->kernels[i]->object == object) {
            add_kernel(program->kernels[i], linked, &lines);
            count++;
        }
    }
    for (size_t i = 0; i < program->variable_count; i++) {
        const ferry_program_variable *variable = &program->variables[i];
        if (variable->object == object) {
            ferry_wording_line(&lines, variable->constant ? "  __constant__ " : "  __device__ ",
                               "%s: %s byte%s", variable->name.name,
                               ferry_grouped(variable->size).digits,
                               ferry_wording_plural(variable->size));
        }
    }
    if (lines.length) {
        ferry_wording_line(text, "", "%s: %s kernel%s", object->path, ferry_grouped(count).digits,
                           ferry_wording_plural(count));
        ferry_text_add(text, lines.data);
    }
    free(lines.data);
}

static void add_libraries(const ferry_strings *names, const char *label, const char *after,
                          ferry_text *text)
{
    char *list = ferry_wording_list(names);
    if (*list) {
        ferry_wording_line(text, label, "%s%s", list, after);
    }
    free(list);
}

static bool is_outdated(const ferry_pairing *pairing, const json_t *translation)
{
    if (!translation || !pairing->original) {
        return false;
    }
    const ferry_program_kernel *kernel = pairing->original->kernel;
    char *code = ferry_program_code_list(kernel);
    bool outdated = ferry_port_state_outdated(translation, kernel->signature.symbol, code);
    free(code);
    return outdated;
}

/* One for each pairing. Those of a port that does not fit, or has no manifest, stay unknown. */
static ferry_resources *measure(const ferry_kernel_file *file, const ferry_pairings *pairings)
{
    ferry_resources *all = ferry_alloc(pairings->count + 1, sizeof *all);
    for (size_t i = 0; i < pairings->count; i++) {
        if (!pairings->items[i].fit.mismatch.length) {
            all[i].port = pairings->items[i].port->kernel;
            all[i].original = pairings->items[i].original->kernel;
        }
    }
    if (pairings->count) {
        ferry_resources_measure(&file->text, false, all, pairings->count);
    }
    return all;
}

/* Returns whether all fit. */
static bool add_pairings(const ferry_pairings *pairings, const ferry_resources *resources,
                         const json_t *translation, ferry_text *text)
{
    bool all = true;
    for (size_t i = 0; i < pairings->count; i++) {
        const ferry_pairing *pairing = &pairings->items[i];
        if (pairing->fit.mismatch.length) {
            ferry_wording_line(text, "REFUSED  ", "%s: %s", pairing->port->name,
                               pairing->fit.mismatch.data);
            all = false;
            continue;
        }
        char *signature = spell(pairing->original->kernel);
        ferry_wording_line(text, "FITS     ", "%s: %s", pairing->port->name, signature);
        ferry_text needs = {0};
        ferry_resources_describe(&resources[i], &needs);
        if (needs.length) {
            ferry_wording_line(text, "  needs: ", "%s", needs.data);
        }
        free(needs.data);
        ferry_resources_warn(&resources[i]);
        if (pairing->fit.unchecked.length) {
            ferry_wording_line(text, "  not checked: ", "%s", pairing->fit.unchecked.data);
        }
        if (is_outdated(pairing, translation)) {
            ferry_text_add(text, "  changed: " FERRY_PORT_OUTDATED "\n");
        }
        free(signature);
    }
    return all;
}

static json_t *encode_kernel(const ferry_program *program, const linked_ports *linked,
                             const ferry_program_kernel *kernel)
{
    const ferry_signature *signature = &kernel->signature;
    json_t *parameters = json_array();
    for (size_t i = 0; i < kernel->layout.count; i++) {
        char *type = signature->parameters.count == kernel->layout.count
                         ? ferry_signature_spell_type(signature->parameters.items[i])
                         : NULL;
        json_array_append_new(parameters,
                              json_pack("{so sI sI}", "type", ferry_document_text(type), "offset",
                                        (json_int_t)kernel->layout.slots[i].offset, "size",
                                        (json_int_t)kernel->layout.slots[i].size));
        free(type);
    }
    json_t *code = json_array();
    for (size_t i = 0; i < kernel->compilation_count; i++) {
        const ferry_compilation *one = &kernel->compilations[i];
        json_array_append_new(
            code, json_pack("{so sb so}", "architecture", json_sprintf("sm_%u", one->architecture),
                            "ptx", one->is_ptx, "registers",
                            one->is_ptx ? json_null() : json_integer(one->registers)));
    }
    char *target = ferry_program_target(program, kernel);
    json_t *encoded = json_pack(
        "{so so so so so so}", "name", ferry_document_text(signature->name), "symbol",
        ferry_document_text(signature->symbol), "target", ferry_document_text(target), "file",
        ferry_document_text(kernel->object->path), "parameters", parameters, "code", code);
    free(target);
    const char *port;
    const ferry_embedded_row *row = find_linked(linked, signature->symbol, &port);
    json_object_set_new(encoded, "linked",
                        row ? json_pack("{so ss}", "port", ferry_document_text(port), "body",
                                        ferry_embedded_body_name(row->body))
                            : json_null());
    return encoded;
}

static json_t *encode_resources(const ferry_resources *resources)
{
    if (!resources->cpp.registers || !resources->rust.registers) {
        return json_null();
    }
    return json_pack("{so si si si si}", "architecture",
                     json_sprintf("sm_%u", resources->cpp.architecture), "registers",
                     resources->cpp.registers, "stack", resources->cpp.stack, "port_registers",
                     resources->rust.registers, "port_stack", resources->rust.stack);
}

static json_t *encode(const ferry_program *program, const linked_ports *linked,
                      const ferry_pairings *pairings, const ferry_resources *resources,
                      const json_t *translation)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < program->kernel_count; i++) {
        json_array_append_new(kernels, encode_kernel(program, linked, program->kernels[i]));
    }
    json_t *variables = json_array();
    for (size_t i = 0; i < program->variable_count; i++) {
        const ferry_program_variable *variable = &program->variables[i];
        json_array_append_new(
            variables, json_pack("{so so sI sb}", "name", ferry_document_text(variable->name.name),
                                 "file", ferry_document_text(variable->object->path), "size",
                                 (json_int_t)variable->size, "constant", variable->constant));
    }
    json_t *ports = json_array();
    for (size_t i = 0; i < pairings->count; i++) {
        const ferry_pairing *pairing = &pairings->items[i];
        json_array_append_new(
            ports,
            json_pack(
                "{so so so so sb so}", "name", ferry_document_text(pairing->port->name), "symbol",
                ferry_document_text(pairing->original ? pairing->original->kernel->signature.symbol
                                                      : NULL),
                "refusal", ferry_document_text(pairing->fit.mismatch.data), "unchecked",
                ferry_document_text(pairing->fit.unchecked.data), "cpp_changed",
                is_outdated(pairing, translation), "resources", encode_resources(&resources[i])));
    }
    return json_pack("{ss si so so so so so}", "format", FORMAT, "version", 1, "kernels", kernels,
                     "variables", variables, "ports", ports, "not_scanned",
                     ferry_document_list(&program->passed_over), "not_found",
                     ferry_document_list(&program->missing));
}

/* A kernel that has no body is in no fatbin, so it is added here. */
static ferry_status read_linked(ferry_program *program, linked_ports *linked)
{
    ferry_object *executable = program->objects[0];
    linked->table = ferry_embedded_read(executable->path, NULL);
    for (size_t i = 0; i < linked->table.count; i++) {
        if (linked->table.rows[i].body == FERRY_BODY_NONE) {
            ferry_program_declare(program, executable, linked->table.rows[i].symbol);
        }
    }
    return linked->table.count ? ferry_kernel_file_read(executable->path, &linked->file) : FERRY_OK;
}

static ferry_status read_program(const ferry_strings *operands, ferry_program *program,
                                 linked_ports *linked)
{
    ferry_status status = ferry_program_add_linked(program, operands->items[0]);
    for (size_t i = 1; i < operands->count && status == FERRY_OK; i++) {
        status = ferry_program_add(program, operands->items[i]);
    }
    status = status == FERRY_OK ? read_linked(program, linked) : status;
    return status == FERRY_OK ? ferry_inspect_need_kernels(program, operands->items[0]) : status;
}

int ferry_inspect_scan(const ferry_settings *settings)
{
    const char *json = ferry_setting_text(settings, FERRY_SETTING_JSON);
    ferry_program program = {0};
    ferry_kernel_file file = {0};
    ferry_pairings pairings = {0};
    linked_ports linked = {0};
    char *entries;
    ferry_status status = ferry_inspect_read_ports(settings, &file, &entries);
    if (status == FERRY_OK && !file.path) {
        status = ferry_setting_refuse_idle(settings, FERRY_SETTING_SOURCE, "--kernels");
    }
    if (status == FERRY_OK && json) {
        status = ferry_file_check_ours(json, "scan", FERRY_DOCUMENT_MARK(FORMAT));
    }
    if (status == FERRY_OK) {
        status = read_program(&settings->operands, &program, &linked);
    }
    if (status == FERRY_OK && file.path) {
        status = ferry_program_check_ports(
            &program, &file, ferry_setting_list(settings, FERRY_SETTING_SOURCE), &pairings);
        ferry_pairings_refuse_twins(&pairings);
    }
    ferry_text text = {0};
    json_t *translation = status == FERRY_OK && file.path ? ferry_port_state_of(&file) : NULL;
    ferry_resources *resources = measure(&file, &pairings);
    bool fit = status == FERRY_OK && add_pairings(&pairings, resources, translation, &text);
    /* A kernel file in ferry.yaml does not hide the listing. */
    for (size_t i = 0; status == FERRY_OK &&
                       settings->values[FERRY_SETTING_KERNELS].source != FERRY_SOURCE_FLAG &&
                       i < program.object_count;
         i++) {
        add_object(&program, program.objects[i], &linked, &text);
    }
    if (status == FERRY_OK) {
        add_libraries(&program.passed_over, "not scanned: ", ", being NVIDIA's", &text);
        add_libraries(&program.missing, "not found: ", "", &text);
        fputs(ferry_text_view(&text), json && strcmp(json, "/dev/stdout") == 0 ? stderr : stdout);
        status = json ? ferry_document_write(
                            encode(&program, &linked, &pairings, resources, translation), json)
                      : FERRY_OK;
    }
    ferry_resources_free(resources, pairings.count);
    json_decref(translation);
    free(text.data);
    free(entries);
    ferry_pairings_free(&pairings);
    ferry_kernel_file_free(&file);
    ferry_kernel_file_free(&linked.file);
    ferry_embedded_table_free(&linked.table);
    ferry_program_free(&program);
    return status != FERRY_OK ? FERRY_EXIT_TROUBLE : fit ? EXIT_SUCCESS : FERRY_EXIT_DIFFERS;
}
