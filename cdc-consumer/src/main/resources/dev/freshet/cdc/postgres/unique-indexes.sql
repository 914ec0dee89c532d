-- The unique indexes of a relation that cover every row and only plain columns.
-- A deferrable primary key is no replica identity.
select i.indisprimary as is_primary,
    i.indimmediate and case c.relreplident when 'd' then i.indisprimary
                                           when 'i' then i.indisreplident
                                           else false end as is_identity,
    array(select a.attname::text
          from unnest(i.indkey) with ordinality k (attnum, position)
          join pg_attribute a on a.attrelid = i.indrelid and a.attnum = k.attnum
          where k.position <= i.indnkeyatts
          order by k.position) as columns
from pg_index i join pg_class c on c.oid = i.indrelid
where i.indrelid = ?::oid and i.indisunique and i.indisvalid
  and i.indpred is null and i.indexprs is null
