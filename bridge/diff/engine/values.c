#include "diff/engine/values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_diff_task *task;
    const ferry_diff_stretch *stretch;
    ferry_diff_outcome *outcome;
    ferry_status status;
} context;

/* Values of one node: one from each of several elements, or several from one element. */
typedef struct {
    ferry_strided data[2];
    uint64_t count;
    uint64_t position; /* of the first one's element, in the box */
    uint64_t item;     /* of the first one, in its element */
    bool within;       /* the item advances, and not the position */
} batch;

static batch part_of(const batch *all, uint64_t first, uint64_t count)
{
    batch part = *all;
    part.count = count;
    part.data[0].data += first * all->data[0].stride;
    part.data[1].data += first * all->data[1].stride;
    *(all->within ? &part.item : &part.position) += first;
    return part;
}

/* Gives the coordinates of a position in the box, and returns how many more its row has. */
static uint64_t locate(const context *work, uint64_t position, uint64_t *point)
{
    const ferry_diff_box *box = work->stretch->box;
    ferry_diff_point_of(box->rank, box->count, position, point);
    uint64_t rest = box->count[box->rank - 1] - 1 - point[box->rank - 1];
    for (int d = 0; d < box->rank; d++) {
        point[d] += box->start[d];
    }
    return rest;
}

static void offer(ferry_diff_score *score, const ferry_diff_sample *sample)
{
    ferry_diff_samples_offer(&score->first, sample);
    ferry_diff_samples_offer(&score->worst, sample);
}

/* Failures are not negative, so their bits are in the order of their values, and faster. */
static double largest_error(const double *errors, uint64_t count)
{
    int64_t largest = 0;
    for (uint64_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &errors[i], sizeof bits);
        largest = bits > largest ? bits : largest;
    }
    double error;
    memcpy(&error, &largest, sizeof error);
    return error;
}

static bool is_wanted(const ferry_diff_score *score, const ferry_diff_sample *sample)
{
    return ferry_diff_samples_want(&score->first, sample) ||
           ferry_diff_samples_want(&score->worst, sample);
}

/* Notes the failures among numbers, a row at a time, since coordinates cost divisions. */
static void note_numbers(const context *work, const ferry_diff_node *node, const batch *block,
                         const double *errors)
{
    const ferry_diff_shape *shape = work->task->shape;
    ferry_diff_score *score = &work->outcome->scores[node->field];
    ferry_diff_sample sample = {0};
    uint64_t point[FERRY_DIFF_MAX_RANK];
    uint64_t step = !block->within;
    for (uint64_t i = 0; i < block->count;) {
        if (errors[i] < 0) {
            i++;
            continue;
        }
        uint64_t start = i, end = i + 1 + locate(work, block->position + i * step, point);
        end = block->within || end > block->count ? block->count : end;
        uint64_t element = ferry_diff_index_of(shape->rank, shape->size, point);
        uint64_t column = point[shape->rank - 1];
        ferry_diff_score_include(score, shape->rank, point);
        sample.element = element;
        sample.item = block->item + i * !step;
        sample.error = largest_error(errors + i, end - i);
        if (!work->task->map && !is_wanted(score, &sample)) {
            /* Nothing here is worth listing, so only the row's last failure still matters. */
            for (i = end - 1; errors[i] < 0; i--) {
            }
        }
        for (; i < end; i++) {
            if (errors[i] < 0) {
                continue;
            }
            point[shape->rank - 1] = column + (i - start) * step;
            sample.element = element + (i - start) * step;
            sample.item = block->item + i * !step;
            sample.error = errors[i];
            if (is_wanted(score, &sample)) {
                for (int side = 0; side < 2; side++) {
                    memcpy(sample.values[side],
                           block->data[side].data + i * block->data[side].stride,
                           node->types[side]->size);
                }
                offer(score, &sample);
            }
            if (work->task->map) {
                ferry_diff_map_mark(work->task->map, point, errors[i]);
            }
        }
        ferry_diff_score_include(score, shape->rank, point);
    }
}

