/* A capture's arguments and memory on the host, and the floats in them. */
#ifndef FERRY_REPLAY_VARY_IMAGE_H
#define FERRY_REPLAY_VARY_IMAGE_H

#include "replay/stage/views.h"

/* The bytes of each region, and after those the arguments. */
typedef struct {
    const ferry_capture *capture;
    char **parts;
} ferry_image;

/* All zeros. Call ferry_image_free, even after a failure. */
ferry_status ferry_image_make(const ferry_stage *stage, ferry_image *image);
void ferry_image_free(ferry_image *image);

uint64_t ferry_image_part_size(const ferry_capture *capture, size_t part);
void ferry_image_copy(const ferry_image *from, ferry_image *to);

/* Fills it from the capture's file. */
ferry_status ferry_image_read(ferry_stage *stage, ferry_image *image);

/* Gives the stage the image's memory and arguments. Pointers in the image are overwritten first. */
ferry_status ferry_image_upload(ferry_image *image, ferry_stage *stage);

/* Fills its regions from the device. */
ferry_status ferry_image_download(const ferry_stage *stage, ferry_image *image);

/* Makes the pointers in its regions those of the stage. */
void ferry_image_relocate(ferry_image *image, const ferry_stage *stage);

/* Writes a new capture in `folder`. Free the path. */
ferry_status ferry_image_save(const ferry_image *image, ferry_capture_variety variety,
                              uint64_t number, const char *folder, char **path);

/* Floats of one meaning, such as the density of each cell, or one parameter. */
typedef struct {
    size_t part;
    uint64_t offset, stride, count;
    unsigned size;
    bool is_bfloat;
} ferry_vary_field;

typedef struct {
    ferry_vary_field *items;
    size_t count;
} ferry_vary_fields;

/* All that the port or the C++ signature declares as floats. Free `items`. */
ferry_vary_fields ferry_image_fields(const ferry_stage *stage);

double ferry_image_get(const ferry_image *image, const ferry_vary_field *field, uint64_t index);
void ferry_image_set(ferry_image *image, const ferry_vary_field *field, uint64_t index,
                     double value);

#endif
