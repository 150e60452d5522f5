/* A small kernel template, whose instances the translator may make one generic function of. Each of
 * their types is promoted to int or is unsigned, so nothing overflows. */
#include "generator.h"

#define INSTANCES 3

static const char *term(unsigned depth)
{
    static const char *const leaves[] = {"a", "b", "a", "b", "row[i % N]", "N", "3", "sizeof(T)"};
    static const char *const symbols[] = {"+", "-", "&", "|", "^"};
    static const char *const casts[] = {"T", "T", "unsigned", "hash_t", "short"};
    static const char *const calls[] = {"min", "max", "lesser"};
    if (!depth) {
        return leaves[pick(FERRY_COUNT_OF(leaves))];
    }
    const char *left = term(depth - 1), *right = term(pick(depth));
    switch (pick(8)) {
    case 0:
        return text("(%s)%s", casts[pick(FERRY_COUNT_OF(casts))], left);
    case 1:
        return text("%s((T)%s, (T)%s)", calls[pick(FERRY_COUNT_OF(calls))], left, right);
    case 2:
        return text("(%s %s %s ? a : b)", left, one_in(2) ? "<" : "==", right);
    case 3:
        return text("(%s %s 3)", left, one_in(2) ? "*" : ">>");
    case 4:
        return text("halved<T>(%s)", left);
    default:
        return text("(%s %s %s)", left, symbols[pick(FERRY_COUNT_OF(symbols))], right);
    }
}

const char *write_template(const char *name)
{
    static const char *const kinds[] = {"signed char",    "unsigned char", "short",
                                        "unsigned short", "unsigned",      "hash_t"};
    static const char *const assignments[] = {"=", "+=", "-=", "^="};
    static const char *const targets[] = {"a", "b", "row[i & 1]"};
    line("template <typename T, int N> __global__ void %s(PARAMETERS) {", name);
    line("const int i = blockIdx.x * blockDim.x + threadIdx.x;");
    line("if (i >= n) return;");
    line("T a = longs[i], b = ints[i], row[%s] = {};", one_in(2) ? "N" : "N + 1");
    for (unsigned count = 1 + pick(3); count > 0; count--) {
        const char *target = targets[pick(FERRY_COUNT_OF(targets))];
        const char *assignment = assignments[pick(FERRY_COUNT_OF(assignments))];
        line("%s %s %s;", target, assignment, term(pick(3)));
    }
    line("results[i].wholes[0] = %s;", term(pick(3)));
    line("results[i].wholes[1] = row[i & 1];");
    line("results[i].wholes[2] = a;");
    line("results[i].reals[0] = b;");
    line("}");
    const char *launches = "";
    for (unsigned i = 0, kind = pick(FERRY_COUNT_OF(kinds)); i < INSTANCES; i++) {
        kind = (kind + 1 + pick(2)) % FERRY_COUNT_OF(kinds);
        launches = text("%s    launch(%s<%s, %u>);\n", launches, name, kinds[kind], 2 + pick(2));
    }
    return launches;
}
