/* Uses the counter interface in the way that its first argument names. */
#define _GNU_SOURCE
#include <dropstat.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static void fail(const char *condition, int line) {
    fprintf(stderr, "host.c:%d: %s\n", line, condition);
    abort();
}

static char **arguments;
static dropstat_counter *handle;

static pthread_t start(void *(*work)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static void wait_for_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void only_the_six(void) {
    statistics_early_init();
    statistics_init();
    statistics_counter_event(NULL, "Folded", 2);
    statistics_histogram_event(NULL, "Depth", 7);
    statistics_fini_pass();
    statistics_counter_event(NULL, "Folded", 3);
    statistics_fini();
}

static void nothing_counted(void) {
    statistics_early_init();
    statistics_init();
    dropstat_set_pass("fold");
    dropstat_counter_register("Folded");
    dropstat_flush();
    statistics_fini();
}

/* The further arguments are a style and a path. */
static void dump_if_asked(void) {
    if (arguments[2]) CHECK(dropstat_dump_to(arguments[3], atoi(arguments[2])) == 0);
}

static void named(void) {
    char buffer[16];
    dump_if_asked();
    handle = dropstat_counter_register("Folded");
    CHECK(handle == dropstat_counter_register("Folded"));

    dropstat_set_unit("a.x");
    dropstat_set_function("f");
    dropstat_set_pass("fold");
    statistics_counter_event(NULL, "Folded", 2);
    dropstat_counter_add(handle, 1);
    dropstat_counter_add(handle, 2);
    CHECK(dropstat_read_counter("fold", "Folded") == 5);
    statistics_fini_pass();

    /* One buffer holds each name in turn. */
    dropstat_set_pass(strcpy(buffer, "sink"));
    statistics_histogram_event(NULL, strcpy(buffer, "Depth"), -4);
    statistics_histogram_event(NULL, "Depth", -4);
    dropstat_set_function(strcpy(buffer, "g"));
    dropstat_counter_add(handle, 10);
    strcpy(buffer, "gone");

    dropstat_set_unit("b.x");
    dropstat_set_pass("fold");
    dropstat_counter_add(handle, INT64_C(1) << 40);

    CHECK(dropstat_read_counter("sink", "Folded") == 10);
    CHECK(dropstat_read_counter(NULL, "Folded") == (INT64_C(1) << 40) + 15);
    CHECK(dropstat_read_counter("absent", "Folded") == 0);
    CHECK(dropstat_read_counter(NULL, "Depth") == 0);
    CHECK(dropstat_read_histogram("sink", "Depth", -4) == 2);
    CHECK(dropstat_read_histogram(NULL, "Depth", 4) == 0);
}

static void odd_arguments(void) {
    errno = EDOM;
    statistics_fini_pass();
    statistics_fini();
    dropstat_set_unit(NULL);
    dropstat_set_function(NULL);
    dropstat_set_pass(NULL);
    statistics_counter_event(NULL, NULL, 1);
    statistics_histogram_event(NULL, NULL, 1);
    CHECK(dropstat_counter_register(NULL) == NULL);
    dropstat_counter_add(NULL, 1);
    CHECK(dropstat_read_counter(NULL, NULL) == 0 && dropstat_read_histogram(NULL, NULL, 0) == 0);
    CHECK(dropstat_dump_to(NULL, DROPSTAT_DUMP_TOTALS) == 0);

    /* GCC would assert on a counter and a histogram of one name. */
    statistics_counter_event((struct function *)1, "Both", INT_MAX);
    statistics_counter_event(NULL, "Both", INT_MAX);
    statistics_histogram_event(NULL, "Both", 0);
    statistics_counter_event(NULL, "Nothing", 0);
    handle = dropstat_counter_register("Signed");
    dropstat_counter_add(handle, 1);
    dropstat_counter_add(handle, -1);
    dropstat_counter_add(handle, -6);
    dropstat_flush();
    CHECK(errno == EDOM);

    CHECK(dropstat_dump_to("/dev/null", 99) == -1 && errno == EINVAL);
    CHECK(dropstat_dump_to("/dev/null/dump", DROPSTAT_DUMP_TOTALS) == -1 && errno == ENOTDIR);
}

enum { THREADS = 8, ROUNDS = 2000 };
static pthread_barrier_t counted;
static pthread_key_t farewell;

static void count_in_a_destructor(void *unused) {
    (void)unused;
    dropstat_counter_add(handle, 1);
    statistics_counter_event(NULL, "Named", 1);
}

static void *count_rounds(void *stays) {
    pthread_setspecific(farewell, "");
    for (int round = 0; round < ROUNDS; round++) {
        dropstat_set_pass(round % 2 ? "odd" : "even");
        dropstat_counter_add(handle, 1);
        statistics_counter_event(NULL, "Named", 1);
        dropstat_counter_add(handle, 2);
    }
    pthread_barrier_wait(&counted);
    while (stays) pause();
    return NULL;
}

/* Half of the threads exit, and half are still there when the process does. */
static void threads(void) {
    pthread_t workers[THREADS];
    int64_t seen = 0;
    handle = dropstat_counter_register("Handled");
    /* A later key's destructor runs after the library's own. */
    statistics_counter_event(NULL, "Main", 1);
    pthread_key_create(&farewell, count_in_a_destructor);
    pthread_barrier_init(&counted, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) workers[i] = start(count_rounds, i % 2 ? "stay" : NULL);
    for (int look = 0; seen < 3 * THREADS * ROUNDS; look++) {
        int64_t now = dropstat_read_counter(NULL, "Handled");
        CHECK(now >= seen);
        seen = now;
        if (look < 20) dropstat_flush();
        sched_yield();
    }
    pthread_barrier_wait(&counted);
    for (int i = 0; i < THREADS; i += 2) pthread_join(workers[i], NULL);
    CHECK(dropstat_read_counter("even", "Handled") == 3 * THREADS * ROUNDS / 2);
    CHECK(dropstat_read_counter(NULL, "Named") == THREADS * ROUNDS + THREADS / 2);
}

static void *count_then_stay(void *unused) {
    dropstat_set_pass("worker");
    dropstat_counter_add(handle, 5);
    dropstat_counter_add(handle, 6);
    statistics_counter_event(NULL, "Named", 1);
    pthread_barrier_wait(&counted);
    for (;;) pause();
    return unused;
}

static void count_at_exit(void) { dropstat_counter_add(handle, 100); }

/* Nothing is read or flushed, and an exit handler that runs after the library's still counts. */
static void unfinished(void) {
    atexit(count_at_exit);
    dump_if_asked();
    handle = dropstat_counter_register("Handled");
    dropstat_counter_add(handle, 1);
    pthread_barrier_init(&counted, NULL, 2);
    start(count_then_stay, NULL);
    pthread_barrier_wait(&counted);
}

static int stop;

static void *keep_busy(void *unused) {
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
        dropstat_set_pass("busy");
        dropstat_counter_register("Handled");
        statistics_counter_event(NULL, "Busy", 1);
        statistics_counter_event(NULL, "Busy", -1);
        dropstat_read_counter(NULL, "Busy");
    }
    return unused;
}

