#include "preload/launch/table.h"

#include "preload/pair/variables.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_TABLE = 4096 /* bytes */
};

/* The variables from `start` on that are in its allocation, and near enough. One that the port
 * writes is never read from the table, and a shadow moves it away from the others. */
static ferry_preload_table gather(const ferry_kernel *kernel, const ferry_range *places,
                                  ferry_range start)
{
    ferry_range allocation = start;
    ferry_call_find_allocation(NULL, start.start, &allocation);
    uint64_t room = allocation.start + allocation.size - start.start;
    room = room < LARGEST_TABLE ? room : LARGEST_TABLE;
    size_t first = ferry_kernel_entry_parameters(kernel) - kernel->variable_count;
    ferry_preload_table table = {0};
    for (size_t i = 0; i < kernel->variable_count; i++) {
        uint64_t offset = places[i].start - start.start;
        if (!kernel->variables[i].written && offset < room && places[i].size <= room - offset) {
            *FERRY_APPEND(table.parts, table.part_count) =
                (ferry_ptx_table_part){first + i, offset, places[i].size};
            table.size =
                offset + places[i].size > table.size ? offset + places[i].size : table.size;
        }
    }
    return table;
}

static uint64_t bytes_used(const ferry_preload_table *table)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < table->part_count; i++) {
        bytes += table->parts[i].size;
    }
    return bytes;
}

ferry_preload_table ferry_preload_table_choose(const ferry_site *site)
{
    const ferry_kernel *kernel = site->original->port->kernel;
    ferry_range *places = ferry_alloc(kernel->variable_count + 1, sizeof *places);
    ferry_text why = {0};
    bool found =
        kernel->variable_count && ferry_variables_find(kernel, site->call->function, &why, places);
    ferry_preload_table best = {0};
    for (size_t i = 0; found && i < kernel->variable_count; i++) {
        if (kernel->variables[i].written) {
            continue;
        }
        ferry_preload_table own = gather(kernel, places, places[i]);
        bool is_better = bytes_used(&own) > bytes_used(&best);
        free(is_better ? best.parts : own.parts);
        best = is_better ? own : best;
    }
    free(why.data);
    free(places);
    return best;
}

bool ferry_preload_table_find(ferry_preload_table *table, CUfunction function)
{
    CUmodule module;
    return !ferry_driver.cuFuncGetModule(&module, function) &&
           !ferry_driver.cuModuleGetGlobal(&table->address, NULL, module, FERRY_PTX_TABLE_SYMBOL);
}

/* The program may have written the variables since the last launch. */
bool ferry_preload_table_fill(const ferry_preload_table *table, const ferry_site *site,
                              const ferry_call *port)
{
    CUdeviceptr start = 0;
    for (size_t i = 0; table->address && i < table->part_count; i++) {
        CUdeviceptr variable;
        memcpy(&variable, port->parameters[table->parts[i].parameter], sizeof variable);
        /* A module that is loaded again may have them in another order. */
        if (i && variable - table->parts[i].offset != start) {
            return false;
        }
        start = variable - table->parts[i].offset;
    }
    return !table->address || !ferry_driver.cuMemcpyAsync(table->address, start, table->size,
                                                          ferry_route_stream(site->via));
}
