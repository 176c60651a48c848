/* Calls into namesake.c: linked, or opened from the path that PLUGIN gives. */
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
#ifdef PLUGIN
    int (*use_statistics)(void) = (int (*)(void))dlsym(dlopen(PLUGIN, RTLD_NOW), "use_statistics");
#else
    int use_statistics(void);
#endif
    printf("%d", use_statistics());
    return 0;
}
