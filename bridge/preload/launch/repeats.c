#include "preload/launch/repeats.h"

#include "base/hashmap.h"
#include "preload/launch/background.h"
#include "preload/launch/forms.h"
#include "preload/pair/library.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_THREADS = 2048, /* a smaller launch takes no time anyway */
    FEWEST_LAUNCHES = 8,   /* of that size, before the copy is worth compiling */
    MOST_KEYS = 4096,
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
    uint64_t launches;
    ferry_hashmap known; /* a key to its known_launch */
    struct copy *next;
} copy;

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

void ferry_repeats_note_stream(ferry_preload_context *context, CUstream stream)
{
    if (!context) {
        return;
    }
    const void *own = stream == CU_STREAM_PER_THREAD ? (void *)pthread_self() : (void *)stream;
    const void *first = atomic_load_explicit(&context->first_stream, memory_order_relaxed);
    if (!first && atomic_compare_exchange_strong(&context->first_stream, &first, own)) {
        return;
    }
    if (first != own) {
        atomic_store_explicit(&context->several_streams, true, memory_order_relaxed);
    }
}

/* Loading code waits for every running kernel, and holds up later launches. In one stream no kernel
 * can be waiting for those. */
static void compile(ferry_background_task *task)
{
    copy *self = (copy *)task;
    ferry_preload_copy_compile(&self->code, &self->owner->file->text,
                               &self->code.context->several_streams);
}

static bool is_worthwhile(const ferry_site *site, const ferry_call *port)
{
    double threads = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        threads *= (double)port->grid[axis] * port->block[axis];
    }
    /* Only if a panic ends the context does the end of a launch show that it had none. */
    return threads >= FEWEST_THREADS && site->context && !site->context->survives;
}

static copy *find_copy(const ferry_site *site, const ferry_kernel_form *chosen)
{
    ferry_repeats *repeats = site->original->repeats;
    const ferry_preload_context *context = site->context;
    copy *found = repeats->copies;
    while (found && (found->code.context != context || found->life != context->life ||
                     found->code.chosen != chosen)) {
        found = found->next;
    }
    if (!found) {
        found = ferry_alloc(1, sizeof *found);
        *found = (copy){{compile, NULL},
                        repeats,
                        context->life,
                        {context, .chosen = chosen},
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

/* NULL for a launch that is new, which may then be entered. */
static known_launch *find_launch(copy *self, const ferry_call *port, bool enter)
{
    key wanted;
    wanted.length = 0;
    bool fits = add_to_key(&wanted, port->grid, sizeof port->grid) &&
                add_to_key(&wanted, port->block, sizeof port->block) &&
                add_to_key(&wanted, &port->shared, sizeof port->shared);
    for (size_t i = 0; i < self->code.repeat.input_count && fits; i++) {
        const ferry_ptx_bytes *input = &self->code.repeat.inputs[i];
        fits = add_to_key(&wanted, (char *)port->parameters[input->parameter] + input->offset,
                          input->size);
    }
    known_launch *known =
        fits ? ferry_hashmap_find(&self->known, wanted.bytes, wanted.length) : NULL;
    if (fits && !known && enter && self->known.count < MOST_KEYS) {
        ferry_hashmap_enter(&self->known, wanted.bytes, wanted.length, sizeof *known);
    }
    return known;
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

bool ferry_repeats_launch(const ferry_site *site, const ferry_call *port)
{
    ferry_repeats *repeats = site->original->repeats;
    if (!is_worthwhile(site, port)) {
        return false;
    }
    pthread_mutex_lock(&repeats->lock);
    copy *self = find_copy(site, ferry_call_repeated_form(site->original, port));
    bool is_wanted = ++self->launches == FEWEST_LAUNCHES;
    known_launch *known = self->code.function ? find_launch(self, port, false) : NULL;
    if (known && known->progress == WATCHED && has_happened(known->event)) {
        known->progress = PASSED;
        ferry_driver.cuEventDestroy(known->event);
    }
    bool passed = known && known->progress == PASSED;
    pthread_mutex_unlock(&repeats->lock);
    if (is_wanted) {
        ferry_preload_copy_prepare(&self->code, site, port);
        ferry_background_add(site->session, &self->task);
    }
    return passed && ferry_preload_copy_launch(&self->code, site, port);
}

void ferry_repeats_note(const ferry_site *site, const ferry_call *port)
{
    ferry_repeats *repeats = site->original->repeats;
    if (!is_worthwhile(site, port)) {
        return;
    }
    pthread_mutex_lock(&repeats->lock);
    copy *self = find_copy(site, ferry_call_repeated_form(site->original, port));
    known_launch *known = self->code.function ? find_launch(self, port, true) : NULL;
    if (known && known->progress == SEEN &&
        (known->event || !ferry_driver.cuEventCreate(&known->event, CU_EVENT_DISABLE_TIMING)) &&
        !ferry_driver.cuEventRecord(known->event, ferry_route_stream(site->via))) {
        known->progress = WATCHED;
    }
    pthread_mutex_unlock(&repeats->lock);
}

ferry_preload_copy *ferry_repeats_compile_now(const ferry_site *site, const ferry_call *port,
                                              const ferry_kernel_form *chosen)
{
    static const atomic_bool never = false;
    copy *self = find_copy(site, chosen);
    if (++self->launches == 1) {
        ferry_preload_copy_prepare(&self->code, site, port);
        ferry_preload_copy_compile(&self->code, &self->owner->file->text, &never);
    }
    return self->code.function ? &self->code : NULL;
}
