/* random_kernels cu|rs SEED COUNT: writes random kernels with branches, loops, helpers and maths,
 * with the same arithmetic in either language. tests/toolchain/formulas.cu runs them. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH = 2 /* of nested statements */
};

static bool rust;
static uint64_t state;

/* Of the function that is being written. */
static unsigned kernel;
static bool single;
static bool in_helper;
static unsigned helpers;
static unsigned named; /* temporaries */
static unsigned loops; /* that enclose this place */

static unsigned pick(unsigned choices)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % choices;
}

static void put(const char *cpp, const char *rs)
{
    fputs(rust ? rs : cpp, stdout);
}

static const char *real(void)
{
    return rust ? (single ? "f32" : "f64") : (single ? "float" : "double");
}

static void write_constant(void)
{
    static const char *const constants[] = {"0.3", "1.7",  "6.0", "0.5",
                                            "2.0", "-0.7", "1.0", "0.1"};
    printf("%s%s", constants[pick(8)], rust ? real() : single ? "f" : "");
}

static void write_leaf(void)
{
    unsigned kind = pick(10);
    if (kind < 4 && named) {
        printf("t%u", pick(named));
    } else if (in_helper) {
        printf("%c", "abc"[pick(3)]);
    } else if (kind == 4) {
        printf("%c", "pq"[pick(2)]);
    } else if (kind < 8 && loops) {
        unsigned counter = pick(loops);
        printf("x[i + j%u + %u]", counter, pick(8));
    } else {
        printf("x[i + %u]", pick(16));
    }
}

static void write_formula(unsigned depth);

static void write_condition(void)
{
    write_formula(pick(2));
    printf(pick(2) ? " > " : " <= ");
    write_leaf();
}

static void write_maths(unsigned depth)
{
    static const char *const functions[][2] = {
        {"sqrt", "sqrt"}, {"sqrt", "sqrt"}, {"sqrt", "sqrt"}, {"rsqrt", "rsqrt"}, {"exp", "exp"},
        {"sin", "sin"},   {"cos", "cos"},   {"log", "ln"},    {"tanh", "tanh"},   {"cbrt", "cbrt"},
        {"atan", "atan"}, {"pow", "powf"},  {"fmin", "min"},  {"fmax", "max"},    {"fmax", "max"}};
    unsigned which = pick(15);
    printf(rust ? "Real::%s(Real::abs(" : "%s(fabs(", functions[which][rust]);
    write_formula(which == 4 ? 0 : depth - 1);
    printf(")");
    if (which >= 11) {
        printf(", ");
        write_formula(which == 11 ? 0 : depth - 1);
    }
    printf(")");
}

static void write_operation(unsigned depth)
{
    /* Sums of products are where fusion has a choice. */
    char operation = depth % 2 ? "********+-//"[pick(12)] : "+++++++----*"[pick(12)];
    printf("(");
    if (pick(7) == 0) {
        write_constant();
    } else {
        write_formula(pick(4) ? depth - 1 : 0);
    }
    printf(" %c ", operation);
    if (pick(12) == 0) {
        write_constant();
    } else {
        write_formula(pick(4) ? depth - 1 : 0);
    }
    printf(")");
}

static void write_formula(unsigned depth)
{
    unsigned kind = pick(50);
    if (!depth) {
        write_leaf();
    } else if (kind < 3) {
        write_maths(depth);
    } else if (kind == 3) {
        printf("(-");
        write_formula(depth - 1);
        printf(")");
    } else if (kind < 6) {
        put("(", "(if ");
        write_condition();
        put(" ? ", " { ");
        write_formula(depth - 1);
        put(" : ", " } else { ");
        write_formula(pick(depth));
        put(")", " })");
    } else if (kind < 9 && helpers) {
        printf("helper%u_%u(", kernel, pick(helpers));
        for (unsigned i = 0; i < 3; i++) {
            write_formula(pick(2));
            printf(i < 2 ? ", " : ")");
        }
    } else if (kind == 9 && single) {
        /* In C++ such a literal makes the arithmetic double. */
        put("float(0.3 * ", "((0.3 * f64::from(");
        write_formula(depth - 1);
        put(" + ", ") + f64::from(");
        write_leaf();
        put(")", ")) as f32)");
    } else {
        write_operation(depth);
    }
}

static void write_block(unsigned depth);

