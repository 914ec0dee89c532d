package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.sql.RoutineUse;
import dev.freshet.client.internal.sql.RoutineUse.RoutineSyntax;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.core.watch.FindingKind;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The allow-lists of functions, operators and types whose results depend on arguments alone. */
final class BuiltInFunctions {
  private static final String EVERYWHERE =
      """
      abs acos ascii asin atan atan2 avg bit_and bit_length bit_or bit_xor ceil ceiling char_length
      character_length coalesce concat concat_ws cos cot count cume_dist date degrees dense_rank
      exp extract first_value floor format greatest json_array json_arrayagg json_object
      json_objectagg json_value lag last_value lead least left length ln log log10 lower lpad ltrim
      max md5 min mod nth_value ntile nullif octet_length percent_rank pi position pow power
      radians rank regexp_instr regexp_replace regexp_substr repeat replace reverse right round
      row_number rpad rtrim sign sin sqrt stddev stddev_pop stddev_samp substr substring sum tan
      trim upper var_pop var_samp variance
      """;

  private static final Set<String> POSTGRES =
      words(
          EVERYWHERE
              + """
              age any_value array_agg array_append array_cat array_dims array_fill array_length
              array_lower array_ndims array_position array_positions array_prepend array_remove
              array_replace array_to_json array_to_string array_to_tsvector array_upper bool_and
              bool_or btrim cardinality cbrt chr convert_from convert_to corr cosh covar_pop
              covar_samp date_bin date_part date_trunc daterange decode div encode every factorial
              family gcd generate_series generate_subscripts get_bit get_byte grouping host initcap
              int4range int8range isempty isfinite json_agg json_array_elements
              json_array_elements_text json_array_length json_build_array json_build_object
              json_each json_each_text json_extract_path json_extract_path_text json_object_agg
              json_object_keys json_strip_nulls json_to_record json_to_recordset json_typeof
              jsonb_agg jsonb_array_elements jsonb_array_elements_text jsonb_array_length
              jsonb_build_array jsonb_build_object jsonb_contains jsonb_each jsonb_each_text
              jsonb_exists jsonb_exists_all jsonb_exists_any jsonb_extract_path
              jsonb_extract_path_text jsonb_insert jsonb_object jsonb_object_agg jsonb_object_keys
              jsonb_path_exists jsonb_path_match jsonb_path_query jsonb_path_query_array
              jsonb_path_query_first jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_to_record
              jsonb_to_recordset jsonb_typeof justify_days justify_hours justify_interval lcm
              like_escape lower_inc lower_inf make_date make_interval make_time make_timestamp
              make_timestamptz masklen mode num_nonnulls num_nulls numrange overlay percentile_cont
              percentile_disc phraseto_tsquery plainto_tsquery point quote_ident quote_literal
              quote_nullable regexp_count regexp_like regexp_match regexp_matches
              regexp_split_to_array regexp_split_to_table regr_intercept regr_r2 regr_slope
              row_to_json scale setweight sha224 sha256 sha384 sha512 similar_to_escape sinh
              split_part starts_with string_agg string_to_array string_to_table strpos tanh
              timezone to_char to_date to_hex to_json to_jsonb to_number to_timestamp to_tsquery
              to_tsvector translate trim_array trim_scale trunc ts_headline ts_rank ts_rank_cd
              tsrange tstzrange unnest upper_inc upper_inf websearch_to_tsquery width_bucket\
              """);

  /** Built into both MySQL and MariaDB, so that no stored function can take the call. */
  private static final Set<String> MYSQL_FAMILY =
      words(
          EVERYWHERE
              + """
              adddate addtime bin bit_count char conv convert_tz crc32 date_add date_format date_sub
              datediff day dayname dayofmonth dayofweek dayofyear elt field find_in_set from_base64
              from_days from_unixtime group_concat hex hour if ifnull inet6_aton inet6_ntoa
              inet_aton inet_ntoa insert instr isnull json_array_append json_array_insert
              json_contains json_contains_path json_depth json_extract json_insert json_keys
              json_length json_merge json_merge_patch json_merge_preserve json_overlaps json_quote
              json_remove json_replace json_search json_set json_table json_type json_unquote
              json_valid last_day lcase locate log2 make_set makedate maketime microsecond mid
              minute month monthname oct ord period_add period_diff quarter quote sec_to_time second
              sha sha1 sha2 soundex space st_astext st_contains st_distance st_geomfromtext st_x
              st_y std str_to_date strcmp subdate substring_index subtime time time_format
              time_to_sec timediff timestamp timestampadd timestampdiff to_base64 to_days to_seconds
              truncate ucase unhex unix_timestamp week weekday weekofyear year yearweek\
              """);

