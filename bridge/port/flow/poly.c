#include "port/flow/poly.h"

#include "port/rust/syntax.h"

#include <stdlib.h>

enum {
    MAX_TERMS = 96
};

/* No product of two coefficients, and no sum of such products, overflows. */
static const int64_t MAX_COEFFICIENT = INT64_C(1) << 40;

static ferry_poly *allocate(size_t count)
{
    return ferry_rs_alloc(1, sizeof(ferry_poly) + count * sizeof(ferry_poly_term));
}

/* By degree, then by factors. Multiplying both by one term keeps the order, as division needs. */
static int compare(const ferry_poly_term *a, const ferry_poly_term *b)
{
    if (a->degree != b->degree) {
        return a->degree > b->degree ? -1 : 1;
    }
    for (size_t i = 0; i < a->degree; i++) {
        if (a->factors[i] != b->factors[i]) {
            return a->factors[i]->id < b->factors[i]->id ? -1 : 1;
        }
    }
    return 0;
}

const ferry_poly *ferry_poly_of_term(ferry_poly_term term)
{
    if (term.coefficient > MAX_COEFFICIENT || term.coefficient < -MAX_COEFFICIENT) {
        return NULL;
    }
    ferry_poly *poly = allocate(1);
    poly->terms[0] = term;
    poly->count = term.coefficient != 0;
    return poly;
}

const ferry_poly *ferry_poly_constant(int64_t value)
{
    return ferry_poly_of_term((ferry_poly_term){.coefficient = value});
}

const ferry_poly *ferry_poly_atom(const ferry_atom *atom)
{
    return ferry_poly_of_term((ferry_poly_term){1, 1, {atom}});
}

static const ferry_poly *merge(const ferry_poly *a, const ferry_poly *b,
                               int64_t (*combine)(int64_t, int64_t))
{
    if (!a || !b) {
        return NULL;
    }
    ferry_poly *result = allocate(a->count + b->count);
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        int order = i == a->count ? 1 : j == b->count ? -1 : compare(&a->terms[i], &b->terms[j]);
        ferry_poly_term term = order <= 0 ? a->terms[i] : b->terms[j];
        int64_t left = order <= 0 ? a->terms[i++].coefficient : 0;
        int64_t right = order >= 0 ? b->terms[j++].coefficient : 0;
        term.coefficient = combine(left, right);
        if (llabs(term.coefficient) > MAX_COEFFICIENT) {
            return NULL;
        }
        if (term.coefficient) {
            result->terms[result->count++] = term;
        }
    }
    return result->count <= MAX_TERMS ? result : NULL;
}

static int64_t sum(int64_t a, int64_t b)
{
    return a + b;
}

static int64_t difference(int64_t a, int64_t b)
{
    return a - b;
}

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

const ferry_poly *ferry_poly_add(const ferry_poly *a, const ferry_poly *b)
{
    return merge(a, b, sum);
}

const ferry_poly *ferry_poly_subtract(const ferry_poly *a, const ferry_poly *b)
{
    return merge(a, b, difference);
}

const ferry_poly *ferry_poly_least(const ferry_poly *a, const ferry_poly *b)
{
    return merge(a, b, lesser);
}

const ferry_poly *ferry_poly_offset(const ferry_poly *a, int64_t by)
{
    return ferry_poly_add(a, ferry_poly_constant(by));
}

static bool multiply_terms(const ferry_poly_term *a, const ferry_poly_term *b,
                           ferry_poly_term *product)
{
    *product = (ferry_poly_term){0};
    if (a->degree + b->degree > FERRY_POLY_MAX_DEGREE ||
        llabs(a->coefficient) > MAX_COEFFICIENT / llabs(b->coefficient)) {
        return false;
    }
    product->coefficient = a->coefficient * b->coefficient;
    for (size_t i = 0, j = 0; i < a->degree || j < b->degree;) {
        bool from_a = j == b->degree || (i < a->degree && a->factors[i]->id < b->factors[j]->id);
        product->factors[product->degree++] = from_a ? a->factors[i++] : b->factors[j++];
    }
    return true;
}

const ferry_poly *ferry_poly_multiply(const ferry_poly *a, const ferry_poly *b)
{
    const ferry_poly *result = a && b ? allocate(0) : NULL;
    for (size_t i = 0; result && i < a->count; i++) {
        ferry_poly *row = allocate(b->count);
        for (; row->count < b->count; row->count++) {
            if (!multiply_terms(&a->terms[i], &b->terms[row->count], &row->terms[row->count])) {
                return NULL;
            }
        }
        result = ferry_poly_add(result, row);
    }
    return result;
}

