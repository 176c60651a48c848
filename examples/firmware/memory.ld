MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = 32K
  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 8K
}
ENTRY(reset)

SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > FLASH
  .text : { *(.text*) } > FLASH
  .rodata : { *(.rodata*) . = ALIGN(4); } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .stack (NOLOAD) : { stack_start = .; . += 1024; stack_end = .; } > RAM
  .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  .bss : { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM
  data_image = LOADADDR(.data);
  end = bss_end;
}
