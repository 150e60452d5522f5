#include "program/source/unit.h"

#include "base/file.h"
#include "base/log.h"
#include "program/source/comments.h"
#include "program/source/words.h"

#include <stdlib.h>
#include <string.h>

#define SOURCE_LIMIT ((size_t)256 << 20)

/* An expansion that holds the node which is being read. */
typedef struct open_expansion {
    json_int_t use;
    ferry_cxx_expansion *expansion;
    struct open_expansion *outer;
} open_expansion;

typedef struct {
    ferry_cxx_tree *tree;
    const json_t *items;
    ferry_cxx_identities identities;
    ferry_cxx_file *files;
    size_t file_count;
    void **made;     /* the type or the declaration of each item */
    size_t *waiting; /* declarations that are made, and not yet filled in */
    size_t waiting_count;
} reader;

/* The tree's entry for a declaration that several units may have. */
typedef struct {
    ferry_cxx_decl *decl;
    bool is_defined;
} shared_decl;

static const char *text_of(const json_t *item, const char *key)
{
    const char *text = json_string_value(json_object_get(item, key));
    return text && *text ? text : NULL;
}

static const char *keep(reader *self, const json_t *string)
{
    const char *text = json_string_value(string);
    return text && *text ? ferry_arena_strndup(&self->tree->arena, text, SIZE_MAX) : NULL;
}

static size_t number_of(const json_t *item, const char *key)
{
    return (size_t)json_integer_value(json_object_get(item, key));
}

static bool flag_of(const json_t *item, const char *key)
{
    return json_is_true(json_object_get(item, key));
}

static int word_of(const json_t *item, const char *key, const char *const *words)
{
    const char *word = text_of(item, key);
    for (int i = 0; word && words[i]; i++) {
        if (strcmp(words[i], word) == 0) {
            return i;
        }
    }
    return 0;
}

/* NULL for a reference that is missing, or is -1. */
static const json_t *item_at(const reader *self, const json_t *reference, size_t *index)
{
    *index = (size_t)json_integer_value(reference);
    return json_is_integer(reference) ? json_array_get(self->items, *index) : NULL;
}

static const ferry_cxx_file *file_of(const reader *self, const json_t *at)
{
    size_t index = (size_t)json_integer_value(json_array_get(at, 0));
    return json_is_array(at) && index < self->file_count ? &self->files[index] : NULL;
}

static ferry_cxx_place read_place(const reader *self, const json_t *at)
{
    unsigned numbers[5];
    for (size_t i = 0; i < FERRY_COUNT_OF(numbers); i++) {
        numbers[i] = (unsigned)json_integer_value(json_array_get(at, i));
    }
    const ferry_cxx_file *file = file_of(self, at);
    return (ferry_cxx_place){file ? file->path : NULL, numbers[1], numbers[2], numbers[3],
                             numbers[4]};
}

static ferry_cxx_value read_value(reader *self, const json_t *json)
{
    ferry_cxx_value value = {0};
    if (json_is_integer(json)) {
        value.kind = FERRY_CXX_VALUE_INTEGER;
        value.integer = json_integer_value(json);
    } else if (json_is_string(json)) {
        uint64_t bits = strtoull(json_string_value(json), NULL, 10);
        value.kind = FERRY_CXX_VALUE_FLOAT;
        memcpy(&value.real, &bits, sizeof bits);
    } else if (json_is_true(json)) {
        value.kind = FERRY_CXX_VALUE_NULL;
    } else if (json_is_array(json)) {
        value.kind = FERRY_CXX_VALUE_LIST;
        value.count = json_array_size(json);
        value.items = ferry_arena_alloc(&self->tree->arena, value.count, sizeof value);
        for (size_t i = 0; i < value.count; i++) {
            value.items[i] = read_value(self, json_array_get(json, i));
        }
    }
    return value;
}

