/* Sees from inside a compiler whether the sampler disturbs it.
 * As a plugin it sleeps and starts a child. Preloaded, it also watches the allocator. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int plugin_is_GPL_compatible;

void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void __libc_free(void *);

/* Only the sampler's signal handler runs on the alternate stack. */
static void refuse_handler(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK) _exit(99);
}

void *malloc(size_t bytes) { return refuse_handler(), __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return refuse_handler(), __libc_calloc(count, bytes); }
void *realloc(void *old, size_t bytes) { return refuse_handler(), __libc_realloc(old, bytes); }
void free(void *old) { refuse_handler(), __libc_free(old); }

int plugin_init(void *info, void *version) {
    (void)info, (void)version;
    for (int round = 0; round < 50; round++) {
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 1000;) {}
        if (usleep(2000) != 0) puts("interrupted");
    }
    return system("grep -E '^Sig(Blk|Ign|Pnd)' /proc/self/status");
}
