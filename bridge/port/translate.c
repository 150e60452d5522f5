/* Tries each kernel at rising levels of caution, and makes items of the results. */
#include "port/translate.h"

#include "port/external/external.h"
#include "port/generic/generic.h"
#include "port/half/half.h"
#include "port/items/modules.h"
#include "port/lower/library.h"
#include "port/lower/rules.h"
#include "port/rewrite/rewrite.h"
#include "port/tensor/tensor.h"
#include "port/threads/threads.h"

#include <string.h>

#define LINE_WIDTH 120

typedef struct {
    ferry_port_kernel *kernel;
    ferry_rs *function;    /* NULL for a stub */
    const char *text;      /* of that, with no #[kernel] */
    const char *options;   /* for #[kernel], each behind a comma */
    const char *arguments; /* the generic ones, or NULL */
    bool is_unified;       /* with other instances */
    ferry_port_attempt attempt;
} translation;

static const char *options_of(const ferry_port_function *function)
{
    const ferry_cxx_decl *source = function->source;
    ferry_text text = {0};
    if (function->kernel->float_policy) {
        ferry_text_printf(&text, ", float = \"%s\"", function->kernel->float_policy);
    }
    if (function->axes < 3) {
        ferry_text_printf(&text, ", axes = %u", function->axes);
    }
    const unsigned *block = ferry_port_fixed_block(function->kernel);
    if (block && block[1] * block[2] > 1) {
        ferry_text_printf(&text, ", block = (%u, %u, %u)", block[0], block[1], block[2]);
    } else if (block) {
        ferry_text_printf(&text, ", block = %u", block[0]);
    }
    if (source->max_threads && source->min_blocks) {
        ferry_text_printf(&text, ", launch_bounds = (%u, %u)", source->max_threads,
                          source->min_blocks);
    } else if (source->max_threads) {
        ferry_text_printf(&text, ", launch_bounds = %u", source->max_threads);
    }
    return ferry_rs_keep(&text);
}

/* Lowers the kernel at its present level. */
static bool attempt(ferry_port_function *context, translation *result, size_t generic_float)
{
    ferry_port_unit *unit = context->unit;
    unit->attempt = (ferry_port_attempt){unit->item_count, .generic_float = generic_float};
    context->kernel = result->kernel;
    ferry_port_function *function = ferry_port_function_new(context, result->kernel->function);
    if (function->body) {
        ferry_port_lower(function, false);
    } else {
        ferry_port_refuse(function, NULL, "a kernel that no source defines");
    }
    result->function = unit->attempt.has_failed ? NULL : function->item;
    if (result->function) {
        result->arguments = ferry_port_generic_arguments(function, NULL);
        result->options = options_of(function);
        result->text = ferry_rs_print(function->item);
    } else {
        ferry_port_items_discard(unit, unit->attempt.first_item);
    }
    result->attempt = unit->attempt;
    return result->function != NULL;
}

/* A kernel that is given as a stub has only the text of its reason, so the place is found again. */
static ferry_cxx_place place_of_refusal(ferry_port_function context,
                                        const ferry_port_kernel *kernel, ferry_port_note reason)
{
    ferry_port_kernel copy = *kernel;
    translation trial = {.kernel = &copy};
    size_t first_item = context.unit->item_count;
    for (copy.caution = FERRY_PORT_INFERRED;
         copy.caution < FERRY_PORT_STUB && !attempt(&context, &trial, 0);) {
        copy.caution = trial.attempt.next_level;
    }
    ferry_port_items_discard(context.unit, first_item);
    return !trial.function && strcmp(trial.attempt.reason.text, reason.text) == 0
               ? trial.attempt.reason.place
               : reason.place;
}

static void translate_kernel(ferry_port_function *context, translation *result,
                             ferry_port_crate *crate)
{
    ferry_port_kernel *kernel = result->kernel;
    ferry_port_note reason = {FERRY_PORT_NOTE_STUB, kernel->function->place,
                              kernel->caution_reason ? kernel->caution_reason
                                                     : "a translation that does not build"};
    if (kernel->caution == FERRY_PORT_STUB) {
        reason.place = place_of_refusal(*context, kernel, reason);
    }
    while (kernel->caution < FERRY_PORT_STUB && !attempt(context, result, 0)) {
        reason = result->attempt.reason;
        ferry_port_caution next = result->attempt.next_level;
        if (next >= FERRY_PORT_RAW &&
            ferry_port_external_rescue(context->tree, kernel, reason.place,
                                       next == FERRY_PORT_STUB)) {
            continue;
        }
        kernel->caution = result->attempt.next_level;
        kernel->caution_reason = ferry_port_crate_keep(crate, reason.text);
    }
    ferry_port_attempt *found = &result->attempt;
    if (!result->function) {
        *found = (ferry_port_attempt){.track = FERRY_PORT_TRACK_STUB};
        *FERRY_RS_APPEND(found->notes, found->note_count) = reason;
    } else if (result->function->unsafe_reason) {
        found->track = FERRY_PORT_TRACK_RAW;
        reason.kind = FERRY_PORT_NOTE_UNSAFE;
        *FERRY_RS_APPEND(found->notes, found->note_count) = reason;
    }
}

