/* Every register, and every word of a call's parameters, is a node with a set of marks: the roots
 * that its value may be an address from, and at what depth. Instructions become flows between
 * nodes, which are applied until no set grows. The order of instructions is ignored. */
#include "ptx/analysis/effects.h"

#include "ptx/analysis/kinds.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEPTHS = 3,
    NODE_WORD_LIMIT = 1 << 25, /* of all sets together; a kernel past it counts as lost */
    /* The first roots are private memory. What is stored there is kept in the root's own node. */
    ROOT_LOCAL = 0,
    ROOT_SHARED,
    ROOT_PARAMETERS, /* an address among the kernel's parameters, at an unknown offset */
    PRIVATE_ROOTS,
    NO_NODE = UINT32_MAX
};

typedef struct {
    enum {
        COPY,
        LOAD,
        STORE
    } kind;
    uint32_t value;  /* the destination, or what is stored; may be NO_NODE */
    uint32_t source; /* the source, or the address */
    uint8_t stores;
    bool atomic;
    const ferry_ptx_instruction *instruction;
} flow;

typedef struct {
    const ferry_ptx_module *module;
    const ferry_ptx_function *kernel;
    ferry_ptx_effects *effects;

    ferry_ptx_root *roots;
    size_t root_count;
    uint32_t *root_nodes;     /* the node that holds only that root's address */
    uint32_t *variable_roots; /* for each of the module's variables; 0 until it is used */
    uint32_t contents[PRIVATE_ROOTS];

    uint32_t *first_nodes; /* of each function that is reached; 0 until then */
    uint32_t *queue;
    size_t queued;
    uint32_t node_count;
    flow *flows;
    size_t flow_count;

    const ferry_ptx_function *function; /* the one being read */
    const ferry_ptx_instruction *instruction;
    int64_t *parameter_places; /* of its registers: which parameter byte each points at, or < 0 */
    uint8_t *kinds;            /* of its registers: the FERRY_STORES_* of what made each, or 0 */
    bool *in_workspace;        /* of its registers: one has an address in the driver's workspace */
    bool uses_workspace;

    size_t width; /* words in a set */
    uint64_t *sets;
} analysis;

static uint32_t add_root(analysis *a, ferry_ptx_root root)
{
    a->root_nodes = ferry_grow(a->root_nodes, a->root_count, sizeof *a->root_nodes);
    a->root_nodes[a->root_count] = a->node_count++;
    *FERRY_APPEND(a->roots, a->root_count) = root;
    return (uint32_t)a->root_count - 1;
}

static void add_flow(analysis *a, flow added)
{
    added.instruction = a->instruction;
    if (added.kind != COPY || (added.value != NO_NODE && added.source != NO_NODE)) {
        *FERRY_APPEND(a->flows, a->flow_count) = added;
    }
}

static uint32_t first_node(analysis *a, const ferry_ptx_function *function)
{
    uint32_t index = (uint32_t)(function - a->module->functions);
    if (!a->first_nodes[index]) {
        a->first_nodes[index] = a->node_count;
        a->node_count += function->register_count + function->frame_bytes / 4 + 1;
        *FERRY_APPEND(a->queue, a->queued) = index;
    }
    return a->first_nodes[index];
}

static uint32_t frame_node(analysis *a, const ferry_ptx_function *function, uint64_t offset)
{
    offset = offset < function->frame_bytes ? offset : function->frame_bytes;
    return first_node(a, function) + function->register_count + (uint32_t)offset / 4;
}

static uint32_t variable_node(analysis *a, uint32_t index)
{
    const ferry_ptx_variable *variable = &a->module->variables[index];
    if (variable->space == FERRY_PTX_SHARED) {
        return a->root_nodes[ROOT_SHARED];
    }
    if (!a->variable_roots[index]) {
        a->variable_roots[index] = add_root(a, (ferry_ptx_root){.variable = variable->name});
    }
    return a->root_nodes[a->variable_roots[index]];
}

