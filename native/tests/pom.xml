<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tidemark</groupId>
    <artifactId>tidemark-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>tidemark-native-tests</artifactId>
  <description>Runs the tracker's own tests</description>

  <packaging>pom</packaging>

  <properties>
    <skipTests>false</skipTests>
    <!-- Leaves out only the tracker's own tests. -->
    <native.skip>${skipTests}</native.skip>
  </properties>

  <dependencies>
    <!-- This only orders the build. All else waits for the core, and the modules after it leave a processor idle. -->
    <dependency>
      <groupId>dev.tidemark</groupId>
      <artifactId>tidemark-core</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <configuration>
          <executable>sh</executable>
          <environmentVariables>
            <JAVA_HOME>${java.home}</JAVA_HOME>
          </environmentVariables>
          <skip>${native.skip}</skip>
        </configuration>
        <executions>
          <execution>
            <id>test</id>
            <phase>integration-test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>../check</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>test-musl</id>
            <phase>integration-test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>../check musl</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>test-arm64</id>
            <phase>integration-test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>../check arm64</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
