/* Records what a device gives for a file of cases, or holds a device to a recording. */
#include "base/hash.h"
#include "conformance/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT "ferry conformance recording 1\n"

enum {
    DIGEST_DIGITS = 10,
    SAMPLE_STRIDE = 25, /* between the threads that are kept of an approximate case */
    MOST_SHOWN = 4
};

static const char usage[] = "Usage: conform [-l LIBRARY.ptx] ptx CASES\n"
                            "       conform [-l LIBRARY.ptx] [-a] record CASES >RECORDING\n"
                            "       conform [-l LIBRARY.ptx] check CASES <RECORDING";

static ferry_hash digest(const results *found)
{
    ferry_hash hash = ferry_hash_bytes(found, THREADS * sizeof *found);
    hash.hex[DIGEST_DIGITS] = '\0';
    return hash;
}

/* A line is "NAME DIGEST", or "NAME every STRIDE D[:Q]...". */
static void record(const suite *cases, bool all_values)
{
    printf(FORMAT "%s\n", device_open(cases));
    for (size_t i = 0; i < cases->names.count; i++) {
        const char *name = cases->names.items[i];
        const results *found = device_run(i, inputs_of(case_type(name, true)));
        if (!all_values && !is_approximate(name)) {
            printf("%s %s\n", name, digest(found).hex);
            continue;
        }
        unsigned stride = all_values ? 1 : SAMPLE_STRIDE;
        printf("%s every %u", name, stride);
        for (unsigned thread = 0; thread < THREADS; thread += stride) {
            printf(" %" PRIx64, found[thread].d);
            if (found[thread].q) {
                printf(":%" PRIx64, found[thread].q);
            }
        }
        putchar('\n');
    }
}

static bool values_agree(const char *name, char *line, const operands *inputs, const results *found)
{
    unsigned long stride = strtoul(line, &line, 10);
    bool approximate = is_approximate(name);
    unsigned differing = 0;
    for (size_t thread = 0; thread < THREADS; thread += stride) {
        if (stride == 0 || *line != ' ') {
            die("the recording of %s is damaged", name);
        }
        results wanted = {strtoull(line, &line, 16), 0};
        wanted.q = *line == ':' ? strtoull(line + 1, &line, 16) : 0;
        results got = found[thread];
        operands in = inputs[thread];
        bool same =
            got.d == wanted.d || (approximate && is_within_bounds(name, in, got.d, wanted.d));
        if (!(same && got.q == wanted.q) && differing++ < MOST_SHOWN) {
            printf("%s: thread %zu, of %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64
                   ", gives %" PRIx64 ":%" PRIx64 ", not %" PRIx64 ":%" PRIx64 "\n",
                   name, thread, in.a, in.b, in.c, in.e, got.d, got.q, wanted.d, wanted.q);
        }
    }
    if (differing > MOST_SHOWN) {
        printf("%s: %u threads differ in all\n", name, differing);
    }
    return differing == 0;
}

static bool agrees(const char *name, size_t index, char *line)
{
    const operands *inputs = inputs_of(case_type(name, true));
    const results *found = device_run(index, inputs);
    if (ferry_starts_with(line, "every ")) {
        return values_agree(name, line + strlen("every "), inputs, found);
    }
    bool same = strcmp(line, digest(found).hex) == 0;
    if (!same) {
        printf("%s: differs from the recording\n", name);
    }
    return same;
}

static int check(const suite *cases)
{
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, stdin) < 0 || strcmp(line, FORMAT) != 0 ||
        getline(&line, &capacity, stdin) < 0) {
        die("the recording does not begin with " FORMAT);
    }
    device_open(cases);
    size_t agreeing = 0;
    bool *seen = ferry_alloc(cases->names.count, sizeof *seen);
    while (getline(&line, &capacity, stdin) > 0) {
        char *rest = line;
        const char *name = strsep(&rest, " ");
        for (size_t i = 0; rest && i < cases->names.count; i++) {
            if (!seen[i] && strcmp(cases->names.items[i], name) == 0) {
                seen[i] = true;
                rest[strcspn(rest, "\n")] = '\0';
                agreeing += agrees(name, i, rest);
            }
        }
    }
    for (size_t i = 0; i < cases->names.count; i++) {
        if (!seen[i]) {
            printf("%s: has not been recorded\n", cases->names.items[i]);
        }
    }
    printf("%zu of %zu cases agree\n", agreeing, cases->names.count);
    free(seen);
    free(line);
    return agreeing == cases->names.count && agreeing > 0 ? FERRY_EXIT_MATCH : FERRY_EXIT_DIFFERS;
}

int main(int count, char **arguments)
{
    const char *library = NULL;
    bool all_values = false;
    for (int option; (option = getopt(count, arguments, "al:")) != -1;) {
        if (option == '?') {
            die("\n%s", usage);
        }
        all_values |= option == 'a';
        library = option == 'l' ? optarg : library;
    }
    if (count - optind != 2) {
        die("\n%s", usage);
    }
    const char *action = arguments[optind];
    suite cases = suite_read(arguments[optind + 1], library);
    int status = 0;
    if (strcmp(action, "ptx") == 0) {
        fputs(cases.ptx.data, stdout);
    } else if (strcmp(action, "record") == 0) {
        record(&cases, all_values);
    } else if (strcmp(action, "check") == 0) {
        status = check(&cases);
    } else {
        die("\n%s", usage);
    }
    suite_free(&cases);
    return status;
}
