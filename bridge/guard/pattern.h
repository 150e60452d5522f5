/* The patterns of --output and --input: globs as the shell has them. One also matches the file that
 * it spells letter for letter. A folder stands for the files below it, also through
 * links to folders, but for hidden ones. */
#ifndef FERRY_GUARD_PATTERN_H
#define FERRY_GUARD_PATTERN_H

#include "base/text.h"

#define FERRY_PATTERN_RUN "{run}"

/* Refuses a pattern with {run} anywhere but at its start. `flag` names the setting in errors. */
ferry_status ferry_pattern_check(const char *flag, const char *pattern);

/* For a pattern that starts with {run}, the rest, as a pattern from that folder; else NULL. */
const char *ferry_pattern_in_run(const char *pattern);

/* `text` with each {run} replaced. Free it. */
char *ferry_pattern_substitute(const char *text, const char *run_folder);

/* Adds the canonical paths of the regular files and links that match, and sorts `paths`. ferry's
 * own files never match. `run_folder` is needed only for a pattern with {run}. */
ferry_status ferry_pattern_match(const char *pattern, const char *run_folder, ferry_strings *paths);

/* Adds the deepest existing folder that holds all matches, now and later, then the folders below it
 * that the pattern leads through now. For patterns without {run}, as are the following. */
void ferry_pattern_folders(const char *pattern, ferry_strings *folders);

/* The path of a match as the pattern spells it, through any links to folders before its first
 * wildcard; NULL if a later link leads elsewhere. Free it. */
char *ferry_pattern_spell(const char *pattern, const char *match);

/* Adds claims: globs from the root that cover all that the pattern can match, and whatever links
 * lead to from there. */
void ferry_pattern_claims(const char *pattern, ferry_strings *claims);

/* The claim on one canonical path. Free it. */
char *ferry_pattern_escape(const char *path);

/* Whether any file, existing or not, can fall under both claims. */
bool ferry_pattern_overlap(const char *a, const char *b);

#endif
