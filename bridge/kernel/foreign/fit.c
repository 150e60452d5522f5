/* Holds a call's arguments against the parameters of the entry that it names. */
#include "kernel/foreign/mapping.h"

#include "base/wording.h"
#include "kernel/foreign/foreign.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_foreign_mapping *mapping;
    const ferry_kernel_port *port;
    const ferry_ptx_function *entry;
    ferry_foreign_usage usage;
    bool marks_pointers; /* so a parameter without .ptr is none */
} fitting;

static const char *function_name(ferry_arena *arena, const ferry_kernel_port *port)
{
    return ferry_arena_strndup(arena, port->name, ferry_foreign_stem_length(port->name));
}

/* In Rust's v0 mangling, each part of a path follows its length. */
static bool is_v0_name_of(ferry_foreign_mapping *mapping, const char *entry, const char *name)
{
    const char *part = ferry_foreign_format(mapping, "%zu%s", strlen(name), name);
    const char *at = ferry_starts_with(entry, "_R") ? strstr(entry, part) : NULL;
    return at && !isdigit((unsigned char)at[strlen(part)]);
}

static bool is_called(ferry_foreign_mapping *mapping, const ferry_kernel_port *port)
{
    const char *colon = strrchr(mapping->callee, ':');
    const char *name = colon ? colon + 1 : mapping->callee;
    return strcmp(function_name(&mapping->arena, port), name) == 0 ||
           (name[ferry_foreign_stem_length(name)] && ferry_starts_with(port->entry, name)) ||
           is_v0_name_of(mapping, port->entry, name);
}

static void add_entry(const ferry_kernel_port *port, ferry_text *text)
{
    ferry_text_printf(text, "\n  PTX   %s(", port->entry);
    for (size_t i = 0; i < port->parameter_count; i++) {
        ferry_text_printf(text, "%s%s%s", i ? ", " : "", port->parameters[i].declaration,
                          port->parameters[i].is_pointer ? " .ptr" : "");
    }
    ferry_text_add(text, ")");
}

static bool is_bytes(const fitting *self, size_t slot)
{
    return slot < self->port->parameter_count &&
           strchr(self->port->parameters[slot].declaration, '[');
}

/* cuda-oxide and rust-cuda pass a slice as two parameters, and rustc's own back end as one. */
static size_t slots_taken(const fitting *self, const ferry_foreign_argument *argument, size_t slot)
{
    return argument->is_slice && !(is_bytes(self, slot) && self->entry->slots[slot].size == 16) ? 2
                                                                                                : 1;
}

static bool check_count(const fitting *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->mapping->argument_count; i++) {
        count += slots_taken(self, &self->mapping->arguments[i], count);
    }
    return count == self->entry->slot_count ||
           ferry_foreign_refuse(self->mapping,
                                "the arguments fill %zu parameters, and the kernel has %zu\n"
                                "  A slice such as &x[..n] fills two: its pointer and its length. "
                                "A slice with a row width needs that as a further argument.",
                                count, self->entry->slot_count);
}

static const ferry_foreign_word *word_under(const fitting *self, const ferry_foreign_piece *piece)
{
    static const ferry_foreign_word none = {0};
    return piece->size == 8 && piece->offset % 8 == 0 ? &self->usage.words[piece->offset / 8]
                                                      : &none;
}

static bool check_kind(const fitting *self, const ferry_foreign_piece *piece, size_t slot)
{
    const ferry_entry_parameter *declared = &self->port->parameters[slot];
    const ferry_foreign_word *word = word_under(self, piece);
    bool is_whole = !is_bytes(self, slot);
    bool is_integer = is_whole && strchr("us", declared->declaration[1]);
    bool takes_pointer =
        declared->is_pointer || (word->addressed && !(is_whole && self->marks_pointers));
    bool takes_number = word->counted || (is_whole && self->marks_pointers);
    const char *wanted = takes_pointer                    ? "a pointer"
                         : is_whole && declared->is_float ? "a float"
                         : is_integer || word->counted    ? "an integer"
                                                          : "a number";
    const char *given = NULL;
    if (piece->kind == FERRY_TYPE_POINTER) {
        given = !takes_pointer && (takes_number || declared->is_float) ? "a pointer" : NULL;
    } else if (piece->kind == FERRY_TYPE_FLOAT) {
        given = takes_pointer || (is_integer && piece->size >= 4) ? "a float" : NULL;
    } else if (piece->kind < FERRY_TYPE_FLOAT) {
        bool was_pointer =
            piece->source == FERRY_FOREIGN_COPY && piece->place.type->kind == FERRY_TYPE_POINTER;
        given = (takes_pointer && !was_pointer) || (is_whole && declared->is_float) ? "an integer"
                                                                                    : NULL;
    }
    return !given || ferry_foreign_refuse(self->mapping,
                                          "%s is %s, and the kernel takes %s there, in its "
                                          "parameter %zu\n"
                                          "  Give the arguments in the Rust kernel's order.",
                                          piece->text, given, wanted, slot + 1);
}

