<!-- The jars that JavaServer.java needs. This release refuses members of a greeting that it does not know. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>e2e</groupId>
  <artifactId>peers</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.modelcontextprotocol.sdk</groupId>
      <artifactId>mcp</artifactId>
      <version>0.17.0</version>
    </dependency>
  </dependencies>
</project>
