package dev.tidemark.cli.result;

import dev.tidemark.cli.common.Figures;
import dev.tidemark.cli.common.Style;
import dev.tidemark.cli.json.Json;
import dev.tidemark.internal.base.Identity;
import dev.tidemark.internal.doctor.Check;
import java.util.ArrayList;
import java.util.List;

/** What works on a target, and what would open the rest. */
public final class DoctorOutput {
    private static final int NAME_WIDTH = 10;

    private DoctorOutput() {}

    public static Result of(Identity process, List<Check> checks) {
        return new Result(
                style -> lines(process, checks, style),
                json -> json.put("name", process.name()).putAll("checks", checks, DoctorOutput::check));
    }

    private static Json check(Check check) {
        Check.Obstacle obstacle = check.obstacle();
        Json json = new Json()
                .put("name", check.name())
                .put("works", obstacle == null)
                .put("gives", check.gives());
        return obstacle == null ? json : json.put("reason", obstacle.reason()).put("remedy", obstacle.remedy());
    }

    private static List<String> lines(Identity process, List<Check> checks, Style style) {
        List<String> lines =
                new ArrayList<>(List.of(Figures.title(style, process.name(), process.pid(), null, null), ""));
        for (Check check : checks) {
            Check.Obstacle obstacle = check.obstacle();
            List<String> first = style.wrap(
                    "     " + check.name()
                            + " ".repeat(NAME_WIDTH - check.name().length()),
                    check.gives());
            lines.add((obstacle == null ? style.paint(Style.GREEN, "yes") : style.paint(Style.YELLOW, "no "))
                    + first.get(0).substring(3));
            lines.addAll(first.subList(1, first.size()));
            if (obstacle != null) {
                lines.addAll(style.wrap("       Why:    ", Style.plain(obstacle.reason())));
                lines.addAll(style.wrap("       Fix:    ", Style.plain(obstacle.remedy())));
            }
        }
        return lines;
    }
}
