/* Turns the eyes' states and the counts of events into the places of two lids. Each blink or wink shuts a lid once,
 * and for long enough that a servo gets there, whether or not any line showed the eye shut. */
#ifndef PUPIL_LIDS_H
#define PUPIL_LIDS_H

#include "pupil_parser.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PUPIL_WIDE_OPEN 1000

typedef struct {
    bool seen_shut;    /* in the latest line */
    bool awaits_count; /* a closing has been shown, and the count that tells of it has yet to come */
    uint8_t owed;      /* closings that only the counts told of, and that are still to be shown */
    uint16_t droop;    /* how far below wide open the open lid is */
    uint16_t since_seen_shut_ms;
    uint16_t stay_shut_ms, stay_open_ms; /* count down */
} pupil_lid;

/* Starts as all zeros, but for `travel_ms`. */
typedef struct {
    uint16_t travel_ms; /* what a servo needs to shut a lid, or to open it */
    pupil_lid lid[2];
    bool has_previous;
    pupil_fields previous;
} pupil_lids;

void pupil_lids_see(pupil_lids *lids, const pupil_fields *fields);

/* Lets `ms` pass for the subject's PUPIL_LEFT or PUPIL_RIGHT lid. Gives its place, from 0 to PUPIL_WIDE_OPEN. */
int16_t pupil_lids_step(pupil_lids *lids, uint8_t side, uint8_t ms);

#ifdef __cplusplus
}
#endif
#endif
