/* Each argument opens a library (local:FILE, global:FILE), closes the newest (close), or calls the
 * newest (tail) or every one (report). */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    /* Until one is opened, the libraries that the program was linked with. */
    void *libraries[8] = {RTLD_DEFAULT};
    int newest = 0;
    for (int i = 1; i < argc; i++) {
        const char *file = strchr(argv[i], ':');
        if (file) {
            int scope = argv[i][0] == 'g' ? RTLD_GLOBAL : RTLD_LOCAL;
            assert((libraries[++newest] = dlopen(file + 1, RTLD_LAZY | scope)));
        } else if (strcmp(argv[i], "close") == 0) {
            assert(dlclose(libraries[newest--]) == 0);
        } else if (strcmp(argv[i], "tail") == 0) {
            int (*by_tail_call)(void) = dlsym(libraries[newest], "by_tail_call");
            errno = EDOM;
            int mark = by_tail_call();
            assert(errno == EDOM && !dlerror());
            printf("%d\n", mark);
        } else {
            for (int library = newest > 0; library <= newest; library++)
                ((void (*)(void))dlsym(libraries[library], "report"))();
        }
    }
    return 0;
}
