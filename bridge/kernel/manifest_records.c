/* The records of a manifest, one to a line. */
#include "kernel/manifest_parser.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

typedef struct {
    ferry_manifest_cursor cursor;
    ferry_manifest *manifest;
    ferry_kernel *kernels;
    ferry_panic_site *sites;
    /* The kernel being read, and its lists, which move to the arena when it is whole. */
    ferry_kernel *kernel;
    ferry_parameter *parameters;
    ferry_parameter *inner_buffers;
    ferry_parameter *variables;
    ferry_condition *conditions;
    ferry_cover *covers;
    bool ended;
} reader;

static bool expect(reader *self, bool condition, const char *problem)
{
    return ferry_manifest_expect(&self->cursor, condition, problem);
}

static uint32_t read_count(reader *self, uint32_t minimum, uint32_t maximum, const char *problem)
{
    return (uint32_t)ferry_manifest_limited(&self->cursor, minimum, maximum, problem);
}

static uint32_t read_line_number(reader *self)
{
    return read_count(self, 0, UINT32_MAX, "a line's number is out of its range");
}

/* The position of the next word among three choices. */
static int read_choice(reader *self, const char *const choices[3], const char *problem)
{
    for (int i = 0; i < 3; i++) {
        if (ferry_manifest_accept(&self->cursor, choices[i])) {
            return i;
        }
    }
    expect(self, false, problem);
    return 0;
}

/* The kernel being read points at the reader's own lists, so they can be changed. */
static ferry_parameter *parameter_at(const reader *self, size_t index)
{
    return (ferry_parameter *)ferry_kernel_parameter(self->kernel, index);
}

/* Past the last parameter, if none has that name. */
static uint32_t parameter_index(const reader *self, const char *name)
{
    uint32_t index = 0;
    const ferry_parameter *parameter;
    while ((parameter = parameter_at(self, index)) && strcmp(parameter->name, name) != 0) {
        index++;
    }
    return index;
}

static ferry_parameter *find_parameter(const reader *self, const char *name)
{
    return parameter_at(self, parameter_index(self, name));
}

static ferry_parameter *read_buffer_name(reader *self)
{
    ferry_parameter *buffer = find_parameter(self, ferry_manifest_word(&self->cursor));
    return expect(self, buffer && buffer->passing == FERRY_PASS_BUFFER, "it names no buffer")
               ? buffer
               : NULL;
}

/* Until its kernel is whole, a buffer's `in_place` is a stand-in that holds only a name. */
static void resolve_in_place(reader *self, ferry_parameter *buffer)
{
    const ferry_parameter *other = find_parameter(self, buffer->in_place->name);
    expect(self,
           other && other != buffer && other->passing == FERRY_PASS_BUFFER && other->written &&
               other->type->size == buffer->type->size,
           "the kernel above is in place on what is not a like, written buffer");
    buffer->in_place = other;
}

/* The names of the kernel's buffers with this access; NULL if there are none. */
static const char *list_buffers(reader *self, ferry_buffer_access access)
{
    ferry_text names = {0};
    const ferry_parameter *buffer;
    for (size_t i = 0; (buffer = parameter_at(self, i)); i++) {
        if (buffer->access == access) {
            ferry_text_printf(&names, "%s%s", names.length ? ", " : "", buffer->name);
        }
    }
    if (access == FERRY_ACCESS_UNORDERED && self->kernel->unordered_shared) {
        ferry_text_printf(&names, "%sshared memory", names.length ? ", " : "");
    }
    const char *kept =
        names.length ? ferry_manifest_keep(&self->cursor, names.data, names.length + 1, 1) : NULL;
    free(names.data);
    return kept;
}

