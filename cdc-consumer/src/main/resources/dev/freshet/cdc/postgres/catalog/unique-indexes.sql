-- The unique indexes of some relations that cover every row. If the first parameter is true, an
-- index part of the form lower(column) is returned as that text, which takes the table's lock. Any
-- other expression is returned as an empty text. A deferrable primary key cannot be a replica identity.
select i.indrelid as relation, i.indisprimary as is_primary,
    i.indimmediate and case c.relreplident when 'd' then i.indisprimary
                                           when 'i' then i.indisreplident
                                           else false end as is_identity,
    array(select coalesce(
              (select case when k.attnum = 0 then format('lower(%s)', a.attname) else a.attname::text end
               from pg_attribute a
               where a.attrelid = i.indrelid
                 and (a.attnum = k.attnum
                      or case when ?::boolean then pg_get_indexdef(i.indexrelid, k.position::int, true) end
                         in (format('lower(%I)', a.attname), format('lower(%I::text)', a.attname)))),
              '')
          from unnest(i.indkey) with ordinality k (attnum, position)
          where k.position <= i.indnkeyatts
          order by k.position) as columns
from pg_index i join pg_class c on c.oid = i.indrelid
where i.indrelid = any (?::int8[]::oid[]) and i.indisunique and i.indisvalid and i.indpred is null
