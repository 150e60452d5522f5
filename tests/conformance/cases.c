#include "conformance/cases.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROUPS = 12,
    MOST_BYTES = 16 << 20
};

/* Each "head = body" of the files, in order. */
typedef struct {
    ferry_strings heads;
    ferry_strings bodies;
} definitions;

typedef struct {
    const definitions *all;
    const char *name;
    const char *body;
    size_t number;
} instance;

void die(const char *format, ...)
{
    ferry_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "conform: %s\n", message.data);
    exit(FERRY_EXIT_TROUBLE);
}

static char *read_text(const char *path)
{
    ferry_text text;
    if (ferry_file_read(path, "file of cases", MOST_BYTES, &text) != FERRY_OK) {
        exit(FERRY_EXIT_TROUBLE);
    }
    return text.data;
}

static void read_definitions(const char *path, definitions *all)
{
    char *text = read_text(path);
    for (char *at = text, *end; *at; at = end + 1) {
        for (end = strchr(at, '\n'); end && end[1] == ' '; end = strchr(end + 1, '\n')) {
        }
        if (!end) {
            die("%s does not end with a newline", path);
        }
        *end = '\0';
        char *equals = strstr(at, " =");
        if (*at == '#' || *at == '\0') {
            continue;
        }
        if (!equals) {
            die("%s: no = in '%s'", path, at);
        }
        ferry_strings_printf(&all->heads, "%.*s", (int)(equals - at), at);
        ferry_strings_add(&all->bodies, equals + 2 + (equals[2] == ' '));
    }
    free(text);
}

value_type case_type(const char *name, bool last)
{
    value_type found = {0};
    for (const char *at = strchr(name, '.'); at; at = strchr(at + 1, '.')) {
        bool bfloat = ferry_starts_with(at, ".bf16");
        unsigned bits = at[1] && strchr("busf", at[1]) ? strtoul(at + 2 + bfloat, NULL, 10) : 0;
        if ((last || !found.kind) && ferry_starts_with(at, ".pred")) {
            found = (value_type){'p', 1, false};
        } else if ((last || !found.kind) && bits >= 8) {
            bool is_pair = bits == 16 && ferry_starts_with(at + strlen(".f16") + bfloat, "x2");
            found = (value_type){bfloat ? 'h' : at[1], bits << is_pair, is_pair};
        }
    }
    return found.kind ? found : (value_type){'b', 64, false};
}

/* The last definition of the macro, of those that the case has the suffix for if they name one. */
static const char *find_macro(const instance *in, const char *macro)
{
    for (size_t i = in->all->heads.count; i-- > 0;) {
        const char *head = in->all->heads.items[i];
        const char *suffix = head + strlen(macro);
        if (ferry_starts_with(head, macro) &&
            (!*suffix || (*suffix == '.' && strstr(in->name, suffix)))) {
            return in->all->bodies.items[i];
        }
    }
    die("%s uses %s, which is not defined", in->name, macro);
}

static void add_width(ferry_text *ptx, value_type type)
{
    ferry_text_add(ptx, type.bits == 1    ? "p"
                        : type.bits <= 16 ? "16"
                        : type.bits == 32 ? "32"
                                          : "64");
}

static void expand(const instance *in, const char *text, ferry_text *ptx)
{
    for (const char *dollar; (dollar = strchr(text, '$'));) {
        ferry_text_append(ptx, text, (size_t)(dollar - text));
        text = dollar + 1 + strspn(dollar + 1, "abcdefghijklmnopqrstuvwxyz_");
        char *macro = ferry_strndup(dollar, (size_t)(text - dollar));
        size_t opcode = strcspn(in->name, "/");
        if (strcmp(macro, "$op") == 0) {
            ferry_text_append(ptx, in->name, opcode);
        } else if (strcmp(macro, "$label") == 0) {
            ferry_text_add(ptx, in->name + opcode + (in->name[opcode] == '/'));
        } else if (strcmp(macro, "$type") == 0) {
            value_type type = case_type(in->name, true);
            ferry_text_printf(ptx, type.kind == 'h' ? ".bf" : ".%c", type.kind);
            ferry_text_printf(ptx, type.is_pair ? "16x2" : "%u", type.bits);
        } else if (strcmp(macro, "$first") == 0 || strcmp(macro, "$last") == 0) {
            add_width(ptx, case_type(in->name, macro[1] == 'l'));
        } else if (strcmp(macro, "$number") == 0) {
            ferry_text_printf(ptx, "%zu", in->number);
        } else {
            expand(in, strcmp(macro, "$body") == 0 ? in->body : find_macro(in, macro), ptx);
        }
        free(macro);
    }
    ferry_text_add(ptx, text);
}