static void finish_kernel(reader *self)
{
    ferry_kernel *kernel = self->kernel;
    if (!kernel) {
        return;
    }
    size_t size = sizeof(ferry_parameter);
    kernel->parameters =
        ferry_manifest_keep(&self->cursor, self->parameters, kernel->parameter_count, size);
    kernel->inner_buffers =
        ferry_manifest_keep(&self->cursor, self->inner_buffers, kernel->inner_buffer_count, size);
    kernel->variables =
        ferry_manifest_keep(&self->cursor, self->variables, kernel->variable_count, size);
    kernel->conditions = ferry_manifest_keep(&self->cursor, self->conditions,
                                             kernel->condition_count, sizeof *self->conditions);
    kernel->covers =
        ferry_manifest_keep(&self->cursor, self->covers, kernel->cover_count, sizeof *self->covers);
    ferry_parameter *parameter;
    for (size_t i = 0; (parameter = parameter_at(self, i)); i++) {
        expect(self,
               parameter->passing != FERRY_PASS_BUFFER ||
                   parameter->rest != (parameter->length.term_count > 0),
               "a buffer of the kernel above has no length, or two");
        if (parameter->in_place) {
            resolve_in_place(self, parameter);
        }
    }
    kernel->atomic = list_buffers(self, FERRY_ACCESS_ATOMIC);
    kernel->unordered = list_buffers(self, FERRY_ACCESS_UNORDERED);
    ferry_kernel_make_contract(kernel, self->cursor.arena);
    free(self->parameters);
    free(self->inner_buffers);
    free(self->variables);
    free(self->conditions);
    free(self->covers);
    self->parameters = self->inner_buffers = self->variables = NULL;
    self->conditions = NULL;
    self->covers = NULL;
    self->kernel = NULL;
}

static void read_source(reader *self)
{
    self->manifest->source_hash = ferry_manifest_word(&self->cursor);
}

static void read_kernel(reader *self)
{
    static const char *const tracks[] = {"safe", "mixed", "raw"};
    static const char *const policies[] = {"contract", "strict", "fast"};
    finish_kernel(self);
    ferry_kernel *kernel = self->kernel = FERRY_APPEND(self->kernels, self->manifest->kernel_count);
    kernel->name = ferry_manifest_word(&self->cursor);
    expect(self,
           strspn(kernel->name, LETTERS) &&
               !kernel->name[strspn(kernel->name, LETTERS "0123456789")],
           "a kernel's name is not an identifier");
    kernel->float_policy = policies[read_choice(self, policies, "a float policy is unknown")];
    kernel->track = (ferry_track)read_choice(self, tracks, "a track is unknown");
    kernel->file = ferry_manifest_word(&self->cursor);
    kernel->line = read_line_number(self);
    for (int axis = 0; axis < 3; axis++) {
        kernel->max_threads[axis] = (uint64_t)ferry_manifest_integer(&self->cursor, 0, INT64_MAX);
    }
}

static void read_replaces(reader *self)
{
    self->kernel->replaces = ferry_manifest_word(&self->cursor);
    expect(self, *self->kernel->replaces, "it names no kernel");
}

static void read_unordered_shared(reader *self)
{
    self->kernel->unordered_shared = true;
}

static void read_calls(reader *self)
{
    const char *names = ferry_manifest_word(&self->cursor);
    uint32_t total = read_count(self, 0, UINT32_MAX, "a count is out of its range");
    uint32_t own = read_count(self, 0, total, "a count is out of its range");
    char *text = ferry_format("%s of its %s PTX instructions, in %s", ferry_grouped(own).digits,
                              ferry_grouped(total).digits, names);
    self->kernel->calls = ferry_manifest_keep(&self->cursor, text, strlen(text) + 1, 1);
    free(text);
}

static void read_foreign(reader *self)
{
    const char *compiler = ferry_manifest_word(&self->cursor);
    char *text = ferry_format("%s, called as %s", compiler, ferry_manifest_word(&self->cursor));
    self->kernel->foreign = ferry_manifest_keep(&self->cursor, text, strlen(text) + 1, 1);
    expect(self, self->kernel->track == FERRY_TRACK_RAW, "another compiler's kernel is not raw");
    free(text);
}

