/* Loads, stores and atomics. An address is a constant, or data selects it among a few. */
#include "cpu/machine/decode/decode.h"
#include "prove/execute/run.h"
#include "ptx/instruction.h"

/* One of an op's addresses. */
typedef struct {
    ferry_prove_run *run;
    ferry_prove_thread *thread;
    const ferry_prove_path *path;
    const ferry_op *op;
    ferry_expr condition; /* under which it is used */
    ferry_prove_place place;
} access;

static bool holds(const ferry_prove_area *area, uint64_t address)
{
    return address - area->region.address < area->region.size;
}

static ferry_prove_area *find_global(ferry_prove_run *run, uint64_t address)
{
    for (size_t i = 0; i < run->area_count; i++) {
        if (holds(&run->areas[run->last_area], address)) {
            return &run->areas[run->last_area];
        }
        run->last_area = (run->last_area + 1) % run->area_count;
    }
    return NULL;
}

static bool fail(const access *self, const char *what)
{
    self->run->failing = self->condition;
    return ferry_prove_stop(self->run, self->op, "fault", "%s %s",
                            self->condition == FERRY_EXPR_TRUE ? "there is" : "data may lead to",
                            what);
}

static bool locate(access *self, uint64_t address)
{
    ferry_prove_run *run = self->run;
    const ferry_op *op = self->op;
    address = (address + op->offset) & (op->short_address ? UINT32_MAX : UINT64_MAX);
    uint64_t space = op->space, window = (address - FERRY_WINDOW(0)) >> 56;
    if (space == FERRY_PTX_GENERIC && window >= FERRY_PTX_SHARED && window <= FERRY_PTX_PARAM) {
        space = window;
        address -= FERRY_WINDOW(window);
    }
    const ferry_prove_frame *frame = &self->thread->frames[self->thread->frame_count - 1];
    self->thread->local.region.size = frame->stack + frame->routine->function->ptx->frame_bytes;
    ferry_prove_area *area = space == FERRY_PTX_SHARED  ? &run->shared
                             : space == FERRY_PTX_LOCAL ? &self->thread->local
                             : space == FERRY_PTX_PARAM ? &run->arguments
                                                        : find_global(run, address);
    unsigned size = op->width.bits / 8, all = size * op->count;
    if (!area || !holds(area, address) || !holds(area, address + all - 1)) {
        return fail(self, "an access outside the launch's memory");
    }
    if (address % all) {
        return fail(self, "a misaligned access");
    }
    if (area->read_only && op->role != FERRY_ROLE_LOAD) {
        return ferry_prove_stop(run, op, "unsupported",
                                "it writes to a variable that is not in the capture");
    }
    self->place = (ferry_prove_place){area, address - area->region.address, size};
    return true;
}

static bool stop_race(const access *self, const char *what)
{
    ferry_prove_run *run = self->run;
    bool shared = self->place.area == &run->shared;
    run->result->in_memory = !shared;
    run->result->region = self->place.area->number;
    run->result->offset = self->place.offset;
    return ferry_prove_stop(run, self->op, "order", "%s %s", what,
                            shared ? "one place in shared memory" : "one value");
}

static bool note_read(const access *self)
{
    ferry_prove_run *run = self->run;
    if (ferry_prove_note_read(run->graph, self->place, &run->clock, self->thread->index)) {
        return stop_race(self, "threads may, in any order, write and read");
    }
    const ferry_prove_cell *cells = ferry_prove_cells(run->graph, self->place);
    for (unsigned i = 0; i < self->place.size; i++) {
        if (cells[i].op && FERRY_PTX_HAS(self->op->source->opcode, ".nc")) {
            return stop_race(self, "a load through the read-only cache may miss a store to");
        }
    }
    return true;
}

static bool note_write(const access *self, unsigned update, uint64_t constant)
{
    ferry_prove_run *run = self->run;
    return !ferry_prove_note_write(run->graph, self->place, &run->clock, self->thread->index,
                                   update, constant) ||
           stop_race(self, "threads may, in any order, write and use");
}

