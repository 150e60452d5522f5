/* Whole numbers that differ between the instances become const generics. One that is a template's
 * argument has its name.
 *
 *   const N: i32 = 8; let a = [0.0; 9];      fn f<const N: i32, const LENGTH: usize>() {
 *   const N: i32 = 4; let a = [0.0; 5];          let a = [0.0; LENGTH]; */
#include "port/generic/unifier.h"

#include <stdlib.h>
#include <string.h>

static bool are_numbers(const ferry_generic_unifier *self, const char *const *words)
{
    bool are = true;
    for (size_t i = 0; i < self->count; i++) {
        are &= *words[i] && !words[i][strspn(words[i], "0123456789")];
    }
    return are;
}

const char *ferry_generic_value_name(const ferry_generic_unifier *self, const char *const *words)
{
    const ferry_cxx_decl *const *sources = self->scope->sources;
    for (size_t position = 0; position < sources[0]->template_argument_count; position++) {
        bool is = sources[0]->template_arguments[position].name;
        for (size_t i = 0; is && i < self->count; i++) {
            is = position < sources[i]->template_argument_count;
            const ferry_cxx_value *value =
                is ? &sources[i]->template_arguments[position].value : NULL;
            is = is && value->kind == FERRY_CXX_VALUE_INTEGER &&
                 value->integer == strtoll(words[i], NULL, 10);
        }
        if (is) {
            return ferry_port_spell(sources[0]->template_arguments[position].name,
                                    FERRY_CASE_UPPER);
        }
    }
    return NULL;
}

/* The type of a const generic that each instance has already, or NULL. */
static const char *declared_type(const ferry_generic_scope *scope, const char *name)
{
    const char *start = name ? ferry_rs_text("const %s: ", name) : NULL;
    const char *at = start && scope->first->label ? strstr(scope->first->label, start) : NULL;
    at = at ? at + strlen(start) : NULL;
    return at ? ferry_rs_text("%.*s", (int)strcspn(at, ","), at) : NULL;
}

ferry_rs *ferry_generic_value(ferry_generic_unifier *self, const char *const *words,
                              const char *type, bool may_cast)
{
    if (!are_numbers(self, words) || !ferry_rs_is_integer_type(type)) {
        return NULL;
    }
    const char *name = ferry_generic_value_name(self, words);
    const char *declared = declared_type(self->scope, name);
    if (declared && (may_cast || strcmp(declared, type) == 0)) {
        return ferry_rs_cast(ferry_rs_typed(ferry_rs_name(name), declared), type);
    }
    return ferry_rs_name(ferry_generic_name(self, ferry_generic_parameter_of(self, words, type)));
}

bool ferry_generic_take_constant(ferry_generic_unifier *self, const char *const *statements)
{
    const char *first = statements[0], *colon = first ? strstr(first, ": ") : NULL;
    const char *equals = colon ? strstr(colon, " = ") : NULL;
    if (!equals || !ferry_starts_with(first, "const ") || ferry_generic_agree(self, statements)) {
        return false;
    }
    size_t head = (size_t)(equals - first) + strlen(" = ");
    const char **words = ferry_rs_alloc(self->count, sizeof *words);
    for (size_t i = 0; i < self->count; i++) {
        const char *value =
            statements[i] && !strncmp(statements[i], first, head) ? statements[i] + head : "";
        words[i] = ferry_rs_text("%.*s", (int)strcspn(value, ";"), value);
    }
    if (!are_numbers(self, words)) {
        return false;
    }
    const char *name = first + strlen("const "), *type = colon + strlen(": ");
    ferry_generic_parameter *parameter =
        ferry_generic_parameter_of(self, words, ferry_rs_text("%.*s", (int)(equals - type), type));
    *FERRY_RS_APPEND(self->scope->uses, self->scope->use_count) =
        (struct ferry_generic_use){parameter, ferry_rs_text("%.*s", (int)(colon - name), name)};
    return true;
}
