-- For a superuser, in the deployment's database, with psql -v ON_ERROR_STOP=1.
-- The server needs wal_level = logical.
BEGIN;
%9$s-- The locks are taken at once, and given up on before an application could be found in a deadlock
-- with them. If this times out, run it again.
SELECT set_config('statement_timeout', greatest(1, least(setting::int / 2, 2000))::text, true)
FROM pg_settings WHERE name = 'deadlock_timeout';
%12$s-- Give it a password afterwards, or leave this line out if it exists.
CREATE ROLE %1$s LOGIN REPLICATION;
GRANT CONNECT ON DATABASE %2$s TO %1$s;
%3$s%10$s-- A table needs no REPLICA IDENTITY line if its primary key holds every column that leads to keys.
-- It must not have one if it has a generated column, or another publication lists its columns.
%5$sCREATE PUBLICATION %6$s%4$s
  WITH (%7$s);
-- So Freshet can take out a table whose updates would fail. Only a table's owner can add one.
ALTER PUBLICATION %6$s OWNER TO %1$s;
-- Undoes all this if a table is partitioned, or would refuse updates, now or on PostgreSQL 18.
DO $$
DECLARE
  unsafe text;
BEGIN
  SELECT string_agg(c.oid::regclass::text, ', ') INTO unsafe
  FROM pg_publication p
  JOIN pg_publication_rel r ON r.prpubid = p.oid
  JOIN pg_class c ON c.oid = r.prrelid,
  LATERAL (%11$s) identity
  WHERE p.pubname = '%6$s' AND (c.relkind <> 'r' OR NOT identity.usable OR identity.has_generated
    OR c.relreplident = 'f' AND EXISTS (
      SELECT FROM pg_publication_rel other
      WHERE (other.prrelid = c.oid OR other.prrelid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
        AND to_jsonb(other) ->> 'prattrs' IS NOT NULL));
  IF unsafe IS NOT NULL THEN
    RAISE EXCEPTION 'Not safe to publish unseen: %%', unsafe
      USING HINT = 'Create only the role and its rights; `freshet check` then prints the rest.';
  END IF;
END $$;
COMMIT;
%13$s-- From now on the server keeps WAL until Freshet has read it.
%8$s
