#include "verify/wording.h"

#include "verify/path.h"

#include <string.h>

#define LIST_WIDTH 140

char *ferry_wording_list(const ferry_strings *items)
{
    ferry_text text = {0};
    for (size_t i = 0; i < items->count; i++) {
        bool last = i + 1 == items->count;
        if (i && !last && text.length + strlen(items->items[i]) > LIST_WIDTH) {
            ferry_text_printf(&text, " and %s more", ferry_grouped(items->count - i).digits);
            break;
        }
        ferry_text_printf(&text, "%s%s", !i ? "" : last ? " and " : ", ", items->items[i]);
    }
    return ferry_text_take(&text);
}

char *ferry_wording_paths(const ferry_strings *paths)
{
    ferry_strings shown = {0};
    for (size_t i = 0; i < paths->count; i++) {
        ferry_strings_add(&shown, ferry_path_shown(paths->items[i]));
    }
    char *list = ferry_wording_list(&shown);
    ferry_strings_free(&shown);
    return list;
}

const char *ferry_wording_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
