#include "compile/like/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT_LENGTH = 24 /* how much of the source names an operation, not counting blanks */
};

struct ferry_like_file {
    bool read;
    ferry_strings lines;
};

static const ferry_strings *lines_of(ferry_like_sources *sources, uint32_t number)
{
    const ferry_ptx_module *module = sources->module;
    size_t i = 0;
    while (i < module->file_count && module->files[i].number != number) {
        i++;
    }
    if (!sources->files) {
        sources->files = ferry_alloc(module->file_count + 1, sizeof *sources->files);
    }
    struct ferry_like_file *file = &sources->files[i];
    FILE *stream =
        file->read || i == module->file_count ? NULL : fopen(module->files[i].path, "re");
    char *line = NULL;
    for (size_t size = 0; stream && getline(&line, &size, stream) >= 0;) {
        ferry_strings_add(&file->lines, line);
    }
    if (stream) {
        fclose(stream);
    }
    free(line);
    file->read = true;
    return &file->lines;
}

static ferry_ptx_location location_of(const ferry_like_sources *sources,
                                      const ferry_ptx_instruction *instruction)
{
    return instruction->location ? sources->module->locations[instruction->location - 1]
                                 : (ferry_ptx_location){0};
}

/* Of the source from where an instruction's expression begins, to the statement's end at most. */
static uint64_t hash_text(ferry_like_sources *sources, ferry_ptx_location from)
{
    const ferry_strings *lines = lines_of(sources, from.file);
    uint64_t hash = 1;
    unsigned taken = 0;
    size_t skipped = from.column ? from.column - 1 : 0;
    for (size_t line = from.line; line && line <= lines->count; line++, skipped = 0) {
        const char *at = lines->items[line - 1];
        for (at += strnlen(at, skipped); *at && !ferry_starts_with(at, "//"); at++) {
            if (taken == TEXT_LENGTH || strchr(";{}", *at)) {
                return hash;
            }
            if (!isspace((unsigned char)*at)) {
                hash = ferry_hash_mix(hash + (unsigned char)*at);
                taken++;
            }
        }
    }
    return hash;
}

/* All that a maths function does has the place of its call, so constants tell its parts apart. */
static uint64_t hash_constants(const ferry_ptx_instruction *instruction)
{
    uint64_t hash = 0;
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        const ferry_ptx_operand *operand = &instruction->operands[i];
        hash += operand->kind == FERRY_PTX_REGISTER ? 0 : ferry_hash_mix(operand->value);
    }
    return hash;
}

static uint64_t hash_product(ferry_like_sources *sources, const ferry_like_site *site,
                             unsigned side)
{
    if (!site->products[side]) {
        return 0;
    }
    const ferry_ptx_instruction *instructions = site->function->ptx->instructions;
    const ferry_ptx_instruction *product = &instructions[site->products[side] - 1];
    ferry_ptx_location own = location_of(sources, product);
    ferry_ptx_location sum = location_of(sources, &instructions[site->index]);
    bool together = own.line == sum.line && own.column == sum.column;
    return ferry_hash_mix(hash_text(sources, own) + (together ? hash_constants(product) : 0) +
                          (together ? 3 * hash_constants(&instructions[site->index]) : 0));
}

static uint32_t shorten(uint64_t hash)
{
    return (uint32_t)(ferry_hash_mix(hash) % UINT32_MAX) + 1;
}

/* A sum's two ways to fuse have one word, so its names say which term they mean. */
static ferry_choice name(ferry_like_sources *sources, const ferry_like_site *site, unsigned option)
{
    const ferry_ptx_instruction *instruction = &site->function->ptx->instructions[site->index];
    uint64_t products[] = {hash_product(sources, site, 0), hash_product(sources, site, 1)};
    uint64_t text =
        hash_text(sources, location_of(sources, instruction)) + products[0] + products[1];
    uint64_t values =
        ferry_hash_mix(ferry_like_event_key(&site->witness, false) + site->witness_run);
    if (option == FERRY_LIKE_FUSE_LEFT || option == FERRY_LIKE_FUSE_RIGHT) {
        unsigned side = option - FERRY_LIKE_FUSE_LEFT;
        text += products[0] != products[1] ? products[side] : side;
        values += ferry_like_event_larger(&site->witness) == side;
    }
    return (ferry_choice){ferry_like_option_names[option], shorten(text),
                          shorten(site->seen ? values : 0)};
}

void ferry_like_remember(ferry_like_sources *sources, const ferry_like_site *site,
                         ferry_choices_list *choices)
{
    ferry_choices_add(choices, name(sources, site, site->choice));
}

bool ferry_like_recall(ferry_like_sources *sources, const ferry_like_site *site,
                       const ferry_choices_list *choices, unsigned *choice)
{
    enum {
        BY_BOTH,
        BY_VALUES,
        BY_TEXT,
        WAYS
    };
    uint32_t found[WAYS] = {0};
    uint32_t options = ferry_like_site_options(site);
    for (unsigned option = 0; option < FERRY_LIKE_OPTIONS; option++) {
        if (options >> option & 1) {
            ferry_choice both = name(sources, site, option);
            ferry_choice values = {both.option, 0, both.values};
            ferry_choice text = {both.option, both.text, 0};
            found[BY_BOTH] |= (uint32_t)ferry_choices_have(choices, both) << option;
            found[BY_VALUES] |= (uint32_t)(site->seen && ferry_choices_have(choices, values))
                                << option;
            found[BY_TEXT] |= (uint32_t)ferry_choices_have(choices, text) << option;
        }
    }
    for (unsigned way = 0; way < WAYS; way++) {
        if (__builtin_popcount(found[way]) == 1) {
            *choice = (unsigned)__builtin_ctz(found[way]);
            return true;
        }
    }
    return false;
}

void ferry_like_sources_free(ferry_like_sources *sources)
{
    for (size_t i = 0; sources->files && i < sources->module->file_count; i++) {
        ferry_strings_free(&sources->files[i].lines);
    }
    free(sources->files);
}
