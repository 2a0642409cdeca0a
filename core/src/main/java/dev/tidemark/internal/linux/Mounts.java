package dev.tidemark.internal.linux;

import java.nio.file.Path;

/** A process's file systems. */
public final class Mounts {
    private Mounts() {}

    /** Whether a file at this path, as the process names it, would be kept in memory. */
    public static boolean inMemory(Proc process, Path file) {
        int deepest = -1;
        boolean memory = false;
        for (String mount : Proc.text(process.path("mounts")).split("\n")) {
            String[] fields = mount.split(" ");
            String point = fields.length < 3 ? "" : Cgroups.unescape(fields[1]);
            if (point.length() >= deepest
                    && (point.equals("/") || file.toString().startsWith(point + "/"))) {
                deepest = point.length();
                memory = fields.length >= 3 && (fields[2].equals("tmpfs") || fields[2].equals("ramfs"));
            }
        }
        return memory;
    }
}
