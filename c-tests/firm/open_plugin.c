/* Opens the library named by its first argument, privately, and runs that library's main. */
#include <dlfcn.h>
#include <err.h>

int main(int argc, char **argv) {
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin) errx(2, "%s", dlerror());
    int (*plugin_main)(int, char **) = dlsym(plugin, "main");
    return plugin_main(argc - 1, argv + 1);
}
