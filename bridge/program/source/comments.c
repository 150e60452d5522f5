#include "program/source/comments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Goes through a file's comments in order. */
typedef struct {
    ferry_arena *arena;
    const ferry_cxx_file *file;
    size_t next;
} cursor;

static cursor start_at(ferry_arena *arena, const ferry_cxx_file *file, size_t offset)
{
    size_t low = 0, high = file->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->comments[middle].begin < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (cursor){arena, file, low};
}

static size_t count_lines(const ferry_cxx_file *file, size_t begin, size_t end)
{
    size_t count = 0;
    for (size_t i = begin; i < end; i++) {
        count += file->text.data[i] == '\n';
    }
    return count;
}

static bool has_only(const ferry_cxx_file *file, size_t begin, size_t end, const char *characters)
{
    return begin <= end && strspn(file->text.data + begin, characters) >= end - begin;
}

static size_t line_start(const ferry_cxx_file *file, size_t offset)
{
    while (offset && file->text.data[offset - 1] != '\n') {
        offset--;
    }
    return offset;
}

static bool starts_line(const ferry_cxx_file *file, size_t offset)
{
    return has_only(file, line_start(file, offset), offset, " \t\xef\xbb\xbf");
}

/* Bytes that are not UTF-8 are taken for Latin-1. Control characters are left out. */
static void add_clean(ferry_text *text, const char *begin, const char *end)
{
    for (const char *at = begin; at < end;) {
        unsigned char byte = (unsigned char)*at;
        size_t length = ferry_utf8_length(at);
        if (byte >= 0x80 && !length) {
            ferry_text_printf(text, "%c%c", 0xc0 | byte >> 6, 0x80 | (byte & 0x3f));
        } else if (byte >= ' ' || byte == '\t') {
            ferry_text_append(text, at, length);
        }
        at += length ? length : 1;
    }
}

/* Adds a comment's lines, without its delimiters and the stars that frame it. */
static void add_comment(const ferry_cxx_file *file, ferry_cxx_span span, ferry_text *text)
{
    const char *at = file->text.data + span.begin, *end = file->text.data + span.end;
    bool is_block = at[1] == '*';
    size_t indent = span.begin - line_start(file, span.begin) + strlen("/* ");
    end -= is_block ? 2 : 0;
    at += 2;
    /* Doxygen's marks */
    if (at < end && (*at == '!' || (*at == at[-1] && at[1] != *at))) {
        at += 1 + (at[1] == '<');
    }
    size_t before = text->length;
    for (bool is_first = true; at < end; is_first = false) {
        const char *next = memchr(at, '\n', (size_t)(end - at));
        const char *stop = next ? next : end;
        size_t blanks = is_first ? 0 : strspn(at, " \t");
        if (is_block && at[blanks] == '*') {
            at += blanks + strspn(at + blanks, "*");
            at += *at == ' ';
        } else {
            at += is_first ? *at == ' ' : blanks < indent ? blanks : indent;
        }
        while (stop > at && isspace((unsigned char)stop[-1])) {
            stop--;
        }
        ferry_text_add(text, text->length > before ? "\n" : "");
        add_clean(text, at, stop);
        at = next ? next + 1 : end;
    }
    while (text->length > before && text->data[text->length - 1] == '\n') {
        text->data[--text->length] = '\0';
    }
}

/* Adds the comments that begin before `offset` to `*to`. */
static void take(cursor *self, size_t offset, const char **to)
{
    const ferry_cxx_span *all = self->file->comments;
    ferry_text text = {0};
    ferry_text_add(&text, *to ? *to : "");
    for (size_t first = self->next;
         self->next < self->file->count && all[self->next].begin < offset; self->next++) {
        const ferry_cxx_span *span = &all[self->next];
        bool is_apart =
            self->next > first && count_lines(self->file, span[-1].end, span->begin) > 1;
        ferry_text_add(&text, !text.length ? "" : is_apart ? "\n\n" : "\n");
        add_comment(self->file, *span, &text);
    }
    while (text.length && text.data[text.length - 1] == '\n') {
        text.length--;
    }
    if (text.length) {
        *to = ferry_arena_strndup(self->arena, text.data, text.length);
    }
    free(text.data);
}

/* Takes those that follow `offset` on its line, with only punctuation between. */
static void take_trailing(cursor *self, size_t offset, const char **to)
{
    while (self->next < self->file->count &&
           has_only(self->file, offset, self->file->comments[self->next].begin, " \t;,)")) {
        offset = self->file->comments[self->next].end;
        take(self, offset, to);
    }
}

