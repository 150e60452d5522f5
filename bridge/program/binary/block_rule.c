#include "program/binary/block_rule.h"

#include "program/binary/cubin.h"
#include "program/binary/fatbin.h"
#include "ptx/outline.h"

#include <stdlib.h>
#include <string.h>

static void read_extent(ferry_ptx_lexer lexer, unsigned extent[3])
{
    bool given = true;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t count;
        given = given && ferry_ptx_token_integer(ferry_ptx_lexer_next(&lexer), &count);
        extent[axis] = given ? (unsigned)count : 1;
        given = given && ferry_ptx_token_is(ferry_ptx_lexer_next(&lexer), ",");
    }
}

/* The directives stand between a kernel's name and its body. */
static bool read_ptx(const char *text, size_t length, const char *symbol, ferry_block_rule *rule)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text, length);
    ferry_ptx_definition kernel = {0};
    while (!kernel.is_kernel || !kernel.name.text || !kernel.has_body ||
           !ferry_ptx_token_is(kernel.name, symbol)) {
        if (!ferry_ptx_outline_next(&lexer, &kernel)) {
            return false;
        }
    }
    for (ferry_ptx_token token;
         (token = ferry_ptx_lexer_next(&kernel.head)).kind != FERRY_PTX_END;) {
        if (ferry_ptx_token_is(token, ".reqntid")) {
            read_extent(kernel.head, rule->required);
        }
        rule->grid_of_clusters |= ferry_ptx_token_is(token, ".blocksareclusters");
    }
    return true;
}

static bool read_cubin(const void *bytes, size_t length, const char *symbol, ferry_block_rule *rule)
{
    bool found = false;
    ferry_cubin cubin;
    ferry_cubin_read(bytes, length, &cubin);
    for (size_t i = 0; i < cubin.kernel_count; i++) {
        if (strcmp(cubin.kernels[i].symbol, symbol) == 0) {
            *rule = cubin.kernels[i].block_rule;
            found = true;
        }
    }
    ferry_cubin_free(&cubin);
    return found;
}

bool ferry_block_rule_read(const void *image, size_t length, unsigned architecture,
                           const char *symbol, ferry_block_rule *rule)
{
    *rule = (ferry_block_rule){0};
    if (!ferry_fatbin_length(image)) {
        return ferry_cubin_length(image) ? read_cubin(image, length, symbol, rule)
                                         : read_ptx(image, length, symbol, rule);
    }
    ferry_text code = {0};
    ferry_fatbin_read_cubin(symbol, image, length, architecture, &code);
    bool found = read_cubin(code.data, code.length, symbol, rule);
    free(ferry_text_take(&code));
    /* The machine code may be for an older architecture, which has no __block_size__. */
    if (!rule->required[0] &&
        ferry_fatbin_read_ptx(symbol, image, length, architecture, &code) == FERRY_OK) {
        found |= read_ptx(code.data, code.length, symbol, rule);
    }
    free(code.data);
    return found;
}
