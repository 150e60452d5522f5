#include "program/source/flags.h"

#include "base/log.h"
#include "base/path.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_FILE = 8,
    FILE_LIMIT = 1 << 24
};

typedef enum {
    TEXT,
    PATH,
    SYSTEM_PATH,
    HEADER,
    OPTION_FILE,
    HOST_FLAGS,
    IGNORED
} value_kind;

/* The value is in the next word, after an =, or, if `joins`, right after the flag. */
static const struct {
    const char *given;
    bool joins;
    value_kind kind;
    const char *passed;
} valued[] = {{"-I", true, PATH, "-I"},
              {"--include-path", false, PATH, "-I"},
              {"-iquote", true, PATH, "-iquote"},
              {"-idirafter", true, PATH, "-idirafter"},
              {"-isystem", true, SYSTEM_PATH, NULL},
              {"--system-include", false, SYSTEM_PATH, NULL},
              {"-include", false, HEADER, "-include"},
              {"--pre-include", false, HEADER, "-include"},
              {"-D", true, TEXT, "-D"},
              {"--define-macro", false, TEXT, "-D"},
              {"-U", true, TEXT, "-U"},
              {"--undefine-macro", false, TEXT, "-U"},
              {"-std", false, TEXT, "-std="},
              {"--std", false, TEXT, "-std="},
              {"--options-file", false, OPTION_FILE, NULL},
              {"-optf", false, OPTION_FILE, NULL},
              {"@", true, OPTION_FILE, NULL},
              {"-Xcompiler", false, HOST_FLAGS, NULL},
              {"--compiler-options", false, HOST_FLAGS, NULL},
              {"-Wp,", true, HOST_FLAGS, NULL},
              {"-Xptxas", false, IGNORED, NULL},
              {"-Xlinker", false, IGNORED, NULL}};

/* Flags that define a macro, or change a type. */
static const struct {
    const char *given; /* each between spaces */
    const char *passed;
} switches[] = {
    {" --extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda ",
     "-D__CUDACC_EXTENDED_LAMBDA__"},
    {" --expt-relaxed-constexpr -expt-relaxed-constexpr ", "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {" -dc --device-c -rdc=true --relocatable-device-code=true ", "-D__CUDACC_RDC__"},
    {" -G --device-debug ", "-D__CUDACC_DEBUG__"},
    {" -fopenmp ", "-D_OPENMP=201511"},
    {" -funsigned-char ", "-funsigned-char"},
    {" -fsigned-char ", "-fsigned-char"},
    {" -fshort-enums ", "-fshort-enums"}};

typedef struct {
    const char *folder;
    ferry_strings *flags;
    ferry_strings late; /* folders that are searched after those of -I */
    int depth;
} translation;

static ferry_status add_words(translation *self, const ferry_strings *words, bool is_nvcc);

/* A comma stays if it is escaped, or is inside quotes or brackets. */
static void split_list(const char *list, ferry_strings *values)
{
    ferry_text value = {0};
    int depth = 0;
    bool is_quoted = false;
    for (const char *at = list;; at++) {
        is_quoted ^= *at == '"';
        depth += (*at == '(') - (*at == ')');
        if (!*at || (*at == ',' && depth <= 0 && !is_quoted)) {
            char *whole = ferry_text_take(&value);
            ferry_strings_add(values, whole);
            free(whole);
        } else {
            at += at[0] == '\\' && at[1] == ',';
            ferry_text_append(&value, at, 1);
        }
        if (!*at) {
            return;
        }
    }
}

static ferry_status add_line(translation *self, const char *line, bool is_nvcc)
{
    ferry_strings words = {0};
    ferry_words_split(line, &words);
    self->depth++;
    ferry_status status =
        self->depth > DEEPEST_FILE
            ? ferry_fail(FERRY_INVALID, "the files of options in %s name each other", self->folder)
            : add_words(self, &words, is_nvcc);
    self->depth--;
    ferry_strings_free(&words);
    return status;
}

static ferry_status add_file(translation *self, const char *path, bool is_nvcc)
{
    ferry_text text;
    ferry_status status = ferry_file_read(path, "file of options", FILE_LIMIT, &text);
    if (status == FERRY_OK) {
        for (char *at = text.data; (at = strpbrk(at, "\r\n"));) {
            *at = ' ';
        }
        status = add_line(self, text.data + (ferry_starts_with(text.data, "\xef\xbb\xbf") ? 3 : 0),
                          is_nvcc);
        free(text.data);
    }
    return status;
}

/* Only CUDA's own headers are system headers, since the others must see nvcc's macros. */
static bool is_of_cuda(const char *folder)
{
    char *runtime = ferry_path_join(folder, "cuda_runtime.h");
    char *library = ferry_path_join(folder, "cuda/std");
    char *thrust = ferry_path_join(folder, "thrust");
    bool found = ferry_path_taken(runtime) || ferry_path_taken(library) || ferry_path_taken(thrust);
    free(thrust);
    free(library);
    free(runtime);
    return found;
}

static ferry_status add_value(translation *self, size_t row, const char *value, bool is_nvcc)
{
    value_kind kind = valued[row].kind;
    char *path = ferry_path_from(self->folder, value);
    ferry_status status = FERRY_OK;
    if (kind == OPTION_FILE) {
        status = add_file(self, path, is_nvcc);
    } else if (kind == HOST_FLAGS) {
        status = add_line(self, value, false);
    } else if ((kind == PATH || kind == SYSTEM_PATH) && is_of_cuda(path)) {
        ferry_strings_printf(self->flags, "-isystem%s", path);
    } else if (kind == SYSTEM_PATH) {
        ferry_strings_printf(&self->late, "-I%s", path);
    } else if (kind != IGNORED) {
        bool is_path = kind == PATH || (kind == HEADER && ferry_path_taken(path));
        ferry_strings_printf(self->flags, "%s%s", valued[row].passed, is_path ? path : value);
    }
    free(path);
    return status;
}

/* NULL if the word is not that flag, and "" if its value is the next word. */
static const char *value_in(const char *word, size_t row)
{
    if (!ferry_starts_with(word, valued[row].given)) {
        return NULL;
    }
    const char *rest = word + strlen(valued[row].given);
    return *rest == '=' ? rest + 1 : !*rest || valued[row].joins ? rest : NULL;
}

static ferry_status add_words(translation *self, const ferry_strings *words, bool is_nvcc)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < words->count && status == FERRY_OK; i++) {
        char *spaced = ferry_format(" %s ", words->items[i]);
        for (size_t j = 0; j < FERRY_COUNT_OF(switches); j++) {
            if (strstr(switches[j].given, spaced)) {
                ferry_strings_add(self->flags, switches[j].passed);
            }
        }
        free(spaced);
        size_t row = 0;
        const char *value = NULL;
        while (row < FERRY_COUNT_OF(valued) && !(value = value_in(words->items[i], row))) {
            row++;
        }
        if (value && !*value && i + 1 < words->count) {
            value = words->items[++i];
        }
        ferry_strings values = {0};
        if (value && (is_nvcc || valued[row].kind == HOST_FLAGS)) {
            split_list(value, &values);
        } else if (value) {
            ferry_strings_add(&values, value);
        }
        /* -Xcompiler -D,NAME is two words to the host's compiler. */
        if (value && valued[row].kind == HOST_FLAGS) {
            ferry_text line = {0};
            for (size_t j = 0; j < values.count; j++) {
                ferry_text_printf(&line, "%s ", values.items[j]);
            }
            ferry_strings_free(&values);
            ferry_strings_add(&values, ferry_text_view(&line));
            free(line.data);
        }
        for (size_t j = 0; j < values.count && status == FERRY_OK; j++) {
            status = *values.items[j] ? add_value(self, row, values.items[j], is_nvcc) : FERRY_OK;
        }
        ferry_strings_free(&values);
    }
    return status;
}

