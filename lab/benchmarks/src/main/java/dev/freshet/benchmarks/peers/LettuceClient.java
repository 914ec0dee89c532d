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

  private LettuceClient(PeerSetup setup, ClientResources.Builder threads) {
    resources = threads.commandLatencyRecorder(CommandLatencyRecorder.disabled()).build();
    client = RedisClient.create(resources, setup.redisUri());
    cluster = RedisClusterClient.create(resources, setup.redisUri());
  }

  static LettuceClient plain(PeerSetup setup) {
    return new LettuceClient(setup, ClientResources.builder());
  }

  /**
   * Returns a client in which concurrent commands share one socket write. The peer libraries that
   * build on Lettuce use this client.
   */
  static LettuceClient tuned(PeerSetup setup) {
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
    return new LettuceClient(setup, ClientResources.builder().nettyCustomizer(consolidating));
  }

  @Override
  public void close() {
    client.shutdown();
    cluster.shutdown();
    resources.shutdown(0, 5, SECONDS).awaitUninterruptibly();
  }
}
