-- A relation by schema and name, then its partitions and heirs at any depth.
with recursive tree (oid, depth) as (
    select c.oid, 0
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where n.nspname = ? and c.relname = ?
  union
    select i.inhrelid, 1 from pg_inherits i join tree on tree.oid = i.inhparent
)
select c.oid, n.nspname, c.relname, c.relkind, c.relreplident,
    c.relpersistence = 'p' as logged, pg_has_role(c.relowner, 'usage') as owned,
    has_table_privilege(c.oid, 'select') as readable, c.relrowsecurity
from tree
join pg_class c using (oid)
join pg_namespace n on n.oid = c.relnamespace
order by tree.depth, n.nspname, c.relname
