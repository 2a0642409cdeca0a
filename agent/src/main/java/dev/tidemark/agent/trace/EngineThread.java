package dev.tidemark.agent.trace;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.agent.trace.hit.Hits;
import dev.tidemark.agent.trace.hit.Tracepoint;
import dev.tidemark.agent.trace.hit.Tracepoints;
import dev.tidemark.internal.base.Deadline;
import dev.tidemark.internal.tracing.BuiltIn;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The engine's one thread: it polls what has no event, forgets threads that have ended, and ends the tracing when due. */
final class EngineThread implements Runnable {
    private static final long TICK_MILLIS = 100;
    private static final int TICKS_PER_SWEEP = 50;

    private final NativeWatch nativeMemory = new NativeWatch();
    private final Tracepoint unloading = Tracepoints.of(BuiltIn.CLASS_UNLOAD);
    private long unloaded = -1;
    private volatile boolean stopped;
    private volatile List<Long> thresholds = List.of();
    private volatile @Nullable Deadline end;

    EngineThread start() {
        Callers.startDaemon("tidemark-trace", this);
        return this;
    }

    void stop() {
        stopped = true;
    }

    void watch(List<Long> marks) {
        thresholds = marks;
    }

    Optional<Duration> timeLeft() {
        return Optional.ofNullable(end).map(due -> Duration.ofMillis(due.millisLeft()));
    }

    void endAfter(Duration time) {
        end = Deadline.after(time);
    }

    void neverEnd() {
        end = null;
    }

    @Override
    public void run() {
        for (int tick = 1; !stopped; tick++) {
            try {
                Thread.sleep(TICK_MILLIS);
                tick(tick);
            } catch (InterruptedException stray) {
                // Only stop() ends it.
            } catch (RuntimeException | LinkageError | VirtualMachineError failure) {
                Hits.failed(failure);
            }
        }
    }

    private void tick(int tick) {
        Deadline due = end;
        if (Hits.failure != null || (due != null && due.passed())) {
            Engine.end(this);
            return;
        }
        Caller caller = Callers.current();
        nativeMemory.tick(caller, thresholds);
        if (unloading.isOn()) {
            ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
            long now = classes.getUnloadedClassCount();
            if (unloaded >= 0 && now > unloaded) {
                unloading.hit(caller, now - unloaded, classes.getLoadedClassCount());
            }
            unloaded = now;
        }
        if (tick % TICKS_PER_SWEEP == 0) {
            Callers.sweep();
        }
    }
}
