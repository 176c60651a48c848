typedef int nothing_to_compile;
