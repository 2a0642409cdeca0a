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
}
