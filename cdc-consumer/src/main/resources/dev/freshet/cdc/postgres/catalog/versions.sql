-- The version of every catalog row that `watch` depends on, with the object that the row belongs to.
-- The parameter is the publication's name. OIDs from 16384 on are those of users' objects.
--
-- DDL writes new versions of catalog rows, so their xmin shows it even when it has been undone since.
-- Temporary tables are left out, because applications may create them all the time.
with temporaries as materialized (select oid from pg_class where relpersistence = 't'),
publication as (select oid, xmin as version from pg_publication where pubname = ?::name),
versions (object, version) as (
    select oid, xmin from pg_class
    where oid >= 16384 and relpersistence <> 't' and relkind not in ('i', 'I', 't')
  union all
    select attrelid, xmin from pg_attribute
    where attnum > 0 and attrelid >= 16384 and attrelid not in (select oid from temporaries)
  union all
    select indrelid, xmin from pg_index
    where indrelid >= 16384 and indrelid not in (select oid from temporaries)
  union all
    select conrelid, xmin from pg_constraint
    where contype = 'f' and conrelid not in (select oid from temporaries)
  union all
    select inhparent, xmin from pg_inherits
  union all
    select ev_class, xmin from pg_rewrite
    where ev_class >= 16384 and ev_class not in (select oid from temporaries)
  union all
    select enumtypid, xmin from pg_enum
  union all
    select oid, xmin from pg_type where oid >= 16384 and typtype in ('d', 'e')
  union all
    select oid, xmin from pg_namespace where nspname not like 'pg\_%'
  union all
    select oid, xmin from pg_proc where oid >= 16384
  union all
    select oid, xmin from pg_operator where oid >= 16384
  union all
  select oid, xmin from pg_cast where oid >= 16384
  union all
  select mapcfg, xmin from pg_ts_config_map where mapcfg >= 16384 or mapdict >= 16384
  union all
    select oid, version from publication
  union all
    select oid, xmin from pg_publication_rel where prpubid = (select oid from publication)
)
