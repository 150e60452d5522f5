/* Random statements. */
#include "random_cuda/generator.h"

enum {
    FIRST_FORM = 100
};

static void write_expression(expression made)
{
    if (made.text) {
        line("%s;", whole(made));
    }
}

static void write_assignment(unsigned depth)
{
    (void)depth;
    write_expression(one_in(8) ? step(2) : assignment(1 + pick(3)));
}

static void write_call(unsigned depth)
{
    expression call = own_call(2, false);
    if (call.text) {
        write_expression(call);
    } else {
        write_assignment(depth);
    }
}

void write_block(unsigned depth)
{
    scope outer = self.scope;
    write_statements(1 + pick(2), depth);
    self.scope = outer;
}

void write_return(void)
{
    if (self.function && !self.function->is_void) {
        line("return %s;", whole(fit(any(1 + pick(2)), self.function->result)));
    } else {
        line("return;");
    }
}

static void write_if(unsigned depth)
{
    line("if (%s) {", whole(condition(1 + pick(2))));
    write_block(depth - 1);
    while (one_in(4)) {
        line("} else if (%s) {", whole(condition(1 + pick(2))));
        write_block(depth - 1);
    }
    if (one_in(3)) {
        line("} else {");
        write_block(depth - 1);
    }
    line("}");
}

/* A kernel that has returned stores no results, so it seldom does. */
static void write_jump(unsigned depth)
{
    expression test = condition(1);
    bool leaves_loop = self.can_break && !one_in(4);
    if (!leaves_loop && !self.function) {
        test = binary(primary(text("i %% 8 == %u", pick(8)), BOOL), "&&", test);
    }
    line("if (%s) {", whole(test));
    if (one_in(3)) {
        write_assignment(depth);
    }
    if (self.label && one_in(2)) {
        line("goto %s;", self.label);
    } else if (leaves_loop) {
        line(self.can_continue && one_in(2) ? "continue;" : "break;");
    } else {
        write_return();
    }
    line("}");
}

static void write_labelled(unsigned depth)
{
    const char *outer = self.label;
    self.label = new_name("done");
    line("{");
    write_jump(depth);
    write_block(depth - 1);
    line("}");
    line("%s:;", self.label);
    self.label = outer;
}

static void write_switch(unsigned depth)
{
    bool could_break = self.can_break;
    expression value = binary(integer(pick(3)), "%", primary("5", INT));
    int label = types[value.type].is_signed ? -(int)pick(3) : 0;
    unsigned count = 2 + pick(3), fallback = pick(count + 1);
    line("switch (%s) {", whole(value));
    self.can_break = true;
    for (unsigned i = 0; i < count; i++) {
        if (one_in(4)) {
            line("case %d:", label++);
        }
        if (i == fallback) {
            line("default: {");
        } else {
            line("case %d: {", label++);
        }
        write_block(one_in(2) ? depth - 1 : 0);
        if (self.can_continue && one_in(6)) {
            line("continue;");
        } else if (!one_in(3)) {
            line("break;");
        }
        line("}");
    }
    self.can_break = could_break;
    line("}");
}

/* Of two lvalues of one type, which may be the same. */
static void write_pair(unsigned depth)
{
    const variable *first = pick_variable(NULL, INT, true);
    if (!first || first->is_tally) {
        write_assignment(depth);
        return;
    }
    const variable *second = pick_variable(is_plain, first->type, true);
    expression a = place(first, 1);
    expression b = place(second, 1);
    if (one_in(2)) {
        line("exchange(%s, %s);", whole(a), whole(b));
    } else {
        const char *test = whole(condition(1));
        line("((%s) ? %s : %s) = %s;", test, whole(a), whole(b), whole(fit(any(1), a.type)));
    }
}

static void write_record_copy(unsigned depth)
{
    const variable *to = pick_record(true), *from = pick_record(false);
    if (to && from && to != from) {
        line("%s = %s;", to->text, from->text);
    } else {
        write_assignment(depth);
    }
}

static const struct {
    unsigned weight;
    bool nests;
    void (*write)(unsigned depth);
} forms[] = {{10, false, write_assignment}, {7, false, write_declaration},
             {3, false, write_call},        {2, false, write_jump},
             {1, false, write_pair},        {1, false, write_record_copy},
             {5, true, write_if},           {6, true, write_loop},
             {2, true, write_switch},       {1, true, write_labelled}};

void write_statements(unsigned count, unsigned depth)
{
    while (count) {
        unsigned row = pick(FERRY_COUNT_OF(forms));
        if ((!row || has_form(FIRST_FORM + row)) && (depth || !forms[row].nests) &&
            pick(10) < forms[row].weight) {
            forms[row].write(depth);
            count--;
        }
    }
}
