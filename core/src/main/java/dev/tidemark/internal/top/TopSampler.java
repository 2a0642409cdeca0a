package dev.tidemark.internal.top;

import dev.tidemark.CpuLoad;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.cpu.LoadMeter;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.vitals.Vitals;
import dev.tidemark.internal.vitals.VitalsMeter;
import java.util.List;
import java.util.Optional;

/** Takes the samples of {@code top} that are cheap enough for every interval. */
public final class TopSampler {

    private final Connection connection;
    private final Identity identity;
    private final LoadMeter meter;
    private final VitalsMeter vitals;
    private Vitals last;
    private List<Long> rssHistory = List.of();

    public TopSampler(Connection connection) {
        this.connection = connection;
        this.identity = connection.identity();
        this.meter = new LoadMeter(connection);
        this.vitals = new VitalsMeter(connection);
        this.last = vitals.read();
    }

    /** Returns a sample of the time since the last one. It has no ledger. */
    public TopSample next() {
        CpuLoad load = meter.read();
        Vitals before = last;
        last = vitals.read();
        rssHistory = TopSample.extend(rssHistory, last.rss());
        Optional<Control> control = connection.findControl();
        return new TopSample(
                identity,
                control.map(Control::version).orElse(null),
                control.map(Control::collector).orElse(null),
                last,
                before,
                load,
                rssHistory,
                null,
                connection.notes());
    }
}
