/* Reading and writing the forms of a kernel file. */
#include "kernel/forms.h"

#include "base/log.h"
#include "kernel/manifest_parser.h"
#include "kernel/trailer.h"

#include <stdlib.h>
#include <string.h>

#define FORM_MARK "// ferry-form-1: "
#define RECIPE_MARK "// ferry-recipe:"
#define END_MARK "// ferry-form-end\n"
#define OWN_COMMENT "// ferry"

/* ".b8[24]" has 24 bytes, and ".f32" 4. */
static size_t size_of(const ferry_entry_parameter *parameter)
{
    char *end;
    size_t size =
        strlen(parameter->declaration) > 2 ? strtoul(parameter->declaration + 2, &end, 10) / 8 : 0;
    return size && *end == '[' ? size * strtoul(end + 1, NULL, 10) : size;
}

static bool read_recipe(const ferry_kernel_port *port, const char *text, ferry_arena *arena,
                        ferry_ptx_recipe *recipe)
{
    size_t sizes[FERRY_PARAMETER_LIMIT];
    for (size_t i = 0; i < port->parameter_count; i++) {
        sizes[i] = size_of(&port->parameters[i]);
    }
    return ferry_ptx_recipe_parse(text, sizes, port->parameter_count, arena, recipe);
}

/* Moves `at` to the next line. */
static char *take_line(const char **at, ferry_arena *arena)
{
    char *line = ferry_arena_strndup(arena, *at, strcspn(*at, "\r\n"));
    *at = strchrnul(*at, '\n');
    *at += **at != '\0';
    return line;
}

/* `at` follows FORM_MARK. */
static bool read_form(const ferry_kernel_port *port, const char *at, ferry_arena *arena,
                      ferry_kernel_form *form)
{
    const char *line = take_line(&at, arena);
    const char *recipe = take_line(&at, arena);
    const char *architecture = strchrnul(line, ' ');
    if (!ferry_starts_with(architecture, " sm_") || !ferry_starts_with(recipe, RECIPE_MARK)) {
        return false;
    }
    char *words;
    form->entry = ferry_arena_strndup(arena, line, (size_t)(architecture - line));
    form->architecture = (unsigned)strtoul(architecture + strlen(" sm_"), &words, 10);
    recipe += strlen(RECIPE_MARK);
    char *description = ferry_format("%s%s", line, recipe);
    form->description = ferry_arena_strndup(arena, description, SIZE_MAX);
    free(description);
    return *words == ' ' && !ferry_ptx_form_parse(words + 1, &form->form) &&
           read_recipe(port, recipe, arena, &form->recipe);
}

bool ferry_kernel_form_is_of(const ferry_kernel_port *port, const char *entry)
{
    size_t length = strlen(port->entry);
    return ferry_starts_with(entry, port->entry) &&
           (!entry[length] || ferry_starts_with(entry + length, FERRY_KERNEL_FORM_INFIX));
}

static ferry_kernel_port *port_of(const ferry_kernel_file *file, const char *entry)
{
    for (ferry_kernel_port *port = file->ports; port < file->ports + file->port_count; port++) {
        if (ferry_kernel_form_is_of(port, entry)) {
            return port;
        }
    }
    return NULL;
}

ferry_status ferry_kernel_forms_read(ferry_kernel_file *file)
{
    for (const char *at = file->text.data; (at = strstr(at, "\n" FORM_MARK));) {
        at += strlen("\n" FORM_MARK);
        ferry_kernel_port *port = port_of(file, at);
        ferry_kernel_form form;
        if (!port || port->form_count == FERRY_PORT_FORM_LIMIT ||
            !read_form(port, at, &file->arena, &form)) {
            return ferry_fail(FERRY_INVALID,
                              "kernel file %s is damaged: one of its tuned forms is not valid\n"
                              "  Build it again with ferry build.",
                              file->path);
        }
        if (!port->forms) {
            port->forms = ferry_arena_alloc(&file->arena, FERRY_PORT_FORM_LIMIT, sizeof form);
        }
        port->forms[port->form_count++] = form;
    }
    return FERRY_OK;
}

void ferry_kernel_forms_strip(const ferry_kernel_file *file, ferry_text *records, ferry_text *rest)
{
    bool in_form = false;
    for (const char *at = strchrnul(file->text.data, '\n'); *at && *++at;
         at = strchrnul(at, '\n')) {
        int length = (int)strcspn(at, "\r\n");
        in_form |= ferry_starts_with(at, FORM_MARK);
        if (ferry_starts_with(at, FERRY_MANIFEST_MARK)) {
            int mark = strlen(FERRY_MANIFEST_MARK);
            if (length != mark + 3 || !ferry_starts_with(at + mark, "end")) {
                ferry_text_printf(records, "%.*s\n", length - mark, at + mark);
            }
        } else if (!in_form && !ferry_trailer_is_code(at)) {
            ferry_text_printf(rest, "%.*s\n", length, at);
        }
        in_form &= strncmp(at, END_MARK, strlen(END_MARK) - 1) != 0;
    }
}

