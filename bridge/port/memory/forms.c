/* The Rust for what is done with a pointer, for each kind of access. */
#include "port/memory/pointer.h"
#include "port/rust/passes.h"

#include <string.h>

static ferry_rs *pure(ferry_rs *node)
{
    node->is_pure = true;
    return node;
}

static ferry_rs *behind(ferry_rs *reference)
{
    return pure(ferry_rs_node(FERRY_RS_UNARY, "*", reference));
}

static bool is_behind(const ferry_rs *place)
{
    return ferry_rs_is(place, FERRY_RS_UNARY, "*") && place->is_pure && !place->unsafe_reason;
}

/* A copy of a place, for where Rust follows a reference by itself. */
static ferry_rs *receiver(const ferry_rs *place)
{
    return ferry_rs_copy(is_behind(place) ? place->parts[0] : place);
}

static bool is_exclusive(ferry_memory_pointer pointer)
{
    return pointer.access == FERRY_MEMORY_MUTABLE || pointer.access == FERRY_MEMORY_OWNED;
}

static bool is_scalar(const ferry_cxx_type *type)
{
    return (type->kind == FERRY_CXX_TYPE_INTEGER || type->kind == FERRY_CXX_TYPE_FLOAT) &&
           (type->size == 4 || type->size == 8);
}

static const char *element_name(ferry_port_function *function, const ferry_cxx_type *element)
{
    return ferry_port_declared_type(function, element, true);
}

static ferry_rs *unchecked(ferry_port_function *function, ferry_memory_pointer pointer,
                           ferry_rs *node)
{
    const char *reason =
        ferry_memory_raw_reason(ferry_flow_group_of(pointer.group), function->kernel);
    return ferry_rs_unsafe(node, ferry_rs_text("as in the C++, unchecked: %s", reason));
}

ferry_rs *ferry_memory_behind(const char *name)
{
    return behind(ferry_rs_name(name));
}

ferry_rs *ferry_memory_offset(ferry_memory_pointer pointer)
{
    return pointer.offset ? ferry_rs_cast(ferry_rs_copy(pointer.offset), "usize")
                          : ferry_rs_integer(0, "usize");
}

ferry_rs *ferry_memory_scale(ferry_memory_pointer pointer, ferry_rs *by)
{
    size_t width =
        pointer.access == FERRY_MEMORY_OWNED ? pointer.element->size / pointer.stored->size : 1;
    int64_t number;
    if (width > 1 && ferry_rs_is_integer(by, &number) && number == (int16_t)number) {
        return ferry_rs_integer(number * (int64_t)width, "i32");
    }
    return width > 1 ? ferry_rs_binary(ferry_rs_cast(by, "usize"), "*",
                                       ferry_rs_integer((int64_t)width, "usize"))
                     : by;
}

/* A usize wraps as an address does, so a sum is exact whatever the types of its terms. */
ferry_memory_pointer ferry_memory_advance(ferry_port_function *function,
                                          ferry_memory_pointer pointer, ferry_cxx_operator op,
                                          ferry_rs *by)
{
    int64_t number, start = 0;
    /* An address in shared memory has 32 bits, so there an index wraps as an i32 does. */
    const ferry_flow_group *group = ferry_flow_group_of(pointer.group);
    if (group && group->spaces == FERRY_FLOW_SHARED && by->kind == FERRY_RS_CAST &&
        ferry_same_text(by->type, "u32") && ferry_same_text(by->parts[0]->type, "i32")) {
        by = by->parts[0];
    }
    by = ferry_memory_scale(pointer, by);
    bool is_constant = ferry_rs_is_integer(by, &number);
    if (is_constant && !number) {
        return pointer;
    }
    if (pointer.is_single && pointer.is_shared_with_raw) {
        const ferry_cxx_type *type = ferry_cxx_type_pointer(function->tree, pointer.element);
        pointer = (ferry_memory_pointer){.access = FERRY_MEMORY_RAW,
                                         .element = pointer.element,
                                         .base = ferry_memory_raw(function, pointer, type),
                                         .group = pointer.group};
    }
    pointer = ferry_memory_sliced(pointer);
    bool falls = op == FERRY_CXX_OP_SUB;
    if (is_constant && (!pointer.offset || ferry_rs_is_integer(pointer.offset, &start))) {
        int64_t sum = (int64_t)((uint64_t)start + (falls ? -(uint64_t)number : (uint64_t)number));
        pointer.offset = ferry_rs_integer(sum, sum == (int32_t)sum ? "i32" : "i64");
    } else if (!pointer.offset) {
        pointer.offset = falls ? ferry_rs_unary("-", ferry_rs_cast(by, "isize")) : by;
    } else if (is_constant && number < 0 && number > INT64_MIN) {
        pointer.offset = ferry_rs_binary(ferry_memory_offset(pointer), falls ? "+" : "-",
                                         ferry_rs_integer(-number, "usize"));
    } else {
        pointer.offset = ferry_rs_binary(ferry_memory_offset(pointer), falls ? "-" : "+",
                                         ferry_rs_cast(by, "usize"));
    }
    return pointer;
}

