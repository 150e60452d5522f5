#include "program/field_check.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_ELEMENTS 64 /* of an array; the rest repeat them */

typedef struct {
    ferry_text path; /* of the Rust field in hand */
    ferry_text *mismatch;
    ferry_strings unseen;
} checker;

static bool check(checker *self, const ferry_type *rust, const ferry_type *cpp, uint64_t offset);

static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_");
        b += strspn(b, "_");
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b)) {
            return !*a && !*b;
        }
    }
}

static void note_unseen(checker *self, const char *what)
{
    const char *path = self->path.data;
    char *text = ferry_format("%s %.*s", what, (int)strcspn(path, ".["), path);
    ferry_strings_add_once(&self->unseen, text);
    free(text);
}

static void spell_rust(const ferry_type *type, ferry_text *text)
{
    if (type->kind == FERRY_TYPE_POINTER || type->kind == FERRY_TYPE_ARRAY) {
        ferry_text_add(text, type->kind == FERRY_TYPE_ARRAY ? "an array of " : "a pointer to ");
        spell_rust(type->element, text);
    } else if (ferry_type_is_number(type)) {
        ferry_type_spell_rust(type, text);
    } else {
        ferry_text_add(text, type->name);
    }
}

static bool differs(checker *self, const ferry_type *rust, const ferry_type *cpp)
{
    ferry_text_printf(self->mismatch, "%s differs: C++ has ", self->path.data);
    if (cpp) {
        ferry_type_spell(cpp, self->mismatch);
    } else {
        ferry_text_add(self->mismatch, "no field");
    }
    ferry_text_add(self->mismatch, " there, and Rust has ");
    spell_rust(rust, self->mismatch);
    return false;
}

/* Compares what two pointers lead to. Either side may take several of the other's for one. */
static bool check_pointee(checker *self, const ferry_type *rust, const ferry_type *cpp)
{
    if (cpp->kind == FERRY_TYPE_OPAQUE || rust->kind == FERRY_TYPE_OPAQUE || !rust->size ||
        !cpp->size) {
        return true;
    }
    if (rust->size % cpp->size && cpp->size % rust->size) {
        ferry_text_printf(self->mismatch,
                          "%s differs: its elements have %" PRIu64 " bytes in C++, and %" PRIu64
                          " in Rust",
                          self->path.data, cpp->size, rust->size);
        return false;
    }
    ferry_type several = {FERRY_TYPE_ARRAY, rust->size, cpp->align, .element = cpp,
                          .count = rust->size / cpp->size};
    cpp = several.count > 1 ? &several : cpp;
    size_t length = self->path.length;
    ferry_text_add(&self->path, "[i]");
    bool fits = true;
    for (uint64_t i = 0; fits && i < cpp->size / rust->size && i < MOST_ELEMENTS; i++) {
        fits = check(self, rust, cpp, i * rust->size);
    }
    self->path.data[self->path.length = length] = '\0';
    return fits;
}

static bool is_byte(const ferry_type *rust)
{
    return rust->kind == FERRY_TYPE_UNSIGNED && rust->size == 1;
}

static bool check_leaf(checker *self, const ferry_type *rust, const ferry_type *cpp,
                       uint64_t offset)
{
    cpp = ferry_type_leaf(cpp, &offset, NULL);
    const char *own = strrchr(self->path.data, '.');
    if (!cpp) {
        return is_byte(rust) || (own && own[1] == '_') || differs(self, rust, NULL);
    }
    if (cpp->kind == FERRY_TYPE_BYTES) {
        note_unseen(self, "the unions and bit-fields in");
        return offset + rust->size <= cpp->size || differs(self, rust, cpp);
    }
    bool integers = (rust->kind == FERRY_TYPE_SIGNED || rust->kind == FERRY_TYPE_UNSIGNED) &&
                    (cpp->any_sign || (cpp->kind == FERRY_TYPE_BOOL && is_byte(rust)));
    if ((rust->kind != cpp->kind && !integers) || offset || rust->size != cpp->size ||
        rust->is_bfloat != cpp->is_bfloat) {
        return differs(self, rust, cpp);
    }
    return cpp->kind != FERRY_TYPE_POINTER || check_pointee(self, rust->element, cpp->element);
}

