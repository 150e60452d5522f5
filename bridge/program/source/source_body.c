#include "program/source/source_body.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Where a cursor stands, or the macro that it came from. */
typedef struct {
    void *file;
    unsigned line;
    unsigned column;
    unsigned begin;
    unsigned end;
} extent;

typedef struct {
    cx_cursor variable;
    unsigned place; /* of its first use */
} capture;

typedef struct {
    void *unit;
    ferry_declaration *declaration;
    extent whole;
    ferry_strings arguments; /* the template's */
    size_t argument_count;   /* of its parameters, so far */
    size_t parameter_count;
    capture *captures;
    size_t capture_count;
} reader;

static extent extent_of(cx_cursor cursor)
{
    extent found;
    cx_range range = clang.getCursorExtent(cursor);
    clang.getExpansionLocation(clang.getRangeStart(range), &found.file, &found.line, &found.column,
                               &found.begin);
    clang.getExpansionLocation(clang.getRangeEnd(range), NULL, NULL, NULL, &found.end);
    return found;
}

static const char *text_of(const reader *self, extent part)
{
    size_t size = 0;
    const char *all = part.file ? clang.getFileContents(self->unit, part.file, &size) : NULL;
    bool inside = all && part.begin < part.end && part.end <= size;
    return ferry_arena_strndup(&self->declaration->arena, inside ? all + part.begin : "",
                               part.end - part.begin);
}

const char *ferry_source_qualify(ferry_arena *arena, cx_cursor declaration)
{
    const char *name = ferry_clang_keep(arena, clang.getCursorSpelling(declaration));
    for (cx_cursor scope = clang.getCursorSemanticParent(declaration);
         scope.kind <= CX_PARTIAL_SPECIALIZATION; scope = clang.getCursorSemanticParent(scope)) {
        const char *own = ferry_clang_keep(arena, clang.getCursorSpelling(scope));
        if (*own) {
            char *whole = ferry_format("%s::%s", own, name);
            name = ferry_arena_strndup(arena, whole, SIZE_MAX);
            free(whole);
        }
    }
    return name;
}

static cx_step add_parameter_type(cx_cursor cursor, cx_cursor parent, void *types)
{
    (void)parent;
    if (cursor.kind == CX_PARAMETER) {
        ferry_arena arena = {0};
        cx_type type = clang.getCanonicalType(clang.getCursorType(cursor));
        const char *name = ferry_clang_keep(&arena, clang.getTypeSpelling(type));
        const char *star = strrchr(name, '*');
        const char *bound = strchr(name, '[');
        if (star && !strpbrk(star, ")>")) {
            ferry_strings_printf(types, "%.*s", (int)(star + 1 - name), name);
        } else if (bound && !strpbrk(name, "(<") && bound == strrchr(name, '[')) {
            ferry_strings_printf(types, "%.*s *", (int)(bound - name), name);
        } else {
            bool constant = clang.isConstQualifiedType(type) && ferry_starts_with(name, "const ");
            ferry_strings_add(types, name + (constant ? strlen("const ") : 0));
        }
        ferry_arena_free(&arena);
    }
    return CX_CONTINUE;
}

size_t ferry_source_parameter_types(cx_cursor function, ferry_strings *types)
{
    clang.visitChildren(function, add_parameter_type, types);
    return types->count;
}

typedef struct {
    char *parameters;
    unsigned long left; /* of those that fit, up to the one that is wanted */
    size_t dependent;   /* the number of parameters, for a lambda in a template */
    cx_cursor *found;
} lambda_search;

static cx_step count_lambdas(cx_cursor cursor, cx_cursor parent, void *context)
{
    (void)parent;
    lambda_search *self = context;
    if (cursor.kind != CX_LAMBDA) {
        return CX_RECURSE;
    }
    ferry_strings types = {0};
    ferry_text list = {0};
    ferry_source_parameter_types(cursor, &types);
    for (size_t i = 0; i < types.count; i++) {
        ferry_text_printf(&list, "%s%s", i ? ", " : "", types.items[i]);
    }
    const char *own = ferry_text_view(&list);
    self->left -= strstr(own, "type-parameter") ? types.count == self->dependent
                                                : ferry_signature_same_type(own, self->parameters);
    free(list.data);
    ferry_strings_free(&types);
    *self->found = cursor;
    return self->left ? CX_CONTINUE : CX_STOP;
}

