/* Random expressions. */
#include "random_cuda/generator.h"

#include <string.h>

static const expression nothing;

static unsigned below(unsigned depth)
{
    return depth ? depth - 1 - (depth > 1 && one_in(3)) : 0;
}

static expression mask(expression of, unsigned bits)
{
    expression made = binary(of, "&", primary(text("%u", (1U << bits) - 1), INT));
    made.bits = bits;
    return made;
}

static expression index_below(unsigned length, unsigned depth)
{
    if (!depth || one_in(3)) {
        return primary(text("%u", pick(length)), INT);
    }
    expression index = integer(below(depth));
    if (length == 2 && one_in(2)) {
        return binary(index, ">", literal(INT));
    }
    if ((length & (length - 1)) == 0) {
        return mask(index, (unsigned)__builtin_ctz(length));
    }
    return binary(types[index.type].is_signed ? cast(index, UNSIGNED) : index, "%",
                  primary(text("%u", length), INT));
}

expression place(const variable *of, unsigned depth)
{
    expression made = {of->text, of->type, *of->text == '*' ? PREFIX : PRIMARY, .bits = of->bits};
    if (of->length) {
        expression index = index_below(of->length, depth);
        made.text = text("%s%s]", of->text,
                         operand(index, ferry_ends_with(of->text, "[") ? ASSIGNMENT : PRODUCT));
    }
    made.is_input = of->is_input;
    return made;
}

static expression leaf(unsigned depth)
{
    const variable *found = pick_variable(NULL, INT, false);
    return !found || one_in(5) ? literal(pick_type()) : place(found, depth ? depth : one_in(4));
}

expression integer(unsigned depth)
{
    expression made = any(depth);
    for (int tries = 0; tries < 2 && is_real(made.type); tries++) {
        made = any(depth);
    }
    return is_real(made.type) ? cast(made, pick_integer_type()) : made;
}

static expression arithmetic(unsigned depth)
{
    const char *symbol = (const char *[]){"+", "-", "*"}[pick(3)];
    expression left = any(below(depth));
    expression right = any(below(depth));
    type of = common_type(left.type, right.type);
    if (!is_real(of) && types[of].is_signed) {
        unsigned room = types[of].bits - 2;
        left = narrow(left, *symbol == '*' ? room - (right.bits < 14 ? right.bits : 14) : room);
        right = narrow(right, *symbol == '*' && room - left.bits >= 3 ? room - left.bits
                              : *symbol == '*'                        ? 3
                                                                      : room);
        /* A cast to a narrower type may have made it an int's operation. */
        unsigned bits = *symbol == '*' ? left.bits + right.bits
                                       : (left.bits > right.bits ? left.bits : right.bits) + 1;
        if (bits >= types[common_type(left.type, right.type)].bits) {
            left = cast(left, bits < 63 ? LONG_LONG : UNSIGNED_LONG);
        }
    }
    return binary(left, symbol, right);
}

/* Neither 0 nor -1. */
static expression divisor(unsigned depth)
{
    if (one_in(2)) {
        static const char *const constants[] = {"2", "3", "8", "10", "(-7)", "(-4)"};
        return primary(constants[pick(FERRY_COUNT_OF(constants))], INT);
    }
    expression small = mask(integer(below(depth)), 5);
    return types[small.type].is_signed && one_in(3) ? binary(small, "-", primary("40", INT))
                                                    : binary(small, "+", primary("1", INT));
}

static expression division(unsigned depth)
{
    expression left = any(below(depth));
    if (is_real(left.type)) {
        return binary(left, "/", any(below(depth)));
    }
    expression right = divisor(depth);
    return binary(left, one_in(2) ? "/" : "%", right);
}

static expression choice(expression test, expression yes, expression no)
{
    type of = yes.type == no.type ? yes.type : common_type(yes.type, no.type);
    bool is_bounded = !is_real(of) && types[of].is_signed;
    return (expression){
        text("%s ? %s : %s", operand(test, LOGICAL_OR), whole(yes), whole(no)), of, ASSIGNMENT,
        .bits = is_bounded ? (yes.bits > no.bits ? yes.bits : no.bits) : types[of].bits};
}

