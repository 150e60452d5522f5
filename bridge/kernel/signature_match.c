/* Matching what a user wrote in `replaces` against a kernel. Both are first brought to one
 * spelling: every token followed by a space, const after its type, literals without suffixes. */
#include "kernel/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST 64

/* Applied in order, to whole tokens. */
static const char *const synonyms[][2] = {
    {" ( anonymous namespace ) : : ", " "},
    {" __restrict__ ", " "},
    {" __restrict ", " "},
    {" restrict ", " "},
    {" std : : size_t ", " size_t "},
    {" size_t ", " unsigned long "},
    {" int32_t ", " int "},
    {" uint32_t ", " unsigned "},
    {" int64_t ", " long "},
    {" uint64_t ", " unsigned long "},
    {" long long unsigned ", " unsigned long long "},
    {" long unsigned ", " unsigned long "},
    {" short unsigned ", " unsigned short "},
    {" short int ", " short "},
    {" unsigned int ", " unsigned "},
    {" long int ", " long "},
    {" ( void ) ", " ( ) "},
};

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static char *tokenise(const char *source)
{
    ferry_text text = {0};
    bool const_owed[DEEPEST] = {false};
    size_t depth = 0;
    char previous = ',';
    ferry_text_add(&text, " ");
    for (const char *at = source; *at;) {
        size_t length = 1;
        while (is_word(*at) && is_word(at[length])) {
            length++;
        }
        bool *owed = &const_owed[depth < DEEPEST ? depth : DEEPEST - 1];
        if (length == 5 && strncmp(at, "const", 5) == 0 && strchr("(<,", previous)) {
            *owed = true;
        } else if (!isspace((unsigned char)*at)) {
            if (*owed && strchr("*&,)>([", *at)) {
                ferry_text_add(&text, "const ");
                *owed = false;
            }
            size_t digits = strspn(at, "0123456789");
            bool literal = digits && digits + strspn(at + digits, "uUlL") == length;
            ferry_text_printf(&text, "%.*s ", (int)(literal ? digits : length), at);
            depth += *at == '(' || *at == '<';
            depth -= depth && (*at == ')' || *at == '>');
            previous = *at;
        }
        at += length;
    }
    return ferry_text_take(&text);
}

static char *replace_all(char *text, const char *from, const char *to)
{
    for (char *at; (at = strstr(text, from));) {
        char *next = ferry_format("%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
        free(text);
        text = next;
    }
    return text;
}

static bool is_release(const char *word, size_t length)
{
    static const char *const prefixes[] = {"CUB_", "THRUST_", "_V_"};
    for (size_t i = 0; i < FERRY_COUNT_OF(prefixes); i++) {
        if (ferry_starts_with(word, prefixes[i]) &&
            isdigit((unsigned char)word[strlen(prefixes[i])])) {
            return memmem(word, length, "_SM_", 4) || ferry_starts_with(word + length - 3, "_NS");
        }
    }
    return length == 3 && ferry_starts_with(word, "__") && isdigit((unsigned char)word[2]);
}

void ferry_signature_drop_releases(char *name)
{
    for (char *at = name; (at = strstr(at, "::"));) {
        at += strlen("::");
        size_t length = 0;
        while (is_word(at[length])) {
            length++;
        }
        if (ferry_starts_with(at + length, "::") && is_release(at, length)) {
            memmove(at - strlen("::"), at + length, strlen(at + length) + 1);
            at -= strlen("::");
        }
    }
}

static char *normalise(const char *source)
{
    char *plain = ferry_strdup(source);
    ferry_signature_drop_releases(plain);
    char *text = tokenise(plain);
    free(plain);
    for (size_t i = 0; i < FERRY_COUNT_OF(synonyms); i++) {
        text = replace_all(text, synonyms[i][0], synonyms[i][1]);
    }
    return text;
}

bool ferry_signature_same_type(const char *a, const char *b)
{
    char *first = normalise(a);
    char *second = normalise(b);
    bool same = strcmp(first, second) == 0;
    free(second);
    free(first);
    return same;
}

/* If normalised `text` ends in the bracket `close`, returns where its partner's token starts. */
static char *final_group(char *text, char open, char close)
{
    size_t length = strlen(text);
    if (length < 2 || text[length - 2] != close) {
        return NULL;
    }
    int depth = 0;
    for (char *at = text + length - 2; at > text; at--) {
        depth += (*at == close) - (*at == open);
        if (depth == 0) {
            return at;
        }
    }
    return NULL;
}

/* A const on a parameter itself is no part of a signature. */
static char *normalise_parameters(const char *list)
{
    return replace_all(replace_all(normalise(list), " const , ", " , "), " const ) ", " ) ");
}

static bool parameters_match(const ferry_signature *signature, const char *list)
{
    ferry_text own = {0};
    ferry_text_add(&own, "(");
    for (size_t i = 0; i < signature->parameters.count; i++) {
        ferry_text_printf(&own, "%s%s", i ? "," : "", signature->parameters.items[i]);
    }
    ferry_text_add(&own, ")");
    char *expected = normalise_parameters(own.data);
    char *given = normalise_parameters(list);
    bool same = strcmp(expected, given) == 0;
    free(given);
    free(expected);
    free(own.data);
    return same;
}

static bool name_matches(const char *own, char *wanted)
{
    char *name = normalise(own);
    char *arguments = final_group(name, '<', '>');
    if (arguments && !final_group(wanted, '<', '>')) {
        *arguments = '\0';
    }
    char *rooted = ferry_format(" : :%s", name);
    char *tail = ferry_format(" : :%s", wanted);
    bool same = strcmp(rooted, wanted) == 0 || ferry_ends_with(rooted, tail);
    free(tail);
    free(rooted);
    free(name);
    return same;
}

static bool lambda_matches(const ferry_signature *signature, char *wanted)
{
    ferry_strings lambdas = {0};
    ferry_signature_lambdas(signature, &lambdas);
    bool same = false;
    for (size_t i = 0; i < lambdas.count && !same; i++) {
        const char *lambda = lambdas.items[i];
        const char *last = lambda;
        for (const char *at = lambda; (at = strstr(at, "::{lambda(")); at++) {
            last = at;
        }
        char *bare = ferry_format("%.*s::{lambda%s", (int)(last - lambda), lambda,
                                  strrchr(lambda, '#') ? strrchr(lambda, '#') : "");
        same = name_matches(lambda, wanted) || name_matches(bare, wanted);
        free(bare);
    }
    ferry_strings_free(&lambdas);
    return same;
}

bool ferry_signature_matches(const ferry_signature *signature, const char *target)
{
    if (strcmp(signature->symbol, target) == 0) {
        return true;
    }
    if (!strstr(target, signature->unqualified) &&
        !(strchr(target, '{') && strchr(signature->name, '{'))) {
        return false;
    }
    char *wanted = normalise(target);
    char *list = final_group(wanted, '(', ')');
    bool same = !list || !signature->typed || parameters_match(signature, list);
    if (list) {
        *list = '\0';
    }
    same =
        same && (name_matches(signature->name, wanted) ||
                 name_matches(signature->full_name, wanted) || lambda_matches(signature, wanted));
    free(wanted);
    return same;
}
