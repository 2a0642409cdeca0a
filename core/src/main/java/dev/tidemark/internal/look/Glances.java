package dev.tidemark.internal.look;

import dev.tidemark.CpuLoad;
import dev.tidemark.internal.hotspot.Control;
import dev.tidemark.internal.model.Glance;
import dev.tidemark.internal.model.Identity;
import dev.tidemark.internal.model.Vitals;
import java.util.List;
import java.util.Optional;

/** The cheap part of {@code top}: one interval after another. */
public final class Glances {

    private final Connection connection;
    private final Identity identity;
    private final LoadMeter meter;
    private final VitalsMeter vitals;
    private Vitals last;
    private List<Long> rssHistory = List.of();

    public Glances(Connection connection) {
        this.connection = connection;
        this.identity = connection.identity();
        this.meter = new LoadMeter(connection);
        this.vitals = new VitalsMeter(connection);
        this.last = vitals.read();
    }

    /** Of the time since the last one. It has no ledger. */
    public Glance next() {
        CpuLoad load = meter.read();
        Vitals before = last;
        last = vitals.read();
        rssHistory = Glance.extend(rssHistory, last.rss());
        Optional<Control> control = connection.findControl();
        return new Glance(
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
