/* The arithmetic of the abstract run. A remainder is written with its quotient, a % b as
 * a - b * (a / b), so that all the ways to unfold a flat index come to the same polynomial. */
#include "port/flow/run.h"

enum {
    MAX_SHIFT = 31
};

ferry_atom *ferry_flow_new_atom(ferry_flow *flow, ferry_atom_kind kind)
{
    ferry_atom *atom = ferry_rs_alloc(1, sizeof *atom);
    *atom = (ferry_atom){.kind = kind, .id = flow->next_atom++};
    return atom;
}

const ferry_poly *ferry_flow_known(ferry_flow *flow, const ferry_poly *poly)
{
    return poly ? poly : ferry_poly_atom(ferry_flow_new_atom(flow, FERRY_ATOM_UNKNOWN));
}

static const ferry_atom *intern(ferry_flow *flow, ferry_atom model)
{
    for (size_t i = 0; i < flow->atom_count; i++) {
        const ferry_atom *atom = flow->atoms[i];
        if (atom->kind == model.kind && atom->axis == model.axis &&
            atom->is_shift == model.is_shift &&
            (!model.dividend || (ferry_poly_equal(atom->dividend, model.dividend) &&
                                 ferry_poly_equal(atom->divisor, model.divisor)))) {
            return atom;
        }
    }
    ferry_atom *atom = ferry_flow_new_atom(flow, model.kind);
    model.id = atom->id;
    *atom = model;
    return *FERRY_RS_APPEND(flow->atoms, flow->atom_count) = atom;
}

const ferry_atom *ferry_flow_launch_atom(ferry_flow *flow, ferry_atom_kind kind, unsigned axis)
{
    return intern(flow, (ferry_atom){.kind = kind, .axis = axis});
}

static const ferry_poly *launch(ferry_flow *flow, ferry_atom_kind kind, unsigned axis)
{
    return ferry_poly_atom(ferry_flow_launch_atom(flow, kind, axis));
}

const ferry_poly *ferry_flow_extent(ferry_flow *flow, const ferry_atom *coordinate)
{
    const ferry_poly *threads = launch(flow, FERRY_ATOM_BLOCK_SIZE, coordinate->axis);
    const ferry_poly *blocks = launch(flow, FERRY_ATOM_GRID_SIZE, coordinate->axis);
    if (coordinate->kind == FERRY_ATOM_GLOBAL) {
        return ferry_poly_multiply(threads, blocks);
    }
    return coordinate->kind == FERRY_ATOM_THREAD ? threads : blocks;
}

const ferry_poly *ferry_flow_cycle(ferry_flow *flow, const ferry_poly *start,
                                   const ferry_poly *step)
{
    const ferry_poly *rest = start;
    for (const ferry_atom *atom; (atom = ferry_poly_find(rest, FERRY_ATOM_COORDINATES));) {
        const ferry_poly *scale = ferry_poly_coefficient(rest, atom);
        const ferry_poly *term = ferry_poly_multiply(scale, ferry_poly_atom(atom));
        if (ferry_poly_equal(ferry_poly_multiply(scale, ferry_flow_extent(flow, atom)), step)) {
            ferry_atom *cyclic = ferry_flow_new_atom(flow, atom->kind);
            cyclic->axis = atom->axis;
            cyclic->is_cyclic = true;
            return ferry_poly_add(ferry_poly_subtract(start, term),
                                  ferry_poly_multiply(scale, ferry_poly_atom(cyclic)));
        }
        rest = ferry_poly_subtract(rest, term);
    }
    return NULL;
}

static const ferry_poly *join(ferry_flow *flow, const ferry_poly *poly, unsigned axis,
                              const ferry_poly *size)
{
    const ferry_atom *thread = ferry_flow_launch_atom(flow, FERRY_ATOM_THREAD, axis);
    const ferry_atom *block = ferry_flow_launch_atom(flow, FERRY_ATOM_BLOCK, axis);
    const ferry_poly *step = ferry_poly_coefficient(poly, thread);
    if (!ferry_poly_equal(ferry_poly_multiply(step, size), ferry_poly_coefficient(poly, block))) {
        return poly;
    }
    const ferry_poly *parts =
        ferry_poly_add(ferry_poly_multiply(ferry_poly_atom(block), size), ferry_poly_atom(thread));
    const ferry_poly *change = ferry_poly_subtract(launch(flow, FERRY_ATOM_GLOBAL, axis), parts);
    return ferry_poly_add(poly, ferry_poly_multiply(step, change));
}

