/* Scopes, names and findings. */
#include "port/lower/rules.h"

#include <ctype.h>
#include <string.h>

const ferry_port_part *const ferry_port_parts[FERRY_PORT_PART_COUNT] = {
    &ferry_port_tensor_part, &ferry_port_threads_part, &ferry_port_memory_part};

ferry_port_function *ferry_port_function_new(const ferry_port_function *like,
                                             ferry_cxx_decl *source)
{
    ferry_port_function *function = ferry_rs_alloc(1, sizeof *function);
    *function = (ferry_port_function){.tree = like->tree,
                                      .kernel = like->kernel,
                                      .unit = like->unit,
                                      .source = source,
                                      .body = source->body,
                                      .block = ferry_rs_block(),
                                      .locals = ferry_rs_alloc(1, sizeof *function->locals)};
    function->item = ferry_rs_node(FERRY_RS_FUNCTION, FERRY_PORT_OWN_NAME, function->block);
    return function;
}

void ferry_port_emit(ferry_port_function *function, ferry_rs *statement)
{
    ferry_rs_add(function->block, statement);
}

ferry_rs *ferry_port_hoist(ferry_port_function *function, const char *hint, ferry_rs *value)
{
    const char *name = ferry_port_fresh(function, hint);
    ferry_port_emit(function, ferry_rs_let(name, value->type, value));
    return ferry_rs_typed(ferry_rs_name(name), value->type);
}

ferry_port_scope ferry_port_open(ferry_port_function *function)
{
    ferry_port_scope scope = {function->block, function->locals->name_count};
    function->block = ferry_rs_block();
    return scope;
}

ferry_rs *ferry_port_close(ferry_port_function *function, ferry_port_scope scope)
{
    ferry_rs *block = function->block;
    function->block = scope.outer;
    function->locals->name_count = scope.name_count;
    return block;
}

