package dev.tidemark.cli.html;

import dev.tidemark.cli.common.HoldersAnswer;
import dev.tidemark.cli.common.Ids;
import dev.tidemark.cli.json.Json;
import dev.tidemark.cli.text.HolderRows;
import dev.tidemark.cli.text.HoldersHeadline;
import dev.tidemark.cli.text.Sheet;
import dev.tidemark.internal.base.Sizes;
import dev.tidemark.internal.diagnosis.Report;
import dev.tidemark.internal.diagnosis.catalogue.HolderPlace;
import dev.tidemark.internal.diagnosis.wording.HolderPaths;
import dev.tidemark.internal.holders.Holders;
import dev.tidemark.internal.sources.live.HoldersGrowth;
import dev.tidemark.internal.tracker.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answer of {@code holders} as a page, with its paths as a flame graph. */
final class HoldersPage {
    private static final int MOST_CLASSES = 40;
    private static final int PATH_WIDTH = 200;
    private static final Frame.Module NO_MODULE = new Frame.Module("", "");
    private static final HolderRows ROWS = new HolderRows(false, HolderRows.MOST);

    private HoldersPage() {}

    static Page of(HoldersAnswer answer) {
        Holders holders = answer.holders();
        Report report = answer.report();
        HoldersGrowth growth = answer.growth();
        Optional<Json> flames = flames(holders, growth).json();
        List<Page.Section> sections = new ArrayList<>();
        if (growth != null) {
            String title = "Change in " + Sizes.span(growth.span());
            sections.add(Page.Section.of(
                    "change",
                    "Change",
                    List.of(),
                    sheet(title, ROWS.of(growth), true, String.join(" ", HolderRows.cautions(growth)))));
        }
        sections.add(Page.Section.of(
                "holders",
                "Who holds it",
                flames.stream().map(drawn -> Flames.NAME).toList(),
                sheet(holders),
                keepers(holders)));
        sections.add(Page.Section.of("classes", "Classes", List.of(), classes(holders)));
        sections.removeIf(
                section -> section.drawings().isEmpty() && section.sheets().isEmpty());
        return new Page(
                HoldersHeadline.of(answer),
                Page.Lead.of(report),
                sections,
                List.of(),
                new Json()
                        .put("drawings", new Json().put(Flames.NAME, flames.orElse(null)))
                        .line());
    }

    static Sheet sheet(Holders holders) {
        return sheet("Held by", ROWS.of(holders), false, "");
    }

    static Flames flames(Holders holders, @Nullable HoldersGrowth growth) {
        Flames flames = new Flames("Blue is the state, green your own classes, orange all others.");
        view(
                flames,
                "All",
                "Heap and native memory.",
                branches(holders),
                branch -> branch.heap() + branch.outsideHeap());
        view(flames, "Heap", "Java objects.", branches(holders), Holders.Branch::heap);
        view(flames, "Native", "Malloc's blocks, and mappings.", branches(holders), Holders.Branch::outsideHeap);
        if (growth != null) {
            List<Holders.Branch> grown = growth.changes().stream()
                    .map(change -> new Holders.Branch(
                            change.holder().state(),
                            change.holder().path(),
                            change.heap(),
                            change.malloc() + change.mapped()))
                    .toList();
            view(
                    flames,
                    "Growth",
                    "What was gained since the snapshot.",
                    grown,
                    branch -> branch.heap() + branch.outsideHeap());
        }
        return flames;
    }

    /** A recording or a snapshot has only the rows, which then stand for the tree. */
    static List<Holders.Branch> branches(Holders holders) {
        return !holders.branches().isEmpty()
                ? holders.branches()
                : holders.holders().stream()
                        .map(holder -> new Holders.Branch(
                                holder.state(), holder.path(), holder.heap(), holder.malloc() + holder.mapped()))
                        .toList();
    }

    private static void view(
            Flames flames,
            String title,
            String about,
            List<Holders.Branch> branches,
            ToLongFunction<Holders.Branch> bytes) {
        flames.view(
                title,
                about,
                new Profile(branches.stream()
                        .map(branch -> new Profile.ProfileSample(frames(branch), bytes.applyAsLong(branch), 0, 0))
                        .toList()),
                Profile.ProfileSample::live);
    }

    /** The kind of a frame only chooses its colour. A package would fill a narrow one. */
    static List<Frame> frames(Holders.Branch branch) {
        return Stream.concat(Stream.of(branch.state().id()), branch.path().stream())
                .<Frame>map(step -> HolderPlace.isOwn(step)
                        ? new Frame.Java(HolderPaths.name(step), 0)
                        : new Frame.Native(HolderPaths.name(step), NO_MODULE, 0))
                .toList();
    }

    private static Sheet sheet(String title, List<HolderRows.Line> rows, boolean signed, String foot) {
        double most = Math.max(
                1, rows.stream().mapToLong(HolderRows.Line::bytes).max().orElse(0));
        List<Sheet.Line> lines = new ArrayList<>();
        for (HolderRows.Line row : rows) {
            lines.add(new Sheet.Line(
                    Sheet.Role.ITEM,
                    Math.max(0, row.bytes() / most),
                    ROWS.text(row.path(), row.contents(), PATH_WIDTH),
                    HolderRows.cell(row.heap(), signed),
                    HolderRows.cell(row.malloc(), signed),
                    row.mapped() == 0 ? "" : HolderRows.cell(row.mapped(), signed),
                    row.state().id()));
            row.remarks().forEach(remark -> lines.add(new Sheet.Line(Sheet.Role.PART, 0, remark, "", "", "", "")));
        }
        return new Sheet("lrrrr", List.of(title + ", in MiB", "heap", "native", "mapped", "state"), lines, foot);
    }

    private static Sheet keepers(Holders holders) {
        return new Sheet(
                "lrrr",
                List.of("Kept by", "count", "of", "state"),
                holders.keepers().stream()
                        .map(keeper -> new Sheet.Line(
                                Sheet.Role.ITEM,
                                0,
                                ROWS.text(keeper.path(), ROWS.name(keeper.type()), PATH_WIDTH),
                                Sizes.count(keeper.count()),
                                Ids.of(keeper.kept()).replace('-', ' '),
                                keeper.state().id()))
                        .toList(),
                "");
    }

    private static Sheet classes(Holders holders) {
        double live = Math.max(1, holders.heap().live());
        return new Sheet(
                "lrr",
                List.of("Reachable objects", "MiB", "objects"),
                holders.classes().stream()
                        .limit(MOST_CLASSES)
                        .map(total -> new Sheet.Line(
                                Sheet.Role.ITEM,
                                total.bytes() / live,
                                total.name().length() <= PATH_WIDTH ? total.name() : ROWS.name(total.name()),
                                Sizes.mib(total.bytes()),
                                Sizes.count(total.count())))
                        .toList(),
                "");
    }
}
