package dev.tidemark.agent;

import jdk.jfr.FlightRecorder;
import jdk.jfr.FlightRecorderListener;

/** Has JFR call us at each event's period. */
final class Hooks {
    private Hooks() {}

    /** Starting JFR costs time and memory, so that is left to whoever wants a recording. */
    static void install() {
        FlightRecorder.addListener(new FlightRecorderListener() {
            @Override
            public void recorderInitialized(FlightRecorder recorder) {
                new Guard("events", Hooks::addEvents).run();
            }
        });
    }

    private static void addEvents() {
        CategorySampler categories = new CategorySampler();
        FlightRecorder.addPeriodicEvent(AgentEvents.UsageEvent.class, categories::usage);
        FlightRecorder.addPeriodicEvent(AgentEvents.Total.class, categories::total);
        FlightRecorder.addPeriodicEvent(AgentEvents.PeakEvent.class, categories::peaks);
        FlightRecorder.addPeriodicEvent(AgentEvents.TotalPeak.class, categories::totalPeak);
        LookSampler looks = new LookSampler();
        FlightRecorder.addPeriodicEvent(AgentEvents.LedgerRow.class, looks::request);
        FlightRecorder.addPeriodicEvent(AgentEvents.OwnerEvent.class, looks::request);
    }
}
