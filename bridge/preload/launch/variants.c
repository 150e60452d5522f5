#include "preload/launch/variants.h"

#include "base/log.h"
#include "preload/hook/function_attributes.h"
#include "preload/launch/background.h"
#include "preload/launch/recurrence.h"
#include "preload/pair/library.h"
#include "ptx/rewrite/specialize.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_background_task task;
    ferry_preload_pattern pattern;
    ferry_variants *owner;
    ferry_preload_context *context;
    unsigned life;               /* the context's, when this was asked for */
    CUfunction _Atomic function; /* NULL until it is compiled, and if that fails */
    atomic_uint attributes_copied;
} variant;

struct ferry_variants {
    const ferry_kernel_file *file;
    const ferry_kernel_port *port;
    ferry_ptx_constant integers[FERRY_RECURRENCE_INTEGERS]; /* where they are; without values */
    size_t integer_count;

    pthread_mutex_t lock; /* guards the rest */
    ferry_recurrence recurrence;
    variant all[FERRY_VARIANT_LIMIT];
    size_t count;
};

static void list_integers(const ferry_type *type, uint32_t parameter, uint64_t offset,
                          ferry_variants *variants)
{
    if (variants->integer_count == FERRY_RECURRENCE_INTEGERS) {
        return;
    }
    if (type->kind == FERRY_TYPE_STRUCT) {
        for (size_t i = 0; i < type->field_count; i++) {
            list_integers(type->fields[i].type, parameter, offset + type->fields[i].offset,
                          variants);
        }
    } else if (type->kind == FERRY_TYPE_ARRAY && type->count <= 16) {
        for (uint64_t i = 0; i < type->count; i++) {
            list_integers(type->element, parameter, offset + i * type->element->size, variants);
        }
    } else if (type->size <= 8 &&
               (type->kind == FERRY_TYPE_BOOL || type->kind == FERRY_TYPE_SIGNED ||
                type->kind == FERRY_TYPE_UNSIGNED)) {
        variants->integers[variants->integer_count++] = (ferry_ptx_constant){
            .parameter = parameter, .offset = (uint32_t)offset, .size = (uint32_t)type->size};
    }
}

ferry_variants *ferry_variants_new(const ferry_session *session, const ferry_kernel_port *port)
{
    const ferry_text *text = &session->kernels.text;
    const char *obstacle =
        ferry_library_is_eager()
            ? "CUDA_MODULE_LOADING is EAGER, and loading a variant waits for all running kernels"
        : port->kernel && port->kernel->foreign ? "another compiler made it"
        : port->kernel ? ferry_ptx_specialize_obstacle(text->data, text->length, port->entry)
                       : "its kernel file has no manifest";
    if (obstacle) {
        if (session->rank.rank <= 0) {
            ferry_log("%s is not specialised, since %s", port->name, obstacle);
        }
        return NULL;
    }
    ferry_variants *variants = ferry_alloc(1, sizeof *variants);
    variants->file = &session->kernels;
    variants->port = port;
    pthread_mutex_init(&variants->lock, NULL);
    static const ferry_type length = {.kind = FERRY_TYPE_UNSIGNED, .size = 8};
    for (uint32_t i = 0; i < port->parameter_count - port->kernel->variable_count; i++) {
        const ferry_parameter *declared =
            i < port->kernel->parameter_count ? &port->kernel->parameters[i] : NULL;
        if (declared && declared->passing == FERRY_PASS_VALUE) {
            list_integers(declared->type, i, 0, variants);
        } else if (!declared || declared->passing == FERRY_PASS_SLICE) {
            list_integers(&length, i, declared ? 8 : 0, variants);
        }
    }
    return variants;
}

static void compile(ferry_background_task *task)
{
    variant *wanted = (variant *)task;
    const ferry_variants *owner = wanted->owner;
    ferry_ptx_constant constants[FERRY_RECURRENCE_INTEGERS];
    size_t count = 0;
    for (size_t i = 0; i < owner->integer_count; i++) {
        if (wanted->pattern.fixed >> i & 1) {
            constants[count] = owner->integers[i];
            constants[count++].value = wanted->pattern.values[i];
        }
    }
    ferry_text ptx = {0};
    ferry_ptx_specialize(owner->file->text.data, owner->file->text.length, owner->port->entry,
                         constants, count, wanted->pattern.block, &ptx);
    wanted->function = ferry_background_load(wanted->context, ptx.data, owner->port->entry, 0);
    free(ptx.data);
}

static void read_pattern(const ferry_variants *variants, const ferry_call *call,
                         ferry_preload_pattern *launch)
{
    memcpy(launch->block, call->block, sizeof launch->block);
    for (size_t i = 0; i < variants->integer_count; i++) {
        const ferry_ptx_constant *at = &variants->integers[i];
        memcpy(&launch->values[i], (char *)call->parameters[at->parameter] + at->offset, at->size);
        launch->fixed |= UINT64_C(1) << i;
    }
}

CUfunction ferry_variants_find(ferry_session *session, ferry_preload_context *context,
                               ferry_variants *variants, const ferry_call *call)
{
    ferry_preload_pattern launch = {0};
    read_pattern(variants, call, &launch);
    pthread_mutex_lock(&variants->lock);
    variant *found = NULL;
    for (size_t i = 0; i < variants->count && !found; i++) {
        variant *known = &variants->all[i];
        bool here = known->context == context && known->life == context->life;
        found = here && ferry_preload_pattern_fits(&known->pattern, &launch) ? known : NULL;
    }
    variant *wanted = NULL;
    if (!found && variants->count < FERRY_VARIANT_LIMIT &&
        ferry_recurrence_note(&variants->recurrence, &launch)) {
        wanted = &variants->all[variants->count++];
        *wanted = (variant){{compile, NULL}, launch, variants, context, context->life, NULL, 0};
    }
    pthread_mutex_unlock(&variants->lock);
    if (wanted) {
        ferry_background_add(session, &wanted->task);
    }
    CUfunction function = found ? found->function : NULL;
    if (function) {
        ferry_function_attributes_refresh(call->function, function, &found->attributes_copied);
    }
    return function;
}

void ferry_variants_drop(ferry_variants *variants, CUfunction function)
{
    pthread_mutex_lock(&variants->lock);
    for (size_t i = 0; i < variants->count; i++) {
        CUfunction expected = function;
        atomic_compare_exchange_strong(&variants->all[i].function, &expected, NULL);
    }
    pthread_mutex_unlock(&variants->lock);
}
