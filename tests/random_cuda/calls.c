/* Calls: of CUDA's overloaded functions, of program.cuh's, and of the kernel's own. */
#include "random_cuda/generator.h"

static const expression nothing;

static expression call1(const char *name, expression a, type result)
{
    return primary(text("%s(%s)", name, whole(a)), result);
}

static expression call2(const char *name, expression a, expression b, type result)
{
    return primary(text("%s(%s, %s)", name, whole(a), whole(b)), result);
}

static expression of_type(expression given, type wanted)
{
    return given.type == wanted ? given : cast(given, wanted);
}

/* <cmath> takes an integer as a double. */
static type as_real(type of)
{
    return of == FLOAT ? FLOAT : DOUBLE;
}

/* There is an overload for each pair of types of one rank. */
static expression extreme(expression a, expression b)
{
    type first = common_type(a.type, INT), second = common_type(b.type, INT);
    if ((first - INT) / 2 != (second - INT) / 2) {
        second = INT + (first - INT) / 2 * 2 + pick(2);
        b = cast(b, second);
    }
    return call2(one_in(2) ? "min" : "max", a, b, common_type(first, second));
}

static bool is_input(const variable *candidate, type unused)
{
    (void)unused;
    return candidate->is_input;
}

/* A compiler may work these out for a constant, and round them otherwise than the GPU does. */
static expression inexact_call(expression other)
{
    const variable *input = pick_variable(is_input, INT, false);
    if (!input) {
        return nothing;
    }
    expression x = place(input, 0);
    if (one_in(2)) {
        return call2("pow", x, other, as_real(x.type) == FLOAT ? as_real(other.type) : DOUBLE);
    }
    return one_in(2) ? call1("exp", x, as_real(x.type)) : call1("logf", x, FLOAT);
}

expression library_call(unsigned depth)
{
    static const char *const exact[] = {"sqrt", "fabs", "floor", "ceil", "round", "rint", "trunc"};
    expression a = any(depth - 1);
    expression b = any(pick(depth));
    const char *name = exact[pick(FERRY_COUNT_OF(exact))];
    type real = as_real(a.type) == FLOAT ? as_real(b.type) : DOUBLE;
    switch (pick(12)) {
    case 0:
    case 1:
        return call1(name, a, as_real(a.type));
    case 2:
        return call1(text("%sf", name), a, FLOAT);
    case 3:
        return call2(one_in(2) ? "fmin" : "fmax", a, b, real);
    case 4:
        return call2(one_in(2) ? "fminf" : "fmaxf", a, b, FLOAT);
    case 5:
        a = is_real(a.type) ? a : narrow(a, 30);
        a = types[common_type(a.type, INT)].is_signed ? a : cast(a, LONG);
        return call1("abs", a, common_type(a.type, INT));
    case 6:
        return call1(one_in(2) ? "__popc" : "__clz", fit(a, UNSIGNED_SHORT), INT);
    case 7:
        return call1(one_in(2) ? "isnan" : "isinf", of_type(a, as_real(a.type)), BOOL);
    case 8:
        return inexact_call(a);
    default:
        return extreme(a, b);
    }
}

/* An lvalue that a function may change. */
static expression changed(type of)
{
    const variable *found = pick_variable(is_plain, of, true);
    return found ? place(found, pick(2)) : nothing;
}

/* The other operand may read the state, before or after. */
static expression next_call(expression other)
{
    expression state = changed(UNSIGNED);
    if (!state.text) {
        return nothing;
    }
    expression next = call1("next", state, UNSIGNED);
    other = one_in(2) ? state : one_in(2) ? next : of_type(other, UNSIGNED);
    bool is_first = one_in(2);
    expression a = is_first ? next : other, b = is_first ? other : next;
    return one_in(2) ? binary(a, "-", b) : call2("lesser", a, b, UNSIGNED);
}

expression shared_call(unsigned depth)
{
    expression a = any(depth - 1);
    expression b = any(pick(depth));
    switch (pick(9)) {
    case 0:
    case 1:
        return call1("overloaded", a, INT);
    case 2:
        return call1("halved", a, a.type);
    case 3:
        return call2("lesser", a, of_type(b, a.type), a.type);
    case 4:
        a = of_type(a, as_real(a.type));
        return call1(text("repeated<%u>", 1 + pick(3)), a, a.type);
    case 5:
        return call2("LARGER", a, b, a.type == b.type ? a.type : common_type(a.type, b.type));
    case 6:
        return call1("SQUARE", of_type(a, FLOAT), FLOAT);
    case 7:
        a = of_type(a, FLOAT);
        b = of_type(b, DOUBLE);
        return primary(text("(Pair{%s, %s} * 0.3).dot()", whole(a), whole(b)), DOUBLE);
    default:
        return next_call(a);
    }
}

/* NULL if nothing in scope will do. */
static const char *argument(const callee *function, unsigned index, unsigned depth)
{
    type of = function->parameters[index];
    passing way = function->passings[index];
    if (way == AS_RECORD) {
        const variable *record = pick_record(function->changes_record);
        return record ? record->text : NULL;
    }
    if (way == AS_ARRAY) {
        const variable *array = pick_variable(is_array, of, false);
        return array ? text("&%s%u]", array->text, pick(array->length - 1)) : NULL;
    }
    if (way == BY_VALUE || way == BY_CONST_REFERENCE) {
        return whole(fit(any(pick(depth)), of));
    }
    const char *object = changed(of).text;
    return object && way == BY_POINTER ? text("&%s", object) : object;
}

/* Two references may be to one object. */
expression own_call(unsigned depth, bool needs_value)
{
    const callee *function = self.scope.callees ? &self.callees[pick(self.scope.callees)] : NULL;
    if (!function || (needs_value && function->is_void)) {
        return nothing;
    }
    const char *call = text("%s(", function->name);
    if (function->is_method) {
        const variable *object = pick_record(function->changes_record);
        if (!object) {
            return nothing;
        }
        call = text("%s.%s", object->text, call);
    }
    unsigned count = function->count - (function->has_default && one_in(2));
    for (unsigned i = 0; i < count; i++) {
        const char *given = argument(function, i, depth);
        if (!given) {
            return nothing;
        }
        call = text("%s%s%s", call, i ? ", " : "", given);
    }
    return primary(text("%s)", call), function->result);
}