/* Lines of the preprocessor, such as a pragma, are passed over. */
static bool follows_blank_line(const ferry_cxx_file *file, size_t offset)
{
    if (!starts_line(file, offset)) {
        return false;
    }
    for (size_t line = line_start(file, offset); line;) {
        line = line_start(file, line - 1);
        char first = file->text.data[line + strspn(file->text.data + line, " \t\r")];
        if (first != '#') {
            return first == '\n';
        }
    }
    return false;
}

static bool is_in(const ferry_cxx_file *file, ferry_cxx_place place)
{
    return place.file == file->path && place.begin <= place.end && place.end <= file->text.length;
}

void ferry_cxx_comment_place(ferry_arena *arena, const ferry_cxx_file *file, ferry_cxx_place place,
                             ferry_cxx_comments *comments)
{
    if (!is_in(file, place)) {
        return;
    }
    /* A macro's place begins at its name. */
    size_t begin = line_start(file, place.begin);
    bool is_first = starts_line(file, place.begin) ||
                    file->text.data[begin + strspn(file->text.data + begin, " \t")] == '#';
    cursor self = start_at(arena, file, begin);
    for (size_t top = begin; is_first && self.next; self.next--) {
        ferry_cxx_span above = file->comments[self.next - 1];
        if (!has_only(file, above.end, top, " \t\r\n") || !starts_line(file, above.begin) ||
            count_lines(file, above.end, top) > 1) {
            break;
        }
        top = above.begin;
    }
    if (!comments->before) {
        take(&self, begin, &comments->before);
    }
    self = start_at(arena, file, place.end);
    if (!comments->after) {
        take_trailing(&self, place.end, &comments->after);
    }
}

static void comment_statement(cursor *self, ferry_cxx_node *node);

static void comment_block(cursor *self, ferry_cxx_node *block)
{
    const ferry_cxx_file *file = self->file;
    if (!block->is_implicit) {
        take(self, block->place.begin, &block->comments.after);
        take_trailing(self, block->place.begin + 1, &block->comments.after);
    }
    for (size_t i = 0; i < block->count; i++) {
        ferry_cxx_node *child = block->children[i];
        /* What one macro expands to has one place, and is commented on as a whole. */
        if (is_in(file, child->place) && child->place.begin >= block->place.begin &&
            (block->is_implicit || child->place.begin > block->place.begin)) {
            comment_statement(self, child);
        }
    }
    if (!block->is_implicit) {
        take(self, block->place.end, &block->comments.closing);
    }
}

static bool has_statements(const ferry_cxx_node *node)
{
    return node->kind >= FERRY_CXX_IF && node->kind <= FERRY_CXX_SWITCH;
}

static void comment_statement(cursor *self, ferry_cxx_node *node)
{
    const ferry_cxx_file *file = self->file;
    ferry_cxx_comments *comments = &node->comments;
    size_t top = node->place.begin;
    if (self->next < file->count && file->comments[self->next].begin < top) {
        top = file->comments[self->next].begin;
    }
    comments->blank_line = follows_blank_line(file, top);
    take(self, node->place.begin, &comments->before);
    if (node->kind == FERRY_CXX_BLOCK) {
        comment_block(self, node);
    }
    for (size_t i = node->kind == FERRY_CXX_FOR; has_statements(node) && i < node->count; i++) {
        ferry_cxx_node *child = node->children[i];
        if (!child || !is_in(file, child->place) || child->place.begin <= node->place.begin) {
            continue;
        }
        if (child->kind == FERRY_CXX_BLOCK) {
            comment_block(self, child);
        } else if (child->kind == FERRY_CXX_IF) {
            comment_statement(self, child);
        }
    }
    take(self, node->place.end, &comments->before);
    take_trailing(self, node->place.end,
                  node->kind == FERRY_CXX_BLOCK ? &comments->closing : &comments->after);
}

void ferry_cxx_comment_body(ferry_arena *arena, const ferry_cxx_file *file, ferry_cxx_node *body)
{
    if (is_in(file, body->place)) {
        cursor self = start_at(arena, file, body->place.begin);
        comment_block(&self, body);
    }
}

const char *ferry_cxx_source_text(ferry_arena *arena, const ferry_cxx_file *file,
                                  ferry_cxx_place place)
{
    if (!is_in(file, place) || !file->text.data) {
        return NULL;
    }
    const char *at = file->text.data + place.begin, *end = file->text.data + place.end;
    size_t indent = strspn(file->text.data + line_start(file, place.end), " \t");
    ferry_text text = {0};
    for (const char *next; (next = memchr(at, '\n', (size_t)(end - at)));) {
        add_clean(&text, at, next);
        ferry_text_add(&text, "\n");
        size_t blanks = strspn(next + 1, " \t");
        at = next + 1 + (blanks < indent ? blanks : indent);
    }
    add_clean(&text, at, end);
    const char *kept = ferry_arena_strndup(arena, ferry_text_view(&text), SIZE_MAX);
    free(text.data);
    return kept;
}