static void write_loop(unsigned depth)
{
    static const char *const counts[][2] = {{"3", "3"},
                                            {"4", "4"},
                                            {"12", "12"},
                                            {"n / 64", "n as usize / 64"},
                                            {"n % 21", "n as usize % 21"},
                                            {"i % 7", "i % 7"}};
    const char *count = counts[pick(6)][rust];
    if (rust) {
        printf("for j%u in 0..%s {\n", loops, count);
    } else {
        printf("for (int j%u = 0; j%u < %s; j%u++) {\n", loops, loops, count, loops);
    }
    loops++;
    write_block(depth + 1);
    if (pick(8) == 0) {
        printf("if (");
        write_condition();
        printf(") {\nbreak;\n}\n");
    }
    loops--;
    printf("}\n");
}

static void write_statement(unsigned depth)
{
    unsigned kind = depth < MOST_DEPTH ? pick(10) : 4 + pick(6);
    if (kind < 2) {
        printf("if (");
        write_condition();
        printf(") {\n");
        write_block(depth + 1);
        if (pick(2)) {
            printf("} else {\n");
            write_block(depth + 1);
        }
        printf("}\n");
    } else if (kind < 4) {
        write_loop(depth);
    } else if (kind == 4 && depth) {
        put("y[i] += ", "y[cell] += ");
        write_formula(pick(3));
        printf(";\n");
    } else {
        /* What a loop feeds back must not grow without bound. */
        unsigned changed = pick(named);
        unsigned all = named;
        printf("t%u %s ", changed, (const char *[]){"+=", "+=", "-=", "="}[pick(4)]);
        named = loops ? changed : named;
        write_formula(1 + pick(3));
        named = all;
        printf(";\n");
    }
}

static void write_block(unsigned depth)
{
    for (unsigned count = 1 + pick(2); count > 0; count--) {
        write_statement(depth);
    }
}

static void write_temporary(void)
{
    printf("%s t%u = ", rust ? "let mut" : real(), named);
    write_formula(1 + pick(3));
    printf(";\n");
    named++;
}

static void write_helper(void)
{
    const char *type = real();
    if (rust) {
        printf("fn helper%u_%u(a: %s, b: %s, c: %s) -> %s {\n", kernel, helpers, type, type, type,
               type);
    } else {
        printf("__device__ inline %s helper%u_%u(%s a, %s b, %s c)\n{\n", type, kernel, helpers,
               type, type, type);
    }
    in_helper = true;
    named = 0;
    write_temporary();
    if (pick(2)) {
        printf("if (");
        write_condition();
        printf(") {\nreturn ");
        write_formula(1 + pick(2));
        printf(";\n}\n");
    }
    printf("return ");
    write_formula(1 + pick(2));
    printf(";\n}\n\n");
    in_helper = false;
    helpers++;
}

static void write_kernel(void)
{
    single = pick(2);
    helpers = 0;
    if (pick(3) == 0) {
        write_helper();
    }
    named = 0;
    if (rust) {
        printf("#[kernel]\npub fn random%u(#[len(n)] y: &mut [%s], #[len(rest)] x: &[%s], p: %s, "
               "q: %s, n: i32) {\nlet cell = thread::index_1d();\nlet i = cell.get();\n"
               "if cell >= n {\nreturn;\n}\ny[cell] = 0.0;\n",
               kernel, real(), real(), real(), real());
    } else {
        printf("FORMULA(random%u, %s)\n{\nconst int i = threadIdx.x;\n"
               "if (i >= n) {\nreturn;\n}\ny[i] = 0;\n",
               kernel, real());
    }
    for (unsigned count = 2 + pick(4); count > 0; count--) {
        if (!named || pick(2)) {
            write_temporary();
        } else {
            write_statement(0);
        }
    }
    write_statement(0);
    put("y[i] += ", "y[cell] += ");
    for (unsigned i = 0; i < named; i++) {
        printf("t%u %c ", i, "+-*"[pick(3)]);
    }
    write_formula(1);
    printf(";\n}\n\n");
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: random_kernels cu|rs SEED COUNT\n", stderr);
        return 2;
    }
    rust = strcmp(argv[1], "rs") == 0;
    state = strtoull(argv[2], NULL, 10);
    put("", "#![allow(unused)]\nuse ferry::prelude::*;\n\n");
    for (; kernel < strtoul(argv[3], NULL, 10); kernel++) {
        write_kernel();
    }
    return 0;
}
