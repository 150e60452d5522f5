#include "settings/compare_rules.h"

#include "base/file.h"
#include "base/log.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const ferry_setting kinds[] = {FERRY_SETTING_ABS, FERRY_SETTING_REL, FERRY_SETTING_RELATIVE,
                                      FERRY_SETTING_REL_TO_MAX, FERRY_SETTING_ULP};

ferry_tolerance ferry_settings_tolerance_of(const ferry_settings *settings)
{
    ferry_tolerance tolerance = {
        .absolute = ferry_setting_real(settings, FERRY_SETTING_ABS),
        .relative = ferry_setting_real(settings, FERRY_SETTING_REL),
        .of_first = ferry_setting_real(settings, FERRY_SETTING_RELATIVE),
        .of_largest = ferry_setting_real(settings, FERRY_SETTING_REL_TO_MAX),
        .ulp = ferry_setting_count(settings, FERRY_SETTING_ULP),
        .epsilon = ferry_setting_on(settings, FERRY_SETTING_SYSTEM_EPSILON),
    };
    tolerance.by_value = tolerance.epsilon;
    for (size_t i = 0; i < FERRY_COUNT_OF(kinds); i++) {
        tolerance.by_value |= ferry_setting_given(settings, kinds[i]);
    }
    return tolerance;
}

/* Reads one key of a rule. Values are checked as the settings of the same names are. */
static ferry_status read_key(const ferry_config_node *node, ferry_rule *rule, ferry_settings *given)
{
    const struct {
        const char *key;
        char **pattern;
        ferry_setting setting;
    } keys[] = {
        {"file", &rule->file, 0},
        {"path", &rule->path, 0},
        {"attribute", &rule->attribute, 0},
        {"abs", NULL, FERRY_SETTING_ABS},
        {"rel", NULL, FERRY_SETTING_REL},
        {"rel-to-max", NULL, FERRY_SETTING_REL_TO_MAX},
        {"ulp", NULL, FERRY_SETTING_ULP},
        {"exclude", NULL, FERRY_SETTING_TOTAL},
        {"exact", NULL, FERRY_SETTING_TOTAL},
    };
    size_t i = 0;
    while (i < FERRY_COUNT_OF(keys) && strcmp(keys[i].key, node->key) != 0) {
        i++;
    }
    if (i == FERRY_COUNT_OF(keys)) {
        ferry_strings known = {0};
        for (i = 0; i < FERRY_COUNT_OF(keys); i++) {
            ferry_strings_add(&known, keys[i].key);
        }
        ferry_status status = ferry_config_refuse_key(node, &known);
        ferry_strings_free(&known);
        return status;
    }
    if (!node->text || !*node->text) {
        return ferry_fail(FERRY_INVALID, "%s: %s takes one value; write a rule for each",
                          node->origin, node->key);
    }
    if (keys[i].pattern) {
        *keys[i].pattern = ferry_strdup(node->text);
        return FERRY_OK;
    }
    if (keys[i].setting != FERRY_SETTING_TOTAL) {
        return ferry_settings_assign(given, keys[i].setting, node->text, FERRY_SOURCE_YAML,
                                     node->origin);
    }
    if (strcasecmp(node->text, "true") != 0 && strcasecmp(node->text, "yes") != 0 &&
        strcasecmp(node->text, "on") != 0 && strcmp(node->text, "1") != 0) {
        return ferry_fail(FERRY_INVALID, "%s: %s cannot be '%s': write true, or leave it out",
                          node->origin, node->key, node->text);
    }
    rule->exclude |= strcmp(node->key, "exclude") == 0;
    return FERRY_OK;
}

