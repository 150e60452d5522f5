#include "preload/pair/vetting.h"

#include "base/log.h"
#include "preload/hook/objects.h"
#include "preload/pair/origin.h"
#include "program/binary/code_hash.h"
#include "program/binary/cubin.h"
#include "program/binary/fatbin.h"
#include "program/inspection.h"
#include "program/port_code.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Whether this is the first time that any process of the job has had this to say. Making a link
 * takes one step. */
static bool is_first_in_job(const ferry_session *session, const char *topic)
{
    const ferry_rank *rank = &session->rank;
    char *key = ferry_format(
        "%s %s", rank->world > 1 && *rank->job ? rank->job : session->plan.token, topic);
    char *folder = ferry_format("%s/" FERRY_LOG_CLAIMS, session->plan.records);
    char *claim = ferry_format("%s/warning-%s", folder, ferry_hash_bytes(key, strlen(key)).hex);
    mkdir(folder, 0777);
    bool first = symlink("told", claim) == 0 || (errno != EEXIST && rank->rank <= 0);
    free(claim);
    free(folder);
    free(key);
    return first;
}

/* Ports with the same cause share one warning. */
static bool check_lock(const ferry_session *session, ferry_original *original)
{
    const char *port = original->port->name;
    ferry_text why = {0};
    ferry_plan_action action = ferry_plan_decide(session->plan.decisions, port,
                                                 original->pairing.hex, original->code.hex, &why);
    const char *cause = ferry_text_view(&why);
    if (action == FERRY_PLAN_REFUSE) {
        ferry_text_add(&original->fit.mismatch, cause);
    } else if (action == FERRY_PLAN_WARN && is_first_in_job(session, cause)) {
        ferry_warn("%s: %s", port, cause);
    }
    free(why.data);
    if (action != FERRY_PLAN_REFUSE && original->fit.unchecked.length &&
        is_first_in_job(session, "layout")) {
        ferry_warn("%s: a wrong layout would go unseen. Not checked: %s\n"
                   "  Build the program with -g. ferry scan --kernels checks all ports.",
                   port, original->fit.unchecked.data);
    }
    return action != FERRY_PLAN_REFUSE;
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
    if (origin) {
        original->code =
            ferry_code_hash_linked(origin->image, origin->length, origin->units, handle.symbol);
    }
    if (session->plan.records) {
        original->port_code = ferry_program_port_code(&session->kernels, original->port);
    }
    return check_not_nested(origin, original) && check_layouts(session, object, original) &&
           (!session->plan.decisions || check_lock(session, original));
}

bool ferry_vetting_covers(ferry_session *session, ferry_handle handle,
                          const ferry_original *original)
{
    ferry_record_object object;
    ferry_hash pairing = pair(session, ferry_origin_locate(handle), &object);
    return strcmp(pairing.hex, original->pairing.hex) == 0;
}
