package dev.tidemark.internal.holders.walk;

import java.util.List;

/** What a pause shows of a thread that its memory does not. */
public record StoppedThread(long stackPointer, List<Long> registers) {
    public StoppedThread {
        registers = List.copyOf(registers);
    }
}
