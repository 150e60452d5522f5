#include "ptx/forms/path.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

ferry_ptx_path ferry_ptx_path_open(ferry_ptx_draft *draft, const uint32_t *buffers)
{
    uint32_t count = draft->kernel->register_count;
    ferry_ptx_path path = {draft, .buffers = buffers,
                           .values = ferry_alloc(count + 1, sizeof *path.values),
                           .names = ferry_alloc(count + 1, sizeof *path.names),
                           .before = ferry_alloc(count + 1, sizeof *path.before)};
    for (uint32_t i = 0; i < count; i++) {
        path.values[i] = (ferry_ptx_value){draft->registers[i].name, NULL, ferry_hash_mix(i)};
    }
    return path;
}

void ferry_ptx_path_free(ferry_ptx_path *path)
{
    free(path->items);
    free(path->stores);
    free(path->values);
    free(path->names);
    free(path->before);
}

static bool is_pure(const ferry_ptx_instruction *at)
{
    for (uint32_t i = 0; i < at->operand_count; i++) {
        const ferry_ptx_operand *operand = &at->operands[i];
        if ((operand->address && operand->kind != FERRY_PTX_PARAMETER) ||
            (operand->kind == FERRY_PTX_UNRESOLVED &&
             !FERRY_PTX_NAMED(operand->name, "%tid", "%ntid", "%ctaid", "%nctaid", "_"))) {
            return false;
        }
    }
    return at->opcode->exact || at->opcode->fusable_sum || at->opcode->fusable_product ||
           FERRY_PTX_IS(at->opcode, "sqrt", "rcp", "rsqrt", "div", "ex2", "lg2", "sin", "cos",
                        "tanh", "copysign", "testp");
}

static uint32_t buffer_of(const ferry_ptx_path *path, const ferry_ptx_instruction *access)
{
    const ferry_ptx_operand *address = ferry_ptx_address(access);
    return address && address->kind == FERRY_PTX_REGISTER &&
                   access->opcode->space == FERRY_PTX_GLOBAL
               ? path->buffers[address->index]
               : 0;
}

static bool may_overlap(uint32_t buffer, uint32_t other)
{
    return !buffer || !other || buffer == other;
}

/* The last store that may be to that buffer; or NULL. */
static const ferry_ptx_item *last_store(const ferry_ptx_path *path, uint32_t buffer)
{
    for (size_t i = path->store_count; i-- > 0;) {
        if (may_overlap(buffer, path->stores[i]->buffer)) {
            return path->stores[i];
        }
    }
    return NULL;
}

/* Relaxed accesses to global memory may be joined like plain ones. Any other that sees timing may
 * be how threads talk to each other. */
static ferry_ptx_role role_of(const ferry_ptx_path *path, const ferry_ptx_instruction *at)
{
    const ferry_ptx_opcode *opcode = at->opcode;
    if (at->guard) {
        return FERRY_PTX_IS(opcode, "bra") ? FERRY_PTX_ROLE_TEST : FERRY_PTX_ROLE_NONE;
    }
    if (is_pure(at)) {
        return FERRY_PTX_ROLE_PURE;
    }
    bool relaxed = FERRY_PTX_IS(opcode, "ld.relaxed.gpu.global", "st.relaxed.gpu.global");
    if (!FERRY_PTX_IS(opcode, "ld", "st") || at->operand_count != 2 ||
        (opcode->sees_timing && !relaxed) || FERRY_PTX_HAS(opcode, ".release") ||
        (opcode->space == FERRY_PTX_PARAM &&
         (opcode->stores || at->operands[1].kind != FERRY_PTX_REGISTER))) {
        return FERRY_PTX_ROLE_NONE;
    }
    bool fixed = FERRY_PTX_HAS(opcode, ".nc", ".const", ".param");
    return !opcode->stores && (fixed || (!relaxed && !last_store(path, buffer_of(path, at))))
               ? FERRY_PTX_ROLE_AHEAD
               : FERRY_PTX_ROLE_ORDERED;
}

static uint64_t guess_operand(const ferry_ptx_path *path, const ferry_ptx_instruction *at,
                              uint32_t number)
{
    const ferry_ptx_operand *operand = &at->operands[number];
    return number >= at->operand_count           ? 0
           : operand->kind == FERRY_PTX_REGISTER ? path->values[operand->index].guess
           : operand->kind == FERRY_PTX_INTEGER  ? operand->value
                                                 : ferry_hash_mix(operand->span.start);
}

