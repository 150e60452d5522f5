#include "diff/readers/hdf5/parts.h"

#include "base/file.h"
#include "base/path.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"

/* The endings of the metadata and of the values: those of h5py and of HDF5's tools, and HDF5's
 * defaults. */
static const char *const splits[][2] = {{"-m.h5", "-r.h5"}, {".meta", ".raw"}};

/* Where a member's number stands in its name. */
typedef struct {
    const char *name;
    int start;
    int width;
} numbering;

static char *member_name(numbering family, unsigned member)
{
    return ferry_format("%.*s%0*u%s", family.start, family.name, family.width, member,
                        family.name + family.start + family.width);
}

/* Moves to the run of `characters` before the one that it is at. */
static bool step_back(numbering *family, const char *characters)
{
    int end = family->start;
    while (end && !strchr(characters, family->name[end - 1])) {
        end--;
    }
    for (family->start = end;
         family->start && strchr(characters, family->name[family->start - 1]);) {
        family->start--;
    }
    family->width = end - family->start;
    return family->width > 0;
}

static char *with_ending(const char *name, const char *old, const char *new)
{
    return ferry_format("%.*s%s", (int)(strlen(name) - strlen(old)), name, new);
}

static bool has_signature(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool found = descriptor >= 0 && ferry_hdf5_recognise(descriptor);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return found;
}

/* HDF5 opens the parts by their names beside the head, and so that is where they must be. */
static ferry_status add_part(ferry_diff_file *head, const char *name, ferry_hdf5_file *own)
{
    ferry_diff_file *part;
    ferry_status status = ferry_diff_side_find(head, FERRY_DIFF_PART_OF_FILE, name, &part);
    if (status != FERRY_OK) {
        return status;
    }
    char *beside = with_ending(head->path, ferry_path_name(head->path), name);
    struct stat about;
    if (stat(beside, &about) != 0 || about.st_dev != part->device || about.st_ino != part->inode) {
        status = ferry_fail(FERRY_INVALID, "%s is a part of %s, and does not lie beside it",
                            part->path, head->path);
    }
    free(beside);
    *FERRY_APPEND(own->parts, own->part_count) = part;
    return status;
}

/* HDF5 reads zeros past the end of a part. */
static ferry_status check_length(const ferry_diff_file *part, uint64_t length)
{
    return (uint64_t)part->size < length
               ? ferry_fail(FERRY_INVALID, "%s is cut short: it has %s bytes of %s", part->path,
                            ferry_grouped((uint64_t)part->size).digits,
                            ferry_grouped(length).digits)
               : FERRY_OK;
}

/* No call gives the lengths of a split file's parts. They are in the driver's information, behind
 * the superblock: its name, a map of 8 bytes, and each part's address and length. */
static ferry_status check_split(const ferry_diff_file *head, const ferry_diff_file *values)
{
    char start[4096];
    uint64_t words[5];
    int descriptor = open(head->path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, start, sizeof start);
    if (descriptor >= 0) {
        close(descriptor);
    }
    const char *found = length > 0 ? memmem(start, (size_t)length, "NCSAmult", 8) : NULL;
    /* From version 2 of the superblock on, a size of 2 bytes follows the name. */
    size_t skipped = found && start[8] >= 2 ? 10 : 8;
    if (!found || (size_t)(start + length - found) < skipped + sizeof words) {
        return ferry_fail(FERRY_INVALID, "%s does not give the lengths of its parts", head->path);
    }
    memcpy(words, found + skipped, sizeof words);
    ferry_status status = check_length(head, le64toh(words[2]));
    return status == FERRY_OK ? check_length(values, le64toh(words[4])) : status;
}

static ferry_status open_split(ferry_diff_file *head, const char *const *endings, hid_t access,
                               ferry_hdf5_file *own)
{
    char *values = with_ending(ferry_path_name(head->path), endings[0], endings[1]);
    char *stem = with_ending(head->path, endings[0], "");
    ferry_status status = add_part(head, values, own);
    if (status == FERRY_NOT_FOUND) {
        status = ferry_fail(FERRY_INVALID, "cannot read %s without %s, which holds its values",
                            head->path, values);
    } else if (status == FERRY_OK) {
        FERRY_SCOPED hid_t split = H5Pcopy(access);
        H5Pset_fapl_split(split, endings[0], access, endings[1], access);
        own->id = H5Fopen(stem, H5F_ACC_RDONLY, split);
        status = own->id < 0 ? ferry_hdf5_unreadable(head->path, "the header")
                             : check_split(head, own->parts[0]);
    }
    free(stem);
    free(values);
    return status;
}

