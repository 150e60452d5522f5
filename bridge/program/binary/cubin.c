#include "program/binary/cubin.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    STT_CUDA_OBJECT = 13,
    STO_CUDA_ENTRY = 0x10,
    SHT_CUDA_INFO = 0x70000000,
    /* Such a section is a list of attributes: a form, a kind, and a value or the size of one. */
    FORM_SIZED = 4,
    KIND_PARAMETER_BANK = 0x0a,
    KIND_EXTERNS = 0x0f, /* the symbols of all that a kernel can call outside its module */
    KIND_STACK = 0x12,
    KIND_PARAMETER = 0x17,
    KIND_REGISTERS = 0x2f,
    KIND_LARGE_PARAMETER = 0x45,
    KIND_REQUIRED_BLOCK = 0x10,
    KIND_GRID_OF_CLUSTERS = 0x5b,
    MOST_PARAMETERS = 32768
};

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

typedef struct {
    image file;
    Elf64_Ehdr header;
    image section_names;
    ferry_cubin *cubin;
    image symbols;
    image symbol_names;
    size_t symbol_count;
    size_t *by_symbol;  /* each symbol's kernel, from 1 */
    size_t *by_section; /* likewise for the section that holds its code */
} reader;

static bool read_section(const reader *from, uint64_t index, Elf64_Shdr *section)
{
    return index < from->header.e_shnum &&
           read_item(from->file, from->header.e_shoff, index, sizeof *section, section);
}

/* Empty if it lies outside the file. */
static image contents_of(const reader *from, uint64_t index)
{
    Elf64_Shdr section;
    bool inside = read_section(from, index, &section) &&
                  holds(from->file, section.sh_offset, section.sh_size);
    return inside ? (image){from->file.bytes + section.sh_offset, section.sh_size} : (image){0};
}

static const char *string_at(image names, uint64_t offset)
{
    bool whole = offset < names.length && memchr(names.bytes + offset, 0, names.length - offset);
    return whole ? names.bytes + offset : NULL;
}

static bool is_named(const reader *from, uint64_t index, const char *part)
{
    Elf64_Shdr section;
    const char *name = read_section(from, index, &section)
                           ? string_at(from->section_names, section.sh_name)
                           : NULL;
    return name && strstr(name, part);
}

static bool read_symbols(reader *from, image table, image names)
{
    ferry_cubin *cubin = from->cubin;
    from->symbols = table;
    from->symbol_names = names;
    from->symbol_count = table.length / sizeof(Elf64_Sym);
    from->by_symbol = ferry_alloc(from->symbol_count, sizeof *from->by_symbol);
    Elf64_Sym symbol;
    for (size_t i = 0; read_item(table, 0, i, sizeof symbol, &symbol); i++) {
        const char *name = string_at(names, symbol.st_name);
        int type = ELF64_ST_TYPE(symbol.st_info);
        if (!name) {
            return false;
        }
        if (symbol.st_size && (type == STT_OBJECT || type == STT_CUDA_OBJECT)) {
            *FERRY_APPEND(cubin->variables, cubin->variable_count) = (ferry_cubin_variable){
                name, symbol.st_size, is_named(from, symbol.st_shndx, ".nv.constant")};
        } else if (type == STT_FUNC && symbol.st_other & STO_CUDA_ENTRY && symbol.st_shndx &&
                   symbol.st_shndx < from->header.e_shnum) {
            FERRY_APPEND(cubin->kernels, cubin->kernel_count)->symbol = name;
            from->by_symbol[i] = from->by_section[symbol.st_shndx] = cubin->kernel_count;
        }
    }
    return table.length > 0;
}

static ferry_cubin_kernel *kernel_of(const reader *from, const size_t *places, size_t count,
                                     uint64_t index)
{
    return index < count && places[index] ? &from->cubin->kernels[places[index] - 1] : NULL;
}

static void add_parameter(ferry_layout *layout, uint32_t place, uint32_t size)
{
    size_t ordinal = place & 0xffff;
    while (layout->count <= ordinal && ordinal < MOST_PARAMETERS) {
        FERRY_APPEND(layout->slots, layout->count)->size = 0;
    }
    if (ordinal < layout->count) {
        layout->slots[ordinal] = (ferry_slot){place >> 16, size};
    }
}

static void read_externs(const reader *from, image list, ferry_cubin_kernel *owner)
{
    uint32_t index;
    Elf64_Sym symbol;
    for (size_t i = 0; read_item(list, 0, i, sizeof index, &index) &&
                       read_item(from->symbols, 0, index, sizeof symbol, &symbol);
         i++) {
        const char *name = string_at(from->symbol_names, symbol.st_name);
        owner->prints |= strcmp(name, "vprintf") == 0;
        owner->allocates |= strcmp(name, "malloc") == 0 || strcmp(name, "free") == 0;
    }
}

