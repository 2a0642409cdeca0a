package dev.tidemark.internal.tracker;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How a recording came to its end. {@code code} is the exit status, as a shell gives it, where that is known. */
public record Ending(How how, @Nullable Integer code) {
    /** A signal's number is added to this. */
    public static final int SIGNALLED = 128;

    public enum How {
        /** The process ran on. */
        STOPPED,
        EXITED,
        KILLED,
        /** The process is gone, and nothing says how. */
        ENDED,
        /** The recorder itself did not finish. */
        CUT;

        public String id() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static String signalName(int signal) {
        return switch (signal) {
            case 1 -> "SIGHUP";
            case 2 -> "SIGINT";
            case 3 -> "SIGQUIT";
            case 4 -> "SIGILL";
            case 6 -> "SIGABRT";
            case 7 -> "SIGBUS";
            case 8 -> "SIGFPE";
            case 9 -> "SIGKILL";
            case 11 -> "SIGSEGV";
            case 15 -> "SIGTERM";
            default -> "signal " + signal;
        };
    }

    /** Linux has 64 signals. A higher status is the program's own, as from {@code System.exit(-1)}. */
    public static boolean isSignal(int code) {
        return code > SIGNALLED && code <= SIGNALLED + 64;
    }

    /**
     * Tells how a process that is gone has ended. A JVM that exits says so in the tracker's state, whatever its exit
     * status.
     */
    public static Ending of(Tracking.@Nullable Status state, @Nullable Integer code) {
        if (state == Tracking.Status.EXITED || (code != null && !isSignal(code))) {
            return new Ending(How.EXITED, code);
        }
        return new Ending(code != null || state == Tracking.Status.RUNNING ? How.KILLED : How.ENDED, code);
    }

    /** Tells the ending from a state's status, once it is known whether its process still runs. */
    public static Ending of(Tracking.Status state) {
        return new Ending(
                switch (state) {
                    case RUNNING, STOPPED -> How.STOPPED;
                    case EXITED -> How.EXITED;
                    case KILLED -> How.KILLED;
                },
                null);
    }

    /** Whether the last moment that was seen may be that of a kill. */
    public boolean abrupt() {
        return how == How.KILLED || how == How.ENDED;
    }
}
