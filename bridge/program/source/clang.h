/* libclang, which is loaded only when a source is to be read. Its C interface never changes, so
 * ferry declares the part that it uses and builds without it. */
#ifndef FERRY_PROGRAM_SOURCE_CLANG_H
#define FERRY_PROGRAM_SOURCE_CLANG_H

#include "kernel/type.h"

typedef struct {
    int kind;
    int extra;
    const void *data[3];
} cx_cursor;

typedef struct {
    int kind;
    void *data[2];
} cx_type;

typedef struct {
    const void *data;
    unsigned flags;
} cx_string;

typedef struct {
    const void *data[2];
    unsigned place;
} cx_location;

typedef struct {
    const void *data[2];
    unsigned begin, end;
} cx_range;

typedef struct {
    const char *name;
    const char *contents;
    unsigned long length;
} cx_unsaved_file;

enum {
    CX_UNEXPOSED_DECLARATION = 1,
    CX_STRUCT = 2,
    CX_UNION = 3,
    CX_CLASS = 4,
    CX_ENUMERATOR = 7,
    CX_FUNCTION = 8,
    CX_VARIABLE = 9,
    CX_PARAMETER = 10,
    CX_METHOD = 21,
    CX_NAMESPACE = 22,
    CX_LINKAGE = 23,
    CX_CONSTRUCTOR = 24,
    CX_DESTRUCTOR = 25,
    CX_TYPE_PARAMETER = 27,
    CX_VALUE_PARAMETER = 28,
    CX_TEMPLATE_PARAMETER = 29,
    CX_FUNCTION_TEMPLATE = 30,
    CX_CLASS_TEMPLATE = 31,
    CX_PARTIAL_SPECIALIZATION = 32,
    CX_ALIAS = 36,
    CX_CAPTURE = 50,
    CX_REFERENCE = 101,
    CX_INTEGER = 106,
    CX_REAL = 107,
    CX_PARENTHESES = 111,
    CX_UNARY = 112,
    CX_BINARY = 114,
    CX_LAMBDA = 144,
    CX_BLOCK = 202
};

typedef enum {
    CX_STOP,
    CX_CONTINUE,
    CX_RECURSE
} cx_step;

typedef cx_step cx_visitor(cx_cursor cursor, cx_cursor parent, void *context);
typedef cx_step cx_member_visitor(cx_cursor cursor, void *context);

/* The last two came with clang 20, and may be NULL. */
#define FERRY_CLANG_FUNCTIONS(X)                                                                   \
    X(void *, createIndex, (int, int))                                                             \
    X(void, disposeIndex, (void *))                                                                \
    X(int, parseTranslationUnit2,                                                                  \
      (void *, const char *, char *const *, int, cx_unsaved_file *, unsigned, unsigned, void **))  \
    X(void, disposeTranslationUnit, (void *))                                                      \
    X(cx_string, getClangVersion, (void))                                                          \
    X(const char *, getCString, (cx_string))                                                       \
    X(void, disposeString, (cx_string))                                                            \
    X(unsigned, getNumDiagnostics, (void *))                                                       \
    X(void *, getDiagnostic, (void *, unsigned))                                                   \
    X(int, getDiagnosticSeverity, (void *))                                                        \
    X(cx_string, formatDiagnostic, (void *, unsigned))                                             \
    X(void, disposeDiagnostic, (void *))                                                           \
    X(cx_cursor, getTranslationUnitCursor, (void *))                                               \
    X(unsigned, visitChildren, (cx_cursor, cx_visitor *, void *))                                  \
    X(unsigned, equalCursors, (cx_cursor, cx_cursor))                                              \
    X(cx_string, getCursorSpelling, (cx_cursor))                                                   \
    X(cx_cursor, getCursorSemanticParent, (cx_cursor))                                             \
    X(cx_cursor, getCursorReferenced, (cx_cursor))                                                 \
    X(cx_cursor, getSpecializedCursorTemplate, (cx_cursor))                                        \
    X(unsigned, isCursorDefinition, (cx_cursor))                                                   \
    X(unsigned, isInvalidDeclaration, (cx_cursor))                                                 \
    X(int, Cursor_hasVarDeclGlobalStorage, (cx_cursor))                                            \
    X(unsigned, CXXConstructor_isCopyConstructor, (cx_cursor))                                     \
    X(unsigned, CXXConstructor_isMoveConstructor, (cx_cursor))                                     \
    X(unsigned, CXXMethod_isDefaulted, (cx_cursor))                                                \
    X(cx_range, getCursorExtent, (cx_cursor))                                                      \
    X(cx_location, getRangeStart, (cx_range))                                                      \
    X(cx_location, getRangeEnd, (cx_range))                                                        \
    X(int, Location_isInSystemHeader, (cx_location))                                               \
    X(void, getExpansionLocation, (cx_location, void **, unsigned *, unsigned *, unsigned *))      \
    X(void, getFileLocation, (cx_location, void **, unsigned *, unsigned *, unsigned *))           \
    X(const char *, getFileContents, (void *, void *, size_t *))                                   \
    X(cx_string, getFileName, (void *))                                                            \
    X(void *, Cursor_Evaluate, (cx_cursor))                                                        \
    X(int, EvalResult_getKind, (void *))                                                           \
    X(long long, EvalResult_getAsLongLong, (void *))                                               \
    X(double, EvalResult_getAsDouble, (void *))                                                    \
    X(void, EvalResult_dispose, (void *))                                                          \
    X(cx_type, getCursorType, (cx_cursor))                                                         \
    X(cx_type, getCanonicalType, (cx_type))                                                        \
    X(cx_type, getPointeeType, (cx_type))                                                          \
    X(cx_type, getArrayElementType, (cx_type))                                                     \
    X(cx_type, getEnumDeclIntegerType, (cx_cursor))                                                \
    X(cx_cursor, getTypeDeclaration, (cx_type))                                                    \
    X(cx_string, getTypeSpelling, (cx_type))                                                       \
    X(unsigned, isConstQualifiedType, (cx_type))                                                   \
    X(long long, getArraySize, (cx_type))                                                          \
    X(long long, Type_getSizeOf, (cx_type))                                                        \
    X(long long, Type_getAlignOf, (cx_type))                                                       \
    X(long long, Cursor_getOffsetOfField, (cx_cursor))                                             \
    X(long long, getEnumConstantDeclValue, (cx_cursor))                                            \
    X(int, getFieldDeclBitWidth, (cx_cursor))                                                      \
    X(unsigned, Type_visitFields, (cx_type, cx_member_visitor *, void *))                          \
    X(unsigned, visitCXXBaseClasses, (cx_type, cx_member_visitor *, void *))                       \
    X(long long, getOffsetOfBase, (cx_cursor, cx_cursor))

typedef struct {
#define FERRY_CLANG_FIELD(result, name, parameters) result(*name) parameters; /* NOLINT */
    FERRY_CLANG_FUNCTIONS(FERRY_CLANG_FIELD)
#undef FERRY_CLANG_FIELD
    const char *path;
    const char *headers; /* clang's own */
} ferry_clang_table;

extern ferry_clang_table clang;

/* Finds libclang 16 or later, or the one that FERRY_LIBCLANG names. */
ferry_status ferry_clang_load(void);

/* Consumes the string. */
const char *ferry_clang_keep(ferry_arena *arena, cx_string string);

/* Of unknown kind if the type is incomplete, depends on a template's parameters, or has errors. */
const ferry_type *ferry_clang_type(ferry_arena *arena, cx_type type);

#endif