/* As T and t have, or the fields of two bases. */
static bool has_namesake(const ferry_type *cpp, const ferry_field *member)
{
    bool found = false;
    for (const ferry_field *other = cpp->fields; other < cpp->fields + cpp->field_count; other++) {
        found |=
            other != member && other->name && member->name && same_name(other->name, member->name);
    }
    return found;
}

/* The two structs begin at one byte. */
static bool check_names(checker *self, const ferry_type *rust, const ferry_type *cpp)
{
    for (size_t i = 0; i < cpp->field_count; i++) {
        const ferry_field *member = &cpp->fields[i];
        const ferry_field *here = NULL;
        const ferry_field *elsewhere = NULL;
        for (const ferry_field *field = rust->fields; field < rust->fields + rust->field_count;
             field++) {
            bool named = member->name && same_name(field->name, member->name);
            here = field->offset == member->offset ? field : here;
            elsewhere = named && field->offset != member->offset ? field : elsewhere;
        }
        if (has_namesake(cpp, member)) {
            note_unseen(self, "the order of the fields with like names in");
            elsewhere = NULL;
        }
        if (here && member->name && same_name(here->name, member->name)) {
            continue;
        }
        if (elsewhere || !ferry_type_step(rust, &(uint64_t){member->offset}, NULL)) {
            ferry_text_printf(self->mismatch,
                              "%s differs: C++ has %s%s at byte %" PRIu64 ", and Rust has ",
                              self->path.data, cpp->closure ? "the capture " : "",
                              member->name ? member->name : "", member->offset);
            ferry_text_printf(self->mismatch, elsewhere ? "it at byte %" PRIu64 : "nothing there",
                              elsewhere ? elsewhere->offset : 0);
            return false;
        }
        if (!member->name || (cpp->closure && *member->name != '_')) {
            note_unseen(self, "the order of the captures in");
        }
    }
    return true;
}

/* Compares `rust` with the bytes of `cpp` from `offset` on. */
static bool check(checker *self, const ferry_type *rust, const ferry_type *cpp, uint64_t offset)
{
    if (!ferry_type_is_composite(rust)) {
        return check_leaf(self, rust, cpp, offset);
    }
    uint64_t inside = offset;
    const ferry_type *twin = cpp;
    while (twin && ferry_type_is_composite(twin) &&
           (inside || twin->size != rust->size || twin->kind != FERRY_TYPE_STRUCT)) {
        twin = ferry_type_step(twin, &inside, NULL);
    }
    bool fits = !twin || !ferry_type_is_composite(twin) || !rust->field_count ||
                check_names(self, rust, twin);
    uint64_t count = rust->kind == FERRY_TYPE_STRUCT ? rust->field_count
                     : rust->count < MOST_ELEMENTS   ? rust->count
                                                     : MOST_ELEMENTS;
    size_t length = self->path.length;
    for (uint64_t i = 0; i < count && fits; i++) {
        const ferry_field *field = rust->kind == FERRY_TYPE_STRUCT ? &rust->fields[i] : NULL;
        if (field) {
            ferry_text_printf(&self->path, ".%s", field->name);
        } else {
            ferry_text_printf(&self->path, "[%" PRIu64 "]", i);
        }
        bool skipped = field && field->name[0] == '_' && field->type->kind == FERRY_TYPE_ARRAY &&
                       is_byte(field->type->element);
        /* A struct that is all of its only field is compared with that field's own twin. */
        bool whole = twin && ferry_type_is_composite(twin) && field &&
                     field->type->size == rust->size && twin->field_count == 1;
        fits = skipped ? true
               : whole ? check(self, field->type, twin->fields[0].type, 0)
                       : check(self, field ? field->type : rust->element, cpp,
                               offset + (field ? field->offset : i * rust->element->size));
        self->path.data[self->path.length = length] = '\0';
    }
    return fits;
}

