/* Line information: .file and .loc. */
#include "ptx/parser.h"

#include <fnmatch.h>
#include <stdlib.h>

/* How far back to look for the .loc that an inlined_at repeats, and for a line of the user's. */
enum {
    SEARCH_LIMIT = 512
};

static const char *const library_paths[] = {
    "*/targets/*-linux/include/*", "*/cuda*/include/*", "/usr/include/*",
    "*/library/core/src/*",        "*/rustlib/*",       "*/ferry/src/*.rs",
};

void ferry_ptx_read_file(ferry_ptx_parser *parser)
{
    ferry_ptx_module *module = parser->module;
    uint32_t number = ferry_ptx_take_count(parser, "a file number", UINT32_MAX);
    ferry_text path = {0};
    /* LLVM may give a folder and then a name. */
    do {
        if (parser->token.kind != FERRY_PTX_STRING || parser->token.length < 2) {
            ferry_ptx_expected(parser, "a file name");
            break;
        }
        ferry_ptx_token part = ferry_ptx_take(parser);
        if (part.text[1] == '/') {
            path.length = 0;
        }
        ferry_text_add(&path, path.length ? "/" : "");
        ferry_text_append(&path, part.text + 1, part.length - 2);
    } while (parser->token.kind == FERRY_PTX_STRING);
    while (ferry_ptx_accept(parser, ",")) {
        ferry_ptx_take_number(parser);
    }
    *FERRY_APPEND(module->files, module->file_count) = (ferry_ptx_file){
        number, ferry_arena_strndup(&module->arena, ferry_text_view(&path), path.length)};
    free(path.data);
}

static ferry_ptx_location read_position(ferry_ptx_parser *parser)
{
    ferry_ptx_location position = {0};
    position.file = ferry_ptx_take_count(parser, "a file number", UINT32_MAX);
    position.line = ferry_ptx_take_count(parser, "a line number", UINT32_MAX);
    position.column = ferry_ptx_take_count(parser, "a column", UINT32_MAX);
    return position;
}

static uint32_t add_location(ferry_ptx_module *module, ferry_ptx_location location)
{
    *FERRY_APPEND(module->locations, module->location_count) = location;
    return module->location_count;
}

static uint32_t find_caller(ferry_ptx_module *module, ferry_ptx_location wanted)
{
    for (size_t i = module->location_count; i > 0 && i + SEARCH_LIMIT > module->location_count;
         i--) {
        const ferry_ptx_location *seen = &module->locations[i - 1];
        if (seen->file == wanted.file && seen->line == wanted.line &&
            seen->column == wanted.column) {
            return i;
        }
    }
    return add_location(module, wanted);
}

void ferry_ptx_read_location(ferry_ptx_parser *parser)
{
    ferry_ptx_location location = read_position(parser);
    while (ferry_ptx_accept(parser, ",")) {
        if (ferry_ptx_accept(parser, "inlined_at")) {
            location.inlined_at = find_caller(parser->module, read_position(parser));
        } else {
            ferry_ptx_expect(parser, "function_name");
            ferry_ptx_take(parser);
            ferry_ptx_take_addend(parser);
        }
    }
    parser->location = add_location(parser->module, location);
}

static const char *path_of(const ferry_ptx_module *module, const ferry_ptx_location *location)
{
    for (size_t i = 0; i < module->file_count && location->line > 0; i++) {
        if (module->files[i].number == location->file) {
            return module->files[i].path;
        }
    }
    return NULL;
}

static bool is_library(const char *path)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(library_paths); i++) {
        if (fnmatch(library_paths[i], path, 0) == 0) {
            return true;
        }
    }
    return false;
}

bool ferry_ptx_source_find(const ferry_ptx_module *module, const ferry_ptx_function *function,
                           const ferry_ptx_instruction *instruction, const char **path,
                           uint32_t *line)
{
    /* Where a compiler does not say what was inlined where, the user's last line is the best. */
    bool found = false;
    size_t index = (size_t)(instruction - function->instructions);
    for (size_t back = 0; back <= index && back < SEARCH_LIMIT; back++) {
        for (uint32_t at = function->instructions[index - back].location; at > 0;
             at = module->locations[at - 1].inlined_at) {
            const char *candidate = path_of(module, &module->locations[at - 1]);
            bool users = candidate && !is_library(candidate);
            if (users || (candidate && !found)) {
                *path = candidate;
                *line = module->locations[at - 1].line;
                found = true;
            }
            if (users) {
                return true;
            }
        }
    }
    return found;
}
