#include "image/cubin.h"

#include <elf.h>
#include <string.h>

#define STT_CUDA_OBJECT 13

typedef struct {
    const char *bytes;
    size_t length;
} image;

static bool holds(image within, uint64_t offset, uint64_t size)
{
    return offset <= within.length && size <= within.length - offset;
}

static bool read_item(image from, uint64_t table, uint64_t index, size_t size, void *item)
{
    bool inside = holds(from, table, (index + 1) * size);
    if (inside) {
        memcpy(item, from.bytes + table + index * size, size);
    }
    return inside;
}

size_t ferry_cubin_length(const void *bytes)
{
    if (!ferry_starts_with(bytes, ELFMAG)) {
        return 0;
    }
    /* The two tables of headers come after all else. */
    Elf64_Ehdr file;
    memcpy(&file, bytes, sizeof file);
    size_t sections = file.e_shoff + (size_t)file.e_shnum * file.e_shentsize;
    size_t segments = file.e_phoff + (size_t)file.e_phnum * file.e_phentsize;
    return sections > segments ? sections : segments;
}

static bool read_symbols(image cubin, const Elf64_Shdr *table, const Elf64_Shdr *names,
                         ferry_strings *symbols)
{
    if (!holds(cubin, names->sh_offset, names->sh_size)) {
        return false;
    }
    const char *text = cubin.bytes + names->sh_offset;
    for (uint64_t i = 0; i < table->sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        if (!read_item(cubin, table->sh_offset, i, sizeof symbol, &symbol) ||
            symbol.st_name >= names->sh_size ||
            !memchr(text + symbol.st_name, '\0', names->sh_size - symbol.st_name)) {
            return false;
        }
        int type = ELF64_ST_TYPE(symbol.st_info);
        if (symbol.st_size && (type == STT_OBJECT || type == STT_CUDA_OBJECT)) {
            ferry_strings_add(symbols, text + symbol.st_name);
        }
    }
    return true;
}

bool ferry_cubin_variables(const void *bytes, size_t length, ferry_strings *symbols)
{
    image cubin = {bytes, length};
    Elf64_Ehdr file;
    if (!read_item(cubin, 0, 0, sizeof file, &file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0) {
        return false;
    }
    Elf64_Shdr table;
    Elf64_Shdr names;
    for (size_t i = 0; i < file.e_shnum && read_item(cubin, file.e_shoff, i, sizeof table, &table);
         i++) {
        if (table.sh_type == SHT_SYMTAB) {
            return read_item(cubin, file.e_shoff, table.sh_link, sizeof names, &names) &&
                   read_symbols(cubin, &table, &names, symbols);
        }
    }
    return false;
}
