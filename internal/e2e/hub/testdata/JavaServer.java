import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.transport.StdioServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ElicitRequest;
import io.modelcontextprotocol.spec.McpSchema.ServerCapabilities;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import java.util.Map;

/** A stdio server on the official Java SDK. */
public class JavaServer {
  public static void main(String[] args) throws InterruptedException {
    McpJsonMapper json = McpJsonMapper.getDefault();
    String anyObject = "{\"type\":\"object\"}";
    Map<String, Object> form = Map.of("type", "object", "properties", Map.of("name", Map.of("type", "string")));
    McpServer.sync(new StdioServerTransportProvider(json))
        .serverInfo("java", "1")
        .instructions("Greet in Java.")
        .capabilities(ServerCapabilities.builder().tools(true).build())
        .toolCall(Tool.builder().name("greet").inputSchema(json, anyObject).build(),
            (exchange, call) -> hello(call.arguments().get("name")))
        .toolCall(Tool.builder().name("ask").inputSchema(json, anyObject).build(),
            (exchange, call) -> hello(exchange
                .createElicitation(ElicitRequest.builder().message("Who?").requestedSchema(form).build())
                .content().get("name")))
        .build();
    Thread.currentThread().join();
  }

  static CallToolResult hello(Object name) {
    return CallToolResult.builder().addTextContent("Hello, " + name + "!").build();
  }
}