/* Follows sums and products as if nothing overflowed. LLVM also adds with or. */
static uint64_t guess_result(const ferry_ptx_path *path, const ferry_ptx_instruction *at)
{
    const ferry_ptx_opcode *op = at->opcode;
    uint64_t a = guess_operand(path, at, 1), b = guess_operand(path, at, 2);
    return FERRY_PTX_IS(op, "mov", "cvt", "cvta")   ? a
           : FERRY_PTX_IS(op, "add", "or")          ? a + b
           : FERRY_PTX_IS(op, "sub")                ? a - b
           : FERRY_PTX_IS(op, "mul.lo", "mul.wide") ? a * b
           : FERRY_PTX_IS(op, "mad.lo", "mad.wide") ? a * b + guess_operand(path, at, 3)
           : FERRY_PTX_IS(op, "shl") && b < 64      ? a << b
                                                    : ferry_hash_mix(a + ferry_hash_mix(b));
}

ferry_ptx_item *ferry_ptx_path_append(ferry_ptx_path *path, ferry_ptx_role role,
                                      ferry_ptx_item *const *inputs, size_t count)
{
    ferry_ptx_item *item = FERRY_PTX_DRAFT_ARRAY(path->draft, 0, ferry_ptx_item);
    *FERRY_APPEND(path->items, path->count) = item;
    item->role = role;
    item->inputs = FERRY_PTX_DRAFT_ARRAY(path->draft, count, ferry_ptx_item *);
    for (size_t i = 0; i < count; i++) {
        if (inputs[i]) {
            item->inputs[item->input_count++] = inputs[i];
            item->level = inputs[i]->level > item->level ? inputs[i]->level : item->level;
            item->late |= inputs[i]->late;
        }
    }
    return item;
}

static bool add_test(ferry_ptx_path *path, const ferry_ptx_instruction *at, bool taken)
{
    const ferry_ptx_value *guard = &path->values[at->guard->index];
    if (guard->source && guard->source->late) {
        return false;
    }
    ferry_ptx_item *test = ferry_ptx_path_append(path, FERRY_PTX_ROLE_TEST, &guard->source, 1);
    test->condition = ferry_ptx_draft_temporary(path->draft, 1);
    test->code = ferry_ptx_draft_format(path->draft, "\t%s.pred %s, %s;\n",
                                        taken == at->guard->negated ? "mov" : "not",
                                        test->condition, guard->name);
    path->tested = test->level > path->tested ? test->level : path->tested;
    return true;
}

/* Call it before a load's result has a name. */
static void note_address(ferry_ptx_path *path, const ferry_ptx_instruction *at,
                         ferry_ptx_item *item)
{
    const ferry_ptx_operand *address = &at->operands[!at->opcode->stores];
    const ferry_ptx_operand *datum = &at->operands[at->opcode->stores];
    if (at->opcode->space == FERRY_PTX_GLOBAL && address->kind == FERRY_PTX_REGISTER &&
        address->bits == 64 && datum->kind == FERRY_PTX_REGISTER) {
        item->base = path->values[address->index];
        item->offset = (int64_t)address->value;
        item->datum = path->values[datum->index].name;
        item->datum_bits = datum->bits;
    }
}

static bool same_place(const ferry_ptx_item *a, const ferry_ptx_item *b)
{
    return a->datum && b->datum && a->base.name == b->base.name && a->offset == b->offset &&
           a->opcode->type.bits == b->opcode->type.bits;
}

/* A store that this one overwrites before it can be loaded is not needed. */
static void drop_overwritten(ferry_ptx_path *path, const ferry_ptx_item *store)
{
    for (size_t i = path->count - 1; i-- > 0;) {
        ferry_ptx_item *earlier = path->items[i];
        if (earlier->role != FERRY_PTX_ROLE_ORDERED ||
            !may_overlap(earlier->buffer, store->buffer)) {
            continue;
        }
        if (!earlier->opcode->stores) {
            return;
        }
        if (same_place(earlier, store)) {
            earlier->role = FERRY_PTX_ROLE_NONE;
            return;
        }
    }
}

/* A load of what the last store stored becomes a copy. It stays late, as the store is. */
static void forward_store(ferry_ptx_path *path, ferry_ptx_item *load)
{
    const ferry_ptx_item *store = last_store(path, load->buffer);
    unsigned bits = load->opcode->type.bits;
    if (store && same_place(store, load) && load->datum_bits == bits && store->datum_bits == bits) {
        load->role = FERRY_PTX_ROLE_PURE;
        load->inputs = store->inputs;
        load->input_count = store->input_count;
        load->code = ferry_ptx_draft_format(path->draft, "\tmov.b%u %s, %s;\n", bits, load->datum,
                                            store->datum);
    }
}