/* The parent counts 1000 + 1, and each of 20 children 1. */
static void forks(void) {
    pthread_t busy;
    dump_if_asked();
    handle = dropstat_counter_register("Handled");
    dropstat_set_pass("main");
    dropstat_counter_add(handle, 500);
    statistics_fini_pass();
    dropstat_counter_add(handle, 500);
    busy = start(keep_busy, NULL);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            CHECK(dropstat_read_counter(NULL, "Handled") == 0);
            dropstat_counter_add(handle, 1);
            CHECK(dropstat_read_counter("main", "Handled") == 1);
            statistics_fini();
            _exit(0);
        }
        wait_for_success(child);
    }
    __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    pthread_join(busy, NULL);
    dropstat_counter_add(handle, 1);
}

/* Children that only call exit: the first counts nothing. */
static void forks_and_exits(void) {
    statistics_counter_event(NULL, "Named", 1000);
    for (int i = 0; i < 2; i++) {
        pid_t child = fork();
        if (child == 0) {
            statistics_counter_event(NULL, "Named", i);
            exit(0);
        }
        wait_for_success(child);
    }
}

static void *flush(void *unused) {
    dropstat_flush();
    return unused;
}

static void flushed_then_killed(void) {
    handle = dropstat_counter_register("Handled");
    dropstat_counter_add(handle, 1);
    pthread_join(start(flush, NULL), NULL);
    if (arguments[2]) dropstat_counter_add(handle, 1);
    _exit(0);
}

static void exit_now(int signal) { exit(signal != SIGPROF); }

/* Not allowed by POSIX, but common. It must not hang. */
static void exit_from_a_signal(void) {
    struct itimerval soon = {{0, 0}, {0, 5000}};
    statistics_counter_event(NULL, "Named", 1);
    dropstat_read_counter(NULL, "Named");
    signal(SIGPROF, exit_now);
    alarm(60);
    setitimer(ITIMER_PROF, &soon, NULL);
    for (;;) statistics_counter_event(NULL, "Named", 1);
}

static void *count_once(void *unused) {
    dropstat_set_pass("brief");
    dropstat_counter_add(handle, 1);
    return unused;
}

/* Prints the peak memory in KiB after as many hundreds of functions as the argument says. */
static void long_running(void) {
    char name[64];
    handle = dropstat_counter_register("Handled");
    for (long i = 0; i < 100 * atol(arguments[2]); i++) {
        snprintf(name, sizeof name, "a function with a fairly long name, number %ld", i);
        dropstat_set_function(name);
        dropstat_counter_add(dropstat_counter_register("Handled"), 1);
        if (i % 100 == 0) pthread_join(start(count_once, NULL), NULL);
    }
    /* The figure of getrusage starts at the peak of the test that started us. */
    FILE *status = fopen("/proc/self/status", "r");
    long peak;
    while (fgets(name, sizeof name, status))
        if (sscanf(name, "VmHWM: %ld", &peak) == 1) printf("%ld", peak);
    fclose(status);
}

int main(int argc, char **argv) {
#define SCENARIO(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(only_the_six),    SCENARIO(nothing_counted),     SCENARIO(named),
        SCENARIO(odd_arguments),   SCENARIO(threads),             SCENARIO(unfinished),
        SCENARIO(forks),           SCENARIO(forks_and_exits),     SCENARIO(flushed_then_killed),
        SCENARIO(long_running),    SCENARIO(exit_from_a_signal),
    };
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
