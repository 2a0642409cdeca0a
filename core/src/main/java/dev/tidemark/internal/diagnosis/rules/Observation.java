package dev.tidemark.internal.diagnosis.rules;

import java.util.List;

/**
 * What an account did, less whatever the judgements of its children have explained.
 *
 * @param bytes the trend of its bytes. Its growth is what outlived our collection, and replaced nothing older
 * @param count the same for its threads, classes, mappings or descriptors
 * @param held its bytes at the end
 * @param number its count at the end
 */
public record Observation(Identified account, Trend bytes, Trend count, long held, long number) {
    /** Takes off what other judgements explain. Growth that they explain for the most part is gone. */
    Observation less(List<Judgement> below) {
        long grown = 0;
        long added = 0;
        long bytesHeld = 0;
        long counted = 0;
        for (Judgement judgement : below) {
            Observation seen = judgement.seen();
            if (seen.account().type().isBesideRss() && !account.type().isBesideRss()) {
                continue;
            }
            grown += judgement.explainsGrowth() ? Math.max(seen.bytes().growth(), judgement.rawGrowth()) : 0;
            added += judgement.explainsGrowth() && seen.account().isCounted()
                    ? seen.account().account().count().growth()
                    : 0;
            bytesHeld += judgement.fact() == Judgement.Fact.PEAKED ? 0 : seen.held();
            counted += seen.account().isCounted() ? seen.number() : 0;
        }
        return new Observation(
                account,
                rest(bytes, grown, Thresholds.COARSE_GROWTH),
                rest(count, added, Thresholds.NEVER),
                Math.max(0, held - bytesHeld),
                Math.max(0, number - counted));
    }

    /** Samples and headers make the parts differ from the whole, so the rest has to be half of it, or a third and much. */
    private static Trend rest(Trend whole, long explained, long much) {
        long rest = whole.growth() - explained;
        return 2 * rest >= whole.growth() || (3 * rest >= whole.growth() && rest >= much)
                ? whole.withGrowth(rest)
                : Trend.flat(whole.until());
    }
}
