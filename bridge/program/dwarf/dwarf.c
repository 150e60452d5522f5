#include "program/dwarf/dwarf.h"

#include "base/file.h"
#include "program/dwarf/dwarf_type.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

/* nvcc writes a host function of this name and the symbol, which takes structs by reference. */
#define STUB "__device_stub_"

typedef struct ferry_dwarf {
    Dwfl *session;
    Dwarf_Die *units;
    size_t unit_count;
    Dwarf_Die *stubs;
    size_t stub_count;
    ferry_dwarf_types shapes;
} ferry_dwarf;

static int index_module(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                        void *context)
{
    (void)data, (void)name, (void)start;
    ferry_dwarf *self = context;
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);
    Dwarf_Die unit;
    Dwarf_Die split;
    uint8_t kind;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, &kind, &unit, &split) == 0;) {
        unit = kind == DW_UT_skeleton && split.addr ? split : unit;
        *FERRY_APPEND(self->units, self->unit_count) = unit;
        Dwarf_Die child;
        FERRY_DWARF_EACH_CHILD (child, &unit) {
            const char *own =
                dwarf_tag(&child) == DW_TAG_subprogram && dwarf_hasattr(&child, DW_AT_name)
                    ? dwarf_diename(&child)
                    : NULL;
            if (own && ferry_starts_with(own, STUB)) {
                *FERRY_APPEND(self->stubs, self->stub_count) = child;
            }
        }
    }
    return DWARF_CB_OK;
}

static ferry_dwarf *open_dwarf(ferry_object *object)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    if (!object->dwarf) {
        unsetenv("DEBUGINFOD_URLS"); /* or libdw would send the build id to those servers */
        ferry_dwarf *self = object->dwarf = ferry_alloc(1, sizeof *self);
        self->session = dwfl_begin(&callbacks);
        if (self->session) {
            dwfl_report_offline(self->session, object->path, object->path, -1);
            dwfl_report_end(self->session, NULL, NULL);
            dwfl_getmodules(self->session, index_module, self, 0);
        }
    }
    return object->dwarf;
}

/* Fills in up to `most` types, and returns how many parameters there are. */
static size_t list_parameters(Dwarf_Die *stub, size_t most, Dwarf_Die *types)
{
    size_t count = 0;
    Dwarf_Die child;
    FERRY_DWARF_EACH_CHILD (child, stub) {
        Dwarf_Die type;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || !ferry_dwarf_type_of(&child, &type)) {
            continue;
        }
        if (dwarf_tag(&type) == DW_TAG_reference_type) {
            ferry_dwarf_type_of(&type, &type);
        }
        if (count++ < most) {
            types[count - 1] = type;
        }
    }
    return count;
}

/* nvcc names a parameter's type by a typedef, which is its mangled name on the device. */
static bool is_typedef_of(Dwarf_Die type, const char *demangled)
{
    while (dwarf_tag(&type) == DW_TAG_const_type && ferry_dwarf_type_of(&type, &type)) {
    }
    char *name = dwarf_tag(&type) == DW_TAG_typedef && dwarf_diename(&type)
                     ? ferry_signature_demangle(dwarf_diename(&type))
                     : NULL;
    bool same = name && strcmp(name, demangled) == 0;
    free(name);
    return same;
}

/* The host mangles a lambda in its own way, so such a stub is known by its parameters. */
static bool is_stub_of(const ferry_signature *kernel, const char *symbol, const Dwarf_Die *types)
{
    const char *own = ferry_signature_inner_symbol(kernel->symbol);
    if (!kernel->typed) {
        ferry_signature other;
        ferry_signature_parse(symbol, &other);
        bool same = strcmp(other.name, own) == 0;
        ferry_signature_free(&other);
        return same;
    }
    const char *lambda = strstr(symbol, "Unv");
    if (strcmp(symbol, own) == 0 || !lambda ||
        strncmp(symbol, own, (size_t)(lambda - symbol)) != 0) {
        return strcmp(symbol, own) == 0;
    }
    size_t lambdas = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        if (strstr(kernel->parameters.items[i], "{lambda")) {
            if (!is_typedef_of(types[i], kernel->parameters.items[i])) {
                return false;
            }
            lambdas++;
        }
    }
    return lambdas > 0;
}

