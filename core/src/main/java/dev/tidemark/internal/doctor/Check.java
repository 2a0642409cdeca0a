package dev.tidemark.internal.doctor;

import org.jspecify.annotations.Nullable;

/**
 * Whether one way into a process is open.
 *
 * @param name its name in the output, which must not change between releases
 * @param gives the commands and figures that need it
 * @param obstacle why it is closed, and what would open it; absent if it works
 */
public record Check(String name, String gives, @Nullable Obstacle obstacle) {
    public record Obstacle(String reason, String remedy) {}
}
