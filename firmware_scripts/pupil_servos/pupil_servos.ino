// Animatronic eyes that copy a person's gaze and blinks, or turn to follow the person. See docs/guides/animatronics.md.
#include <Servo.h>

#include "pupil_lids.h"
#include "pupil_parser.h"

// Pulse widths in microseconds. Left and right are the figure's own. To reverse a servo, swap its first and last.
const int PAN_US[] = {1000, 1500, 2000};   // 30 degrees left, ahead, 30 degrees right
const int TILT_US[] = {1000, 1500, 2000};  // 20 degrees up, ahead, 20 degrees down
const int LEFT_LID_US[] = {1300, 1500, 1700};   // shut, at rest, open
const int RIGHT_LID_US[] = {1300, 1500, 1700};  // shut, at rest, open

// The degrees that give full travel.
const int FULL_YAW = 30, FULL_PITCH = 20;
// The gaze, in degrees, that the figure copies as straight ahead. 0 and 0 is a look into the camera.
const int AHEAD_YAW = 0, AHEAD_PITCH = 0;

// For the default lines, in thousandths of an eye width: the u and v that give full travel, and those of a look ahead.
const int FULL_U = 200, FULL_V = 120;
const int AHEAD_U = 0, AHEAD_V = -50;

const unsigned LID_TRAVEL_MS = 150;  // what a servo needs to shut a lid
const unsigned GIVE_UP_MS = 1000;    // hold still for this long with nothing to go by
const unsigned EASE_MS = 1000;       // then take this long to come to rest

const long BAUD = 115200;
const uint8_t PAN_PIN = 9, TILT_PIN = 10, LEFT_LID_PIN = 11, RIGHT_LID_PIN = 12;
const uint8_t FOLLOW_PIN = 2, PUPPET_PIN = 3;  // each is on while it is joined to GND

const uint8_t STEP_MS = 5;
const long FULL = 1000;  // a servo's place runs from -FULL to FULL, and is 0 at rest

class Motor {
 public:
  void begin(uint8_t pin, const int *pulsesUs) {
    pulses = pulsesUs;
    servo.attach(pin);
    write(0);
  }

  void moveTo(long target) {
    from = constrain(target, -FULL, FULL);
    easedMs = 0;
    write(from);
  }

  // One step along a curve that starts and ends at no speed.
  void easeToRest() {
    if (easedMs >= EASE_MS) return;
    easedMs += STEP_MS;
    const long done = min(easedMs * FULL / EASE_MS, FULL);
    write(from - from * (done * done * (3 * FULL - 2 * done) / (FULL * FULL)) / FULL);
  }

 private:
  void write(long place) {
    servo.writeMicroseconds(pulses[1] + (pulses[place < 0 ? 0 : 2] - pulses[1]) * labs(place) / FULL);
  }

  Servo servo;
  const int *pulses;
  int from;
  unsigned easedMs;
};

Motor pan, tilt, leftLid, rightLid;
pupil_parser parser;
pupil_fields_parser fieldsParser;
pupil_lids lids;
unsigned sinceFaceMs = GIVE_UP_MS, sinceAimMs = GIVE_UP_MS;  // they stop at GIVE_UP_MS
unsigned long steppedMs;

bool isOn(uint8_t pin) { return digitalRead(pin) == LOW; }

void aim(long right, long down) {
  pan.moveTo(right);
  tilt.moveTo(down);
  sinceAimMs = 0;
}

// The figure faces the person, as the camera does, so the picture's right is its own right: it acts as a mirror.
// A puppet takes the person's right for its own.
long sideways(long towardsPicturesRight) { return isOn(PUPPET_PIN) ? -towardsPicturesRight : towardsPicturesRight; }

long travelFor(long hundredths, int fullDegrees) { return hundredths * FULL / (100L * fullDegrees); }

void act(const pupil_fields &fields) {
  pupil_lids_see(&lids, &fields);
  if (!fields.face) return;
  sinceFaceMs = 0;
  if (isOn(FOLLOW_PIN)) {
    if (fields.has_head) aim(travelFor(fields.bearing, FULL_YAW), travelFor(-fields.elevation, FULL_PITCH));
  } else if (fields.gaze_valid) {
    aim(sideways(travelFor(fields.yaw - 100L * AHEAD_YAW, FULL_YAW)),
        travelFor(fields.pitch - 100L * AHEAD_PITCH, FULL_PITCH));
  } else if (fields.state[PUPIL_LEFT] == PUPIL_SHUT || fields.state[PUPIL_RIGHT] == PUPIL_SHUT) {
    if (sinceAimMs < GIVE_UP_MS) sinceAimMs = 0;  // hold for as long as the eyes are shut
  }
}

// The default lines have no head, and cannot tell a blink from nobody there.
void follow(const pupil_record &record) {
  const pupil_fields noLids = {};
  pupil_lids_see(&lids, &noLids);
  lids.has_previous = false;
  const int eyes = record.left.valid + record.right.valid;
  if (eyes == 0) return;
  sinceFaceMs = 0;
  const long u = (record.left.u + record.right.u) / eyes, v = (record.left.v + record.right.v) / eyes;
  aim(sideways((u - AHEAD_U) * FULL / FULL_U), (v - AHEAD_V) * FULL / FULL_V);
}

void stepLid(Motor &lid, uint8_t side, bool somebody) {
  const long place = pupil_lids_step(&lids, side, STEP_MS);
  if (somebody) lid.moveTo(2 * FULL * place / PUPIL_WIDE_OPEN - FULL);
  else lid.easeToRest();
}

void step() {
  const bool somebody = sinceFaceMs < GIVE_UP_MS, puppet = isOn(PUPPET_PIN);
  if (somebody) sinceFaceMs += STEP_MS;
  digitalWrite(LED_BUILTIN, somebody);
  stepLid(leftLid, puppet ? PUPIL_LEFT : PUPIL_RIGHT, somebody);
  stepLid(rightLid, puppet ? PUPIL_RIGHT : PUPIL_LEFT, somebody);
  if (sinceAimMs < GIVE_UP_MS) {
    sinceAimMs += STEP_MS;
  } else {
    pan.easeToRest();
    tilt.easeToRest();
  }
}

void setup() {
  Serial.begin(BAUD);
  pinMode(LED_BUILTIN, OUTPUT);
  pinMode(FOLLOW_PIN, INPUT_PULLUP);
  pinMode(PUPPET_PIN, INPUT_PULLUP);
  lids.travel_ms = LID_TRAVEL_MS;
  pan.begin(PAN_PIN, PAN_US);
  tilt.begin(TILT_PIN, TILT_US);
  leftLid.begin(LEFT_LID_PIN, LEFT_LID_US);
  rightLid.begin(RIGHT_LID_PIN, RIGHT_LID_US);
}

// Nothing here may wait: delay() or Serial.readString() would let the 64-byte receive buffer overflow.
void loop() {
  if (Serial.available() > 0) {
    const uint8_t received = Serial.read();
    pupil_record record;
    pupil_fields fields;
    if (pupil_parser_feed(&parser, received, &record)) follow(record);
    if (pupil_fields_feed(&fieldsParser, received, &fields)) act(fields);
  }
  if (millis() - steppedMs >= STEP_MS) {
    steppedMs += STEP_MS;
    step();
  }
}
