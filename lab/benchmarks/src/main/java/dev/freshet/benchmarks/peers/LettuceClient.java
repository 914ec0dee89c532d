package dev.freshet.benchmarks.peers;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;

/** Lettuce's threads and client, without the latency recording that would slow them. */
final class LettuceClient implements AutoCloseable {
  final ClientResources resources;
  final RedisClient client;
  final RedisClusterClient cluster;

  private LettuceClient(Scene scene, ClientResources.Builder threads) {
    resources = threads.commandLatencyRecorder(CommandLatencyRecorder.disabled()).build();
    client = RedisClient.create(resources, scene.redisUri());
    cluster = RedisClusterClient.create(resources, scene.redisUri());
  }

  static LettuceClient plain(Scene scene) {
    return new LettuceClient(scene, ClientResources.builder());
  }

  /** Lets concurrent commands share a write. The peers that build on Lettuce get this one. */
  static LettuceClient tuned(Scene scene) {
    NettyCustomizer consolidating =
        new NettyCustomizer() {
          @Override
          public void afterChannelInitialized(Channel channel) {
            channel
                .pipeline()
                .addFirst(
                    new FlushConsolidationHandler(
                        FlushConsolidationHandler.DEFAULT_EXPLICIT_FLUSH_AFTER_FLUSHES, true));
          }
        };
    return new LettuceClient(scene, ClientResources.builder().nettyCustomizer(consolidating));
  }

  @Override
  public void close() {
    client.shutdown();
    cluster.shutdown();
    resources.shutdown(0, 5, SECONDS).awaitUninterruptibly();
  }
}