static bool check_access(const fitting *self, const ferry_foreign_piece *piece)
{
    ferry_foreign_mapping *mapping = self->mapping;
    const ferry_foreign_word *word = word_under(self, piece);
    const ferry_foreign_range *range =
        piece->source == FERRY_FOREIGN_ADDRESS ? &mapping->ranges[piece->range] : NULL;
    const ferry_foreign_place *place = range ? &range->pointer : &piece->place;
    if (piece->kind != FERRY_TYPE_POINTER) {
        return true;
    }
    if (word->written && !(range ? range->written : place->type->writable)) {
        return ferry_foreign_refuse(
            mapping, "the kernel writes where it is given %s, which is only to be read\n  %s",
            piece->text,
            place->type->writable
                ? "Check the order of the arguments. If it is right, write &mut or as_mut_ptr(), "
                  "even for a slice of atomics or cells."
                : "It is const in C++. Check the order of the arguments.");
    }
    const ferry_type *element = place->type->element;
    uint64_t other_width = element->size == 4 ? 8 : 4;
    return !range || element->kind != FERRY_TYPE_FLOAT || element->size < 4 ||
           word->widths != other_width ||
           ferry_foreign_refuse(mapping,
                                "the elements of %s have %d bytes, and the kernel's there have %d\n"
                                "  Check the order of the arguments, and the kernel's float type.",
                                piece->text, (int)element->size, (int)other_width);
}

static bool refuse_size(const fitting *self, const ferry_foreign_piece *piece, const char *text,
                        uint32_t size, size_t slot)
{
    uint32_t wanted = self->entry->slots[slot].size;
    bool is_float = piece->kind == FERRY_TYPE_FLOAT;
    bool can_cast =
        !is_bytes(self, slot) && piece->text == text && !strstr(text, " as ") &&
        (piece->kind == FERRY_TYPE_SIGNED || piece->kind == FERRY_TYPE_UNSIGNED || is_float) &&
        piece->source != FERRY_FOREIGN_LENGTH;
    return ferry_foreign_refuse(
        self->mapping, "%s has %u byte%s, and parameter %zu of the kernel has %u\n  %s", text, size,
        ferry_wording_plural(size), slot + 1, wanted,
        can_cast
            ? ferry_foreign_format(self->mapping, "If the order is right, write %s as %c%u.", text,
                                   is_float                                         ? 'f'
                                   : piece->kind == FERRY_TYPE_SIGNED && wanted < 8 ? 'i'
                                                                                    : 'u',
                                   8 * wanted)
            : "Check the order of the arguments, and their types.");
}

/* Lays `count` pieces, which have `size` bytes in all, over one parameter. */
static bool fit_slot(const fitting *self, ferry_foreign_piece *pieces, size_t count,
                     const char *text, uint32_t size, size_t slot)
{
    const ferry_ptx_slot *place = &self->entry->slots[slot];
    bool is_float = pieces->kind == FERRY_TYPE_FLOAT;
    if (!size) {
        bool is_number = !is_bytes(self, slot) && (!is_float || place->size >= 4);
        size = pieces->size = is_number && place->size <= 8 ? place->size : 8;
        bool is_negative = !is_float && *pieces->text == '-';
        pieces->kind = is_float || is_negative ? pieces->kind : FERRY_TYPE_UNSIGNED;
    }
    for (size_t i = 0; i < count; i++) {
        pieces[i].offset += place->offset;
    }
    if (size != place->size) {
        return (count > 1 || pieces->size == 8 || check_kind(self, pieces, slot)) &&
               refuse_size(self, pieces, text, size, slot);
    }
    if (self->usage.escapes[slot] && !ferry_foreign_is_unchanged(pieces, count, place)) {
        return ferry_foreign_refuse(self->mapping,
                                    "%s cannot be put together, since the kernel takes the address "
                                    "of that parameter\n"
                                    "  Pass a C++ parameter of the same layout, as it is.",
                                    text);
    }
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++) {
        fits = check_kind(self, &pieces[i], slot) && check_access(self, &pieces[i]);
    }
    return fits;
}

