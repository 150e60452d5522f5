/* The generic parameters: one for each row of types or values that differ. */
#include "port/generic/unifier.h"

#include <string.h>

/* With more, a function for each instance is easier to read. */
#define MOST_PARAMETERS 5

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool ferry_generic_agree(const ferry_generic_unifier *self, const char *const *texts)
{
    bool agree = true;
    for (size_t i = 1; i < self->count; i++) {
        agree &= ferry_same_text(texts[0], texts[i]);
    }
    return agree;
}

static bool is_struct(const ferry_generic_unifier *self, const char *name)
{
    const ferry_port_item *item = ferry_port_item_named(self->context->unit, NULL, name);
    return item ? item->kind == FERRY_PORT_ITEM_TYPE && strstr(item->text, "pub struct ")
                : ferry_port_is_prelude_value(name);
}

/* The trait that all the types have, or NULL if one is no type of a value. */
static const char *bound_of(const ferry_generic_unifier *self, const char *const *types)
{
    size_t integers = 0, floats = 0, structs = 0;
    for (size_t i = 0; i < self->count; i++) {
        integers += ferry_rs_is_integer_type(types[i]) && ferry_rs_bits(types[i]) <= 64;
        floats += ferry_rs_is_float_type(types[i]);
        structs += types[i] && *types[i] && is_struct(self, types[i]);
    }
    return integers == self->count                      ? "ferry::Integer"
           : integers + floats == self->count           ? "ferry::Number"
           : integers + floats + structs == self->count ? "DeviceCopy"
                                                        : NULL;
}

void ferry_generic_require(ferry_generic_parameter *parameter, const char *bound)
{
    for (size_t i = 0; i < parameter->bound_count; i++) {
        bound = ferry_same_text(parameter->bounds[i], bound) ? NULL : bound;
    }
    if (bound) {
        *FERRY_RS_APPEND(parameter->bounds, parameter->bound_count) = bound;
    }
}

ferry_generic_parameter *ferry_generic_parameter_of(ferry_generic_unifier *self,
                                                    const char *const *arguments, const char *type)
{
    for (size_t i = 0; i < self->parameter_count; i++) {
        size_t same = 0;
        while (same < self->count &&
               ferry_same_text(self->parameters[i]->arguments[same], arguments[same])) {
            same++;
        }
        if (same == self->count && ferry_same_text(self->parameters[i]->type, type)) {
            return self->parameters[i];
        }
    }
    ferry_generic_parameter *parameter = ferry_rs_alloc(1, sizeof *parameter);
    parameter->arguments = ferry_rs_alloc(self->count, sizeof *arguments);
    memcpy(parameter->arguments, arguments, self->count * sizeof *arguments);
    parameter->type = type;
    ferry_generic_require(parameter, type ? type : bound_of(self, arguments));
    self->has_failed |= !parameter->bound_count;
    return *FERRY_RS_APPEND(self->parameters, self->parameter_count) = parameter;
}

static bool is_free(const ferry_generic_unifier *self, const char *name)
{
    const char *code = ferry_port_without_comments(ferry_rs_print(self->scope->first));
    bool is =
        !ferry_rs_find_word(code, name) && !ferry_port_item_named(self->context->unit, NULL, name);
    for (size_t i = 0; i < self->scope->use_count; i++) {
        is &= strcmp(self->scope->uses[i].name, name) != 0;
    }
    return is;
}

/* Whether each instance has the parameter's type as its template's argument at `position`. */
static bool is_argument(const ferry_generic_unifier *self, const ferry_generic_parameter *parameter,
                        size_t position)
{
    bool is = true;
    for (size_t i = 0; is && i < self->count; i++) {
        const ferry_cxx_decl *source = self->scope->sources[i];
        const ferry_cxx_template_argument *argument = position < source->template_argument_count
                                                          ? &source->template_arguments[position]
                                                          : NULL;
        is = argument && argument->name && argument->type && argument->type->size &&
             !argument->value.kind &&
             ferry_same_text(ferry_port_known_type(self->context, argument->type),
                             parameter->arguments[i]);
    }
    return is;
}

