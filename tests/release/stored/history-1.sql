PRAGMA application_id = 1936745848; PRAGMA user_version = 1;
CREATE TABLE layout (columns TEXT NOT NULL);
CREATE TABLE tuples (time INTEGER NOT NULL, row TEXT NOT NULL);
CREATE INDEX tuples_by_time ON tuples (time);
CREATE TABLE held (time INTEGER NOT NULL, row TEXT NOT NULL);
INSERT INTO layout VALUES ('k TEXT, v INTEGER, ts TIMESTAMP');
INSERT INTO tuples VALUES (1000000, '["a", 1, 1000000]'), (2000000, '[null, 2, 2000000]');
INSERT INTO held VALUES (4000000, '["a", 4, 4000000]');
