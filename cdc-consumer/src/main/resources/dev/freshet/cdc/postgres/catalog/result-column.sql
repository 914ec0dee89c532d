-- Describes one column of a query's result in the same form as columns.sql, without reading a row.
-- The format arguments are the column, the query and the query's alias. COALESCE strips any domain.
select ?::text as attname, false as attnotnull, false as generated,
    format_type(t.oid, null) as declared_type,
    coalesce(c.collisdeterministic, true) as exact,
    case when t.typtype = 'e' then 'enum'
         when t.typnamespace = 'pg_catalog'::regnamespace or t.typname = 'citext' then t.typname::text
         else '' end as base_type
from (select pg_typeof(coalesce(%1$s, null)) as type,
             pg_collation_for(%1$s::text)::regcollation as collated
      from (select) one left join (%2$s
      ) %3$s on false) result
join pg_type t on t.oid = result.type
left join pg_collation c on c.oid = result.collated
