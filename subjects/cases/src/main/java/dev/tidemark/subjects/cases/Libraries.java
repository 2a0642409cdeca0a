package dev.tidemark.subjects.cases;

import static dev.tidemark.subjects.cases.Case.applies;
import static dev.tidemark.subjects.cases.Case.folder;
import static java.util.Objects.requireNonNull;

import dev.tidemark.subjects.cases.Case.Request;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;

/** An application's own JNI libraries. Their sources are resources, which gcc compiles when a case starts. */
@SuppressWarnings("restricted")
final class Libraries {
    private Libraries() {}

    /** Each client unpacks the library under a new name, so the dynamic linker takes it for another library. */
    static Request copies() throws IOException, InterruptedException {
        byte[] packed = Files.readAllBytes(compile("cipher"));
        Path folder = folder();
        return number -> {
            if (number == 0 || !applies("once")) {
                Path copy = Files.write(Files.createTempFile(folder, "libcipher", ".so"), packed);
                System.load(copy.toString()); // Planted
            }
        };
    }

    static Request localReferences() throws IOException, InterruptedException {
        System.load(compile("events").toString());
        Semaphore batches = new Semaphore(0);
        Runnable loop = () -> dispatch(batches, applies("delete")); // Planted
        new Thread(loop, "events").start();
        return number -> batches.release();
    }

    /** The threads end, but the JVM is never told, so it keeps its record of each. */
    static Request attachedThreads() throws IOException, InterruptedException {
        System.load(compile("workers").toString());
        return number -> runJob(applies("detach")); // Planted
    }

    private static native void runJob(boolean detach);

    private static native void dispatch(Semaphore batches, boolean deleteReferences);

    private static Path compile(String name) throws IOException, InterruptedException {
        Path source = folder().resolve(name + ".c");
        try (InputStream in = requireNonNull(Libraries.class.getResourceAsStream(name + ".c"))) {
            Files.copy(in, source);
        }
        Path library = source.resolveSibling("lib" + name + ".so");
        String include = "-I" + System.getProperty("java.home") + "/include";
        Process compiler = new ProcessBuilder(
                        "gcc",
                        "-O2",
                        "-shared",
                        "-fPIC",
                        include,
                        include + "/linux",
                        "-o" + library,
                        source.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        if (compiler.waitFor() != 0) {
            throw new IOException("gcc could not compile " + source);
        }
        return library;
    }
}
