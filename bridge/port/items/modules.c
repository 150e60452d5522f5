#include "port/items/modules.h"

#include "port/lower/library.h"

#include <ctype.h>
#include <string.h>

static const char crate_head[] =
    "//! GPU kernels, translated from CUDA C++.\n"
    "#![no_std]\n"
    "// Integers wrap, and a template may have branches that an instance never takes.\n"
    "#![allow(arithmetic_overflow, unconditional_panic, unused_assignments, unused_comparisons)]\n"
    "// The fields of a pair of halves are reached through a reference.\n"
    "#![allow(dangerous_implicit_autorefs)]\n"
    "// The code keeps the original's signatures, digits, formulas and loops.\n"
    "#![allow(\n"
    "    clippy::approx_constant,\n"
    "    clippy::assign_op_pattern,\n"
    "    clippy::eq_op,\n"
    "    clippy::excessive_precision,\n"
    "    clippy::explicit_counter_loop,\n"
    "    clippy::field_reassign_with_default,\n"
    "    clippy::if_same_then_else,\n"
    "    clippy::int_plus_one,\n"
    "    clippy::manual_abs_diff,\n"
    "    clippy::manual_clamp,\n"
    "    clippy::manual_div_ceil,\n"
    "    clippy::manual_is_multiple_of,\n"
    "    clippy::manual_memcpy,\n"
    "    clippy::manual_range_contains,\n"
    "    clippy::manual_rotate,\n"
    "    clippy::manual_swap,\n"
    "    clippy::needless_range_loop,\n"
    "    clippy::neg_cmp_op_on_partial_ord,\n"
    "    clippy::neg_multiply,\n"
    "    clippy::not_unsafe_ptr_arg_deref,\n"
    "    clippy::ptr_eq,\n"
    "    clippy::redundant_closure,\n"
    "    clippy::should_implement_trait,\n"
    "    clippy::too_many_arguments\n"
    ")]\n\n";

/* What the prelude has, by how it is used: as a type, before `::`, `(` and `!`. */
static const char prelude_types[] =
    "kernel Atomic Bool DeviceCopy Field Layout Offset Real Round Texture Tile Unordered ViewMut";
static const char prelude_modules[] = "block cluster fast grid raw scope thread warp mma wmma";
static const char prelude_functions[] = "halving";
static const char prelude_macros[] = "printf ptx shared unroll";

typedef struct module {
    const char *source, *name;
} module;

typedef struct entry {
    const ferry_port_item *item;
    size_t order;
    struct entry **named; /* the items that its text names */
    size_t named_count;
    bool needs_prelude;
    size_t visit; /* the last search that reached it, from 1 */
    const module *home;
} entry;

typedef struct {
    const ferry_port_unit *unit;
    entry *entries;
    ferry_hashmap by_item;
    module *modules;
    size_t module_count;
} layout;

const char *ferry_port_crate_keep(ferry_port_crate *crate, const char *text)
{
    return text ? ferry_arena_strndup(&crate->arena, text, strlen(text)) : NULL;
}

static entry *entry_of(const layout *all, const ferry_port_item *item)
{
    return item ? *(entry **)ferry_hashmap_find(&all->by_item, &item, sizeof item) : NULL;
}

static void add_named(entry *from, entry *to)
{
    for (size_t i = 0; to && i < from->named_count; i++) {
        to = from->named[i] == to ? NULL : to;
    }
    if (to && to != from) {
        *FERRY_RS_APPEND(from->named, from->named_count) = to;
    }
}

static void read_word(const layout *all, entry *from, const char *code, const char *at,
                      size_t length)
{
    const char *word = ferry_rs_text("%.*s", (int)length, at), *after = at + length;
    bool is_member = at - code > 1 && at[-1] == '.' && at[-2] != '.';
    bool is_called = *after == '(' || ferry_starts_with(after, "::<");
    bool in_path = at - code > 1 && at[-1] == ':' && at[-2] == ':' &&
                   !(at - code > 5 && ferry_starts_with(at - 6, "self::"));
    bool is_defined = at - code > 2 && ferry_starts_with(at - 3, "fn ");
    if (is_member || in_path) {
        from->needs_prelude |= is_member && is_called && ferry_port_library_has_method(word);
        return;
    }
    from->needs_prelude |=
        (ferry_rs_is_among(word, prelude_types) && (word[0] != 'k' || at[-1] == '[')) ||
        ferry_port_is_prelude_value(word) ||
        (is_called && ferry_rs_is_among(word, prelude_functions)) ||
        (ferry_rs_is_among(word, prelude_modules) && ferry_starts_with(after, "::")) ||
        (strcmp(word, "cxx") == 0 && at > code && at[-1] == '[') ||
        (ferry_rs_is_among(word, prelude_macros) && *after == '!');
    const ferry_port_item *item = ferry_port_item_named(all->unit, NULL, word);
    bool is_hidden = item && item != from->item && item->kind == FERRY_PORT_ITEM_CONSTANT &&
                     !(at > code && at[-1] == ':') &&
                     strstr(code, ferry_rs_text("const %s:", word));
    if (item && !is_defined && !is_hidden &&
        (item->kind < FERRY_PORT_ITEM_METHOD ||
         (item->kind == FERRY_PORT_ITEM_FUNCTION && is_called))) {
        add_named(from, entry_of(all, item));
    }
}