static ferry_rs *moved(ferry_memory_pointer raw)
{
    ferry_rs *base = ferry_rs_copy(raw.base);
    if (!raw.offset) {
        return base;
    }
    bool is_signed = raw.offset->type && raw.offset->type[0] == 'i';
    int64_t number;
    is_signed &= !ferry_rs_is_integer(raw.offset, &number) || number < 0;
    ferry_rs *by = ferry_rs_cast(ferry_rs_copy(raw.offset), is_signed ? "isize" : "usize");
    return ferry_rs_typed(
        pure(ferry_rs_method(base, is_signed ? "wrapping_offset" : "wrapping_add", by)),
        raw.base->type);
}

/* The variable that a cast has borrowed, so that a subscript cannot read it; or NULL. */
static const char *lent_in(const ferry_rs *place)
{
    bool is_cast = false;
    for (; place->count; place = place->parts[0]) {
        is_cast |= place->kind == FERRY_RS_CALL || place->kind == FERRY_RS_METHOD;
    }
    return is_cast && place->kind == FERRY_RS_NAME ? place->text : NULL;
}

/* An `Unordered` array does, unlike a slice. */
static bool takes_any_integer(ferry_memory_pointer pointer, const ferry_rs *elements)
{
    bool is_row = elements->kind == FERRY_RS_INDEX && elements->parts[1]->kind != FERRY_RS_FORM;
    return pointer.access == FERRY_MEMORY_CELL && (is_row || elements->is_array_of_cells);
}

ferry_memory_pointer ferry_memory_single(ferry_port_function *function,
                                         ferry_memory_pointer pointer)
{
    if (pointer.is_single) {
        return pointer;
    }
    if (pointer.access == FERRY_MEMORY_RAW || !pointer.base) {
        const ferry_cxx_type *type = ferry_cxx_type_pointer(function->tree, pointer.element);
        ferry_rs *address = ferry_memory_raw(function, pointer, type);
        pointer.base = unchecked(function, pointer, ferry_rs_node(FERRY_RS_UNARY, "*", address));
        pointer.access = pointer.element->is_const ? FERRY_MEMORY_READ : FERRY_MEMORY_MUTABLE;
        pointer.is_shared_with_raw = true;
    } else if (pointer.access == FERRY_MEMORY_OWNED) {
        ferry_rs *index =
            pointer.offset ? ferry_rs_copy(pointer.offset) : ferry_rs_integer(0, "i32");
        /* A view ends below 2^31, so it refuses the same bits whether they are signed or not. */
        if (index->kind == FERRY_RS_CAST && ferry_same_text(index->type, "u32") &&
            ferry_same_text(index->parts[0]->type, "i32")) {
            index = index->parts[0];
        }
        if (ferry_flow_same_element(pointer.element, pointer.stored)) {
            pointer.base = ferry_rs_index(receiver(pointer.base), index);
        } else {
            const char *name = ferry_rs_text("wide::<%s>", element_name(function, pointer.element));
            pointer.base = behind(pure(ferry_rs_method(receiver(pointer.base), name, index)));
        }
        pointer.access = FERRY_MEMORY_MUTABLE;
    } else {
        ferry_rs *elements = receiver(pointer.base);
        const char *borrowed = pointer.access == FERRY_MEMORY_MUTABLE ? lent_in(elements) : NULL;
        if (borrowed && pointer.offset && ferry_rs_mentions(pointer.offset, borrowed)) {
            pointer.offset = ferry_port_hoist(function, "index", ferry_memory_offset(pointer));
        }
        bool keeps_type = pointer.offset && takes_any_integer(pointer, elements) &&
                          ferry_rs_is_integer_type(pointer.offset->type) &&
                          ferry_rs_bits(pointer.offset->type) <= 64;
        pointer.base = ferry_rs_index(elements, keeps_type ? ferry_rs_copy(pointer.offset)
                                                           : ferry_memory_offset(pointer));
    }
    pointer.offset = NULL;
    pointer.is_single = true;
    return pointer;
}