bool ferry_source_find_lambda(cx_cursor function, const char *name, cx_cursor *lambda)
{
    const char *open = strstr(name, "::{lambda(");
    const char *close = strrchr(name, ')');
    if (!open || !close || close[1] != '#' || strstr(open + 1, "::{lambda(")) {
        return false;
    }
    open += strlen("::{lambda(");
    lambda_search self = {ferry_strndup(open, (size_t)(close - open)), strtoul(close + 2, NULL, 10),
                          open < close, lambda};
    for (const char *at = open; at < close; at++) {
        self.dependent += *at == ',';
    }
    clang.visitChildren(function, count_lambdas, &self);
    free(self.parameters);
    return !self.left;
}

static void add_constant(reader *self, ferry_constant added)
{
    ferry_declaration *declaration = self->declaration;
    bool known = !ferry_type_is_number(added.type) || !*added.name;
    for (size_t i = 0; i < declaration->constant_count; i++) {
        known |= strcmp(declaration->constants[i].name, added.name) == 0;
    }
    if (!known) {
        *FERRY_APPEND(declaration->constants, declaration->constant_count) = added;
    }
}

/* Adds `value` as a constant, if it is one. */
static bool evaluate(reader *self, const char *name, cx_cursor value)
{
    enum {
        INTEGER = 1,
        REAL = 2
    };
    void *result = clang.Cursor_Evaluate(value);
    int kind = result ? clang.EvalResult_getKind(result) : 0;
    if (kind == INTEGER || kind == REAL) {
        add_constant(
            self, (ferry_constant){
                      name, ferry_clang_type(&self->declaration->arena, clang.getCursorType(value)),
                      kind == INTEGER ? clang.EvalResult_getAsLongLong(result) : 0,
                      kind == REAL ? clang.EvalResult_getAsDouble(result) : 0});
    }
    if (result) {
        clang.EvalResult_dispose(result);
    }
    return kind == INTEGER || kind == REAL;
}

static void note_capture(reader *self, cx_cursor variable, cx_cursor use)
{
    unsigned place;
    clang.getFileLocation(clang.getRangeStart(clang.getCursorExtent(use)), NULL, NULL, NULL,
                          &place);
    for (size_t i = 0; i < self->capture_count; i++) {
        if (clang.equalCursors(self->captures[i].variable, variable)) {
            self->captures[i].place =
                place < self->captures[i].place ? place : self->captures[i].place;
            return;
        }
    }
    *FERRY_APPEND(self->captures, self->capture_count) = (capture){variable, place};
}

/* A lambda captures a local const double, unless it is constexpr. */
static bool is_constant(reader *self, cx_cursor variable)
{
    cx_type type = clang.getCanonicalType(clang.getCursorType(variable));
    return variable.kind == CX_VARIABLE && clang.isConstQualifiedType(type) &&
           (clang.Cursor_hasVarDeclGlobalStorage(variable) == 1 ||
            ferry_clang_type(&self->declaration->arena, type)->kind != FERRY_TYPE_FLOAT ||
            strstr(text_of(self, extent_of(variable)), "constexpr"));
}

static void read_reference(reader *self, cx_cursor use)
{
    ferry_declaration *declaration = self->declaration;
    ferry_arena *arena = &declaration->arena;
    cx_cursor target = clang.getCursorReferenced(use);
    extent place = extent_of(target);
    bool inside = place.file == self->whole.file && place.begin >= self->whole.begin &&
                  place.end <= self->whole.end;
    if (inside ||
        (target.kind != CX_VARIABLE && target.kind != CX_PARAMETER &&
         target.kind != CX_ENUMERATOR) ||
        clang.Location_isInSystemHeader(clang.getRangeStart(clang.getCursorExtent(target)))) {
        return;
    }
    const char *name = ferry_clang_keep(arena, clang.getCursorSpelling(target));
    cx_type type = clang.getCursorType(target);
    /* An implicit capture is listed too, at the [=]. */
    if (strcmp(text_of(self, extent_of(use)), "=") == 0) {
        return;
    }
    if (target.kind == CX_ENUMERATOR) {
        add_constant(self, (ferry_constant){name, ferry_clang_type(arena, type),
                                            clang.getEnumConstantDeclValue(target), 0});
    } else if (use.kind != CX_CAPTURE && is_constant(self, target) &&
               evaluate(self, name, target)) {
        return;
    } else if (clang.Cursor_hasVarDeclGlobalStorage(target) == 1) {
        *FERRY_APPEND(declaration->variables, declaration->variable_count) =
            (ferry_declared){ferry_source_qualify(arena, target), ferry_clang_type(arena, type)};
    } else {
        note_capture(self, target, use);
    }
}

