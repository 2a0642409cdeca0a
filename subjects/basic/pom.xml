<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.tidemark</groupId>
    <artifactId>tidemark-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../..</relativePath>
  </parent>
  <artifactId>tidemark-subjects</artifactId>
  <description>Programs with planted faults that need only a JDK, for the tests and the demo</description>

  <properties>
    <!-- They run on every JDK that Tidemark watches. -->
    <maven.compiler.release>8</maven.compiler.release>
  </properties>

  <profiles>
    <!-- Only the tests need the native half. -->
    <profile>
      <id>native</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>compile</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>gcc</executable>
                  <commandlineArgs>-std=c11 -O2 -Wall -Wextra -Werror -shared -fPIC "-I${java.home}/include" "-I${java.home}/include/linux" -o target/libplanted.so src/main/c/planted.c src/main/c/harm.c src/main/c/holdings.c src/main/c/jvm.c</commandlineArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
