-- For each relation, the users' own types that its columns are made of, through domains, arrays and
-- composites. A composite type is also given by the OID of its relation, which has its attributes.
with recursive used (relation, object) as (
    select attrelid, atttypid from pg_attribute where attrelid >= 16384 and atttypid >= 16384
  union
    select used.relation, part.oid
    from used,
    lateral (select unnest(array[t.typbasetype, t.typelem, t.typrelid]
                           || array(select atttypid from pg_attribute where attrelid = t.typrelid)) as oid
             from pg_type t where t.oid = used.object offset 0) part
    where part.oid >= 16384
)
select relation, object from used order by 1, 2
