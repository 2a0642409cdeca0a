package dev.tidemark;

/** A call that could not be answered. Its message is one line: the cause, then the next step. */
public class TidemarkException extends RuntimeException {
    private static final long serialVersionUID = 1;

    protected TidemarkException(String message) {
        super(message);
    }
}