static bool is_float(const ferry_cxx_template_argument *argument)
{
    return !argument->value.kind && argument->type && argument->type->kind == FERRY_CXX_TYPE_FLOAT;
}

/* The size of the template's floats, if it has some and they are of one type; or 0. */
static size_t float_argument(const ferry_cxx_decl *function)
{
    size_t sizes = 0;
    for (size_t i = 0; i < function->template_argument_count; i++) {
        const ferry_cxx_template_argument *argument = &function->template_arguments[i];
        sizes |= is_float(argument) ? argument->type->size : 0;
    }
    return sizes == 4 || sizes == 8 ? sizes : 0;
}

static bool are_instances(const translation *a, const translation *b)
{
    const char *pattern = a->kernel->function->pattern;
    return a == b || (pattern && ferry_same_text(pattern, b->kernel->function->pattern));
}

/* Whether they are instances whose types differ only as float and double do. */
static bool are_siblings(const translation *a, const translation *b)
{
    const ferry_cxx_decl *one = a->kernel->function, *other = b->kernel->function;
    bool are = are_instances(a, b) && float_argument(one) && float_argument(other) &&
               one->template_argument_count == other->template_argument_count;
    for (size_t i = 0; are && i < one->template_argument_count; i++) {
        const ferry_cxx_template_argument *x = &one->template_arguments[i],
                                          *y = &other->template_arguments[i];
        are = x->value.kind || (is_float(x) && is_float(y)) ||
              ferry_same_text(x->spelling, y->spelling);
    }
    return are;
}

/* Whether the text does with T only what `Real` allows. */
static bool suits_real(const char *text)
{
    static const char *const unfit[] = {"T::MAX", "T::MIN",  "T::EPSILON", "T::INFINITY", "T::NAN",
                                        "Round",  "to_bits", "fast::",     "printf!",     "raw::"};
    for (size_t i = 0; i < FERRY_COUNT_OF(unfit); i++) {
        if (strstr(text, unfit[i])) {
            return false;
        }
    }
    return true;
}

/* Translates the instances of a template for float and double with T for that type. They can be one
 * function if that gives one text, since no other float can then have been taken for T. */
static void translate_generically(ferry_port_function *context, translation *all, size_t first,
                                  size_t count)
{
    size_t sizes = 0, first_item = context->unit->item_count;
    bool fits = true;
    for (size_t i = first; i < count; i++) {
        if (are_siblings(&all[first], &all[i])) {
            sizes |= float_argument(all[i].kernel->function);
            fits &= all[i].kernel->caution == FERRY_PORT_INFERRED;
        }
    }
    fits &= sizes == (4 | 8);
    for (size_t i = first; fits && i < count; i++) {
        fits = !are_siblings(&all[first], &all[i]) ||
               (attempt(context, &all[i], float_argument(all[i].kernel->function)) &&
                strcmp(all[i].text, all[first].text) == 0 && suits_real(all[i].text));
    }
    for (size_t i = first_item; fits && i < context->unit->item_count; i++) {
        fits = suits_real(context->unit->items[i]->text);
    }
    for (size_t i = first; !fits && i < count; i++) {
        all[i].function = are_siblings(&all[first], &all[i]) ? NULL : all[i].function;
    }
    if (!fits) {
        ferry_port_items_discard(context->unit, first_item);
    }
}

/* Translates the instances from `first` on that have no translation yet, and joins those whose
 * types are all that differs. If that joins none, or with `needs_all` not all, it leaves no trace.
 */
static bool unify_instances(ferry_port_function *context, translation *all, size_t first,
                            size_t count, bool needs_all)
{
    size_t first_item = context->unit->item_count, found = 0;
    translation **chosen = ferry_rs_alloc(count, sizeof *chosen);
    for (size_t i = first; i < count; i++) {
        if (!all[i].function && are_instances(&all[first], &all[i]) &&
            all[i].kernel->caution == FERRY_PORT_INFERRED &&
            !ferry_port_closure_of(all[i].kernel->function)) {
            chosen[found++] = &all[i];
        }
    }
    ferry_generic_instance *instances = ferry_rs_alloc(found + 1, sizeof *instances);
    size_t lowered = 0;
    for (size_t i = 0; found > 1 && i < found; i++) {
        translation *one = chosen[i];
        if (attempt(context, one, 0)) {
            chosen[lowered] = one;
            instances[lowered++] =
                (ferry_generic_instance){one->kernel->function, one->function, one->arguments};
        }
    }
    bool joins = ferry_generic_unify(context, instances, lowered, first_item, needs_all);
    for (size_t i = 0; i < lowered; i++) {
        chosen[i]->is_unified = joins && instances[i].function != chosen[i]->function;
        chosen[i]->function = joins ? instances[i].function : NULL;
        chosen[i]->text = ferry_rs_print(instances[i].function);
        chosen[i]->arguments = instances[i].arguments;
    }
    if (!joins) {
        ferry_port_items_discard(context->unit, first_item);
    }
    return joins;
}

