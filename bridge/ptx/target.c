#include "ptx/target.h"

#include "base/hashmap.h"
#include "ptx/edit.h"
#include "ptx/outline.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned architecture;
    ferry_ptx_token reason;
} need;

/* A function's declaration and its definition share one need, under its name. */
typedef struct {
    ferry_ptx_definition *definitions;
    size_t count;
    ferry_hashmap needs;
} survey;

static need *need_of(survey *self, ferry_ptx_token name)
{
    return ferry_hashmap_enter(&self->needs, name.text, name.length, sizeof(need));
}

static bool raise_to(need *own, need other)
{
    bool is_newer = other.architecture > own->architecture;
    *own = is_newer ? other : *own;
    return is_newer;
}

static void read_own_need(const ferry_ptx_definition *definition, need *own)
{
    raise_to(own, (need){.architecture = FERRY_PTX_OLDEST_TARGET});
    ferry_ptx_lexer lexer = definition->all;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        if (token.kind == FERRY_PTX_WORD) {
            raise_to(own, (need){ferry_ptx_target_of_word(token.text, token.length), token});
        }
    }
    size_t mark = strlen(FERRY_PTX_TARGET_MARK);
    for (const char *at = definition->first.text;
         (at = memmem(at, (size_t)(lexer.end - at), FERRY_PTX_TARGET_MARK, mark)); at += mark) {
        raise_to(own, (need){.architecture = (unsigned)strtoul(at + mark, NULL, 10)});
    }
}

/* Returns whether something that the definition names needs more than it did. */
static bool inherit_needs(survey *self, const ferry_ptx_definition *definition)
{
    need *own = need_of(self, definition->name);
    bool changed = false;
    ferry_ptx_lexer lexer = definition->all;
    for (ferry_ptx_token token; (token = ferry_ptx_outline_token(&lexer)).kind != FERRY_PTX_END;) {
        const need *other = token.kind == FERRY_PTX_WORD && !strchr("%.", *token.text)
                                ? ferry_hashmap_find(&self->needs, token.text, token.length)
                                : NULL;
        changed |= other && raise_to(own, *other);
    }
    return changed;
}

static survey survey_of(const char *text)
{
    survey self = {0};
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text, strlen(text));
    bool changed = false;
    for (ferry_ptx_definition next; ferry_ptx_outline_next(&lexer, &next);) {
        if (next.name.text && !ferry_ptx_token_is(next.first, ".section")) {
            *FERRY_APPEND(self.definitions, self.count) = next;
            need *own = need_of(&self, next.name);
            read_own_need(&next, own);
            changed |= !next.is_kernel && own->architecture > FERRY_PTX_OLDEST_TARGET;
        }
    }
    while (changed) {
        changed = false;
        for (size_t i = 0; i < self.count; i++) {
            changed |= inherit_needs(&self, &self.definitions[i]);
        }
    }
    return self;
}

static void survey_free(survey *self)
{
    free(self->definitions);
    ferry_hashmap_free(&self->needs);
}

/* The word after .target. Its text is NULL if there is none. */
static ferry_ptx_token find_target(const char *text)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text, strlen(text));
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        if (ferry_ptx_token_is(token, ".target")) {
            token = ferry_ptx_lexer_next(&lexer);
            return ferry_ptx_begins(token, "sm_") ? token : (ferry_ptx_token){0};
        }
    }
    return (ferry_ptx_token){0};
}

unsigned ferry_ptx_target_read(const char *text)
{
    ferry_ptx_token target = find_target(text);
    return target.text ? (unsigned)strtoul(target.text + strlen("sm_"), NULL, 10) : 0;
}

static ferry_ptx_span span_of(const char *text, const char *start, const char *end)
{
    return (ferry_ptx_span){(uint32_t)(start - text), (uint32_t)(end - text)};
}

static void set_target(const char *text, unsigned architecture, ferry_ptx_edits *edits)
{
    ferry_ptx_token target = find_target(text);
    ferry_text_printf(
        ferry_ptx_replace(edits, span_of(text, target.text, target.text + target.length)), "sm_%u",
        architecture);
}

