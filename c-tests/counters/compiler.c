/* A compiler that does nothing but spend time and tell of it. Usage: compiler SCENARIO [ARGUMENT...] */
#define _GNU_SOURCE
#include <dropstat.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **arguments;
static pthread_barrier_t barrier;

static double cpu_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void spend(double milliseconds) {
    for (double end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;) {}
}

static void spend_in(dropstat_kind kind, const char *name, double milliseconds) {
    DROPSTAT_SCOPE(kind, name);
    spend(milliseconds);
    DROPSTAT_COUNT("Visits", 1);
}

static pthread_t start(void *(*work)(void *), const char *name) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)name);
    return thread;
}

/* Each source holds a number: the bytes of its one function, or 0 for an error. */
static void sources(void) {
    dropstat_set_compiler("toy", "1.2");
    for (char **source = arguments; *source; source++) {
        char output[200];
        int bytes = 0;
        FILE *file = fopen(*source, "r");
        if (!file || fscanf(file, "%d", &bytes) != 1) exit(2);
        fclose(file);
        snprintf(output, sizeof output, "%s.o", *source);
        dropstat_unit_begin(*source, output);
        dropstat_span function = dropstat_span_begin_n(DROPSTAT_FUNCTION, "main and more", 4);
        dropstat_span_begin(DROPSTAT_PASS, "inliner");
        dropstat_remark("inline", bytes < 500, NULL, 1, "helper", bytes < 500 ? NULL : "too large");
        dropstat_maximum("Deepest", bytes);
        dropstat_maximum("Deepest", 1);
        dropstat_span_end(function);
        dropstat_size("main", ".text.startup", bytes);
        if (bytes % 2) dropstat_stack_n("main()", 4, bytes + 7);
        dropstat_unit_end(bytes != 0);
    }
}

static void nested(void) {
    dropstat_unit_begin("main.x", "main.o");
    spend(10);
    {
        DROPSTAT_SCOPE(DROPSTAT_PHASE, "parsing");
        DROPSTAT_SCOPE(DROPSTAT_HEADER, "outer.h");
        spend(20);
        spend_in(DROPSTAT_HEADER, "inner.h", 40);
        DROPSTAT_SCOPE(DROPSTAT_TEMPLATE, "List<int>");
        spend_in(DROPSTAT_TEMPLATE, "Node<int>", 30);
        for (int nap = 0; nap < 100; nap++) {
            DROPSTAT_SCOPE(DROPSTAT_PASS, "sleep");
            usleep(nap ? 200 : 100000);
        }
    }
    DROPSTAT_SCOPE(DROPSTAT_PHASE, "optimising");
    DROPSTAT_SCOPE(DROPSTAT_FUNCTION, "f");
    spend_in(DROPSTAT_PASS, "fold", 50);
    DROPSTAT_COUNT("Visits", 1);
    dropstat_unit_end(1);
}

static void jumps(void) {
    static jmp_buf recovery;
    static dropstat_span outer, inner;
    dropstat_unit_begin("main.x", "main.o");
    outer = dropstat_span_begin(DROPSTAT_FUNCTION, "abandoned");
    if (!setjmp(recovery)) {
        inner = dropstat_span_begin(DROPSTAT_PASS, "left");
        longjmp(recovery, 1);
    }
    dropstat_span_end(outer);
    dropstat_span_begin(DROPSTAT_FUNCTION, "next");
    dropstat_span_begin(DROPSTAT_PASS, "open");
    /* None of these is an open span. */
    dropstat_span_end(outer), dropstat_span_end(inner), dropstat_span_end(0), dropstat_span_end(-1);
    dropstat_span_end(dropstat_span_begin(99, NULL));
    DROPSTAT_COUNT("Visits", 1);
    dropstat_unit_end(1);
    dropstat_unit_end(1);
    DROPSTAT_COUNT("Visits", 1);
}

static void *work_on_function(void *name) {
    spend_in(DROPSTAT_FUNCTION, name, 20);
    return NULL;
}

static void *stay_in_function(void *name) {
    dropstat_span_begin(DROPSTAT_FUNCTION, name);
    spend(20);
    DROPSTAT_COUNT("Visits", 1);
    pthread_barrier_wait(&barrier);
    pause();
    return NULL;
}

static void *join_first(void *name) {
    dropstat_unit_join("first.x");
    return work_on_function(name);
}