static shared_decl *enter_shared(reader *self, const char *key)
{
    return ferry_hashmap_enter(&self->tree->shared_decls, key, strlen(key), sizeof(shared_decl));
}

static ferry_cxx_decl *make_decl(reader *self, size_t index, ferry_cxx_decl *decl)
{
    const json_t *item = json_array_get(self->items, index);
    if (!decl) {
        decl = ferry_cxx_decl_new(self->tree, word_of(item, "decl", ferry_cxx_decl_words),
                                  text_of(item, "name"), NULL);
    }
    decl->text = keep(self, json_object_get(item, "text"));
    *FERRY_APPEND(self->waiting, self->waiting_count) = index;
    return self->made[index] = decl;
}

/* A record's fields, or an enum's enumerators, are made with it, and are shared if it is. */
static void make_members(reader *self, const json_t *item, ferry_cxx_decl *decl)
{
    const json_t *members = json_object_get(item, "@members");
    bool is_new = !decl->members;
    if (is_new) {
        decl->member_count = json_array_size(members);
        decl->members =
            ferry_arena_alloc(&self->tree->arena, decl->member_count + 1, sizeof *decl->members);
    }
    for (size_t i = 0, index; i < decl->member_count; i++) {
        if (item_at(self, json_array_get(members, i), &index)) {
            decl->members[i] = is_new ? make_decl(self, index, NULL) : decl->members[i];
            self->made[index] = decl->members[i];
        }
    }
}

/* With -rdc, what one unit only declares is what another defines under that symbol. */
static ferry_cxx_decl *share_decl(reader *self, const json_t *item, size_t index)
{
    const char *symbol = flag_of(item, "is_external") ? text_of(item, "symbol") : NULL;
    /* The instances of a template that Clang rejects all have its bare name for a symbol. */
    symbol = symbol && json_object_get(item, "arguments") && !ferry_starts_with(symbol, "_Z")
                 ? NULL
                 : symbol;
    shared_decl *linked = symbol ? enter_shared(self, symbol) : NULL;
    if (linked && !flag_of(item, "is_defined")) {
        return linked->decl = linked->decl ? linked->decl : make_decl(self, index, NULL);
    }
    shared_decl *same = enter_shared(self, ferry_cxx_identity(&self->identities, index)->hex);
    bool is_first = linked && !linked->is_defined;
    if (!same->decl) {
        same->decl = make_decl(self, index, is_first ? linked->decl : NULL);
    }
    if (is_first) {
        *linked = (shared_decl){same->decl, true};
    }
    return same->decl;
}

static ferry_cxx_decl *read_decl(reader *self, const json_t *reference)
{
    size_t index;
    const json_t *item = item_at(self, reference, &index);
    if (!item || self->made[index]) {
        return item ? self->made[index] : NULL;
    }
    ferry_cxx_decl_kind kind = word_of(item, "decl", ferry_cxx_decl_words);
    if (kind == FERRY_CXX_DECL_FIELD || kind == FERRY_CXX_DECL_ENUMERATOR) {
        read_decl(self, json_object_get(item, "^parent"));
        return self->made[index] ? self->made[index] : make_decl(self, index, NULL);
    }
    ferry_cxx_decl *decl = self->made[index] =
        flag_of(item, "is_local") ? make_decl(self, index, NULL) : share_decl(self, item, index);
    if (kind == FERRY_CXX_DECL_RECORD || kind == FERRY_CXX_DECL_ENUM) {
        make_members(self, item, decl);
    }
    return decl;
}

