#include "generate/cudarc/launchers.h"

#include "base/file.h"
#include "generate/cudarc/tables.h"
#include "generate/cudarc/types.h"

#include <stdlib.h>
#include <string.h>

enum {
    SUPPORT_LIMIT = 1 << 20
};

/* What a launcher's body mentions, and what a parameter's name would match as a pattern. */
static const char reserved_parameters[] =
    " stream config memory arguments None Some Ok Err InPlace Kernels ";
static const char reserved_methods[] = " load synchronize panic ";

/* The module's names stand in no user's way: the kernels' structs are in `types`. */
static const char opening[] =
    " Do not edit.\n\n"
    "#[rustfmt::skip]\n#[allow(unused_imports)]\n"
    "pub use self::launch::{Error, InPlace, Panic, Source};\n\n"
    "/// The kernels, loaded in one context. Any thread may launch them, on any of its streams.\n"
    "pub struct Kernels(launch::Module);\n\n"
    "#[rustfmt::skip]\n#[allow(dead_code)]\nimpl Kernels {\n"
    "    /// Loads the kernels, whose PTX is in this module.\n"
    "    pub fn load(context: &::std::sync::Arc<::cudarc::driver::CudaContext>)"
    " -> Result<Self, Error> {\n"
    "        launch::Module::load(&tables::FILE, context).map(Kernels)\n    }\n\n"
    "    /// Waits for the stream. If one of these kernels has panicked, the error says where.\n"
    "    pub fn synchronize(&self, stream: &::cudarc::driver::CudaStream) -> Result<(), Error> {\n"
    "        self.0.explain(stream.synchronize())\n    }\n\n"
    "    /// The first panic so far, which explains an error from another call of cudarc.\n"
    "    pub fn panic(&self) -> Option<Panic> {\n        self.0.panic()\n    }\n}\n";

#define USERS_NAMES                                                                                \
    "// The names are those of the kernels' source.\n#[rustfmt::skip]\n"                           \
    "#[allow(dead_code, nonstandard_style, clippy::style, clippy::too_many_arguments"

typedef struct {
    const ferry_kernel *kernel;
    size_t index;
    ferry_cudarc_types *types;
    const char *unsafe_because; /* NULL if the launcher is safe */
    ferry_text described;       /* a line of its comment for each buffer */
    ferry_text declared;        /* its parameters after the stream and the configuration */
    ferry_text memory;          /* for each buffer */
    ferry_text arguments;       /* for each parameter of the entry */
} launcher;

/* Adds a user's text to a comment, as code. */
static void add_code(const char *text, ferry_text *out)
{
    ferry_text_add(out, "`");
    for (; *text; text++) {
        if (((unsigned char)*text & 0xc0) != 0x80) {
            ferry_text_append(out, *text >= ' ' && *text <= '~' && *text != '`' ? text : "?", 1);
        }
    }
    ferry_text_add(out, "`");
}

static uint64_t count_pointers(const ferry_type *type)
{
    if (type->kind == FERRY_TYPE_ARRAY) {
        return type->count * count_pointers(type->element);
    }
    uint64_t count = type->kind == FERRY_TYPE_POINTER;
    for (size_t i = 0; i < type->field_count; i++) {
        count += count_pointers(type->fields[i].type);
    }
    return count;
}

/* A kernel of the safe track can give a struct to a helper that follows its pointers, and only the
 * host can vouch for those. The pointers of inner buffers are the launcher's own. */
static bool takes_raw_pointers(const ferry_kernel *kernel)
{
    uint64_t count = 0;
    const ferry_parameter *parameter;
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)); i++) {
        count += count_pointers(parameter->type);
    }
    return count > kernel->inner_buffer_count;
}

/* Buffers that are taken from one pointer cannot each be given their own memory. */
static bool shares_a_pointer(const ferry_kernel *kernel)
{
    const ferry_parameter *inner = kernel->inner_buffers;
    for (size_t j = 0; j < kernel->inner_buffer_count; j++) {
        for (size_t i = 0; i < j; i++) {
            if (inner[i].owner == inner[j].owner && inner[i].offset == inner[j].offset) {
                return true;
            }
        }
    }
    return false;
}

