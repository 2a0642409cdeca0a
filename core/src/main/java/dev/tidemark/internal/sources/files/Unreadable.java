package dev.tidemark.internal.sources.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.tidemark.internal.base.Problem;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Says what a file is that cannot be read, and which command makes one that can. */
final class Unreadable {
    private static final int LOOKED_AT = 1 << 16;
    private static final String LOOK =
            "run 'tidemark memory PID' on the JVM, or give the output of 'cat /proc/PID/smaps'";
    private static final String POD = "give the output of 'kubectl describe pod NAME'";
    private static final String NMT = "run 'jcmd PID VM.native_memory summary', with no scale or with scale=KB";

    private record Kind(Pattern mark, String what, String nextStep) {
        Kind(String mark, String what, String nextStep) {
            this(Pattern.compile(mark, Pattern.MULTILINE), what, nextStep);
        }
    }

    /** These are matched against the first bytes, as Latin-1. */
    private static final List<Kind> BINARY = List.of(
            new Kind(
                    "\\A\\x28\\xb5\\x2f\\xfd",
                    "is packed with zstd",
                    "unpack it with 'zstd -d', or pipe 'zstdcat FILE' into 'tidemark report -'"),
            new Kind(
                    "\\A\\xfd7zXZ",
                    "is packed with xz",
                    "unpack it with 'xz -d', or pipe 'xzcat FILE' into 'tidemark report -'"),
            new Kind(
                    "\\A\\x04\\x22\\x4d\\x18",
                    "is packed with lz4",
                    "unpack it with 'lz4 -d', or pipe 'lz4cat FILE' into 'tidemark report -'"),
            new Kind(
                    "\\ABZh\\d1AY",
                    "is packed with bzip2",
                    "unpack it with 'bzip2 -d', or pipe 'bzcat FILE' into 'tidemark report -'"),
            new Kind("\\APK\\x03\\x04", "is a zip archive", "unpack it with 'unzip', and give the files in it"),
            new Kind("(?s)\\A.{257}ustar", "is a tar archive", "unpack it with 'tar xf', and give the files in it"),
            new Kind("\\A\\x1f\\x8b", "is gzipped twice", "unpack it once with 'gunzip'"),
            new Kind("\\ALPKSHHRH", "is a binary journal", "give the output of 'journalctl -k --file FILE'"),
            new Kind(
                    "\\A(?:\\xff\\xfe|\\xfe\\xff)",
                    "is text in UTF-16, as PowerShell saves it",
                    "convert it with 'iconv -f UTF-16 -t UTF-8'"),
            new Kind(
                    "\\A\\x7fELF",
                    "is a program or a library, and no core",
                    "give a core from 'gcore PID' or from 'coredumpctl dump -o core'"),
            new Kind(
                    "\\A(?:%PDF|GIF8|\\x89PNG|\\xff\\xd8\\xff)",
                    "is a picture", "give the text behind it, or for a graph of jeprof's its heap file"));

    private static final List<Kind> TEXT = List.of(
            new Kind(
                    "(?:Native memory|Detail) tracking is not enabled",
                    "has no report, only the JVM's answer that tracking is not enabled",
                    "start it with -XX:NativeMemoryTracking=summary or detail, or use 'tidemark memory PID', which needs neither"),
            new Kind(
                    "Incorrect scale value: |No (?:detail )?baseline for comparison|Baseline (?:succeeded|taken)|Native memory tracking has been shutdown",
                    "has no report, only the JVM's answer to another command of NMT",
                    NMT),
            new Kind(
                    " invoked oom-killer|Memory cgroup stats for ",
                    "has the start of the kernel's report of an OOM kill, but not the line with 'Killed process'",
                    "give the output of 'dmesg -T' or 'journalctl -k' whole"),
            new Kind(
                    "^\\[ *\\d+\\.\\d{6}] | kernel: ",
                    "is a kernel's log with no OOM kill in it",
                    "take it on the node where the pod ran, with 'journalctl -k --since yesterday', or " + POD),
            new Kind(
                    "^Full thread dump |java\\.lang\\.Thread\\.State: ",
                    "is a thread dump, which says nothing of memory",
                    LOOK),
            new Kind(
                    "java\\.lang\\.OutOfMemoryError",
                    "is a log with an OutOfMemoryError, which does not say who held the memory",
                    "start the JVM with -XX:+HeapDumpOnOutOfMemoryError and give the dump, or start it under 'tidemark run'"),
            new Kind(
                    "^NAME\\s+(?:READY|CPU)|^LAST SEEN\\s|\"?kind\"?: \"?(?:Pod|Deployment|List)",
                    "is from kubectl, but has no container's status",
                    POD),
            new Kind(
                    "MEM USAGE / LIMIT|^CONTAINER ID",
                    "is a table of Docker's",
                    "give the output of 'docker inspect NAME'"),
            new Kind(
                    "^MemTotal:|^Mem: |^(?:[KMG]iB )?Mem ?:|%MEM\\b",
                    "has totals of the machine or of its processes", LOOK),
            new Kind(
                    "^oom_kill \\d|\\A\\s*(?:\\d+|max)\\s*\\z",
                    "has only a counter of a cgroup",
                    "give the output of 'grep . /sys/fs/cgroup/memory.*' from the container"),
            new Kind(
                    "Begin jemalloc statistics|^Arena 0:",
                    "has an allocator's statistics",
                    "run 'tidemark memory PID', or give a heap file of jemalloc's or the output of 'jcmd PID System.native_heap_info'"),
            new Kind(
                    "^heap profile: ",
                    "is a heap profile of gperftools",
                    "run 'tidemark leaks PID', or give the output of 'pprof --text'"),
            new Kind(
                    "garbage-first heap|PSYoungGen|def new generation|^ *S0C? +S1C? ",
                    "has only the sizes of the Java heap",
                    "run 'tidemark holders PID', or give a GC log or a heap dump"),
            new Kind(
                    "(?i)<!doctype html|<svg ",
                    "is a page or a drawing",
                    "give the file that it was made of, such as the JFR recording or jemalloc's heap file"),
            new Kind(
                    "^[^ ;]+;[^ ;]+;.* \\d+$",
                    "has collapsed stacks",
                    "give the recording itself, from 'asprof --nativemem 1m -f app.jfr PID'"));

    private Unreadable() {}

    static Optional<Problem> binary(Path file, ByteBuffer start) {
        return first(BINARY, file, ISO_8859_1.decode(start).toString());
    }

    static Problem text(Path file, String text) {
        return first(TEXT, file, text.substring(0, Math.min(LOOKED_AT, text.length())))
                .orElse(
                        new Problem(
                                file + (text.isBlank() ? " is empty" : " is in no format that Tidemark knows"),
                                "after a kill, give the output of 'dmesg' or 'kubectl describe pod NAME'. Of a running JVM, 'tidemark memory PID --save FILE' makes one. 'tidemark report --help' lists all that it reads"));
    }

    private static Optional<Problem> first(List<Kind> kinds, Path file, String text) {
        return kinds.stream()
                .filter(kind -> kind.mark().matcher(text).find())
                .findFirst()
                .map(kind -> new Problem(file + " " + kind.what(), kind.nextStep()));
    }
}
