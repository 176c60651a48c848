/* Preloaded, it makes each child that mold forks spend a known CPU time. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

static void spend(void) {
    while (clock() < CLOCKS_PER_SEC / 1000 * MILLISECONDS) {
    }
}

__attribute__((constructor)) static void watch_forks(void) {
    if (strcmp(program_invocation_short_name, "ld.mold") == 0)
        pthread_atfork(NULL, NULL, spend);
}
