#include "generate/linkage.h"

#include "kernel/embedded.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Of a larger struct, no calling convention looks at the members. */
#define IN_REGISTERS 32

#define IN_SECTION(name) "__attribute__((used, section(\"" name "\"))) "

/* The file is both C and C++. These have names of their own, since nvcc includes headers that
 * declare the same functions with other types. */
static const char runtime[] =
    "\ntypedef struct {\n    unsigned x, y, z;\n} extent;\n\n"
    "/* What nvcc's own host code calls. */\n"
    "int pop_configuration(extent *, extent *, size_t *, void *)\n"
    "    __asm__(\"__cudaPopCallConfiguration\");\n"
    "void **register_module(void *) __asm__(\"__cudaRegisterFatBinary\");\n"
    "void finish_module(void **) __asm__(\"__cudaRegisterFatBinaryEnd\");\n"
    "void register_kernel(void **, const void *, const char *, const char *, int, void *, void *,\n"
    "                     void *, void *, void *) __asm__(\"__cudaRegisterFunction\");\n"
    "int launch_kernel(const void *, extent, extent, void **, size_t, void *) __asm__(LAUNCH);\n\n"
    "static void launch(const void *kernel, void **arguments)\n{\n"
    "    extent grid, block;\n    size_t shared;\n    void *stream;\n"
    "    if (pop_configuration(&grid, &block, &shared, &stream) == 0) {\n"
    "        launch_kernel(kernel, grid, block, arguments, shared, stream);\n    }\n}\n";

static const char preamble[] = FERRY_LINKAGE_MARK
    " Compile it as C or C++, and link it with libferry_link.a. */\n"
    "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
    "#include <assert.h>\n#include <stddef.h>\n\n"
    "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
    "extern const char ferry_linked_file[], ferry_linked_entries[], ferry_linked_symbols[];\n"
    "extern const char ferry_linked_table[];\n"
    "extern const size_t ferry_linked_length;\nvoid ferry_linked_start(void);\n"
    "#ifdef __cplusplus\n}\n#endif\n";

/* Whether C can spell the members, and so have the compiler pass them as C++ does. */
static bool is_plain(const ferry_type *type)
{
    bool plain = type->kind == FERRY_TYPE_ARRAY
                     ? is_plain(type->element)
                     : type->kind != FERRY_TYPE_BYTES &&
                           (type->kind != FERRY_TYPE_STRUCT || type->field_count);
    for (size_t i = 0; i < type->field_count && plain; i++) {
        plain = is_plain(type->fields[i].type);
    }
    return plain;
}

char *ferry_linkage_obstacle(const ferry_declaration *declaration)
{
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const ferry_type *type = declaration->parameters[i].type;
        if (!type->size) {
            return ferry_format("nothing shows the layout of %s, which it takes by value\n"
                                "  Compile its callers with -g, or give --source.",
                                type->name);
        }
        if (!type->by_reference && type->maybe_by_reference) {
            return ferry_format("parameter %zu has what may be a copy constructor, so ferry cannot "
                                "tell how it is passed\n"
                                "  Keep the C++ kernel, with an empty body.",
                                i + 1);
        }
        if (!type->by_reference && type->size <= IN_REGISTERS && !is_plain(type)) {
            return ferry_format("parameter %zu is empty, or has a union or bit-fields, so ferry "
                                "cannot tell how it is passed\n"
                                "  Keep the C++ kernel, with an empty body.",
                                i + 1);
        }
    }
    return NULL;
}

static void add_scalar(const ferry_type *type, ferry_text *text)
{
    /* To the host, a __half is a struct that holds an integer. */
    bool is_bits =
        type->kind == FERRY_TYPE_BOOL || (type->kind == FERRY_TYPE_FLOAT && type->size == 2);
    ferry_type number = {is_bits ? FERRY_TYPE_UNSIGNED : type->kind, .size = type->size};
    if (type->kind == FERRY_TYPE_POINTER) {
        ferry_text_add(text, "void *");
    } else if (type->size > 8) {
        ferry_text_add(text, "__uint128_t ");
    } else {
        ferry_type_spell(&number, text);
        ferry_text_add(text, " ");
    }
}

