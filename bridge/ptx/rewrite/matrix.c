#include "ptx/rewrite/matrix.h"

#include "ptx/edit.h"

enum {
    LANES = 32,
    STRIDE_UNIT_BYTES = 16,
    STRIDE_LIMIT = 1 << 26 /* ptxas works out an element's offset in 32 bits */
};

/* Opens a scope. */
static void add_stride(const char *text, const ferry_ptx_instruction *store, ferry_text *out)
{
    const ferry_ptx_operand *stride = ferry_ptx_stride(store);
    ferry_text_add(out, "\t{ .reg .b32 %ferry_stride, %ferry_x, %ferry_y;\n");
    if (stride) {
        ferry_text_printf(out, "\tmov.b32 %%ferry_stride, %.*s;\n",
                          FERRY_PTX_SPAN(text, stride->span));
    } else {
        ferry_text_printf(out, "\tmov.b32 %%ferry_stride, %u;\n",
                          ferry_ptx_stored_matrix(store).width);
    }
}

uint32_t ferry_ptx_matrix_share(const ferry_ptx_instruction *store)
{
    ferry_ptx_matrix matrix = ferry_ptx_stored_matrix(store);
    return matrix.width * matrix.count / LANES;
}

void ferry_ptx_matrix_advance(const char *text, const ferry_ptx_instruction *store,
                              uint32_t element, ferry_text *out)
{
    uint32_t width = ferry_ptx_stored_matrix(store).width;
    add_stride(text, store, out);
    ferry_text_printf(out,
                      "\tmov.u32 %%ferry_x, %%laneid; add.u32 %%ferry_x, %%ferry_x, %u;\n"
                      "\tdiv.u32 %%ferry_y, %%ferry_x, %u; rem.u32 %%ferry_x, %%ferry_x, %u;\n"
                      "\tmad.lo.u32 %%ferry_x, %%ferry_y, %%ferry_stride, %%ferry_x;\n"
                      "\tmad.wide.u32 %%ferry_a1, %%ferry_x, %u, %%ferry_a1; }\n",
                      element * LANES, width, width, store->opcode->type.bits / 8U);
}

void ferry_ptx_matrix_test(const char *text, const ferry_ptx_instruction *store, const char *guard,
                           ferry_text *out)
{
    uint32_t unit = STRIDE_UNIT_BYTES / (store->opcode->type.bits / 8U);
    add_stride(text, store, out);
    ferry_text_printf(out,
                      "\tsetp.ne.u32 %%ferry_undefined, %%ferry_stride, %%ferry_stride;\n"
                      "\t%smatch.any.sync.b64 %%ferry_x, %%ferry_a1, 0xffffffff;\n"
                      "\t%smatch.any.sync.b32 %%ferry_y, %%ferry_stride, 0xffffffff;\n"
                      "\tand.b32 %%ferry_x, %%ferry_x, %%ferry_y; not.b32 %%ferry_x, %%ferry_x;\n"
                      "\tand.b32 %%ferry_y, %%ferry_stride, %#x;\n"
                      "\tor.b32 %%ferry_x, %%ferry_x, %%ferry_y;\n"
                      "\t%ssetp.ne.u32 %%ferry_undefined, %%ferry_x, 0; }\n",
                      guard, guard, ~(STRIDE_LIMIT - unit), guard);
}
