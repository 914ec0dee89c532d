-- The sources of the functions with the given names, and of those behind operators and aggregates
-- with these names. Extensions' functions are left out: what they read, no user could declare.
with given (names, schemas) as (select ?::name[], ?::name[] || current_schemas(false)),
named (oid, namespace) as (
    select unnest(array[p.oid, a.aggtransfn::oid, a.aggfinalfn::oid]), p.pronamespace
    from given, pg_proc p left join pg_aggregate a on a.aggfnoid = p.oid
    where p.proname = any (given.names)
  union
    select o.oprcode::oid, o.oprnamespace from given, pg_operator o where o.oprname = any (given.names)
)
select distinct coalesce(pg_get_function_sqlbody(p.oid), p.prosrc) as body,
    coalesce((select substr(setting, length('search_path=') + 1) from unnest(p.proconfig) setting
              where starts_with(setting, 'search_path=') and p.prosqlbody is null), '') as path
from given, named
join pg_namespace n on n.oid = named.namespace
join pg_proc p on p.oid = named.oid
join pg_language l on l.oid = p.prolang
where n.nspname = any (given.schemas) and p.oid >= 16384 and l.lanname not in ('c', 'internal')
  and not exists (select from pg_depend d
                  where d.classid = 'pg_proc'::regclass and d.objid = p.oid and d.deptype = 'e')
order by 1, 2
