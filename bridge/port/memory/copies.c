/* Asynchronous copies, in the form that port/rewrite/copies.c gives them.
 *
 *     ferry::copy(&tile[k], in + i, 16, 16)    =>    pipeline::copy_at::<4, _>(tile, k, input, i)
 *
 * The safe form needs a source that the kernel only reads, and a target in shared memory. Any other
 * copy is done at once, by a loop. A program that waits for its copies cannot tell. */
#include "port/memory/pointer.h"
#include "port/rewrite/rewrite.h"

typedef struct {
    ferry_port_function *function;
    ferry_cxx_node *const *arguments;
    ferry_cxx_node *read; /* NULL if it reads all */
    bool is_shared;       /* among the threads of a group */
    size_t piece;
    ferry_memory_pointer to, from; /* to one type of element */
} copy;

/* A copy moves bytes, so no cast matters. Without them, an offset counts the buffer's own elements.
 */
static ferry_memory_pointer lower_end(ferry_port_function *function, ferry_cxx_node *pointer)
{
    while (ferry_port_is_cast(pointer, FERRY_CXX_CAST_POINTER) ||
           ferry_port_is_cast(pointer, FERRY_CXX_CAST_NO_OP)) {
        pointer = pointer->children[0];
    }
    ferry_memory_pointer end = ferry_memory_lower(function, pointer);
    /* A variable keeps its safe form, even where the copy reaches past the part that it names. */
    ferry_flow_group *group = ferry_memory_group_of(function, pointer);
    if (end.base && group && ferry_memory_access_of(group, function->kernel) == FERRY_MEMORY_RAW) {
        end = (ferry_memory_pointer){.access = FERRY_MEMORY_RAW,
                                     .element = pointer->type->target,
                                     .base = ferry_memory_raw(function, end, pointer->type),
                                     .group = group};
    }
    return end;
}

/* The type in which both ends are counted: that of the smaller elements if it can be, or bytes. */
static const ferry_cxx_type *unit_of(const copy *self)
{
    const ferry_cxx_type *to = self->to.element, *from = self->from.element;
    const ferry_cxx_type *unit = from->size < to->size ? from : to;
    while (unit->kind == FERRY_CXX_TYPE_ARRAY) {
        unit = unit->target;
    }
    const ferry_cxx_node *body = self->function->body;
    size_t size = unit->kind == FERRY_CXX_TYPE_VOID ? 0 : unit->size;
    bool fits = size && to->size % size == 0 && from->size % size == 0 && self->piece % size == 0 &&
                ferry_port_divisor(body, self->arguments[FERRY_PORT_COPY_SIZE]) % size == 0 &&
                (!self->read || ferry_port_divisor(body, self->read) % size == 0);
    return fits ? unit->plain
                : ferry_cxx_type_scalar(self->function->tree, FERRY_CXX_TYPE_INTEGER, 1, false);
}

static ferry_rs *count_of(const copy *self, ferry_cxx_node *bytes)
{
    return ferry_port_index(self->function,
                            ferry_port_divide(self->function->tree, bytes, self->to.element->size));
}

static ferry_rs *argument(const copy *self, size_t index)
{
    return ferry_port_value(self->function, self->arguments[index]);
}

/* Adds an end's slice, and then its offset unless the slice is to start there. */
static void add_end(ferry_rs *call, ferry_memory_pointer end, bool has_offset)
{
    end = has_offset ? ferry_memory_sliced(end) : ferry_memory_tail(end);
    ferry_rs_add(call, ferry_memory_borrow(end));
    if (has_offset) {
        ferry_rs_add(call, ferry_memory_offset(end));
    }
}

static ferry_rs *start_safely(const copy *self)
{
    const char *name = self->read ? "copy_prefix" : self->is_shared ? "copy_all" : "copy_at";
    ferry_rs *call = ferry_rs_call(
        ferry_rs_text("pipeline::%s::<%zu, _>", name, self->piece / self->to.element->size));
    add_end(call, self->to, !self->is_shared);
    add_end(call, self->from, !self->is_shared);
    if (self->read || self->is_shared) {
        ferry_rs_add(call, count_of(self, self->read ?: self->arguments[FERRY_PORT_COPY_SIZE]));
    }
    if (self->is_shared) {
        ferry_rs_add(call, argument(self, FERRY_PORT_COPY_RANK));
        ferry_rs_add(call, argument(self, FERRY_PORT_COPY_THREADS));
    }
    return call;
}

