package dev.freshet.shop.mapper;

import java.util.Map;
import org.apache.ibatis.annotations.CacheNamespace;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.One;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Result;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;

/** Its results are kept in MyBatis's second-level cache. */
@Mapper
@CacheNamespace
public interface NameMapper {
  @Select("select name from member where id = #{id}")
  String name(int id);

  @Select("select id from member where id = #{id}")
  @Options(useCache = false)
  @Result(property = "name", column = "id", javaType = String.class, one = @One(select = "name"))
  Map<String, Object> byNestedSelect(int id);

  @Update("update member set name = 'mine' where id = #{id}")
  void claim(int id);
}