size_t ferry_ptx_targets_find(const char *text, ferry_ptx_target **targets)
{
    survey self = survey_of(text);
    size_t count = 0;
    *targets = NULL;
    for (size_t i = 0; i < self.count; i++) {
        ferry_ptx_token name = self.definitions[i].name;
        if (self.definitions[i].is_kernel && self.definitions[i].has_body) {
            const need *own = need_of(&self, name);
            *FERRY_APPEND(*targets, count) = (ferry_ptx_target){
                ferry_strndup(name.text, name.length), own->architecture,
                own->reason.text ? ferry_strndup(own->reason.text, own->reason.length) : NULL};
        }
    }
    survey_free(&self);
    return count;
}

void ferry_ptx_targets_free(ferry_ptx_target *targets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(targets[i].name);
        free(targets[i].reason);
    }
    free(targets);
}

void ferry_ptx_target_raise(ferry_text *text)
{
    survey self = survey_of(ferry_text_view(text));
    need all = {0};
    for (size_t i = 0; i < self.count; i++) {
        raise_to(&all, *need_of(&self, self.definitions[i].name));
    }
    survey_free(&self);
    unsigned present = ferry_ptx_target_read(ferry_text_view(text));
    if (present && all.architecture > present) {
        ferry_ptx_edits edits = {0};
        set_target(text->data, all.architecture, &edits);
        ferry_ptx_edits_make(&edits, text);
    }
}

/* Leaves only the ends of its lines. */
static ferry_text *blank_out(const char *text, const char *start, const char *end,
                             ferry_ptx_edits *edits)
{
    ferry_text *lines = ferry_ptx_replace(edits, span_of(text, start, end));
    for (const char *at = start; at < end; at++) {
        ferry_text_append(lines, at, *at == '\n');
    }
    return lines;
}

/* Its directives go too, since some of them are as new as its instructions. */
static void empty_kernel(const char *text, const ferry_ptx_definition *kernel,
                         ferry_ptx_edits *edits)
{
    const char *parameters_end = kernel->head.at;
    ferry_ptx_lexer lexer = kernel->head;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        parameters_end = ferry_ptx_token_is(token, ")") ? lexer.at : parameters_end;
    }
    ferry_text_add(blank_out(text, parameters_end, kernel->all.end, edits), " { trap; }");
}

/* Debug information names the code that is taken out, so it goes with that. */
static void drop_debug_information(const char *text, ferry_ptx_edits *edits)
{
    ferry_ptx_token target = find_target(text);
    const char *after = target.text + target.length;
    if (!ferry_starts_with(after, ", debug")) {
        return;
    }
    ferry_ptx_replace(edits, span_of(text, after, after + strlen(", debug")));
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text, strlen(text));
    for (ferry_ptx_definition next; ferry_ptx_outline_next(&lexer, &next);) {
        ferry_ptx_lexer words =
            ferry_ptx_lexer_start(next.first.text, strlen(".section\t.debug_str"));
        ferry_ptx_lexer_next(&words);
        if (ferry_ptx_token_is(next.first, ".section") &&
            !ferry_ptx_token_is(ferry_ptx_lexer_next(&words), ".debug_str")) {
            blank_out(text, next.first.text, next.all.end, edits);
        }
    }
}

char *ferry_ptx_target_fit(const char *text, unsigned architecture)
{
    if (architecture < FERRY_PTX_OLDEST_TARGET || ferry_ptx_target_read(text) <= architecture) {
        return NULL;
    }
    survey self = survey_of(text);
    ferry_ptx_edits edits = {0};
    need kept = {.architecture = FERRY_PTX_OLDEST_TARGET};
    for (size_t i = 0; i < self.count; i++) {
        const ferry_ptx_definition *definition = &self.definitions[i];
        const need *own = need_of(&self, definition->name);
        if (own->architecture <= architecture) {
            raise_to(&kept, *own);
        } else if (definition->is_kernel && definition->has_body) {
            empty_kernel(text, definition, &edits);
        } else {
            blank_out(text, definition->first.text, definition->all.end, &edits);
        }
    }
    set_target(text, kept.architecture, &edits);
    drop_debug_information(text, &edits);
    ferry_text fitted = {0};
    ferry_ptx_edits_apply(&edits, text, strlen(text), &fitted);
    survey_free(&self);
    return fitted.data;
}