  private static final Set<String> ONLY_MYSQL =
      words("any_value bin_to_uuid grouping is_uuid json_pretty regexp_like uuid_to_bin");
  private static final Set<String> ONLY_MARIADB =
      words(
          """
          add_months chr json_compact json_equals json_exists json_query median nvl nvl2
          percentile_cont percentile_disc to_char\
          """);

  private static final Set<String> POSTGRES_OPERATORS =
      words(
          """
          = <> < <= > >= + - * / % ^ |/ ||/ @ & | # ~ << >> <<= >>= || ~* !~ !~* ~~ ~~* !~~ !~~* ^@
          -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ && &< &> -|- <-> !!\
          """);

  private static final Set<String> POSTGRES_TYPES =
      words(
          """
          bigint bit bool boolean bpchar bytea char character cidr date daterange dec decimal double
          float float4 float8 inet int int2 int4 int4range int8 int8range integer interval json
          jsonb jsonpath macaddr money name numeric numrange point real regconfig smallint text time
          timestamp timestamptz timetz tsquery tsrange tstzrange tsvector uuid varbit varchar xml\
          """);

  private static final Map<String, FindingKind> IMPURE = new HashMap<>();

  static {
    impure(
        FindingKind.CLOCK,
        """
        clock_timestamp curdate current_date current_time current_timestamp curtime localtime
        localtimestamp now statement_timestamp sysdate timeofday transaction_timestamp utc_date
        utc_time utc_timestamp\
        """);
    impure(
        FindingKind.VOLATILE_FUNCTION,
        """
        array_sample array_shuffle gen_random_uuid nextval rand random random_bytes random_normal
        setval sys_guid tablesample uuid uuid_generate_v1 uuid_generate_v4 uuid_short uuidv4
        uuidv7\
        """);
    impure(
        FindingKind.SESSION_STATE,
        """
        connection_id current_catalog current_database current_role current_schema current_schemas
        current_setting current_user currval database found_rows has_column_privilege
        has_schema_privilege has_table_privilege inet_client_addr last_insert_id lastval
        pg_backend_pid pg_has_role row_count schema session_user set_config system_user user\
        """);
  }

  private BuiltInFunctions() {}

  /** Returns why a use may give another result for the same rows; empty if it cannot. */
  static Optional<FindingKind> problemOf(RoutineUse use, SqlDialect dialect) {
    String name = use.name();
    boolean postgres = dialect == SqlDialect.POSTGRESQL;
    return switch (use.syntax()) {
      case VARIABLE -> Optional.of(FindingKind.SESSION_STATE);
      case USER_CALL -> Optional.of(FindingKind.UNKNOWN_FUNCTION);
      case OPERATOR -> unknownUnless(POSTGRES_OPERATORS.contains(name));
      case CAST -> unknownUnless(POSTGRES_TYPES.contains(name));
      // A type such as regclass looks its input up in the system catalogs.
      case CONSTANT_CAST -> unknownUnless(POSTGRES_TYPES.contains(name) || !isObjectType(name));
      case CALL, SHORT_CALL -> {
        if (use.syntax() == RoutineSyntax.SHORT_CALL
            && name.equals(postgres ? "age" : "unix_timestamp")) {
          yield Optional.of(FindingKind.CLOCK);
        }
        yield (postgres ? POSTGRES : MYSQL_FAMILY).contains(name)
            ? Optional.empty()
            : Optional.of(IMPURE.getOrDefault(name, FindingKind.UNKNOWN_FUNCTION));
      }
    };
  }

  /** Whether only one of MySQL and MariaDB has this pure function. */
  static boolean isOnOneServer(String name) {
    return ONLY_MYSQL.contains(name) || ONLY_MARIADB.contains(name);
  }

  static boolean isOnlyOn(boolean mariaDb, String name) {
    return (mariaDb ? ONLY_MARIADB : ONLY_MYSQL).contains(name);
  }

  static boolean isPostgresType(String name) {
    return POSTGRES_TYPES.contains(name);
  }

  private static boolean isObjectType(String name) {
    return name.matches(
        "reg(class|collation|dictionary|namespace|oper|operator|proc|procedure|role|type)");
  }

  private static Optional<FindingKind> unknownUnless(boolean known) {
    return known ? Optional.empty() : Optional.of(FindingKind.UNKNOWN_FUNCTION);
  }

  private static void impure(FindingKind kind, String names) {
    words(names).forEach(name -> IMPURE.put(name, kind));
  }

  private static Set<String> words(String list) {
    return Set.of(list.split("\\s+"));
  }
}
