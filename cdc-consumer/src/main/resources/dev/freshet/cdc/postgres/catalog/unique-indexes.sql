-- The unique indexes of a relation that cover every row. An index part of the form lower(column) is
-- returned as that text, and any other expression as an empty text. A deferrable primary key cannot
-- be a replica identity.
select i.indisprimary as is_primary,
    i.indimmediate and case c.relreplident when 'd' then i.indisprimary
                                           when 'i' then i.indisreplident
                                           else false end as is_identity,
    array(select coalesce(
              (select case when k.attnum = 0 then format('lower(%s)', a.attname) else a.attname::text end
               from pg_attribute a
               where a.attrelid = i.indrelid
                 and (a.attnum = k.attnum
                      or pg_get_indexdef(i.indexrelid, k.position::int, true)
                         in (format('lower(%I)', a.attname), format('lower(%I::text)', a.attname)))),
              '')
          from unnest(i.indkey) with ordinality k (attnum, position)
          where k.position <= i.indnkeyatts
          order by k.position) as columns
from pg_index i join pg_class c on c.oid = i.indrelid
where i.indrelid = ?::oid and i.indisunique and i.indisvalid and i.indpred is null
