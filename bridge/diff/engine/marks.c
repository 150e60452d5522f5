#include "diff/engine/marks.h"

#include "numeric/compare_number.h"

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

static void add_fill(ferry_diff_source *const *sources, int side, const ferry_diff_task *task)
{
    char *zeros = ferry_alloc(1, sources[!side]->type.size);
    const char *fill = sources[side]->fill;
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

static double magnitude_of(const ferry_number_format *format, const char *number)
{
    ferry_strided one = {number, format->size};
    if (!ferry_number_fits_double(format)) {
        return ferry_number_largest(format, one, 1, &(ferry_marks){0});
    }
    double value;
    ferry_number_widen(format, one, 1, &value);
    return fabs(value);
}

/* Raises `most` to the largest magnitude of an attribute that gives bounds. */
static ferry_status add_attribute(const ferry_diff_object *dataset, const char *name, bool bounds,
                                  ferry_diff_plan *plan, double *most)
{
    ferry_diff_attribute read = {0};
    ferry_status status = ferry_diff_attribute_read(dataset, name, &read);
    for (size_t i = 0; status == FERRY_OK && read.type.number.size && i < read.shape.elements;
         i++) {
        double magnitude = magnitude_of(&read.type.number, read.values + i * read.type.size);
        *most = bounds ? fmax(*most, magnitude) : *most;
        for (size_t field = 0; field < plan->field_count && !bounds; field++) {
            add_mark(&plan->fields[field].marks, magnitude);
        }
    }
    ferry_diff_attribute_free(&read);
    return status;
}

static ferry_status add_attributes(const ferry_diff_object *dataset, ferry_diff_plan *plan)
{
    double most = 0;
    ferry_strings names = {0};
    ferry_status status = ferry_diff_object_attributes(dataset, &names);
    for (size_t i = 0; i < FERRY_COUNT_OF(attributes) && status == FERRY_OK; i++) {
        if (ferry_strings_contain(&names, attributes[i].name)) {
            status = add_attribute(dataset, attributes[i].name, attributes[i].bounds, plan, &most);
        }
    }
    bool bounded =
        ferry_strings_contain(&names, "valid_range") || ferry_strings_contain(&names, "valid_max");
    ferry_strings_free(&names);
    for (size_t i = 0; i < plan->field_count && bounded && most > 0; i++) {
        double *known = &plan->fields[i].marks.most_valid;
        *known = *known > 0 ? fmin(*known, most) : most;
    }
    return status;
}

ferry_status ferry_diff_marks_find(ferry_diff_source *const *sources, ferry_diff_task task)
{
    task.measuring = true;
    task.targets = NULL;
    for (int side = 0; side < 2; side++) {
        ferry_status status = ferry_diff_source_need_fill(sources[side]);
        if (status != FERRY_OK) {
            return status;
        }
        if (sources[side]->fill) {
            add_fill(sources, side, &task);
        }
        if ((status = add_attributes(&sources[side]->object, task.plan)) != FERRY_OK) {
            return status;
        }
    }
    return FERRY_OK;
}
