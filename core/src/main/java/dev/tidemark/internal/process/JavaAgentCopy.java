package dev.tidemark.internal.process;

import dev.tidemark.internal.linux.ExitDelay;
import dev.tidemark.internal.linux.Folder;
import dev.tidemark.internal.linux.Proc;
import dev.tidemark.internal.runtime.hotspot.HotSpot;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A copy of the Java agent in a folder of a process's own, which it can read whatever its user and mounts. Closing deletes it. */
public final class JavaAgentCopy implements Closeable {
    private final Folder folder;
    private final List<String> made = new ArrayList<>();
    private String jar = "";

    /** What is done with the copy. */
    public interface Work<T> {
        T with(JavaAgentCopy copy) throws IOException;
    }

    private JavaAgentCopy(Folder folder) {
        this.folder = folder;
    }

    /** Whether loading the agent would slow virtual threads that are in use. The JVM never undoes that. */
    public static boolean slowsVirtualThreads(Proc process) {
        return process.threadNames().values().stream().anyMatch(name -> name.startsWith("Virtual"));
    }

    /** The result is empty if no folder takes the files. */
    public static <T> Optional<T> in(Proc process, Path agent, Work<T> work) {
        for (String place : Stream.concat(
                        Folder.find(process, "/tmp").stream(), TrackerLibraries.places(process).stream())
                .distinct()
                .toList()) {
            try (ExitDelay delay = new ExitDelay();
                    Folder folder = Folder.open(process, place);
                    JavaAgentCopy copy = new JavaAgentCopy(folder)) {
                // The JVM adds each new name to its class path for good, so the name stays the same unless it is taken.
                String usual = "tidemark-agent-" + process.ownPid() + "-" + process.started() + ".jar";
                boolean taken = Files.exists(process.inRoot(place).resolve(usual), LinkOption.NOFOLLOW_LINKS);
                copy.jar = copy.put(
                                taken ? "tidemark-agent-" + (System.nanoTime() & Long.MAX_VALUE) + ".jar" : usual,
                                Files.readAllBytes(agent))
                        .toString();
                return Optional.of(work.with(copy));
            } catch (IOException noRoom) {
                // The next folder may have some.
            }
        }
        return Optional.empty();
    }

    /** Writes a file beside the agent, and returns its path as the process sees it. */
    public Path put(String name, byte[] bytes) throws IOException {
        try (OutputStream out = Channels.newOutputStream(folder.create(name))) {
            made.add(name);
            out.write(bytes);
        }
        return folder.name().resolve(name);
    }

    /** The path of a file that the agent is to write, and that is deleted with the rest. */
    public Path expect(String name) {
        made.add(name);
        return folder.name().resolve(name);
    }

    /** Returns the lines of the JVM's answer. */
    public List<String> load(HotSpot jvm, String argument) {
        return jvm.actions().loadJavaAgent(jar + "=" + argument);
    }

    @Override
    public void close() throws IOException {
        for (String name : made) {
            folder.delete(name);
        }
    }
}
