#include "generate/stub.h"

#include "generate/rust_names.h"
#include "generate/stub_notes.h"
#include "ptx/analysis/effects.h"
#include "ptx/rewrite/level.h"
#include "record/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_stub *stub;
    const ferry_program_kernel *kernel;
    ferry_rust_types *types;
    ferry_ptx_effects effects; /* lost if there is no PTX */
    ferry_strings names;       /* of the parameters */
    ferry_strings scope;       /* the C++ names that the body may use */
    ferry_text declared;       /* the program's parameters, a line each */
    ferry_text derived;        /* those that the bridge makes of them */
    ferry_strings *lacks;
    ferry_arena arena;
} writer;

/* How to get what the source shows, and debug information too if `is_in_dwarf`. */
static const char *advice(const writer *self, bool is_in_dwarf)
{
    if (self->stub->declaration->was_sought) {
        return is_in_dwarf ? "Build the program with -g, since --source does not show it."
                           : "--source did not show that; it may need the build's -D and -I.";
    }
    return is_in_dwarf ? "Build the program with -g, or give --source." : "Give --source.";
}

/* What the kernel does through a pointer or with a variable. Where its code cannot be followed,
 * that is all that the type allows. */
static ferry_ptx_root use_of(const writer *self, uint64_t offset, const char *variable,
                             bool constant)
{
    ferry_ptx_root use = {0};
    for (size_t i = 0; i < self->effects.root_count; i++) {
        const ferry_ptx_root *root = &self->effects.roots[i];
        if (variable ? root->variable && strcmp(root->variable, variable) == 0
                     : !root->variable && root->offset == offset) {
            use = *root;
        }
    }
    if (self->effects.lost) {
        use.reads = use.writes = FERRY_DEPTH_DIRECT;
    }
    use.writes = constant ? 0 : use.writes & FERRY_DEPTH_DIRECT;
    use.reads |= use.escapes;
    return use;
}

static bool is_atomic(const ferry_type *element, ferry_ptx_root use)
{
    return use.atomic && ferry_type_is_number(element) && element->size >= 4 && !element->name;
}

static void add_element(writer *self, const ferry_type *element, ferry_ptx_root use,
                        ferry_text *text)
{
    bool atomic = is_atomic(element, use);
    ferry_text_add(text, atomic ? "&[Atomic<" : use.writes ? "&mut [" : "&[");
    if (element->kind == FERRY_TYPE_OPAQUE) {
        ferry_text_add(text, "u8");
    } else {
        ferry_rust_type(self->types, element, true, text);
    }
    ferry_text_add(text, atomic ? ">]" : "]");
}

/* A buffer that the kernel never touches may be anything, so it is given no elements. */
static void add_buffer(writer *self, const char *name, const ferry_type *pointer, uint64_t offset,
                       ferry_text *text)
{
    ferry_ptx_root use = use_of(self, offset, NULL, !pointer->writable);
    bool used = use.reads || use.writes;
    const char *nulls = self->stub->nulls;
    bool optional =
        used && nulls && offset / 8 < strlen(nulls) && nulls[offset / 8] == FERRY_RECORD_NULL;
    bool has_view = self->stub->along_y && use.writes && !is_atomic(pointer->element, use);
    ferry_text_printf(text, "#[len(%s)]", used ? "rest" : "0");
    if (has_view) {
        ferry_text_printf(text, "\n    #[view(%s.owned_by([Owner::AlongY]))]", name);
    }
    ferry_text_printf(text, "%s%s: %s", has_view || text == &self->derived ? "\n    " : " ", name,
                      optional ? "Option<" : "");
    add_element(self, pointer->element, use, text);
    ferry_text_add(text, optional ? ">,\n" : ",\n");
}

/* Makes a buffer of each pointer in a by-value parameter that the kernel follows. `label` names the
 * part in hand, unless it is the only pointer of a view. */
