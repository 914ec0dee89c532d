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

/** Presents settings that were made in code as a file's, so that one reader validates both. */
public final class SettingsTree {
  private SettingsTree() {}

  /** Opens maps and lists, of which anything else counts as its text. {@code ${...}} stays text. */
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
          Tag.SEQ, items.stream().map(SettingsTree::node).toList(), DumperOptions.FlowStyle.AUTO);
    }
    return new ScalarNode(
        Tag.STR, value.toString(), null, null, DumperOptions.ScalarStyle.DOUBLE_QUOTED);
  }
}