/* `Real` has the maths functions, so it comes first, unless there are other types to take in. */
static void translate_instances(ferry_port_function *context, translation *all, size_t first,
                                size_t count)
{
    bool has_others = false;
    for (size_t i = 0; i < count; i++) {
        if (i < first && are_instances(&all[first], &all[i])) {
            return;
        }
        has_others |= are_instances(&all[first], &all[i]) && !are_siblings(&all[first], &all[i]);
    }
    if (has_others && unify_instances(context, all, first, count, true)) {
        return;
    }
    for (size_t i = first; i < count; i++) {
        if (!all[i].function && are_instances(&all[first], &all[i])) {
            translate_generically(context, all, i, count);
        }
    }
    unify_instances(context, all, first, count, false);
}

/* A kernel that runs a lambda is named after the function that the lambda is in. */
static const char *cpp_name(const ferry_cxx_tree *tree, const ferry_cxx_decl *function)
{
    const ferry_cxx_decl *closure = ferry_port_closure_of(function);
    const char *name = closure ? ferry_port_lambda_name(tree, closure, true) : NULL;
    return name ? name : ferry_port_instance_name(function, true);
}

static ferry_port_item *new_item(ferry_port_unit *unit, const translation *from, const char *cpp,
                                 const char *purpose)
{
    const ferry_cxx_decl *function = from->kernel->function;
    ferry_port_item model = {.kind = from->function ? FERRY_PORT_ITEM_KERNEL : FERRY_PORT_ITEM_STUB,
                             .name = ferry_port_spell(cpp, FERRY_CASE_SNAKE),
                             .place = function->place};
    const ferry_cxx_decl *closure = ferry_port_closure_of(function);
    model.place = closure ? closure->place : model.place;
    return ferry_port_item_add(unit, ferry_rs_text("%s %p", purpose, (const void *)from), model,
                               NULL);
}

static const char *replaces_option(const ferry_port_kernel *kernel)
{
    return !kernel->replaces || strcmp(kernel->replaces, kernel->name) == 0
               ? ""
               : ferry_rs_text(", replaces = %s", ferry_port_quote(kernel->replaces));
}

static const char *stub_text(const ferry_cxx_tree *tree, const translation *stub)
{
    const ferry_port_note *why = &stub->attempt.notes[0];
    const ferry_cxx_decl *function = stub->kernel->function;
    const char *file = why->place.file ? why->place.file : "";
    const char *head = ferry_rs_text(
        "TODO: port `%s` by hand. Until then the C++ kernel runs.\n%s:%u: cannot translate %s.",
        stub->kernel->replaces ? stub->kernel->replaces : function->name,
        strrchr(file, '/') ? strrchr(file, '/') + 1 : file, why->place.line, why->text);
    ferry_text text = {0};
    const ferry_cxx_decl *closure = ferry_port_closure_of(function);
    const ferry_cxx_decl *sources[] = {function,
                                       closure ? ferry_port_call_operator(tree, closure) : NULL};
    for (size_t i = 0; i < FERRY_COUNT_OF(sources); i++) {
        head = sources[i] && sources[i]->text ? ferry_rs_text("%s\n\n%s", head, sources[i]->text)
                                              : head;
    }
    ferry_rs_print_comment(&text, head, false);
    return ferry_rs_keep(&text);
}

/* Each of the options is behind a comma, and an instance is on a line of its own. rustfmt neither
 * joins nor breaks those lines. */
static const char *kernel_attribute(const char *options, bool defaults_to_rest)
{
    const char *first = options + strspn(options, ", \n");
    const char *rest = !defaults_to_rest ? "" : *first ? ", len = rest" : "len = rest";
    const char *line =
        *first || *rest ? ferry_rs_text("#[kernel(%s%s)]", first, rest) : "#[kernel]";
    if (!strchr(options, '\n') || (!strchr(first, '\n') && strlen(line) <= LINE_WIDTH)) {
        return line;
    }
    return ferry_rs_text("#[kernel(\n    %s%s\n)]", first, *rest ? ",\n    len = rest" : "");
}

