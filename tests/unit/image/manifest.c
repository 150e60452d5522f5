#include "kernel/manifest.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define HEAD "source 00\nkernel k contract safe k.rs 1 0 1 1\n"
#define PTX ".version 8.0\n.target sm_70\n"

static const char example[] =
    "source 0123\n"
    "kernel step strict mixed \"src/a b%22.rs\" 14 2147483647 0 1\n"
    "replaces \"hydro::step<double, 2>\"\n"
    "block 32 4 1\n"
    "buffer out \"&mut [f64]\" f64 written\n"
    "buffer in \"Option<&[f64]>\" f64 nullable rest\n"
    "value g Grid struct Grid 24 8 3 dt 0 f32 n 4 array 2 u16 rho 16 *mut opaque Cell 16 8\n"
    "slice s \"&[i8]\" i8\n"
    "inner g.rho rho \"&[u64]\" u64\n"
    "length out \"g.n[1] * -3\" g.n.1 -3 *\n"
    "length rho 1 1\n"
    "in-place in out\n"
    "require 0 9 \"g.n[0]\" g.n.0\n"
    "kernel other fast raw k.rs 2 0 0 0\n"
    "bounds 256 2\n"
    "variable \"a::b\" b \"&Atomic<u32>\" u32 written whole\n"
    "length b 1 1\n"
    "value p \"*const f32\" *const f32 restrict\n"
    "panic k.rs 7 \"index out of bounds\" index\n";

static ferry_text sealed(const char *records)
{
    ferry_text file = {0};
    ferry_manifest_seal(records, PTX, &file);
    return file;
}

/* Reads from a block of exactly that size, so that the sanitizers see a read past its end. */
static ferry_status try_bytes(const char *text, size_t length)
{
    ferry_manifest manifest;
    char *exact = memcpy(ferry_alloc(length ? length : 1, 1), text, length);
    unit_log_clear();
    ferry_status status = ferry_manifest_read("k.ptx", exact, length, &manifest);
    if (status == FERRY_OK) {
        ferry_manifest_free(&manifest);
    }
    free(exact);
    return status;
}

static ferry_status try_records(const char *records)
{
    ferry_text file = sealed(records);
    ferry_status status = try_bytes(file.data, file.length);
    free(file.data);
    return status;
}

UNIT_TEST(every_record_is_read)
{
    ferry_text file = sealed(example);
    ferry_manifest manifest;
    UNIT_REQUIRE(ferry_manifest_read("k.ptx", file.data, file.length, &manifest) == FERRY_OK);
    free(file.data);
    UNIT_REQUIRE(manifest.kernel_count == 2 && manifest.panic_site_count == 1);
    const ferry_kernel *step = &manifest.kernels[0];
    UNIT_EQUAL(step->file, "src/a b\".rs");
    UNIT_EQUAL(step->replaces, "hydro::step<double, 2>");
    UNIT_EQUAL(step->float_policy, "strict");
    CU_ASSERT(step->track == FERRY_TRACK_MIXED && step->line == 14 && step->block[1] == 4);
    CU_ASSERT(step->max_threads[0] == INT32_MAX && step->max_threads[2] == 1);
    UNIT_REQUIRE(step->parameter_count == 4 && step->inner_buffer_count == 1);

    const ferry_parameter *out = &step->parameters[0];
    UNIT_REQUIRE(out->written && out->length.term_count == 3);
    const ferry_term *terms = out->length.terms;
    CU_ASSERT(terms[0].parameter == 2 && terms[0].offset == 6 && terms[0].size == 2);
    CU_ASSERT(!terms[0].is_signed && terms[1].constant == -3);
    CU_ASSERT(terms[2].kind == FERRY_TERM_MULTIPLY);
    const ferry_parameter *in = &step->parameters[1];
    CU_ASSERT(in->nullable && in->rest && !in->written && in->in_place == out);
    UNIT_EQUAL(step->parameters[2].type->fields[2].type->element->name, "Cell");
    CU_ASSERT(step->parameters[3].passing == FERRY_PASS_SLICE);
    CU_ASSERT(step->inner_buffers[0].owner == 2 && step->inner_buffers[0].offset == 16);
    CU_ASSERT(step->condition_count == 1 && step->conditions[0].maximum == 9);

    const ferry_kernel *other = &manifest.kernels[1];
    CU_ASSERT(!other->replaces && other->min_blocks == 2 && other->parameters[0].restricted);
    UNIT_REQUIRE(other->parameter_count == 1 && other->variable_count == 1);
    UNIT_EQUAL(other->variables[0].variable, "a::b");
    CU_ASSERT(other->variables[0].whole && other->variables[0].length.term_count == 1);
    CU_ASSERT(manifest.panic_sites[0].has_index && manifest.panic_sites[0].line == 7);
    ferry_manifest_free(&manifest);
}

