#include "preload/map.h"

#include "unit/unit.h"

#include <pthread.h>

enum {
    KEYS = 5000
};

static ferry_map map;
static char keys[KEYS];

#ifdef __SANITIZE_ADDRESS__
/* Outgrown tables are kept on purpose. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:ferry_map_set\n";
}
#endif

static void *read_while_it_grows(void *wrong)
{
    while (!ferry_map_get(&map, &keys[KEYS - 1])) {
        for (size_t i = 0; i < KEYS; i++) {
            void *value = ferry_map_get(&map, &keys[i]);
            *(int *)wrong += value && value != &keys[KEYS - 1 - i];
        }
    }
    return NULL;
}

UNIT_TEST(a_reader_never_sees_another_keys_value_and_clearing_forgets_all)
{
    int wrong = 0;
    pthread_t reader;
    UNIT_REQUIRE(pthread_create(&reader, NULL, read_while_it_grows, &wrong) == 0);
    for (size_t i = 0; i < KEYS; i++) {
        ferry_map_set(&map, &keys[i], &keys[KEYS - 1 - i]);
    }
    pthread_join(reader, NULL);
    for (size_t i = 0; i < KEYS; i++) {
        wrong += ferry_map_get(&map, &keys[i]) != &keys[KEYS - 1 - i];
    }
    CU_ASSERT_PTR_NULL(ferry_map_get(&map, NULL));
    ferry_map_clear(&map);
    for (size_t i = 0; i < KEYS; i++) {
        wrong += ferry_map_get(&map, &keys[i]) != NULL;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}
