#include "guard/journal.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/presence.h"
#include "base/system/rank.h"
#include "guard/heartbeat.h"
#include "guard/pattern.h"
#include "job/clock.h"
#include "job/processes.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "ferry-journal "
#define JOURNAL_LIMIT ((size_t)1 << 30)

/* Paths below the journal's home are stored from there, so that a project can be moved or copied
 * before its files are put back. */
typedef enum {
    PLAIN,
    PATH,
    GLOB
} value_form;

static const struct {
    const char *word;
    value_form form;
} keys[FERRY_JOURNAL_KEYS] = {
    [FERRY_JOURNAL_HOST] = {"host", PLAIN},      [FERRY_JOURNAL_PID] = {"pid", PLAIN},
    [FERRY_JOURNAL_RESULTS] = {"results", PATH}, [FERRY_JOURNAL_OUTPUT] = {"output", GLOB},
    [FERRY_JOURNAL_INPUT] = {"input", GLOB},     [FERRY_JOURNAL_LINK] = {"link", PATH},
    [FERRY_JOURNAL_MOVED] = {"moved", PATH},     [FERRY_JOURNAL_COPIED] = {"copied", PATH},
    [FERRY_JOURNAL_INODE] = {"inode", PLAIN},    [FERRY_JOURNAL_HOME] = {"home", PLAIN},
    [FERRY_JOURNAL_FOLDER] = {"folder", PLAIN},  [FERRY_JOURNAL_RELEASED] = {"released", PATH},
};

static char *base_of(const ferry_journal *journal, ferry_journal_key key)
{
    return keys[key].form == GLOB ? ferry_pattern_escape(journal->home)
                                  : ferry_strdup(journal->home);
}

static int open_inside(const char *folder, const char *name, int flags)
{
    char *path = ferry_path_join(folder, name);
    int descriptor = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
    free(path);
    return descriptor;
}

static ferry_journal journal_at(const char *folder, int descriptor)
{
    ferry_journal journal = {.folder = ferry_strdup(folder), .descriptor = descriptor};
    journal.home = ferry_path_parent(folder);
    journal.id = ferry_path_name(journal.folder) + strlen(FERRY_JOURNAL_PREFIX);
    return journal;
}

/* Returns 0 or an errno value: ENOENT if the journal was deleted before the lock came. */
static int take_lock(const char *folder, int descriptor, int kind)
{
    if (flock(descriptor, kind | LOCK_NB) != 0) {
        return errno;
    }
    char *path = ferry_path_join(folder, FERRY_JOURNAL_FILE);
    struct stat held, named;
    bool same =
        fstat(descriptor, &held) == 0 && lstat(path, &named) == 0 && held.st_ino == named.st_ino;
    free(path);
    return same ? 0 : ENOENT;
}

static int try_create(const char *home, ferry_journal *journal)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id) {
        return errno;
    }
    char *name = ferry_format(FERRY_JOURNAL_PREFIX "%016" PRIx64, id);
    char *folder = ferry_path_join(home, name);
    int heartbeat = mkdir(folder, 0755) == 0 ? ferry_heartbeat_start(folder) : -1;
    int descriptor = heartbeat >= 0 ? open_inside(folder, FERRY_JOURNAL_FILE,
                                                  O_RDWR | O_CREAT | O_EXCL | O_APPEND)
                                    : -1;
    int error = descriptor < 0 ? errno : take_lock(folder, descriptor, LOCK_EX);
    *journal = journal_at(folder, descriptor);
    journal->locked = true;
    journal->heartbeat = heartbeat;
    journal->version = FERRY_JOURNAL_VERSION;
    free(folder);
    free(name);
    if (error) {
        ferry_journal_delete(journal);
        ferry_journal_close(journal);
    }
    return error;
}

/* 0 if there is no such folder. */
static uintmax_t inode_of(const char *folder)
{
    struct stat about;
    return stat(folder, &about) == 0 ? about.st_ino : 0;
}