static cx_step read_statement(cx_cursor cursor, cx_cursor parent, void *context)
{
    (void)parent;
    reader *self = context;
    int kind = cursor.kind;
    if (kind == CX_REFERENCE || kind == CX_CAPTURE) {
        read_reference(self, cursor);
    }
    if (kind != CX_INTEGER && kind != CX_REAL && kind != CX_PARENTHESES && kind != CX_UNARY &&
        kind != CX_BINARY) {
        return CX_RECURSE;
    }
    /* An expression whose text is a single name is a macro. */
    extent place = extent_of(cursor);
    const char *text = place.end - place.begin < 80 ? text_of(self, place) : "";
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '_') {
        end++;
    }
    bool is_macro = *text && !*end && !isdigit((unsigned char)*text);
    return is_macro && evaluate(self, text, cursor) ? CX_CONTINUE : CX_RECURSE;
}

static void read_argument(reader *self, cx_cursor parameter, const char *text)
{
    ferry_arena *arena = &self->declaration->arena;
    const char *value = strrchr(text, ')') ? strrchr(text, ')') + 1 : text;
    add_constant(self, (ferry_constant){ferry_clang_keep(arena, clang.getCursorSpelling(parameter)),
                                        ferry_clang_type(arena, clang.getCursorType(parameter)),
                                        *value == 't' ? 1 : strtoll(value, NULL, 10), 0});
}

static cx_step read_head(cx_cursor cursor, cx_cursor parent, void *context)
{
    reader *self = context;
    ferry_declaration *declaration = self->declaration;
    if (cursor.kind >= CX_TYPE_PARAMETER && cursor.kind <= CX_TEMPLATE_PARAMETER &&
        self->argument_count++ < self->arguments.count && cursor.kind == CX_VALUE_PARAMETER) {
        read_argument(self, cursor, self->arguments.items[self->argument_count - 1]);
    } else if (cursor.kind == CX_PARAMETER &&
               self->parameter_count < declaration->parameter_count) {
        size_t index = self->parameter_count++;
        const char *name = ferry_clang_keep(&declaration->arena, clang.getCursorSpelling(cursor));
        declaration->parameters[index].name = *name ? name : NULL;
        if (parent.kind == CX_FUNCTION) {
            ferry_declaration_offer(
                declaration, index,
                ferry_clang_type(&declaration->arena, clang.getCursorType(cursor)));
        }
    } else if (cursor.kind == CX_BLOCK) {
        clang.visitChildren(cursor, read_statement, self);
    }
    return CX_CONTINUE;
}

/* Adds the text, without the indentation of the line that it ends on. */
static void add_text(const reader *self)
{
    ferry_declaration *declaration = self->declaration;
    const char *text = text_of(self, self->whole);
    const char *last = strrchr(text, '\n');
    size_t indent = last ? strspn(last + 1, " \t") : 0;
    ferry_text body = {0};
    if (declaration->body) {
        ferry_text_printf(&body, "%s\n\n", declaration->body);
    }
    for (const char *at = text; *at;) {
        size_t length = strcspn(at, "\n");
        length += at[length] != '\0';
        ferry_text_append(&body, at, length);
        at += length;
        at += strspn(at, " \t") < indent ? strspn(at, " \t") : indent;
    }
    declaration->body = ferry_arena_strndup(&declaration->arena, ferry_text_view(&body), SIZE_MAX);
    declaration->file = ferry_clang_keep(&declaration->arena, clang.getFileName(self->whole.file));
    declaration->line = self->whole.line;
    free(body.data);
}

void ferry_source_take_kernel(void *unit, cx_cursor kernel, ferry_declaration *declaration)
{
    reader self = {.unit = unit, .declaration = declaration, .whole = extent_of(kernel)};
    ferry_signature_arguments(&declaration->kernel->signature, &self.arguments);
    clang.visitChildren(kernel, read_head, &self);
    add_text(&self);
    ferry_strings_free(&self.arguments);
    free(self.captures);
}

static int by_place(const void *a, const void *b)
{
    unsigned places[] = {((const capture *)a)->place, ((const capture *)b)->place};
    return (places[0] > places[1]) - (places[0] < places[1]);
}

