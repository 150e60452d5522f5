#include "preload/shadow/twin/steps.h"

#include "base/path.h"
#include "numeric/compare.h"
#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

#define IS(step, ...) FERRY_PTX_IS((step)->instruction->opcode, __VA_ARGS__)

enum {
    SOURCES = 3
};

typedef struct ferry_preload_step {
    const ferry_ptx_function *function;
    const ferry_ptx_instruction *instruction;
    uint64_t bits;
    uint64_t operands[SOURCES];
    uint32_t sources[SOURCES]; /* the steps that gave those. A move is passed over. */
    uint8_t operand_count;
    uint8_t width; /* 32 or 64 if it gives a float, or loads what is used as one; else 0 */
} step;

/* How a thread comes to have a value. The greater or the lesser of two is one that it had. */
enum {
    HAS = 1,
    CHOOSES = 2
};

typedef struct {
    ferry_preload_steps *steps;
    uint32_t **writers;   /* for each function and register, the last step that wrote it */
    ferry_hashmap stored; /* for each value, the last step that stored it */
} reader;

static unsigned float_width(ferry_ptx_type type)
{
    return type.kind == 'f' && type.bits >= 32 ? type.bits : 0;
}

static uint64_t sign_of(unsigned width)
{
    return UINT64_C(1) << (width - 1);
}

/* `sign` is one of + - * and /. */
static uint64_t calculate(char sign, unsigned width, uint64_t left, uint64_t right)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } a = {left}, b = {right}, result = {0};
    double x = width == 32 ? a.single : a.wide;
    double y = width == 32 ? b.single : b.wide;
    double real = sign == '+' ? x + y : sign == '-' ? x - y : sign == '*' ? x * y : x / y;
    if (width == 32) {
        result.single = (float)real;
    } else {
        result.wide = real;
    }
    return result.bits;
}

/* Compilers move signs about. */
static uint64_t magnitude(uint64_t bits, unsigned width)
{
    return bits & (sign_of(width) - 1);
}

static void note_value(ferry_preload_steps *steps, uint64_t bits, unsigned width, uint8_t how)
{
    uint64_t key = magnitude(bits, width);
    *(uint8_t *)ferry_hashmap_enter(&steps->values, &key, sizeof key, 1) |= how;
}

static bool has_value(const ferry_preload_steps *steps, const step *of)
{
    uint64_t key = magnitude(of->bits, of->width);
    const uint8_t *how = ferry_hashmap_find(&steps->values, &key, sizeof key);
    return how && *how & (IS(of, "min", "max") ? CHOOSES : HAS);
}

static void add_operand(const reader *self, const uint32_t *writers,
                        const ferry_ptx_operand *operand, step *to)
{
    unsigned width = float_width(to->instruction->opcode->type);
    uint32_t source = operand->kind == FERRY_PTX_REGISTER ? writers[operand->index] : 0;
    bool is_number = operand->kind >= FERRY_PTX_INTEGER && operand->kind <= FERRY_PTX_DOUBLE;
    if (to->operand_count == SOURCES) {
        return;
    }
    step *from = &self->steps->items[source];
    to->sources[to->operand_count] = source;
    to->operands[to->operand_count++] =
        is_number ? ferry_ptx_number_bits(operand, width) : from->bits;
    if (width && source && IS(from, "ld", "ldu") && !IS(to, "selp", "mov")) {
        from->width = (uint8_t)width;
    }
    if (width) {
        note_value(self->steps, to->operands[to->operand_count - 1], width, HAS);
    }
}

static bool is_store(const step *of)
{
    return IS(of, "st", "red", "atom");
}

static void read_operands(const reader *self, const uint32_t *writers, unsigned item, step *to)
{
    const ferry_ptx_instruction *instruction = to->instruction;
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    uint32_t count;
    if (address && is_store(to)) {
        add_operand(self, writers, &ferry_ptx_items(address + 1, &count)[item], to);
        return;
    }
    if (address) {
        const uint32_t *store = ferry_hashmap_find(&self->stored, &to->bits, sizeof to->bits);
        to->sources[0] = store ? *store : 0;
        return;
    }
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        const ferry_ptx_operand *items = ferry_ptx_items(&instruction->operands[i], &count);
        for (uint32_t k = 0; k < count; k++) {
            add_operand(self, writers, &items[k], to);
        }
    }
    if (IS(to, "selp")) {
        uint32_t chosen = to->sources[!to->operands[2]];
        memcpy(to->sources, (uint32_t[SOURCES]){chosen}, sizeof to->sources);
    }
}

