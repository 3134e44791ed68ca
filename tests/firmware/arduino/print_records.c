/* Feeds standard input to the parser a byte at a time, and prints each record that it accepts. */
#include <stdio.h>

#include "pupil_parser.h"

static void print_eye(const pupil_eye *eye)
{
    printf(" %d %ld %ld %d %d %d", eye->valid, (long)eye->x, (long)eye->y, eye->u, eye->v, eye->openness);
}

int main(void)
{
    static pupil_parser parser;
    pupil_record record;
    for (int byte; (byte = getchar()) != EOF;) {
        if (pupil_parser_feed(&parser, (uint8_t)byte, &record)) {
            printf("%u", record.counter);
            print_eye(&record.left);
            print_eye(&record.right);
            putchar('\n');
        }
    }
    return 0;
}