static ferry_status read_rule(const ferry_config_node *node, ferry_rule *rule)
{
    ferry_settings given = {0};
    ferry_text origin = {0};
    ferry_text_printf(&origin, "%s: the rule {", node->origin);
    ferry_status status = FERRY_OK;
    size_t switches = 0;
    for (size_t i = 0; i < node->count && status == FERRY_OK; i++) {
        const ferry_config_node *child = &node->children[i];
        status = read_key(child, rule, &given);
        switches += strcmp(child->key, "exclude") == 0 || strcmp(child->key, "exact") == 0;
        ferry_text_printf(&origin, "%s%s: %s", i ? ", " : "", child->key,
                          child->text ? child->text : "");
    }
    ferry_text_add(&origin, "}");
    rule->origin = ferry_text_take(&origin);
    rule->below = true;
    rule->tolerance = ferry_settings_tolerance_of(&given);
    ferry_settings_free(&given);
    if (status == FERRY_OK && !rule->file && !rule->path && !rule->attribute) {
        return ferry_fail(FERRY_INVALID,
                          "%s: this rule does not say what it is for; give it a path, an attribute "
                          "or a file",
                          node->origin);
    }
    if (status == FERRY_OK && switches + rule->tolerance.by_value != 1) {
        return ferry_fail(FERRY_INVALID,
                          "%s: a rule needs exactly one of: tolerances (abs, rel, rel-to-max, "
                          "ulp), 'exact: true' and 'exclude: true'",
                          node->origin);
    }
    return status;
}

ferry_status ferry_rules_read(const ferry_config_node *section, ferry_rules *rules)
{
    const ferry_config_node *wrong = ferry_config_find_misfit(section);
    if (wrong) {
        return ferry_fail(FERRY_INVALID,
                          "%s: rules is a list, and each begins with a dash:\n"
                          "  rules:\n    - path: /temperature\n      rel: 1e-12",
                          wrong->origin);
    }
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < section->count && status == FERRY_OK; i++) {
        status = read_rule(&section->children[i], FERRY_APPEND(rules->items, rules->count));
    }
    return status;
}

void ferry_rules_list_overridden(const ferry_rules *rules, ferry_strings *sentences)
{
    for (size_t i = 1; i < rules->count; i++) {
        const ferry_rule *later = &rules->items[i];
        for (const ferry_rule *rule = later; rule-- > rules->items;) {
            if (ferry_same_text(rule->file, later->file) &&
                ferry_same_text(rule->path, later->path) &&
                ferry_same_text(rule->attribute, later->attribute)) {
                ferry_strings_printf(sentences, "%s has no effect beside %s",
                                     (rule->exclude ? later : rule)->origin,
                                     (rule->exclude ? rule : later)->origin);
                break;
            }
        }
    }
}

static void add_exclusions(const ferry_settings *settings, ferry_setting id, ferry_rules *rules)
{
    const ferry_strings *patterns = ferry_setting_list(settings, id);
    const ferry_setting_value *value = &settings->values[id];
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        ferry_rule *rule = FERRY_APPEND(rules->items, rules->count);
        rule->origin = ferry_format(
            "%s%s%s", value->source == FERRY_SOURCE_FLAG ? value->origin : settings->config,
            value->source == FERRY_SOURCE_FLAG ? " " : ": the exclusion of ", pattern);
        rule->exclude = true;
        rule->flag = value->source == FERRY_SOURCE_FLAG;
        rule->below = id != FERRY_SETTING_EXCLUDE_ATTRIBUTE;
        rule->joined = !rule->below;
        rule->attribute = rule->joined ? ferry_strdup("*") : NULL;
        *(id == FERRY_SETTING_EXCLUDE_FILE ? &rule->file : &rule->path) = ferry_strdup(pattern);
    }
}

static void list_unseen(const ferry_settings *settings, ferry_strings *unseen)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(kinds); i++) {
        const ferry_setting_value *value = &settings->values[kinds[i]];
        if (value->source & (FERRY_SOURCE_YAML | FERRY_SOURCE_ENV)) {
            ferry_strings_printf(unseen, "%s: %s is %s", value->origin,
                                 ferry_setting_table[kinds[i]].name,
                                 ferry_setting_text(settings, kinds[i]));
        }
    }
}

ferry_status ferry_rules_load(const ferry_settings *settings, ferry_rules *rules)
{
    ferry_config_node section;
    ferry_status status = ferry_config_section(settings, FERRY_SETTING_RULES, &section);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_rules loaded = {.fallback = ferry_settings_tolerance_of(settings)};
    status = ferry_rules_read(&section, &loaded);
    ferry_config_free(&section);
    if (status != FERRY_OK) {
        ferry_rules_free(&loaded);
        return status;
    }
    list_unseen(settings, &loaded.unseen);
    add_exclusions(settings, FERRY_SETTING_EXCLUDE_PATH, &loaded);
    add_exclusions(settings, FERRY_SETTING_EXCLUDE_ATTRIBUTE, &loaded);
    add_exclusions(settings, FERRY_SETTING_EXCLUDE_FILE, &loaded);
    *rules = loaded;
    return FERRY_OK;
}