static void complete(ferry_preload_steps *steps, step *of)
{
    const ferry_ptx_opcode *opcode = of->instruction->opcode;
    unsigned width = float_width(IS(of, "cvt") ? opcode->first_type : opcode->type);
    if (ferry_ptx_trace_omits(of->instruction)) {
        of->bits = IS(of, "mov")   ? of->operands[0]
                   : IS(of, "neg") ? of->operands[0] ^ sign_of(width)
                                   : calculate(IS(of, "mul") ? '*' : '/', width, of->operands[0],
                                               of->operands[1]);
    }
    if (width && IS(of, "fma", "mad")) {
        note_value(steps, calculate('*', width, of->operands[0], of->operands[1]), width, HAS);
    }
    unsigned any_width = width ? width : opcode->type.bits == 32 ? 32 : 64;
    note_value(steps, of->bits, any_width,
               IS(of, "min", "max", "selp", "mov") ? HAS | CHOOSES : HAS);
    of->width = IS(of, "setp", "set", "testp", "selp", "mov", "neg", "abs") || is_store(of)
                    ? 0
                    : (uint8_t)width;
}

static void read_step(reader *self, const ferry_ptx_trace_entry *entry)
{
    ferry_preload_steps *steps = self->steps;
    const ferry_ptx_function *function = &steps->module->functions[entry->function];
    uint32_t **writers = &self->writers[entry->function];
    *writers = *writers ? *writers : ferry_alloc(function->register_count + 1, sizeof **writers);
    step read = {function, &function->instructions[entry->instruction - 1], .bits = entry->bits};
    read_operands(self, *writers, entry->item, &read);
    complete(steps, &read);
    uint32_t number = (uint32_t)steps->count;
    *FERRY_APPEND(steps->items, steps->count) = read;
    if (is_store(&read)) {
        *(uint32_t *)ferry_hashmap_enter(&self->stored, &read.bits, sizeof read.bits,
                                         sizeof number) = number;
        return;
    }
    uint32_t count;
    const ferry_ptx_operand *result =
        &ferry_ptx_items(ferry_ptx_result(read.instruction), &count)[entry->item];
    if (result->kind == FERRY_PTX_REGISTER) {
        bool moves = ferry_ptx_trace_omits(read.instruction) && IS(&read, "mov");
        (*writers)[result->index] = moves ? read.sources[0] : number;
    }
}

/* A kernel that writes out of bounds can reach its trace. */
static bool is_sound(const ferry_ptx_module *module, const ferry_ptx_trace_entry *entry)
{
    if (entry->function >= module->function_count || !entry->instruction ||
        entry->instruction > module->functions[entry->function].instruction_count) {
        return false;
    }
    const ferry_ptx_operand *values = ferry_ptx_trace_values(
        &module->functions[entry->function].instructions[entry->instruction - 1]);
    uint32_t count = 0;
    return values && ferry_ptx_items(values, &count) &&
           (entry->item < count || entry->item == FERRY_PTX_TRACE_ADDRESS);
}

void ferry_preload_steps_read(const ferry_ptx_module *module, const ferry_ptx_trace_entry *entries,
                              uint64_t address, ferry_preload_steps *steps)
{
    reader self = {steps, .writers = ferry_alloc(module->function_count, sizeof *self.writers)};
    steps->module = module;
    FERRY_APPEND(steps->items, steps->count)->bits = 0;
    uint64_t base = 0;
    size_t i = 0;
    for (; i < FERRY_PTX_TRACE_STEPS && is_sound(module, &entries[i]); i++) {
        if (entries[i].item == FERRY_PTX_TRACE_ADDRESS) {
            base = entries[i].bits;
            continue;
        }
        read_step(&self, &entries[i]);
        const step *last = &steps->items[steps->count - 1];
        uint64_t size = last->instruction->opcode->type.bits / 8;
        if (is_store(last) && address - (base + entries[i].item * size) < size) {
            steps->store = (uint32_t)steps->count - 1;
        }
    }
    steps->store = entries[i].instruction ? 0 : steps->store;
    for (i = 0; i < module->function_count; i++) {
        free(self.writers[i]);
    }
    free(self.writers);
    ferry_hashmap_free(&self.stored);
}

void ferry_preload_steps_free(ferry_preload_steps *steps)
{
    free(steps->items);
    ferry_hashmap_free(&steps->values);
}

bool ferry_preload_steps_stored(const ferry_preload_steps *steps, uint64_t bits)
{
    const step *store = &steps->items[steps->store];
    return steps->store && (store->bits == bits || store->instruction->opcode->atomic);
}