static void compare_numbers(context *work, const ferry_diff_node *node, const batch *all)
{
    const ferry_comparison *how = &work->task->plan->fields[node->field].how;
    ferry_diff_score *score = &work->outcome->scores[node->field];
    if (work->task->measuring) {
        const ferry_marks *marks = &work->task->plan->fields[node->field].marks;
        score->largest = fmax(score->largest,
                              fmax(ferry_number_largest(&how->a, all->data[0], all->count, marks),
                                   ferry_number_largest(&how->b, all->data[1], all->count, marks)));
        return;
    }
    __typeof__(score->tally.census) census = score->tally.census;
    double errors[FERRY_COMPARE_BLOCK];
    for (uint64_t done = 0; done < all->count; done += FERRY_COMPARE_BLOCK) {
        uint64_t left = all->count - done;
        batch block = part_of(all, done, left < FERRY_COMPARE_BLOCK ? left : FERRY_COMPARE_BLOCK);
        if (ferry_compare_block(how, block.data[0], block.data[1], block.count, &score->tally,
                                errors)) {
            note_numbers(work, node, &block, errors);
        }
    }
    score->compared += all->count;
    if (!work->stretch->written) {
        score->tally.census = census;
    }
}

/* Notes that one value, not a number, differs. */
static void note_texts(const context *work, const ferry_diff_node *node, const batch *one,
                       const ferry_diff_span *texts, const char *quote)
{
    const ferry_diff_shape *shape = work->task->shape;
    ferry_diff_score *score = &work->outcome->scores[node->field];
    uint64_t point[FERRY_DIFF_MAX_RANK];
    locate(work, one->position, point);
    ferry_diff_sample sample = {.element = ferry_diff_index_of(shape->rank, shape->size, point),
                                .item = one->item};
    ferry_diff_sample_quote(&sample, texts, quote);
    score->tally.unequal++;
    score->tally.failed++;
    ferry_diff_score_include(score, shape->rank, point);
    offer(score, &sample);
    if (work->task->map) {
        ferry_diff_map_mark(work->task->map, point, 1);
    }
}

static ferry_diff_span span_of(const char *text)
{
    return (ferry_diff_span){text, strlen(text)};
}

static bool spans_differ(const ferry_diff_span *texts)
{
    return texts[0].length != texts[1].length ||
           memcmp(texts[0].text, texts[1].text, texts[0].length) != 0;
}

static ferry_diff_span string_in(const ferry_diff_type *type, const char *value)
{
    if (type->variable) {
        const char *stored;
        memcpy(&stored, value, sizeof(const char *));
        return span_of(stored ? stored : "");
    }
    ferry_diff_span text = {value, type->padding == FERRY_DIFF_NUL_TERMINATED
                                       ? strnlen(value, type->size)
                                       : type->size};
    while (text.length && (!value[text.length - 1] || (value[text.length - 1] == ' ' &&
                                                       type->padding == FERRY_DIFF_SPACE_PADDED))) {
        text.length--;
    }
    return text;
}

static void compare_string(context *work, const ferry_diff_node *node, const batch *one)
{
    ferry_diff_span texts[] = {string_in(node->types[0], one->data[0].data),
                               string_in(node->types[1], one->data[1].data)};
    if (spans_differ(texts)) {
        note_texts(work, node, one, texts, "\"");
    }
}

/* Eight of the significant bits, counted from the least. */
static unsigned octet_of(const ferry_diff_type *type, const char *value, size_t index)
{
    if (8 * index >= type->bits) {
        return 0;
    }
    unsigned pair = 0;
    for (size_t i = 0, at = type->first_bit / 8 + index; i < 2 && at < type->size; i++, at++) {
        pair |= (unsigned)(unsigned char)value[type->big_endian ? type->size - 1 - at : at]
                << 8 * i;
    }
    size_t left = type->bits - 8 * index;
    return pair >> type->first_bit % 8 & (left < 8 ? (1u << left) - 1 : 255);
}

