/* The signals that stop a verify. They are held back, so that they never cut a step short that
 * leaves the user's files out of place; long steps ask whether one has come.
 *
 * SIGUSR1, SIGUSR2 and SIGXCPU are warnings: with them a scheduler tells a job to finish. They stop
 * a verify too, but its job gets them and ends in its own time. */
#ifndef FERRY_JOB_SIGNALS_H
#define FERRY_JOB_SIGNALS_H

/* Holds back SIGINT, SIGTERM and SIGQUIT; and unless they are ignored, as under nohup, SIGHUP,
 * SIGALRM, SIGPWR and the warnings. A closed pipe and a limit on file size become plain errors. */
void ferry_signals_hold(void);

/* Undoes that in a child, before exec. */
void ferry_signals_release(void);

/* One of those signals that has come, or 0. */
int ferry_signals_stop(void);

/* Waits for one, for the end of a child, or for `milliseconds`. Then gives the first that has come
 * and is no warning, or 0. */
int ferry_signals_wait(int milliseconds);

/* The warning that ferry_signals_wait has met since the last call, or 0. */
int ferry_signals_take_warning(void);

#endif
