/* Inline PTX that is one instruction of ferry::mma. Any other stays inline PTX.
 *
 *     asm("ldmatrix...x2... {%0, %1}, [%2];" : "=r"(b[0]), "=r"(b[1]) : "r"(&s[i]))
 *                                          =>     b = mma::load::<2>(&s[i..]); */
#include "port/lower/rules.h"
#include "port/memory/pointer.h"
#include "port/tensor/tensor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

enum {
    MOST_LISTS = 4,
    LONGEST_LIST = 8
};

/* One operand of the instruction. A NULL node is a literal zero. */
typedef struct {
    ferry_cxx_node *nodes[LONGEST_LIST];
    size_t count;
    bool are_outputs;
    size_t offset; /* what an address adds to its operand */
} list;

typedef struct {
    const char *opcode;
    list lists[MOST_LISTS];
    size_t count;
} instruction;

/* What follows "mma.sync.aligned.", and the Rust of its factors' and its sums' registers. */
static const struct {
    const char *shapes, *types, *factors, *sums;
} products[] = {{"m16n8k8 m16n8k16", "f16.f16.f16.f16", "Half", "Half"},
                {"m16n8k8 m16n8k16", "f32.f16.f16.f32", "Half", "f32"},
                {"m16n8k8 m16n8k16", "f32.bf16.bf16.f32", "BFloat16", "f32"},
                {"m16n8k4 m16n8k8", "f32.tf32.tf32.f32", "f32", "f32"},
                {"m8n8k4 m16n8k4 m16n8k8 m16n8k16", "f64.f64.f64.f64", "f64", "f64"}};

static bool take(const char **at, char mark)
{
    *at += strspn(*at, SPACES);
    bool found = **at == mark;
    *at += found;
    return found;
}

static bool read_item(const ferry_cxx_node *node, const char **at, list *to)
{
    bool is_operand = take(at, '%');
    size_t length = strcspn(*at, SPACES ",;]}+");
    char *end;
    size_t index = strtoul(*at, &end, 10);
    bool fits = is_operand ? end == *at + length && index < node->count
                           : **at == '0' && strspn(*at, "0.fFdD") == length &&
                                 (length < 2 || strspn(*at + 2, "0") == length - 2);
    if (!fits || !length || to->count == LONGEST_LIST) {
        return false;
    }
    to->are_outputs &= is_operand && index < node->assembly->output_count;
    to->nodes[to->count++] = is_operand ? node->children[index] : NULL;
    *at += length;
    return true;
}

static bool read_list(const ferry_cxx_node *node, const char **at, list *to)
{
    char close = take(at, '{') ? '}' : take(at, '[') ? ']' : '\0';
    to->are_outputs = true;
    bool fits = read_item(node, at, to);
    while (fits && close && take(at, ',')) {
        fits = read_item(node, at, to);
    }
    if (close == ']' && take(at, '+')) {
        char *end;
        to->offset = strtoul(*at, &end, 0);
        *at = end;
    }
    return fits && (!close || take(at, close));
}

/* False unless the text is one instruction, whose first operand has all the outputs. */
static bool read_instruction(const ferry_cxx_node *node, instruction *to)
{
    if (node->kind != FERRY_CXX_ASM || !node->text) {
        return false;
    }
    for (size_t i = 0; i < node->assembly->output_count; i++) {
        if (ferry_port_has_effects(node->children[i])) {
            return false;
        }
    }
    const char *at = node->text;
    bool is_scoped = take(&at, '{');
    at += strspn(at, SPACES);
    size_t length = strcspn(at, SPACES "{%");
    *to = (instruction){.opcode = ferry_rs_text("%.*s", (int)length, at)};
    at += length;
    bool fits;
    do {
        fits = to->count < MOST_LISTS && read_list(node, &at, &to->lists[to->count++]);
    } while (fits && take(&at, ','));
    return fits && take(&at, ';') && (!is_scoped || take(&at, '}')) && !at[strspn(at, SPACES)] &&
           to->lists[0].are_outputs && to->lists[0].count == node->assembly->output_count;
}

/* Whether each operand is a number that fills a register for that Rust type. */
static bool has_registers(const list *operand, const char *type)
{
    bool has = true;
    for (size_t i = 0; i < operand->count; i++) {
        const ferry_cxx_type *own = operand->nodes[i] ? operand->nodes[i]->type : NULL;
        has &=
            !own || ((own->kind == FERRY_CXX_TYPE_INTEGER || own->kind == FERRY_CXX_TYPE_FLOAT) &&
                     own->size == (strcmp(type, "f64") == 0 ? 8 : 4));
    }
    return has;
}

