#include "report/runs/usage.h"

#include "numeric/compare.h"

#include <stdlib.h>
#include <string.h>

static int by_identity(const void *left, const void *right)
{
    const ferry_record_kernel *a = *(const ferry_record_kernel *const *)left;
    const ferry_record_kernel *b = *(const ferry_record_kernel *const *)right;
    int order = strcmp(a->symbol, b->symbol);
    return order ? order : (a->replaces != NULL) - (b->replaces != NULL);
}

static int by_time(const void *left, const void *right)
{
    const ferry_record_kernel *a = left;
    const ferry_record_kernel *b = right;
    int order = (ferry_report_kernel_ns(a) < ferry_report_kernel_ns(b)) -
                (ferry_report_kernel_ns(a) > ferry_report_kernel_ns(b));
    return order ? order : strverscmp(a->name, b->name);
}

static int by_launches(const void *left, const void *right)
{
    const ferry_record_shape *a = left;
    const ferry_record_shape *b = right;
    int order = (a->launches < b->launches) - (a->launches > b->launches);
    return order ? order : strverscmp(a->shape, b->shape);
}

static void add_process(const ferry_record *record, ferry_usage *usage)
{
    ferry_count_add(&usage->graph_ns, record->graph_ns, 1);
    ferry_count_add(&usage->gpu_ns, record->total.gpu_ns, 1);
    usage->on_cpu |= strcmp(record->device, "cpu") == 0;
    for (size_t i = 0; i < record->gpu_count; i++) {
        ferry_strings_add_once(&usage->gpus, record->gpus[i].name);
    }
}

void ferry_usage_add_up(const ferry_record_set *set, ferry_usage *usage)
{
    *usage = (ferry_usage){0};
    const ferry_record_kernel **parts = NULL;
    size_t count = 0;
    for (const ferry_record *record = set->records; record < set->records + set->count; record++) {
        add_process(record, usage);
        for (size_t i = 0; i < record->kernel_count; i++) {
            *FERRY_APPEND(parts, count) = &record->kernels[i];
        }
    }
    if (!count) {
        return;
    }
    qsort(parts, count, sizeof *parts, by_identity);
    for (size_t i = 0; i < count; i++) {
        const ferry_record_kernel *part = parts[i];
        if (!i || by_identity(&parts[i - 1], &parts[i]) != 0) {
            *FERRY_APPEND(usage->kernels, usage->count) = (ferry_record_kernel){
                .symbol = part->symbol, .name = part->name, .replaces = part->replaces};
        }
        ferry_record_kernel *sum = &usage->kernels[usage->count - 1];
        sum->port = sum->port ? sum->port : part->port;
        sum->track = sum->track ? sum->track : part->track;
        sum->atomic = sum->atomic ? sum->atomic : part->atomic;
        sum->unordered = sum->unordered ? sum->unordered : part->unordered;
        sum->foreign = sum->foreign ? sum->foreign : part->foreign;
        sum->calls = sum->calls ? sum->calls : part->calls;
        sum->pairing = sum->pairing ? sum->pairing : part->pairing;
        sum->refusal = sum->refusal ? sum->refusal : part->refusal;
        ferry_record_kernel_add(sum, part, &usage->arena);
    }
    free(parts);
    qsort(usage->kernels, usage->count, sizeof *usage->kernels, by_time);
    for (size_t i = 0; i < usage->count; i++) {
        ferry_sort((void *)usage->kernels[i].shapes, usage->kernels[i].shape_count,
                   sizeof(ferry_record_shape), by_launches);
    }
}

void ferry_usage_free(ferry_usage *usage)
{
    free(usage->kernels);
    ferry_strings_free(&usage->gpus);
    ferry_arena_free(&usage->arena);
    *usage = (ferry_usage){0};
}

const ferry_divergence *ferry_usage_first_divergence(const ferry_record_set *set,
                                                     const char *symbol, const ferry_record **where)
{
    const ferry_divergence *first = NULL;
    for (const ferry_record *record = set->records; record < set->records + set->count; record++) {
        for (size_t i = 0; i < record->kernel_count; i++) {
            const ferry_record_shadow_record *shadow = record->kernels[i].shadow;
            if (shadow && shadow->first.launch && strcmp(record->kernels[i].symbol, symbol) == 0 &&
                (!first || shadow->first.sequence < first->sequence)) {
                first = &shadow->first;
                *where = record;
            }
        }
    }
    return first;
}