/* After the template's parameter that has its values, or else after its use. */
static const char *new_value_name(ferry_generic_unifier *self,
                                  const ferry_generic_parameter *parameter)
{
    const char *own = ferry_generic_value_name(self, parameter->arguments);
    const char *use = strcmp(parameter->type, "usize") == 0 ? "LENGTH" : "VALUE";
    const char *stem = !own                 ? use
                       : is_free(self, own) ? own
                                            : ferry_rs_text("%s_%s", own, use),
               *name = stem;
    for (int number = 2; !is_free(self, name); number++) {
        name = ferry_rs_text("%s_%d", stem, number);
    }
    return name;
}

static const char *new_name(ferry_generic_unifier *self, const ferry_generic_parameter *parameter)
{
    const ferry_cxx_decl *source = self->scope->sources[0];
    for (size_t i = 0; i < source->template_argument_count; i++) {
        const char *name =
            is_argument(self, parameter, i)
                ? ferry_port_spell(source->template_arguments[i].name, FERRY_CASE_CAMEL)
                : NULL;
        if (name && is_free(self, name)) {
            return name;
        }
    }
    for (const char *letter = "UVWABC"; *letter; letter++) {
        if (is_free(self, ferry_rs_text("%c", *letter))) {
            return ferry_rs_text("%c", *letter);
        }
    }
    self->has_failed = true;
    return "_";
}

const char *ferry_generic_name(ferry_generic_unifier *self, ferry_generic_parameter *parameter)
{
    ferry_generic_scope *scope = self->scope;
    for (size_t i = 0; i < scope->use_count; i++) {
        if (scope->uses[i].parameter == parameter) {
            return scope->uses[i].name;
        }
    }
    self->has_failed |= scope->use_count >= MOST_PARAMETERS;
    const char *name =
        self->has_failed ? "_" : (parameter->type ? new_value_name : new_name)(self, parameter);
    *FERRY_RS_APPEND(scope->uses, scope->use_count) = (struct ferry_generic_use){parameter, name};
    return name;
}

/* What stands for a row of words that differ, between those texts. */
static const char *generic_word(ferry_generic_unifier *self, const char *const *words,
                                const char *before, const char *after)
{
    bool is_length = ferry_ends_with(before, "; ") && *after == ']';
    bool is_step = strstr(before, "#[owned(") && !strchr(before, '\n') && !strstr(before, "len =");
    ferry_rs *value = is_length || is_step
                          ? ferry_generic_value(self, words, is_step ? "i32" : "usize", is_step)
                          : NULL;
    if (value) {
        return ferry_rs_print(value);
    }
    ferry_generic_parameter *parameter = ferry_generic_parameter_of(self, words, NULL);
    if (ferry_ends_with(before, "Atomic<")) {
        ferry_generic_require(parameter, "ferry::Scalar");
    }
    return ferry_generic_name(self, parameter);
}

const char *ferry_generic_text(ferry_generic_unifier *self, const char *const *texts)
{
    if (ferry_generic_agree(self, texts)) {
        return texts[0];
    }
    const char **rests = ferry_rs_alloc(self->count, sizeof *rests);
    const char **words = ferry_rs_alloc(self->count, sizeof *words);
    for (size_t i = 0; i < self->count; i++) {
        rests[i] = texts[i] ? texts[i] : "";
    }
    ferry_text text = {0};
    do {
        for (size_t i = 0; i < self->count; i++) {
            size_t length = strspn(rests[i], letters);
            length += !length && *rests[i];
            words[i] = ferry_rs_text("%.*s", (int)length, rests[i]);
            rests[i] += length;
        }
        ferry_text_add(&text, ferry_generic_agree(self, words)
                                  ? words[0]
                                  : generic_word(self, words, ferry_text_view(&text), rests[0]));
    } while (*words[0] && !self->has_failed);
    return ferry_rs_keep(&text);
}

const char *ferry_generic_join(const char *first, const char *second)
{
    return first && second ? ferry_rs_text("%s, %s", first, second) : first ? first : second;
}

const char *ferry_generic_declarations(const ferry_generic_scope *scope)
{
    const char *all = NULL;
    for (size_t i = 0; i < scope->use_count; i++) {
        const ferry_generic_parameter *parameter = scope->uses[i].parameter;
        const char *one =
            ferry_rs_text("%s%s", parameter->type ? "const " : "", scope->uses[i].name);
        for (size_t k = 0; k < parameter->bound_count; k++) {
            one = ferry_rs_text("%s%s %s", one, k ? " +" : ":", parameter->bounds[k]);
        }
        all = ferry_generic_join(all, one);
    }
    return all;
}
