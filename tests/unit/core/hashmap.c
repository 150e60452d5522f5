#include "base/hashmap.h"

#include "unit/unit.h"

UNIT_TEST(values_stay_in_place_while_a_map_grows)
{
    ferry_hashmap map = {0};
    int *values[1000];
    for (int key = 0; key < 1000; key++) {
        CU_ASSERT_PTR_NULL(ferry_hashmap_find(&map, &key, sizeof key));
        values[key] = ferry_hashmap_enter(&map, &key, sizeof key, sizeof(int));
        *values[key] += key;
    }
    for (int key = 0; key < 1000; key++) {
        CU_ASSERT_PTR_EQUAL(ferry_hashmap_find(&map, &key, sizeof key), values[key]);
        CU_ASSERT_PTR_EQUAL(ferry_hashmap_enter(&map, &key, sizeof key, sizeof(int)), values[key]);
        CU_ASSERT_EQUAL(*values[key], key);
    }
    ferry_hashmap_free(&map);
}

UNIT_TEST(keys_that_differ_only_in_length_are_distinct)
{
    ferry_hashmap map = {0};
    static const char zeros[2];
    void *empty = ferry_hashmap_enter(&map, zeros, 0, 1);
    CU_ASSERT_PTR_NOT_EQUAL(ferry_hashmap_enter(&map, zeros, 1, 1), empty);
    CU_ASSERT_PTR_NULL(ferry_hashmap_find(&map, zeros, 2));
    ferry_hashmap_free(&map);
}
