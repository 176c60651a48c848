/* Gives GCC's redundancy elimination something to count. */
int twice(const int *p) { return *p * 3 + *p * 3; }
