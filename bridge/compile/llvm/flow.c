#include "compile/llvm/flow.h"

#include <stdlib.h>
#include <string.h>

static void connect(ferry_llvm_flow *flow, size_t from, size_t to)
{
    *FERRY_APPEND(flow->next[from].items, flow->next[from].count) = to;
    *FERRY_APPEND(flow->previous[to].items, flow->previous[to].count) = from;
}

/* Lists the nodes that `root` reaches in postorder, and gives each its rank there, from 1. */
static size_t order_nodes(const ferry_edges *next, size_t nodes, size_t root, size_t *order,
                          size_t *rank)
{
    size_t *stack = ferry_alloc(nodes, sizeof *stack);
    size_t *tried = ferry_alloc(nodes, sizeof *tried);
    size_t count = 0;
    stack[0] = root;
    rank[root] = 1;
    for (size_t depth = 1; depth > 0;) {
        size_t node = stack[depth - 1];
        if (tried[node] == next[node].count) {
            order[count] = node;
            rank[node] = ++count;
            depth--;
        } else if (!rank[node = next[node].items[tried[node]++]]) {
            rank[node] = 1;
            stack[depth++] = node;
        }
    }
    free(tried);
    free(stack);
    return count;
}

/* The iterative method of Cooper, Harvey and Kennedy. */
static size_t *find_dominators(const ferry_edges *next, const ferry_edges *previous, size_t nodes,
                               size_t root)
{
    size_t *order = ferry_alloc(nodes, sizeof *order);
    size_t *rank = ferry_alloc(nodes, sizeof *rank);
    size_t *nearest = ferry_alloc(nodes, sizeof *nearest);
    size_t count = order_nodes(next, nodes, root, order, rank);
    memset(nearest, 0xff, nodes * sizeof *nearest);
    nearest[root] = root;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = count - 1; i-- > 0;) {
            const ferry_edges *before = &previous[order[i]];
            size_t common = FERRY_NO_BLOCK;
            for (size_t k = 0; k < before->count; k++) {
                size_t other = before->items[k];
                if (nearest[other] == FERRY_NO_BLOCK) {
                    continue;
                }
                while (common != FERRY_NO_BLOCK && common != other) {
                    size_t *lower = rank[common] < rank[other] ? &common : &other;
                    *lower = nearest[*lower];
                }
                common = other;
            }
            changed |= nearest[order[i]] != common;
            nearest[order[i]] = common;
        }
    }
    free(rank);
    free(order);
    return nearest;
}

void ferry_llvm_flow_read(ir_value function, ferry_llvm_flow *flow)
{
    *flow = (ferry_llvm_flow){0};
    IR_EACH_BLOCK (block, function) {
        ir_map_set(&flow->numbers, block, flow->count);
        *FERRY_APPEND(flow->blocks, flow->count) = block;
    }
    size_t nodes = flow->count + 1;
    flow->next = ferry_alloc(nodes, sizeof *flow->next);
    flow->previous = ferry_alloc(nodes, sizeof *flow->previous);
    for (size_t i = 0; i < flow->count; i++) {
        ir_value last = llvm.GetBasicBlockTerminator(flow->blocks[i]);
        for (unsigned k = 0; k < llvm.GetNumSuccessors(last); k++) {
            connect(flow, i, ir_map_get(&flow->numbers, llvm.GetSuccessor(last, k)));
        }
        if (ir_opcode(last) == IR_RET) {
            connect(flow, i, flow->count);
        }
    }
    size_t *order = ferry_alloc(nodes, sizeof *order);
    size_t *rank = ferry_alloc(nodes, sizeof *rank);
    flow->order = ferry_alloc(nodes, sizeof *flow->order);
    for (size_t i = order_nodes(flow->next, nodes, 0, order, rank); i-- > 0;) {
        if (order[i] != flow->count) {
            flow->order[flow->reached++] = order[i];
        }
    }
    free(rank);
    free(order);
    flow->dominator = find_dominators(flow->next, flow->previous, nodes, 0);
    flow->post_dominator = find_dominators(flow->previous, flow->next, nodes, flow->count);
}

void ferry_llvm_flow_free(ferry_llvm_flow *flow)
{
    for (size_t i = 0; i <= flow->count; i++) {
        free(flow->next[i].items);
        free(flow->previous[i].items);
    }
    free(flow->blocks);
    free(flow->order);
    free(flow->next);
    free(flow->previous);
    free(flow->dominator);
    free(flow->post_dominator);
    ferry_hashmap_free(&flow->numbers);
}

