/* Makes one kernel file of a PTX text and its mappings. Entries that no mapping calls are left out.
 */
#include "kernel/foreign/adapt.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "kernel/foreign/mapping.h"
#include "kernel/foreign/traps.h"
#include "kernel/trailer.h"
#include "ptx/analysis/survey.h"
#include "ptx/outline.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_kernel_file *bare;
    ferry_ptx_module module;
    ferry_foreign_traps traps;
    ferry_strings names; /* of the ports so far */
    ferry_text records;
    ferry_text entries;
} adapter;

static const char *value_of(const ferry_config_node *node, const char *key, const char *otherwise)
{
    const ferry_config_node *found = ferry_config_find_key(node, key);
    return found ? found->text : otherwise;
}

static bool is_taken(const adapter *self, const char *name)
{
    bool taken = ferry_strings_contain(&self->names, name) || strcmp(name, FERRY_PANIC_SYMBOL) == 0;
    for (size_t i = 0; i < self->module.function_count; i++) {
        const ferry_ptx_function *function = &self->module.functions[i];
        taken |= !function->kernel && strcmp(function->name, name) == 0;
    }
    for (size_t i = 0; i < self->module.variable_count; i++) {
        taken |= strcmp(self->module.variables[i].name, name) == 0;
    }
    return taken;
}

static bool choose_name(adapter *self, const ferry_config_node *node,
                        ferry_foreign_mapping *mapping)
{
    static const char characters[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    const char *name = mapping->name = value_of(node, "name", mapping->function);
    bool is_plain = !name[strspn(name, characters)] && !strchr("0123456789", *name);
    if (!is_plain || is_taken(self, name)) {
        return ferry_foreign_refuse(mapping,
                                    "this port cannot be named %s, which is %s\n"
                                    "  Give it another name, as in 'name: scale_f64'.",
                                    name, is_plain ? "taken" : "no identifier");
    }
    ferry_strings_add(&self->names, name);
    return true;
}

/* cuda-oxide leaves the functions of libdevice to a later link, unless it can link them itself. */
static bool check_calls(const adapter *self, ferry_foreign_mapping *mapping)
{
    ferry_ptx_survey survey = ferry_ptx_survey_of(&self->module, mapping->entry->name);
    for (size_t i = 0; i < survey.function_count; i++) {
        const ferry_ptx_function *function = &self->module.functions[survey.functions[i]];
        if (!function->defined && !function->alias &&
            !FERRY_PTX_NAMED(function->name, "vprintf", "__assertfail", "malloc", "free")) {
            ferry_foreign_refuse(mapping,
                                 "%s calls %s, which %s does not define\n"
                                 "  Have its compiler link %s into the PTX.",
                                 mapping->callee, function->name, self->bare->path,
                                 ferry_starts_with(function->name, "__nv_") ? "libdevice" : "that");
        }
    }
    ferry_ptx_survey_free(&survey);
    return !mapping->problem.length;
}

static void add_shape(const char *record, const uint32_t shape[3], ferry_text *out)
{
    if (shape[0]) {
        ferry_text_printf(out, "%s %u %u %u\n", record, shape[0], shape[1] ? shape[1] : 1,
                          shape[2] ? shape[2] : 1);
    }
}

/* What the entry's directives ask of a launch. */
static void add_shapes(const ferry_ptx_function *entry, ferry_text *out)
{
    add_shape("block", entry->required_threads, out);
    add_shape("cluster", entry->cluster, out);
    uint64_t most = entry->max_threads[0];
    for (int axis = 1; axis < 3 && most <= 1024; axis++) {
        most *= entry->max_threads[axis] ? entry->max_threads[axis] : 1;
    }
    if (most && most <= 1024) {
        ferry_text_printf(out, "bounds %u %u\n", (unsigned)most, entry->min_blocks[0]);
    }
}

static void add_kernel_records(adapter *self, const ferry_config_node *node,
                               ferry_foreign_mapping *mapping)
{
    ferry_text *out = &self->records;
    const char *colon = strrchr(node->origin, ':');
    ferry_text_printf(out, "kernel %s contract raw", mapping->name);
    const char *file =
        ferry_foreign_format(mapping, "%.*s", (int)(colon - node->origin), node->origin);
    ferry_manifest_quote(ferry_path_name(file), out);
    ferry_text_printf(out, " %s 0 0 0\nforeign", colon + 1);
    ferry_manifest_quote(value_of(node, "compiler", "another compiler"), out);
    ferry_manifest_quote(ferry_foreign_format(mapping, "%s%s", mapping->function, mapping->call),
                         out);
    ferry_text_add(out, "\nreplaces");
    ferry_manifest_quote(value_of(node, "replaces", mapping->target), out);
    ferry_text_add(out, "\n");
    add_shapes(mapping->entry, out);
}

static void add_entry(adapter *self, const ferry_foreign_mapping *mapping)
{
    const char *text = self->bare->text.data;
    ferry_ptx_edits edits = {0};
    ferry_ptx_replace(&edits, (ferry_ptx_span){0, mapping->entry->span.start});
    ferry_foreign_edit_entry(mapping, text, &self->module, &edits);
    ferry_foreign_edit_traps(&self->traps, mapping->entry, (uint32_t)self->names.count - 1, &edits);
    ferry_ptx_edits_apply(&edits, text, mapping->entry->span.end, &self->entries);
    ferry_text_add(&self->entries, "\n");
}

static ferry_status add_port(adapter *self, const ferry_config_node *node)
{
    const ferry_config_node *cpp = ferry_config_find_key(node, "cpp");
    const ferry_config_node *rust = ferry_config_find_key(node, "rust");
    ferry_foreign_mapping mapping = {0};
    bool declared = ferry_foreign_read_declaration(&mapping, cpp->text);
    bool sound = declared && ferry_foreign_read_call(&mapping, rust->text) &&
                 ferry_foreign_fit(&mapping, self->bare, &self->module) &&
                 check_calls(self, &mapping) && choose_name(self, node, &mapping);
    if (sound) {
        add_kernel_records(self, node, &mapping);
        sound = ferry_foreign_add_records(&mapping, &self->records);
    }
    if (sound) {
        add_entry(self, &mapping);
    } else {
        const ferry_config_node *wrong = declared ? rust : cpp;
        ferry_log("%s: %s: %s", wrong->origin, wrong->key, mapping.problem.data);
    }
    ferry_foreign_mapping_free(&mapping);
    return sound ? FERRY_OK : FERRY_INVALID;
}

/* DWARF names the entries and their parameters. Line numbers need only .debug_str, and stay. */
static void drop_debug_information(const ferry_text *text, ferry_ptx_edits *edits)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text->data, text->length);
    ferry_ptx_token last = {0};
    bool in_target = false;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;
         last = token) {
        const char *start = NULL;
        in_target = ferry_ptx_token_is(token, ".target") || (in_target && token.line == last.line);
        if (in_target && ferry_ptx_token_is(token, "debug")) {
            start = last.text;
        } else if (last.text && ferry_ptx_token_is(last, ".section") &&
                   !ferry_ptx_token_is(token, ".debug_str")) {
            start = last.text;
            while (token.kind != FERRY_PTX_END && !ferry_ptx_token_is(token, "}")) {
                token = ferry_ptx_lexer_next(&lexer);
            }
        }
        if (start) {
            ferry_ptx_replace(edits,
                              (ferry_ptx_span){(uint32_t)(start - text->data),
                                               (uint32_t)(token.text + token.length - text->data)});
        }
    }
}

