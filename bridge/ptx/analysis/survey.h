/* What a kernel and the functions that it calls are made of, as far as that decides how their
 * stores can be observed. */
#ifndef FERRY_PTX_ANALYSIS_SURVEY_H
#define FERRY_PTX_ANALYSIS_SURVEY_H

#include "ptx/module.h"

typedef struct {
    const ferry_ptx_module *module;
    const ferry_ptx_function *kernel; /* NULL if the module has none of that name */
    uint32_t *functions;              /* the kernel, and then all that it can call */
    size_t function_count;
    uint32_t *variables; /* all that those name */
    size_t variable_count;

    char *obstacle; /* why its stores cannot be instrumented; or NULL */
    bool prints;
    bool reads;       /* memory that may be global */
    bool maps_shared; /* it can reach the shared memory of its cluster's other blocks */
    bool syncs_grid;  /* through the workspace that the driver gives a cooperative launch */
    bool fusable;     /* ptxas chooses how some of its arithmetic rounds */
    bool racy;        /* it uses a value that depends on the order in which threads run */
    bool takes_turns; /* it uses what an atomic gives back, other than at a grid barrier */
    bool sums_floats; /* atomically, so that their order shows in the last bits */
    bool oblivious;   /* where it writes follows from the launch's parameters and shape alone */
    bool repeatable;  /* barring a data race, a twin writes to the same places as it */
} ferry_ptx_survey;

ferry_ptx_survey ferry_ptx_survey_of(const ferry_ptx_module *module, const char *kernel);
void ferry_ptx_survey_free(ferry_ptx_survey *survey);

/* Whether the kernel is sure to write just where its twin does. Only safe code is known to have no
 * data race. */
static inline bool ferry_ptx_survey_writes_alike(const ferry_ptx_survey *survey, bool is_safe)
{
    return survey->oblivious || (survey->repeatable && is_safe);
}

#endif
