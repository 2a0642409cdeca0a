package dev.tidemark.internal.linux;

import java.util.List;
import java.util.stream.Stream;

/** Reads a process's table of mounts. */
public final class Mounts {
    private Mounts() {}

    public record Mount(String type, List<String> options) {
        public Mount {
            options = List.copyOf(options);
        }

        public boolean inMemory() {
            return type.equals("tmpfs") || type.equals("ramfs");
        }

        public boolean remote() {
            return type.matches("nfs.*|cifs|smb.*|ceph|9p|fuse\\..*|lustre");
        }

        public boolean readOnly() {
            return options.contains("ro");
        }

        public boolean noExec() {
            return options.contains("noexec");
        }
    }

    /** Finds the mount that holds a path, as the process names it. Of several at one place, the last is on top. */
    public static Mount of(Proc process, String path) {
        int deepest = -1;
        Mount found = new Mount("", List.of());
        for (String mount : Proc.text(process.path("mounts")).split("\n")) {
            String[] fields = mount.split(" ");
            String point = fields.length < 4 ? "\0" : Cgroups.unescape(fields[1]);
            if (point.length() >= deepest && (point.equals("/") || (path + "/").startsWith(point + "/"))) {
                deepest = point.length();
                found = new Mount(fields[2], List.of(fields[3].split(",")));
            }
        }
        return found;
    }

    /** The places where a file system in memory is mounted, and can be written to. */
    static List<String> writableInMemory(Proc process) {
        return Stream.of(Proc.text(process.path("mounts")).split("\n"))
                .map(mount -> mount.split(" "))
                .filter(fields -> fields.length >= 4 && fields[2].equals("tmpfs") && fields[3].startsWith("rw"))
                .map(fields -> Cgroups.unescape(fields[1]))
                // Only such a name is a path in every locale.
                .filter(point -> point.matches("\\p{Print}+"))
                .toList();
    }
}
