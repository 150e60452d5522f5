#include "base/file.h"
#include "base/log.h"
#include "cli/inspect/inspect.h"
#include "compile/ahead.h"
#include "evidence/gate.h"
#include "generate/linkage.h"
#include "generate/stand_in.h"
#include "kernel/trailer.h"
#include "program/dwarf/fixed_shape.h"

#include <stdlib.h>
#include <string.h>

static bool is_defined(const ferry_program *program, const char *symbol)
{
    for (size_t i = 0; i < program->object_count; i++) {
        if (ferry_strings_contain(&program->objects[i]->defined, symbol)) {
            return true;
        }
    }
    for (size_t i = 0; i < program->kernel_count; i++) {
        if (strcmp(program->kernels[i]->signature.symbol, symbol) == 0) {
            return true;
        }
    }
    return false;
}

/* Only an object with a <<<...>>>, or one that hands a kernel to the runtime, can need one. */
static bool uses_cuda(const ferry_object *object, const char *suffix)
{
    for (size_t i = 0; i < object->undefined.count; i++) {
        const char *symbol = object->undefined.items[i];
        if (ferry_starts_with(symbol + strspn(symbol, "_"), "cuda") &&
            ferry_ends_with(symbol, suffix)) {
            return true;
        }
    }
    return false;
}

/* A kernel that is declared and not defined leaves only a call of its symbol. */
static void add_declared(ferry_program *program, const ferry_kernel_file *file)
{
    for (size_t i = 0; i < program->object_count; i++) {
        ferry_object *object = program->objects[i];
        for (size_t j = 0, count = uses_cuda(object, "") ? object->undefined.count : 0; j < count;
             j++) {
            ferry_signature signature;
            ferry_signature_parse(object->undefined.items[j], &signature);
            bool named = false;
            for (size_t k = 0; k < file->port_count && signature.typed; k++) {
                named |= ferry_signature_matches(&signature, file->ports[k].target);
            }
            if (named && !is_defined(program, signature.symbol)) {
                ferry_program_declare(program, object, signature.symbol);
            }
            ferry_signature_free(&signature);
        }
    }
}

static void advise(const ferry_program *program, ferry_pairing *pairing)
{
    for (size_t i = 0; i < program->object_count; i++) {
        if (ferry_strings_contain(&program->objects[i]->undefined, pairing->port->target)) {
            ferry_text_add(&pairing->fit.mismatch, "\n  An extern \"C\" symbol has no types to "
                                                   "check. Keep that kernel, with an empty body.");
            return;
        }
    }
}

/* Why the kernel cannot do without its body, or NULL. Free it. */
static char *find_obstacle(ferry_pairing *pairing)
{
    ferry_fixed_shape shape = ferry_fixed_shape_read(pairing->original->kernel);
    pairing->block_unknown = !shape.plain;
    return shape.attribute
               ? ferry_format("it %s %s, which nvcc stores only with a body\n"
                              "  Keep the C++ kernel, with an empty body.",
                              shape.by_macro ? "is declared through a macro, and a macro has"
                                             : "is declared with",
                              shape.attribute)
               : ferry_linkage_obstacle(pairing->original);
}

/* Returns whether all the ports fit. */
static bool check(const ferry_program *program, ferry_pairings *pairings, bool *per_thread)
{
    bool all = true;
    for (ferry_pairing *pairing = pairings->items; pairing < pairings->items + pairings->count;
         pairing++) {
        const ferry_declaration *original = pairing->original;
        bool bodiless = original && !original->kernel->compilation_count;
        char *obstacle = bodiless && !pairing->fit.mismatch.length ? find_obstacle(pairing) : NULL;
        if (!original) {
            advise(program, pairing);
        }
        if (obstacle || pairing->fit.mismatch.length) {
            ferry_log("cannot link %s: %s", pairing->port->name,
                      obstacle ? obstacle : pairing->fit.mismatch.data);
            all = false;
        } else if (pairing->fit.unchecked.length) {
            ferry_warn("%s: not checked: %s\n  Compile with -g, and give --source a "
                       "compile_commands.json.",
                       pairing->port->name, pairing->fit.unchecked.data);
        }
        /* The legacy stream waits for the others, so it is the safe one to fall back on. */
        *per_thread &= !bodiless || uses_cuda(original->kernel->object, "_ptsz") ||
                       uses_cuda(original->kernel->object, "_ptds");
        free(obstacle);
    }
    return all;
}

