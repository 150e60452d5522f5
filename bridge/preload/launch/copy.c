#include "preload/launch/copy.h"

#include "preload/launch/background.h"
#include "preload/launch/forms.h"
#include "preload/pair/library.h"
#include "preload/pair/variables.h"
#include "ptx/rewrite/branches.h"
#include "ptx/rewrite/stores.h"
#include "ptx/rewrite/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    FREE_REGISTERS = 32 /* with which every thread that a GPU can hold runs */
};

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
    const ferry_kernel *kernel = self->original->port->kernel;
    size_t first = ferry_kernel_entry_parameters(kernel) - kernel->variable_count;
    for (size_t i = 0; self->variables && i < kernel->variable_count && !self->table.size; i++) {
        if (ferry_ptx_table_write(ptx, entry, first + i, self->variables[i].size)) {
            self->table = (ferry_preload_table){first + i, self->variables[i].size, 0};
        }
    }
}

static bool find_table(ferry_preload_copy *self, CUfunction function)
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
static bool fill_table(const ferry_preload_table *table, const ferry_site *site,
                       const ferry_call *port)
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
static CUfunction load(ferry_preload_copy *self)
{
    ferry_ptx_group_stores(&self->repeat.text);
    const char *entry = self->original->port->entry;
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
        function = ferry_background_load(self->context, writer.shared.data, self->form.entry, 0);
    }
    ferry_kernel_form_writer_free(&writer);
    return function;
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

void ferry_preload_copy_prepare(ferry_preload_copy *self, const ferry_site *site,
                                const ferry_call *port)
{
    self->original = site->original;
    self->block_threads = (uint64_t)port->block[0] * port->block[1] * port->block[2];
    self->variables = find_variables(site->original->port->kernel, site);
}

void ferry_preload_copy_compile(ferry_preload_copy *self, const ferry_text *file,
                                const atomic_bool *forbidden)
{
    if (!*forbidden && ferry_kernel_form_write_copy(self->original->port, file, &self->repeat) &&
        !*forbidden) {
        CUfunction function = self->chosen ? load_form(self) : load(self);
        if (function && (!self->table.size || find_table(self, function))) {
            self->function = function;
        }
    }
    free(self->repeat.text.data);
    self->repeat.text = (ferry_text){0};
}

bool ferry_preload_copy_launch(ferry_preload_copy *self, const ferry_site *site,
                               const ferry_call *port)
{
    ferry_call unchecked = *port;
    unchecked.function = self->function;
    ferry_kernel_form_launch launch;
    if (!unchecked.function ||
        (self->chosen && !ferry_call_reshape(site->original, &self->form, &launch, &unchecked))) {
        return false;
    }
    if (!fill_table(&self->table, site, port) ||
        site->via->send(site->via, &unchecked) != CUDA_SUCCESS) {
        self->function = NULL;
        return false;
    }
    return true;
}
