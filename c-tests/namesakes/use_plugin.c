/* Calls a plugin while another thread keeps the dynamic linker's list locked: in a child, which finds it
 * locked for ever, and in the parent after one call of each kind. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int (*ways[3])(void);
static pthread_barrier_t barrier;

static int hold(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)object, (void)size, (void)unused;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return 1;
}

static void *lock_the_list(void *unused) {
    dl_iterate_phdr(hold, 0);
    return unused;
}

static void call_each_way(void) {
    alarm(20);
    for (int way = 0; way < 3; way++) printf("%d ", ways[way]());
    fflush(stdout);
}

static void call_in_a_child(void) {
    int status;
    if (fork() == 0) call_each_way(), _exit(0);
    assert(wait(&status) > 0 && status == 0);
}

static void while_locked(void (*work)(void)) {
    pthread_t thread;
    pthread_create(&thread, 0, lock_the_list, 0);
    pthread_barrier_wait(&barrier);
    work();
    pthread_barrier_wait(&barrier);
    pthread_join(thread, 0);
}

int main(int argc, char **argv) {
    alarm(20);
    pthread_barrier_init(&barrier, 0, 2);
    void *plugin = dlopen(argv[argc - 1], RTLD_LAZY);
    assert(plugin);
    ways[0] = dlsym(plugin, "by_call");
    ways[1] = dlsym(plugin, "by_tail_call");
    ways[2] = *(int (**)(void))dlsym(plugin, "by_pointer");
    while_locked(call_in_a_child);
    call_each_way();
    while_locked(call_each_way);
    return 0;
}
