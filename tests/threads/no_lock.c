/* Linked in place of the locking in timing.c, to plant a race in libferry.so. */
#include <pthread.h>

int no_lock(pthread_mutex_t *mutex);

int no_lock(pthread_mutex_t *mutex)
{
    (void)mutex;
    return 0;
}