static void name_results(ferry_ptx_path *path, const ferry_ptx_instruction *at,
                         ferry_ptx_draft_uses uses, ferry_ptx_item *item)
{
    uint64_t guess = uses.written ? guess_result(path, at) : 0;
    guess = ferry_ptx_address(at) ? ferry_hash_mix(guess + at->operands[1].value) : guess;
    for (size_t i = 0; i < uses.written; i++) {
        uint32_t index = uses.items[i];
        path->names[index] =
            ferry_ptx_draft_temporary(path->draft, path->draft->registers[index].bits);
        path->values[index] =
            (ferry_ptx_value){path->names[index], item, i ? ferry_hash_mix(guess + i) : guess};
    }
    ferry_text code = {0};
    ferry_ptx_draft_copy(path->draft, at, (ferry_ptx_draft_names){path->before, path->names, NULL},
                         &code);
    item->code = ferry_ptx_draft_format(path->draft, "%s", code.data);
    free(code.data);
    for (size_t i = 0; i < uses.written; i++) {
        path->before[uses.items[i]] = path->names[uses.items[i]];
    }
    item->datum = item->datum && uses.written ? path->names[uses.items[0]] : item->datum;
}

bool ferry_ptx_path_add(ferry_ptx_path *path, const ferry_ptx_instruction *at, bool taken)
{
    ferry_ptx_role role = role_of(path, at);
    if (role == FERRY_PTX_ROLE_NONE || role == FERRY_PTX_ROLE_TEST) {
        return role == FERRY_PTX_ROLE_TEST && add_test(path, at, taken);
    }
    ferry_ptx_draft_uses uses = ferry_ptx_draft_uses_of(path->draft, at);
    ferry_ptx_item **inputs = FERRY_PTX_DRAFT_ARRAY(path->draft, uses.count, ferry_ptx_item *);
    for (size_t i = uses.written; i < uses.count; i++) {
        inputs[i] = path->values[uses.items[i]].source;
    }
    ferry_ptx_item *item = ferry_ptx_path_append(path, role, inputs, uses.count);
    item->opcode = at->opcode;
    if (role != FERRY_PTX_ROLE_PURE) {
        item->buffer = buffer_of(path, at);
        note_address(path, at, item);
    }
    name_results(path, at, uses, item);
    if (role == FERRY_PTX_ROLE_AHEAD && !item->late) {
        item->level = 1 + (item->level > path->tested ? item->level : path->tested);
    } else if (role != FERRY_PTX_ROLE_PURE) {
        item->role = FERRY_PTX_ROLE_ORDERED;
        item->late = true;
        if (at->opcode->stores) {
            drop_overwritten(path, item);
            *FERRY_APPEND(path->stores, path->store_count) = item;
        } else {
            forward_store(path, item);
        }
    }
    return true;
}

/* Arithmetic comes only when it is needed, so that few values wait in registers. */
static void write_item(ferry_ptx_item *item, ferry_text *out)
{
    if (item->written) {
        return;
    }
    item->written = true;
    for (size_t i = 0; i < item->input_count; i++) {
        write_item(item->inputs[i], out);
    }
    ferry_text_add(out, item->role == FERRY_PTX_ROLE_NONE ? "" : item->code);
}

static void write_level(const ferry_ptx_path *path, unsigned level, const char *otherwise,
                        ferry_text *out)
{
    for (size_t i = 0; i < path->count; i++) {
        if (path->items[i]->role == FERRY_PTX_ROLE_AHEAD && path->items[i]->level == level) {
            write_item(path->items[i], out);
        }
    }
    const char *any = NULL;
    for (size_t i = 0; i < path->count; i++) {
        ferry_ptx_item *test = path->items[i];
        if (test->role == FERRY_PTX_ROLE_TEST && test->level == level) {
            write_item(test, out);
            if (any) {
                ferry_text_printf(out, "\tor.pred %s, %s, %s;\n", test->condition, test->condition,
                                  any);
            }
            any = test->condition;
        }
    }
    if (any) {
        ferry_text_printf(out, "\t@%s bra %s;\n", any, otherwise);
    }
}

void ferry_ptx_path_write(ferry_ptx_path *path, const char *otherwise, ferry_text *out)
{
    unsigned highest = 0;
    for (size_t i = 0; i < path->count; i++) {
        highest = path->items[i]->level > highest ? path->items[i]->level : highest;
    }
    for (unsigned level = 0; level <= highest; level++) {
        write_level(path, level, otherwise, out);
    }
    for (size_t i = 0; i < path->count; i++) {
        write_item(path->items[i], out);
    }
    const ferry_ptx_draft_register *registers = path->draft->registers;
    for (uint32_t i = 0; i < path->draft->kernel->register_count; i++) {
        if (path->names[i] && registers[i].bits == 1) {
            ferry_text_printf(out, "\tmov.pred %s, %s;\n", registers[i].name, path->names[i]);
        } else if (path->names[i]) {
            ferry_text_printf(out, "\tmov.b%u %s, %s;\n", registers[i].bits, registers[i].name,
                              path->names[i]);
        }
    }
    ferry_ptx_path_free(path);
}
