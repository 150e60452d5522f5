/* Storing a site's choice, and finding it again in a later build. A site has two names. Its values
 * outlast a change of layout, of names or of the compiler. Its source text outlasts a change to the
 * formulas that lead to it. */
#ifndef FERRY_COMPILE_LIKE_NAMES_H
#define FERRY_COMPILE_LIKE_NAMES_H

#include "compile/like/choices.h"
#include "compile/like/sites.h"

/* The lines of a module's source files, as they are read. Starts as {module}. */
typedef struct {
    const ferry_ptx_module *module;
    struct ferry_like_file *files;
} ferry_like_sources;

void ferry_like_sources_free(ferry_like_sources *sources);

void ferry_like_remember(ferry_like_sources *sources, const ferry_like_site *site,
                         ferry_choices_list *choices);

/* Returns false if no choice is stored for the site, or two are. */
bool ferry_like_recall(ferry_like_sources *sources, const ferry_like_site *site,
                       const ferry_choices_list *choices, unsigned *choice);

#endif