static ferry_rs *start_unchecked(const copy *self)
{
    ferry_port_function *function = self->function;
    ferry_cxx_type byte = *ferry_cxx_type_scalar(function->tree, FERRY_CXX_TYPE_INTEGER, 1, false);
    const ferry_cxx_type *target =
        ferry_cxx_type_pointer(function->tree, ferry_cxx_type_intern(function->tree, &byte));
    byte.is_const = true;
    const ferry_cxx_type *source =
        ferry_cxx_type_pointer(function->tree, ferry_cxx_type_intern(function->tree, &byte));
    ferry_rs *call = ferry_rs_call(
        ferry_rs_text("raw::copy_async%s::<%zu>", self->read ? "_prefix" : "", self->piece),
        ferry_memory_raw(function, self->to, target),
        ferry_memory_raw(function, self->from, source));
    if (self->read) {
        ferry_rs_add(call, ferry_rs_cast(ferry_port_value(function, self->read), "u32"));
    }
    const ferry_memory_pointer *raw = self->to.access == FERRY_MEMORY_RAW ? &self->to : &self->from;
    const char *reason = ferry_memory_raw_reason(ferry_flow_group_of(raw->group), function->kernel);
    return ferry_rs_unsafe(call, ferry_rs_text("as in the C++, unchecked: %s", reason));
}

static ferry_port_place element(const copy *self, ferry_memory_pointer start, const ferry_rs *index)
{
    ferry_memory_pointer pointer =
        ferry_memory_advance(self->function, start, FERRY_CXX_OP_ADD, ferry_rs_copy(index));
    return ferry_memory_place(self->function, pointer, false);
}

static ferry_rs *as_loop(const copy *self)
{
    ferry_port_function *function = self->function;
    ferry_rs *first = self->is_shared ? argument(self, FERRY_PORT_COPY_RANK) : NULL;
    ferry_rs *range =
        ferry_rs_binary(first ? ferry_rs_cast(first, "usize") : ferry_rs_integer(0, "usize"), "..",
                        count_of(self, self->arguments[FERRY_PORT_COPY_SIZE]));
    if (first) {
        range = ferry_rs_method(range, "step_by",
                                ferry_rs_cast(argument(self, FERRY_PORT_COPY_THREADS), "usize"));
    }
    ferry_rs *read =
        self->read ? ferry_port_hoist(function, "count", count_of(self, self->read)) : NULL;
    ferry_port_scope scope = ferry_port_open(function);
    ferry_rs *index = ferry_rs_typed(ferry_rs_name(ferry_port_fresh(function, "k")), "usize");
    ferry_rs *value = element(self, self->from, index).load;
    if (read) {
        value = ferry_rs_if(ferry_rs_binary(ferry_rs_copy(index), "<", read),
                            ferry_rs_yield(NULL, value),
                            ferry_rs_yield(NULL, ferry_port_zero(function, self->to.element)));
    }
    ferry_port_place place = element(self, self->to, index);
    ferry_port_emit(function, place.store ? ferry_rs_fill(place.store, value)
                                          : ferry_rs_assign(place.load, value));
    return ferry_rs_node(FERRY_RS_FOR, index->text, range, ferry_port_close(function, scope));
}

static bool is_only_in(const copy *self, size_t end, unsigned space)
{
    const ferry_flow_group *group = ferry_memory_group_of(self->function, self->arguments[end]);
    return group && group->spaces == space;
}

ferry_rs *ferry_memory_copy(ferry_port_function *function, ferry_cxx_node *call)
{
    if (!ferry_port_is_copy(call)) {
        return NULL;
    }
    ferry_cxx_node *const *arguments = call->children;
    const ferry_cxx_value *size = &arguments[FERRY_PORT_COPY_SIZE]->value;
    bool is_anywhere = call->count > FERRY_PORT_COPY_THREADS;
    copy self = {.function = function,
                 .arguments = arguments,
                 .piece = (size_t)arguments[FERRY_PORT_COPY_PIECE]->value.integer,
                 .to = lower_end(function, arguments[FERRY_PORT_COPY_TO])};
    self.from = lower_end(function, arguments[FERRY_PORT_COPY_FROM]);
    if (!self.to.base || !self.from.base) {
        return ferry_port_refuse(function, call, "a copy through a null pointer");
    }
    if (is_anywhere) {
        self.is_shared = !arguments[FERRY_PORT_COPY_THREADS]->value.kind || !size->kind ||
                         (size_t)size->integer != self.piece;
    } else if (call->count > FERRY_PORT_COPY_READ) {
        const ferry_cxx_value *read = &arguments[FERRY_PORT_COPY_READ]->value;
        self.read =
            read->kind && read->integer == size->integer ? NULL : arguments[FERRY_PORT_COPY_READ];
    }
    if (self.piece && !is_anywhere &&
        (self.to.access == FERRY_MEMORY_RAW || self.from.access == FERRY_MEMORY_RAW)) {
        return start_unchecked(&self);
    }
    bool is_safe = self.to.access == FERRY_MEMORY_CELL && self.from.access == FERRY_MEMORY_READ &&
                   is_only_in(&self, FERRY_PORT_COPY_TO, FERRY_FLOW_SHARED) &&
                   is_only_in(&self, FERRY_PORT_COPY_FROM, FERRY_FLOW_PARAMETER);
    self.piece = is_safe ? self.piece : 0;
    const ferry_cxx_type *unit = unit_of(&self);
    self.to = ferry_memory_cast(function, self.to, unit, true);
    self.from = ferry_memory_cast(function, self.from, unit, false);
    return self.piece ? start_safely(&self) : as_loop(&self);
}
