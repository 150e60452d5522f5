/* A mutator for text. Changing bytes seldom leaves anything that parses, so most mutations here put
 * a word or a line of the input in the place of another. */
#include "fuzz.h"

#include "base/status.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t capacity);

typedef struct {
    const char *start;
    size_t length;
} span;

static bool in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '%' || byte == '$';
}

static bool in_line(char byte)
{
    return byte != '\n';
}

static span pick(span text, bool (*inside)(char), unsigned *seed)
{
    const char *start = text.start + (size_t)rand_r(seed) % text.length, *end = start;
    while (start > text.start && inside(start[-1])) {
        start--;
    }
    while (end < text.start + text.length && inside(*end)) {
        end++;
    }
    return (span){start, (size_t)(end - start)};
}

/* Words are of a kind if both are numbers, registers, suffixes or names. */
static int kind_of(span text, span word)
{
    if (word.length == 0 || *word.start == '%' || isdigit((unsigned char)*word.start)) {
        return word.length == 0 ? 0 : *word.start == '%' ? '%' : '0';
    }
    return word.start > text.start && word.start[-1] == '.' ? '.' : 'a';
}

static span pick_alike(span text, span word, unsigned *seed)
{
    static const char *const edges[] = {
        "0",          "1",          "-1",         "33",         "65536",
        "2147483648", "4294967295", "4294967296", "0f7FC00000", "18446744073709551615"};
    if (kind_of(text, word) == '0') {
        const char *edge = edges[(size_t)rand_r(seed) % FERRY_COUNT_OF(edges)];
        return (span){edge, strlen(edge)};
    }
    span other = word;
    for (int tries = 0; tries < 50; tries++) {
        other = pick(text, in_word, seed);
        if (kind_of(text, other) == kind_of(text, word)) {
            break;
        }
    }
    return other;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t capacity, unsigned seed)
{
    /* Each way to break the syntax adds coverage, so the corpus fills with broken inputs. */
    if (rand_r(&seed) % 4 == 0 && fuzz_accepted.length && fuzz_accepted.length <= capacity) {
        memcpy(bytes, fuzz_accepted.data, length = fuzz_accepted.length);
    }
    int way = rand_r(&seed) % 4;
    if (way == 0 || length == 0) {
        return LLVMFuzzerMutate(bytes, length, capacity);
    }
    span text = {(const char *)bytes, length};
    span old = pick(text, way == 1 ? in_line : in_word, &seed);
    span with = way == 1 ? pick(text, in_line, &seed) : pick_alike(text, old, &seed);
    size_t before = (size_t)(old.start - text.start), after = length - before - old.length;
    char kept[256];
    if (with.length > sizeof kept || before + with.length + after > capacity) {
        return LLVMFuzzerMutate(bytes, length, capacity);
    }
    memcpy(kept, with.start, with.length);
    memmove(bytes + before + with.length, old.start + old.length, after);
    memcpy(bytes + before, kept, with.length);
    return before + with.length + after;
}