static bool is_load(const instruction *read)
{
    const list *address = &read->lists[1];
    const ferry_cxx_type *type = address->nodes[0] ? address->nodes[0]->type : NULL;
    return ferry_starts_with(read->opcode, "ldmatrix.") && strstr(read->opcode, ".m8n8") &&
           strstr(read->opcode, ".b16") && read->count == 2 && has_registers(read->lists, "u32") &&
           type && type->kind == FERRY_CXX_TYPE_POINTER && address->offset <= INT32_MAX &&
           (!address->offset || (type->target->size && address->offset % type->target->size == 0));
}

bool ferry_port_tensor_is_load(const ferry_cxx_node *assembly)
{
    instruction read;
    return read_instruction(assembly, &read) && is_load(&read);
}

static ferry_rs *pure(ferry_rs *call, const char *type)
{
    call->is_pure = true;
    return ferry_rs_typed(call, type);
}

/* The same bits, as a number of another type of that size. */
static ferry_rs *as_bits(ferry_rs *value, const char *to)
{
    const char *word = ferry_rs_bits(to) == 64 ? "u64" : "u32";
    if (ferry_same_text(value->type, to)) {
        return value;
    }
    if (ferry_rs_is_float_type(value->type)) {
        value = pure(ferry_rs_call(ferry_rs_text("%s::to_bits", value->type), value), word);
    }
    return ferry_rs_is_float_type(to)
               ? pure(ferry_rs_call(ferry_rs_text("%s::from_bits", to), ferry_rs_cast(value, word)),
                      to)
               : ferry_rs_cast(value, to);
}

/* The local array whose elements are the operands, in their order; or NULL. */
static ferry_cxx_node *whole_array(ferry_port_function *function, const list *operand,
                                   const char *type)
{
    ferry_cxx_node *array = NULL;
    const ferry_rs *first = NULL;
    for (size_t i = 0; i < operand->count; i++) {
        const ferry_cxx_node *element =
            operand->nodes[i] ? ferry_cxx_skip_loads(operand->nodes[i]) : NULL;
        if (!element || element->kind != FERRY_CXX_INDEX || ferry_port_has_effects(element) ||
            !ferry_port_is_cast(element->children[0], FERRY_CXX_CAST_ARRAY_TO_POINTER) ||
            !element->children[1]->value.kind ||
            element->children[1]->value.integer != (int64_t)i ||
            strcmp(ferry_port_type(function, element->type), type) != 0) {
            return NULL;
        }
        array = element->children[0]->children[0];
        if (array->type->length != operand->count ||
            ferry_port_whole_object(array)->kind != FERRY_CXX_NAME ||
            ferry_memory_holds(function, array)) {
            return NULL;
        }
        const ferry_rs *place = ferry_port_lvalue(function, array, FERRY_PORT_READ).load;
        if (first && !ferry_rs_same(first, place)) {
            return NULL;
        }
        first = place;
    }
    return array;
}

static ferry_rs *gather(ferry_port_function *function, const list *operand, const char *type)
{
    ferry_cxx_node *array = whole_array(function, operand, type);
    if (array) {
        return ferry_port_load(ferry_port_lvalue(function, array, FERRY_PORT_READ));
    }
    ferry_rs *values = ferry_rs_node(FERRY_RS_ARRAY, NULL);
    for (size_t i = 0; i < operand->count; i++) {
        ferry_rs *value = operand->nodes[i]
                              ? as_bits(ferry_port_pure_value(function, operand->nodes[i]), type)
                              : ferry_rs_literal(*type == 'f' ? "0.0" : "0", type);
        value->is_typed = value->kind == FERRY_RS_LITERAL;
        ferry_rs_add(values, value);
    }
    return ferry_rs_typed(values, ferry_rs_text("[%s; %zu]", type, operand->count));
}