static void read_attributes(const reader *from, image list, ferry_cubin_kernel *owner)
{
    struct {
        uint8_t form, kind;
        uint16_t size;
    } head;
    for (uint64_t at = 0; read_item(list, at, 0, sizeof head, &head);) {
        at += sizeof head;
        size_t size = head.form == FORM_SIZED ? head.size : 0;
        uint32_t words[3] = {0};
        read_item(list, at, 0, size < sizeof words ? size : sizeof words, words);
        ferry_cubin_kernel *named = kernel_of(from, from->by_symbol, from->symbol_count, words[0]);
        if (head.kind == KIND_REGISTERS && named) {
            named->registers = words[1];
        } else if (head.kind == KIND_STACK && named) {
            named->stack = words[1] == UINT32_MAX ? 0 : words[1]; /* unknown, as in recursion */
        } else if (head.kind == KIND_PARAMETER_BANK && owner) {
            owner->parameter_base = words[1] & 0xffff;
        } else if (head.kind == KIND_EXTERNS && owner && holds(list, at, size)) {
            read_externs(from, (image){list.bytes + at, size}, owner);
        } else if (head.kind == KIND_PARAMETER && owner) {
            add_parameter(&owner->layout, words[1], words[2] >> 18);
        } else if (head.kind == KIND_LARGE_PARAMETER && owner) {
            add_parameter(&owner->layout, words[1], words[2] & 0xffff);
        } else if (head.kind == KIND_REQUIRED_BLOCK && owner) {
            memcpy(owner->block_rule.required, words, sizeof words);
        } else if (head.kind == KIND_GRID_OF_CLUSTERS && owner) {
            owner->block_rule.grid_of_clusters = true;
        }
        at += size;
    }
}

static void read_relocations(const reader *from, const Elf64_Shdr *section, image list)
{
    Elf64_Rela entry;
    size_t size = section->sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof entry;
    for (size_t i = 0; read_item(list, 0, i, size, &entry); i++) {
        ferry_cubin_kernel *kernel =
            kernel_of(from, from->by_symbol, from->symbol_count, ELF64_R_SYM(entry.r_info));
        /* A kernel's own code has its address for returning from calls. */
        if (kernel &&
            kernel != kernel_of(from, from->by_section, from->header.e_shnum, section->sh_info)) {
            kernel->nested = true;
        }
    }
}

static void read_details(const reader *from)
{
    Elf64_Shdr section;
    for (size_t i = 0; read_section(from, i, &section); i++) {
        if (section.sh_type == SHT_CUDA_INFO) {
            read_attributes(
                from, contents_of(from, i),
                kernel_of(from, from->by_section, from->header.e_shnum, section.sh_info));
        } else if ((section.sh_type == SHT_REL || section.sh_type == SHT_RELA) &&
                   !is_named(from, i, "debug")) {
            read_relocations(from, &section, contents_of(from, i));
        }
    }
}

bool ferry_cubin_read(const void *bytes, size_t length, ferry_cubin *cubin)
{
    *cubin = (ferry_cubin){0};
    reader from = {.file = {bytes, length}, .cubin = cubin};
    if (!read_item(from.file, 0, 0, sizeof from.header, &from.header) ||
        memcmp(from.header.e_ident, ELFMAG, SELFMAG) != 0) {
        return false;
    }
    from.section_names = contents_of(&from, from.header.e_shstrndx);
    from.by_section = ferry_alloc(from.header.e_shnum, sizeof *from.by_section);
    Elf64_Shdr table = {0};
    size_t index = 0;
    while (read_section(&from, index, &table) && table.sh_type != SHT_SYMTAB) {
        index++;
    }
    bool whole = read_symbols(&from, contents_of(&from, index), contents_of(&from, table.sh_link));
    if (whole) {
        read_details(&from);
    }
    free(from.by_section);
    free(from.by_symbol);
    return whole;
}

void ferry_cubin_free(ferry_cubin *cubin)
{
    for (size_t i = 0; i < cubin->kernel_count; i++) {
        free(cubin->kernels[i].layout.slots);
    }
    free(cubin->kernels);
    free(cubin->variables);
    *cubin = (ferry_cubin){0};
}

bool ferry_cubin_add_code(const void *bytes, size_t length, const char *symbol, ferry_text *code)
{
    reader from = {.file = {bytes, length}};
    if (!read_item(from.file, 0, 0, sizeof from.header, &from.header)) {
        return false;
    }
    from.section_names = contents_of(&from, from.header.e_shstrndx);
    bool found = false;
    Elf64_Shdr section;
    for (size_t i = 0; read_section(&from, i, &section); i++) {
        const char *name = string_at(from.section_names, section.sh_name);
        const char *owner = name ? strrchr(name, '.') : NULL;
        bool is_own = owner && strcmp(owner + 1, symbol) == 0;
        bool is_text = is_own && ferry_starts_with(name, ".text.");
        /* Bank 3 has the program's __constant__ variables. Its other tables are global. */
        if (is_text || (is_own && ferry_starts_with(name, ".nv.constant")) ||
            (name &&
             (strcmp(name, ".nv.constant3") == 0 || strcmp(name, ".nv.global.init") == 0))) {
            image contents = contents_of(&from, i);
            ferry_text_append(code, contents.length ? contents.bytes : "", contents.length);
        }
        found |= is_text;
    }
    return found;
}

