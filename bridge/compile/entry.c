/* For each kernel, #[kernel] leaves its records, and a function that takes the address of each
 * parameter. The entry is written from the records, so its signature is the manifest's by
 * construction, and Rust's ABI plays no part. */
#include "compile/like/like.h"
#include "compile/unit.h"

#include "base/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define RECORDS_PREFIX "ferry.records."

static int compare_names(const void *left, const void *right)
{
    return strcmp(ir_name(*(const ir_value *)left), ir_name(*(const ir_value *)right));
}

/* Whether the kernel of the records `global` can reach `marker`. The macro sees only a kernel's own
 * text, and not a helper that takes a view's raw pointer or has shared memory. */
static bool reaches(const ferry_unit *unit, ir_value global, const char *marker)
{
    ir_map users = {0};
    ir_find_users(llvm.GetNamedFunction(unit->module, marker), &users);
    char *name = ferry_format("ferry.kernel.%s", ir_name(global) + strlen(RECORDS_PREFIX));
    bool found = ir_map_get(&users, llvm.GetNamedFunction(unit->module, name));
    free(name);
    ferry_hashmap_free(&users);
    return found;
}

/* The records begin "\nkernel NAME POLICY TRACK", where the policy may be left to the command. */
static void add_records(ferry_unit *unit, ir_value global, const char *policy)
{
    size_t length = 0;
    const char *bytes = ir_constant_bytes(global, &length);
    char *text = ferry_strndup(bytes ? bytes : "", length);
    const char *name = strchr(text, ' ');
    const char *stated = name ? strchr(name + 1, ' ') : NULL;
    const char *rest = stated ? strchr(stated + 1, ' ') : NULL;
    if (rest) {
        bool is_default = ferry_starts_with(stated, " default ");
        bool is_mixed =
            ferry_starts_with(rest, " safe ") && (reaches(unit, global, "ferry.exposed") ||
                                                  reaches(unit, global, FERRY_CXX_CALL_MARKER));
        ferry_text_printf(&unit->records, "%.*s%s%s%s",
                          (int)((is_default ? stated + 1 : rest) - text), text,
                          is_default ? policy : "", is_mixed ? " mixed" : "",
                          is_mixed ? rest + strlen(" safe") : rest);
    } else {
        ferry_text_add(&unit->records, text);
    }
    if (reaches(unit, global, "ferry.unordered_shared")) {
        ferry_text_add(&unit->records, "\nunordered-shared");
    }
    if (reaches(unit, global, "ferry.grid_meeting")) {
        ferry_text_add(&unit->records, "\ncooperative");
    }
    if (reaches(unit, global, "ferry.wait_for_dependencies")) {
        ferry_text_add(&unit->records, "\ndependent");
    }
    free(text);
}

/* A kernel that has float choices has the policy that goes with them. */
static ferry_status take_chosen_policies(ferry_unit *unit)
{
    ferry_status status = ferry_like_find_originals(unit->like, &unit->manifest);
    if (status != FERRY_OK || !unit->like->choices.count) {
        return status;
    }
    ferry_text records = {0};
    const char *rest = unit->records.data;
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        const ferry_kernel *kernel = &unit->manifest.kernels[i];
        const ferry_choices_list *choices = ferry_like_choices_of(unit->like, kernel);
        char *start = ferry_format("\nkernel %s ", kernel->name);
        const char *policy = choices ? strstr(rest, start) : NULL;
        if (policy) {
            policy += strlen(start);
            ferry_text_printf(&records, "%.*s%s", (int)(policy - rest), rest, choices->policy);
            rest = policy + strlen(kernel->float_policy);
        }
        free(start);
    }
    ferry_text_add(&records, rest);
    free(unit->records.data);
    unit->records = records;
    ferry_manifest_free(&unit->manifest);
    return ferry_manifest_from_records(unit->request->source, records.data, &unit->manifest);
}

static ferry_status collect_manifest(ferry_unit *unit, const ferry_build_request *request)
{
    ir_value *globals = NULL;
    size_t count = 0;
    IR_EACH_GLOBAL (global, unit->module) {
        if (ferry_starts_with(ir_name(global), RECORDS_PREFIX)) {
            *FERRY_APPEND(globals, count) = global;
        }
    }
    if (!globals) {
        return ferry_fail(FERRY_INVALID, "%s has no kernel\n  Mark each with #[kernel].",
                          request->source);
    }
    qsort(globals, count, sizeof *globals, compare_names);
    ferry_text_printf(&unit->records, "source %s", unit->crates->source_hash.hex);
    for (size_t i = 0; i < count; i++) {
        add_records(unit, globals[i], request->float_policy);
    }
    free(globals);
    ferry_status status =
        ferry_manifest_from_records(request->source, unit->records.data, &unit->manifest);
    return status == FERRY_OK && unit->like ? take_chosen_policies(unit) : status;
}

typedef struct {
    ferry_text parameters;
    ferry_text body;
    ferry_text addresses;
    size_t count;
} entry;

static void add_address(entry *self, const char *name)
{
    ferry_text_printf(&self->addresses, "%sptr %%%s%zu", self->count ? ", " : "", name,
                      self->count);
    self->count++;
}

static void add_scalar(entry *self, const char *type, const char *attributes)
{
    size_t at = self->count;
    ferry_text_printf(&self->parameters, "%s%s %s %%p%zu", at ? ", " : "", type, attributes, at);
    ferry_text_printf(&self->body, "  %%at%zu = alloca %s\n  store %s %%p%zu, ptr %%at%zu\n", at,
                      type, type, at, at);
    add_address(self, "at");
}

