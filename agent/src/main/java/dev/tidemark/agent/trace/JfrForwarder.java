package dev.tidemark.agent.trace;

import dev.tidemark.agent.Trace;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.FlightRecorderListener;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** Makes a JFR event of each external hit. */
final class JfrForwarder {
    private JfrForwarder() {}

    @Name("tidemark.Tracepoint")
    @Label("Tracepoint")
    @jdk.jfr.Category("Tidemark")
    @StackTrace(false)
    static final class TracepointEvent extends Event {
        @Label("Component")
        String component = "";

        @Label("Id")
        int id;

        @Label("Type")
        String type = "";

        @Label("Level")
        int level;

        @Label("Text")
        String text = "";
    }

    /** Starting JFR is left to whoever wants a recording. */
    static void install() {
        FlightRecorder.addListener(new FlightRecorderListener() {
            @Override
            public void recorderInitialized(FlightRecorder recorder) {
                FlightRecorder.register(TracepointEvent.class);
                Listeners.add(JfrForwarder::commit);
            }
        });
    }

    private static void commit(Trace.Hit hit) {
        TracepointEvent event = new TracepointEvent();
        event.component = hit.component();
        event.id = hit.id();
        event.type = hit.type();
        event.level = hit.level();
        event.text = hit.text();
        event.commit();
    }
}