static void add_inner_buffers(writer *self, const ferry_type *type, uint64_t offset,
                              const char *path, const char *label)
{
    if (type->kind == FERRY_TYPE_POINTER && offset % 8 == 0) {
        ferry_ptx_root use = use_of(self, offset, NULL, !type->writable);
        bool followed = (use.reads || use.writes) && !ferry_ends_with(path, FERRY_TYPE_HOST_COPY);
        if (followed && !ferry_rust_is_opaque(type) &&
            (type->element->size || !self->effects.lost)) {
            char *name = ferry_rust_name(label, FERRY_CASE_SNAKE, &self->names);
            ferry_text_printf(&self->derived, "    #[from(%s)]\n    ", path);
            add_buffer(self, name, type, offset, &self->derived);
            free(name);
        }
        return;
    }
    ferry_strings fields = {0};
    ferry_rust_fields(type, &fields);
    size_t pointers = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        pointers += type->fields[i].type->kind == FERRY_TYPE_POINTER;
    }
    bool is_array = type->kind == FERRY_TYPE_ARRAY && type->element->size >= 8;
    for (size_t i = 0; i < (is_array ? type->count : type->field_count); i++) {
        const ferry_type *part = is_array ? type->element : type->fields[i].type;
        char *inner = is_array ? ferry_format("%s[%zu]", path, i)
                               : ferry_format("%s.%s", path, fields.items[i]);
        bool is_view = part->kind == FERRY_TYPE_POINTER && pointers == 1 && !type->closure &&
                       strchr(path, '.');
        char *name = is_array ? ferry_format("%s_%zu", label, i)
                              : ferry_strdup(is_view ? label : fields.items[i]);
        add_inner_buffers(self, part, offset + (is_array ? i * part->size : type->fields[i].offset),
                          inner, name);
        free(name);
        free(inner);
    }
    ferry_strings_free(&fields);
}

static const ferry_type *stored_through(writer *self, ferry_ptx_root use)
{
    uint8_t floats = use.stores[0] & (FERRY_STORES_F32 | FERRY_STORES_F64);
    return floats == FERRY_STORES_F32 || floats == FERRY_STORES_F64
               ? ferry_type_number(&self->arena, FERRY_TYPE_FLOAT,
                                   floats == FERRY_STORES_F32 ? 4 : 8)
               : ferry_type_new(&self->arena, (ferry_type){.kind = FERRY_TYPE_OPAQUE});
}

/* For a parameter of unknown type: plain words, and a pointer wherever the PTX follows one. */
static const ferry_type *guess_shape(writer *self, size_t index)
{
    const ferry_slot *slot = &self->kernel->layout.slots[index];
    uint64_t gap = slot->offset - (index ? slot[-1].offset + slot[-1].size : 0);
    uint64_t align = 1;
    while (align <= gap || (align < 8 && (slot->offset | slot->size) % (2 * align) == 0)) {
        align *= 2;
    }
    ferry_type *type =
        ferry_type_new(&self->arena, (ferry_type){FERRY_TYPE_STRUCT, slot->size, .align = align});
    for (uint64_t at = 0; at < slot->size;) {
        ferry_ptx_root use = use_of(self, slot->offset + at, NULL, false);
        bool is_pointer = align >= 8 && use.whole && (use.reads || use.writes);
        const ferry_type *member =
            is_pointer
                ? ferry_type_pointer(&self->arena, stored_through(self, use), false)
                : ferry_type_number(&self->arena, FERRY_TYPE_UNSIGNED, align < 4 ? align : 4);
        char *name = ferry_format("at_%" PRIu64, at);
        ferry_type_add_field(&self->arena, type, (ferry_field){name, at, member});
        at += member->size;
        free(name);
    }
    return type->field_count == 1 && !self->kernel->signature.typed ? type->fields[0].type : type;
}

