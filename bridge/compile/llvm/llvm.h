/* LLVM's C API, from the library that rustc itself runs on: that is always the version that reads
 * rustc's output. It is declared here so that building ferry needs no LLVM. */
#ifndef FERRY_COMPILE_LLVM_LLVM_H
#define FERRY_COMPILE_LLVM_LLVM_H

#include "base/text.h"

typedef struct LLVMOpaqueAttributeRef *ir_attribute;
typedef struct LLVMOpaqueBasicBlock *ir_block;
typedef struct LLVMOpaqueMemoryBuffer *ir_buffer;
typedef struct LLVMOpaqueBuilder *ir_builder;
typedef struct LLVMComdat *ir_comdat;
typedef struct LLVMOpaqueContext *ir_context;
typedef struct LLVMOpaqueDiagnosticInfo *ir_diagnostic;
typedef struct LLVMOpaqueError *ir_error;
typedef struct LLVMOpaqueTargetData *ir_layout;
typedef struct LLVMOpaqueTargetMachine *ir_machine;
typedef struct LLVMOpaqueMetadata *ir_metadata;
typedef struct LLVMOpaqueModule *ir_module;
typedef struct LLVMOpaquePassBuilderOptions *ir_options;
typedef struct LLVMTarget *ir_target;
typedef struct LLVMOpaqueType *ir_type;
typedef struct LLVMOpaqueUse *ir_use;
typedef struct LLVMOpaqueValue *ir_value;
typedef void (*ir_diagnostic_handler)(ir_diagnostic, void *);
typedef void (*ir_fatal_handler)(const char *);

/* The numbers are those of the C API. tests/toolchain/versions.test.sh holds them, and llvm.def, to
 * its headers. */
enum {
    IR_RET = 1,
    IR_SWITCH = 3,
    IR_UNREACHABLE = 7,
    IR_ADD,
    IR_FADD,
    IR_SUB,
    IR_FSUB,
    IR_MUL,
    IR_FMUL,
    IR_UDIV,
    IR_SDIV,
    IR_FDIV,
    IR_UREM,
    IR_SREM,
    IR_FREM,
    IR_SHL,
    IR_LSHR,
    IR_ASHR,
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_ALLOCA,
    IR_LOAD,
    IR_STORE,
    IR_GEP,
    IR_TRUNC,
    IR_ZEXT,
    IR_SEXT,
    IR_FPTOUI,
    IR_FPTOSI,
    IR_UITOFP,
    IR_SITOFP,
    IR_FPTRUNC,
    IR_FPEXT,
    IR_PTRTOINT,
    IR_INTTOPTR,
    IR_BITCAST,
    IR_ICMP,
    IR_FCMP,
    IR_PHI,
    IR_CALL,
    IR_SELECT,
    IR_EXTRACT_ELEMENT = 50,
    IR_EXTRACT_VALUE = 53,
    IR_INSERT_VALUE,
    IR_FENCE,
    IR_CMPXCHG,
    IR_ATOMICRMW,
    IR_ADDRSPACECAST = 60,
    IR_FNEG = 66,
    IR_FREEZE = 68
};

enum {
    IR_EXTERNAL = 0,
    IR_LINK_ONCE = 3, /* linked only if it is used */
    IR_WEAK = 6,      /* its copies become one */
    IR_APPENDING = 7,
    IR_INTERNAL = 8,
    IR_PRIVATE = 9
};

enum {
    IR_FLOAT_TYPE = 2,
    IR_DOUBLE_TYPE = 3,
    IR_INTEGER_TYPE = 8,
    IR_POINTER_TYPE = 12
};

enum {
    IR_ORDERED = 7,
    IR_EQ = 32,
    IR_NE,
    IR_UGT,
    IR_UGE,
    IR_ULT,
    IR_ULE,
    IR_SGT,
    IR_SGE,
    IR_SLT,
    IR_SLE
};

enum {
    IR_SEVERITY_ERROR = 0,
    IR_ASSEMBLY = 0,      /* what to emit */
    IR_RETURN_STATUS = 2, /* what the verifier does on a fault */
    IR_UNOPTIMISED = 0,   /* the code generator's levels */
    IR_AGGRESSIVE = 3
};

#define IR_UNORDERED 1 /* the weakest atomic ordering */

#define IR_SHARED_SPACE 3 /* NVPTX's address space */

#define IR_WHOLE_FUNCTION (~0U) /* where an attribute stands; parameters count from 1 */

typedef struct {
#define LLVM(result, name, ...) result (*name)(__VA_ARGS__);
#include "compile/llvm/llvm.def"
#undef LLVM
} ferry_llvm_api;

extern ferry_llvm_api ferry_llvm;
#define llvm ferry_llvm

/* Begins the message of an error in LLVM. */
#define FERRY_LLVM_FAILED "LLVM cannot compile these kernels for the GPU: "

/* Fills ferry_llvm. The library stays loaded. */
ferry_status ferry_llvm_load(const char *path);

/* Sets one of the options of LLVM's own tools, such as "-unroll-threshold=300". */
void ferry_llvm_option(const char *option);

#endif