ferry_rs *ferry_memory_borrow(ferry_memory_pointer pointer)
{
    const char *symbol = is_exclusive(pointer) ? "&mut " : "&";
    if (!pointer.base) {
        return ferry_rs_unary(symbol, ferry_rs_node(FERRY_RS_ARRAY, NULL));
    }
    return is_behind(pointer.base) ? ferry_rs_copy(pointer.base->parts[0])
                                   : ferry_rs_unary(symbol, ferry_rs_copy(pointer.base));
}

const char *ferry_memory_borrowed_type(ferry_port_function *function, ferry_memory_pointer pointer)
{
    const char *element =
        ferry_port_declared_type(function, pointer.element, !pointer.has_plain_bools);
    if (pointer.access == FERRY_MEMORY_OWNED) {
        return ferry_rs_text("&mut ViewMut<%s, Owned<%zu>>", element_name(function, pointer.stored),
                             pointer.steps);
    }
    if (pointer.access == FERRY_MEMORY_ATOMIC || pointer.access == FERRY_MEMORY_CELL) {
        element = ferry_rs_text(
            "%s<%s>", pointer.access == FERRY_MEMORY_CELL ? "Unordered" : "Atomic", element);
    }
    return ferry_rs_text(pointer.is_single ? "&%s%s" : "&%s[%s]",
                         is_exclusive(pointer) ? "mut " : "", element);
}

ferry_memory_pointer ferry_memory_sliced(ferry_memory_pointer pointer)
{
    if (pointer.is_single) {
        const char *name =
            is_exclusive(pointer) ? "core::slice::from_mut" : "core::slice::from_ref";
        pointer.base = behind(pure(ferry_rs_call(name, ferry_memory_borrow(pointer))));
        pointer.is_single = false;
    }
    return pointer;
}

ferry_memory_pointer ferry_memory_tail(ferry_memory_pointer pointer)
{
    pointer = ferry_memory_sliced(pointer);
    if (pointer.offset) {
        pointer.offset = ferry_rs_copy(pointer.offset);
        ferry_rs_simplify(pointer.offset);
    }
    if (pointer.offset && pointer.base && !ferry_rs_is(pointer.offset, FERRY_RS_LITERAL, "0")) {
        ferry_rs *range = ferry_rs_form("$..", ferry_memory_offset(pointer));
        pointer.base = ferry_rs_index(receiver(pointer.base), range);
    }
    pointer.offset = NULL;
    return pointer;
}

ferry_memory_pointer ferry_memory_member(ferry_port_function *function, ferry_memory_pointer record,
                                         const ferry_cxx_decl *field)
{
    ferry_memory_pointer member = ferry_memory_single(function, record);
    const char *name = ferry_port_field_name(function, field);
    ferry_rs *whole = receiver(member.base);
    member.element = field->type;
    member.has_plain_bools = false;
    if (member.access != FERRY_MEMORY_CELL) {
        member.base = ferry_rs_field(whole, name);
    } else if (ferry_rs_is(whole, FERRY_RS_CALL, "member!")) {
        whole->parts[1]->text = ferry_rs_text("%s.%s", whole->parts[1]->text, name);
        member.base = behind(whole);
    } else {
        member.base =
            behind(pure(ferry_rs_call("member!", whole, ferry_rs_literal(name, "field"))));
    }
    return member;
}