static void define_kernel(ferry_port_item *item, const translation *from, const char *options)
{
    ferry_rs *kernel = from->function;
    kernel->attributes = ferry_rs_join(kernel_attribute(options, ferry_port_gather_lengths(kernel)),
                                       ferry_port_gather_variables(kernel));
    ferry_port_item_define(item, ferry_rs_print(kernel));
}

/* Gives an item to the kernel `first`, and to the later instances that have the same text. */
static void make_item(const ferry_port_function *context, translation *all, size_t first,
                      size_t count, ferry_port_item **items)
{
    ferry_port_unit *unit = context->unit;
    translation *leader = &all[first];
    const ferry_cxx_decl *function = leader->kernel->function;
    if (!leader->function || !leader->arguments) {
        items[first] = new_item(unit, leader, cpp_name(context->tree, function), "kernel");
        leader->kernel->name = items[first]->name;
        if (leader->function) {
            define_kernel(items[first], leader,
                          ferry_rs_text("%s%s", replaces_option(leader->kernel), leader->options));
        } else {
            ferry_port_item_define(items[first], stub_text(context->tree, leader));
        }
        return;
    }
    bool is_only_text = true;
    for (size_t i = 0; i < count; i++) {
        is_only_text &=
            !are_instances(leader, &all[i]) || ferry_same_text(all[i].text, leader->text);
    }
    const char *name = is_only_text || leader->attempt.generic_float || leader->is_unified
                           ? function->name
                           : ferry_port_instance_name(function, false);
    ferry_port_item *item = new_item(unit, leader, name, "kernel");
    ferry_text options = {0};
    for (size_t i = first; i < count; i++) {
        if (all[i].function && are_instances(leader, &all[i]) &&
            strcmp(all[i].text, leader->text) == 0) {
            ferry_port_kernel *kernel = all[i].kernel;
            items[i] = item;
            kernel->name =
                new_item(unit, &all[i], cpp_name(context->tree, kernel->function), "instance")
                    ->name;
            ferry_text_printf(&options, ",\n    instance(%s = <%s>%s%s)", kernel->name,
                              all[i].arguments, replaces_option(kernel), all[i].options);
        }
    }
    define_kernel(item, leader, ferry_rs_keep(&options));
}

static void publish(const translation *result, ferry_port_crate *crate)
{
    ferry_port_kernel *kernel = result->kernel;
    kernel->name = ferry_port_crate_keep(crate, kernel->name);
    kernel->track = result->attempt.track;
    kernel->note_count = result->attempt.note_count;
    kernel->notes = ferry_arena_alloc(&crate->arena, kernel->note_count + 1, sizeof *kernel->notes);
    for (size_t i = 0; i < kernel->note_count; i++) {
        kernel->notes[i] = result->attempt.notes[i];
        kernel->notes[i].text = ferry_port_crate_keep(crate, kernel->notes[i].text);
    }
}

void ferry_port_translate(ferry_cxx_tree *tree, ferry_port_kernel *kernels, size_t count,
                          ferry_port_crate *crate)
{
    *crate = (ferry_port_crate){0};
    ferry_port_rewrite_puns(tree);
    ferry_port_rewrite_addresses(tree);
    ferry_port_rewrite_choices(tree);
    ferry_port_half_rewrite(tree);
    ferry_port_tensor_rewrite(tree);
    ferry_port_unit unit = {0};
    ferry_port_function context = {.tree = tree, .unit = &unit};
    translation *all = ferry_rs_alloc(count + 1, sizeof *all);
    ferry_port_item **items = ferry_rs_alloc(count + 1, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        all[i].kernel = &kernels[i];
        ferry_port_merge_functor(tree, kernels[i].function);
        ferry_port_make_calls_direct(tree, kernels[i].function);
        ferry_threads_find_block(tree, &kernels[i]);
    }
    ferry_port_rewrite_tiles(tree);
    for (size_t i = 0; i < count; i++) {
        ferry_port_external_choose(tree, &kernels[i]);
    }
    ferry_port_rewrite_shared_addresses(tree);
    ferry_port_rewrite_copies(tree);
    for (size_t i = 0; i < count; i++) {
        translate_instances(&context, all, i, count);
        if (!all[i].function) {
            translate_kernel(&context, &all[i], crate);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!items[i]) {
            make_item(&context, all, i, count, items);
        }
        publish(&all[i], crate);
    }
    ferry_port_write_modules(&unit, kernels, items, count, crate);
    ferry_hashmap_free(&unit.by_key);
    ferry_hashmap_free(&unit.by_name);
    ferry_hashmap_free(&unit.field_names);
    ferry_rs_release();
}

void ferry_port_crate_free(ferry_port_crate *crate)
{
    ferry_arena_free(&crate->arena);
    *crate = (ferry_port_crate){0};
}