static uint32_t node_of(analysis *a, const ferry_ptx_operand *operand)
{
    switch (operand->kind) {
    case FERRY_PTX_REGISTER:
        return first_node(a, a->function) + operand->index;
    case FERRY_PTX_VARIABLE:
        return variable_node(a, operand->index);
    case FERRY_PTX_PARAMETER:
        return a->root_nodes[ROOT_PARAMETERS];
    case FERRY_PTX_FRAME:
        return a->root_nodes[ROOT_LOCAL];
    default:
        return NO_NODE;
    }
}

static void copy_operand(analysis *a, const ferry_ptx_operand *to, const ferry_ptx_operand *from)
{
    uint32_t to_count;
    uint32_t from_count;
    to = ferry_ptx_items(to, &to_count);
    from = ferry_ptx_items(from, &from_count);
    for (uint64_t i = 0; i < (uint64_t)to_count * from_count; i++) {
        add_flow(a, (flow){.kind = COPY,
                           node_of(a, &to[i / from_count]),
                           node_of(a, &from[i % from_count]),
                           0});
    }
}

/* The node for the kernel's parameter byte at `offset`. */
static uint32_t parameter_node(analysis *a, uint64_t offset, uint32_t bytes)
{
    if (offset >= a->kernel->parameter_bytes) {
        return NO_NODE;
    }
    a->roots[PRIVATE_ROOTS + offset / 8].whole |= bytes >= 8;
    return a->root_nodes[PRIVATE_ROOTS + offset / 8];
}

static int64_t parameter_place(const analysis *a, const ferry_ptx_operand *operand)
{
    if (operand->kind == FERRY_PTX_PARAMETER) {
        return (int64_t)operand->value;
    }
    bool known = operand->kind == FERRY_PTX_REGISTER && a->parameter_places[operand->index] >= 0;
    return known ? a->parameter_places[operand->index] + (int64_t)operand->value : -1;
}

static int64_t place_of_result(const analysis *a, const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *operands = instruction->operands;
    if (instruction->operand_count == 2 && FERRY_PTX_IS(instruction->opcode, "mov")) {
        return parameter_place(a, &operands[1]);
    }
    if (instruction->operand_count == 3 && FERRY_PTX_IS(instruction->opcode, "add") &&
        operands[2].kind == FERRY_PTX_INTEGER && operands[2].value < a->kernel->parameter_bytes) {
        int64_t base = parameter_place(a, &operands[1]);
        return base < 0 ? base : base + (int64_t)operands[2].value;
    }
    return -1;
}

/* nvcc reads a struct's fields through a register that is set, once, to the address of the struct
 * or of a member. */
static void find_parameter_places(analysis *a)
{
    const ferry_ptx_function *function = a->function;
    uint8_t *writes = ferry_ptx_count_writes(function);
    a->parameter_places =
        ferry_resize(a->parameter_places, function->register_count + 1, sizeof(int64_t));
    memset(a->parameter_places, -1, function->register_count * sizeof(int64_t));
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        uint32_t count = 0;
        const ferry_ptx_operand *to =
            instruction->operand_count ? ferry_ptx_items(instruction->operands, &count) : NULL;
        for (; count > 0; count--, to++) {
            if (to->kind == FERRY_PTX_REGISTER && !to->address && writes[to->index] == 1 &&
                to->bits == 64) {
                a->parameter_places[to->index] = place_of_result(a, instruction);
            }
        }
    }
    free(writes);
}

/* A grid's barrier counts in memory whose address is in %envreg1 and %envreg2. */
static void find_workspace(analysis *a)
{
    uint8_t *writes = ferry_ptx_count_writes(a->function);
    free(a->in_workspace);
    a->in_workspace = ferry_alloc(a->function->register_count + 1, sizeof(bool));
    for (size_t i = 0; i < a->function->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &a->function->instructions[i];
        const ferry_ptx_operand *to = instruction->operands;
        bool any = false, all = instruction->operand_count && to->kind == FERRY_PTX_REGISTER &&
                                !to->address && writes[to->index] == 1;
        for (const ferry_ptx_operand *from = to + 1; all && from < to + instruction->operand_count;
             from++) {
            bool is_workspace = from->kind == FERRY_PTX_REGISTER
                                    ? a->in_workspace[from->index] && !from->address
                                    : from->kind == FERRY_PTX_UNRESOLVED &&
                                          ferry_starts_with(from->name, "%envreg");
            any |= is_workspace;
            all = is_workspace || from->kind == FERRY_PTX_INTEGER;
        }
        if (any && all) {
            a->in_workspace[to->index] = true;
        }
    }
    free(writes);
}

