/* A parse takes a second or more, so the likeliest files are tried first, until all is found. */
#include "program/source/sources.h"

#include "base/log.h"
#include "base/path.h"
#include "program/source/captures.h"
#include "program/source/includes.h"
#include "program/source/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    NAMES_IT,      /* a CUDA file that names what is missing */
    INCLUDES_IT,   /* or includes a file that does */
    OTHER_SOURCE,  /* another C++ file that does either */
    PART_NAMES_IT, /* a header, or a file that another includes */
    ANY_CUDA,      /* a macro may spell the kernel, or it may be a library's template */
    ROUND_COUNT
} search_round;

typedef struct {
    ferry_cxx_kernel *kernel;
    ferry_signature signature;
    char *word;        /* that the file which launches it has */
    const char *other; /* a kernel of its name that was found, and is not it */
    const char *error; /* in a file that has the word */
} request;

typedef struct {
    ferry_cxx_tree *tree;
    ferry_source_list list;
    ferry_source_index index;
    ferry_cxx_parser parser;
    request *requests;
    size_t count;
    const char *error; /* the first of all */
} search;

ferry_cxx_kernel ferry_cxx_kernel_of(const ferry_program_kernel *kernel)
{
    ferry_cxx_kernel wanted = {.symbol = kernel->signature.symbol,
                               .is_declared_only = !kernel->compilation_count,
                               .layout = kernel->layout};
    for (size_t i = 0; i < kernel->compilation_count; i++) {
        if (kernel->compilations[i].architecture > wanted.architecture) {
            wanted.architecture = kernel->compilations[i].architecture;
        }
    }
    return wanted;
}

static const char *keep(search *self, char *text)
{
    const char *kept = ferry_arena_strndup(&self->tree->arena, text, SIZE_MAX);
    free(text);
    return kept;
}

/* "run" for a kernel of the lambda "hydro::Solver<3>::run::{lambda(int)#1}"; or its own name. */
static char *word_of(const ferry_signature *signature)
{
    ferry_strings lambdas = {0};
    ferry_signature_lambdas(signature, &lambdas);
    const char *name = lambdas.count ? lambdas.items[0] : "";
    const char *end = strstr(name, "::{");
    for (int depth = 0; end && end > name && (depth || end[-1] == '>'); end--) {
        depth += (end[-1] == '>') - (end[-1] == '<');
    }
    const char *begin = end;
    while (begin && begin > name && (isalnum((unsigned char)begin[-1]) || begin[-1] == '_')) {
        begin--;
    }
    char *word = begin != end ? ferry_strndup(begin, (size_t)(end - begin))
                              : ferry_strdup(signature->unqualified);
    ferry_strings_free(&lambdas);
    return word;
}

/* Thrust and CUB name a namespace after nvcc's targets, as in THRUST_300001_SM_800_900_NS. */
static const char *targets_in(search *self, const char *symbol)
{
    char *name = ferry_signature_demangle(ferry_signature_inner_symbol(symbol));
    const char *at = name ? strstr(name, "_SM_") : NULL;
    ferry_text list = {0};
    for (at = at ? at + strlen("_SM") : ""; *at == '_' && isdigit((unsigned char)at[1]);) {
        char *end;
        ferry_text_printf(&list, "%s%lu", list.length ? "," : "", strtoul(at + 1, &end, 10));
        at = end;
    }
    free(name);
    return list.length ? keep(self, list.data) : NULL;
}

/* nvcc and Clang mangle static kernels and unnamed namespaces differently. */
static bool is_same(const ferry_signature *wanted, const ferry_signature *found)
{
    if (strcmp(ferry_signature_inner_symbol(wanted->symbol), found->symbol) == 0) {
        return true;
    }
    bool same = wanted->typed && found->typed &&
                wanted->parameters.count == found->parameters.count &&
                ferry_signature_same_type(wanted->full_name, found->full_name);
    for (size_t i = 0; same && i < wanted->parameters.count; i++) {
        same = ferry_signature_same_type(wanted->parameters.items[i], found->parameters.items[i]);
    }
    return same;
}

static bool is_broken(const ferry_cxx_decl *function)
{
    const ferry_cxx_node *body = function->body;
    return body && body->count == 1 && body->children[0]->kind == FERRY_CXX_UNSUPPORTED &&
           strstr(body->children[0]->text, "error: ");
}

static int rank_of(const ferry_cxx_kernel *kernel)
{
    bool is_whole = kernel->function && (kernel->function->body || kernel->is_declared_only);
    return !kernel->function ? 0 : !is_whole ? 1 : kernel->problem ? 2 : 3;
}

