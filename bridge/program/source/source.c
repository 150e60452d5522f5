/* Each file that mentions a kernel is parsed once, with a line after it for each parameter's type.
 * That makes clang lay out the instances of templates, which it does not list otherwise. */
#include "program/source/source.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/toolkit.h"
#include "program/source/source_body.h"
#include "program/source/source_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PROBE "ferry_probe_"
#define STAND_INS "/ferry-empty-headers"
#define SOURCE_LIMIT ((size_t)64 << 20)

/* A kernel that is looked for. */
typedef struct {
    ferry_declaration *declaration;
    const char *lambda;   /* the one in its name, or NULL */
    const char *function; /* the unqualified name of the function that holds that, or its own */
    bool wanted;          /* in the present file */
    bool done;
    cx_cursor kernel; /* these are of kind 0 until they are found */
    cx_cursor closure;
    unsigned closure_count;
    bool exact; /* the types of `kernel` have the very namespaces */
} kernel_search;

typedef struct {
    void *unit;
    kernel_search *searches;
    size_t count;
    ferry_arena arena;
} hunt;

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strstr(at, name)); at++) {
        if ((at == text || !is_word(at[-1])) && !is_word(at[strlen(name)])) {
            return true;
        }
    }
    return false;
}

/* "hydro::Solver::run" for "(anonymous namespace)::hydro::Solver<3>::run::{lambda(int)#1}". */
static const char *plain_name(ferry_arena *arena, const char *name)
{
    char *plain = ferry_arena_strndup(arena, name, SIZE_MAX);
    char *to = plain;
    int depth = 0;
    for (const char *at = name; *at && !(depth == 0 && ferry_starts_with(at, "::{")); at++) {
        if (ferry_starts_with(at, "(anonymous namespace)::")) {
            at += strlen("(anonymous namespace)::") - 1;
            continue;
        }
        depth += *at == '<' || *at == '[';
        if (depth == 0) {
            *to++ = *at;
        }
        depth -= *at == '>' || *at == ']';
    }
    *to = '\0';
    return plain;
}

static bool is_named(hunt *self, cx_cursor function, const char *own, const char *name)
{
    const char *wanted = plain_name(&self->arena, name);
    const char *last = strrchr(wanted, ':');
    return strcmp(last ? last + 1 : wanted, own) == 0 &&
           strcmp(ferry_source_qualify(&self->arena, function), wanted) == 0;
}

/* "complex<float> *" for "thrust::complex<float> *". Free it. */
static char *unqualify(const char *type)
{
    char *plain = ferry_strdup(type), *to = plain, *word = plain;
    for (const char *at = type; *at; at++) {
        if (ferry_starts_with(at, "::")) {
            to = word;
            at++;
        } else {
            *to++ = *at;
            word = is_word(*at) ? word : to;
        }
    }
    *to = '\0';
    return plain;
}

static void consider_kernel(kernel_search *sought, cx_cursor function)
{
    const ferry_signature *signature = &sought->declaration->kernel->signature;
    ferry_strings types = {0};
    size_t count = ferry_source_parameter_types(function, &types);
    bool is_instance = ferry_ends_with(signature->name, ">");
    bool fits = count == sought->declaration->parameter_count &&
                is_instance == (function.kind == CX_FUNCTION_TEMPLATE);
    bool exact = true;
    for (size_t i = 0; fits && !is_instance && signature->typed && i < count; i++) {
        /* clang leaves inline namespaces out of a type's name, and a symbol has them. */
        char *own = unqualify(types.items[i]), *wanted = unqualify(signature->parameters.items[i]);
        fits = ferry_signature_same_type(own, wanted);
        exact &= ferry_signature_same_type(types.items[i], signature->parameters.items[i]);
        free(wanted);
        free(own);
    }
    bool better = exact == sought->exact ? clang.isCursorDefinition(function) : exact;
    if (fits && (!sought->kernel.kind || better)) {
        sought->kernel = function;
        sought->exact = exact;
    }
    ferry_strings_free(&types);
}

static void consider_function(hunt *self, cx_cursor function)
{
    const char *own = ferry_clang_keep(&self->arena, clang.getCursorSpelling(function));
    for (kernel_search *sought = self->searches; sought < self->searches + self->count; sought++) {
        const ferry_signature *signature = &sought->declaration->kernel->signature;
        cx_cursor closure;
        if (sought->wanted && strcmp(own, signature->unqualified) == 0 &&
            (!signature->typed || is_named(self, function, own, signature->name))) {
            consider_kernel(sought, function);
        }
        if (sought->wanted && sought->lambda && strcmp(own, sought->function) == 0 &&
            is_named(self, function, own, sought->lambda) &&
            ferry_source_find_lambda(function, sought->lambda, &closure)) {
            sought->closure = closure;
            sought->closure_count++;
        }
    }
}

