// The least firmware round an alarm called pump, or with -DNO_ALARM the same without it.

#include <stdbool.h>

#ifndef NO_ALARM
#include "pump.h"
#endif

static volatile float sensors[2];
static volatile bool siren;

int main(void) {
    for (;;) {
        const float readings[] = {sensors[0], sensors[1]};
#ifdef NO_ALARM
        (void)readings;
        siren = false;
#else
        static pump_state state;
        siren = pump_update(&state, readings).alarm;
#endif
    }
}
