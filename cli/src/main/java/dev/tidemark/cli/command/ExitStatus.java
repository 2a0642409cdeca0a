package dev.tidemark.cli.command;

/** The statuses, other than 0, with which a command exits. */
public final class ExitStatus {
    public static final int FAILED = 1;
    public static final int USAGE = 2;
    public static final int CONDITION_HELD = 3;

    private ExitStatus() {}
}
