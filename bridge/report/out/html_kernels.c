/* The kernels on a report's page. */
#include "base/wording.h"
#include "report/out/markup.h"

#include <math.h>
#include <stdlib.h>

/* A column in which nothing is known is left out. */
typedef struct {
    bool share, speed, registers;
    double largest; /* of the shares */
} columns;

static void add_speed(const json_t *kernel, const char *ratio, ferry_text *html)
{
    ferry_text_add(html, "<td class=n>");
    if (*ratio) {
        ADD(html, "@&times; <span class=soft>@ / @</span>", ratio,
            ferry_wording_duration(ferry_document_number(kernel, "port_ns")).text,
            ferry_wording_duration(ferry_document_number(kernel, "original_ns")).text);
    }
    ferry_text_add(html, "</td>");
}

static void add_row(const json_t *kernel, columns shown, ferry_text *html)
{
    ferry_phrase_row row = ferry_phrase_kernel(kernel);
    ADD(html,
        "<tr class=\"@\"><td class=name><code>@</code></td><td><span class=pill>@</span></td>"
        "<td>@</td>",
        ferry_markup_tone(kernel), TEXT(kernel, "label"), row.state.text, TEXT(kernel, "track"));
    if (shown.share) {
        ADD(html, "<td class=n>@</td><td class=meter>", row.share.text);
        if (ferry_document_number(kernel, "percent") > 0) {
            ferry_text_printf(html, "<i class=bar style=\"width:%.1f%%\"></i>",
                              100 * ferry_document_number(kernel, "percent") / shown.largest);
        }
        ferry_text_add(html, "</td>");
    }
    ADD(html, "<td class=n>@</td>", row.launches.text);
    if (shown.speed) {
        add_speed(kernel, row.speed.text, html);
    }
    ADD(html, shown.registers ? "<td class=n>@</td>" : "", row.registers.text);
    ferry_text evidence = {0};
    ferry_phrase_evidence(kernel, &evidence);
    ADD(html, "<td class=evidence>@", ferry_text_view(&evidence));
    ferry_strings entries = {0};
    ferry_phrase_entries(kernel, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        ADD(html, "<br><span class=soft>@</span>", entries.items[i]);
    }
    ferry_text_add(html, "</td></tr>\n");
    ferry_strings_free(&entries);
    free(evidence.data);
}

/* Heights go by the logarithm, since one bucket often has nearly all. */
static void add_histogram(const json_t *ulps, ferry_text *html)
{
    double most = 0;
    FERRY_EACH (count, ulps) {
        most = fmax(most, json_number_value(count));
    }
    if (most <= 0) {
        return;
    }
    ferry_text_add(html, "<figure><div class=ulps>");
    for (size_t i = 0; i < json_array_size(ulps); i++) {
        double count = json_number_value(json_array_get(ulps, i));
        int thousands = count < 1e4 ? 0 : (int)fmin(log10(count) / 3, 4);
        ferry_text_add(html, "<span>");
        if (count > 0) {
            ferry_text_printf(html, "%.0f%.*s", count / pow(1000, thousands), thousands > 0,
                              &" kMGT"[thousands]);
        }
        ferry_text_printf(html, "<i class=bar style=\"height:%.0fpx\"></i><b>%s</b></span>",
                          56 * log1p(count) / log1p(most), ferry_phrase_ulp_bucket(i));
    }
    ferry_text_add(html, "</div><figcaption>Unequal values by error, up to so many ULP"
                         "</figcaption></figure>");
}

static void add_divergence(const json_t *first, ferry_text *html)
{
    ADD(html, "<dt>First at</dt><dd>launch @", COUNT(first, "launch"));
    ADD(html, ferry_document_number(first, "rank") >= 0 ? ", rank @" : "", COUNT(first, "rank"));
    ADD(html, *TEXT(first, "host") ? ", on @" : "", TEXT(first, "host"));
    if (*TEXT(first, "panic")) {
        ADD(html, "</dd>\n<dt>Panic</dt><dd><pre>@</pre></dd>\n", TEXT(first, "panic"));
    } else {
        ADD(html,
            ": <code>@</code></dd>\n<dt>C++</dt><dd><code>@</code></dd>\n"
            "<dt>Rust</dt><dd><code>@</code></dd>\n",
            TEXT(first, "element"), TEXT(first, "original"), TEXT(first, "port"));
    }
    ADD(html, *TEXT(first, "thread") ? "<dt>Written by</dt><dd>@</dd>\n" : "",
        TEXT(first, "thread"));
    ADD(html, *TEXT(first, "operation") ? "<dt>Operation</dt><dd><code>@</code></dd>\n" : "",
        TEXT(first, "operation"));
    ADD(html, *TEXT(first, "explanation") ? "<dt>Cause</dt><dd>@</dd>\n" : "",
        TEXT(first, "explanation"));
    ADD(html, *TEXT(first, "capture") ? "<dt>Saved in</dt><dd><code>@</code></dd>\n" : "",
        TEXT(first, "capture"));
}

