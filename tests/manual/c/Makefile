CFLAGS = -O2

app: main.o sum.o
	$(CC) $^ -o $@
