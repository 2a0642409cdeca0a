package dev.tidemark.internal.model.trace;

/** What a document says of a component or group that its definitions do not. */
public record Mismatch(Fault fault, boolean group, String name, String detail) {
    public enum Fault {
        MISSING,
        MISSPELT,
        UNKNOWN,
        WRONG_OWNER
    }
}
