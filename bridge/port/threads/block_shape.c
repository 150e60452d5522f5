/* The block that CUB's collectives are written for. A port that states it needs fewer checks.
 *
 *     cub::BlockReduce<float, 256>(storage).Sum(x)    =>    #[kernel(block = 256)]
 */
#include "port/rewrite/rewrite.h"
#include "port/threads/threads.h"

#include <string.h>

typedef struct {
    ferry_cxx_tree *tree;
    ferry_hashmap seen;
    unsigned block[3];
    bool is_unclear;
} search;

/* CUB has renamed its templates' parameters. */
static unsigned extent_of(const ferry_cxx_decl *record, unsigned axis)
{
    const char *names = ferry_rs_text("BLOCK_DIM_%c BlockDim%c", "XYZ"[axis], "XYZ"[axis]);
    for (size_t i = 0; i < record->template_argument_count; i++) {
        const ferry_cxx_template_argument *argument = &record->template_arguments[i];
        if (argument->name && ferry_rs_is_among(argument->name, names)) {
            return (unsigned)argument->value.integer;
        }
    }
    return 0;
}

unsigned ferry_threads_of_collective(const ferry_cxx_decl *record)
{
    return extent_of(record, 0) * extent_of(record, 1) * extent_of(record, 2);
}

static void note_collective(search *self, const ferry_cxx_decl *method)
{
    unsigned block[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        block[axis] = extent_of(method->parent, axis);
        self->is_unclear |= !block[axis] || (self->block[axis] && self->block[axis] != block[axis]);
        self->block[axis] = block[axis];
    }
    /* A reduction that is told how many threads take part is often run by just those. */
    for (size_t i = 0; i < method->member_count; i++) {
        self->is_unclear |= ferry_same_text(method->members[i]->name, "num_valid");
    }
}

static void search_function(search *self, const ferry_cxx_decl *function);

static bool search_node(ferry_cxx_node *node, void *context)
{
    search *self = context;
    if (node->kind == FERRY_CXX_LAMBDA) {
        search_function(self, ferry_port_call_operator(self->tree, node->decl));
    } else if (ferry_threads_callee(node, "cub::Block") &&
               node->decl->role == FERRY_CXX_FUNCTION_METHOD) {
        note_collective(self, node->decl);
    } else if (node->kind == FERRY_CXX_CALL || node->kind == FERRY_CXX_CONSTRUCT) {
        search_function(self, node->decl);
    }
    return true;
}

static void search_function(search *self, const ferry_cxx_decl *function)
{
    if (!function || function->is_system) {
        return;
    }
    bool *seen = ferry_hashmap_enter(&self->seen, &function->id, sizeof function->id, sizeof *seen);
    if (!*seen) {
        *seen = true;
        ferry_cxx_walk(function->body, search_node, self);
    }
}

void ferry_threads_find_block(ferry_cxx_tree *tree, ferry_port_kernel *kernel)
{
    search self = {.tree = tree};
    search_function(&self, kernel->function);
    ferry_hashmap_free(&self.seen);
    bool saw_another =
        kernel->block[0] && memcmp(kernel->block, self.block, sizeof self.block) != 0;
    if (!self.is_unclear && !saw_another) {
        memcpy(kernel->cub_block, self.block, sizeof self.block);
    }
}
