# Builds the Lua library, as a real C project to record. Run it in a copy of Lua's sources, as
# ./record does. Try CC=gcc-11 or CFLAGS=-O3.
CC = gcc
CFLAGS = -O2
CPPFLAGS = -DLUA_USE_POSIX

liblua.a: $(patsubst %.c,%.o,$(wildcard *.c))
	$(AR) rcs $@ $^
