/* Loops of many shapes, none of which runs more than a dozen times. */
#include "random_cuda/generator.h"

#include <string.h>

enum {
    BOUND_BITS = 3
};

/* From 0 to 7. It may read what the body changes, and may have effects of its own. */
static const char *bound(void)
{
    if (one_in(3)) {
        return text("%u", 1 + pick(5));
    }
    return text("(%s)", whole(binary(integer(pick(2)), "&", primary("7", INT))));
}

static variable *declare_counter(const char *name, type of)
{
    variable *counter = declare(name, of);
    counter->is_const = true;
    counter->bits = types[of].is_signed && !is_real(of) ? BOUND_BITS + 2 : counter->bits;
    return counter;
}

static void write_body(unsigned depth)
{
    bool could_break = self.can_break, could_continue = self.can_continue;
    self.can_break = self.can_continue = true;
    write_block(depth - 1);
    self.can_break = could_break;
    self.can_continue = could_continue;
}

static void write_upward(const char *j, unsigned depth)
{
    type of = one_in(2) ? INT : CHAR + pick(TYPE_COUNT - CHAR);
    const char *name = spell(of), *end = bound();
    const char *test = one_in(4) ? "<=" : "<";
    const char *steps[] = {text("%s++", j), text("++%s", j), text("%s += 2", j),
                           text("%s = %s + 1", j, j)};
    unsigned start = pick(3);
    if (one_in(8)) {
        line("#pragma unroll%s", one_in(2) ? "" : " 2");
    }
    line("for (%s %s = %u; %s %s %s; %s) {", name, j, start, j, test, end, steps[pick(4)]);
    declare_counter(j, of);
    if (one_in(6)) {
        line("if (%s) %s++;", whole(condition(1)), j);
    }
    write_body(depth);
    line("}");
}

static void write_downward(const char *j, unsigned depth)
{
    const char *start = bound();
    unsigned kind = pick(4);
    if (kind == 0) {
        line("for (int %s = %s; %s >= 0; %s--) {", j, start, j, j);
    } else if (kind == 1) {
        line("for (int %s = %s; %s > -2; %s -= 3) {", j, start, j, j);
    } else if (kind == 2) {
        line("for (unsigned %s = %s; %s-- > 0;) {", j, start, j);
    } else {
        line("for (unsigned %s = %s; %s < 8; --%s) {", j, start, j, j);
    }
    declare_counter(j, kind < 2 ? INT : UNSIGNED);
    write_body(depth);
    line("}");
}

static void write_odd(const char *j, unsigned depth)
{
    const char *end = bound();
    unsigned kind = pick(5);
    if (kind == 0) {
        line("for (unsigned char %s = 253; %s != 2; %s++) {", j, j, j);
    } else if (kind == 1) {
        line("for (unsigned %s = 9 * %s; %s; %s >>= 1) {", j, end, j, j);
    } else if (kind == 2) {
        line("for (float %s = 0; %s < 0.2 * %s; %s += 0.3) {", j, j, end, j);
    } else if (kind == 3) {
        line("for (int %s = 0, %s_end = %s; %s < %s_end; %s++, %s_end--) {", j, j, end, j, j, j, j);
    } else {
        /* The comparison is unsigned, so it never runs. */
        line("for (int %s = -1; %s < 3u; %s++) {", j, j, j);
    }
    declare_counter(j, (type[]){UNSIGNED_CHAR, UNSIGNED, FLOAT, INT, INT}[kind]);
    write_body(depth);
    line("}");
}

static bool is_whole_array(const variable *candidate, type unused)
{
    (void)unused;
    return candidate->length && *candidate->text == 'a';
}

static void write_over_array(const char *j, unsigned depth)
{
    const variable *array = pick_variable(is_whole_array, INT, true);
    if (!array) {
        write_upward(j, depth);
        return;
    }
    const char *name = array->text, *of = spell(array->type);
    name = text("%.*s", (int)strlen(name) - 1, name);
    unsigned kind = pick(4);
    if (kind == 0) {
        line("for (%s %s : %s) {", of, j, name);
        declare(j, array->type);
    } else if (kind == 1) {
        line("for (auto &%s : %s) {", j, name);
        declare(j, array->type);
    } else if (kind == 2) {
        line("for (%s *%s = %s; %s != %s + %u; ++%s) {", of, j, name, j, name, array->length, j);
        declare(text("*%s", j), array->type);
    } else {
        line("for (int %s = 0; %s < %u; %s++) {", j, j, array->length, j);
        declare_counter(j, INT);
        declare(text("%s[%s]", name, j), array->type);
    }
    write_body(depth);
    line("}");
}

/* The counter outlives the loop. */
static void write_open(const char *j, unsigned depth)
{
    line("int %s = 0;", j);
    const char *end = bound();
    const char *test = text("(%s)", whole(condition(1)));
    declare_counter(j, INT);
    unsigned kind = pick(5);
    if (kind == 0) {
        line("while (%s++ < %s) {", j, end);
    } else if (kind == 1) {
        line("while (%s && ++%s < 4) {", test, j);
    } else if (kind == 2) {
        line("for (; %s < %s; %s++) {", j, end, j);
    } else if (kind == 3) {
        line("for (;;) {");
        line("if (++%s > %s) break;", j, end);
    } else {
        line("do {");
    }
    write_body(depth);
    if (kind == 4) {
        line("} while (++%s < %s);", j, end);
    } else {
        line("}");
    }
}

void write_loop(unsigned depth)
{
    static void (*const shapes[])(const char *, unsigned) = {
        write_upward, write_upward, write_downward, write_odd, write_over_array, write_over_array};
    const char *counter = new_name("j");
    if (one_in(4)) {
        write_open(counter, depth);
        return;
    }
    scope outer = self.scope;
    shapes[pick(FERRY_COUNT_OF(shapes))](counter, depth);
    self.scope = outer;
}
