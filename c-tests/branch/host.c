/* A host of branch profiles: `host SCENARIO`. tests/branch.rs checks what each one records. */
#include <assert.h>
#include <dropstat/branch.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static dropstat_branch kept;

static void count(dropstat_branch *profile, int trues, int falses) {
    while (trues-- > 0) dropstat_branch_profile(profile, true);
    while (falses-- > 0) dropstat_branch_profile(profile, false);
}

static void start(int trues, int falses) {
    dropstat_branch_name(&kept, "unit", "f", "kept");
    count(&kept, trues, falses);
}

static void short_lived(int trues, int falses) {
    dropstat_branch *node = malloc(sizeof *node);
    char *name = strdup("freed");
    dropstat_branch_init(node, true);
    dropstat_branch_name(node, "unit", "f", name);
    free(name);
    count(node, trues, falses);
    dropstat_branch_release(node);
    memset(node, 0x11, sizeof *node);
    free(node);
}

static void in_child(void (*work)(void)) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        work();
        exit(0);
    }
    assert(waitpid(child, &status, 0) == child && status == 0);
}

static void interface(void) {
    char text[128], *end = text + 5;
    dropstat_branch profile = {{0, 0}};
    assert(isnan(dropstat_branch_probability(&profile)));

    memset(text, '#', sizeof text);
    size_t length = dropstat_branch_format(&profile, text, 5);
    assert(!strcmp(text, "Cond") && *end == '#');
    assert(dropstat_branch_format(&profile, end, 0) == length && *end == '#');
    assert(dropstat_branch_format(&profile, NULL, 0) == length);
    assert(dropstat_branch_format(&profile, text, length + 1) == strlen(text));
    dropstat_branch_format(NULL, text, sizeof text);
    assert(!strcmp(text, "InlinedCountingConditionProfile(INLINED)"));

    assert(dropstat_branch_observe(&profile, true, true, NULL) == DROPSTAT_BRANCH_DEOPTIMIZE);
    assert(dropstat_branch_observe(&profile, true, true, NULL) == DROPSTAT_BRANCH_HINT);
    dropstat_branch_init(&profile, false);
    assert(dropstat_branch_is_uncached(&profile));
    dropstat_branch_init(&profile, true);
    assert(dropstat_branch_is_uninitialized(&profile) && !dropstat_branch_is_uncached(&profile));

    dropstat_branch *uncached[] = {NULL, dropstat_branch_uncached()};
    for (int i = 0; i < 2; i++) {
        dropstat_branch_init(uncached[i], true);
        dropstat_branch_name(uncached[i], NULL, NULL, NULL);
        dropstat_branch_reset(uncached[i]);
        dropstat_branch_disable(uncached[i]);
        assert(dropstat_branch_observe(uncached[i], true, true, NULL) == DROPSTAT_BRANCH_CONTINUE);
        assert(dropstat_branch_true_count(uncached[i]) == DROPSTAT_BRANCH_UNCACHED_COUNT);
        assert(isnan(dropstat_branch_probability(uncached[i])));
    }
}

enum { RACERS = 4 };
static pthread_barrier_t barrier;

static void *race_to_the_limit(void *unused) {
    for (int round = 0; round < 100; round++) {
        if (pthread_barrier_wait(&barrier))
            kept.counts[0] = kept.counts[1] = DROPSTAT_BRANCH_MAX_COUNT - 2000;
        pthread_barrier_wait(&barrier);
        for (int i = 0; i < 4000; i++) {
            dropstat_branch_profile(&kept, i & 1);
            dropstat_branch_observe(&kept, i & 1, false, NULL);
            assert(dropstat_branch_true_count(&kept) <= DROPSTAT_BRANCH_MAX_COUNT);
            assert(dropstat_branch_false_count(&kept) <= DROPSTAT_BRANCH_MAX_COUNT);
        }
    }
    return unused;
}

static void race(void) {
    pthread_t threads[RACERS];
    pthread_barrier_init(&barrier, NULL, RACERS);
    for (int i = 0; i < RACERS; i++) pthread_create(&threads[i], NULL, race_to_the_limit, NULL);
    for (int i = 0; i < RACERS; i++) pthread_join(threads[i], NULL);
    assert(dropstat_branch_true_count(&kept) > DROPSTAT_BRANCH_MAX_COUNT - 2000);
}

static void lifetimes(void) {
    static dropstat_branch never_reached, unnamed;
    dropstat_branch_name(&never_reached, "unit", "f", "never");
    count(&unnamed, 9, 9);
    dropstat_branch_release(&unnamed);
    count(&kept, 1, 0);
    start(2, 1);
    for (int i = 0; i < 100; i++) short_lived(2, 0);
}

