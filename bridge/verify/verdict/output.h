/* Where a verdict goes: to the terminal, and to the file that --json names. */
#ifndef FERRY_VERIFY_VERDICT_OUTPUT_H
#define FERRY_VERIFY_VERDICT_OUTPUT_H

#include "verify/verdict/verdict.h"

/* The path of --json, which is the caller's to free; NULL if none was given. */
char *ferry_verdict_json_path(const ferry_settings *settings);

/* Marks that file as unfinished, so that an earlier pass does not stay there if this process is
 * killed, and so that a path that cannot be written is found before the runs. */
ferry_status ferry_verdict_reserve(const char *json_path);

/* Prints the text: on stdout, unless the JSON goes there. `json_path` may be NULL. */
void ferry_verdict_print(const ferry_verdict *verdict, const char *json_path);
void ferry_verdict_print_text(const ferry_text *text, const char *json_path);

#endif