static const char *why_unsafe(const ferry_kernel *kernel)
{
    return shares_a_pointer(kernel)
               ? "Two of its buffers come from one pointer, and must be given the same memory"
           : takes_raw_pointers(kernel)        ? "The kernel takes raw pointers"
           : kernel->calls                     ? "The kernel calls C++"
           : kernel->track != FERRY_TRACK_SAFE ? "The kernel has unsafe code"
                                               : NULL;
}

/* The manifest has usize as u64, which has the same layout. */
static void add_type(launcher *self, const ferry_parameter *parameter)
{
    const ferry_type *type = parameter->type;
    bool is_signed = type->kind == FERRY_TYPE_SIGNED;
    const char *word = is_signed ? "isize" : "usize";
    if ((is_signed || type->kind == FERRY_TYPE_UNSIGNED) && type->size == 8 &&
        strstr(parameter->spelling, word)) {
        ferry_text_add(&self->declared, word);
    } else {
        ferry_cudarc_type(self->types, type, parameter->passing != FERRY_PASS_VALUE,
                          "types::", &self->declared);
    }
}

static void declare_buffer(launcher *self, const ferry_parameter *buffer, const char *name)
{
    /* `None` gives no type to infer, so an optional buffer is a trait object. */
    static const struct {
        const char *before, *after, *call, *open, *close;
    } forms[] = {
        {"&impl ::cudarc::driver::DevicePtr<", ">", "read", "Some(", ")"},
        {"&mut impl ::cudarc::driver::DevicePtrMut<", ">", "written", "Some(", ")"},
        {"Option<&dyn ::cudarc::driver::DevicePtr<", ">>", "read", "", ""},
        {"Option<&mut dyn ::cudarc::driver::DevicePtrMut<", ">>", "written", "", ""},
        {"impl Source<", ">", "source", "&", ""},
    };
    size_t form = 2u * buffer->nullable + buffer->written;
    form = form == 0 && buffer->in_place ? FERRY_COUNT_OF(forms) - 1 : form;
    ferry_text_printf(&self->declared, "        %s: %s", name, forms[form].before);
    add_type(self, buffer);
    ferry_text_printf(&self->declared, "%s,\n", forms[form].after);
    ferry_text_printf(&self->memory, "            launch::Memory::%s(%s%s%s, stream),\n",
                      forms[form].call, forms[form].open, name, forms[form].close);
    if (buffer->length.term_count) {
        ferry_text_add(&self->described,
                       self->described.length ? "    /// - " : "    ///\n    /// - ");
        add_code(name, &self->described);
        ferry_text_add(&self->described, " must have at least ");
        add_code(buffer->length.text, &self->described);
        ferry_text_add(&self->described, " elements.\n");
    }
}

static void add_argument(launcher *self, const char *value)
{
    ferry_text_printf(&self->arguments, "                launch::argument(&mut %s),\n", value);
}

/* Pointers and lengths start as zeros, and are filled in once the checks have passed. */
static void declare_parameters(launcher *self)
{
    const ferry_kernel *kernel = self->kernel;
    const ferry_parameter *parameter;
    ferry_strings taken = {0};
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)); i++) {
        const char *name = ferry_cudarc_name(parameter->name, reserved_parameters, &taken);
        if (parameter->passing == FERRY_PASS_VALUE) {
            ferry_text_printf(&self->declared, "        mut %s: ", name);
            add_type(self, parameter);
            ferry_text_add(&self->declared, ",\n");
            add_argument(self, name);
            continue;
        }
        declare_buffer(self, parameter, name);
        if (i < kernel->parameter_count) {
            add_argument(self, parameter->passing == FERRY_PASS_SLICE ? "[0_u64; 2]" : "0_u64");
        }
    }
    for (size_t i = kernel->parameter_count; i < ferry_kernel_entry_parameters(kernel); i++) {
        add_argument(self, "0_u64");
    }
    ferry_strings_free(&taken);
}