typedef struct {
    ferry_strings choices;
    bool rotates;
} group;

static size_t read_groups(const char *pattern, group groups[MOST_GROUPS])
{
    size_t count = 0;
    for (const char *at = pattern; *at; at += strspn(at, "? \n")) {
        if (count == MOST_GROUPS) {
            die("too many groups in %s", pattern);
        }
        group *next = &groups[count++];
        *next = (group){.rotates = *at == '~'};
        for (at += next->rotates; *at && !strchr("? \n", *at); at += *at == '|') {
            size_t length = strcspn(at, "|? \n");
            ferry_strings_printf(&next->choices, "%.*s", (int)length, at);
            at += length;
        }
        if (*at == '?') {
            ferry_strings_add(&next->choices, "");
        }
    }
    return count;
}

static void add_cases(const definitions *all, size_t index, suite *cases)
{
    group groups[MOST_GROUPS];
    size_t group_count = read_groups(all->heads.items[index], groups);
    size_t product = 1;
    size_t longest = 1;
    for (size_t i = 0; i < group_count; i++) {
        product *= groups[i].rotates ? 1 : groups[i].choices.count;
        longest = groups[i].choices.count > longest ? groups[i].choices.count : longest;
    }
    for (size_t turn = 0; turn < product || turn < longest; turn++) {
        const char *parts[MOST_GROUPS];
        for (size_t i = group_count, rest = turn; i-- > 0;) {
            const ferry_strings *choices = &groups[i].choices;
            /* Slipping a place in each round keeps groups of one length from going in step. */
            size_t rotated = turn + (i + 1) * (turn / choices->count);
            parts[i] = choices->items[(groups[i].rotates ? rotated : rest) % choices->count];
            rest /= groups[i].rotates ? 1 : choices->count;
        }
        ferry_text name = {0};
        for (size_t i = 0; i < group_count; i++) {
            ferry_text_add(&name, parts[i]);
        }
        if (!ferry_strings_contain(&cases->names, ferry_text_view(&name))) {
            instance in = {all, ferry_text_view(&name), all->bodies.items[index],
                           cases->names.count};
            expand(&in, "$kernel\n", &cases->ptx);
            ferry_strings_add(&cases->names, in.name);
        } else if (turn == 0) {
            die("there are two cases called %s", name.data);
        }
        free(name.data);
    }
    for (size_t i = 0; i < group_count; i++) {
        ferry_strings_free(&groups[i].choices);
    }
}

suite suite_read(const char *path, const char *library)
{
    definitions all = {0};
    char *folder = ferry_path_parent(path);
    char *common = ferry_format("%s/common.cases", folder);
    read_definitions(common, &all);
    read_definitions(path, &all);

    suite cases = {0};
    if (library) {
        char *text = read_text(library);
        ferry_text_add(&cases.ptx, text);
        free(text);
    } else {
        expand(&(instance){.all = &all, .name = ""}, "$header\n$module\n", &cases.ptx);
    }
    for (size_t i = 0; i < all.heads.count; i++) {
        if (all.heads.items[i][0] != '$') {
            add_cases(&all, i, &cases);
        }
    }
    ferry_strings_free(&all.heads);
    ferry_strings_free(&all.bodies);
    free(common);
    free(folder);
    return cases;
}

void suite_free(suite *cases)
{
    ferry_strings_free(&cases->names);
    free(cases->ptx.data);
}
