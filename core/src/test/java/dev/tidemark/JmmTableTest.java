package dev.tidemark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the table in the docs to {@code jmm.h} on one side and to the API on the other. */
class JmmTableTest {
    private static final String JMM = """
            GetVersion GetOptionalSupport GetInputArguments GetInputArgumentArray GetThreadInfo GetMemoryPools
            GetMemoryManagers GetMemoryPoolUsage GetPeakMemoryPoolUsage GetOneThreadAllocatedMemory
            GetThreadAllocatedMemory GetTotalThreadAllocatedMemory GetMemoryUsage GetLongAttribute GetBoolAttribute
            SetBoolAttribute GetLongAttributes FindCircularBlockedThreads GetThreadCpuTime GetVMGlobalNames GetVMGlobals
            GetInternalThreadTimes ResetStatistic SetPoolSensor SetPoolThreshold GetPoolCollectionUsage
            GetGCExtAttributeInfo GetLastGCStat GetThreadCpuTimeWithKind GetThreadCpuTimesWithKind DumpHeap0 FindDeadlocks
            SetVMGlobal DumpThreads SetGCNotificationEnabled GetDiagnosticCommands GetDiagnosticCommandInfo
            GetDiagnosticCommandArgumentsInfo ExecuteDiagnosticCommand

            CLASS_LOADED_COUNT CLASS_UNLOADED_COUNT THREAD_TOTAL_COUNT THREAD_LIVE_COUNT THREAD_PEAK_COUNT
            THREAD_DAEMON_COUNT JVM_INIT_DONE_TIME_MS COMPILE_TOTAL_TIME_MS GC_TIME_MS GC_COUNT JVM_UPTIME_MS
            CLASS_LOADED_BYTES CLASS_UNLOADED_BYTES TOTAL_CLASSLOAD_TIME_MS VM_GLOBAL_COUNT SAFEPOINT_COUNT
            TOTAL_SAFEPOINTSYNC_TIME_MS TOTAL_STOPPED_TIME_MS TOTAL_APP_TIME_MS VM_THREAD_COUNT CLASS_INIT_TOTAL_COUNT
            CLASS_INIT_TOTAL_TIME_MS METHOD_DATA_SIZE_BYTES CLASS_VERIFY_TOTAL_TIME_MS SHARED_CLASS_LOADED_COUNT
            SHARED_CLASS_UNLOADED_COUNT SHARED_CLASS_LOADED_BYTES SHARED_CLASS_UNLOADED_BYTES OS_PROCESS_ID
            OS_MEM_TOTAL_PHYSICAL_BYTES GC_EXT_ATTRIBUTE_INFO_SIZE

            VERBOSE_GC VERBOSE_CLASS THREAD_CONTENTION_MONITORING THREAD_CPU_TIME THREAD_ALLOCATED_MEMORY

            STAT_PEAK_THREAD_COUNT STAT_THREAD_CONTENTION_COUNT STAT_THREAD_CONTENTION_TIME STAT_THREAD_CONTENTION_STAT
            STAT_PEAK_POOL_USAGE STAT_GC_STAT

            USAGE_THRESHOLD_HIGH USAGE_THRESHOLD_LOW COLLECTION_USAGE_THRESHOLD_HIGH COLLECTION_USAGE_THRESHOLD_LOW
            """;
    private static final Pattern ROW = Pattern.compile("^\\| (\\w+) \\| (`.*) \\| .* \\|$", Pattern.MULTILINE);
    private static final Pattern MEMBER = Pattern.compile("`([A-Z][\\w.]*)\\.(\\w+\\(\\)|[A-Z_]+)`");

    private static String page() throws IOException {
        return Files.readString(Path.of("../docs/library.md"));
    }

    @Test
    void everyEntryOfJmmHasOneRowWithAMemberOfTheApi() throws IOException {
        assertThat(ROW.matcher(page())
                        .results()
                        .filter(row -> MEMBER.matcher(row.group(2)).find())
                        .map(row -> row.group(1)))
                .containsExactlyInAnyOrder(JMM.strip().split("\\s+"));
    }

    @Test
    void everyMemberThatItNamesExists() throws Exception {
        Matcher member = MEMBER.matcher(page());
        while (member.find()) {
            assertThat(members(Class.forName("dev.tidemark." + member.group(1).replace('.', '$'))))
                    .contains(member.group(2));
        }
    }

    @Test
    void itLeavesOutNothingOfTheApi() throws IOException {
        for (Class<?> type : List.of(Jvm.class, Counter.class, Switch.class, Statistic.class)) {
            assertThat(page())
                    .contains(members(type).stream()
                            .filter(name -> type.isEnum() != name.endsWith("()"))
                            .map(name -> type.getSimpleName() + "." + name.replace(")", ""))
                            .toList());
        }
    }

    private static List<String> members(Class<?> type) {
        return Stream.concat(
                        Stream.of(type.getDeclaredMethods())
                                .filter(method -> Modifier.isPublic(method.getModifiers()))
                                .map(Method::getName)
                                .map(name -> name + "()"),
                        Stream.of(type.getFields()).map(field -> field.getName()))
                .toList();
    }
}
