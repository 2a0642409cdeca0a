package dev.tidemark.cli;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import com.tngtech.archunit.library.Architectures;
import com.tngtech.archunit.library.GeneralCodingRules;
import dev.tidemark.Jvm;
import org.junit.jupiter.api.Test;

/** Data flows one way: sources, the model, findings, outputs. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/subjects/"))
            .importPackages("dev.tidemark");

    /** The library's counterpart of a command. The rest of its package is model. */
    private static final DescribedPredicate<JavaClass> ENTRY = JavaClass.Predicates.belongToAnyOf(Jvm.class);

    @Test
    void layersDependOnlyOnThoseBeforeThem() {
        Architectures.layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("model")
                .definedBy(JavaClass.Predicates.resideInAnyPackage("..internal.model..", "dev.tidemark")
                        .and(DescribedPredicate.not(ENTRY)))
                .layer("kernel")
                .definedBy("..internal.linux..")
                .layer("sources")
                .definedBy(
                        "..internal.hotspot..",
                        "..internal.glibc..",
                        "..internal.tracker..",
                        "..internal.jmx..",
                        "..internal.jfr..",
                        "..internal.malloctrace..",
                        "..internal.tracefile..",
                        "..internal.imports..")
                .layer("logic")
                .definedBy(
                        "..internal.ledger..",
                        "..internal.findings..",
                        "..internal.cpu..",
                        "..internal.management..",
                        "..internal.replay..",
                        "..internal.xtrace..",
                        "..internal.history..")
                .layer("look")
                .definedBy("..internal.look..")
                .layer("outputs")
                .definedBy("..cli.output..")
                .layer("commands")
                .definedBy(JavaClass.Predicates.resideInAPackage("dev.tidemark.cli")
                        .or(ENTRY))
                .whereLayer("model")
                .mayNotAccessAnyLayer()
                .whereLayer("kernel")
                .mayOnlyAccessLayers("model")
                .whereLayer("sources")
                .mayOnlyAccessLayers("model", "kernel")
                .whereLayer("logic")
                .mayOnlyAccessLayers("model")
                .whereLayer("outputs")
                .mayOnlyAccessLayers("model")
                .whereLayer("commands")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("sources")
                .mayOnlyBeAccessedByLayers("look")
                .check(CLASSES);
    }

    @Test
    void theModelAndTheLogicDoNoInputOrOutput() {
        ArchRuleDefinition.noClasses()
                .that()
                .resideInAnyPackage(
                        "..model..",
                        "..ledger..",
                        "..findings..",
                        "..internal.cpu..",
                        "..internal.management..",
                        "..replay..",
                        "..xtrace..",
                        "..history..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.io..", "java.nio.file..", "java.nio.channels..", "java.net..")
                .check(CLASSES);
    }

    @Test
    void nothingPrintsPastTheCommandsWriters() {
        GeneralCodingRules.NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS.check(CLASSES);
    }
}
