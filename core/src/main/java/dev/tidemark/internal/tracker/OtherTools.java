package dev.tidemark.internal.tracker;

import java.util.ArrayList;
import java.util.List;

/**
 * The other tools that the tracker has found hooking malloc. Each is a list of names, or empty.
 *
 * @param beside those on top of whose hooks ours went
 * @param instead those that keep the calls which they have taken over
 */
public record OtherTools(String beside, String instead) {
    public static final OtherTools NONE = new OtherTools("", "");

    List<String> notes() {
        List<String> notes = new ArrayList<>();
        if (!beside.isEmpty()) {
            notes.add("The tracker met " + beside + ", which hooks malloc too, and passes each call on to it."
                    + " Calls in the moment after it came or went may have been missed.");
        }
        if (!instead.isEmpty()) {
            notes.add("The tracker met " + instead + ", which has taken over calls of malloc. Their blocks are missing,"
                    + " or lack their true owner. Stop that tool to have them counted.");
        }
        return notes;
    }
}