static void begin(checker *self, const ferry_parameter *parameter)
{
    self->path.length = 0;
    ferry_text_add(&self->path, parameter->name);
}

static bool check_buffer(checker *self, const ferry_parameter *buffer, const ferry_type *pointer)
{
    if (!pointer->writable && ferry_parameter_needs_writable(buffer)) {
        ferry_text_printf(self->mismatch, "%s is written in Rust, and const in C++", buffer->name);
        return false;
    }
    return check_pointee(self, buffer->type, pointer->element);
}

static bool check_parameter(checker *self, const ferry_parameter *rust, const ferry_type *cpp)
{
    if (ferry_type_is_unknown(cpp)) {
        note_unseen(self, "the layout inside");
        return true;
    }
    ferry_type pointer = {FERRY_TYPE_POINTER, 8, 8, .element = rust->type};
    if (rust->passing == FERRY_PASS_SLICE) {
        return check(self, &pointer, cpp, 0);
    }
    if (rust->passing == FERRY_PASS_BUFFER) {
        return cpp->kind == FERRY_TYPE_POINTER ? check_buffer(self, rust, cpp)
                                               : check(self, &pointer, cpp, 0);
    }
    if (rust->type->size != cpp->size) {
        ferry_text_printf(self->mismatch,
                          "%s differs: it has %" PRIu64 " bytes in C++, and %" PRIu64 " in Rust",
                          rust->name, cpp->size, rust->type->size);
        return false;
    }
    return check(self, rust->type, cpp, 0);
}

static bool check_inner(checker *self, const ferry_parameter *rust, const ferry_type *cpp)
{
    uint64_t offset = rust->offset;
    cpp = ferry_type_leaf(cpp, &offset, NULL);
    return !cpp || cpp->kind != FERRY_TYPE_POINTER || check_buffer(self, rust, cpp);
}

static bool check_variable(checker *self, const ferry_parameter *rust, const ferry_type *cpp)
{
    if (!cpp) {
        note_unseen(self, "the type of the variable");
    }
    return !cpp || check_pointee(self, rust->type, cpp);
}

bool ferry_program_field_check(const ferry_declaration *original, const ferry_kernel *port,
                               ferry_fit *fit)
{
    if (original->contested) {
        ferry_text_add(&fit->mismatch, "several source files have a static kernel of that name, "
                                       "and their structs differ\n  Rename one of them.");
        return false;
    }
    checker self = {.mismatch = &fit->mismatch};
    bool fits = true;
    const ferry_parameter *rust;
    for (size_t i = 0; fits && (rust = ferry_kernel_parameter(port, i)); i++) {
        begin(&self, rust);
        fits =
            i < port->parameter_count ? check_parameter(&self, rust, original->parameters[i].type)
            : rust->variable
                ? check_variable(&self, rust, ferry_declaration_variable(original, rust->variable))
                : check_inner(&self, rust, original->parameters[rust->owner].type);
    }
    free(ferry_text_take(&fit->unchecked));
    if (original->assumed && !self.unseen.count) {
        ferry_strings_add(&self.unseen, "what the build's macros do to the source's layouts");
    }
    if (!fits) {
        ferry_text_printf(&fit->mismatch,
                          "\n  Rust  %s   %s:%u\n"
                          "  Give it the fields that C++ has, in their order. %s",
                          port->name, port->file, port->line,
                          port->foreign ? "They are in the mapping's cpp."
                                        : "ferry new writes them.");
    }
    for (size_t i = 0; fits && i < self.unseen.count; i++) {
        ferry_text_printf(&fit->unchecked, "%s%s", i ? ", " : "", self.unseen.items[i]);
    }
    ferry_strings_free(&self.unseen);
    free(self.path.data);
    return fits;
}
