-- Times are UTC text, such as 2026-03-04T05:06:07Z. Booleans are 0 or 1.
-- The two large tables defer their foreign keys, which makes inserts much faster.
-- Comments sit inside the statements, where SQLite keeps them for any browser to show.

CREATE TABLE batches (
    -- One import that changed something.
    number INTEGER PRIMARY KEY,
    imported_at TEXT NOT NULL,
    new INTEGER NOT NULL DEFAULT 0,
    updated INTEGER NOT NULL DEFAULT 0,
    unchanged INTEGER NOT NULL DEFAULT 0,
    skipped INTEGER NOT NULL DEFAULT 0,
    synthetic INTEGER NOT NULL DEFAULT 0,
    undone_at TEXT,
    undo_bytes INTEGER DEFAULT 0 -- what is kept to undo it; NULL once that has been pruned
);

CREATE TABLE sources (
    -- The files, or fetches, that a batch read.
    batch INTEGER NOT NULL REFERENCES batches,
    name TEXT NOT NULL,
    format TEXT NOT NULL,
    digest TEXT NOT NULL,
    findings BLOB -- packed ids: the finding that each record without an id was taken for
);
CREATE INDEX sources_by_digest ON sources (digest);

CREATE TABLE findings (
    -- Each finding once, as it now stands.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    repo TEXT,
    pr TEXT, -- of the first sighting
    tool TEXT,
    rule TEXT,
    path TEXT,
    line INTEGER,
    file_type TEXT,
    diff_lines INTEGER,
    confidence REAL,
    severity TEXT,
    created_at TEXT,
    disposition TEXT, -- this and the next four columns follow from the verdicts table
    verdict_basis TEXT,
    verdict_at TEXT,
    one_sided INTEGER NOT NULL DEFAULT 0,
    verdict_evidence TEXT,
    closed INTEGER NOT NULL DEFAULT 0, -- its source says resolved, suppressed, outdated or fixed
    missing_from TEXT, -- the latest 'branch' scan, 'pull request' scan or 'twins' lack it
    sampled INTEGER NOT NULL DEFAULT 0,
    queued INTEGER NOT NULL DEFAULT 0,
    scanner INTEGER NOT NULL DEFAULT 0,
    secondhand INTEGER NOT NULL DEFAULT 0, -- so far known only from another source's echo of it
    on_branch INTEGER NOT NULL DEFAULT 0, -- first seen in a PR, and since then outside any
    updated_at TEXT, -- by its source's clock
    source_id TEXT, -- the first; any others are in other_ids
    batch INTEGER NOT NULL REFERENCES batches DEFERRABLE INITIALLY DEFERRED,
    identity INTEGER NOT NULL, -- a hash of what it is matched on when no id matches
    message_hash INTEGER NOT NULL,
    message TEXT,
    url TEXT,
    snippet TEXT,
    fingerprint TEXT,
    extra TEXT -- a table's other columns, as a JSON object
);
CREATE INDEX findings_by_identity ON findings (identity);
CREATE INDEX findings_by_source_id ON findings (source_id, repo) WHERE source_id IS NOT NULL;
CREATE INDEX secondhand_findings ON findings (message_hash) WHERE secondhand;
CREATE INDEX findings_by_pr ON findings (pr) WHERE pr IS NOT NULL;

CREATE TABLE verdicts (
    -- The history of verdicts, in the order recorded. Only `triage undo` removes a row.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding INTEGER NOT NULL REFERENCES findings DEFERRABLE INITIALLY DEFERRED,
    -- NULL retracts the verdict (stated), or withdraws an inferred one (inferred)
    disposition TEXT CHECK (
        disposition = 'true_positive' OR disposition = 'false_positive' OR disposition = 'wont_fix'
    ),
    basis TEXT NOT NULL CHECK (basis = 'stated' OR basis = 'inferred'),
    given_at TEXT,
    evidence TEXT,
    one_sided INTEGER NOT NULL DEFAULT 0,
    secondhand INTEGER NOT NULL DEFAULT 0,
    recorded_at TEXT NOT NULL,
    batch INTEGER REFERENCES batches DEFERRABLE INITIALLY DEFERRED -- NULL: from `triage label`
);
CREATE INDEX verdicts_by_finding ON verdicts (finding);

CREATE TABLE other_ids (
    -- Source ids after a finding's first, each within its repository and tool.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding INTEGER NOT NULL REFERENCES findings,
    source_id TEXT NOT NULL,
    batch INTEGER NOT NULL REFERENCES batches,
    UNIQUE (finding, source_id)
);
CREATE INDEX other_ids_by_source_id ON other_ids (source_id);

CREATE TABLE later_sightings (
    -- Further PRs in which a finding was seen.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    finding INTEGER NOT NULL REFERENCES findings,
    pr TEXT NOT NULL,
    batch INTEGER NOT NULL REFERENCES batches,
    UNIQUE (finding, pr)
);

CREATE TABLE scans (
    -- Complete scans. A finding that the next one lacks is closed.
    id INTEGER PRIMARY KEY,
    repo TEXT,
    tool TEXT,
    pr TEXT,
    category TEXT,
    scanned_at TEXT,
    batch INTEGER NOT NULL REFERENCES batches,
    listed BLOB NOT NULL, -- packed ids of findings
    missing BLOB NOT NULL -- those that only earlier scans listed
);
CREATE INDEX scans_by_tool ON scans (tool, repo, pr);

