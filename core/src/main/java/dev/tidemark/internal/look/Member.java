package dev.tidemark.internal.look;

import dev.tidemark.internal.cpu.PatternTotals;
import dev.tidemark.internal.findings.Findings;
import dev.tidemark.internal.history.Peaks;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.model.Breakdown;
import dev.tidemark.internal.model.Identity;
import dev.tidemark.internal.model.Memory;
import dev.tidemark.internal.model.Owner;
import dev.tidemark.internal.model.Sighting;
import dev.tidemark.internal.model.Tracking;
import dev.tidemark.internal.model.Verdict;
import dev.tidemark.internal.model.Vitals;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One JVM of a fleet. Its counters and its ledger are each read by one thread at a time, and any thread may take the result. */
final class Member implements AutoCloseable {
    private static final int MAX_OWNERS = 10;
    private static final Pattern CONTAINER_ID = Pattern.compile("\\p{XDigit}{64}");

    final Proc process;
    final AtomicBoolean sampling = new AtomicBoolean();
    final AtomicBoolean looking = new AtomicBoolean();
    volatile long lastLook = System.nanoTime() - Duration.ofDays(1).toNanos();

    private final Permits permits;
    private final Connection connection;
    private final VitalsMeter vitalsMeter;
    private final PatternTotals totals = new PatternTotals();
    private final Peaks peaks = new Peaks();
    private final Map<String, String> labels = new HashMap<>();
    private @Nullable LoadMeter loadMeter;
    private @Nullable Identity identity;
    private Map<String, Sighting.Use> cpu = Map.of();

    private volatile @Nullable Sighting counters;
    private volatile Sighting.@Nullable Timed<Breakdown> nmt;
    private volatile Sighting.@Nullable Timed<Sighting.Look> look;

    Member(Proc process, Permits permits) {
        this.process = process;
        this.permits = permits;
        connection = new Connection(process, permits);
        vitalsMeter = new VitalsMeter(connection);
    }

    Optional<Sighting> sighting() {
        return Optional.ofNullable(counters)
                .map(seen -> new Sighting(
                        seen.process(),
                        seen.labels(),
                        seen.vitals(),
                        seen.cgroup(),
                        seen.totals(),
                        seen.cpu(),
                        nmt,
                        look));
    }

    /** What needs no answer from the JVM is published before it is asked anything. */
    void sample() {
        if (identity == null) {
            identity = connection.identity();
            CONTAINER_ID
                    .matcher(Proc.text(process.path("cgroup")))
                    .results()
                    .forEach(id -> labels.put("container_id", id.group()));
            Optional.ofNullable(process.environment().get("HOSTNAME")).ifPresent(name -> labels.put("hostname", name));
        }
        Sighting.Timed<Vitals> vitals = Sighting.Timed.now(vitalsMeter.read());
        connection.findControl().ifPresent(control -> {
            Optional.ofNullable(control.version()).ifPresent(version -> labels.put("java_version", version));
            Optional.ofNullable(control.collector()).ifPresent(collector -> labels.put("collector", collector));
        });
        publish(identity, vitals);
        if (loadMeter == null) {
            loadMeter = new LoadMeter(connection);
        } else {
            cpu = totals.add(loadMeter.read());
            publish(identity, vitals);
        }
        connection.nmt().map(peaks::add).ifPresent(breakdown -> nmt = Sighting.Timed.now(breakdown));
    }

    private void publish(Identity who, Sighting.Timed<Vitals> vitals) {
        Proc.Stat stat = process.stat().orElseThrow(process::ended);
        counters = new Sighting(
                who,
                labels,
                vitals,
                vitalsMeter.cgroup(),
                new Sighting.Totals(
                        (double) stat.user() / Proc.TICKS_PER_SECOND,
                        (double) stat.system() / Proc.TICKS_PER_SECOND,
                        stat.threads()),
                cpu,
                null,
                null);
    }

    void look() {
        Memory memory = MemoryLook.at(process, permits.look());
        Map<Verdict, Long> findings = new EnumMap<>(Verdict.class);
        Stream.of(Verdict.values())
                .filter(verdict -> verdict != Verdict.LEAK)
                .forEach(verdict -> findings.put(verdict, 0L));
        Findings.of(memory, null).forEach(finding -> findings.merge(finding.verdict(), finding.bytes(), Long::sum));
        Tracking tracking = memory.tracking();
        List<Owner> owners = tracking == null || tracking.run().status() != Tracking.Status.RUNNING
                ? List.of()
                : tracking.owners().stream().limit(MAX_OWNERS).toList();
        look = Sighting.Timed.now(new Sighting.Look(memory.ledger().byKind(), owners, findings));
    }

    @Override
    public void close() {
        connection.close();
    }
}