/* The ports take the place of the last entry, where all that they use has been declared. */
static void write_module(adapter *self, ferry_text *ptx)
{
    const ferry_text *text = &self->bare->text;
    ferry_ptx_edits edits = {0};
    uint32_t end = 0;
    for (size_t i = 0; i < self->module.function_count; i++) {
        const ferry_ptx_function *function = &self->module.functions[i];
        if (function->kernel && function->defined) {
            ferry_ptx_replace(&edits, function->span);
            end = function->span.end > end ? function->span.end : end;
        } else if (function->defined) {
            ferry_foreign_edit_traps(&self->traps, function, UINT32_MAX, &edits);
        }
    }
    ferry_text_add(ferry_ptx_replace(&edits, (ferry_ptx_span){end, end}), self->entries.data);
    drop_debug_information(text, &edits);
    ferry_ptx_edits_apply(&edits, text->data, text->length, ptx);
    ferry_text_add(ptx, "\n");
    if (self->traps.count) {
        ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx->data, ptx->length);
        uint32_t first = (uint32_t)(ferry_ptx_outline_token(&lexer).text - ptx->data);
        ferry_text_printf(ferry_ptx_replace(&edits, (ferry_ptx_span){first, first}),
                          ".visible .global .align 8 .b8 " FERRY_PANIC_SYMBOL "[%zu];\n",
                          sizeof(ferry_panic_control));
        ferry_ptx_edits_make(&edits, ptx);
    }
}

static void seal(adapter *self, const char *settings_path, ferry_text *adapted)
{
    ferry_text ptx = {0};
    write_module(self, &ptx);
    char *source = ferry_path_canonical(self->bare->path);
    ferry_trailer_add_source(source, self->bare->hash, &ptx);
    free(source);
    char *mappings = ferry_path_canonical(settings_path);
    if (ferry_path_is_file(mappings) && !ferry_path_is_stream(settings_path)) {
        ferry_trailer_add_mappings(mappings, &ptx);
    }
    free(mappings);
    ferry_text_add(&self->records, ferry_text_view(&self->traps.records));
    ferry_manifest_seal(self->records.data, ptx.data, adapted);
    free(ptx.data);
}

static void keep_message(void *context, const char *message)
{
    ferry_text_add(context, message);
}

static ferry_status parse(adapter *self)
{
    const ferry_kernel_file *bare = self->bare;
    ferry_text message = {0};
    ferry_log_hook before = ferry_log_redirect(keep_message, &message);
    ferry_status status = ferry_ptx_module_parse(bare->text.data, bare->text.length, &self->module);
    ferry_log_redirect(before.sink, before.context);
    if (status != FERRY_OK) {
        ferry_log("cannot map the kernels of %s: %s", bare->path, ferry_text_view(&message));
    }
    free(message.data);
    return status;
}

ferry_status ferry_foreign_adapt(const ferry_kernel_file *bare, const ferry_config_node *section,
                                 const char *settings_path, ferry_text *adapted)
{
    adapter self = {.bare = bare};
    self.traps =
        (ferry_foreign_traps){&self.module, bare->text.data, .path = ferry_path_name(bare->path)};
    ferry_text_printf(&self.records, "source %s\n", bare->hash.hex);
    ferry_status status = parse(&self);
    for (size_t i = 0; i < section->count && status == FERRY_OK; i++) {
        status = add_port(&self, &section->children[i]);
    }
    if (status == FERRY_OK) {
        seal(&self, settings_path, adapted);
    }
    free(self.entries.data);
    free(self.records.data);
    free(self.traps.records.data);
    ferry_strings_free(&self.names);
    ferry_ptx_module_free(&self.module);
    return status;
}
