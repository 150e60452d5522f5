/* formulas cu|rs SEED COUNT: writes random kernels, with the same arithmetic in either language.
 * formulas.cu runs them. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool rust;
static bool single;
static uint64_t state;
static unsigned named; /* temporaries so far */

static unsigned pick(unsigned choices)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % choices;
}

static void write_constant(void)
{
    static const char *const constants[] = {"0.3", "1.7", "6.0", "0.5", "2.0", "-0.7"};
    printf("%s%s", constants[pick(6)], single && !rust ? "f" : "");
}

static void write_leaf(void)
{
    unsigned kind = pick(8);
    if (kind < 3 && named) {
        printf("t%u", pick(named));
    } else if (kind == 3) {
        printf("%c", "pq"[pick(2)]);
    } else {
        printf("x[i + %u]", pick(16));
    }
}

static void write_formula(unsigned depth)
{
    static const char *const functions[][2] = {
        {"sqrt", "sqrt"}, {"exp", "exp"}, {"sin", "sin"}, {"log", "ln"}};
    unsigned kind = pick(40);
    if (!depth) {
        write_leaf();
    } else if (kind == 0) {
        const char *name = functions[pick(4)][rust];
        printf(rust ? "Real::%s(Real::abs(" : "%s(fabs(", name);
        write_formula(depth - 1);
        printf("))");
    } else if (kind == 1) {
        printf("(-");
        write_formula(depth - 1);
        printf(")");
    } else {
        /* Sums of products are where fusion has a choice. */
        char operation = depth % 2 ? "********+-//"[pick(12)] : "+++++++----*"[pick(12)];
        printf("(");
        if (kind < 8) {
            write_constant();
        } else {
            write_formula(pick(4) ? depth - 1 : 0);
        }
        printf(" %c ", operation);
        write_formula(pick(4) ? depth - 1 : 0);
        printf(")");
    }
}

static void write_statement(const char *real)
{
    unsigned kind = named ? pick(10) : 9;
    if (kind == 0) {
        printf("    if (x[i + %u] > p) {\n        t%u += ", pick(2), named - 1);
    } else if (kind == 1) {
        printf(rust ? "    for i in i..i + n as usize / 64 {\n"
                    : "    for (int j = i, i = j; i < j + n / 64; i++) {\n");
        printf("        t%u += ", named - 1);
    } else {
        printf("    %s t%u = ", rust ? "let mut" : real, named);
    }
    write_formula(1 + pick(4));
    printf(kind < 2 ? ";\n    }\n" : ";\n");
    named += kind >= 2;
}

static void write_kernel(unsigned number)
{
    single = pick(3) == 0;
    named = 0;
    const char *real = rust ? single ? "f32" : "f64" : single ? "float" : "double";
    if (rust) {
        printf("#[kernel]\npub fn formula%u(#[len(n)] y: &mut [%s], #[len(rest)] x: &[%s], p: %s, "
               "q: %s, n: i32) {\n    let cell = thread::index_1d();\n    let i = cell.get();\n"
               "    if cell >= n {\n        return;\n    }\n",
               number, real, real, real, real);
    } else {
        printf("FORMULA(formula%u, %s)\n{\n    const int i = threadIdx.x;\n"
               "    if (i >= n) {\n        return;\n    }\n",
               number, real);
    }
    for (unsigned count = 1 + pick(5); count > 0; count--) {
        write_statement(real);
    }
    printf("    y[%s] = t%u * ", rust ? "cell" : "i", named - 1);
    write_formula(2);
    printf(";\n}\n\n");
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: formulas cu|rs SEED COUNT\n", stderr);
        return 2;
    }
    rust = strcmp(argv[1], "rs") == 0;
    state = strtoull(argv[2], NULL, 10);
    if (rust) {
        puts("#![allow(unused)]\nuse ferry::prelude::*;\n");
    }
    for (unsigned i = 0; i < strtoul(argv[3], NULL, 10); i++) {
        write_kernel(i);
    }
    return 0;
}
