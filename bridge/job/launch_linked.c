#include "job/launch_linked.h"

#include "base/log.h"
#include "base/path.h"
#include "kernel/embedded.h"
#include "kernel/selection.h"

#include <stdlib.h>
#include <string.h>

/* Gives the table of `path` if it is a linked program: with `file`, one that is linked with that.
 */
static ferry_embedded_table read_table(const char *path, const ferry_kernel_file *file)
{
    ferry_text text = {0};
    ferry_embedded_table table = ferry_embedded_read(path, &text);
    if (file && table.count &&
        strcmp(ferry_hash_bytes(ferry_text_view(&text), text.length).hex, file->hash.hex) != 0) {
        ferry_embedded_table_free(&table);
    }
    free(text.data);
    return table;
}

/* The first word of the command that is such a program, as a path; or NULL. Free it. */
static char *find_program(const ferry_strings *command, const ferry_kernel_file *file)
{
    char *program = NULL;
    for (size_t i = 0; i < command->count && !program; i++) {
        ferry_strings paths = {0};
        if (!strchr(command->items[i], '/')) {
            ferry_path_search(command->items[i], &paths);
        }
        const char *path = paths.count ? paths.items[0] : command->items[i];
        ferry_embedded_table table = read_table(path, file);
        program = table.count ? ferry_strdup(path) : NULL;
        ferry_embedded_table_free(&table);
        ferry_strings_free(&paths);
    }
    return program;
}

/* A port with no second copy cannot drift, so it is no fault unless it is asked for by name. */
static ferry_status set_bodiless_aside(const char *program, ferry_launch *launch)
{
    ferry_embedded_table table = read_table(program, &launch->kernels);
    ferry_strings kept = {0};
    for (size_t i = 0; i < launch->kernels.port_count; i++) {
        const ferry_kernel_port *port = &launch->kernels.ports[i];
        bool bodiless = ferry_embedded_has(&table, port->entry) &&
                        !ferry_embedded_has_body(&table, port->entry);
        if (ferry_strings_contain(&launch->selected, port->name)) {
            ferry_strings_add(bodiless ? &launch->bodiless : &kept, port->name);
        }
    }
    ferry_embedded_table_free(&table);
    ferry_strings_free(&launch->selected);
    launch->selected = kept;
    if (launch->bodiless.count &&
        (!kept.count || ferry_setting_given(launch->settings, FERRY_SETTING_ONLY))) {
        return ferry_fail(FERRY_INVALID,
                          "%s is linked with the port %s, and has no C++ body for it\n"
                          "  Compare it with the old program, by ferry verify --against.",
                          program, launch->bodiless.items[0]);
    }
    for (size_t i = 0;
         launch->settings->command != FERRY_COMMAND_VERIFY && i < launch->bodiless.count; i++) {
        ferry_warn("%s has no C++ body, so it runs as it is linked, and is not compared",
                   launch->bodiless.items[i]);
    }
    return FERRY_OK;
}

ferry_status ferry_launch_linked_select(const ferry_settings *settings, ferry_launch *launch)
{
    bool compares = settings->command == FERRY_COMMAND_VERIFY ||
                    ferry_setting_on(settings, FERRY_SETTING_SHADOW);
    char *program = NULL;
    ferry_status status;
    if (!compares || ferry_setting_given(settings, FERRY_SETTING_KERNELS)) {
        status = ferry_selection_read(settings, &launch->kernels, &launch->selected);
    } else if ((program = find_program(&settings->operands, NULL))) {
        status = ferry_kernel_file_read(program, &launch->kernels);
        status = status == FERRY_OK
                     ? ferry_selection_choose(settings, &launch->kernels, &launch->selected)
                     : status;
    } else {
        status = ferry_fail(FERRY_INVALID,
                            "there are no ports to compare: name the kernel file with --kernels "
                            "K.ptx\n  If they are linked into a program that a script starts, give "
                            "--kernels that program.");
    }
    if (status == FERRY_OK && launch->kernels.path) {
        program = program ? program : find_program(&settings->operands, &launch->kernels);
        status = set_bodiless_aside(program ? program : launch->kernels.path, launch);
        launch->unlinked = ferry_selection_entries(&launch->kernels, &launch->selected);
    }
    free(program);
    return status;
}
