/* Launching a form. */
#include "base/system/float_mode.h"
#include "kernel/forms.h"

#include <string.h>

const ferry_kernel_form *ferry_kernel_form_find(const ferry_kernel_port *port,
                                                unsigned architecture, const unsigned block[3],
                                                bool repeated)
{
    for (size_t i = 0; i < port->form_count; i++) {
        const ferry_ptx_form *form = &port->forms[i].form;
        if (port->forms[i].architecture == architecture && form->repeated == repeated &&
            memcmp(block, form->launched, sizeof form->launched) == 0) {
            return &port->forms[i];
        }
    }
    return NULL;
}

bool ferry_kernel_form_plan(const ferry_kernel_port *port, const ferry_kernel_form *form,
                            const unsigned grid[3], const unsigned block[3], void *const *arguments,
                            ferry_kernel_form_launch *launch)
{
    if (memcmp(block, form->form.launched, sizeof form->form.launched) != 0 ||
        !ferry_ptx_form_grid(&form->form, grid, launch->grid)) {
        return false;
    }
    for (int axis = 0; axis < 3; axis++) {
        launch->words[axis] = grid[axis];
    }
    memcpy(launch->pointers, arguments, port->parameter_count * sizeof *arguments);
    launch->pointers[port->parameter_count] = launch->words;
    FERRY_DEFAULT_FLOAT_MODE;
    return ferry_ptx_recipe_run(&form->recipe, arguments, launch->words);
}

const ferry_kernel_form *ferry_kernel_form_choose(const ferry_kernel_port *port,
                                                  unsigned architecture, const unsigned grid[3],
                                                  const unsigned block[3], void *const *arguments,
                                                  ferry_kernel_form_launch *launch)
{
    const ferry_kernel_form *form = ferry_kernel_form_find(port, architecture, block, false);
    return form && ferry_kernel_form_plan(port, form, grid, block, arguments, launch) ? form : NULL;
}
