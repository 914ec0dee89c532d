-- The relations with the given OIDs.
select c.oid, n.nspname, c.relname, c.relkind, c.relreplident,
    c.relpersistence = 'p' as logged, pg_has_role(c.relowner, 'usage') as owned,
    has_table_privilege(c.oid, 'select') as readable, c.relrowsecurity,
    coalesce((select amname::text from pg_am where oid = c.relam), '') as access_method,
    -- Column lists came with PostgreSQL 15; read as JSON, a missing column is no error.
    array(select p.pubname::text from pg_publication_rel r join pg_publication p on p.oid = r.prpubid
          where (r.prrelid = c.oid or r.prrelid in (select relid from pg_partition_ancestors(c.oid)))
            and (p.pubupdate or p.pubdelete) and to_jsonb(r) ->> 'prattrs' is not null
          order by 1) as column_lists
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.oid = any (?::int8[]::oid[])
