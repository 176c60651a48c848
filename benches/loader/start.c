/* Usage: start EMPTY_LIBRARY PROGRAM [ARGUMENT...]
 * Prints the median microseconds of CPU time and wall time that the program takes with the empty
 * library preloaded, and then with the preload that we were given. */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

enum { ROUNDS = 1500 };

extern char **environ;

static long wall_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long microseconds(struct timeval time) { return time.tv_sec * 1000000 + time.tv_usec; }

static int by_size(const void *a, const void *b) { return *(const long *)a - *(const long *)b; }

int main(int argc, char **argv) {
    static long samples[4][ROUNDS];
    if (argc < 3 || !getenv("LD_PRELOAD")) errx(2, "run this under dropstat run, with a program");
    const char *preloads[] = {argv[1], strdup(getenv("LD_PRELOAD"))};
    const char *folder = strdup(getenv("DROPSTAT_DIR"));
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, 1, "/dev/null", O_WRONLY, 0);
    for (int round = 0; round < ROUNDS; round++)
        for (int side = 0; side < 2; side++) {
            setenv("LD_PRELOAD", preloads[side], 1);
            /* Without a folder, the loader does not put itself back. */
            setenv("DROPSTAT_DIR", side ? folder : "", 1);
            pid_t child;
            int status;
            struct rusage usage;
            long start = wall_time();
            if (posix_spawnp(&child, argv[2], &quiet, NULL, argv + 2, environ) != 0 ||
                wait4(child, &status, 0, &usage) < 0 || status != 0)
                errx(1, "%s failed", argv[2]);
            samples[2 * side + 1][round] = wall_time() - start;
            samples[2 * side][round] = microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
        }
    for (int kind = 0; kind < 4; kind++) {
        qsort(samples[kind], ROUNDS, sizeof(long), by_size);
        printf("%ld\n", samples[kind][ROUNDS / 2]);
    }
}
