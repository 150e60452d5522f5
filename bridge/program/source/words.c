#include "program/source/words.h"

#include "base/status.h"
#include "program/source/tree.h"

#define WORDS(list, last, ...)                                                                     \
    const char *const list[] = {__VA_ARGS__, NULL};                                                \
    _Static_assert(FERRY_COUNT_OF(list) == (last) + 2, "a word for each")

WORDS(ferry_cxx_kind_words, FERRY_CXX_ASM, "unsupported", "literal", "string", "name", "builtin",
      "this", "member", "index", "unary", "binary", "assign", "conditional", "cast", "call",
      "construct", "list", "zero", "temporary", "lambda", "sizeof", "block_value", "block",
      "declare", "if", "for", "for_each", "while", "do", "switch", "case", "default", "break",
      "continue", "return", "label", "goto", "empty", "initialise", "asm");
WORDS(ferry_cxx_operator_words, FERRY_CXX_OP_POST_DECREMENT, "", "+", "-", "*", "/", "%", "<<",
      ">>", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=", "&&", "||", ",", "+x", "-x", "~x",
      "!x", "*x", "&x", "++x", "--x", "x++", "x--");
WORDS(ferry_cxx_cast_words, FERRY_CXX_CAST_TO_DERIVED, "", "load", "no_op", "integer", "float",
      "integer_to_float", "float_to_integer", "to_bool", "to_void", "array_to_pointer",
      "function_to_pointer", "null_to_pointer", "pointer", "pointer_to_integer",
      "integer_to_pointer", "lvalue_bits", "bits", "to_derived");
WORDS(ferry_cxx_builtin_words, FERRY_CXX_WARP_SIZE, "threadIdx", "blockIdx", "blockDim", "gridDim",
      "warpSize");
WORDS(ferry_cxx_type_words, FERRY_CXX_TYPE_FUNCTION, "unsupported", "void", "bool", "integer",
      "float", "nullptr", "pointer", "reference", "array", "record", "enum", "function");
WORDS(ferry_cxx_decl_words, FERRY_CXX_DECL_MACRO, "function", "variable", "record", "field", "enum",
      "enumerator", "alias", "macro");
WORDS(ferry_cxx_role_words, FERRY_CXX_FUNCTION_DESTRUCTOR, "free", "kernel", "method",
      "constructor", "destructor");
WORDS(ferry_cxx_space_words, FERRY_CXX_SPACE_GLOBAL, "local", "parameter", "shared",
      "extern_shared", "constant", "device", "global");

const char *ferry_cxx_kind_name(ferry_cxx_kind kind)
{
    return ferry_cxx_kind_words[kind];
}

const char *ferry_cxx_operator_name(ferry_cxx_operator op)
{
    return ferry_cxx_operator_words[op];
}

const char *ferry_cxx_cast_name(ferry_cxx_cast cast)
{
    return ferry_cxx_cast_words[cast];
}
