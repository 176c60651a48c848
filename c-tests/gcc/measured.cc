// What C++ emits in every unit that uses it, and aliases of one address. It needs no headers.
void use(void *);

inline int counted(int x) {
    static int total;
    return total += x;
}

template <int N> struct Buffer {
    char bytes[N];
    Buffer() { use(bytes); }
    virtual void clear() { use(this); }
};

namespace own {
struct Plain {
    Plain();
    int value;
};
Plain::Plain() : value(counted(1)) {}

static int hidden(int x) { return counted(x) * x; }

int both(int x) {
    Buffer<16> small;
    Buffer<2000> large;
    use(__builtin_alloca(x));
    return hidden(x);
}
} // namespace own
