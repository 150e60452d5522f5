/* ferry.yaml. */
#ifndef FERRY_SETTINGS_CONFIG_H
#define FERRY_SETTINGS_CONFIG_H

#include "settings/settings.h"

enum {
    FERRY_CONFIG_VERSION = 1,
    FERRY_CONFIG_MAX_BYTES = 1 << 20,
    FERRY_CONFIG_MAX_DEPTH = 16
};

/* Reads the file that --config names, or else ./ferry.yaml if there is one, into the settings that
 * no flag or variable has given. All of the file is checked, whichever command reads it. */
ferry_status ferry_config_apply(ferry_settings *settings);

typedef struct ferry_config_node {
    enum {
        FERRY_CONFIG_TEXT,
        FERRY_CONFIG_LIST,
        FERRY_CONFIG_MAP
    } kind;
    char *origin; /* "ferry.yaml:3" */
    char *key;    /* in a map; else NULL */
    char *text;   /* of a TEXT; "" where nothing was written */
    struct ferry_config_node *children;
    size_t count;
} ferry_config_node;

/* Parses the text of the file `path`. A file with nothing in it gives an empty map. */
ferry_status ferry_config_parse(const char *path, const char *bytes, size_t length,
                                ferry_config_node *root);

/* The value of a SECTION setting; an empty list if it was not given. */
ferry_status ferry_config_section(const ferry_settings *settings, ferry_setting id,
                                  ferry_config_node *section);

/* What keeps `section` from being a list of maps: itself or an entry. NULL if it is one. */
const ferry_config_node *ferry_config_find_misfit(const ferry_config_node *section);

void ferry_config_free(ferry_config_node *node);

/* Logs that the key of `node` is none of `known`, with a suggestion. Returns FERRY_INVALID. */
ferry_status ferry_config_refuse_key(const ferry_config_node *node, const ferry_strings *known);

#endif
