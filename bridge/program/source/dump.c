/* The tree as text, for people and for golden files. */
#include "base/text.h"
#include "program/source/tree.h"
#include "program/source/words.h"

#include <inttypes.h>
#include <stdlib.h>

static void dump_text(FILE *out, const char *label, const char *text)
{
    if (text) {
        ferry_text quoted = {0};
        ferry_text_add_json(&quoted, text);
        fprintf(out, " %s%s", label, quoted.data);
        free(quoted.data);
    }
}

static void dump_word(FILE *out, bool is_so, const char *word)
{
    if (is_so) {
        fprintf(out, " %s", word);
    }
}

static void dump_type(FILE *out, const ferry_cxx_type *type)
{
    if (type && type != type->canonical) {
        fprintf(out, " <%s = %s>", type->spelling, type->canonical->spelling);
    } else if (type) {
        fprintf(out, " <%s>", type->spelling);
    }
}

static void dump_value(FILE *out, const char *label, const ferry_cxx_value *value)
{
    if (value->kind == FERRY_CXX_VALUE_INTEGER) {
        fprintf(out, "%s%" PRId64, label, value->integer);
    } else if (value->kind == FERRY_CXX_VALUE_FLOAT) {
        fprintf(out, "%s%.17g", label, value->real);
    } else if (value->kind == FERRY_CXX_VALUE_NULL) {
        fprintf(out, "%snull", label);
    } else if (value->kind == FERRY_CXX_VALUE_LIST) {
        fprintf(out, "%s{", label);
        for (size_t i = 0; i < value->count; i++) {
            dump_value(out, i ? ", " : "", &value->items[i]);
        }
        fputc('}', out);
    }
}

static void dump_comments(FILE *out, const ferry_cxx_comments *comments)
{
    dump_word(out, comments->blank_line, "blank_line");
    dump_text(out, "before=", comments->before);
    dump_text(out, "after=", comments->after);
    dump_text(out, "closing=", comments->closing);
    fputc('\n', out);
}

static const char *name_of(const ferry_cxx_decl *decl)
{
    return decl->qualified && decl->kind != FERRY_CXX_DECL_FIELD ? decl->qualified
           : decl->name                                          ? decl->name
                                                                 : "(unnamed)";
}

static void dump_expansions(FILE *out, const ferry_cxx_expansion *expansion)
{
    for (; expansion; expansion = expansion->inner) {
        fprintf(out, " macro=%s", expansion->macro->name);
        for (size_t i = 0; i < expansion->argument_count; i++) {
            const ferry_cxx_macro_argument *argument = &expansion->arguments[i];
            fprintf(out, "[%s: %zu%s]", argument->text, argument->use_count,
                    argument->is_whole ? "" : ", not whole");
        }
    }
}

static void dump_node(FILE *out, const ferry_cxx_node *node, int depth)
{
    fprintf(out, "%*s%s", 2 * depth, "", node ? ferry_cxx_kind_name(node->kind) : "-\n");
    if (!node) {
        return;
    }
    dump_word(out, node->op, ferry_cxx_operator_name(node->op));
    dump_word(out, node->cast, ferry_cxx_cast_name(node->cast));
    if (node->kind == FERRY_CXX_BUILTIN) {
        fprintf(out, node->builtin == FERRY_CXX_WARP_SIZE ? " %s" : " %s.%c",
                ferry_cxx_builtin_words[node->builtin], 'x' + node->axis);
    }
    if (node->decl) {
        fprintf(out, " %s", name_of(node->decl));
    }
    if (node->decl && !node->type) {
        dump_word(out, node->decl->space, ferry_cxx_space_words[node->decl->space]);
        dump_type(out, node->decl->type);
    }
    dump_text(out, "", node->text);
    dump_type(out, node->type);
    dump_word(out, node->operand_type, "in");
    dump_type(out, node->operand_type);
    dump_value(out, " = ", &node->value);
    for (size_t i = 0; node->assembly && i < node->count; i++) {
        dump_text(out, "", node->assembly->constraints[i]);
    }
    dump_word(out, node->is_lvalue, "lvalue");
    dump_word(out, node->is_implicit, "implicit");
    dump_word(out, node->is_parenthesised, "()");
    dump_word(out, node->is_default_argument, "default");
    dump_word(out, node->is_constexpr, "constexpr");
    dump_word(out, node->capture, "captured");
    if (node->unroll) {
        fprintf(out, " unroll=%d", node->unroll);
    }
    dump_text(out, "parameter=", node->template_parameter);
    dump_expansions(out, node->expansion);
    dump_comments(out, &node->comments);
    for (size_t i = 0; i < node->count; i++) {
        dump_node(out, node->children[i], depth + 1);
    }
}

static void dump_decl(FILE *out, const ferry_cxx_decl *decl, int depth)
{
    fprintf(out, "%*s%s %s", 2 * depth, "", ferry_cxx_decl_words[decl->kind], name_of(decl));
    for (size_t i = 0; i < decl->template_argument_count; i++) {
        const ferry_cxx_template_argument *argument = &decl->template_arguments[i];
        fprintf(out, "[%s = %s]", argument->name ? argument->name : "", argument->spelling);
    }
    dump_word(out, decl->role, ferry_cxx_role_words[decl->role]);
    dump_word(out, decl->space, ferry_cxx_space_words[decl->space]);
    dump_type(out, decl->type);
    dump_value(out, " = ", &decl->value);
    if (decl->kind == FERRY_CXX_DECL_RECORD) {
        fprintf(out, " size=%zu align=%zu", decl->type->size, decl->type->align);
    } else if (decl->kind == FERRY_CXX_DECL_FIELD) {
        fprintf(out, decl->bit_width ? " offset=%zu bits=%u+%u" : " offset=%zu", decl->offset,
                decl->bit_offset, decl->bit_width);
    } else if (decl->kind == FERRY_CXX_DECL_MACRO) {
        dump_text(out, "", decl->text);
    }
    if (decl->max_threads) {
        fprintf(out, " bounds=%u,%u", decl->max_threads, decl->min_blocks);
    }
    dump_word(out, decl->is_base, "base");
    dump_word(out, decl->is_union, "union");
    dump_word(out, decl->is_closure, "closure");
    dump_word(out, decl->is_constexpr, "constexpr");
    dump_word(out, decl->is_system, "system");
    dump_comments(out, &decl->comments);
    for (size_t i = 0; i < decl->member_count; i++) {
        dump_decl(out, decl->members[i], depth + 1);
    }
    if (decl->body || decl->initialiser) {
        dump_node(out, decl->body ? decl->body : decl->initialiser, depth + 1);
    }
}

void ferry_cxx_dump_decl(FILE *out, const ferry_cxx_decl *decl)
{
    dump_decl(out, decl, 0);
}