static void write_where(ferry_expr_graph *graph, ferry_prove_place place, ferry_prove_value value,
                        ferry_expr condition, uint32_t op)
{
    if (condition != FERRY_EXPR_TRUE) {
        unsigned bits = 8 * place.size;
        ferry_expr old = ferry_prove_expr_of(graph, ferry_prove_peek(graph, place, false), bits);
        ferry_expr new = ferry_prove_expr_of(graph, value, bits);
        value = ferry_prove_value_of(graph, ferry_expr_select(graph, condition, new, old));
    }
    ferry_prove_poke(graph, place, value, op);
}

static ferry_prove_value read_where(ferry_expr_graph *graph, ferry_prove_place place, bool as_float,
                                    ferry_expr condition)
{
    ferry_prove_value value = ferry_prove_peek(graph, place, as_float);
    return value.expr
               ? ferry_prove_value_of(graph, ferry_expr_restrict(graph, value.expr, condition))
               : value;
}

static bool load(access *self, ferry_prove_value *values)
{
    const ferry_op *op = self->op;
    for (unsigned i = 0; i < op->count; i++, self->place.offset += self->place.size) {
        if (op->out[i] && !note_read(self)) {
            return false;
        }
        if (op->out[i]) {
            values[i] = read_where(self->run->graph, self->place, op->source->opcode->is_float,
                                   self->condition);
        }
    }
    return true;
}

static bool store(access *self)
{
    const ferry_op *op = self->op;
    for (unsigned i = 0; i < op->count; i++, self->place.offset += self->place.size) {
        ferry_prove_value value = ferry_prove_row(self->run, self->path, op->in[i + 1]);
        if (!note_write(self, value.expr ? 0 : FERRY_PROVE_STORES_CONSTANT, value.bits)) {
            return false;
        }
        write_where(self->run->graph, self->place, value, self->condition,
                    op - self->run->program->ops);
    }
    return true;
}

/* These give the same in any order, as long as no thread looks at what was there. */
static bool update(access *self, ferry_prove_value *old)
{
    static const char *const kinds[][2] = {{".add", "ferry_add"}, {".min", "minimum"},
                                           {".max", "maximum"},   {".and", "ferry_and"},
                                           {".or", "ferry_or"},   {".xor", "ferry_xor"}};
    ferry_prove_run *run = self->run;
    ferry_expr_graph *graph = run->graph;
    const ferry_op *op = self->op;
    const ferry_ptx_opcode *opcode = op->source->opcode;
    if (opcode->is_float) {
        return ferry_prove_stop(run, op, "float-atomic",
                                "it adds floats atomically, in an order that is not fixed");
    }
    size_t kind = 0;
    while (kind < FERRY_COUNT_OF(kinds) && !FERRY_PTX_HAS(opcode, kinds[kind][0])) {
        kind++;
    }
    if (kind == FERRY_COUNT_OF(kinds)) {
        return ferry_prove_stop(run, op, "order", "what %s gives depends on the order of threads",
                                opcode->text);
    }
    unsigned bits = opcode->type.bits;
    ferry_expr_use use = {
        ferry_expr_operation_named(graph, kinds[kind][1], opcode->type, FERRY_PTX_ROUND_NEAREST),
        bits,
        {0}};
    /* One that is atomic only within its block commutes with nothing outside it. */
    bool commutes = !(op->order & FERRY_ORDER_BLOCK) || self->place.area == &run->shared;
    unsigned code = FERRY_PROVE_STORES_CONSTANT + 1 + 2 * use.operation + (bits == 64);
    if ((op->out[0] && !note_read(self)) || !note_write(self, commutes ? code : 0, 0)) {
        return false;
    }
    *old = ferry_prove_as_integer(run, read_where(graph, self->place, false, self->condition));
    use.in[0] = ferry_prove_expr_of(graph, *old, bits);
    use.in[1] = ferry_prove_expr_of(
        graph, ferry_prove_as_integer(run, ferry_prove_row(run, self->path, op->in[1])), bits);
    write_where(graph, self->place, ferry_prove_value_of(graph, ferry_expr_apply(graph, use)),
                self->condition, op - run->program->ops);
    return true;
}

