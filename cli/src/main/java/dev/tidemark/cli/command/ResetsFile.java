package dev.tidemark.cli.command;

import dev.tidemark.cli.common.SavedFiles;
import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.management.Resets;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the baselines of {@code vm reset} from one command to the next, in a file for each process.
 *
 * <pre>
 * format=tidemark-resets   version=1
 * gc=MILLIS                collector.NAME=COUNT MILLIS
 * contention=MILLIS        count.ID=BLOCKED WAITED      time.ID=BLOCKED WAITED
 * </pre>
 */
public record ResetsFile(Path file) {
    private static final String MAGIC = "tidemark-resets";
    private static final String VERSION = "1";
    private static final int MAX_SIZE = 16 << 20;

    public Resets read() {
        if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            return Resets.NONE;
        }
        requireOwnFolder();
        try (InputStream in = Files.newInputStream(file)) {
            Properties saved = new Properties();
            saved.load(new ByteArrayInputStream(in.readNBytes(MAX_SIZE)));
            if (!MAGIC.equals(saved.getProperty("format")) || !VERSION.equals(saved.getProperty("version"))) {
                throw unreadable("it is of another format, or of a newer Tidemark");
            }
            return new Resets(
                    time(saved.getProperty("gc")),
                    pairs(saved, "collector.", name -> name),
                    time(saved.getProperty("contention")),
                    pairs(saved, "count.", Long::valueOf),
                    pairs(saved, "time.", Long::valueOf));
        } catch (IOException failure) {
            throw unreadable(SavedFiles.reason(failure));
        } catch (IllegalArgumentException | IndexOutOfBoundsException damaged) {
            throw unreadable("it is damaged");
        }
    }

    private Problem unreadable(String reason) {
        return new Problem(
                "cannot read the baselines in " + file + ": " + reason, "'tidemark vm PID reset --undo' drops them");
    }

    private static @Nullable Instant time(@Nullable String millis) {
        return millis == null ? null : Instant.ofEpochMilli(Long.parseLong(millis));
    }

    private static <K> Map<K, Resets.Pair> pairs(Properties saved, String prefix, Function<String, K> key) {
        Map<K, Resets.Pair> pairs = new HashMap<>();
        for (String name : saved.stringPropertyNames()) {
            if (name.startsWith(prefix)) {
                String[] figures = saved.getProperty(name, "").split(" ");
                pairs.put(
                        key.apply(name.substring(prefix.length())),
                        new Resets.Pair(Long.parseUnsignedLong(figures[0]), Long.parseUnsignedLong(figures[1])));
            }
        }
        return pairs;
    }

    public void write(Resets resets) {
        Properties saved = new Properties();
        saved.putAll(Map.of("format", MAGIC, "version", VERSION));
        Optional.ofNullable(resets.gcSince()).ifPresent(time -> saved.put("gc", String.valueOf(time.toEpochMilli())));
        Optional.ofNullable(resets.contentionSince())
                .ifPresent(time -> saved.put("contention", String.valueOf(time.toEpochMilli())));
        Map.of("collector.", resets.collectors(), "count.", resets.counts(), "time.", resets.times())
                .forEach((prefix, pairs) ->
                        pairs.forEach((key, pair) -> saved.put(prefix + key, pair.first() + " " + pair.second())));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            saved.store(bytes, null);
            Files.createDirectories(
                    folder(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (IOException failure) {
            throw unusableFolder(SavedFiles.reason(failure));
        }
        requireOwnFolder();
        SavedFiles.write(file, ByteBuffer.wrap(bytes.toByteArray()), true);
    }

    public void delete() {
        try {
            if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
                requireOwnFolder();
                Files.delete(file);
            }
        } catch (IOException failure) {
            throw unusableFolder(SavedFiles.reason(failure));
        }
    }

    private Path folder() {
        return Objects.requireNonNull(file.toAbsolutePath().getParent());
    }

    /** In {@code /tmp}, anyone could have made a folder of that name first. */
    private void requireOwnFolder() {
        try {
            if (!Files.isDirectory(folder(), LinkOption.NOFOLLOW_LINKS)
                    || !Files.getOwner(folder()).equals(Files.getOwner(Path.of("/proc/self")))) {
                throw unusableFolder("it is a link, or another user's");
            }
        } catch (IOException failure) {
            throw unusableFolder(SavedFiles.reason(failure));
        }
    }

    private Problem unusableFolder(String reason) {
        return new Problem(
                "cannot keep baselines in " + folder() + ": " + reason, "set XDG_STATE_HOME to a folder of your own");
    }
}
