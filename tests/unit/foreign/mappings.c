/* Reading mappings, and each way to refuse one. */
#include "ptx/module.h"
#include "unit/foreign/adapted.h"

/* copy(from: &[f32], to: DisjointSlice<f32>, s: f32, k: u32), and two instances of a generic. */
static const char ptx[] =
    HEAD ".visible .entry copy(.param .u64 .ptr .align 1 p0, .param .u64 p1,\n"
         "  .param .u64 .ptr .align 1 p2, .param .u64 p3, .param .f32 p4, .param .u32 p5)\n"
         ".reqntid 64, 2 .reqnctapercluster 2\n"
         "{ .reg .b64 %x<2>; .reg .b32 %r; ld.param.u64 %x0, [p0]; ld.param.u64 %x1, [p2];\n"
         "  ld.b32 %r, [%x0]; st.b32 [%x1], %r; ret; }\n"
         ".visible .entry tile_TID_aa11(.param .u32 p0) { ret; }\n"
         ".visible .entry tile_TID_bb22(.param .u32 p0) { ret; }\n"
         ".visible .entry _RNvCs1a2b_7kernels5empty() { ret; }\n"
         ".extern .func __nv_sinf();\n"
         ".visible .entry wave() { call.uni __nv_sinf, (); ret; }\n"
         ".visible .entry table(.param .align 4 .b8 p0[8], .param .u64 p1)\n"
         "{ .reg .b64 %x<3>; .reg .b32 %r; mov.b64 %x0, p0; ld.param.u64 %x1, [p1];\n"
         "  add.s64 %x2, %x0, %x1; ld.param.b32 %r, [%x2]; ret; }\n";

#define CPP                                                                                        \
    "struct Box { int size[2]; float *data; }; void f(const float *a, float *b, double *d, "       \
    "void *v, int n, long wide, float s, Box box, int2 pair)"
#define RUST "copy(&a[..n], &mut b[..n], s, n)"

static void expect_refusal(const char *cpp, const char *rust, const char *message)
{
    ferry_kernel_file file = {0};
    CU_ASSERT_FALSE(adapt(ptx, cpp, rust, &file));
    UNIT_LOGGED(message);
    ferry_kernel_file_free(&file);
}

static void expect_records(const char *cpp, const char *rust, const char *records)
{
    ferry_kernel_file file = {0};
    adapt(ptx, cpp, rust, &file);
    UNIT_EQUAL(unit_log(), "");
    UNIT_CONTAINS(ferry_text_view(&file.text), records);
    ferry_kernel_file_free(&file);
}

