/* The C++ side of a mapping: the kernel's declaration as it is copied from the source, after any
 * structs, enums and aliases that it uses. The signature check holds it against the program. */
#include "kernel/cpp_type.h"
#include "kernel/foreign/scanner.h"

#include <stdlib.h>
#include <string.h>

#define MOST_BYTES 32764 /* that CUDA allows a kernel's parameters */

typedef struct {
    const ferry_type *type;
    bool is_const;
} qualified;

typedef struct {
    const char *name;
    qualified meaning;
} alias;

typedef struct {
    ferry_foreign_scanner in;
    ferry_foreign_mapping *mapping;
    ferry_arena *arena;
    alias *aliases;
    size_t alias_count;
    int depth;
} reader;

static const struct {
    const char *name;
    const char *meaning;
} standard[] = {
    {"size_t", "unsigned long"},
    {"ssize_t", "long"},
    {"ptrdiff_t", "long"},
    {"intptr_t", "long"},
    {"uintptr_t", "unsigned long"},
    {"int8_t", "signed char"},
    {"uint8_t", "unsigned char"},
    {"int16_t", "short"},
    {"uint16_t", "unsigned short"},
    {"int32_t", "int"},
    {"uint32_t", "unsigned int"},
    {"int64_t", "long"},
    {"uint64_t", "unsigned long"},
    {"uint", "unsigned int"},
    {"ushort", "unsigned short"},
    {"ulong", "unsigned long"},
    {"half", "__half"},
    {"cudaTextureObject_t", "unsigned long long"},
    {"half2", "__half2"},
    {"nv_bfloat16", "__nv_bfloat16"},
    {"cuComplex", "float2"},
    {"cuFloatComplex", "float2"},
    {"cuDoubleComplex", "double2"},
    {"cudaSurfaceObject_t", "unsigned long long"},
};

static bool is_among(const char *token, const char *words)
{
    const char *at = words;
    size_t length = strlen(token);
    while (length && (at = strstr(at + 1, token)) && (at[-1] != ' ' || at[length] != ' ')) {
    }
    return length && at;
}

static bool accept_any(reader *self, const char *words)
{
    return is_among(ferry_foreign_peek(&self->in, 0), words) && *ferry_foreign_take(&self->in);
}

/* Gives whether const was among them. */
static bool skip_qualifiers(reader *self)
{
    bool is_const = false;
    do {
        is_const |= ferry_foreign_sees(&self->in, "const");
    } while (accept_any(self, " const volatile restrict __restrict __restrict__ "
                              "__grid_constant__ typename "));
    return is_const;
}

/* Passes the next token, and all up to the one that closes it. */
static void skip_brackets(reader *self, const char *open, const char *close)
{
    int depth = 0;
    do {
        depth += ferry_foreign_sees(&self->in, open) - ferry_foreign_sees(&self->in, close);
    } while (*ferry_foreign_take(&self->in) && depth > 0);
}

