-- For some tables, each column that leads an index, or is part of the primary key or of a foreign key.
with wanted (oid) as (select unnest(?::int8[]::oid[])),
used (relation, attnum, index, in_key) as (
    select i.indrelid, k.attnum,
        case when k.position > 1 or not i.indisvalid or i.indpred is not null
                  or (select a.amname not in ('btree', 'hash') from pg_class c
                      join pg_am a on a.oid = c.relam where c.oid = i.indexrelid) then 'NONE'
             when i.indisunique and i.indnkeyatts = 1 then 'UNIQUE'
             else 'LEADING' end,
        i.indisprimary
    from wanted, lateral (select * from pg_index where indrelid = wanted.oid offset 0) i,
    unnest(i.indkey) with ordinality k (attnum, position)
    where k.position <= i.indnkeyatts
  union all
    select wanted.oid, unnest(f.conkey), 'NONE', true
    from wanted,
    lateral (select conkey from pg_constraint where conrelid = wanted.oid and contype = 'f' offset 0) f
)
select used.relation, a.attname, used.index, used.in_key
from used,
lateral (select attname from pg_attribute
         where attrelid = used.relation and attnum = used.attnum offset 0) a
