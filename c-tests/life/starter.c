/* Starts a shell with an environment of its own, through the function that it is given. The shell
 * prints its arguments and its environment, and compiles a.c. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORDS "sh", "-c", "echo \"$@\"; env; gcc -O2 -c a.c", "sh", "1", "2", "3", "4", "5", "6", "7", "8", "9", (char *)0
#define IS(name) (count > 1 && !strcmp(arguments[1], #name))

int main(int count, char **arguments) {
    char *words[] = {WORDS}, *own[] = {"ONLY=this", "PATH=/usr/bin:/bin", 0};
    int status = 1;
    if (IS(execve)) execve("/bin/sh", words, own);
    if (IS(execvpe)) execvpe("sh", words, own);
    if (IS(execle)) execle("/bin/sh", WORDS, own);
    if (IS(fexecve)) fexecve(open("/bin/sh", O_RDONLY), words, own);
    if (IS(posix_spawn)) posix_spawn(0, "/bin/sh", 0, 0, words, own);
    if (IS(posix_spawnp)) posix_spawnp(0, "sh", 0, 0, words, own);
    environ = own;
    if (IS(execv)) execv("/bin/sh", words);
    if (IS(execvp)) execvp("sh", words);
    if (IS(execl)) execl("/bin/sh", WORDS);
    if (IS(execlp)) execlp("sh", WORDS);
    wait(&status);
    return status != 0;
}
