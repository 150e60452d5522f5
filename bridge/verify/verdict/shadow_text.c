#include "verify/verdict/shadow_text.h"

#include "base/path.h"
#include "guard/wording.h"
#include "numeric/compare.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ROWS ferry_wording_most(10)
#define MOST_HISTOGRAMS ferry_wording_most(2)
#define MOST_COLUMNS 9

static void add_match(const ferry_verdict *verdict, ferry_text *text)
{
    uint64_t kernels = 0, launches = 0, compared = 0, values = 0, inexact = 0;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_record_shadow_record *total = &verdict->kernels[i].shadow.total;
        if (verdict->kernels[i].state == FERRY_KERNEL_EXCUSED) {
            continue;
        }
        kernels += total->compared > 0;
        ferry_count_add(&launches, verdict->kernels[i].launches, 1);
        ferry_count_add(&compared, total->compared, 1);
        ferry_count_add(&values, total->values, 1);
        ferry_count_add(&inexact, total->unequal, 1);
    }
    char *counts = ferry_wording_values(values, inexact);
    ferry_wording_line(text, "MATCH    ", "%s kernel%s, %s of %s launches compared: %s",
                       ferry_grouped(kernels).digits, ferry_wording_plural(kernels),
                       ferry_grouped(compared).digits, ferry_grouped(launches).digits, counts);
    free(counts);
}

void ferry_verify_shadow_text_divergence(const ferry_divergence *first, ferry_text *line)
{
    ferry_text_add(line, ": ");
    ferry_divergence_describe(first, line);
    if (first->capture) {
        ferry_text_printf(line, "\n  saved as %s", ferry_path_shown(first->capture));
    }
}

static void add_divergence(const ferry_verdict_kernel *kernel, ferry_text *text)
{
    const ferry_record_shadow_record *total = &kernel->shadow.total;
    const ferry_divergence *first = &total->first;
    ferry_text line = {0};
    ferry_text_printf(&line, "%s: %s of %s compared launches", kernel->name,
                      ferry_grouped(total->differed).digits, ferry_grouped(total->compared).digits);
    if (total->failed) {
        ferry_text_printf(&line, ", %s of %s values", ferry_grouped(total->failed).digits,
                          ferry_grouped(total->values).digits);
    }
    ferry_text_printf(&line, "\n  first at %s, launch %s", kernel->name,
                      ferry_grouped(first->launch).digits);
    if (kernel->shadow.first_rank >= 0) {
        ferry_text_printf(&line, ", rank %d", kernel->shadow.first_rank);
    }
    ferry_verify_shadow_text_divergence(first, &line);
    ferry_wording_line(text, "DIFFERS  ", "%s", line.data);
    free(line.data);
}

void ferry_verify_shadow_text_head(const ferry_verdict *verdict, ferry_text *text)
{
    if (verdict->first_to_diverge) {
        add_divergence(verdict->first_to_diverge, text);
    } else {
        add_match(verdict, text);
    }
}

static void add_error(ferry_strings *cells, double error)
{
    ferry_strings_printf(cells, error ? "%.1e" : "%.0f", error);
}

/* The mean of one launch. */
static void add_time(ferry_strings *cells, uint64_t nanoseconds, uint64_t launches)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double time = launches ? (double)nanoseconds / (double)launches : 0;
    size_t unit = 0;
    for (; time >= 999.5 && unit + 1 < FERRY_COUNT_OF(units); unit++) {
        time /= 1000;
    }
    if (launches) {
        ferry_strings_printf(cells, "%.3g %s", time, units[unit]);
    } else {
        ferry_strings_add(cells, "-");
    }
}

static void add_row(const ferry_verdict_kernel *kernel, bool errors, ferry_strings *cells)
{
    const ferry_record_shadow_record *total = &kernel->shadow.total;
    ferry_strings_add(cells, kernel->name);
    ferry_strings_printf(cells, "%s/%s", ferry_grouped(total->compared).digits,
                         ferry_grouped(kernel->launches).digits);
    ferry_strings_add(cells, ferry_grouped(total->differed).digits);
    if (errors) {
        add_error(cells, total->worst_absolute);
        add_error(cells, total->worst_relative);
        ferry_strings_printf(cells, total->worst_ulp < 1e6 ? "%.0f" : "%.1e", total->worst_ulp);
        ferry_strings_add(cells, ferry_grouped(total->new_nans).digits);
    }
    add_time(cells, total->original_ns, total->timed);
    add_time(cells, total->port_ns, total->timed);
}