static const char *last_part(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static void define(reader *self, const char *name, qualified meaning)
{
    *FERRY_APPEND(self->aliases, self->alias_count) = (alias){last_part(name), meaning};
}

/* A name that is not known is opaque, which will do behind a pointer. */
static qualified look_up(reader *self, const char *name)
{
    for (size_t i = self->alias_count; i-- > 0;) {
        if (strcmp(self->aliases[i].name, last_part(name)) == 0) {
            return self->aliases[i].meaning;
        }
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(standard); i++) {
        name = strcmp(standard[i].name, last_part(name)) == 0 ? standard[i].meaning : name;
    }
    return (qualified){ferry_cpp_type_parse(self->arena, name), false};
}

#define INTEGER_WORDS " signed unsigned char short int long __int128 "

static const ferry_type *read_integer_type(reader *self, bool *is_const)
{
    const char *sign = "", *width = "int";
    while (is_among(ferry_foreign_peek(&self->in, 0), INTEGER_WORDS)) {
        const char *word = ferry_foreign_take(&self->in);
        if (ferry_ends_with(word, "signed")) {
            sign = *word == 'u' ? "unsigned " : "signed ";
        } else if (strcmp(word, "int") != 0) {
            width = word;
        }
        *is_const |= skip_qualifiers(self);
    }
    bool needless = *sign == 's' && strcmp(width, "char") != 0;
    return ferry_cpp_type_parse(
        self->arena, ferry_foreign_format(self->mapping, "%s%s", needless ? "" : sign, width));
}

static bool check_complete(reader *self, const ferry_type *type, const char *name)
{
    const char *unknown = type->name ? type->name : "void";
    return type->kind != FERRY_TYPE_OPAQUE ||
           ferry_foreign_refuse(self->mapping,
                                "%s has the type %s, which is not defined here\n"
                                "  Define it before the kernel, as in 'struct %s { int nx, ny; };' "
                                "or 'using %s = double;'.",
                                name, unknown, unknown, unknown);
}

static const ferry_type *read_bounds(reader *self, const ferry_type *element, int depth)
{
    if (depth == FERRY_FOREIGN_NESTING_LIMIT || !ferry_foreign_accept(&self->in, "[")) {
        return element;
    }
    bool open = ferry_foreign_sees(&self->in, "]");
    int64_t count = open ? 0 : ferry_foreign_take_integer(&self->in, FERRY_MANIFEST_TYPE_BYTES);
    ferry_foreign_expect(&self->in, "]");
    element = read_bounds(self, element, depth + 1);
    if (count && check_complete(self, element, "an array's element") &&
        element->size * (uint64_t)count > FERRY_MANIFEST_TYPE_BYTES) {
        ferry_foreign_refuse(self->mapping, "an array is over the limit of 1 GiB");
    }
    return ferry_type_array(self->arena, element, (uint64_t)count);
}

/* Reads *name, name[3] or (*name)[3]. The name may be left out. */
static qualified read_declarator(reader *self, qualified base, const char **name)
{
    for (int depth = 0; depth < FERRY_FOREIGN_NESTING_LIMIT && ferry_foreign_accept(&self->in, "*");
         depth++) {
        base.type = ferry_type_pointer(self->arena, base.type, base.is_const);
        base.is_const = skip_qualifiers(self);
    }
    bool to_array = ferry_foreign_accept(&self->in, "(");
    if (to_array) {
        ferry_foreign_expect(&self->in, "*");
        skip_qualifiers(self);
    }
    bool named = ferry_foreign_is_name(ferry_foreign_peek(&self->in, 0));
    *name = named ? ferry_foreign_take(&self->in) : NULL;
    if (to_array) {
        ferry_foreign_expect(&self->in, ")");
    }
    base.type = read_bounds(self, base.type, 0);
    return to_array ? (qualified){ferry_type_pointer(self->arena, base.type, base.is_const), false}
                    : base;
}

static qualified read_type(reader *self);

static uint64_t round_up(uint64_t size, uint64_t align)
{
    return (size + align - 1) / align * align;
}

static void read_fields(reader *self, ferry_type *type)
{
    qualified base = read_type(self);
    do {
        const char *name;
        const ferry_type *field = read_declarator(self, base, &name).type;
        if (!name) {
            ferry_foreign_unexpected(&self->in, "a field's name");
        } else if (check_complete(self, field, name)) {
            uint64_t offset = round_up(type->size, field->align);
            ferry_field *fields =
                ferry_arena_alloc(self->arena, type->field_count + 1, sizeof *fields);
            for (size_t i = 0; i < type->field_count; i++) {
                fields[i] = type->fields[i];
            }
            fields[type->field_count++] = (ferry_field){name, offset, field};
            type->fields = fields;
            type->size = offset + field->size;
            type->align = field->align > type->align ? field->align : type->align;
        }
    } while (ferry_foreign_accept(&self->in, ","));
    ferry_foreign_expect(&self->in, ";");
}

/* After the word struct. */
static qualified read_struct(reader *self)
{
    uint64_t align = 1;
    if (accept_any(self, " alignas __align__ ")) {
        ferry_foreign_expect(&self->in, "(");
        align = (uint64_t)ferry_foreign_take_integer(&self->in, 4096);
        ferry_foreign_expect(&self->in, ")");
    }
    if (!align || align & (align - 1) || ++self->depth > FERRY_FOREIGN_NESTING_LIMIT) {
        ferry_foreign_refuse(self->mapping, "a struct's alignment is not a power of two, or it is "
                                            "over the limit of 16 levels of nesting");
        align = 1;
    }
    bool named = !ferry_foreign_sees(&self->in, "{");
    const char *name = named ? ferry_foreign_take_name(&self->in, "the struct's name") : "struct";
    if (ferry_foreign_accept(&self->in, "{")) {
        ferry_type *type = ferry_type_new(
            self->arena, (ferry_type){.kind = FERRY_TYPE_STRUCT, .align = align, .name = name});
        while (*ferry_foreign_peek(&self->in, 0) && !ferry_foreign_sees(&self->in, "}")) {
            if (accept_any(self, " public private protected ")) {
                ferry_foreign_expect(&self->in, ":");
            } else {
                read_fields(self, type);
            }
        }
        ferry_foreign_expect(&self->in, "}");
        type->size = round_up(type->size ? type->size : 1, type->align);
        define(self, name, (qualified){type, false});
    }
    self->depth--;
    return look_up(self, name);
}

/* After the word enum. Its values do not matter. */
static qualified read_enum(reader *self)
{
    accept_any(self, " class struct ");
    bool named = ferry_foreign_is_name(ferry_foreign_peek(&self->in, 0));
    const char *name = named ? ferry_foreign_take(&self->in) : "enum";
    qualified meaning = look_up(self, "int");
    bool based = ferry_foreign_accept(&self->in, ":");
    if (based && !ferry_foreign_sees(&self->in, "enum")) {
        meaning = read_type(self);
    }
    if (ferry_foreign_sees(&self->in, "{")) {
        skip_brackets(self, "{", "}");
    }
    if (based || look_up(self, name).type->kind == FERRY_TYPE_OPAQUE) {
        define(self, name, meaning);
    }
    return look_up(self, name);
}

static qualified read_named_type(reader *self)
{
    size_t start = self->in.at;
    ferry_foreign_take_name(&self->in, "a type");
    if (ferry_foreign_sees(&self->in, "<")) {
        skip_brackets(self, "<", ">");
    }
    return look_up(self, ferry_foreign_spell(&self->in, start));
}

static qualified read_type(reader *self)
{
    bool is_const = skip_qualifiers(self);
    qualified read = accept_any(self, " struct class ")        ? read_struct(self)
                     : ferry_foreign_accept(&self->in, "enum") ? read_enum(self)
                     : is_among(ferry_foreign_peek(&self->in, 0), INTEGER_WORDS)
                         ? (qualified){read_integer_type(self, &is_const), false}
                         : read_named_type(self);
    read.is_const |= is_const;
    read.is_const |= skip_qualifiers(self);
    return read;
}

/* Gives false where the kernel begins. */
static bool read_definition(reader *self)
{
    const char *name, *none;
    if (ferry_foreign_accept(&self->in, "using")) {
        name = ferry_foreign_take_name(&self->in, "the alias");
        ferry_foreign_expect(&self->in, "=");
        define(self, name, read_declarator(self, read_type(self), &none));
    } else if (ferry_foreign_accept(&self->in, "typedef")) {
        qualified meaning = read_declarator(self, read_type(self), &name);
        define(self, name ? name : "", meaning);
    } else if (is_among(ferry_foreign_peek(&self->in, 0), " struct class enum ")) {
        read_type(self);
    } else {
        return false;
    }
    ferry_foreign_expect(&self->in, ";");
    return true;
}

static void skip_to_name(reader *self)
{
    for (;;) {
        if (ferry_foreign_accept(&self->in, "template")) {
            skip_brackets(self, "<", ">");
        } else if (accept_any(self, " __launch_bounds__ __maxnreg__ __cluster_dims__ ")) {
            skip_brackets(self, "(", ")");
        } else if (!accept_any(self, " extern \"C\" static inline __global__ void ")) {
            return;
        }
    }
}

static void read_parameter(reader *self)
{
    ferry_foreign_mapping *mapping = self->mapping;
    const char *name;
    qualified read = read_declarator(self, read_type(self), &name);
    const ferry_type *type =
        read.type->kind == FERRY_TYPE_ARRAY
            ? ferry_type_pointer(self->arena, read.type->element, read.is_const)
            : read.type;
    name = name ? name : ferry_foreign_format(mapping, "_%zu", mapping->parameter_count + 1);
    if (check_complete(self, type, name) && type->size > MOST_BYTES) {
        ferry_foreign_refuse(mapping, "%s is over CUDA's limit of 32,764 bytes", name);
    }
    for (size_t i = 0; i < mapping->parameter_count; i++) {
        if (strcmp(mapping->parameters[i].name, name) == 0) {
            ferry_foreign_refuse(mapping, "two parameters are named %s\n  Rename one.", name);
        }
    }
    if (mapping->parameter_count == FERRY_PARAMETER_LIMIT / 2) {
        ferry_foreign_refuse(mapping, "this kernel is over the limit of 256 parameters");
    }
    ferry_text spelling = {0};
    ferry_type_spell(type, &spelling);
    *FERRY_APPEND(mapping->parameters, mapping->parameter_count) = (ferry_foreign_parameter){
        name, ferry_arena_strndup(self->arena, ferry_text_view(&spelling), SIZE_MAX), type};
    free(spelling.data);
    if (ferry_foreign_accept(&self->in, "=")) {
        while (*ferry_foreign_peek(&self->in, 0) &&
               !is_among(ferry_foreign_peek(&self->in, 0), " , ) ")) {
            skip_brackets(self, "(", ")");
        }
    }
}

bool ferry_foreign_read_declaration(ferry_foreign_mapping *mapping, const char *text)
{
    reader self = {.in = ferry_foreign_scan(mapping, text), mapping, &mapping->arena};
    while (read_definition(&self)) {
    }
    skip_to_name(&self);
    size_t start = self.in.at;
    ferry_foreign_take_name(&self.in, "the kernel's name");
    if (ferry_foreign_sees(&self.in, "<")) {
        skip_brackets(&self, "<", ">");
    }
    mapping->target = ferry_foreign_spell(&self.in, start);
    ferry_foreign_expect(&self.in, "(");
    if (strcmp(ferry_foreign_peek(&self.in, 1), ")") == 0) {
        ferry_foreign_accept(&self.in, "void");
    }
    if (!ferry_foreign_sees(&self.in, ")")) {
        do {
            read_parameter(&self);
        } while (ferry_foreign_accept(&self.in, ","));
    }
    ferry_foreign_expect(&self.in, ")");
    accept_any(&self, " ; { ");
    if (*ferry_foreign_peek(&self.in, 0)) {
        ferry_foreign_unexpected(&self.in, "nothing");
    }
    free(self.aliases);
    return !mapping->problem.length;
}
