// Runs the sketch on this machine. Each line of standard input arrives 100 ms after the last; both pulses are printed.
#include <stdio.h>

#define constrain(value, low, high) ((value) < (low) ? (low) : ((value) > (high) ? (high) : (value)))
enum { LOW, HIGH, OUTPUT, LED_BUILTIN };

static unsigned long now;
static unsigned long millis() { return now; }
static void pinMode(int, int) {}
static void digitalWrite(int, int) {}

static struct {
  const char *next;
  void begin(long) {}
  int available() { return *next != 0; }
  int read() { return *next++; }
} Serial;

#include "pupil_servos.ino"

int main() {
  setup();
  for (char line[128]; (Serial.next = fgets(line, sizeof line, stdin)); now += 100) {
    loop();
    printf("%d %d\n", pan.pulse, tilt.pulse);
  }
}