static void scatter(ferry_port_function *function, const list *operand, ferry_rs *values,
                    const char *type)
{
    ferry_cxx_node *array = whole_array(function, operand, type);
    ferry_rs_typed(values, ferry_rs_text("[%s; %zu]", type, operand->count));
    if (array) {
        ferry_port_store(function, ferry_port_lvalue(function, array, FERRY_PORT_WRITE), values);
        return;
    }
    values = ferry_port_hoist(function, "registers", values);
    for (size_t i = 0; i < operand->count; i++) {
        ferry_cxx_node *target = operand->nodes[i];
        ferry_rs *value =
            ferry_rs_index(ferry_rs_copy(values), ferry_rs_integer((int64_t)i, "usize"));
        ferry_port_store(
            function, ferry_port_lvalue(function, target, FERRY_PORT_WRITE),
            as_bits(ferry_rs_typed(value, type), ferry_port_type(function, target->type)));
    }
}

static bool is_paired(const char *type)
{
    return isupper((unsigned char)*type);
}

static ferry_rs *fragment(ferry_port_function *function, const list *operand, const char *type)
{
    if (!is_paired(type)) {
        return gather(function, operand, type);
    }
    const char *pairs = ferry_rs_text("mma::Pairs<%s, %zu>", type, operand->count);
    return pure(
        ferry_rs_call(ferry_port_associated(pairs, "from_bits"), gather(function, operand, "u32")),
        pairs);
}

static bool lower_product(ferry_port_function *function, const instruction *read)
{
    static const char start[] = "mma.sync.aligned.", orders[] = ".row.col.";
    const char *end = strstr(read->opcode, orders);
    if (!ferry_starts_with(read->opcode, start) || !end || read->count != MOST_LISTS) {
        return false;
    }
    const char *shape = read->opcode + strlen(start);
    shape = ferry_rs_text("%.*s", (int)strcspn(shape, "."), shape);
    const list *lists = read->lists;
    for (size_t i = 0; i < FERRY_COUNT_OF(products); i++) {
        const char *factors = products[i].factors, *sums = products[i].sums;
        if (ferry_rs_is_among(shape, products[i].shapes) &&
            strcmp(end + strlen(orders), products[i].types) == 0 &&
            has_registers(&lists[0], sums) && has_registers(&lists[1], factors) &&
            has_registers(&lists[2], factors) && has_registers(&lists[3], sums)) {
            ferry_rs *call = ferry_rs_call(ferry_rs_text("mma::%s", shape));
            for (size_t k = 1; k < MOST_LISTS; k++) {
                ferry_rs_add(call, fragment(function, &lists[k], k < 3 ? factors : sums));
            }
            scatter(function, &lists[0], is_paired(sums) ? ferry_rs_method(call, "to_bits") : call,
                    is_paired(sums) ? "u32" : sums);
            return true;
        }
    }
    return false;
}

static bool lower_load(ferry_port_function *function, const instruction *read)
{
    if (!is_load(read)) {
        return false;
    }
    bool is_raw;
    ferry_cxx_node *pointer = read->lists[1].nodes[0];
    ferry_rs *row = ferry_port_tensor_memory(function, pointer, read->lists[1].offset, &is_raw);
    if (is_raw) {
        ferry_port_retry(function, FERRY_PORT_RAW, pointer, "ldmatrix takes a raw pointer");
        return true;
    }
    const char *name =
        ferry_rs_text("mma::load%s::<%zu>", strstr(read->opcode, ".trans") ? "_transposed" : "",
                      read->lists[0].count);
    scatter(function, &read->lists[0], ferry_rs_call(name, row), "u32");
    return true;
}

static bool lower_rounding(ferry_port_function *function, const instruction *read)
{
    ferry_cxx_node *target = read->lists[0].nodes[0], *source = read->lists[1].nodes[0];
    if (strcmp(read->opcode, "cvt.rna.tf32.f32") != 0 || !source ||
        !has_registers(&read->lists[0], "f32") || !has_registers(&read->lists[1], "f32")) {
        return false;
    }
    ferry_rs *value = as_bits(ferry_port_value(function, source), "f32");
    value = pure(ferry_rs_call("mma::to_tf32", value), "f32");
    ferry_port_store(function, ferry_port_lvalue(function, target, FERRY_PORT_WRITE),
                     as_bits(value, ferry_port_type(function, target->type)));
    return true;
}

bool ferry_port_tensor_assembly(ferry_port_function *function, ferry_cxx_node *assembly)
{
    instruction read;
    if (!read_instruction(assembly, &read)) {
        return false;
    }
    return lower_rounding(function, &read) ||
           (function->kernel->caution < FERRY_PORT_RAW &&
            (lower_product(function, &read) || lower_load(function, &read)));
}