static const ferry_cxx_type *read_type(reader *self, const json_t *reference)
{
    size_t index;
    const json_t *item = item_at(self, reference, &index);
    if (!item || self->made[index]) {
        return item ? self->made[index] : NULL;
    }
    ferry_cxx_type model = {.kind = word_of(item, "type", ferry_cxx_type_words),
                            .size = number_of(item, "size"),
                            .align = number_of(item, "align"),
                            .is_signed = flag_of(item, "is_signed"),
                            .is_char = flag_of(item, "is_char"),
                            .is_const = flag_of(item, "is_const"),
                            .is_volatile = flag_of(item, "is_volatile"),
                            .is_restrict = flag_of(item, "is_restrict"),
                            .target = read_type(self, json_object_get(item, "@target")),
                            .length = number_of(item, "length"),
                            .decl = read_decl(self, json_object_get(item, "@decl")),
                            .alias = read_decl(self, json_object_get(item, "@alias")),
                            .meaning = read_type(self, json_object_get(item, "@meaning"))};
    if (model.meaning) {
        model.sugar = model.alias ? FERRY_CXX_SUGAR_ALIAS : FERRY_CXX_SUGAR_PARAMETER;
        model.name = model.alias ? model.alias->name : text_of(item, "parameter");
    } else if (model.kind == FERRY_CXX_TYPE_UNSUPPORTED || model.kind == FERRY_CXX_TYPE_FUNCTION) {
        model.name = text_of(item, "spelling");
    }
    /* A template's parameter may have no name. */
    self->made[index] =
        (void *)(model.meaning && !model.name ? model.meaning
                                              : ferry_cxx_type_intern(self->tree, &model));
    return self->made[index];
}

static ferry_cxx_expansion *read_expansion(reader *self, const json_t *mark)
{
    ferry_arena *arena = &self->tree->arena;
    const json_t *counts = json_object_get(mark, "counts");
    ferry_cxx_expansion *made = ferry_arena_alloc(arena, 1, sizeof *made);
    made->macro = read_decl(self, json_object_get(mark, "@macro"));
    made->argument_count = json_array_size(counts);
    made->arguments = ferry_arena_alloc(arena, made->argument_count, sizeof *made->arguments);
    for (size_t i = 0; i < made->argument_count; i++) {
        const char *text = keep(self, json_array_get(json_object_get(mark, "arguments"), i));
        made->arguments[i].text = text ? text : "";
    }
    return made;
}

static void add_use(reader *self, const json_t *mark, const open_expansion *open,
                    ferry_cxx_node *node)
{
    while (open && open->use != json_integer_value(json_object_get(mark, "^use"))) {
        open = open->outer;
    }
    size_t index = number_of(mark, "argument");
    if (open && index < open->expansion->argument_count) {
        ferry_cxx_macro_argument *argument = &open->expansion->arguments[index];
        ferry_cxx_node **uses =
            ferry_arena_alloc(&self->tree->arena, argument->use_count + 1, sizeof *uses);
        for (size_t i = 0; i < argument->use_count; i++) {
            uses[i] = argument->uses[i];
        }
        uses[argument->use_count++] = node;
        argument->uses = uses;
    }
}

static ferry_cxx_node *read_node(reader *self, const json_t *reference, open_expansion *open);

/* Opens the first `left` of the node's marks, of which the last is the outermost, and reads its
 * children inside them. Gives the outermost expansion. */
static ferry_cxx_expansion *read_inside(reader *self, const json_t *item, size_t left,
                                        open_expansion *open, ferry_cxx_node *node)
{
    if (!left) {
        const json_t *children = json_object_get(item, "@children");
        for (size_t i = 0; i < node->count; i++) {
            node->children[i] = read_node(self, json_array_get(children, i), open);
        }
        return NULL;
    }
    const json_t *mark = json_array_get(json_object_get(item, "macros"), left - 1);
    if (json_object_get(mark, "argument")) {
        add_use(self, mark, open, node);
        return read_inside(self, item, left - 1, open, node);
    }
    ferry_cxx_expansion *made = read_expansion(self, mark);
    open_expansion inner = {json_integer_value(json_object_get(mark, "^use")), made, open};
    made->inner = read_inside(self, item, left - 1, &inner, node);
    for (size_t i = 0; i < made->argument_count; i++) {
        json_int_t count = json_integer_value(json_array_get(json_object_get(mark, "counts"), i));
        made->arguments[i].is_whole = made->arguments[i].use_count == (size_t)count;
    }
    return made;
}

