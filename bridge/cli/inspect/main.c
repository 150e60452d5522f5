#include "base/log.h"
#include "base/wording.h"
#include "cli/inspect/inspect.h"
#include "kernel/selection.h"
#include "program/inspection.h"
#include "program/source/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    ferry_command_id id;
    int (*main)(const ferry_settings *settings);
} commands[] = {
    {FERRY_COMMAND_SCAN, ferry_inspect_scan},   {FERRY_COMMAND_NEW, ferry_inspect_new},
    {FERRY_COMMAND_BUILD, ferry_inspect_build}, {FERRY_COMMAND_PORT, ferry_inspect_port},
    {FERRY_COMMAND_LINK, ferry_inspect_link},
};

ferry_status ferry_inspect_read_ports(const ferry_settings *settings, ferry_kernel_file *file,
                                      char **entries)
{
    ferry_strings selected = {0};
    ferry_status status = ferry_selection_read(settings, file, &selected);
    *entries = ferry_selection_entries(file, &selected);
    ferry_selection_keep(file, *entries);
    ferry_strings_free(&selected);
    return status;
}

ferry_status ferry_inspect_need_kernels(const ferry_program *program, const char *name)
{
    if (program->kernel_count) {
        return FERRY_OK;
    }
    char *missing = ferry_wording_list(&program->missing);
    ferry_log("%s has no CUDA kernel\n  %s%s", name,
              *missing
                  ? "These libraries of it are not found here: "
                  : "If it opens libraries as it runs, name those. Kernels that it compiles as it "
                    "runs are seen only by ferry profile.",
              missing);
    free(missing);
    return FERRY_NOT_FOUND;
}

/* For ferry report: prints each hash of each kernel's code, with its symbol, one to a line. */
static int print_code(const char *path)
{
    ferry_program program = {0};
    ferry_status status = ferry_program_add(&program, path);
    for (size_t i = 0; i < program.kernel_count && status == FERRY_OK; i++) {
        ferry_strings hashes = {0};
        ferry_program_code_hashes(program.kernels[i], &hashes);
        for (size_t k = 0; k < hashes.count; k++) {
            printf("%s %s\n", hashes.items[k], program.kernels[i]->signature.symbol);
        }
        ferry_strings_free(&hashes);
    }
    ferry_program_free(&program);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}

/* For ferry report: prints the symbol of each kernel of a program and its libraries. */
static int print_symbols(const char *path)
{
    ferry_program program = {0};
    ferry_status status = ferry_program_add_linked(&program, path);
    for (size_t i = 0; i < program.kernel_count; i++) {
        puts(program.kernels[i]->signature.symbol);
    }
    if (status == FERRY_OK && !program.missing.count) {
        puts(FERRY_INSPECTOR_END);
    }
    ferry_program_free(&program);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}

/* For those who work on the translator: prints the typed tree of what --source would name. */
static int print_tree(const ferry_strings *sources)
{
    ferry_cxx_tree tree = {0};
    ferry_status status = ferry_cxx_read_all(sources, &tree);
    for (size_t i = 0; i < tree.decl_count; i++) {
        const ferry_cxx_decl *decl = tree.decls[i];
        bool is_part =
            decl->kind == FERRY_CXX_DECL_FIELD || decl->kind == FERRY_CXX_DECL_ENUMERATOR ||
            (decl->kind == FERRY_CXX_DECL_VARIABLE && decl->space <= FERRY_CXX_SPACE_PARAMETER);
        if (!is_part && (!decl->is_system || getenv("FERRY_INTERNAL_WHOLE_TREE"))) {
            ferry_cxx_dump_decl(stdout, decl);
        }
    }
    ferry_cxx_tree_free(&tree);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    if (argc >= 6 && strcmp(argv[1], "layouts") == 0) {
        return ferry_inspect_layouts(argv + 2);
    }
    if (argc == 3 && strcmp(argv[1], "code") == 0) {
        return print_code(argv[2]);
    }
    if (argc == 3 && strcmp(argv[1], "symbols") == 0) {
        return print_symbols(argv[2]);
    }
    if (argc >= 3 && strcmp(argv[1], "tree") == 0) {
        return print_tree(&(ferry_strings){argv + 2, (size_t)argc - 2});
    }
    for (size_t i = 0; argc > 1 && i < FERRY_COUNT_OF(commands); i++) {
        ferry_settings settings;
        if (strcmp(argv[1], ferry_command_of(commands[i].id)->name) == 0 &&
            ferry_settings_load(commands[i].id, argc - 1, argv + 1, &settings) == FERRY_OK) {
            ferry_settings_cut_tables(&settings);
            int status = commands[i].main(&settings);
            ferry_settings_free(&settings);
            return status;
        }
    }
    return ferry_fail(FERRY_EXIT_TROUBLE,
                      "ferry-inspect is a part of ferry scan, new, port and link");
}