static void compare_bits(context *work, const ferry_diff_node *node, const batch *one)
{
    const ferry_diff_type *a = node->types[0], *b = node->types[1];
    size_t octets = ((a->bits > b->bits ? a->bits : b->bits) + 7) / 8;
    char *digits = ferry_alloc(2, 2 + 2 * octets);
    ferry_diff_span texts[2];
    for (int side = 0; side < 2; side++) {
        char *at = digits + (size_t)side * (2 + 2 * octets);
        texts[side] = (ferry_diff_span){at, 2 + 2 * octets};
        *at++ = '0';
        *at++ = 'x';
        for (size_t i = octets; i-- > 0;) {
            unsigned octet = octet_of(node->types[side], one->data[side].data, i);
            *at++ = "0123456789abcdef"[octet >> 4];
            *at++ = "0123456789abcdef"[octet & 15];
        }
    }
    if (spans_differ(texts)) {
        note_texts(work, node, one, texts, "");
    }
    free(digits);
}

static void compare_enum(context *work, const ferry_diff_node *node, const batch *one)
{
    const ferry_comparison *how = &work->task->plan->fields[node->field].how;
    ferry_number_text numbers[2];
    const char *labels[2];
    ferry_diff_span texts[2];
    for (int side = 0; side < 2; side++) {
        labels[side] = ferry_diff_type_label(node->types[side], one->data[side].data);
        if (!labels[side]) {
            numbers[side] = ferry_number_show(side ? &how->b : &how->a, one->data[side].data);
        }
        texts[side] = span_of(labels[side] ? labels[side] : numbers[side].text);
    }
    if (!labels[0] != !labels[1] || spans_differ(texts)) {
        note_texts(work, node, one, texts, "");
    }
}

/* What follows `root` in `path`, or NULL if it is not below it. */
static const char *below(const char *root, const char *path)
{
    size_t length = strlen(root);
    return *path && ferry_starts_with(path, root) && (!path[length] || path[length] == '/')
               ? path + length
               : NULL;
}

static void compare_reference(context *work, const ferry_diff_node *node, const batch *one)
{
    const ferry_diff_task *task = work->task;
    const char *paths[2] = {"", ""}, *inner[2] = {NULL, NULL};
    ferry_text regions[2] = {{0}};
    for (int side = 0; side < 2 && work->status == FERRY_OK; side++) {
        work->status = task->files[side]->format->tree->reference(
            task->files[side], node->kind == FERRY_DIFF_REGION_REFERENCE, one->data[side].data,
            &paths[side], &regions[side]);
        inner[side] = below(task->roots[side], paths[side]);
    }
    bool same = strcmp(paths[0], paths[1]) == 0 ||
                (inner[0] && inner[1] && strcmp(inner[0], inner[1]) == 0);
    if (!same || strcmp(ferry_text_view(&regions[0]), ferry_text_view(&regions[1])) != 0) {
        char *shown[2];
        for (int side = 0; side < 2; side++) {
            shown[side] = ferry_format("%s%s", *paths[side] ? paths[side] : "null",
                                       ferry_text_view(&regions[side]));
        }
        note_texts(work, node, one, (ferry_diff_span[]){span_of(shown[0]), span_of(shown[1])}, "");
        free(shown[0]);
        free(shown[1]);
    } else if (task->targets && *paths[0]) {
        *FERRY_APPEND(task->targets->items, task->targets->count) = (ferry_diff_target){
            {task->files[0], task->files[1]}, {ferry_strdup(paths[0]), ferry_strdup(paths[1])}};
    }
    free(regions[0].data);
    free(regions[1].data);
}

static void compare_batch(context *work, const ferry_diff_node *node, const batch *all);

static void compare_items(context *work, const ferry_diff_node *node, const batch *one,
                          const char *a, const char *b, uint64_t length)
{
    const ferry_diff_node *child = node->children;
    batch items = {{{a, child->types[0]->size}, {b, child->types[1]->size}},
                   length,
                   one->position,
                   one->item * length,
                   true};
    compare_batch(work, child, &items);
}

static void compare_sequence(context *work, const ferry_diff_node *node, const batch *one)
{
    ferry_diff_sequence a, b;
    memcpy(&a, one->data[0].data, sizeof a);
    memcpy(&b, one->data[1].data, sizeof b);
    if (a.length == b.length) {
        compare_items(work, node, one, a.items, b.items, a.length);
    } else {
        char lengths[2][32];
        snprintf(lengths[0], sizeof lengths[0], "length %zu", a.length);
        snprintf(lengths[1], sizeof lengths[1], "length %zu", b.length);
        note_texts(work, node, one, (ferry_diff_span[]){span_of(lengths[0]), span_of(lengths[1])},
                   "");
    }
}