/* A type's methods and operators go wherever it does. */
static void read_references(const layout *all, entry *from)
{
    const char *code = ferry_port_without_comments(from->item->text);
    for (const char *at = code; *at;) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_') {
            length++;
        }
        if (length) {
            read_word(all, from, code, at, length);
        }
        at += length ? length : 1;
    }
    entry *owner = from->item->owner
                       ? entry_of(all, ferry_port_item_named(all->unit, NULL, from->item->owner))
                       : NULL;
    if (owner) {
        add_named(from, owner);
        add_named(owner, from);
    }
}

static void reach(entry *from, size_t visit, const char ***names, size_t *count)
{
    if (from->visit != visit) {
        from->visit = visit;
        const char *name = from->item->name;
        if (from->item->kind == FERRY_PORT_ITEM_OPERATOR) {
            name = strstr(from->item->text, "fn ") + strlen("fn ");
            name = ferry_rs_text("%.*s", (int)strcspn(name, "("), name);
        }
        *FERRY_RS_APPEND(*names, *count) = name;
        for (size_t i = 0; i < from->named_count; i++) {
            reach(from->named[i], visit, names, count);
        }
    }
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool is_taken(const layout *all, const char *name)
{
    bool found = ferry_rs_is_among(name, "lib main core ferry std bin");
    for (size_t i = 0; i < all->module_count; i++) {
        found |= strcmp(all->modules[i].name, name) == 0;
    }
    return found;
}

static const module *module_for(layout *all, const char *source)
{
    source = source ? source : "kernels";
    for (size_t i = 0; i < all->module_count; i++) {
        if (strcmp(all->modules[i].source, source) == 0) {
            return &all->modules[i];
        }
    }
    const char *file = base_name(source), *whole = ferry_port_spell(file, FERRY_CASE_SNAKE);
    const char *name =
        ferry_port_spell(ferry_rs_text("%.*s", (int)strcspn(file, "."), file), FERRY_CASE_SNAKE);
    for (int number = 1; is_taken(all, name); number++) {
        name = number == 1 ? whole : ferry_rs_text("%s_%d", whole, number);
    }
    all->modules[all->module_count] = (module){source, name};
    return &all->modules[all->module_count++];
}

static int by_place(const void *left, const void *right)
{
    const entry *a = *(entry *const *)left, *b = *(entry *const *)right;
    unsigned x = a->item->place.begin, y = b->item->place.begin;
    return x != y ? (x > y) - (x < y) : (a->order > b->order) - (a->order < b->order);
}

static void add_imports(const layout *all, entry **members, size_t count, ferry_text *text)
{
    bool needs_prelude = false;
    for (size_t m = 0; m < all->module_count; m++) {
        ferry_strings names = {0};
        for (size_t i = 0; i < count; i++) {
            needs_prelude |= members[i]->needs_prelude;
            for (size_t k = 0; k < members[i]->named_count; k++) {
                const entry *used = members[i]->named[k];
                if (used->home == &all->modules[m] && used->home != members[i]->home &&
                    !used->item->owner) {
                    ferry_strings_add_once(&names, used->item->name);
                }
            }
        }
        for (size_t i = 0; i < names.count; i++) {
            ferry_text_printf(text, "%s%s%s",
                              i ? ", " : ferry_rs_text("use crate::%s::{", all->modules[m].name),
                              names.items[i], i + 1 == names.count ? "};\n" : "");
        }
        ferry_strings_free(&names);
    }
    ferry_text_add(text, needs_prelude ? "use ferry::prelude::*;\n" : "");
}

static bool is_one_line(const ferry_port_item *item)
{
    return strchr(item->text, '\n') == strrchr(item->text, '\n');
}

/* The methods of one type come together, where the first of them is. */
static void add_methods(entry **members, size_t first, size_t count, ferry_text *text)
{
    const char *owner = members[first]->item->owner;
    ferry_text_printf(text, "\nimpl %s {\n", owner);
    for (size_t i = first; i < count; i++) {
        const ferry_port_item *item = members[i] ? members[i]->item : NULL;
        if (item && item->kind == FERRY_PORT_ITEM_METHOD && strcmp(item->owner, owner) == 0) {
            ferry_text_printf(text, "%s%s", i > first ? "\n" : "", item->text);
            members[i] = NULL;
        }
    }
    ferry_text_add(text, "}\n");
}

static const char *module_text(const layout *all, const module *home)
{
    entry **members = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all->unit->item_count; i++) {
        if (all->entries[i].home == home) {
            *FERRY_RS_APPEND(members, count) = &all->entries[i];
        }
    }
    ferry_sort(members, count, sizeof *members, by_place);
    ferry_text text = {0};
    ferry_text_printf(&text, "//! Translated from %s.\n\n",
                      ferry_port_quote(base_name(home->source)));
    for (char *quote = strchr(text.data, '"'); quote; quote = strchr(quote, '"')) {
        *quote = '`';
    }
    add_imports(all, members, count, &text);
    const ferry_port_item *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        const ferry_port_item *item = members[i] ? members[i]->item : NULL;
        if (item && item->kind == FERRY_PORT_ITEM_METHOD) {
            add_methods(members, i, count, &text);
        } else if (item) {
            bool joins = previous && previous->kind == item->kind &&
                         item->kind < FERRY_PORT_ITEM_METHOD && is_one_line(item);
            ferry_text_printf(&text, "%s%s", joins ? "" : "\n", item->text);
        }
        previous = item ? item : previous;
    }
    return ferry_rs_keep(&text);
}

