#include "port/items/items.h"

#include "port/rewrite/rewrite.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static ferry_port_item *look_up(const ferry_hashmap *map, const char *key)
{
    ferry_port_item **found = ferry_hashmap_find(map, key, strlen(key));
    return found && !(*found)->is_discarded ? *found : NULL;
}

static void enter(ferry_hashmap *map, const char *key, ferry_port_item *item)
{
    *(ferry_port_item **)ferry_hashmap_enter(map, key, strlen(key), sizeof item) = item;
}

static const char *path_of(const char *owner, const char *name)
{
    return owner ? ferry_rs_text("%s::%s", owner, name) : name;
}

ferry_port_item *ferry_port_item_find(const ferry_port_unit *unit, const char *key)
{
    return look_up(&unit->by_key, key);
}

ferry_port_item *ferry_port_item_named(const ferry_port_unit *unit, const char *owner,
                                       const char *name)
{
    return look_up(&unit->by_name, path_of(owner, name));
}

ferry_port_item *ferry_port_item_add(ferry_port_unit *unit, const char *key, ferry_port_item model,
                                     const char *second_choice)
{
    ferry_port_item *item = ferry_port_item_find(unit, key);
    if (item) {
        return item;
    }
    item = ferry_rs_alloc(1, sizeof *item);
    *item = model;
    if (second_choice && ferry_port_item_named(unit, item->owner, item->name)) {
        item->name = second_choice;
    }
    const char *stem = item->name;
    for (int number = 2; ferry_port_item_named(unit, item->owner, item->name); number++) {
        bool is_joined = item->kind == FERRY_PORT_ITEM_TYPE || ferry_ends_with(stem, "_");
        item->name = ferry_rs_text("%s%s%d", stem, is_joined ? "" : "_", number);
    }
    ferry_port_item_define(item, model.text ? model.text : "");
    enter(&unit->by_key, key, item);
    enter(&unit->by_name, path_of(item->owner, item->name), item);
    *FERRY_RS_APPEND(unit->items, unit->item_count) = item;
    return item;
}

void ferry_port_item_define(ferry_port_item *item, const char *text)
{
    ferry_text named = {0};
    while (*text) {
        size_t length = strcspn(text, FERRY_PORT_OWN_NAME);
        ferry_text_append(&named, text, length);
        ferry_text_add(&named, text[length] ? item->name : "");
        text += length + (text[length] != '\0');
    }
    item->text = ferry_rs_keep(&named);
}

void ferry_port_items_discard(ferry_port_unit *unit, size_t first)
{
    for (; unit->item_count > first; unit->item_count--) {
        unit->items[unit->item_count - 1]->is_discarded = true;
    }
}

void ferry_port_item_discard(ferry_port_unit *unit, size_t index)
{
    unit->items[index]->is_discarded = true;
    unit->item_count--;
    memmove(unit->items + index, unit->items + index + 1,
            (unit->item_count - index) * sizeof *unit->items);
}

bool ferry_port_is_prelude_value(const char *word)
{
    size_t length = strlen(word);
    return ferry_rs_is_among(word, "Half Half2 BFloat16 BFloat162") ||
           (strchr("234", word[length - 1]) &&
            ferry_rs_is_among(ferry_rs_text("%.*s", (int)length - 1, word),
                              "Char UChar Short UShort Int UInt Long ULong Float Double"));
}

const char *ferry_port_spell(const char *cpp, ferry_name_case style)
{
    ferry_strings taken = {0};
    char *name = ferry_rust_name(cpp, style, &taken);
    const char *kept = ferry_rs_text("%s", name);
    free(name);
    ferry_strings_free(&taken);
    return kept;
}

const char *ferry_port_scoped_name(const ferry_cxx_decl *decl)
{
    const char *scope = decl->qualified, *end = scope ? strstr(scope, "::") : NULL;
    for (; end && strstr(end + 2, "::"); end = strstr(scope, "::")) {
        scope = end + 2;
    }
    return end && isalpha((unsigned char)*scope) && decl->name
               ? ferry_rs_text("%.*s %s", (int)(end - scope), scope, decl->name)
               : NULL;
}

const char *ferry_port_instance_name(const ferry_cxx_decl *decl, bool with_values)
{
    ferry_text name = {0};
    ferry_text_printf(&name, "%s<", decl->name ? decl->name : "anonymous");
    for (size_t i = 0; i < decl->template_argument_count; i++) {
        const ferry_cxx_template_argument *argument = &decl->template_arguments[i];
        const ferry_cxx_decl *record = argument->type ? argument->type->decl : NULL;
        if (argument->spelling && !(record && record->is_closure) &&
            (with_values || argument->value.kind == FERRY_CXX_VALUE_NONE)) {
            bool is_negative = argument->spelling[0] == '-';
            const ferry_cxx_type *type = argument->value.kind ? NULL : argument->type;
            if (type && type->kind == FERRY_CXX_TYPE_INTEGER) {
                ferry_text_printf(&name, "%c%zu, ", type->is_signed ? 'i' : 'u', 8 * type->size);
            } else if (type && record && record->template_argument_count) {
                ferry_text_add(&name, ferry_port_instance_name(record, true));
            } else {
                ferry_text_printf(&name, "%s%s, ", is_negative ? "minus " : "", argument->spelling);
            }
        }
    }
    return ferry_rs_keep(&name);
}

/* The symbol of its call operator has both: _ZZN5hydro4stepEvENKUliE1_clEi is step's third. */
const char *ferry_port_lambda_name(const ferry_cxx_tree *tree, const ferry_cxx_decl *closure,
                                   bool with_number)
{
    const ferry_cxx_decl *callee = ferry_port_call_operator(tree, closure);
    if (!callee || !callee->symbol || !ferry_starts_with(callee->symbol, "_ZZ")) {
        return NULL;
    }
    const char *at = callee->symbol + strlen("_ZZ"), *name = NULL;
    bool is_nested = *at == 'N';
    at += strspn(at, "NKL");
    while (isdigit((unsigned char)*at) && (is_nested || !name)) {
        char *start;
        size_t length = strtoul(at, &start, 10);
        name = ferry_rs_text("%.*s", (int)strnlen(start, length), start);
        at = start + strlen(name);
        at += *at == 'L';
    }
    /* Lambdas with other parameters are numbered apart. */
    if (name && with_number && callee->member_count > 1) {
        name = ferry_rs_text("%s_%zud", name, callee->member_count);
    }
    const char *end = NULL;
    for (const char *next = strstr(at, "_cl"); next; next = strstr(next + 1, "_cl")) {
        end = next;
    }
    const char *digits = end;
    while (digits && isdigit((unsigned char)digits[-1])) {
        digits--;
    }
    return name && with_number && digits != end
               ? ferry_rs_text("%s_%lu", name, strtoul(digits, NULL, 10) + 2)
               : name;
}

const char *ferry_port_documentation(const ferry_cxx_decl *decl)
{
    return ferry_rs_join(decl->comments.before, decl->comments.after);
}

const char *ferry_port_without_comments(const char *text)
{
    ferry_text code = {0};
    for (const char *at = text; *at;) {
        if (ferry_starts_with(at, "//")) {
            at += strcspn(at, "\n");
        } else if (ferry_starts_with(at, "b'\"'")) {
            at += strlen("b'\"'");
        } else if (*at == '"') {
            for (at++; *at && *at != '"'; at++) {
                at += at[0] == '\\' && at[1];
            }
            at += *at != '\0';
        } else {
            ferry_text_append(&code, at++, 1);
        }
    }
    return ferry_rs_keep(&code);
}
