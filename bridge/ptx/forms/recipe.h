/* How the host works out a form's values from a launch's arguments. A recipe is a list of steps,
 * with a space before each. Most are a PTX opcode and the numbers of earlier steps:
 *
 *     ld.param.b64,2,0 ld.param.b64,3,8 div.rn.f64,0,1 keep,2
 *
 * ld.param takes a parameter and an offset, and const its bits. keep gives the next word. Every
 * float operation is one that IEEE 754 rounds exactly, so the host gets the GPU's bits. */
#ifndef FERRY_PTX_FORMS_RECIPE_H
#define FERRY_PTX_FORMS_RECIPE_H

#include "ptx/forms/form.h"

enum {
    FERRY_PTX_RECIPE_STEPS = 512
};

typedef struct {
    const struct ferry_ptx_step *steps;
    size_t count;
} ferry_ptx_recipe;

/* How many operands such a step takes; 0 if the host does not do that operation. */
unsigned ferry_ptx_recipe_operands(const ferry_ptx_opcode *opcode);

/* False if `text` is no recipe for a kernel whose parameters have those sizes. */
bool ferry_ptx_recipe_parse(const char *text, const size_t *sizes, size_t parameter_count,
                            ferry_arena *arena, ferry_ptx_recipe *recipe);

/* Fills the words after the grid's. False if a divisor is not positive or a result is NaN, where
 * the host cannot tell what the GPU would get. Needs the default float mode. */
bool ferry_ptx_recipe_run(const ferry_ptx_recipe *recipe, void *const *arguments,
                          uint64_t words[FERRY_PTX_FORM_WORDS]);

/* Division by multiplying (Granlund and Montgomery, 1994). With t the high half of n times the
 * reciprocal, and l the logarithm, n / divisor is (t + ((n - t) >> min(l, 1))) >> max(l - 1, 0). */
unsigned ferry_ptx_divisor_logarithm(uint64_t divisor);
uint64_t ferry_ptx_divisor_reciprocal(uint64_t divisor, unsigned bits);

#endif
