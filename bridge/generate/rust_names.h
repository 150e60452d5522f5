/* Rust's names for C++'s. Each result is the caller's to free. */
#ifndef FERRY_GENERATE_RUST_NAMES_H
#define FERRY_GENERATE_RUST_NAMES_H

#include "base/text.h"

typedef enum {
    FERRY_CASE_SNAKE, /* size_x */
    FERRY_CASE_UPPER, /* SIZE_X */
    FERRY_CASE_CAMEL  /* SizeX */
} ferry_name_case;

/* Namespaces are dropped, and template arguments become words: "ViewF64" for "hydro::View<double>".
 * The result is no keyword and is not yet `taken`, to which it is added. */
char *ferry_rust_name(const char *cpp, ferry_name_case style, ferry_strings *taken);

/* Likewise for one of the C++ names in `scope`. Where two differ only in case, the one that Rust
 * spells as it is keeps its name, so `T` beside `t` is "t_upper". */
char *ferry_rust_name_among(const char *cpp, const ferry_strings *scope, ferry_name_case style,
                            ferry_strings *taken);

#endif
