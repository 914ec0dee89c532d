-- For a superuser, in the deployment's database, with psql -v ON_ERROR_STOP=1.
-- The server needs wal_level = logical, and should have a max_slot_wal_keep_size.
BEGIN;
-- The locks are taken at once, and given up on before an application could be found in a deadlock
-- with them. If this times out, run it again.
SELECT set_config('statement_timeout', greatest(1, least(setting::int / 2, 2000))::text, true)
FROM pg_settings WHERE name = 'deadlock_timeout';
LOCK TABLE %4$s;
-- Give it a password afterwards, or leave this line out if it exists.
CREATE ROLE %1$s LOGIN REPLICATION;
GRANT CONNECT ON DATABASE %2$s TO %1$s;
GRANT USAGE ON SCHEMA %3$s TO %1$s;
GRANT SELECT ON %4$s TO %1$s;
-- A table needs no REPLICA IDENTITY line if its primary key holds every column that leads to keys.
%5$sCREATE PUBLICATION %6$s FOR TABLE %4$s
  WITH (%7$s);
-- Undoes all this if a table is partitioned, or would now refuse updates.
DO $$
DECLARE
  unsafe text;
BEGIN
  SELECT string_agg(c.oid::regclass::text, ', ') INTO unsafe
  FROM pg_publication p
  JOIN pg_publication_rel r ON r.prpubid = p.oid
  JOIN pg_class c ON c.oid = r.prrelid
  WHERE p.pubname = '%6$s' AND (c.relkind <> 'r' OR CASE c.relreplident
    WHEN 'f' THEN current_setting('server_version_num')::int >= 180000 AND EXISTS (
      SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '' AND NOT attisdropped)
    ELSE NOT EXISTS (
      SELECT FROM pg_index i WHERE indrelid = c.oid AND indimmediate AND indisvalid
      AND (c.relreplident = 'd' AND indisprimary OR c.relreplident = 'i' AND indisreplident)
      AND (current_setting('server_version_num')::int < 180000 OR NOT EXISTS (
        SELECT FROM pg_attribute
        WHERE attrelid = c.oid AND attnum = ANY (i.indkey) AND attgenerated <> '')))
    END);
  IF unsafe IS NOT NULL THEN
    RAISE EXCEPTION 'Not safe to publish unseen: %%', unsafe
      USING HINT = 'Create only the role and its rights; `freshet check` then prints the rest.';
  END IF;
END $$;
COMMIT;
-- From now on the server keeps WAL until Freshet has read it.
%8$s
