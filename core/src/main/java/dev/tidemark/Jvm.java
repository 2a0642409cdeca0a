package dev.tidemark;

import dev.tidemark.internal.cpu.LoadMeter;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.management.HeapDumps;
import dev.tidemark.internal.management.HolderLists;
import dev.tidemark.internal.management.Ledgers;
import dev.tidemark.internal.management.Management;
import dev.tidemark.internal.management.Resets;
import dev.tidemark.internal.management.ThresholdGauges;
import dev.tidemark.internal.process.Connection;
import dev.tidemark.internal.process.Jvms;
import dev.tidemark.internal.process.Options;
import dev.tidemark.internal.process.Permits;
import dev.tidemark.internal.sources.live.MemoryLook;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Supplier;

/**
 * A running HotSpot JVM, of JDK 8 to 25, on this Linux machine.
 *
 * <pre>{@code
 * try (Jvm jvm = Jvm.attach(1379)) {
 *     jvm.ledger().findings().forEach(finding -> log.warn(finding.summary()));
 *     OptionalLong threads = jvm.counter(Counter.THREADS_LIVE);
 * }
 * }</pre>
 *
 * <p>Each call takes the cheapest source that answers it. One that is marked "JMX" starts the JVM's local management
 * agent, which stays until the JVM ends. Every call waits for a bounded time, and fails with a {@link
 * TidemarkException}; a later call may succeed. Threads may share an instance, and then take turns.
 */
public final class Jvm implements AutoCloseable {
    /** A departure from the defaults. */
    public enum Option {
        /** Leave passwords and tokens in arguments, properties and flags as they are. */
        SHOW_SECRETS,
        NO_READ_MEMORY,
        /** This rules out starting the JMX agent as well. */
        NO_ATTACH,
        NO_JMX,
        /** Start the JMX agent, or dump the heap, even where there seems to be no room for it. */
        FORCE
    }

    private final Connection connection;
    private final Management management;

    private Jvm(Proc process, Option... options) {
        List<Option> chosen = List.of(options);
        connection = new Connection(
                process,
                new Permits(
                        new Options(
                                !chosen.contains(Option.NO_READ_MEMORY),
                                !chosen.contains(Option.NO_ATTACH),
                                Options.DEFAULT_BUDGET,
                                null),
                        !chosen.contains(Option.NO_JMX),
                        chosen.contains(Option.SHOW_SECRETS),
                        chosen.contains(Option.FORCE)));
        management = new Management(connection, Resets.NONE);
    }

    /** Opens the JVM with this pid. That alone does not touch it. */
    public static Jvm attach(long pid, Option... options) {
        return new Jvm(Jvms.byPid(pid), options);
    }

    /** The JVM that runs this code. It is asked directly, with no attach and no agent. */
    public static Jvm current(Option... options) {
        return attach(ProcessHandle.current().pid(), options);
    }

    public long pid() {
        return connection.process().pid();
    }

    /** What has been left out of the answers so far, or done to the JVM, each with what would give more. */
    public synchronized List<String> notes() {
        return connection.notes();
    }

    public Support support() {
        return ask(() -> management.facts().support());
    }

    public VmInfo info() {
        return ask(() -> management.facts().info());
    }

    /** One counter, which is far cheaper than {@link #info}. Empty if it is out of reach. */
    public OptionalLong counter(Counter counter) {
        return ask(() -> management.facts().counter(counter));
    }

    /** The system properties, by name. */
    public Map<String, String> properties() {
        return ask(() -> management.facts().properties());
    }

    /** Every resident byte, and what stands out. It takes a few tenths of a second for each GiB. */
    public MemoryLedger ledger() {
        return ask(() -> Ledgers.of(MemoryLook.at(connection)));
    }

    /** Who holds the heap and the native memory. It does not pause the JVM, and stops after a minute with what it has. */
    public MemoryHolders holders() {
        return holders(Options.HOLDERS_BUDGET, false);
    }

    /**
     * The same within a budget, after which the answer is estimated. With {@code pause} the JVM is paused during the walk,
     * which makes it exact under any collector. A JVM cannot pause itself.
     */
    public MemoryHolders holders(Duration budget, boolean pause) {
        if (budget.isNegative() || budget.isZero()) {
            throw new IllegalArgumentException("the budget is " + budget + ", and has to be above 0");
        }
        return ask(() -> HolderLists.of(connection, budget, pause));
    }

    /** Starts to measure CPU and allocation. JMX is used for allocation only if the JVM's memory cannot be read. */
    public CpuMeter cpu() {
        CpuMeter meter = ask(() -> new LoadMeter(connection));
        return () -> ask(meter::read);
    }

    /** Pools, their managers and NIO's buffers. JMX. */
    public MemoryPools pools() {
        return ask(management::pools);
    }

    /** The collectors, each with its last collection. JMX. */
    public List<Collector> collectors() {
        return ask(management::collectors);
    }

    /**
     * Every thread but the virtual ones, with at most {@code depth} frames. JMX, and a short pause for each batch of threads.
     * An ownable synchronizer shows as held only if some thread waits for it, unless {@code allLocks} is set, which
     * pauses the JVM to walk its whole heap.
     */
    public List<VmThread> threads(int depth, boolean allLocks) {
        if (depth < 0) {
            throw new IllegalArgumentException("the depth is " + depth + ", and cannot be negative");
        }
        return ask(() -> management.threads(depth, allLocks));
    }

    /** Deadlocks on monitors and ownable synchronizers. JMX, and a short pause. */
    public List<Deadlock> deadlocks() {
        return ask(management::deadlocks);
    }

    /** The flags that are unlocked, by name. */
    public List<VmFlag> flags() {
        return ask(() -> management.settings().flags());
    }

    /** Sets a writable flag, and returns it as the JVM then has it. */
    public VmFlag setFlag(String name, String value) {
        return ask(() -> management.settings().setFlag(name, value));
    }

    /** Reads a boolean attribute. JMX. */
    public boolean isOn(Switch which) {
        return ask(() -> management.settings().isOn(which));
    }

    /** Sets a boolean attribute. JMX. */
    public void set(Switch which, boolean on) {
        tell(() -> management.settings().set(which, on));
    }

    /** Starts a statistic afresh. JMX. One that the JVM cannot reset is reset for this instance only. */
    public void reset(Statistic statistic) {
        tell(() -> management.reset(statistic));
    }

    /**
     * Has the JVM write its heap to a new file in its own file system, and returns the path by which we reach that. It is
     * paused meanwhile. With {@code live}, a full collection runs first.
     */
    public Path dumpHeap(Path file, boolean live) {
        return ask(() -> HeapDumps.write(connection, file, live));
    }

    /** Checks the thresholds against this JVM, and returns a watch on them. JMX, if one is on a pool. */
    public ThresholdWatch watch(List<Threshold> thresholds) {
        ThresholdWatch watch = ask(() -> new ThresholdGauges(connection, thresholds));
        return () -> ask(watch::poll);
    }

    /** Runs a diagnostic command as {@code jcmd} would, and returns its lines. {@code help} lists the commands. */
    public List<String> execute(String command) {
        return ask(() -> management.settings().execute(command));
    }

    private synchronized <T> T ask(Supplier<T> question) {
        return connection.checked(question);
    }

    private void tell(Runnable order) {
        ask(() -> {
            order.run();
            return true;
        });
    }

    @Override
    public synchronized void close() {
        connection.close();
    }
}
