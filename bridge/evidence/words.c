/* Entries in words. */
#include "evidence/forms.h"
#include "evidence/kinds.h"

#include <string.h>

#define MOST_COMMAND_BYTES 200

static void add_list(const char *lead, const char *list, ferry_text *text)
{
    for (const char *at = list; at && *at; at = strchr(at, '\n') + 1) {
        ferry_text_printf(text, "%s%.*s", at == list ? lead : ", ", (int)strcspn(at, "\n"), at);
    }
}

void ferry_evidence_describe(const ferry_evidence *entry, ferry_text *text)
{
    const ferry_evidence_kind_info *kind = &ferry_evidence_kinds[entry->kind];
    bool differs = entry->outcome == FERRY_OUTCOME_DIFFERS;
    ferry_text_add(text, entry->panicked  ? "it panicked"
                         : !differs       ? kind->matched
                         : kind->differed ? kind->differed
                                          : "it differed");
    if (entry->command) {
        size_t length = 0;
        while (entry->command[length] && length < MOST_COMMAND_BYTES) {
            size_t step = ferry_utf8_length(entry->command + length);
            length += step ? step : 1;
        }
        ferry_text_printf(text, " in `%.*s%s`", (int)length, entry->command,
                          entry->command[length] ? "..." : "");
    }
    ferry_text_add(text, entry->scope.poisoned > 0 ? ", on poisoned memory too" : "");
    add_list(", with ", entry->tolerance.settings, text);
    add_list(", with ", entry->scope.excluded, text);
    add_list(", sampled by ", entry->scope.sampling, text);
    ferry_text_add(text, entry->scope.on_gpu ? "" : ", on the CPU device");
    if (entry->results) {
        ferry_text_printf(text, " (%s)", entry->results);
    }
}

const char *ferry_evidence_doubt(const ferry_evidence_standing *standing)
{
    const ferry_evidence *difference = standing->difference;
    if (standing->state == FERRY_STATE_DIFFERS) {
        return "";
    }
    if (difference->blame == FERRY_BLAME_NOISE) {
        return "that may be noise; --tolerance noise would tell";
    }
    if (difference->blame == FERRY_BLAME_NONFINITE) {
        return "that needs NaN or Inf as input";
    }
    if (difference->blame == FERRY_BLAME_UNKNOWN) {
        return "--shadow or --bisect would tell if this port is to blame";
    }
    return difference->code.original ? "that is within a tolerance that it has passed with"
                                     : "that may have been with other C++ code";
}
