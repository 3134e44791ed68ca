/* Reads pupiledge's serial lines a byte at a time: no waiting, no allocation, no floating point.
 * The format is in docs/wire-formats.md. */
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

#ifdef __cplusplus
}
#endif
#endif