size_t ferry_llvm_flow_block_of(const ferry_llvm_flow *flow, ir_value instruction)
{
    return ir_map_get(&flow->numbers, llvm.GetInstructionParent(instruction));
}

bool ferry_llvm_flow_dominates(const ferry_llvm_flow *flow, size_t first, size_t second)
{
    while (second != first && second != 0 && second != FERRY_NO_BLOCK) {
        second = flow->dominator[second];
    }
    return second == first;
}

static void spread(const ferry_edges *edges, size_t nodes, size_t start, size_t stop, bool *reached)
{
    size_t *stack = ferry_alloc(nodes + 1, sizeof *stack);
    stack[0] = start;
    for (size_t depth = 1; depth > 0;) {
        const ferry_edges *from = &edges[stack[--depth]];
        for (size_t i = 0; i < from->count; i++) {
            if (from->items[i] != stop && !reached[from->items[i]]) {
                reached[from->items[i]] = true;
                stack[depth++] = from->items[i];
            }
        }
    }
    free(stack);
}

bool *ferry_llvm_flow_reach(const ferry_llvm_flow *flow, size_t start, size_t stop)
{
    bool *reached = ferry_alloc(flow->count + 1, sizeof *reached);
    spread(flow->next, flow->count + 1, start, stop, reached);
    return reached;
}

bool *ferry_llvm_flow_loop(const ferry_llvm_flow *flow, size_t header)
{
    bool *inside = NULL;
    for (size_t i = 0; i < flow->previous[header].count; i++) {
        size_t latch = flow->previous[header].items[i];
        if (ferry_llvm_flow_dominates(flow, header, latch)) {
            inside = inside ? inside : ferry_alloc(flow->count + 1, sizeof *inside);
            inside[header] = inside[latch] = true;
            if (latch != header) {
                spread(flow->previous, flow->count + 1, latch, header, inside);
            }
        }
    }
    return inside;
}

size_t ferry_llvm_flow_header(const ferry_llvm_flow *flow, size_t block)
{
    for (size_t at = block; at != 0 && at != FERRY_NO_BLOCK; at = flow->dominator[at]) {
        bool *inside = ferry_llvm_flow_loop(flow, at);
        bool found = inside && inside[block];
        free(inside);
        if (found) {
            return at;
        }
    }
    return FERRY_NO_BLOCK;
}

/* A loop's properties are a node that begins with itself, on each branch back to its header. */
void ferry_llvm_flow_hint(const ferry_llvm_flow *flow, size_t header, const char *name,
                          unsigned value, bool open)
{
    static const char afterwards[] = "llvm.loop.unroll.followup_all";
    ir_context context =
        llvm.GetTypeContext(llvm.TypeOf(llvm.GetBasicBlockParent(flow->blocks[header])));
    ir_metadata hint[] = {
        llvm.MDStringInContext2(context, name, strlen(name)),
        llvm.ValueAsMetadata(llvm.ConstInt(llvm.IntTypeInContext(context, 32), value, false))};
    ir_metadata no_more_hints = llvm.MDStringInContext2(context, afterwards, strlen(afterwards));
    ir_metadata parts[] = {llvm.TemporaryMDNode(context, NULL, 0),
                           llvm.MDNodeInContext2(context, hint, value ? 2 : 1),
                           llvm.MDNodeInContext2(context, &no_more_hints, 1)};
    ir_metadata loop = llvm.MDNodeInContext2(context, parts, open ? 3 : 2);
    llvm.MetadataReplaceAllUsesWith(parts[0], loop);
    for (size_t i = 0; i < flow->previous[header].count; i++) {
        size_t latch = flow->previous[header].items[i];
        if (ferry_llvm_flow_dominates(flow, header, latch)) {
            ir_set_metadata(llvm.GetBasicBlockTerminator(flow->blocks[latch]), "llvm.loop", loop);
        }
    }
}

ir_value ferry_llvm_flow_hint_of(const ferry_llvm_flow *flow, size_t header)
{
    ir_value hint = NULL;
    for (size_t i = 0; i < flow->previous[header].count && !hint; i++) {
        size_t latch = flow->previous[header].items[i];
        if (ferry_llvm_flow_dominates(flow, header, latch)) {
            hint = ir_get_metadata(llvm.GetBasicBlockTerminator(flow->blocks[latch]), "llvm.loop");
        }
    }
    return hint;
}
