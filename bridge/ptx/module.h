/* A whole PTX text, parsed, with its names resolved. The reader knows PTX's grammar, and takes
 * instructions that it has never heard of. */
#ifndef FERRY_PTX_MODULE_H
#define FERRY_PTX_MODULE_H

#include "ptx/opcode.h"

/* Input past these limits is FERRY_TOO_LARGE. */
#define FERRY_PTX_MAX_TEXT_BYTES ((size_t)1 << 30)
#define FERRY_PTX_MAX_VARIABLE_BYTES ((uint64_t)1 << 36)
enum {
    FERRY_PTX_MAX_NESTING = 64,            /* of braces and brackets */
    FERRY_PTX_MAX_REGISTERS = 1 << 22,     /* declared in one function */
    FERRY_PTX_MAX_OPERANDS = 1 << 16,      /* in one list */
    FERRY_PTX_MAX_FRAME_BYTES = 512 << 10, /* a function's parameters and local variables */
    FERRY_PTX_MAX_ALIGNMENT = 1 << 16
};

/* Offsets in the text that was parsed. */
typedef struct {
    uint32_t start;
    uint32_t end;
} ferry_ptx_span;

typedef enum {
    FERRY_PTX_UNRESOLVED, /* `name`: a special register, the sink _, or a mistake */
    FERRY_PTX_REGISTER,   /* `index` in the function, of `bits` */
    FERRY_PTX_INTEGER,
    FERRY_PTX_SINGLE,    /* `value` has the bits of a float */
    FERRY_PTX_DOUBLE,    /* likewise of a double */
    FERRY_PTX_VARIABLE,  /* `index` in the module's variables */
    FERRY_PTX_FUNCTION,  /* `index` in the module's functions */
    FERRY_PTX_PARAMETER, /* of a kernel: `value` is the offset among them */
    FERRY_PTX_FRAME, /* a local or a call's parameter: `value` is its offset, `index` its size */
    FERRY_PTX_LABEL, /* `index` in the function's instructions, or their count */
    FERRY_PTX_LIST,  /* {a, b}, (a, b) or [a, b]: `index` counts the `items` */
    FERRY_PTX_PAIR   /* a|b: two `items` */
} ferry_ptx_operand_kind;

typedef struct ferry_ptx_operand {
    uint8_t kind;
    uint8_t bits;
    bool address; /* in square brackets */
    bool negated; /* !p */
    uint32_t index;
    ferry_ptx_span span; /* of an address, what is inside its brackets */
    union {
        uint64_t value; /* includes what was added, as in [%rd1+8] */
        const char *name;
        struct ferry_ptx_operand *items;
    };
} ferry_ptx_operand;

/* A .branchtargets list is kept as an instruction of that name. */
typedef struct {
    ferry_ptx_span span; /* from its guard to its semicolon */
    const ferry_ptx_opcode *opcode;
    const ferry_ptx_operand *guard; /* a register, or NULL */
    const ferry_ptx_operand *operands;
    uint32_t operand_count;
    uint32_t line;
    uint32_t location; /* from 1 in the module's locations; 0 for none */
} ferry_ptx_instruction;

/* What a .loc says. */
typedef struct {
    uint32_t file;
    uint32_t line;
    uint32_t column;
    uint32_t inlined_at; /* an earlier location, from 1; or 0 */
} ferry_ptx_location;

typedef struct {
    uint32_t number;
    const char *path;
} ferry_ptx_file;

/* A place in a variable that starts as `size` bytes of (the address of `target`) >> `shift`. */
typedef struct {
    uint64_t offset;
    ferry_ptx_operand target; /* a variable or a function */
    uint8_t size;
    uint8_t shift;
} ferry_ptx_relocation;

/* In global, constant or shared memory, whether declared in a function or not. */
typedef struct {
    const char *name;
    ferry_ptx_space space;
    uint64_t size;
    uint32_t alignment;
    bool external;
    bool visible;
    bool managed;
    bool inner;         /* it is declared inside a function */
    ferry_text initial; /* the first bytes; the rest are zero */
    ferry_ptx_relocation *relocations;
    size_t relocation_count;
} ferry_ptx_variable;

typedef struct {
    uint32_t offset;
    uint32_t size;
    uint32_t alignment;
    ferry_ptx_span span;
} ferry_ptx_slot;

/* A device function's results and parameters begin its frame. A kernel's lie apart. */
typedef struct {
    const char *name;
    ferry_ptx_span span; /* all of its definition */
    ferry_ptx_span head; /* all between .entry or .func, and the body or the semicolon */
    ferry_ptx_span body; /* with its braces */
    bool kernel;
    bool defined;
    bool visible;
    bool register_parameters; /* it declares some as .reg, which have no slots */
    uint32_t alias;           /* from 1, the function that .alias makes it stand for; or 0 */
    ferry_ptx_slot *slots;    /* the results, then the parameters */
    size_t slot_count;
    size_t result_count;
    uint32_t parameter_bytes;
    uint32_t frame_bytes;
    uint32_t register_count;
    uint32_t max_threads[3];
    uint32_t min_blocks[3]; /* the first is from .minnctapersm */
    uint32_t required_threads[3];
    uint32_t cluster[3];   /* from .reqnctapercluster, else zeros */
    bool grid_of_clusters; /* it has .blocksareclusters */
    ferry_ptx_instruction *instructions;
    size_t instruction_count;
} ferry_ptx_function;

typedef struct {
    uint32_t version; /* 85 for .version 8.5 */
    uint32_t target;  /* 75 for .target sm_75 */
    char suffix;      /* 'a' for sm_90a; 0 if there is none */
    bool debug;       /* as nvcc -G marks it, so that ptxas does not optimise */
    ferry_ptx_variable *variables;
    size_t variable_count;
    ferry_ptx_function *functions;
    size_t function_count;
    ferry_ptx_location *locations;
    size_t location_count;
    ferry_ptx_file *files;
    size_t file_count;
    ferry_arena arena;
} ferry_ptx_module;

/* The text ends after `length` bytes or at a NUL, and is not kept. An error names the line. */
ferry_status ferry_ptx_module_parse(const char *text, size_t length, ferry_ptx_module *module);
void ferry_ptx_module_free(ferry_ptx_module *module);

/* NULL if the module does not define that kernel. */
const ferry_ptx_function *ferry_ptx_kernel_find(const ferry_ptx_module *module, const char *name);

/* The bits of a literal where a float of `float_bits` is wanted; 0 means an integer is. */
uint64_t ferry_ptx_number_bits(const ferry_ptx_operand *number, unsigned float_bits);

/* The line of the user's own source that `instruction` of `function` comes from, rather than that
 * of a CUDA header or Rust library inlined there. False if the PTX has no line information. */
bool ferry_ptx_source_find(const ferry_ptx_module *module, const ferry_ptx_function *function,
                           const ferry_ptx_instruction *instruction, const char **path,
                           uint32_t *line);

#endif
