#include "diff/engine/marks.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* A field with more marks than fit has no largest value, so that none of them can count as it. */
static void add_mark(ferry_marks *marks, double value)
{
    for (size_t i = 0; i < marks->count; i++) {
        if (marks->items[i] == fabs(value)) {
            return;
        }
    }
    if (marks->count < FERRY_COUNT_OF(marks->items)) {
        marks->items[marks->count++] = fabs(value);
    } else {
        marks->most_valid = DBL_MIN;
    }
}

/* NetCDF writes its default fill with no attribute to say so, and other formats inherit it from
 * converted files. For integers it lies at the end of the type's range, and bytes have none. The
 * greatest number of a type is never a measure either. */
static void add_defaults(const ferry_number_format *format, ferry_marks *marks)
{
    if (format->kind == FERRY_NUMBER_FLOAT) {
        add_mark(marks, 0x1.ep122); /* 9.96921e36 */
        add_mark(marks, FLT_MAX);
        add_mark(marks, DBL_MAX);
    } else if (format->digits > 8) {
        add_mark(marks, ldexp(1, format->digits - (format->kind == FERRY_NUMBER_SIGNED)) - 1);
    }
}

void ferry_diff_marks_add_defaults(ferry_diff_plan *plan)
{
    for (size_t i = 0; i < plan->field_count; i++) {
        add_defaults(&plan->fields[i].how.a, &plan->fields[i].marks);
        add_defaults(&plan->fields[i].how.b, &plan->fields[i].marks);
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

/* The attributes by which NetCDF and the CF conventions declare missing data. */
static const struct {
    const char *name;
    bool bounds; /* it gives the valid values, and not the missing ones */
} attributes[] = {
    {"_FillValue", false}, {"missing_value", false}, {"valid_range", true},
    {"valid_min", true},   {"valid_max", true},
};

/* Returns the attribute's largest magnitude; 0 if there is none. */
static double add_attribute(hid_t dataset, const char *name, bool bounds, ferry_diff_plan *plan)
{
    if (H5Aexists(dataset, name) <= 0) {
        return 0;
    }
    FERRY_SCOPED hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    FERRY_SCOPED hid_t space = H5Aget_space(attribute);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    double *values = count > 0 ? calloc((size_t)count, sizeof *values) : NULL;
    bool numbers = values && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
    double largest = 0;
    for (hssize_t i = 0; i < count && numbers; i++) {
        largest = fmax(largest, fabs(values[i]));
        for (size_t field = 0; field < plan->field_count && !bounds; field++) {
            add_mark(&plan->fields[field].marks, values[i]);
        }
    }
    free(values);
    return largest;
}

static void add_attributes(hid_t dataset, ferry_diff_plan *plan)
{
    double most = 0;
    for (size_t i = 0; i < FERRY_COUNT_OF(attributes); i++) {
        double largest = add_attribute(dataset, attributes[i].name, attributes[i].bounds, plan);
        most = attributes[i].bounds ? fmax(most, largest) : most;
    }
    bool bounded = H5Aexists(dataset, "valid_range") > 0 || H5Aexists(dataset, "valid_max") > 0;
    for (size_t i = 0; i < plan->field_count && bounded && most > 0; i++) {
        double *known = &plan->fields[i].marks.most_valid;
        *known = *known > 0 ? fmin(*known, most) : most;
    }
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
        add_attributes(sources[side].object.id, task.plan);
    }
    return FERRY_OK;
}
