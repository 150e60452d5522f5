/* Sorts the instances into sets that can be one function each. */
#include "port/generic/unifier.h"

typedef struct {
    ferry_generic_instance **members;
    size_t count;
    ferry_generic_unifier unifier; /* after its first run, if there are several members */
} instance_set;

/* The one function for the set's members. */
static ferry_rs *run(const instance_set *set, ferry_generic_unifier *unifier,
                     ferry_generic_scope *scope)
{
    ferry_rs **functions = ferry_rs_alloc(set->count, sizeof *functions);
    const ferry_cxx_decl **sources = ferry_rs_alloc(set->count, sizeof *sources);
    for (size_t i = 0; i < set->count; i++) {
        functions[i] = set->members[i]->function;
        sources[i] = set->members[i]->source;
    }
    *scope = (ferry_generic_scope){.sources = sources};
    return ferry_generic_function(unifier, functions, scope);
}

static bool join(ferry_port_function *context, instance_set *set, ferry_generic_instance *instance)
{
    *FERRY_RS_APPEND(set->members, set->count) = instance;
    ferry_generic_unifier unifier = {.context = context, .count = set->count};
    ferry_generic_scope scope;
    run(set, &unifier, &scope);
    if (unifier.has_failed) {
        set->count--;
    } else {
        set->unifier = unifier;
    }
    return !unifier.has_failed;
}

/* This frees their names for the generic functions. */
static void discard_replaced(ferry_port_unit *unit, const instance_set *sets, size_t count,
                             size_t first_item)
{
    ferry_generic_items alone = {0};
    for (size_t i = 0; i < count; i++) {
        if (sets[i].count == 1) {
            ferry_generic_keep_callees(&alone, sets[i].members[0]->function);
        }
    }
    for (size_t index = unit->item_count; index-- > first_item;) {
        const ferry_port_item *item = unit->items[index];
        bool is_replaced = false, is_kept = ferry_generic_contains(&alone, item);
        for (size_t i = 0; i < count; i++) {
            is_replaced |= ferry_generic_contains(&sets[i].unifier.replaced, item);
            is_kept |= ferry_generic_contains(&sets[i].unifier.kept, item);
        }
        if (is_replaced && !is_kept) {
            ferry_port_item_discard(unit, index);
        }
    }
}

static void commit(instance_set *set)
{
    ferry_generic_scope scope;
    set->unifier.commits = true;
    ferry_rs *function = run(set, &set->unifier, &scope);
    for (size_t i = 0; i < set->count; i++) {
        ferry_generic_instance *instance = set->members[i];
        const char *types = NULL;
        for (size_t k = 0; k < scope.use_count; k++) {
            types = ferry_generic_join(types, scope.uses[k].parameter->arguments[i]);
        }
        const char *arguments = ferry_generic_join(types, instance->arguments);
        instance->function = function;
        instance->arguments = arguments ? arguments : "";
    }
}

bool ferry_generic_unify(ferry_port_function *context, ferry_generic_instance *instances,
                         size_t count, size_t first_item, bool needs_all)
{
    instance_set *sets = ferry_rs_alloc(count + 1, sizeof *sets);
    size_t set_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < set_count && !join(context, &sets[at], &instances[i])) {
            at++;
        }
        if (at == set_count) {
            *FERRY_RS_APPEND(sets[at].members, sets[at].count) = &instances[i];
            set_count++;
        }
    }
    if (set_count == count || (needs_all && set_count > 1)) {
        return false;
    }
    discard_replaced(context->unit, sets, set_count, first_item);
    for (size_t i = 0; i < set_count; i++) {
        if (sets[i].count > 1) {
            commit(&sets[i]);
        }
    }
    return true;
}
