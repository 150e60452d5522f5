#include "arrays.h"

#include "diff/engine/plan.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_attributes(const ferry_diff_object *object)
{
    ferry_strings names = {0};
    ferry_diff_object_attributes(object, &names);
    for (size_t i = 0; i < names.count; i++) {
        ferry_diff_attribute attribute = {0};
        ferry_diff_attribute_read(object, names.items[i], &attribute);
        ferry_diff_attribute_free(&attribute);
    }
    ferry_strings_free(&names);
}

static void read_values(const ferry_diff_object *dataset)
{
    ferry_diff_source *source = NULL;
    ferry_diff_reader reader = {0};
    ferry_diff_plan plan = {0};
    if (ferry_diff_source_open(dataset, &source) == FERRY_OK && source->shape.elements) {
        REQUIRE(source->shape.elements <= (uint64_t)dataset->file->size / source->type.size);
        ferry_diff_box whole = ferry_diff_box_whole(&source->shape);
        REQUIRE(ferry_diff_source_read(source, &whole, &reader) == FERRY_OK);
        REQUIRE(ferry_diff_plan_make(&source->type, &source->type, &(ferry_tolerance){0}, &plan) !=
                FERRY_MISMATCH);
    }
    ferry_diff_plan_free(&plan);
    ferry_diff_reader_free(&reader);
    ferry_diff_source_close(source);
}

ferry_status fuzz_read_arrays(ferry_diff_file file, const char *bytes, size_t length)
{
    int descriptor = memfd_create("input", 0);
    REQUIRE(write(descriptor, bytes, length) == (ssize_t)length);
    file.path = ferry_format("/proc/self/fd/%d", descriptor);
    file.size = (off_t)length;
    ferry_diff_object root = {0};
    ferry_diff_links links = {0};
    ferry_status status = file.format->recognise && !file.format->recognise(descriptor)
                              ? FERRY_NOT_FOUND
                              : ferry_diff_object_root(&file, &root);
    if (status == FERRY_OK) {
        read_attributes(&root);
        status = ferry_diff_object_links(&root, &links);
    }
    for (size_t i = 0; i < links.count; i++) {
        ferry_diff_object dataset;
        REQUIRE(ferry_diff_link_follow(&root, &links.items[i], &dataset) == FERRY_OK);
        read_attributes(&dataset);
        read_values(&dataset);
    }
    ferry_diff_links_free(&links);
    if (file.state) {
        file.format->tree->close_file(&file);
    }
    free(file.path);
    close(descriptor);
    return status;
}
