#include "replay/vary/image.h"

#include "numeric/short.h"

#include "base/log.h"
#include "kernel/signature.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint64_t ferry_image_part_size(const ferry_capture *capture, size_t part)
{
    return part < capture->region_count ? capture->regions[part].size : capture->argument_bytes;
}

ferry_status ferry_image_make(const ferry_stage *stage, ferry_image *image)
{
    const ferry_capture *capture = &stage->file.capture;
    *image = (ferry_image){capture, ferry_alloc(capture->region_count + 1, sizeof(char *))};
    for (size_t i = 0; i <= capture->region_count; i++) {
        image->parts[i] = calloc(ferry_image_part_size(capture, i) + 1, 1);
        if (!image->parts[i]) {
            return ferry_fail(FERRY_TOO_LARGE,
                              "cannot vary %s: four copies of it do not fit in host memory\n"
                              "  Capture a launch on a smaller input.",
                              stage->file.path);
        }
    }
    return FERRY_OK;
}

void ferry_image_free(ferry_image *image)
{
    for (size_t i = 0; image->parts && i <= image->capture->region_count; i++) {
        free(image->parts[i]);
    }
    free(image->parts);
    *image = (ferry_image){0};
}

void ferry_image_copy(const ferry_image *from, ferry_image *to)
{
    for (size_t i = 0; i <= from->capture->region_count; i++) {
        memcpy(to->parts[i], from->parts[i], ferry_image_part_size(from->capture, i));
    }
}

static ferry_status take_piece(void *image, size_t region, uint64_t offset, char *bytes,
                               size_t length)
{
    memcpy(((ferry_image *)image)->parts[region] + offset, bytes, length);
    return FERRY_OK;
}

static ferry_status give_piece(void *image, size_t region, uint64_t offset, char *bytes,
                               size_t length)
{
    memcpy(bytes, ((const ferry_image *)image)->parts[region] + offset, length);
    return FERRY_OK;
}

ferry_status ferry_image_read(ferry_stage *stage, ferry_image *image)
{
    const ferry_capture *capture = image->capture;
    memcpy(image->parts[capture->region_count], capture->arguments, capture->argument_bytes);
    return ferry_capture_read_memory(&stage->file, take_piece, image);
}

ferry_status ferry_image_upload(ferry_image *image, ferry_stage *stage)
{
    ferry_capture *capture = &stage->file.capture;
    memcpy(capture->arguments, image->parts[capture->region_count], capture->argument_bytes);
    ferry_capture_relocate(capture, stage->bases, FERRY_CAPTURE_NO_REGION, 0, capture->arguments,
                           capture->argument_bytes);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < capture->region_count && status == FERRY_OK; i++) {
        status = ferry_stage_write(stage, i, 0, image->parts[i], capture->regions[i].size);
    }
    return status;
}

ferry_status ferry_image_download(const ferry_stage *stage, ferry_image *image)
{
    const ferry_capture *capture = image->capture;
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < capture->region_count && status == FERRY_OK; i++) {
        if (stage->bases[i]) {
            status =
                ferry_stage_read(stage, stage->bases[i], capture->regions[i].size, image->parts[i]);
        }
    }
    return status;
}

void ferry_image_relocate(ferry_image *image, const ferry_stage *stage)
{
    const ferry_capture *capture = &stage->file.capture;
    for (uint32_t i = 0; i < capture->region_count; i++) {
        if (stage->bases[i]) {
            ferry_capture_relocate(capture, stage->bases, i, 0, image->parts[i],
                                   capture->regions[i].size);
        }
    }
}

ferry_status ferry_image_save(const ferry_image *image, ferry_capture_variety variety,
                              uint64_t number, const char *folder, char **path)
{
    ferry_capture capture = *image->capture;
    capture.arguments = image->parts[capture.region_count];
    capture.variety = variety > capture.variety ? variety : capture.variety;
    ferry_signature signature;
    ferry_signature_parse(capture.symbol, &signature);
    char *name = ferry_format("%.40s variation %" PRIu64, signature.name, number);
    ferry_status status =
        ferry_capture_write(&capture, folder, name, give_piece, (void *)image, path);
    free(name);
    ferry_signature_free(&signature);
    return status;
}

/* `at` has the places of some values of `type`. */
static void add_fields(const ferry_type *type, ferry_vary_field at, ferry_vary_fields *fields)
{
    if (type->kind == FERRY_TYPE_FLOAT) {
        at.is_bfloat = type->is_bfloat;
        at.size = (unsigned)type->size;
        *FERRY_APPEND(fields->items, fields->count) = at;
    } else if (type->kind == FERRY_TYPE_ARRAY && at.count == 1 && type->count) {
        at.stride = type->element->size;
        at.count = type->count;
        add_fields(type->element, at, fields);
    } else if (type->kind == FERRY_TYPE_ARRAY) {
        for (uint64_t i = 0; i < type->count; i++, at.offset += type->element->size) {
            add_fields(type->element, at, fields);
        }
    } else if (type->kind == FERRY_TYPE_STRUCT) {
        for (size_t i = 0; i < type->field_count; i++) {
            ferry_vary_field member = at;
            member.offset += type->fields[i].offset;
            add_fields(type->fields[i].type, member, fields);
        }
    }
}

ferry_vary_fields ferry_image_fields(const ferry_stage *stage)
{
    ferry_views views = {0};
    ferry_views_of_memory(stage, &views);
    size_t in_memory = views.count;
    ferry_views_of_arguments(stage, &views);
    ferry_vary_fields fields = {0};
    for (size_t i = 0; i < views.count; i++) {
        const ferry_view *view = &views.items[i];
        size_t part = i < in_memory ? view->region : stage->file.capture.region_count;
        uint64_t offset = view->address - (i < in_memory ? stage->bases[part] : 0);
        add_fields(&view->element,
                   (ferry_vary_field){part, offset, view->element.size, view->count, 0, false},
                   &fields);
    }
    ferry_views_free(&views);
    return fields;
}

static int short_format(const ferry_vary_field *field)
{
    return field->is_bfloat ? FERRY_SHORT_BF16 : FERRY_SHORT_F16;
}

double ferry_image_get(const ferry_image *image, const ferry_vary_field *field, uint64_t index)
{
    union {
        uint16_t half;
        float single;
        double wide;
    } value;
    memcpy(&value, image->parts[field->part] + field->offset + index * field->stride, field->size);
    if (field->size == sizeof value.half) {
        return ferry_short_widen(value.half, short_format(field));
    }
    return field->size == sizeof(float) ? value.single : value.wide;
}

void ferry_image_set(ferry_image *image, const ferry_vary_field *field, uint64_t index,
                     double value)
{
    float single = (float)value;
    uint16_t half = (uint16_t)ferry_short_narrow(value, short_format(field), FERRY_SHORT_NEAREST);
    memcpy(image->parts[field->part] + field->offset + index * field->stride,
           field->size == sizeof half     ? (const void *)&half
           : field->size == sizeof single ? (const void *)&single
                                          : &value,
           field->size);
}
