/* Variables, the kernel's struct, its helpers and lambdas, and the kernel itself. */
#include "random_cuda/generator.h"

#include <string.h>

enum {
    FIRST_FORM = 200,
    RESULTS = 12 /* of each kind, for each thread; as in program.cuh */
};

static const char *value_for(type of, unsigned depth)
{
    return whole(fit(any(depth), of));
}

/* Braces allow no narrowing. */
static const char *list_of(type of, unsigned count)
{
    const char *list = "";
    for (unsigned i = 0; i < count; i++) {
        expression value = any(pick(2));
        list =
            text("%s%s%s", list, i ? ", " : "", whole(value.type == of ? value : cast(value, of)));
    }
    return text("{%s}", list);
}

void write_scalar(void)
{
    const char *name = new_name("v");
    expression value = any(1 + pick(3));
    unsigned kind = pick(10);
    type of = kind == 0 ? value.type : pick_type();
    const char *spelling = kind == 0 ? "auto" : spell(of);
    const char *start = whole(fit(value, of));
    if (kind == 1) {
        line("%s %s;", spelling, name);
        const char *test = whole(condition(1));
        line("if (%s) %s = %s; else %s = %s;", test, name, start, name, value_for(of, 1));
    } else {
        line("%s%s %s = %s;", kind == 2 ? "const " : "", spelling, name, start);
    }
    declare(name, of)->is_const = kind == 2;
}

static void write_tally(void)
{
    const char *name = new_name("count");
    line("int %s = %u;", name, pick(3));
    variable *made = declare(name, INT);
    made->is_tally = true;
    made->bits = TALLY_BITS;
}

static void write_array(void)
{
    const char *name = new_name("a");
    type of = pick_type();
    unsigned length = 2 + pick(3);
    const char *spelling = spell(of), *list = list_of(of, one_in(3) ? pick(length) : length);
    if (one_in(5)) {
        line("%s m%s[2][%u] = {%s};", spelling, name, length, list);
        declare(text("m%s[0][", name), of)->length = length;
        declare(text("m%s[1][", name), of)->length = length;
    } else {
        line("%s %s[%u] = %s;", spelling, name, length, list);
        declare(text("%s[", name), of)->length = length;
    }
}

static bool is_no_tally(const variable *candidate, type unused)
{
    (void)unused;
    return !candidate->is_tally;
}

/* Pointers that move, and that are chosen at run time. */
static void write_cursor(const variable *array)
{
    const char *name = new_name("p"), *of = types[array->type].name;
    const char *qualifier = array->is_const ? "const " : "";
    const variable *other = pick_variable(is_array, array->type, !array->is_const);
    const char *test = whole(condition(1));
    if (one_in(2)) {
        line("%s%s *%s = (%s) ? &%s0] : &%s0];", qualifier, of, name, test, array->text,
             other->text);
    } else {
        line("%s%s *%s = &%s0];", qualifier, of, name, array->text);
    }
    const char *value = new_name("v");
    line(one_in(2) ? "%s %s = *%s++;" : "%s %s = *++%s;", of, value, name);
    if (one_in(2)) {
        line("if (%s) %s--;", whole(condition(1)), name);
    }
    declare(value, array->type);
    declare(text("*%s", name), array->type)->is_const = array->is_const;
}

/* A reference or a pointer to what is in scope. */
static void write_alias(void)
{
    const variable *target = pick_variable(is_no_tally, INT, !one_in(3));
    if (!target || (!target->length && target->is_fixed)) {
        write_scalar();
        return;
    }
    if (target->length && one_in(3)) {
        write_cursor(target);
        return;
    }
    const char *name = new_name("p"), *qualifier = target->is_const ? "const " : "";
    const char *spelling = spell(target->type);
    variable alias = *target;
    alias.length = 0;
    if (target->length > 2 && one_in(2)) {
        line("%s%s *%s = &%s0] + 1;", qualifier, spelling, name, target->text);
        alias.text = text("%s[", name);
        alias.length = target->length - 1;
    } else if (one_in(3)) {
        line("%s%s *%s = &%s;", qualifier, spelling, name, whole(place(target, 2)));
        alias.text = text("*%s", name);
    } else {
        line("%s%s &%s = %s;", qualifier, spelling, name, whole(place(target, 2)));
        alias.text = name;
    }
    *declare(alias.text, alias.type) = alias;
}

static void declare_fields(const char *prefix, bool is_const)
{
    for (const variable *field = self.fields; field < self.fields + self.field_count; field++) {
        variable *made =
            declare(text("%s%s%s", prefix, field->text, field->length ? "[" : ""), field->type);
        made->length = field->length;
        made->is_const = is_const;
    }
}

