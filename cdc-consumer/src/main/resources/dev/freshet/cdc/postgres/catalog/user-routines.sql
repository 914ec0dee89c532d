-- The users' functions and operators. One is opaque unless it is an extension's, and written in C.
-- A function takes a row if `alias.name` can call it.
-- Such a function behind a cast counts as `::`, and under a second name too if any query may call it and it is
-- not immutable. With a text search configuration of the users' own, the functions that may use one count as theirs.
with routine (name, classid, oid, function) as (
    select proname, tableoid, oid, oid from pg_proc where oid >= 16384
  union all
    select oprname, tableoid, oid, oprcode::oid from pg_operator where oid >= 16384
  union all
    select '::', 'pg_proc'::regclass, castfunc, castfunc from pg_cast where castfunc >= 16384
  union all
    select 'an implicit cast that is not immutable', p.tableoid, p.oid, p.oid
    from pg_cast join pg_proc p on p.oid = castfunc
    where castfunc >= 16384 and castcontext = 'i' and p.provolatile <> 'i'
)
select routine.name,
    not (p.prolang in (select oid from pg_language where lanname in ('c', 'internal'))
         and exists (select from pg_depend d
                     where d.classid = routine.classid and d.objid = routine.oid and d.deptype = 'e'))
      as opaque,
    routine.name = p.proname and routine.oid = p.oid and p.pronargs - p.pronargdefaults <= 1 and exists (
        select from pg_type t left join pg_type base on base.oid = t.typbasetype
        where t.oid in (p.proargtypes[0], p.provariadic)
          and (t.typtype = 'c' or base.typtype in ('c', 'd')
               or t.typname in ('record', 'any', 'anyelement', 'anynonarray', 'anycompatible',
                                'anycompatiblenonarray')))
      as takes_row
from routine join pg_proc p on p.oid = routine.function
where not pg_is_other_temp_schema(p.pronamespace)
union all
select name, true, false
from unnest(array['to_tsvector', 'to_tsquery', 'plainto_tsquery', 'phraseto_tsquery', 'websearch_to_tsquery',
                  'ts_headline', '@@']::name[]) name
where exists (select from pg_ts_config_map where mapcfg >= 16384 or mapdict >= 16384)
