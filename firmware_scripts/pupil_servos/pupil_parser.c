#include "pupil_parser.h"

#include <string.h>

enum { COUNTER_DIGITS = 5, MOST_DIGITS = 5, EYE_FIELDS = 5, TAIL_LENGTH = 5 /* "*HH\r\n" */ };

/* Each read_ function moves `*text` past what it has read. The text ends with a zero byte. */

static bool read_integer(const char **text, int32_t *value)
{
    const bool negative = **text == '-';
    uint8_t digits = 0;
    *text += negative;
    for (*value = 0; **text >= '0' && **text <= '9' && digits < MOST_DIGITS; ++*text, ++digits)
        *value = *value * 10 + (**text - '0');
    if (negative)
        *value = -*value;
    return digits > 0;
}

static bool read_eye(const char **text, pupil_eye *eye)
{
    int32_t fields[EYE_FIELDS];
    memset(eye, 0, sizeof *eye);
    if (strncmp(*text, ",,,,,", EYE_FIELDS) == 0) {
        *text += EYE_FIELDS;
        return true;
    }
    for (uint8_t i = 0; i < EYE_FIELDS; ++i)
        if (*(*text)++ != ',' || !read_integer(text, &fields[i]))
            return false;
    eye->valid = true;
    eye->x = fields[0];
    eye->y = fields[1];
    eye->u = (int16_t)fields[2];
    eye->v = (int16_t)fields[3];
    eye->openness = (uint8_t)fields[4];
    return true;
}

static char hex_digit(uint8_t value)
{
    return (char)(value < 10 ? '0' + value : 'A' + value - 10);
}

static bool parse_line(const char *line, pupil_record *record)
{
    const char *const body = line + 1;
    const char *text = body;
    int32_t counter;
    pupil_record parsed;
    if (!read_integer(&text, &counter) || text != body + COUNTER_DIGITS)
        return false;
    if (!read_eye(&text, &parsed.left) || !read_eye(&text, &parsed.right))
        return false;

    uint8_t checksum = 0;
    for (const char *c = body; c < text; ++c)
        checksum ^= (uint8_t)*c;
    const char tail[TAIL_LENGTH + 1] = {'*', hex_digit(checksum >> 4), hex_digit(checksum & 15), '\r', '\n', '\0'};
    if (strcmp(text, tail) != 0)
        return false;

    parsed.counter = (uint16_t)counter;
    *record = parsed;
    return true;
}

bool pupil_parser_feed(pupil_parser *parser, uint8_t byte, pupil_record *record)
{
    if (byte == '$') {
        parser->length = 0;
    } else if (parser->length == 0 || parser->length == PUPIL_LONGEST_LINE) {
        parser->length = 0; /* wait for the next line's start */
        return false;
    }
    parser->line[parser->length++] = (char)byte;
    if (byte != '\n')
        return false;
    parser->line[parser->length] = '\0';
    parser->length = 0;
    return parse_line(parser->line, record);
}