static const char *read_bytes(reader *self, const char *hex, const ferry_cxx_type *type)
{
    size_t count = hex ? strlen(hex) / 2 : 0;
    char *bytes = ferry_arena_alloc(&self->tree->arena, count + 1 + (type ? type->size : 0), 1);
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    }
    return bytes;
}

static ferry_cxx_assembly *read_assembly(reader *self, const json_t *item, size_t count)
{
    ferry_cxx_assembly *made = ferry_arena_alloc(&self->tree->arena, 1, sizeof *made);
    made->constraints = ferry_arena_alloc(&self->tree->arena, count, sizeof *made->constraints);
    for (size_t i = 0; i < count; i++) {
        made->constraints[i] = keep(self, json_array_get(json_object_get(item, "constraints"), i));
    }
    made->output_count = number_of(item, "outputs");
    made->is_volatile = flag_of(item, "is_volatile");
    made->clobbers_memory = flag_of(item, "clobbers_memory");
    return made;
}

static ferry_cxx_node *read_node(reader *self, const json_t *reference, open_expansion *open)
{
    size_t index;
    const json_t *item = item_at(self, reference, &index);
    if (!item) {
        return NULL;
    }
    ferry_cxx_node *node =
        ferry_cxx_node_new(self->tree, word_of(item, "node", ferry_cxx_kind_words),
                           read_type(self, json_object_get(item, "@type")),
                           json_array_size(json_object_get(item, "@children")));
    node->op = word_of(item, "op", ferry_cxx_operator_words);
    node->cast = word_of(item, "cast", ferry_cxx_cast_words);
    node->operand_type = read_type(self, json_object_get(item, "@operand_type"));
    node->decl = read_decl(self, json_object_get(item, "@decl"));
    node->capture = read_decl(self, json_object_get(item, "@capture"));
    node->text = node->kind == FERRY_CXX_STRING
                     ? read_bytes(self, text_of(item, "bytes"), node->type)
                     : keep(self, json_object_get(item, "text"));
    node->builtin = word_of(item, "builtin", ferry_cxx_builtin_words);
    node->axis = (unsigned)number_of(item, "axis");
    node->unroll = (int)json_integer_value(json_object_get(item, "unroll"));
    if (node->kind == FERRY_CXX_ASM) {
        node->text = node->text ? node->text : "";
        node->assembly = read_assembly(self, item, node->count);
    }
    node->value = read_value(self, json_object_get(item, "value"));
    node->is_lvalue = flag_of(item, "is_lvalue");
    node->is_implicit = flag_of(item, "is_implicit");
    node->is_parenthesised = flag_of(item, "is_parenthesised");
    node->is_default_argument = flag_of(item, "is_default_argument");
    node->is_constexpr = flag_of(item, "is_constexpr");
    node->template_parameter = keep(self, json_object_get(item, "template_parameter"));
    node->place = read_place(self, json_object_get(item, "at"));
    node->expansion =
        read_inside(self, item, json_array_size(json_object_get(item, "macros")), open, node);
    return node;
}

static void read_template_arguments(reader *self, const json_t *item, ferry_cxx_decl *decl)
{
    const json_t *all = json_object_get(item, "arguments");
    decl->pattern = keep(self, json_object_get(item, "pattern"));
    decl->template_argument_count = json_array_size(all);
    decl->template_arguments = ferry_arena_alloc(&self->tree->arena, json_array_size(all),
                                                 sizeof *decl->template_arguments);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *one = json_array_get(all, i);
        decl->template_arguments[i] =
            (ferry_cxx_template_argument){keep(self, json_object_get(one, "name")),
                                          read_type(self, json_object_get(one, "@type")),
                                          read_value(self, json_object_get(one, "value")),
                                          keep(self, json_object_get(one, "spelling"))};
    }
}

