#include "guard/wording.h"

#include "base/path.h"
#include "guard/results.h"

char *ferry_guard_wording_paths(const ferry_strings *paths)
{
    ferry_strings shown = {0};
    for (size_t i = 0; i < paths->count; i++) {
        ferry_strings_add(&shown, ferry_path_shown(paths->items[i]));
    }
    char *list = ferry_wording_list(&shown);
    ferry_strings_free(&shown);
    return list;
}

void ferry_guard_wording_rest(ferry_text *text, size_t count, size_t shown, const char *noun)
{
    if (count > shown) {
        ferry_wording_line(
            text, "  ", "... and %s more %s%s, in " FERRY_RESULTS_VERDICT " or with --all",
            ferry_grouped(count - shown).digits, noun, ferry_wording_plural(count - shown));
    }
}