UNIT_TEST(a_wrong_call_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"copy(&a[..n], &mut b[..n], s)", "fill 5 parameters, and the kernel has 6"},
        {"copy(&a[..n], &mut b[..n], s, n, n)", "fill 7 parameters"},
        {"copy(a, b, &mut b[..n], s, n)", "b is a pointer, and the kernel takes an integer"},
        {"copy(wide, wide, &mut b[..n], s, n)", "an integer, and the kernel takes a pointer"},
        {"copy(&a[..n], &mut b[..n], n, n)", "n is an integer, and the kernel takes a float"},
        {"copy(&a[..n], &mut b[..n], s, s)", "s is a float, and the kernel takes an integer"},
        {"copy(&a[..n], &mut b[..n], s, wide)", "write wide as i32"},
        {"copy(a, n, &mut b[..n], s, n)", "write n as u64"},
        {"copy(&mut b[..n], &a[..n], s, n)", "writes where it is given &a[..n]"},
        {"copy(&a[..n], &b[..n], s, n)", "write &mut"},
        {"copy(&a[..n], a, wide, s, n)", "It is const in C++"},
        {"copy(&a[..n], &mut a[..n], s, n)", "is mutable, and a is const in C++"},
        {"copy(&a[..n], &mut d[..n], s, n)", "have 8 bytes, and the kernel's there have 4"},
        {"copy(&b[..n], &mut b[..n], s, n)", "&b[..n] and &mut b[..n] overlap"},
        {"copy(&b[1..n], &mut b[1..n], s, n)", "overlap"},
        {"copy(&b[..], &mut b[n..2 * n], s, n)", "overlap"},
        {"copy(&a[..b], &mut b[..n], s, n)", "b is a pointer, and cannot be part of a length"},
        {"copy(&a[..s], &mut b[..n], s, n)", "s is a float, and cannot be part of a length"},
        {"copy(&n[..n], &mut b[..n], s, n)", "n is no pointer"},
        {"copy(&v[..n], &mut b[..n], s, n)", "in place of void"},
        {"copy(&a, &mut b[..n], s, n)", "a has no length"},
        {"copy(&a[n], &mut b[..n], s, n)", "a has no range"},
        {"copy(a[..n], &mut b[..n], s, n)", "a[..n] is no slice and no pointer"},
        {"copy(&a[1..], &mut b[..n], s, n)", "needs an end"},
        {"copy(&a[..wid], &mut b[..n], s, n)", "no parameter 'wid'\n  Did you mean wide?"},
        {"copy(&a[..box.n], &mut b[..n], s, n)", "box has no field 'n'"},
        {"copy(&a[..box.size[2]], &mut b[..n], s, n)", "has no element 2"},
        {"copy(&a[..n], &mut b[..n], n as f32, n)", "n cannot be cast to f32"},
        {"copy(&a[..n % 2], &mut b[..n], s, n)", "and not '%'"},
        {"copy(&a[..n \xc3\x97 2], &mut b[..n], s, n)", "plain ASCII"},
        {"copy(&a[..(((((((n)))))))], &mut b[..n], s, n)", "limit of 6 levels"},
        {"copy(&a[..99999999999999999999], &mut b[..n], s, n)", "over the limit"},
        {"copy(&a[..n], &mut b[..n], s, n", "')' is missing"},
        {"cpoy()", "k.ptx has no kernel 'cpoy'\n  The nearest that it has is copy."},
        {"tile(n)", "2 kernels named tile fit these arguments\n  PTX   tile_TID_aa11(.u32)"},
        {"wave()", "wave calls __nv_sinf, which k.ptx does not define"},
        {"table(box, wide)", "box has 16 bytes, and parameter 1 of the kernel has 8"},
        {"table([n, n], wide)", "takes the address of that parameter"},
        {"table([n, 1], wide)", "1 has no type"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        expect_refusal(CPP, cases[i][0], cases[i][1]);
        UNIT_LOGGED("ferry.yaml:3: rust: ");
    }
}

UNIT_TEST(a_wrong_declaration_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"void f(Grid g)", "g has the type Grid, which is not defined here"},
        {"struct A { B b; }; void f(A a)", "b has the type B"},
        {"void f(int n, int n)", "two parameters are named n"},
        {"void f(int &n)", "and not '&'"},
        {"struct A { int bits : 3; }; void f(A a)", "and not ':'"},
        {"struct A { char text[40000]; }; void f(A a)", "limit of 32,764 bytes"},
        {"struct alignas(3) A { int n; }; void f(A a)", "power of two"},
        {"f", "'(' is missing after 'f'"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        expect_refusal(cases[i][0], "empty()", cases[i][1]);
        UNIT_LOGGED("ferry.yaml:2: cpp: ");
    }
}