static void add_cells(const ferry_strings *cells, size_t columns, ferry_text *text)
{
    int widths[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < cells->count; i++) {
        int width = (int)strlen(cells->items[i]);
        widths[i % columns] = width > widths[i % columns] ? width : widths[i % columns];
    }
    for (size_t row = 0; row < cells->count; row += columns) {
        ferry_text line = {0};
        ferry_text_printf(&line, "%-*s", widths[0], cells->items[row]);
        for (size_t i = 1; i < columns; i++) {
            ferry_text_printf(&line, "  %*s", widths[i], cells->items[row + i]);
        }
        ferry_wording_line(text, "  ", "%s", line.data);
        free(line.data);
    }
}

/* Returns whether there is any. */
static bool add_histogram(const ferry_verdict_kernel *kernel, ferry_text *text)
{
    static const uint64_t bounds[] = FERRY_ULP_BOUNDS;
    ferry_text line = {0};
    for (int i = 0; i < FERRY_ULP_BUCKETS; i++) {
        uint64_t count = kernel->shadow.total.ulps[i];
        bool last = i + 1 == FERRY_ULP_BUCKETS;
        uint64_t bound = bounds[i - last];
        if (count) {
            ferry_text_printf(&line, "%s%s %s", line.length ? "; " : "",
                              ferry_grouped(count).digits,
                              last    ? "over"
                              : i < 2 ? "at"
                                      : "up to");
            ferry_text_printf(&line, bound > 256 ? " 2^%d" : " %d",
                              bound > 256 ? __builtin_ctzll(bound) : (int)bound);
        }
    }
    if (line.length) {
        ferry_wording_line(text, "  ULP        ", "%s: %s", kernel->name, line.data);
    }
    free(line.data);
    return line.length;
}

/* Less is more worth seeing. */
static int standing(const ferry_verdict *verdict, const ferry_verdict_kernel *kernel)
{
    return kernel == verdict->first_to_diverge    ? 0
           : kernel->shadow.total.differed        ? 1
           : kernel->state != FERRY_KERNEL_TESTED ? 2
           : kernel->shadow.total.unequal         ? 3
                                                  : 4;
}

void ferry_verify_shadow_text_table(const ferry_verdict *verdict, ferry_text *text)
{
    const ferry_verdict_kernel **rows = ferry_alloc(verdict->kernel_count, sizeof *rows);
    size_t count = 0, hidden = 0;
    bool errors = false;
    for (int wanted = 0; wanted <= 4; wanted++) {
        for (size_t i = 0; i < verdict->kernel_count; i++) {
            const ferry_verdict_kernel *kernel = &verdict->kernels[i];
            bool ran = kernel->launches || kernel->shadow.total.compared;
            if (ran && standing(verdict, kernel) == wanted && count < MOST_ROWS) {
                rows[count++] = kernel;
                errors |= kernel->shadow.total.unequal > 0;
            } else if (ran && standing(verdict, kernel) == wanted) {
                hidden++;
            }
        }
    }
    static const struct {
        const char *title;
        bool of_errors;
    } heads[MOST_COLUMNS] = {{"kernel", false},   {"compared", false}, {"differed", false},
                             {"worst abs", true}, {"rel", true},       {"ULP", true},
                             {"new NaN", true},   {"C++", false},      {"Rust", false}};
    ferry_strings cells = {0};
    for (size_t i = 0; i < MOST_COLUMNS; i++) {
        if (errors || !heads[i].of_errors) {
            ferry_strings_add(&cells, heads[i].title);
        }
    }
    size_t columns = cells.count;
    for (size_t i = 0; i < count; i++) {
        add_row(rows[i], errors, &cells);
    }
    if (count) {
        add_cells(&cells, columns, text);
    }
    ferry_strings_free(&cells);
    ferry_guard_wording_rest(text, hidden, 0, "kernel");
    for (size_t i = 0, shown = 0; i < count && shown < MOST_HISTOGRAMS; i++) {
        shown += add_histogram(rows[i], text);
    }
    free(rows);
}
