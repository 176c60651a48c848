// Every kind of symbol and of stack frame. It needs no headers, so that cross compilers can take it.
void use(void *first, ...);

int initialised = 1;
int zeroed[100];
const char table[300] = {1};
int tentative __attribute__((common));

int leaf(int x) { return x * table[x] + zeroed[x]; }
int also_leaf(int x) __attribute__((alias("leaf")));
int weakly_leaf(int x) __attribute__((weak, alias("leaf")));
__attribute__((weak)) int replaceable(void) { return tentative; }

void large(void) {
    static int calls;
    char buffer[4096];
    use(buffer, &calls);
}

void unbounded(int length) {
    char buffer[length];
    use(buffer);
}

void pushes(long x) { use(0, x, x, x, x, x, x, x, x, x, x, x, &x); }

int renamed(int x) __asm__("by_another_name");
int renamed(int x) { return leaf(x) + initialised; }

static __attribute__((noinline)) void cloned(int x, int unused) {
    int values[30] = {x};
    (void)unused;
    use(values);
}
void calls_clone(int x) { cloned(7, x), cloned(7, x + 1); }

#if defined __arm__ || (defined __x86_64__ && __GNUC__ >= 8)
__attribute__((naked)) void naked(void) { __asm__(""); }
#endif