static void *compile_beside_another(void *source) {
    dropstat_unit_begin(source, "both.o");
    pthread_barrier_wait(&barrier);
    work_on_function(source);
    if (!strcmp(source, "first.x")) pthread_join(start(join_first, "joined"), NULL);
    pthread_barrier_wait(&barrier);
    dropstat_unit_end(1);
    return NULL;
}

static void threads(void) {
    pthread_barrier_init(&barrier, NULL, 2);
    dropstat_unit_begin("main.x", "main.o");
    pthread_join(start(work_on_function, "ended"), NULL);
    pthread_detach(start(stay_in_function, "running"));
    pthread_barrier_wait(&barrier);
    dropstat_unit_end(1);
    pthread_t other = start(compile_beside_another, "first.x");
    compile_beside_another("second.x");
    pthread_join(other, NULL);
}

static void forks(void) {
    dropstat_unit_begin("main.x", "main.o");
    dropstat_span span = dropstat_span_begin(DROPSTAT_FUNCTION, "shared");
    spend(40);
    DROPSTAT_COUNT("Visits", 1);
    if (!fork()) exit(0);
    if (!fork()) {
        spend(20);
        DROPSTAT_COUNT("Visits", 10);
        dropstat_span_end(span);
        dropstat_unit_end(1);
        _exit(0);
    }
    while (wait(NULL) > 0) {}
    dropstat_span_end(span);
    dropstat_unit_end(1);
}

static void unended(void) {
    dropstat_unit_begin("outer.x", "outer.o");
    spend_in(DROPSTAT_FUNCTION, "f", 0);
    dropstat_unit_begin("inner.x", "inner.o");
    spend_in(DROPSTAT_FUNCTION, "g", 0);
    dropstat_unit_end(1);
    dropstat_flush();
    spend_in(DROPSTAT_FUNCTION, "h", 0);
}

/* Prints its peak memory after compiling the same few methods many times. */
static void jit(void) {
    struct rusage usage;
    for (long round = 0; round < atol(arguments[0]); round++) {
        char name[32];
        snprintf(name, sizeof name, "method %ld", round % 50);
        if (round % 10 == 0) dropstat_unit_begin("trace", NULL);
        dropstat_span method = dropstat_span_begin(DROPSTAT_FUNCTION, name);
        dropstat_span_begin(DROPSTAT_PASS, "emit");
        dropstat_size(name, NULL, 1), dropstat_stack(name, 16), dropstat_input_size(3);
        dropstat_remark("inline", 1, NULL, 0, "callee", NULL);
        DROPSTAT_COUNT("Visits", 1);
        dropstat_span_end(method);
        if (round % 10 == 9) dropstat_unit_end(round % 20 == 9);
    }
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld", usage.ru_maxrss);
}

static void growth(void) {
    dropstat_unit_begin("main.x", "main.o");
    for (int size = 4; size <= 64; size++) {
        char name[32];
        snprintf(name, sizeof name, "f%d", size);
        DROPSTAT_SCOPE(DROPSTAT_FUNCTION, name);
        spend_in(DROPSTAT_PASS, "quadratic", size * size / 500.0);
        spend_in(DROPSTAT_PASS, "linear", size / 40.0);
        if (arguments[0]) dropstat_input_size(size * 10);
        dropstat_size(name, "text", size * 100);
    }
    dropstat_unit_end(1);
}

static void assembly(void) {
    dropstat_unit_begin("main.x", "main.s");
    FILE *output = fopen("main.s", "w");
    fputs(".data\ntable: .skip 40\n.size table, 40\n", output);
    fclose(output);
    dropstat_size("table", "data", 39);
    dropstat_unit_end(1);
}

static const char *dear_name(void) {
    printf("named ");
    return "dear";
}

static void asks(void) {
    printf("%d ", DROPSTAT_IS_ON());
    DROPSTAT_SCOPE(DROPSTAT_PASS, dear_name());
    printf("%d", dropstat_span_begin(DROPSTAT_PASS, "plain") != 0);
}

int main(int count, char **all) {
#define SCENARIO(name) if (count > 1 && !strcmp(all[1], #name)) return name(), 0
    arguments = all + 2;
    SCENARIO(sources); SCENARIO(nested); SCENARIO(jumps); SCENARIO(threads); SCENARIO(forks);
    SCENARIO(unended); SCENARIO(jit); SCENARIO(growth); SCENARIO(assembly); SCENARIO(asks);
    return 2;
}