/* Parts a's factors into those that b has too, and the others. */
static void part(const ferry_poly_term *a, const ferry_poly_term *b, ferry_poly_term *shared,
                 ferry_poly_term *others)
{
    *shared = *others = (ferry_poly_term){0};
    for (size_t i = 0, j = 0; i < a->degree; i++) {
        while (j < b->degree && b->factors[j]->id < a->factors[i]->id) {
            j++;
        }
        bool is_shared = j < b->degree && b->factors[j] == a->factors[i];
        ferry_poly_term *to = is_shared ? shared : others;
        to->factors[to->degree++] = a->factors[i];
        j += is_shared;
    }
}

const ferry_poly *ferry_poly_divide(const ferry_poly *a, const ferry_poly *b,
                                    const ferry_poly **rest)
{
    const ferry_poly *quotient = b && b->count ? allocate(0) : NULL;
    for (size_t i = 0; quotient && a && i < a->count;) {
        ferry_poly_term shared, others;
        part(&a->terms[i], &b->terms[0], &shared, &others);
        others.coefficient = a->terms[i].coefficient / b->terms[0].coefficient;
        if (shared.degree < b->terms[0].degree || !others.coefficient) {
            i++;
            continue;
        }
        quotient = ferry_poly_add(quotient, ferry_poly_of_term(others));
        a = ferry_poly_subtract(a, ferry_poly_multiply(ferry_poly_of_term(others), b));
    }
    if (rest) {
        *rest = quotient ? a : NULL;
    }
    return a && (rest || !a->count) ? quotient : NULL;
}

const ferry_poly *ferry_poly_coefficient(const ferry_poly *a, const ferry_atom *atom)
{
    const ferry_poly *rest;
    return ferry_poly_divide(a, ferry_poly_atom(atom), &rest);
}

static const ferry_atom *find_in_term(const ferry_poly_term *term, unsigned kinds)
{
    for (size_t i = 0; i < term->degree; i++) {
        if (term->factors[i]->kind & kinds) {
            return term->factors[i];
        }
    }
    return NULL;
}

const ferry_poly *ferry_poly_only(const ferry_poly *a, unsigned kinds)
{
    ferry_poly *result = a ? allocate(a->count) : NULL;
    for (size_t i = 0; a && i < a->count; i++) {
        if (!find_in_term(&a->terms[i], ~kinds)) {
            result->terms[result->count++] = a->terms[i];
        }
    }
    return result;
}

static int64_t greatest_divisor(int64_t a, int64_t b)
{
    return b ? greatest_divisor(b, a % b) : llabs(a);
}

const ferry_poly *ferry_poly_common_factor(const ferry_poly *a, const ferry_poly *b)
{
    if (!a || !b) {
        return NULL;
    }
    ferry_poly_term common = {0};
    for (size_t i = 0; i < a->count + b->count; i++) {
        const ferry_poly_term *term = i < a->count ? &a->terms[i] : &b->terms[i - a->count];
        ferry_poly_term shared, others;
        part(term, i ? &common : term, &shared, &others);
        shared.coefficient = greatest_divisor(common.coefficient, term->coefficient);
        common = shared;
    }
    return ferry_poly_of_term(common);
}

const ferry_atom *ferry_poly_find(const ferry_poly *a, unsigned kinds)
{
    const ferry_atom *found = NULL;
    for (size_t i = 0; a && !found && i < a->count; i++) {
        found = find_in_term(&a->terms[i], kinds);
    }
    return found;
}

bool ferry_poly_equal(const ferry_poly *a, const ferry_poly *b)
{
    bool equal = a && b && a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        equal = a->terms[i].coefficient == b->terms[i].coefficient &&
                compare(&a->terms[i], &b->terms[i]) == 0;
    }
    return equal;
}

bool ferry_poly_is_constant(const ferry_poly *a, int64_t *value)
{
    bool is_constant = a && (!a->count || !a->terms[0].degree);
    if (is_constant && value) {
        *value = a->count ? a->terms[0].coefficient : 0;
    }
    return is_constant;
}

bool ferry_poly_is(const ferry_poly *a, int64_t value)
{
    int64_t found;
    return ferry_poly_is_constant(a, &found) && found == value;
}

bool ferry_poly_has_only(const ferry_poly *a, unsigned kinds)
{
    return a && !ferry_poly_find(a, ~kinds);
}

bool ferry_poly_is_natural(const ferry_poly *a)
{
    bool natural = a != NULL;
    for (size_t i = 0; natural && i < a->count; i++) {
        natural = a->terms[i].coefficient > 0;
    }
    return natural;
}