static const ferry_cxx_type *innermost(const ferry_cxx_type *type)
{
    return type->kind == FERRY_CXX_TYPE_ARRAY ? innermost(type->target) : type;
}

/* Rows as the elements that they are made of. */
static ferry_memory_pointer flatten(ferry_memory_pointer pointer, const ferry_cxx_type *element)
{
    while (!ferry_flow_same_element(pointer.element, element) &&
           pointer.element->kind == FERRY_CXX_TYPE_ARRAY) {
        ferry_rs *call = pure(ferry_rs_method(
            receiver(pointer.base), is_exclusive(pointer) ? "as_flattened_mut" : "as_flattened"));
        call->mutates = is_exclusive(pointer);
        pointer.base = behind(call);
        pointer.element = pointer.element->target;
    }
    return pointer;
}

static ferry_memory_pointer as_cells(ferry_memory_pointer pointer)
{
    const char *name = pointer.is_single ? "Unordered::from_mut" : "Unordered::from_mut_slice";
    pointer.base =
        pointer.base ? behind(pure(ferry_rs_call(name, ferry_memory_borrow(pointer)))) : NULL;
    pointer.access = FERRY_MEMORY_CELL;
    return pointer;
}

/* Whether it is all of dynamic shared memory, as rows of which the last may be cut short. */
static bool is_dynamic_rows(const ferry_port_function *function, ferry_memory_pointer pointer)
{
    const ferry_flow_group *group = ferry_flow_group_of(pointer.group);
    const ferry_flow_root *root = group && group->root_count == 1 ? group->root : NULL;
    const ferry_memory_binding *whole =
        root && root->decl && root->decl->space == FERRY_CXX_SPACE_EXTERN_SHARED
            ? ferry_memory_binding_of(function, root)
            : NULL;
    return whole && pointer.element->kind == FERRY_CXX_TYPE_ARRAY &&
           ferry_rs_same(whole->pointer.base, pointer.base);
}

ferry_memory_pointer ferry_memory_cast(ferry_port_function *function, ferry_memory_pointer pointer,
                                       const ferry_cxx_type *element, bool is_written)
{
    const ferry_cxx_type *from = pointer.element;
    bool is_raw = pointer.access == FERRY_MEMORY_RAW || pointer.is_shared_with_raw;
    bool is_wide = pointer.access == FERRY_MEMORY_OWNED && element->size &&
                   element->size % pointer.stored->size == 0;
    if (!pointer.base || (!is_raw && (is_wide || ferry_flow_same_element(from, element)))) {
        pointer.element = element;
        return pointer;
    }
    if (is_raw) {
        ferry_rs *cast =
            ferry_memory_raw(function, pointer, ferry_cxx_type_pointer(function->tree, element));
        return (ferry_memory_pointer){
            .access = FERRY_MEMORY_RAW, .element = element, .base = cast, .group = pointer.group};
    }
    if (element->kind == FERRY_CXX_TYPE_VOID) {
        return pointer;
    }
    if (pointer.access == FERRY_MEMORY_ATOMIC && from->size == element->size &&
        is_scalar(element)) {
        ferry_memory_pointer all = ferry_memory_sliced(pointer);
        const char *name = ferry_rs_text("Atomic::<%s>::cast", element_name(function, element));
        all.base = behind(pure(ferry_rs_call(name, ferry_memory_borrow(all))));
        all.element = element;
        return all;
    }
    if (pointer.access == FERRY_MEMORY_OWNED || pointer.access == FERRY_MEMORY_ATOMIC) {
        return ferry_memory_give_up(function, NULL, "a buffer is used as two types");
    }
    /* Where each element becomes a whole number of new ones, the offset can stay outside. */
    ferry_rs *offset = NULL;
    if (pointer.offset && element->size && from->size % element->size == 0) {
        ferry_rs *ratio = ferry_rs_integer((int64_t)(from->size / element->size), "usize");
        offset = ferry_rs_binary(ferry_memory_offset(pointer), "*", ratio);
        pointer.offset = NULL;
    }
    pointer = ferry_memory_tail(pointer);
    if (pointer.access != FERRY_MEMORY_CELL && ferry_flow_same_element(innermost(from), element)) {
        pointer = flatten(pointer, element);
    } else if (is_dynamic_rows(function, pointer) && element->align <= 16) {
        pointer.base = behind(pure(ferry_rs_call(
            ferry_rs_text("block::dynamic_shared::<%s>", element_name(function, element)))));
    } else {
        if (pointer.access == FERRY_MEMORY_MUTABLE && !is_written) {
            pointer = ferry_memory_convert(function, pointer, FERRY_MEMORY_READ, NULL);
        }
        const char *caster = pointer.access == FERRY_MEMORY_CELL ? "Unordered::cast"
                             : is_exclusive(pointer)             ? "reinterpret_mut"
                                                                 : "reinterpret";
        const char *name = ferry_rs_text("%s::<%s>", caster, element_name(function, element));
        pointer.base = behind(pure(ferry_rs_call(name, ferry_memory_borrow(pointer))));
    }
    pointer.element = element;
    pointer.offset = offset;
    return pointer;
}