static bool shares_operand(const step *a, const step *b)
{
    bool shares = false;
    for (unsigned i = 0; a->width == b->width && i < a->operand_count; i++) {
        for (unsigned k = 0; k < b->operand_count; k++) {
            shares |= magnitude(a->operands[i], a->width) == magnitude(b->operands[k], b->width);
        }
    }
    return shares;
}

/* Of the steps that lead to the store: the first whose value `others` lack, or if there is one, the
 * first of those that has an operand of `like`. Else NULL. `last` is set to the last float. */
static const step *find_foreign(const ferry_preload_steps *steps, const ferry_preload_steps *others,
                                const step *like, const step **last)
{
    bool *needed = ferry_alloc(steps->count, sizeof *needed);
    const step *first = NULL;
    const step *nearest = NULL;
    needed[steps->store] = true;
    *last = NULL;
    for (uint32_t i = steps->store; i > 0; i--) {
        const step *at = &steps->items[i];
        for (unsigned k = 0; needed[i] && k < SOURCES; k++) {
            needed[at->sources[k]] = true;
        }
        if (needed[i] && at->width) {
            *last = *last ? *last : at;
            first = has_value(others, at) ? first : at;
            nearest = first == at && like && shares_operand(at, like) ? at : nearest;
        }
    }
    free(needed);
    return nearest ? nearest : first;
}

static void add_number(uint64_t bits, ferry_ptx_type type, ferry_text *text)
{
    unsigned size = type.bits == 32 ? 4 : 8;
    ferry_number_format format = {type.kind == 'u' ? FERRY_NUMBER_UNSIGNED : FERRY_NUMBER_SIGNED,
                                  size, .digits = 8 * size};
    format = type.kind == 'f' ? ferry_number_ieee(size) : format;
    ferry_text_add(text, ferry_number_show(&format, &bits).text);
}

static void describe(const step *of, ferry_text *text)
{
    const ferry_ptx_opcode *opcode = of->instruction->opcode;
    ferry_ptx_type result = of->width ? (ferry_ptx_type){'f', of->width} : opcode->type;
    if (ferry_ptx_address(of->instruction)) {
        ferry_text_add(text, is_store(of) ? "stores " : "reads ");
        add_number(of->bits, result, text);
        return;
    }
    const char *sign = IS(of, "add")   ? " + "
                       : IS(of, "sub") ? " - "
                       : IS(of, "mul") ? " * "
                       : IS(of, "div") ? " / "
                                       : NULL;
    if (IS(of, "cvt")) {
        ferry_text_printf(text, "f%u(", of->width);
    } else if (!sign) {
        ferry_text_printf(text, "%.*s(", (int)strcspn(opcode->text, "."), opcode->text);
    }
    for (unsigned i = 0; i < of->operand_count; i++) {
        ferry_text_add(text, !i ? "" : sign ? sign : ", ");
        add_number(of->operands[i], opcode->type, text);
    }
    ferry_text_add(text, sign ? " = " : ") = ");
    add_number(of->bits, result, text);
    if (sign && opcode->fusable_sum &&
        calculate(sign[1], of->width, of->operands[0], of->operands[1]) != of->bits) {
        ferry_text_add(text, " (fused)");
    }
    ferry_text_add(text, opcode->approximate ? " (approximate)" : "");
}

static bool add_place(const ferry_preload_steps *steps, const step *of, const char *before,
                      ferry_text *text)
{
    const char *path;
    uint32_t line;
    bool known = ferry_ptx_source_find(steps->module, of->function, of->instruction, &path, &line);
    if (known) {
        ferry_text_printf(text, "%s%s:%u", before, ferry_path_shown(path), line);
    }
    return known;
}

char *ferry_preload_steps_compare(const ferry_preload_steps *port,
                                  const ferry_preload_steps *original)
{
    const ferry_preload_steps *both[] = {port, original};
    const step *found[2] = {0};
    if (!port->store || !original->store ||
        port->items[port->store].bits == original->items[original->store].bits) {
        return NULL;
    }
    for (int side = 0; side < 2; side++) {
        const step *last;
        found[side] = find_foreign(both[side], both[!side], found[0], &last);
        found[side] = found[side] ? found[side]
                      : last      ? last
                                  : &both[side]->items[both[side]->store];
    }
    ferry_text text = {0};
    ferry_text_add(&text, add_place(port, found[0], "", &text) ? ": C++ " : "C++ ");
    describe(found[1], &text);
    add_place(original, found[1], " at ", &text);
    ferry_text_add(&text, "  Rust ");
    describe(found[0], &text);
    return text.data;
}
