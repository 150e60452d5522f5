/* Tuned forms: other ways to run a kernel, which store the same bits for all data. A form is a copy
 * of the kernel's PTX with one more parameter, and is right only for one block shape of the
 * program. docs/internals/forms.md has the argument. */
#ifndef FERRY_PTX_FORMS_FORM_H
#define FERRY_PTX_FORMS_FORM_H

#include "ptx/module.h"

enum {
    FERRY_PTX_FORM_ELEMENTS = 16,
    FERRY_PTX_FORM_UNROLL = 64,
    /* The further parameter is 64-bit words: the program's grid, and then the host's values. */
    FERRY_PTX_FORM_GRID_WORDS = 3,
    FERRY_PTX_FORM_WORDS = 64
};

typedef struct {
    unsigned launched[3]; /* the program's block */
    unsigned block[3];    /* the one that runs */
    unsigned elements; /* how many of the program's threads each thread stands for, along `axis` */
    unsigned axis;
    unsigned unroll; /* loads go ahead in so many rounds of a loop, and outside loops; 0 for none */
    bool wide;       /* with `unroll`: neighbouring accesses become one */
    bool uniform;    /* the host works out quotients and divisors' reciprocals */
    unsigned registers; /* the most that a thread may use; 0 leaves that to the driver */
    bool repeated; /* it is for repeated launches, and is made from the copy of rewrite/repeat.h */
} ferry_ptx_form;

/* The form that changes nothing. */
ferry_ptx_form ferry_ptx_form_plain(const unsigned launched[3]);

/* Whether threads along that axis are not the program's. */
bool ferry_ptx_form_moves(const ferry_ptx_form *form, unsigned axis);

/* Adds words such as "for=32x8x1 block=128x1x1 elements=4y unroll=8 wide uniform registers=64".
 * Those that change nothing are left out. */
void ferry_ptx_form_print(const ferry_ptx_form *form, ferry_text *text);

/* Reads such words. Returns NULL, or what is wrong with them. */
const char *ferry_ptx_form_parse(const char *words, ferry_ptx_form *form);

/* The grid that covers the program's. False if CUDA has none, or the form cannot number it. */
bool ferry_ptx_form_grid(const ferry_ptx_form *form, const unsigned launched[3], unsigned grid[3]);

/* Why no form of the kernel is sure to keep its bits; or NULL. */
const char *ferry_ptx_form_obstacle(const ferry_ptx_module *module, const char *kernel);

/* What in a kernel's code ties its threads to each other or to the hardware's; or NULL. That they
 * share no written element is for the caller to establish. */
const char *ferry_ptx_form_dependence(const ferry_ptx_module *module, const char *kernel);

/* Adds the module with `kernel` as its only kernel. */
void ferry_ptx_form_isolate(const char *text, const ferry_ptx_module *module, const char *kernel,
                            ferry_text *isolated);

/* Where the pointers lie to buffers that share no written memory with each other. */
typedef struct {
    struct ferry_ptx_pointer {
        uint32_t parameter;
        uint32_t offset;
    } * pointers;
    size_t count;
} ferry_ptx_apart;

/* Adds the definition of the entry `name`, which is that form of the only kernel of `isolated`, and
 * the recipe (recipe.h) for its values. Adds nothing, and returns false, if it has no such form.
 */
bool ferry_ptx_form_write(const char *isolated, ferry_ptx_apart apart, const ferry_ptx_form *form,
                          const char *name, ferry_text *definition, ferry_text *recipe);

#endif
