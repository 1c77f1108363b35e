<?xml version="1.0" encoding="UTF-8"?>
<!-- The artifacts of the reference server. Nothing is built from this file. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>minigds</groupId>
  <artifactId>reference-server</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <neo4j.version>2026.01.4</neo4j.version>
    <gds.version>2.26.0</gds.version>
    <apoc.version>5.26.19</apoc.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>${neo4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.procedure</groupId>
      <artifactId>apoc-core</artifactId>
      <version>${apoc.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.procedure</groupId>
      <artifactId>apoc-common</artifactId>
      <version>${apoc.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>opengds-extension</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>proc</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>proc-sysinfo</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.gds</groupId>
      <artifactId>open-model-catalog</artifactId>
      <version>${gds.version}</version>
    </dependency>
    <!-- Maven would settle on 2.1.9, which ranks percentiles otherwise than GDS's own tests expect. -->
    <dependency>
      <groupId>org.hdrhistogram</groupId>
      <artifactId>HdrHistogram</artifactId>
      <version>2.2.2</version>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>lts</id>
      <properties>
        <neo4j.version>5.26.19</neo4j.version>
        <gds.version>2.13.9</gds.version>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.neo4j.gds</groupId>
          <artifactId>open-write-services</artifactId>
          <version>${gds.version}</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