/* A load or a store of each item of `values`. */
static void add_access(analysis *a, const ferry_ptx_opcode *opcode,
                       const ferry_ptx_operand *address, const ferry_ptx_operand *values,
                       bool store)
{
    if (address->kind == FERRY_PTX_REGISTER && a->in_workspace[address->index]) {
        a->uses_workspace = true;
        return;
    }
    uint32_t bytes = opcode->type.bits / 8;
    uint32_t base = opcode->space == FERRY_PTX_LOCAL    ? a->root_nodes[ROOT_LOCAL]
                    : opcode->space == FERRY_PTX_SHARED ? a->root_nodes[ROOT_SHARED]
                                                        : node_of(a, address);
    uint32_t count;
    values = ferry_ptx_items(values, &count);
    for (uint32_t i = 0; i < count; i++) {
        /* An index that is widened as it is loaded is no pointer, and no float is. */
        bool may_be_pointer = !opcode->is_float && (store || values[i].bits <= 8 * bytes);
        uint32_t value = may_be_pointer ? node_of(a, &values[i]) : NO_NODE;
        int64_t place = store ? -1 : parameter_place(a, address);
        if (place >= 0) {
            add_flow(a,
                     (flow){.kind = COPY, value, parameter_node(a, place + i * bytes, bytes), 0});
        } else if (address->kind == FERRY_PTX_FRAME && opcode->space == FERRY_PTX_PARAM) {
            for (uint32_t at = 0; at < bytes; at += 4) {
                uint32_t slot = frame_node(a, a->function, address->value + i * bytes + at);
                add_flow(a, (flow){.kind = COPY, store ? slot : value, store ? value : slot, 0});
            }
        } else {
            add_flow(a, (flow){store ? STORE : LOAD, value, base,
                               ferry_ptx_kind_of_access(a->kinds, opcode, &values[i]),
                               .atomic = opcode->atomic});
        }
    }
}

static void bind(analysis *a, const ferry_ptx_operand *list, const ferry_ptx_function *callee,
                 bool results)
{
    size_t first = results ? 0 : callee->result_count;
    size_t end = results ? callee->result_count : callee->slot_count;
    uint32_t count;
    list = ferry_ptx_items(list, &count);
    for (size_t i = first; i < end && i - first < count; i++) {
        const ferry_ptx_operand *given = &list[i - first];
        for (uint32_t at = 0; at < callee->slots[i].size; at += 4) {
            uint32_t inner = frame_node(a, callee, callee->slots[i].offset + at);
            uint32_t outer = given->kind == FERRY_PTX_FRAME
                                 ? frame_node(a, a->function, given->value + at)
                                 : node_of(a, given);
            add_flow(a, (flow){.kind = COPY, results ? outer : inner, results ? inner : outer, 0});
        }
    }
}

static void add_call(analysis *a, const ferry_ptx_instruction *call)
{
    const ferry_ptx_operand *operands = call->operands;
    uint32_t at = operands[0].kind == FERRY_PTX_LIST;
    if (at == call->operand_count || operands[at].kind != FERRY_PTX_FUNCTION) {
        a->effects->lost = true;
        return;
    }
    const ferry_ptx_function *callee = &a->module->functions[operands[at].index];
    callee = callee->alias ? &a->module->functions[callee->alias - 1] : callee;
    if (!callee->defined || callee->register_parameters) {
        a->effects->lost |= !FERRY_PTX_NAMED(callee->name, "vprintf", "__assertfail");
        return;
    }
    first_node(a, callee);
    if (at == 1) {
        bind(a, &operands[0], callee, true);
    }
    if (at + 1 < call->operand_count) {
        bind(a, &operands[at + 1], callee, false);
    }
}

