/* Runs the program's threads on other threads. Along each axis, a thread of the program has the
 * place blockIdx * blockDim + threadIdx. A form's thread works out which places are its own, and
 * the kernel's reads of its thread and block come from those.
 *
 *     mov.u32 %r, %ctaid.x;    =>    shr.u32 %r, %place_x, 5;
 *     mov.u32 %n, %ntid.x;     =>    mov.u32 %n, 32; */
#include "ptx/forms/draft.h"
#include "ptx/forms/recipe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define APART FERRY_PTX_DRAFT_COLD "_apart"
#define DONE FERRY_PTX_DRAFT_COLD "_done"

static const char *const places[] = {"%place_x", "%place_y", "%place_z"};

/* The axis of `special` if it is "%tid.x", say, and `name` is "%tid"; otherwise 3. */
static unsigned axis_of(const char *special, const char *name)
{
    const char *axis = special && FERRY_PTX_NAMED(special, name) ? special + strlen(name) : "";
    return axis[0] == '.' && axis[1] >= 'x' && axis[1] <= 'z' ? (unsigned)(axis[1] - 'x') : 3;
}

static unsigned moved_axis_of(const ferry_ptx_draft *draft, const char *special, const char *name)
{
    unsigned axis = axis_of(special, name);
    return axis < 3 && ferry_ptx_form_moves(draft->form, axis) ? axis : 3;
}

static void add_block_number(ferry_ptx_draft *draft, unsigned axis, const char *into,
                             ferry_text *out)
{
    unsigned extent = draft->form->launched[axis];
    unsigned logarithm = ferry_ptx_divisor_logarithm(extent);
    if (extent == 1u << logarithm) {
        ferry_text_printf(out, "shr.u32 %s, %s, %u;\n\t", into, places[axis], logarithm);
        return;
    }
    ferry_ptx_draft_divisor divisor = {
        ferry_ptx_draft_format(draft, "%" PRIu64, ferry_ptx_divisor_reciprocal(extent, 32)),
        {"1", ferry_ptx_draft_format(draft, "%u", logarithm - 1)}};
    ferry_ptx_draft_divide(draft, 32, into, places[axis], divisor, out);
}

/* The axis along which an instruction puts a place together again; or 3. */
static unsigned joined_axis(const ferry_ptx_draft *draft, const ferry_ptx_instruction *at)
{
    if (at->guard || at->operand_count != 4 ||
        !FERRY_PTX_IS(at->opcode, "mad.lo.s32", "mad.lo.u32")) {
        return 3;
    }
    const char *read[3];
    for (int i = 0; i < 3; i++) {
        const ferry_ptx_operand *operand = &at->operands[i + 1];
        read[i] = operand->kind == FERRY_PTX_REGISTER
                      ? ferry_ptx_draft_special(draft->registers[operand->index].definition)
                      : NULL;
    }
    unsigned axis = moved_axis_of(draft, read[2], "%tid");
    bool swapped = axis_of(read[0], "%ntid") == axis;
    return axis_of(read[swapped], "%ctaid") == axis && axis_of(read[!swapped], "%ntid") == axis
               ? axis
               : 3;
}

static void renumber(ferry_ptx_draft *draft, const ferry_ptx_instruction *at)
{
    const char *special = ferry_ptx_draft_special(at);
    const char *result = at->operand_count ? ferry_ptx_draft_spell(draft, at->operands) : NULL;
    ferry_text code = {0};
    unsigned axis;
    if ((axis = joined_axis(draft, at)) < 3) {
        ferry_text_printf(&code, "mov.b32 %s, %s;", result, places[axis]);
    } else if ((axis = axis_of(special, "%ntid")) < 3) {
        ferry_text_printf(&code, "mov.u32 %s, %u;", result, draft->form->launched[axis]);
    } else if ((axis = moved_axis_of(draft, special, "%nctaid")) < 3) {
        ferry_text_printf(&code, "ld.param.u32 %s, [" FERRY_PTX_DRAFT_WORDS "+%u];", result,
                          8 * axis);
    } else if ((axis = moved_axis_of(draft, special, "%ctaid")) < 3) {
        add_block_number(draft, axis, result, &code);
    } else if ((axis = moved_axis_of(draft, special, "%tid")) < 3) {
        const char *block = ferry_ptx_draft_temporary(draft, 32);
        add_block_number(draft, axis, block, &code);
        ferry_text_printf(&code, "mad.lo.s32 %s, %s, -%u, %s;", result, block,
                          draft->form->launched[axis], places[axis]);
    }
    if (code.length) {
        *ferry_ptx_replace(&draft->edits, at->span) = code;
    }
}

