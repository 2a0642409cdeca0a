package dev.tidemark.internal.holders.walk;

import static dev.tidemark.internal.base.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.tidemark.internal.allocator.BlockIndex;
import dev.tidemark.internal.holders.Holder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class RowsTest {
    private final PathTree tree = new PathTree(name -> name.startsWith("java.") ? Origin.JDK : Origin.USER);
    private final Node top = tree.top(Holder.State.REACHABLE);

    private Node add(Node parent, String step, String type, long count, long heap) {
        Node node = tree.child(
                parent,
                step.isEmpty() ? tree.element : tree.step(step, false),
                tree.classType(type, type.startsWith("java.util."), null, false));
        node.count += count;
        node.heap += heap;
        return node;
    }

    private List<Holder> rows() {
        return new Rows(tree, new Sharing(tree)).holders();
    }

    @Test
    void aRowIsTheCollectionWithAllThatItsMembersHold() {
        Node list = add(top, "Shop.reports", "java.util.ArrayList", 1, MIB);
        Node reports = add(list, "", "Report", 1_000, MIB);
        add(add(reports, "Report.lines", "java.util.LinkedList", 1_000, 20 * MIB), "", "Line", 5_000_000, 200 * MIB);
        assertThat(rows())
                .extracting(Holder::path, Holder::type, Holder::count, Holder::heap)
                .containsExactly(tuple(List.of("Shop.reports", "java.util.ArrayList"), "Report", 1_000L, 222 * MIB));
    }

    @Test
    void singleThingsAndAFewAreOnlyOnTheWay() {
        Node beans = add(top, "App.beans", "java.util.HashMap", 1, 1000);
        add(beans, "", "java.lang.String", 500, 30_000);
        Node tenants = add(beans, "", "Tenant", 3, 100);
        add(add(tenants, "Tenant.orders", "java.util.ArrayList", 3, MIB), "", "Order", 90_000, 50 * MIB);
        add(
                add(add(beans, "", "Mailer", 1, 16), "Mailer.queue", "java.util.ArrayDeque", 1, MIB),
                "",
                "Mail",
                400,
                20 * MIB);
        assertThat(rows().subList(0, 2))
                .extracting(Holder::path, Holder::type)
                .containsExactly(
                        tuple(
                                List.of("App.beans", "java.util.HashMap", "Tenant.orders", "java.util.ArrayList"),
                                "Order"),
                        tuple(
                                List.of("App.beans", "java.util.HashMap", "Mailer.queue", "java.util.ArrayDeque"),
                                "Mail"));
    }

    @Test
    void aWrapperIsNamedByWhatItWraps() {
        Node tasks = add(add(top, "Shop.queue", "java.util.ArrayDeque", 1, 1000), "", "java.lang.Task", 400, 20_000);
        add(add(tasks, "java.lang.Task.body", "Shop$$Lambda", 400, 8_000), "Shop$$Lambda.arg$1", "Mail", 400, 9 * MIB);
        assertThat(rows()).extracting(Holder::type, Holder::count).containsExactly(tuple("Mail", 400L));
    }

    @Test
    void aChainOfAnyLengthIsOneNode() {
        Node node = add(top, "Shop.head", "Event", 1, 100);
        for (int i = 1; i < 10_000; i++) {
            node = add(add(node, "Event.link", "Link", 1, 20), "Link.next", "Event", 1, 100);
        }
        assertThat(tree.nodes()).hasSizeLessThan(10);
        assertThat(rows().get(0).path().get(0)).isEqualTo("Shop.head");
    }

    @Property(seed = "1", tries = 100)
    void everyByteIsInOneRowAndInOneBranch(@ForAll long seed) {
        RowsTest made = new RowsTest();
        Random random = new Random(seed);
        List<Node> nodes = new ArrayList<>(
                Stream.of(Holder.State.values()).map(made.tree::top).toList());
        long all = 0;
        BlockIndex blocks = new BlockIndex();
        for (int i = 0; i < 200; i++) {
            Node parent = nodes.get(random.nextInt(nodes.size()));
            long heap = random.nextLong(1L << random.nextInt(1, 28));
            String step = parent.type.collection() ? "" : "Shop.field" + random.nextInt(9);
            Node node = made.add(
                    parent,
                    step,
                    (random.nextBoolean() ? "java.util.List" : "Item") + random.nextInt(5),
                    1 + random.nextLong(1L << random.nextInt(1, 16)),
                    heap);
            node.addBlock(heap / 3, blocks);
            all += heap + heap / 3;
            nodes.add(node);
        }
        Rows rows = new Rows(made.tree, new Sharing(made.tree));
        assertThat(rows.holders().stream().mapToLong(Holder::bytes).sum()).isEqualTo(all);
        assertThat(rows.holders()).allMatch(holder -> !holder.path().isEmpty());
        assertThat(rows.branches().stream()
                        .mapToLong(branch -> branch.heap() + branch.outsideHeap())
                        .sum())
                .isEqualTo(all);
    }
}
