#include "kernel/embedded.h"

#include "base/path.h"
#include "kernel/kernel_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "ferry-ports 1\n"

static const char *const body_names[] = {
    [FERRY_BODY_NONE] = "none", [FERRY_BODY_EMPTY] = "empty", [FERRY_BODY_KEPT] = "kept"};

const char *ferry_embedded_body_name(ferry_embedded_body body)
{
    return body_names[body];
}

void ferry_embedded_table_add(ferry_embedded_row row, ferry_text *text)
{
    ferry_text_printf(text, "%s%s %s %s\n", text->length ? "" : HEADING, row.entry,
                      body_names[row.body], row.symbol);
}

ferry_embedded_table ferry_embedded_table_parse(const char *text)
{
    ferry_embedded_table table = {0};
    if (!ferry_starts_with(text, HEADING)) {
        return table;
    }
    table.words = ferry_strdup(text + strlen(HEADING));
    for (char *rest = table.words, *line; (line = strsep(&rest, "\n"));) {
        ferry_embedded_row row = {.entry = strsep(&line, " ")};
        const char *body = strsep(&line, " ");
        row.symbol = line;
        for (size_t i = 0; row.symbol && i < FERRY_COUNT_OF(body_names); i++) {
            row.body = strcmp(body, body_names[i]) == 0 ? (ferry_embedded_body)i : row.body;
        }
        if (row.symbol) {
            *FERRY_APPEND(table.rows, table.count) = row;
        }
    }
    return table;
}

static bool read_at(int file, uint64_t offset, void *bytes, size_t size)
{
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool find_section(int file, const char *name, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    Elf64_Shdr names;
    if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        !read_at(file, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names)) {
        return false;
    }
    for (size_t i = 0; i < header.e_shnum; i++) {
        char own[32];
        if (read_at(file, header.e_shoff + i * sizeof *section, section, sizeof *section) &&
            read_at(file, names.sh_offset + section->sh_name, own, strlen(name) + 1) &&
            memcmp(own, name, strlen(name) + 1) == 0) {
            return section->sh_type == SHT_PROGBITS;
        }
    }
    return false;
}

/* The string that a section holds, or NULL. Free it. */
static char *read_section(int file, const char *name)
{
    Elf64_Shdr section;
    struct stat about;
    if (!find_section(file, name, &section) || fstat(file, &about) != 0 ||
        section.sh_size > (uint64_t)about.st_size || section.sh_size > FERRY_KERNEL_FILE_LIMIT) {
        return NULL;
    }
    char *text = calloc(section.sh_size + 1, 1);
    if (text && !read_at(file, section.sh_offset, text, section.sh_size)) {
        free(text);
        return NULL;
    }
    return text;
}

ferry_embedded_table ferry_embedded_read(const char *path, ferry_text *file)
{
    int program = ferry_path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (program < 0) {
        return (ferry_embedded_table){0};
    }
    char *rows = read_section(program, FERRY_EMBEDDED_TABLE);
    ferry_embedded_table table = ferry_embedded_table_parse(rows ? rows : "");
    char *text = file && table.count ? read_section(program, FERRY_EMBEDDED_FILE) : NULL;
    if (text) {
        ferry_text_add(file, text);
    }
    free(text);
    free(rows);
    close(program);
    return table;
}

bool ferry_embedded_has(const ferry_embedded_table *table, const char *entry)
{
    bool found = false;
    for (size_t i = 0; i < table->count; i++) {
        found |= strcmp(table->rows[i].entry, entry) == 0;
    }
    return found;
}

bool ferry_embedded_has_body(const ferry_embedded_table *table, const char *entry)
{
    bool kept = ferry_embedded_has(table, entry);
    for (size_t i = 0; i < table->count; i++) {
        kept &= strcmp(table->rows[i].entry, entry) != 0 || table->rows[i].body == FERRY_BODY_KEPT;
    }
    return kept;
}

void ferry_embedded_table_free(ferry_embedded_table *table)
{
    free(table->rows);
    free(table->words);
    *table = (ferry_embedded_table){0};
}
