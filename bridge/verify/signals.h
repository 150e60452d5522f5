/* The signals that stop a verify. They are held back, so that they never cut a step short that
 * leaves the user's files out of place; long steps ask whether one has come. */
#ifndef FERRY_VERIFY_SIGNALS_H
#define FERRY_VERIFY_SIGNALS_H

/* Holds back SIGINT, SIGTERM, SIGQUIT and, unless nohup has turned it off, SIGHUP. A closed pipe
 * and a limit on file size become plain errors. */
void ferry_signals_hold(void);

/* Undoes that in a child, before exec. */
void ferry_signals_release(void);

/* The first of those signals that has come, or 0. */
int ferry_signals_stop(void);

/* Likewise, but first waits for one, for the end of a child, or for `milliseconds`. */
int ferry_signals_wait(int milliseconds);

#endif
