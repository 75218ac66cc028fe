ENTRY(_start)

SECTIONS
{
  .text 0x80000000 : { *(.start) *(.text*) *(.rodata* .srodata*) }
  .data 0x80100000 : { *(.data* .sdata* .sbss* .bss*) }
  stack_top = 0x80200000;
}