#define BAD_BLOCK "a block takes from 1 to 1,024 threads"

static void read_block(reader *self)
{
    uint32_t *block = self->kernel->block;
    for (int axis = 0; axis < 3; axis++) {
        block[axis] = read_count(self, 1, 1024, BAD_BLOCK);
    }
    expect(self, block[0] * block[1] * block[2] <= 1024, BAD_BLOCK);
}

static void read_bounds(reader *self)
{
    self->kernel->max_block_threads =
        read_count(self, 1, 1024, "launch bounds take from 1 to 1,024 threads");
    self->kernel->min_blocks = read_count(self, 0, 1024, "launch bounds take up to 1,024 blocks");
}

static void read_architecture(reader *self)
{
    self->kernel->architecture = read_count(self, FERRY_PTX_OLDEST_TARGET, FERRY_PTX_NEWEST_TARGET,
                                            "an architecture is from sm_70 to sm_90");
}

#define BAD_CLUSTER "a cluster takes from 1 to 16 blocks"

static void read_cluster(reader *self)
{
    uint32_t *cluster = self->kernel->cluster;
    for (int axis = 0; axis < 3; axis++) {
        cluster[axis] = read_count(self, 1, 16, BAD_CLUSTER);
    }
    expect(self, cluster[0] * cluster[1] * cluster[2] <= 16, BAD_CLUSTER);
}

static void read_cooperative(reader *self)
{
    self->kernel->cooperative = true;
}

static void read_dependent(reader *self)
{
    self->kernel->dependent = true;
}

static ferry_parameter read_declaration(reader *self, ferry_passing passing)
{
    ferry_manifest_cursor *cursor = &self->cursor;
    ferry_parameter parameter = {.passing = passing, .name = ferry_manifest_word(cursor)};
    expect(self, *parameter.name && !find_parameter(self, parameter.name),
           "a parameter's name is empty or taken");
    expect(self, !parameter_at(self, FERRY_MANIFEST_PARAMETERS - 1),
           "a kernel is past the limit of 1,024 parameters");
    parameter.spelling = ferry_manifest_word(cursor);
    parameter.type = ferry_manifest_type(cursor);
    expect(self, parameter.type->size > 0, "a type has no size");
    if (passing == FERRY_PASS_VALUE) {
        parameter.restricted =
            parameter.type->kind == FERRY_TYPE_POINTER && ferry_manifest_accept(cursor, "restrict");
        return parameter;
    }
    parameter.written = ferry_manifest_accept(cursor, "written");
    bool is_owned = self->kernel->foreign || strstr(parameter.spelling, "&mut");
    parameter.access = !parameter.written                           ? FERRY_ACCESS_READ
                       : ferry_manifest_accept(cursor, "unordered") ? FERRY_ACCESS_UNORDERED
                       : is_owned                                   ? FERRY_ACCESS_OWNED
                                                                    : FERRY_ACCESS_ATOMIC;
    parameter.nullable = passing == FERRY_PASS_BUFFER && ferry_manifest_accept(cursor, "nullable");
    parameter.rest = passing == FERRY_PASS_BUFFER && ferry_manifest_accept(cursor, "rest");
    return parameter;
}

static void add_parameter(reader *self, ferry_passing passing)
{
    ferry_parameter parameter = read_declaration(self, passing);
    *FERRY_APPEND(self->parameters, self->kernel->parameter_count) = parameter;
    self->kernel->parameters = self->parameters;
}

static void read_value(reader *self)
{
    add_parameter(self, FERRY_PASS_VALUE);
}

static void read_buffer(reader *self)
{
    add_parameter(self, FERRY_PASS_BUFFER);
}

static void read_slice(reader *self)
{
    add_parameter(self, FERRY_PASS_SLICE);
}

