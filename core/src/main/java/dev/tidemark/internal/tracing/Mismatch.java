package dev.tidemark.internal.tracing;

/** What a document says of a component or group that its definitions do not. */
public record Mismatch(Discrepancy fault, boolean group, String name, String detail) {
    public enum Discrepancy {
        MISSING,
        MISSPELT,
        UNKNOWN,
        WRONG_OWNER
    }
}