static void declare_record(const char *name, bool is_const)
{
    self.records[self.scope.records++] = (variable){.text = name, .is_const = is_const};
    declare_fields(text("%s.", name), is_const);
}

static void write_record(void)
{
    if (!self.field_count) {
        write_scalar();
        return;
    }
    const char *name = new_name("s"), *list = "";
    const variable *other = pick_record(false);
    for (unsigned i = 0, count = self.field_count - one_in(4); i < count; i++) {
        const char *values = list_of(self.fields[i].type, self.fields[i].length ? 2 : 1);
        list = self.fields[i].length ? text("%s%s, ", list, values)
                                     : text("%s%.*s, ", list, (int)strlen(values) - 2, values + 1);
    }
    if (other && one_in(2)) {
        line("%s_state %s = %s;", self.name, name, other->text);
    } else {
        line("%s_state %s = {%s};", self.name, name, list);
    }
    declare_record(name, false);
}

static const char *declare_parameter(callee *made, unsigned index)
{
    const char *name = new_name("x");
    passing way = one_in(2) ? BY_VALUE : pick(AS_RECORD + 1);
    way = way == AS_RECORD && (!self.field_count || made->is_method) ? BY_REFERENCE : way;
    type of = way >= BY_REFERENCE && !one_in(4) ? (type[]){INT, UNSIGNED, FLOAT, DOUBLE}[pick(4)]
                                                : pick_type();
    made->parameters[index] = of;
    made->passings[index] = way;
    if (way == AS_RECORD) {
        bool is_copy = one_in(3), is_const = !is_copy && !made->changes_record;
        declare_record(name, is_const);
        return text("%s%s_state %s%s", is_const ? "const " : "", self.name, is_copy ? "" : "&",
                    name);
    }
    variable *parameter = declare(text(way == BY_POINTER ? "*%s"
                                       : way == AS_ARRAY ? "%s["
                                                         : "%s",
                                       name),
                                  of);
    parameter->is_const = way == BY_CONST_REFERENCE || way == AS_ARRAY;
    parameter->length = way == AS_ARRAY ? 2 : 0;
    made->has_default = way == BY_VALUE && index + 1 == made->count && one_in(3);
    return text("%s%s %s%s%s", parameter->is_const ? "const " : "", spell(of),
                way == BY_VALUE     ? ""
                : way >= BY_POINTER ? "*"
                                    : "&",
                name,
                !made->has_default ? ""
                : is_real(of)      ? " = 0.1"
                                   : " = -3");
}

static const char *declare_parameters(callee *made)
{
    const char *list = "";
    made->result = pick_type();
    made->is_void = one_in(5);
    made->count = 1 + pick(MOST_PARAMETERS);
    for (unsigned i = 0; i < made->count; i++) {
        list = text("%s%s%s", list, i ? ", " : "", declare_parameter(made, i));
    }
    return list;
}

static void write_function_body(const callee *made, unsigned count, unsigned depth)
{
    const callee *function = self.function;
    const char *label = self.label;
    self.label = NULL;
    bool could_break = self.can_break, could_continue = self.can_continue;
    self.function = made;
    self.can_break = self.can_continue = false;
    write_statements(count + made->is_void, depth);
    if (!made->is_void) {
        write_return();
    }
    self.label = label;
    self.function = function;
    self.can_break = could_break;
    self.can_continue = could_continue;
}

static void write_function(bool is_method)
{
    static const char *const qualifiers[] = {"", "inline ", "__forceinline__ ", "__noinline__ "};
    scope outer = self.scope;
    callee made = {.name = new_name(is_method ? "method" : text("%s_helper", self.name)),
                   .is_method = is_method,
                   .changes_record = one_in(2)};
    if (is_method) {
        declare_fields(one_in(4) ? "this->" : "", !made.changes_record);
    }
    const char *list = declare_parameters(&made);
    const char *result = made.is_void ? "void" : spell(made.result);
    line("__device__ %s%s %s(%s)%s {", qualifiers[pick(4)], result, made.name, list,
         is_method && !made.changes_record ? " const" : "");
    write_function_body(&made, pick(3), 1);
    line("}");
    self.scope = outer;
    self.callees[self.scope.callees++] = made;
}