static void read_parameters(reader *self, const json_t *item, ferry_cxx_decl *decl)
{
    bool is_macro = decl->kind == FERRY_CXX_DECL_MACRO;
    const json_t *all = json_object_get(item, is_macro ? "parameters" : "@members");
    decl->member_count = json_array_size(all);
    decl->members =
        ferry_arena_alloc(&self->tree->arena, decl->member_count, sizeof *decl->members);
    for (size_t i = 0; i < decl->member_count; i++) {
        const json_t *one = json_array_get(all, i);
        decl->members[i] = is_macro ? ferry_cxx_decl_new(self->tree, FERRY_CXX_DECL_VARIABLE,
                                                         json_string_value(one), NULL)
                                    : read_decl(self, one);
        decl->members[i]->parent = decl;
        decl->members[i]->space = FERRY_CXX_SPACE_PARAMETER;
    }
}

static void read_lengths(reader *self, const json_t *all, ferry_cxx_decl *decl)
{
    decl->length_count = json_array_size(all);
    decl->lengths =
        ferry_arena_alloc(&self->tree->arena, decl->length_count, sizeof *decl->lengths);
    for (size_t i = 0; i < decl->length_count; i++) {
        decl->lengths[i] = read_node(self, json_array_get(all, i), NULL);
    }
}

static void read_flags(const json_t *item, ferry_cxx_decl *decl)
{
#define FLAG(name) decl->name = flag_of(item, #name)
    FLAG(is_system);
    FLAG(is_implicit);
    FLAG(is_const_method);
    FLAG(is_variadic);
    FLAG(is_virtual);
    FLAG(is_extern_c);
    FLAG(is_noinline);
    FLAG(is_constexpr);
    FLAG(is_defined);
    FLAG(is_base);
    FLAG(is_union);
    FLAG(is_closure);
    FLAG(captures_by_default);
    FLAG(is_scoped);
    FLAG(has_vtable);
    FLAG(is_passed_by_address);
    FLAG(is_function_like);
#undef FLAG
}

static void read_comments(reader *self, const json_t *item, ferry_cxx_decl *decl)
{
    ferry_arena *arena = &self->tree->arena;
    const ferry_cxx_file *file = file_of(self, json_object_get(item, "at"));
    const json_t *first = json_object_get(item, "first_at");
    /* A local's comments are its DECLARE's. */
    bool is_declared = flag_of(item, "is_local") && decl->space != FERRY_CXX_SPACE_PARAMETER;
    if (!file || decl->is_system || is_declared) {
        return;
    }
    if (!decl->is_implicit) {
        ferry_cxx_comment_place(arena, file, decl->place, &decl->comments);
    }
    if (!decl->is_implicit && file_of(self, first)) {
        ferry_cxx_comment_place(arena, file_of(self, first), read_place(self, first),
                                &decl->comments);
    }
    if (decl->body) {
        ferry_cxx_comment_body(arena, file, decl->body);
        decl->text = ferry_cxx_source_text(arena, file, decl->place);
    }
}