static bool is_settled(const request *wanted)
{
    return rank_of(wanted->kernel) == 3;
}

static void keep_file(search *self, const ferry_source_file *file, ferry_cxx_kernel *kernel)
{
    size_t count = file->flags.count;
    kernel->file = keep(self, ferry_strdup(file->path));
    kernel->flags =
        (ferry_strings){ferry_arena_alloc(&self->tree->arena, count + 1, sizeof(char *)), count};
    for (size_t i = 0; i < count; i++) {
        kernel->flags.items[i] =
            ferry_arena_strndup(&self->tree->arena, file->flags.items[i], SIZE_MAX);
    }
}

static void offer(search *self, const ferry_source_file *file, const ferry_cxx_parsed *parsed,
                  ferry_cxx_decl *function)
{
    ferry_signature found;
    ferry_signature_parse(function->symbol, &found);
    for (request *wanted = self->requests; wanted < self->requests + self->count; wanted++) {
        ferry_cxx_kernel offered = *wanted->kernel;
        offered.function = function;
        offered.has_flags = file->has_flags;
        offered.problem = parsed->doubt         ? parsed->doubt
                          : is_broken(function) ? parsed->error
                                                : NULL;
        if (is_same(&wanted->signature, &found)) {
            if (rank_of(&offered) > rank_of(wanted->kernel)) {
                keep_file(self, file, &offered);
                *wanted->kernel = offered;
            }
        } else if (!wanted->other && strcmp(wanted->word, found.unqualified) == 0) {
            wanted->other = keep(self, ferry_signature_spell(&found));
        }
    }
    ferry_signature_free(&found);
}

static ferry_status read_file(search *self, const ferry_source_file *file)
{
    ferry_cxx_parsed parsed;
    ferry_status status = ferry_cxx_parse(&self->parser, file, self->tree, &parsed);
    for (size_t i = 0; i < parsed.root_count; i++) {
        if (parsed.roots[i]->role == FERRY_CXX_FUNCTION_KERNEL) {
            offer(self, file, &parsed, parsed.roots[i]);
        }
    }
    for (request *wanted = self->requests; wanted < self->requests + self->count; wanted++) {
        if (parsed.error && !wanted->error &&
            ferry_source_mentions(&self->index, file, &(ferry_strings){&wanted->word, 1}, true)) {
            wanted->error = parsed.error;
        }
    }
    self->error = self->error ? self->error : parsed.error;
    free(parsed.roots);
    return status;
}

/* Adds the words for the kernels, and for what they use from other files. Returns whether any
 * kernel has not been seen at all. */
static bool list_missing(const search *self, ferry_strings *words)
{
    bool any_unseen = false;
    for (size_t i = 0; i < self->count; i++) {
        if (!is_settled(&self->requests[i])) {
            ferry_strings_add(words, self->requests[i].word);
            any_unseen |= rank_of(self->requests[i].kernel) < 2;
        }
    }
    for (size_t i = 0; i < self->tree->decl_count; i++) {
        const ferry_cxx_decl *decl = self->tree->decls[i];
        if (decl->symbol && decl->name && !decl->is_defined && !decl->is_system &&
            !decl->is_implicit && decl->role != FERRY_CXX_FUNCTION_KERNEL &&
            decl->space != FERRY_CXX_SPACE_EXTERN_SHARED) {
            ferry_strings_add(words,
                              ferry_starts_with(decl->name, "operator") ? "operator" : decl->name);
        }
    }
    return any_unseen;
}

static bool stands_alone(search *self, const ferry_source_file *file)
{
    return file->has_flags ||
           (!file->is_header && !ferry_source_is_included(&self->index, &self->list, file));
}

static bool is_worth_parsing(search *self, const ferry_source_file *file, search_round now,
                             const ferry_strings *words, bool any_unseen)
{
    if (now == PART_NAMES_IT) {
        return any_unseen && ferry_source_mentions(&self->index, file, words, false);
    }
    if (!stands_alone(self, file) || file->is_cuda == (now == OTHER_SOURCE) ||
        (!any_unseen && now >= OTHER_SOURCE)) {
        return false;
    }
    return now == ANY_CUDA || ferry_source_mentions(&self->index, file, words, now != NAMES_IT);
}

