#pragma once
// Nothing needs this.
#include <iostream>

template <class Length> Length square(Length side) { return side * side; }

int area(int side);
