#include "swap/vetting.h"

#include "core/log.h"
#include "image/cubin.h"
#include "image/fatbin.h"
#include "image/inspection.h"
#include "swap/objects.h"
#include "swap/origin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The inspector's answer for all ports, about the kernels of one object. */
typedef struct answer {
    const char *build;
    ferry_text text;
    struct answer *next;
} answer;

static answer *answers; /* guarded by the session's lock */

static bool check_layouts(const ferry_session *session, ferry_record_object object,
                          ferry_original *original)
{
    ferry_fit *fit = &original->fit;
    if (!session->plan.inspector || !original->port->kernel || !fit->unchecked.length) {
        return true;
    }
    answer *known = answers;
    while (known && known->build != object.build) {
        known = known->next;
    }
    if (!known) {
        known = ferry_alloc(1, sizeof *known);
        *known = (answer){.build = object.build, .next = answers};
        answers = known;
        ferry_inspection_ask(&(ferry_inspection){session->plan.inspector, object.path, object.build,
                                                 session->plan.kernel_file, session->plan.ports,
                                                 NULL},
                             &known->text);
    }
    return ferry_inspection_apply(&known->text, original->signature.symbol, fit);
}

typedef struct {
    const char *symbol;
    bool nested;
} nesting;

static ferry_status find_nesting(void *context, bool is_ptx, unsigned architecture,
                                 const ferry_text *code)
{
    (void)architecture;
    nesting *self = context;
    ferry_cubin cubin = {0};
    if (!is_ptx) {
        ferry_cubin_read(code->data, code->length, &cubin);
    }
    for (size_t i = 0; i < cubin.kernel_count; i++) {
        self->nested |=
            cubin.kernels[i].nested && strcmp(cubin.kernels[i].symbol, self->symbol) == 0;
    }
    ferry_cubin_free(&cubin);
    return FERRY_OK;
}

/* Only code that was linked with -rdc can launch kernels. */
static bool check_not_nested(const ferry_origin *origin, ferry_original *original)
{
    nesting search = {original->signature.symbol, false};
    if (origin && origin->relocatable) {
        ferry_fatbin_each(original->signature.name, origin->image, origin->length, find_nesting,
                          &search);
    }
    if (search.nested) {
        ferry_text_add(&original->fit.mismatch, FERRY_NESTED_LAUNCH);
    }
    return !search.nested;
}

/* Returns why the lock file does not vouch for the port, or NULL. */
static const char *doubt(const char *verified, const ferry_original *original)
{
    const char *line = strstr(verified, original->pairing.hex);
    if (!line) {
        return "this kernel file passed with another build of the program, or in another source "
               "file";
    }
    char *listed = ferry_format(",%s,", original->port->name);
    bool found = memmem(line, strcspn(line, "\n"), listed, strlen(listed));
    free(listed);
    return found ? NULL : "it was not among the kernels that passed";
}

static bool check_lock(const ferry_plan *plan, ferry_original *original)
{
    static const char *warned; /* guarded by the session's lock */
    const char *cause = plan->verified ? doubt(plan->verified, original) : NULL;
    if (cause && plan->require_verified) {
        ferry_text_printf(&original->fit.mismatch,
                          "it is not verified: by %s, %s\n  Run ferry verify on this build.",
                          plan->lock, cause);
        return false;
    }
    /* A cause that concerns all ports is told once. */
    if (cause && (cause != warned || ferry_starts_with(cause, "it "))) {
        ferry_warn("%s is not verified: by %s, %s\n  Run ferry verify on this build.",
                   original->port->name, plan->lock, cause);
        warned = cause;
    }
    return true;
}

/* Finds the object that holds the kernel, and hashes all the builds that its code comes from, and
 * the module's place: another module may have another kernel of the same name. */
static ferry_hash pair(ferry_session *session, const ferry_origin *origin,
                       ferry_record_object *object)
{
    ferry_record_object program = ferry_objects_find(session, NULL);
    ferry_record_object holder = ferry_objects_find(session, origin ? origin->loaded_from : NULL);
    *object = holder.path ? holder : program;
    Dl_info where;
    bool placed = origin && origin->loaded_from && dladdr(origin->loaded_from, &where);
    char *builds = ferry_format(
        "%s %s %s %td", program.build, object->build, origin ? origin->hash.hex : "",
        placed ? (const char *)origin->loaded_from - (const char *)where.dli_fbase : 0);
    ferry_hash pairing = ferry_hash_bytes(builds, strlen(builds));
    free(builds);
    return pairing;
}

bool ferry_vetting_pass(ferry_session *session, ferry_handle handle, ferry_original *original)
{
    const ferry_origin *origin = ferry_origin_locate(handle);
    ferry_record_object object;
    original->pairing = pair(session, origin, &object);
    original->object = object.path;
    return check_not_nested(origin, original) && check_layouts(session, object, original) &&
           check_lock(&session->plan, original);
}

bool ferry_vetting_covers(ferry_session *session, ferry_handle handle,
                          const ferry_original *original)
{
    ferry_record_object object;
    ferry_hash pairing = pair(session, ferry_origin_locate(handle), &object);
    return strcmp(pairing.hex, original->pairing.hex) == 0;
}