/* Whatever takes an address, other than a plain load or store, may read and write there. */
static void add_other_access(analysis *a, const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const ferry_ptx_operand *address = &instruction->operands[i];
        if (address->address && opcode->atomic) {
            const ferry_ptx_operand *last = &instruction->operands[instruction->operand_count - 1];
            add_access(a, opcode, address, last, true);
            add_access(a, opcode, address, i ? instruction->operands : last, false);
        } else if (address->address && address->bits != 32) { /* 32 bits reach only shared */
            add_flow(a, (flow){.kind = STORE, NO_NODE, node_of(a, address), FERRY_STORES_BITS});
            add_flow(a, (flow){.kind = LOAD, NO_NODE, node_of(a, address), 0});
        }
    }
}

/* What it moves may be pointers. The address of a bulk copy's barrier is in shared memory too. */
static void add_copy(analysis *a, const ferry_ptx_operand *source)
{
    uint32_t moved = a->node_count++;
    add_flow(a, (flow){.kind = LOAD, moved, node_of(a, source), 0});
    add_flow(a, (flow){.kind = STORE, moved, a->root_nodes[ROOT_SHARED], FERRY_STORES_BITS});
}

/* Only what can leave an address an address passes its marks on. Scaling or widening makes an
 * offset; were it an address after all, the access would have no mark and count as lost. */
static void add_arithmetic(analysis *a, const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *operands = instruction->operands;
    uint32_t first = FERRY_PTX_IS(opcode, "mad") ? 3 : 1;
    if (!opcode->keeps_address) {
        return;
    }
    for (uint32_t i = first; i < instruction->operand_count; i++) {
        copy_operand(a, operands, &operands[i]);
        /* The address of a function's parameter makes it local memory. */
        for (uint32_t at = 0; operands[i].kind == FERRY_PTX_FRAME && at < operands[i].index;
             at += 4) {
            add_flow(a, (flow){.kind = COPY,
                               a->contents[ROOT_LOCAL],
                               frame_node(a, a->function, operands[i].value + at),
                               0});
        }
    }
    if (FERRY_PTX_IS(opcode, "cvta") && opcode->space == FERRY_PTX_SHARED) {
        add_flow(a, (flow){.kind = COPY, node_of(a, operands), a->root_nodes[ROOT_SHARED], 0});
    }
}

static void add_instruction(analysis *a, const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *operands = instruction->operands;
    if (!instruction->operand_count ||
        FERRY_PTX_IS(opcode, "prefetch", "prefetchu", "mbarrier", "cp.async.mbarrier")) {
        return;
    }
    if (opcode->reads_opaque) {
        a->effects->reads_opaque = true;
        a->effects->writes_opaque |= opcode->writes_opaque;
    } else if (opcode->copies && instruction->operand_count > 1) {
        add_copy(a, &operands[1]);
    } else if (FERRY_PTX_IS(opcode, "call")) {
        add_call(a, instruction);
    } else if (FERRY_PTX_IS(opcode, "ld", "ldu", "ldmatrix", "wmma.load") &&
               instruction->operand_count > 1) {
        add_access(a, opcode, &operands[1], &operands[0], false);
    } else if (FERRY_PTX_IS(opcode, "st", "wmma.store") && instruction->operand_count > 1) {
        add_access(a, opcode, &operands[0], &operands[1], true);
    } else {
        add_other_access(a, instruction);
        add_arithmetic(a, instruction);
    }
}

static uint64_t *set_of(const analysis *a, uint32_t node)
{
    return a->sets + node * a->width;
}

static bool add_mark(const analysis *a, uint32_t node, size_t mark)
{
    uint64_t *word = &set_of(a, node)[mark / 64];
    uint64_t before = *word;
    *word |= UINT64_C(1) << mark % 64;
    return *word != before;
}

