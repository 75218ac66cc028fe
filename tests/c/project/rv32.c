// Start-up, output and exit for QEMU's `virt` machine, which zeroes its RAM.

#include <stdint.h>

#define UART (*(volatile uint8_t *)0x10000000)
#define FINISHER (*(volatile uint32_t *)0x100000)
#define PASS 0x5555
#define FAIL 0x13333

int main(void);

int puts(const char *text) {
    while (*text) UART = *text++;
    UART = '\n';
    return 0;
}

void run(void) { FINISHER = main() ? FAIL : PASS; }

__attribute__((naked, section(".start"))) void _start(void) {
    __asm__("la sp, stack_top\n call run\n j .");
}