CREATE TABLE replaced_values (
    -- For `triage undo`: what a column of a finding held before a batch changed it.
    finding INTEGER NOT NULL REFERENCES findings,
    field TEXT NOT NULL,
    batch INTEGER NOT NULL REFERENCES batches,
    value,
    PRIMARY KEY (finding, field, batch)
) WITHOUT ROWID;
CREATE INDEX replaced_values_by_batch ON replaced_values (batch);

CREATE TABLE confirmations (
    -- For `triage undo`: earlier rows that a batch gave again, and so would have added itself.
    batch INTEGER NOT NULL REFERENCES batches,
    subject TEXT NOT NULL, -- a table, or 'columns' of findings that it did not itself list
    fields TEXT NOT NULL, -- for findings, the columns that it gave, separated by spaces
    ids BLOB NOT NULL -- packed ids
);

CREATE TABLE scopes (
    -- The repositories and tools that have findings.
    repo TEXT,
    tool TEXT,
    scanner INTEGER NOT NULL
);

CREATE TABLE column_blocks (
    -- A cache of findings by column, for analysis. Deleting rows from it costs only time.
    block INTEGER NOT NULL, -- (findings.id - 1) / 4096
    name TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (block, name)
);
CREATE TRIGGER forget_block_on_update AFTER UPDATE ON findings BEGIN
    DELETE FROM column_blocks WHERE block = (old.id - 1) / 4096;
END;
CREATE TRIGGER forget_block_on_delete AFTER DELETE ON findings BEGIN
    DELETE FROM column_blocks WHERE block = (old.id - 1) / 4096;
END;

CREATE TABLE revisions (
    -- Counters that tell whether a model or a report is behind the data.
    data INTEGER NOT NULL,
    labels INTEGER NOT NULL
);
INSERT INTO revisions VALUES (0, 0);

CREATE TABLE runs (
    -- Training runs, with the revisions of the data that each saw.
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    trained_at TEXT NOT NULL,
    revision INTEGER NOT NULL,
    label_revision INTEGER NOT NULL
);

CREATE TABLE run_documents (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    checksum INTEGER NOT NULL, -- CRC-32
    json TEXT NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE TABLE model_arrays (
    -- A run's model, as plain arrays in C order.
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    dtype TEXT NOT NULL, -- as NumPy writes it, such as <f4
    shape TEXT NOT NULL, -- a JSON list
    checksum INTEGER NOT NULL, -- CRC-32 of the type, the shape and the data
    data BLOB NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE TABLE scores (
    -- The latest scores of open findings.
    finding INTEGER PRIMARY KEY REFERENCES findings ON DELETE CASCADE,
    fp_probability REAL NOT NULL,
    reasons TEXT, -- a JSON list
    guessing TEXT
);
CREATE INDEX scores_by_probability ON scores (fp_probability);

CREATE TABLE reports (
    -- Summaries of earlier reports, to say what has changed since.
    id INTEGER PRIMARY KEY,
    json TEXT NOT NULL
);

CREATE TABLE source_states (
    -- How the latest fetch or scheduled import of each source went.
    name TEXT PRIMARY KEY,
    cursor TEXT, -- JSON: where to resume
    last_success_at TEXT,
    last_error TEXT, -- NULL when the latest attempt succeeded
    last_error_at TEXT
);

CREATE TABLE job_state (
    -- What `triage run` remembers from one run to the next.
    id INTEGER PRIMARY KEY CHECK (id = 1),
    json TEXT NOT NULL
);

CREATE VIEW open_findings AS
SELECT key, repo, pr, tool, rule, path, line, severity, fp_probability, message, url, created_at
FROM findings LEFT JOIN scores ON scores.finding = findings.id
WHERE disposition IS NULL AND NOT closed AND missing_from IS NULL;

CREATE VIEW rule_counts AS
SELECT
    tool,
    coalesce(rule, 'uncategorised') AS rule,
    count(*) AS findings,
    sum(disposition IS 'true_positive') AS true_positives,
    sum(disposition IS 'false_positive') AS false_positives,
    sum(disposition IS 'wont_fix') AS wont_fix,
    sum(disposition IS NULL) AS unlabelled
FROM findings GROUP BY 1, 2;

CREATE VIEW verdict_history AS
SELECT key, repo, tool, rule, verdicts.disposition, basis, given_at, evidence, recorded_at,
    verdicts.batch
FROM verdicts JOIN findings ON findings.id = verdicts.finding
ORDER BY verdicts.finding, verdicts.id;

CREATE VIEW sightings AS
SELECT key, repo, pr FROM findings
UNION ALL
SELECT key, repo, NULL FROM findings WHERE on_branch
UNION ALL
SELECT key, repo, later_sightings.pr
FROM later_sightings JOIN findings ON findings.id = later_sightings.finding;

CREATE VIEW source_ids AS
SELECT key, repo, tool, source_id FROM findings WHERE source_id IS NOT NULL
UNION ALL
SELECT key, repo, tool, other_ids.source_id
FROM other_ids JOIN findings ON findings.id = other_ids.finding;
