#include "program/program.h"

#include "base/log.h"
#include "base/path.h"
#include "program/binary/code_hash.h"
#include "program/binary/cubin.h"
#include "program/binary/fatbin.h"
#include "program/dwarf/dwarf.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct ferry_code {
    const char *name;
    const char *fatbin;
    size_t length;
    bool relocatable;
    bool parsed;
    ferry_ptx_module module;
    ferry_code *next;
};

/* One fatbin, as it is read. */
typedef struct {
    ferry_program *program;
    ferry_object *object;
    ferry_code *code;
    ferry_program_kernel **kernels;
    size_t kernel_count;
    ferry_compilation *texts; /* its PTX images */
    size_t text_count;
    bool has_cubin;
} unit;

/* Without the padding, which differs from one architecture to the next. */
static size_t parameter_bytes(const ferry_layout *layout)
{
    size_t bytes = 0;
    for (size_t i = 0; i < layout->count; i++) {
        bytes += layout->slots[i].size;
    }
    return bytes;
}

static int compare_kernels(const void *left, const void *right)
{
    const ferry_program_kernel *a = left;
    const ferry_program_kernel *b = right;
    int order = strcmp(a->signature.symbol, b->signature.symbol);
    order = order ? order : strcmp(a->object->path, b->object->path);
    size_t bytes[] = {parameter_bytes(&a->layout), parameter_bytes(&b->layout)};
    return order ? order : (bytes[0] > bytes[1]) - (bytes[0] < bytes[1]);
}

static void add_compilation(ferry_program_kernel *kernel, ferry_compilation added)
{
    for (size_t i = 0; i < kernel->compilation_count; i++) {
        if (kernel->compilations[i].architecture == added.architecture &&
            kernel->compilations[i].is_ptx == added.is_ptx) {
            return;
        }
    }
    *FERRY_APPEND(kernel->compilations, kernel->compilation_count) = added;
}

/* Every source file that uses a template has a copy of it. Takes over the layout. */
static ferry_program_kernel *enter_kernel(unit *from, const char *symbol, ferry_layout *layout)
{
    ferry_program *program = from->program;
    ferry_program_kernel wanted = {
        .signature.symbol = (char *)symbol, .object = from->object, .layout = *layout};
    ferry_program_kernel **known = tfind(&wanted, &program->index, compare_kernels);
    ferry_program_kernel *kernel = known ? *known : ferry_alloc(1, sizeof *kernel);
    if (!known) {
        *kernel = wanted;
        *layout = (ferry_layout){0};
        ferry_signature_parse(symbol, &kernel->signature);
        tsearch(kernel, &program->index, compare_kernels);
        *FERRY_APPEND(program->kernels, program->kernel_count) = kernel;
    }
    *FERRY_APPEND(from->kernels, from->kernel_count) = kernel;
    if (from->code &&
        (!kernel->copy_count || kernel->copies[kernel->copy_count - 1] != from->code)) {
        *FERRY_APPEND(kernel->copies, kernel->copy_count) = from->code;
    }
    return kernel;
}

/* What the compiler and CUDA's own headers and device runtime put there. */
static bool is_cudas(const char *symbol)
{
    static const char *const starts[] = {
        "$",   ".nv.",    "__cuda",      "__unnamed", "__nv_reserved", "__UDT", "__UFT",
        "_ZZ", "__const", "cudartError", "__CNPRT",   "_param",        "_ZTV"};
    for (size_t i = 0; i < FERRY_COUNT_OF(starts); i++) {
        if (ferry_starts_with(symbol, starts[i])) {
            return true;
        }
    }
    return strstr(symbol, "cuda_device_runtime");
}

static void enter_variable(unit *from, const char *symbol, uint64_t size, bool constant)
{
    ferry_program *program = from->program;
    for (size_t i = 0; i < program->variable_count; i++) {
        const ferry_program_variable *known = &program->variables[i];
        if (known->object == from->object && known->size == size &&
            strcmp(known->name.symbol, symbol) == 0) {
            return;
        }
    }
    if (!is_cudas(symbol) && !strstr(symbol, "_INTERNAL_")) {
        ferry_program_variable *added = FERRY_APPEND(program->variables, program->variable_count);
        *added =
            (ferry_program_variable){.object = from->object, .size = size, .constant = constant};
        ferry_signature_parse(symbol, &added->name);
    }
}

