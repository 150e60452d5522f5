/* Comparing bytes that no format describes: a folder's other files, and user blocks. ferry
 * cannot tell a result from a date in them, so where they differ there is no verdict. */
#include "diff/engine/walk.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PIECE = 1 << 18
};

/* The head of a file, followed by as many zeros as are asked for. */
typedef struct {
    const char *path;
    uint64_t length;
} extent;

static ferry_status read_piece(FILE *file, extent part, uint64_t offset, char *piece, size_t size)
{
    uint64_t left = part.length > offset ? part.length - offset : 0;
    size_t wanted = left < size ? (size_t)left : size;
    memset(piece + wanted, 0, size - wanted);
    if (fread(piece, 1, wanted, file) != wanted) {
        return ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", part.path,
                          ferror(file) ? strerror(errno) : "it has become shorter");
    }
    return FERRY_OK;
}

/* Gives the offset of the first byte that differs, or UINT64_MAX. */
static ferry_status find_difference(const extent *parts, uint64_t *first)
{
    FILE *files[2] = {0};
    char *pieces[] = {ferry_alloc(PIECE, 1), ferry_alloc(PIECE, 1)};
    ferry_status status = FERRY_OK;
    for (int side = 0; side < 2 && status == FERRY_OK; side++) {
        if (!(files[side] = fopen(parts[side].path, "re"))) {
            status =
                ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", parts[side].path, strerror(errno));
        }
    }
    uint64_t end = parts[parts[1].length > parts[0].length].length;
    *first = UINT64_MAX;
    for (uint64_t at = 0; at < end && *first == UINT64_MAX && status == FERRY_OK; at += PIECE) {
        size_t size = end - at < PIECE ? (size_t)(end - at) : PIECE;
        for (int side = 0; side < 2 && status == FERRY_OK; side++) {
            status = read_piece(files[side], parts[side], at, pieces[side], size);
        }
        if (status == FERRY_OK && memcmp(pieces[0], pieces[1], size) != 0) {
            size_t same = 0;
            while (pieces[0][same] == pieces[1][same]) {
                same++;
            }
            *first = at + same;
        }
        ferry_diff_library_tick();
    }
    for (int side = 0; side < 2; side++) {
        if (files[side]) {
            fclose(files[side]);
        }
        free(pieces[side]);
    }
    return status;
}

/* The flag that leaves a file out, as a shell takes it. Free it. */
static char *exclusion_of(const char *name)
{
    ferry_text flag = {0};
    ferry_text_add(&flag, "--exclude-file '");
    for (; *name; name++) {
        ferry_text_append(&flag, *name == '\'' ? "'\\''" : name, *name == '\'' ? 4 : 1);
    }
    ferry_text_add(&flag, "'");
    return ferry_text_take(&flag);
}

static void refuse_plain(ferry_diff_walk *walk, const char *problem)
{
    char *flag = exclusion_of(walk->pair->name);
    ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "other_file", "",
                        "%s is of no format that ferry knows, and %s\nIf it holds no results, "
                        "leave it out with %s.",
                        walk->pair->name, problem, flag);
    free(flag);
}

/* Returns NULL, or what is wrong. Free it. */
static char *compare_regular(ferry_diff_walk *walk, ferry_diff_file *const *files)
{
    const extent parts[] = {{files[0]->path, (uint64_t)files[0]->size},
                            {files[1]->path, (uint64_t)files[1]->size}};
    uint64_t first;
    if (ferry_diff_file_same(files[0], files[1]) && !files[0]->shared && !files[1]->shared) {
        ferry_diff_walk_refuse_alias(walk, "", files[0]);
    } else if (parts[0].length != parts[1].length) {
        return ferry_format("its sizes differ: %s against %s bytes",
                            ferry_grouped(parts[0].length).digits,
                            ferry_grouped(parts[1].length).digits);
    } else if (ferry_diff_walk_check(walk, "", find_difference(parts, &first))) {
        if (first != UINT64_MAX) {
            return ferry_format("its bytes differ, first at offset %s",
                                ferry_grouped(first).digits);
        }
        walk->pair->counts.others++;
        ferry_diff_walk_say(walk, FERRY_DIFF_MATCH, "identical", "", "has the same bytes");
    }
    return NULL;
}

/* Pipes and sockets store nothing. */
static bool is_channel(const char *path)
{
    struct stat about;
    return !path ||
           (stat(path, &about) == 0 && (S_ISFIFO(about.st_mode) || S_ISSOCK(about.st_mode)));
}

void ferry_diff_compare_plain(ferry_diff_walk *walk)
{
    ferry_diff_side *sides = walk->job->sides;
    char *const *paths = walk->pair->paths;
    ferry_diff_file *files[2];
    char *problem = NULL;
    if (is_channel(paths[0]) && is_channel(paths[1])) {
        ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "other_file", "", "is a pipe or a socket");
    } else if (!paths[0] || !paths[1]) {
        problem = ferry_format("is only in %s", walk->job->folders[!paths[0]]);
    } else if (ferry_diff_side_top(&sides[0], paths[0], &files[0]) != FERRY_OK ||
               ferry_diff_side_top(&sides[1], paths[1], &files[1]) != FERRY_OK) {
        problem = ferry_format("ferry %s", ferry_text_view(&walk->message));
    } else {
        problem = compare_regular(walk, files);
    }
    if (problem) {
        refuse_plain(walk, problem);
    }
    free(problem);
    ferry_diff_side_clear(&sides[0]);
    ferry_diff_side_clear(&sides[1]);
}

/* MATLAB's holds only its version and the date. */
static bool is_matlab_header(extent block)
{
    static const char mark[] = "MATLAB 7.3";
    char head[sizeof mark] = "";
    FILE *file = fopen(block.path, "re");
    if (file) {
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        fclose(file);
    }
    return strcmp(head, mark) == 0;
}

void ferry_diff_compare_user_blocks(ferry_diff_walk *walk, const ferry_diff_object *roots)
{
    extent blocks[2];
    for (int side = 0; side < 2; side++) {
        const ferry_diff_tree *tree = roots[side].file->format->tree;
        uint64_t bytes = tree->user_block ? tree->user_block(&roots[side]) : 0;
        blocks[side] = (extent){roots[side].file->path, bytes};
        if (bytes && (walk->job->exclude_user_block || walk->job->objects[0] ||
                      is_matlab_header(blocks[side]))) {
            ferry_diff_walk_say(walk, FERRY_DIFF_NOTE, "user_block", "",
                                "the user block of %s, %s bytes, is not compared",
                                blocks[side].path, ferry_grouped(bytes).digits);
            blocks[side].length = 0;
        }
    }
    uint64_t first;
    if (walk->owner && (blocks[0].length || blocks[1].length) &&
        ferry_diff_walk_check(walk, "", find_difference(blocks, &first)) && first != UINT64_MAX) {
        ferry_diff_walk_say(walk, FERRY_DIFF_TROUBLE, "user_block", "",
                            "the user blocks of %s and %s differ, first at offset %s\n"
                            "If they hold no results, leave them out with --exclude-user-block.",
                            blocks[0].path, blocks[1].path, ferry_grouped(first).digits);
    }
}
