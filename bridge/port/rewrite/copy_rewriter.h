/* What copies.c and copy_waits.c share. */
#ifndef FERRY_PORT_REWRITE_COPY_REWRITER_H
#define FERRY_PORT_REWRITE_COPY_REWRITER_H

#include "port/lower/lower.h"
#include "port/rewrite/nodes.h"

#include <string.h>

#define GROUPS "cooperative_groups::"

/* cuda::thread_scope */
enum {
    BLOCK_SCOPE = 2,
    THREAD_SCOPE = 10
};

typedef struct {
    ferry_port_copier calls;
    ferry_cxx_tree *tree;
    ferry_cxx_decl *barrier, *sync, *rank, *threads;
    bool is_asynchronous;
    const ferry_cxx_node *body;
    ferry_cxx_node *block;      /* that has the statement in hand */
    ferry_cxx_node *statements; /* a BLOCK, of what stands for the statement in hand */
    const ferry_cxx_decl *block_barriers[8];
    size_t block_barrier_count;
    const ferry_cxx_decl **splits; /* the pipelines that have separate producers */
    size_t split_count;
} ferry_port_copy_rewriter;

bool ferry_port_is_block_barrier(const ferry_port_copy_rewriter *self, ferry_cxx_node *node);

/* A visitor that fills `splits`. */
bool ferry_port_find_split(ferry_cxx_node *node, void *rewriter);
bool ferry_port_is_split(const ferry_port_copy_rewriter *self, ferry_cxx_node *pipeline);

/* Each adds to self->statements, and gives whether they stand for its node. */
bool ferry_port_rewrite_barrier_call(ferry_port_copy_rewriter *self, ferry_cxx_node *call);
bool ferry_port_rewrite_pipeline_call(ferry_port_copy_rewriter *self, ferry_cxx_node *call);
bool ferry_port_rewrite_pipeline(ferry_port_copy_rewriter *self, ferry_cxx_node *declaration);

static inline ferry_cxx_decl *declare_function(ferry_cxx_tree *tree, const char *qualified,
                                               const ferry_cxx_type *result)
{
    const char *colon = strrchr(qualified, ':');
    ferry_cxx_decl *function =
        ferry_cxx_decl_new(tree, FERRY_CXX_DECL_FUNCTION, colon ? colon + 1 : qualified, result);
    function->qualified = qualified;
    function->is_system = true;
    return function;
}

static inline bool is_library(const ferry_cxx_decl *decl, const char *prefix, const char *names)
{
    return decl && decl->is_system && decl->qualified &&
           ferry_starts_with(decl->qualified, prefix) && ferry_rs_is_among(decl->name, names);
}

static inline bool calls(const ferry_cxx_node *node, const char *prefix, const char *names)
{
    return node->kind == FERRY_CXX_CALL && is_library(node->decl, prefix, names);
}

static inline const ferry_cxx_decl *class_of(const ferry_cxx_type *type)
{
    return (type->kind == FERRY_CXX_TYPE_REFERENCE ? type->target : type)->decl;
}

/* The first template argument of one of libcu++'s classes, or -1 for any other type. */
static inline int64_t argument_of(const ferry_cxx_type *type, const char *names)
{
    const ferry_cxx_decl *record = class_of(type);
    return is_library(record, "cuda::", names) && record->template_argument_count
               ? record->template_arguments[0].value.integer
               : -1;
}

static inline bool is_block(const ferry_cxx_node *group)
{
    return is_library(class_of(group->type), GROUPS, "thread_block");
}

static inline ferry_cxx_node *unwrap(ferry_cxx_node *node)
{
    while (node->kind == FERRY_CXX_TEMPORARY || ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP) ||
           ferry_port_is_cast(node, FERRY_CXX_CAST_TO_VOID) ||
           (node->type && node->type->kind == FERRY_CXX_TYPE_RECORD &&
            ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD))) {
        node = node->children[0];
    }
    return node;
}

static inline void add(ferry_port_copy_rewriter *self, ferry_cxx_node *statement)
{
    ferry_cxx_node_insert(self->tree, self->statements, self->statements->count, statement);
}

static inline void add_commit(ferry_port_copy_rewriter *self)
{
    if (self->is_asynchronous) {
        add(self, CALL_OF(self->tree, self->calls.commit, NULL));
    }
}

static inline void add_wait(ferry_port_copy_rewriter *self, ferry_cxx_node *pending)
{
    if (self->is_asynchronous) {
        add(self, CALL_OF(self->tree, self->calls.wait, pending));
    }
}

static inline void add_barrier(ferry_port_copy_rewriter *self)
{
    add(self, CALL_OF(self->tree, self->barrier, NULL));
}

static inline int64_t pipeline_scope(ferry_cxx_node *node)
{
    node = unwrap(node);
    int64_t scope = node->kind == FERRY_CXX_NAME ? argument_of(node->type, "pipeline") : -1;
    return scope == BLOCK_SCOPE || scope == THREAD_SCOPE ? scope : -1;
}

static inline ferry_cxx_node *pending_of(const ferry_port_copy_rewriter *self,
                                         ferry_cxx_node *pipeline)
{
    ferry_cxx_node *count = ferry_cxx_node_copy(self->tree, unwrap(pipeline));
    count->type = int_type(self->tree);
    return count;
}

#endif
