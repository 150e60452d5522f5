#include "replay/vary/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One view of both images. */
typedef struct {
    const ferry_view *view;
    const char *a, *b;
    ferry_comparison how;
    bool measuring; /* the largest value that differs, for --rel-to-max */
    ferry_image_difference *found;
} comparer;

static ferry_number_format format_of(const ferry_type *leaf)
{
    if (leaf->kind == FERRY_TYPE_FLOAT) {
        return ferry_number_float(leaf->size, leaf->is_bfloat);
    }
    uint8_t size = ferry_type_is_number(leaf) || leaf->kind == FERRY_TYPE_POINTER ? leaf->size : 1;
    return (ferry_number_format){leaf->kind == FERRY_TYPE_SIGNED ? FERRY_NUMBER_SIGNED
                                                                 : FERRY_NUMBER_UNSIGNED,
                                 size, .digits = 8 * size};
}

static void describe(const comparer *self, uint64_t at)
{
    const ferry_view *view = self->view;
    ferry_text name = {0};
    ferry_text_printf(&name, "%s[%" PRIu64 "]", view->name, at / view->element.size);
    ferry_type_leaf(&view->element, &(uint64_t){at % view->element.size}, &name);
    snprintf(self->found->element, sizeof self->found->element, "%s", name.data);
    self->found->a = ferry_number_show(&self->how.a, self->a + at);
    self->found->b = ferry_number_show(&self->how.b, self->b + at);
    free(name.data);
}

/* The numbers at byte `at` are not identical. */
static void compare_number(comparer *self, uint64_t at)
{
    static double errors[FERRY_COMPARE_BLOCK];
    ferry_strided a = {self->a + at, 0}, b = {self->b + at, 0};
    bool is_float = self->how.a.kind == FERRY_NUMBER_FLOAT;
    if (self->measuring) {
        double size = is_float ? ferry_number_largest(&self->how.a, a, 1, &(ferry_marks){0}) : 0;
        self->how.largest = fmax(self->how.largest, size);
        return;
    }
    ferry_comparison how = self->how;
    how.tolerance = is_float ? how.tolerance : (ferry_tolerance){0};
    ferry_tally tally = {0};
    if (!ferry_compare_block(&how, a, b, 1, &tally, errors) || tally.census.nan) {
        return;
    }
    ferry_image_difference *found = self->found;
    bool smooth = is_float && !tally.wild;
    found->worst_absolute = fmax(found->worst_absolute, smooth ? tally.worst : INFINITY);
    found->worst_relative = fmax(found->worst_relative, smooth ? tally.worst_relative : INFINITY);
    if (!found->failed++) {
        describe(self, at);
    }
}

static void compare_view(comparer *self)
{
    const ferry_type *element = &self->view->element;
    for (uint64_t at = 0; at < self->view->count * element->size;) {
        uint64_t within = at % element->size;
        const ferry_type *leaf =
            self->a[at] != self->b[at] ? ferry_type_leaf(element, &within, NULL) : NULL;
        if (!leaf) {
            at++;
            continue;
        }
        self->how.a = self->how.b = format_of(leaf);
        at -= within % self->how.a.size;
        compare_number(self, at);
        at += self->how.a.size;
    }
}

ferry_image_difference ferry_image_compare(const ferry_stage *stage, const ferry_image *a,
                                           const ferry_image *b, ferry_tolerance tolerance)
{
    ferry_image_difference found = {0};
    ferry_views views = {0};
    ferry_views_of_memory(stage, &views);
    for (const ferry_view *view = views.items; view < views.items + views.count; view++) {
        uint64_t offset = view->address - stage->bases[view->region];
        comparer self = {view, a->parts[view->region] + offset, b->parts[view->region] + offset,
                         .how.tolerance = tolerance, .found = &found};
        if (memcmp(self.a, self.b, view->count * view->element.size) == 0) {
            continue;
        }
        if (tolerance.of_largest) {
            self.measuring = true;
            compare_view(&self);
            self.measuring = false;
        }
        compare_view(&self);
    }
    ferry_views_free(&views);
    return found;
}