static void read_inner(reader *self)
{
    ferry_term place = {0};
    const ferry_type *pointer = ferry_manifest_place(&self->cursor, self->kernel, &place);
    ferry_parameter buffer = read_declaration(self, FERRY_PASS_BUFFER);
    expect(self, pointer->kind == FERRY_TYPE_POINTER, "an inner buffer is not at a pointer");
    buffer.owner = place.parameter;
    buffer.offset = place.offset;
    *FERRY_APPEND(self->inner_buffers, self->kernel->inner_buffer_count) = buffer;
    self->kernel->inner_buffers = self->inner_buffers;
}

static void read_variable(reader *self)
{
    const char *name = ferry_manifest_word(&self->cursor);
    ferry_parameter buffer = read_declaration(self, FERRY_PASS_BUFFER);
    expect(self, *name && strlen(name) <= FERRY_MANIFEST_VARIABLE_NAME,
           "a variable's name is empty, or past the limit of 1,024 bytes");
    expect(self, !buffer.nullable, "a variable is never null");
    buffer.variable = name;
    buffer.whole = buffer.rest || ferry_manifest_accept(&self->cursor, "whole");
    *FERRY_APPEND(self->variables, self->kernel->variable_count) = buffer;
    self->kernel->variables = self->variables;
}

static void read_length(reader *self)
{
    ferry_parameter *buffer = read_buffer_name(self);
    if (buffer && expect(self, !buffer->length.term_count, "a buffer has two lengths")) {
        buffer->length = ferry_manifest_expression(&self->cursor, self->kernel);
    }
}

static void read_extent(reader *self)
{
    ferry_parameter *buffer = read_buffer_name(self);
    if (!buffer ||
        !expect(self, buffer->extent_count < FERRY_MANIFEST_AXES, "it has too many axes")) {
        return;
    }
    ferry_expression extents[FERRY_MANIFEST_AXES];
    for (size_t i = 0; i < buffer->extent_count; i++) {
        extents[i] = buffer->extents[i];
    }
    buffer->has_components = ferry_manifest_accept(&self->cursor, "components");
    extents[buffer->extent_count++] = ferry_manifest_expression(&self->cursor, self->kernel);
    buffer->extents =
        ferry_manifest_keep(&self->cursor, extents, buffer->extent_count, sizeof *extents);
}

static void read_in_place(reader *self)
{
    ferry_parameter *buffer = read_buffer_name(self);
    ferry_parameter other = {.name = ferry_manifest_word(&self->cursor)};
    if (buffer) {
        buffer->in_place = ferry_manifest_keep(&self->cursor, &other, 1, sizeof other);
    }
}

static void read_require(reader *self)
{
    ferry_condition *condition = FERRY_APPEND(self->conditions, self->kernel->condition_count);
    condition->minimum = ferry_manifest_integer(&self->cursor, INT64_MIN, INT64_MAX);
    condition->maximum = ferry_manifest_integer(&self->cursor, condition->minimum, INT64_MAX);
    condition->value = ferry_manifest_expression(&self->cursor, self->kernel);
}

static void read_cover(reader *self)
{
    ferry_cover *cover = FERRY_APPEND(self->covers, self->kernel->cover_count);
    cover->buffer = parameter_index(self, ferry_manifest_word(&self->cursor));
    const ferry_parameter *buffer = parameter_at(self, cover->buffer);
    expect(self, buffer && buffer->written, "it names no written buffer");
    cover->axis = read_count(self, 0, 2, "an axis is unknown");
    if (ferry_manifest_more(&self->cursor)) {
        cover->extent = ferry_manifest_expression(&self->cursor, self->kernel);
    }
}