void ferry_kernel_forms_plain_code(const ferry_kernel_file *file, ferry_text *code)
{
    ferry_text records = {0};
    ferry_text rest = {0};
    ferry_kernel_forms_strip(file, &records, &rest);
    for (const char *at = ferry_text_view(&rest); *at;) {
        size_t length = strcspn(at, "\n") + 1;
        ferry_text_append(code, at, ferry_starts_with(at, OWN_COMMENT) ? 0 : length);
        at += length;
    }
    free(records.data);
    free(rest.data);
}

/* The launch checks keep a written buffer apart from all others, but for those that are declared to
 * share memory. Free `pointers`. */
static ferry_ptx_apart list_buffers_apart(const ferry_kernel *kernel)
{
    ferry_ptx_apart apart = {0};
    size_t unordered = 0;
    bool in_place = false;
    for (size_t i = 0; i < kernel->contract.buffer_count; i++) {
        const ferry_contract_buffer *buffer = &kernel->contract.buffers[i];
        unordered += buffer->unordered;
        in_place |= buffer->in_place != UINT32_MAX;
        *FERRY_APPEND(apart.pointers, apart.count) =
            (struct ferry_ptx_pointer){buffer->argument, buffer->offset};
    }
    if (kernel->track != FERRY_TRACK_SAFE || unordered > 1 || in_place) {
        apart.count = 0;
    }
    return apart;
}

/* Safe code reaches an element of a plain written buffer from one thread only, and the launch
 * checks keep such buffers apart from all others. */
static const char *find_dependence(const ferry_kernel_port *port, const ferry_ptx_module *module)
{
    const ferry_kernel *kernel = port->kernel;
    return kernel->track != FERRY_TRACK_SAFE ? "it has unsafe code"
           : kernel->atomic                  ? "it has atomics"
           : kernel->unordered || kernel->unordered_shared
               ? "it has unordered memory"
               : ferry_ptx_form_dependence(module, port->entry);
}

ferry_kernel_form_writer ferry_kernel_form_writer_open(const ferry_kernel_port *port,
                                                       const char *code,
                                                       const ferry_ptx_module *module)
{
    ferry_kernel_form_writer writer = {port, ferry_ptx_form_obstacle(module, port->entry),
                                       .dependence = find_dependence(port, module)};
    ferry_ptx_form_isolate(code, module, port->entry, &writer.isolated);
    ferry_ptx_form_isolate(code, module, "", &writer.shared);
    return writer;
}

bool ferry_kernel_form_may_copy(const ferry_kernel_port *port)
{
    return port->kernel &&
           (port->kernel->track == FERRY_TRACK_SAFE || port->kernel->track == FERRY_TRACK_MIXED);
}

bool ferry_kernel_form_write_copy(const ferry_kernel_port *port, const ferry_text *code,
                                  const ferry_ptx_launch *example, ferry_ptx_repeat *repeat)
{
    return ferry_kernel_form_may_copy(port) &&
           ferry_ptx_repeat_write(code->data, code->length, port->entry,
                                  port->kernel->track == FERRY_TRACK_SAFE, example, repeat);
}

ferry_kernel_form_writer ferry_kernel_form_writer_of_copy(const ferry_kernel_port *port,
                                                          const char *copy)
{
    ferry_ptx_module module = {0};
    ferry_ptx_module_parse(copy, strlen(copy), &module);
    ferry_kernel_form_writer writer = ferry_kernel_form_writer_open(port, copy, &module);
    writer.of_copy = true;
    ferry_ptx_module_free(&module);
    return writer;
}

void ferry_kernel_form_writer_free(ferry_kernel_form_writer *writer)
{
    free(writer->isolated.data);
    free(writer->shared.data);
}

const char *ferry_kernel_form_write(const ferry_kernel_form_writer *writer,
                                    const ferry_ptx_form *form, unsigned architecture,
                                    size_t number, ferry_arena *arena, ferry_text *text,
                                    ferry_kernel_form *written)
{
    bool moves = ferry_ptx_form_moves(form, 0) || ferry_ptx_form_moves(form, 1) ||
                 ferry_ptx_form_moves(form, 2);
    if (writer->obstacle || (moves && writer->dependence)) {
        return writer->obstacle ? writer->obstacle : writer->dependence;
    }
    char *entry = ferry_format("%s" FERRY_KERNEL_FORM_INFIX "%zu", writer->port->entry, number);
    ferry_text definition = {0};
    ferry_text recipe = {0};
    ferry_text whole = {0};
    ferry_ptx_apart apart = list_buffers_apart(writer->port->kernel);
    bool valid =
        (form->repeated && !writer->of_copy) ||
        ferry_ptx_form_write(writer->isolated.data, apart, form, entry, &definition, &recipe);
    if (valid) {
        ferry_text_printf(&whole, FORM_MARK "%s sm_%u ", entry, architecture);
        ferry_ptx_form_print(form, &whole);
        ferry_text_printf(&whole, "\n" RECIPE_MARK "%s\n%s" END_MARK, ferry_text_view(&recipe),
                          ferry_text_view(&definition));
        valid = read_form(writer->port, whole.data + strlen(FORM_MARK), arena, written);
    }
    if (valid) {
        ferry_text_add(text, whole.data);
    }
    free(apart.pointers);
    free(whole.data);
    free(recipe.data);
    free(definition.data);
    free(entry);
    return valid ? NULL : "its code cannot be put in that form";
}
