package dev.tidemark.cli;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import com.tngtech.archunit.library.Architectures;
import com.tngtech.archunit.library.GeneralCodingRules;
import org.junit.jupiter.api.Test;

/** Data flows one way: sources, the model, findings, outputs. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.tidemark.internal", "dev.tidemark.cli");

    @Test
    void layersDependOnlyOnThoseBeforeThem() {
        Architectures.layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("model")
                .definedBy("..internal.model..")
                .layer("kernel")
                .definedBy("..internal.linux..")
                .layer("sources")
                .definedBy("..internal.hotspot..", "..internal.glibc..", "..internal.tracker..")
                .layer("logic")
                .definedBy("..internal.ledger..", "..internal.findings..")
                .layer("look")
                .definedBy("..internal.look..")
                .layer("outputs")
                .definedBy("..cli.output..")
                .layer("commands")
                .definedBy("dev.tidemark.cli")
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
                .resideInAnyPackage("..model..", "..ledger..", "..findings..")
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
