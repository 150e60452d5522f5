/* --check: accesses outside their memory, and reads of what was never written. */
#include "cpu/machine/check/check.h"

#include <stdlib.h>
#include <string.h>

/* How far from an allocation an address is still described by it. */
enum {
    NEARBY = 1 << 20
};

/* Beside 0 and 1, the flag of a shared byte that an asynchronous copy has yet to write. */
enum {
    IN_FLIGHT = 2
};

/* A variable or an allocation. */
typedef struct {
    uint64_t start;
    uint64_t size;
    const char *kind;
    const char *name;
} object;

const char *ferry_use_name(ferry_use use)
{
    return use == FERRY_READ ? "read" : use == FERRY_WRITE ? "write" : "atomic update";
}

static uint64_t distance(object from, uint64_t address)
{
    return address < from.start               ? from.start - address
           : address - from.start < from.size ? 0
                                              : address - from.start - from.size + 1;
}

static object nearest_shared(const ferry_run *run, uint64_t address)
{
    const ferry_cpu_reach *reach = &run->program->reach;
    object nearest = {reach->dynamic_address, run->launch->dynamic_shared_bytes,
                      "the dynamic shared memory", NULL};
    for (size_t i = 0; i < reach->shared_count; i++) {
        const ferry_ptx_variable *ptx =
            run->program->kernel->module->variables[reach->shared[i].variable].ptx;
        object variable = {reach->shared[i].address, ptx->size, "the shared variable", ptx->name};
        if (distance(variable, address) < distance(nearest, address) ||
            (i == 0 && nearest.size == 0 && address < nearest.start)) {
            nearest = variable;
        }
    }
    return nearest;
}

/* The closer of the allocations on either side of `address`, within `margin`. */
static const ferry_cpu_memory_entry *nearest_entry(const ferry_run *run, uint64_t address,
                                                   uint64_t margin)
{
    const ferry_cpu_memory_entry *entry = NULL;
    for (uint64_t reach = 1; !entry && reach <= margin; reach *= 2) {
        entry = ferry_cpu_memory_lookup(run->memory, address, reach / 2 * 2);
    }
    return entry;
}

static object nearest_object(const ferry_warp *warp, const ferry_check_access *access)
{
    static const char *const kinds[] = {"a device allocation",  "a pinned allocation",
                                        "a managed allocation", "registered host memory",
                                        "the variable",         "a mapping",
                                        "the device heap"};
    const ferry_cpu_region *region = &access->region;
    if (region->space == FERRY_PTX_SHARED) {
        object nearest = nearest_shared(warp->run, access->address - region->window);
        nearest.start += region->window;
        return nearest;
    }
    if (region->space >= FERRY_PTX_LOCAL) {
        return (object){region->start, region->size,
                        region->space == FERRY_PTX_LOCAL ? "the thread's local memory"
                                                         : "the kernel's read-only parameters",
                        NULL};
    }
    const ferry_cpu_memory_entry *entry = nearest_entry(warp->run, access->address, NEARBY);
    return !entry ? (object){0}
                  : (object){(uintptr_t)entry->allocation.base, entry->allocation.size,
                             entry->freed ? "a freed allocation" : kinds[entry->allocation.kind],
                             entry->name};
}

/* "tile" for _ZZ4stepPdE4tile, which is how C++ spells a variable inside a function. */
static const char *plain_name(const char *symbol)
{
    for (const char *at = symbol; ferry_starts_with(symbol, "_ZZ") && (at = strchr(at, 'E'));) {
        char *name;
        unsigned long length = strtoul(++at, &name, 10);
        if (length > 0 && length == strlen(name)) {
            return name;
        }
    }
    return symbol;
}

char *ferry_check_describe_place(const ferry_warp *warp, const ferry_check_access *access)
{
    object near = nearest_object(warp, access);
    int64_t offset = (int64_t)(access->address - near.start);
    if (!near.kind) {
        return ferry_format("at 0x%llx, which is in no allocation",
                            (unsigned long long)access->address);
    }
    return ferry_format("at offset %s%s in %s%s%s of %s bytes", offset < 0 ? "-" : "",
                        ferry_grouped(offset < 0 ? -(uint64_t)offset : (uint64_t)offset).digits,
                        near.kind, near.name ? " " : "", near.name ? plain_name(near.name) : "",
                        ferry_grouped(near.size).digits);
}

static bool report(ferry_warp *warp, const ferry_check_access *access, ferry_cpu_finding_kind kind,
                   const char *what)
{
    if (!ferry_cpu_finding_is_new(warp->run->program, kind, access->op, NULL)) {
        return false;
    }
    const ferry_check_thread parties[2] = {
        {"by", warp->block->number, ferry_warp_thread(warp, access->lane), access->op}};
    char *headline =
        ferry_format("%s of %u bytes %s", ferry_use_name(access->use), access->size, what);
    char *place = ferry_check_describe_place(warp, access);
    bool logged = ferry_cpu_finding_report(warp->run, kind, headline, parties, place);
    free(headline);
    free(place);
    return logged;
}

