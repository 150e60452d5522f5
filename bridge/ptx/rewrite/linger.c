#include "ptx/rewrite/linger.h"

#include "ptx/edit.h"

#include <string.h>

/* Its first word counts the block's threads that have not left, and its second the blocks that are
 * done. A thread that stays passes the barriers of the others, for which it would be waited for. */
#define LEAVE                                                                                      \
    "\n.shared .align 4 .b8 ferry_leaving[8];\n"                                                   \
    ".func ferry_leave()\n{\n"                                                                     \
    "\t.reg .b32 %count, %blocks, %rank, %place;\n\t.reg .pred %holds;\n"                          \
    "\tatom.shared.add.u32 %count, [ferry_leaving], -1;\n"                                         \
    "\tsetp.ne.u32 %holds, %count, 1;\n\t@%holds ret;\n"                                           \
    "\tmov.u32 %blocks, %cluster_nctarank;\n\tmov.u32 %rank, 0;\n"                                 \
    "TELL:\n"                                                                                      \
    "\tmov.u32 %place, ferry_leaving;\n\tmapa.shared::cluster.u32 %place, %place, %rank;\n"        \
    "\tatom.acq_rel.cluster.shared::cluster.add.u32 %count, [%place+4], 1;\n"                      \
    "\tadd.u32 %rank, %rank, 1;\n\tsetp.lt.u32 %holds, %rank, %blocks;\n\t@%holds bra TELL;\n"     \
    "STAY:\n"                                                                                      \
    "\tld.acquire.cluster.shared.u32 %count, [ferry_leaving+4];\n"                                 \
    "\tsetp.eq.u32 %holds, %count, %blocks;\n\t@%holds ret;\n"                                     \
    "\tbarrier.cluster.arrive;\n\tbarrier.cluster.wait;\n\tbra STAY;\n}\n"

/* All threads store the same. */
#define ENTER                                                                                      \
    "\n\t{ .reg .b32 %ferry_count, %ferry_size;\n"                                                 \
    "\tmov.u32 %ferry_count, %ntid.x;\n"                                                           \
    "\tmov.u32 %ferry_size, %ntid.y; mul.lo.u32 %ferry_count, %ferry_count, %ferry_size;\n"        \
    "\tmov.u32 %ferry_size, %ntid.z; mul.lo.u32 %ferry_count, %ferry_count, %ferry_size;\n"        \
    "\tst.shared.u32 [ferry_leaving], %ferry_count; st.shared.u32 [ferry_leaving+4], 0;\n"         \
    "\tbarrier.cluster.arrive; barrier.cluster.wait; }\n"

static ferry_text *insert(ferry_ptx_edits *edits, uint32_t at)
{
    return ferry_ptx_replace(edits, (ferry_ptx_span){at, at});
}

static void leave_before_ends(const char *text, const ferry_ptx_function *function,
                              ferry_ptx_edits *edits)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        if (FERRY_PTX_IS(at->opcode, "exit") ||
            (function->kernel && FERRY_PTX_IS(at->opcode, "ret"))) {
            const char *start = text + at->span.start;
            int guard = at->guard ? (int)(at->guard->span.end - at->span.start) : 0;
            ferry_text_printf(insert(edits, at->span.start), "%.*s call ferry_leave, ();\n\t",
                              guard, start);
        }
    }
}

void ferry_ptx_linger(ferry_text *ptx)
{
    static const char header[] = ".address_size 64";
    const char *header_at = strstr(ptx->data, header);
    ferry_ptx_module module = {0};
    if (!header_at || ferry_ptx_module_parse(ptx->data, ptx->length, &module) != FERRY_OK) {
        return;
    }
    ferry_ptx_edits edits = {0};
    ferry_text_add(insert(&edits, (uint32_t)(header_at - ptx->data + strlen(header))), LEAVE);
    for (size_t i = 0; i < module.function_count; i++) {
        const ferry_ptx_function *function = &module.functions[i];
        if (function->kernel) {
            const char *brace = strchr(ptx->data + function->body.start, '{');
            uint32_t start = (uint32_t)(brace - ptx->data);
            ferry_text_add(ferry_ptx_replace(&edits, (ferry_ptx_span){start, start + 1}),
                           "{" ENTER);
            ferry_text_add(insert(&edits, function->body.end - 1), "\tcall ferry_leave, ();\n");
        }
        leave_before_ends(ptx->data, function, &edits);
    }
    ferry_ptx_edits_make(&edits, ptx);
    ferry_ptx_module_free(&module);
}
