#include "kernel/interface.h"

#include "kernel/cpp_type.h"

static void ask_signature(const char *demangled, ferry_interface_word *word)
{
    ferry_arena arena = {0};
    const ferry_type *type = ferry_cpp_type_parse(&arena, demangled);
    const ferry_type *scalar = ferry_cpp_type_scalar(type);
    for (; type->kind == FERRY_TYPE_POINTER; type = type->element) {
        word->levels++;
    }
    word->scalar = scalar ? *scalar : word->scalar;
    word->may_be_struct = !scalar && type->name;
    ferry_arena_free(&arena);
}

static void ask_port(const ferry_kernel *port, size_t parameter, uint64_t offset, ferry_text *name,
                     ferry_interface_word *word)
{
    const ferry_parameter *declared = &port->parameters[parameter];
    if (name) {
        ferry_text_add(name, declared->name);
    }
    if (declared->passing != FERRY_PASS_VALUE) {
        word->may_point = !offset;
        word->buffer = declared;
    } else {
        const ferry_type *leaf = ferry_type_leaf(declared->type, &(uint64_t){offset}, name);
        word->may_point = leaf && leaf->size >= 8 && leaf->kind != FERRY_TYPE_FLOAT;
        word->pointee = leaf ? leaf->element : NULL;
    }
    for (size_t i = 0; i < port->inner_buffer_count; i++) {
        if (port->inner_buffers[i].owner == parameter && port->inner_buffers[i].offset == offset) {
            word->buffer = &port->inner_buffers[i];
        }
    }
    word->pointee = word->buffer ? word->buffer->type : word->pointee;
}

ferry_interface_word ferry_interface_at(const ferry_signature *signature, const ferry_kernel *port,
                                        size_t parameter, uint64_t offset, ferry_text *name)
{
    ferry_interface_word word = {.may_be_struct = true, .may_point = true};
    if (signature->typed && parameter < signature->parameters.count) {
        ask_signature(signature->parameters.items[parameter], &word);
    }
    if (port) {
        ask_port(port, parameter, offset, name, &word);
    }
    return word;
}

ferry_interface_pointer *ferry_interface_pointers(const ferry_signature *signature,
                                                  const ferry_layout *layout, size_t *count)
{
    ferry_interface_pointer *pointers = NULL;
    *count = 0;
    for (size_t i = 0; i < layout->count; i++) {
        ferry_interface_word word = ferry_interface_at(signature, NULL, i, 0, NULL);
        bool flat = word.scalar.size && word.levels <= 1 &&
                    (word.scalar.kind == FERRY_TYPE_FLOAT || word.scalar.size < 8);
        ferry_slot slot = layout->slots[i];
        for (size_t at = (slot.offset + 7) & ~(size_t)7;
             at + 8 <= slot.offset + slot.size && (word.levels || !flat); at += 8) {
            *FERRY_APPEND(pointers, *count) = (ferry_interface_pointer){
                (uint32_t)at, word.levels > 0, !word.levels && word.scalar.size, flat};
        }
    }
    return pointers;
}