static void write_lambda(void)
{
    if (self.function || self.scope.callees > 8) {
        write_scalar();
        return;
    }
    scope outer = self.scope;
    variable variables[FERRY_COUNT_OF(self.variables)], records[FERRY_COUNT_OF(self.records)];
    memcpy(variables, self.variables, sizeof variables);
    memcpy(records, self.records, sizeof records);
    bool by_value = one_in(2);
    for (size_t i = 0; i < outer.variables; i++) {
        self.variables[i].is_const |= by_value || self.variables[i].is_tally;
    }
    for (size_t i = 0; i < outer.records; i++) {
        self.records[i].is_const |= by_value;
    }
    callee made = {.name = new_name("lambda"), .result = pick_type(), .count = 1};
    const char *parameter = new_name("x");
    made.parameters[0] = pick_type();
    declare(parameter, made.parameters[0]);
    line("auto %s = [%s](%s %s) -> %s {", made.name, by_value ? "=" : "&",
         types[made.parameters[0]].name, parameter, types[made.result].name);
    write_function_body(&made, pick(2), 1);
    line("};");
    self.scope = outer;
    memcpy(self.variables, variables, sizeof variables);
    memcpy(self.records, records, sizeof records);
    self.callees[self.scope.callees++] = made;
}

void write_declaration(unsigned depth)
{
    static void (*const forms[])(void) = {write_scalar, write_scalar, write_tally,  write_array,
                                          write_array,  write_alias,  write_record, write_lambda};
    unsigned row = pick(FERRY_COUNT_OF(forms) - !depth);
    forms[has_form(FIRST_FORM + row) ? row : 0]();
}

static void write_struct(void)
{
    line("struct %s_state {", self.name);
    for (unsigned count = 2 + pick(MOST_FIELDS - 1); self.field_count < count;) {
        variable *field = &self.fields[self.field_count++];
        field->text = new_name("f");
        field->type = pick_type();
        field->length = one_in(4) ? 2 : 0;
        line("%s %s%s;", spell(field->type), field->text, field->length ? "[2]" : "");
    }
    if (one_in(2)) {
        write_function(true);
    }
    line("};");
}

static void declare_arguments(void)
{
    static const variable given[] = {{"i", INT, .length = 0},
                                     {"threadIdx.x", UNSIGNED, .length = 0},
                                     {"small", SHORT, .length = 0},
                                     {"scale", FLOAT, .length = 0},
                                     {"longs[i + ", LONG_LONG, .length = 2},
                                     {"doubles[i + ", DOUBLE, .length = 4},
                                     {"ints[i + ", INT, .length = 4},
                                     {"floats[i + ", FLOAT, .length = 4}};
    declare("seed", UNSIGNED);
    declare("bytes[i]", UNSIGNED_CHAR);
    declare("pairs[2 * i + ", INT)->length = 2;
    for (size_t i = 0; i < FERRY_COUNT_OF(given); i++) {
        variable *made = declare(given[i].text, given[i].type);
        made->length = given[i].length;
        made->is_const = made->is_fixed = true;
        made->is_input = made->length || is_real(made->type);
    }
}

/* So that few helpers go unused. */
static void write_calls(void)
{
    for (size_t tries = self.scope.callees; tries > 0; tries--) {
        expression call = own_call(2, true);
        if (call.text) {
            const char *name = new_name("v");
            line("auto %s = %s;", name, whole(call));
            declare(name, call.type);
        }
    }
}

/* Each variable goes to an element of its own, so a difference names it. */
static void write_results(size_t first)
{
    unsigned counts[2] = {1, 0}; /* of integers, and of floats */
    line("Results kept = {{seed}};");
    for (const variable *one = self.variables + first; one < self.variables + self.scope.variables;
         one++) {
        bool real = is_real(one->type);
        for (unsigned i = 0; i < (one->length ? one->length : 1) && counts[real] < RESULTS; i++) {
            const char *value = one->length ? text("%s%u]", one->text, i) : one->text;
            line(real ? "kept.reals[%u] = plain(%s);" : "kept.wholes[%u] = %s;", counts[real]++,
                 value);
        }
    }
    line("results[i] = kept;");
}

void write_kernel(void)
{
    if (one_in(3)) {
        write_struct();
    }
    for (unsigned count = pick(3); count > 0; count--) {
        write_function(false);
    }
    line("__global__ void %s(PARAMETERS) {", self.name);
    line("const int i = blockIdx.x * blockDim.x + threadIdx.x;");
    line("if (i >= n) return;");
    declare_arguments();
    size_t first = self.scope.variables;
    write_scalar();
    for (unsigned count = 1 + pick(3); count > 0; count--) {
        write_declaration(0);
    }
    if (self.field_count) {
        write_record();
    }
    write_statements(2 + pick(4), 2);
    write_calls();
    write_results(first);
    line("}");
}
