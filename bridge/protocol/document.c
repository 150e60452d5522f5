#include "protocol/document.h"

#include "base/file.h"
#include "base/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DOCUMENT_LIMIT ((size_t)256 << 20)

json_t *ferry_document_text(const char *bytes)
{
    json_t *value = json_string(bytes);
    if (value) {
        return value;
    }
    ferry_text quoted = {0};
    ferry_text_add_json(&quoted, bytes);
    value = json_loads(quoted.data, JSON_DECODE_ANY, NULL);
    free(quoted.data);
    return value;
}

json_t *ferry_document_list(const ferry_strings *list)
{
    json_t *array = json_array();
    for (size_t i = 0; list && i < list->count; i++) {
        json_array_append_new(array, ferry_document_text(list->items[i]));
    }
    return array;
}

bool ferry_document_is_foreign(const char *path, const char *format)
{
    char *mark = ferry_format(FERRY_DOCUMENT_MARK("%s"), format);
    bool foreign = ferry_file_is_foreign(path, 0, mark);
    free(mark);
    FILE *file = foreign ? fopen(path, "re") : NULL;
    if (file) {
        (void)!fscanf(file, "\xef\xbb\xbf");
        json_t *root = json_loadf(file, 0, NULL);
        foreign = strcmp(ferry_document_get(root, "format", ""), format) != 0;
        json_decref(root);
        fclose(file);
    }
    return foreign;
}

ferry_status ferry_document_write(json_t *root, const char *path)
{
    const char *format = ferry_document_get(root, "format", "ferry");
    if (ferry_document_is_foreign(path, format)) {
        ferry_log("%s is not a %s file, so ferry will not replace it\n"
                  "  Remove it, or choose another name.",
                  path, format);
        json_decref(root);
        return FERRY_INVALID;
    }
    return ferry_document_save(root, path, 6);
}

ferry_status ferry_document_save(json_t *root, const char *path, int digits)
{
    char *dump = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(digits));
    json_decref(root);
    if (!dump) {
        return ferry_fail(FERRY_SYSTEM, "cannot write %s: out of memory", path);
    }
    ferry_text text = {0};
    ferry_text_printf(&text, "%s\n", dump);
    ferry_status status = ferry_file_write(path, text.data, text.length);
    free(text.data);
    free(dump);
    return status;
}

ferry_status ferry_document_read(const char *path, const char *format, int version, json_t **root)
{
    ferry_text text;
    ferry_status status = ferry_file_read(path, format, DOCUMENT_LIMIT, &text);
    if (status != FERRY_OK) {
        return status;
    }
    json_error_t error;
    size_t mark = ferry_starts_with(text.data, "\xef\xbb\xbf") ? 3 : 0;
    json_t *read = json_loadb(text.data + mark, text.length - mark, JSON_REJECT_DUPLICATES, &error);
    free(text.data);
    json_int_t found = json_integer_value(json_object_get(read, "version"));
    if (!read) {
        status = ferry_fail(FERRY_INVALID, "%s is cut or damaged: line %d: %s", path, error.line,
                            error.text);
    } else if (strcmp(ferry_document_get(read, "format", ""), format) != 0 || found < 1) {
        status = ferry_fail(FERRY_INVALID, "%s is not a %s file", path, format);
    } else if (found > version) {
        status = ferry_fail(FERRY_UNSUPPORTED,
                            "%s has version %lld, and this ferry reads up to %d\n"
                            "  Use the ferry that wrote it, or a later one.",
                            path, (long long)found, version);
    }
    if (status == FERRY_OK) {
        *root = read;
    } else {
        json_decref(read);
    }
    return status;
}

const char *ferry_document_get(const json_t *object, const char *key, const char *otherwise)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : otherwise;
}

bool ferry_document_has(const json_t *array, const char *string)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *item = json_string_value(json_array_get(array, i));
        if (item && strcmp(item, string) == 0) {
            return true;
        }
    }
    return false;
}

char *ferry_document_time(struct timespec time)
{
    struct tm parts;
    char second[32];
    strftime(second, sizeof second, "%Y-%m-%dT%H:%M:%S", gmtime_r(&time.tv_sec, &parts));
    return ferry_format("%s.%03ldZ", second, time.tv_nsec / 1000000);
}

json_t *ferry_document_moment(struct timespec time)
{
    char *text = ferry_document_time(time);
    json_t *value = json_string(text);
    free(text);
    return value;
}

json_t *ferry_document_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return ferry_document_moment(now);
}

json_t *ferry_document_object(const ferry_document_member *members, size_t count)
{
    json_t *result = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(result, members[i].key, members[i].value);
    }
    return result;
}

json_t *ferry_document_count(uint64_t count)
{
    return json_integer(count < INT64_MAX ? (json_int_t)count : INT64_MAX);
}

/* Six digits of a number near the greatest double would round past it. */
json_t *ferry_document_real(double value)
{
    return isfinite(value) ? json_real(value < 1.79769e308 ? value : 1.79769e308) : json_null();
}

double ferry_document_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool ferry_document_says(const json_t *object, const char *key, const char *value)
{
    const char *own = ferry_document_get(object, key, NULL);
    return own && value && strcmp(own, value) == 0;
}

json_t *ferry_document_find(const json_t *array, const char *key, const char *value)
{
    FERRY_EACH (item, array) {
        if (ferry_document_says(item, key, value)) {
            return item;
        }
    }
    return NULL;
}