static void read_panic(reader *self)
{
    ferry_panic_site *site = FERRY_APPEND(self->sites, self->manifest->panic_site_count);
    site->file = ferry_manifest_word(&self->cursor);
    site->line = read_line_number(self);
    site->message = ferry_manifest_word(&self->cursor);
    site->has_index = ferry_manifest_accept(&self->cursor, "index");
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void read_end(reader *self)
{
    ferry_manifest *manifest = self->manifest;
    finish_kernel(self);
    self->ended = true;
    expect(self, manifest->source_hash, "the source hash is missing");
    expect(self, manifest->kernel_count > 0, "it has no kernel");
    const char **names = ferry_alloc(manifest->kernel_count + 1, sizeof *names);
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        names[i] = self->kernels[i].name;
    }
    qsort(names, manifest->kernel_count, sizeof *names, compare_names);
    for (size_t i = 1; i < manifest->kernel_count; i++) {
        expect(self, strcmp(names[i - 1], names[i]) != 0, "two kernels have one name");
    }
    free(names);
    manifest->kernels = ferry_manifest_keep(&self->cursor, self->kernels, manifest->kernel_count,
                                            sizeof *self->kernels);
    manifest->panic_sites = ferry_manifest_keep(&self->cursor, self->sites,
                                                manifest->panic_site_count, sizeof *self->sites);
}

static const struct {
    const char *keyword;
    bool of_kernel;
    void (*read)(reader *self);
} records[] = {
    {"source", false, read_source},
    {"kernel", false, read_kernel},
    {"replaces", true, read_replaces},
    {"block", true, read_block},
    {"bounds", true, read_bounds},
    {"value", true, read_value},
    {"buffer", true, read_buffer},
    {"slice", true, read_slice},
    {"inner", true, read_inner},
    {"length", true, read_length},
    {"extent", true, read_extent},
    {"in-place", true, read_in_place},
    {"require", true, read_require},
    {"panic", false, read_panic},
    {"end", false, read_end},
    {"variable", true, read_variable},
    {"cover", true, read_cover},
    {"unordered-shared", true, read_unordered_shared},
    {"calls", true, read_calls},
    {"foreign", true, read_foreign},
    {"architecture", true, read_architecture},
    {"cluster", true, read_cluster},
    {"cooperative", true, read_cooperative},
    {"dependent", true, read_dependent},
};

static void read_record(reader *self)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(records); i++) {
        if (ferry_manifest_accept(&self->cursor, records[i].keyword)) {
            if (expect(self, self->kernel || !records[i].of_kernel, "it belongs to no kernel")) {
                records[i].read(self);
            }
            expect(self, !ferry_manifest_more(&self->cursor), "it has a word too many");
            return;
        }
    }
    expect(self, false, "the record is unknown");
}

bool ferry_manifest_parse(const char *text, size_t length, ferry_manifest *manifest,
                          ferry_manifest_fault *fault)
{
    reader self = {.cursor.arena = &manifest->arena, .manifest = manifest};
    const char *limit = text + (length < FERRY_MANIFEST_BYTES ? length : FERRY_MANIFEST_BYTES);
    size_t line = 1;
    for (const char *at = text; !self.ended && !self.cursor.problem;) {
        const char *newline = memchr(at, '\n', (size_t)(limit - at));
        line++;
        expect(&self, newline || limit == text + length,
               "the manifest is past the limit of 16 MiB");
        if (!newline || !ferry_starts_with(at, FERRY_MANIFEST_MARK)) {
            expect(&self, false, "the end record is missing");
            break;
        }
        self.cursor.at = at + strlen(FERRY_MANIFEST_MARK);
        self.cursor.end = newline;
        read_record(&self);
        at = newline + 1;
    }
    *fault = (ferry_manifest_fault){.problem = self.cursor.problem, .line = line};
    if (self.kernel) {
        fault->kernel = (ferry_kernel){
            .name = self.kernel->name, .file = self.kernel->file, .line = self.kernel->line};
    }
    free(self.covers);
    free(self.conditions);
    free(self.variables);
    free(self.inner_buffers);
    free(self.parameters);
    free(self.sites);
    free(self.kernels);
    return !self.cursor.problem;
}
