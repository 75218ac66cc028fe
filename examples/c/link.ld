/* A micro:bit's memory, which QEMU's mps2-an386 has too. Its mps2-an505 sets flash_start. */
MEMORY
{
  FLASH (rx) : ORIGIN = DEFINED(flash_start) ? flash_start : 0, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(reset)

SECTIONS
{
  .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : ALIGN(4) { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
  .bss : { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(8); end = .; } > RAM
  data_image = LOADADDR(.data);
}