static void consider_probe(hunt *self, cx_cursor alias)
{
    const char *name = ferry_clang_keep(&self->arena, clang.getCursorSpelling(alias));
    if (ferry_starts_with(name, PROBE) && !clang.isInvalidDeclaration(alias)) {
        char *rest;
        size_t which = strtoul(name + strlen(PROBE), &rest, 10);
        size_t parameter = strtoul(rest + 1, NULL, 10);
        ferry_declaration *declaration =
            which < self->count ? self->searches[which].declaration : NULL;
        if (declaration && parameter < declaration->parameter_count &&
            self->searches[which].kernel.kind) {
            ferry_declaration_offer(
                declaration, parameter,
                ferry_clang_type(&declaration->arena, clang.getCursorType(alias)));
        }
    }
}

static cx_step visit(cx_cursor cursor, cx_cursor parent, void *context)
{
    (void)parent;
    int kind = cursor.kind;
    if (kind == CX_FUNCTION || kind == CX_FUNCTION_TEMPLATE || kind == CX_METHOD ||
        kind == CX_CONSTRUCTOR) {
        consider_function(context, cursor);
    } else if (kind == CX_ALIAS) {
        consider_probe(context, cursor);
    }
    bool is_scope = kind <= CX_CLASS || kind == CX_NAMESPACE || kind == CX_LINKAGE ||
                    kind == CX_CLASS_TEMPLATE || kind == CX_PARTIAL_SPECIALIZATION;
    return is_scope ? CX_RECURSE : CX_CONTINUE;
}

/* Thrust and CUB name a namespace after nvcc's targets, as in THRUST_300001_SM_800_900_NS. */
static void add_targets(const hunt *self, ferry_strings *flags)
{
    for (size_t i = 0; i < self->count; i++) {
        const char *at = strstr(self->searches[i].declaration->kernel->signature.symbol, "_SM_");
        size_t length = at ? strspn(at += strlen("_SM_"), "0123456789_") : 0;
        if (length > 1 && ferry_starts_with(at + length, "NS")) {
            char *list = ferry_strndup(at, length - 1);
            for (char *gap; (gap = strchr(list, '_'));) {
                *gap = ',';
            }
            ferry_strings_printf(flags, "-D__CUDA_ARCH_LIST__=%s", list);
            free(list);
            return;
        }
    }
}

/* Returns whether the file may have any kernel that is still looked for. */
static bool add_probes(hunt *self, ferry_text *text)
{
    ferry_text probes = {0};
    bool any = false;
    for (size_t i = 0; i < self->count; i++) {
        kernel_search *sought = &self->searches[i];
        const ferry_strings *types = &sought->declaration->kernel->signature.parameters;
        *sought = (kernel_search){sought->declaration, sought->lambda, sought->function,
                                  .wanted = !sought->done && mentions(text->data, sought->function),
                                  .done = sought->done};
        any |= sought->wanted;
        for (size_t j = 0; sought->wanted && j < types->count; j++) {
            if (strchr(types->items[j], '{')) {
                continue;
            }
            ferry_text_printf(&probes, "\nusing " PROBE "%zu_%zu = ", i, j);
            for (const char *at = types->items[j]; *at; at++) {
                at += ferry_starts_with(at, "(anonymous namespace)::")
                          ? strlen("(anonymous namespace)::")
                          : 0;
                ferry_text_append(&probes, at, 1);
            }
            ferry_text_printf(&probes, ";\nstatic_assert(sizeof(" PROBE "%zu_%zu), \"\");", i, j);
            if (ferry_ends_with(types->items[j], "*")) {
                ferry_text_printf(&probes, "\nstatic_assert(sizeof(*(" PROBE "%zu_%zu)0), \"\");",
                                  i, j);
            }
        }
    }
    ferry_text_printf(text, "\n%s\n", ferry_text_view(&probes));
    free(probes.data);
    return any;
}

static void list_flags(const ferry_source_file *file, const char *cuda, ferry_strings *flags)
{
    static const char *const fixed[] = {"-xcuda",
                                        "--cuda-host-only",
                                        "-nocudainc",
                                        "-nocudalib",
                                        "-w",
                                        "-ferror-limit=0",
                                        "-std=c++17",
                                        "-D__CUDACC_EXTENDED_LAMBDA__",
                                        "-D_ALLOW_UNSUPPORTED_LIBCPP",
                                        "-Xclang",
                                        "-target-sdk-version=12.0",
                                        "-include__clang_cuda_runtime_wrapper.h"};
    for (size_t i = 0; i < FERRY_COUNT_OF(fixed); i++) {
        ferry_strings_add(flags, fixed[i]);
    }
    for (size_t i = 0; i < file->flags.count; i++) {
        ferry_strings_add(flags, file->flags.items[i]);
    }
    ferry_strings_printf(flags, "-resource-dir=%s", clang.headers);
    ferry_strings_printf(flags, "-isystem%s", cuda);
    ferry_strings_printf(flags, "-isystem%s/cccl", cuda);
    ferry_strings_add(flags, "-idirafter" STAND_INS);
}

