/* What a reader should know of a run, though it changes no verdict. */
#ifndef FERRY_REPORT_NOTES_H
#define FERRY_REPORT_NOTES_H

#include "report/runs/run.h"

/* For a run that the report rests on: the limits of what it showed. */
void ferry_report_note_counting(const ferry_report_runs *runs, size_t index, json_t *report);

/* For any other: that it failed, unless its job has been run again. */
void ferry_report_note_left_behind(const ferry_report_runs *runs, size_t index, json_t *report);

#endif
