package dev.tidemark.internal.diagnosis;

import dev.tidemark.internal.diagnosis.rules.Death;
import dev.tidemark.internal.diagnosis.wording.DeathWording;
import dev.tidemark.internal.evidence.Evidence;
import java.util.List;

/** How a process died, in words. The details say how that is known, what came before, and what to do to be sure. */
public record DeathSummary(Death death, String summary, List<String> details) {
    public DeathSummary {
        details = List.copyOf(details);
    }

    static DeathSummary of(Evidence evidence, Death death) {
        DeathWording wording = new DeathWording(evidence, death);
        return new DeathSummary(death, wording.summary(), wording.details());
    }
}
