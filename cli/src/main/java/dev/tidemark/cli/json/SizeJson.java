package dev.tidemark.cli.json;

import dev.tidemark.internal.diagnosis.SizeAdvice;
import dev.tidemark.internal.diagnosis.rules.Sizing;
import java.util.List;

/** The answer of {@code size} as JSON; {@code docs/json.md} lists the fields. */
public final class SizeJson {
    private SizeJson() {}

    public static String of(SizeAdvice advice) {
        Json json = Json.document();
        Sizing.Plan plan = advice.plan();
        if (plan != null) {
            json.put("limit", plan.limit())
                    .put("heap", new Json().put("live", plan.live()).put("max", plan.heap()))
                    .put("rest", plan.rest())
                    .putAll(
                            "parts",
                            List.copyOf(plan.parts().entrySet()),
                            part -> new Json().put("name", part.getKey()).put("bytes", part.getValue()));
        }
        return json.put("fits", plan != null && plan.fits())
                .put("flags", advice.flags())
                .put("basis", advice.basis())
                .put("seconds", advice.seen().toMillis() / 1000.0)
                .put("summary", advice.summary())
                .putAll("findings", advice.leaks(), ReportJson::finding)
                .put("notes", advice.notes())
                .text();
    }
}
