package dev.tidemark.internal.tracing.options;

import dev.tidemark.internal.base.Problem;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.tracing.Component;
import dev.tidemark.internal.tracing.Mismatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Compares the Markdown tables of components and of groups with the definitions. A table is known by its heading. */
public final class DocCheck {
    private static final Pattern RULE = Pattern.compile("[\\s|:]*+-[-\\s|:]*+");
    private static final Pattern WORD = Pattern.compile("[\\w$-]++");
    private static final int MAX_NAMES = 5000;

    private final SortedSet<String> components = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final SortedMap<String, SortedSet<String>> groups = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private boolean listsComponents;
    private boolean listsGroups;

    private DocCheck() {}

    /** The result is empty if the document has no such table. */
    public static Optional<List<Mismatch>> of(String markdown, List<Component> defined) {
        DocCheck doc = new DocCheck();
        doc.read(markdown.replaceAll("(?s)<!--.*?(-->|\\z)", "").lines().toList());
        if (doc.components.size() + doc.groups.size() > MAX_NAMES) {
            throw new Problem(
                    "the document names over " + Sizes.count(MAX_NAMES) + " components and groups",
                    "give the page that has only their tables");
        }
        SortedMap<String, List<String>> owners = Component.owners(defined);
        List<Mismatch> found = new ArrayList<>();
        if (doc.listsComponents) {
            SortedSet<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
            defined.forEach(component -> names.add(component.name()));
            compare(false, doc.components, names, name -> "", found);
        }
        if (doc.listsGroups) {
            compare(
                    true,
                    doc.groups.keySet(),
                    owners.keySet(),
                    name -> "of " + String.join(", ", owners.getOrDefault(name, List.of())),
                    found);
            doc.groups.forEach((group, said) -> {
                List<String> real = owners.get(group);
                if (real != null && !(said.size() == real.size() && said.containsAll(real))) {
                    found.add(new Mismatch(
                            Mismatch.Discrepancy.WRONG_OWNER,
                            true,
                            group,
                            "is given to " + String.join(", ", said) + ", and belongs to " + String.join(", ", real)));
                }
            });
        }
        return Optional.of(found)
                .filter(any -> doc.listsComponents || doc.listsGroups)
                .map(List::copyOf);
    }

    private static void compare(
            boolean group, Set<String> said, Set<String> real, UnaryOperator<String> about, List<Mismatch> found) {
        List<String> missing = new ArrayList<>(
                real.stream().filter(name -> !said.contains(name)).toList());
        for (String name : said.stream().filter(name -> !real.contains(name)).toList()) {
            String meant = Spelling.nearest(name, missing);
            if (!meant.isEmpty() && Spelling.distance(name, meant) <= (name.length() < 8 ? 1 : 2)) {
                missing.remove(meant);
                found.add(new Mismatch(Mismatch.Discrepancy.MISSPELT, group, name, "should be " + meant));
            } else {
                found.add(new Mismatch(Mismatch.Discrepancy.UNKNOWN, group, name, "is in no definition"));
            }
        }
        missing.forEach(name -> found.add(new Mismatch(Mismatch.Discrepancy.MISSING, group, name, about.apply(name))));
    }

    private static List<String> cells(String line) {
        return List.of(line.strip().replaceFirst("^\\|", "").split("(?<!\\\\)\\|"));
    }

    private static int column(List<String> heading, String word) {
        return IntStream.range(0, heading.size())
                .filter(i -> heading.get(i)
                        .replaceAll("[*`_\\s]", "")
                        .toLowerCase(Locale.ROOT)
                        .startsWith(word))
                .findFirst()
                .orElse(-1);
    }

    private static List<String> names(List<String> cells, int column) {
        return column < 0 || column >= cells.size()
                ? List.of()
                : WORD.matcher(cells.get(column).replaceAll("<[^<>]{1,80}>|\\]\\([^()]{0,200}\\)|\\band\\b|__", " "))
                        .results()
                        .map(MatchResult::group)
                        .filter(name -> !name.matches("-+"))
                        .toList();
    }

    private void read(List<String> lines) {
        for (int at = 1; at < lines.size(); at++) {
            if (lines.get(at).contains("|") && RULE.matcher(lines.get(at)).matches()) {
                List<String> heading = cells(lines.get(at - 1));
                int component = column(heading, "component");
                int group = column(heading, "group");
                boolean ofGroups = group >= 0 && component >= 0;
                // With "Groups" in the plural, each row is a component.
                boolean ofComponents = component == 0 && (group < 0 || column(heading, "groups") >= 0);
                listsGroups |= ofGroups;
                listsComponents |= ofComponents;
                while (at + 1 < lines.size() && lines.get(at + 1).contains("|")) {
                    List<String> cells = cells(lines.get(++at));
                    components.addAll(ofComponents ? names(cells, component) : List.of());
                    for (String name : ofGroups ? names(cells, group) : List.<String>of()) {
                        groups.computeIfAbsent(name, key -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER))
                                .addAll(names(cells, component));
                    }
                }
            }
        }
    }
}
