#include "kernel/type_check.h"

#include "kernel/cpp_type.h"
#include "kernel/entries.h"
#include "kernel/foreign/foreign.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    FITS,
    FITS_UNSEEN, /* as far as can be told: one side does not say what is there */
    WRITES_CONST,
    DIFFERS
} agreement;

typedef struct {
    const ferry_signature *original;
    const ferry_layout *original_layout;
    const ferry_kernel_port *port;
    const ferry_layout *port_layout;
} pairing;

/* Whether `rust` is nothing but the C++ scalar, once or several times over. */
static bool made_of(const ferry_type *rust, const ferry_type *cpp)
{
    if (rust->kind == FERRY_TYPE_ARRAY) {
        return made_of(rust->element, cpp);
    }
    if (rust->kind == FERRY_TYPE_STRUCT) {
        bool all = rust->field_count > 0;
        for (size_t i = 0; i < rust->field_count && all; i++) {
            all = made_of(rust->fields[i].type, cpp);
        }
        return all;
    }
    return ferry_type_same_number(rust, cpp) ||
           (cpp->any_sign && rust->kind == FERRY_TYPE_UNSIGNED && rust->size == cpp->size);
}

/* `pointee` says whether the two lie behind a pointer. */
static agreement compare(const ferry_type *rust, const ferry_type *cpp, bool pointee)
{
    bool is_void = cpp->kind == FERRY_TYPE_OPAQUE && !cpp->name;
    if (pointee && rust->kind == FERRY_TYPE_OPAQUE) {
        return is_void ? FITS : FITS_UNSEEN;
    }
    if (cpp->kind == FERRY_TYPE_POINTER) {
        if (rust->kind != FERRY_TYPE_POINTER) {
            return DIFFERS;
        }
        agreement behind = compare(rust->element, cpp->element, true);
        return behind != DIFFERS && rust->writable && !cpp->writable ? WRITES_CONST : behind;
    }
    if (cpp->kind != FERRY_TYPE_OPAQUE) {
        return made_of(rust, ferry_cpp_type_scalar(cpp)) ? FITS : DIFFERS;
    }
    while (rust->kind == FERRY_TYPE_ARRAY && pointee) {
        rust = rust->element;
    }
    /* A name can be a struct's or an enum's, and neither is a float or a pointer. */
    bool possible = rust->kind != FERRY_TYPE_FLOAT && rust->kind != FERRY_TYPE_POINTER;
    return is_void || possible ? FITS_UNSEEN : DIFFERS;
}

static agreement compare_parameter(const ferry_parameter *rust, const ferry_type *cpp)
{
    if (rust->passing == FERRY_PASS_VALUE) {
        return compare(rust->type, cpp, false);
    }
    if (rust->passing == FERRY_PASS_SLICE) {
        return cpp->kind == FERRY_TYPE_OPAQUE && cpp->name ? FITS_UNSEEN : DIFFERS;
    }
    ferry_type pointer = {.kind = FERRY_TYPE_POINTER,
                          .size = 8,
                          .element = rust->type,
                          .writable = ferry_parameter_needs_writable(rust)};
    return compare(&pointer, cpp, false);
}

static void add_cpp_parameter(ferry_text *text, const pairing *pair, size_t i)
{
    if (pair->original->typed && i < pair->original->parameters.count) {
        char *type = ferry_signature_spell_type(pair->original->parameters.items[i]);
        ferry_text_add(text, type);
        free(type);
    } else if (i < pair->original_layout->count) {
        ferry_text_printf(text, "%zu bytes", pair->original_layout->slots[i].size);
    }
}

/* The parameters of another compiler's kernel are those that its mapping declares. */
static bool is_mapped(const pairing *pair)
{
    return pair->port->kernel && pair->port->kernel->foreign;
}

static const char *other_side(const pairing *pair)
{
    return is_mapped(pair) ? "the mapping" : "Rust";
}

#define MAPPING_ADVICE "Declare the kernel in the mapping's cpp as the program does."

/* Gives false if the port does not seem to need a mapping. */
static bool advise_mapping(ferry_text *text, const pairing *pair)
{
    ferry_text guess = {0};
    bool found = !pair->port->kernel && ferry_foreign_suggest(pair->original, pair->port, &guess);
    if (found) {
        ferry_text_printf(text,
                          "If it takes slices, as kernels of cuda-oxide and rust-cuda do, map its "
                          "arguments in ferry.yaml. This is a guess, so check its order and "
                          "lengths:%s",
                          guess.data);
    }
    free(guess.data);
    return found;
}

