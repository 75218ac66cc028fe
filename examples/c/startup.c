// Start-up for a Cortex-M in QEMU. On a real board, use your vendor's.

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char data_start[], data_end[], data_image[], bss_start[], end[];
void initialise_monitor_handles(void);
int main(void);

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;  // CPACR: turn the FPU on
    __sync_synchronize();
#endif
    memcpy(data_start, data_image, data_end - data_start);
    memset(bss_start, 0, end - bss_start);
    initialise_monitor_handles();
    exit(main());
}

static void fault(void) { _Exit(101); }

// Reset, NMI and hard fault.
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset, fault, fault};