static void add_card(const json_t *kernel, ferry_text *html)
{
    const json_t *first = json_object_get(kernel, "first_divergence");
    const json_t *shadow = json_object_get(kernel, "shadow");
    bool judged = ferry_document_says(kernel, "result", "match") ||
                  ferry_document_says(kernel, "result", "differs");
    if (!judged || (!json_is_object(first) && !*TEXT(kernel, "reason") &&
                    !ferry_document_number(shadow, "unequal"))) {
        return;
    }
    ADD(html,
        "<section class=\"card @\"><div><h3><code>@</code> <span class=pill>@</span></h3>\n<dl>",
        ferry_markup_tone(kernel), TEXT(kernel, "label"), ferry_phrase_kernel(kernel).state.text);
    if (json_is_object(first)) {
        add_divergence(first, html);
    }
    if (ferry_document_number(shadow, "unequal")) {
        ADD(html, "<dt>Unequal</dt><dd>@ of @ values; @ outside the tolerance</dd>\n",
            COUNT(shadow, "unequal"), COUNT(shadow, "values"), COUNT(shadow, "failed"));
        ferry_text_printf(html, "<dt>Worst</dt><dd>%.2g absolute, %.2g relative, %.3g ULP",
                          ferry_document_number(shadow, "worst_absolute"),
                          ferry_document_number(shadow, "worst_relative"),
                          ferry_document_number(shadow, "worst_ulp"));
        ADD(html, ferry_document_number(shadow, "new_nans") ? "; @ new NaN</dd>\n" : "</dd>\n",
            COUNT(shadow, "new_nans"));
    }
    ADD(html, *TEXT(kernel, "reason") ? "<dt>Note</dt><dd>@</dd>\n" : "", TEXT(kernel, "reason"));
    ADD(html, "<dt>Port</dt><dd><code>@</code>, with results in <code>@</code></dd></dl></div>",
        TEXT(kernel, "port"), TEXT(kernel, "folder"));
    add_histogram(json_object_get(shadow, "ulps"), html);
    ferry_text_add(html, "</section>\n");
}

void ferry_markup_kernels(const json_t *report, ferry_text *html)
{
    const json_t *kernels = json_object_get(report, "kernels");
    if (!json_array_size(kernels)) {
        return;
    }
    columns shown = {0};
    FERRY_EACH (kernel, kernels) {
        ferry_phrase_row row = ferry_phrase_kernel(kernel);
        shown.share |= *row.share.text != '\0';
        shown.largest = fmax(shown.largest, ferry_document_number(kernel, "percent"));
        shown.speed |= *row.speed.text != '\0';
        shown.registers |= *row.registers.text != '\0';
    }
    ferry_text_add(html, "<h2>Kernels</h2>\n<div class=scroll><table id=kernels>\n"
                         "<tr><th>Kernel</th><th>State</th><th>Track</th>");
    ADD(html, shown.share ? "<th colspan=2>Share of @</th>" : "",
        ferry_document_says(report, "timed_on", "cpu") ? "time, CPU device" : "GPU time");
    ferry_text_printf(html, "<th class=n>Launches</th>%s%s<th class=evidence>Evidence</th></tr>\n",
                      shown.speed ? "<th class=n>Time, Rust / C++</th>" : "",
                      shown.registers ? "<th class=n>Registers,<br>Rust / C++</th>" : "");
    FERRY_EACH (kernel, kernels) {
        add_row(kernel, shown, html);
    }
    ferry_text_add(html, "</table></div>\n");
    for (int urgency = 2; urgency >= 0; urgency--) {
        FERRY_EACH (kernel, kernels) {
            bool located = json_is_object(json_object_get(kernel, "first_divergence"));
            if (ferry_document_says(kernel, "result", "differs") + located == urgency) {
                add_card(kernel, html);
            }
        }
    }
}