ferry_status ferry_journal_create(const char *home, ferry_journal *journal)
{
    /* Until it is locked, another verify may take the new journal for a dead one and delete it. */
    ferry_journal made;
    int error = ENOENT;
    for (int tries = 0; tries < 10 && (error == ENOENT || error == EWOULDBLOCK); tries++) {
        error = try_create(home, &made);
    }
    if (error) {
        bool no_locks = error == ENOSYS || error == ENOLCK || error == EOPNOTSUPP;
        return ferry_fail(FERRY_SYSTEM, "cannot keep a locked journal in %s: %s%s", home,
                          strerror(error),
                          no_locks ? "\n  Work on a file system that has flock." : "");
    }
    ferry_text_printf(&made.unwritten, HEADING "%d\n", FERRY_JOURNAL_VERSION);
    char *inode = ferry_format("%ju", inode_of(made.folder));
    ferry_journal_add(&made, FERRY_JOURNAL_HOME, home);
    ferry_journal_add(&made, FERRY_JOURNAL_FOLDER, inode);
    free(inode);
    *journal = made;
    return FERRY_OK;
}

void ferry_journal_add(ferry_journal *journal, ferry_journal_key key, const char *value)
{
    ferry_strings_add(&journal->lines[key], value);
    char *base = base_of(journal, key);
    const char *inside = keys[key].form == PLAIN ? NULL : ferry_path_below(value, base);
    free(base);
    ferry_text_printf(&journal->unwritten, "%s ", keys[key].word);
    for (const char *at = inside && *inside != '/' ? inside : value; *at; at++) {
        if (*at == '%' || (unsigned char)*at < ' ') {
            ferry_text_printf(&journal->unwritten, "%%%02X", (unsigned)*at);
        } else {
            ferry_text_append(&journal->unwritten, at, 1);
        }
    }
    ferry_text_add(&journal->unwritten, "\n");
}

static bool flush(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL;
}

ferry_status ferry_journal_commit(ferry_journal *journal)
{
    ferry_text *text = &journal->unwritten;
    bool written = ferry_file_write_all(journal->descriptor, text->data, text->length) &&
                   flush(journal->descriptor);
    int error = errno;
    free(ferry_text_take(text));
    if (!written) {
        return ferry_fail(FERRY_SYSTEM, "cannot write the journal in %s: %s", journal->folder,
                          strerror(error));
    }
    int folder = open(journal->folder, O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        flush(folder);
        close(folder);
    }
    return FERRY_OK;
}

static void unescape(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

static bool parse_line(ferry_journal *journal, char *line)
{
    char *value = strchr(line, ' ');
    if (!value) {
        return false;
    }
    *value++ = '\0';
    unescape(value);
    for (ferry_journal_key key = 0; key < FERRY_JOURNAL_KEYS; key++) {
        if (strcmp(line, keys[key].word) == 0) {
            char *base = base_of(journal, key);
            bool whole = keys[key].form == PLAIN || *value == '/';
            char *path = whole ? ferry_strdup(value) : ferry_path_join(base, value);
            ferry_strings_add(&journal->lines[key], path);
            free(path);
            free(base);
            return true;
        }
    }
    return false;
}

static bool parse_heading(ferry_journal *journal, const char *line)
{
    char *end = NULL;
    long version = ferry_starts_with(line, HEADING) ? strtol(line + strlen(HEADING), &end, 10) : 0;
    journal->version = (int)version;
    return version >= 1 && version <= FERRY_JOURNAL_VERSION && !*end;
}

/* A last line without its newline was cut off by a kill, before anything was done about it. */
static ferry_status parse(ferry_journal *journal, ferry_text *text)
{
    size_t number = 0;
    bool good = true;
    for (char *line = text->data, *end;
         good && (end = memchr(line, '\n', text->length - (size_t)(line - text->data)));
         line = end + 1) {
        *end = '\0';
        good = number++ ? parse_line(journal, line) : parse_heading(journal, line);
    }
    if (!good) {
        return ferry_fail(FERRY_INVALID,
                          "%s/" FERRY_JOURNAL_FILE
                          ":%zu: this journal is damaged, or a later ferry's\n"
                          "  Its folder may hold files of yours. Use the ferry that wrote it, or "
                          "put them back yourself and remove the folder.",
                          journal->folder, number);
    }
    return FERRY_OK;
}

static ferry_status read_lines(ferry_journal *journal)
{
    char *path = ferry_path_join(journal->folder, FERRY_JOURNAL_FILE);
    ferry_text text = {0};
    char piece[1 << 14];
    ssize_t length = 0;
    while (text.length < JOURNAL_LIMIT &&
           (length = read(journal->descriptor, piece, sizeof piece)) > 0) {
        ferry_text_append(&text, piece, (size_t)length);
    }
    ferry_status status = FERRY_OK;
    if (length) {
        status = ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", path,
                            strerror(length < 0 ? errno : EFBIG));
    } else if (text.length) {
        status = parse(journal, &text);
    }
    free(text.data);
    free(path);
    return status;
}

