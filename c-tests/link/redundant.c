/* Gives GCC's redundancy elimination something to count: the second load of `*p`. */
int twice(const int *p, int *last) {
    int first = *p;
    return first > *last ? *p * 3 : first;
}
