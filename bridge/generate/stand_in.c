/* The text is LLVM's, with one statement to a line. */
#include "generate/stand_in.h"

#include "kernel/entries.h"

#include <stdlib.h>
#include <string.h>

#define ENTRY ".visible .entry "

/* Always zero, which ptxas cannot know. It also takes the place of the bridge's parameters. */
#define ZEROS "ferry_never_set"
#define GUARD                                                                                      \
    "\t{\n\t.reg .b32 %set;\n\t.reg .pred %unset;\n\tld.const.b32 %set, [" ZEROS "];\n"            \
    "\tsetp.eq.b32 %unset, %set, 0;\n\t@%unset trap;\n\t}\n"

static const ferry_pairing *find_bodiless(const ferry_pairings *pairings, const char *entry)
{
    for (const ferry_pairing *pairing = pairings->items;
         pairing < pairings->items + pairings->count; pairing++) {
        size_t length = strlen(pairing->port->entry);
        if (!pairing->original->kernel->compilation_count &&
            strncmp(entry, pairing->port->entry, length) == 0 && entry[length] == '(') {
            return pairing;
        }
    }
    return NULL;
}

static void add_line(const ferry_pairing *pairing, const char *line, ferry_text *ptx)
{
    size_t declared = pairing->port->kernel->parameter_count;
    char *stem = ferry_format("%s_param_", pairing->port->entry);
    const char *parameter = strstr(line, stem);
    size_t index = parameter ? strtoul(parameter + strlen(stem), NULL, 10) : 0;
    const char *load = parameter ? strstr(line, "ld.param") : NULL;
    if (ferry_starts_with(line, ENTRY)) {
        ferry_text_printf(ptx, ENTRY "%s%s\n", pairing->original->kernel->signature.symbol,
                          strchr(line, '('));
    } else if (parameter && ferry_starts_with(line, "\t.param")) {
        int length = (int)strcspn(line, ",");
        if (index < declared) {
            ferry_text_printf(ptx, "%.*s%s\n", length, line, index + 1 < declared ? "," : "");
        }
    } else if (load && index >= declared) {
        const char *type = strchr(load + strlen("ld.param"), '.');
        ferry_text_printf(ptx, "%.*sld.const%.*s" ZEROS "+%zu%s\n", (int)(load - line), line,
                          (int)(parameter - type), type, 8 * (1 + index - declared),
                          parameter + strlen(stem) +
                              strspn(parameter + strlen(stem), "0123456789"));
    } else {
        ferry_text_printf(ptx, "%s\n%s", line, strcmp(line, "{") == 0 ? GUARD : "");
    }
    free(stem);
}

static bool is_for_tools(const char *line)
{
    line += strspn(line, " \t");
    return !*line || ferry_starts_with(line, "//") || ferry_starts_with(line, ".loc\t") ||
           ferry_starts_with(line, ".loc ") || ferry_starts_with(line, ".file");
}

void ferry_stand_ins_write(const ferry_kernel_file *file, const ferry_pairings *pairings,
                           ferry_text *ptx)
{
    char *text = ferry_strdup(file->text.data);
    const ferry_pairing *pairing = NULL;
    bool in_entry = false;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line && !ferry_starts_with(line, "\t.section");
         line = strtok_r(NULL, "\r\n", &rest)) {
        if (ferry_starts_with(line, ENTRY)) {
            in_entry = true;
            pairing = find_bodiless(pairings, line + strlen(ENTRY));
        }
        if (ferry_starts_with(line, ".target")) {
            ferry_text_printf(ptx, "%.*s\n", (int)strcspn(line, ","), line);
        } else if (ferry_starts_with(line, ".address_size")) {
            ferry_text_printf(ptx, "%s\n.const .align 8 .b8 " ZEROS "[%d];\n", line,
                              8 * (1 + FERRY_PARAMETER_LIMIT));
        } else if (!in_entry && !is_for_tools(line)) {
            ferry_text_printf(ptx, "%s\n", line);
        } else if (pairing && !is_for_tools(line)) {
            add_line(pairing, line, ptx);
        }
        if (strcmp(line, "}") == 0) {
            in_entry = false;
            pairing = NULL;
        }
    }
    free(text);
}
