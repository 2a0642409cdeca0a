package dev.tidemark.internal.diagnosis.wording;

import dev.tidemark.internal.base.Names;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.holders.Holder;
import dev.tidemark.internal.holders.Holders;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Short text for who holds memory, as in {@code Shop.receipts → ArrayList: 600 GZIPOutputStream}. */
public final class HolderPaths {
    /** A path that is longer than this loses steps in a sentence. */
    private static final int USUAL_WIDTH = 100;

    /** Names come from the target, so one can be of any length. */
    private static final int MAX_NAME = 70;

    private static final String ARROW = " → ";
    private static final String GAP = "…";

    private HolderPaths() {}

    /** A class or a field without its package. A phrase and a C++ type stay as they are. */
    public static String name(String step) {
        String name = Names.plain(
                step.contains(" ") ? step : HolderPlace.PACKAGE.matcher(step).replaceFirst(""));
        int length = name.codePointCount(0, name.length());
        return length <= MAX_NAME
                ? name
                : name.substring(0, name.offsetByCodePoints(0, MAX_NAME / 2))
                        + GAP
                        + name.substring(name.offsetByCodePoints(0, length - MAX_NAME / 2 + 1));
    }

    public static String path(List<String> steps) {
        return path(steps, USUAL_WIDTH);
    }

    /**
     * Leaves steps out until the path fits the width, or only those that tell most are left: the root, the last two, and the
     * first and last in the user's own classes.
     */
    private static String path(List<String> steps, int width) {
        List<String> names = steps.stream().map(HolderPaths::name).collect(Collectors.toCollection(ArrayList::new));
        String text = String.join(ARROW, names);
        for (int step : leastTellingFirst(steps)) {
            if (text.length() <= width) {
                break;
            }
            names.set(step, GAP);
            text = IntStream.range(0, names.size())
                    .filter(i -> i == 0
                            || !names.get(i).equals(GAP)
                            || !names.get(i - 1).equals(GAP))
                    .mapToObj(names::get)
                    .collect(Collectors.joining(ARROW));
        }
        return text;
    }

    private static List<Integer> leastTellingFirst(List<String> steps) {
        Map<Boolean, List<Integer>> byOwn = IntStream.range(1, steps.size() - 2)
                .boxed()
                .collect(Collectors.partitioningBy(i -> HolderPlace.isOwn(steps.get(i))));
        List<Integer> order = new ArrayList<>(byOwn.getOrDefault(false, List.of()));
        List<Integer> own = byOwn.getOrDefault(true, List.of());
        if (own.size() > 2) {
            order.addAll(own.subList(1, own.size() - 1));
        }
        return order;
    }

    /** What a pile is full of, as in {@code 600 GZIPOutputStream}; empty if that is not known. */
    public static String contents(String type, long count) {
        String name = count == 1
                ? name(type).replaceFirst("^((native )?block|live thread|smaller holder)s\\b", "$1")
                : name(type);
        return type.isEmpty() ? "" : (count > 0 ? Sizes.count(count) + " " : "") + name;
    }

    public static String of(Holder holder) {
        return of(holder.path(), contents(holder.type(), holder.count()), USUAL_WIDTH);
    }

    /** The path and then the contents, within the width if steps can be left out for that. */
    public static String of(List<String> path, String contents, int width) {
        return joined(path(path, width - contents.length() - 2), contents);
    }

    /** The same with every step, and with the packages. */
    public static String whole(List<String> path, String contents) {
        return joined(Names.plain(String.join(ARROW, path)), contents);
    }

    private static String joined(String path, String contents) {
        return path.isEmpty() || contents.isEmpty() ? path + contents : path + ": " + contents;
    }

    /** Any of these texts, for a terminal or a pipe that may not take UTF-8. */
    public static String ascii(String text) {
        return text.replace("→", "->").replace(GAP, "...");
    }

    /** Why a walk's figures are estimated. */
    public static String doubt(Holders.Doubt doubt) {
        return switch (doubt) {
            case MOVED ->
                "The collector may have moved objects during every walk, so a holder can be missing or too small.";
            case DAMAGED ->
                "Some references in its heap lead to no object, so what they held may be missing or look like garbage.";
            case OUTRUN ->
                "The program replaced memory faster than the walk could follow, so a holder can be missing or too small.";
            case OUT_OF_TIME -> "The walk ran out of time.";
            case INTERRUPTED -> "The walk was interrupted.";
            case OUT_OF_ROOM -> "Tidemark had no room to finish the walk.";
            case CUT_SHORT -> "The dump is cut short, so holders can be missing or too small.";
            case SWAPPED -> "Part of the memory is in swap, and was not read.";
        };
    }
}