static void add_bytes(entry *self, uint64_t size, uint64_t align)
{
    ferry_text_printf(&self->parameters,
                      "%sptr noalias readonly byval([%" PRIu64 " x i8]) align %" PRIu64 " %%p%zu",
                      self->count ? ", " : "", size, align, self->count);
    add_address(self, "p");
}

static void add_value(entry *self, const ferry_parameter *parameter)
{
    static const char *const integers[] = {[1] = "i8", [2] = "i16", [4] = "i32", [8] = "i64"};
    const ferry_type *type = parameter->type;
    if (type->kind == FERRY_TYPE_POINTER) {
        add_scalar(self, "ptr", parameter->restricted ? "noalias" : "");
    } else if (type->kind == FERRY_TYPE_FLOAT && type->size >= sizeof(float)) {
        add_scalar(self, type->size == 4 ? "float" : "double", "");
    } else if (type->kind <= FERRY_TYPE_UNSIGNED && type->size < FERRY_COUNT_OF(integers)) {
        add_scalar(self, integers[type->size], "");
    } else {
        add_bytes(self, type->size, type->align);
    }
}

/* The bridge checks that no written buffer overlaps another. Threads may still share a written
 * buffer: in unsafe code, or if its elements are atomic or unordered. And until a dependent kernel
 * has waited, the one before it may be writing any buffer. */
static bool is_unaliased(const ferry_kernel *kernel, const ferry_parameter *buffer)
{
    bool paired = buffer->in_place;
    const ferry_parameter *other;
    for (size_t i = 0; (other = ferry_kernel_parameter(kernel, i)); i++) {
        paired |= other->in_place == buffer;
    }
    bool exclusive = kernel->track == FERRY_TRACK_SAFE && buffer->access == FERRY_ACCESS_OWNED;
    return !kernel->dependent && !paired && (!buffer->written || exclusive);
}

static void add_launch_bounds(const ferry_kernel *kernel, ferry_text *text)
{
    const uint32_t *block = kernel->block;
    if (block[0]) {
        ferry_text_printf(text, " \"nvvm.reqntid\"=\"%u,%u,%u\"", block[0], block[1], block[2]);
    } else if (kernel->max_block_threads) {
        ferry_text_printf(text, " \"nvvm.maxntid\"=\"%u\"", kernel->max_block_threads);
    }
    if (kernel->min_blocks) {
        ferry_text_printf(text, " \"nvvm.minctasm\"=\"%u\"", kernel->min_blocks);
    }
}

static void write_entry(const ferry_kernel *kernel, ferry_text *text)
{
    entry self = {0};
    const ferry_parameter *parameter;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        parameter = &kernel->parameters[i];
        if (parameter->passing == FERRY_PASS_VALUE) {
            add_value(&self, parameter);
        } else if (parameter->passing == FERRY_PASS_SLICE) {
            add_bytes(&self, 16, 8);
        } else {
            char *attributes = ferry_format("align %" PRIu64 "%s%s", parameter->type->align,
                                            parameter->nullable ? "" : " nonnull",
                                            is_unaliased(kernel, parameter) ? " noalias" : "");
            add_scalar(&self, "ptr", attributes);
            free(attributes);
        }
    }
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)); i++) {
        if (parameter->rest) {
            add_scalar(&self, "i64", "");
        }
    }
    for (size_t i = 0; i < kernel->variable_count; i++) {
        add_scalar(&self, "ptr", is_unaliased(kernel, &kernel->variables[i]) ? "noalias" : "");
    }
    ferry_text_printf(text, "declare void @ferry.kernel.%s(", kernel->name);
    for (size_t i = 0; i < self.count; i++) {
        ferry_text_add(text, i ? ", ptr" : "ptr");
    }
    ferry_text_printf(text, ")\ndefine ptx_kernel void @" FERRY_ENTRY_PREFIX "%s(%s) nounwind",
                      kernel->name, ferry_text_view(&self.parameters));
    add_launch_bounds(kernel, text);
    ferry_text_printf(text, " {\n%s  call void @ferry.kernel.%s(%s)\n  ret void\n}\n",
                      ferry_text_view(&self.body), kernel->name, ferry_text_view(&self.addresses));
    free(self.addresses.data);
    free(self.body.data);
    free(self.parameters.data);
}

/* Line information survives inlining only into a function that has some itself, so the entry takes
 * over that of the function that it calls. */
void ferry_compile_adopt_lines(const ferry_unit *unit, ir_value function)
{
    IR_EACH_INSTRUCTION (call, function) {
        ir_value callee = ir_opcode(call) == IR_CALL ? llvm.GetCalledValue(call) : NULL;
        ir_metadata scope = callee && llvm.IsAFunction(callee) ? llvm.GetSubprogram(callee) : NULL;
        if (scope) {
            llvm.SetSubprogram(function, scope);
            llvm.InstructionSetDebugLoc(
                call, llvm.DIBuilderCreateDebugLocation(
                          unit->context, llvm.DISubprogramGetLine(scope), 0, scope, NULL));
        }
    }
}

ferry_status ferry_compile_entries_write(ferry_unit *unit, const ferry_build_request *request)
{
    ferry_status status = collect_manifest(unit, request);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_text text = {0};
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        write_entry(&unit->manifest.kernels[i], &text);
    }
    status = ferry_link_text(unit, "entries", &text);
    for (size_t i = 0; i < unit->manifest.kernel_count && status == FERRY_OK; i++) {
        ferry_compile_adopt_lines(unit, ferry_unit_entry(unit, i));
    }
    free(text.data);
    return status;
}
