package dev.tidemark.agent.trace.hit;

import dev.tidemark.agent.trace.buffer.Caller;
import dev.tidemark.agent.trace.buffer.Callers;
import dev.tidemark.internal.tracing.BuiltIn;
import dev.tidemark.internal.tracing.options.Action;

/** Runs what triggers ask for, on the thread that set them off. */
public final class TriggerActions {
    private static final Action[] ALL = Action.values();

    /** The status of a process that SIGABRT ended. */
    private static final int ABORTED = 134;

    private TriggerActions() {}

    public static void run(Action action) {
        Callers.untraced(() -> {
            run(action, Callers.current(), 0, "the program");
            return action;
        });
    }

    public static void before(int due, Caller caller) {
        run(due, true, caller, 0, "");
    }

    /** {@code bits} are the destinations of the tracepoint that is the {@code cause}. */
    public static void after(int due, Caller caller, int bits, String cause) {
        run(due, false, caller, bits, cause);
    }

    private static void run(int due, boolean first, Caller caller, int bits, String cause) {
        for (int i = 0; due != 0 && i < ALL.length; i++) {
            if ((due & Armed.bit(ALL[i])) != 0 && ALL[i].comesFirst() == first) {
                run(ALL[i], caller, bits, cause);
            }
        }
    }

    private static void run(Action action, Caller caller, int bits, String cause) {
        InForce now = Hits.inForceFor(caller);
        switch (action) {
            case RESUME, SUSPEND -> Hits.suspended = action == Action.SUSPEND;
            case RESUMETHIS -> caller.suspensions--;
            case SUSPENDTHIS -> caller.suspensions++;
            case JSTACKTRACE ->
                logStack(caller, (bits & Hits.SHOWN) == 0 ? Hits.PRINT : bits & Hits.SHOWN, now.stackDepth());
            case SLEEP -> sleep(now.sleepMillis(), cause);
            case ABORT -> {
                Printer.say("aborting, as the trigger on " + cause + " asks");
                Runtime.getRuntime().halt(ABORTED);
            }
            default -> Dumps.take(action, now, caller, cause);
        }
    }

    public static void logStack(Caller caller, int bits, long most) {
        Hits.log(Tracepoints.of(BuiltIn.STACK), caller, bits);
        int number = 0;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            boolean ours = frame.getClassName().startsWith(Callers.OUR_PACKAGE)
                    || frame.getClassName().startsWith("sun.instrument.");
            if (!ours && number < most) {
                String place = frame.isNativeMethod()
                        ? "Native Method"
                        : frame.getFileName() == null
                                ? "Unknown Source"
                                : frame.getFileName() + (frame.getLineNumber() < 0 ? "" : ":" + frame.getLineNumber());
                Tracepoint.load(
                        caller, ++number, frame.getClassName() + "." + frame.getMethodName() + " (" + place + ")");
                Hits.log(Tracepoints.of(BuiltIn.FRAME), caller, bits);
            }
        }
    }

    /** Sleeps in slices, so that switching the tracing off lets the thread go. */
    private static void sleep(long millis, String cause) {
        Printer.say("the thread \"" + Thread.currentThread().getName() + "\" sleeps for " + millis
                + " ms, as the trigger on " + cause + " asks");
        long end = System.nanoTime() + millis * 1_000_000;
        try {
            for (long left = millis;
                    left > 0 && !Hits.inForce.setup().isOff();
                    left = (end - System.nanoTime() + 999_999) / 1_000_000) {
                Thread.sleep(Math.min(left, 100));
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