static void add_method(const launcher *self, const char *name, bool is_natural, ferry_text *out)
{
    const ferry_kernel *kernel = self->kernel;
    char *place = ferry_format("%s:%u", kernel->file, kernel->line);
    ferry_text_printf(out, "\n    /// Launches `%s` of ", kernel->name);
    add_code(place, out);
    free(place);
    ferry_text_printf(out, ", %s.\n%s",
                      is_natural ? "with a thread for each element that it writes"
                                 : "on the given grid",
                      ferry_text_view(&self->described));
    if (self->unsafe_because) {
        ferry_text_printf(out,
                          "    ///\n    /// # Safety\n    ///\n    /// %s.\n"
                          "    /// The launch must meet what its source asks. Memory behind a raw "
                          "pointer is neither\n    /// checked nor waited for.\n",
                          self->unsafe_because);
    }
    ferry_text_printf(
        out,
        "    pub %sfn %s(\n        &self,\n        stream: &::cudarc::driver::CudaStream,\n%s%s"
        "    ) -> Result<(), Error> {\n"
        "        let memory = [\n%s        ];\n"
        "        // SAFETY: these have the types that the kernel was compiled with.\n"
        "        unsafe {\n            self.0.launch(%zu, stream, %s, &mut [\n%s"
        "            ], memory)\n        }\n    }\n",
        self->unsafe_because ? "unsafe " : "", name,
        is_natural ? "" : "        config: ::cudarc::driver::LaunchConfig,\n",
        ferry_text_view(&self->declared), ferry_text_view(&self->memory), self->index,
        is_natural ? "None" : "Some(config)", ferry_text_view(&self->arguments));
}

/* `methods` begins with a name for each kernel. */
static void add_launcher(launcher self, ferry_strings *methods, ferry_text *out)
{
    self.unsafe_because = why_unsafe(self.kernel);
    declare_parameters(&self);
    if (self.kernel->cover_count) {
        add_method(&self, methods->items[self.index], true, out);
    }
    char *wanted = ferry_format("%s_on", self.kernel->name);
    add_method(&self, ferry_cudarc_name(wanted, reserved_methods, methods), false, out);
    free(wanted);
    free(self.described.data);
    free(self.declared.data);
    free(self.memory.data);
    free(self.arguments.data);
}

static void define_elements(const ferry_kernel *kernel, ferry_cudarc_types *types)
{
    ferry_text unused = {0};
    const ferry_parameter *parameter;
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)); i++) {
        if (parameter->passing != FERRY_PASS_VALUE) {
            ferry_cudarc_type(types, parameter->type, true, "", &unused);
        }
    }
    free(unused.data);
}

static void add_launchers(const ferry_manifest *manifest, ferry_text *out)
{
    ferry_cudarc_types types = {0};
    ferry_strings methods = {0};
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        define_elements(&manifest->kernels[i], &types);
        ferry_cudarc_name(manifest->kernels[i].name, reserved_methods, &methods);
    }
    ferry_text_add(out, "\n" USERS_NAMES ")]\nimpl Kernels {");
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        add_launcher((launcher){.kernel = &manifest->kernels[i], .index = i, .types = &types},
                     &methods, out);
    }
    ferry_text_add(out, "}\n");
    if (types.definitions.length) {
        ferry_text_printf(out,
                          "\n/// The structs that the kernels take.\n" USERS_NAMES
                          ", missing_docs)]\npub mod types {%s}\n",
                          types.definitions.data);
    }
    ferry_strings_free(&methods);
    ferry_cudarc_types_free(&types);
}

static ferry_status add_support(const char *name, ferry_text *out)
{
    char *part = ferry_format("share/ferry/cudarc/%s.rs", name), *path = NULL;
    ferry_text text = {0};
    ferry_status status = ferry_part_find(part, &path);
    if (status == FERRY_OK) {
        status = ferry_file_read(path, "Rust file", SUPPORT_LIMIT, &text);
    }
    ferry_text_printf(out, "\n#[rustfmt::skip]\n#[allow(dead_code)]\nmod %s {\n%s}\n", name,
                      ferry_text_view(&text));
    free(text.data);
    free(path);
    free(part);
    return status;
}

ferry_status ferry_cudarc_write(const ferry_kernel_file *file, ferry_text *module)
{
    ferry_text_printf(module, FERRY_CUDARC_MARK "%s", opening);
    add_launchers(&file->manifest, module);
    ferry_status status = add_support("checks", module);
    if (status == FERRY_OK) {
        status = add_support("launch", module);
    }
    ferry_cudarc_tables(file, module);
    return status;
}
