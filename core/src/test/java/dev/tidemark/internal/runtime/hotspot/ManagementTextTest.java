package dev.tidemark.internal.runtime.hotspot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tidemark.VmFlag;
import dev.tidemark.internal.runtime.hotspot.structs.ThreadDump;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ManagementTextTest {
    @Test
    void readsTheFlagsOfJdk8AndLater() {
        List<String> lines = """
                [Global flags]
                    uintx MaxHeapSize                              := 6318718976        {product}
                     bool PrintGC                                   = false             {manageable}
                ccstrlist OnError                                  = a {b}
                          OnError                                 += c = d              {product} {command line}
                    ccstr HeapDumpPath                             =                    {manageable} {default}
                   size_t NewSize= 8 {product} {command line, ergonomic}
                """.lines().toList();
        assertThat(FlagText.parse(lines, Map.of()))
                .containsExactly(
                        new VmFlag("HeapDumpPath", "ccstr", "", VmFlag.Origin.DEFAULT, true),
                        new VmFlag("MaxHeapSize", "uintx", "6318718976", null, false),
                        new VmFlag("NewSize", "size_t", "8", VmFlag.Origin.ERGONOMIC, false),
                        new VmFlag("OnError", "ccstrlist", "a {b}\nc = d", VmFlag.Origin.COMMAND_LINE, false),
                        new VmFlag("PrintGC", "bool", "false", VmFlag.Origin.DEFAULT, true));
    }

    @Property(seed = "4")
    void aThreadsNameCannotPassForItsIds(@ForAll String text, @ForAll boolean forged) {
        String name = text.replace('\n', ' ') + (forged ? "\" #9 prio=5 os_prio=0 tid=0x1 nid=9 runnable" : "");
        assertThat(ThreadDump.parse(List.of(
                        "\"" + name
                                + "\" #21 [2751] daemon prio=9 os_prio=0 cpu=3.77ms elapsed=2.41s tid=0x00007f nid=2751 runnable  [0x0]",
                        "\"" + name + "\" os_prio=0 tid=0x00007f5a84075000 nid=0x7ff runnable ")))
                .containsExactly(
                        new ThreadDump.DumpedThread(2751, 21L, name), new ThreadDump.DumpedThread(0x7ff, null, name));
    }

    @Test
    void splitsOptionsAsTheCommandLineHadThem() {
        assertThat(JavaCommand.splitOptions("-Da=b c -Dpassword=x -y -Xmx1g ", List.of("java", "-Dpassword=x -y")))
                .containsExactly("-Da=b c", "-Dpassword=x -y", "-Xmx1g");
    }
}
