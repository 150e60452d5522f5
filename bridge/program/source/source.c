#include "program/source/source.h"

#include "base/log.h"
#include "program/source/layout.h"
#include "program/source/sources.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_declaration *declaration;
    const ferry_cxx_decl *function; /* whose body is being read */
    bool *is_seen;                  /* of each function in the tree */
    bool is_shown;                  /* the stub gets its text and its constants */
    bool in_library;                /* only system functions lead here from the kernel */
} reader;

static const char *keep(ferry_declaration *declaration, const char *text)
{
    return text ? ferry_arena_strndup(&declaration->arena, text, SIZE_MAX) : NULL;
}

static bool add_constant(ferry_declaration *declaration, const char *name,
                         const ferry_cxx_type *type, ferry_cxx_value value)
{
    if (!name || (value.kind != FERRY_CXX_VALUE_INTEGER && value.kind != FERRY_CXX_VALUE_FLOAT)) {
        return false;
    }
    const ferry_type *layout = ferry_cxx_layout(&declaration->arena, type);
    bool is_known = !ferry_type_is_number(layout);
    for (size_t i = 0; i < declaration->constant_count; i++) {
        is_known |= strcmp(declaration->constants[i].name, name) == 0;
    }
    if (!is_known) {
        *FERRY_APPEND(declaration->constants, declaration->constant_count) =
            (ferry_constant){keep(declaration, name), layout, value.integer, value.real};
    }
    return true;
}

static void read_name(reader *self, const ferry_cxx_node *node)
{
    ferry_declaration *declaration = self->declaration;
    const ferry_cxx_decl *named = node->decl;
    bool is_variable =
        named->space == FERRY_CXX_SPACE_CONSTANT || named->space == FERRY_CXX_SPACE_DEVICE;
    if (named->is_system || named->parent == self->function || node->capture) {
        return;
    }
    if (is_variable && named->qualified) {
        *FERRY_APPEND(declaration->variables, declaration->variable_count) =
            (ferry_declared){keep(declaration, named->qualified),
                             ferry_cxx_layout(&declaration->arena, named->type)};
    }
    if (self->is_shown && (!is_variable || named->type->is_const)) {
        add_constant(declaration, named->name, named->type, named->value);
    }
}

static void read_function(reader outer, const ferry_cxx_decl *function);

static bool read_node(ferry_cxx_node *node, void *context)
{
    reader *self = context;
    const ferry_cxx_decl *macro = node->expansion ? node->expansion->macro : NULL;
    if (self->is_shown && macro && !macro->is_function_like && node->type &&
        add_constant(self->declaration, macro->name, node->type, node->value)) {
        return false;
    }
    if (self->is_shown && node->type) {
        add_constant(self->declaration, node->template_parameter, node->type, node->value);
    }
    if (node->decl && node->decl->kind == FERRY_CXX_DECL_FUNCTION) {
        read_function(*self, node->decl);
    } else if (node->kind == FERRY_CXX_NAME) {
        read_name(self, node);
    }
    return true;
}

static void add_text(ferry_declaration *declaration, const ferry_cxx_decl *function)
{
    char *body = ferry_format("%s%s%s", declaration->body ? declaration->body : "",
                              declaration->body ? "\n\n" : "", function->text);
    declaration->body = keep(declaration, body);
    declaration->file = keep(declaration, function->place.file);
    declaration->line = function->place.line;
    free(body);
}

/* The stub shows the kernel, the lambdas that the host gives it, and the functors that the
 * program gives to a library's kernel. */
static void read_function(reader outer, const ferry_cxx_decl *function)
{
    if (outer.is_seen[function->id]) {
        return;
    }
    outer.is_seen[function->id] = true;
    const ferry_cxx_decl *record = function->parent;
    reader self = outer;
    self.function = function;
    self.is_shown = function->text && !function->is_implicit &&
                    (outer.in_library || (record && record->is_closure && !record->parent));
    self.in_library &= function->is_system;
    if (self.is_shown) {
        add_text(self.declaration, function);
    }
    for (size_t i = 0; self.is_shown && i < function->template_argument_count; i++) {
        const ferry_cxx_template_argument *argument = &function->template_arguments[i];
        add_constant(self.declaration, argument->name, argument->type, argument->value);
    }
    ferry_cxx_walk(function->body, read_node, &self);
}

