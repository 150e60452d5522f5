#include "migrate/inputs.h"

#include "job/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STANDARD_INPUT "standard input" /* as a verdict has it */

/* JSON's null for what is no file, such as a pipe. */
static json_t *mark_of(const char *path)
{
    struct stat about;
    bool known = strcmp(path, STANDARD_INPUT) == 0 ? fstat(STDIN_FILENO, &about) == 0
                                                   : stat(path, &about) == 0;
    return known && S_ISREG(about.st_mode)
               ? json_sprintf("%" PRId64 " %" PRId64, (int64_t)about.st_size,
                              ferry_clock_modified(&about))
               : json_null();
}

static bool is_unchanged(const char *path, const json_t *then)
{
    json_t *now = mark_of(path);
    bool same = json_is_string(now) && json_equal(now, then);
    json_decref(now);
    return same;
}

static void add_named(json_t *inputs, const char *path)
{
    json_t *mark = mark_of(path);
    if (json_is_string(mark)) {
        json_object_set(inputs, path, mark);
    }
    json_decref(mark);
}

json_t *ferry_migration_inputs_named(const ferry_strings *command)
{
    json_t *inputs = json_object();
    for (size_t i = 0; i < command->count; i++) {
        const char *equals = strchr(command->items[i], '=');
        add_named(inputs, command->items[i]);
        add_named(inputs, equals ? equals + 1 : "");
    }
    add_named(inputs, STANDARD_INPUT);
    return inputs;
}

void ferry_migration_inputs_drop_written(json_t *inputs)
{
    const char *path;
    json_t *then;
    void *next;
    json_object_foreach_safe(inputs, next, path, then)
    {
        if (!is_unchanged(path, then)) {
            json_object_del(inputs, path);
        }
    }
}

void ferry_migration_inputs_add_read(json_t *inputs, const json_t *verdict)
{
    FERRY_EACH (input, json_object_get(json_object_get(verdict, "job"), "inputs")) {
        const char *path = ferry_document_get(input, "path", "");
        if (!json_object_get(inputs, path)) {
            json_object_set_new(inputs, path, mark_of(path));
        }
    }
}

const char *ferry_migration_inputs_changed(json_t *inputs)
{
    const char *path;
    json_t *then;
    json_object_foreach(inputs, path, then)
    {
        if (!is_unchanged(path, then)) {
            return path;
        }
    }
    return NULL;
}
