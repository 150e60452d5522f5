#include "program/source/parse.h"

#include "base/log.h"
#include "base/path.h"
#include "base/system/process.h"
#include "base/system/toolkit.h"
#include "program/source/unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_ARCHITECTURE = 80,
    CANNOT_LOAD = 127
};

#define GIVE_FLAGS                                                                                 \
    "Give the build's macros and folders with -D and -I, or name its compile_commands.json."

ferry_status ferry_cxx_parser_open(ferry_cxx_parser *parser)
{
    if (!FERRY_HAS_CLANG) {
        return ferry_fail(FERRY_NOT_FOUND,
                          "reading C++ needs Clang, and this ferry was built without it\n"
                          "  Build it with -DFERRY_CLANG=ON.");
    }
    ferry_status status = ferry_part_find("libexec/ferry/ferry-clang", &parser->tool);
    if (status == FERRY_OK) {
        status = ferry_part_find("share/ferry/clang", &parser->prelude);
    }
    if (status == FERRY_OK) {
        status = ferry_toolkit_find("include/cuda_runtime.h", "reading C++", &parser->cuda);
    }
    if (status == FERRY_OK) {
        *strrchr(parser->cuda, '/') = '\0';
    }
    return status;
}

void ferry_cxx_parser_close(ferry_cxx_parser *parser)
{
    free(parser->tool);
    free(parser->prelude);
    free(parser->cuda);
    ferry_strings_free(&parser->names);
}

static void list_arguments(const ferry_cxx_parser *parser, const ferry_source_file *file,
                           ferry_strings *words)
{
    /* Without the SDK's version, <<<...>>> does not parse. Many warnings are errors by default.
     * Since 18, Clang mangles a template's enable_if parameter, which nvcc does not. */
    static const char *const fixed[] = {"--",
                                        "-xcuda",
                                        "--cuda-device-only",
                                        "-nocudainc",
                                        "-nocudalib",
                                        "-fgpu-rdc",
                                        "-fclang-abi-compat=17",
                                        "-Wno-everything",
                                        "-ferror-limit=0",
                                        "-fbracket-depth=2048",
                                        "-std=gnu++17",
                                        "-Xclang",
                                        "-target-sdk-version=12.8",
                                        "-include",
                                        "ferry_nvcc.h"};
    ferry_strings_add(words, parser->tool);
    for (size_t i = 0; i < parser->names.count; i++) {
        ferry_strings_add(words, parser->names.items[i]);
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(fixed); i++) {
        ferry_strings_add(words, fixed[i]);
    }
    unsigned architecture = parser->architecture ? parser->architecture : USUAL_ARCHITECTURE;
    ferry_strings_printf(words, "--cuda-gpu-arch=sm_%u", architecture);
    if (parser->architectures) {
        ferry_strings_printf(words, "-D__CUDA_ARCH_LIST__=%s", parser->architectures);
    } else {
        ferry_strings_printf(words, "-D__CUDA_ARCH_LIST__=%u0", architecture);
    }
    ferry_strings_printf(words, "-isystem%s", parser->prelude);
    ferry_strings_printf(words, "-isystem%s", parser->cuda);
    ferry_strings_printf(words, "-isystem%s/cccl", parser->cuda);
    for (size_t i = 0; i < file->flags.count; i++) {
        ferry_strings_add(words, file->flags.items[i]);
    }
#ifdef FERRY_OPENMP_INCLUDE
    ferry_strings_add(words, "-idirafter" FERRY_OPENMP_INCLUDE);
#endif
    ferry_strings_add(words, file->path);
}

static const char *keep(ferry_cxx_tree *tree, char *text)
{
    const char *kept = ferry_arena_strndup(&tree->arena, text, SIZE_MAX);
    free(text);
    return kept;
}

static void read_errors(const json_t *json, const ferry_source_file *file, ferry_cxx_tree *tree,
                        ferry_cxx_parsed *parsed)
{
    const char *missing = json_string_value(json_array_get(json_object_get(json, "missing"), 0));
    const json_t *errors = json_object_get(json, "errors");
    if (missing) {
        parsed->error = parsed->doubt = keep(
            tree, ferry_format("%s includes %s, which is not found\n  Give its folder with -I.",
                               ferry_path_shown(file->path), missing));
    }
    for (size_t i = 0; i < json_array_size(errors) && !parsed->doubt; i++) {
        const json_t *error = json_array_get(errors, i);
        const char *message = json_string_value(json_object_get(error, "message"));
        bool is_local = json_is_true(json_object_get(error, "in_function"));
        if (message && (!is_local || !parsed->error)) {
            parsed->error =
                keep(tree, ferry_format("%s\n  %s", message,
                                        file->has_flags
                                            ? "If nvcc accepts that and Clang does not, put it "
                                              "under #ifndef __FERRY__."
                                            : GIVE_FLAGS));
            parsed->doubt = is_local ? NULL : parsed->error;
        }
    }
}

ferry_status ferry_cxx_parse(const ferry_cxx_parser *parser, const ferry_source_file *file,
                             ferry_cxx_tree *tree, ferry_cxx_parsed *parsed)
{
    ferry_strings words = {0};
    ferry_text output = {0};
    int exit_status = 0;
    *parsed = (ferry_cxx_parsed){0};
    list_arguments(parser, file, &words);
    ferry_status status =
        ferry_process_run(&(ferry_process){.argv = words.items, .output = &output}, &exit_status);
    json_t *json =
        exit_status ? NULL : json_loadb(ferry_text_view(&output), output.length, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    if (status == FERRY_OK && exit_status == CANNOT_LOAD) {
        status =
            ferry_fail(FERRY_NOT_FOUND, "reading C++ needs Clang's libraries, which do not load "
                                        "here\n  ferry doctor says what to install.");
    } else if (status == FERRY_OK && exit_status) {
        const char *said = ferry_text_view(&output);
        int length = (int)strcspn(said, "\n");
        parsed->error = parsed->doubt =
            keep(tree, ferry_format("Clang stopped in %s, with status %d%s%.*s",
                                    ferry_path_shown(file->path), exit_status, length ? "\n  " : "",
                                    length < 400 ? length : 400, said));
    } else if (status == FERRY_OK && version != FERRY_CXX_UNIT_VERSION) {
        status =
            ferry_fail(FERRY_INVALID, "%s is not from this release of ferry\n  Install it again.",
                       parser->tool);
    } else if (status == FERRY_OK) {
        read_errors(json, file, tree, parsed);
        parsed->roots = ferry_cxx_unit_read(tree, json, &parsed->root_count);
    }
    json_decref(json);
    free(output.data);
    ferry_strings_free(&words);
    return status;
}