const ferry_poly *ferry_flow_normalise(ferry_flow *flow, const ferry_poly *poly)
{
    for (unsigned axis = 0; axis < 3 && ferry_poly_find(poly, FERRY_ATOM_THREAD) &&
                            ferry_poly_find(poly, FERRY_ATOM_BLOCK);
         axis++) {
        poly = join(flow, poly, axis, launch(flow, FERRY_ATOM_BLOCK_SIZE, axis));
        if (flow->assumed_block[axis]) {
            poly = join(flow, poly, axis, ferry_poly_constant(flow->assumed_block[axis]));
        }
    }
    return poly;
}

/* In `(blockIdx.x * 256 + threadIdx.x) / n`, 256 can only be the size of the block. */
static void assume_block(ferry_flow *flow, const ferry_poly *dividend)
{
    const ferry_atom *block = ferry_poly_find(dividend, FERRY_ATOM_BLOCK);
    int64_t size;
    if (block && dividend->count == 2 &&
        ferry_poly_is_constant(ferry_poly_coefficient(dividend, block), &size) &&
        ferry_poly_equal(ferry_poly_only(dividend, FERRY_ATOM_THREAD),
                         launch(flow, FERRY_ATOM_THREAD, block->axis))) {
        flow->assumed_block[block->axis] = size;
    }
}

static const ferry_poly *quotient(ferry_flow *flow, const ferry_poly *a, const ferry_poly *b)
{
    int64_t left, right;
    if (ferry_poly_is_constant(b, &right) && ferry_poly_has_only(a, FERRY_ATOM_ARGUMENTS)) {
        if (right <= 0 || ferry_poly_is_constant(a, &left)) {
            return right > 0 ? ferry_poly_constant(left / right) : NULL;
        }
        const ferry_poly *exact = ferry_poly_divide(a, b, NULL);
        ferry_atom fraction = {.kind = FERRY_ATOM_FRACTION, .dividend = a, .divisor = b};
        return exact ? exact : ferry_poly_atom(intern(flow, fraction));
    }
    if (!a || !ferry_poly_has_only(b, FERRY_ATOM_UNIFORM) || !b->count) {
        return NULL;
    }
    if (ferry_poly_has_only(a, FERRY_ATOM_UNIFORM) && !ferry_poly_divide(a, b, NULL)) {
        /* A view cannot name the launch's sizes, but see join_warps. */
        bool can_be_named = ferry_poly_has_only(a, FERRY_ATOM_ARGUMENTS) &&
                            ferry_poly_has_only(b, FERRY_ATOM_ARGUMENTS);
        ferry_atom_kind kind = can_be_named ? FERRY_ATOM_FRACTION : FERRY_ATOM_UNKNOWN;
        return ferry_poly_atom(
            intern(flow, (ferry_atom){.kind = kind, .dividend = a, .divisor = b}));
    }
    assume_block(flow, a);
    const ferry_poly *rest, *whole = ferry_poly_divide(ferry_flow_normalise(flow, a), b, &rest);
    const ferry_atom *atom = ferry_poly_find(rest, FERRY_ATOM_COORDINATES | FERRY_ATOM_QUOTIENT);
    if (!atom || !ferry_poly_equal(rest, ferry_poly_atom(atom))) {
        return ferry_poly_is(rest, 0) ? whole : NULL;
    }
    if (atom->kind == FERRY_ATOM_GLOBAL && !atom->is_cyclic &&
        ferry_poly_equal(b, launch(flow, FERRY_ATOM_BLOCK_SIZE, atom->axis))) {
        return ferry_poly_add(whole, launch(flow, FERRY_ATOM_BLOCK, atom->axis));
    }
    ferry_atom model = {.kind = FERRY_ATOM_QUOTIENT, .dividend = rest, .divisor = b};
    if (atom->kind == FERRY_ATOM_QUOTIENT) {
        model.dividend = atom->dividend;
        model.divisor = ferry_poly_multiply(atom->divisor, b);
    }
    return model.divisor ? ferry_poly_add(whole, ferry_poly_atom(intern(flow, model))) : NULL;
}

static const ferry_poly *modulo(ferry_flow *flow, const ferry_poly *a, const ferry_poly *b)
{
    const ferry_poly *multiple = ferry_poly_multiply(b, quotient(flow, a, b));
    return ferry_poly_subtract(ferry_flow_normalise(flow, a), multiple);
}

/* The quotient by a power of two, rounded down. Only an argument is ever taken to be negative. */
static const ferry_poly *shifted(ferry_flow *flow, const ferry_poly *a, const ferry_poly *power)
{
    if (!power || !ferry_poly_has_only(a, FERRY_ATOM_ARGUMENTS) ||
        ferry_poly_is_constant(a, NULL) || ferry_poly_divide(a, power, NULL)) {
        return quotient(flow, a, power);
    }
    ferry_atom fraction = {FERRY_ATOM_FRACTION, .is_shift = true, .dividend = a, .divisor = power};
    return ferry_poly_atom(intern(flow, fraction));
}