static ferry_status read_image(void *context, bool is_ptx, unsigned architecture,
                               const ferry_text *image)
{
    unit *from = context;
    if (is_ptx) {
        *FERRY_APPEND(from->texts, from->text_count) =
            (ferry_compilation){architecture, true, 0, 0};
        return FERRY_OK;
    }
    ferry_cubin cubin;
    bool whole = ferry_cubin_read(image->data, image->length, &cubin);
    for (size_t i = 0; i < cubin.kernel_count; i++) {
        ferry_cubin_kernel *found = &cubin.kernels[i];
        if (!is_cudas(found->symbol)) {
            ferry_program_kernel *kernel = enter_kernel(from, found->symbol, &found->layout);
            if (!kernel->compilation_count) {
                kernel->parameter_base = found->parameter_base;
            }
            add_compilation(
                kernel, (ferry_compilation){architecture, false, found->registers, found->stack});
            kernel->nested |= found->nested;
        }
    }
    for (size_t i = 0; i < cubin.variable_count; i++) {
        enter_variable(from, cubin.variables[i].symbol, cubin.variables[i].size,
                       cubin.variables[i].constant);
    }
    ferry_cubin_free(&cubin);
    from->has_cubin = true;
    return whole ? FERRY_OK
                 : ferry_fail(FERRY_INVALID, "the machine code of %s is damaged\n  Build it again.",
                              from->object->path);
}

static const ferry_ptx_module *parse(ferry_code *code)
{
    ferry_text ptx = {0};
    if (!code->parsed && ferry_fatbin_read_ptx(code->name, code->fatbin, code->length, UINT32_MAX,
                                               &ptx) == FERRY_OK) {
        ferry_ptx_module_parse(ptx.data, ptx.length, &code->module);
    }
    free(ptx.data);
    code->parsed = true;
    return code->module.version ? &code->module : NULL;
}

bool ferry_program_has_twins(const ferry_program_kernel *kernel)
{
    if (kernel->copy_count < 2 || strchr(kernel->signature.name, '<')) {
        return false;
    }
    ferry_strings hashes = {0};
    ferry_program_code_hashes(kernel, &hashes);
    bool several = hashes.count > 1;
    ferry_strings_free(&hashes);
    return several;
}

const ferry_ptx_module *ferry_program_ptx(const ferry_program_kernel *kernel)
{
    return kernel->code ? parse(kernel->code) : NULL;
}

static char *read_text(const ferry_code *code)
{
    ferry_text ptx = {0};
    ferry_fatbin_read_ptx(code->name, code->fatbin, code->length, UINT32_MAX, &ptx);
    return ferry_text_take(&ptx);
}

char *ferry_program_ptx_text(const ferry_program_kernel *kernel, bool *relocatable)
{
    *relocatable = kernel->code->relocatable;
    return read_text(kernel->code);
}

void ferry_program_relocatable_ptx(const ferry_program *program, ferry_strings *texts)
{
    for (const ferry_code *code = program->codes; code; code = code->next) {
        if (code->relocatable) {
            char *text = read_text(code);
            ferry_strings_add(texts, text);
            free(text);
        }
    }
}

void ferry_program_code_hashes(const ferry_program_kernel *kernel, ferry_strings *hashes)
{
    for (size_t i = 0; i < kernel->copy_count; i++) {
        const ferry_code *copy = kernel->copies[i];
        ferry_hash hash = ferry_code_hash(copy->fatbin, copy->length, kernel->signature.symbol);
        if (*hash.hex && !ferry_strings_contain(hashes, hash.hex)) {
            ferry_strings_add(hashes, hash.hex);
        }
    }
}

char *ferry_program_code_list(const ferry_program_kernel *kernel)
{
    ferry_strings hashes = {0};
    ferry_program_code_hashes(kernel, &hashes);
    ferry_paths_sort(&hashes);
    ferry_text list = {0};
    for (size_t i = 0; i < hashes.count; i++) {
        ferry_text_printf(&list, "%s%s", i ? " " : "", hashes.items[i]);
    }
    ferry_strings_free(&hashes);
    return list.data;
}

