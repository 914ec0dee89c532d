SELECT
      c.relreplident = 'f' OR i.indkey IS NOT NULL AS usable,
      EXISTS (
        SELECT FROM pg_attribute a
        WHERE a.attrelid = c.oid AND a.attgenerated <> '' AND NOT a.attisdropped
          AND (c.relreplident = 'f' OR a.attnum = ANY (i.indkey))) AS has_generated
    FROM (SELECT) one
    LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indimmediate AND i.indisvalid
      AND (c.relreplident = 'd' AND i.indisprimary OR c.relreplident = 'i' AND i.indisreplident)