/* A DWARF line program, as ptxas writes it: a sequence for each function, which begins with an
 * address that is relocated. */
typedef struct {
    image table;
    uint64_t at;
    image code;
    uint64_t address;
    uint64_t line;
    uint64_t shown; /* the address up to which instructions have been */
    uint64_t shown_line;
    ferry_cubin_visitor *visit;
    void *context;
} line_reader;

enum {
    LINE_EXTENDED = 0,
    LINE_COPY = 1,
    LINE_ADVANCE_PC = 2,
    LINE_ADVANCE_LINE = 3,
    LINE_END_SEQUENCE = 1,
    LINE_SET_ADDRESS = 2
};

static uint64_t read_leb128(line_reader *lines, bool is_signed)
{
    uint64_t value = 0;
    uint8_t byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 63 && read_item(lines->table, lines->at++, 0, 1, &byte);
         shift += 7) {
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static void add_row(line_reader *lines)
{
    uint64_t words[2];
    for (; lines->shown < lines->address &&
           read_item(lines->code, lines->shown, 0, sizeof words, words);
         lines->shown += sizeof words) {
        lines->visit(lines->context, (uint32_t)lines->shown_line, words);
    }
    lines->shown_line = lines->line;
}

static void begin_sequence(const reader *from, const Elf64_Shdr *relocations, line_reader *lines)
{
    image list = {from->file.bytes + relocations->sh_offset, relocations->sh_size};
    size_t size = relocations->sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    Elf64_Rela entry = {0};
    Elf64_Sym symbol = {0};
    for (size_t i = 0; read_item(list, 0, i, size, &entry); i++) {
        if (entry.r_offset == lines->at) {
            read_item(contents_of(from, relocations->sh_link), 0, ELF64_R_SYM(entry.r_info),
                      sizeof symbol, &symbol);
            break;
        }
    }
    lines->code = contents_of(from, symbol.st_shndx);
    lines->address = lines->shown = symbol.st_value + (uint64_t)entry.r_addend;
    lines->line = 1;
}

static bool read_lines(const reader *from, const Elf64_Shdr *relocations, line_reader *lines)
{
    struct __attribute__((packed)) {
        uint32_t length;
        uint16_t version;
        uint32_t rest_length;
        uint8_t step, is_statement;
        int8_t line_base;
        uint8_t line_range, first_special;
    } head;
    if (!read_item(lines->table, 0, 0, sizeof head, &head) || head.version > 3 ||
        !head.line_range) {
        return false;
    }
    lines->at = offsetof(__typeof__(head), step) + head.rest_length;
    for (uint8_t opcode; read_item(lines->table, lines->at++, 0, 1, &opcode);) {
        if (opcode >= head.first_special) {
            int special = opcode - head.first_special;
            lines->address += (uint64_t)(special / head.line_range) * head.step;
            lines->line += (uint64_t)(head.line_base + special % head.line_range);
            add_row(lines);
        } else if (opcode == LINE_EXTENDED) {
            uint64_t length = read_leb128(lines, false);
            uint64_t end = lines->at + length;
            read_item(lines->table, lines->at++, 0, 1, &opcode);
            if (opcode == LINE_SET_ADDRESS) {
                begin_sequence(from, relocations, lines);
            } else if (opcode == LINE_END_SEQUENCE) {
                add_row(lines);
            }
            lines->at = end;
        } else if (opcode == LINE_COPY) {
            add_row(lines);
        } else if (opcode == LINE_ADVANCE_PC) {
            lines->address += read_leb128(lines, false) * head.step;
        } else if (opcode == LINE_ADVANCE_LINE) {
            lines->line += read_leb128(lines, true);
        } else {
            uint8_t operands = 0;
            read_item(lines->table, sizeof head, opcode - 1U, 1, &operands);
            while (operands--) {
                read_leb128(lines, false);
            }
        }
    }
    return true;
}

bool ferry_cubin_each_instruction(const void *bytes, size_t length, ferry_cubin_visitor *visit,
                                  void *context)
{
    reader from = {.file = {bytes, length}};
    if (!read_item(from.file, 0, 0, sizeof from.header, &from.header)) {
        return false;
    }
    from.section_names = contents_of(&from, from.header.e_shstrndx);
    Elf64_Shdr section;
    for (size_t i = 0; read_section(&from, i, &section); i++) {
        if ((section.sh_type == SHT_REL || section.sh_type == SHT_RELA) &&
            is_named(&from, i, ".nv_debug_line_sass") && contents_of(&from, i).length) {
            line_reader lines = {contents_of(&from, section.sh_info), .visit = visit,
                                 .context = context};
            return read_lines(&from, &section, &lines);
        }
    }
    return false;
}
