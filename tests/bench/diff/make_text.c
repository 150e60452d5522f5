/* make_text KIND MEBIBYTES SIDE: prints a text. On side 1, each float is one more in its last
 * digit.
 *
 *   long     columns of %.16e
 *   short    a CSV of %.6f
 *   fortran  columns of 0.12345678D+01, which touch where they are negative
 *   log      lines of words and numbers, with a timing on every fourth
 *   line     as long, but all in one line */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int side;

static uint64_t next(uint64_t below)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 4) % below;
}

/* So many digits, of which the last is even on side 0. */
static unsigned long long digits(uint64_t below)
{
    return next(below / 2) * 2 + (uint64_t)side;
}

static int print_scientific(char end)
{
    int sign = next(2) ? '-' : ' ', first = 1 + (int)next(9), exponent = (int)next(20) - 10;
    return printf("%c%d.%016llue%+03d%c", sign, first, digits(10000000000000000), exponent, end);
}

static int print_value(const char *kind, uint64_t index)
{
    if (strcmp(kind, "short") == 0) {
        int whole = 1 + (int)next(99);
        return printf("%d.%06llu%c", whole, digits(1000000), index % 8 == 7 ? '\n' : ',');
    }
    if (strcmp(kind, "fortran") == 0) {
        int sign = next(2) ? '-' : ' ', exponent = (int)next(20) - 10;
        return printf("%c0.%lluD%+03d%s", sign, 10000000 + digits(90000000), exponent,
                      index % 5 == 4 ? "\n" : "");
    }
    if (strcmp(kind, "log") == 0) {
        return index % 4 == 3 ? printf("Wall clock %llu.5 s\n", digits(1000))
                              : printf("step %llu: the residual of the pressure is ",
                                       (unsigned long long)index) +
                                    print_scientific('\n');
    }
    return print_scientific(strcmp(kind, "long") == 0 && index % 4 == 3 ? '\n' : ' ');
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("Usage: make_text long|short|fortran|log|line MEBIBYTES SIDE\n", stderr);
        return 2;
    }
    side = *argv[3] == '1';
    uint64_t wanted = strtoull(argv[2], NULL, 10) << 20;
    for (uint64_t index = 0, size = 0; size < wanted || index % 40; index++) {
        size += (uint64_t)print_value(argv[1], index);
    }
    return fflush(stdout) != 0;
}
