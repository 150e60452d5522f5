/* A form that is being written. Each pass edits the text, which is then parsed again. */
#ifndef FERRY_PTX_FORMS_DRAFT_H
#define FERRY_PTX_FORMS_DRAFT_H

#include "ptx/edit.h"
#include "ptx/flow.h"
#include "ptx/forms/form.h"
#include "ptx/instruction.h"

#define FERRY_PTX_DRAFT_WORDS "$words" /* the further parameter */
#define FERRY_PTX_DRAFT_COLD "$cold"   /* begins the label of code that is seldom run */

typedef struct {
    const char *name;
    uint8_t bits;
    bool written;
    const ferry_ptx_instruction *definition; /* its write, if all are the same and have no guard */
} ferry_ptx_draft_register;

typedef struct {
    const ferry_ptx_form *form;
    ferry_ptx_apart apart;
    ferry_text text;
    ferry_ptx_module module;
    const ferry_ptx_function *kernel;
    ferry_ptx_draft_register *registers;
    ferry_ptx_flow flow; /* without panics */
    bool *normal;        /* for each instruction: a thread that does not panic can run it */
    ferry_ptx_edits edits;
    ferry_text declarations; /* of the pass's new registers */
    unsigned serial;         /* of the last of those that ferry_ptx_draft_temporary made */
} ferry_ptx_draft;

/* Makes the edits, and parses the result. False if that is not a module with a kernel. */
bool ferry_ptx_draft_revise(ferry_ptx_draft *draft);
void ferry_ptx_draft_free(ferry_ptx_draft *draft);

/* Memory and strings that last until the next revision. */
#define FERRY_PTX_DRAFT_ARRAY(draft, count, type)                                                  \
    ((type *)ferry_arena_alloc(&(draft)->module.arena, (count) + 1, sizeof(type)))
const char *ferry_ptx_draft_format(ferry_ptx_draft *draft, const char *format, ...)
    FERRY_PRINTF(2, 3);

/* An operand as it is written. */
const char *ferry_ptx_draft_spell(ferry_ptx_draft *draft, const ferry_ptx_operand *operand);

/* Declares a register, and gives its name. A predicate has 1 bit. */
const char *ferry_ptx_draft_temporary(ferry_ptx_draft *draft, unsigned bits);

/* Gives empty text that goes at `offset`, to be filled before the next edit. */
ferry_text *ferry_ptx_draft_insert(ferry_ptx_draft *draft, uint32_t offset);

/* What a copy of an instruction calls the registers that it reads and writes, and the instructions
 * that it jumps to. Where an array or an item is NULL, the name stays. */
typedef struct {
    const char *const *reads;
    const char *const *writes;
    const char *const *labels;
} ferry_ptx_draft_names;

void ferry_ptx_draft_copy(const ferry_ptx_draft *draft, const ferry_ptx_instruction *instruction,
                          ferry_ptx_draft_names names, ferry_text *out);

/* The registers that an instruction writes, and then those that it reads. */
typedef struct {
    uint32_t *items;
    size_t written;
    size_t count;
} ferry_ptx_draft_uses;

ferry_ptx_draft_uses ferry_ptx_draft_uses_of(ferry_ptx_draft *draft,
                                             const ferry_ptx_instruction *instruction);

/* The special register that an instruction does nothing but copy, such as "%tid.x"; or NULL. */
const char *ferry_ptx_draft_special(const ferry_ptx_instruction *instruction);

/* Whether a register only ever holds what lies at `offset` among the kernel's parameters. */
bool ferry_ptx_draft_parameter_in(const ferry_ptx_draft *draft, uint32_t index, uint64_t *offset);

/* For each register, a number for the buffer that it points into; 0 where that is not known. */
const uint32_t *ferry_ptx_draft_buffers(ferry_ptx_draft *draft);

/* Adds code that divides by multiplying, as recipe.h has it. All are names or literals. */
typedef struct {
    const char *reciprocal;
    const char *shifts[2];
} ferry_ptx_draft_divisor;

void ferry_ptx_draft_divide(ferry_ptx_draft *draft, unsigned bits, const char *quotient,
                            const char *dividend, ferry_ptx_draft_divisor divisor, ferry_text *out);

/* The passes, in order. Those that return false have found that the kernel has no such form. */

/* Gives how many words the further parameter needs. */
size_t ferry_ptx_draft_use_host_values(ferry_ptx_draft *draft, ferry_text *recipe);
void ferry_ptx_draft_renumber_threads(ferry_ptx_draft *draft);
bool ferry_ptx_draft_place_threads(ferry_ptx_draft *draft);
void ferry_ptx_draft_load_ahead(ferry_ptx_draft *draft);

/* For the third: adds code that runs the form's elements together, or jumps to `apart` before it
 * has stored anything. `place` is the register with the first one's place, and `step` leads to the
 * next one's. */
bool ferry_ptx_draft_lockstep(ferry_ptx_draft *draft, const char *place, unsigned step,
                              const char *apart, ferry_text *out);

#endif
