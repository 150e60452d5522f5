/* What the tree's enumerations are called, in ferry-clang's output and in dumps. */
#ifndef FERRY_PROGRAM_SOURCE_WORDS_H
#define FERRY_PROGRAM_SOURCE_WORDS_H

/* Each list is in the order of its enumeration, and ends with NULL. */
extern const char *const ferry_cxx_kind_words[],
    *const ferry_cxx_operator_words[], *const ferry_cxx_cast_words[],
                                           *const ferry_cxx_builtin_words[],
                                               *const ferry_cxx_type_words[],
                                                   *const ferry_cxx_decl_words[],
                                                       *const ferry_cxx_role_words[],
                                                           *const ferry_cxx_space_words[];

#endif
