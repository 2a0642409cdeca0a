package dev.tidemark.internal.model;

import dev.tidemark.TidemarkException;

/** A failure that the user can act on. Its message is one line: the cause, then the next step. */
public final class Problem extends TidemarkException {
    private static final long serialVersionUID = 1;

    public Problem(String cause, String nextStep) {
        super(cause + "; " + nextStep);
    }
}