static bool is_fixed_integer(const variable *candidate, type unused)
{
    (void)unused;
    return candidate->is_fixed && !is_real(candidate->type);
}

/* It is wrong to work out the quotient before the test. */
static expression guarded_division(unsigned depth)
{
    const variable *fixed = pick_variable(is_fixed_integer, INT, false);
    if (!fixed) {
        return nothing;
    }
    expression right = mask(place(fixed, 0), 2);
    expression left = integer(below(depth));
    return choice(right, binary(left, "/", right), literal(INT));
}

static expression bitwise(unsigned depth)
{
    expression left = integer(below(depth));
    expression right = integer(below(depth));
    return binary(left, (const char *[]){"&", "|", "^"}[pick(3)], right);
}

static expression shift_count(unsigned bits, unsigned depth)
{
    return one_in(2) ? primary(text("%u", pick(1U << bits)), INT)
                     : mask(integer(below(depth)), bits);
}

static expression shift(unsigned depth)
{
    expression left = integer(below(depth));
    type of = common_type(left.type, INT);
    unsigned count_bits = types[of].bits > 32 ? 6 : 5;
    if (one_in(2)) {
        return binary(left, ">>", shift_count(count_bits, depth));
    }
    if (types[of].is_signed) {
        left = left.type < INT && !types[left.type].is_signed ? left : mask(left, 15);
        count_bits = 4;
    }
    return binary(left, "<<", shift_count(count_bits, depth));
}

static expression comparison(unsigned depth)
{
    expression left = any(below(depth));
    expression right = any(below(depth));
    return binary(left, (const char *[]){"<", ">", "<=", ">=", "<", ">", "==", "!="}[pick(8)],
                  right);
}

static expression logical(unsigned depth)
{
    expression left = condition(below(depth));
    expression right = condition(below(depth));
    return binary(left, one_in(2) ? "&&" : "||", right);
}

static expression prefixed(const char *symbol, expression of, type result)
{
    const char *inner = operand(of, strchr("+-", *of.text) ? PRIMARY : PREFIX);
    bool is_bounded = types[result].is_signed && of.bits < types[result].bits;
    return (expression){text("%s%s", symbol, inner), result, PREFIX,
                        .bits = is_bounded ? of.bits + 1 : types[result].bits};
}

expression condition(unsigned depth)
{
    unsigned kind = pick(10);
    if (kind < 5) {
        return comparison(depth);
    }
    if (kind == 5) {
        return prefixed("!", condition(depth), BOOL);
    }
    if (kind == 6) {
        return mask(integer(below(depth)), 1);
    }
    return kind < 9 && depth ? logical(depth) : any(below(depth));
}

static expression unary(unsigned depth)
{
    unsigned kind = pick(6);
    expression of = kind < 2 ? integer(below(depth)) : any(below(depth));
    type promoted = common_type(of.type, INT);
    if (kind > 2 && !is_real(promoted) && types[promoted].is_signed) {
        of = narrow(of, types[promoted].bits - 1);
    }
    return prefixed(kind < 2 ? "~" : kind == 2 ? "+" : "-", of, common_type(of.type, INT));
}

static expression conditional(unsigned depth)
{
    expression test = condition(below(depth));
    expression yes = any(below(depth));
    return choice(test, yes, any(below(depth)));
}

static expression conversion(unsigned depth)
{
    expression of = any(below(depth));
    return cast(of, pick_type());
}

static bool is_real_input(const variable *candidate, type unused)
{
    (void)unused;
    return candidate->is_input && is_real(candidate->type);
}

/* Of NaN, infinity, and values out of range. */
static expression wild_conversion(unsigned depth)
{
    const variable *input = pick_variable(is_real_input, INT, false);
    if (!input) {
        return nothing;
    }
    expression of = place(input, below(depth));
    return cast(of, INT + pick(FLOAT - INT));
}