bool ferry_dwarf_parameters(ferry_object *object, const ferry_signature *kernel, size_t count,
                            const ferry_type **shapes, bool *contested)
{
    ferry_dwarf *self = open_dwarf(object);
    Dwarf_Die *types = ferry_alloc(count, sizeof *types);
    bool found = false;
    for (size_t i = 0; i < self->stub_count; i++) {
        const char *symbol = dwarf_diename(&self->stubs[i]) + strlen(STUB);
        if (list_parameters(&self->stubs[i], count, types) != count ||
            (kernel->typed && kernel->parameters.count != count) ||
            !is_stub_of(kernel, symbol, types)) {
            continue;
        }
        for (size_t j = 0; j < count; j++) {
            const ferry_type *shape = ferry_dwarf_convert(&self->shapes, &types[j]);
            shapes[j] = found ? shapes[j] : shape;
            const ferry_type *first = ferry_type_base(shapes[j]), *own = ferry_type_base(shape);
            *contested |=
                found && first->size && own->size &&
                strcmp(ferry_type_fingerprint(first).hex, ferry_type_fingerprint(own).hex) != 0;
        }
        found = true;
    }
    free(types);
    return found;
}

/* Looks for a definition under `scope`, whose name with its namespaces is `prefix`. */
static bool search(Dwarf_Die *scope, const char *prefix, const char *wanted, bool variable,
                   Dwarf_Die *found)
{
    Dwarf_Die child;
    FERRY_DWARF_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        const char *name = dwarf_diename(&child);
        bool is_scope =
            tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        bool is_kind = variable ? tag == DW_TAG_variable
                                : tag != DW_TAG_namespace &&
                                      (is_scope || tag == DW_TAG_enumeration_type ||
                                       tag == DW_TAG_union_type || tag == DW_TAG_typedef) &&
                                      !dwarf_hasattr(&child, DW_AT_declaration);
        if (name ? !(is_scope || is_kind) ||
                       !memmem(wanted, strlen(wanted), name, strcspn(name, "<"))
                 : tag != DW_TAG_namespace) {
            continue;
        }
        char *whole = ferry_format("%s%s%s", prefix, *prefix && name ? "::" : "", name ? name : "");
        bool is_it = name && is_kind && ferry_signature_same_type(whole, wanted) &&
                     !dwarf_hasattr(&child, DW_AT_specification);
        *found = child;
        is_it = is_it || (is_scope && search(&child, whole, wanted, variable, found));
        free(whole);
        if (is_it) {
            return true;
        }
    }
    return false;
}

static const ferry_type *find(ferry_object *object, const char *name, bool variable)
{
    ferry_dwarf *self = open_dwarf(object);
    for (size_t i = 0; i < self->unit_count; i++) {
        Dwarf_Die found;
        if (search(&self->units[i], "", name, variable, &found)) {
            const ferry_type *shape = ferry_dwarf_convert(
                &self->shapes, variable ? ferry_dwarf_type_of(&found, &found) : &found);
            if (shape->size) {
                return shape;
            }
        }
    }
    return NULL;
}

const ferry_type *ferry_dwarf_variable(ferry_object *object, const char *name)
{
    return find(object, name, true);
}

const ferry_type *ferry_dwarf_type(ferry_object *object, const char *name)
{
    return find(object, name, false);
}

void ferry_dwarf_sources(ferry_object *object, ferry_strings *paths)
{
    ferry_dwarf *self = open_dwarf(object);
    for (Dwarf_Die *unit = self->units; unit < self->units + self->unit_count; unit++) {
        Dwarf_Attribute attribute;
        const char *folder =
            dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
        Dwarf_Files *files;
        size_t count;
        if (dwarf_getsrcfiles(unit, &files, &count) != 0) {
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            const char *name = dwarf_filesrc(files, i, NULL, NULL);
            char *path = folder ? ferry_path_from(folder, name) : ferry_strdup(name);
            ferry_strings_add_once(paths, path);
            free(path);
        }
    }
}

void ferry_dwarf_close(ferry_dwarf *dwarf)
{
    if (dwarf) {
        ferry_dwarf_types_free(&dwarf->shapes);
        dwfl_end(dwarf->session);
        free(dwarf->units);
        free(dwarf->stubs);
        free(dwarf);
    }
}
