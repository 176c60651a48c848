/* A library with variables that are named like our functions. */
int statistics_init = 41;
long stat_is_active[3] = {1, 2, 3};
long *middle = &stat_is_active[1];

int step(void) { return ++statistics_init + (int)*middle; }
