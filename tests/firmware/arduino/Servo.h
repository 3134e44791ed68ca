// Stands in for Arduino's Servo library, which Debian does not package, with the two calls that the sketch makes.
#include <stdint.h>

class Servo {
 public:
  uint8_t attach(int) { return 0; }
  void writeMicroseconds(int value) { pulse = value; }
  volatile int pulse = 1500;
};
