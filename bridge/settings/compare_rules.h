/* Which tolerance applies to which part of an output, and what is left out.
 *
 * In a path pattern, * ? and [...] match within one name, and ** matches any number of names. A
 * pattern also matches the path that it spells literally. */
#ifndef FERRY_SETTINGS_COMPARE_RULES_H
#define FERRY_SETTINGS_COMPARE_RULES_H

#include "numeric/compare.h"
#include "settings/config.h"

typedef struct {
    char *origin; /* where it was given, and what it says */
    char *file;   /* each of the three patterns is NULL for any */
    char *path;
    char *attribute; /* with one, the rule is for attributes alone */
    bool joined;     /* `path` is PATH[@NAME], in which any @ may be a part of either */
    bool below;      /* the path also covers what is below it */
    bool exclude;
    bool flag; /* from the command line */
    ferry_tolerance tolerance;
    bool used;
} ferry_rule;

/* Starts as {0}. */
typedef struct {
    ferry_tolerance fallback;
    ferry_strings unseen; /* its parts that no flag gave, as "ferry.yaml:1: abs is 1e-9" */
    ferry_rule *items;
    size_t count;
} ferry_rules;

/* The tolerance that applies where no rule does. */
ferry_tolerance ferry_settings_tolerance_of(const ferry_settings *settings);

/* Gathers the tolerances, exclusions and rules of `settings`. */
ferry_status ferry_rules_load(const ferry_settings *settings, ferry_rules *rules);

/* Appends the rules of ferry.yaml's `rules` section. Free `rules` even if it fails. */
ferry_status ferry_rules_read(const ferry_config_node *section, ferry_rules *rules);

/* Adds a sentence for each rule that another with the same patterns overrides. */
void ferry_rules_list_overridden(const ferry_rules *rules, ferry_strings *sentences);

void ferry_rules_free(ferry_rules *rules);

/* The tolerance for the object at `path` or, if not NULL, its `attribute`: that of the last rule
 * that matches, or the fallback. NULL if any rule excludes it. Marks the rules that match as used.
 * The path "" asks about the file as a whole. */
const ferry_tolerance *ferry_rules_apply(ferry_rules *rules, const char *file, const char *path,
                                         const char *attribute);

/* Whether the command line's exclusions alone exclude it. h5diff takes their paths from the group
 * that is compared, so this is for asking again with such a path. */
bool ferry_rules_exclude_by_flag(ferry_rules *rules, const char *path, const char *attribute);

/* Whether a pattern for files matches this one, by its path or by its name. */
bool ferry_rules_name_file(const char *pattern, const char *file);

/* Adds how far each rule has matched at a group's path. Below two paths for which that is the same,
 * the rules say the same. */
void ferry_rules_describe_progress(const ferry_rules *rules, const char *path,
                                   ferry_text *progress);

#endif
