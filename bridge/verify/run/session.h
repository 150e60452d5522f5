/* A session: the time for which a verify has the user's files in its care. Any number of trials can
 * run in it, and each starts from the same inputs and no outputs. The other files that the first
 * writes stay, unless it had ports swapped in. Those that any other writes are taken back. */
#ifndef FERRY_VERIFY_RUN_SESSION_H
#define FERRY_VERIFY_RUN_SESSION_H

#include "guard/journal.h"
#include "job/feed.h"
#include "job/launch.h"
#include "verify/run/differ.h"
#include "verify/run/printed.h"

typedef struct {
    const ferry_settings *settings;
    const ferry_differ *differ;
    ferry_verdict *verdict; /* gets what the session finds */
    char *home;             /* the working folder; all paths here are canonical */
    char *results;
    int results_lock;
    int baseline_lock; /* on the results that --baseline names */
    ferry_journal journal;
    ferry_feed feed;
    ferry_printed printed;
    ferry_strings patterns; /* those of --output, and then those of --text */
    int job_lock;
    bool job_survives;         /* so the files cannot be put back yet */
    ferry_strings old_command; /* of --against */
    ferry_strings inputs;      /* sorted */
    ferry_strings run_inputs; /* those that go into {run}: its path there, then its file, in turn */
    ferry_strings watched;    /* folders; sorted */
    ferry_strings in_use;     /* they matched --output, but others were writing to them; sorted */
    ferry_strings written;    /* the journal's files whose names the job has written to; sorted */
    ferry_strings read;       /* the files that the first trial read, and left as they were */
    const ferry_strings *ports; /* those of the trial that is running */
    unsigned trials;
    bool blind;              /* what the last trial wrote is not known */
    ferry_strings left_over; /* for each pattern, a file that matched before, or "" */
} ferry_verify_session;

/* The patterns of --output, and then those of --text. Free them. */
ferry_strings ferry_verify_session_patterns(const ferry_settings *settings);

/* Claims the outputs, opens the results folder, and makes the user's files safe. Close the session
 * even if this fails. */
ferry_status ferry_verify_session_open(const ferry_settings *settings, const ferry_differ *differ,
                                       ferry_verdict *verdict, ferry_verify_session *session);

/* The command of a run, in which {run} still stands. */
const ferry_strings *ferry_verify_session_command(const ferry_verify_session *session,
                                                  ferry_launch_mode mode);

/* Runs the command, judges the trial, keeps its outputs and resets the inputs. `name` must outlive
 * the verdict. Returns FERRY_OK also for a trial that is not `sound`, whose
 * problems are then in the verdict. Free the trial in any case. */
ferry_status ferry_verify_session_run(ferry_verify_session *session, const ferry_launch *launch,
                                      ferry_launch_mode mode, const char *name, ferry_trial *trial,
                                      bool *sound);

/* Puts the user's files back, and gives up the claim on them. */
ferry_status ferry_verify_session_restore(ferry_verify_session *session);

/* Also frees the results folder. */
void ferry_verify_session_close(ferry_verify_session *session);

#endif
