#include "preload/launch/copy.h"

#include "preload/hook/function_attributes.h"
#include "preload/launch/background.h"
#include "preload/launch/forms.h"
#include "preload/pair/library.h"
#include "ptx/rewrite/branches.h"
#include "ptx/rewrite/stores.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_SPILL_BYTES = 16,
    FREE_REGISTERS = 32, /* with which every thread that a GPU can hold runs */
    FEW_REGISTERS = 64   /* up to which each eight cost a good part of those */
};

static int threads_of(const unsigned block[3])
{
    double threads = (double)block[0] * block[1] * block[2];
    return threads < INT_MAX ? (int)threads : INT_MAX;
}

static ferry_needs needs_of(const ferry_preload_copy *self, CUfunction function)
{
    ferry_needs needs = {0};
    CUcontext context = self->context->context;
    if (function && ferry_driver.cuCtxPushCurrent(context) == CUDA_SUCCESS) {
        needs = ferry_handle_needs((ferry_handle){.pointer = function});
        ferry_driver.cuCtxPopCurrent(&context);
    }
    return needs;
}

static void write_table(ferry_preload_copy *self, ferry_text *ptx, const char *entry)
{
    const ferry_preload_table *table = &self->table;
    double threads =
        self->kind == FERRY_COPY_FULLEST ? DBL_MAX : ferry_call_threads(&self->example);
    self->has_table =
        table->part_count &&
        ferry_ptx_table_write(ptx, entry, table->parts, table->part_count, table->size, threads);
}

static bool find_table(ferry_preload_copy *self, CUfunction function)
{
    CUcontext context = self->context->context;
    if (ferry_driver.cuCtxPushCurrent(context) != CUDA_SUCCESS) {
        return false;
    }
    bool found = ferry_preload_table_find(&self->table, function);
    ferry_driver.cuCtxPopCurrent(&context);
    return found;
}

/* With a few more registers than the original, fewer threads run at once. So the copy gets no more
 * than that has, if it then needs no more stack; or else a few less, for a small spill. NULL if it
 * would gain nothing. */
static CUfunction load(ferry_preload_copy *self)
{
    size_t length = self->repeat.text.length;
    ferry_ptx_group_stores(&self->repeat.text);
    bool grouped = self->repeat.text.length != length;
    const char *entry = self->original->port->entry;
    write_table(self, &self->repeat.text, entry);
    bool branches = ferry_ptx_write_branches(&self->repeat.text);
    const char *ptx = self->repeat.text.data;
    bool differs = self->repeat.drops_checks || self->has_table || branches;
    if (self->kind == FERRY_COPY_FULLEST) {
        /* Another launch may be larger, or have a proof that makes a copy worthwhile. */
        if (!self->has_table && (differs || !grouped)) {
            return NULL;
        }
        differs = true;
    }
    CUfunction plain = differs ? ferry_background_load(self->context, ptx, entry, 0) : NULL;
    ferry_needs needs = differs ? needs_of(self, plain) : self->original->rust_needs;
    int wanted = (self->original->cpp_needs.registers + 7) / 8 * 8;
    wanted = wanted < FREE_REGISTERS ? FREE_REGISTERS : wanted;
    if (needs.registers <= wanted) {
        return plain;
    }
    const int caps[] = {wanted, (needs.registers - 1) / 8 * 8};
    for (size_t i = 0; i < (caps[1] > wanted && caps[1] <= FEW_REGISTERS ? 2U : 1U); i++) {
        CUfunction capped = ferry_background_load(self->context, ptx, entry, caps[i]);
        int spill = i ? SMALL_SPILL_BYTES : 0;
        if (capped && needs_of(self, capped).stack_bytes <= needs.stack_bytes + spill) {
            return capped;
        }
    }
    int threads = threads_of(self->example.block);
    return plain && needs.most_threads < threads
               ? ferry_background_load(self->context, ptx, entry,
                                       ferry_library_register_limit((uint64_t)threads))
               : plain;
}