static void add_rust_parameter(ferry_text *text, const pairing *pair, size_t i)
{
    const ferry_kernel *kernel = pair->port->kernel;
    if (is_mapped(pair) && i < kernel->parameter_count) {
        const char *type = kernel->parameters[i].spelling;
        ferry_text_printf(text, "%s%s%s", type, ferry_ends_with(type, "*") ? "" : " ",
                          kernel->parameters[i].name);
    } else if (kernel && i < kernel->parameter_count) {
        ferry_text_printf(text, "%s: %s", kernel->parameters[i].name,
                          kernel->parameters[i].spelling);
    } else if (i < pair->port->parameter_count) {
        ferry_text_add(text, pair->port->parameters[i].declaration);
    }
}

static void add_signatures(ferry_text *text, const pairing *pair)
{
    ferry_text_printf(text, "\n  C++   %s(", pair->original->name);
    for (size_t i = 0; i < pair->original_layout->count; i++) {
        ferry_text_add(text, i ? ", " : "");
        add_cpp_parameter(text, pair, i);
    }
    ferry_text_printf(text, ")\n  %s  %s(", is_mapped(pair) ? "cpp:" : "Rust", pair->port->name);
    for (size_t i = 0; i < pair->port_layout->count; i++) {
        ferry_text_add(text, i ? ", " : "");
        add_rust_parameter(text, pair, i);
    }
    ferry_text_add(text, ")");
    if (pair->port->kernel) {
        ferry_text_printf(text, "   %s:%u", pair->port->kernel->file, pair->port->kernel->line);
    }
}

/* Starts the report of a parameter that differs; the caller adds the advice. */
static void begin_mismatch(ferry_text *text, const pairing *pair, size_t i)
{
    ferry_text_printf(text, "parameter %zu differs: C++ has ", i + 1);
    add_cpp_parameter(text, pair, i);
    ferry_text_printf(text, ", and %s has ", other_side(pair));
    add_rust_parameter(text, pair, i);
    add_signatures(text, pair);
    ferry_text_add(text, "\n  ");
}

static void advise_type(ferry_text *text, const ferry_parameter *rust, const ferry_type *cpp)
{
    const ferry_type *scalar = ferry_cpp_type_scalar(cpp);
    bool writes = cpp->writable && (!rust || rust->written || rust->type->writable);
    bool slice = cpp->kind == FERRY_TYPE_POINTER && cpp->element->kind != FERRY_TYPE_POINTER &&
                 rust && rust->passing != FERRY_PASS_VALUE;
    ferry_text_printf(text, "Change the Rust type to %s", !slice ? "" : writes ? "&mut [" : "&[");
    for (; !slice && cpp->kind == FERRY_TYPE_POINTER; cpp = cpp->element) {
        ferry_text_add(text, writes ? "*mut " : "*const ");
        writes = cpp->element->writable;
    }
    if (!ferry_cpp_type_spell_rust(ferry_type_base(cpp), text)) {
        scalar ? ferry_type_spell_rust(scalar, text) : ferry_text_add(text, "T");
    }
    ferry_text_add(text, !slice ? "" : rust->passing == FERRY_PASS_SLICE ? "], with #[len]" : "]");
    ferry_text_add(text,
                   scalar ? "." : ", where T is a #[repr(C)] struct, or an integer for an enum.");
}

static bool check_count(const pairing *pair, ferry_text *mismatch)
{
    if (pair->original_layout->count == pair->port_layout->count) {
        return true;
    }
    ferry_text_printf(mismatch, "the number of parameters differs: C++ has %zu, and %s has %zu",
                      pair->original_layout->count, other_side(pair), pair->port_layout->count);
    add_signatures(mismatch, pair);
    ferry_text_add(mismatch, "\n  ");
    if (!advise_mapping(mismatch, pair)) {
        ferry_text_add(mismatch,
                       is_mapped(pair)
                           ? MAPPING_ADVICE
                           : "Give the Rust kernel the same parameters, in the same order.");
    }
    const ferry_kernel *kernel = pair->port->kernel;
    for (size_t i = 0; kernel && i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].passing == FERRY_PASS_SLICE) {
            ferry_text_add(mismatch, " A slice needs #[len] to stand in for a pointer.");
            break;
        }
    }
    return false;
}

