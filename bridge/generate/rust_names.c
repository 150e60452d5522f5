#include "generate/rust_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST 48

/* Keywords, and what means something else in a kernel or a crate. */
static const char reserved[] =
    " abstract as async await become box break const continue crate do dyn else enum extern false"
    " final fn for gen if impl in let loop macro match mod move mut override priv pub ref return "
    "self"
    " static struct super trait true try type typeof unsafe unsized use virtual where while yield"
    " rest halving Self Option Some None Result Ok Err Clone Copy Default Iterator Aligned Atomic "
    "Bool "
    "DeviceCopy"
    " BFloat16 BFloat162 Complex32 Complex64 Half Half2 Relation"
    " Field Layout Offset Owned Owner Real Round Rounded Texture Tile Unordered ViewMut ";

static const char *const renamed[][2] = {{"double", "f64"}, {"float", "f32"}, {"const", ""}};

static void add_word(const char *word, size_t length, ferry_name_case style, ferry_text *name)
{
    if (length && name->length && style != FERRY_CASE_CAMEL) {
        ferry_text_add(name, "_");
    }
    for (size_t i = 0; i < length; i++) {
        bool upper = style == FERRY_CASE_UPPER || (style == FERRY_CASE_CAMEL && i == 0);
        int letter = (unsigned char)word[i];
        bool keep = style == FERRY_CASE_CAMEL && i > 0 && isdigit((unsigned char)word[i - 1]);
        ferry_text_printf(name, "%c", keep ? letter : upper ? toupper(letter) : tolower(letter));
    }
}

/* An identifier's words end at underscores, and where a capital follows a small letter. */
static void add_identifier(const char *at, size_t length, bool is_argument, ferry_name_case style,
                           ferry_text *name)
{
    for (size_t i = 0; is_argument && i < FERRY_COUNT_OF(renamed); i++) {
        if (strlen(renamed[i][0]) == length && strncmp(at, renamed[i][0], length) == 0) {
            at = renamed[i][1];
            length = strlen(at);
        }
    }
    size_t start = 0;
    for (size_t i = 0; i <= length; i++) {
        bool gap = i == length || at[i] == '_';
        if (gap || (i && isupper((unsigned char)at[i]) && islower((unsigned char)at[i - 1]))) {
            add_word(at + start, i - start, style, name);
            start = i + gap;
        }
    }
}

static bool is_letter(char c)
{
    return (c > 0 && isalnum(c)) || c == '_';
}

/* The prelude has CUDA's vector types, from Char2 to Double4. */
static bool is_vector(const char *name)
{
    size_t letters = strcspn(name, "234");
    char *stem = ferry_format(" %.*s ", (int)letters, name);
    bool found = name[letters] && !name[letters + 1] &&
                 strstr(" Char UChar Short UShort Int UInt Long ULong Float Double ", stem);
    free(stem);
    return found;
}

char *ferry_rust_name(const char *cpp, ferry_name_case style, ferry_strings *taken)
{
    ferry_text name = {0};
    bool is_argument = false;
    for (const char *at = cpp; *at && name.length < LONGEST;) {
        size_t length = 0;
        while (is_letter(at[length])) {
            length++;
        }
        if (ferry_starts_with(at, "(anonymous namespace)")) {
            at += strlen("(anonymous namespace)");
            continue;
        }
        if (!ferry_starts_with(at + length, "::")) {
            add_identifier(at, length, is_argument, style, &name);
        }
        is_argument |= *at == '<';
        at += length ? length : 1;
    }
    const char *stem = ferry_text_view(&name);
    const char *prefix = isalpha((unsigned char)*stem) ? "" : style == FERRY_CASE_SNAKE ? "n" : "N";
    char *listed = ferry_format(" %s ", stem);
    char *unique = ferry_format("%s%s%s", prefix, stem,
                                !strstr(reserved, listed) && !is_vector(stem) ? ""
                                : style == FERRY_CASE_CAMEL                   ? "Cpp"
                                                                              : "_");
    for (int number = 2; ferry_strings_contain(taken, unique); number++) {
        free(unique);
        unique =
            ferry_format("%s%s%s%d", prefix, stem, style == FERRY_CASE_CAMEL ? "" : "_", number);
    }
    ferry_strings_add(taken, unique);
    free(listed);
    free(name.data);
    return unique;
}

char *ferry_rust_name_among(const char *cpp, const ferry_strings *scope, ferry_name_case style,
                            ferry_strings *taken)
{
    ferry_strings none = {0};
    char *plain = ferry_rust_name(cpp, style, &none);
    bool is_anothers = strcmp(plain, cpp) != 0 && ferry_strings_contain(scope, plain);
    const char *suffix = !is_anothers                  ? ""
                         : strcasecmp(plain, cpp) != 0 ? "_other"
                         : style == FERRY_CASE_UPPER   ? "_lower"
                                                       : "_upper";
    char *apart = ferry_format("%s%s", cpp, suffix);
    char *name = ferry_rust_name(apart, style, taken);
    free(apart);
    free(plain);
    ferry_strings_free(&none);
    return name;
}