static CUfunction load_form(ferry_preload_copy *self)
{
    ferry_kernel_form_writer writer =
        ferry_kernel_form_writer_of_copy(self->original->port, self->repeat.text.data);
    bool written =
        !ferry_kernel_form_write(&writer, &self->chosen->form, self->chosen->architecture, 0,
                                 &self->arena, &writer.shared, &self->form);
    CUfunction function = NULL;
    if (written) {
        write_table(self, &writer.shared, self->form.entry);
    }
    if (written && (self->has_table || self->kind != FERRY_COPY_FULLEST)) {
        function = ferry_background_load(self->context, writer.shared.data, self->form.entry, 0);
    }
    ferry_kernel_form_writer_free(&writer);
    return function;
}

void ferry_preload_copy_prepare(ferry_preload_copy *self, const ferry_site *site,
                                const ferry_call *port)
{
    self->original = site->original;
    self->example = *port;
    const ferry_kernel_port *own = site->original->port;
    ferry_layout layout;
    ferry_handle_layout((ferry_handle){site->original->loaded, true, own->entry},
                        own->parameter_count, &layout);
    if (layout.count != own->parameter_count ||
        !ferry_call_keep_arguments(&self->example, &layout, &self->arena)) {
        self->example.parameters = NULL;
    }
    free(layout.slots);
    if (self->kind != FERRY_COPY_NO_TABLE) {
        self->table = ferry_preload_table_choose(site);
    }
}

static ferry_ptx_launch launch_of(const ferry_call *call)
{
    return (ferry_ptx_launch){call->grid, call->block, call->shared, call->parameters};
}

bool ferry_preload_copy_compile(ferry_preload_copy *self, const ferry_text *file,
                                const atomic_bool *forbidden)
{
    ferry_ptx_launch example = launch_of(&self->example);
    bool written = !*forbidden &&
                   ferry_kernel_form_write_copy(
                       self->original->port, file,
                       self->kind != FERRY_COPY_UNPROVED && example.parameters ? &example : NULL,
                       &self->repeat);
    if (*forbidden) {
        ferry_ptx_repeat_free(&self->repeat);
        self->repeat = (ferry_ptx_repeat){0};
        return false;
    }
    CUfunction function = !written ? NULL : self->chosen ? load_form(self) : load(self);
    if (function && (!self->has_table || find_table(self, function))) {
        self->most_threads = needs_of(self, function).most_threads;
        self->function = function;
    }
    free(self->repeat.text.data);
    self->repeat.text = (ferry_text){0};
    return true;
}

ferry_ptx_repeat_use ferry_preload_copy_admits(const ferry_preload_copy *self,
                                               const ferry_call *port)
{
    ferry_ptx_launch launch = launch_of(port);
    return ferry_ptx_repeat_admits(&self->repeat, &launch);
}

bool ferry_preload_copy_use(ferry_preload_copy *self, const ferry_site *site,
                            ferry_kernel_form_launch *form, ferry_call *port)
{
    CUfunction function = self->function;
    if (!function ||
        threads_of(self->chosen ? self->form.form.block : port->block) > self->most_threads ||
        (self->chosen && !ferry_call_reshape(site->original, &self->form, form, port))) {
        return false;
    }
    ferry_function_attributes_refresh(site->call->function, function, &self->attributes_copied);
    port->function = function;
    return true;
}

/* Another stream could put an old value there after this one has put the new. A shadow waits for
 * all of them. */
static bool may_fill_table(ferry_preload_copy *self, const ferry_site *site)
{
    const void *own = ferry_route_stream_identity(ferry_route_stream(site->via));
    return !self->table.address || site->session->plan.shadowing ||
           ferry_route_is_first(own, &self->table_stream);
}

bool ferry_preload_copy_launch(ferry_preload_copy *self, const ferry_site *site,
                               const ferry_call *port)
{
    ferry_call unchecked = *port;
    ferry_kernel_form_launch form;
    if (!may_fill_table(self, site) || !ferry_preload_copy_use(self, site, &form, &unchecked)) {
        return false;
    }
    if (!ferry_preload_table_fill(&self->table, site, port) ||
        site->via->send(site->via, &unchecked) != CUDA_SUCCESS) {
        self->function = NULL;
        return false;
    }
    return true;
}
