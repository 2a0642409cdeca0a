package dev.tidemark.internal.fleet;

import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.cpu.LoadMeter;
import dev.tidemark.internal.diagnosis.Diagnosis;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Peaks;
import dev.tidemark.internal.sources.live.LookEvidence;
import dev.tidemark.internal.sources.live.Memory;
import dev.tidemark.internal.sources.live.MemoryLook;
import dev.tidemark.internal.tracker.Owner;
import dev.tidemark.internal.tracker.Tracking;
import dev.tidemark.internal.vitals.Vitals;
import dev.tidemark.internal.vitals.VitalsMeter;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One JVM of a fleet. Its counters and its ledger are each read by one thread at a time, and any thread may take the result. */
final class MonitoredJvm implements AutoCloseable {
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
    private Map<String, JvmMetrics.PatternUse> cpu = Map.of();

    private volatile @Nullable JvmMetrics counters;
    private volatile JvmMetrics.@Nullable Timed<Breakdown> nmt;
    private volatile JvmMetrics.@Nullable Timed<JvmMetrics.LookFigures> look;

    MonitoredJvm(Proc process, Permits permits) {
        this.process = process;
        this.permits = permits;
        connection = new Connection(process, permits);
        vitalsMeter = new VitalsMeter(connection);
    }

    Optional<JvmMetrics> metrics() {
        return Optional.ofNullable(counters)
                .map(seen -> new JvmMetrics(
                        seen.process(),
                        seen.labels(),
                        seen.vitals(),
                        seen.cgroup(),
                        seen.totals(),
                        seen.cpu(),
                        nmt,
                        look));
    }

    /** The figures that need no answer from the JVM are published first, in case it hangs. */
    void sample() {
        if (identity == null) {
            identity = connection.identity();
            CONTAINER_ID
                    .matcher(Proc.text(process.path("cgroup")))
                    .results()
                    .forEach(id -> labels.put("container_id", id.group()));
            Optional.ofNullable(process.environment().get("HOSTNAME")).ifPresent(name -> labels.put("hostname", name));
        }
        JvmMetrics.Timed<Vitals> vitals = JvmMetrics.Timed.now(vitalsMeter.read());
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
        connection.nmt().map(peaks::add).ifPresent(breakdown -> nmt = JvmMetrics.Timed.now(breakdown));
    }

    private void publish(Identity who, JvmMetrics.Timed<Vitals> vitals) {
        Proc.Stat stat = process.stat().orElseThrow(process::ended);
        counters = new JvmMetrics(
                who,
                labels,
                vitals,
                vitalsMeter.cgroup(),
                new JvmMetrics.ProcessTotals(
                        (double) stat.user() / Proc.TICKS_PER_SECOND,
                        (double) stat.system() / Proc.TICKS_PER_SECOND,
                        stat.threads()),
                cpu,
                null,
                null);
    }

    void look() {
        Memory memory = MemoryLook.at(process, permits.look());
        List<Finding> findings = Diagnosis.of(LookEvidence.of(memory)).findings();
        Tracking tracking = memory.tracking();
        List<Owner> owners = tracking == null || tracking.run().status() != Tracking.Status.RUNNING
                ? List.of()
                : tracking.owners().stream().limit(MAX_OWNERS).toList();
        look = JvmMetrics.Timed.now(new JvmMetrics.LookFigures(memory.ledger().byKind(), owners, findings));
    }

    @Override
    public void close() {
        connection.close();
    }
}
