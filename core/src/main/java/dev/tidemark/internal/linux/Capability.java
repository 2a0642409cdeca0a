package dev.tidemark.internal.linux;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The capabilities that root needs for a process of another user. A container's root has only those that it is given.
 */
public enum Capability {
    CHOWN(0),
    DAC_OVERRIDE(1),
    KILL(5),
    SYS_PTRACE(19);

    private final int bit;

    Capability(int bit) {
        this.bit = bit;
    }

    public boolean held() {
        List<String> effective = Proc.self().status().words("CapEff");
        return !effective.isEmpty() && (Long.parseUnsignedLong(effective.get(0), 16) >>> bit & 1) != 0;
    }

    /**
     * Names those of the needed capabilities that we lack. It is empty if we lack none, or the process is our own
     * user's.
     */
    public static Optional<String> lacking(Proc process, Capability... needed) {
        if (Proc.self().uid() == process.uid()) {
            return Optional.empty();
        }
        return Stream.of(needed)
                .filter(each -> !each.held())
                .map(Capability::name)
                .reduce((first, second) -> first + " and " + second);
    }
}
