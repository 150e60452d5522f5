/* The items of the crate that is being made: each is kept once, under a name of its own. */
#ifndef FERRY_PORT_ITEMS_ITEMS_H
#define FERRY_PORT_ITEMS_ITEMS_H

#include "generate/rust_names.h"
#include "port/lower/lower.h"

/* Stands for an item's name in its text, until it has one. */
#define FERRY_PORT_OWN_NAME "\001"

typedef enum {
    FERRY_PORT_ITEM_CONSTANT,
    FERRY_PORT_ITEM_TYPE,
    FERRY_PORT_ITEM_METHOD,   /* goes in the `impl` of its owner */
    FERRY_PORT_ITEM_OPERATOR, /* a trait's whole `impl` */
    FERRY_PORT_ITEM_FUNCTION,
    FERRY_PORT_ITEM_KERNEL,
    FERRY_PORT_ITEM_STUB
} ferry_port_item_kind;

typedef struct {
    ferry_port_item_kind kind;
    const char *name;
    const char *text;
    const char *owner; /* the type of a METHOD or an OPERATOR */
    ferry_cxx_place place;
    const char *qualified; /* the C++ name of a FUNCTION */
    /* Of a FUNCTION or a METHOD that is one in C++ too. */
    const ferry_cxx_decl *source;
    ferry_rs *function;
    bool is_discarded;
} ferry_port_item;

/* One try at translating a kernel. */
typedef struct {
    size_t first_item;
    bool has_failed;
    ferry_port_caution next_level;
    ferry_port_note reason;
    ferry_port_note *notes;
    size_t note_count;
    ferry_port_track track;
    size_t call_count;
    size_t generic_float; /* the size of the float that is written as T, or 0 */
} ferry_port_attempt;

/* Starts as {0}. */
typedef struct ferry_port_unit {
    ferry_port_item **items;
    size_t item_count;
    ferry_hashmap by_key, by_name, field_names;
    ferry_port_attempt attempt;
} ferry_port_unit;

/* `key` is whatever tells items apart. */
ferry_port_item *ferry_port_item_find(const ferry_port_unit *unit, const char *key);

/* `owner` is NULL but for a method. */
ferry_port_item *ferry_port_item_named(const ferry_port_unit *unit, const char *owner,
                                       const char *name);

/* Adds an item like `model`, unless one has the key. It takes the model's name if that is free, or
 * else `second_choice`, which may be NULL, or else a number. */
ferry_port_item *ferry_port_item_add(ferry_port_unit *unit, const char *key, ferry_port_item model,
                                     const char *second_choice);

/* Sets the text, with the item's name in the place of FERRY_PORT_OWN_NAME. */
void ferry_port_item_define(ferry_port_item *item, const char *text);

/* Forgets the items from that index on. */
void ferry_port_items_discard(ferry_port_unit *unit, size_t first);

/* Forgets the one at that index. */
void ferry_port_item_discard(ferry_port_unit *unit, size_t index);

/* Whether it names one of the prelude's vectors, or of its floats of 16 bits. */
bool ferry_port_is_prelude_value(const char *word);

/* signature.c. Each takes attributes or parameters out of a kernel's FUNCTION. The first says if
 * it then needs `len = rest`, and the second gives the attributes that it needs, or NULL. */
bool ferry_port_gather_lengths(ferry_rs *kernel);
const char *ferry_port_gather_variables(ferry_rs *kernel);

/* ferry_rust_name, in the pool. */
const char *ferry_port_spell(const char *cpp, ferry_name_case style);

/* A declaration's name behind its namespace or class, for ferry_port_spell; NULL if it has none. */
const char *ferry_port_scoped_name(const ferry_cxx_decl *decl);

/* A declaration's name and its template's arguments, for ferry_port_spell: "norm<float, 2>". */
const char *ferry_port_instance_name(const ferry_cxx_decl *decl, bool with_values);

/* The function that a lambda is in, perhaps with its rank and its number there, unless those are 1:
 * "update_halo_2d_3". NULL if it is in none. */
const char *ferry_port_lambda_name(const ferry_cxx_tree *tree, const ferry_cxx_decl *closure,
                                   bool with_number);

/* Rust source, with its comments and strings left out. */
const char *ferry_port_without_comments(const char *text);

/* The comments of a declaration, for the lines above it; or NULL. */
const char *ferry_port_documentation(const ferry_cxx_decl *decl);

#endif
