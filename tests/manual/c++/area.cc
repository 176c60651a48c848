#include "area.h"

int area(int side) { return square(side); }