/* Adds each number and pointer as a member, aligned so that it falls where it does in C++. */
static void add_members(const ferry_type *type, uint64_t offset, uint64_t align, ferry_text *text)
{
    if (type->kind == FERRY_TYPE_ARRAY) {
        for (uint64_t i = 0; i < type->count; i++) {
            add_members(type->element, offset + i * type->element->size, align, text);
        }
    } else if (type->kind == FERRY_TYPE_STRUCT) {
        for (size_t i = 0; i < type->field_count; i++) {
            add_members(type->fields[i].type, offset + type->fields[i].offset, align, text);
        }
    } else {
        ferry_text_add(text, "    ");
        add_scalar(type, text);
        ferry_text_printf(text, "at_%" PRIu64 " __attribute__((packed, aligned(%" PRIu64 ")));\n",
                          offset, (offset | align) & -(offset | align));
    }
}

static void add_struct(const ferry_type *type, const char *name, ferry_text *text)
{
    ferry_text_printf(text, "struct %s {\n", name);
    if (type->size > IN_REGISTERS) {
        ferry_text_printf(text,
                          "    char bytes[%" PRIu64 "] __attribute__((aligned(%" PRIu64 ")));\n",
                          type->size, type->align);
    } else {
        add_members(type, 0, type->align, text);
    }
    ferry_text_printf(text,
                      "};\nstatic_assert(sizeof(struct %s) == %" PRIu64
                      ", \"it must be laid out as in C++\");\n",
                      name, type->size);
}

static void add_host_function(const ferry_pairing *pairing, size_t number, ferry_text *text)
{
    const ferry_declaration *declaration = pairing->original;
    ferry_text head = {0};
    ferry_text arguments = {0};
    ferry_text_printf(text, "\n/* %s */\n", pairing->port->name);
    ferry_text_printf(&head, "void kernel_%zu(%s", number,
                      declaration->parameter_count ? "" : "void");
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const ferry_type *type = declaration->parameters[i].type;
        ferry_text_add(&head, i ? ", " : "");
        if (type->by_reference) {
            ferry_text_add(&head, "void *");
        } else if (ferry_type_is_number(type) || type->kind == FERRY_TYPE_POINTER) {
            add_scalar(type, &head);
        } else {
            char *name = ferry_format("value_%zu_%zu", number, i);
            add_struct(type, name, text);
            ferry_text_printf(&head, "struct %s ", name);
            free(name);
        }
        ferry_text_printf(&head, "p%zu", i);
        ferry_text_printf(&arguments, "%sp%zu, ", type->by_reference ? "" : "&", i);
    }
    ferry_text_printf(text,
                      "%s) __asm__(\"%s\");\n%s)\n{\n    void *arguments[] = {%sNULL};\n"
                      "    launch(__extension__(const void *) kernel_%zu, arguments);\n}\n",
                      head.data, declaration->kernel->signature.symbol, head.data,
                      ferry_text_view(&arguments), number);
    free(arguments.data);
    free(head.data);
}

static void add_bytes(const char *declaration, const ferry_text *bytes, ferry_text *text)
{
    ferry_text_printf(text, "\n%s[] =\n    \"", declaration);
    for (size_t i = 0, column = 0; i < bytes->length; i++) {
        unsigned char byte = (unsigned char)bytes->data[i];
        bool plain = byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte);
        ferry_text_printf(text, plain ? "%c" : "\\%03o", byte);
        column = byte == '\n' || column > 80 ? 0 : column + (plain ? 1 : 4);
        ferry_text_add(text, column ? "" : "\"\n    \"");
    }
    ferry_text_add(text, "\";\n");
}

static bool is_idle(const ferry_ptx_instruction *instruction)
{
    static const char *const idle[] = {"ret", "exit", "trap", "bra", "ld.param", "mov", "cvta"};
    bool found = false;
    for (size_t i = 0; i < FERRY_COUNT_OF(idle); i++) {
        found |= ferry_starts_with(instruction->opcode->text, idle[i]);
    }
    return found;
}

