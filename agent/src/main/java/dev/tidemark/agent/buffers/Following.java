package dev.tidemark.agent.buffers;

import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Starts to follow buffers, and gives Netty its own bytecode back once nobody watches, however the watch has ended. */
public final class Following {
    private static final long TICK_MILLIS = 200;

    private static @Nullable Class<?> holder;
    private static @Nullable Following running;

    private final Instrumentation instrumentation;
    private final BufferWeaver weaver = new BufferWeaver();
    private final long epoch;
    private final Samples samples;

    private Following(Instrumentation instrumentation, long epoch) {
        this.instrumentation = instrumentation;
        this.epoch = epoch;
        this.samples = new Samples(epoch);
    }

    /** A second watch shares the samples of the first. */
    public static synchronized void start(Instrumentation instrumentation) throws ReflectiveOperationException {
        long epoch = Tracker.epoch();
        if (running != null && running.epoch != epoch) {
            running.stop();
        }
        if (running == null && epoch != 0) {
            Following following = new Following(instrumentation, epoch);
            holder = holder == null ? Tracker.define(BufferWeaver.holder()) : holder;
            holder.getField(BufferWeaver.FIELD).set(null, following.samples);
            Thread thread = new Thread(following::follow, "tidemark-buffers");
            thread.setDaemon(true);
            thread.start();
            running = following;
            instrumentation.addTransformer(following.weaver, true);
            following.retransform();
        }
    }

    private void follow() {
        boolean goesOn = true;
        while (goesOn) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(TICK_MILLIS));
            synchronized (Following.class) {
                goesOn = equals(running) && Tracker.epoch() == epoch && samples.tick() && !Thread.interrupted();
                if (!goesOn && equals(running)) {
                    stop();
                }
            }
        }
    }

    private void stop() {
        running = null;
        samples.stop();
        instrumentation.removeTransformer(weaver);
        retransform();
    }

    private void retransform() {
        for (Class<?> type : instrumentation.getAllLoadedClasses()) {
            try {
                if (BufferWeaver.isBuffer(type.getName().replace('.', '/'))) {
                    instrumentation.retransformClasses(type);
                }
            } catch (UnmodifiableClassException | RuntimeException | LinkageError | InternalError refused) {
                // The class stays as it is, and its buffers get no line.
            }
        }
    }
}