/* Whichever way gives the longer batches. */
static void compare_arrays(context *work, const ferry_diff_node *node, const batch *all)
{
    if (all->within || all->count < node->length) {
        for (uint64_t i = 0; i < all->count; i++) {
            batch one = part_of(all, i, 1);
            compare_items(work, node, &one, one.data[0].data, one.data[1].data, node->length);
        }
        return;
    }
    for (uint64_t i = 0; i < node->length; i++) {
        batch column = *all;
        column.item = all->item * node->length + i;
        column.data[0].data += i * node->children->types[0]->size;
        column.data[1].data += i * node->children->types[1]->size;
        compare_batch(work, node->children, &column);
    }
}

static void compare_members(context *work, const ferry_diff_node *node, const batch *all)
{
    for (size_t i = 0; i < node->child_count; i++) {
        batch members = *all;
        members.data[0].data += node->children[i].types[0]->offset;
        members.data[1].data += node->children[i].types[1]->offset;
        compare_batch(work, &node->children[i], &members);
    }
}

/* The first value from `start` on whose bytes differ, or the count. */
static uint64_t skip_equal(const batch *all, size_t size, uint64_t start)
{
    bool packed = all->data[0].stride == size && all->data[1].stride == size;
    for (uint64_t step = packed ? 512 : 1; step; step /= 8) {
        for (; step <= all->count - start; start += step) {
            if (memcmp(all->data[0].data + start * all->data[0].stride,
                       all->data[1].data + start * all->data[1].stride, step * size) != 0) {
                break;
            }
        }
    }
    return start;
}

static void compare_batch(context *work, const ferry_diff_node *node, const batch *all)
{
    static const struct {
        void (*compare)(context *, const ferry_diff_node *, const batch *);
        bool singly;
    } kinds[] = {
        [FERRY_DIFF_NUMBER] = {compare_numbers, false},
        [FERRY_DIFF_BITS] = {compare_bits, true},
        [FERRY_DIFF_STRING] = {compare_string, true},
        [FERRY_DIFF_ENUM] = {compare_enum, true},
        [FERRY_DIFF_OBJECT_REFERENCE] = {compare_reference, true},
        [FERRY_DIFF_REGION_REFERENCE] = {compare_reference, true},
        [FERRY_DIFF_SEQUENCE] = {compare_sequence, true},
        [FERRY_DIFF_ARRAY] = {compare_arrays, false},
        [FERRY_DIFF_COMPOUND] = {compare_members, false},
    };
    if (!kinds[node->kind].singly) {
        kinds[node->kind].compare(work, node, all);
        return;
    }
    for (uint64_t i = 0; i < all->count && work->status == FERRY_OK; i++) {
        if (node->alike && (i = skip_equal(all, node->types[0]->size, i)) == all->count) {
            break;
        }
        batch one = part_of(all, i, 1);
        kinds[node->kind].compare(work, node, &one);
    }
    work->outcome->scores[node->field].compared += all->count;
}

ferry_status ferry_diff_values_compare(const ferry_diff_task *task,
                                       const ferry_diff_stretch *stretch,
                                       ferry_diff_outcome *outcome)
{
    const ferry_diff_node *root = &task->plan->root;
    context work = {task, stretch, outcome, FERRY_OK};
    batch box = {.data = {{stretch->a, root->types[0]->size}, {stretch->b, root->types[1]->size}}};
    batch all = part_of(&box, stretch->first, stretch->count);
    compare_batch(&work, root, &all);
    return work.status;
}

bool ferry_diff_task_needs_measure(const ferry_diff_task *task)
{
    for (size_t i = 0; i < task->plan->field_count; i++) {
        if (task->plan->fields[i].numeric && task->plan->fields[i].how.tolerance.of_largest > 0) {
            return true;
        }
    }
    return false;
}
