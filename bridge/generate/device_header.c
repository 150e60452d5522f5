#include "generate/device_header.h"

#include "generate/c_types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_head(ferry_c_types *types, const ferry_extern_function *function,
                     const char *const *names, ferry_text *out)
{
    ferry_text head = {0};
    ferry_strings taken = {0};
    ferry_text_printf(&head, "%s(", ferry_c_name(function->name, &taken));
    for (size_t i = 1; i < function->slot_count; i++) {
        const ferry_extern_slot *slot = &function->slots[i];
        bool is_array = slot->type->kind == FERRY_TYPE_ARRAY;
        bool is_value = slot->passing == FERRY_EXTERN_VALUE && !is_array;
        char *declarator = ferry_format(is_value ? "%s" : is_array ? "(&%s)" : "&%s", names[i]);
        ferry_text_add(&head, i > 1 ? ", " : "");
        ferry_c_declare(types, slot->type, !is_value && slot->passing != FERRY_EXTERN_MUTABLE,
                        declarator, &head);
        free(declarator);
    }
    ferry_text_add(&head, ")");
    ferry_text_add(out, "static __device__ __forceinline__ ");
    if (function->slots[0].type) {
        ferry_c_declare(types, function->slots[0].type, false, head.data, out);
    } else {
        ferry_text_printf(out, "void %s", head.data);
    }
    ferry_strings_free(&taken);
    free(head.data);
}

static void add_operands(const ferry_extern_words *words, const char *prefix, const char *mode,
                         ferry_text *out)
{
    ferry_text_add(out, "        :");
    for (size_t i = 0; i < words->count; i++) {
        ferry_text_printf(out, "%s \"%s%c\"(%s%zu)", i ? "," : "", mode,
                          words->items[i].in->constraint, prefix, i);
    }
    ferry_text_add(out, "\n");
}

static void add_statement(const ferry_extern_export *export, ferry_text *out)
{
    const ferry_extern_function *function = &export->function;
    bool shares = function->takes_addresses || export->body.orders_memory;
    char *ptx = ferry_format(FERRY_DEVICE_FUNCTION_MARK "%s::%s\n{\n%s}\n", function->module,
                             function->name, export->body.text.data);
    ferry_text template = {0};
    ferry_extern_template(function, ptx, '%', &template);
    ferry_text_printf(out, "    asm%s(\n        \"",
                      shares || export->body.has_effects ? " volatile" : "");
    for (const char *at = template.data; *at; at++) {
        if (*at == '\n') {
            ferry_text_add(out, at[1] ? "\\n\"\n        \"" : "\"\n");
        } else {
            ferry_text_printf(out, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
        }
    }
    add_operands(&function->outputs, FERRY_EXTERN_OUT, "=", out);
    add_operands(&function->inputs, FERRY_EXTERN_IN, "", out);
    ferry_text_add(out, shares ? "        : \"memory\");\n" : "    );\n");
    free(template.data);
    free(ptx);
}

static void add_body(ferry_c_types *types, const ferry_extern_export *export,
                     const char *const *names, ferry_text *out)
{
    const ferry_extern_function *function = &export->function;
    for (size_t i = 0; i < function->inputs.count; i++) {
        const ferry_extern_word *word = &function->inputs.items[i];
        ferry_text_printf(out, "    %s " FERRY_EXTERN_IN "%zu = ", word->in->cxx, i);
        if (function->slots[word->slot].by_address) {
            ferry_text_printf(out, "(void *)&%s;\n", names[word->slot]);
        } else {
            ferry_text_printf(out,
                              "0;\n    memcpy(&" FERRY_EXTERN_IN "%zu, (const char *)&%s + %" PRIu64
                              ", %u);\n",
                              i, names[word->slot], word->offset, word->size);
        }
    }
    for (size_t i = 0; i < function->outputs.count; i++) {
        ferry_text_printf(out, "    %s " FERRY_EXTERN_OUT "%zu;\n",
                          function->outputs.items[i].in->cxx, i);
    }
    add_statement(export, out);
    if (function->slots[0].type) {
        ferry_text_add(out, "    ");
        ferry_c_declare(types, function->slots[0].type, false, names[0], out);
        ferry_text_add(out, ";\n");
    }
    for (size_t i = 0; i < function->outputs.count; i++) {
        const ferry_extern_word *word = &function->outputs.items[i];
        ferry_text_printf(out,
                          "    memcpy((char *)&%s + %" PRIu64 ", &" FERRY_EXTERN_OUT "%zu, %u);\n",
                          names[word->slot], word->offset, i, word->size);
    }
    if (function->slots[0].type) {
        ferry_text_printf(out, "    return %s;\n", names[0]);
    }
}

static void add_function(ferry_c_types *types, const ferry_extern_export *export, ferry_text *out)
{
    const ferry_extern_function *function = &export->function;
    const char **names = ferry_alloc(function->slot_count, sizeof *names);
    ferry_strings taken = {0};
    for (size_t i = function->slot_count; i--;) {
        names[i] = ferry_c_name(function->slots[i].name, &taken);
    }
    ferry_text_add(out,
                   function->is_safe ? "\n" : "\n// It is unsafe: see what the Rust asks for.\n");
    add_head(types, function, names, out);
    ferry_text_add(out, "\n{\n");
    add_body(types, export, names, out);
    ferry_text_add(out, "}\n");
    ferry_strings_free(&taken);
    free(names);
}

void ferry_generate_device_header(const ferry_extern_exports *exports, ferry_text *header)
{
    ferry_c_types types = {.scope = FERRY_DEVICE_NAMESPACE};
    ferry_text functions = {0};
    for (size_t i = 0; i < exports->count; i++) {
        add_function(&types, &exports->items[i], &functions);
    }
    ferry_text_printf(
        header,
        FERRY_DEVICE_HEADER_MARK
        " Do not edit.\n#pragma once\n\n#include <stdint.h>\n#include <string.h>\n%s\n"
        "namespace " FERRY_DEVICE_NAMESPACE "\n{\n%s%s\n} // namespace " FERRY_DEVICE_NAMESPACE
        "\n",
        ferry_text_view(&types.preamble), ferry_text_view(&types.definitions), functions.data);
    free(functions.data);
    ferry_c_types_free(&types);
}
