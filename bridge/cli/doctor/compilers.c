/* What writes and builds ports: Rust, the CUDA toolkit and Clang. */
#include "base/file.h"
#include "base/system/toolkit.h"
#include "cli/doctor/doctor.h"
#include "compile/build.h"
#include "compile/rust/rust.h"

#include <stdlib.h>
#include <string.h>

#define LIBDEVICE_LIMIT ((size_t)1 << 28)

static bool builds_kernel(void)
{
    static const char source[] = "use ferry::prelude::*;\n"
                                 "#[kernel]\n"
                                 "pub fn fill(a: &mut [f32]) {\n"
                                 "    let i = thread::index_1d();\n"
                                 "    if i < a.len() {\n"
                                 "        a[i] = 1.0;\n"
                                 "    }\n"
                                 "}\n";
    char *path = ferry_doctor_scratch("fill.rs");
    const ferry_strings none = {0};
    ferry_build_request request = {.source = path, .float_policy = "contract", .features = &none};
    ferry_text file = {0};
    /* Where rustc explains a failure, ferry logs nothing, and this is left as the finding. */
    ferry_log(
        "Rust does not build a trial kernel\n"
        "  Its errors are above. It needs a C compiler called cc, and room in ferry's cache.");
    bool built = ferry_file_write(path, source, strlen(source)) == FERRY_OK &&
                 ferry_build(&request, &file) == FERRY_OK;
    free(file.data);
    free(path);
    return built;
}

ferry_doctor_state ferry_doctor_rust(void)
{
    ferry_compile_rust rust;
    ferry_status status = ferry_compile_rust_open(&rust);
    ferry_doctor_state state =
        status == FERRY_NOT_FOUND ? FERRY_DOCTOR_MISSING : FERRY_DOCTOR_BROKEN;
    if (status == FERRY_INVALID) {
        ferry_log("%s cannot compile its core library for the GPU\n"
                  "  Install the rust-src of the same version, and make room in %s.",
                  rust.rustc, rust.cache);
    } else if (status == FERRY_OK && builds_kernel()) {
        ferry_text said = {0};
        ferry_doctor_ask((char *[]){rust.rustc, "--version", NULL}, &said);
        const char *version = ferry_doctor_first_line(&said);
        const char *detail = strstr(version, " (");
        ferry_log("%.*s built a kernel, with %s\n  %s",
                  (int)(detail ? (size_t)(detail - version) : said.length), version,
                  ferry_path_name(rust.libllvm), rust.rustc);
        free(said.data);
        state = FERRY_DOCTOR_OK;
    }
    ferry_compile_rust_free(&rust);
    return state;
}

static bool is_bitcode(const char *path)
{
    ferry_text contents = {0};
    bool bitcode = ferry_file_read(path, "maths library", LIBDEVICE_LIMIT, &contents) == FERRY_OK &&
                   (ferry_starts_with(contents.data, "BC\xC0\xDE") ||
                    ferry_starts_with(contents.data, "\xDE\xC0\x17\x0B"));
    free(contents.data);
    return bitcode;
}

ferry_doctor_state ferry_doctor_toolkit(void)
{
#define OTHER_TOOLKIT "\n  Install the toolkit again, or set CUDA_HOME to another."
    char *libdevice = NULL;
    char *ptxas = NULL;
    ferry_text said = {0};
    ferry_doctor_state state = FERRY_DOCTOR_BROKEN;
    if (ferry_toolkit_find("nvvm/libdevice/libdevice.10.bc", "ferry build", &libdevice) ||
        ferry_toolkit_find("bin/ptxas", "ferry build --arch", &ptxas)) {
        state = FERRY_DOCTOR_MISSING;
    } else if (!is_bitcode(libdevice)) {
        ferry_log("%s is not LLVM bitcode" OTHER_TOOLKIT, libdevice);
    } else if (ferry_doctor_ask((char *[]){ptxas, "--version", NULL}, &said) != 0) {
        ferry_log("%s fails: %s" OTHER_TOOLKIT, ptxas, ferry_doctor_first_line(&said));
    } else {
        const char *release = strstr(ferry_text_view(&said), "release ");
        release = release ? release + strlen("release ") : "of unknown release";
        ferry_log("CUDA %.*s, with %s", (int)strcspn(release, ",\n"), release, libdevice);
        state = FERRY_DOCTOR_OK;
    }
    free(said.data);
    free(ptxas);
    free(libdevice);
    return state;
}

ferry_doctor_state ferry_doctor_libclang(void)
{
    char *tool;
    if (!FERRY_HAS_CLANG) {
        ferry_log("this ferry was built with -DFERRY_CLANG=OFF, and cannot read C++");
        return FERRY_DOCTOR_MISSING;
    }
    if (ferry_part_find("libexec/ferry/ferry-clang", &tool) != FERRY_OK) {
        return FERRY_DOCTOR_BROKEN;
    }
    ferry_text said = {0};
    int exit_status = ferry_doctor_ask((char *[]){tool, NULL}, &said);
    if (exit_status) {
        ferry_log(
            "%s\n  Reading C++ needs Clang 22's libraries and headers. Install them (on Debian: "
            "libclang-cpp22 libclang-common-22-dev).",
            ferry_doctor_first_line(&said));
    } else {
        ferry_log("%s", ferry_doctor_first_line(&said));
    }
    free(said.data);
    free(tool);
    return exit_status ? FERRY_DOCTOR_MISSING : FERRY_DOCTOR_OK;
}
