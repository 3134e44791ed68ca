#include "pupil_lids.h"

enum {
    MOST_LINES_LOST = 600, /* a longer step of the counter, or one backwards, is a new run of the tracker */
    MOST_OWED = 2,         /* a longer burst of late blinks would look like a fault */
    LATEST_COUNT_MS = 600, /* the tracker counts a blink within 0.45 s and a frame of the eye's opening */
    LONGEST_MISS_MS = 150, /* shut eyes may seem hidden for so long */
    USUAL_OPENNESS = 800,
    MOST_DROOP = 400 /* an open eye must not look like a blink, since its count may yet play one */
};

static bool is_seen(uint8_t state)
{
    return state == PUPIL_OPEN || state == PUPIL_SHUT;
}

static bool is_same_run(const pupil_fields *before, const pupil_fields *now)
{
    for (uint8_t kind = 0; kind < PUPIL_COUNTS; ++kind)
        if (now->counts[kind] < before->counts[kind])
            return false;
    return (uint16_t)(now->counter - before->counter) <= MOST_LINES_LOST;
}

/* At most enough to settle one closing that was shown, and to owe all that can be owed. */
static uint8_t rise(const pupil_fields *before, const pupil_fields *now, uint8_t kind)
{
    const int32_t step = now->counts[kind] - before->counts[kind];
    return step > MOST_OWED ? MOST_OWED + 1 : (uint8_t)step;
}

static void see_eye(pupil_lid *lid, uint8_t state, uint16_t openness, uint16_t travel_ms)
{
    if (state == PUPIL_SHUT) {
        if (!lid->seen_shut) {
            lid->stay_shut_ms = travel_ms;
            lid->awaits_count = true;
        }
        lid->seen_shut = true;
        lid->since_seen_shut_ms = 0;
    } else if (state == PUPIL_OPEN || lid->since_seen_shut_ms > LONGEST_MISS_MS) {
        lid->seen_shut = false;
    }
    const uint16_t droop = state == PUPIL_OPEN && openness < USUAL_OPENNESS ? USUAL_OPENNESS - openness : 0;
    lid->droop = droop < MOST_DROOP ? droop : MOST_DROOP;
}

static void see_count(pupil_lid *lid, uint8_t closings)
{
    if (closings > 0 && (lid->awaits_count || lid->seen_shut)) {
        --closings;
        lid->awaits_count = false;
    }
    lid->owed = lid->owed + closings < MOST_OWED ? lid->owed + closings : MOST_OWED;
    /* Only a line ends the wait, since the count may be in the first one after a gap. */
    if (lid->since_seen_shut_ms >= LATEST_COUNT_MS)
        lid->awaits_count = false;
}

void pupil_lids_see(pupil_lids *lids, const pupil_fields *fields)
{
    const bool goes_on = lids->has_previous && is_same_run(&lids->previous, fields);
    const pupil_fields *const before = goes_on ? &lids->previous : fields;
    const uint8_t blinks = rise(before, fields, PUPIL_BLINK) + rise(before, fields, PUPIL_LONG_BLINK);
    for (uint8_t side = PUPIL_LEFT; side <= PUPIL_RIGHT; ++side) {
        const uint8_t eye = is_seen(fields->state[side]) ? side : !side; /* a hidden eye goes with the other */
        see_eye(&lids->lid[side], fields->state[eye], fields->openness[eye], lids->travel_ms);
        see_count(&lids->lid[side], blinks + rise(before, fields, PUPIL_WINK_LEFT + side));
    }
    lids->previous = *fields;
    lids->has_previous = true;
}

static uint16_t count_down(uint16_t left_ms, uint8_t ms)
{
    return left_ms > ms ? left_ms - ms : 0;
}

int16_t pupil_lids_step(pupil_lids *lids, uint8_t side, uint8_t ms)
{
    pupil_lid *const lid = &lids->lid[side];
    if (lid->since_seen_shut_ms < LATEST_COUNT_MS)
        lid->since_seen_shut_ms += ms;
    if (lid->owed > 0 && lid->stay_open_ms == 0 && !lid->seen_shut) {
        --lid->owed;
        lid->stay_shut_ms = lids->travel_ms;
    }
    const bool shut = lid->seen_shut || lid->stay_shut_ms > 0;
    lid->stay_shut_ms = count_down(lid->stay_shut_ms, ms);
    lid->stay_open_ms = shut ? lids->travel_ms : count_down(lid->stay_open_ms, ms);
    return shut ? 0 : (int16_t)(PUPIL_WIDE_OPEN - lid->droop);
}