ferry_layout ferry_program_ptx_layout(const ferry_ptx_function *kernel, size_t base)
{
    ferry_layout layout = {0};
    for (size_t i = 0; i < kernel->slot_count; i++) {
        size_t end = ferry_layout_bytes(&layout);
        size_t padding = -(base + end) % kernel->slots[i].alignment;
        *FERRY_APPEND(layout.slots, layout.count) =
            (ferry_slot){end + padding, kernel->slots[i].size};
    }
    return layout;
}

static void read_ptx(unit *from, const ferry_ptx_module *module)
{
    for (size_t i = 0; i < module->function_count; i++) {
        const ferry_ptx_function *function = &module->functions[i];
        if (function->kernel && function->defined && !is_cudas(function->name)) {
            ferry_layout layout = ferry_program_ptx_layout(function, 0);
            enter_kernel(from, function->name, &layout);
            free(layout.slots);
        }
    }
    for (size_t i = 0; i < module->variable_count; i++) {
        const ferry_ptx_variable *variable = &module->variables[i];
        if (variable->space != FERRY_PTX_SHARED && !variable->external) {
            enter_variable(from, variable->name, variable->size,
                           variable->space == FERRY_PTX_CONST);
        }
    }
}

static ferry_status read_fatbin(ferry_program *program, ferry_object *object, const char *bytes,
                                size_t length, bool relocatable)
{
    ferry_code *code = ferry_alloc(1, sizeof *code);
    *code = (ferry_code){object->path, bytes, length, relocatable, .next = program->codes};
    program->codes = code;
    unit from = {.program = program, .object = object, .code = code};
    ferry_status status = ferry_fatbin_each(object->path, bytes, length, read_image, &from);
    if (status == FERRY_OK && !from.has_cubin && from.text_count) {
        status = parse(code) ? FERRY_OK : FERRY_INVALID;
        read_ptx(&from, &code->module);
    }
    for (size_t i = 0; i < from.kernel_count * from.text_count; i++) {
        ferry_program_kernel *kernel = from.kernels[i / from.text_count];
        add_compilation(kernel, from.texts[i % from.text_count]);
        kernel->code = kernel->code ? kernel->code : code;
    }
    free(from.kernels);
    free(from.texts);
    return status;
}

/* A section holds one fatbin after another, with zeros between them. */
static ferry_status read_fatbins(ferry_program *program, ferry_object *object, const char *bytes,
                                 size_t length, bool relocatable)
{
    ferry_status status = FERRY_OK;
    for (size_t at = 0; at + 16 <= length && status == FERRY_OK;) {
        size_t stated = bytes[at] ? ferry_fatbin_length(bytes + at) : 0;
        if (bytes[at]) {
            status = read_fatbin(program, object, bytes + at, length - at, relocatable);
        }
        at += stated && stated <= length - at ? stated : 1;
    }
    return status;
}

static void read_symbols(ferry_object *object, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && *name && GELF_ST_BIND(symbol.st_info) != STB_LOCAL) {
            ferry_strings_add(symbol.st_shndx ? &object->defined : &object->undefined, name);
        }
    }
}

static ferry_status read_elf(ferry_program *program, ferry_object *object, Elf *elf)
{
    size_t names;
    size_t length;
    GElf_Ehdr file;
    const char *bytes = elf_rawfile(elf, &length);
    if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names) != 0 ||
        !elf_nextscn(elf, NULL)) {
        return ferry_fail(FERRY_INVALID,
                          "%s has no section headers: it is cut short, or was packed\n"
                          "  Copy it again, or use the file that the linker wrote.",
                          object->path);
    }
    /* Linked code comes first. With -rdc, its PTX is in the other section. */
    static const char *const wanted[] = {".nv_fatbin", "__nv_relfatbin"};
    ferry_status status = FERRY_OK;
    for (size_t pass = 0; pass < FERRY_COUNT_OF(wanted); pass++) {
        for (Elf_Scn *section = NULL;
             status == FERRY_OK && (section = elf_nextscn(elf, section));) {
            GElf_Shdr header;
            const char *name =
                gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
            if (name && strcmp(name, wanted[pass]) == 0 && header.sh_type != SHT_NOBITS &&
                header.sh_offset <= length && header.sh_size <= length - header.sh_offset) {
                status = read_fatbins(program, object, bytes + header.sh_offset, header.sh_size,
                                      pass == 1);
            } else if (name && pass == 0 && header.sh_type == SHT_SYMTAB && file.e_type == ET_REL) {
                read_symbols(object, elf, section, &header);
            }
            object->dynamic |= name && header.sh_type == SHT_GNU_verneed;
        }
    }
    return status;
}