static const ferry_type *shape_of(writer *self, size_t index, const char *name)
{
    const ferry_type *type = self->stub->declaration->parameters[index].type;
    const ferry_type *base = ferry_type_base(type);
    if (base->kind == FERRY_TYPE_OPAQUE && (base->name || !type->size)) {
        ferry_strings_printf(self->lacks, "the type of %s%s, which is left as plain %s. %s",
                             type->size ? "the elements of " : "", name,
                             type->size ? "bytes" : "words", advice(self, true));
    } else if (ferry_declaration_unnamed(type)) {
        ferry_strings_printf(self->lacks, "the names of the captures in %s. %s", name,
                             advice(self, false));
    }
    return type->size ? type : guess_shape(self, index);
}

static void list_scope(writer *self)
{
    const ferry_declaration *declaration = self->stub->declaration;
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const char *name = declaration->parameters[i].name;
        ferry_strings_add(&self->scope, name ? name : "");
    }
    for (size_t i = 0; i < declaration->variable_count; i++) {
        const char *name = declaration->variables[i].name;
        ferry_strings_add(&self->scope, strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
    }
    for (size_t i = 0; i < declaration->constant_count; i++) {
        ferry_strings_add(&self->scope, declaration->constants[i].name);
    }
}

static void add_parameters(writer *self)
{
    const ferry_declaration *declaration = self->stub->declaration;
    bool named = declaration->file || !declaration->parameter_count;
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const char *own = declaration->parameters[i].name;
        char *numbered = ferry_format("arg%zu", i + 1);
        free(ferry_rust_name_among(own ? own : numbered, &self->scope, FERRY_CASE_SNAKE,
                                   &self->names));
        free(numbered);
    }
    if (!named) {
        ferry_strings_printf(self->lacks, "the parameters' names and the C++ body. %s",
                             advice(self, false));
    }
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const char *name = self->names.items[i];
        const ferry_type *type = shape_of(self, i, name);
        uint64_t offset = self->kernel->layout.slots[i].offset;
        ferry_text_add(&self->declared, "    ");
        if (type->kind == FERRY_TYPE_POINTER && !self->stub->raw) {
            add_buffer(self, name, type, offset, &self->declared);
            continue;
        }
        ferry_type pointer = *type;
        pointer.writable = use_of(self, offset, NULL, !type->writable).writes;
        ferry_text_printf(&self->declared, "%s: ", name);
        ferry_rust_type(self->types, type->kind == FERRY_TYPE_POINTER ? &pointer : type, false,
                        &self->declared);
        ferry_text_add(&self->declared, ",\n");
        if (!self->stub->raw) {
            add_inner_buffers(self, type, offset, name, name);
        }
    }
}

