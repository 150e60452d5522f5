#include "preload/launch/repeats.h"

#include "base/hashmap.h"
#include "base/system/float_mode.h"
#include "preload/hook/hooks.h"
#include "preload/launch/background.h"
#include "preload/launch/forms.h"
#include "preload/pair/library.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_LAUNCHES = 8, /* that are large enough, before the copy is worth compiling */
    MOST_KEYS = 4096,
    MOST_PROOFS = 256,             /* of launches that may take less time than their proof */
    FEWEST_NODE_THREADS = 1 << 17, /* for which a graph waits for the compiler */
    LONG_LAUNCH_THREADS = 1 << 24, /* which take longer than a proof does */
    KEY_BYTES = 1024
};

/* All that decides the dropped checks: the launch's shape, and some bytes of its parameters. */
typedef struct {
    size_t length;
    unsigned char bytes[KEY_BYTES];
} key;

/* A launch gets an event only the second time, so that those which never recur cost little. */
typedef enum {
    SEEN,
    WATCHED, /* its event follows a launch that had all its checks */
    PASSED
} progress;

typedef struct {
    progress progress;
    CUevent event;
} known_launch;

/* A port, or one of its tuned forms, in one life of one context. */
typedef struct copy {
    ferry_background_task task;
    const ferry_repeats *owner;
    unsigned life;
    ferry_preload_copy code;
    uint64_t launches;    /* it has been asked for once there are FEWEST_LAUNCHES */
    ferry_hashmap known;  /* a key to its known_launch */
    ferry_hashmap proofs; /* a key to its ferry_ptx_repeat_use */
    struct copy *next;
    struct copy *next_put_off;
} copy;

static copy *_Atomic put_off_copies; /* of all ports */

struct ferry_repeats {
    const ferry_kernel_file *file;
    pthread_mutex_t lock; /* guards the copies */
    copy *copies;
};

ferry_repeats *ferry_repeats_new(const ferry_session *session, const ferry_kernel_port *port)
{
    /* Loading eagerly waits for all running kernels, which only a shadow does anyway. */
    if (!ferry_kernel_form_may_copy(port) ||
        (!session->plan.shadowing && ferry_library_is_eager())) {
        return NULL;
    }
    ferry_repeats *repeats = ferry_alloc(1, sizeof *repeats);
    repeats->file = &session->kernels;
    pthread_mutex_init(&repeats->lock, NULL);
    return repeats;
}

static void note_one_of(const void *own, const void *_Atomic *first, atomic_bool *several)
{
    if (!ferry_route_is_first(own, first)) {
        atomic_store_explicit(several, true, memory_order_relaxed);
    }
}

void ferry_repeats_note_stream(ferry_preload_context *context, CUstream stream)
{
    if (context) {
        note_one_of(ferry_route_stream_identity(stream), &context->first_stream,
                    &context->several_streams);
        note_one_of((void *)pthread_self(), &context->first_thread, &context->several_threads);
    }
}

static void put_off(copy *self)
{
    self->next_put_off = put_off_copies;
    while (!atomic_compare_exchange_weak(&put_off_copies, &self->next_put_off, self)) {
    }
}

/* Loading code waits for every running kernel, and holds up later launches. In one stream no kernel
 * can be waiting for those. With several, the copy waits until the context is idle. */
static void compile(ferry_background_task *task)
{
    copy *self = (copy *)task;
    if (!ferry_preload_copy_compile(&self->code, &self->owner->file->text,
                                    &self->code.context->several_streams)) {
        put_off(self);
    }
}

static void compile_here(copy *self, const atomic_bool *forbidden)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (!ferry_preload_copy_compile(&self->code, &self->owner->file->text, forbidden) &&
        !self->code.context->several_threads) {
        put_off(self);
    }
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
}

/* The context, or the current one, is idle. It stays so while the only thread that launches in it
 * is here. */
static void compile_put_off(CUcontext context)
{
    if (!atomic_load_explicit(&put_off_copies, memory_order_relaxed) || !ferry_session_current) {
        return;
    }
    if (!context) {
        ferry_driver.cuCtxGetCurrent(&context);
    }
    FERRY_DEFAULT_FLOAT_MODE;
    for (copy *next = atomic_exchange(&put_off_copies, NULL); next;) {
        copy *self = next;
        next = self->next_put_off;
        const ferry_preload_context *own = self->code.context;
        if (self->life != own->life || own->several_threads) {
            continue;
        }
        if (own->context == context && own->first_thread == (void *)pthread_self()) {
            compile_here(self, &own->several_threads);
        } else {
            put_off(self);
        }
    }
}