static void changes(void) {
    start(3, 0);
    dropstat_branch_disable(&kept);
    count(&kept, 1, 0);
    dropstat_branch_reset(&kept);
    count(&kept, 1, 2);
    dropstat_branch_name(&kept, NULL, NULL, "renamed");
    count(&kept, 0, 7);
    dropstat_branch_init(&kept, false);
    count(&kept, 100, 100);
}

static void nothing(void) {}
static void count_more(void) { count(&kept, 10, 20); }
static void replace_process(void) { execlp("true", "true", NULL); }
static void count_and_fork(void) { count_more(), in_child(count_more); }

static void forks(void) {
    start(3, 1);
    short_lived(5, 0);
    in_child(nothing);
    in_child(replace_process);
    in_child(count_and_fork);
    count(&kept, 1, 0);
}

static void reset_kept(void) { dropstat_branch_reset(&kept); }

static void fork_handlers(void) {
    pthread_atfork(dropstat_branch_flush, NULL, reset_kept);
    pthread_atfork(NULL, count_more, NULL);
    start(3, 1);
    in_child(count_more);
    count(&kept, 1, 0);
}

static bool stop;

static void *keep_the_registry_busy(void *unused) {
    static dropstat_branch idle;
    while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) dropstat_branch_reset(&idle);
    return unused;
}

/* Not exit, whose leak check would miss the thread that the child lacks. */
static void record_and_leave(void) { short_lived(1, 0), dropstat_branch_flush(), _exit(0); }

static void busy_forks(void) {
    pthread_t thread;
    start(3, 1);
    pthread_create(&thread, NULL, keep_the_registry_busy, NULL);
    for (int i = 0; i < 50; i++) in_child(record_and_leave);
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
}

static pthread_mutex_t interpreter = PTHREAD_MUTEX_INITIALIZER;

static void take_interpreter(void) { pthread_mutex_lock(&interpreter); }
static void give_interpreter(void) { pthread_mutex_unlock(&interpreter); }
static void wait_for_interpreter(void) { pthread_barrier_wait(&barrier), take_interpreter(); }

static void *reset_during_fork(void *unused) {
    take_interpreter();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    reset_kept();
    give_interpreter();
    return unused;
}

static void count_and_leave(void) { count_more(), dropstat_branch_flush(), _exit(0); }

/* The host's prepare handler runs after ours, and waits for a thread that is about to call us. */
static void interpreter_lock(void) {
    pthread_t thread;
    pthread_atfork(wait_for_interpreter, give_interpreter, give_interpreter);
    start(3, 1);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, reset_during_fork, NULL);
    pthread_barrier_wait(&barrier);
    in_child(count_and_leave);
    pthread_join(thread, NULL);
}

static void moves(void) {
    static dropstat_branch places[4];
    dropstat_branch_name(places, "unit", "f", "moved");
    for (int i = 0; i < 3; i++) {
        count(&places[i], 100, 1);
        dropstat_branch_release(&places[i]);
        places[i + 1] = places[i];
        dropstat_branch_name_again(&places[i + 1], "unit", "f", "moved");
    }
}

static void after_our_handler(void) { short_lived(5, 0); }
static void late(void) { atexit(after_our_handler), start(3, 1); }

static void flushes(void) {
    start(3, 1);
    dropstat_branch_flush();
    dropstat_branch_flush();
    count_more();
    dropstat_branch_flush();
    _exit(0);
}

static void dies(void) { start(3, 1), _exit(0); }

static void dies_after_flush(void) { start(3, 1), dropstat_branch_flush(), dies(); }

static void saturates(void) {
    kept.counts[true] = DROPSTAT_BRANCH_MAX_COUNT - 1;
    start(5, 2);
}

static void keeps_errno(void) {
    errno = EDOM;
    start(3, 1);
    dropstat_branch_flush();
    assert(errno == EDOM);
    count_more();
}

#define SCENARIO(name) {#name, name}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(interface), SCENARIO(race),          SCENARIO(lifetimes),  SCENARIO(changes),
        SCENARIO(forks),     SCENARIO(fork_handlers), SCENARIO(busy_forks), SCENARIO(late),
        SCENARIO(flushes),   SCENARIO(dies),          SCENARIO(saturates),  SCENARIO(keeps_errno),
        SCENARIO(moves),     SCENARIO(interpreter_lock), SCENARIO(dies_after_flush),
    };
    alarm(120);
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (!strcmp(argv[1], scenarios[i].name)) return scenarios[i].run(), 0;
    return 2;
}