static bool has_open_namesake(const ferry_journal *journal)
{
    char *own = ferry_path_join(journal->folder, FERRY_JOURNAL_FILE);
    ferry_strings written = {0};
    ferry_processes_list_written(&written);
    bool found = false;
    for (size_t i = 0; i < written.count; i++) {
        found |= ferry_ends_with(written.items[i], own + strlen(journal->home)) &&
                 strcmp(written.items[i], own) != 0;
    }
    ferry_strings_free(&written);
    free(own);
    return found;
}

/* A folder that was moved has kept its inode, or else has left nothing where it was. */
static bool is_copy(const ferry_journal *journal)
{
    const ferry_strings *home = &journal->lines[FERRY_JOURNAL_HOME];
    const char *inode = ferry_journal_value(journal, FERRY_JOURNAL_FOLDER);
    uintmax_t original_home = home->count ? inode_of(home->items[0]) : 0;
    return (original_home && original_home != inode_of(journal->home) &&
            strtoumax(inode, NULL, 10) != inode_of(journal->folder)) ||
           has_open_namesake(journal);
}

/* What lies outside a copied working folder is the original's to look after, and may be in use. The
 * copies of such files that came along get places of their own. */
static void confine(ferry_journal *journal)
{
    journal->is_copy = true;
    for (ferry_journal_key key = 0; key < FERRY_JOURNAL_KEYS; key++) {
        for (size_t i = 0; keys[key].form == PATH && i < journal->lines[key].count; i++) {
            char **path = &journal->lines[key].items[i];
            if (!ferry_path_below(*path, journal->home)) {
                char *inside =
                    ferry_format("%s/ferry-results/copy-%s%s", journal->home, journal->id, *path);
                free(*path);
                *path = inside;
            }
        }
    }
}

ferry_status ferry_journal_open(const char *folder, ferry_journal *journal)
{
    struct stat about;
    if (!ferry_starts_with(ferry_path_name(folder), FERRY_JOURNAL_PREFIX) ||
        lstat(folder, &about) != 0 || !S_ISDIR(about.st_mode)) {
        return FERRY_NOT_FOUND;
    }
    bool mine = about.st_uid == geteuid();
    int descriptor = open_inside(folder, FERRY_JOURNAL_FILE, mine ? O_RDWR : O_RDONLY);
    int error = descriptor < 0 ? errno : take_lock(folder, descriptor, mine ? LOCK_EX : LOCK_SH);
    ferry_journal found = journal_at(folder, descriptor);
    found.locked = mine && !error;
    found.alive = error == EWOULDBLOCK;
    found.last_beat_ns = fstat(descriptor, &about) == 0 ? ferry_clock_modified(&about) : 0;

    ferry_status status = FERRY_NOT_FOUND;
    if (!error || found.alive) {
        status = read_lines(&found);
    } else if (error == ENOENT && mine) {
        rmdir(folder);
    } else if (mine) {
        status =
            ferry_fail(FERRY_SYSTEM, "cannot open the journal in %s: %s", folder, strerror(error));
    }
    if (status == FERRY_OK && found.locked && is_copy(&found)) {
        confine(&found);
    }
    if (status == FERRY_OK) {
        *journal = found;
    } else {
        ferry_journal_close(&found);
    }
    return status;
}

const char *ferry_journal_value(const ferry_journal *journal, ferry_journal_key key)
{
    return journal->lines[key].count ? journal->lines[key].items[0] : "?";
}

bool ferry_journal_is_local(const ferry_journal *journal)
{
    const ferry_strings *host = &journal->lines[FERRY_JOURNAL_HOST];
    return !host->count || strcmp(host->items[0], ferry_rank_from_environment().host) == 0;
}

