#include <stdio.h>

extern int statistics_init;
int step(void);

int main(void) {
#ifdef SHARES
    statistics_init += 100;
#endif
    printf("%d\n", step());
    return 0;
}
