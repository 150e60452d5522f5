#include "record/record.h"

#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

static const ferry_record_kernel kernel = {.symbol = "_Z4fluxIdEvv",
                                           .name = "flux<\"a\\b\">\n\xff\xc3\xa9",
                                           .port = "flux",
                                           .launches = UINT64_C(1) << 40,
                                           .swaps = 3,
                                           .first_swap_ns = 1798179000123456789};
static const ferry_record_gpu gpu = {"GPU-1", "H100"};

static char *sample(int rank)
{
    ferry_record record = {.ferry_version = "0",
                           .rank = rank,
                           .world = 12,
                           .job = "j",
                           .host = "h",
                           .program = "p",
                           .device = "gpu",
                           .finished = true,
                           .gpus = &gpu,
                           .gpu_count = 1,
                           .kernels = &kernel,
                           .kernel_count = 1};
    ferry_text text = {0};
    ferry_record_format(&record, &text);
    return text.data;
}

static ferry_status read_one(const char *text)
{
    unit_write_file("a.record.json", text);
    ferry_record_set set = {0};
    ferry_status status = ferry_record_set_read(".", &set);
    ferry_record_set_free(&set);
    return status;
}

UNIT_TEST(records_come_back_whole_and_in_order_of_rank)
{
    char *texts[] = {sample(10), sample(2)};
    unit_write_file("a.record.json", texts[0]);
    unit_write_file("b.record.json", texts[1]);
    unit_write_file("notes.txt", "not a record");
    ferry_record_set set;
    UNIT_REQUIRE(ferry_record_set_read(".", &set) == FERRY_OK && set.count == 2);
    CU_ASSERT(set.records[0].rank == 2 && set.records[1].rank == 10 && set.records[0].finished);
    const ferry_record_kernel *read = set.records[0].kernels;
    UNIT_EQUAL(read->name, "flux<\"a\\b\">\n\xef\xbf\xbd\xc3\xa9");
    UNIT_EQUAL(set.records[0].gpus[0].name, "H100");
    CU_ASSERT(read->launches == kernel.launches && read->first_swap_ns == kernel.first_swap_ns);
    CU_ASSERT_PTR_NULL(read->refusal);
    ferry_record_set_free(&set);
    free(texts[0]);
    free(texts[1]);
}

UNIT_TEST(a_record_cut_anywhere_is_an_error)
{
    char *text = sample(0);
    for (size_t length = strlen(text) - 1; length-- > 0;) {
        text[length] = '\0';
        CU_ASSERT_EQUAL(read_one(text), FERRY_INVALID);
    }
    UNIT_LOGGED("a.record.json is cut or damaged");
    free(text);
}

UNIT_TEST(a_missing_field_is_never_taken_for_zero)
{
    char *text = sample(0);
    strstr(text, "\"errors\"")[1] = 'E';
    CU_ASSERT_EQUAL(read_one(text), FERRY_INVALID);
    UNIT_LOGGED("\"errors\" is missing");
    free(text);
}

UNIT_TEST(a_later_version_is_refused_by_name)
{
    CU_ASSERT_EQUAL(read_one("{\"format\": \"ferry-run-record\", \"version\": 2}"),
                    FERRY_UNSUPPORTED);
    UNIT_LOGGED("of version 2");
}

UNIT_TEST(version_1_as_released_stays_readable)
{
    ferry_record_set set;
    UNIT_REQUIRE(ferry_record_set_read(UNIT_TESTS "/unit/record/version-1", &set) == FERRY_OK);
    UNIT_REQUIRE(set.count == 1 && set.records->kernel_count > 0 && set.records->gpu_count == 1);
    CU_ASSERT(set.records->finished && set.records->world == 4 && set.records->kernels->swaps > 0);
    UNIT_EQUAL(set.records->device, "gpu");
    ferry_record_set_free(&set);
}
