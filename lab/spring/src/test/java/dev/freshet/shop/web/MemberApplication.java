package dev.freshet.shop.web;

import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletResponse;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A web application that evicts nothing. */
@EnableAutoConfiguration
@EnableCaching
@Import({MemberApplication.Members.class, MemberApplication.MemberController.class})
public class MemberApplication {
  public record MemberPage(int id, String name) {}

  public static class Members {
    private final JdbcTemplate jdbc;
    private final Map<Integer, Integer> loads = new ConcurrentHashMap<>();

    Members(JdbcTemplate jdbc) {
      this.jdbc = jdbc;
    }

    @Cacheable("member")
    public Optional<MemberPage> find(int id) {
      loads.merge(id, 1, Integer::sum);
      return Optional.of(
          new MemberPage(
              id, jdbc.queryForObject("select name from member where id = ?", String.class, id)));
    }

    @Transactional
    public void rename(int id, String name) {
      jdbc.update("update member set name = ? where id = ?", name, id);
    }

    public int loadsOf(int id) {
      return loads.getOrDefault(id, 0);
    }
  }

  @RestController
  public static class MemberController {
    private final Members members;

    MemberController(Members members) {
      this.members = members;
    }

    @GetMapping("/member")
    String show(@RequestParam("id") int id) {
      return members.find(id).orElseThrow().name();
    }

    @PostMapping("/rename")
    ResponseEntity<String> rename(
        @RequestParam("name") String name,
        @RequestParam("then") URI then,
        HttpServletResponse response) {
      response.addCookie(new Cookie("own", "kept"));
      members.rename(1, name);
      return ResponseEntity.status(HttpStatus.SEE_OTHER).location(then).build();
    }

    @PostMapping("/rename-and-show")
    String renameAndShow(@RequestParam("name") String name) {
      members.rename(1, name);
      return show(1);
    }
  }
}
