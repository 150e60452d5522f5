/* The section `raw` of ferry.yaml, and the reader of raw data with each layout that it gives. */
#include "arrays.h"
#include "settings/raw_layout.h"

ferry_status fuzz_read(const char *bytes, size_t length)
{
    static const char data[208];
    ferry_config_node root = {0};
    ferry_raw_layouts layouts = {0};
    ferry_status status = ferry_config_parse("ferry.yaml", bytes, length, &root);
    if (status == FERRY_OK) {
        status = root.count ? ferry_raw_layouts_read(root.children, &layouts) : FERRY_NOT_FOUND;
    }
    for (size_t i = 0; i < layouts.count && status == FERRY_OK; i++) {
        ferry_diff_file file = {.format = &ferry_diff_raw, .layout = &layouts.items[i]};
        status = fuzz_read_arrays(file, data, sizeof data);
    }
    ferry_raw_layouts_free(&layouts);
    ferry_config_free(&root);
    return status;
}
