package dev.tidemark;

/** A call that could not be answered. Its message is one line: the cause, then the next step. Only Tidemark itself extends it. */
public class TidemarkException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** What a program needs to know to decide whether to try again. */
    public enum Reason {
        /** The process is gone, so no later call can succeed. */
        ENDED,
        /** It is stopped, hung or starting, or the way to it is closed. A later call may succeed. */
        NO_ANSWER,
        /** The calling thread was interrupted, and still is. */
        INTERRUPTED,
        /** The request itself cannot be met, as with an unknown flag. */
        REFUSED
    }

    private final Reason reason;

    protected TidemarkException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
