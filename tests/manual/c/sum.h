int sum(const int *values, int count);