/* [*this] copies an object of the class whose method holds the lambda. */
static void note_this(reader *self, cx_cursor lambda)
{
    const char *text = text_of(self, self->whole);
    const char *found = memmem(text, strcspn(text, "]"), "*this", strlen("*this"));
    cx_cursor closure = clang.getTypeDeclaration(clang.getCursorType(lambda));
    if (found) {
        *FERRY_APPEND(self->captures, self->capture_count) =
            (capture){clang.getCursorSemanticParent(clang.getCursorSemanticParent(closure)),
                      self->whole.begin + (unsigned)(found - text)};
    }
}

/* Lays the captures out as a struct's members. Those of unknown type have no size. */
static ferry_type *lay_out(reader *self)
{
    ferry_arena *arena = &self->declaration->arena;
    ferry_type *closure = ferry_type_new(arena, (ferry_type){FERRY_TYPE_STRUCT, .closure = true});
    closure->fields = ferry_arena_alloc(arena, self->capture_count + 1, sizeof *closure->fields);
    ferry_sort(self->captures, self->capture_count, sizeof *self->captures, by_place);
    for (size_t i = 0; i < self->capture_count; i++) {
        cx_cursor variable = self->captures[i].variable;
        cx_type type = clang.getCanonicalType(clang.getCursorType(variable));
        const char *spelt = ferry_clang_keep(arena, clang.getTypeSpelling(type));
        const ferry_type *shape = ferry_clang_type(
            arena, ferry_ends_with(spelt, "&") ? clang.getPointeeType(type) : type);
        bool is_this = variable.kind != CX_VARIABLE && variable.kind != CX_PARAMETER;
        closure->size += -closure->size % shape->align;
        closure->fields[closure->field_count++] = (ferry_field){
            is_this ? "this" : ferry_clang_keep(arena, clang.getCursorSpelling(variable)),
            closure->size, shape};
        closure->size += shape->size;
        closure->align = shape->align > closure->align ? shape->align : closure->align;
    }
    return closure;
}

/* DWARF has shown the closure, but not its names. */
static void name_captures(const ferry_type *own, ferry_type *shown)
{
    size_t count = shown->field_count;
    count -= count && shown->fields[count - 1].name != NULL;
    bool alike = count == own->field_count;
    for (size_t i = 0; alike && i < count; i++) {
        uint64_t size = own->fields[i].type->size;
        alike = !size || size == shown->fields[i].type->size;
    }
    for (size_t i = 0; alike && i < count; i++) {
        shown->fields[i].name = own->fields[i].name;
    }
}

/* Only the size of the parameter tells whether the lambda is __host__ too. */
static void offer_closure(ferry_declaration *declaration, size_t index, ferry_type *closure)
{
    for (size_t i = 0; i < closure->field_count; i++) {
        if (!closure->fields[i].type->size) {
            return;
        }
    }
    uint64_t end = closure->size;
    closure->size += -end % closure->align;
    if (closure->size != declaration->kernel->layout.slots[index].size) {
        const ferry_type *to =
            ferry_type_new(&declaration->arena, (ferry_type){.kind = FERRY_TYPE_OPAQUE});
        end += -end % 8;
        closure->fields[closure->field_count++] = (ferry_field){
            FERRY_TYPE_HOST_COPY, end, ferry_type_pointer(&declaration->arena, to, false)};
        closure->align = closure->align > 8 ? closure->align : 8;
        closure->size = end + 8 + -(end + 8) % closure->align;
    }
    ferry_declaration_offer(declaration, index, closure);
}

void ferry_source_take_lambda(void *unit, cx_cursor lambda, ferry_declaration *declaration)
{
    reader self = {.unit = unit, .declaration = declaration, .whole = extent_of(lambda)};
    clang.visitChildren(lambda, read_statement, &self);
    note_this(&self, lambda);
    add_text(&self);
    const ferry_strings *types = &declaration->kernel->signature.parameters;
    for (size_t i = 0; i < declaration->kernel->layout.count && i < types->count; i++) {
        const ferry_type *shape = declaration->parameters[i].type;
        const ferry_type *unnamed = ferry_declaration_unnamed(shape);
        if (unnamed) {
            name_captures(lay_out(&self), (ferry_type *)unnamed);
        } else if (!shape->size && ferry_ends_with(types->items[i], "}")) {
            offer_closure(declaration, i, lay_out(&self));
        }
    }
    free(self.captures);
}
