package dev.tidemark.harness;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The JSON of one command, or a part of it. */
public record Look(JsonNode json) {
    public static Look at(Child child, Object... options) {
        return at(child.pid(), Map.of(), options);
    }

    public static Look at(long pid, Map<String, String> environment, Object... options) {
        return of(Run.tidemark(
                environment,
                Stream.concat(Stream.of("memory", pid, "--json"), Stream.of(options))
                        .toArray()));
    }

    /** The JSON of any command. */
    public static Look by(Object... arguments) {
        return of(Run.tidemark(
                Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray()));
    }

    public Look owner(String name) {
        return find("/owners", "name", name)
                .orElseThrow(() -> new AssertionError("no owner " + name + " in " + json.at("/owners")));
    }

    /** The sum of a field over the sites that have a frame which contains this. */
    public long inSites(String frame, String field) {
        return list("/sites").stream()
                .filter(site -> site.json.get("frames").toString().contains(frame))
                .mapToLong(site -> site.number("/" + field))
                .sum();
    }

    public static Look of(Run run) {
        try {
            return new Look(new ObjectMapper().readTree(run.succeeded().out()));
        } catch (JsonProcessingException notJson) {
            throw new AssertionError(run.out(), notJson);
        }
    }

    /** The number at a JSON pointer, which must be there. */
    public long number(String pointer) {
        return json.requiredAt(pointer).asLong();
    }

    public String text(String pointer) {
        return json.requiredAt(pointer).asText();
    }

    public boolean has(String pointer) {
        return !json.at(pointer).isMissingNode();
    }

    public List<Look> list(String pointer) {
        return json.at(pointer).valueStream().map(Look::new).toList();
    }

    /** The first item of a list whose {@code field} has this value. */
    public Optional<Look> find(String pointer, String field, Object value) {
        return list(pointer).stream()
                .filter(item -> item.text("/" + field).equals(value.toString()))
                .findFirst();
    }

    public Look row(String kind) {
        return find("/ledger", "kind", kind).orElseThrow(() -> new AssertionError("no row " + kind + " in " + json));
    }

    /** The bytes of these rows together; a row that is absent holds none. */
    public long resident(String... kinds) {
        return Stream.of(kinds)
                .flatMap(kind -> find("/ledger", "kind", kind).stream())
                .mapToLong(row -> row.number("/resident"))
                .sum();
    }

    public long sumOfRows() {
        return list("/ledger").stream()
                .mapToLong(row -> row.number("/resident"))
                .sum();
    }

    public List<String> verdicts() {
        return list("/findings").stream()
                .map(finding -> finding.text("/verdict"))
                .toList();
    }

    /** The most urgent finding with this verdict. */
    public Look finding(String verdict) {
        return find("/findings", "verdict", verdict)
                .orElseThrow(() -> new AssertionError("no " + verdict + " in " + json.at("/findings")));
    }

    public String notes() {
        return json.path("notes").toString();
    }

    @Override
    public String toString() {
        return json.toString();
    }
}