static ferry_rs *read_only(ferry_rs *place)
{
    if (ferry_rs_is(place, FERRY_RS_METHOD, "as_flattened_mut")) {
        place->text = "as_flattened";
        place->mutates = false;
    }
    static const char writer[] = "reinterpret_mut";
    if (place->kind == FERRY_RS_CALL && ferry_starts_with(place->text, writer)) {
        place->text = ferry_rs_text("reinterpret%s", place->text + strlen(writer));
    } else if (ferry_rs_is(place, FERRY_RS_CALL, "core::slice::from_mut")) {
        place->text = "core::slice::from_ref";
    } else if (ferry_rs_is(place, FERRY_RS_UNARY, "&mut ")) {
        place->text = "&";
    }
    if (place->count) {
        read_only(place->parts[0]);
    }
    return place;
}

ferry_memory_pointer ferry_memory_convert(ferry_port_function *function,
                                          ferry_memory_pointer pointer, ferry_memory_access access,
                                          const ferry_cxx_node *node)
{
    bool is_mutable = pointer.access == FERRY_MEMORY_MUTABLE;
    if (pointer.base && is_mutable && access == FERRY_MEMORY_READ) {
        pointer.base = read_only(ferry_rs_copy(pointer.base));
        pointer.access = access;
    }
    if (!pointer.base || pointer.access == access) {
        pointer.access = access;
        return pointer;
    }
    return is_mutable && access == FERRY_MEMORY_CELL
               ? as_cells(pointer)
               : ferry_memory_give_up(function, node, "a pointer is to several kinds of memory");
}

/* The start of a safe pointer's slice or object. */
static ferry_rs *address_of(ferry_port_function *function, ferry_memory_pointer pointer)
{
    const char *element =
        ferry_port_declared_type(function, pointer.element, !pointer.has_plain_bools);
    ferry_rs *base = ferry_rs_copy(pointer.base);
    if (pointer.access == FERRY_MEMORY_CELL) {
        base =
            pointer.is_single ? base : ferry_rs_index(receiver(base), ferry_rs_integer(0, "usize"));
        return ferry_rs_typed(pure(ferry_rs_method(receiver(base), "as_ptr")),
                              ferry_rs_text("*mut %s", element));
    }
    if (pointer.access == FERRY_MEMORY_OWNED || pointer.access == FERRY_MEMORY_ATOMIC) {
        return ferry_memory_give_up(function, NULL, "a buffer is reached by a raw pointer too")
            .base;
    }
    bool is_mutable = pointer.access == FERRY_MEMORY_MUTABLE;
    ferry_rs *address =
        ferry_rs_node(FERRY_RS_UNARY, is_mutable ? "&raw mut " : "&raw const ", base);
    if (!pointer.is_single) {
        address = pure(ferry_rs_method(address, ferry_rs_text("cast::<%s>", element)));
    }
    return ferry_rs_typed(address, ferry_rs_text("*%s %s", is_mutable ? "mut" : "const", element));
}