/* The first error that was not a probe's, which may explain what is missing; or NULL. */
static const char *first_error(hunt *self)
{
    enum {
        ERROR = 3,
        WITH_PLACE = 1
    };
    const char *found = NULL;
    for (unsigned i = 0; !found && i < clang.getNumDiagnostics(self->unit); i++) {
        void *diagnostic = clang.getDiagnostic(self->unit, i);
        if (clang.getDiagnosticSeverity(diagnostic) >= ERROR) {
            found = ferry_clang_keep(&self->arena, clang.formatDiagnostic(diagnostic, WITH_PLACE));
            found = strstr(found, "sizeof") || strstr(found, PROBE) ? NULL : found;
        }
        clang.disposeDiagnostic(diagnostic);
    }
    return found;
}

static void take_findings(hunt *self)
{
    for (kernel_search *sought = self->searches; sought < self->searches + self->count; sought++) {
        bool has_closure = sought->closure_count == 1;
        if (!sought->kernel.kind || (sought->lambda && !has_closure)) {
            continue;
        }
        sought->declaration->body = NULL;
        ferry_source_take_kernel(self->unit, sought->kernel, sought->declaration);
        if (has_closure) {
            ferry_source_take_lambda(self->unit, sought->closure, sought->declaration);
        }
        sought->done = clang.isCursorDefinition(sought->kernel) ||
                       !sought->declaration->kernel->compilation_count;
    }
}

static ferry_status read_file(hunt *self, void *index, const ferry_source_file *file,
                              const char *cuda, const char **error)
{
    enum {
        KEEP_GOING = 0x200
    };
    ferry_text text;
    ferry_status status = ferry_file_read(file->path, "source", SOURCE_LIMIT, &text);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_strings flags = {0};
    list_flags(file, cuda, &flags);
    add_targets(self, &flags);
    self->unit = NULL;
    if (add_probes(self, &text)) {
        /* clang's wrapper wants headers that CUDA 13, or a small installation, does not have. */
        cx_unsaved_file files[] = {{file->path, text.data, text.length},
                                   {STAND_INS "/texture_fetch_functions.h", "", 0},
                                   {STAND_INS "/curand_mtgp32_kernel.h", "", 0}};
        clang.parseTranslationUnit2(index, file->path, flags.items, (int)flags.count, files,
                                    FERRY_COUNT_OF(files), KEEP_GOING, &self->unit);
        *error = *error || self->unit ? *error : "clang cannot parse it with the flags that it has";
    }
    if (self->unit) {
        clang.visitChildren(clang.getTranslationUnitCursor(self->unit), visit, self);
        take_findings(self);
        *error = *error ? *error : first_error(self);
        clang.disposeTranslationUnit(self->unit);
    }
    ferry_strings_free(&flags);
    free(text.data);
    return FERRY_OK;
}

static kernel_search kernel_search_of(ferry_arena *arena, ferry_declaration *declaration)
{
    const ferry_signature *signature = &declaration->kernel->signature;
    kernel_search sought = {.declaration = declaration, .function = signature->unqualified};
    ferry_strings lambdas = {0};
    ferry_signature_lambdas(signature, &lambdas);
    if (lambdas.count == 1) {
        sought.lambda = ferry_arena_strndup(arena, lambdas.items[0], SIZE_MAX);
        const char *holder = plain_name(arena, sought.lambda);
        sought.function = strrchr(holder, ':') ? strrchr(holder, ':') + 1 : holder;
    }
    ferry_strings_free(&lambdas);
    return sought;
}

static void warn_of_missing(const hunt *self, const char *error)
{
    size_t missing = 0;
    const char *first = NULL;
    for (size_t i = self->count; i-- > 0;) {
        const ferry_declaration *declaration = self->searches[i].declaration;
        missing += !declaration->file;
        first = declaration->file ? first : declaration->kernel->signature.name;
    }
    if (missing) {
        ferry_warn("--source does not show %s%s\n  %s%s", first,
                   missing > 1 ? ", among others" : "",
                   error ? "clang found: "
                         : "Name the file that launches it, or the compile_commands.json.",
                   error ? error : "");
    }
}

ferry_status ferry_source_read(const ferry_strings *sources, ferry_declaration *declarations,
                               size_t count)
{
    ferry_source_list list = {0};
    char *header = NULL;
    ferry_status status = ferry_source_list_read(sources, &list);
    if (status == FERRY_OK) {
        status = ferry_clang_load();
    }
    if (status == FERRY_OK) {
        status = ferry_toolkit_find("include/cuda_runtime.h", "reading C++", &header);
    }
    if (status != FERRY_OK) {
        ferry_source_list_free(&list);
        return status;
    }
    *strrchr(header, '/') = '\0';
    hunt self = {.searches = ferry_alloc(count, sizeof *self.searches), .count = count};
    for (size_t i = 0; i < count; i++) {
        self.searches[i] = kernel_search_of(&self.arena, &declarations[i]);
    }
    void *index = clang.createIndex(0, 0);
    const char *error = NULL;
    for (size_t i = 0; i < list.count && status == FERRY_OK; i++) {
        status = read_file(&self, index, &list.files[i], header, &error);
    }
    if (status == FERRY_OK) {
        warn_of_missing(&self, error);
    }
    clang.disposeIndex(index);
    ferry_arena_free(&self.arena);
    free(self.searches);
    free(header);
    ferry_source_list_free(&list);
    return status;
}