bool ferry_check_misaligned(ferry_warp *warp, const ferry_check_access *access)
{
    return report(warp, access, FERRY_FINDING_MISALIGNED,
                  "at an address that is no multiple of that");
}

bool ferry_check_in_bounds(const ferry_warp *warp, const ferry_check_access *access)
{
    if (access->region.space != FERRY_PTX_SHARED) {
        return true;
    }
    object near = nearest_object(warp, access);
    return distance(near, access->address) == 0 &&
           distance(near, access->address + access->size - 1) == 0;
}

bool ferry_check_stray(ferry_warp *warp, const ferry_check_access *access, bool *logged)
{
    if (access->region.entry && access->region.entry->freed) {
        *logged = report(warp, access, FERRY_FINDING_FREED, "in memory that has been freed");
        return true;
    }
    *logged = report(warp, access, FERRY_FINDING_BOUNDS, "outside its memory");
    object near = nearest_object(warp, access);
    return near.kind && distance(near, access->address) <= FERRY_MEMORY_GUARD;
}

/* Whether a store would leave an element as it is. */
static bool changes_nothing(const ferry_warp *warp, const ferry_check_access *access,
                            unsigned index, unsigned bytes)
{
    return access->use == FERRY_WRITE &&
           memcmp(access->host + index * bytes,
                  &ferry_warp_row(warp, access->op->in[index + 1])[access->lane], bytes) == 0;
}

/* Padding is never written, and is read when a struct is copied. So a part of a vector counts only
 * if none of its whole 8-byte word was written. */
static bool reads_unwritten(const ferry_check_access *access, const uint8_t *written,
                            unsigned offset)
{
    return !memchr(written + offset / 8 * 8, 1, access->size < 8 ? access->size : 8);
}

/* The flags of the access's bytes, if its memory has any. */
static uint8_t *written_flags(const ferry_check_access *access)
{
    uint8_t *written =
        access->region.entry ? access->region.entry->written : access->region.block->order->written;
    return written ? written + (access->address - access->region.start) : NULL;
}

void ferry_check_element(ferry_warp *warp, const ferry_check_access *access, unsigned index,
                         unsigned bytes)
{
    const uint8_t *written = written_flags(access);
    if (written && memchr(written + index * bytes, IN_FLIGHT, bytes)) {
        report(warp, access, FERRY_FINDING_RACE, "whose asynchronous copy has not been waited for");
    } else if (written && (access->use & FERRY_READ) && !ferry_op_overwrites(access->op) &&
               reads_unwritten(access, written, index * bytes)) {
        report(warp, access, FERRY_FINDING_UNWRITTEN, "that were never written");
    }
    ferry_races_access(warp, access, access->address - access->region.start + index * bytes, bytes,
                       changes_nothing(warp, access, index, bytes));
}

void ferry_check_observe(ferry_warp *warp, const ferry_check_access *access)
{
    const ferry_op *op = access->op;
    if (warp->run->races) {
        for (unsigned i = 0; i < op->count; i++) {
            if (access->use != FERRY_READ || op->out[i]) {
                ferry_check_element(warp, access, i, op->width.bits / 8);
            }
        }
        warp->block->order->threads[ferry_warp_thread(warp, access->lane)].accessed = op;
    }
    uint8_t *written = written_flags(access);
    if (written && (access->use & FERRY_WRITE)) {
        memset(written, 1, access->size);
    }
}

static void note_copy_access(ferry_warp *warp, const ferry_check_access *access, bool same)
{
    bool watched = access->host && (access->region.entry || access->use == FERRY_WRITE);
    unsigned step = access->size % 4 ? 1 : 4;
    for (unsigned at = 0; watched && at < access->size; at += step) {
        ferry_races_access(warp, access, access->address - access->region.start + at, step, same);
    }
}

void ferry_check_copy_start(ferry_warp *warp, const ferry_check_access *to,
                            const ferry_check_access *from, bool repeats)
{
    note_copy_access(warp, from, false);
    note_copy_access(warp, to, repeats);
    if (to->host) {
        uint8_t *written = written_flags(to);
        if (!repeats && memchr(written, IN_FLIGHT, to->size)) {
            report(warp, to, FERRY_FINDING_RACE, "whose asynchronous copy has not been waited for");
        }
        memset(written, IN_FLIGHT, to->size);
    }
}

void ferry_check_copy_finish(ferry_warp *warp, const ferry_check_access *to,
                             const ferry_check_access *from, bool waited)
{
    if (waited) {
        note_copy_access(warp, from, false);
        note_copy_access(warp, to, true); /* other writes were looked for at the start */
    }
    if (to->host) {
        /* Like a copy by the host, it carries along which bytes were never written. */
        uint8_t *written = memset(written_flags(to), 1, to->size);
        const uint8_t *source = from->host && from->region.entry ? written_flags(from) : NULL;
        if (source) {
            memcpy(written, source, from->size);
        }
    }
}