CUresult ferry_on_wait_for_current(ferry_next next, FERRY_WORDS)
{
    CUresult result = ferry_on_wait(next, a, b, c, d, e, f);
    if (result == CUDA_SUCCESS) {
        compile_put_off(NULL);
    }
    return result;
}

CUresult ferry_on_wait_for_context(ferry_next next, FERRY_WORDS)
{
    CUresult result = ferry_on_wait(next, a, b, c, d, e, f);
    if (result == CUDA_SUCCESS) {
        compile_put_off((CUcontext)a);
    }
    return result;
}

static bool is_worthwhile(const ferry_site *site, const ferry_call *port)
{
    /* Only if a panic ends the context does the end of a launch show that it had none. */
    return ferry_call_threads(port) >= FERRY_REPEATS_FEWEST_THREADS && site->context &&
           !site->context->survives;
}

static copy *find_copy(const ferry_site *site, const ferry_kernel_form *chosen,
                       ferry_preload_copy_kind kind)
{
    ferry_repeats *repeats = site->original->repeats;
    const ferry_preload_context *context = site->context;
    copy *found = repeats->copies;
    while (found && (found->code.context != context || found->life != context->life ||
                     found->code.chosen != chosen || found->code.kind != kind)) {
        found = found->next;
    }
    if (!found) {
        found = ferry_alloc(1, sizeof *found);
        *found = (copy){{compile, NULL},
                        repeats,
                        context->life,
                        {context, chosen, .kind = kind},
                        .next = repeats->copies};
        repeats->copies = found;
    }
    return found;
}

static bool add_to_key(key *to, const void *bytes, size_t size)
{
    bool fits = size <= KEY_BYTES - to->length;
    if (fits) {
        memcpy(to->bytes + to->length, bytes, size);
        to->length += size;
    }
    return fits;
}

/* False if it is too long. */
static bool make_key(const ferry_ptx_repeat_checks *checks, const ferry_call *port, key *made)
{
    made->length = 0;
    bool fits = add_to_key(made, port->grid, sizeof port->grid) &&
                add_to_key(made, port->block, sizeof port->block) &&
                add_to_key(made, &port->shared, sizeof port->shared);
    for (size_t i = 0; i < checks->input_count && fits; i++) {
        const ferry_ptx_bytes *input = &checks->inputs[i];
        fits = add_to_key(made, (char *)port->parameters[input->parameter] + input->offset,
                          input->size);
    }
    return fits;
}

/* NULL for a launch that is new, which may then be entered. */
static known_launch *find_launch(copy *self, const ferry_call *port, bool enter)
{
    key wanted;
    bool fits = make_key(&self->code.repeat.decided, port, &wanted);
    known_launch *known =
        fits ? ferry_hashmap_find(&self->known, wanted.bytes, wanted.length) : NULL;
    if (fits && !known && enter && self->known.count < MOST_KEYS) {
        ferry_hashmap_enter(&self->known, wanted.bytes, wanted.length, sizeof *known);
    }
    return known;
}

static ferry_ptx_repeat_use prove(copy *self, const ferry_call *port)
{
    key wanted;
    bool fits = make_key(&self->code.repeat.proved, port, &wanted);
    ferry_ptx_repeat_use *kept =
        fits ? ferry_hashmap_find(&self->proofs, wanted.bytes, wanted.length) : NULL;
    if (kept) {
        return *kept;
    }
    if (fits && self->proofs.count < MOST_PROOFS) {
        kept = ferry_hashmap_enter(&self->proofs, wanted.bytes, wanted.length, sizeof *kept);
        return *kept = ferry_preload_copy_admits(&self->code, port);
    }
    return ferry_call_threads(port) >= LONG_LAUNCH_THREADS
               ? ferry_preload_copy_admits(&self->code, port)
               : FERRY_PTX_REPEAT_NEVER;
}

/* A query would otherwise spoil another thread's capture of a graph. */
static bool has_happened(CUevent event)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    CUresult result = ferry_driver.cuEventQuery(event);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return result == CUDA_SUCCESS;
}

static bool has_passed(copy *self, const ferry_call *port)
{
    known_launch *known = find_launch(self, port, false);
    if (known && known->progress == WATCHED && has_happened(known->event)) {
        known->progress = PASSED;
        ferry_driver.cuEventDestroy(known->event);
    }
    return known && known->progress == PASSED;
}