void ferry_rules_free(ferry_rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        free(rules->items[i].origin);
        free(rules->items[i].file);
        free(rules->items[i].path);
        free(rules->items[i].attribute);
    }
    free(rules->items);
    ferry_strings_free(&rules->unseen);
    *rules = (ferry_rules){0};
}

static bool name_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool first_names_match(const char *pattern, const char *path)
{
    char *own_pattern = ferry_strndup(pattern, strcspn(pattern, "/"));
    char *name = ferry_strndup(path, strcspn(path, "/"));
    bool matches = name_matches(own_pattern, name);
    free(name);
    free(own_pattern);
    return matches;
}

static const char *after_name(const char *path)
{
    path += strcspn(path, "/");
    return path + strspn(path, "/");
}

/* As a glob is matched, with names for characters: a mismatch lets the last ** take one more. */
static bool path_matches(const char *pattern, const char *path, bool below)
{
    const char *retry_pattern = NULL;
    const char *retry_path = NULL;
    pattern += strspn(pattern, "/");
    path += strspn(path, "/");
    while (*pattern || (*path && !below)) {
        if (strcspn(pattern, "/") == 2 && ferry_starts_with(pattern, "**")) {
            retry_pattern = pattern = after_name(pattern);
            retry_path = path;
        } else if (*pattern && *path && first_names_match(pattern, path)) {
            pattern = after_name(pattern);
            path = after_name(path);
        } else if (retry_path && *retry_path) {
            pattern = retry_pattern;
            path = retry_path = after_name(retry_path);
        } else {
            return false;
        }
    }
    return true;
}

bool ferry_rules_name_file(const char *pattern, const char *file)
{
    return name_matches(pattern, file) || name_matches(pattern, ferry_path_name(file));
}

static bool start_matches(const char *pattern, const char *end, const char *path)
{
    char *start = ferry_strndup(pattern, (size_t)(end - pattern));
    bool matches = *path && path_matches(start, path, false);
    free(start);
    return matches;
}

static bool any_split_matches(const char *pattern, const char *path, const char *attribute)
{
    for (const char *at = pattern; (at = strchr(at, '@')); at++) {
        if (name_matches(at + 1, attribute) &&
            (at == pattern || start_matches(pattern, at, path))) {
            return true;
        }
    }
    return false;
}

void ferry_rules_describe_progress(const ferry_rules *rules, const char *path, ferry_text *progress)
{
    for (const ferry_rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        for (const char *at = rule->path; at && *at; at++) {
            if (at == rule->path || *at == '/' || *at == '@') {
                ferry_text_add(progress, start_matches(rule->path, at, path) ? "1" : "0");
            }
        }
        ferry_text_add(progress,
                       rule->path && path_matches(rule->path, path, rule->below) ? "1" : "0");
    }
}

static bool rule_matches(const ferry_rule *rule, const char *file, const char *path,
                         const char *attribute)
{
    if (rule->attribute && (!attribute || !name_matches(rule->attribute, attribute))) {
        return false;
    }
    if (rule->file && !ferry_rules_name_file(rule->file, file)) {
        return false;
    }
    if (rule->joined && attribute && any_split_matches(rule->path, path, attribute)) {
        return true;
    }
    return !rule->path || (*path && path_matches(rule->path, path, rule->below));
}

const ferry_tolerance *ferry_rules_apply(ferry_rules *rules, const char *file, const char *path,
                                         const char *attribute)
{
    const ferry_tolerance *tolerance = &rules->fallback;
    bool excluded = false;
    for (size_t i = 0; i < rules->count; i++) {
        ferry_rule *rule = &rules->items[i];
        if (rule_matches(rule, file, path, attribute)) {
            rule->used = true;
            excluded |= rule->exclude;
            tolerance = &rule->tolerance;
        }
    }
    return excluded ? NULL : tolerance;
}

bool ferry_rules_exclude_by_flag(ferry_rules *rules, const char *path, const char *attribute)
{
    bool excluded = false;
    for (size_t i = 0; i < rules->count; i++) {
        ferry_rule *rule = &rules->items[i];
        if (rule->flag && !rule->file && rule_matches(rule, "", path, attribute)) {
            rule->used = excluded = true;
        }
    }
    return excluded;
}
