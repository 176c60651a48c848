# A small Cortex-M3 program. `make FLOATS=1` breaks its budget of flash, and `make HISTORY=1` its stack.
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m3 -Os -g -Wall -Wextra -ffunction-sections -fdata-sections
LDFLAGS = --specs=nano.specs --specs=nosys.specs -nostartfiles -T memory.ld -Wl,--gc-sections

ifdef FLOATS
LDFLAGS += -u _printf_float
endif
ifdef HISTORY
CFLAGS += -DHISTORY
endif

firmware.elf: start.o shell.o memory.ld
	$(CC) $(CFLAGS) $(EXTRA) $(LDFLAGS) start.o shell.o -o $@

%.o: %.c board.h
	$(CC) $(CFLAGS) $(EXTRA) -c $< -o $@

.PHONY: run clean
run: firmware.elf
	qemu-system-arm -M lm3s6965evb -nographic -monitor none -semihosting -kernel $<

clean:
	rm -f *.o firmware.elf