static void write_files(const layout *all, ferry_port_crate *crate)
{
    crate->file_count = all->module_count + 1;
    crate->files = ferry_arena_alloc(&crate->arena, crate->file_count, sizeof *crate->files);
    ferry_text root = {0};
    ferry_text_add(&root, crate_head);
    for (size_t i = 0; i < all->module_count; i++) {
        const module *home = &all->modules[i];
        ferry_text_printf(&root, "pub mod %s;\n", home->name);
        crate->files[i + 1] =
            (ferry_port_file){ferry_port_crate_keep(crate, ferry_rs_text("src/%s.rs", home->name)),
                              ferry_port_crate_keep(crate, home->source),
                              ferry_port_crate_keep(crate, module_text(all, home))};
    }
    crate->files[0] =
        (ferry_port_file){"src/lib.rs", NULL, ferry_port_crate_keep(crate, ferry_rs_keep(&root))};
}

void ferry_port_write_modules(const ferry_port_unit *unit, ferry_port_kernel *kernels,
                              ferry_port_item *const *items, size_t count, ferry_port_crate *crate)
{
    layout all = {unit, ferry_rs_alloc(unit->item_count + 1, sizeof *all.entries),
                  .modules = ferry_rs_alloc(unit->item_count + 1, sizeof *all.modules)};
    for (size_t i = 0; i < unit->item_count; i++) {
        all.entries[i] = (entry){.item = unit->items[i], .order = i};
        *(entry **)ferry_hashmap_enter(&all.by_item, &unit->items[i], sizeof *unit->items,
                                       sizeof(entry *)) = &all.entries[i];
    }
    for (size_t i = 0; i < unit->item_count; i++) {
        read_references(&all, &all.entries[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const char **names = NULL;
        size_t reached = 0;
        reach(entry_of(&all, items[i]), i + 1, &names, &reached);
        kernels[i].items =
            (ferry_strings){ferry_arena_alloc(&crate->arena, reached + 1, sizeof *names), reached};
        for (size_t k = 0; k < reached; k++) {
            kernels[i].items.items[k] = ferry_arena_strndup(&crate->arena, names[k], SIZE_MAX);
        }
        const module *home = module_for(&all, items[i]->place.file);
        kernels[i].file = ferry_port_crate_keep(crate, ferry_rs_text("src/%s.rs", home->name));
    }
    for (size_t i = 0; i < unit->item_count; i++) {
        all.entries[i].home =
            all.entries[i].visit ? module_for(&all, unit->items[i]->place.file) : NULL;
    }
    write_files(&all, crate);
    ferry_hashmap_free(&all.by_item);
}
