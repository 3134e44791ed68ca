/* Feeds standard input to both parsers a byte at a time, and prints each record that they accept. */
#include <stdio.h>

#include "pupil_parser.h"

static void print_eye(const pupil_eye *eye)
{
    printf(" %d %ld %ld %d %d %d", eye->valid, (long)eye->x, (long)eye->y, eye->u, eye->v, eye->openness);
}

static void print_fields(const pupil_fields *f)
{
    printf("%u %d %d %d %d %d", f->counter, f->face, f->state[0], f->state[1], f->openness[0], f->openness[1]);
    printf(" %d %d %d %d %d", f->yaw, f->pitch, f->gaze_valid, f->bearing, f->elevation);
    for (int kind = 0; kind < PUPIL_COUNTS; ++kind)
        printf(" %ld", (long)f->counts[kind]);
    printf(" %d\n", f->has_head);
}

int main(void)
{
    static pupil_parser parser;
    static pupil_fields_parser fields_parser;
    pupil_record record;
    pupil_fields fields;
    for (int byte; (byte = getchar()) != EOF;) {
        if (pupil_parser_feed(&parser, (uint8_t)byte, &record)) {
            printf("%u", record.counter);
            print_eye(&record.left);
            print_eye(&record.right);
            putchar('\n');
        }
        if (pupil_fields_feed(&fields_parser, (uint8_t)byte, &fields))
            print_fields(&fields);
    }
    return 0;
}
