package dev.tidemark.agent;

import dev.tidemark.internal.base.Basis;
import dev.tidemark.internal.runtime.Breakdown;
import dev.tidemark.internal.runtime.Category;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Counts the native memory of a pool or an off-heap library, with peaks, and puts it into JFR recordings under a name.
 *
 * <pre>{@code
 * static final MemoryCategory PAGES = MemoryCategory.named("Page cache");
 *
 * long address = unsafe.allocateMemory(size);
 * PAGES.allocated(size);
 * }</pre>
 *
 * <p>It only counts what it is told. All methods may be called from any thread, and throw {@link IllegalArgumentException}
 * for a negative size.
 */
public final class MemoryCategory {
    private static final int MAX_CATEGORIES = 200;
    private static final int MAX_NAME = 100;
    private static final Map<String, MemoryCategory> ALL = new LinkedHashMap<>();
    private static final Counters TOTAL = new Counters();

    /**
     * A category's bytes. Its blocks count as both reserved and committed. A peak adds that of the blocks to that of the
     * address space, which may have come at another time.
     *
     * @param count live blocks
     * @param countAtPeak live blocks when their bytes were highest
     */
    public record Totals(
            long reserved, long committed, long count, long peakReserved, long peakCommitted, long countAtPeak) {}

    private final String name;
    private final Counters counters = new Counters();

    private MemoryCategory(String name) {
        this.name = name;
    }

    /**
     * The one category of this name, which lasts as long as the JVM.
     *
     * @throws IllegalArgumentException if the name is blank or has over 100 characters, or there are 200 others
     */
    public static MemoryCategory named(String name) {
        TidemarkEvents.register();
        synchronized (ALL) {
            if (name.isBlank() || name.length() > MAX_NAME) {
                throw new IllegalArgumentException(
                        "a category's name has 1 to " + MAX_NAME + " characters; choose a short, fixed one");
            } else if (ALL.size() == MAX_CATEGORIES && !ALL.containsKey(name)) {
                throw new IllegalArgumentException(
                        "there are " + MAX_CATEGORIES + " categories already; name kinds of memory, not instances");
            }
            return ALL.computeIfAbsent(name, MemoryCategory::new);
        }
    }

    public String name() {
        return name;
    }

    /** One block was allocated. */
    public void allocated(long bytes) {
        addBlocks(checked(bytes), 1);
    }

    /** One block was freed. */
    public void freed(long bytes) {
        addBlocks(-checked(bytes), -1);
    }

    /** One block changed its size. The two sizes never count together. */
    public void reallocated(long oldBytes, long newBytes) {
        addBlocks(checked(newBytes) - checked(oldBytes), 0);
    }

    private void addBlocks(long bytes, int blocks) {
        counters.addBlocks(bytes, blocks);
        TOTAL.addBlocks(bytes, blocks);
    }

    /** Address space was reserved. */
    public void reserved(long bytes) {
        counters.addReserved(checked(bytes));
        TOTAL.addReserved(bytes);
    }

    /** Address space was given back. What was committed of it has to be {@link #uncommitted} too. */
    public void released(long bytes) {
        counters.addReserved(-checked(bytes));
        TOTAL.addReserved(-bytes);
    }

    /** Some of the reserved space was committed. */
    public void committed(long bytes) {
        counters.addCommitted(checked(bytes));
        TOTAL.addCommitted(bytes);
    }

    public void uncommitted(long bytes) {
        counters.addCommitted(-checked(bytes));
        TOTAL.addCommitted(-bytes);
    }

    public Totals usage() {
        return counters.read();
    }

    /** Returns the bytes of all categories together, which have a peak of their own. */
    public static Totals total() {
        return TOTAL.read();
    }

    private static long checked(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("a size cannot be " + bytes);
        }
        return bytes;
    }

    /** The result is empty while there is no category. */
    static Optional<Breakdown> breakdown() {
        List<Category> categories;
        synchronized (ALL) {
            categories = ALL.values().stream()
                    .map(each -> category(each.name, each.usage()))
                    .toList();
        }
        return Optional.of(new Breakdown(Breakdown.Origin.NAMED, category(Breakdown.TOTAL, total()), categories))
                .filter(all -> !categories.isEmpty());
    }

    private static Category category(String name, Totals usage) {
        return new Category(
                name,
                usage.reserved(),
                usage.committed(),
                usage.count(),
                new Category.Peak(
                        usage.peakReserved(), usage.peakCommitted(), usage.countAtPeak(), Basis.MEASURED, null));
    }
}
