/* The formats, and telling which one a file has. */
#include "base/path.h"
#include "diff/readers/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const ferry_diff_format *const formats[] = {
    &ferry_diff_hdf5,  &ferry_diff_netcdf, &ferry_diff_npy,        &ferry_diff_raw,
    &ferry_diff_bytes, &ferry_diff_text,   &ferry_diff_interleaved};

const ferry_diff_format *ferry_diff_format_named(const char *name)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(formats); i++) {
        if (strcmp(formats[i]->name, name) == 0) {
            return formats[i];
        }
    }
    return NULL;
}

static const ferry_diff_format *by_ending(const char *path)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(formats); i++) {
        for (const char *const *ending = formats[i]->endings; ending && *ending; ending++) {
            if (ferry_ends_with(path, *ending)) {
                return formats[i];
            }
        }
    }
    return NULL;
}

/* Returns 0, or the reason why the file cannot be opened. */
static int by_signature(const char *path, const ferry_diff_format **format)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return errno;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(formats) && !*format; i++) {
        if (formats[i]->recognise && formats[i]->recognise(descriptor)) {
            *format = formats[i];
        }
    }
    close(descriptor);
    return 0;
}

const ferry_diff_format *ferry_diff_format_guess(const char *path)
{
    const ferry_diff_format *format = by_ending(path);
    /* What cannot be opened may be anything, and is then reported. */
    if (!format && ferry_path_is_file(path) && by_signature(path, &format) != 0) {
        return &ferry_diff_hdf5;
    }
    return format;
}

char *ferry_diff_format_resolve(const char *name)
{
    char *head = NULL;
    for (size_t i = 0; i < FERRY_COUNT_OF(formats) && !head; i++) {
        if (formats[i]->head_named && access(name, F_OK) != 0) {
            head = formats[i]->head_named(name);
        }
    }
    return head ? head : ferry_strdup(name);
}

ferry_status ferry_diff_format_choose(ferry_diff_file *file)
{
    int error = file->format ? 0 : by_signature(file->path, &file->format);
    if (error) {
        return ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", file->path, strerror(error));
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(formats) && !file->format; i++) {
        if (formats[i]->head_of && (file->head = formats[i]->head_of(file))) {
            file->format = formats[i];
        }
    }
    if (file->format) {
        return FERRY_OK;
    }
    if (!file->size) {
        return ferry_fail(FERRY_INVALID, "%s is empty", file->path);
    }
    const ferry_diff_format *promised = by_ending(file->path);
    if (promised) {
        return ferry_fail(FERRY_INVALID, "%s is not %s", file->path, promised->noun);
    }
    file->format = file->layout ? &ferry_diff_raw : &ferry_diff_bytes;
    return FERRY_OK;
}
