package dev.tidemark.cli.json;

import dev.tidemark.cli.common.ReplayAnswer;
import dev.tidemark.internal.replay.Candidate;
import dev.tidemark.internal.replay.Replay;
import dev.tidemark.internal.replay.plan.Recorded;
import dev.tidemark.internal.replay.trace.MallocTrace;

/** A replay as JSON. {@link ReplayBaseline} reads it back. */
public final class ReplayJson {
    private ReplayJson() {}

    public static String text(ReplayAnswer answer) {
        Replay replay = answer.replay();
        return Json.document()
                .put("recorded", recorded(replay))
                .put("settleMillis", replay.settle().toMillis())
                .put("repeats", replay.repeats())
                .putAll(
                        "allocators",
                        replay.trials(),
                        trial -> candidate(trial.candidate())
                                .put("nanos", trial.nanos().median())
                                .put("leastNanos", trial.nanos().least())
                                .put("mostNanos", trial.nanos().most())
                                .put("wallNanos", trial.wallNanos())
                                .put("peakResident", trial.peakResident())
                                .put("finalResident", trial.finalResident())
                                .put("waste", replay.waste(trial)))
                .putAll(
                        "failed",
                        replay.failures(),
                        failure -> candidate(failure.candidate())
                                .put("missing", !failure.candidate().missing().isEmpty())
                                .put("reason", failure.reason()))
                .put("recommendation", answer.advice().map(ReplayJson::advice).orElse(null))
                .put(
                        "changes",
                        answer.changes().isEmpty()
                                ? null
                                : answer.changes().stream()
                                        .map(ReplayJson::change)
                                        .toList())
                .put("notes", answer.notes())
                .text();
    }

    private static Json candidate(Candidate candidate) {

        return new Json().put("name", candidate.name()).put("environment", Json.of(candidate.environment()));
    }

    private static Json advice(Replay.Choice advice) {
        Replay.Trial trial = advice.trial();
        return new Json()
                .put("name", trial == null ? null : trial.name())
                .put("summary", trial == null ? "No real difference. " + advice.summary() : advice.summary())
                .put("environment", trial == null ? null : ReplayAnswer.environment(advice));
    }

    private static Json change(Replay.MeasureChange change) {
        return new Json()
                .put("name", change.allocator())
                .put("measure", change.measure())
                .put("before", change.before())
                .put("now", change.now())
                .put("regressed", change.regressed());
    }

    private static Json recorded(Replay replay) {
        Recorded recorded = replay.recorded();
        MallocTrace trace = recorded.trace();
        Recorded.Virtual virtual = recorded.virtual();
        long allocated = recorded.sum(Recorded.TypeSums::allocated);
        return new Json()
                .put("pid", trace.pid())
                .put("name", trace.name())
                .put("javaVersion", trace.javaVersion())
                .put("allocator", trace.allocator())
                .put("started", trace.started())
                .put("millis", trace.duration().toMillis())
                .put("fromStart", trace.fromStart())
                .put("end", trace.end())
                .put("fileBytes", trace.bytes())
                .put("samples", recorded.samples())
                .put("mallocs", recorded.mallocs())
                .put("reallocs", recorded.reallocs())
                .put("frees", recorded.frees())
                .put("unknownFrees", recorded.unknownFrees())
                .put(
                        "nanos",
                        replay.nanos().isEmpty()
                                ? null
                                : recorded.sum(type -> replay.nanos().getOrDefault(type.row(), 0L)))
                .put("requested", recorded.sum(Recorded.TypeSums::requested))
                .put("mallocOverhead", allocated - recorded.live())
                .put("nmtOverhead", recorded.sum(Recorded.TypeSums::headers))
                .put("allocated", allocated)
                .put("peak", recorded.peak())
                .putAll(
                        "types",
                        recorded.types(),
                        type -> new Json()
                                .put("name", type.name())
                                .put("nmt", type.nmt())
                                .put("samples", type.samples())
                                .put("objects", type.objects())
                                .put("requested", type.requested())
                                .put("nmtOverhead", type.headers())
                                .put("allocated", type.allocated())
                                .put("nanos", replay.nanos().get(type.row()))
                                .put("sizes", type.sizes()))
                .putAll(
                        "threads",
                        recorded.threads(),
                        thread -> new Json()
                                .put("name", thread.name())
                                .put("threads", thread.threads())
                                .put("mallocs", thread.mallocs())
                                .put("reallocs", thread.reallocs())
                                .put("frees", thread.frees()))
                .put(
                        "virtual",
                        new Json()
                                .put("peakReserved", virtual.peakReserved())
                                .put("peakCommitted", virtual.peakCommitted())
                                .putAll(
                                        "operations",
                                        virtual.steps(),
                                        step -> new Json()
                                                .put("name", step.operation())
                                                .put("samples", step.samples())
                                                .put("bytes", step.bytes()))
                                .putAll(
                                        "owners",
                                        virtual.owners(),
                                        held -> new Json()
                                                .put("name", held.owner())
                                                .put("reserved", held.reserved())
                                                .put("committed", held.committed())));
    }
}