char *ferry_journal_locate(const ferry_journal *journal, const char *path)
{
    const char *inside = ferry_path_below(path, ferry_journal_value(journal, FERRY_JOURNAL_HOME));
    return inside             ? ferry_path_join(journal->home, inside)
           : journal->is_copy ? NULL
                              : ferry_strdup(path);
}

ferry_strings ferry_journal_files(const ferry_journal *journal)
{
    ferry_strings files = {0};
    for (ferry_journal_key key = FERRY_JOURNAL_MOVED; key <= FERRY_JOURNAL_COPIED; key++) {
        for (size_t i = 0; i < journal->lines[key].count; i++) {
            ferry_strings_add(&files, journal->lines[key].items[i]);
        }
    }
    ferry_paths_sort(&files);
    return files;
}

char *ferry_journal_place(const ferry_journal *journal, ferry_journal_key key, size_t index,
                          int place)
{
    const char *path = journal->lines[key].items[index];
    char *name = ferry_format("%s-%zu-%.150s", keys[key].word, index, ferry_path_name(path));
    char *folder = ferry_path_parent(path);
    char *above = ferry_path_parent(folder);
    char *result = place == 0 ? ferry_path_join(journal->folder, name)
                              : ferry_format("%s/" FERRY_PATH_OWN_PREFIX "%s-%s",
                                             place == 1 ? above : folder, journal->id, name);
    free(above);
    free(folder);
    free(name);
    return result;
}

int ferry_journal_lock_job(const ferry_journal *journal)
{
    if (ferry_presence_any(journal->folder)) {
        errno = EWOULDBLOCK;
        return -1;
    }
    int descriptor = open_inside(journal->folder, FERRY_JOURNAL_JOB_FILE, O_RDWR | O_CREAT);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        int error = errno;
        close(descriptor);
        errno = error;
        return -1;
    }
    return descriptor;
}

void ferry_journal_follow_job(const ferry_journal *journal, const char *records)
{
    char *file = ferry_path_join(records, FERRY_PRESENCE_FILE);
    char *link = ferry_path_join(journal->folder, FERRY_PRESENCE_FILE);
    int made = open_inside(records, FERRY_PRESENCE_FILE, O_RDWR | O_CREAT);
    unlink(link);
    if (made >= 0) {
        close(made);
        /* Without it, a recovery sees the job's processes on its own node alone. */
        (void)!symlink(file, link);
    }
    free(link);
    free(file);
}

void ferry_journal_delete(const ferry_journal *journal)
{
    const ferry_strings *links = &journal->lines[FERRY_JOURNAL_LINK];
    for (size_t i = 0; i < links->count; i++) {
        if (strcmp(ferry_path_name(links->items[i]), ferry_path_name(journal->folder)) == 0) {
            unlink(links->items[i]);
        }
    }
    /* Only ferry's own files go: if one of the user's is still here, so is the folder. */
    DIR *listing = opendir(journal->folder);
    if (listing) {
        for (struct dirent *entry; (entry = readdir(listing));) {
            if (ferry_starts_with(entry->d_name, FERRY_PATH_OWN_PREFIX)) {
                unlinkat(dirfd(listing), entry->d_name, 0);
            }
        }
        unlinkat(dirfd(listing), FERRY_JOURNAL_JOB_FILE, 0);
        unlinkat(dirfd(listing), FERRY_JOURNAL_FILE, 0);
        closedir(listing);
    }
}

void ferry_journal_close(ferry_journal *journal)
{
    if (!journal->folder) {
        return;
    }
    if (journal->descriptor >= 0) {
        close(journal->descriptor);
    }
    if (journal->heartbeat > 0) {
        close(journal->heartbeat);
    }
    /* Empty if the journal was deleted; NFS keeps a deleted file there until it is closed. */
    if (journal->locked) {
        rmdir(journal->folder);
    }
    for (ferry_journal_key key = 0; key < FERRY_JOURNAL_KEYS; key++) {
        ferry_strings_free(&journal->lines[key]);
    }
    free(journal->unwritten.data);
    free(journal->home);
    free(journal->folder);
    *journal = (ferry_journal){0};
}