/* The first mark of `node` from `mark` on; SIZE_MAX if there is none. */
static size_t next_mark(const analysis *a, uint32_t node, size_t mark)
{
    for (; node != NO_NODE && mark / 64 < a->width; mark = (mark | 63) + 1) {
        uint64_t rest = set_of(a, node)[mark / 64] >> mark % 64;
        if (rest) {
            return mark + (size_t)__builtin_ctzll(rest);
        }
    }
    return SIZE_MAX;
}
#define EACH_MARK(mark, a, node)                                                                   \
    for (size_t mark = next_mark(a, node, 0); (mark) != SIZE_MAX;                                  \
         (mark) = next_mark(a, node, (mark) + 1))

static bool merge(const analysis *a, uint32_t to, uint32_t from)
{
    uint64_t grown = 0;
    for (size_t i = 0; i < a->width; i++) {
        grown |= set_of(a, from)[i] & ~set_of(a, to)[i];
        set_of(a, to)[i] |= set_of(a, from)[i];
    }
    return grown;
}

static bool apply(const analysis *a, const flow *step)
{
    if (step->kind == COPY || step->value == NO_NODE) {
        return step->kind == COPY && merge(a, step->value, step->source);
    }
    bool grown = false;
    EACH_MARK(mark, a, step->source)
    {
        size_t root = mark / DEPTHS;
        if (root < PRIVATE_ROOTS) {
            grown |= step->kind == LOAD ? merge(a, step->value, a->contents[root])
                                        : merge(a, a->contents[root], step->value);
        } else if (step->kind == LOAD) {
            grown |= add_mark(a, step->value, mark + (mark % DEPTHS < DEPTHS - 1));
        }
    }
    return grown;
}

/* `stored` gathers the marks of all that is stored in global memory. */
static void note_access(analysis *a, const flow *step, uint32_t stored)
{
    a->effects->lost |= next_mark(a, step->source, 0) == SIZE_MAX;
    EACH_MARK(mark, a, step->source)
    {
        ferry_ptx_root *root = &a->roots[mark / DEPTHS];
        *(step->kind == STORE ? &root->writes : &root->reads) |= 1 << mark % DEPTHS;
        root->loads |= step->kind == LOAD && mark % DEPTHS == 0 ? step->stores : 0;
        if (step->kind == STORE) {
            root->stores[mark % DEPTHS > 0] |= step->stores;
            root->atomic |= step->atomic && mark % DEPTHS == 0;
        }
        if (step->kind == STORE && step->value != NO_NODE && mark / DEPTHS >= PRIVATE_ROOTS) {
            merge(a, stored, step->value);
        }
    }
}

static void conclude(analysis *a, uint32_t stored)
{
    for (size_t i = 0; i < a->flow_count; i++) {
        if (a->flows[i].kind != COPY) {
            note_access(a, &a->flows[i], stored);
        }
    }
    /* An address that the kernel stores can come back as one that it loads, though not as that of
     * the panic report, which only the host sets. */
    ferry_ptx_root all = {0};
    for (size_t i = PRIVATE_ROOTS; i < a->root_count; i++) {
        const ferry_ptx_root *root = &a->roots[i];
        if (!root->variable || strcmp(root->variable, FERRY_PANIC_SYMBOL) != 0) {
            all.reads |= root->reads;
            all.writes |= root->writes;
        }
    }
    EACH_MARK(mark, a, stored)
    {
        ferry_ptx_root *root = &a->roots[mark / DEPTHS];
        uint8_t onward = FERRY_DEPTH_ANY << mark % DEPTHS & FERRY_DEPTH_ANY;
        root->escapes |= mark % DEPTHS == 0;
        if (mark % DEPTHS == 0) {
            root->reads |= all.reads & FERRY_DEPTH_INDIRECT ? onward : 0;
            root->writes |= all.writes & FERRY_DEPTH_INDIRECT ? onward : 0;
        } else if (all.writes & FERRY_DEPTH_INDIRECT) {
            root->writes |= onward;
        }
    }
    for (size_t i = PRIVATE_ROOTS; i < a->root_count; i++) {
        if (a->roots[i].reads || a->roots[i].writes || a->roots[i].escapes) {
            *FERRY_APPEND(a->effects->roots, a->effects->root_count) = a->roots[i];
        }
    }
}

