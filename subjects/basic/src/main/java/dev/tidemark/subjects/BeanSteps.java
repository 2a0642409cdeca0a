package dev.tidemark.subjects;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.Map;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;

/** What the subject's own MXBeans say, as an oracle. A step that gives text prints it after {@code value}. */
final class BeanSteps {
    private BeanSteps() {}

    static void addTo(Map<String, Subject.Step> steps) {
        steps.put("bean", BeanSteps::attribute);
        steps.put(
                "bean-allocated",
                words -> ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
                        .getThreadAllocatedBytes(words.number(0)));
        steps.put("bean-cpu", words -> ManagementFactory.getThreadMXBean().getThreadCpuTime(words.number(0)));
        steps.put(
                "bean-blocked",
                words -> ManagementFactory.getThreadMXBean()
                        .getThreadInfo(words.number(0))
                        .getBlockedCount());
        steps.put("bean-flag", words -> {
            VMOption flag = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .getVMOption(words.text(0));
            return print(flag.getValue() + " " + flag.getOrigin() + " " + flag.isWriteable());
        });
    }

    /** {@code bean NAME ATTRIBUTE[.ITEM]}, with the name URL-encoded. */
    private static long attribute(Subject.Words words) throws Exception {
        String[] path = words.text(1).split("\\.");
        Object value = ManagementFactory.getPlatformMBeanServer()
                .getAttribute(new ObjectName(URLDecoder.decode(words.text(0), "UTF-8")), path[0]);
        for (int i = 1; i < path.length; i++) {
            value = ((CompositeData) value).get(path[i]);
        }
        return print(value instanceof Object[] ? Arrays.toString((Object[]) value) : String.valueOf(value));
    }

    private static long print(String text) {
        System.out.println("value " + text);
        return 0;
    }
}
