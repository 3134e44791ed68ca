/* Reads pupiledge's serial lines a byte at a time: no waiting, no allocation, no floating point.
 * The format is in docs/reference/wire-formats.md. */
#ifndef PUPIL_PARSER_H
#define PUPIL_PARSER_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PUPIL_LONGEST_LINE 63

typedef struct {
    bool valid;       /* if false, the rest is zero */
    int32_t x, y;     /* tenths of a pixel */
    int16_t u, v;     /* thousandths of an eye width, towards the picture's right and downwards */
    uint8_t openness; /* percent */
} pupil_eye;

typedef struct {
    uint16_t counter;
    pupil_eye left, right; /* the subject's own left and right */
} pupil_record;

/* Starts as all zeros. */
typedef struct {
    char line[PUPIL_LONGEST_LINE + 1];
    uint8_t length;
} pupil_parser;

/* True if `byte` ends a whole line with the right checksum. Only then is `record` written. */
bool pupil_parser_feed(pupil_parser *parser, uint8_t byte, pupil_record *record);

/* The lines of a destination that ends with ?fields= and these names. Other choices of fields are not read. */
#define PUPIL_FIELDS "face,state,openness,gaze,head_bearing,head_elevation,counts"
#define PUPIL_LONGEST_FIELDS_LINE (12 + 16 * 12) /* the frame, and 16 values of a comma, a sign and ten digits */

enum { PUPIL_LEFT, PUPIL_RIGHT }; /* the subject's own */
enum { PUPIL_ABSENT, PUPIL_OPEN, PUPIL_SHUT, PUPIL_HIDDEN };
enum { PUPIL_BLINK, PUPIL_LONG_BLINK, PUPIL_WINK_LEFT, PUPIL_WINK_RIGHT, PUPIL_FIXATION, PUPIL_DWELL, PUPIL_COUNTS };

/* What is absent is zero. Angles are in hundredths of a degree. */
typedef struct {
    uint16_t counter;
    bool face, gaze_valid, has_head;
    uint8_t state[2];
    uint16_t openness[2];       /* thousandths */
    int16_t yaw, pitch;         /* of the gaze, towards the picture's right and downwards */
    int16_t bearing, elevation; /* of the head's place, towards the picture's right and upwards */
    int32_t counts[PUPIL_COUNTS];
} pupil_fields;

/* Starts as all zeros. */
typedef struct {
    char line[PUPIL_LONGEST_FIELDS_LINE + 1];
    uint8_t length;
} pupil_fields_parser;

/* As pupil_parser_feed. Each ignores the other's lines, so both may be given every byte. */
bool pupil_fields_feed(pupil_fields_parser *parser, uint8_t byte, pupil_fields *fields);

#ifdef __cplusplus
}
#endif
#endif
