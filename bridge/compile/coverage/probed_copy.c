/* The copy is compiled in a child process, so nothing that is done to it can change the ports. It
 * runs in few launches, and gets only the passes that it cannot do without. */
#include "compile/coverage/coverage.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/process.h"
#include "program/probed_ports.h"

#include <stdlib.h>
#include <unistd.h>

/* The port itself reports a panic. Here it only ends the thread. */
static const char definitions[] =
    "define void @" FERRY_PTX_PROBE "(i32 %number) alwaysinline {\n"
    "  call void asm sideeffect \"" FERRY_PTX_PROBE " $0;\", \"n\"(i32 %number) nounwind "
    "memory(inaccessiblemem: readwrite)\n"
    "  ret void\n"
    "}\n"
    "define void @" FERRY_PROBE_EITHER "(i1 %condition, i32 %first, i32 %second) alwaysinline {\n"
    "  br i1 %condition, label %then, label %else\n"
    "then:\n"
    "  call void @" FERRY_PTX_PROBE "(i32 %first)\n"
    "  ret void\n"
    "else:\n"
    "  call void @" FERRY_PTX_PROBE "(i32 %second)\n"
    "  ret void\n"
    "}\n"
    "define void @" FERRY_FAIL "(i32 %0, i32 %1, i64 %2, i64 %3) alwaysinline {\n"
    "  call void @llvm.nvvm.exit()\n"
    "  unreachable\n"
    "}\n"
    "declare void @llvm.nvvm.exit()\n";

static ferry_status define_markers(ferry_unit *unit)
{
    llvm.StripModuleDebugInfo(unit->module);
    ferry_text text = {0};
    ferry_text_add(&text, definitions);
    ferry_status status = ferry_link_text(unit, "probes", &text);
    free(text.data);
    return status;
}

static ferry_status internalize(ferry_unit *unit)
{
    return ferry_link_close(unit, unit->module);
}

static ferry_status tidy(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module,
                          "always-inline,globaldce,function(sroa,early-cse,simplifycfg,adce)");
}

static ferry_status (*const passes[])(ferry_unit *unit) = {
    define_markers,
    internalize,
    tidy,
    ferry_invariant_loads_mark,
    ferry_order_sums,
    ferry_fuse,
    ferry_casts_lower,
    ferry_quotients_lower,
    ferry_link_device,
    internalize,
    ferry_finish,
};

static void ignore(void *context, const char *message)
{
    (void)context;
    (void)message;
}

static int make_in_child(void *context)
{
    ferry_unit *unit = context;
    ferry_log_redirect(ignore, NULL);
    ferry_probed_ports probed = {0};
    ferry_status status = ferry_compile_mark_branches(unit, &probed.places);
    for (size_t i = 0; i < FERRY_COUNT_OF(passes) && status == FERRY_OK; i++) {
        status = passes[i](unit);
    }
    status = status == FERRY_OK ? ferry_emit_quickly(unit, &probed.ptx) : status;
    ferry_text lines = {0};
    if (status == FERRY_OK) {
        ferry_probed_ports_write(&probed, &lines);
    }
    bool written = lines.length && ferry_file_write_all(STDOUT_FILENO, lines.data, lines.length);
    free(lines.data);
    ferry_probed_ports_free(&probed);
    return !written;
}

ferry_status ferry_compile_probed_copy(ferry_unit *unit)
{
    int exit_status = 0;
    ferry_status status = ferry_process_call(make_in_child, unit, &unit->probed, &exit_status);
    if (exit_status) {
        free(ferry_text_take(&unit->probed));
    }
    return status;
}