ferry_status ferry_source_flags_add(const ferry_strings *words, bool is_nvcc, const char *folder,
                                    ferry_strings *flags)
{
    translation self = {.folder = folder, .flags = flags};
    ferry_status status = add_words(&self, words, is_nvcc);
    for (size_t i = 0; i < self.late.count; i++) {
        ferry_strings_add(flags, self.late.items[i]);
    }
    ferry_strings_free(&self.late);
    return status;
}

char *ferry_source_path_near(const char *path, const char *folder)
{
    char *whole = ferry_path_resolve(path, NULL), *above = ferry_path_resolve(folder, NULL);
    ferry_text near = {0};
    while (*above && !ferry_path_below(whole, above) && strcmp(whole, above) != 0) {
        *strrchr(above, '/') = '\0';
        ferry_text_add(&near, "../");
    }
    const char *below = ferry_path_below(whole, above);
    char *result = *above ? ferry_format("%s%s", ferry_text_view(&near), below ? below : ".")
                          : ferry_strdup(whole);
    free(near.data);
    free(above);
    free(whole);
    return result;
}

static void add_for_nvcc(const char *flag, const char *value, ferry_strings *words)
{
    ferry_text word = {0};
    ferry_text_add(&word, flag);
    for (; *value; value++) {
        ferry_text_printf(&word, "%s%c", *value == ',' ? "\\" : "", *value);
    }
    ferry_strings_add(words, word.data);
    free(word.data);
}

void ferry_source_flags_for_nvcc(const ferry_strings *flags, const char *folder,
                                 ferry_strings *words)
{
    /* The first that a flag begins with applies. Any other flag is left out. */
    static const struct {
        const char *given, *passed;
        bool is_path;
    } rows[] = {{"-D__CUDACC_EXTENDED_LAMBDA__", "--extended-lambda", false},
                {"-D__CUDACC_RELAXED_CONSTEXPR__", "--expt-relaxed-constexpr", false},
                {"-D__CUDACC_RDC__", "-rdc=true", false},
                {"-D__CUDACC_", NULL, false},
                {"-D", "-D", false},
                {"-U", "-U", false},
                {"-I", "-I", true},
                {"-iquote", "-I", true},
                {"-idirafter", "-I", true},
                {"-include", "--pre-include=", true},
                {"-std=c++2", "-std=c++2", false},
                {"-f", "-Xcompiler=-f", false}};
    for (size_t i = 0; i < flags->count; i++) {
        size_t row = 0;
        while (row < FERRY_COUNT_OF(rows) && !ferry_starts_with(flags->items[i], rows[row].given)) {
            row++;
        }
        if (row < FERRY_COUNT_OF(rows) && rows[row].passed) {
            const char *value = flags->items[i] + strlen(rows[row].given);
            char *path =
                rows[row].is_path && *value == '/' ? ferry_source_path_near(value, folder) : NULL;
            add_for_nvcc(rows[row].passed, path ? path : value, words);
            free(path);
        }
    }
}