UNIT_TEST(plain_ptx_has_no_manifest_and_is_no_error)
{
    CU_ASSERT(try_bytes(PTX, strlen(PTX)) == FERRY_NOT_FOUND);
    UNIT_EQUAL(unit_log(), "");
}

UNIT_TEST(a_cut_anywhere_is_named)
{
    ferry_text file = sealed(example);
    for (size_t length = strlen("// ferry: kernel-file "); length < file.length; length++) {
        CU_ASSERT(try_bytes(file.data, length) == FERRY_INVALID);
        UNIT_LOGGED("is cut short");
    }
    free(file.data);
}

UNIT_TEST(a_change_anywhere_is_refused)
{
    ferry_text file = sealed(example);
    for (size_t i = 0; i < file.length; i++) {
        file.data[i] ^= 1;
        CU_ASSERT(try_bytes(file.data, file.length) == FERRY_INVALID);
        file.data[i] ^= 1;
    }
    ferry_text_add(&file, "\n");
    CU_ASSERT(try_bytes(file.data, file.length) == FERRY_INVALID);
    UNIT_LOGGED("was changed after it was built");
    free(file.data);
}

UNIT_TEST(crlf_does_not_matter)
{
    ferry_text file = sealed(example);
    ferry_text converted = {0};
    for (size_t i = 0; i < file.length; i++) {
        ferry_text_printf(&converted, file.data[i] == '\n' ? "\r%c" : "%c", file.data[i]);
    }
    CU_ASSERT(try_bytes(converted.data, converted.length) == FERRY_OK);
    free(converted.data);
    free(file.data);
}

UNIT_TEST(a_later_version_is_refused_as_such)
{
    static const char later[] = "// ferry: kernel-file 2 in another form\n";
    CU_ASSERT(try_bytes(later, strlen(later)) == FERRY_UNSUPPORTED);
    UNIT_LOGGED("format version 2");
}

UNIT_TEST(what_the_header_promises_is_checked)
{
    static const char *const cases[][2] = {
        {"source 00", "no kernel"},
        {"value n i32 i32", "belongs to no kernel"},
        {HEAD "kernel k fast raw k.rs 1 0 0 0", "two kernels have one name"},
        {HEAD "colour red", "record is unknown"},
        {HEAD "value n i32 i32\nvalue n i32 i32", "taken"},
        {HEAD "value s S struct S 6 3 0", "power of two"},
        {HEAD "value s S struct S 4 4 1 a 2 i32", "outside its struct"},
        {HEAD "value s S struct S 8 4 2 a 0 i32 b 2 i32", "fields overlap"},
        {HEAD "value s S opaque S 4 4", "type is unknown"},
        {HEAD "value s S array 1073741824 i32", "1 GiB"},
        {HEAD "buffer b B array 0 i32 rest", "no size"},
        {HEAD "buffer b B f32", "no length"},
        {HEAD "buffer b B f32\nlength b b b", "passed by value"},
        {HEAD "buffer b B f32 rest\nin-place b b", "in place"},
        {HEAD "value x f32 f32\nrequire 0 1 x x", "not an integer"},
        {HEAD "value a A array 2 i32\nrequire 0 1 a a.2", "passed by value"},
        {HEAD "value n i64 i64\ninner n b B f32 rest", "not at a pointer"},
        {HEAD "require 0 1 x 1 +", "lacks an operand"},
        {HEAD "require 0 1 x 1 1", "one value"},
        {HEAD "require 0 1 x 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1", "16 levels"},
        {HEAD "require 0 1 x 9223372036854775808", "out of its range"},
        {HEAD "replaces \"a%00\"", "escape"},
        {HEAD "block 1024 2 1", "1,024 threads"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        CU_ASSERT(try_records(cases[i][0]) == FERRY_INVALID);
        UNIT_LOGGED(cases[i][1]);
    }
}

UNIT_TEST(deep_types_are_refused)
{
    ferry_text records = {0};
    ferry_text_add(&records, HEAD "value p P");
    for (int i = 0; i < 100000; i++) {
        ferry_text_add(&records, " *mut");
    }
    CU_ASSERT(try_records(records.data) == FERRY_INVALID);
    UNIT_LOGGED("32 levels");
    free(records.data);
}

UNIT_TEST(damaged_records_are_read_or_refused_with_a_message)
{
    static const char alphabet[] = " \n\"%.-019*abgn";
    for (int round = 0; round < 5000; round++) {
        char records[sizeof example];
        memcpy(records, example, sizeof example);
        for (int edit = 0; edit <= round % 3; edit++) {
            records[unit_random() % strlen(example)] = alphabet[unit_random() % strlen(alphabet)];
        }
        ferry_status status = try_records(records);
        CU_ASSERT(status == (*unit_log() ? FERRY_INVALID : FERRY_OK));
    }
}
