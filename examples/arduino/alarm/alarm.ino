// A pump's alarm, for any Arduino. docs/standalone.md says how to make pump.h.

#include "pump.h"

// Pressure and current. They stand in for your sensors, so that the sketch runs on a bare board.
const float RECORDED[][PUMP_COLUMNS] = {
    {990.0, 0.0021}, {1010.0, 0.0030}, {1030.0, 0.0048},
    {1030.0, 0.0025},  // each is in its usual range, but the pair is not
    {1010.0, NAN},     // a sensor has failed
    {1010.0, 0.0030},
};

pump_state state;

void watch(const float readings[PUMP_COLUMNS]) {
    const pump_verdict verdict = pump_update(&state, readings);
    digitalWrite(LED_BUILTIN, verdict.alarm ? HIGH : LOW);
    Serial.print(verdict.alarm ? F("ALARM ") : F("ok "));
    if (verdict.sensor >= 0) {
        Serial.println(pump_column(verdict.sensor));
    } else {
        Serial.println(verdict.log_prob, 4);
    }
}

void setup() {
    pinMode(LED_BUILTIN, OUTPUT);
    Serial.begin(115200);
}

void loop() {
    for (const auto &readings : RECORDED) {
        watch(readings);
        delay(100);
    }
}
