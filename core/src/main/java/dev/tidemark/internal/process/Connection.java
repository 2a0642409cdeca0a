package dev.tidemark.internal.process;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.linux.Cgroup;
import dev.tidemark.internal.linux.Cgroups;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.hotspot.Control;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import dev.tidemark.internal.runtime.jmx.AgentBeans;
import dev.tidemark.internal.runtime.jmx.Beans;
import dev.tidemark.internal.runtime.jmx.ServerBeans;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A process that is asked more than once. Each source is opened when it is first needed. Only one thread at a time may
 * use a connection.
 */
public final class Connection implements AutoCloseable {
    /** Starting the JMX agent adds less than half of this to a JVM. */
    private static final long ROOM_FOR_AGENT = 64 * MIB;

    private static final long HEAP_FOR_AGENT = 10 * MIB;
    private static final long METASPACE_FOR_AGENT = 12 * MIB;

    private static final Duration BETWEEN_OPENINGS = Duration.ofSeconds(1);

    private final Proc process;
    private final Permits permits;
    private final Set<String> notes = new LinkedHashSet<>();
    private final Optional<Path> cgroupFolder;
    private @Nullable Target target;
    private @Nullable Control control;
    private @Nullable Problem notOpen;
    private @Nullable Deadline reopening = Deadline.now();
    private @Nullable Beans beans;
    private boolean closed;

    public Connection(Proc process, Permits permits) {
        this.process = process;
        this.permits = permits;
        this.cgroupFolder = Cgroups.locate(process, permits.look().cgroup());
    }

    public Proc process() {
        return process;
    }

    public Permits permits() {
        return permits;
    }

    /**
     * Runs a question, and turns an ended process, an interrupt or an answer of the wrong type into a {@link Problem}.
     */
    public <T> T checked(Supplier<T> question) {
        if (closed) {
            throw new IllegalStateException("the connection to pid " + process.pid() + " is closed");
        } else if (!process.alive()) {
            throw process.ended();
        }
        requireUninterrupted();
        try {
            T answer = question.get();
            requireUninterrupted();
            return answer;
        } catch (ClassCastException foreign) {
            throw process.unanswered("its answer is not one that a JDK gives");
        } catch (RuntimeException failure) {
            requireUninterrupted();
            throw failure;
        }
    }

    /** An interrupt closes the channel that is being read, which from then on gives zeros. */
    private void requireUninterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            closeTarget();
            reopening = Deadline.now();
            throw Problem.interrupted();
        }
    }

    public Identity identity() {
        return new Identity(process.pid(), Jvms.name(process), process.started());
    }

    /** Says what was out of reach so far, and for each what would open it. */
    public List<String> notes() {
        return List.copyOf(notes);
    }

    public void note(String text) {
        notes.add(text);
    }

    /** Removes a note that no longer holds. */
    public void retract(String text) {
        notes.remove(text);
    }

    public Optional<Cgroup> cgroup() {
        return cgroupFolder.flatMap(Cgroups::read);
    }

    /** The result is empty unless the process is a HotSpot JVM. One that is still starting is tried again later. */
    public Optional<Control> findControl() {
        if (reopening != null && reopening.passed()) {
            open();
            boolean settled = control != null
                    && control.version() != null
                    && !control.counters().starting();
            // Only a young process can still turn out to be a JVM.
            boolean young = ProcessHandle.of(process.pid())
                    .flatMap(handle -> handle.info().startInstant())
                    .filter(start -> start.plusSeconds(60).isAfter(Instant.now()))
                    .isPresent();
            reopening = settled || !young ? null : Deadline.after(BETWEEN_OPENINGS);
        }
        return Optional.ofNullable(control);
    }

    private void open() {
        closeTarget();
        try {
            target = Target.withoutSizes(process, permits.look().readMemory());
            control = target.hotSpot(permits.look().attach())
                    .map(HotSpot::control)
                    .orElse(null);
            notOpen = null;
        } catch (Problem problem) {
            notOpen = problem;
        }
    }

    /** NMT's summary, if it is a JVM that has NMT on. */
    public Optional<Breakdown> nmt() {
        return findControl()
                .filter(Control::tracksNativeMemory)
                .flatMap(Control::nmt)
                .map(Breakdown::of);
    }

    public Control control() {
        return findControl().orElseThrow(this::whyNoControl);
    }

    public Problem whyNoControl() {
        return notOpen != null
                ? notOpen
                : new Problem(
                        "pid " + process.pid() + " is not a HotSpot JVM",
                        Jvms.pointerBelow(process)
                                .orElse("'tidemark ps' lists the JVMs; 'memory' and 'top' work on any process"));
    }

    /** Lets the reads of its memory reach what has been mapped since it was opened. */
    public void remap() {
        if (target != null) {
            target.remap();
        }
    }

    public Optional<Beans> openBeans() {
        return Optional.ofNullable(beans);
    }

    /** Returns the beans only if that does not start the JMX agent. */
    public Optional<Beans> runningBeans() {
        return beans != null || (obstacleToJmx().isEmpty() && agentRuns()) ? Optional.of(beans()) : Optional.empty();
    }

    public boolean agentRuns() {
        return process.isSelf() || control().agentAddress().isPresent();
    }

    /** Whether the agent runs or could be started. */
    public boolean jmxInReach() {
        return obstacleToJmx().isEmpty() && (control().attachClosed().isEmpty() || agentRuns());
    }

    public Beans beans() {
        if (beans == null) {
            obstacleToJmx().ifPresent(problem -> {
                throw problem;
            });
            beans = process.isSelf()
                    ? new ServerBeans()
                    : new AgentBeans(process, control().agentAddress().orElseGet(this::startAgent));
        }
        return beans;
    }

    public Optional<Problem> obstacleToJmx() {
        if (!permits.jmx()) {
            return Optional.of(new Problem("this needs JMX, which was ruled out", "leave out --no-jmx"));
        }
        return process.inOtherNamespace("net")
                ? Optional.of(new Problem(
                        "this needs JMX, and pid " + process.pid() + " is in another network namespace",
                        "run it in that container or pod, or under 'nsenter -t " + process.pid() + " -n'"))
                : Optional.empty();
    }

    public void requireRoomForAgent() {
        requireRoom(cgroup().map(Cgroup::headroomWithSwap).orElse(null), ROOM_FOR_AGENT, "under its limit");
        requireRoom(control().counters().heapRoom(), HEAP_FOR_AGENT, "in its heap");
        requireRoom(control().metaspaceRoom(), METASPACE_FOR_AGENT, "under MaxMetaspaceSize");
    }

    private String startAgent() {
        requireRoomForAgent();
        String address = control().startAgent();
        note("This started the JVM's local JMX agent, which stays until the JVM ends.");
        return address;
    }

    private void requireRoom(@Nullable Long left, long needed, String where) {
        if (left != null && left < needed && !permits.force()) {
            throw new Problem(
                    "this needs JMX, and with " + Sizes.of(Math.max(0, left)) + " left " + where
                            + ", starting the agent could get pid " + process.pid() + " killed",
                    "add --force to start it anyway");
        }
    }

    private void closeTarget() {
        control = null;
        if (target != null) {
            target.close();
            target = null;
        }
    }

    @Override
    public void close() {
        closed = true;
        if (beans != null) {
            beans.close();
            beans = null;
        }
        closeTarget();
    }
}