static ferry_status read_files(search *self)
{
    bool *is_read = ferry_alloc(self->list.count, sizeof *is_read);
    ferry_strings words = {0};
    bool any_unseen = list_missing(self, &words);
    ferry_status status = FERRY_OK;
    for (search_round now = NAMES_IT; now < ROUND_COUNT; now++) {
        for (size_t i = 0; i < self->list.count && words.count && status == FERRY_OK; i++) {
            if (!is_read[i] &&
                is_worth_parsing(self, &self->list.files[i], now, &words, any_unseen)) {
                is_read[i] = true;
                status = read_file(self, &self->list.files[i]);
                ferry_strings_free(&words);
                any_unseen = list_missing(self, &words);
                /* What it uses may be in a file that was passed over. */
                i = now == NAMES_IT ? SIZE_MAX : i;
            }
        }
    }
    ferry_strings_free(&words);
    free(is_read);
    return status;
}

static const char *explain(search *self, const request *wanted)
{
    if (wanted->error) {
        return wanted->error;
    }
    if (wanted->other && !wanted->kernel->function) {
        return keep(self, ferry_format("the source has %s\n  Give the macros that the program was "
                                       "built with by -D, and the file that launches the kernel.",
                                       wanted->other));
    }
    return self->error ? self->error
           : wanted->kernel->function
               ? "the source only declares it\n  Name the file that defines it too."
               : "no file defines it\n  Name the file that launches it, or the "
                 "compile_commands.json. Give the build's macros with -D.";
}

static ferry_status open_search(search *self, const ferry_strings *sources)
{
    ferry_status status = ferry_source_list_read(sources, &self->list);
    return status == FERRY_OK ? ferry_cxx_parser_open(&self->parser) : status;
}

static void close_search(search *self)
{
    for (size_t i = 0; i < self->count; i++) {
        ferry_signature_free(&self->requests[i].signature);
        free(self->requests[i].word);
    }
    free(self->requests);
    ferry_cxx_parser_close(&self->parser);
    ferry_source_index_free(&self->index);
    ferry_source_list_free(&self->list);
}

static bool holds_closure(const ferry_cxx_decl *record)
{
    bool holds = false;
    for (size_t i = 0; i < record->member_count && !holds; i++) {
        const ferry_cxx_type *type = record->members[i]->type;
        holds = type->kind == FERRY_CXX_TYPE_RECORD &&
                (type->decl->is_closure || holds_closure(type->decl));
    }
    return holds;
}

/* Only a parameter's size tells that a lambda has a host's copy. It does not tell which of two. */
static void find_host_copies(const ferry_cxx_kernel *kernel)
{
    const ferry_cxx_decl *function = kernel->function;
    if (!function || function->member_count != kernel->layout.count) {
        return;
    }
    for (size_t i = 0; i < function->member_count; i++) {
        const ferry_cxx_type *type = function->members[i]->type;
        if (type->kind == FERRY_CXX_TYPE_RECORD && type->decl->is_closure &&
            type->size < kernel->layout.slots[i].size && !holds_closure(type->decl)) {
            type->decl->has_host_copy = true;
        }
    }
}

ferry_status ferry_cxx_read(const ferry_strings *sources, ferry_cxx_kernel *kernels, size_t count,
                            ferry_cxx_tree *tree)
{
    search self = {.tree = tree, .requests = ferry_alloc(count, sizeof(request)), .count = count};
    for (size_t i = 0; i < count; i++) {
        request *wanted = &self.requests[i];
        wanted->kernel = &kernels[i];
        ferry_signature_parse(kernels[i].symbol, &wanted->signature);
        wanted->word = word_of(&wanted->signature);
        ferry_strings_add_once(&self.parser.names, wanted->signature.unqualified);
        if (kernels[i].architecture > self.parser.architecture) {
            self.parser.architecture = kernels[i].architecture;
        }
        if (!self.parser.architectures) {
            self.parser.architectures = targets_in(&self, kernels[i].symbol);
        }
    }
    ferry_status status = open_search(&self, sources);
    if (status == FERRY_OK) {
        status = read_files(&self);
    }
    for (size_t i = 0; i < count; i++) {
        if (rank_of(&kernels[i]) < 2) {
            kernels[i].problem = explain(&self, &self.requests[i]);
        }
        if (kernels[i].function) {
            ferry_cxx_capture_constants(tree, kernels[i].function);
        }
        find_host_copies(&kernels[i]);
    }
    close_search(&self);
    return status;
}

ferry_status ferry_cxx_read_all(const ferry_strings *sources, ferry_cxx_tree *tree)
{
    search self = {.tree = tree};
    ferry_status status = open_search(&self, sources);
    for (size_t i = 0; i < self.list.count && status == FERRY_OK; i++) {
        if (self.list.files[i].is_cuda && stands_alone(&self, &self.list.files[i])) {
            status = read_file(&self, &self.list.files[i]);
        }
        if (self.error) {
            ferry_warn("%s", self.error);
            self.error = NULL;
        }
    }
    close_search(&self);
    return status;
}
