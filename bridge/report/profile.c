#include "report/profile.h"

#include "base/wording.h"

#include <stdlib.h>

#define MOST_ROWS ferry_wording_most(25)

static double share_of(const ferry_usage *usage, uint64_t ns)
{
    return usage->gpu_ns ? 100.0 * (double)ns / (double)usage->gpu_ns : 0;
}

static void add_row(const ferry_usage *usage, const ferry_record_kernel *kernel, ferry_text *text)
{
    uint64_t ns = ferry_report_kernel_ns(kernel);
    uint64_t timed = ferry_record_kernel_timed(kernel);
    ferry_text launch = {0};
    size_t shown = 0;
    for (; shown < kernel->shape_count && shown < ferry_wording_most(1); shown++) {
        ferry_text_printf(&launch, "%s<<<%s>>>", shown ? " " : "", kernel->shapes[shown].shape);
    }
    bool full = kernel->shape_count == FERRY_RECORD_SHAPES;
    if (kernel->shape_count > shown) {
        ferry_text_printf(&launch, " and %zu%s more (--all)", kernel->shape_count - shown,
                          full ? " or" : "");
    } else if (full) {
        ferry_text_add(&launch, " and perhaps others, which were not kept");
    }
    if (kernel->in_graphs) {
        ferry_text_printf(
            &launch, ", %s in graphs",
            kernel->in_graphs < kernel->launches ? ferry_grouped(kernel->in_graphs).digits : "all");
    }
    if (timed) {
        ferry_text_printf(text, "%6.1f%% %9s %11s %9s", share_of(usage, ns),
                          ferry_wording_duration((double)ns).text,
                          ferry_grouped(kernel->launches).digits,
                          ferry_wording_duration((double)ns / (double)timed).text);
    } else {
        ferry_text_printf(text, "%7s %9s %11s %9s", "-", "-",
                          ferry_grouped(kernel->launches).digits, "-");
    }
    ferry_wording_line(text, "  ", "%s%s  %s", kernel->replaces ? kernel->replaces : kernel->name,
                       kernel->swaps || kernel->replaces ? " (Rust)" : "",
                       ferry_text_view(&launch));
    free(launch.data);
}

void ferry_report_profile_text(const ferry_usage *usage, size_t processes, ferry_text *text)
{
    char *gpus = ferry_wording_list(&usage->gpus);
    ferry_wording_line(text, "", "%s of GPU time in %s kernel%s, over %s process%s on %s",
                       ferry_wording_duration((double)usage->gpu_ns).text,
                       ferry_grouped(usage->count).digits, ferry_wording_plural(usage->count),
                       ferry_grouped(processes).digits, processes == 1 ? "" : "es",
                       usage->on_cpu ? "the CPU device, whose times are not a GPU's" : gpus);
    free(gpus);
    ferry_text_printf(text, "%7s %9s %11s %9s  %s\n", "share", "time", "launches", "each",
                      "kernel");
    if (usage->graph_ns) {
        ferry_text_printf(text, "%6.1f%% %9s %11s %9s  graphs that were timed as a whole\n",
                          share_of(usage, usage->graph_ns),
                          ferry_wording_duration((double)usage->graph_ns).text, "", "");
    }
    uint64_t rest = 0;
    for (size_t i = 0; i < usage->count; i++) {
        if (i < MOST_ROWS) {
            add_row(usage, &usage->kernels[i], text);
        } else {
            rest += ferry_report_kernel_ns(&usage->kernels[i]);
        }
    }
    if (usage->count > MOST_ROWS) {
        ferry_text_printf(text, "%6.1f%% %9s %11s %9s  %zu more, which --all lists\n",
                          share_of(usage, rest), ferry_wording_duration((double)rest).text, "", "",
                          usage->count - MOST_ROWS);
    }
}

static json_t *encode_kernel(const ferry_usage *usage, const ferry_record_kernel *kernel)
{
    json_t *shapes = json_array();
    for (size_t i = 0; i < kernel->shape_count; i++) {
        json_array_append_new(
            shapes, json_pack("{so sI}", "shape", ferry_document_text(kernel->shapes[i].shape),
                              "launches", (json_int_t)kernel->shapes[i].launches));
    }
    return json_pack(
        "{so so sb sf sI sI sI si so}", "name",
        ferry_document_text(kernel->replaces ? kernel->replaces : kernel->name), "symbol",
        ferry_document_text(kernel->symbol), "rust", kernel->swaps || kernel->replaces, "percent",
        share_of(usage, ferry_report_kernel_ns(kernel)), "gpu_ns",
        (json_int_t)ferry_report_kernel_ns(kernel), "launches", (json_int_t)kernel->launches,
        "in_graphs", (json_int_t)kernel->in_graphs, "registers",
        kernel->swaps || kernel->replaces ? kernel->port_registers : kernel->registers, "shapes",
        shapes);
}

json_t *ferry_report_profile_encode(const ferry_usage *usage, size_t processes)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < usage->count; i++) {
        json_array_append_new(kernels, encode_kernel(usage, &usage->kernels[i]));
    }
    return json_pack("{ss si ss so sI sI sI so}", "format", FERRY_PROFILE_FORMAT, "version", 1,
                     "device", usage->on_cpu ? "cpu" : "gpu", "gpus",
                     ferry_document_list(&usage->gpus), "processes", (json_int_t)processes,
                     "gpu_ns", (json_int_t)usage->gpu_ns, "graph_ns", (json_int_t)usage->graph_ns,
                     "kernels", kernels);
}