static bool is_named_in_source(const ferry_declaration *declaration, const char *name)
{
    for (size_t i = 0; i < declaration->variable_count; i++) {
        if (strcmp(declaration->variables[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

static void add_variable(writer *self, const ferry_program_variable *variable, ferry_ptx_root use)
{
    const ferry_signature *own = &variable->name;
    bool by_name =
        !strpbrk(own->name, "(<[") && ferry_signature_inner_symbol(own->symbol) == own->symbol;
    char *name =
        ferry_rust_name_among(own->unqualified, &self->scope, FERRY_CASE_SNAKE, &self->names);
    const ferry_type *type = ferry_declaration_variable(self->stub->declaration, own->name);
    ferry_text_printf(&self->derived,
                      "    #[variable(\"%s\")] %s: ", by_name ? own->name : own->symbol, name);
    if (!type || type->size != variable->size) {
        ferry_strings_printf(self->lacks,
                             "the type of the variable %s, which is left as plain bytes. %s",
                             own->name, advice(self, true));
        add_element(self, &(ferry_type){.kind = FERRY_TYPE_OPAQUE}, use, &self->derived);
    } else if (type->kind == FERRY_TYPE_ARRAY || use.writes) {
        add_element(self, type->kind == FERRY_TYPE_ARRAY ? type->element : type, use,
                    &self->derived);
    } else {
        ferry_text_add(&self->derived, "&");
        ferry_rust_type(self->types, type, true, &self->derived);
    }
    ferry_text_add(&self->derived, ",\n");
    free(name);
}

static void add_variables(writer *self, const ferry_ptx_module *module)
{
    const ferry_program *program = self->stub->program;
    for (size_t i = 0; i < program->variable_count; i++) {
        const ferry_program_variable *variable = &program->variables[i];
        /* Another source file may have one of the same name. */
        bool reachable =
            !module && is_named_in_source(self->stub->declaration, variable->name.name);
        for (size_t j = 0; module && j < module->variable_count; j++) {
            reachable |= strcmp(module->variables[j].name, variable->name.symbol) == 0 &&
                         module->variables[j].size == variable->size;
        }
        ferry_ptx_root use = use_of(self, 0, variable->name.symbol, variable->constant);
        if (reachable && variable->object == self->kernel->object && (use.reads || use.writes)) {
            add_variable(self, variable, use);
        }
    }
}

static void add_options(const writer *self, const ferry_ptx_module *module, ferry_text *text)
{
    const char *symbol = self->kernel->signature.symbol;
    ferry_ptx_float_traits traits =
        module ? ferry_ptx_float_traits_of(module, symbol) : (ferry_ptx_float_traits){0};
    ferry_text_printf(text, "#[kernel(replaces = \"%s\"", self->stub->target);
    if (traits.flushed || traits.unfused) {
        ferry_text_printf(text, ", float = \"%s\"", traits.flushed ? "fast" : "strict");
    }
    for (size_t i = 0; module && i < module->function_count; i++) {
        const uint32_t *most = module->functions[i].max_threads;
        if (most[0] && strcmp(module->functions[i].name, symbol) == 0) {
            uint32_t blocks = module->functions[i].min_blocks[0];
            ferry_text_printf(text, blocks ? ", launch_bounds = (%u, %u)" : ", launch_bounds = %u",
                              most[0] * (most[1] ? most[1] : 1) * (most[2] ? most[2] : 1), blocks);
        }
    }
    ferry_text_add(text, ")]\n");
}

void ferry_stub_write(const ferry_stub *stub, ferry_rust_types *types, ferry_text *text,
                      ferry_strings *lacks)
{
    const ferry_program_kernel *kernel = stub->declaration->kernel;
    writer self = {
        .stub = stub, .kernel = kernel, .types = types, .effects.lost = true, .lacks = lacks};
    const ferry_ptx_module *module = ferry_program_ptx(kernel);
    if (!module || !ferry_ptx_effects_find(module, kernel->signature.symbol, &self.effects)) {
        ferry_strings_add(lacks, "its PTX, which tells what it writes and how it rounds. Build the "
                                 "program with -arch=sm_XX, which keeps PTX.");
    } else if (self.effects.only_barrier_lost) {
        self.effects.lost = false;
    } else if (self.effects.lost) {
        ferry_strings_add(lacks, "which buffers it writes, since its code cannot be followed. All "
                                 "that are not const are taken as written.");
    }
    list_scope(&self);
    add_parameters(&self);
    add_variables(&self, module);

    ferry_stub_add_head(stub, lacks, text);
    ferry_text_printf(text, "%suse ferry::prelude::*;\n",
                      types->uses_shared ? "use crate::types::*;\n" : "");
    ferry_stub_add_constants(stub->declaration, &self.scope, text);
    ferry_text_printf(text, "%s\n", ferry_text_view(&types->local));
    add_options(&self, module, text);
    ferry_text_printf(text, "#[allow(unused_variables)]\npub %sfn %s(%s%s%s) {\n",
                      stub->raw ? "unsafe " : "", stub->name, self.names.count ? "\n" : "",
                      ferry_text_view(&self.declared), ferry_text_view(&self.derived));
    ferry_stub_add_body(stub, text);
    ferry_text_add(text, "}\n");

    ferry_rust_types_next(types);
    ferry_arena_free(&self.arena);
    ferry_strings_free(&self.names);
    ferry_strings_free(&self.scope);
    free(self.declared.data);
    free(self.derived.data);
    free(self.effects.roots);
}
