<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.freshet</groupId>
    <artifactId>freshet-shop</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>freshet-shop-boot-3.5</artifactId>

  <!-- As this version of Boot manages them. -->
  <properties>
    <boot.version>3.5.16</boot.version>
    <caffeine.version>3.2.4</caffeine.version>
    <lettuce.version>6.6.0.RELEASE</lettuce.version>
    <micrometer.version>1.15.12</micrometer.version>
    <snakeyaml.version>2.4</snakeyaml.version>
  </properties>
</project>
