/* Push the frames of frames.h to an exported model, and print what it says, a line each. */

#include <stdio.h>

#include "frames.h"
#include "motionwire.h"

static motionwire_session session;

static void print_results(void) {
    for (int n = 0; n < session.update.segments; n++) {
        const motionwire_segment *segment = &session.segments[n];
        printf("segment %s %ld %ld", motionwire_labels[segment->action], (long)segment->start,
               (long)segment->end);
#if MOTIONWIRE_COUNTS
        printf(" %ld %ld", (long)session.sets[n].index, (long)session.sets[n].count);
#endif
        printf("\n");
    }
    for (int n = 0; n < session.update.notices; n++) {
        const motionwire_notice *notice = &session.notices[n];
        printf("notice %s: %s\n", motionwire_parts[notice->part], motionwire_causes[notice->cause]);
    }
}

int main(void) {
    printf("refusal %s\n", motionwire_refusals[motionwire_begin(&session, 5000, 0)]);
    if (motionwire_begin(&session, RATE, MOTIONWIRE_MIN_CONFIDENCE)) return 1;
    for (size_t frame = 0; frame < sizeof FRAMES / sizeof *FRAMES / MOTIONWIRE_CHANNELS; frame++) {
        const double time = frame / RATE;
        if (motionwire_push(&session, &FRAMES[frame * MOTIONWIRE_CHANNELS], &time)) return 1;
        printf("action %d\n", (int)session.update.action);
        print_results();
    }
    motionwire_end(&session);
    print_results();
    printf("refusal %s\n", motionwire_refusals[motionwire_push(&session, FRAMES, NULL)]);
    return 0;
}