UNIT_TEST(a_declaration_is_read_as_it_stands_in_the_source)
{
    static const char *const cases[][2] = {
        {"extern \"C\" __global__ void __launch_bounds__(256, 2) f(void);", "replaces \"f\""},
        {"static __global__ void a::f<double, 2>(int n = max(1, 2)) {", "\"a::f<double, 2>\""},
        {"f(float const *__restrict__ x /* in */)", "x \"const float *\" *const f32"},
        {"f(float *const x)", "x \"float *\" *mut f32"},
        {"f(const double x[][3])", "*const array 3 f64"},
        {"f(double (*x)[3])", "*mut array 3 f64"},
        {"f(long long unsigned int, std::uint8_t)", "_1 \"unsigned long\" u64"},
        {"f(signed char c, unsigned u)", "value u \"unsigned int\" u32"},
        {"f(const half *x)", "x \"const __half *\" *const f16"},
        {"f(__nv_bfloat162 *x)", " 4 4 2 x 0 bf16 y 2 bf16"},
        {"f(cuda::std::complex<double> z)", " 16 16 2 re 0 f64 im 8 f64"},
        {"f(cuComplex z)", " 8 8 2 x 0 f32 y 4 f32"},
        {"f(struct Node *list)", "*mut opaque \"Node\""},
        {"enum class Kind : char { A, B = 2 }; f(Kind k)", "k \"char\" i8"},
        {"typedef const float *input; f(input x)", "*const f32"},
        {"typedef struct { char c; double d, *p; } S; f(S s)", " 24 8 3 c 0 i8 d 8 f64 p 16 *mut"},
        {"struct __align__(16) S { float2 v; }; f(S s)", "struct \"S\" 16 16 1 v 0 struct"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        expect_records(cases[i][0], "empty()", cases[i][1]);
    }
}

UNIT_TEST(a_call_becomes_a_raw_port_with_the_checks_of_its_lengths)
{
    static const char *const cases[][2] = {
        {RUST, "kernel copy contract raw \"ferry.yaml\" 2 0 0 0\n"},
        {RUST, "block 64 2 1\n// ferry: cluster 2 1 1\n"},
        {"copy( & a [ .. n-1 ],&mut b[0..n],s,n,);", "copy(&a[..n - 1], &mut b[0..n], s, n)"},
        {"copy(&a[..n + 2 * (wide - 1)], &mut b[..n], s, n)", "\" n 2 wide 1 - * +\n"},
        {"copy(&a[0..(n * n) as usize], &mut b[..n], s, n)", "length a \"(n * n)\" n n *\n"},
        {"copy(&a[..n as usize * wide as usize], &mut b[..n], s, n)", "\" n wide *\n"},
        {"copy(a, n as u64 + 1 as u64, &mut b[1 as usize..n], s, n)", "\" n 1 +\n"},
        {"copy(&a[..rest], &mut b[..n], s, n)", "buffer a \"const float *\" f32 rest\n"},
        {"copy(&a[..n], &mut b[..n, pair.y], s, n)", "extent b \"pair.y\" pair.y\n"},
        {"copy(&a[..n], &mut box.data[..box.size[1]], s, n)", "inner box.data box.data"},
        {"copy(&b[n..2 * n], &mut b[..n], s, n)", "length b \"2 * n\" 2 n *\n"},
        {"copy(&a[..n], &mut b[..n], 0.5, wide as u32)", "require 0 4294967295 \"wide\" wide\n"},
        {"copy(&a[..n], &mut b[..n], s, -1)", "require -2147483648 2147483647"},
        {"tile_TID_b(n)", "kernel tile "},
        {"kernels::empty()", "kernel empty "},
        {"table(pair, b as usize)", "mov.b64 %x0, ferry_argument_8;"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        expect_records(CPP, cases[i][0], cases[i][1]);
    }
}

/* Copies a run of characters from one place to another, or drops one. */
static char *mutate(const char *text)
{
    size_t length = strlen(text), at = unit_random() % length, from = unit_random() % length;
    size_t dropped = unit_random() % 4;
    return ferry_format("%.*s%.*s%s", (int)at, text, (int)(unit_random() % 6), text + from,
                        text + (at + dropped < length ? at + dropped : length));
}

UNIT_TEST(a_mistyped_mapping_is_refused_or_gives_sound_ptx)
{
    static const char *const calls[] = {
        "copy(&a[1..n * (wide + 1)], box.data[..box.size[0], 2].as_mut_ptr(), n as u64, -0.5, 3)",
        "copy(Option(&a[..]), &mut b[..n / 2], s, S { x: n as u16, y: [true, false] })"};
    int adapted = 0;
    for (int i = 0; i < 4000; i++) {
        char *cpp = i % 4 < 2 ? mutate(CPP) : ferry_strdup(CPP);
        char *rust = i % 4 < 2 ? ferry_strdup(calls[i % 2]) : mutate(calls[i % 2]);
        ferry_kernel_file file = {0};
        ferry_ptx_module module = {0};
        if (adapt(ptx, cpp, rust, &file)) {
            adapted++;
            CU_ASSERT_EQUAL(ferry_ptx_module_parse(file.text.data, file.text.length, &module),
                            FERRY_OK);
        } else {
            UNIT_LOGGED("ferry.yaml:");
        }
        ferry_ptx_module_free(&module);
        ferry_kernel_file_free(&file);
        free(rust);
        free(cpp);
    }
    CU_ASSERT(adapted > 100 && adapted < 3900);
}
