package dev.tidemark.internal.recording.jfr;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.sources.history.History;
import dev.tidemark.internal.sources.history.Topic;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The readings of RSS. Each waits for the next, which may show that it was out of date. */
final class RssEvents {
    private static final long SAME_MOMENT_MILLIS = 100;

    private record Reading(long time, long size, long peak) {}

    private final History.Builder draft;
    private @Nullable Reading waiting;
    private boolean ofALook;
    private long latest;

    RssEvents(History.Builder draft) {
        this.draft = draft;
    }

    void reading(long time, EventValues event) {
        Long size = event.known("size");
        if (size != null) {
            // An older recorder wrote the RSS from the start of a look at its end, which draws a dip that never was.
            if (waiting == null
                    || !ofALook
                    || draft.rss == null
                    || waiting.size() >= Math.min(draft.rss, size) / 10 * 9) {
                finish();
            }
            ofALook = false;
            waiting = new Reading(time, size, event.number("peak"));
        }
    }

    void ledger(long time) {
        ofALook |= waiting != null && time - waiting.time() <= SAME_MOMENT_MILLIS;
    }

    void finish() {
        Reading next = waiting;
        waiting = null;
        if (next == null) {
            return;
        }
        // The kernel's high mark shows what came and went between two samples. Its time is a guess, so it is not drawn.
        if (draft.peakRss != null
                && next.peak() > Math.max(next.size(), draft.peakRss) + 4 * MIB
                && next.time() > latest + 1) {
            draft.readings.add(Meter.RSS, latest + (next.time() - latest) / 2, next.peak());
        }
        draft.add(Topic.RSS, next.time(), next.size());
        draft.rss = next.time() >= latest ? Long.valueOf(next.size()) : draft.rss;
        latest = Math.max(latest, next.time());
        draft.peakRss = Math.max(Math.max(next.size(), next.peak()), Objects.requireNonNullElse(draft.peakRss, 0L));
    }
}
