-- The columns of some relations, each with its base type under any domains.
select a.attrelid as relation, a.attname, a.attnotnull, a.attgenerated <> '' as generated,
    format_type(a.atttypid, a.atttypmod) as declared_type,
    coalesce(c.collisdeterministic, true) as exact,
    (with recursive under (oid) as (
         select a.atttypid
       union
         select t.typbasetype from pg_type t join under using (oid) where t.typtype = 'd')
     select case when t.typtype = 'e' then 'enum'
                 when t.typnamespace = 'pg_catalog'::regnamespace or t.typname = 'citext'
                   then t.typname::text
                 else '' end
     from under join pg_type t using (oid) where t.typtype <> 'd') as base_type
from pg_attribute a left join pg_collation c on c.oid = a.attcollation
where a.attrelid = any (?::int8[]::oid[]) and a.attnum > 0 and not a.attisdropped
order by a.attnum
