/* Says once what many of a kernel's parameters would each say.
 *
 *   #[len(rest)] a: &[f64], #[len(rest)] b: &[f64]      #[kernel(len = rest)]
 *   #[variable("gas::r")] r: &f64, ...                  #[variables(gas::{r, cv, cp}: f64)] */
#include "port/items/items.h"

#include <string.h>

#define REST "#[len(rest)]"
#define MANY_VARIABLES 2
#define LIST_WIDTH 100

bool ferry_port_gather_lengths(ferry_rs *kernel)
{
    size_t count = 0;
    for (size_t i = 1; i < kernel->count; i++) {
        count += ferry_same_text(kernel->parts[i]->attributes, REST);
    }
    for (size_t i = 1; count > 1 && i < kernel->count; i++) {
        ferry_rs *parameter = kernel->parts[i];
        parameter->attributes =
            ferry_same_text(parameter->attributes, REST) ? NULL : parameter->attributes;
    }
    return count > 1;
}

/* "gas::" or "", for a variable that is one value and has its name in Rust too; or NULL. */
static const char *scope_of(const ferry_rs *parameter)
{
    static const char start[] = "#[variable(\"";
    const char *attributes = parameter->attributes;
    if (!attributes || strchr(parameter->type, '[') || parameter->is_mutable) {
        return NULL;
    }
    const char *end = ferry_rs_text("%s\")]", parameter->text);
    if (ferry_starts_with(attributes, start) && !strchr(attributes, '$') &&
        ferry_ends_with(attributes, ferry_rs_text("::%s", end))) {
        int length = (int)(strlen(attributes) - strlen(start) - strlen(end));
        return ferry_rs_text("%.*s", length, attributes + strlen(start));
    }
    return strcmp(attributes, "#[variable]") == 0 ? "" : NULL;
}

/* rustfmt leaves such a list as it is, so its lines are filled here. */
static const char *list_of(const char *scope, const ferry_strings *names, const char *type)
{
    ferry_text line = {0}, lines = {0};
    size_t column = LIST_WIDTH;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        bool breaks = column + strlen(" ,") + strlen(name) > LIST_WIDTH;
        ferry_text_printf(&line, "%s%s", i ? ", " : "", name);
        ferry_text_printf(&lines, "%s%s,", breaks ? "\n    " : " ", name);
        column = (breaks ? strlen("   ") : column) + strlen(" ,") + strlen(name);
    }
    const char *whole =
        ferry_rs_text("#[variables(%s{%s}: %s)]", scope, ferry_rs_keep(&line), type);
    const char *broken =
        ferry_rs_text("#[variables(%s{%s\n}: %s)]", scope, ferry_rs_keep(&lines), type);
    return strlen(whole) <= LIST_WIDTH ? whole : broken;
}

static bool are_alike(const ferry_rs *model, const ferry_rs *parameter)
{
    return ferry_same_text(scope_of(model), scope_of(parameter)) &&
           strcmp(model->type, parameter->type) == 0;
}

const char *ferry_port_gather_variables(ferry_rs *kernel)
{
    const char *lists = NULL;
    for (size_t first = 1; first < kernel->count; first++) {
        const ferry_rs *model = kernel->parts[first];
        ferry_strings names = {0};
        for (size_t i = first; scope_of(model) && i < kernel->count; i++) {
            if (are_alike(model, kernel->parts[i])) {
                ferry_strings_add(&names, kernel->parts[i]->text);
            }
        }
        if (names.count >= MANY_VARIABLES) {
            lists = ferry_rs_join(lists, list_of(scope_of(model), &names, model->type + 1));
            for (size_t i = kernel->count; i-- > first;) {
                if (are_alike(model, kernel->parts[i])) {
                    ferry_rs_remove(kernel, i);
                }
            }
            first--;
        }
        ferry_strings_free(&names);
    }
    return lists;
}