static void fill_decl(reader *self, const json_t *item, ferry_cxx_decl *decl)
{
    read_flags(item, decl);
    decl->qualified = keep(self, json_object_get(item, "qualified"));
    decl->symbol = keep(self, json_object_get(item, "symbol"));
    const json_t *type = json_object_get(item, "@type");
    const json_t *parent = json_object_get(item, "@parent");
    decl->type = read_type(self, type ? type : json_object_get(item, "^type"));
    parent = parent ? parent : json_object_get(item, "^parent");
    decl->parent = decl->parent ? decl->parent : read_decl(self, parent);
    decl->place = read_place(self, json_object_get(item, "at"));
    if (decl->kind == FERRY_CXX_DECL_FUNCTION || decl->kind == FERRY_CXX_DECL_MACRO) {
        read_parameters(self, item, decl);
    }
    read_template_arguments(self, item, decl);
    decl->role = word_of(item, "role", ferry_cxx_role_words);
    decl->body = read_node(self, json_object_get(item, "@body"), NULL);
    decl->max_threads = (unsigned)number_of(item, "max_threads");
    decl->min_blocks = (unsigned)number_of(item, "min_blocks");
    decl->space = word_of(item, "space", ferry_cxx_space_words);
    decl->initialiser = read_node(self, json_object_get(item, "@initialiser"), NULL);
    read_lengths(self, json_object_get(item, "@lengths"), decl);
    decl->value = read_value(self, json_object_get(item, "value"));
    decl->align = number_of(item, "align");
    decl->offset = number_of(item, "bits") / 8;
    decl->bit_offset = number_of(item, "bits") % 8;
    decl->bit_width = (unsigned)number_of(item, "bit_width");
    decl->captured = read_decl(self, json_object_get(item, "^captured"));
    decl->destructor = read_decl(self, json_object_get(item, "^destructor"));
    decl->call_operator = read_decl(self, json_object_get(item, "^call_operator"));
    read_comments(self, item, decl);
}

static void ignore_message(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* A file that can no longer be read only loses its comments. */
static void read_file(ferry_cxx_tree *tree, const json_t *json, ferry_cxx_file *file)
{
    const char *path = text_of(json, "path") ? text_of(json, "path") : "";
    char *kept = ferry_hashmap_enter(&tree->paths, path, strlen(path), strlen(path) + 1);
    file->path = memcpy(kept, path, strlen(path) + 1);
    ferry_log_hook before = ferry_log_redirect(ignore_message, NULL);
    if (ferry_file_read(path, "source", SOURCE_LIMIT, &file->text) != FERRY_OK) {
        file->text = (ferry_text){ferry_strdup(""), 0, 1};
    }
    ferry_log_redirect(before.sink, before.context);
    const json_t *comments = json_object_get(json, "comments");
    for (size_t i = 0; i < json_array_size(comments); i++) {
        const json_t *pair = json_array_get(comments, i);
        ferry_cxx_span span = {(size_t)json_integer_value(json_array_get(pair, 0)),
                               (size_t)json_integer_value(json_array_get(pair, 1))};
        if (span.begin + 2 <= span.end && span.end <= file->text.length &&
            (!file->count || span.begin >= file->comments[file->count - 1].end)) {
            *FERRY_APPEND(file->comments, file->count) = span;
        }
    }
}

ferry_cxx_decl **ferry_cxx_unit_read(ferry_cxx_tree *tree, const json_t *json, size_t *count)
{
    const json_t *files = json_object_get(json, "files"), *roots = json_object_get(json, "roots");
    reader self = {.tree = tree, .items = json_object_get(json, "items")};
    self.identities.items = self.items;
    self.made = ferry_alloc(json_array_size(self.items), sizeof *self.made);
    self.file_count = json_array_size(files);
    self.files = ferry_alloc(self.file_count, sizeof *self.files);
    for (size_t i = 0; i < self.file_count; i++) {
        read_file(tree, json_array_get(files, i), &self.files[i]);
    }
    *count = json_array_size(roots);
    ferry_cxx_decl **found = ferry_alloc(*count, sizeof *found);
    for (size_t i = 0; i < *count; i++) {
        found[i] = read_decl(&self, json_array_get(roots, i));
    }
    for (size_t i = 0; i < self.waiting_count; i++) {
        fill_decl(&self, json_array_get(self.items, self.waiting[i]), self.made[self.waiting[i]]);
    }
    for (size_t i = 0; i < self.file_count; i++) {
        free(self.files[i].text.data);
        free(self.files[i].comments);
    }
    free(self.files);
    free(self.made);
    free(self.waiting);
    free(self.identities.hashes);
    return found;
}