static bool contains(const char **names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_in_scope(const ferry_port_locals *locals, const char *name)
{
    return contains(locals->names, locals->name_count, name) ||
           contains(locals->lasting_names, locals->lasting_name_count, name);
}

static const char *take_name(ferry_port_locals *locals, const char *hint, bool everywhere)
{
    const char *stem = ferry_port_spell(hint, FERRY_CASE_SNAKE), *name = stem;
    for (int number = 2; everywhere ? contains(locals->all_names, locals->all_name_count, name)
                                    : is_in_scope(locals, name);
         number++) {
        name = ferry_rs_text("%s%s%d", stem, ferry_ends_with(stem, "_") ? "" : "_", number);
    }
    if (!contains(locals->all_names, locals->all_name_count, name)) {
        *FERRY_RS_APPEND(locals->all_names, locals->all_name_count) = name;
    }
    if (everywhere) {
        *FERRY_RS_APPEND(locals->lasting_names, locals->lasting_name_count) = name;
    } else {
        *FERRY_RS_APPEND(locals->names, locals->name_count) = name;
    }
    return name;
}

const char *ferry_port_fresh(ferry_port_function *function, const char *hint)
{
    return take_name(function->locals, hint, false);
}

const char *ferry_port_fresh_everywhere(ferry_port_function *function, const char *hint)
{
    return take_name(function->locals, hint, true);
}

static bool declares_name(const ferry_cxx_node *node, const char *name)
{
    if (!node) {
        return false;
    }
    bool found = node->kind == FERRY_CXX_DECLARE && ferry_same_text(node->decl->name, name);
    for (size_t i = 0; !found && !node->type && i < node->count; i++) {
        found = declares_name(node->children[i], name);
    }
    return found;
}

/* Where there are both, `n` keeps its name and `N` becomes `n_upper`. */
static const char *hint_for(const ferry_port_function *function, const char *cpp)
{
    bool has_capital = false;
    for (const char *at = cpp; *at; at++) {
        has_capital |= isupper((unsigned char)*at) != 0;
    }
    if (!has_capital) {
        return strcmp(cpp, "in") == 0 ? "input" : cpp;
    }
    const char *snake = ferry_port_spell(cpp, FERRY_CASE_SNAKE);
    bool collides = declares_name(function->body, snake);
    for (size_t i = 0; i < function->source->member_count; i++) {
        collides |= ferry_same_text(function->source->members[i]->name, snake);
    }
    return collides ? ferry_rs_text("%s_upper", cpp) : cpp;
}

ferry_port_binding *ferry_port_binding_new(ferry_port_function *function,
                                           const ferry_cxx_decl *variable)
{
    ferry_port_binding *binding =
        FERRY_RS_APPEND(function->locals->bindings, function->locals->binding_count);
    binding->variable = variable;
    return binding;
}

ferry_port_binding *ferry_port_binding_of(const ferry_port_function *function,
                                          const ferry_cxx_decl *variable)
{
    for (size_t i = function->locals->binding_count; i--;) {
        if (function->locals->bindings[i].variable == variable) {
            return &function->locals->bindings[i];
        }
    }
    return NULL;
}

const ferry_cxx_decl *ferry_port_variable_of(const ferry_port_function *function,
                                             const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_NAME || ferry_port_binding_of(function, node->decl) ? node->decl
                                                                                       : NULL;
}

const char *ferry_port_declare(ferry_port_function *function, const ferry_cxx_decl *variable)
{
    const char *name =
        ferry_port_fresh(function, variable->name ? hint_for(function, variable->name) : "unnamed");
    ferry_port_binding *binding = ferry_port_binding_new(function, variable);
    binding->name = name;
    binding->place.load = ferry_rs_name(name);
    return name;
}

const char *ferry_port_name_of(const ferry_port_function *function, const ferry_cxx_decl *variable)
{
    const ferry_port_binding *binding = ferry_port_binding_of(function, variable);
    return binding ? binding->name : NULL;
}

void ferry_port_bind(ferry_port_function *function, const ferry_cxx_decl *variable,
                     ferry_port_place place)
{
    const char *name = ferry_port_name_of(function, variable);
    *ferry_port_binding_new(function, variable) =
        (ferry_port_binding){.variable = variable, .name = name, .place = place};
}

void ferry_port_substitute(ferry_port_function *function, const ferry_cxx_decl *variable,
                           ferry_cxx_node *expression)
{
    ferry_port_binding_new(function, variable)->expression = expression;
}

void ferry_port_pass(ferry_port_function *function, ferry_rs *parameter, ferry_rs *argument)
{
    ferry_rs_add(function->item, parameter);
    if (function->lowered_call && argument) {
        ferry_rs_add(function->lowered_call, argument);
    }
}

const char *ferry_port_item_path(const ferry_port_function *function, const ferry_port_item *item)
{
    bool is_hidden = is_in_scope(function->locals, item->name);
    for (size_t i = 0;
         function->locals->is_generic && i < function->source->template_argument_count; i++) {
        const char *parameter = function->source->template_arguments[i].name;
        is_hidden |=
            parameter && strcmp(ferry_port_spell(parameter, FERRY_CASE_UPPER), item->name) == 0;
    }
    return is_hidden ? ferry_rs_text("self::%s", item->name) : item->name;
}

static ferry_port_note note(const ferry_port_function *function, ferry_port_note_kind kind,
                            const ferry_cxx_node *node, const char *format, va_list arguments)
    FERRY_PRINTF(4, 0);

static ferry_port_note note(const ferry_port_function *function, ferry_port_note_kind kind,
                            const ferry_cxx_node *node, const char *format, va_list arguments)
{
    ferry_text text = {0};
    ferry_text_vprintf(&text, format, arguments);
    /* The user can mend only the line that calls a library. */
    for (; function->source->is_system && function->caller; function = function->caller) {
        node = function->call;
    }
    return (ferry_port_note){kind, node && node->place.file ? node->place : function->source->place,
                             ferry_rs_keep(&text)};
}

static ferry_rs *fail(ferry_port_function *function, ferry_port_caution level, ferry_port_note why)
{
    ferry_port_attempt *attempt = &function->unit->attempt;
    if (!attempt->has_failed) {
        attempt->has_failed = true;
        attempt->next_level = level > function->kernel->caution ? level : FERRY_PORT_STUB;
        attempt->reason = why;
    }
    return ferry_rs_typed(ferry_rs_name("untranslated"), "i32");
}

ferry_rs *ferry_port_refuse(ferry_port_function *function, const ferry_cxx_node *node,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ferry_port_note why = note(function, FERRY_PORT_NOTE_STUB, node, format, arguments);
    va_end(arguments);
    return fail(function, FERRY_PORT_STUB, why);
}

ferry_rs *ferry_port_retry(ferry_port_function *function, ferry_port_caution level,
                           const ferry_cxx_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ferry_port_note why = note(function, FERRY_PORT_NOTE_STUB, node, format, arguments);
    va_end(arguments);
    return fail(function, level, why);
}

bool ferry_port_has_failed(const ferry_port_function *function)
{
    return function->unit->attempt.has_failed;
}

void ferry_port_report(ferry_port_function *function, ferry_port_note_kind kind,
                       const ferry_cxx_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ferry_port_note new = note(function, kind, node, format, arguments);
    va_end(arguments);
    ferry_port_attempt *attempt = &function->unit->attempt;
    for (size_t i = 0; i < attempt->note_count; i++) {
        const ferry_port_note *old = &attempt->notes[i];
        if (old->place.line == new.place.line && ferry_same_text(old->place.file, new.place.file) &&
            strcmp(old->text, new.text) == 0) {
            return;
        }
    }
    *FERRY_RS_APPEND(attempt->notes, attempt->note_count) = new;
}

void ferry_port_limit_track(ferry_port_function *function, ferry_port_track track)
{
    ferry_port_attempt *attempt = &function->unit->attempt;
    attempt->track = track > attempt->track ? track : attempt->track;
}
