/* Runs the passes that make a form. */
#include "ptx/forms/draft.h"

#include <stdlib.h>
#include <string.h>

void ferry_ptx_form_isolate(const char *text, const ferry_ptx_module *module, const char *kernel,
                            ferry_text *isolated)
{
    ferry_ptx_edits edits = {0};
    for (size_t i = 0; i < module->function_count; i++) {
        if (module->functions[i].kernel && strcmp(module->functions[i].name, kernel) != 0) {
            ferry_ptx_replace(&edits, module->functions[i].span);
        }
    }
    ferry_ptx_edits_apply(&edits, text, strlen(text), isolated);
}

/* The form's block and its cap on registers take the place of the kernel's launch bounds. */
static void write_head(ferry_ptx_draft *draft, const char *name, size_t words)
{
    const ferry_ptx_function *kernel = draft->kernel;
    const ferry_ptx_form *form = draft->form;
    ferry_text *out =
        ferry_ptx_replace(&draft->edits, (ferry_ptx_span){kernel->head.start, kernel->body.start});
    ferry_text_printf(out, " %s(\n", name);
    for (size_t i = 0; i < kernel->slot_count; i++) {
        ferry_text_printf(out, "\t%.*s,\n",
                          FERRY_PTX_SPAN(draft->text.data, kernel->slots[i].span));
    }
    ferry_text_printf(out, "\t.param .align 8 .b8 " FERRY_PTX_DRAFT_WORDS "[%zu]\n)\n", 8 * words);
    if (form->registers) {
        ferry_text_printf(out, ".maxnreg %u", form->registers);
    } else {
        ferry_text_printf(out, ".maxntid %u, %u, %u", form->block[0], form->block[1],
                          form->block[2]);
    }
}

/* Later passes put code anywhere, so no register may be known only inside some braces. No jump may
 * lead past the last instruction either. */
static void flatten_scopes(ferry_ptx_draft *draft)
{
    const ferry_ptx_function *kernel = draft->kernel;
    const char **names = FERRY_PTX_DRAFT_ARRAY(draft, kernel->register_count, const char *);
    for (uint32_t i = 0; i < kernel->register_count; i++) {
        const ferry_ptx_draft_register *known = &draft->registers[i];
        names[i] = known->written ? ferry_ptx_draft_temporary(draft, known->bits) : NULL;
    }
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        ferry_ptx_draft_copy(draft, at, (ferry_ptx_draft_names){names, names, NULL},
                             ferry_ptx_replace(&draft->edits, at->span));
    }
    ferry_text_add(ferry_ptx_draft_insert(draft, kernel->body.end - 1), "\tret;\n");
}

/* New code goes before the first instruction, which nothing may then jump to. */
static bool starts_plainly(const ferry_ptx_draft *draft)
{
    return draft->normal[0] && !draft->flow.nodes[0].predecessor_count;
}

static bool run_passes(ferry_ptx_draft *draft, const char *name, ferry_text *recipe)
{
    if (!ferry_ptx_draft_revise(draft) || !starts_plainly(draft)) {
        return false;
    }
    write_head(draft, name, ferry_ptx_draft_use_host_values(draft, recipe));
    ferry_ptx_draft_renumber_threads(draft);
    if (!ferry_ptx_draft_revise(draft)) {
        return false;
    }
    flatten_scopes(draft);
    if (!ferry_ptx_draft_revise(draft) || !ferry_ptx_draft_place_threads(draft) ||
        !ferry_ptx_draft_revise(draft)) {
        return false;
    }
    if (draft->form->unroll) {
        ferry_ptx_draft_load_ahead(draft);
    }
    return ferry_ptx_draft_revise(draft);
}

bool ferry_ptx_form_write(const char *isolated, ferry_ptx_apart apart, const ferry_ptx_form *form,
                          const char *name, ferry_text *definition, ferry_text *recipe)
{
    ferry_ptx_draft draft = {.form = form, .apart = apart};
    ferry_text steps = {0};
    ferry_text_add(&draft.text, isolated);
    bool written = run_passes(&draft, name, &steps);
    if (written) {
        ferry_text_printf(definition, "%.*s\n",
                          FERRY_PTX_SPAN(draft.text.data, draft.kernel->span));
        ferry_text_add(recipe, ferry_text_view(&steps));
    }
    free(steps.data);
    ferry_ptx_draft_free(&draft);
    return written;
}
