/* A form's words, and its grid. */
#include "ptx/forms/form.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 1024, /* of a block */
    DEEPEST_BLOCK = 64,
    TALLEST_GRID = 65535, /* along y and z */
    FEWEST_REGISTERS = 24,
    MOST_REGISTERS = 255,
    BLOCK_REGISTERS = 64 << 10
};

ferry_ptx_form ferry_ptx_form_plain(const unsigned launched[3])
{
    ferry_ptx_form form = {.elements = 1};
    memcpy(form.launched, launched, sizeof form.launched);
    memcpy(form.block, launched, sizeof form.block);
    return form;
}

bool ferry_ptx_form_moves(const ferry_ptx_form *form, unsigned axis)
{
    return form->block[axis] != form->launched[axis] || (form->elements > 1 && form->axis == axis);
}

void ferry_ptx_form_print(const ferry_ptx_form *form, ferry_text *text)
{
    ferry_text_printf(text, "for=%ux%ux%u", form->launched[0], form->launched[1],
                      form->launched[2]);
    if (memcmp(form->block, form->launched, sizeof form->block) != 0) {
        ferry_text_printf(text, " block=%ux%ux%u", form->block[0], form->block[1], form->block[2]);
    }
    if (form->elements > 1) {
        ferry_text_printf(text, " elements=%u%c", form->elements, "xyz"[form->axis]);
    }
    if (form->unroll) {
        ferry_text_printf(text, " unroll=%u", form->unroll);
    }
    ferry_text_add(text, form->wide ? " wide" : "");
    ferry_text_add(text, form->uniform ? " uniform" : "");
    if (form->registers) {
        ferry_text_printf(text, " registers=%u", form->registers);
    }
    ferry_text_add(text, form->repeated ? " repeated" : "");
}

static bool take(const char **at, const char *word)
{
    bool found = ferry_starts_with(*at, word);
    *at += found ? strlen(word) : 0;
    return found;
}

static bool take_number(const char **at, unsigned least, unsigned most, unsigned *number)
{
    const char *start = *at;
    for (*number = 0; isdigit((unsigned char)**at) && *number <= most; ++*at) {
        *number = 10 * *number + (unsigned)(**at - '0');
    }
    return *at > start && *number >= least && *number <= most;
}

static bool take_block(const char **at, unsigned block[3])
{
    return take_number(at, 1, MOST_THREADS, &block[0]) && take(at, "x") &&
           take_number(at, 1, MOST_THREADS, &block[1]) && take(at, "x") &&
           take_number(at, 1, DEEPEST_BLOCK, &block[2]) &&
           block[0] * block[1] * block[2] <= MOST_THREADS;
}

static bool take_axis(const char **at, unsigned *axis)
{
    *axis = (unsigned)(**at - 'x');
    return take(at, "x") || take(at, "y") || take(at, "z");
}

static const char *take_word(const char **at, ferry_ptx_form *form)
{
    if (take(at, "block=")) {
        return take_block(at, form->block) ? NULL : "block= takes a shape such as 128x2x1";
    }
    if (take(at, "elements=")) {
        return take_number(at, 1, FERRY_PTX_FORM_ELEMENTS, &form->elements) &&
                       take_axis(at, &form->axis)
                   ? NULL
                   : "elements= takes up to 16 and an axis, as in 4x";
    }
    if (take(at, "unroll=")) {
        return take_number(at, 1, FERRY_PTX_FORM_UNROLL, &form->unroll) ? NULL
                                                                        : "unroll= takes 1 to 64";
    }
    if (take(at, "registers=")) {
        return take_number(at, FEWEST_REGISTERS, MOST_REGISTERS, &form->registers)
                   ? NULL
                   : "registers= takes 24 to 255";
    }
    bool *flag = take(at, "wide")       ? &form->wide
                 : take(at, "uniform")  ? &form->uniform
                 : take(at, "repeated") ? &form->repeated
                                        : NULL;
    if (flag) {
        *flag = true;
    }
    return flag ? NULL : "it has a word that is no part of a form";
}

const char *ferry_ptx_form_parse(const char *words, ferry_ptx_form *form)
{
    unsigned launched[3];
    if (!take(&words, "for=") || !take_block(&words, launched)) {
        return "a form begins with the program's block, as in for=32x8x1";
    }
    ferry_ptx_form read = ferry_ptx_form_plain(launched);
    for (size_t gap; words[gap = strspn(words, " \t")];) {
        words += gap;
        const char *problem = gap ? take_word(&words, &read) : "one of its words does not end";
        if (problem) {
            return problem;
        }
    }
    /* Warps get registers four at a time, in eights. */
    unsigned threads = (read.block[0] * read.block[1] * read.block[2] + 127) / 128 * 128;
    if ((read.registers + 7) / 8 * 8 * threads > BLOCK_REGISTERS) {
        return "its block cannot have that many registers";
    }
    if (read.wide && !read.unroll) {
        return "wide needs unroll=";
    }
    *form = read;
    return NULL;
}

bool ferry_ptx_form_grid(const ferry_ptx_form *form, const unsigned launched[3], unsigned grid[3])
{
    bool fits = true;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t threads = (uint64_t)launched[axis] * form->launched[axis];
        uint64_t each = (uint64_t)form->block[axis] * (form->axis == axis ? form->elements : 1);
        uint64_t blocks = (threads + each - 1) / each;
        uint64_t most = axis ? TALLEST_GRID : INT32_MAX;
        fits &= blocks <= most && launched[axis] <= most &&
                (threads <= INT32_MAX || !ferry_ptx_form_moves(form, axis));
        grid[axis] = (unsigned)blocks;
    }
    return fits;
}
