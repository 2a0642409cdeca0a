package dev.tidemark.internal.sources.compare;

import static dev.tidemark.internal.base.Sizes.MIB;

import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.StackTotal;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.evidence.Account;
import dev.tidemark.internal.evidence.AccountPeak;
import dev.tidemark.internal.evidence.Census;
import dev.tidemark.internal.evidence.Finding;
import dev.tidemark.internal.evidence.Meter;
import dev.tidemark.internal.evidence.Series;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.ledger.Kind;
import dev.tidemark.internal.sources.compare.Change.Group;
import dev.tidemark.internal.sources.compare.Change.Level;
import dev.tidemark.internal.tracker.Frame;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The accounts of one run, under names that stay the same from one build of a program to the next. */
final class Levels {
    private static final long SHORTEST_HALF_MILLIS = 1_000;
    /** Less than this is chance, which a short run would turn into a large rate. */
    private static final long LEAST_RISE = 4 * MIB;

    private static final String SEPARATOR = Finding.PATH_SEPARATOR;

    record Named(Group group, String label, Level level) {}

    private final Run run;
    private final Map<String, Named> accounts = new LinkedHashMap<>();

    private Levels(Run run) {
        this.run = run;
    }

    /** By their ids. Unless both runs have malloc {@code divided} into in use and freed, it is one row. */
    static Map<String, Named> of(Run run, boolean divided) {
        Levels levels = new Levels(run);
        levels.addLedger(divided);
        levels.addNativeMemory();
        levels.addStacks();
        levels.addHolders();
        return levels.accounts;
    }

    private void add(Group group, String id, String label, Series bytes, @Nullable AccountPeak peak) {
        if (!bytes.isEmpty()) {
            Long highest = bytes.size() == 1 && peak == null
                    ? null
                    : Long.valueOf(Math.max(
                            peak == null ? 0 : peak.bytes(),
                            bytes.points().stream()
                                    .mapToLong(Series.Reading::value)
                                    .max()
                                    .orElse(0)));
            add(group, id, label, new Level(bytes.last(), highest, perHour(bytes)));
        }
    }

    private void add(Group group, String id, String label, Level level) {
        accounts.merge(
                id,
                new Named(group, label, level),
                (first, next) -> new Named(group, first.label(), first.level().plus(level)));
    }

    /** Everything grows while a program starts, and what comes and goes is no growth. So this is the rise of the floor in the later half. */
    private @Nullable Long perHour(Series bytes) {
        long half = (bytes.end() - bytes.start()) / 2;
        Series floor = bytes.floor();
        long from = bytes.between(bytes.start(), bytes.start() + half).end();
        long rise = floor.last() - floor.at(from);
        return !run.history().timed() || half < SHORTEST_HALF_MILLIS
                ? null
                : Long.valueOf(Sizes.share(
                        Math.abs(rise) < LEAST_RISE ? 0 : rise,
                        Duration.ofHours(1).toMillis(),
                        bytes.end() - from));
    }

    private void addLedger(boolean divided) {
        Account rss = run.evidence().rss();
        add(Group.TOTAL, rss.name(), "RSS", run.evidence().meter(Meter.RSS), rss.peak());
        for (Kind kind : Kind.values()) {
            Kind row = !divided && (kind == Kind.MALLOC_IN_USE || kind == Kind.MALLOC_RETAINED) ? Kind.MALLOC : kind;
            add(
                    Group.ROW,
                    rss.name() + SEPARATOR + row.id(),
                    row.label(),
                    run.evidence().rows().getOrDefault(kind, Series.UNKNOWN),
                    null);
        }
    }

    private void addNativeMemory() {
        run.evidence().rss().all().forEach(account -> {
            if (account.type() == Account.Type.LIBRARY) {
                add(Group.OWNER, library(account.name()), account.name(), account.bytes(), account.peak());
            } else if (account.type() == Account.Type.JVM_CATEGORY) {
                add(
                        Group.CATEGORY,
                        "nmt" + SEPARATOR + account.name(),
                        account.name(),
                        account.bytes(),
                        account.peak());
            }
        });
    }

    private static String library(String name) {
        return String.join(SEPARATOR, "rss", Account.NATIVE, name);
    }

    /** A change moves the lines of a file, so a stack is known by its method. */
    private void addStacks() {
        for (StackTotal stack : run.report().stacks()) {
            Frame line = stack.line();
            String place = line != null
                    ? line.name()
                    : stack.ofJvm() ? "the JVM itself" : stack.frames().isEmpty() ? "" : "no frame of the program";
            String id = String.join(SEPARATOR, library(stack.library()), stack.api(), place);
            if (!place.isEmpty()) {
                add(
                        Group.STACK,
                        id,
                        line == null ? stack.api() + ", " + place : place + " (" + stack.api() + ")",
                        stack.course(),
                        stack.peak());
            }
        }
    }

    private void addHolders() {
        List<Census> censuses = run.evidence().censuses();
        add(
                Group.TOTAL,
                "heap",
                "live heap",
                series(
                        censuses.stream().filter(Census::isWhole).toList(),
                        holders -> holders.heap().live()),
                null);
        List<Census> walks = censuses.stream()
                .filter(census -> !census.holders().holders().isEmpty())
                .toList();
        Map<String, Holder> all = new LinkedHashMap<>();
        walks.forEach(walk -> walk.holders().holders().stream()
                .filter(holder -> !holder.traits().contains(Holder.Trait.REST))
                .forEach(holder -> all.put(id(holder), holder)));
        all.forEach((id, holder) -> add(
                Group.HOLDER,
                id,
                holder.path().stream().map(HolderPaths::name).collect(Collectors.joining(SEPARATOR))
                        + (holder.state() == Holder.State.REACHABLE ? "" : ": " + HolderPaths.name(holder.type())),
                series(
                        walks,
                        holders -> holders.holders().stream()
                                .filter(each -> id(each).equals(id))
                                .mapToLong(Holder::bytes)
                                .sum()),
                null));
    }

    private static String id(Holder holder) {
        return "heap" + SEPARATOR + String.join(SEPARATOR, holder.path())
                + (holder.state() == Holder.State.REACHABLE ? "" : ": " + holder.type());
    }

    private static Series series(List<Census> censuses, ToLongFunction<Holders> figure) {
        return new Series(censuses.stream()
                .map(census -> new Series.Reading(census.millis(), figure.applyAsLong(census.holders())))
                .toList());
    }
}