static ferry_status read_file(ferry_program *program, ferry_object *object)
{
    elf_version(EV_CURRENT);
    Elf *elf = object->mapping ? elf_memory(object->mapping, object->length) : NULL;
    ferry_status status = FERRY_OK;
    if (elf_kind(elf) == ELF_K_AR) {
        Elf_Cmd command = ELF_C_READ_MMAP;
        for (Elf *member; status == FERRY_OK && (member = elf_begin(-1, command, elf));) {
            status = elf_kind(member) == ELF_K_ELF ? read_elf(program, object, member) : FERRY_OK;
            command = elf_next(member);
            elf_end(member);
        }
    } else if (elf_kind(elf) == ELF_K_ELF) {
        status = read_elf(program, object, elf);
    } else {
        bool script = object->length > 2 && memcmp(object->mapping, "#!", 2) == 0;
        status =
            ferry_fail(FERRY_INVALID, "%s is not an executable, a library or an object file%s",
                       object->path, script ? "\n  Name the program that this script starts." : "");
    }
    elf_end(elf);
    return status;
}

static int compare_names(const void *left, const void *right)
{
    const ferry_program_kernel *a = *(ferry_program_kernel *const *)left;
    const ferry_program_kernel *b = *(ferry_program_kernel *const *)right;
    int order = strverscmp(a->signature.name, b->signature.name);
    return order ? order : compare_kernels(a, b);
}

ferry_status ferry_program_add(ferry_program *program, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat about;
    if (file < 0 || fstat(file, &about) != 0) {
        return ferry_fail(FERRY_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    }
    ferry_object *object = ferry_alloc(1, sizeof *object);
    *FERRY_APPEND(program->objects, program->object_count) = object;
    object->path = ferry_strdup(path);
    void *mapping = mmap(NULL, (size_t)about.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    close(file);
    if (mapping != MAP_FAILED) {
        object->mapping = mapping;
        object->length = (size_t)about.st_size;
    }
    ferry_status status = read_file(program, object);
    ferry_sort(program->kernels, program->kernel_count, sizeof *program->kernels, compare_names);
    return status;
}

void ferry_program_declare(ferry_program *program, ferry_object *object, const char *symbol)
{
    unit from = {.program = program, .object = object};
    enter_kernel(&from, symbol, &(ferry_layout){0});
    free(from.kernels);
}

static void free_kernel(void *node)
{
    ferry_program_kernel *kernel = node;
    ferry_signature_free(&kernel->signature);
    free(kernel->layout.slots);
    free(kernel->compilations);
    free(kernel->copies);
    free(kernel);
}

void ferry_program_free(ferry_program *program)
{
    tdestroy(program->index, free_kernel);
    for (size_t i = 0; i < program->variable_count; i++) {
        ferry_signature_free(&program->variables[i].name);
    }
    for (ferry_code *code = program->codes, *next; code; code = next) {
        next = code->next;
        ferry_ptx_module_free(&code->module);
        free(code);
    }
    for (size_t i = 0; i < program->object_count; i++) {
        ferry_object *object = program->objects[i];
        ferry_dwarf_close(object->dwarf);
        if (object->mapping) {
            munmap(object->mapping, object->length);
        }
        ferry_strings_free(&object->undefined);
        ferry_strings_free(&object->defined);
        free((char *)object->path);
        free(object);
    }
    free(program->objects);
    free(program->kernels);
    free(program->variables);
    ferry_strings_free(&program->passed_over);
    ferry_strings_free(&program->missing);
    *program = (ferry_program){0};
}
