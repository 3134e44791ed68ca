// Points a pan servo and a tilt servo where the pupils point. Wiring is in docs/raspberry-pi.md.
#include <Servo.h>

#include "pupil_parser.h"

const long BAUD = 115200;
const uint8_t PAN_PIN = 9, TILT_PIN = 10;
const int CENTRE_US = 1500, TRAVEL_US = 500;  // pulse widths that any hobby servo accepts

// The u and v, in thousandths of an eye width, that give full travel. A negative value reverses a servo.
const int FULL_U = 200, FULL_V = 120;
// The u and v of a look straight ahead. `pupiledge listen` shows yours, in whole eye widths.
const int AHEAD_U = 0, AHEAD_V = -50;

const unsigned long GIVE_UP_MS = 1000;  // hold still through a blink; after this long, return to the centre

Servo pan, tilt;
pupil_parser parser;
unsigned long lastSeenMs;

int pulseFor(long offset, int full) {
  return CENTRE_US + constrain(offset * TRAVEL_US / full, -TRAVEL_US, TRAVEL_US);
}

void point(long u, long v) {
  pan.writeMicroseconds(pulseFor(u - AHEAD_U, FULL_U));
  tilt.writeMicroseconds(pulseFor(v - AHEAD_V, FULL_V));
}

void follow(const pupil_record &record) {
  const int eyes = record.left.valid + record.right.valid;
  if (eyes == 0) return;
  point((record.left.u + record.right.u) / eyes, (record.left.v + record.right.v) / eyes);
  lastSeenMs = millis();
  digitalWrite(LED_BUILTIN, HIGH);
}

void setup() {
  Serial.begin(BAUD);
  pinMode(LED_BUILTIN, OUTPUT);
  pan.attach(PAN_PIN);
  tilt.attach(TILT_PIN);
}

// Nothing here may wait: delay() or Serial.readString() would let the 64-byte receive buffer overflow.
void loop() {
  pupil_record record;
  while (Serial.available() > 0) {
    if (pupil_parser_feed(&parser, Serial.read(), &record)) follow(record);
  }
  if (millis() - lastSeenMs > GIVE_UP_MS) {
    point(AHEAD_U, AHEAD_V);
    digitalWrite(LED_BUILTIN, LOW);
  }
}
