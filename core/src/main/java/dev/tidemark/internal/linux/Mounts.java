package dev.tidemark.internal.linux;

import java.util.List;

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
}
