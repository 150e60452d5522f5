/* A port's tuned forms (ptx/forms/form.h). They are further entries of its kernel file, so they
 * share its statics, its machine code and its hash. Of one for repeated launches the file has only
 * the words, since the code that it is made from is written at run time. */
#ifndef FERRY_KERNEL_FORMS_H
#define FERRY_KERNEL_FORMS_H

#include "kernel/entries.h"
#include "ptx/forms/recipe.h"
#include "ptx/rewrite/repeat.h"

/* A form's entry is its port's, this, and a number. No Rust name has a $. */
#define FERRY_KERNEL_FORM_INFIX "$tuned"

typedef struct ferry_kernel_form {
    const char *entry;
    unsigned architecture; /* 90 for sm_90 */
    ferry_ptx_form form;
    ferry_ptx_recipe recipe;
    const char *description; /* all of the above, as the file has it */
} ferry_kernel_form;

/* Whether `entry` is the port's own, or that of one of its forms. */
bool ferry_kernel_form_is_of(const ferry_kernel_port *port, const char *entry);

/* Gives each port of a file that has a manifest its forms. */
ferry_status ferry_kernel_forms_read(ferry_kernel_file *file);

/* Adds the file's records, and its text after them without forms and machine code. */
void ferry_kernel_forms_strip(const ferry_kernel_file *file, ferry_text *records, ferry_text *rest);

/* Adds the file's PTX, without its forms or any of ferry's comments. */
void ferry_kernel_forms_plain_code(const ferry_kernel_file *file, ferry_text *code);

/* Writes the forms of one port. */
typedef struct {
    const ferry_kernel_port *port;
    const char *obstacle;   /* why it can have none; or NULL */
    const char *dependence; /* why its threads must stay as they are; or NULL */
    bool of_copy;
    ferry_text isolated; /* a module with only this kernel */
    ferry_text shared;   /* and with none, to which a form can be added */
} ferry_kernel_form_writer;

/* `module` is the parsed `code`, from ferry_kernel_forms_plain_code. */
ferry_kernel_form_writer ferry_kernel_form_writer_open(const ferry_kernel_port *port,
                                                       const char *code,
                                                       const ferry_ptx_module *module);

/* Whether a port of its kind can have a copy for repeated launches. */
bool ferry_kernel_form_may_copy(const ferry_kernel_port *port);

/* Writes that copy from the file's `code`. False if the port has none. `example` may be NULL. */
bool ferry_kernel_form_write_copy(const ferry_kernel_port *port, const ferry_text *code,
                                  const ferry_ptx_launch *example, ferry_ptx_repeat *repeat);

/* A writer from `copy`, a module with the port alone that has fewer checks. */
ferry_kernel_form_writer ferry_kernel_form_writer_of_copy(const ferry_kernel_port *port,
                                                          const char *copy);
void ferry_kernel_form_writer_free(ferry_kernel_form_writer *writer);

/* Adds the port's form with that number to `text`, as a kernel file has it. Otherwise gives why the
 * port cannot have it. `written` lives as long as the arena. */
const char *ferry_kernel_form_write(const ferry_kernel_form_writer *writer,
                                    const ferry_ptx_form *form, unsigned architecture,
                                    size_t number, ferry_arena *arena, ferry_text *text,
                                    ferry_kernel_form *written);

/* The port's form for that architecture and block, and for repeated launches or others; or NULL. */
const ferry_kernel_form *ferry_kernel_form_find(const ferry_kernel_port *port,
                                                unsigned architecture, const unsigned block[3],
                                                bool repeated);

/* What a form is launched with, besides its own block. It needs no initialising. */
typedef struct {
    unsigned grid[3];
    uint64_t words[FERRY_PTX_FORM_WORDS];
    void *pointers[FERRY_PARAMETER_LIMIT + 1];
} ferry_kernel_form_launch;

/* Takes a launch of the port that has passed its checks, and is neither cooperative nor in
 * clusters. False if the form is not valid for it. */
bool ferry_kernel_form_plan(const ferry_kernel_port *port, const ferry_kernel_form *form,
                            const unsigned grid[3], const unsigned block[3], void *const *arguments,
                            ferry_kernel_form_launch *launch);

/* Likewise, but gives the port's form for that architecture that is valid; or NULL. */
const ferry_kernel_form *ferry_kernel_form_choose(const ferry_kernel_port *port,
                                                  unsigned architecture, const unsigned grid[3],
                                                  const unsigned block[3], void *const *arguments,
                                                  ferry_kernel_form_launch *launch);

#endif
