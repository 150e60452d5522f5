#include "ptx/flow.h"

#include "ptx/opcode.h"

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

static void add_edges(ferry_ptx_flow *flow, const ferry_ptx_module *module,
                      const ferry_ptx_function *function)
{
    for (uint32_t i = 0; i < flow->end; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        bool jumps = FERRY_PTX_IS(instruction->opcode, "bra", "brx");
        bool ends = FERRY_PTX_IS(instruction->opcode, "ret", "exit", "trap") ||
                    ferry_ptx_begins_panic(module, instruction);
        if (jumps) {
            add_jumps(flow, function, i, instruction);
        }
        if (ends) {
            add_edge(flow, i, flow->end);
        }
        if (instruction->guard || !(jumps || ends)) {
            add_edge(flow, i, i + 1);
        }
    }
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

ferry_ptx_flow ferry_ptx_flow_of(const ferry_ptx_module *module, const ferry_ptx_function *function)
{
    ferry_ptx_flow flow = {ferry_alloc(function->instruction_count + 1, sizeof *flow.nodes),
                           (uint32_t)function->instruction_count};
    for (uint32_t i = 0; i <= flow.end; i++) {
        flow.nodes[i].distance = flow.nodes[i].postdominator = FERRY_PTX_NO_NODE;
    }
    add_edges(&flow, module, function);
    uint32_t *order = ferry_alloc(flow.end + 1, sizeof *order);
    find_postdominators(&flow, order, find_distances(&flow, order));
    free(order);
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
