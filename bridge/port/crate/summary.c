#include "port/crate/summary.h"

#include "base/path.h"
#include "base/wording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void ferry_port_summary_keep(ferry_port_summary *summary, const char *name, const char *file)
{
    ferry_wording_line(&summary->lines, "  kept       ", "%s: %s has a port of it", name, file);
    summary->kept++;
}

void ferry_port_summary_miss(ferry_port_summary *summary, const char *name, const char *reason)
{
    ferry_wording_line(&summary->lines, "  left       ", "%s: %s", name, reason);
    summary->stubs++;
}

static void add_kernel(const ferry_port_files *files, const ferry_port_kernel *kernel,
                       ferry_text *text)
{
    static const char *const kinds[] = {
        [FERRY_PORT_NOTE_RACE] = "a race in the C++: ",
        [FERRY_PORT_NOTE_UNINITIALISED] = "an uninitialised read in the C++: ",
        [FERRY_PORT_NOTE_UNSAFE] = "unsafe: ",
        [FERRY_PORT_NOTE_REMARK] = "",
        [FERRY_PORT_NOTE_STUB] = "",
    };
    char *path = ferry_port_files_path(files, kernel->file);
    ferry_wording_line(text, "  ", "%-10s %s, in %s/%s", ferry_port_track_name(kernel->track),
                       kernel->replaces, files->folder, path);
    for (const ferry_port_note *note = kernel->notes; note < kernel->notes + kernel->note_count;
         note++) {
        ferry_wording_line(text, "               ", "%s:%u: %s%s",
                           note->place.file ? ferry_path_shown(note->place.file) : "",
                           note->place.line, kinds[note->kind], note->text);
    }
    free(path);
}

static void add_files(const ferry_port_files *files, ferry_text *text)
{
    for (size_t i = 0; i < files->edited.count; i++) {
        const char *path = files->edited.items[i];
        if (!ferry_strings_contain(&files->beside, path)) {
            ferry_wording_line(text, "  kept       ", "%s/%s, which you have edited", files->folder,
                               path);
            continue;
        }
        ferry_wording_line(
            text, "  merge      ", "%s/%s" FERRY_PORT_BESIDE " into %s, and then delete it: %s",
            files->folder, path, ferry_path_name(path),
            files->partial ? "the crate has kernels that were not translated this time"
                           : "that file has been edited");
    }
}

void ferry_port_summary_print(ferry_port_summary *summary, const ferry_port_files *files,
                              const ferry_port_kernel *kernels, size_t count, bool built)
{
    size_t total = count + summary->stubs, safe = 0;
    ferry_text text = {0};
    for (size_t i = 0; i < count; i++) {
        summary->stubs += kernels[i].track == FERRY_PORT_TRACK_STUB;
        safe += kernels[i].track <= FERRY_PORT_TRACK_UNORDERED;
        add_kernel(files, &kernels[i], &text);
    }
    ferry_text_add(&text, ferry_text_view(&summary->lines));
    add_files(files, &text);
    if (built) {
        char *path = ferry_port_kernel_file(files->folder, files->feature);
        ferry_wording_line(&text, "  built      ", "%s", path);
        ferry_wording_line(&text, "  next       ", "ferry verify --kernels %s --shadow -- COMMAND",
                           path);
        free(path);
    }
    printf("PORTED   %zu of %zu kernel%s, %zu of them to safe Rust\n%s", total - summary->stubs,
           total, ferry_wording_plural(total), safe, ferry_text_view(&text));
    free(text.data);
}