/* Debug information shows closures, but not their names. */
static void name_captures(const ferry_type *own, const ferry_type *whole)
{
    ferry_type *shown = (ferry_type *)ferry_declaration_unnamed(whole);
    if (shown && own->closure) {
        size_t count = shown->field_count;
        count -= shown->fields[count - 1].name != NULL;
        bool alike = count == own->field_count;
        for (size_t i = 0; alike && i < count; i++) {
            alike = own->fields[i].type->size == shown->fields[i].type->size;
        }
        for (size_t i = 0; alike && i < count; i++) {
            shown->fields[i].name = own->fields[i].name;
        }
    }
    for (size_t i = 0; shown && i < own->field_count; i++) {
        name_captures(own->fields[i].type, whole);
    }
}

static void add_host_copy(ferry_arena *arena, ferry_type *closure)
{
    const ferry_field *last =
        closure->field_count ? &closure->fields[closure->field_count - 1] : NULL;
    uint64_t end = last ? last->offset + last->type->size : 0;
    end += -end % 8;
    closure->align = closure->align > 8 ? closure->align : 8;
    closure->size = end + 8 + -(end + 8) % closure->align;
    const ferry_type *to = ferry_type_new(arena, (ferry_type){.kind = FERRY_TYPE_OPAQUE});
    ferry_type_add_field(
        arena, closure,
        (ferry_field){FERRY_TYPE_HOST_COPY, end, ferry_type_pointer(arena, to, false)});
}

/* Debug information does not say that a struct is packed. */
static void take_alignments(const ferry_type *own, const ferry_type *shown)
{
    if (own->kind != shown->kind || own->size != shown->size ||
        own->field_count != shown->field_count) {
        return;
    }
    if (own->align < shown->align && ferry_type_is_composite(own)) {
        ((ferry_type *)shown)->align = own->align;
    }
    if (own->element) {
        take_alignments(own->element, shown->element);
    }
    for (size_t i = 0; i < own->field_count; i++) {
        take_alignments(own->fields[i].type, shown->fields[i].type);
    }
}

static void read_parameter(ferry_declaration *declaration, size_t index,
                           const ferry_cxx_decl *parameter)
{
    ferry_declared *declared = &declaration->parameters[index];
    const ferry_type *own = ferry_cxx_layout(&declaration->arena, parameter->type);
    declared->name = keep(declaration, parameter->name);
    name_captures(own, declared->type);
    take_alignments(own, declared->type);
    if (own->closure && parameter->type->decl->has_host_copy) {
        add_host_copy(&declaration->arena, (ferry_type *)own);
    }
    ferry_declaration_offer(declaration, index, own);
}

static void read_kernel(const ferry_cxx_tree *tree, const ferry_cxx_decl *kernel,
                        ferry_declaration *declaration)
{
    for (size_t i = 0; i < kernel->member_count; i++) {
        read_parameter(declaration, i, kernel->members[i]);
    }
    declaration->file = keep(declaration, kernel->place.file);
    declaration->line = kernel->place.line;
    reader self = {.declaration = declaration,
                   .is_seen = ferry_alloc(tree->decl_count, sizeof(bool)),
                   .in_library = true};
    read_function(self, kernel);
    free(self.is_seen);
}

/* One warning for each cause. */
static void warn_of_problems(const ferry_cxx_kernel *found, const ferry_declaration *declarations,
                             size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t first = i, alike = 0;
        for (size_t j = count; j-- > 0;) {
            if (ferry_same_text(found[j].problem, found[i].problem)) {
                first = j;
                alike++;
            }
        }
        if (found[i].problem && first == i) {
            ferry_warn("--source %s %s%s\n  %s",
                       declarations[i].file ? "may not show all of" : "does not show",
                       declarations[i].kernel->signature.name, alike > 1 ? ", among others" : "",
                       found[i].problem);
        }
    }
}

ferry_status ferry_source_read(const ferry_strings *sources, ferry_declaration *declarations,
                               size_t count)
{
    ferry_cxx_tree tree = {0};
    ferry_cxx_kernel *found = ferry_alloc(count, sizeof *found);
    for (size_t i = 0; i < count; i++) {
        found[i] = ferry_cxx_kernel_of(declarations[i].kernel);
    }
    ferry_status status = ferry_cxx_read(sources, found, count, &tree);
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        ferry_declaration *declaration = &declarations[i];
        const ferry_cxx_decl *kernel = found[i].function;
        declaration->was_sought = true;
        declaration->assumed &= found[i].problem || !found[i].has_flags;
        if (kernel && kernel->member_count == declaration->parameter_count) {
            read_kernel(&tree, kernel, declaration);
        }
    }
    if (status == FERRY_OK) {
        warn_of_problems(found, declarations, count);
    }
    free(found);
    ferry_cxx_tree_free(&tree);
    return status;
}
