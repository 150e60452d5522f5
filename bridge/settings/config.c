/* From ferry.yaml to settings. */
#include "settings/config.h"

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "settings/compare_rules.h"
#include "settings/foreign.h"
#include "settings/raw_layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char default_path[] = "ferry.yaml";

ferry_status ferry_config_refuse_key(const ferry_config_node *node, const ferry_strings *known)
{
    const char *close = ferry_suggest(node->key, known);
    ferry_text hint = {0};
    if (isdigit((unsigned char)*node->key)) {
        ferry_text_add(&hint, "If the comma before it is part of a number, write a decimal point, "
                              "as in 0.5.");
    } else if (close) {
        ferry_text_printf(&hint, "Did you mean %s?", close);
    } else {
        for (size_t i = 0; i < known->count; i++) {
            ferry_text_printf(&hint, "%s%s", i ? ", " : "The keys are: ", known->items[i]);
        }
    }
    ferry_log("%s: unknown key '%s'\n  %s", node->origin, node->key, ferry_text_view(&hint));
    free(hint.data);
    return FERRY_INVALID;
}

static ferry_status find_setting(const ferry_config_node *node, ferry_setting *found)
{
    ferry_strings known = {0};
    ferry_strings_add(&known, "version");
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        const ferry_setting_info *info = &ferry_setting_table[id];
        bool readable = info->sources & FERRY_SOURCE_YAML;
        if (strcmp(info->name, node->key) == 0 && (readable || info->help)) {
            ferry_strings_free(&known);
            if (!readable) {
                return ferry_fail(FERRY_INVALID, "%s: %s cannot be set in this file; use --%s",
                                  node->origin, node->key, node->key);
            }
            *found = id;
            return FERRY_OK;
        }
        if (readable && info->help) {
            ferry_strings_add(&known, info->name);
        }
    }
    ferry_config_refuse_key(node, &known);
    ferry_strings_free(&known);
    return FERRY_INVALID;
}

static ferry_status check_version(const ferry_config_node *root)
{
    for (size_t i = 0; i < root->count; i++) {
        const ferry_config_node *node = &root->children[i];
        double version;
        if (strcmp(node->key, "version") == 0 &&
            (!node->text || ferry_parse_real(node->text, &version) ||
             version != FERRY_CONFIG_VERSION)) {
            return ferry_fail(FERRY_UNSUPPORTED,
                              "%s: this ferry reads version %d of the file, not '%s'\n"
                              "  Write 'version: %d', or use a newer ferry.",
                              node->origin, FERRY_CONFIG_VERSION, node->text ? node->text : "",
                              FERRY_CONFIG_VERSION);
        }
    }
    return FERRY_OK;
}

static ferry_status assign_text(ferry_settings *settings, ferry_setting id, const char *path,
                                const ferry_config_node *node)
{
    const ferry_setting_info *info = &ferry_setting_table[id];
    if (node->kind != FERRY_CONFIG_TEXT) {
        return ferry_fail(FERRY_INVALID, "%s: %s takes %s, as in '%s: %s'", node->origin,
                          info->name,
                          info->type == FERRY_VALUE_LIST ? "a value or a list" : "one value",
                          info->name, info->argument ? info->argument : "true");
    }
    bool relative = info->type == FERRY_VALUE_PATH && *node->text && *node->text != '/';
    int folder = relative ? (int)(ferry_path_name(path) - path) : 0;
    char *text = ferry_format("%.*s%s", folder, path, node->text);
    ferry_status status =
        ferry_settings_assign(settings, id, text, FERRY_SOURCE_YAML, node->origin);
    free(text);
    return status;
}

/* A section is kept as the text of the whole file, in hexadecimal since that may be UTF-16. It is
 * then read from the very bytes that were checked, even if the file was a pipe. */
