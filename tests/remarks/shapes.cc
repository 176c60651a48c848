// Templates, virtual calls and a system header.
#include <initializer_list>

struct Shape {
    virtual int area() const { return 0; }
};

struct Square final : Shape {
    int side;
    int area() const override { return side * side; }
};

template <typename T> __attribute__((noinline)) void divide(T *__restrict a, const T *__restrict b, int n) {
    for (int i = 0; i < n; i++)
        a[i] /= b[i];
}

template void divide(float *, const float *, int);
template void divide(long *, const long *, int);

static int measure(const Shape &shape) { return shape.area(); }

int total(int side) {
    Square square;
    square.side = side;
    int sum = measure(square);
    for (int more : {side, 2 * side})
        sum += more;
    return sum;
}
