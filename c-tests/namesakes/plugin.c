/* A plugin with a statistics_init of its own, and each way of calling it. */
#include <pthread.h>

static int calls;

int statistics_init(void) { return ++calls; }

int (*const by_pointer)(void) = statistics_init;

int by_call(void) { return statistics_init() + 1000; }

int by_tail_call(void) { return statistics_init(); }

#ifdef WAITS
static void *call(void *unused) { return statistics_init() ? unused : &calls; }

/* The dynamic linker holds its lock while a constructor runs. */
__attribute__((constructor)) static void wait_for_a_caller(void) {
    pthread_t thread;
    pthread_create(&thread, 0, call, 0);
    pthread_join(thread, 0);
}
#endif