static ferry_status assign_section(ferry_settings *settings, ferry_setting id,
                                   const ferry_text *file, const ferry_config_node *node)
{
    ferry_status status = FERRY_OK;
    if (id == FERRY_SETTING_RULES) {
        ferry_rules rules = {0};
        status = ferry_rules_read(node, &rules);
        ferry_rules_list_overridden(&rules, &settings->overridden);
        ferry_rules_free(&rules);
    } else if (id == FERRY_SETTING_RAW_LAYOUTS) {
        ferry_raw_layouts layouts = {0};
        status = ferry_raw_layouts_read(node, &layouts);
        ferry_raw_layouts_free(&layouts);
    } else if (id == FERRY_SETTING_FOREIGN) {
        status = ferry_config_check_foreign(node);
    }
    if (status != FERRY_OK) {
        return status;
    }
    char *digits = ferry_alloc(2 * file->length + 1, 1);
    for (size_t i = 0; i < 2 * file->length; i++) {
        digits[i] = "0123456789abcdef"[(unsigned char)file->data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    }
    status = ferry_settings_assign(settings, id, digits, FERRY_SOURCE_YAML, node->origin);
    free(digits);
    return status;
}

ferry_status ferry_config_section(const ferry_settings *settings, ferry_setting id,
                                  ferry_config_node *section)
{
    const char *digits = ferry_setting_given(settings, id) ? ferry_setting_text(settings, id) : "";
    size_t length = strlen(digits) / 2;
    char *bytes = ferry_alloc(length + 1, 1);
    for (size_t i = 0; i < length; i++) {
        bytes[i] = (char)strtol((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    }
    ferry_config_node root;
    ferry_status status = ferry_config_parse(settings->config, bytes, length, &root);
    free(bytes);
    if (status != FERRY_OK) {
        return status;
    }
    *section = (ferry_config_node){.kind = FERRY_CONFIG_LIST};
    for (size_t i = 0; i < root.count; i++) {
        if (strcmp(root.children[i].key, ferry_setting_table[id].name) == 0) {
            *section = root.children[i];
            root.children[i] = (ferry_config_node){0};
        }
    }
    ferry_config_free(&root);
    return FERRY_OK;
}

static ferry_status apply_key(ferry_settings *settings, const char *path, const ferry_text *file,
                              const ferry_config_node *node)
{
    ferry_setting id;
    ferry_status status = find_setting(node, &id);
    if (status != FERRY_OK) {
        return status;
    }
    const ferry_setting_info *info = &ferry_setting_table[id];
    ferry_settings unused = {0};
    ferry_settings *target = info->commands & settings->command ? settings : &unused;
    if (info->type == FERRY_VALUE_SECTION) {
        status = assign_section(target, id, file, node);
    } else if (info->type == FERRY_VALUE_LIST && node->kind == FERRY_CONFIG_LIST) {
        for (size_t i = 0; i < node->count && status == FERRY_OK; i++) {
            status = assign_text(target, id, path, &node->children[i]);
        }
    } else {
        status = assign_text(target, id, path, node);
    }
    ferry_settings_free(&unused);
    return status;
}

/* Text that was pasted from a web page has them, and no editor shows them. */
static void point_at_no_break_space(const char *path, const ferry_text *file)
{
    const char *text = ferry_text_view(file), *space = strstr(text, "\xc2\xa0");
    size_t line = 1;
    for (; space && text < space; text++) {
        line += *text == '\n';
    }
    if (space) {
        ferry_log("%s:%zu: this line has a no-break space; type an ordinary one", path, line);
    }
}

ferry_status ferry_config_apply(ferry_settings *settings)
{
    const char *path = ferry_setting_text(settings, FERRY_SETTING_CONFIG);
    struct stat about;
    if (!path && lstat(default_path, &about) != 0) {
        return FERRY_OK;
    }
    path = path ? path : default_path;
    ferry_text file = {0};
    ferry_config_node root = {0};
    ferry_status status = ferry_file_read(path, "settings file", FERRY_CONFIG_MAX_BYTES, &file);
    if (status == FERRY_OK) {
        status = ferry_config_parse(path, file.data, file.length, &root);
    }
    if (status == FERRY_OK) {
        status = check_version(&root);
    }
    for (size_t i = 0; i < root.count && status == FERRY_OK; i++) {
        if (strcmp(root.children[i].key, "version") != 0) {
            status = apply_key(settings, path, &file, &root.children[i]);
        }
    }
    if (status == FERRY_OK) {
        settings->config = ferry_strdup(path);
    } else {
        point_at_no_break_space(path, &file);
    }
    ferry_config_free(&root);
    free(file.data);
    return status;
}

const ferry_config_node *ferry_config_find_misfit(const ferry_config_node *section)
{
    if (section->kind != FERRY_CONFIG_LIST && (!section->text || *section->text)) {
        return section;
    }
    for (size_t i = 0; i < section->count; i++) {
        if (section->children[i].kind != FERRY_CONFIG_MAP) {
            return &section->children[i];
        }
    }
    return NULL;
}
