#include "diff/marks.h"

#include <math.h>
#include <stdlib.h>

static void add_mark(ferry_marks *marks, double value)
{
    if (marks->count < FERRY_COUNT_OF(marks->items)) {
        marks->items[marks->count++] = fabs(value);
    }
}

static void add_fill(const ferry_diff_source *sources, int side, const ferry_diff_task *task)
{
    char *zeros = ferry_alloc(1, sources[!side].size);
    const char *fill = sources[side].fill;
    ferry_diff_box box = ferry_diff_box_whole(task->shape);
    ferry_diff_stretch one = {&box, side ? zeros : fill, side ? fill : zeros, 0, 1, false};
    ferry_diff_outcome outcome = ferry_diff_outcome_make(task->plan->field_count, 0, 0);
    ferry_diff_values_compare(task, &one, &outcome);
    for (size_t i = 0; i < outcome.count; i++) {
        add_mark(&task->plan->fields[i].marks, outcome.scores[i].largest);
    }
    ferry_diff_outcome_free(&outcome);
    free(zeros);
}

static void add_attribute(hid_t dataset, const char *name, ferry_diff_plan *plan)
{
    if (H5Aexists(dataset, name) <= 0) {
        return;
    }
    FERRY_SCOPED hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    FERRY_SCOPED hid_t space = H5Aget_space(attribute);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    double *values = count > 0 ? calloc((size_t)count, sizeof *values) : NULL;
    bool numbers = values && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
    for (size_t field = 0; field < plan->field_count && numbers; field++) {
        for (hssize_t i = 0; i < count; i++) {
            add_mark(&plan->fields[field].marks, values[i]);
        }
    }
    free(values);
}

ferry_status ferry_diff_marks_find(ferry_diff_source *sources, ferry_diff_task task)
{
    task.measuring = true;
    task.targets = NULL;
    for (int side = 0; side < 2; side++) {
        ferry_status status = ferry_diff_source_need_fill(&sources[side]);
        if (status != FERRY_OK) {
            return status;
        }
        if (sources[side].fill) {
            add_fill(sources, side, &task);
        }
        add_attribute(sources[side].object.id, "_FillValue", task.plan);
        add_attribute(sources[side].object.id, "missing_value", task.plan);
    }
    return FERRY_OK;
}
