/* The JSON files that ferry's commands write. Each begins with its format and version. */
#ifndef FERRY_PROTOCOL_DOCUMENT_H
#define FERRY_PROTOCOL_DOCUMENT_H

#include "base/text.h"

#include <jansson.h>
#include <time.h>

/* How a document of a format begins, for ferry_file_check_ours. */
#define FERRY_DOCUMENT_MARK(format) "{\n  \"format\": \"" format "\""

/* Unlike json_string, this takes NULL, and bytes that are not UTF-8. */
json_t *ferry_document_text(const char *bytes);

/* Takes NULL. */
json_t *ferry_document_list(const ferry_strings *list);

/* Each is cut to what JSON can hold. A real that is not finite is null. */
json_t *ferry_document_count(uint64_t count);
json_t *ferry_document_real(double value);

typedef struct {
    const char *key;
    json_t *value;
} ferry_document_member;

/* Takes over the values. */
json_t *ferry_document_object(const ferry_document_member *members, size_t count);

/* As ferry_file_is_foreign. A document stays ferry's when a tool has laid it out anew. */
bool ferry_document_is_foreign(const char *path, const char *format);

/* Consumes `root`. Refuses to replace a file that is foreign to its format. */
ferry_status ferry_document_write(json_t *root, const char *path);

/* The same without the refusal, and with so many digits of each real. */
#define FERRY_DOCUMENT_EXACT 17
ferry_status ferry_document_save(json_t *root, const char *path, int digits);

/* Reads a document of that format and of at most that version. */
ferry_status ferry_document_read(const char *path, const char *format, int version, json_t **root);

/* The string under a key, or `otherwise`. */
const char *ferry_document_get(const json_t *object, const char *key, const char *otherwise);

/* Whether an array has the string. */
bool ferry_document_has(const json_t *array, const char *string);

/* The number under a key, or 0. */
double ferry_document_number(const json_t *object, const char *key);

/* Whether the string under a key is `value`, which may be NULL. */
bool ferry_document_says(const json_t *object, const char *key, const char *value);

/* The first item of an array that says so; or NULL. */
json_t *ferry_document_find(const json_t *array, const char *key, const char *value);

/* Declares `item`, and makes it each of an array's in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `item` */
#define FERRY_EACH(item, array)                                                                    \
    for (struct {                                                                                  \
             const json_t *all;                                                                    \
             size_t at;                                                                            \
         } item##_place = {array, 0};                                                              \
         item##_place.all; item##_place.all = NULL)                                                \
        for (json_t * item; (item = json_array_get(item##_place.all, item##_place.at));            \
             item##_place.at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* As "2026-01-31T17:05:09.250Z", which sorts as text. Free it. */
char *ferry_document_time(struct timespec time);
json_t *ferry_document_moment(struct timespec time);
json_t *ferry_document_now(void);

#endif