/* Without a manifest, all that PTX can tell of a type is that it is a float, or a pointer. */
static agreement compare_declaration(const ferry_kernel_port *port, size_t i, const ferry_type *cpp)
{
    bool is_float = i < port->parameter_count && port->parameters[i].is_float;
    const ferry_type *scalar = ferry_cpp_type_scalar(cpp);
    bool not_float =
        cpp->kind == FERRY_TYPE_POINTER || (scalar && scalar->kind != FERRY_TYPE_FLOAT);
    bool not_pointer = i < port->parameter_count && !port->parameters[i].is_pointer &&
                       !strchr(port->parameters[i].declaration, '[') &&
                       ferry_entries_mark_pointers(port);
    return (is_float && not_float) || (not_pointer && cpp->kind == FERRY_TYPE_POINTER) ? DIFFERS
                                                                                       : FITS;
}

static bool check_type(const pairing *pair, size_t i, ferry_fit *fit)
{
    const ferry_kernel *kernel = pair->port->kernel;
    const ferry_parameter *rust = kernel ? &kernel->parameters[i] : NULL;
    ferry_arena arena = {0};
    const ferry_type *cpp = ferry_cpp_type_parse(&arena, pair->original->parameters.items[i]);
    agreement result =
        kernel ? compare_parameter(rust, cpp) : compare_declaration(pair->port, i, cpp);
    if (result == FITS_UNSEEN) {
        ferry_text_printf(&fit->unchecked, "%s parameter %zu (",
                          fit->unchecked.length ? "," : "the layout inside", i + 1);
        add_cpp_parameter(&fit->unchecked, pair, i);
        ferry_text_add(&fit->unchecked, ")");
    } else if (result != FITS) {
        begin_mismatch(&fit->mismatch, pair, i);
        if (result == WRITES_CONST) {
            ferry_text_add(&fit->mismatch, "Rust can write a buffer that is const in C++. ");
        }
        if (is_mapped(pair)) {
            ferry_text_add(&fit->mismatch, MAPPING_ADVICE);
        } else if (!advise_mapping(&fit->mismatch, pair)) {
            advise_type(&fit->mismatch, rust, cpp);
        }
    }
    ferry_arena_free(&arena);
    return result == FITS || result == FITS_UNSEEN;
}

static bool check_slot(const pairing *pair, size_t i, ferry_text *mismatch)
{
    ferry_slot cpp = pair->original_layout->slots[i];
    ferry_slot rust = pair->port_layout->slots[i];
    if (cpp.offset == rust.offset && cpp.size == rust.size) {
        return true;
    }
    begin_mismatch(mismatch, pair, i);
    ferry_text_printf(mismatch,
                      "It is %zu bytes at offset %zu in C++, and %zu bytes at offset %zu in %s. ",
                      cpp.size, cpp.offset, rust.size, rust.offset, other_side(pair));
    if (!advise_mapping(mismatch, pair)) {
        ferry_text_add(mismatch, "Give it the same size and alignment.");
    }
    return false;
}

/* The launch checks read and build arguments by the manifest, so it has to agree with the driver.
 */
static bool describes(const ferry_kernel *kernel, const ferry_layout *layout)
{
    size_t count = ferry_kernel_entry_parameters(kernel);
    bool same = count == layout->count;
    for (size_t i = 0; i < count && same; i++) {
        bool declared = i < kernel->parameter_count;
        same =
            layout->slots[i].size == (declared ? ferry_parameter_size(&kernel->parameters[i]) : 8);
    }
    return same;
}

bool ferry_type_check(const ferry_signature *original, const ferry_layout *original_layout,
                      const ferry_kernel_port *port, const ferry_layout *port_layout,
                      ferry_fit *fit)
{
    ferry_layout declared = *port_layout; /* without those that the bridge supplies */
    if (port->kernel && !describes(port->kernel, port_layout)) {
        ferry_text_add(&fit->mismatch, "the kernel file's manifest does not describe its PTX\n"
                                       "  Build it again with ferry build.");
        return false;
    }
    if (port->kernel) {
        declared.count = port->kernel->parameter_count;
    }
    pairing pair = {original, original_layout, port, &declared};
    if (!check_count(&pair, &fit->mismatch)) {
        return false;
    }
    bool typed = original->typed && original->parameters.count == original_layout->count;
    for (size_t i = 0; i < original_layout->count; i++) {
        if ((typed && !check_type(&pair, i, fit)) || !check_slot(&pair, i, &fit->mismatch)) {
            return false;
        }
    }
    fit->by_type = typed && port->kernel;
    if (!fit->by_type) {
        ferry_text_printf(&fit->unchecked, "parameter types, since %s",
                          !port->kernel ? "the kernel file has no manifest"
                                        : "the C++ kernel's symbol has none (extern \"C\")");
    }
    if (port->kernel && port->kernel->variable_count) {
        ferry_text_printf(&fit->unchecked, "%sthe types of its variables, beyond their sizes",
                          fit->unchecked.length ? "; " : "");
    }
    return true;
}
