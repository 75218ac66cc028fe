// The least alarm, round a model that is embedded under the name `pump`. Its whole image is the
// published flash size, so it has no C library and prints nothing. QEMU exits with 0 once a failed
// sensor has sounded the alarm.

#include <math.h>

#include "pump.h"

static void leave(void) {
    // Semihosting's SYS_EXIT, with the reason ApplicationExit.
    register uint32_t call __asm__("r0") = 0x18, reason __asm__("r1") = 0x20026;
    __asm__ volatile("bkpt 0xab" : : "r"(call), "r"(reason));
}

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;  // CPACR: turn the FPU on
    __sync_synchronize();
#endif
    pump_state state = {0};
    const float readings[PUMP_COLUMNS] = {NAN};
    while (!pump_update(&state, readings).alarm) {
    }
    leave();
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset};
