/* Operands, and adding ops. */
#include "base/log.h"
#include "cpu/machine/isa/compute.h"

#include <stdlib.h>

static void refuse(ferry_decoder *decoder, ferry_status status, char *reason)
{
    if (decoder->status == FERRY_OK) {
        ferry_text place = {0};
        char *name = ferry_cpu_program_name(decoder->program);
        ferry_cpu_program_describe(decoder->program, decoder->routine, decoder->instruction,
                                   &place);
        decoder->status = ferry_fail(
            status, "the CPU device cannot run %s: %s, at %s%s", name, reason, place.data,
            status == FERRY_UNSUPPORTED ? "\n  Run this kernel on a GPU." : "");
        free(place.data);
        free(name);
    }
    free(reason);
}

void ferry_decode_lacks(ferry_decoder *decoder, const char *what, const char *name)
{
    refuse(decoder, FERRY_UNSUPPORTED, ferry_format("it lacks the %s %s", what, name));
}

void ferry_decode_invalid(ferry_decoder *decoder, const char *problem)
{
    refuse(decoder, FERRY_INVALID, ferry_format("%s %s", decoder->opcode->text, problem));
}

bool ferry_decode_has(const ferry_decoder *decoder, const char *suffix)
{
    return FERRY_PTX_HAS(decoder->opcode, suffix);
}

unsigned ferry_decode_choice(const ferry_decoder *decoder, const char *const *suffixes,
                             unsigned otherwise)
{
    for (unsigned i = 0; suffixes[i]; i++) {
        if (ferry_decode_has(decoder, suffixes[i])) {
            return i;
        }
    }
    return otherwise;
}

ferry_width ferry_cpu_type_width(ferry_ptx_type type)
{
    uint64_t top = (uint64_t)1 << ((type.bits - 1) & 63);
    return (ferry_width){top | (top - 1), type.kind == 's' ? top : 0, type.bits};
}

ferry_row ferry_decode_constant(ferry_decoder *decoder, uint64_t value)
{
    uint32_t *cached =
        &decoder->constant_cache[(value * 0x9e3779b97f4a7c15 >> 48) % FERRY_CONSTANT_CACHE];
    if (*cached == 0 || decoder->constants[*cached - 1] != value) {
        *FERRY_APPEND(decoder->constants, decoder->program->constant_count) = value;
        *cached = decoder->program->constant_count;
    }
    return -(ferry_row)*cached;
}

ferry_row ferry_decode_temporary(ferry_decoder *decoder)
{
    return ++decoder->last_row;
}

static uint64_t variable_address(ferry_decoder *decoder, const ferry_ptx_operand *operand)
{
    uint32_t index = ferry_module_resolve(decoder->module, decoder->function->unit, operand);
    const ferry_module_variable *variable = &decoder->module->variables[index];
    const ferry_cpu_reach *reach = &decoder->program->reach;
    if (variable->ptx->space != FERRY_PTX_SHARED) {
        if (!variable->public.address) {
            ferry_decode_lacks(decoder, "definition of", variable->ptx->name);
        }
        return (uintptr_t)variable->public.address;
    }
    for (size_t i = 0; i < reach->shared_count; i++) {
        if (reach->shared[i].variable == index) {
            return reach->shared[i].address;
        }
    }
    return reach->dynamic_address;
}

ferry_row ferry_decode_value(ferry_decoder *decoder, const ferry_ptx_operand *operand,
                             ferry_ptx_type type)
{
    ferry_row row = 0;
    switch (operand->kind) {
    case FERRY_PTX_REGISTER:
        row = (ferry_row)operand->index + 1;
        if (operand->value != 0) {
            row = FERRY_APPLY(decoder, &ferry_add, type, row,
                              ferry_decode_constant(decoder, operand->value));
        }
        break;
    case FERRY_PTX_INTEGER:
    case FERRY_PTX_PARAMETER:
        row =
            ferry_decode_constant(decoder, type.kind == 'p' ? operand->value != 0 : operand->value);
        break;
    case FERRY_PTX_SINGLE:
    case FERRY_PTX_DOUBLE:
        row = ferry_decode_constant(decoder, ferry_ptx_number_bits(operand, type.bits));
        break;
    case FERRY_PTX_VARIABLE:
        row = ferry_decode_constant(decoder, variable_address(decoder, operand) + operand->value);
        break;
    case FERRY_PTX_FUNCTION:
        row =
            ferry_decode_constant(decoder, FERRY_FUNCTION_ADDRESS(ferry_module_resolve(
                                               decoder->module, decoder->function->unit, operand)));
        break;
    case FERRY_PTX_FRAME:
        row = ferry_decode_frame_address(decoder, operand->value);
        break;
    case FERRY_PTX_UNRESOLVED:
        if (!(row = ferry_decode_special(decoder, operand->name))) {
            ferry_decode_lacks(decoder, "register or symbol", operand->name);
        }
        break;
    default:
        ferry_decode_invalid(decoder, "has an operand that is not a value");
    }
    return operand->negated ? FERRY_APPLY(decoder, &ferry_not, type, row) : row;
}