/* nvcc takes it that ++ and -- never wrap a signed char or a short round. */
static bool can_step(const variable *candidate, type unused)
{
    (void)unused;
    type of = candidate->type;
    return candidate->is_tally || (of != BOOL && (is_real(of) || !types[of].is_signed));
}

expression step(unsigned depth)
{
    const variable *target = pick_variable(can_step, INT, true);
    if (!target) {
        return nothing;
    }
    expression made = place(target, below(depth));
    const char *symbol = one_in(3) ? "--" : "++";
    bool is_before = one_in(2);
    made.text =
        is_before ? text("%s%s", symbol, made.text) : text("%s%s", operand(made, PRIMARY), symbol);
    made.precedence = is_before ? PREFIX : PRIMARY;
    return made;
}

/* `left op= right`, for an integer on the left. */
static expression update_integer(expression left, unsigned depth)
{
    type promoted = common_type(left.type, INT);
    unsigned kind = pick(10);
    if (kind == 0) {
        bool is_product = one_in(2);
        expression factor = primary(is_product ? "0.37" : "1.5f", DOUBLE);
        return binary(left, is_product ? "*=" : "/=", factor);
    }
    if (kind == 1) {
        expression right = divisor(depth);
        return binary(left, one_in(2) ? "/=" : "%=", right);
    }
    if (kind == 2) {
        bool to_left = !types[left.type].is_signed && one_in(2);
        return binary(left, to_left ? "<<=" : ">>=", shift_count(left.type < INT ? 4 : 5, depth));
    }
    expression right = integer(depth);
    if (kind < 5) {
        return binary(left, (const char *[]){"&=", "|=", "^=", "^="}[pick(4)], right);
    }
    if (left.type < INT) {
        right = types[common_type(right.type, INT)].is_signed ? narrow(right, 14) : right;
    } else if (types[common_type(promoted, right.type)].is_signed) {
        right = cast(right, promoted == INT ? UNSIGNED : UNSIGNED_LONG);
    }
    return binary(left, (const char *[]){"+=", "+=", "-=", "*="}[pick(4)], right);
}

expression assignment(unsigned depth)
{
    const variable *target = pick_variable(NULL, INT, true);
    if (!target) {
        return nothing;
    }
    expression made, left = place(target, depth);
    if (target->is_tally) {
        expression right = narrow(integer(depth), ADDEND_BITS);
        made = binary(left, one_in(3) ? "-=" : "+=", right);
    } else if (one_in(2)) {
        made = binary(left, "=", fit(any(depth), left.type));
    } else if (is_real(left.type)) {
        expression right = any(depth);
        made = binary(left, (const char *[]){"+=", "+=", "-=", "*=", "/="}[pick(5)], right);
    } else {
        made = update_integer(left, depth);
    }
    return made;
}

static expression inner_assignment(unsigned depth)
{
    return assignment(below(depth));
}

static expression comma(unsigned depth)
{
    expression first = one_in(2) ? step(depth) : inner_assignment(depth);
    return first.text ? binary(first, ",", any(below(depth))) : nothing;
}

static expression call_for_value(unsigned depth)
{
    return own_call(depth, true);
}

static const struct {
    unsigned weight;
    expression (*make)(unsigned depth);
} forms[] = {{3, leaf},
             {16, arithmetic},
             {5, division},
             {1, guarded_division},
             {4, bitwise},
             {4, shift},
             {2, condition},
             {4, unary},
             {4, conditional},
             {5, conversion},
             {2, wild_conversion},
             {3, step},
             {2, inner_assignment},
             {1, comma},
             {6, library_call},
             {5, shared_call},
             {10, call_for_value}};

expression any(unsigned depth)
{
    for (int tries = 0; depth && tries < 200; tries++) {
        unsigned row = pick(FERRY_COUNT_OF(forms));
        if (has_form(row) && pick(16) < forms[row].weight) {
            expression made = forms[row].make(depth);
            if (made.text) {
                return made;
            }
        }
    }
    return leaf(0);
}