static bool access_at(access self, ferry_prove_value address, ferry_prove_value *values)
{
    ferry_expr_graph *graph = self.run->graph;
    if (address.expr) {
        address =
            ferry_prove_value_of(graph, ferry_expr_restrict(graph, address.expr, self.condition));
    }
    if (!address.expr) {
        ferry_role role = self.op->role;
        return locate(&self, address.bits) && (role == FERRY_ROLE_LOAD    ? load(&self, values)
                                               : role == FERRY_ROLE_STORE ? store(&self)
                                                                          : update(&self, values));
    }
    ferry_expr_node choice = ferry_expr_at(graph, address.expr);
    if (!choice.choices) {
        return ferry_prove_stop(self.run, self.op, "address", "an address depends on data");
    }
    ferry_prove_value others[FERRY_OP_OUTPUTS] = {{0}};
    access yes = self, no = self;
    yes.condition = ferry_expr_and(graph, self.condition, choice.in[0]);
    no.condition = ferry_expr_and(graph, self.condition, ferry_expr_not(graph, choice.in[0]));
    if (!access_at(yes, ferry_prove_value_of(graph, choice.in[1]), values) ||
        !access_at(no, ferry_prove_value_of(graph, choice.in[2]), others)) {
        return false;
    }
    unsigned bits = self.op->width.bits;
    for (unsigned i = 0; i < self.op->count; i++) {
        ferry_expr first = ferry_prove_expr_of(graph, values[i], bits);
        values[i] = ferry_prove_value_of(
            graph, ferry_expr_select(graph, choice.in[0], first,
                                     ferry_prove_expr_of(graph, others[i], bits)));
    }
    return true;
}

/* A load into a wider register extends its value. */
static ferry_prove_value widened(ferry_prove_run *run, const ferry_op *op, unsigned element,
                                 ferry_prove_value value)
{
    uint32_t count;
    unsigned bits = value.expr ? ferry_ptx_items(op->source->operands, &count)[element].bits : 64;
    if (bits <= op->width.bits) {
        return value;
    }
    value = op->width.sign ? ferry_prove_as_integer(run, value) : value;
    return value.expr ? ferry_prove_value_of(run->graph, ferry_expr_extend(run->graph, value.expr,
                                                                           bits, op->width.sign))
                      : (ferry_prove_value){ferry_extend(op->width, value.bits), 0};
}

bool ferry_prove_access(ferry_prove_run *run, ferry_prove_thread *thread, ferry_prove_path *path,
                        const ferry_op *op)
{
    ferry_prove_value values[FERRY_OP_OUTPUTS] = {{0}};
    ferry_prove_value address = ferry_prove_as_integer(run, ferry_prove_row(run, path, op->in[0]));
    if (address.expr) {
        ferry_expr whole = ferry_expr_resize(run->graph, address.expr, op->short_address ? 32 : 64);
        address = ferry_prove_value_of(run->graph, whole);
    }
    if (!access_at((access){run, thread, path, op, path->condition, {0}}, address, values)) {
        return false;
    }
    for (unsigned i = 0; i < op->count; i++) {
        if (op->out[i]) {
            path->rows[op->out[i]] = widened(run, op, i, values[i]);
        }
    }
    return true;
}

void ferry_prove_copy_local(ferry_prove_run *run, ferry_prove_thread *thread, uint64_t to,
                            uint64_t from, uint64_t size, ferry_expr condition)
{
    for (uint64_t done = 0, piece; done < size; done += piece) {
        for (piece = sizeof(uint64_t);
             piece > size - done || ((to + done) | (from + done)) % piece;) {
            piece /= 2;
        }
        ferry_prove_place source = {&thread->local, from + done, piece};
        write_where(run->graph, (ferry_prove_place){&thread->local, to + done, piece},
                    read_where(run->graph, source, false, condition), condition, 0);
    }
}