/* The copy that may run the launch once it is compiled; or NULL. */
static copy *choose_copy(const ferry_site *site, const ferry_call *port, copy *first)
{
    bool passed = has_passed(first, port);
    if (passed && !first->code.repeat.proved.count) {
        return first;
    }
    if (!passed && ferry_call_threads(port) < LONG_LAUNCH_THREADS) {
        return NULL;
    }
    ferry_ptx_repeat_use use = prove(first, port);
    if (use == FERRY_PTX_REPEAT_AT_ONCE || (use == FERRY_PTX_REPEAT_ONCE_PASSED && passed)) {
        return first;
    }
    return passed ? find_copy(site, first->code.chosen, FERRY_COPY_UNPROVED) : NULL;
}

bool ferry_repeats_launch(const ferry_site *site, const ferry_call *port)
{
    ferry_repeats *repeats = site->original->repeats;
    if (!is_worthwhile(site, port)) {
        return false;
    }
    pthread_mutex_lock(&repeats->lock);
    copy *self = find_copy(site, ferry_call_repeated_form(site->original, port), FERRY_COPY_PROVED);
    bool is_ready = self->code.function;
    self = is_ready ? choose_copy(site, port, self) : self;
    bool is_wanted = self && ++self->launches == FEWEST_LAUNCHES;
    pthread_mutex_unlock(&repeats->lock);
    if (is_wanted) {
        ferry_preload_copy_prepare(&self->code, site, port);
        ferry_background_add(site->session, &self->task);
    }
    return is_ready && self && ferry_preload_copy_launch(&self->code, site, port);
}

void ferry_repeats_note(const ferry_site *site, const ferry_call *port)
{
    ferry_repeats *repeats = site->original->repeats;
    if (!is_worthwhile(site, port)) {
        return;
    }
    pthread_mutex_lock(&repeats->lock);
    copy *self = find_copy(site, ferry_call_repeated_form(site->original, port), FERRY_COPY_PROVED);
    known_launch *known = self->code.function ? find_launch(self, port, true) : NULL;
    if (known && known->progress == SEEN &&
        (known->event || !ferry_driver.cuEventCreate(&known->event, CU_EVENT_DISABLE_TIMING)) &&
        !ferry_driver.cuEventRecord(known->event, ferry_route_stream(site->via))) {
        known->progress = WATCHED;
    }
    pthread_mutex_unlock(&repeats->lock);
}

/* Compiles the copy in this thread, unless that has been asked for before. */
static copy *get_compiled(const ferry_site *site, const ferry_call *port,
                          const ferry_kernel_form *chosen, ferry_preload_copy_kind kind,
                          const atomic_bool *forbidden)
{
    ferry_repeats *repeats = site->original->repeats;
    pthread_mutex_lock(&repeats->lock);
    copy *self = find_copy(site, chosen, kind);
    bool is_wanted = self->launches < FEWEST_LAUNCHES;
    self->launches += FEWEST_LAUNCHES;
    pthread_mutex_unlock(&repeats->lock);
    if (is_wanted) {
        ferry_preload_copy_prepare(&self->code, site, port);
        compile_here(self, forbidden);
    }
    return self;
}

bool ferry_repeats_take_node(const ferry_site *site, ferry_kernel_form_launch *form,
                             ferry_call *port)
{
    ferry_repeats *repeats = site->original->repeats;
    if (!is_worthwhile(site, port) || ferry_call_threads(port) < FEWEST_NODE_THREADS) {
        return false;
    }
    bool has_variables = site->original->port->kernel->variable_count;
    copy *self = get_compiled(site, port, ferry_call_repeated_form(site->original, port),
                              has_variables ? FERRY_COPY_NO_TABLE : FERRY_COPY_PROVED,
                              &site->context->several_streams);
    pthread_mutex_lock(&repeats->lock);
    bool admits = self->code.function && prove(self, port) == FERRY_PTX_REPEAT_AT_ONCE;
    pthread_mutex_unlock(&repeats->lock);
    return admits && ferry_preload_copy_use(&self->code, site, form, port);
}

ferry_preload_copy *ferry_repeats_compile_now(const ferry_site *site, const ferry_call *port,
                                              const ferry_kernel_form *chosen,
                                              ferry_preload_copy_kind kind)
{
    static const atomic_bool never = false;
    copy *self = get_compiled(site, port, chosen, kind, &never);
    return self->code.function ? &self->code : NULL;
}
