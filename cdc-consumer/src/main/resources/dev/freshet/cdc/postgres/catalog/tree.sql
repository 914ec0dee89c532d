-- The OID of a relation by schema and name,
-- and then those of its partitions and inheritance children at any depth.
with recursive tree (oid, depth) as (
    select c.oid, 0
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where n.nspname = ? and c.relname = ?
  union
    select i.inhrelid, 1 from pg_inherits i join tree on tree.oid = i.inhparent
)
select c.oid
from tree
join pg_class c using (oid)
join pg_namespace n on n.oid = c.relnamespace
order by tree.depth, n.nspname, c.relname
