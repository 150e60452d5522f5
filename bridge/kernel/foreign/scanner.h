/* The tokens of a mapping's two texts, of which one is C++ and one is Rust. */
#ifndef FERRY_KERNEL_FOREIGN_SCANNER_H
#define FERRY_KERNEL_FOREIGN_SCANNER_H

#include "kernel/foreign/mapping.h"

#define FERRY_FOREIGN_TEXT_LIMIT 16384
#define FERRY_FOREIGN_NESTING_LIMIT 16

/* Once the mapping has a problem, every token is "", so that each loop ends. */
typedef struct {
    ferry_foreign_mapping *mapping;
    const char **tokens; /* a name with its namespaces, a number, a string, .. or one character */
    size_t count;
    size_t at;
} ferry_foreign_scanner;

/* Comments are left out. The tokens live in the mapping's arena. */
ferry_foreign_scanner ferry_foreign_scan(ferry_foreign_mapping *mapping, const char *text);

/* The token that lies so far ahead; "" past the end. */
const char *ferry_foreign_peek(const ferry_foreign_scanner *in, size_t ahead) FERRY_NEVER_NULL;
const char *ferry_foreign_take(ferry_foreign_scanner *in) FERRY_NEVER_NULL;
bool ferry_foreign_sees(const ferry_foreign_scanner *in, const char *token);
bool ferry_foreign_accept(ferry_foreign_scanner *in, const char *token);
void ferry_foreign_expect(ferry_foreign_scanner *in, const char *token);

/* Refuses the next token, where `wanted` should be. Gives false. */
bool ferry_foreign_unexpected(ferry_foreign_scanner *in, const char *wanted);

bool ferry_foreign_is_name(const char *token);

/* Takes a name. `what` says in an error what it would be. */
const char *ferry_foreign_take_name(ferry_foreign_scanner *in, const char *what) FERRY_NEVER_NULL;

/* Takes a whole number, from 0 to `most`. */
int64_t ferry_foreign_take_integer(ferry_foreign_scanner *in, int64_t most);

/* The tokens from `start` up to the next one, spaced as rustfmt would. */
const char *ferry_foreign_spell(const ferry_foreign_scanner *in, size_t start) FERRY_NEVER_NULL;

#endif
