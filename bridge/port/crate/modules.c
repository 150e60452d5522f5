#include "port/crate/modules.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

static void splice(ferry_text *text, size_t at, size_t removed, const char *added)
{
    ferry_text changed = {0};
    ferry_text_append(&changed, ferry_text_view(text), at);
    ferry_text_add(&changed, at && text->data[at - 1] != '\n' ? "\n" : "");
    ferry_text_add(&changed, added);
    ferry_text_add(&changed, ferry_text_view(text) + at + removed);
    free(text->data);
    *text = changed;
}

/* The offset of the first line that has `part`; the text's length if there is none. */
static size_t find_line(const ferry_text *text, const char *part)
{
    const char *start = ferry_text_view(text), *at = strstr(start, part);
    while (at && at > start && at[-1] != '\n') {
        at--;
    }
    return at ? (size_t)(at - start) : text->length;
}

static char *declaration_of(const char *path)
{
    const char *name = ferry_path_name(path);
    return ferry_format("mod %.*s;", (int)strcspn(name, "."), name);
}

void ferry_port_module_declare(ferry_text *library, const char *path)
{
    char *declaration = declaration_of(path);
    if (find_line(library, declaration) == library->length) {
        char *line = ferry_format("pub %s\n", declaration);
        splice(library, library->length, 0, line);
        free(line);
    }
    free(declaration);
}

void ferry_port_module_remove(ferry_text *library, const char *path)
{
    char *declaration = declaration_of(path);
    size_t at = find_line(library, declaration);
    const char *line = ferry_text_view(library) + at;
    size_t length = strcspn(line, "\n");
    splice(library, at, length + (line[length] == '\n'), "");
    free(declaration);
}

void ferry_port_module_vary(ferry_text *library, const char *path, const char *feature,
                            const char *variant, bool alone)
{
    ferry_port_module_declare(library, path);
    char *declaration = declaration_of(path);
    char *location = ferry_format("path = \"%s\"", ferry_path_name(variant));
    if (find_line(library, location) == library->length) {
        char *lines = alone
                          ? ferry_format("#[cfg(feature = \"%s\")]\n#[%s]\n", feature, location)
                          : ferry_format("#[cfg_attr(feature = \"%s\", %s)]\n", feature, location);
        splice(library, find_line(library, declaration), 0, lines);
        free(lines);
    }
    free(location);
    free(declaration);
}

void ferry_port_feature_declare(ferry_text *manifest, const char *feature)
{
    if (find_line(manifest, "[features]") == manifest->length) {
        splice(manifest, manifest->length, 0, "\n[features]\n");
    }
    const char *table = manifest->data + find_line(manifest, "[features]");
    char *line = ferry_format("\n%s = ", feature);
    if (!strstr(table, line)) {
        size_t length = strcspn(table, "\n");
        char *entry = ferry_format("%s = []\n", feature);
        splice(manifest, (size_t)(table - manifest->data) + length + (table[length] == '\n'), 0,
               entry);
        free(entry);
    }
    free(line);
}