static char *pattern_of(const char *path, numbering family)
{
    ferry_text pattern = {0};
    const char *number = ferry_path_name(path) + family.start;
    for (const char *at = path; *at; at++) {
        if (at == number) {
            ferry_text_printf(&pattern, "%%0%dd", family.width);
            at += family.width - 1;
        } else {
            ferry_text_append(&pattern, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
        }
    }
    return ferry_text_take(&pattern);
}

/* All members but the last that holds anything must be full. */
static ferry_status check_members(const ferry_diff_file *head, const ferry_hdf5_file *own)
{
    FERRY_SCOPED hid_t access = H5Fget_access_plist(own->id);
    FERRY_SCOPED hid_t inner = H5I_INVALID_HID;
    hsize_t full = 0;
    if (H5Pget_fapl_family(access, &full, &inner) < 0) {
        return ferry_hdf5_unreadable(head->path, "the size of the members");
    }
    const ferry_diff_file *before = head, *partial = NULL;
    for (size_t i = 0; i < own->part_count; before = own->parts[i++]) {
        partial = partial || (hsize_t)before->size >= full ? partial : before;
        if (partial && own->parts[i]->size) {
            return check_length(partial, full);
        }
    }
    return FERRY_OK;
}

/* The number may as well count steps, and then the next file has a signature of its own. */
static ferry_status open_family(ferry_diff_file *head, numbering family, hid_t access,
                                ferry_hdf5_file *own)
{
    char *second = member_name(family, 1);
    char *beside = with_ending(head->path, family.name, second);
    bool steps = has_signature(beside);
    free(beside);
    free(second);
    if (steps) {
        return FERRY_NOT_FOUND;
    }
    FERRY_SCOPED hid_t list = H5Pcopy(access);
    H5Pset_fapl_family(list, 0, access); /* of the size that the head gives */
    char *pattern = pattern_of(head->path, family);
    own->id = H5Fopen(pattern, H5F_ACC_RDONLY, list);
    free(pattern);
    if (own->id < 0) {
        return FERRY_NOT_FOUND;
    }
    ferry_status status = FERRY_OK;
    for (unsigned member = 1; status == FERRY_OK; member++) {
        char *name = member_name(family, member);
        status = add_part(head, name, own);
        free(name);
    }
    return status == FERRY_NOT_FOUND ? check_members(head, own) : status;
}

ferry_status ferry_hdf5_parts_open(ferry_diff_file *head, hid_t access, ferry_hdf5_file *own)
{
    const char *name = ferry_path_name(head->path);
    ferry_status status = FERRY_NOT_FOUND;
    own->part_count = 0;
    for (size_t i = 0; i < FERRY_COUNT_OF(splits) && status == FERRY_NOT_FOUND; i++) {
        status =
            ferry_ends_with(name, splits[i][0]) ? open_split(head, splits[i], access, own) : status;
    }
    for (numbering family = {name, (int)strlen(name), 0};
         status == FERRY_NOT_FOUND && step_back(&family, "0");) {
        status = open_family(head, family, access, own);
    }
    own->spread = status == FERRY_OK;
    if (status != FERRY_OK) {
        ferry_hdf5_close(&own->id);
    }
    return status;
}

/* For a name with one %d, %05d or %5.5d. */
static char *first_member(const char *name)
{
    const char *mark = strchr(ferry_path_name(name), '%');
    const char *end = mark ? mark + 1 + strspn(mark + 1, DIGITS ".") : "";
    if (!*end || !strchr("diu", *end) || end - mark > 6) {
        return NULL;
    }
    const char *dot = memchr(mark, '.', (size_t)(end - mark));
    int width = (int)strtol((dot ? dot : mark) + 1, NULL, 10);
    return ferry_format("%.*s%0*d%s", (int)(mark - name), name, width, 0, end + 1);
}

char *ferry_hdf5_head_named(const char *name)
{
    for (size_t i = 0; i <= FERRY_COUNT_OF(splits); i++) {
        char *head = i ? ferry_format("%s%s", name, splits[i - 1][0]) : first_member(name);
        if (head && ferry_path_is_file(head)) {
            return head;
        }
        free(head);
    }
    return NULL;
}

/* Frees `name`. */
static ferry_diff_file *try_head(ferry_diff_file *part, char *name)
{
    ferry_diff_file *head = NULL;
    char *path = with_ending(part->origin, ferry_path_name(part->origin), name);
    hid_t id;
    bool found = ferry_diff_side_top(part->side, path, &head) == FERRY_OK && head != part &&
                 has_signature(head->path);
    free(path);
    free(name);
    if (found) {
        head->format = &ferry_diff_hdf5;
        found = ferry_hdf5_file_open(head, &id) == FERRY_OK;
    }
    const ferry_hdf5_file *own = found ? head->state : NULL;
    for (size_t i = 0; own && i < own->part_count; i++) {
        if (own->parts[i] == part) {
            return head;
        }
    }
    return NULL;
}

ferry_diff_file *ferry_hdf5_head_of(ferry_diff_file *part)
{
    const char *name = ferry_path_name(part->origin);
    ferry_diff_file *head = NULL;
    ferry_text ignored = {0};
    ferry_log_hook before = ferry_log_redirect(ferry_diff_keep_message, &ignored);
    for (size_t i = 0; i < FERRY_COUNT_OF(splits) && !head; i++) {
        if (ferry_ends_with(name, splits[i][1])) {
            head = try_head(part, with_ending(name, splits[i][1], splits[i][0]));
        }
    }
    for (numbering family = {name, (int)strlen(name), 0}; !head && step_back(&family, DIGITS);) {
        head = try_head(part, member_name(family, 0));
        if (!head && family.width > 1) { /* a number with no zeros before it */
            head = try_head(part, ferry_format("%.*s0%s", family.start, name,
                                               name + family.start + family.width));
        }
    }
    ferry_log_redirect(before.sink, before.context);
    free(ignored.data);
    return head;
}
