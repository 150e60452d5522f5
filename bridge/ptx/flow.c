#include "ptx/flow.h"

#include "ptx/instruction.h"

#include <stdlib.h>

static void add_edge(ferry_ptx_flow *flow, uint32_t from, uint32_t to)
{
    *FERRY_APPEND(flow->nodes[from].successors, flow->nodes[from].successor_count) = to;
    *FERRY_APPEND(flow->nodes[to].predecessors, flow->nodes[to].predecessor_count) = from;
}

/* Adds an edge to each label that `list` names. A brx names a list of them. */
static void add_jumps(ferry_ptx_flow *flow, const ferry_ptx_function *function, uint32_t from,
                      const ferry_ptx_instruction *list)
{
    for (uint32_t i = 0; i < list->operand_count; i++) {
        uint32_t label = list->operands[i].index;
        if (list->operands[i].kind != FERRY_PTX_LABEL) {
            continue;
        }
        if (!FERRY_PTX_IS(list->opcode, "brx")) {
            add_edge(flow, from, label);
        } else if (label < flow->end &&
                   FERRY_PTX_IS(function->instructions[label].opcode, ".branchtargets")) {
            add_jumps(flow, function, from, &function->instructions[label]);
        }
    }
}

/* Without a module, a panic is code like any other. */
static ferry_ptx_flow find_edges(const ferry_ptx_module *module, const ferry_ptx_function *function)
{
    ferry_ptx_flow flow = {ferry_alloc(function->instruction_count + 1, sizeof *flow.nodes),
                           (uint32_t)function->instruction_count};
    for (uint32_t i = 0; i < flow.end; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        bool jumps = instruction->opcode->jumps;
        bool ends =
            instruction->opcode->ends || (module && ferry_ptx_begins_panic(module, instruction));
        if (jumps) {
            add_jumps(&flow, function, i, instruction);
        }
        if (ends) {
            add_edge(&flow, i, flow.end);
        }
        if (instruction->guard || !(jumps || ends)) {
            add_edge(&flow, i, i + 1);
        }
    }
    return flow;
}

/* Searches backwards from the end, breadth first. Gives the nodes that it finds, in that order. */
static size_t find_distances(ferry_ptx_flow *flow, uint32_t *order)
{
    size_t count = 1;
    order[0] = flow->end;
    flow->nodes[flow->end].distance = 0;
    for (size_t next = 0; next < count; next++) {
        const ferry_ptx_node *node = &flow->nodes[order[next]];
        for (size_t i = 0; i < node->predecessor_count; i++) {
            ferry_ptx_node *before = &flow->nodes[node->predecessors[i]];
            if (before->distance == FERRY_PTX_NO_NODE) {
                before->distance = node->distance + 1;
                before->postdominator = order[next];
                order[count++] = node->predecessors[i];
            }
        }
    }
    return count;
}

static uint32_t common_ancestor(const ferry_ptx_node *nodes, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (nodes[a].distance > nodes[b].distance) {
            a = nodes[a].postdominator;
        } else {
            b = nodes[b].postdominator;
        }
    }
    return a;
}

/* The search's tree is a first guess, in which a parent is always nearer to the end than its child.
 * Each node then moves up to the common ancestor of its successors, until none moves. */
static void find_postdominators(ferry_ptx_flow *flow, const uint32_t *order, size_t count)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 1; i < count; i++) {
            ferry_ptx_node *node = &flow->nodes[order[i]];
            uint32_t parent = node->postdominator;
            for (size_t k = 0; k < node->successor_count; k++) {
                if (flow->nodes[node->successors[k]].distance != FERRY_PTX_NO_NODE) {
                    parent = common_ancestor(flow->nodes, parent, node->successors[k]);
                }
            }
            moved |= parent != node->postdominator;
            node->postdominator = parent;
        }
    }
}

static ferry_ptx_flow measure(ferry_ptx_flow flow)
{
    for (uint32_t i = 0; i <= flow.end; i++) {
        flow.nodes[i].distance = flow.nodes[i].postdominator = FERRY_PTX_NO_NODE;
    }
    uint32_t *order = ferry_alloc(flow.end + 1, sizeof *order);
    find_postdominators(&flow, order, find_distances(&flow, order));
    free(order);
    return flow;
}

ferry_ptx_flow ferry_ptx_flow_of(const ferry_ptx_module *module, const ferry_ptx_function *function)
{
    return measure(find_edges(module, function));
}

/* The edges of `flow` that begin and end at nodes which are `kept`. It frees `flow`. */
static ferry_ptx_flow keep_edges(ferry_ptx_flow flow, const bool *kept)
{
    ferry_ptx_flow rest = {ferry_alloc(flow.end + 1, sizeof *rest.nodes), flow.end};
    for (uint32_t i = 0; i < flow.end; i++) {
        for (size_t k = 0; kept[i] && k < flow.nodes[i].successor_count; k++) {
            if (kept[flow.nodes[i].successors[k]]) {
                add_edge(&rest, i, flow.nodes[i].successors[k]);
            }
        }
    }
    ferry_ptx_flow_free(&flow);
    return measure(rest);
}