static ferry_embedded_body body_of(const ferry_program_kernel *kernel)
{
    if (!kernel->compilation_count) {
        return FERRY_BODY_NONE;
    }
    const ferry_ptx_module *module = ferry_program_ptx(kernel);
    const ferry_ptx_function *code =
        module ? ferry_ptx_kernel_find(module, kernel->signature.symbol) : NULL;
    bool empty = code;
    for (size_t i = 0; empty && i < code->instruction_count; i++) {
        empty = is_idle(&code->instructions[i]);
    }
    return empty ? FERRY_BODY_EMPTY : FERRY_BODY_KEPT;
}

static void add_table(const ferry_pairings *pairings, ferry_text *text)
{
    ferry_text table = {0};
    for (size_t i = 0; i < pairings->count; i++) {
        const ferry_program_kernel *kernel = pairings->items[i].original->kernel;
        ferry_embedded_table_add((ferry_embedded_row){pairings->items[i].port->entry,
                                                      body_of(kernel), kernel->signature.symbol},
                                 &table);
    }
    add_bytes(IN_SECTION(FERRY_EMBEDDED_TABLE) "const char ferry_linked_table", &table, text);
    free(table.data);
}

void ferry_linkage_write(const ferry_linkage *linkage, ferry_text *text)
{
    ferry_text_add(text, preamble);
    add_bytes(IN_SECTION(FERRY_EMBEDDED_FILE) "const char ferry_linked_file", &linkage->file->text,
              text);
    ferry_text_printf(text,
                      "const size_t ferry_linked_length = sizeof ferry_linked_file - 1;\n"
                      "const char ferry_linked_entries[] = \"%s\";\n",
                      linkage->entries);
    ferry_text symbols = {0};
    for (size_t i = 0; i < linkage->pairings->count; i++) {
        const ferry_pairing *pairing = &linkage->pairings->items[i];
        const char *symbol =
            ferry_signature_inner_symbol(pairing->original->kernel->signature.symbol);
        ferry_text_printf(&symbols, "\n%s\n", symbol);
        if (pairing->block_unknown) {
            ferry_text_printf(&symbols, "\n?%s\n", symbol);
        }
    }
    add_bytes("const char ferry_linked_symbols", &symbols, text);
    free(symbols.data);
    add_table(linkage->pairings, text);
    ferry_text start = {0};
    if (linkage->stand_ins->length) {
        add_bytes("__attribute__((aligned(8))) static const char stand_ins", linkage->stand_ins,
                  text);
        ferry_text_printf(text, "\n#define LAUNCH \"cudaLaunchKernel%s\"%s",
                          linkage->per_thread ? "_ptsz" : "", runtime);
        ferry_text_add(&start, "    static struct {\n        int magic, version;\n        const "
                               "void *fatbin, *units;\n"
                               "    } wrapper = {0x466243b1, 1, stand_ins, NULL};\n"
                               "    void **module = register_module(&wrapper);\n");
    }
    for (size_t i = 0; i < linkage->pairings->count; i++) {
        const ferry_pairing *pairing = &linkage->pairings->items[i];
        const char *symbol = pairing->original->kernel->signature.symbol;
        if (!pairing->original->kernel->compilation_count) {
            add_host_function(pairing, i, text);
            ferry_text_printf(&start,
                              "    register_kernel(module, __extension__(const void *) "
                              "kernel_%zu, \"%s\", \"%s\",\n"
                              "                    -1, NULL, NULL, NULL, NULL, NULL);\n",
                              i, symbol, symbol);
        }
    }
    ferry_text_printf(text,
                      "\n/* Before the program's own constructors, which may launch kernels. */\n"
                      "__attribute__((constructor(101))) static void start(void)\n{\n"
                      "    ferry_linked_start();\n%s%s}\n",
                      ferry_text_view(&start), start.length ? "    finish_module(module);\n" : "");
    free(start.data);
}
