#include "pupil_parser.h"

#include <string.h>

enum { COUNTER_DIGITS = 5, EYE_FIELDS = 5, TAIL_LENGTH = 5 /* "*HH\r\n" */, RIGHT_ANGLE = 9000 };

/* A place in a line that ends with a zero byte. After a fault, `failed` stays true and what is read means nothing. */
typedef struct {
    const char *text;
    bool failed;
} reader;

static bool skip(reader *in, char expected)
{
    const bool found = *in->text == expected;
    in->text += found;
    return found;
}

static int32_t read_integer(reader *in, int32_t least, int32_t most)
{
    const bool negative = skip(in, '-');
    const char *const first = in->text;
    uint32_t size = 0;
    /* A digit that is left unread fails as the next comma. One more digit cannot overflow 32 unsigned bits. */
    while (*in->text >= '0' && *in->text <= '9' && size <= INT32_MAX / 10)
        size = size * 10 + (uint8_t)(*in->text++ - '0');
    const int32_t value = (negative ? -1 : 1) * (int32_t)(size & INT32_MAX);
    in->failed |= in->text == first || size > INT32_MAX || value < least || value > most;
    return value;
}

static uint16_t read_counter(reader *in)
{
    const char *const first = in->text;
    const uint16_t counter = (uint16_t)read_integer(in, 0, UINT16_MAX);
    in->failed |= in->text - first != COUNTER_DIGITS;
    return counter;
}

static int32_t read_cell(reader *in, int32_t least, int32_t most)
{
    in->failed |= !skip(in, ',');
    return read_integer(in, least, most);
}

static bool at_empty_cell(const reader *in)
{
    return in->text[0] == ',' && (in->text[1] == ',' || in->text[1] == '*');
}

static int32_t read_cell_or_zero(reader *in, int32_t least, int32_t most)
{
    if (!at_empty_cell(in))
        return read_cell(in, least, most);
    ++in->text;
    return 0;
}

static int16_t read_angle(reader *in)
{
    return (int16_t)read_cell_or_zero(in, -RIGHT_ANGLE, RIGHT_ANGLE);
}

static void read_eye(reader *in, pupil_eye *eye)
{
    memset(eye, 0, sizeof *eye);
    if (strncmp(in->text, ",,,,,", EYE_FIELDS) == 0) {
        in->text += EYE_FIELDS;
        return;
    }
    eye->valid = true;
    eye->x = read_cell(in, -9999, 99999);
    eye->y = read_cell(in, -9999, 99999);
    eye->u = (int16_t)read_cell(in, -999, 999);
    eye->v = (int16_t)read_cell(in, -999, 999);
    eye->openness = (uint8_t)read_cell(in, 0, 100);
}

static char hex_digit(uint8_t value)
{
    return (char)(value < 10 ? '0' + value : 'A' + value - 10);
}

/* True if nothing has failed, and all that is left of `line` is its checksum and its end. */
static bool ends_well(const reader *in, const char *line)
{
    uint8_t checksum = 0;
    for (const char *c = line + 1; c < in->text; ++c)
        checksum ^= (uint8_t)*c;
    const char tail[TAIL_LENGTH + 1] = {'*', hex_digit(checksum >> 4), hex_digit(checksum & 15), '\r', '\n', '\0'};
    return !in->failed && strcmp(in->text, tail) == 0;
}

/* True if `line` now holds everything from a '$' to a line feed, and a zero byte. */
static bool collect(char *line, uint8_t *length, uint8_t longest, uint8_t byte)
{
    if (byte == '$') {
        *length = 0;
    } else if (*length == 0 || *length == longest) {
        *length = 0; /* wait for the next line's start */
        return false;
    }
    line[(*length)++] = (char)byte;
    if (byte != '\n')
        return false;
    line[*length] = '\0';
    *length = 0;
    return true;
}

bool pupil_parser_feed(pupil_parser *parser, uint8_t byte, pupil_record *record)
{
    if (!collect(parser->line, &parser->length, PUPIL_LONGEST_LINE, byte))
        return false;
    reader in = {parser->line + 1, false};
    pupil_record parsed;
    parsed.counter = read_counter(&in);
    read_eye(&in, &parsed.left);
    read_eye(&in, &parsed.right);
    if (!ends_well(&in, parser->line))
        return false;
    *record = parsed;
    return true;
}

bool pupil_fields_feed(pupil_fields_parser *parser, uint8_t byte, pupil_fields *fields)
{
    if (!collect(parser->line, &parser->length, PUPIL_LONGEST_FIELDS_LINE, byte) || parser->line[1] != 'F')
        return false;
    reader in = {parser->line + 2, false};
    pupil_fields parsed;
    parsed.counter = read_counter(&in);
    parsed.face = read_cell(&in, 0, 1);
    for (uint8_t side = PUPIL_LEFT; side <= PUPIL_RIGHT; ++side)
        parsed.state[side] = (uint8_t)read_cell_or_zero(&in, PUPIL_OPEN, PUPIL_HIDDEN);
    for (uint8_t side = PUPIL_LEFT; side <= PUPIL_RIGHT; ++side)
        parsed.openness[side] = (uint16_t)read_cell_or_zero(&in, 0, 1000);
    parsed.yaw = read_angle(&in);
    parsed.pitch = read_angle(&in);
    parsed.gaze_valid = read_cell(&in, 0, 1);
    parsed.has_head = !at_empty_cell(&in);
    parsed.bearing = read_angle(&in);
    parsed.elevation = read_angle(&in);
    for (uint8_t kind = 0; kind < PUPIL_COUNTS; ++kind)
        parsed.counts[kind] = read_cell_or_zero(&in, 0, INT32_MAX);
    if (!ends_well(&in, parser->line))
        return false;
    *fields = parsed;
    return true;
}
