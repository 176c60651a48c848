/* A host of counters and branch profiles that is cancelled, interrupted, forked, moved or starved. */
#define _GNU_SOURCE
#include <assert.h>
#include <dropstat.h>
#include <dropstat/branch.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static dropstat_branch profile;

static void count(void) {
    dropstat_set_unit("unit.x");
    statistics_counter_event(NULL, "events", 1);
}

static void name_and_take_a_branch(void) {
    dropstat_branch_name(&profile, "unit.x", "f", "test");
    dropstat_branch_observe(&profile, true, false, NULL);
}

static void *work_while_cancelled(void *reached_the_end) {
    pthread_cancel(pthread_self());
    assert(dropstat_dump_to("dump", DROPSTAT_DUMP_TOTALS) == 0);
    count();
    name_and_take_a_branch();
    statistics_fini();
    dropstat_branch_flush();
    *(bool *)reached_the_end = true;
    pthread_testcancel();
    return NULL;
}

static void cancelled(void) {
    pthread_t thread;
    bool reached_the_end = false;
    void *result;
    pthread_create(&thread, NULL, work_while_cancelled, &reached_the_end);
    pthread_join(thread, &result);
    assert(reached_the_end && result == PTHREAD_CANCELED);
}

static void exit_now(int signal) { exit(signal != SIGALRM); }

static void *idle(void *unused) { return pause(), unused; }

/* With a second thread, the allocator uses its locks. */
static void exit_soon(void) {
    sigset_t alarm;
    pthread_t thread;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    signal(SIGALRM, exit_now);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
}

static void exit_during_reset(void) {
    name_and_take_a_branch();
    dropstat_branch_reset(&profile);
    for (exit_soon();;) dropstat_branch_reset(&profile);
}

static void exit_during_malloc(void) {
    count();
    for (exit_soon();;) {
        void *volatile block = malloc(4000);
        free(block);
    }
}

static void exit_while_waiting(void) {
    count();
    for (exit_soon();;) pause();
}

static void killed(void) {
    count();
    raise(SIGKILL);
}

static void counts_in_its_own_fork_handler(void) {
    pthread_atfork(NULL, NULL, count);
    count();
    if (fork() == 0) exit(0);
    int status;
    assert(wait(&status) > 0 && status == 0);
}

static void changes_folder(void) {
    assert(chdir("first") == 0);
    count();
    dropstat_flush();
    assert(chdir("../second") == 0);
    count();
}

/* The names come to several times the limit. */
static void *count_many_names(void *thread) {
    char name[1000];
    for (int number = 0; number < 400000; number++) {
        sprintf(name, "%p %0900d", thread, number);
        statistics_counter_event(NULL, name, 1);
    }
    return NULL;
}

static void runs_out_of_memory(void) {
    count();
    assert(setrlimit(RLIMIT_AS, &(struct rlimit){100 << 20, 100 << 20}) == 0);
    pthread_t threads[3];
    for (int n = 0; n < 3; n++) pthread_create(&threads[n], NULL, count_many_names, (char *)"abc" + n);
    for (int n = 0; n < 3; n++) pthread_join(threads[n], NULL);
    /* The host takes whatever is left. */
    for (void *volatile block = threads; block;) block = malloc(16);
}

int main(int argc, char **argv) {
#define SCENARIO(name) \
    if (strcmp(argv[argc - 1], #name) == 0) return name(), 0
    SCENARIO(cancelled);
    SCENARIO(exit_during_reset);
    SCENARIO(exit_during_malloc);
    SCENARIO(exit_while_waiting);
    SCENARIO(killed);
    SCENARIO(runs_out_of_memory);
    SCENARIO(counts_in_its_own_fork_handler);
    SCENARIO(changes_folder);
    return 2;
}