ferry_ptx_flow ferry_ptx_flow_without_panics(const ferry_ptx_module *module,
                                             const ferry_ptx_function *function)
{
    ferry_ptx_flow flow = find_edges(NULL, function);
    bool *kept = ferry_alloc(flow.end + 1, sizeof *kept);
    kept[flow.end] = true;
    for (uint32_t i = 0; i < flow.end; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        kept[i] = instruction->guard || !(FERRY_PTX_IS(instruction->opcode, "trap") ||
                                          ferry_ptx_begins_panic(module, instruction));
    }
    flow = keep_edges(flow, kept);
    for (uint32_t i = 0; i < flow.end; i++) {
        kept[i] = flow.nodes[i].distance != FERRY_PTX_NO_NODE;
    }
    flow = keep_edges(flow, kept);
    free(kept);
    return flow;
}

void ferry_ptx_flow_free(ferry_ptx_flow *flow)
{
    for (uint32_t i = 0; i <= flow->end; i++) {
        free(flow->nodes[i].successors);
        free(flow->nodes[i].predecessors);
    }
    free(flow->nodes);
}

void ferry_ptx_flow_reach(const ferry_ptx_flow *flow, uint32_t from, uint32_t stop, bool *reached)
{
    bool *visited = ferry_alloc(flow->end + 1, sizeof *visited);
    uint32_t *pending = NULL;
    size_t count = 0;
    *FERRY_APPEND(pending, count) = from;
    for (size_t next = 0; next < count; next++) {
        const ferry_ptx_node *node = &flow->nodes[pending[next]];
        for (size_t i = 0; i < node->successor_count; i++) {
            uint32_t successor = node->successors[i];
            if (successor != stop && !visited[successor]) {
                visited[successor] = reached[successor] = true;
                *FERRY_APPEND(pending, count) = successor;
            }
        }
    }
    free(pending);
    free(visited);
}

/* For the instruction that begins a block. */
typedef struct {
    ferry_ptx_block block;
    ferry_ptx_node *last; /* its successors are the block's */
    size_t visited;       /* of those */
    uint32_t waiting;     /* for this many that lead to it */
    bool reached;
    bool open; /* the search is inside it */
} leader;

static leader *find_leaders(const ferry_ptx_flow *flow, const ferry_ptx_function *function)
{
    leader *leaders = ferry_alloc(flow->end + 1, sizeof *leaders);
    leaders[flow->end] = (leader){{flow->end, flow->end, false}, .last = &flow->nodes[flow->end]};
    for (uint32_t first = 0, end = 1; end <= flow->end; end++) {
        const ferry_ptx_instruction *last = &function->instructions[end - 1];
        bool leaves = last->opcode->jumps || last->opcode->ends;
        if (leaves || end == flow->end || flow->nodes[end].predecessor_count > 1) {
            leaders[first] =
                (leader){{first, end, last->guard || !leaves}, .last = &flow->nodes[end - 1]};
            first = end;
        }
    }
    return leaders;
}

static void remove_back_edges(leader *leaders, uint32_t *stack)
{
    size_t depth = 1;
    stack[0] = 0;
    leaders[0].reached = leaders[0].open = true;
    while (depth > 0) {
        leader *top = &leaders[stack[depth - 1]];
        if (top->visited == top->last->successor_count) {
            top->open = false;
            depth--;
            continue;
        }
        uint32_t *edge = &top->last->successors[top->visited++];
        leader *next = &leaders[*edge];
        if (next->open) {
            *edge = FERRY_PTX_NO_NODE;
            continue;
        }
        next->waiting++;
        if (!next->reached) {
            next->reached = next->open = true;
            stack[depth++] = *edge;
        }
    }
}

ferry_ptx_block *ferry_ptx_flow_blocks(const ferry_ptx_function *function, size_t *count)
{
    ferry_ptx_flow flow = find_edges(NULL, function);
    leader *leaders = find_leaders(&flow, function);
    uint32_t *stack = ferry_alloc(flow.end + 1, sizeof *stack);
    remove_back_edges(leaders, stack);

    /* The text's own order, except that a block which has to wait follows its last predecessor. */
    ferry_ptx_block *order = NULL;
    *count = 0;
    for (uint32_t i = 0; i <= flow.end; i++) {
        size_t depth = leaders[i].reached && leaders[i].waiting == 0;
        for (stack[0] = i; depth > 0;) {
            const leader *placed = &leaders[stack[--depth]];
            *FERRY_APPEND(order, *count) = placed->block;
            for (size_t k = 0; k < placed->last->successor_count; k++) {
                uint32_t next = placed->last->successors[k];
                if (next != FERRY_PTX_NO_NODE && --leaders[next].waiting == 0 && next < i) {
                    stack[depth++] = next;
                }
            }
        }
    }
    ferry_ptx_flow_free(&flow);
    free(leaders);
    free(stack);
    return order;
}