static void solve(analysis *a)
{
    uint32_t stored = a->node_count++;
    a->width = a->root_count * DEPTHS / 64 + 1;
    if (a->node_count > NODE_WORD_LIMIT / a->width) {
        a->effects->lost = true;
        return;
    }
    a->sets = ferry_alloc(a->node_count * a->width, sizeof *a->sets);
    for (size_t i = 0; i < a->root_count; i++) {
        add_mark(a, a->root_nodes[i], i * DEPTHS);
        if (i >= PRIVATE_ROOTS && !a->roots[i].variable) {
            add_mark(a, a->contents[ROOT_PARAMETERS], i * DEPTHS);
        }
    }
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < a->flow_count; i++) {
            grown |= apply(a, &a->flows[i]);
        }
    }
    conclude(a, stored);
}

static void analyse(analysis *a)
{
    const ferry_ptx_module *module = a->module;
    a->variable_roots = ferry_alloc(module->variable_count, sizeof *a->variable_roots);
    a->first_nodes = ferry_alloc(module->function_count, sizeof *a->first_nodes);
    for (uint32_t i = 0; i < PRIVATE_ROOTS; i++) {
        add_root(a, (ferry_ptx_root){0});
        a->contents[i] = a->node_count++;
    }
    for (uint32_t offset = 0; offset < a->kernel->parameter_bytes; offset += 8) {
        add_root(a, (ferry_ptx_root){.offset = offset});
    }
    first_node(a, a->kernel);
    for (size_t next = 0; next < a->queued; next++) {
        a->function = &module->functions[a->queue[next]];
        find_parameter_places(a);
        free(a->kinds);
        a->kinds = ferry_ptx_kinds_find(a->function);
        find_workspace(a);
        for (size_t i = 0; i < a->function->instruction_count; i++) {
            a->instruction = &a->function->instructions[i];
            add_instruction(a, a->instruction);
        }
    }
    solve(a);
}

static void release(analysis *a)
{
    void *all[] = {a->roots, a->root_nodes, a->variable_roots,   a->first_nodes, a->queue,
                   a->flows, a->sets,       a->parameter_places, a->kinds,       a->in_workspace};
    for (size_t i = 0; i < FERRY_COUNT_OF(all); i++) {
        free(all[i]);
    }
}

bool ferry_ptx_effects_find(const ferry_ptx_module *module, const char *kernel,
                            ferry_ptx_effects *effects)
{
    analysis a = {module, ferry_ptx_kernel_find(module, kernel), .effects = effects};
    if (!a.kernel) {
        return false;
    }
    *effects = (ferry_ptx_effects){0};
    analyse(&a);
    effects->only_barrier_lost = a.uses_workspace && !effects->lost;
    effects->lost |= a.uses_workspace;
    release(&a);
    return true;
}

static bool is_apart(const analysis *a, const flow *load, ferry_ptx_memory memory)
{
    bool apart = next_mark(a, load->source, 0) != SIZE_MAX;
    EACH_MARK(mark, a, load->source)
    {
        size_t root = mark / DEPTHS;
        apart &= root < PRIVATE_ROOTS
                     ? root == ROOT_PARAMETERS
                     : mark % DEPTHS == 0 && !memory.has(&a->roots[root], memory.context);
    }
    return apart;
}

bool *ferry_ptx_effects_loads_apart(const ferry_ptx_module *module,
                                    const ferry_ptx_function *kernel, ferry_ptx_memory memory)
{
    ferry_ptx_effects effects = {0};
    analysis a = {module, kernel, .effects = &effects};
    analyse(&a);
    bool *apart = ferry_alloc(kernel->instruction_count + 1, sizeof *apart);
    for (size_t i = 0; a.sets && i < a.flow_count; i++) {
        size_t index = ((uintptr_t)a.flows[i].instruction - (uintptr_t)kernel->instructions) /
                       sizeof *kernel->instructions;
        if (a.flows[i].kind == LOAD && index < kernel->instruction_count) {
            apart[index] = is_apart(&a, &a.flows[i], memory);
        }
    }
    release(&a);
    free(effects.roots);
    return apart;
}
