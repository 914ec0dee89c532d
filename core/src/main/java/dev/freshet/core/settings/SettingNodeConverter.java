package dev.freshet.core.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * Turns settings that were built in code into {@link SettingNode}s, so that they are validated by
 * the same code as a file.
 */
public final class SettingNodeConverter {
  private SettingNodeConverter() {}

  /**
   * Converts nested maps and lists. Any other value becomes its {@code toString()}, and {@code
   * ${...}} references are not resolved.
   */
  public static SettingNode open(Map<String, ?> root) {
    return SettingNode.inCode(node(root));
  }

  private static Node node(Object value) {
    if (value instanceof Map<?, ?> section) {
      List<NodeTuple> entries = new ArrayList<>();
      section.forEach((name, child) -> entries.add(new NodeTuple(node(name), node(child))));
      return new MappingNode(Tag.MAP, entries, DumperOptions.FlowStyle.AUTO);
    }
    if (value instanceof List<?> items) {
      return new SequenceNode(
          Tag.SEQ,
          items.stream().map(SettingNodeConverter::node).toList(),
          DumperOptions.FlowStyle.AUTO);
    }
    return new ScalarNode(
        Tag.STR, value.toString(), null, null, DumperOptions.ScalarStyle.DOUBLE_QUOTED);
  }
}
