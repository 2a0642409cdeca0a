<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tidemark</groupId>
    <artifactId>tidemark-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>tidemark-native</artifactId>
  <description>The tracker: a JVMTI agent in C</description>

  <packaging>pom</packaging>

  <properties>
    <!-- The root of an old system's headers and libraries, for a build that loads there too. -->
    <sysroot></sysroot>
    <skipTests>false</skipTests>
    <!-- Leaves out only the tracker's own tests. -->
    <native.skip>${skipTests}</native.skip>
  </properties>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>build</id>
            <phase>compile</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>sh</executable>
              <arguments>
                <argument>build</argument>
                <argument>${java.home}</argument>
                <argument>${sysroot}</argument>
              </arguments>
            </configuration>
          </execution>
          <execution>
            <id>test</id>
            <phase>integration-test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>sh</executable>
              <commandlineArgs>check</commandlineArgs>
              <skip>${native.skip}</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
