/* From YAML text to a tree that remembers its lines. */
#include "base/log.h"
#include "settings/config.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum {
    MAX_KEYS = 1000
};

typedef struct {
    const char *path;
    const char *bytes;
    yaml_parser_t parser;
    yaml_event_t event;
} reader;

static ferry_status refuse_syntax(const reader *in)
{
    const yaml_parser_t *parser = &in->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    size_t line = parser->problem_mark.line + 1;
    const char *advice = "Indent with spaces, not tabs, put a space after each colon, and quote "
                         "patterns that begin with * or @.";
    if (parser->error == YAML_READER_ERROR) {
        line = 1;
        for (size_t i = 0; i < parser->problem_offset; i++) {
            line += in->bytes[i] == '\n';
        }
        advice = "Save the file as UTF-8 text.";
    } else if (parser->error == YAML_SCANNER_ERROR && parser->context) {
        line = parser->context_mark.line + 1;
    }
    return ferry_fail(FERRY_INVALID, "%s:%zu: this is not YAML: %s\n  %s", in->path, line, problem,
                      advice);
}

static ferry_status advance(reader *in)
{
    yaml_event_delete(&in->event);
    return yaml_parser_parse(&in->parser, &in->event) ? FERRY_OK : refuse_syntax(in);
}

static ferry_status refuse(const reader *in, ferry_status status, const char *problem)
{
    return ferry_fail(status, "%s:%zu: %s", in->path, in->event.start_mark.line + 1, problem);
}

static ferry_status read_text(const reader *in, char **text)
{
    const char *value = (const char *)in->event.data.scalar.value;
    if (strlen(value) != in->event.data.scalar.length) {
        return refuse(in, FERRY_INVALID, "this text has a NUL character; remove it");
    }
    bool null = in->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                (strcmp(value, "~") == 0 || strcmp(value, "null") == 0);
    *text = ferry_strdup(null ? "" : value);
    return FERRY_OK;
}

/* Reads the key of the last child of `map`, and moves on to its value. */
static ferry_status read_key(reader *in, ferry_config_node *map)
{
    ferry_config_node *node = &map->children[map->count - 1];
    if (in->event.type != YAML_SCALAR_EVENT) {
        return refuse(in, FERRY_INVALID, "a key must be a plain name, as in 'abs: 1e-12'");
    }
    if (map->count > MAX_KEYS) {
        return refuse(in, FERRY_TOO_LARGE, "this map is over the limit of 1,000 keys");
    }
    ferry_status status = read_text(in, &node->key);
    for (size_t i = 0; status == FERRY_OK && i + 1 < map->count; i++) {
        if (strcmp(map->children[i].key, node->key) == 0) {
            return ferry_fail(FERRY_INVALID, "%s: %s was already given at %s; keep one of the two",
                              node->origin, node->key, map->children[i].origin);
        }
    }
    return status == FERRY_OK ? advance(in) : status;
}

/* Reads the value that starts at the current event, up to its last one. */
static ferry_status read_value(reader *in, int depth, ferry_config_node *node)
{
    if (in->event.type == YAML_SCALAR_EVENT) {
        node->kind = FERRY_CONFIG_TEXT;
        return read_text(in, &node->text);
    }
    if (in->event.type == YAML_ALIAS_EVENT) {
        return refuse(in, FERRY_UNSUPPORTED,
                      "ferry does not read YAML aliases; write the value out, or quote it if it "
                      "is a pattern that begins with *");
    }
    if (depth == FERRY_CONFIG_MAX_DEPTH) {
        return refuse(in, FERRY_TOO_LARGE, "this is over the limit of 16 levels of nesting");
    }
    bool map = in->event.type == YAML_MAPPING_START_EVENT;
    node->kind = map ? FERRY_CONFIG_MAP : FERRY_CONFIG_LIST;
    ferry_status status = FERRY_OK;
    while (status == FERRY_OK && (status = advance(in)) == FERRY_OK &&
           in->event.type != (map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        ferry_config_node *child = FERRY_APPEND(node->children, node->count);
        child->origin = ferry_format("%s:%zu", in->path, in->event.start_mark.line + 1);
        status = map ? read_key(in, node) : FERRY_OK;
        if (status == FERRY_OK) {
            status = read_value(in, depth + 1, child);
        }
    }
    return status;
}

static bool is_blank(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT && !event->data.scalar.length;
}

static ferry_status read_stream(reader *in, ferry_config_node *root)
{
    ferry_status status = FERRY_OK;
    while (status == FERRY_OK && (status = advance(in)) == FERRY_OK &&
           in->event.type != YAML_STREAM_END_EVENT) {
        if (in->event.type == YAML_STREAM_START_EVENT || is_blank(&in->event) ||
            in->event.type == YAML_DOCUMENT_START_EVENT ||
            in->event.type == YAML_DOCUMENT_END_EVENT) {
            continue;
        }
        if (root->origin) {
            return refuse(in, FERRY_INVALID, "a second document begins here; remove the ---");
        }
        if (in->event.type != YAML_MAPPING_START_EVENT) {
            return refuse(in, FERRY_INVALID,
                          "write one setting a line, with a colon and a space: 'abs: 1e-12'");
        }
        root->origin = ferry_strdup(in->path);
        status = read_value(in, 0, root);
    }
    return status;
}

ferry_status ferry_config_parse(const char *path, const char *bytes, size_t length,
                                ferry_config_node *root)
{
    reader in = {.path = path, .bytes = bytes};
    if (!yaml_parser_initialize(&in.parser)) {
        return ferry_fail(FERRY_SYSTEM, "there is no memory to read %s", path);
    }
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)bytes, length);
    ferry_config_node parsed = {.kind = FERRY_CONFIG_MAP};
    ferry_status status = read_stream(&in, &parsed);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    if (status != FERRY_OK) {
        ferry_config_free(&parsed);
        return status;
    }
    *root = parsed;
    return FERRY_OK;
}

void ferry_config_free(ferry_config_node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_config_free(&node->children[i]);
    }
    free(node->children);
    free(node->origin);
    free(node->key);
    free(node->text);
    *node = (ferry_config_node){0};
}
