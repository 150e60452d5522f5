/* An adapted entry sees the bytes that a Rust host would have passed, however it loads them. */
#include "cpu/machine/machine.h"
#include "unit/foreign/adapted.h"

#include <stddef.h>

#define LOADS 24

/* The C++ kernel's parameters, as they lie in a launch. */
typedef struct {
    uint64_t *out;
    signed char c;
    short h;
    int n;
    float s;
    struct {
        unsigned char bytes[3];
        bool flag;
    } packed;
    double d;
    float *x;
} parameters;

static const char declaration[] =
    "struct Packed { unsigned char bytes[3]; bool flag; };"
    "void f(uint64_t *out, signed char c, short h, int n, float s, Packed packed, double d, "
    "float *x)";

typedef struct {
    ferry_text call;
    unsigned char bytes[256];
    size_t size;
    size_t align;
} packer;

static void pack(packer *self, const char *text, const void *value, size_t size, size_t align)
{
    ferry_text_printf(&self->call, "%s, ", text);
    self->size = (self->size + align - 1) / align * align;
    memcpy(self->bytes + self->size, value, size);
    self->size += size;
    self->align = align > self->align ? align : self->align;
}

static void pack_member(packer *self, const parameters *given)
{
    int16_t sum = (int16_t)(given->c - 3);
    int64_t quotient = (int64_t)given->n * given->h / 7;
    double widened = given->s;
    float narrowed = (float)given->d, literal = -0.1f;
    uint64_t slice[] = {(uintptr_t)given->x + 8, given->packed.bytes[1] + 1u};
    const struct {
        const char *text;
        const void *value;
        size_t size;
        size_t align;
    } members[] = {
        {"c", &given->c, 1, 1},
        {"h", &given->h, 2, 2},
        {"n", &given->n, 4, 4},
        {"s", &given->s, 4, 4},
        {"d", &given->d, 8, 8},
        {"packed", &given->packed, 4, 1},
        {"packed.bytes", &given->packed, 3, 1},
        {"true", &(bool){true}, 1, 1},
        {"(c - 3) as i16", &sum, 2, 2},
        {"n * h / 7 as i64", &quotient, 8, 8},
        {"s as f64", &widened, 8, 8},
        {"d as f32", &narrowed, 4, 4},
        {"-0.1 as f32", &literal, 4, 4},
        {"&x[2..packed.bytes[1] + 3]", slice, 16, 8},
    };
    size_t i = unit_random() % FERRY_COUNT_OF(members);
    pack(self, members[i].text, members[i].value, members[i].size, members[i].align);
}

/* Adds a load of the struct whose last element goes to out[i], and gives what that should be. */
static uint64_t add_load(const packer *packed, size_t i, ferry_text *body)
{
    size_t size, lanes;
    do {
        size = (size_t)1 << unit_random() % 4;
        lanes = 1 + unit_random() % 2;
    } while (size * lanes > packed->size);
    size_t offset = unit_random() % (packed->size / (size * lanes)) * size * lanes;
    bool is_signed = unit_random() % 2, is_narrow = size < 8 && unit_random() % 2;
    const char *guards[] = {"", "@%yes ", "@!%yes "};
    size_t guard = unit_random() % 3;
    const char *name = is_narrow ? "%r" : "%x";
    char *targets = ferry_format(lanes == 2 ? "{%s1, %s0}" : "%s0", name, name);
    ferry_text_printf(body, "mov.b32 %%r0, 0; mov.b64 %%x0, 0; %sld.param%s.%c%zu %s, [%s+%zu];\n",
                      guards[guard], lanes == 2 ? ".v2" : "", is_signed ? 's' : 'u', 8 * size,
                      targets, unit_random() % 2 ? "p0" : "%address", offset);
    ferry_text_printf(body, "%sst.u64 [%%out+%zu], %%x0;\n",
                      is_narrow ? "cvt.u64.u32 %x0, %r0; " : "", 8 * i);
    free(targets);
    uint64_t value = 0;
    memcpy(&value, packed->bytes + offset + size * (lanes - 1), size);
    unsigned unused = 64 - 8 * (unsigned)size;
    value = is_signed ? (uint64_t)((int64_t)(value << unused) >> unused) : value;
    return guard == 2 ? 0 : is_narrow ? (uint32_t)value : value;
}

static void run(const ferry_kernel_file *file, parameters *given, uint64_t *seen)
{
    ferry_machine_module *module;
    void *memory;
    UNIT_REQUIRE(ferry_machine_module_load(file->text.data, file->text.length, 0, &module) ==
                 FERRY_OK);
    UNIT_REQUIRE(ferry_machine_allocate(LOADS * sizeof *seen, FERRY_MEMORY_DEVICE, 0, 0, &memory));
    given->out = memory;
    const ferry_machine_kernel *kernel = ferry_machine_kernel_at(module, 0);
    CU_ASSERT_EQUAL(kernel->parameter_bytes, sizeof *given);
    ferry_machine_launch launch = {{1, 1, 1}, {1, 1, 1}, .parameters = given};
    ferry_machine_run(kernel, &launch);
    memcpy(seen, memory, LOADS * sizeof *seen);
    ferry_machine_free(memory);
    ferry_machine_module_unload(module);
}

UNIT_TEST(any_load_of_a_struct_that_is_put_together_gives_its_bytes)
{
    for (int round = 0; round < 300; round++) {
        parameters given = {.c = (signed char)unit_random(),
                            .h = (short)unit_random(),
                            .n = (int)unit_random(),
                            .s = (float)(int)unit_random() / 3,
                            .packed = {{200, (unsigned char)unit_random(), 7}, true},
                            .d = (double)(int)unit_random() / 7,
                            .x = (float *)&given};
        packer packed = {.align = 1};
        for (size_t count = 1 + unit_random() % 8; count > 0; count--) {
            pack_member(&packed, &given);
        }
        packed.size = (packed.size + packed.align - 1) / packed.align * packed.align;
        ferry_text ptx = {0};
        ferry_text_printf(&ptx,
                          HEAD ".entry k(.param .align 16 .b8 p0[%zu], .param .u64 p1) {\n"
                               ".reg .b64 %%out, %%address, %%x<2>; .reg .b32 %%r<2>;\n"
                               ".reg .pred %%yes; ld.param.u64 %%out, [p1];\n"
                               "mov.b64 %%address, p0; setp.ne.u64 %%yes, %%out, 0;\n",
                          packed.size);
        uint64_t expected[LOADS], seen[LOADS];
        for (size_t i = 0; i < LOADS; i++) {
            expected[i] = add_load(&packed, i, &ptx);
        }
        ferry_text_add(&ptx, "ret; }\n");
        char *call = ferry_format("k(S { %s}, out)", packed.call.data);
        ferry_kernel_file file;
        bool adapted = adapt(ptx.data, declaration, call, &file);
        UNIT_EQUAL(unit_log(), "");
        UNIT_REQUIRE(adapted);
        run(&file, &given, seen);
        UNIT_EQUAL(memcmp(seen, expected, sizeof seen) == 0 ? "" : call, "");
        ferry_kernel_file_free(&file);
        free(call);
        free(ptx.data);
        free(packed.call.data);
    }
}
