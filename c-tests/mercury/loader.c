/* Loads the library that its argument names, privately, and runs it. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!plugin) {
        fprintf(stderr, "%s\n", dlerror());
        return 2;
    }
    ((void (*)(void))dlsym(plugin, "run_plugin"))();
    /* A child's first act is to disown the calls in the plugin's table. */
    dlclose(plugin);
    int status = 0;
    return fork() != 0 && (wait(&status) < 0 || status != 0);
}
