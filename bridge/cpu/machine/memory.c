#include "cpu/machine/memory.h"

#include "cpu/machine/check/check.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 512,
    MAPPED_FROM = 128 << 10, /* bytes */
    QUARANTINE = 1024        /* freed allocations that --check remembers */
};

static pthread_mutex_t machine_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER; /* taken second */

static ferry_cpu_memory_table table;
static ferry_cpu_memory_table snapshot;
static bool changed;
static uint64_t last_id;
static size_t held_bytes, peak_bytes;
static void *quarantine[QUARANTINE];
static size_t quarantined;

void ferry_machine_lock(void)
{
    pthread_mutex_lock(&machine_lock);
}

void ferry_machine_unlock(void)
{
    pthread_mutex_unlock(&machine_lock);
}

static void lock_both(void)
{
    pthread_mutex_lock(&machine_lock);
    pthread_mutex_lock(&table_lock);
}

static void unlock_both(void)
{
    pthread_mutex_unlock(&table_lock);
    pthread_mutex_unlock(&machine_lock);
}

/* Registered early, so that the layers above take their own locks first in a fork. */
__attribute__((constructor(101))) static void guard_forks(void)
{
    pthread_atfork(lock_both, unlock_both, unlock_both);
}

/* How many entries begin at or before `address`. */
static size_t rank_of(const ferry_cpu_memory_table *in, uint64_t address)
{
    size_t low = 0;
    for (size_t high = in->count; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)in->entries[middle].allocation.base <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

ferry_cpu_memory_entry *ferry_cpu_memory_lookup(const ferry_cpu_memory_table *in, uint64_t address,
                                                uint64_t margin)
{
    size_t rank = rank_of(in, address);
    if (rank > 0) {
        const ferry_allocation *below = &in->entries[rank - 1].allocation;
        if (address - (uintptr_t)below->base < below->size + margin) {
            return &in->entries[rank - 1];
        }
    }
    if (rank < in->count && (uintptr_t)in->entries[rank].allocation.base - address <= margin) {
        return &in->entries[rank];
    }
    return NULL;
}

static ferry_cpu_memory_entry *live_entry(const void *address)
{
    ferry_cpu_memory_entry *entry = ferry_cpu_memory_lookup(&table, (uintptr_t)address, 0);
    return entry && !entry->freed ? entry : NULL;
}

const ferry_cpu_memory_table *ferry_cpu_memory_snapshot(void)
{
    pthread_mutex_lock(&table_lock);
    if (changed) {
        snapshot.entries = ferry_resize(snapshot.entries, table.count, sizeof *table.entries);
        memcpy(snapshot.entries, table.entries, table.count * sizeof *table.entries);
        snapshot.count = table.count;
        changed = false;
    }
    pthread_mutex_unlock(&table_lock);
    return &snapshot;
}

static void *obtain(size_t size)
{
    if (size < MAPPED_FROM) {
        return calloc(1, size);
    }
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static void release(void *block, size_t size)
{
    if (size < MAPPED_FROM) {
        free(block);
    } else if (block) {
        munmap(block, size);
    }
}

static void insert(ferry_cpu_memory_entry entry)
{
    size_t rank = rank_of(&table, (uintptr_t)entry.allocation.base);
    (void)FERRY_APPEND(table.entries, table.count);
    memmove(&table.entries[rank + 1], &table.entries[rank],
            (table.count - 1 - rank) * sizeof entry);
    entry.allocation.id = ++last_id;
    table.entries[rank] = entry;
    held_bytes += entry.allocation.size;
    peak_bytes = held_bytes > peak_bytes ? held_bytes : peak_bytes;
    changed = true;
}

static void *add(ferry_cpu_memory_entry entry, size_t alignment)
{
    size_t size = entry.allocation.size;
    size_t guard = ferry_check_enabled() ? FERRY_MEMORY_GUARD : 0;
    if (size > SIZE_MAX / 2) {
        return NULL;
    }
    entry.block_size = size + alignment + 2 * guard;
    entry.block = obtain(entry.block_size);
    if (!entry.block) {
        return NULL;
    }
    if (guard && entry.allocation.kind == FERRY_MEMORY_DEVICE && !(entry.written = obtain(size))) {
        release(entry.block, entry.block_size);
        return NULL;
    }
    entry.allocation.base = (void *)(((uintptr_t)entry.block + guard + alignment - 1) & -alignment);
    pthread_mutex_lock(&table_lock);
    insert(entry);
    pthread_mutex_unlock(&table_lock);
    return entry.allocation.base;
}

static void erase(ferry_cpu_memory_entry *entry)
{
    release(entry->written, entry->allocation.size);
    release(entry->block, entry->block_size);
    held_bytes -= entry->allocation.size;
    table.count--;
    memmove(entry, entry + 1, (size_t)(table.entries + table.count - entry) * sizeof *entry);
    changed = true;
}

static void retire(ferry_cpu_memory_entry *entry)
{
    if (!ferry_check_enabled() || !entry->block) {
        erase(entry);
        return;
    }
    if (entry->block_size >= MAPPED_FROM) {
        /* Keeps the addresses and gives back the memory. */
        (void)mmap(entry->block, entry->block_size, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    }
    release(entry->written, entry->allocation.size);
    entry->written = NULL;
    entry->freed = changed = true;

    void **slot = &quarantine[quarantined++ % QUARANTINE];
    ferry_cpu_memory_entry *oldest = ferry_cpu_memory_lookup(&table, (uintptr_t)*slot, 0);
    *slot = entry->allocation.base;
    if (oldest) {
        erase(oldest);
    }
}

bool ferry_machine_allocate(size_t size, ferry_cpu_memory_kind kind, int device, unsigned flags,
                            void **base)
{
    ferry_allocation wanted = {.size = size, .kind = kind, .device = device, .flags = flags};
    void *made = size ? add((ferry_cpu_memory_entry){.allocation = wanted}, ALIGNMENT) : NULL;
    if (made) {
        *base = made;
    }
    return made != NULL;
}

void *ferry_cpu_memory_add_variable(const char *name, size_t size, size_t alignment, int device)
{
    ferry_allocation wanted = {
        .size = size ? size : 1, .kind = FERRY_MEMORY_VARIABLE, .device = device};
    return add((ferry_cpu_memory_entry){.allocation = wanted, .name = name},
               alignment > 32 ? alignment : 32);
}

void ferry_cpu_memory_remove_variable(void *base)
{
    pthread_mutex_lock(&table_lock);
    ferry_cpu_memory_entry *entry = live_entry(base);
    if (entry) {
        erase(entry);
    }
    pthread_mutex_unlock(&table_lock);
}

/* Enters memory that the machine does not own. */
static bool borrow(ferry_allocation allocation)
{
    uintptr_t first = (uintptr_t)allocation.base;
    size_t size = allocation.size;
    if (!first || size == 0 || size > UINTPTR_MAX - first) {
        return false;
    }
    pthread_mutex_lock(&table_lock);
    bool vacant = !ferry_cpu_memory_lookup(&table, first, 0) &&
                  rank_of(&table, first) == rank_of(&table, first + size - 1);
    if (vacant) {
        insert((ferry_cpu_memory_entry){.allocation = allocation});
    }
    pthread_mutex_unlock(&table_lock);
    return vacant;
}

bool ferry_machine_register(void *base, size_t size, int device, unsigned flags)
{
    return borrow((ferry_allocation){base, size, FERRY_MEMORY_REGISTERED, device, .flags = flags});
}

bool ferry_machine_map(void *base, size_t size, int device, bool read_only)
{
    return borrow(
        (ferry_allocation){base, size, FERRY_MEMORY_MAPPED, device, .read_only = read_only});
}

bool ferry_machine_free(void *base)
{
    lock_both();
    ferry_cpu_memory_entry *entry = live_entry(base);
    bool found =
        entry && entry->allocation.base == base && entry->allocation.kind != FERRY_MEMORY_VARIABLE;
    if (found) {
        retire(entry);
    }
    unlock_both();
    return found;
}

void ferry_machine_free_device(int device)
{
    lock_both();
    for (size_t i = table.count; i-- > 0;) {
        ferry_cpu_memory_entry *entry = &table.entries[i];
        if (i < table.count && !entry->freed && entry->allocation.device == device &&
            entry->allocation.kind != FERRY_MEMORY_VARIABLE &&
            entry->allocation.kind != FERRY_MEMORY_MAPPED) {
            retire(entry);
        }
    }
    unlock_both();
}

bool ferry_machine_find(const void *address, ferry_allocation *allocation)
{
    pthread_mutex_lock(&table_lock);
    const ferry_cpu_memory_entry *entry = live_entry(address);
    bool found = entry && entry->allocation.kind != FERRY_MEMORY_HEAP;
    if (found) {
        *allocation = entry->allocation;
    }
    pthread_mutex_unlock(&table_lock);
    return found;
}

size_t ferry_machine_allocated(int device)
{
    size_t sum = 0;
    pthread_mutex_lock(&table_lock);
    for (size_t i = 0; i < table.count; i++) {
        const ferry_allocation *allocation = &table.entries[i].allocation;
        if (!table.entries[i].freed && allocation->device == device &&
            (allocation->kind == FERRY_MEMORY_DEVICE || allocation->kind == FERRY_MEMORY_MANAGED)) {
            sum += allocation->size;
        }
    }
    pthread_mutex_unlock(&table_lock);
    return sum;
}

size_t ferry_cpu_memory_peak(void)
{
    return peak_bytes;
}

/* The flags of `size` bytes at `address`, if they have any. Cuts `size` to the allocation. */
static uint8_t *written_flags(const void *address, size_t *size)
{
    const ferry_cpu_memory_entry *entry = live_entry(address);
    if (!entry || !entry->written) {
        return NULL;
    }
    size_t offset = (uintptr_t)address - (uintptr_t)entry->allocation.base;
    *size = *size < entry->allocation.size - offset ? *size : entry->allocation.size - offset;
    return entry->written + offset;
}

void ferry_machine_note_copy(const void *to, const void *from, size_t size)
{
    if (!ferry_check_enabled()) {
        return;
    }
    pthread_mutex_lock(&table_lock);
    uint8_t *target = written_flags(to, &size);
    const uint8_t *source = written_flags(from, &size);
    if (target && source) {
        memmove(target, source, size);
    } else if (target) {
        memset(target, 1, size);
    }
    pthread_mutex_unlock(&table_lock);
}

void ferry_machine_note_write(const void *address, size_t size)
{
    ferry_machine_note_copy(address, NULL, size);
}
