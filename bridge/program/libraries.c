/* The libraries that a program is linked against. */
#include "base/file.h"
#include "base/system/process.h"
#include "program/binary/fatbin.h"
#include "program/program.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* A line is "\tNAME => PATH (ADDRESS)", "\tPATH (ADDRESS)" or "\tNAME => not found". */
static ferry_status add_listed(ferry_program *program, char *line)
{
    char *name = line + strspn(line, "\t");
    char *arrow = strstr(name, " => ");
    char *path = arrow ? arrow + strlen(" => ") : name;
    char *address = strrchr(path, '(');
    if (name == line) {
        return FERRY_OK;
    }
    if (arrow) {
        *arrow = '\0';
    }
    if (address && address > path) {
        address[-1] = '\0';
    }
    if (ferry_fatbin_is_nvidias(name)) {
        if (!ferry_starts_with(name, "libcuda")) {
            ferry_strings_add(&program->passed_over, name);
        }
    } else if (!address) {
        ferry_strings_add(&program->missing, name);
    } else if (strchr(path, '/')) {
        return ferry_program_add(program, path);
    }
    return FERRY_OK;
}

/* The loader that started ferry lists them, and not the one that the file names, so nothing of the
 * program runs. */
static ferry_status add_libraries(ferry_program *program, const char *path)
{
    Dl_info loader;
    if (!dladdr((void *)getauxval(AT_BASE), &loader)) {
        return FERRY_OK;
    }
    char *real = realpath(path, NULL);
    ferry_strings changes = {0};
    ferry_strings_add(&changes, "LD_TRACE_LOADED_OBJECTS=1");
    ferry_strings_add(&changes, "LD_PRELOAD");
    ferry_text listing = {0};
    int exit_status;
    ferry_status status = ferry_process_run(
        &(ferry_process){(char *[]){(char *)loader.dli_fname, real ? real : (char *)path, NULL},
                         &changes, NULL, &listing, true},
        &exit_status);
    char *rest = NULL;
    for (char *line = listing.data ? strtok_r(listing.data, "\n", &rest) : NULL;
         line && status == FERRY_OK; line = strtok_r(NULL, "\n", &rest)) {
        status = strstr(line, "statically linked") ? FERRY_OK : add_listed(program, line);
    }
    free(listing.data);
    ferry_strings_free(&changes);
    free(real);
    return status;
}

ferry_status ferry_program_add_linked(ferry_program *program, const char *name)
{
    ferry_strings found = {0};
    if (access(name, F_OK) != 0) {
        ferry_path_search(name, &found);
    }
    const char *path = found.count ? found.items[0] : name;
    ferry_status status = ferry_program_add(program, path);
    const ferry_object *object = status ? NULL : program->objects[program->object_count - 1];
    /* The loader would run a static executable, rather than list anything. */
    if (object && object->dynamic) {
        status = add_libraries(program, path);
    }
    ferry_strings_free(&found);
    return status;
}
