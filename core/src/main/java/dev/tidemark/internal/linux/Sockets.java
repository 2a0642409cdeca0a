package dev.tidemark.internal.linux;

import java.util.HashSet;
import java.util.Iterator;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads which TCP ports a process listens on. */
public final class Sockets {
    private static final String LISTENING = "0A";

    private Sockets() {}

    /** Whether the process itself, and no other, has a socket that listens on this port. */
    public static boolean listens(Proc process, int port) {
        String suffix = String.format(Locale.ROOT, ":%04X", port);
        // The kernel lists the listening sockets first, so the cap on a file's size loses none.
        Set<String> sockets = Stream.of("net/tcp", "net/tcp6")
                .flatMap(table -> Proc.text(process.path(table)).lines())
                .filter(line -> line.contains(suffix))
                .map(line -> line.strip().split(" +"))
                .filter(fields -> fields.length > 9 && fields[1].endsWith(suffix) && fields[3].equals(LISTENING))
                .map(fields -> "socket:[" + fields[9] + "]")
                .collect(Collectors.toCollection(HashSet::new));
        boolean any = !sockets.isEmpty();
        for (Iterator<Integer> open = Proc.ids(process.path("fd")).iterator(); open.hasNext() && !sockets.isEmpty(); ) {
            sockets.remove(Proc.link(process.path("fd/" + open.next())));
        }
        return any && sockets.isEmpty();
    }
}
