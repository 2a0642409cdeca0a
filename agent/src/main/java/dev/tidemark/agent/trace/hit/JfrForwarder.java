package dev.tidemark.agent.trace.hit;

import dev.tidemark.internal.tracing.Definition;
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
                Listeners.add(this, JfrForwarder::commit);
            }
        });
    }

    private static void commit(Definition point, String text) {
        TracepointEvent event = new TracepointEvent();
        event.component = point.component();
        event.id = point.id();
        event.type = point.type().word();
        event.level = point.level();
        event.text = text;
        event.commit();
    }
}