/* Returns whether the lock file lets the port in, for every copy of its original. */
static bool admit(const ferry_gate *gate, const ferry_kernel_file *file,
                  const ferry_pairing *pairing)
{
    const ferry_program_kernel *original = pairing->original->kernel;
    ferry_arena arena = {0};
    ferry_evidence_subject subject = ferry_gate_subject(file, pairing->port, &arena);
    subject.symbol = original->signature.symbol;
    ferry_strings hashes = {0};
    ferry_program_code_hashes(original, &hashes);
    bool admitted = true;
    for (size_t i = 0; admitted && (i < hashes.count || !i); i++) {
        subject.code.original = hashes.count ? hashes.items[i] : NULL;
        ferry_text why = {0};
        admitted = ferry_gate_decide(gate, subject, &why) != FERRY_PLAN_REFUSE;
        if (!admitted) {
            ferry_log("cannot link %s: %s", subject.port, why.data);
        } else if (ferry_ledger_judge(&gate->ledger, &subject).difference) {
            ferry_warn("%s: %s", subject.port, why.data);
        }
        free(why.data);
    }
    ferry_strings_free(&hashes);
    ferry_arena_free(&arena);
    return admitted;
}

static bool admit_all(const ferry_settings *settings, const ferry_kernel_file *file,
                      const ferry_pairings *pairings)
{
    ferry_gate gate;
    bool opened = ferry_gate_open(settings, &gate) == FERRY_OK;
    bool all = opened;
    for (size_t i = 0; opened && i < pairings->count; i++) {
        all &= admit(&gate, file, &pairings->items[i]);
    }
    ferry_ledger_free(&gate.ledger);
    return all;
}

static ferry_status write_linkage(ferry_linkage linkage, const char *path)
{
    bool needs_stand_ins = false;
    for (size_t i = 0; i < linkage.pairings->count; i++) {
        needs_stand_ins |= !linkage.pairings->items[i].original->kernel->compilation_count;
    }
    ferry_text ptx = {0};
    ferry_text fatbin = {0};
    ferry_strings architectures = {0};
    ferry_status status = FERRY_OK;
    if (needs_stand_ins) {
        ferry_stand_ins_write(linkage.file, linkage.pairings, &ptx);
        ferry_trailer_architectures(linkage.file, &architectures);
        status = ferry_ahead_compile(ptx.data, &architectures, &fatbin);
    }
    ferry_text text = {0};
    if (status == FERRY_OK) {
        linkage.stand_ins = &fatbin;
        ferry_linkage_write(&linkage, &text);
        status = ferry_file_write(path, text.data, text.length);
    }
    free(text.data);
    ferry_strings_free(&architectures);
    free(fatbin.data);
    free(ptx.data);
    return status;
}

int ferry_inspect_link(const ferry_settings *settings)
{
    const char *out = ferry_setting_text(settings, FERRY_SETTING_LINK_OUT);
    ferry_program program = {0};
    ferry_kernel_file file = {0};
    ferry_pairings pairings = {0};
    char *entries;
    ferry_status status = ferry_inspect_read_ports(settings, &file, &entries);
    if (status == FERRY_OK && !file.manifest.version) {
        status = ferry_fail(FERRY_UNSUPPORTED,
                            "%s has no manifest, so its kernels cannot be checked\n"
                            "  Make it with ferry build, or map its kernels in ferry.yaml.",
                            file.path);
    }
    if (status == FERRY_OK) {
        status = ferry_file_check_ours(out, "link", FERRY_LINKAGE_MARK);
    }
    for (size_t i = 0; i < settings->operands.count && status == FERRY_OK; i++) {
        status = ferry_program_add(&program, settings->operands.items[i]);
    }
    if (status == FERRY_OK) {
        add_declared(&program, &file);
        status = ferry_program_check_ports(
            &program, &file, ferry_setting_list(settings, FERRY_SETTING_SOURCE), &pairings);
        ferry_pairings_refuse_twins(&pairings);
    }
    ferry_linkage linkage = {&file, entries, &pairings, .per_thread = true};
    bool fit = status == FERRY_OK && check(&program, &pairings, &linkage.per_thread) &&
               admit_all(settings, &file, &pairings);
    if (fit) {
        status = write_linkage(linkage, out);
    }
    free(entries);
    ferry_pairings_free(&pairings);
    ferry_kernel_file_free(&file);
    ferry_program_free(&program);
    return status != FERRY_OK ? FERRY_EXIT_TROUBLE : fit ? EXIT_SUCCESS : FERRY_EXIT_DIFFERS;
}
