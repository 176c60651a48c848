/* Sees from inside a compiler whether the sampler disturbs it.
 * Preloaded, it stands around the sampler's handler, and at exit adds what it saw to the file
 * `witnessed`. As a plugin it sleeps and starts a child. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int plugin_is_GPL_compatible;

static void (*handler)(int, siginfo_t *, void *);
static volatile int is_sampling, samples, allocations, errno_changes, on_hosts_stack;

static void around(int signal, siginfo_t *info, void *context) {
    int before = errno;
    stack_t stack;
    on_hosts_stack += sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK);
    errno = EDOM;
    is_sampling = 1;
    handler(signal, info, context);
    is_sampling = 0;
    samples++;
    errno_changes += errno != EDOM;
    errno = before;
}

int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    __typeof__(sigaction) *real = dlsym(RTLD_NEXT, "sigaction");
    if (signal < SIGRTMIN || !action) return real(signal, action, old);
    struct sigaction ours = *action;
    handler = action->sa_sigaction;
    ours.sa_sigaction = around;
    return real(signal, &ours, old);
}

__attribute__((destructor)) static void testify(void) {
    FILE *file = handler ? fopen("witnessed", "a") : NULL;
    if (!file) return;
    fprintf(file, "%d %d %d %d\n", samples, allocations, errno_changes, on_hosts_stack);
    fclose(file);
}

void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void __libc_free(void *);

void *malloc(size_t bytes) { return allocations += is_sampling, __libc_malloc(bytes); }
void *calloc(size_t n, size_t bytes) { return allocations += is_sampling, __libc_calloc(n, bytes); }
void *realloc(void *old, size_t n) { return allocations += is_sampling, __libc_realloc(old, n); }
void free(void *old) { allocations += is_sampling, __libc_free(old); }

int plugin_init(void *info, void *version) {
    (void)info, (void)version;
    for (int round = 0; round < 50; round++) {
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 1000;) {}
        if (usleep(2000) != 0) puts("interrupted");
    }
    return system("grep -E '^Sig(Blk|Ign|Pnd)' /proc/self/status");
}
