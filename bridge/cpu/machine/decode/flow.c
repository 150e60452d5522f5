/* Orders a function's basic blocks. */
#include "cpu/machine/decode/decode.h"

#include <stdlib.h>

typedef struct {
    ferry_basic_block block;
    uint32_t *successors; /* instructions; a way back is struck out */
    size_t successor_count;
    size_t visited;   /* of the successors */
    uint32_t waiting; /* for this many that lead to it */
    bool leader;
    bool reached;
    bool open; /* the search is inside it */
} node;

#define STRUCK UINT32_MAX

static bool ends_block(const char *opcode)
{
    return ferry_opcode_is(opcode, "bra") || ferry_opcode_is(opcode, "brx") ||
           ferry_opcode_is(opcode, "ret") || ferry_opcode_is(opcode, "exit") ||
           ferry_opcode_is(opcode, "trap");
}

/* Adds the labels that `jump` names, directly or through a table, as successors. */
static void add_targets(const ferry_ptx_function *function, const ferry_ptx_instruction *jump,
                        node *from)
{
    for (size_t i = 0; i < jump->operand_count; i++) {
        uint32_t label = jump->operands[i].index;
        if (jump->operands[i].kind != FERRY_PTX_LABEL) {
            continue;
        }
        if (!ferry_opcode_is(jump->opcode, "brx")) {
            *FERRY_APPEND(from->successors, from->successor_count) = label;
        } else if (label < function->instruction_count &&
                   ferry_opcode_is(function->instructions[label].opcode, ".branchtargets")) {
            add_targets(function, &function->instructions[label], from);
        }
    }
}

/* Gives a node for each instruction and one for the end. Those that begin a block are filled. */
static node *find_blocks(const ferry_ptx_function *function)
{
    size_t count = function->instruction_count;
    node *nodes = ferry_alloc(count + 1, sizeof *nodes);
    nodes[0].leader = nodes[count].leader = true;
    for (size_t i = 0; i < count; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        nodes[i + 1].leader |= ends_block(instruction->opcode);
        for (size_t k = 0; k < instruction->operand_count; k++) {
            if (instruction->operands[k].kind == FERRY_PTX_LABEL) {
                nodes[instruction->operands[k].index].leader = true;
            }
        }
    }
    nodes[count].block = (ferry_basic_block){count, count, false};
    for (uint32_t first = 0, end = 1; end <= count; end++) {
        if (!nodes[end].leader) {
            continue;
        }
        const ferry_ptx_instruction *last = &function->instructions[end - 1];
        node *block = &nodes[first];
        block->block = (ferry_basic_block){first, end, last->guard || !ends_block(last->opcode)};
        if (ends_block(last->opcode)) {
            add_targets(function, last, block);
        }
        if (block->block.falls) {
            *FERRY_APPEND(block->successors, block->successor_count) = end;
        }
        first = end;
    }
    return nodes;
}

static void strike_ways_back(node *nodes, uint32_t *stack)
{
    size_t depth = 1;
    stack[0] = 0;
    nodes[0].reached = nodes[0].open = true;
    while (depth > 0) {
        node *top = &nodes[stack[depth - 1]];
        if (top->visited == top->successor_count) {
            top->open = false;
            depth--;
            continue;
        }
        uint32_t *edge = &top->successors[top->visited++];
        node *next = &nodes[*edge];
        if (next->open) {
            *edge = STRUCK;
            continue;
        }
        next->waiting++;
        if (!next->reached) {
            next->reached = next->open = true;
            stack[depth++] = *edge;
        }
    }
}

ferry_basic_block *ferry_flow_order(const ferry_ptx_function *function, size_t *count)
{
    node *nodes = find_blocks(function);
    uint32_t *stack = ferry_alloc(function->instruction_count + 1, sizeof *stack);
    strike_ways_back(nodes, stack);

    /* The text's own order, except that a block which has to wait follows its last predecessor. */
    ferry_basic_block *order = NULL;
    *count = 0;
    for (uint32_t i = 0; i <= function->instruction_count; i++) {
        size_t depth = nodes[i].reached && nodes[i].waiting == 0;
        for (stack[0] = i; depth > 0;) {
            const node *placed = &nodes[stack[--depth]];
            *FERRY_APPEND(order, *count) = placed->block;
            for (size_t k = 0; k < placed->successor_count; k++) {
                uint32_t next = placed->successors[k];
                if (next != STRUCK && --nodes[next].waiting == 0 && next < i) {
                    stack[depth++] = next;
                }
            }
        }
    }
    for (size_t i = 0; i < function->instruction_count; i++) {
        free(nodes[i].successors);
    }
    free(nodes);
    free(stack);
    return order;
}
