#include "kernel/interface.h"

#include "unit/unit.h"

#include <stdlib.h>

UNIT_TEST(a_pointer_inside_a_struct_has_a_path_and_its_buffers_type)
{
    static const ferry_type f64 = {FERRY_TYPE_FLOAT, .size = 8},
                            i32 = {FERRY_TYPE_SIGNED, .size = 4};
    static const ferry_type pointer = {FERRY_TYPE_POINTER, .size = 8, .element = &i32};
    static const ferry_type pair = {FERRY_TYPE_ARRAY, .size = 16, .element = &pointer, .count = 2};
    ferry_field fields[] = {{"dt", 0, &f64}, {"rho", 8, &pair}};
    ferry_type cells = {FERRY_TYPE_STRUCT, .size = 24, .fields = fields, .field_count = 2};
    ferry_parameter value = {"cells", .type = &cells};
    ferry_parameter inner = {"rho", .passing = FERRY_PASS_BUFFER, .type = &f64, .offset = 16};
    ferry_kernel port = {.parameters = &value,
                         .parameter_count = 1,
                         .inner_buffers = &inner,
                         .inner_buffer_count = 1};
    ferry_signature untyped = {0};
    ferry_text name = {0};
    ferry_interface_word word = ferry_interface_at(&untyped, &port, 0, 16, &name);
    UNIT_EQUAL(name.data, "cells.rho[1]");
    CU_ASSERT(word.may_point && word.buffer == &inner && word.pointee == &f64);
    word = ferry_interface_at(&untyped, &port, 0, 8, NULL);
    CU_ASSERT(word.may_point && !word.buffer && word.pointee == &i32);
    CU_ASSERT(!ferry_interface_at(&untyped, &port, 0, 0, NULL).may_point);
    free(name.data);
}

UNIT_TEST(all_that_can_hold_an_address_is_listed_and_no_float_is)
{
    ferry_signature signature; /* float2 *, double, unsigned long, Grid, double ** */
    ferry_signature_parse("_Z1fP6float2dm4GridPPd", &signature);
    ferry_layout layout = {(ferry_slot[]){{0, 8}, {8, 8}, {16, 8}, {28, 12}, {40, 8}}, 5};
    size_t count;
    ferry_interface_pointer *found = ferry_interface_pointers(&signature, &layout, &count);
    UNIT_REQUIRE(count == 4);
    CU_ASSERT(found[0].offset == 0 && found[0].declared && found[0].flat);
    CU_ASSERT(found[1].offset == 16 && found[1].integer && !found[1].flat);
    CU_ASSERT(found[2].offset == 32 && !found[2].declared && !found[2].integer && !found[2].flat);
    CU_ASSERT(found[3].offset == 40 && found[3].declared && !found[3].flat);
    free(found);
    ferry_signature_free(&signature);
}