static bool fit_arguments(const fitting *self, ferry_foreign_piece *pieces)
{
    bool fits = check_count(self);
    for (size_t i = 0, slot = 0; i < self->mapping->argument_count && fits; i++) {
        const ferry_foreign_argument *argument = &self->mapping->arguments[i];
        ferry_foreign_piece *own = &pieces[argument->first];
        if (slots_taken(self, argument, slot) == 2) {
            own[1].offset = 0;
            fits = fit_slot(self, own, 1, own->text, 8, slot++) &&
                   fit_slot(self, own + 1, 1, own[1].text, 8, slot++);
        } else {
            bool is_one = argument->count == 1 && strcmp(own->text, argument->text) == 0;
            fits = fit_slot(self, own, argument->count, is_one ? own->text : argument->text,
                            argument->size, slot++);
        }
    }
    return fits;
}

/* Gives the pieces as they lie in that entry, in the arena; or NULL, with a problem. */
static ferry_foreign_piece *try_entry(ferry_foreign_mapping *mapping, const ferry_kernel_port *port,
                                      const ferry_ptx_module *module)
{
    fitting self = {mapping, port, ferry_ptx_kernel_find(module, port->entry),
                    .marks_pointers = ferry_entries_mark_pointers(port)};
    if (!self.entry || self.entry->slot_count != port->parameter_count) {
        ferry_foreign_refuse(mapping, "ferry cannot read the parameters of %s", port->entry);
        return NULL;
    }
    self.usage = ferry_foreign_usage_of(module, self.entry, &mapping->arena);
    ferry_foreign_piece *pieces =
        ferry_arena_alloc(&mapping->arena, mapping->piece_count + 1, sizeof *pieces);
    for (size_t i = 0; i < mapping->piece_count; i++) {
        pieces[i] = mapping->pieces[i];
    }
    return fit_arguments(&self, pieces) ? pieces : NULL;
}

static bool refuse_unknown(ferry_foreign_mapping *mapping, const ferry_kernel_file *bare)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < bare->port_count; i++) {
        ferry_strings_add(&names, function_name(&mapping->arena, &bare->ports[i]));
    }
    ferry_foreign_refuse(mapping, "%s has no kernel '%s'\n  The nearest that it has is %s.",
                         bare->path, mapping->callee, ferry_nearest(mapping->callee, &names));
    ferry_strings_free(&names);
    return false;
}

static bool add_guess(ferry_foreign_mapping *mapping, const ferry_kernel_port *port)
{
    add_entry(port, &mapping->problem);
    ferry_text guess = {0};
    ferry_foreign_guess_call(mapping->parameters, mapping->parameter_count, port, &guess);
    if (!strchr(ferry_text_view(&guess), '?') && strcmp(guess.data, mapping->call) != 0) {
        ferry_text_printf(&mapping->problem, "\n  A guess from the types alone: %s%s",
                          mapping->callee, guess.data);
    }
    free(guess.data);
    return false;
}

/* Of the instances of a generic kernel, the one that fits is meant. */
bool ferry_foreign_fit(ferry_foreign_mapping *mapping, const ferry_kernel_file *bare,
                       const ferry_ptx_module *module)
{
    bool is_exact = ferry_ptx_kernel_find(module, mapping->callee);
    const ferry_kernel_port *tried = NULL, *chosen = NULL;
    const ferry_foreign_piece *fitted = NULL;
    ferry_text fitting_entries = {0}, problem = {0};
    size_t count = 0;
    for (const ferry_kernel_port *port = bare->ports; port < bare->ports + bare->port_count;
         port++) {
        if (is_exact ? strcmp(port->entry, mapping->callee) != 0 : !is_called(mapping, port)) {
            continue;
        }
        const ferry_foreign_piece *pieces = try_entry(mapping, port, module);
        if (pieces) {
            count++;
            chosen = port;
            fitted = pieces;
            add_entry(port, &fitting_entries);
        }
        free(problem.data);
        problem = mapping->problem;
        mapping->problem = (ferry_text){0};
        tried = port;
    }
    if (count > 1) {
        ferry_foreign_refuse(mapping,
                             "%zu kernels named %s fit these arguments%s\n"
                             "  Call one by its name in the PTX.",
                             count, mapping->callee, fitting_entries.data);
    } else if (!count) {
        ferry_text_add(&mapping->problem, ferry_text_view(&problem));
        tried ? add_guess(mapping, tried) : refuse_unknown(mapping, bare);
    } else {
        for (size_t i = 0; i < mapping->piece_count; i++) {
            mapping->pieces[i] = fitted[i];
        }
        const char *colon = strrchr(mapping->callee, ':');
        mapping->entry = ferry_ptx_kernel_find(module, chosen->entry);
        mapping->function = ferry_starts_with(chosen->name, "_R")
                                ? (colon ? colon + 1 : mapping->callee)
                                : function_name(&mapping->arena, chosen);
    }
    free(problem.data);
    free(fitting_entries.data);
    return count == 1;
}
