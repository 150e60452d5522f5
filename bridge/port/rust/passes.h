/* The passes of ferry_rs_tidy. Each takes a FUNCTION, unless it says otherwise. */
#ifndef FERRY_PORT_RUST_PASSES_H
#define FERRY_PORT_RUST_PASSES_H

#include "port/rust/syntax.h"

/* Takes any node. */
void ferry_rs_simplify(ferry_rs *node);
void ferry_rs_fold_index(ferry_rs *node);
void ferry_rs_narrow_casts(ferry_rs *node);

void ferry_rs_make_tails(ferry_rs *function);
void ferry_rs_sink_declarations(ferry_rs *function);
void ferry_rs_drop_unused(ferry_rs *function);
void ferry_rs_mark_mutable(ferry_rs *function);
void ferry_rs_name_pairs(ferry_rs *function);
void ferry_rs_name_coordinates(ferry_rs *function);
void ferry_rs_type_indices(ferry_rs *function);
void ferry_rs_type_literals(ferry_rs *function);
void ferry_rs_join_coordinates(ferry_rs *function);
void ferry_rs_give_elements(ferry_rs *function);
void ferry_rs_make_offsets(ferry_rs *function);
void ferry_rs_drop_stars(ferry_rs *function);
void ferry_rs_wrap_unsafe(ferry_rs *function);

/* Whether the statement never ends in the ordinary way. */
bool ferry_rs_diverges(const ferry_rs *statement);

/* Removes a statement, but not its comments. */
void ferry_rs_drop_statement(ferry_rs *block, size_t index);

/* Overwrites a node with another, and keeps the comments of both. */
void ferry_rs_replace(ferry_rs *node, const ferry_rs *with);

/* Whether the pattern of a LET, FOR or PARAMETER is just a name. */
bool ferry_rs_binds_name(const ferry_rs *node);

/* As ferry_rs_mentions, but a variable of that name that is declared inside does not count. */
bool ferry_rs_uses(const ferry_rs *node, const char *name);

/* The index of the statement after `first` that declares `name` again, or the count. */
size_t ferry_rs_scope_end(const ferry_rs *block, size_t first, const char *name);

#endif
