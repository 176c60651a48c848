/* Runs one process's share of a trace, from the file that its argument names.
 *
 * Beyond the commands in ../cases/mercury/README.md:
 *   set R SLOT     put any number in a register
 *   walk N         print a procedure's rows from its chunks, as C code may
 *   limit BYTES    limit the size of files
 *   fork ... exit  run the enclosed commands in a child, and wait for it */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime.h"

typedef struct {
    char **words;
    int count;
} command;

static command *commands;
static size_t command_count;
static int registers[4096];
static long iteration;

static void decode(char *word) {
    char *out = word;
    for (unsigned byte; *word; out++) {
        int escaped = *word == '%' && sscanf(word + 1, "%2x", &byte) == 1;
        *out = escaped ? (char)byte : *word;
        word += escaped ? 3 : 1;
    }
    *out = 0;
}

static void read_commands(FILE *trace) {
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, trace) > 0;) {
        command next = {NULL, 0};
        for (char *word = strtok(line, " \r\n"); word; word = strtok(NULL, " \r\n")) {
            decode(word);
            next.words = realloc(next.words, (next.count + 1) * sizeof *next.words);
            next.words[next.count++] = strdup(word);
        }
        if (next.count == 0) continue;
        commands = realloc(commands, (command_count + 1) * sizeof *commands);
        commands[command_count++] = next;
    }
    free(line);
}

static int number(const char *word) { return (int)(*word == 'i' ? iteration : atoll(word)); }

static int *slot(const char *word) { return &registers[(unsigned)number(word) % 4096]; }

static void add(int *counter, const char *word) { *counter = (int)((unsigned)*counter + number(word)); }

/* By address, since the number may be outside the table. */
static MR_ComplexityProc *entry(const char *word) {
    uintptr_t offset = number(word) * sizeof *MR_complexity_procs;
    return (MR_ComplexityProc *)((uintptr_t)MR_complexity_procs + offset);
}

static void add_procedure(const char *name) {
    MR_complexity_procs =
        realloc(MR_complexity_procs, (MR_num_complexity_procs + 1) * sizeof *MR_complexity_procs);
    MR_complexity_procs[MR_num_complexity_procs++] = (MR_ComplexityProc){
        .MR_clp_full_proc_name = name, .MR_clp_num_profiled_args = -1, .MR_clp_num_args = -1};
}

static void initialise(char **word, int count) {
    MR_ComplexityArgInfo *arguments = calloc(count, sizeof *arguments);
    for (int i = 4; i < count; i++) {
        char *colon = strrchr(word[i], ':');
        *colon = 0;
        arguments[i - 4] = (MR_ComplexityArgInfo){*word[i] ? word[i] : NULL, number(colon + 1)};
    }
    MR_init_complexity_proc(number(word[1]), word[2], number(word[3]), count - 4, arguments);
}

static void print_chunk(const MR_ComplexityMetrics *metrics, const int *sizes, int slots, int width) {
    while (slots-- > 0) {
        MR_ComplexityMetrics call = metrics[slots];
        printf("%d %d %d", call.MR_clpm_num_words, call.MR_clpm_num_cells, call.MR_clpm_num_ticks);
        for (int i = 0; i < width; i++) printf(" %d", sizes[slots * width + i]);
        putchar('\n');
    }
}

static void walk(const MR_ComplexityProc *proc) {
    int width = proc->MR_clp_num_profiled_args;
    print_chunk(proc->MR_clp_metrics, proc->MR_clp_sizes, proc->MR_clp_next_slot_num, width);
    for (MR_ComplexityPastSlots *past = proc->MR_clp_past_slots; past; past = past->MR_clpps_previous)
        print_chunk(past->MR_clpps_metrics, past->MR_clpps_sizes, MR_COMPLEXITY_SLOTS_PER_CHUNK, width);
}

static size_t find(size_t at, const char *name) {
    while (strcmp(commands[at].words[0], name) != 0) at++;
    return at;
}

static void run(size_t at, size_t end) {
    for (; at < end; at++) {
        char **word = commands[at].words;
#define IS(name) (strcmp(word[0], name) == 0)
        if (IS("call")) {
            *slot(word[2]) = MR_complexity_call_func(number(word[1]));
        } else if (IS("fill")) {
            MR_complexity_fill_size_slot(entry(word[1]), *slot(word[2]), 0, number(word[3]), number(word[4]));
        } else if (IS("add")) {
            add(&MR_complexity_word_counter, word[1]);
            add(&MR_complexity_cell_counter, word[2]);
            add(&MR_complexity_tick_counter, word[3]);
        } else if (IS("leave")) {
            MR_complexity_leave_func(number(word[1]), *slot(word[2]));
        } else if (IS("redo")) {
            MR_complexity_redo_func(number(word[1]), *slot(word[2]));
        } else if (IS("active")) {
            printf("active %d\n", (int)MR_complexity_is_active_func(number(word[1]), number(word[2]),
                                                                    word[3], number(word[4])));
        } else if (IS("show")) {
            printf("slot %d\n", *slot(word[1]));
        } else if (IS("proc")) {
            add_procedure(word[1]);
        } else if (IS("init")) {
            initialise(word, commands[at].count);
        } else if (IS("check")) {
            runtime_start();
        } else if (IS("write")) {
            runtime_terminate();
        } else if (IS("repeat")) {
            size_t last = find(at, "end");
            for (iteration = 0; iteration < number(word[1]); iteration++) run(at + 1, last);
            at = last;
        } else if (IS("set")) {
            *slot(word[1]) = number(word[2]);
        } else if (IS("walk")) {
            walk(entry(word[1]));
        } else if (IS("limit")) {
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){number(word[1]), number(word[1])});
        } else if (IS("fork")) {
            int status;
            if (fork() == 0) continue;
            if (wait(&status) < 0 || status != 0) exit(2);
            at = find(at, "exit");
        } else if (IS("exit")) {
            exit(0);
        } else {
            fprintf(stderr, "unknown command: %s\n", word[0]);
            exit(2);
        }
    }
}

int main(int argc, char **argv) {
    FILE *trace = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!trace) return 2;
    read_commands(trace);
    fclose(trace);
    run(0, command_count);
    return 0;
}