static const ferry_poly *masked(ferry_flow *flow, const ferry_poly *a, const ferry_poly *power)
{
    const ferry_poly *multiple = ferry_poly_multiply(power, shifted(flow, a, power));
    return ferry_poly_subtract(ferry_flow_normalise(flow, a), multiple);
}

/* blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32 is the global index / 32. */
static const ferry_poly *join_warps(ferry_flow *flow, const ferry_poly *sum)
{
    const ferry_atom *warp = ferry_poly_find(sum, FERRY_ATOM_QUOTIENT);
    if (!warp || !ferry_poly_equal(warp->dividend, launch(flow, FERRY_ATOM_THREAD, 0))) {
        return sum;
    }
    const ferry_poly *warps = quotient(flow, launch(flow, FERRY_ATOM_BLOCK_SIZE, 0), warp->divisor);
    const ferry_poly *parts = ferry_poly_add(
        ferry_poly_multiply(launch(flow, FERRY_ATOM_BLOCK, 0), warps), ferry_poly_atom(warp));
    return ferry_poly_equal(sum, parts)
               ? quotient(flow, launch(flow, FERRY_ATOM_GLOBAL, 0), warp->divisor)
               : sum;
}

const ferry_poly *ferry_flow_compute(ferry_flow *flow, const ferry_poly *a, ferry_cxx_operator op,
                                     const ferry_poly *b)
{
    int64_t right = -1;
    ferry_poly_is_constant(b, &right);
    const ferry_poly *power =
        right >= 0 && right <= MAX_SHIFT ? ferry_poly_constant(INT64_C(1) << right) : NULL;
    /* These two round down, and a quotient rounds towards zero. */
    int64_t left;
    if (ferry_poly_is_constant(a, &left) && left < 0 &&
        (op == FERRY_CXX_OP_SHR || op == FERRY_CXX_OP_BIT_AND)) {
        return op == FERRY_CXX_OP_BIT_AND && right >= 0 ? ferry_poly_constant(left & right) : NULL;
    }
    switch (op) {
    case FERRY_CXX_OP_ADD:
        return ferry_flow_normalise(flow, join_warps(flow, ferry_poly_add(a, b)));
    case FERRY_CXX_OP_SUB:
        return ferry_poly_subtract(a, b);
    case FERRY_CXX_OP_MUL:
        return ferry_poly_multiply(a, b);
    case FERRY_CXX_OP_DIV:
        return quotient(flow, a, b);
    case FERRY_CXX_OP_REM:
        return modulo(flow, a, b);
    case FERRY_CXX_OP_SHL:
        return ferry_poly_multiply(a, power);
    case FERRY_CXX_OP_SHR:
        return shifted(flow, a, power);
    case FERRY_CXX_OP_BIT_AND:
        return right > 0 && !(right & (right + 1)) ? masked(flow, a, ferry_poly_offset(b, 1))
                                                   : NULL;
    default:
        return NULL;
    }
}

static const ferry_flow_guard *guard(const ferry_flow_guard *outer, const ferry_poly *at_least_zero)
{
    ferry_flow_guard *inner = ferry_rs_alloc(1, sizeof *inner);
    *inner = (ferry_flow_guard){at_least_zero, outer};
    return inner;
}

const ferry_flow_guard *ferry_flow_guard_by(const ferry_flow_guard *guards, const ferry_poly *a,
                                            ferry_cxx_operator op, const ferry_poly *b, bool holds)
{
    const ferry_poly *excess = ferry_poly_subtract(a, b), *lack = ferry_poly_subtract(b, a);
    switch (op) {
    case FERRY_CXX_OP_LT:
    case FERRY_CXX_OP_GE:
        return guard(guards,
                     holds == (op == FERRY_CXX_OP_LT) ? ferry_poly_offset(lack, -1) : excess);
    case FERRY_CXX_OP_GT:
    case FERRY_CXX_OP_LE:
        return guard(guards,
                     holds == (op == FERRY_CXX_OP_GT) ? ferry_poly_offset(excess, -1) : lack);
    case FERRY_CXX_OP_EQ:
    case FERRY_CXX_OP_NE:
        return holds == (op == FERRY_CXX_OP_EQ) ? guard(guard(guards, excess), lack)
                                                : guard(guards, NULL);
    default:
        return guard(guards, NULL);
    }
}
