#include "settings/foreign.h"

#include "base/log.h"

#include <string.h>

#define EXAMPLE                                                                                    \
    "\n  foreign:\n    - cpp: void scale(float *x, float s, int n)\n"                              \
    "      rust: scale(&mut x[..n], s)"

const ferry_config_node *ferry_config_find_key(const ferry_config_node *map, const char *key)
{
    for (size_t i = 0; i < map->count; i++) {
        if (ferry_same_text(map->children[i].key, key)) {
            return &map->children[i];
        }
    }
    return NULL;
}

static ferry_status check_mapping(const ferry_config_node *mapping)
{
    static const char *const keys[] = {"cpp", "rust", "compiler", "name", "replaces"};
    const ferry_strings known = {(char **)keys, FERRY_COUNT_OF(keys)};
    for (size_t i = 0; i < mapping->count; i++) {
        const ferry_config_node *node = &mapping->children[i];
        if (!ferry_strings_contain(&known, node->key)) {
            return ferry_config_refuse_key(node, &known);
        }
        if (!node->text || !*node->text) {
            return ferry_fail(FERRY_INVALID, "%s: %s takes one value:" EXAMPLE, node->origin,
                              node->key);
        }
    }
    const char *missing = !ferry_config_find_key(mapping, "cpp")    ? "cpp"
                          : !ferry_config_find_key(mapping, "rust") ? "rust"
                                                                    : NULL;
    return missing ? ferry_fail(FERRY_INVALID, "%s: this mapping has no %s:" EXAMPLE,
                                mapping->origin, missing)
                   : FERRY_OK;
}

ferry_status ferry_config_check_foreign(const ferry_config_node *section)
{
    const ferry_config_node *wrong = ferry_config_find_misfit(section);
    if (wrong) {
        return ferry_fail(FERRY_INVALID,
                          "%s: foreign is a list, and each mapping begins with a dash:" EXAMPLE,
                          wrong->origin);
    }
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < section->count && status == FERRY_OK; i++) {
        status = check_mapping(&section->children[i]);
    }
    return status;
}