void ferry_ptx_draft_renumber_threads(ferry_ptx_draft *draft)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (ferry_ptx_form_moves(draft->form, axis)) {
            ferry_text_printf(&draft->declarations, "\t.reg .b32 %s;\n", places[axis]);
        }
    }
    for (size_t i = 0; i < draft->kernel->instruction_count; i++) {
        renumber(draft, &draft->kernel->instructions[i]);
    }
}

/* Along x, a warp's accesses stay together if a thread's elements are a block apart. Otherwise they
 * are neighbours, which share the most data and allow wide accesses. */
static unsigned step_between_elements(const ferry_ptx_form *form)
{
    return form->axis == 0 && !form->wide ? form->block[0] : 1;
}

/* Sets the place of the thread's first element. Gives a register with the end of the axis. */
static const char *add_place(ferry_ptx_draft *draft, unsigned axis, ferry_text *out)
{
    const ferry_ptx_form *form = draft->form;
    unsigned elements = form->axis == axis ? form->elements : 1;
    const char *block = ferry_ptx_draft_temporary(draft, 32);
    const char *thread = ferry_ptx_draft_temporary(draft, 32);
    const char *end = ferry_ptx_draft_temporary(draft, 32);
    ferry_text_printf(out, "\tmov.u32 %s, %%ctaid.%c;\n", block, "xyz"[axis]);
    ferry_text_printf(out, "\tmov.u32 %s, %%tid.%c;\n", thread, "xyz"[axis]);
    ferry_text_printf(out, "\tmul.lo.u32 %s, %s, %u;\n", thread, thread,
                      step_between_elements(form) == 1 ? elements : 1);
    ferry_text_printf(out, "\tmad.lo.u32 %s, %s, %u, %s;\n", places[axis], block,
                      form->block[axis] * elements, thread);
    ferry_text_printf(out, "\tld.param.u32 %s, [" FERRY_PTX_DRAFT_WORDS "+%u];\n", end, 8 * axis);
    ferry_text_printf(out, "\tmul.lo.u32 %s, %s, %u;\n", end, end, form->launched[axis]);
    return end;
}

static void add_jump_if_past(ferry_ptx_draft *draft, const char *place, const char *end,
                             const char *label, ferry_text *out)
{
    const char *past = ferry_ptx_draft_temporary(draft, 1);
    ferry_text_printf(out, "\tsetp.ge.u32 %s, %s, %s;\n\t@%s bra %s;\n", past, place, end, past,
                      label);
}

/* The elements run together if they all exist. Otherwise, or if their ways part, the kernel's own
 * code runs for each in turn. */
static bool add_elements(ferry_ptx_draft *draft, const char *end, ferry_text *before,
                         ferry_text *after)
{
    const ferry_ptx_form *form = draft->form;
    const char *place = places[form->axis];
    unsigned step = step_between_elements(form);
    const char *last = ferry_ptx_draft_temporary(draft, 32);
    ferry_text_printf(before, "\tadd.u32 %s, %s, %u;\n", last, place, (form->elements - 1) * step);
    add_jump_if_past(draft, last, end, APART, before);
    if (!ferry_ptx_draft_lockstep(draft, place, step, APART, before)) {
        return false;
    }
    ferry_text_add(before, APART ":\n\t.pragma \"nounroll\";\n");
    add_jump_if_past(draft, place, end, DONE, before);

    for (size_t i = 0; i < draft->kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &draft->kernel->instructions[i];
        if (draft->normal[i] && at->opcode->ends) {
            ferry_text_add(ferry_ptx_replace(&draft->edits, at->span), "bra $next;");
        }
    }
    ferry_text_add(after, "$next:\n");
    add_jump_if_past(draft, place, last, DONE, after);
    ferry_text_printf(after, "\tadd.u32 %s, %s, %u;\n\tbra " APART ";\n", place, place, step);
    return true;
}

bool ferry_ptx_draft_place_threads(ferry_ptx_draft *draft)
{
    const ferry_ptx_form *form = draft->form;
    ferry_text before = {0};
    ferry_text after = {0};
    const char *ends[3] = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        if (ferry_ptx_form_moves(form, axis)) {
            ends[axis] = add_place(draft, axis, &before);
            /* If the block divides the program's, the grids end together. */
            if (form->launched[axis] % form->block[axis] &&
                (form->elements == 1 || form->axis != axis)) {
                add_jump_if_past(draft, places[axis], ends[axis], DONE, &before);
            }
        }
    }
    bool placed = form->elements == 1 || add_elements(draft, ends[form->axis], &before, &after);
    ferry_text_add(&after, DONE ":\n\tret;\n");
    *ferry_ptx_draft_insert(draft, draft->kernel->instructions[0].span.start) = before;
    *ferry_ptx_draft_insert(draft, draft->kernel->body.end - 1) = after;
    return placed;
}
