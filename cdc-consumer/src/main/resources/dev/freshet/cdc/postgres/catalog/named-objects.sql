-- The users' own objects that have one of the given names, in a schema that has one too. Each has a
-- version that DDL changes, as in states.sql. A table's version is only its identity.
--
-- What an object refers to is worked out only if the last parameter asks for it. The rest runs at
-- every beat, and is index lookups.
with given (names) as not materialized (select ?::name[]),
-- With a schema for each tenant, thousands of objects share a name, so they are filtered early.
schemas (oids) as (select array(select oid from given, pg_namespace where nspname = any (names))),
found (class, oid, namespace, name, version) as (
    select c.tableoid, c.oid, c.relnamespace, c.relname,
        case when c.relkind in ('v', 'c') then concat_ws(' ', c.xmin,
            array(select xmin::text from pg_rewrite where ev_class = c.oid and ev_type = '1'),
            array(select xmin::text from pg_attribute where attrelid = c.oid order by attnum)) end
    from given, pg_class c where c.relname = any (names) and c.relkind in ('r', 'p', 'v', 'm', 'f', 'c')
      and c.relnamespace = any ((table schemas)::oid[])
  union all
    select p.tableoid, p.oid, p.pronamespace, p.proname, p.xmin::text
    from given, pg_proc p where p.proname = any (names) and p.pronamespace = any ((table schemas)::oid[])
  union all
    select t.tableoid, t.oid, t.typnamespace, t.typname,
        concat_ws(' ', t.xmin, array(select xmin::text from pg_enum where enumtypid = t.oid order by oid))
    from given, pg_type t where t.typname = any (names) and t.typrelid = 0
      and t.typnamespace = any ((table schemas)::oid[])
  union all
    select o.tableoid, o.oid, o.oprnamespace, o.oprname, o.xmin::text
    from given, pg_operator o where o.oprname = any (names)
  union all
    select c.tableoid, c.oid, c.collnamespace, c.collname, c.xmin::text
    from given, pg_collation c where c.collname = any (names)
  union all
    select c.tableoid, c.oid, c.cfgnamespace, c.cfgname,
        concat_ws(' ', c.xmin, array(select xmin::text from pg_ts_config_map where mapcfg = c.oid
                                     order by maptokentype, mapseqno))
    from given, pg_ts_config c where c.cfgname = any (names)
  union all
    select d.tableoid, d.oid, d.dictnamespace, d.dictname, d.xmin::text
    from given, pg_ts_dict d where d.dictname = any (names)
  union all
    -- A cast has no name, and any query may use it.
    select c.tableoid, c.oid, 'pg_catalog'::regnamespace::oid, 'cast', c.xmin::text from pg_cast c
)
select n.nspname as schema, found.name,
    concat_ws(' ', found.class, found.oid, n.xmin, found.version) as version,
    case when ? then concat_ws(' ',
        (select concat_ws(' ', p.prosrc, array_to_string(p.proconfig, ' '))
         from pg_proc p join pg_language l on l.oid = p.prolang
         where p.tableoid = found.class and p.oid = found.oid and l.lanname not in ('c', 'internal')),
        (select string_agg((pg_identify_object(d.refclassid, d.refobjid, 0)).identity, ' ')
         from (select found.class, found.oid where found.version is not null
               union all
               select r.tableoid, r.oid from pg_rewrite r
               where found.class = 'pg_class'::regclass and r.ev_class = found.oid and r.ev_type = '1'
              ) part (class, oid)
         join pg_depend d on d.classid = part.class and d.objid = part.oid
         where d.refclassid <> 'pg_extension'::regclass)) else '' end as refers_to
from given, found join pg_namespace n on n.oid = found.namespace
where found.oid >= 16384 and n.nspname = any (given.names)