ferry_rs *ferry_memory_raw(ferry_port_function *function, ferry_memory_pointer pointer,
                           const ferry_cxx_type *type)
{
    if (!pointer.base) {
        return ferry_port_zero(function, type);
    }
    if (pointer.access != FERRY_MEMORY_RAW) {
        pointer.base = address_of(function, pointer);
    }
    return ferry_rs_cast(moved(pointer), ferry_port_declared_type(function, type, true));
}

static ferry_port_place accessed(const ferry_rs *object, const char *load, const char *store)
{
    return (ferry_port_place){ferry_rs_method(receiver(object), load),
                              ferry_rs_method(receiver(object), store, ferry_rs_hole())};
}

ferry_port_place ferry_memory_place(ferry_port_function *function, ferry_memory_pointer pointer,
                                    bool is_volatile)
{
    ferry_memory_pointer object = ferry_memory_single(function, pointer);
    ferry_port_place place = {.load = ferry_rs_copy(object.base)};
    if (object.is_shared_with_raw && is_volatile) {
        const ferry_cxx_type *type = ferry_cxx_type_pointer(function->tree, pointer.element);
        place =
            accessed(ferry_memory_raw(function, pointer, type), "read_volatile", "write_volatile");
        unchecked(function, pointer, place.load);
        unchecked(function, pointer, place.store);
    } else if (object.access == FERRY_MEMORY_ATOMIC ||
               (object.access == FERRY_MEMORY_CELL && is_volatile && is_scalar(object.element))) {
        place = accessed(ferry_memory_atomic(function, object, NULL), "load", "store");
    } else if (object.access == FERRY_MEMORY_CELL) {
        place = accessed(object.base, "get", "set");
    }

    if (innermost(object.element)->kind == FERRY_CXX_TYPE_BOOL && !place.load->type) {
        place.load->type =
            ferry_port_declared_type(function, object.element, !object.has_plain_bools);
    }
    return place;
}

void ferry_memory_join_updates(ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_memory_join_updates(node->parts[i]);
    }
    ferry_rs *value =
        ferry_rs_is(node, FERRY_RS_METHOD, "set") && node->count == 2 ? node->parts[1] : NULL;
    ferry_rs *old = value && value->kind == FERRY_RS_BINARY ? value->parts[0] : NULL;
    if (old && ferry_rs_is(old, FERRY_RS_METHOD, "get") &&
        ferry_rs_same(old->parts[0], node->parts[0]) && ferry_rs_is_pure(value) &&
        !ferry_rs_mentions(value, "old")) {
        value->parts[0] = ferry_rs_typed(ferry_rs_name("old"), old->type);
        node->parts[1] = ferry_rs_node(FERRY_RS_CLOSURE, "old", value);
        node->text = "update";
    }
}

ferry_rs *ferry_memory_atomic(ferry_port_function *function, ferry_memory_pointer pointer,
                              const char *scope)
{
    if (pointer.base &&
        (pointer.access == FERRY_MEMORY_ATOMIC || pointer.access == FERRY_MEMORY_CELL)) {
        ferry_rs *object = receiver(ferry_memory_single(function, pointer).base);
        object =
            pointer.access == FERRY_MEMORY_CELL ? pure(ferry_rs_method(object, "atomic")) : object;
        return scope ? pure(ferry_rs_method(object, "system")) : object;
    }
    const ferry_cxx_type *type = ferry_cxx_type_pointer(function->tree, pointer.element->plain);
    const char *name =
        ferry_rs_text("Atomic::<%s%s%s>::from_ptr", element_name(function, pointer.element),
                      scope ? ", " : "", scope ? scope : "");
    return unchecked(function, pointer,
                     ferry_rs_call(name, ferry_memory_raw(function, pointer, type)));
}