ferry_row ferry_decode_source(ferry_decoder *decoder, size_t index)
{
    ferry_ptx_type type = decoder->type;
    ferry_row row = ferry_decode_value(decoder, &decoder->operands[index], type);
    bool flushed = type.kind == 'f' && type.bits == 32 && decoder->opcode->flushes;
    return flushed ? FERRY_APPLY(decoder, &ferry_flush, type, row) : row;
}

ferry_row ferry_decode_target(ferry_decoder *decoder, const ferry_ptx_operand *operand)
{
    if (operand->kind == FERRY_PTX_REGISTER && !operand->address) {
        return (ferry_row)operand->index + 1;
    }
    if (operand->kind != FERRY_PTX_UNRESOLVED) {
        ferry_decode_invalid(decoder, "must write to a register");
    } else if (strcmp(operand->name, "_") != 0) {
        ferry_decode_lacks(decoder, "register", operand->name);
    }
    return ferry_decode_temporary(decoder);
}

void ferry_decode_targets(ferry_decoder *decoder, const ferry_ptx_operand *operand, ferry_op *op)
{
    bool pair = operand->kind == FERRY_PTX_PAIR;
    op->out[0] = ferry_decode_target(decoder, pair ? &operand->items[0] : operand);
    op->out[1] = pair ? ferry_decode_target(decoder, &operand->items[1]) : 0;
}

const ferry_ptx_operand *ferry_decode_elements(ferry_decoder *decoder,
                                               const ferry_ptx_operand *operand, size_t count)
{
    bool list = operand->kind == FERRY_PTX_LIST;
    if ((list ? operand->index : 1) != count) {
        ferry_decode_invalid(decoder, "has a vector of the wrong length");
        return NULL;
    }
    return list ? operand->items : operand;
}

static void apply_guard(const ferry_decoder *decoder, ferry_op *op)
{
    op->guard = decoder->guard;
    op->guard_flip = decoder->guard_negated ? UINT32_MAX : 0;
}

static ferry_op *append(ferry_decoder *decoder, ferry_op op)
{
    op.routine = decoder->routine;
    op.source = decoder->instruction;
    ferry_op *added = FERRY_APPEND(decoder->program->ops, decoder->program->op_count);
    *added = op;
    return added;
}

void ferry_decode_emit(ferry_decoder *decoder, ferry_op op)
{
    apply_guard(decoder, append(decoder, op));
}

ferry_row ferry_decode_compute(ferry_decoder *decoder, const ferry_compute *compute, ferry_op op)
{
    if (compute) {
        op.compute = decoder->wide && compute->wide ? compute->wide : compute->plain;
        op.computes = compute;
    }
    op.out[0] = ferry_decode_temporary(decoder);
    return append(decoder, op)->out[0];
}

void ferry_decode_assign(ferry_decoder *decoder, ferry_row target, ferry_row value)
{
    ferry_cpu_program *program = decoder->program;
    if (value <= decoder->carry || program->ops[program->op_count - 1].out[0] != value) {
        FERRY_APPLY(decoder, &ferry_move, decoder->type, value);
    }
    ferry_op *last = &program->ops[program->op_count - 1];
    last->out[0] = target;
    apply_guard(decoder, last);
}

void ferry_decode_result(ferry_decoder *decoder, ferry_row value)
{
    ferry_decode_assign(decoder, ferry_decode_target(decoder, &decoder->operands[0]), value);
}

void ferry_lower_compute(ferry_decoder *decoder)
{
    ferry_op op = {.width = ferry_cpu_type_width(decoder->type)};
    for (size_t i = 1; i < decoder->instruction->operand_count; i++) {
        op.in[i - 1] = ferry_decode_source(decoder, i);
    }
    ferry_decode_result(decoder, ferry_decode_compute(decoder, decoder->form->compute, op));
}
