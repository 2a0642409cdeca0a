package dev.tidemark.internal.base;

import dev.tidemark.TidemarkException;

/** A failure that the user can act on. Its message is one line: the cause, then the next step. */
public final class Problem extends TidemarkException {
    private static final long serialVersionUID = 1;

    public Problem(String cause, String nextStep) {
        this(Reason.REFUSED, cause, nextStep);
    }

    public static Problem interrupted() {
        return new Problem(Reason.INTERRUPTED, "the call was interrupted", "make it again");
    }

    public Problem(Reason reason, String cause, String nextStep) {
        super(reason, cause + "; " + nextStep);
    }

    /** The same failure, of a file that the user knows under another name. */
    public Problem naming(String copy, String given) {
        String[] parts = String.valueOf(getMessage()).replace(copy, given).split("; ", 2);
        return new Problem(reason(), parts[0], parts[parts.length - 1]);
    }
}
