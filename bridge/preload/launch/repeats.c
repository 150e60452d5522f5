#include "preload/launch/repeats.h"

#include "base/hashmap.h"
#include "preload/launch/background.h"
#include "preload/launch/forms.h"
#include "preload/pair/library.h"
#include "preload/pair/variables.h"
#include "ptx/rewrite/branches.h"
#include "ptx/rewrite/repeat.h"
#include "ptx/rewrite/stores.h"
#include "ptx/rewrite/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_THREADS = 2048, /* a smaller launch takes no time anyway */
    FEWEST_LAUNCHES = 8,   /* of that size, before the copy is worth compiling */
    FREE_REGISTERS = 32,   /* with which every thread that a GPU can hold runs */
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

/* A variable that the copy reads from constant memory of its own. */
typedef struct {
    size_t parameter;
    uint64_t size; /* 0 if there is none */
    CUdeviceptr address;
} constant_table;

/* A port, or one of its tuned forms, in one life of one context. */
typedef struct copy {
    ferry_background_task task;
    const ferry_repeats *owner;
    const ferry_preload_context *context;
    unsigned life;
    const ferry_kernel_form *chosen; /* NULL for the plain port */
    ferry_kernel_form form;          /* that one, as it was made from this copy */
    ferry_arena arena;
    const ferry_original *original;
    uint64_t block_threads;  /* of the launch that asked for it */
    ferry_ptx_repeat repeat; /* without its text; read it only once there is a function */
    ferry_range *variables;  /* of that launch; NULL if they were not found */
    constant_table table;
    CUfunction _Atomic function; /* NULL until it is compiled, and if that fails */
    uint64_t launches;
    ferry_hashmap known; /* a key to its known_launch */
    struct copy *next;
} copy;

struct ferry_repeats {
    const ferry_kernel_file *file;
    const ferry_kernel_port *port;
    pthread_mutex_t lock; /* guards the copies */
    copy *copies;
};

ferry_repeats *ferry_repeats_new(const ferry_session *session, const ferry_kernel_port *port)
{
    /* Loading eagerly waits for all running kernels. */
    if (!port->kernel || port->kernel->track != FERRY_TRACK_SAFE || ferry_library_is_eager()) {
        return NULL;
    }
    ferry_repeats *repeats = ferry_alloc(1, sizeof *repeats);
    repeats->file = &session->kernels;
    repeats->port = port;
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

static ferry_needs needs_of(const copy *self, CUfunction function)
{
    ferry_needs needs = {0};
    CUcontext context = self->context->context;
    if (function && ferry_driver.cuCtxPushCurrent(context) == CUDA_SUCCESS) {
        needs = ferry_handle_needs((ferry_handle){.pointer = function});
        ferry_driver.cuCtxPopCurrent(&context);
    }
    return needs;
}

static void write_table(copy *self, ferry_text *ptx, const char *entry)
{
    const ferry_kernel *kernel = self->owner->port->kernel;
    size_t first = ferry_kernel_entry_parameters(kernel) - kernel->variable_count;
    for (size_t i = 0; self->variables && i < kernel->variable_count && !self->table.size; i++) {
        if (ferry_ptx_table_write(ptx, entry, first + i, self->variables[i].size)) {
            self->table = (constant_table){first + i, self->variables[i].size, 0};
        }
    }
}

static bool find_table(copy *self, CUfunction function)
{
    CUcontext context = self->context->context;
    if (ferry_driver.cuCtxPushCurrent(context) != CUDA_SUCCESS) {
        return false;
    }
    CUmodule module;
    bool found =
        !ferry_driver.cuFuncGetModule(&module, function) &&
        !ferry_driver.cuModuleGetGlobal(&self->table.address, NULL, module, FERRY_PTX_TABLE_SYMBOL);
    ferry_driver.cuCtxPopCurrent(&context);
    return found;
}

/* The program may have written the variable since the last launch. It cannot do so while this one
 * runs, so any launches that overlap put the same bytes there. */
static bool fill_table(const constant_table *table, const ferry_site *site, const ferry_call *port)
{
    if (!table->size) {
        return true;
    }
    CUdeviceptr variable;
    memcpy(&variable, port->parameters[table->parameter], sizeof variable);
    return !ferry_driver.cuMemcpyAsync(table->address, variable, table->size,
                                       ferry_route_stream(site->via));
}

/* With a few more registers than the original, fewer threads run at once. So the copy gets no more
 * than that has, if it then needs no more stack. NULL if it would gain nothing. */
static CUfunction load(copy *self)
{
    ferry_ptx_group_stores(&self->repeat.text);
    const char *entry = self->owner->port->entry;
    write_table(self, &self->repeat.text, entry);
    bool branches = ferry_ptx_write_branches(&self->repeat.text);
    const char *ptx = self->repeat.text.data;
    bool differs = self->repeat.drops_checks || self->table.size || branches;
    CUfunction plain = differs ? ferry_background_load(self->context, ptx, entry, 0) : NULL;
    ferry_needs needs = differs ? needs_of(self, plain) : self->original->rust_needs;
    int wanted = (self->original->cpp_needs.registers + 7) / 8 * 8;
    wanted = wanted < FREE_REGISTERS ? FREE_REGISTERS : wanted;
    if (needs.registers <= wanted) {
        return plain;
    }
    CUfunction capped = ferry_background_load(self->context, ptx, entry, wanted);
    if (capped && needs_of(self, capped).stack_bytes <= needs.stack_bytes) {
        return capped;
    }
    return plain && (uint64_t)needs.most_threads < self->block_threads
               ? ferry_background_load(self->context, ptx, entry,
                                       ferry_library_register_limit(self->block_threads))
               : plain;
}

static CUfunction load_form(copy *self)
{
    ferry_kernel_form_writer writer =
        ferry_kernel_form_writer_of_copy(self->owner->port, self->repeat.text.data);
    bool written =
        !ferry_kernel_form_write(&writer, &self->chosen->form, self->chosen->architecture, 0,
                                 &self->arena, &writer.shared, &self->form);
    CUfunction function = NULL;
    if (written) {
        write_table(self, &writer.shared, self->form.entry);
        function = ferry_background_load(self->context, writer.shared.data, self->form.entry, 0);
    }
    ferry_kernel_form_writer_free(&writer);
    return function;
}

/* Loading code waits for every running kernel, and holds up later launches. In one stream no kernel
 * can be waiting for those. */
static void compile(ferry_background_task *task)
{
    copy *self = (copy *)task;
    const ferry_text *text = &self->owner->file->text;
    const char *entry = self->owner->port->entry;
    if (!self->context->several_streams &&
        ferry_ptx_repeat_write(text->data, text->length, entry, &self->repeat) &&
        !self->context->several_streams) {
        CUfunction function = self->chosen ? load_form(self) : load(self);
        if (function && (!self->table.size || find_table(self, function))) {
            self->function = function;
        }
    }
    free(self->repeat.text.data);
    self->repeat.text = (ferry_text){0};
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

static copy *find_copy(ferry_repeats *repeats, const ferry_site *site, const ferry_call *port)
{
    const ferry_preload_context *context = site->context;
    const ferry_kernel_form *chosen = ferry_call_repeated_form(site->original, port);
    copy *found = repeats->copies;
    while (found &&
           (found->context != context || found->life != context->life || found->chosen != chosen)) {
        found = found->next;
    }
    if (!found) {
        found = ferry_alloc(1, sizeof *found);
        *found = (copy){{compile, NULL}, repeats,          context,
                        context->life,   .chosen = chosen, .next = repeats->copies};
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
    for (size_t i = 0; i < self->repeat.input_count && fits; i++) {
        const ferry_ptx_bytes *input = &self->repeat.inputs[i];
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

static ferry_range *find_variables(const ferry_kernel *kernel, const ferry_site *site)
{
    ferry_range *places = ferry_alloc(kernel->variable_count + 1, sizeof *places);
    ferry_text why = {0};
    if (!kernel->variable_count ||
        !ferry_variables_find(kernel, site->call->function, &why, places)) {
        free(places);
        places = NULL;
    }
    free(why.data);
    return places;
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
    copy *self = find_copy(repeats, site, port);
    bool is_wanted = ++self->launches == FEWEST_LAUNCHES;
    if (is_wanted) {
        self->original = site->original;
        self->block_threads = (uint64_t)port->block[0] * port->block[1] * port->block[2];
    }
    ferry_call unchecked = *port;
    unchecked.function = self->function;
    known_launch *known = unchecked.function ? find_launch(self, port, false) : NULL;
    if (known && known->progress == WATCHED && has_happened(known->event)) {
        known->progress = PASSED;
        ferry_driver.cuEventDestroy(known->event);
    }
    bool passed = known && known->progress == PASSED;
    pthread_mutex_unlock(&repeats->lock);
    if (is_wanted) {
        self->variables = find_variables(repeats->port->kernel, site);
        ferry_background_add(site->session, &self->task);
    }
    ferry_kernel_form_launch launch;
    passed = passed && (!self->chosen ||
                        ferry_call_reshape(site->original, &self->form, &launch, &unchecked));
    if (passed && (!fill_table(&self->table, site, port) ||
                   site->via->send(site->via, &unchecked) != CUDA_SUCCESS)) {
        self->function = NULL;
        return false;
    }
    return passed;
}

void ferry_repeats_note(const ferry_site *site, const ferry_call *port)
{
    ferry_repeats *repeats = site->original->repeats;
    if (!is_worthwhile(site, port)) {
        return;
    }
    pthread_mutex_lock(&repeats->lock);
    copy *self = find_copy(repeats, site, port);
    known_launch *known = self->function ? find_launch(self, port, true) : NULL;
    if (known && known->progress == SEEN &&
        (known->event || !ferry_driver.cuEventCreate(&known->event, CU_EVENT_DISABLE_TIMING)) &&
        !ferry_driver.cuEventRecord(known->event, ferry_route_stream(site->via))) {
        known->progress = WATCHED;
    }
    pthread_mutex_unlock(&repeats->lock);
}
